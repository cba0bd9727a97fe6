"""What each label of a contract means."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from bot.contract.markup.label_syntax import label_key
from bot.contract.regex import regex


class Label(NamedTuple):
    field: str
    # An explicit label can only be meant as a term of a contract. The others are common in ordinary issues too,
    # so their values have to be more convincing.
    explicit: bool = False
    is_setting: bool = False  # a report may quote some program's settings in the same words
    is_plan: bool = False  # its paths are a forecast, not a limit


_EXPLICIT = {
    "allowed": "Allowed scope, Approved scope, File scope, File globs, Writable paths, File ownership",
    "forbidden": """Off limits, Hands off, Forbidden scope, Forbidden changes, Forbidden without new approval,
        Files to avoid""",
    "validation": """Verification command, Verification commands, Validation command, Validation commands,
        Tests to run, Commands that must pass""",
    "task_id": "Task ID",
    "task_class": "Task class",
    "repository_and_target": "Repository / target, Repository and target, Repo / target, Repo and target",
    "target": "Target branch, Base branch",
    "base": "Dispatch base, Base SHA, Base commit, Confirmed base",
    "receivers": "Receiver, Receivers",
    "deadline": "Deadline, Expire after, Expires after, Time limit",
    "budget": "Budget and deadline",
    "permissions": "Permissions and deadline",
    "checks": "Required checks, Required check",
    "abort_if": "Abort if",
    "base_moved": "Base moved",
    "directory": "Task directory",
}
_COMMON = {
    "allowed": "Allowed, Allowed changes, Allowed edits, Scope, In scope, Scope of work, Scope of changes",
    "forbidden": "Forbidden, Out of scope, Not in scope, Not allowed, Disallowed, Prohibited",
    "hints": "Relevant files, Expected areas, Affected files, Related files",
    "validation": "Validation, Verification",
    "behavior": "Behavior, Behaviour, Acceptance criteria, Definition of done, Expected behavior, Expected behaviour",
    "permissions": "Permissions",
    "task_id": "Task",
    "repositories": "Repository, Repositories, Repo",
    "target": "Target",
    "base": "Base",
    "receivers": "Owner, Owners",
    "deadline": "Expire, Expires",
    "budget": "Budget",
    "heartbeat": "Heartbeat",
    "checks": "Checks",
    "directory": "Directory",
    "idempotency_key": "Idempotency key",
    # The rest of a handoff record, which is evidence and sets no terms.
    "handoff": "Candidate, Branch, Evidence, Uncovered, Recommendation, Attempt, Dispatcher",
}
_SPELLINGS = {
    label_key(spelling): Label(field, explicit)
    for explicit, table in ((True, _EXPLICIT), (False, _COMMON))
    for field, spellings in table.items()
    for spelling in spellings.split(",")
}

# Labels for paths come in families, which are given by their grammar.
_PLACE = r"(?:file_paths?|files?|paths?|folders?|director(?:y|ies)|dirs|globs)"
_PLACES = rf"{_PLACE}(?:_(?:and_|or_)?{_PLACE})?"
_VERB = r"(?:touch(?:ed)?|modif(?:y|ied)|edit(?:ed)?|changed?|updated?|created?|add(?:ed)?)"
_VERBS = rf"(?:be_)?{_VERB}(?:_(?:and_|or_)?(?:{_VERB}|deleted?|removed?))?"
_TOUCH = rf"(?=touch|modif|edit|change){_VERBS}"  # "Do not add" and "Only create" say nothing of other edits
_WHO = r"(?!^can)(?:(?:that|which)_)?(?:(?:you|(?:the_)?agents?)_)?"  # a bare "Cannot edit" is a symptom
_MAY = r"(?:may|can|(?:are_|is_)?allowed_to)"
_MAY_NOT = r"(?:(?:do|must|should|may|can)_?not|dont|mustnt|shouldnt|cant|never|(?:are_|is_)?not_allowed_to)"
_LEAVE = r"(?:leave|keep)_(?:alone|untouched|unchanged|as_is)"
_FAMILIES = {
    Label("allowed", explicit=True, is_plan=True): rf"{_PLACES}_to_{_VERBS}",
    Label("allowed", explicit=True): (
        rf"(?:allowed|owned|editable|modifiable|in_scope)_{_PLACES}|{_PLACES}_(?:allowed|in_scope)"
        rf"|{_PLACES}_{_WHO}{_MAY}_{_VERBS}|(?:what_)?{_WHO}{_MAY}_(?:only_)?{_TOUCH}|only_{_TOUCH}"
        rf"|{_TOUCH}_only|(?:limit|restrict)_(?:your_)?(?:changes|edits)_to"
    ),
    Label("forbidden", explicit=True): (
        rf"(?:forbidden|off_limits?|out_of_scope)_{_PLACES}|{_PLACES}_(?:out_of_scope|off_limits)"
        rf"|(?:(?:what|{_PLACES})_)?(?:(?:that_)?this_(?:task|issue|pr)_)?(?:not_to|to_not|{_WHO}{_MAY_NOT})_(?:be_)?{_TOUCH}|(?:{_PLACES}_to_)?{_LEAVE}"
    ),
    Label("allowed", is_setting=True): (
        rf"(?:permitted|approved|writable|(?:allow|white)listed)_{_PLACES}|{_PLACE}_(?:allow|white)list"
        r"|allowed_(?:(?:write|edit|change|code|source|test)_)?"
        rf"(?:{_PLACES}|scope|areas?|surfaces?|modifications|writes)"
    ),
    Label("forbidden", is_setting=True): (
        r"(?:excluded?|protected|prohibited|disallowed|restricted|read_?only|frozen|(?:deny|black|block)listed)"
        rf"_{_PLACES}|{_PLACES}_to_exclude|{_PLACE}_(?:deny|black|block)list"
    ),
}
_FAMILY = regex("(?:please_)?(?:" + "|".join(f"({rule})" for rule in _FAMILIES.values()) + ")")
_FAMILY_LABELS = tuple(_FAMILIES)
_PADDING = regex(r"_(?:(?:for|in)_this_(?:task|issue|pr)|(?:these|the_following)(?:_files|_paths|_folders)?)$")


class Vocabulary:
    def __init__(self, aliases: Mapping[str, Sequence[str]] | None = None) -> None:
        self._spellings = dict(_SPELLINGS)
        for field, spellings in (aliases or {}).items():
            for key in filter(None, map(label_key, spellings)):
                self._spellings.setdefault(key, Label(field, explicit=True))
        self._first_words = {key.partition("_")[0] for key in self._spellings}

    def knows(self, key: str) -> bool:
        return self.meaning(key) is not None

    def field_of(self, key: str) -> str | None:
        return label.field if (label := self.meaning(key)) else None

    def meaning(self, key: str) -> Label | None:
        """`key` is as `label_key` gives it. Words such as "these files" after a label for paths add nothing."""
        if key.partition("_")[0] not in self._first_words and not _FAMILY.match(key):
            return None
        if label := self._spelt(key):
            return label
        label = self._spelt(_PADDING.sub("", key))
        return label if label and label.explicit and label.field in ("allowed", "forbidden") else self._pair(key)

    def _spelt(self, key: str) -> Label | None:
        if key not in self._spellings and (found := _FAMILY.fullmatch(key)) and found.lastindex:
            return _FAMILY_LABELS[found.lastindex - 1]
        return self._spellings.get(key)

    def _pair(self, key: str) -> Label | None:
        """Two spellings in one label, such as "Out of scope / do not touch"."""
        for end in (index for index, letter in enumerate(key) if letter == "_"):
            first = self._spelt(key[:end])
            second = first and self._spelt(key[end + 1 :].removeprefix("and_").removeprefix("or_"))
            if first and second and first.field == second.field:
                return max(first, second, key=lambda label: (label.explicit, not label.is_plan))
            if first and second and {first.field, second.field} == {"behavior", "validation"}:
                return Label("validation")
        return None
