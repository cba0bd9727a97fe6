"""Whether an assertion demands less than the one that it replaced."""

import re

from bot.contract.regex import regex
from bot.testsuite.diff.assertions import Assertion, Strength
from bot.testsuite.diff.outline import words_of
from bot.testsuite.diff.source import squeeze

_NUMBER = regex(r"(?<![\w.])\d{1,20}(?:\.\d{1,20})?(?:[eE]-?\d{1,3})?")
LITERAL = regex(r""""([^"\n]{0,200})"|'([^'\n]{0,200})'|(?<![\w.])(\d[\d.]*)""")
_VOCABULARY = regex(
    r"(?i:assert|expect|should|refute|require|must_)\w*|to[A-Z]\w*|to|not|is|in|if|t|self|this|await|eq|be"
)
_STATES_A_VALUE = regex(r"(?i)[=!]=|equal|eql?\b|same|(?:to|should|\.)Be\b|Length\(|CalledWith|CalledTimes|Count\(")
_NEGATION = regex(r"(?i)!=|\bnot\b|not(?=[_A-Z])|refute")
_EXPECTED_NUMBER = regex(r"(?:[=!]= ?|(?:Be|Equal|EqualTo|With)\()(\d{1,20})")
_ANY_VALUE = regex(r"(?i)null|nil|defined|truthy|\bor\b|\|\|")
_NULL = regex(r"(?i)null|nil|none|empty|blank|zero")
# An assertion that turns to one of these checks something else, and not the same thing more loosely.
_OTHER_ASPECTS = (regex(r"CalledWith|called_\w*with"), regex(r"\.rejects|expect\.not\.|\.Error\(t"))
# What stands just before a number that is a tolerance, or a count of digits that must agree.
_TOLERANCE = regex(
    r"(?i)(?:(?:rel|abs|[ra]tol|delta|epsilon|eps|tol|tolerance|margin|threshold|maxDiff\w*)[=:]"
    r"|(?:within|offset|withPrecision|percentage)\(|abs\(.*\)(?:<=?|>=?|\)\.toBeLessThan\())$"
)
_BOUND = regex(r"(?:(?P<upper><=?|LessThan\w*\()|(?<![=-])>=?|GreaterThan\w*\()$")
_DIGITS = regex(
    r"(?i)(?:(?:places|decimal|precision|digits)[=:]|(?:toBeCloseTo|assertAlmostEqual)\(.*,"
    r"|^Assert\.Equal\(\d+\.\d+\w?,(?:[^,()]|\([^()]*\))+,)$"
)
_GIVEN_TOLERANCE = regex(r",(?:rel|abs|[ra]tol|delta|(?:rel|abs)_tol)=(\d{1,20}(?:\.\d{1,20})?(?:e-?\d{1,3})?)")
_USUAL_TOLERANCE = 1e-5  # no runner's default is wider
_ANYTHING = regex(r"\bexpect\.any(?:thing)?\(|\bANY\b")
_LAST_ARGUMENT = regex(r"(?i)(?:delta|epsilon|approx\w*|closeTo|near)[ (]?.*,$|equals?\(.*,.*,$")
_NOT_AN_EMPTY_STRING = regex(r'(?i)not_?equals?\((?:t,)?"",|isNotEqualTo\(""\)')
_LIMIT = regex(r"(?:(?P<upper><|LessThan)|>|GreaterThan)(?P<inclusive>=|OrEqual\w*)?\(?(?P<number>\d{1,20})\)?$")
# Words that say how a value is compared, where `_VOCABULARY` has those that say nothing.
_MATCHER = regex(
    r"(?i:(?:is|not|be|to|in|has|_){0,5}(?:equals?(?:to)?|eql|same|nil|null|none|undefined|empty|blank|zero|true|false"
    r"|some|ok|delta|epsilon|contains?|includes?|match|(?:starts?|ends?)_?with|greater\w*|less\w*|prefix|suffix|))"
    r"|or|and|any|anything|ANY|Number|String|Object|\w+Containing|approx|pytest|re|fullmatch|search|len|length"
)
_EXPECTS_NOTHING = regex(
    r"(?i)(?:==|is|(?:be|equal|equalto)\()(?:null|nil|none|undefined|false|0|\"\"|\[\])(?![\w.])"
    r"|(?<!not)(?<!notbe)(?:null|nil|none|undefined|empty|false|falsy)\("
)


def is_looser(was: Assertion, now: Assertion) -> bool:
    """Of a pair that may be looser, whether the text shows it: the same subject, and nothing new asked of it."""
    if not now.strength or was.squeezed.startswith(f"{now.squeezed}=="):
        return True
    if _operands(now) - _operands(was) or _quoted_words(now) - _quoted_words(was):
        return False
    if now.strength is Strength.PRESENCE:  # which is the opposite of "nothing", and no part of "anything but this"
        return not (is_negated(was) or _EXPECTS_NOTHING.search(was.squeezed))
    if (limit := _LIMIT.search(now.squeezed)) and (values := _EXPECTED_NUMBER.findall(was.bare)):
        room = (int(limit["number"]) - int(values[-1])) * (1 if limit["upper"] else -1)
        return room >= (0 if limit["inclusive"] else 1)
    return not is_negated(now) and "true" not in was.squeezed.lower()  # a yes or no has no looser form


def is_negated(assertion: Assertion) -> bool:
    """A bound in such an assertion may run the other way. Go's `if` is the failure, so its `!=` is no negation."""
    bare = assertion.bare
    return not bare.startswith("if ") and bool(_NEGATION.search(bare) or re.search(r"(?i)false|(?<!\w)![\w(]", bare))


def _operands(assertion: Assertion) -> frozenset[str]:
    return frozenset(name for name in names_of(assertion) if not _MATCHER.fullmatch(name))


def _quoted_words(assertion: Assertion) -> frozenset[str]:
    """Those in its strings and patterns, less escapes such as `\\d`."""
    words = words_of(re.sub(r"\\[a-zA-Z]|\[\w-\w\]", " ", assertion.text)) - words_of(assertion.bare)
    return words - {"r", "f"}


def may_be_looser(was: Assertion, now: Assertion, came: list[Assertion]) -> bool:
    """Whether it took a looser form. `came` holds all the new assertions of the test, `now` among them."""
    if not now.strength:
        return True
    # `assertEqual(a in b, True)` says no more than `assert a in b`.
    if subject_of(was) ^ subject_of(now) in ({"true"}, {"True"}, {"true", "isEqualTo"}) and not _ANY_VALUE.search(
        now.bare
    ):
        return False
    if was.squeezed.startswith(f"{now.squeezed}=="):  # the comparison was cut off
        return True
    if _checks_a_part(was, now) and not any(other is not now and likeness(was, other) for other in came):
        return True
    if _NOT_AN_EMPTY_STRING.search(was.squeezed) and "empty" in now.bare.lower() and _operands(was) == _operands(now):
        return False
    is_one_field = "{" not in was.bare and subject_of(was) <= subject_of(now)
    if is_one_field and re.search("toMatchObject|objectContaining", now.bare):
        return False
    if re.search(r"(?:==|\()0\)?$", was.squeezed) and re.search(r"(?:>|GreaterThan\()0\)?$", now.squeezed):
        return False
    # The opposite claim is another expectation, and no weaker one.
    is_flipped = bool(_NEGATION.search(was.bare)) != bool(_NEGATION.search(now.bare))
    numbers = _EXPECTED_NUMBER.findall(now.bare)
    is_same_claim = subject_of(was) == subject_of(now) and bool(_NULL.search(was.bare)) == bool(_NULL.search(now.bare))
    if is_flipped and (is_same_claim or (numbers and numbers == _EXPECTED_NUMBER.findall(was.bare))):
        return False
    if any(aspect.search(now.bare) and not aspect.search(was.bare) for aspect in _OTHER_ASPECTS):
        return False
    shared = _operands(was) & _operands(now)
    # One assertion may have become several, of which another is as strict.
    if not shared or any(
        other.strength >= was.strength and shared <= other.words for other in came if other is not now
    ):
        return False
    if now.strength < was.strength:
        is_alone = sum(shared <= other.words for other in came) == 1
        # A yes or no that became a look for new text is another claim.
        is_alone &= not (was.bare.endswith("(true)") and _quoted_words(now) - _quoted_words(was) and len(came) > 1)
        return now.strength is Strength.PRESENCE or (is_alone and bool(_STATES_A_VALUE.search(was.bare)))
    if len(_ANYTHING.findall(now.bare)) > len(_ANYTHING.findall(was.bare)):
        return now.bare.count(",") <= was.bare.count(",") and bool(literals_of(was.text) - literals_of(now.text))
    # Fixed text became a pattern with wildcards, or an error's message is no longer checked.
    wildcard = re.compile(r"\\[dwsS][+*{]|\.[*+]|\][+*{]")
    if now.strength is Strength.PARTIAL and re.search("(?i)match|regex", now.bare):
        return bool(wildcard.search(now.text)) and not wildcard.search(was.text)
    return "match=" in was.bare and squeeze(re.sub(r",\s*match=.*\)", ")", was.bare)) == squeeze(now.bare)


def _checks_a_part(was: Assertion, now: Assertion) -> bool:
    """One of two claims, one field of a whole that was spelled out, or either of two errors."""
    if was.text.startswith((f"{now.text} and ", f"{now.text.removesuffix(')')} && ")):
        return not was.bare.startswith("if ")
    if re.search(r"(?:==|Equal\()\{", was.squeezed) and "{" not in now.bare:
        return frozenset() < literals_of(now.text) < literals_of(was.text)
    return "raises((" in now.squeezed and was.words < now.words and now.bare.count(",") > was.bare.count(",")


def is_wider(was: Assertion, now: Assertion) -> bool:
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


def shape_of(assertion: Assertion) -> str:
    """The same for two assertions that differ only in the value that they expect."""
    return squeeze(re.sub(r"(?i)\b(?:true|false)\b", "0", LITERAL.sub("0", assertion.text))).replace("!=", "==")


def likeness(was: Assertion, now: Assertion) -> float:
    one, other = subject_of(was), subject_of(now)
    return len(one & other) / (len(one | other) or 1)


def subject_of(assertion: Assertion) -> frozenset[str]:
    """Its words, less those of the assertion library."""
    words = assertion.words.difference(re.findall(r"^(\w+)\.assert[A-Z]", assertion.bare))
    return frozenset(word for word in words if not _VOCABULARY.fullmatch(word))


def names_of(assertion: Assertion) -> frozenset[str]:
    """The variables, fields and functions that it looks at."""
    return frozenset(word for word in words_of(assertion.bare) & subject_of(assertion) if not word[0].isdigit())


def literals_of(code: str) -> frozenset[str]:
    """The words and numbers in the values that code spells out. A sentence is taken for a message, and left out."""
    values = ("".join(found) for found in LITERAL.findall(code))
    return words_of(" ".join(value for value in values if value.count(" ") < 3 and "%" not in value))
