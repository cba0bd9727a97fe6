"""Which test of the new side each test of the old side became, across all the files of a diff."""

import re
from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Mapping, Sequence
from functools import lru_cache

from bot.contract.regex import regex
from bot.testsuite.diff.outline import Block, words_of
from bot.testsuite.diff.strictness import literals_of

MAX_COMPARISONS = 200_000  # past it, a test that was both renamed and edited counts as deleted

_NAME_PART = regex(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+")
_PARAMETERS = regex(
    r"(?i)parametri[sz]e|Parameterized|\.each\b|\.for\(|Theory\b|TestCase|test_case|DataRow|dataProvider"
    r"|rstest|subTest|\)->with\("
)
_IN_ANY_TEST = words_of("def self assert async await it test expect const func t testing T void")
_LOOP = regex(r"\bfor(?:each|Each)?\b")


def pair(old: Sequence[Block], new: Sequence[Block], renames: Mapping[str, str]) -> dict[Block, Block]:
    """The surest likeness is tried first. `renames` maps an old path to its new one."""
    pairs: dict[Block, Block] = {}

    def home(block: Block, is_old: bool) -> str:
        return renames.get(block.file.path, block.file.path) if is_old else block.file.path

    def unpaired() -> tuple[list[Block], list[Block]]:
        taken = set(pairs.values())
        return [block for block in old if block not in pairs], [block for block in new if block not in taken]

    keys: tuple[Callable[[Block, str], Hashable], ...] = (
        lambda block, path: (path, block.scope, block.squeezed),
        lambda block, path: block.squeezed,
        lambda block, path: (path, block.scope, block.name),
        lambda block, path: (path, block.name),
        lambda block, path: (path, block.name.replace("_", "").lower()),
        lambda block, path: block.squeezed_body if len(block.squeezed_body) > 12 else block,
    )
    for key in keys:
        left, right = unpaired()
        waiting: dict[Hashable, deque[Block]] = defaultdict(deque)
        for block in right:
            waiting[key(block, home(block, False))].append(block)
        for block in left:
            if queue := waiting.get(key(block, home(block, True))):
                pairs[block] = queue.popleft()

    left, right = unpaired()
    is_in_place = _places([*left, *right], renames)
    scored = []
    for was, candidates in _candidates(left, right, renames):
        for now in candidates:
            code, name = _overlap(was.words, now.words), _overlap(_name_parts(was.name), _name_parts(now.name))
            if code < 0.25 or code + name < 0.8:
                continue
            # A renamed test stays where it was. A lookalike somewhere else must be much more alike.
            if is_in_place(was, now) or was.name == now.name or (code >= 0.5 and code + name >= 1.2):
                scored.append((code + name, was, now))
    taken = set()
    for _, was, now in sorted(scored, key=lambda row: -row[0]):
        if was not in pairs and now not in taken:
            pairs[was] = now
            taken.add(now)
    return pairs


def is_parameterised(block: Block) -> bool:
    return any(
        _PARAMETERS.search(block.file.source.text, block.start, block.body) for block in (*block.ancestors, block)
    )


def folded(
    gone: Sequence[Block],
    hosts: Mapping[Block, Block | None],
    renames: Mapping[str, str],
    added: Mapping[str, frozenset[str]],
) -> set[Block]:
    """The tests that live on as cases or parts of others.

    `hosts` maps each new or changed test to what it was, and `added` holds the words on each file's added lines.
    """
    takes_cases = {host for host in hosts if is_parameterised(host) or _loops(host)}
    found = set()
    for was, candidates in _candidates(gone, list(hosts), renames):
        values = literals_of(was.nameless)
        calls = words_of(" ".join(re.findall(r"\b(\w+)\(", was.file.source.bare[was.body : was.end])))
        for host in candidates:
            earlier, new_words = hosts[host], added.get(host.file.path, frozenset())
            is_table = host in takes_cases
            if not is_table and earlier and not (was.words - earlier.words) & host.words:
                continue
            # A table's rows may stand outside the test.
            missing = was.words - host.words - new_words if is_table else was.words - host.words
            if (
                len(missing) <= len(was.words) * (0.35 if is_table else 0.1)
                and len(values & missing) <= len(values) // 6
                and len(calls & host.words) * 2 >= len(calls)
                and len(calls & missing) <= len(calls) // 5
                and (earlier is None or len((was.words - earlier.words) & new_words) > len(missing) // 2)
            ):
                found.add(was)
                break
    return found


def lookalikes(
    gone: Sequence[Block], hosts: Mapping[Block, Block | None], renames: Mapping[str, str]
) -> dict[Block, list[Block]]:
    """For each deleted test, the tests that may have taken it over. `hosts` is as for `folded`."""
    gains = {host: host.words - earlier.words if earlier else host.words for host, earlier in hosts.items()}

    def is_alike(was: Block, host: Block) -> bool:
        share = 0.25 if host.file.path == renames.get(was.file.path, was.file.path) else 0.35
        words = was.words - _IN_ANY_TEST
        has_its_code = not words.isdisjoint(gains[host]) and len(words & host.words) >= len(words) * share
        return has_its_code or (hosts[host] is None and is_renamed(was, host))

    candidates = _candidates(gone, list(hosts), renames)
    return {was: [host for host in some if is_alike(was, host)] for was, some in candidates}


def is_renamed(was: Block, now: Block) -> bool:
    return was.file.path == now.file.path and _overlap(_name_parts(was.name), _name_parts(now.name)) >= 0.5


@lru_cache(4096)
def _name_parts(name: str) -> frozenset[str]:
    return frozenset(map(str.lower, _NAME_PART.findall(name))) - {"test", "should"}


def _loops(block: Block) -> bool:
    """Whether it holds a loop, or is declared in one."""
    source = block.file.source
    is_templated = "${" in block.name or "#{" in block.name
    return is_templated or bool(_LOOP.search(source.bare, source.line_start(block.start, 1), block.end))


def _places(unpaired: Sequence[Block], renames: Mapping[str, str]) -> Callable[[Block, Block], bool]:
    """Tells whether a new test stands where an old one did: beside the same test, or among others that changed."""
    unsettled = {block.name for block in unpaired}
    sides: dict[Block, set[tuple[int, str | None]]] = {}
    for file in dict.fromkeys(block.file for block in unpaired):
        tests = [block for block in file.blocks if block.role == "test"]
        names = ["", *(None if test.name in unsettled else test.name for test in tests), ""]
        sides |= {test: {(-1, names[at]), (1, names[at + 2])} for at, test in enumerate(tests)}
    return lambda was, now: renames.get(was.file.path, was.file.path) == now.file.path and bool(sides[was] & sides[now])


def _candidates(
    old: Sequence[Block], new: Sequence[Block], renames: Mapping[str, str]
) -> list[tuple[Block, Sequence[Block]]]:
    """Every new test for each old one; in a very large diff, only those in its file or with its name."""
    if len(old) * len(new) <= MAX_COMPARISONS:
        return [(block, new) for block in old]
    by_path, by_name = defaultdict(list), defaultdict(list)
    for block in new:
        by_path[block.file.path].append(block)
        by_name[block.name].append(block)
    share = MAX_COMPARISONS // len(old) // 2 + 1
    return [
        (block, by_name[block.name][:share] + by_path[renames.get(block.file.path, block.file.path)][:share])
        for block in old
    ]


def _overlap(one: frozenset[str], other: frozenset[str]) -> float:
    shared = len(one & other)
    return shared / (len(one) + len(other) - shared or 1)
