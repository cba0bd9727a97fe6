"""The names under which GitHub reports a job. A guess would name a check that never reports, so none is made."""

import re
from itertools import product
from math import prod

from bot.contract.frozen import Frozen
from bot.contract.regex import regex
from bot.workflows.document import Node, as_text, items, mapping

MAX_LEGS = 256
MAX_NAME_LENGTH = 100

EXPRESSION = regex(r"\$\{\{(.*?)\}\}", re.DOTALL)
_MATRIX_TEST = regex(
    r"\$\{\{ *matrix\.(?P<key>[\w-]+)(?: *(?P<operator>[=!]=) *(?P<value>'[^']*'|true)| *\|\| *false)? *\}\}"
)


class Leg(Frozen):
    """One run of a job: the whole job, or one combination of its matrix."""

    name: str
    context: Node


def legs_of(job_id: str, job: Node, inputs: Node) -> list[Leg] | None:
    """None if the names cannot be told from the file."""
    title = as_text(job.get("name")) or job_id
    strategy = job.get("strategy", {})
    combinations = _combinations(strategy.get("matrix", {})) if isinstance(strategy, dict) else None
    if not combinations:
        return None
    legs = []
    for own, added in combinations:
        context = {"matrix": {**own, **added}, "inputs": inputs}
        name = fill_in(title, context)
        if own and not any("matrix." in expression for expression in EXPRESSION.findall(title)):
            name = _with_values(title, own) if name == title else None
        if not name or "${{" in name or name != name.strip() or not name.isprintable() or len(name) > MAX_NAME_LENGTH:
            return None
        legs.append(Leg(name, context))
    return legs


def _with_values(title: str, combination: Node) -> str:
    """A matrix job's default name. GitHub lists the values inside a mapping too, and leaves out empty ones."""
    values = ", ".join(filter(None, _values_in(combination)))
    name = f"{title} ({values})" if values else title
    return name if len(name) <= MAX_NAME_LENGTH or "${{" in name else f"{name[: MAX_NAME_LENGTH - 3]}..."


def _values_in(value: object) -> list[str | None]:
    if not isinstance(value, dict | list):
        return [as_text(value)]
    return [text for part in (value.values() if isinstance(value, dict) else value) for text in _values_in(part)]


def is_false(value: object, context: Node) -> bool:
    """Whether a switch such as `continue-on-error` is sure to be off in this run of the job."""
    text = as_text(value) or ""
    test = _MATRIX_TEST.fullmatch(text)
    if not (test and context.get("matrix")):
        return fill_in(text, context) == "false"
    actual = as_text(context["matrix"].get(test["key"], ""))
    if actual is None or "${{" in actual:
        return False
    if test["operator"]:
        return (actual.lower() == test["value"].strip("'").lower()) == (test["operator"] == "!=")
    return actual in ("", "false")


def fill_in(text: str, context: Node) -> str | None:
    """None if an expression is anything but a known value of `matrix` or `inputs`."""
    parts = EXPRESSION.split(text)
    for index in range(1, len(parts), 2):
        value: object = context
        for key in parts[index].strip().split("."):
            value = mapping(value).get(key)
        if (spelt := as_text(value)) is None:
            return None
        parts[index] = spelt
    return "".join(parts)


def _combinations(matrix: object) -> list[tuple[Node, Node]] | None:
    """Each combination's own values, and those that `include` adds to it."""
    if not isinstance(matrix, dict):
        return None
    axes = {key: values for key, values in matrix.items() if key not in ("include", "exclude")}
    includes, excludes = items(matrix.get("include")), items(matrix.get("exclude"))
    if not all(isinstance(values, list) for values in axes.values()) or prod(map(len, axes.values())) > MAX_LEGS:
        return None
    if not all(isinstance(entry, dict) for entry in (*includes, *excludes)):
        return None
    compared = [value for entry in includes for key, value in entry.items() if key in axes]
    compared += [value for entry in excludes for value in entry.values()]
    if any("${{" in (as_text(value) or "${{") for value in compared):
        return None
    crossed = [dict(zip(axes, values, strict=True)) for values in product(*axes.values())] if axes else []
    kept: list[tuple[Node, dict[str, object]]] = [
        (own, {}) for own in crossed if not any(_agrees(own, entry) for entry in excludes)
    ]
    fresh: list[tuple[Node, Node]] = []
    for include in includes:
        fitting = [added for own, added in kept if _agrees(own, {key: include[key] for key in include if key in axes})]
        for added in fitting:
            added.update({key: value for key, value in include.items() if key not in axes})
        if not fitting:
            # GitHub names it by all of its values, those of the matrix's own keys first.
            fresh.append(({key: include[key] for key in sorted(include, key=lambda key: key not in axes)}, {}))
    return [*kept, *fresh] if matrix else [({}, {})]


def _agrees(combination: Node, values: Node) -> bool:
    return all(as_text(combination.get(key)) == as_text(value) for key, value in values.items())
