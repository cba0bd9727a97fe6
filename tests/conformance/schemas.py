"""Checks a JSON value against an OpenAPI schema.

A JSON Schema validator asks the wrong question here: it accepts a field that GitHub never sends, and rejects an answer
for leaving one out.
"""

import re
from dataclasses import dataclass
from functools import reduce
from itertools import product
from typing import Any

Schema = dict[str, Any]

TYPE_NAMES = {
    dict: "object",
    list: "array",
    str: "string",
    bool: "boolean",
    int: "integer",
    float: "number",
    type(None): "null",
}
DATE_TIME = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]\d\d:\d\d)")


@dataclass(frozen=True)
class Mismatch:
    field: str
    reason: str


class Schemas:
    """The schemas of one description, in OpenAPI 3.0 or 3.1."""

    def __init__(self, description: dict[str, Any]) -> None:
        self._description = description
        self._variants: dict[int, tuple[Schema, list[Schema]]] = {}

    def resolve(self, node: Schema) -> Schema:
        while "$ref" in node:
            node = reduce(lambda parent, key: parent[key], node["$ref"].split("/")[1:], self._description)
        return node

    def check(self, schema: Schema, value: Any, field: str, *, complete: bool = False) -> list[Mismatch]:
        """Every field must be described, with that type. With `complete`, required fields must be present too."""
        variants = self._variants_of(schema)
        kind = TYPE_NAMES[type(value)]
        results = []
        for variant in variants:
            if "types" not in variant or kind in variant["types"]:
                results.append(self._check_variant(variant, value, field, complete))
                if not results[-1]:
                    break
        if not results:
            expected = sorted({name for variant in variants for name in variant["types"]})
            return [Mismatch(field, f"is {kind}, not {' or '.join(expected)}")]
        return min(results, key=len)

    def _check_variant(self, schema: Schema, value: Any, field: str, complete: bool) -> list[Mismatch]:
        if value is None:
            return []
        if "enum" in schema and value not in schema["enum"]:
            return [Mismatch(field, f"{value!r} is not one of {schema['enum']}")]
        if isinstance(value, dict):
            return self._check_object(schema, value, field, complete)
        if isinstance(value, str | list) and len(value) > schema.get("maxLength", schema.get("maxItems", len(value))):
            return [Mismatch(field, "is too long")]
        if isinstance(value, list) and "items" in schema:
            checked = (self.check(schema["items"], item, f"{field}[]", complete=complete) for item in value)
            return list(dict.fromkeys(mismatch for mismatches in checked for mismatch in mismatches))
        if isinstance(value, str) and schema.get("format") == "date-time" and not DATE_TIME.fullmatch(value):
            return [Mismatch(field, "is not a date-time")]
        return []

    def _check_object(self, schema: Schema, value: dict[str, Any], field: str, complete: bool) -> list[Mismatch]:
        properties, others = schema.get("properties", {}), schema.get("additionalProperties")
        required = schema.get("required", []) if complete else []
        mismatches = [Mismatch(f"{field}.{name}", "is required") for name in required if name not in value]
        for name, item in value.items():
            if name in properties:
                mismatches += self.check(properties[name], item, f"{field}.{name}", complete=complete)
            elif others and isinstance(others, dict):
                mismatches += self.check(others, item, f"{field}.{name}", complete=complete)
            elif properties or others is False:
                mismatches.append(Mismatch(f"{field}.{name}", "is not described"))
        return mismatches

    def _variants_of(self, schema: Schema) -> list[Schema]:
        """The schema as plain alternatives, with `$ref`, `allOf`, `anyOf` and `oneOf` multiplied out."""
        if id(schema) not in self._variants:
            # The schema is kept beside its variants so that its id cannot be reused.
            self._variants[id(schema)] = schema, self._expand(self.resolve(schema))
        return self._variants[id(schema)][1]

    def _expand(self, schema: Schema) -> list[Schema]:
        own = dict(schema)
        if "type" in own:
            own["types"] = {own["type"]} if isinstance(own["type"], str) else set(own["type"])
            own["types"] |= {"integer"} if "number" in own["types"] else set()
        factors = [[own], *(self._variants_of(part) for part in schema.get("allOf", []))]
        for keyword in ("anyOf", "oneOf"):
            if keyword in schema:
                factors.append([variant for option in schema[keyword] for variant in self._variants_of(option)])
        variants = [reduce(_both, parts) for parts in product(*factors)]
        return [*variants, {"types": {"null"}}] if schema.get("nullable") else variants


def _both(first: Schema, second: Schema) -> Schema:
    merged = first | second
    if "types" in first and "types" in second:
        merged["types"] = first["types"] & second["types"]
    if "enum" in first and "enum" in second:
        merged["enum"] = [value for value in first["enum"] if value in second["enum"]]
    merged["required"] = [*first.get("required", []), *second.get("required", [])]
    ours, theirs = first.get("properties", {}), second.get("properties", {})
    shared = {name: {"allOf": [ours[name], theirs[name]]} for name in ours.keys() & theirs.keys()}
    merged["properties"] = ours | theirs | shared
    return merged
