"""Coverage-guided fuzzing of every text reader. It needs `pip install atheris`.

    python -m tests.fuzz.readers -max_total_time=600

The corpus, and any input that fails, are kept in .cache/fuzz. Pass such a file to run it again.
"""

import ast
import re
import sys
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["bot"]):
    from tests.contract.invariants import check_every_reader

ROOT = Path(__file__).parents[2]
WORK = ROOT / ".cache" / "fuzz"
# Regular expressions hide their branches from the fuzzer, so it is handed their words.
TOKENS = (
    *("Allowed: ", "Allowed paths:", "## Scope\n", "Out of scope:", "Validation: ", "Deadline: ", "Budget: ", "Base: "),
    *("Receiver: @", "Task: ", "Candidate: 9f3c2ab", "Evidence: ", ", exit 0", " run at ", "; no ", " except ", "**"),
    *("agent_checkpoint_contract:\n  ", "checkpoint_evidence:\n  ", "```yaml\n", "```\n", "<!--", "-->", "<br>", " | "),
    *("|---|---|\n", "<details>", "<summary>Original prompt</summary>\n", "</details>\n", "<issue_description>", "> "),
    *("Fixes #1", "/checkpoint allow ", "/checkpoint accept ", "&a ", "*a", "{a,b}", "2027-01-31T10:00+01:00", "1h30m"),
    *("\r\n", "\t", "\u00a0", "\ufeff", "“", "”", " — ", "İ", "ſ", "²", "٣", "\\u0000", "\\ud800", "<x>", "npm test"),
    *("<table>", "</table>", "<tr>", "<td>", "</td>", "<th>", "<td rowspan=2>", "<code>", "&#", "allowed_paths:"),
    *(
        "Only modify ",
        "Do not touch ",
        "anything outside ",
        " is off limits",
        "Leave ",
        " alone",
        ". ",
        " and ",
        "*.png",
    ),
)


def seeds() -> list[str]:
    texts = [path.read_text() for path in sorted((ROOT / "tests" / "contract" / "cases").glob("*.md"))]
    texts += (ROOT / "tests" / "contract" / "whole_issues.txt").read_text().split("\n=== ")
    for page in sorted((ROOT / "docs").glob("*.md")):
        texts += (found[2] for found in re.finditer(r"^(`{3,})\w*\n(.*?)^\1$", page.read_text(), re.S | re.M))
    for module in sorted((ROOT / "tests" / "contract").glob("test_*.py")):
        strings = (node.value for node in ast.walk(ast.parse(module.read_text())) if isinstance(node, ast.Constant))
        texts += (text for text in strings if isinstance(text, str) and len(text) > 20)
    return texts


def main() -> None:
    corpus, dictionary = WORK / "corpus", WORK / "tokens.dict"
    corpus.mkdir(parents=True, exist_ok=True)
    for index, text in enumerate(seeds()):
        (corpus / f"seed-{index}").write_bytes(text.encode(errors="replace"))
    dictionary.write_text("".join('"' + "".join(f"\\x{byte:02x}" for byte in t.encode()) + '"\n' for t in TOKENS))
    options = [f"-dict={dictionary}", f"-artifact_prefix={WORK}/", "-max_len=2048", "-timeout=5"]
    inputs = [] if any(not argument.startswith("-") for argument in sys.argv[1:]) else [str(corpus)]
    arguments = [sys.argv[0], *options, *sys.argv[1:], *inputs]
    atheris.Setup(arguments, lambda data: check_every_reader(data.decode(errors="ignore")))
    atheris.Fuzz()


if __name__ == "__main__":
    main()
