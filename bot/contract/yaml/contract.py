"""The YAML under `agent_checkpoint_contract:`. Here nothing is guessed: what cannot be read is an error."""

import re
from collections.abc import Collection, Iterable, Iterator

from bot.contract.labelled.bans import all_but, write_bans, write_prose
from bot.contract.labelled.scope_entries import HOW_TO_LIST_PATHS
from bot.contract.labelled.scope_rows import row_of
from bot.contract.labelled.validation_entries import not_a_command
from bot.contract.markup.entries import Value
from bot.contract.model import Checkpoint, NamedCheck
from bot.contract.text import closest, excerpt, snake_case, words
from bot.contract.values.draft import Draft
from bot.contract.values.path_lists import read_items
from bot.contract.values.path_shapes import Shape, as_mention, is_folder_name
from bot.contract.values.placeholders import is_placeholder
from bot.contract.values.shell import read_commands, reads_as_prose
from bot.contract.values.surface_phrases import surface_named
from bot.contract.values.terms import BUDGET_KEYS, identifier, write_term
from bot.contract.yaml.blocks import CONTRACT_KEY, YamlBlock
from bot.contract.yaml.tree import Node, Pairs, Scalar, YamlError, is_null, listed

_SCOPE_KEYS = ("repositories", "file_globs", "forbidden_without_new_approval")
_DECIDERS = ("receiver", "receivers", "integrator", "integrators", "reviewer", "reviewers", "approver", "approvers")
_ONE_VALUE = words("task_id source task_class target base base_moved heartbeat directory idempotency_key proof")
_PROSE = words("behavior behaviour permissions hints notes")
_LISTS = words("approved_scope plan checkpoints abort_if deadline validation checks owners budget")
_KEYS = sorted(_ONE_VALUE | _PROSE | _LISTS)
_LIMITS = (*BUDGET_KEYS, *(f"max_{key}" for key in BUDGET_KEYS))
_MEANT = {
    **dict.fromkeys(("allowed", "allowed_paths", "paths", "files", "globs", "scope", "file_globs"), "file_globs"),
    **dict.fromkeys(("forbidden", "forbidden_paths", _SCOPE_KEYS[2]), _SCOPE_KEYS[2]),
    **dict.fromkeys(("repository", "repo", "repositories"), "repositories"),
}


def write_yaml_contract(draft: Draft, block: YamlBlock) -> None:
    stray = block.following
    if stray and stray.kind != "fence" and (key := re.match(r"\s*(\w+):", stray.text)):
        # Below a bare block, a capital starts a line of the other notation.
        name = key[1].lower() if stray.kind == "code" or "_" in key[1] else key[1]
        # A line such as "proof: see the video" is prose.
        if name in _SCOPE_KEYS or (name in _KEYS and (name != "proof" or "required" in stray.text)):
            draft.error(stray.number, f"{excerpt(key[1])} is outside the contract. Indent it under {CONTRACT_KEY}.")
            return
    try:
        root = block.load()
    except YamlError as error:
        draft.error(error.line, error.message)
        return
    if is_null(root):
        draft.error(block.line, f"Nothing is indented under {CONTRACT_KEY}. Add terms, or write {{}} for the defaults.")
    else:
        _Writer(draft).contract(root)


class _Writer:
    def __init__(self, draft: Draft) -> None:
        self._draft = draft
        self._guesses_left = 50  # finding a close spelling is slow, and only that many errors are shown

    def contract(self, root: Node) -> None:
        for key, node in self._keys(root, _KEYS, CONTRACT_KEY).items():
            match key:
                case "approved_scope":
                    self._scope(node)
                case "plan":
                    for item in self._texts(node, key):
                        self._draft.add_pattern("allowed", item.text, item.line, is_plan=True)
                case "checkpoints":
                    self._checkpoints(node)
                case "validation":
                    self._validation(node)
                case "checks":
                    self._checks(node)
                case "owners":
                    self._owners(node)
                case "budget" if isinstance(node, Pairs):
                    for name, limit in self._keys(node, _LIMITS, key).items():
                        self._terms(limit, name.removeprefix("max_"))
                case _ if key in _PROSE:
                    self._prose(node, key.replace("behaviour", "behavior"))
                case _:
                    self._terms(node, key)

    def _terms(self, node: Node | None, key: str) -> None:
        for item in filter(None, [self._one(node, key)]) if key in _ONE_VALUE else self._texts(node, key):
            write_term(self._draft, key, item.text, item.line)

    def _scope(self, node: Node) -> None:
        scope = self._keys(node, _SCOPE_KEYS, "approved_scope")
        self._terms(scope.get("repositories"), "repositories")
        for item in self._texts(scope.get("file_globs"), "file_globs"):
            self._allow(item)
        if "file_globs" in scope and not (self._draft.is_limited and self._draft.has("allowed")):
            message = f"file_globs names no path that can be read. {HOW_TO_LIST_PATHS}"
            self._draft.error(scope["file_globs"].line, message)
        for entry in listed(scope.get(_SCOPE_KEYS[2])):
            if isinstance(entry, Pairs):
                self._forbid_as_marked(entry)
            elif text := self._one(entry, _SCOPE_KEYS[2]):
                self._forbid(text)

    def _allow(self, glob: Scalar) -> None:
        if (glob.quoted and "\n" not in glob.text) or not re.search(r"[\s,]", re.sub(r"\{[^{}]*\}", "", glob.text)):
            self._draft.add_pattern("allowed", glob.text, glob.line)
            return
        for item in (item for text in glob.text.split("\n") for item in read_items(text)):
            if not item.is_plain:
                fix = "Write one to a line, in quotes if it has a space."
                self._draft.error(glob.line, f"{excerpt(item.text)} is not a path pattern. {fix}")
            for path in item.paths:
                self._draft.add_pattern("forbidden" if item.negated else "allowed", path.path, glob.line)

    def _forbid(self, item: Scalar) -> None:
        """One word is a surface or a path. More are read as a line under "Forbidden" would be."""
        text, line = item.text, item.line
        if re.fullmatch(r"[a-z][a-z0-9_]*", text) and not is_folder_name(text):
            self._draft.add("surfaces", surface_named(text) or text, line)
        elif re.fullmatch(r"(?=.*[/*.\\])[^\s,;!]+", text) and as_mention(text).shape < Shape.LIKELY:
            self._draft.add_pattern("forbidden", text, line)
        else:
            row = row_of(Value(line, text.replace("\n", " "), "item"), "forbidden")
            write_prose(self._draft, row, write_bans(self._draft, row))
            for limit in (limit for limit in row.limits if not all_but(limit)):
                self._draft.add("unchecked", limit, line)

    def _forbid_as_marked(self, node: Pairs) -> None:
        for kind, value in self._keys(node, ("path", "surface", "note"), _SCOPE_KEYS[2]).items():
            for item in self._texts(value, kind, prose=kind == "note"):
                if kind == "path":
                    self._draft.add_pattern("forbidden", item.text, item.line)
                else:
                    self._draft.add("surfaces" if kind == "surface" else "unchecked", item.text, item.line)

    def _checkpoints(self, node: Node) -> None:
        names: dict[str, int] = {}
        for entry in listed(node):
            keys = self._keys(entry, ("name", "before", "required_evidence", "continue_if"), "a checkpoint")
            name = self._one(keys.get("name"), "name")
            before, condition = (self._names([self._one(keys.get(key), key)]) for key in ("before", "continue_if"))
            required = self._texts(keys.get("required_evidence"), "required_evidence")
            evidence = self._names(Scalar(part, item.line) for item in required for part in item.text.split(","))
            if not before:
                self._draft.error(entry.line, "A checkpoint needs a boundary, such as before: pull_request_ready.")
                continue
            # The name is typed after `/checkpoint approve`, so it has to be one word.
            title = "_".join((name.text if name else before[0]).split())
            if title in names:
                self._draft.error(entry.line, f"The checkpoint on line {names[title]} has this name too. Rename one.")
                continue
            names[title] = entry.line
            checkpoint = Checkpoint(title, before[0], evidence, condition[0] if condition else None)
            self._draft.add("checkpoints", checkpoint, entry.line)

    def _names(self, texts: Iterable[Scalar | None]) -> tuple[str, ...]:
        names = ((identifier(text.text.strip()), text.line) for text in texts if text)
        return tuple(dict.fromkeys(name for name, line in names if self._draft.is_filled_in(name, line)))

    def _validation(self, node: Node) -> None:
        for item in self._texts(node, "validation"):
            for text in filter(None, map(str.strip, item.text.replace("\\\n", "").split("\n"))):
                commands, note = ([], "") if item.quoted else read_commands(text)
                if commands and ";" not in text:
                    self._draft.add("notes", note, item.line)
                    for command in commands:
                        self._draft.add("validation", command.text, item.line)
                elif not item.quoted and reads_as_prose(text):
                    not_a_command(self._draft, text, item.line)
                elif not text.startswith("#"):
                    self._draft.add("validation", text, item.line)

    def _checks(self, node: Node) -> None:
        for entry in listed(node):
            keys = self._keys(entry, ("name", "workflow", "app"), "a check") if isinstance(entry, Pairs) else {}
            name = self._one(keys.get("name") if isinstance(entry, Pairs) else entry, "a check's name")
            workflow, app = (self._one(keys.get(key), key) for key in ("workflow", "app"))
            if name:
                check = NamedCheck(name.text, workflow.text if workflow else None, app.text if app else None)
                self._draft.add("checks", check, entry.line)
            elif isinstance(entry, Pairs) and "name" not in keys:
                self._draft.error(entry.line, "A check needs a name. Add the one that GitHub shows, like name: test.")

    def _owners(self, node: Node) -> None:
        for entry in listed(node):
            roles = self._keys(entry, ("dispatcher", *_DECIDERS), "owners") if isinstance(entry, Pairs) else {"": entry}
            for role, people in roles.items():
                for person in self._texts(people, "owners"):
                    if role == "dispatcher":
                        self._draft.add("notes", f"Dispatcher: {person.text}", person.line)
                        continue
                    write_term(self._draft, "receivers", person.text, person.line)
                    if re.fullmatch(r"[\w/-]+", person.text):
                        message = f"{excerpt(person.text)} has no @, so it does not narrow who may decide."
                        self._draft.warn(person.line, message)

    def _prose(self, node: Node, field: str) -> None:
        for entry in listed(node):
            if not isinstance(entry, Pairs):
                for item in self._texts(entry, field, prose=True):
                    self._draft.add(field, item.text, item.line)
                continue
            for name, value in entry.pairs:  # `network: none`, or a sentence with a colon in it
                text = ", ".join(item.text for item in self._texts(value, field, prose=True))
                self._draft.add(field, f"{name.text}: {text}".strip(), name.line)

    def _keys(self, node: Node, known: Collection[str], where: str) -> dict[str, Node]:
        if not isinstance(node, Pairs):
            if not is_null(node):
                self._draft.error(node.line, f"Expected keys under {where}: {', '.join(known)}.")
            return {}
        found: dict[str, Node] = {}
        for key, value in node.pairs:
            name = snake_case(key.text)
            if name in found:
                self._draft.error(key.line, f"The key {excerpt(key.text)} is set twice. Keep only one.")
            elif name in known:
                found[name] = value
            elif self._guesses_left:
                self._guesses_left -= 1
                self._draft.error(key.line, f"Unknown key {excerpt(key.text)} in {where}. {_advice(name, known)}")
        return found

    def _one(self, node: Node | None, key: str) -> Scalar | None:
        texts = list(self._texts(node, key))
        if len(texts) > 1:
            self._draft.error(texts[1].line, f"{key} takes one value. Keep only one.")
        return texts[0] if texts else None

    def _texts(self, node: Node | None, key: str, *, prose: bool = False) -> Iterator[Scalar]:
        """The filled-in values of a list. One value needs no list around it."""
        for item in listed(node):
            if not isinstance(item, Scalar):
                self._draft.error(item.line, f"Expected text for {key}. If it holds ': ' or brackets, quote it.")
                continue
            text = item.text.strip()
            is_prose = prose and (item.quoted or not is_placeholder(text))
            if text and (is_prose or self._draft.is_filled_in(text, item.line)):
                yield Scalar(text, item.line, item.quoted)


def _advice(name: str, known: Collection[str]) -> str:
    if name in _MEANT:
        return f"Did you mean {_MEANT[name]}{'' if _MEANT[name] in known else ', under approved_scope'}?"
    guess = "owners" if name in _DECIDERS and "owners" in known else closest(name, known)
    return f"Did you mean {guess}?" if guess else f"The keys are: {', '.join(known)}."
