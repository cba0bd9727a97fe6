"""What is left of TypeScript when it runs."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ast_grep_py import SgNode

_ERASED = re.compile(
    r"\w+_(?:annotation|signature)|type_(?:arguments|parameters)|(?:type_alias|interface|ambient)_declaration"
    r"|implements_clause|comment|import_statement|readonly|[,;?]"
)
_WRAPPER = re.compile(r"(?:as|satisfies|non_null|parenthesized)_expression")
_EXPORTS_A_TYPE = re.compile(r"export\s+(?:default\s+)?(?:type|interface|declare)\s")


def without_types(root: SgNode) -> list[object]:
    """The tree's shape and tokens, and the imports that they use. It is equal for files that run alike."""
    tokens: list[object] = []
    waiting = [root]
    while waiting:
        node = waiting.pop()
        children = [child for child in node.children() if not _is_erased(child)]
        if _WRAPPER.fullmatch(node.kind()):
            waiting += [child for child in children if child.is_named()][:1]
        else:
            tokens.append(node.text() if node.is_leaf() else len(children))
            waiting += children
    used = set(tokens)
    for statement in root.find_all(kind="import_statement"):
        names = statement.find_all(kind="identifier")
        taken = [(name.parent() or name).text() for name in names if name.text() in used]
        if taken or not names:
            tokens.append((sorted(taken), [source.text() for source in statement.find_all(kind="string_fragment")]))
    return tokens


def _is_erased(node: SgNode) -> bool:
    if node.kind() == "export_statement":
        declared = node.field("declaration")
        return bool(_EXPORTS_A_TYPE.match(node.text()) or (declared and _is_erased(declared)))
    if node.kind() == "class_heritage":
        return all(map(_is_erased, node.children()))
    return bool(_ERASED.fullmatch(node.kind()))
