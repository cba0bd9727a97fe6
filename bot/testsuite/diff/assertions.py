"""A test's assertions, and how much each demands."""

import re
from bisect import bisect_left
from dataclasses import dataclass, replace
from enum import IntEnum
from functools import cache, cached_property
from operator import attrgetter

from bot.contract.regex import regex
from bot.testsuite.diff.languages import JAVA, KOTLIN, PYTHON, RUBY, Language
from bot.testsuite.diff.outline import Block, words_of
from bot.testsuite.diff.source import squeeze, without

MAX_ASSERTIONS = 300  # in one test
_MAX_CHARS = 1000


class Strength(IntEnum):
    NONE = 0  # cannot fail
    PRESENCE = 1  # there is something
    PARTIAL = 2  # it contains, matches, exceeds or is close to
    EXACT = 3


_USUAL = (
    r"(?<!\w)_?[aA]ssert(?!ion|ed|\.(?:Skip|Ignore|Inconclusive|New\())\w*(?![\w:]| *:?=)"
    r"|(?<!\w)(?<!= )(?<!\()_?[vV]erify\w*(?= ?[(<{.])"
    r"|Assertions?\.\w+|(?<![\w.])[eE]xpect(?!ed|ation)\w*"
    r"(?:\.(?!any|extend|assertions|\w+(?:Containing|Matching)\b)\w+)?[(<]"  # `expect.any(…)` asserts nothing
    r"|(?<=->)expects?\w*\(|(?<=::)expect\w*\("
)
_CHAINED = r"\.(?:[sS]hould\w*|must_\w+|wont_\w+|andExpect)\b|\.expect\((?=\d)"
_CANNOT_FAIL = regex(
    r"(?i)^[\w.$>:-]*(?:assert|true|\.ok|equals?|_eq|same)!?\(?(?:t,)?(?:true|1"
    r"|(\w+)(?:==|,)\1)(?:,\"~*\")?\)?$|\bexpect\((true|false|\d+)\)\.to\w+(?:\(\2?\)|(?<=true)$)"
    r"|\bexpect\(([\w.]+)\)\.to(?:Be|Equal|StrictEqual)\(\3\)|^iffalse&&|expectNotToPerformAssertions"
    r"|^expect\((?:[^()]|\([^()]*\))*\)(?-i:\.to(?:Be|Equal|Have|Throw)\w*)?$"  # no matcher is called
    r"|(?:orTrue|\|\|true|rescuenil)\)*$|(?:len\(.*\)|length|count|size\(\))(?:>=0|\)\.toBeGreaterThanOrEqual\(0\))"
)
_SAME_CALL = regex(
    r"(?:assert|if|[\w.$>:-]*(?i:equals?|_eq!|same)\((?:t,)?|(?:expect|assertThat)\()(.{3,200}\))"
    r"(?:==|!=|,|\)\.(?:toBe|to(?:Strict)?Equal|isEqualTo|toeq)\()\1\)?"
)
# These make a whole statement more than a check that something is there.
_DEMANDS_MORE = regex(
    r" and |&&|match=|\.not\.to(?:HaveBeenCalled|BeDefined|Throw|BeTruthy|Exist)"
    r"|\)\s*\.(?:has[A-Z]|contains|satisfies|extracting|is(?:EqualTo|InstanceOf|Same)|And\.)|NotNull\(\)\s*\.\w"
)
_PRESENCE = regex(
    r"(?i)toBeDefined|toBeTruthy|not\.toBe(?:Null|Undefined)"
    r"|not_?(?:to)?(?:be)?_?(?:null|nil|none|empty|blank|zero)|to_notbe_nil|refute_(?:nil|empty)"
    r"|!==?(?:null|nil|none|undefined)\b|\.is_(?:some|ok|err)\(\)|to(?:HaveBeen|Be)Called\(\)"
    r"|assert_called(?:_once)?\(\)|assertDoesNotThrow|hasattr\(|callable\(|respond_to"
    r"|be_(?:truthy|present)|\)\.tobe$|\.exist\b|toThrow(?:Error)?\(\)|raise_error$"
    r"|(?:raises|throws\w*|expectException)[(<]\\?(?:Base)?(?:Exception|Throwable)\b"
    r"|(?:len\(.*\)|length|count|size\(\))(?:>0|\)\.toBeGreaterThan\(0\))"
    r"|(?:to\w+|eq)\(expect\.any\w*\(\w*\)\)|^if.*==nil$|(?:assert|require)\.Error\("
)
_PARTIAL = regex(
    r"(?i:contain(?!er|sExactly|sEntry)|include|(?<!Elements)match(?!\w*Snapshot|es!|_array)|(?:start|end)s?_?with"
    r"|has(?:Prefix|Suffix)|greater|less(?:Than|Or|Equal|\()"
    r"|instance_?of|isinstance|kind_of|regex|closeTo|almost|approx|isclose|allclose|in_?delta|within"
    r"|in_?epsilon|InRange|AssignableFrom)"
    r"|assertIn\b|toHaveProperty\([^,]*\)|IsType|be_an?\b|[nN]ot_?[eE]qual|assert_ne|refute_equal"
    r"|not\.to(?:Be|Equal)\(|typeof "
    r"| in | [<>]=? |(?<!expect\.)\bany\("
)
_EQUALITY = regex(r"(?i)==| is (?!not\b|None\b|True\b|False\b)|equal|_eq\b|\beq\b|\.toBe\(|same\(")
_APPROXIMATE = regex(
    r"(?i)closeTo|almost|approx|isclose|allclose|in_?delta|within|in_?epsilon|objectContaining"
    r"|stringContaining|stringMatching|toMatchObject"
    r"|(?:assertEquals|AreEqual)\((?:(?:[^,()]|\([^()]*\))+,){2} *\d+\.\d+[fd]?\)$"  # the third is a tolerance
)
_UNEQUAL = regex(r"(?i)(?:not_?|refute_|not\.to)(?:equal|be\()|(?:greater|less)\w*equal| != | or |\|\|")
_TRUE_THAT = regex(r"expect\((.* (?:[<>]=?|\|\|) .*)\)\.toBe\(true\)")
_BARE_TRUTH = regex(r"(?:assert|[\w.$>:-]*(?:True|\.ok))[ (]+[\w.$]+\)?$")
_CATCHES_FAILURE = regex(
    r"(?:catch|except|rescue)\s*(?:[:{\n]|=>|\(\w+(?:: *(?:any|unknown))?\))"
    r"|[^{\n]{0,200}\b(?:Assertion\w*|Exception|BaseException|Throwable|Error|Expectation\w+|XunitException)\b"
)
# On the JVM a failed assertion is an `Error`, which `catch (Exception e)` lets through.
_CATCHES_AN_ERROR = regex(r"[^{\n]{0,200}\b(?:Assertion\w*|Throwable|Error)\b")
_RETHROWS = regex(r"\b(?:throw|raise|reject|retry|done\(\w|fail)")
_SUPPRESS = regex(r"suppress\((?:AssertionError|Exception|BaseException)|runCatching *\{|catch_unwind\(")
_TRAILING_CATCH = regex(r"\.catch\(\(\w*\)=>(?:\{\}|null|undefined)\)$")
_PROMISED = regex(r"\.(?:rejects|resolves)\b")
_AWAITS = ("await", "return", "(", "[", ",", "=", "=>", "?", ":")


@dataclass(frozen=True)
class Assertion:
    line: int
    text: str
    bare: str  # with its strings blanked
    is_swallowed: bool
    guard: str  # the nearest `if` that it stands under
    is_in_handler: bool  # of an exception
    is_tuple: bool  # Python's `assert (claim, "message")`, which is always true
    written: str  # as the file has it, where `text` has variables written out

    @cached_property
    def squeezed(self) -> str:
        return squeeze(self.text)

    @cached_property
    def words(self) -> frozenset[str]:
        return words_of(self.text)

    @cached_property
    def compares_a_call_with_itself(self) -> bool:
        return _SAME_CALL.fullmatch(self.squeezed) is not None

    @cached_property
    def strength(self) -> Strength:
        tight = squeeze(self.bare)
        if self.is_tuple or _CANNOT_FAIL.search(tight) or self.compares_a_call_with_itself:
            return Strength.NONE
        if self.bare.startswith("if ") and re.search(r"!= nil", self.bare):  # so it must be nil, and nothing else
            return Strength.PARTIAL if "&&" in self.bare else Strength.EXACT
        if claim := _TRUE_THAT.fullmatch(self.bare):
            return replace(self, text=f"assert {claim[1]}", bare=f"assert {claim[1]}").strength
        is_comparison = _EQUALITY.search(self.bare) is not None
        if (_PRESENCE.search(tight) and not _DEMANDS_MORE.search(self.bare)) or _BARE_TRUTH.match(self.bare):
            return Strength.PRESENCE
        if self.bare.startswith("if "):  # Go states what is wrong, not what is right
            is_partial = _PARTIAL.search(self.bare) and "!=" not in self.bare
            return Strength.PARTIAL if is_partial or re.search(r" (\S+) != .* && \1 != ", self.bare) else Strength.EXACT
        if (
            _APPROXIMATE.search(self.bare)
            or self.bare.startswith(("expect(typeof ", "expect(Array.isArray("))
            or (_PARTIAL.search(self.bare) and not is_comparison)
        ):
            return Strength.PARTIAL
        is_unequal = _UNEQUAL.search(self.bare) and not re.search(r"\)\.to(?:Be|Equal)\((?!true)", tight)
        return Strength.PARTIAL if is_unequal else Strength.EXACT


@cache
def assertion_pattern(language: Language) -> re.Pattern[str]:
    return re.compile(
        rf"\b(?=\w)(?:{_USUAL}|(?<!\.)(?:{language.assertion}))|(?=[.$])(?:{_CHAINED}|{language.assertion})"
    )


def assertions_of(block: Block) -> list[Assertion]:
    source, pattern = block.file.source, assertion_pattern(block.file.language)
    swallowing = _swallowing(block)
    handlers = [(low, high) for _, low, high in block.file.handlers if block.start <= low < block.end][:20]
    assertions: list[Assertion] = []
    end = 0
    for low, high in block.own_spans():
        for found in pattern.finditer(source.bare, max(low, block.body), high):
            if len(assertions) == MAX_ASSERTIONS:
                return assertions
            if found[0][0] == "." and found.start() < end:  # a link in the chain of the last assertion
                continue
            start, end = _extent(block, found)
            end = min(end, start + _MAX_CHARS)
            bare = source.bare[start:end].strip()
            if re.match(r"[^(]*(?:= |return )[^(]*\bverify", bare):  # its result is used, so it is the code under test
                continue
            is_swallowed = any(a <= start < b for a, b in swallowing) or bool(_TRAILING_CATCH.search(squeeze(bare)))
            if _PROMISED.search(bare) and bare.startswith("expect("):
                is_swallowed |= not source.bare[max(0, start - 200) : start].rstrip().endswith(_AWAITS)
            text, guard = source.code[start:end].strip(), _condition(block, start)
            is_in_handler, is_tuple = any(a <= start < b for a, b in handlers), _is_tuple(block, start, bare)
            line = source.line_at(start)
            assertions.append(Assertion(line, text, bare, is_swallowed, guard, is_in_handler, is_tuple, text))
    return assertions


def lacking(these: list[Assertion], those: list[Assertion]) -> list[Assertion]:
    """The assertions of the first list that the second does not have, however they are formatted."""
    return without(these, those, attrgetter("squeezed"))


def _is_tuple(block: Block, start: int, bare: str) -> bool:
    if block.file.language is not PYTHON or not (found := re.match(r"assert *\(", bare)):
        return False
    source, opening = block.file.source, start + found.end() - 1
    is_all = source.after_bracket(opening) == start + len(bare)
    return is_all and len(items := source.items(opening)) == 2 and items[1].endswith(("'", '"'))


def _condition(block: Block, at: int) -> str:
    branches = block.file.branches
    until = at + (block.file.language is RUBY)  # Ruby's `if` may follow the assertion, and Go's may be the assertion
    before = branches[bisect_left(branches, (block.body,)) : bisect_left(branches, (until,))][-50:]
    around = (span for _, end, span in reversed(before) if at < end and not span[0] <= at < span[1])
    return next((block.file.source.code[start:end] for start, end in around), "")


def _extent(block: Block, found: re.Match[str]) -> tuple[int, int]:
    source, start = block.file.source, found.start()
    if re.match(r"(?:t|tt|tb|b)\.(?:Error|Fatal|Fail)", found[0]):
        # Go's assertion is the condition, and the call only reports it.
        low = max(block.body, source.line_start(start, 2), start - 500)
        if (condition := source.bare.rfind("if ", low, start)) >= 0:
            return condition, max(condition, source.bare.rfind("{", condition, start))
    end = source.statement_end(start, block.end)
    if found[0].startswith((".", "should")) or source.bare[start - 1] == ".":
        start = max(block.body, source.line_start(start), start - 200)
    return start, end


def _swallowing(block: Block) -> list[tuple[int, int]]:
    """The stretches of the block where a failed assertion is caught and dropped."""
    source, pattern = block.file.source, assertion_pattern(block.file.language)
    catches = _CATCHES_AN_ERROR if block.file.language in (JAVA, KOTLIN) else _CATCHES_FAILURE
    spans = [
        (tried, start)
        for tried, start, end in block.file.handlers
        if block.start <= start < block.end
        and catches.match(source.bare, start)
        and not _RETHROWS.search(source.bare, start, min(end, start + _MAX_CHARS))
        and not pattern.search(source.bare, start, min(end, start + _MAX_CHARS))
    ]
    if found := _SUPPRESS.search(source.bare, block.body, block.end):
        is_indented = found[0].startswith("suppress")
        spans.append((found.end(), block.end if is_indented else source.after_bracket(found.end() - 1)))
    return spans[:20]
