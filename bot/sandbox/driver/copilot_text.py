"""The pull request bodies that Copilot writes."""

from bot.sandbox.state.conversations import IssueState

SUFFIX_MARKER = "<!-- START COPILOT CODING AGENT SUFFIX -->"
PROMPT_MARKER = "<!-- START COPILOT ORIGINAL PROMPT -->"
GREETING = (
    "Thanks for asking me to work on this. I will get started on it and keep this PR's description up to date "
    "as I form a plan and make progress."
)


def opening_body(issue: IssueState, full_reference: str, link: str) -> str:
    """The issue as a block quote, then the link."""
    comments = "\n".join(
        f"<comment_new><author>@{comment.author.login}</author><body>\n{comment.body}\n</body></comment_new>"
        for comment in issue.comments
    )
    quoted = (
        f"<issue_title>{issue.title}</issue_title>\n"
        f"<issue_description>{issue.body or ''}</issue_description>\n\n"
        f"<comments>\n{comments}\n</comments>\n\n"
        f"- Closes {full_reference}"
    )
    return f"{GREETING}\n\n{_quote(quoted)}\n\n- Fixes {link}"


def prompt_body(prompt: str) -> str:
    """For a task with no issue on GitHub, such as one from Linear."""
    block = f"<details>\n\n<summary>Original prompt</summary>\n\n{_quote(prompt)}\n\n</details>"
    return f"{GREETING}\n\n{PROMPT_MARKER}\n\n{block}"


def final_body(link: str | None) -> str:
    summary = "Makes the requested change and covers it with tests."
    return f"{summary}\n\n{SUFFIX_MARKER}\n\n- Fixes {link}" if link else summary


def _quote(text: str) -> str:
    return "\n".join(f"> {line}" for line in text.split("\n"))
