"""Compares the two sides of a source file, and says how to break what changed. Call it in a child process.

Code is broken only by inserting text. A test that reads the source, or asks whether a name exists, sees no difference,
and Go still finds every import used.
"""

from __future__ import annotations

import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

from bot.prove.typescript import without_types

if TYPE_CHECKING:
    from ast_grep_py import SgNode

DECLARATION_FILES = (".d.ts", ".d.mts", ".d.cts")

_GRAMMARS = {
    "py": "python",
    "go": "go",
    "tsx": "tsx",
    **dict.fromkeys(("js", "jsx", "mjs", "cjs"), "javascript"),
    **dict.fromkeys(("ts", "mts", "cts"), "typescript"),
}
_FUNCTIONS = {"python": "function_definition", "go": "function_declaration method_declaration func_literal"}
_SCRIPT_FUNCTIONS = """
    function_declaration generator_function_declaration function_expression generator_function arrow_function
    method_definition
"""
_CLASSES = ("class_definition", "class_declaration", "abstract_class_declaration", "class")
# What gives a JavaScript function the name that it is assigned to, and the field that holds the name.
_NAMERS = {
    "variable_declarator": "name",
    "pair": "key",
    "assignment_expression": "left",
    "field_definition": "property",
    "public_field_definition": "name",
}
_STATEMENT = re.compile(r"(?<!parameter)(?<!field)_(?:statement|declaration|definition)$")
# Statements that only declare or pass on names, as they read with their functions' bodies cut out.
_DECLARATION = re.compile(
    r"""(?:export\s+)?(?:default\s+)?(?:async\s+)?(?:def|func|function|interface|declare|import|from|package|pass)\b
      | export\s+(?:type\s+)?[{*] | (?:export\s+)?type\s[^=]*= | __\w+__\s*[+:=] | if\s+(?:__name__|TYPE_CHECKING)
      | [^=]*=\s*(?:require\(|(?:async\s*)?(?:function\b|(?:\w+|[(<].*)\s*=>\s*;?$))
      | (?:(?:module\.)?exports[\w.]*\s*=|export\s+default)[\s{},:;]*(?:[A-Za-z_$][\w$]*+[\s{},:;]*)*$ | ;?$""",
    re.VERBOSE | re.DOTALL,
)
_VARIABLE = re.compile(r"(?:export\s+)?(?:const|let|var|type)\s+([\w$]+)")
_DOES_NOTHING = re.compile(
    r"[\s{]*(?:pass|\.\.\.|raise NotImplementedError.*|return(?: (?:None|nil|undefined))?;?)?[\s}]*"
)
_GO_NILLABLE = re.compile(r"\*|\[\]|map\[|func\b|chan\b|error$")
_THROWS = {"python": 'raise BaseException("checkpoint")', "go": 'panic("checkpoint")'}
_SCRIPT_THROWS = 'throw new Error("checkpoint")'
# Raises when it is compared, hashed or tested for truth, and lacks everything else.
_UNUSABLE = 'type("checkpoint", (), dict.fromkeys(("__eq__", "__hash__", "__bool__"), 0))()'


class Insertion(NamedTuple):
    at: int  # an offset in the file's text
    text: str


@dataclass(frozen=True)
class Function:
    name: str  # with its class. Empty if it has none, or is inside a function that has one
    lines: range
    code: str  # without comments, and without the bodies of the functions inside it
    body: str
    throwing: Insertion  # makes it raise as soon as it is called
    emptying: Insertion  # makes it return nothing as soon as it is called


@dataclass(frozen=True)
class SourceChange:
    changed: tuple[Function, ...]
    added: tuple[Function, ...]  # the named functions that the base's side of the file lacks, and that do something
    old_bodies: frozenset[str]  # of the functions that are gone, which may have been renamed or moved
    values: tuple[Insertion, ...]  # these break the changed code that is outside any function
    statements: dict[int, int]  # for each line of code, the line on which its statement starts
    functions: tuple[range, ...]  # the lines of every function
    runs_on_import: bool  # some changed code does, and the last of `values` makes the import fail
    is_only_types: bool


def grammar_of(path: str) -> str | None:
    return None if path.endswith(DECLARATION_FILES) else _GRAMMARS.get(path.rpartition(".")[2])


def inserted(text: str, insertions: Iterable[Insertion]) -> str:
    for at, addition in sorted(insertions, reverse=True):
        text = text[:at] + addition + text[at:]
    return text


def quoted(path: str, text: str) -> str:
    """The text as a comment or a string, to end a source file with."""
    if path.endswith(".py"):
        return "\nr'''\n" + text.replace("'''", '"""') + "\n'''\n"
    return "\n/*\n" + text.replace("*/", "* /").replace("\ufeff", "") + "\n*/\n"


def stubs(path: str, names: Iterable[str], new: str, old: str) -> str:
    """Code to follow the `old` text, so that a test finds these names of the `new` there."""
    if path.endswith(".py"):
        return "".join(f"\ntry: exec({f'{name} = print'!r})\nexcept Exception: pass\n" for name in names)
    if path.endswith(".go"):
        return "" if old else "".join(re.findall(r"^package \w+", new, re.MULTILINE)[:1])
    is_module = re.search(r"^export\b", new, re.MULTILINE)
    form = "\nexport {{ checkpoint as {} }};" if is_module else "\nmodule.exports.{} = checkpoint;"
    return "\nfunction checkpoint() {}" + "".join(form.format(name) for name in names if name.isidentifier())


def compare_source(grammar: str, new_text: str, old_text: str) -> SourceChange:
    new, old = _File(grammar, new_text), _File(grammar, old_text)
    known = {(function.name, function.code) for function in old.functions}
    old_names, new_names = ({function.name for function in file.functions} for file in (old, new))
    changed = [function for function in new.functions if (function.name, function.code) not in known]
    values = tuple(new.values_changed_since(old))
    is_retyped = grammar in ("typescript", "tsx") and new.without_comments != old.without_comments
    return SourceChange(
        # Where only imports changed, or code was only deleted, any function of the file may behave differently.
        changed=tuple(changed if changed or values else new.functions),
        added=tuple(
            function
            for function in changed
            if function.name and function.name not in old_names and not _DOES_NOTHING.fullmatch(function.body)
        ),
        old_bodies=frozenset(function.body for function in old.functions if function.name not in new_names),
        values=values,
        statements=new.statement_starts(),
        functions=tuple(function.lines for function in new.functions),
        runs_on_import=new.failing_import in values,
        is_only_types=is_retyped and without_types(new.root) == without_types(old.root),
    )


class _File:
    def __init__(self, grammar: str, text: str) -> None:
        from ast_grep_py import SgRoot  # which the parent never loads

        self.grammar, self.text, self.root = grammar, text, SgRoot(text, grammar).root()
        self._kinds = _FUNCTIONS.get(grammar, _SCRIPT_FUNCTIONS).split()
        docstrings = self._all("expression_statement") if grammar == "python" else []
        self._comments = sorted(map(_span, [*self._all("comment"), *filter(_is_docstring, docstrings)]))
        found = [(node, body) for node in self._all(*self._kinds) if (body := node.field("body"))]
        self._bodies = sorted(_span(body) for _, body in found)
        self.functions = [self._function(node, body) for node, body in found]

    def statement_starts(self) -> dict[int, int]:
        starts: dict[int, int] = {}
        # An outer node comes first, so the innermost statement has the last word.
        for node in self.root.find_all(regex=""):
            if _STATEMENT.search(node.kind()) and node.kind() != "decorated_definition":
                starts |= dict.fromkeys(lines := _lines(node), lines[0])
        pieces, done = [], 0
        for start, end in self._comments:
            pieces += [self.text[done:start], "\n" * self.text.count("\n", max(start, done), end)]
            done = max(done, end)
        rows = "".join([*pieces, self.text[done:]]).split("\n")
        return {line: start for line, start in starts.items() if line <= len(rows) and re.search(r"\w", rows[line - 1])}

    def values_changed_since(self, old: _File) -> Iterator[Insertion]:
        known = {old._code(node) for node in old._outside_functions(old.root)}
        old_words = set(re.findall(r"[\w$]+", old.text))
        runs_on_import = False
        for node in self._outside_functions(self.root):
            code = self._code(node)
            if code in known or _DECLARATION.match(code):
                continue
            if self.grammar == "python" and (name := _assigned_name(node)):
                yield self._spoiling(node, name, old_words)
            elif node.kind() == "decorated_definition":
                runs_on_import |= self._has_new_decorators(node, old)
            elif not (old_words and self.functions) or not (variable := _VARIABLE.match(code)):
                runs_on_import |= bool(old_words) or not self.functions
            else:
                runs_on_import |= variable[1] in old_words
        if runs_on_import:
            yield self.failing_import

    @property
    def failing_import(self) -> Insertion:
        throw = _THROWS.get(self.grammar, _SCRIPT_THROWS)
        return Insertion(len(self.text), f"\nfunc init() {{ {throw} }}\n" if self.grammar == "go" else f"\n{throw}\n")

    @property
    def without_comments(self) -> str:
        return self._between(0, len(self.text), keeping=None)

    def _spoiling(self, assignment: SgNode, name: str, old_words: set[str]) -> Insertion:
        """A new name is spoiled last. If the import failed, a test that only looks for the name would notice."""
        names = [*(_name(owner) for owner in reversed(assignment.ancestors()) if owner.kind() in _CLASSES), name]
        if names[0] in old_words:
            return Insertion(_span(assignment)[1], f"; {name} = {_UNUSABLE}")
        # An enumeration refuses it.
        return Insertion(len(self.text), f"\ntry: {'.'.join(names)} = {_UNUSABLE}\nexcept Exception: pass\n")

    def _has_new_decorators(self, node: SgNode, old: _File) -> bool:
        """Whether a function that the base has is decorated differently. A decorator may never call the function."""
        name = _text(node.field("definition"), "name")
        decorators = "\n".join(child.text() for child in node.children() if child.kind() == "decorator")
        is_old = any(function.name.rpartition(".")[2] == name for function in old.functions)
        return is_old and not re.search(rf"{re.escape(decorators)}\s+(?:async )?def {name}\b", _unindented(old.text))

    def _outside_functions(self, parent: SgNode) -> Iterator[SgNode]:
        """The statements of the file and of its classes."""
        for node in parent.children():
            inner = node.field("definition") or node.field("declaration") or node
            if inner.kind() in _CLASSES and (body := inner.field("body")):
                yield from self._outside_functions(body)
            elif node.is_named() and node.kind() not in self._kinds:
                yield node

    def _function(self, node: SgNode, body: SgNode) -> Function:
        owners = [*reversed(node.ancestors()), node]
        is_inner = any(owner.kind() in self._kinds and _name(owner) for owner in owners[:-1])
        names = [_name(owner) for owner in owners if owner.kind() in _CLASSES or owner is node]
        start, end = _span(body)
        return Function(
            "" if is_inner or not names[-1] else ".".join(filter(None, names)),
            _lines(node),
            self._between(_span(node)[0], end, keeping=(start, end)),
            _unindented(self._between(start, end, keeping=None)),
            *self._breaking(node, body),
        )

    def _breaking(self, node: SgNode, body: SgNode) -> tuple[Insertion, Insertion]:
        at = _span(body)[0]
        if self.grammar == "python":
            statements = [child for child in body.children() if child.kind() != "comment" and not _is_docstring(child)]
            at = _span(statements[0])[0] if statements else at
            margin = self.text[self.text.rfind("\n", 0, at) + 1 : at]
            end = "; " if margin.strip() else f"\n{margin}"
            return Insertion(at, _THROWS["python"] + end), Insertion(at, f"return{end}")
        if self.grammar == "go":
            return Insertion(at + 1, f"{_THROWS['go']};"), Insertion(at + 1, f"return {_zero_values(node)};")
        # Behind a condition, as TypeScript checks unreachable code differently.
        nothing = "undefined" if self.grammar == "javascript" else "undefined as never"
        if body.kind() == "statement_block":
            templates = (f"if (Date.now()) {_SCRIPT_THROWS};", f"if (Date.now()) return {nothing};")
            return Insertion(at + 1, templates[0]), Insertion(at + 1, templates[1])
        throwing = f"Date.now() ? (() => {{ {_SCRIPT_THROWS} }})() : "
        return Insertion(at, throwing), Insertion(at, f"Date.now() ? ({nothing}) : ")

    def _code(self, node: SgNode) -> str:
        return self._between(*_span(node), keeping=(0, 0)).strip()

    def _between(self, start: int, end: int, keeping: tuple[int, int] | None) -> str:
        """The text without comments or blank lines. With `keeping`, also without every other function's body."""
        cuts = [
            span
            for spans in ((self._comments, self._bodies) if keeping else (self._comments,))
            for span in spans[bisect_left(spans, (start,)) : bisect_left(spans, (end,))]
            if span != keeping
        ]
        pieces = []
        for cut_start, cut_end in sorted(cuts):
            pieces.append(self.text[start:cut_start])
            start = max(start, cut_end)
        rows = "".join([*pieces, self.text[start:end]]).split("\n")
        return "\n".join(filter(None, map(str.rstrip, rows)))

    def _all(self, *kinds: str) -> list[SgNode]:
        return self.root.find_all(any=[{"kind": kind} for kind in kinds])


def _name(node: SgNode) -> str:
    if receiver := node.field("receiver"):
        owner = receiver.find(kind="type_identifier")
        return f"{owner.text() if owner else ''}.{_text(node, 'name')}"
    if name := _text(node, "name"):
        return name
    parent = node.parent()
    if parent and parent.kind() == "export_statement":
        return "default"
    return _text(parent, _NAMERS[parent.kind()]) if parent and parent.kind() in _NAMERS else ""


def _zero_values(function: SgNode) -> str:
    """What a Go function returns when it returns nothing. Named results need no values."""
    result = function.field("result")
    if result is None:
        return ""
    types = [result.text()]
    if result.kind() == "parameter_list":
        parts = [child for child in result.children() if child.kind() == "parameter_declaration"]
        types = [_text(part, "type") for part in parts if not part.field("name")]
    return ", ".join("nil" if _GO_NILLABLE.match(name) else f"*new({name})" for name in types)


def _assigned_name(statement: SgNode) -> str | None:
    assignment = statement.child(0)
    if assignment and assignment.kind() == "assignment" and _text(assignment, "left").isidentifier():
        return _text(assignment, "left")
    return None


def _is_docstring(node: SgNode) -> bool:
    return node.kind() == "expression_statement" and [child.kind() for child in node.children()] == ["string"]


def _unindented(text: str) -> str:
    return "\n".join(map(str.strip, text.split("\n")))


def _text(node: SgNode | None, field: str) -> str:
    child = node and node.field(field)
    return child.text() if child else ""


def _span(node: SgNode) -> tuple[int, int]:
    found = node.range()
    return found.start.index, found.end.index


def _lines(node: SgNode) -> range:
    found = node.range()
    return range(found.start.line + 1, found.end.line + 2)
