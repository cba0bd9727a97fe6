"""Whether a new test checks anything."""

import re
from collections.abc import Iterator

from bot.contract.regex import regex
from bot.testsuite.diff.assertions import Assertion
from bot.testsuite.diff.flags import Flag, Reason, quote
from bot.testsuite.diff.languages import GO
from bot.testsuite.diff.outline import Block, words_of

# Such a test passes by getting to its end, or compares two calls on purpose.
_NEEDS_NO_ASSERTION = regex(
    r"(?i)throw|rais|panic|crash|error|exception|fail|smoke|compil|no.?op|safe|graceful|race|concurren|leak|block|hang"
    r"|accept|allow|valid|succe|pass|\bok|_ok|tolera|handle|ignor|skip|idempot|render|import|type|bench|fuzz|example"
    r"|helper|setup|nil|null|none|empty|missing|does.?n|without|can[ _A-Z]|work|support|context.?loads"
)
_COMPARES_CALLS = regex(
    r"(?i)determin|stable|same|idempot|cache|equal|hash|consisten|singleton|instance|shared|reuse|reflex|memo"
)
_CHECKS = regex(r"(?i)assert(?!ion)|expect|should|verif|waitFor|\b(?:throw|raise|fail|panic)|(?:get|find)(?:All)?By")
_MAY_CHECK = regex(
    rf"{_CHECKS.pattern}|check|valid|ensure|require|must|wait|reject|snapshot|match|unwrap|\?;|test\w*\(|run\w*\("
    r"|\bcy\.|\bdone\b"
)
# A result that is only printed, or compared and thrown away.
_IDLE = regex(r"^\s*(?:(?:print|console\.log|System\.out\.println)\(|[\w.]+(?:\([^\n]*\))? == [^\n:]+$)", re.MULTILINE)
_ADMITS_IT = regex(r"(?i)should|verify|can't|cannot|hardto|todo")
_EXPECTS_NO_ERROR = regex(r"(?i)throw|rais|panic|crash|error|exception|fail|compil|succe|hang|block|noop")
_COMPARES_TWO = regex(r"(?:\b|(?<=assert))(?!(?i:true|false)\b)([A-Za-z_].{0,200})(?:==|!=|,|\)\.\w+\()\1")
_USES_T = regex(r"\bt\b(?!\.(?:Log|Parallel|Helper|TempDir|Run|Setenv|Chdir|Cleanup|Skip)| \*testing)")


def unable_to_fail(test: Block, assertions: list[Assertion]) -> Iterator[Flag]:
    hollow = [assertion for assertion in assertions if not assertion.strength or assertion.is_swallowed]
    if any(assertion.compares_a_call_with_itself for assertion in hollow) and _COMPARES_CALLS.search(test.name):
        return
    if len(hollow) < len(assertions) or test.is_name_computed:
        return
    body = test.file.source.bare[test.body : test.end]
    for assertion in hollow:
        body = body.replace(assertion.bare, "")
    if (_CHECKS if hollow else _MAY_CHECK).search(body) or not test.file.helper_names.isdisjoint(words_of(body)):
        return
    if hollow:
        # Two calls may differ, a value may have its own `==`, and a handler may keep the failure for later.
        is_uncertain = any(check.strength or _COMPARES_TWO.search(check.squeezed) for check in hollow)
        line, text = hollow[0].line, quote(hollow[0].text)
        yield Flag(Reason.CANNOT_FAIL, test.file.path, line, test.name, after=text, is_uncertain=is_uncertain)
    elif not _NEEDS_NO_ASSERTION.search(test.name) and _is_plainly_unchecked(test, body):
        yield Flag(Reason.ASSERTS_NOTHING, test.file.path, test.line, test.name)


def _is_plainly_unchecked(test: Block, body: str) -> bool:
    """Any call may hide an assertion, so a test must show in some other way that it has none."""
    if test.file.language is GO:
        # The compiler checks `var _ Reader = file`.
        return "t *testing.T" in test.code[:300] and not _USES_T.search(body) and not re.search(r"var \w+ \S+ =", body)
    head = test.file.source.bare[test.start : test.named_at]
    if re.search(r"(?i)expect|panic|raise|abstract|override|fail", head) or not re.search(
        r"\{|\bdo\b|\bdef ", test.bare
    ):
        return False
    calls = set(re.findall(r"([\w.]+)!?\(", body)) - {"function", "print", "console.log", "println"}
    is_empty = not calls and test.file.language.grammar != "ruby" and not re.search("[=.]", body.replace("=>", ""))
    comments = " ".join(test.file.source.commented(test.body, test.end))
    return (
        is_empty
        or bool(_IDLE.match(body.strip(" \n\t});").rpartition("\n")[2] + ")"))
        or (bool(_ADMITS_IT.search(comments)) and not _EXPECTS_NO_ERROR.search(comments))
    )
