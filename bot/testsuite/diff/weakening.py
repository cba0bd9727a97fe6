"""Whether a test that is still there demands less than it did."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from bot.contract.regex import regex
from bot.testsuite.diff.assertions import MAX_ASSERTIONS, Assertion, Strength, lacking
from bot.testsuite.diff.flags import Flag, Reason, quote
from bot.testsuite.diff.matching import is_parameterised
from bot.testsuite.diff.outline import Block, Outline, words_of
from bot.testsuite.diff.removed_code import RemovedCode
from bot.testsuite.diff.source import claim, squeeze, without
from bot.testsuite.diff.strictness import (
    LITERAL,
    is_looser,
    is_negated,
    is_wider,
    likeness,
    literals_of,
    may_be_looser,
    names_of,
    shape_of,
    subject_of,
)
from bot.testsuite.diff.unreached import unreached
from bot.testsuite.diff.variables import variables_of, with_definitions, written_out

_MAX_COMPARED = 40  # changed assertions on each side of one test

_EXISTS = regex(
    r"(?i)not\W?(?:to)?.?(?:be)?.?(?:null|nil|none)|!==? ?(?:null|nil|none)|Defined\(|NoError|refute_nil"
    r"|Nil\(t, err\)"
)
_FAILS = regex(r"(?:[\w$]+(?:\.|->|::))?(?:[fF]ail|flunk)\b|assert False\b|expect\(true\)\.toBe\(false")
_THROWS = regex(r"\b(?:throw new|raise) \w")
_HANDLER = regex(r"\b(?:catch ?[({]|except\b|rescue\b)")
_EXPECTS_ERROR = regex(
    r"(?i)throws|thrownBy|catchThrowable|toThrow|\.throw|raises|raise_error|rejects|FailsWith"
    r"|(?:that\w*|expect|catch\w*)Exception|assertThatCode|expected *="
)
_LIKE_A_HELPER = regex(
    r"\b(_?(?i:assert|expect|verify|check|ensure|require)"
    r"(?!_?(?i:that|true|false|not|null|nil|none|is|in|equal|same|eq|ne|called|greater|less|almost|empty|count|match"
    r"|DoesNotThrow))"
    r"_?[A-Z_]\w+)\(|(?<=\t)(\w+)\(t,"
)
_WHOLE = regex(
    r"(?:assert |self\.assertEqual\(|expect\(|assertThat\()(\w+)"
    r"(?: == |, |\)\s*\.(?:to(?:Strict)?Equal|isEqualTo|containsExactly\w*)\()"
    r"|[\w.$>-]*(?:assertEquals|Equal|assertSame)\(.*[)\]}], (\w+)\)$"
)
# testify's assertions return whether they held, and have failed the test already if not.
_ASSERTS_ITSELF = regex(r"assert\.[A-Z]\w+\(t,(?:(?!&&)[^;])*\)")
_STATEMENT = regex(r"(?i)(?!.*(?:print|console\.|\blog|debug|sleep|WriteLine|\bputs\b|,\s*$)).*(?:\w\(|assert|expect)")
_ONLY_REPORTS = regex(r"(?m)^\s*(?:if\b|print|console\.|log\w*\.|warnings\.|t\.Log).*")
_ASSERTS = regex(r"(?i)assert|expect|should")
_CALL = regex(r"\b(\w+)!?[(<]")
_FIELD = regex(r"""(?:\.|\[["'])([A-Za-z_][a-z]\w*)\b(?![(.])""")
_NO_ROWS = regex(r"parametrize\([^()]{0,200},\[\]\)|\.each\(\[\]\)")
_ROW = regex(r"(?:\[|@|#\[)(?:InlineData|TestCase|DataRow|Arguments|case|test_case)\b")
_TABLE_NAME = regex(r"(?:parametrize\([^\[\]()]{0,200},\s*|\.(?:each|for)\(\s*)(\w+)\s*[,)]")
_TABLE = regex(
    r"parametrize\([^\[\]()]{0,200}(?:[(\[][\"'~, ]{0,200}[)\]],\s*)?(?=[\[(])|\.(?:each|for)\(\s*(?=\[)"
    r"|(?:Value|Csv)Source\([\w =]{0,20}(?=\{)"
    r"|\bstruct ?(?=\{)|:= (?:\[\]|map\[string\])\w*(?:[cC]ase|[tT]est)\w*(?=\{)"
    r"|\bfor \(?[\w, \[\]{}]{1,80} (?:in|of) (?=\[)|\brange (?:\[\]|map\[\w+\])(?!struct)\w+(?=\{)"
    r"|\b(?:test_?)?[cC]ases(?:: [\w\[\]]{1,80})? = (?=\[)"
)


@dataclass(frozen=True)
class Elsewhere:
    """What the rest of the diff gained, since what leaves one test often arrives in another or in a helper."""

    assertions: Counter[str]
    asserted: frozenset[str]  # the words in those
    helpers: frozenset[str]
    asserting_helpers: frozenset[str]
    lines: frozenset[str]  # those that were added, squeezed
    words: frozenset[str]  # on those lines
    removed_code: RemovedCode
    has_code: bool  # whether anything but tests and prose changed


def weakenings(
    old: Block, new: Block, before: list[Assertion], after: list[Assertion], elsewhere: Elsewhere
) -> Iterator[Flag]:
    def flag(reason: Reason, line: int, before: str = "", after: str = "", count: int = 1) -> Flag:
        return Flag(reason, new.file.path, line, new.name, quote(before), quote(after), count)

    if silenced := _commented_out(old, new):
        yield flag(Reason.LINES_COMMENTED_OUT, new.line, silenced[0], count=len(silenced))
    elif lost := _lost_rows(old, new, elsewhere):
        if all(causes := [elsewhere.removed_code.used_in(row, old) for row in lost]):
            yield flag(Reason.CASES_REMOVED_WITH_CODE, new.line, causes[0], count=len(lost))
        else:
            yield flag(Reason.CASES_REMOVED, new.line, lost[0], count=len(lost))

    live = {assertion.squeezed for assertion in before if not assertion.is_swallowed}
    live -= {assertion.squeezed for assertion in after if not assertion.is_swallowed}
    if swallowed := [assertion for assertion in after if assertion.is_swallowed and assertion.squeezed in live]:
        yield flag(Reason.SWALLOWED, swallowed[0].line, after=swallowed[0].text, count=len(swallowed))

    if guarded := _newly_guarded(old, new, before, after):
        yield flag(Reason.MADE_CONDITIONAL, guarded.line, guarded.text, guarded.guard)
    yield from unreached(old, new, before)

    before, after = _through_variables(old, new, before, after)
    came = lacking(after, before)
    gone = [was for was in lacking(before, after) if was.strength and not claim(elsewhere.assertions, was.squeezed)]
    gone = [was for was in gone if not _became_a_matcher(was, old, new)]
    is_too_many = len(gone) * len(came) > _MAX_COMPARED**2
    if is_too_many or len(before) == MAX_ASSERTIONS:
        yield flag(Reason.TOO_LARGE, new.line)
    pairs = _paired(gone[:_MAX_COMPARED], came[:_MAX_COMPARED]) if is_too_many else _paired(gone, came)
    # A new assertion may make up for a looser one, and a helper's callers may check the rest.
    is_offset = new.role != "test" or any(now.strength and now not in pairs.values() for now in came)
    for was, now in pairs.items():
        # Where only a variable changed, the assertions as written would look the same.
        texts = (was.text, now.text) if was.written == now.written else (was.written, now.written)
        if is_wider(was, now):
            yield flag(Reason.ASSERTION_CHANGED if is_negated(now) else Reason.TOLERANCE_WIDENED, now.line, *texts)
        elif may_be_looser(was, now, came) and not (now.strength and _FAILS.match(was.bare)):
            is_shown = is_looser(was, now) and not is_offset
            yield flag(Reason.LOOSENED if is_shown else Reason.ASSERTION_CHANGED, now.line, *texts)
        elif not elsewhere.has_code and shape_of(was) == shape_of(now):
            yield flag(Reason.EXPECTATION_CHANGED, now.line, *texts)
    unanswered = [was for was in gone if was not in pairs]
    if unanswered and (hollow := next((now for now in came if not now.strength and now not in pairs.values()), None)):
        reason = Reason.ASSERTION_CHANGED if is_offset else Reason.LOOSENED
        yield flag(reason, hollow.line, unanswered[0].written, hollow.written)
    elif len(before) <= len(after) and (swap := _swapped(new, gone, came, elsewhere)):
        yield flag(Reason.ASSERTION_GONE, new.line, swap.written)
    elif not silenced and (fewer := len(before) - len(after)) > 0:
        removed = _removed(old, new, unanswered, after, came, elsewhere)
        if not removed:
            return
        values = variables_of(old)
        causes = [elsewhere.removed_code.used_in(with_definitions(was.text, values), old) for was in removed]
        dropped = [was for was, cause in zip(removed, causes, strict=True) if not cause]
        calls = [name for name in _new_calls(old, new) - elsewhere.helpers if _STATEMENT.match(f"{name}(")]
        if not dropped:
            yield flag(Reason.ASSERTIONS_REMOVED_WITH_CODE, new.line, causes[0], count=len(removed))
        elif came or calls or frozenset() < names_of(dropped[0]) <= elsewhere.asserted:
            # A new call, or a new assertion here or in another test, may do its work.
            yield flag(Reason.ASSERTIONS_REWRITTEN, new.line, dropped[0].written, count=fewer)
        else:
            yield flag(Reason.ASSERTIONS_REMOVED, new.line, dropped[0].written, count=min(len(gone), fewer))


def _swapped(new: Block, gone: list[Assertion], came: list[Assertion], elsewhere: Elsewhere) -> Assertion | None:
    """An assertion that gave way to one about something else: neither its value nor a field that it read is left."""
    asserted = frozenset().union(*(now.words for now in came))
    for was in gone if new.role == "test" else ():
        fields = set(_FIELD.findall(was.text)) & subject_of(was)
        values = literals_of(was.text) - fields
        is_lost = fields - new.words - elsewhere.asserted - elsewhere.removed_code.words
        if is_lost and values and values.isdisjoint(asserted):
            return was
    return None


def _new_calls(old: Block, new: Block) -> set[str]:
    return set(_CALL.findall(new.nameless)) - set(_CALL.findall(old.code))


def _newly_guarded(old: Block, new: Block, before: list[Assertion], after: list[Assertion]) -> Assertion | None:
    """The first assertion that always ran, and now stands under a new condition that nothing asserts."""
    unguarded = {now.squeezed for now in after if not now.guard}
    # One that was copied into each of several branches may well run in all cases.
    copied = {now.squeezed for now in lacking(after, before)}
    always = {was.squeezed for was in before if not was.guard} - unguarded - copied
    for now in after if new.code.count("else") <= old.code.count("else") else ():
        guard = squeeze(now.guard)
        is_known = f"if{guard}" in old.squeezed or any(guard in text[1:] for text in unguarded)
        if now.squeezed in always and not is_known and not _ASSERTS_ITSELF.fullmatch(now.guard):
            return now
    return None


def _paired(gone: list[Assertion], came: list[Assertion]) -> dict[Assertion, Assertion]:
    """What each assertion became, the most alike first."""
    scored = [(likeness(was, now), now.strength, was, now) for was in gone for now in came]
    pairs: dict[Assertion, Assertion] = {}
    for score, _, was, now in sorted(scored, key=lambda row: (-row[0], -row[1])):
        if score and was not in pairs and now not in pairs.values():
            pairs[was] = now
    return pairs


def _through_variables(
    old: Block, new: Block, before: list[Assertion], after: list[Assertion]
) -> tuple[list[Assertion], list[Assertion]]:
    """The assertions of both sides, with the variables that differ between the sides written out."""
    had, has = variables_of(old), variables_of(new)
    same = {name for name in had.keys() & has.keys() if squeeze(had[name].bare) == squeeze(has[name].bare)}
    if len(same) == len(had) == len(has):
        return before, after
    had, has = ({name: side[name] for name in side.keys() - same} for side in (had, has))
    gone, came = lacking(before, after), lacking(after, before)
    old_text, new_text = ("\n".join(assertion.text for assertion in side) for side in (gone, came))
    for _ in range(2):  # a variable may hold another
        before = [written_out(was, had, new_text) for was in before]
        after = [written_out(now, has, old_text) for now in after]
    return before, after


def _became_a_matcher(was: Assertion, old: Block, new: Block) -> bool:
    """Whether it was a part of a `try`, `fail` and `catch` that is now written some other way."""
    # These show only that the handler ran.
    is_flag = re.search(r"(?i)thrown(?!By)|threw|caught|raised|expect\.(?:has)?assertions", was.bare)
    if not (was.is_in_handler or is_flag or _FAILS.match(was.bare)):
        return False
    if len(_HANDLER.findall(new.bare)) >= len(_HANDLER.findall(old.bare)):
        return False
    if was.is_in_handler and _FAILS.match(was.bare):  # an exception that nothing catches fails the test too
        return True
    is_matched = len(_EXPECTS_ERROR.findall(new.bare)) > len(_EXPECTS_ERROR.findall(old.bare))
    texts = () if is_flag or _FAILS.match(was.bare) else ("".join(found) for found in LITERAL.findall(was.text))
    return is_matched and all(words_of(text) <= new.words for text in texts)


def _lost_rows(old: Block, new: Block, elsewhere: Elsewhere) -> list[str]:
    """As many as the table is shorter by, less duplicates and those that moved."""
    before, after = ({squeeze(row): row for row in _rows_of(block)} for block in (old, new))
    if not after and is_parameterised(old) and not is_parameterised(new):  # the test itself is now one case
        kept = new.words | elsewhere.words
        return [row for row in before.values() if not literals_of(row) <= kept][: len(before) - 1]
    return _fewer(before, after, elsewhere) if after or _NO_ROWS.search(new.squeezed) else []


def _fewer(before: dict[str, str], after: dict[str, str], elsewhere: Elsewhere) -> list[str]:
    lost = [row for key, row in before.items() if key not in after and key not in elsewhere.lines]
    return lost[: max(0, len(before) - len(after))]


def shorter_tables(old: Outline, new: Outline, elsewhere: Elsewhere) -> Iterator[Flag]:
    """The lists of cases that stand outside the tests that they feed."""
    for name in list(dict.fromkeys(_TABLE_NAME.findall(new.source.bare)))[:_MAX_COMPARED]:
        pattern = re.compile(rf"\b{name}(?::[^=\n]{{1,200}})? = (?=\[)")
        had, has = (list(pattern.finditer(file.source.bare)) for file in (old, new))
        if len(had) == len(has) == 1:
            before = {squeeze(row): row for row in old.source.items(had[0].end())}
            after = {squeeze(row): row for row in new.source.items(has[0].end())}
            if lost := _fewer(before, after, elsewhere):
                causes = [elsewhere.removed_code.used_in(row, old.blocks[0]) for row in lost]
                reason = Reason.CASES_REMOVED_WITH_CODE if all(causes) else Reason.CASES_REMOVED
                line, shown = new.source.line_at(has[0].start()), causes[0] if all(causes) else lost[0]
                yield Flag(reason, new.path, line, name, quote(shown), count=len(lost))


def _rows_of(block: Block) -> list[str]:
    """The cases of a parameterised test, where they are written in it."""
    source = block.file.source
    rows = [
        source.code[found.start() : source.after_bracket(found.end())]
        for found in _ROW.finditer(source.bare, block.start, block.named_at)
    ]
    done = block.start
    for found in _TABLE.finditer(source.bare, block.start, block.end):
        opening = source.after_bracket(found.end()) if found[0].startswith("struct") else found.end()
        if found.start() >= done and source.bare.startswith(("(", "[", "{"), opening):
            is_table = not found[0].startswith("struct") or source.bare.endswith("]", 0, found.start())
            rows += source.items(opening) if is_table else []
            done = source.after_bracket(opening)
    return rows


def _commented_out(old: Block, new: Block) -> list[str]:
    """The statements that call or assert, and are now comments, where the test got shorter for it."""
    comments = new.commented - old.commented
    lines = [line for line in old.code.split("\n") if line.strip()] if comments else []
    silenced = [line for line in lines if squeeze(line) in comments and _STATEMENT.match(line)][:_MAX_COMPARED]
    is_shorter = sum(bool(line.strip()) for line in new.code.split("\n")) < len(lines)
    return [line for line in silenced if squeeze(line) not in new.squeezed and (is_shorter or _ASSERTS.search(line))]


def _removed(
    old: Block, new: Block, gone: list[Assertion], after: list[Assertion], came: list[Assertion], elsewhere: Elsewhere
) -> list[Assertion]:
    """Those of the assertions that nothing took over."""
    if not gone:
        return []
    gained = "\n".join(without(new.code.split("\n"), old.code.split("\n"), squeeze))
    calls = _new_calls(old, new)
    # A helper in a file that did not change is known only by its name, or in Go by taking `t`.
    unseen = calls.intersection("".join(found) for found in _LIKE_A_HELPER.findall(gained)) - elsewhere.helpers
    if unseen or (calls | (new.words - old.words)) & elsewhere.asserting_helpers:
        return []
    # A comparison that lost its `assert` took nothing over.
    idle = {squeeze(line).removeprefix("return") for line in gained.split("\n")}
    if stripped := [
        assertion for assertion in gone if assertion.squeezed.removeprefix("assert") in idle - {assertion.squeezed}
    ]:
        return stripped
    # A table's rows may stand outside the test.
    is_now_a_table = is_parameterised(new) and not is_parameterised(old)
    words = words_of(_ONLY_REPORTS.sub("", gained)) | (elsewhere.words if is_now_a_table else frozenset())
    has_own_check = new.role == "helper" and _THROWS.search(gained)
    if has_own_check or re.search(r"Snapshot|snapshot|Verify\w*\(|cmp\.Diff\(", gained):
        return []
    if _THROWS.search(gained):
        gone = [was for was in gone if not _FAILS.match(was.bare)]
    # Several may have been folded into one comparison of the whole, or into a loop.
    gone = [assertion for assertion in gone if not (values := literals_of(assertion.text)) or not values <= words]
    asserted = frozenset().union(*(now.words for now in came))
    if came and len(_rows_of(new)) > len(_rows_of(old)):
        asserted |= new.words
    gone = [was for was in gone if not subject_of(was) or not subject_of(was) <= asserted]
    # Such as its size or one of its items, where the whole is now compared.
    wholes = [
        found[1] or found[2] for now in came if now.strength is Strength.EXACT and (found := _WHOLE.match(now.written))
    ]
    gone = [was for was in gone if not words_of(was.written).intersection(wholes)]
    # Of an `if` and its `else`, one branch now runs in every case.
    if new.code.count("else") < old.code.count("else"):
        gone = [
            was for was in gone if not was.guard or all(names_of(was) != names_of(now) or now.guard for now in after)
        ]
    # A check that a value exists adds nothing to one that looks inside it, and in a helper it guards the set-up.
    return [
        was
        for was in gone
        if not _EXISTS.search(was.bare)
        or not (old.role == "helper" or any(names_of(was) & now.words or "err" in was.words for now in after))
    ]
