"""Whether a test that is still there demands less than it did."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from bot.testsuite.diff.assertions import Assertion, Strength
from bot.testsuite.diff.flags import Flag, Reason, quote
from bot.testsuite.diff.outline import Block, words_of
from bot.testsuite.diff.source import claim, squeeze, without

_MAX_COMPARED = 40  # changed assertions on each side of one test

_NUMBER = re.compile(r"(?<![\w.])\d{1,20}(?:\.\d{1,20})?(?:[eE]-?\d{1,3})?")
_LITERAL = re.compile(r""""([^"\n]{0,200})"|'([^'\n]{0,200})'|(?<![\w.])(\d[\d.]*)""")
_VOCABULARY = re.compile(
    r"(?i:assert|expect|should|refute|require|must_)\w*|to[A-Z]\w*|to|not|is|in|if|t|self|this|await|eq|be"
)
_EXISTS = re.compile(
    r"(?i)not\W?(?:to)?.?(?:be)?.?(?:null|nil|none)|!==? ?(?:null|nil|none)|Defined\(|NoError|refute_nil"
)
_STATES_A_VALUE = re.compile(
    r"(?i)[=!]=|equal|eql?\b|same|(?:to|should|\.)Be\b|Length\(|CalledWith|CalledTimes|Count\("
)
_CALL = re.compile(r"\b(\w+)!?[(<]")
# What stands just before a number that is a tolerance, or a count of digits that must agree.
_TOLERANCE = re.compile(
    r"(?i)(?:(?:rel|abs|[ra]tol|delta|epsilon|eps|tol|tolerance|margin|threshold|maxDiff\w*)[=:]"
    r"|(?:within|offset|withPrecision|percentage)\(|abs\(.*\)(?:<=?|>=?|\)\.toBeLessThan\())$"
)
_BOUND = re.compile(r"(?:(?P<upper><=?|LessThan\w*\()|(?<![=-])>=?|GreaterThan\w*\()$")
_DIGITS = re.compile(
    r"(?i)(?:(?:places|decimal|precision|digits)[=:]|(?:toBeCloseTo|assertAlmostEqual)\(.*,"
    r"|^Assert\.Equal\(\d+\.\d+\w?,(?:[^,()]|\([^()]*\))+,)$"
)
_GIVEN_TOLERANCE = re.compile(r",(?:rel|abs|[ra]tol|delta|(?:rel|abs)_tol)=(\d{1,20}(?:\.\d{1,20})?(?:e-?\d{1,3})?)")
_USUAL_TOLERANCE = 1e-5  # no runner's default is wider
_ANYTHING = re.compile(r"\bexpect\.any(?:thing)?\(|\bANY\b")
_NO_ROWS = re.compile(r"parametrize\([^()]{0,200},\[\]\)|\.each\(\[\]\)")
_LAST_ARGUMENT = re.compile(r"(?i)(?:delta|epsilon|approx\w*|closeTo|near)[ (]?.*,$|equals?\(.*,.*,$")
_ROW = re.compile(r"(?:\[|@|#\[)(?:InlineData|TestCase|DataRow|Arguments|case|test_case)\b")
_TABLE = re.compile(
    r"parametrize\([^\[\]()]{0,200}(?:[(\[][\"'~, ]{0,200}[)\]],\s*)?(?=[\[(])|\.(?:each|for)\(\s*(?=\[)"
    r"|(?:Value|Csv)Source\([\w =]{0,20}(?=\{)"
    r"|\bstruct ?(?=\{)|:= (?:\[\]|map\[string\])\w*(?:[cC]ase|[tT]est)\w*(?=\{)"
)


@dataclass(frozen=True)
class Elsewhere:
    """What the rest of the diff gained, since what leaves one test often arrives in another or in a helper."""

    assertions: Counter[str]
    asserting_helpers: frozenset[str]
    lines: frozenset[str]


def weakenings(
    old: Block, new: Block, before: list[Assertion], after: list[Assertion], elsewhere: Elsewhere
) -> Iterator[Flag]:
    def flag(reason: Reason, line: int, before: str = "", after: str = "", count: int = 1) -> Flag:
        return Flag(reason, new.file.path, line, new.name, quote(before), quote(after), count)

    if silenced := _commented_out(old, new):
        yield flag(Reason.LINES_COMMENTED_OUT, new.line, silenced[0], count=len(silenced))
    rows_before, rows_after = rows_of(old), rows_of(new)
    lost = [row for row in without(rows_before, rows_after, squeeze) if squeeze(row) not in elsewhere.lines]
    is_table = rows_after or _NO_ROWS.search(new.squeezed)
    if is_table and (count := min(len(lost), len(rows_before) - len(rows_after))) > 0:
        yield flag(Reason.CASES_REMOVED, new.line, lost[0], count=count)

    live = {each.squeezed for each in before if not each.is_swallowed}
    live -= {each.squeezed for each in after if not each.is_swallowed}
    if swallowed := [each for each in after if each.is_swallowed and each.squeezed in live]:
        yield flag(Reason.SWALLOWED, swallowed[0].line, after=swallowed[0].text, count=len(swallowed))

    always = {each.squeezed for each in before if not each.guard} - {each.squeezed for each in after if not each.guard}
    # One that was copied into each of several branches may well run in all cases.
    always -= {each.squeezed for each in without(after, before, lambda each: each.squeezed)}
    guarded = (each for each in after if each.squeezed in always and squeeze(each.guard) not in old.squeezed)
    if (first := next(guarded, None)) and new.code.count("else") <= old.code.count("else"):
        yield flag(Reason.MADE_CONDITIONAL, first.line, first.text, first.guard)

    gone = without(before, after, lambda each: each.squeezed)
    came = without(after, before, lambda each: each.squeezed)
    gone = [each for each in gone if each.strength and not claim(elsewhere.assertions, each.squeezed)]
    unanswered = gone[_MAX_COMPARED:]
    spare = came[:_MAX_COMPARED]
    for was in gone[:_MAX_COMPARED]:
        now = max(spare, key=lambda each: (_likeness(was, each), each.strength), default=None)
        if now is None or not _likeness(was, now):
            unanswered.append(was)
            continue
        spare.remove(now)
        if _is_wider(was, now):
            yield flag(Reason.TOLERANCE_WIDENED, now.line, was.text, now.text)
        elif _is_looser(was, now, came):
            yield flag(Reason.LOOSENED, now.line, was.text, now.text)
    if unanswered and (hollow := next((each for each in spare if not each.strength), None)):
        yield flag(Reason.LOOSENED, hollow.line, unanswered[0].text, hollow.text)
    elif not silenced and (removed := _removed(old, new, unanswered, after, elsewhere)):
        count = min(len(removed), len(before) - len(after))
        if count > 0:
            yield flag(Reason.ASSERTIONS_REMOVED, new.line, removed[0].text, count=count)


def literals_of(code: str) -> frozenset[str]:
    """The words and numbers in the values that code spells out. A sentence is taken for a message, and left out."""
    values = ("".join(found) for found in _LITERAL.findall(code))
    return words_of(" ".join(value for value in values if value.count(" ") < 3 and "%" not in value))


def rows_of(block: Block) -> list[str]:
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
    comments = new.commented - old.commented
    lines = (line for line in old.code.split("\n") if re.search(r"\w\(|assert|expect", line)) if comments else ()
    noise = re.compile(r"(?i)print|console\.|\blog|debug|sleep|WriteLine|\bputs\b")
    silenced = [line for line in lines if squeeze(line) in comments and not noise.search(line)]
    return [line for line in silenced[:_MAX_COMPARED] if squeeze(line) not in new.squeezed]


def _subject(assertion: Assertion) -> frozenset[str]:
    return frozenset(word for word in assertion.words if not _VOCABULARY.fullmatch(word))


def _likeness(was: Assertion, now: Assertion) -> float:
    one, other = _subject(was), _subject(now)
    return len(one & other) / (len(one | other) or 1)


def _names(assertion: Assertion) -> frozenset[str]:
    """The variables, fields and functions that it looks at."""
    return frozenset(word for word in words_of(assertion.bare) & _subject(assertion) if not word[0].isdigit())


def _is_looser(was: Assertion, now: Assertion, came: list[Assertion]) -> bool:
    if not now.strength:
        return True
    shared = _names(was) & _names(now)
    # One assertion may have become several, of which another is as strict.
    if not shared or any(each.strength >= was.strength and shared <= each.words for each in came if each is not now):
        return False
    if now.strength < was.strength:
        is_alone = sum(shared <= each.words for each in came) == 1
        return now.strength is Strength.PRESENCE or (is_alone and bool(_STATES_A_VALUE.search(was.bare)))
    if len(_ANYTHING.findall(now.bare)) > len(_ANYTHING.findall(was.bare)):
        return now.bare.count(",") <= was.bare.count(",") and bool(literals_of(was.text) - literals_of(now.text))
    # Fixed text became a pattern with wildcards, or an error's message is no longer checked.
    wildcard = re.compile(r"\\[dwsS][+*{]|\.[*+]|\][+*{]")
    if now.strength is Strength.PARTIAL and re.search("(?i)match|regex", now.bare):
        return bool(wildcard.search(now.text)) and not wildcard.search(was.text)
    return "match=" in was.bare and squeeze(re.sub(r",\s*match=.*\)", ")", was.bare)) == squeeze(now.bare)


def _is_wider(was: Assertion, now: Assertion) -> bool:
    if (given := _GIVEN_TOLERANCE.findall(now.squeezed)) and _GIVEN_TOLERANCE.sub("", now.squeezed) == was.squeezed:
        return max(map(float, given)) > _USUAL_TOLERANCE
    if _NUMBER.sub("0", was.squeezed) != _NUMBER.sub("0", now.squeezed):
        return False
    for old, new in zip(_NUMBER.finditer(was.squeezed), _NUMBER.finditer(now.squeezed), strict=False):
        if old[0] == new[0]:
            continue
        lead, grew = was.squeezed[max(0, old.start() - 200) : old.start()], float(new[0]) > float(old[0])
        is_last = not was.squeezed[old.end() :].strip(")fdmFDM")
        if _TOLERANCE.search(lead):
            if grew:
                return True
        elif bound := _BOUND.search(lead):
            # Go's condition is the failure, so its bounds run the other way.
            return (grew == bool(bound["upper"])) != was.bare.startswith("if ")
        elif _DIGITS.search(lead) and is_last and old[0].isdigit() and new[0].isdigit():
            return not grew and (lead.count(",") > 1 or "assertAlmostEqual" not in lead or lead.endswith("="))
        elif is_last and grew and float(old[0]) < 1 and not old[0].isdigit() and _LAST_ARGUMENT.search(lead):
            return not re.search(r"\(t,[^,]*,$", lead)
    return False


def _removed(
    old: Block, new: Block, gone: list[Assertion], after: list[Assertion], elsewhere: Elsewhere
) -> list[Assertion]:
    """Those of the assertions that nothing took over."""
    if not gone:
        return []
    gained = "\n".join(without(new.code.split("\n"), old.code.split("\n"), squeeze))
    if (set(_CALL.findall(gained)) - set(_CALL.findall(old.code))) & elsewhere.asserting_helpers:
        return []
    # A comparison that lost its `assert` took nothing over.
    idle = {squeeze(line).removeprefix("return") for line in gained.split("\n")}
    if stripped := [each for each in gone if each.squeezed.removeprefix("assert") in idle - {each.squeezed}]:
        return stripped
    words = words_of(gained)
    if re.search(r"Snapshot|snapshot|Verify\w*\(", gained):
        return []
    # Several may have been folded into one comparison of the whole, or into a loop.
    gone = [each for each in gone if not (values := literals_of(each.text)) or not values <= words]
    # A check that a value exists adds nothing to one that looks inside it.
    return [
        each
        for each in gone
        if not _EXISTS.search(each.bare)
        or not any(_names(each) & other.words or "err" in each.words for other in after)
    ]
