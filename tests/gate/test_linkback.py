"""What counts as Linear's word, and how its Markdown is read."""

import pytest

from bot.contract.pull_body import without_escapes
from bot.gate.events.linkback import linkbacks
from bot.gate.observations import Commented
from bot.gate.people import Actor
from tests.gate.cases import START

LINEAR = Actor(5, "linear-code[bot]", is_bot=True)
MARK, LINK = "<!-- linear-linkback -->\n", '<a href="https://linear.app/acme/issue/ENG-7/round-it">ENG-7</a>'


@pytest.mark.parametrize(
    ("body", "other", "keys"),
    [
        (f"{MARK}<details>\r\n<summary>{LINK}</summary>{LINK.replace('7', '8')}", {}, ["ENG-7"]),
        (f"{MARK}<p>{LINK}</p>", {"edited": True}, []),
        (f"{MARK}<p>{LINK}</p>", {"by": Actor(6, "linear")}, []),
        (f"{MARK}<p>{LINK}</p>", {"by": Actor(7, "github-actions[bot]", is_bot=True)}, []),
        (f"Someone wrote: {MARK}<p>{LINK}</p>", {}, []),
        (f"{MARK}<p>{LINK.replace('.app', '.app.example.com')}</p>", {}, []),
    ],
)
def test_linkbacks(body, other, keys):
    comment = Commented(**{"at": START, "by": LINEAR, "id": 1, "body": body, **other})
    assert [each.key for each in linkbacks([comment])] == keys


@pytest.mark.parametrize(
    ("saved", "typed"),
    [
        (r"Allowed: src/\*\*, \*.md, app/\[id\]/my\_page.ts", "Allowed: src/**, *.md, app/[id]/my_page.ts"),
        (r"agent\_checkpoint\_contract:", "agent_checkpoint_contract:"),
        (r"Run `grep a\.b src/\*\*`", r"Run `grep a\.b src/**`"),
        ("a\\_b\n```\ngrep a\\.b\n```\na\\_b", "a_b\n```\ngrep a\\.b\n```\na_b"),
        (r"src\app\_x.cs", r"src\app\_x.cs"),
    ],
)
def test_escapes_are_undone(saved, typed):
    assert without_escapes(saved) == typed
