"""The names under which GitHub reports a job. A guess would name a check that never reports, so none is made."""

import re
from dataclasses import dataclass
from itertools import product
from math import prod

from bot.workflows.document import Node, as_text, items, mapping

MAX_LEGS = 256
MAX_NAME_LENGTH = 100  # GitHub cuts a longer name short

EXPRESSION = re.compile(r"\$\{\{(.*?)\}\}", re.DOTALL)


@dataclass(frozen=True)
class Leg:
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
        if own and not any("matrix." in each for each in EXPRESSION.findall(title)):
            values = [as_text(value) or "" for value in own.values()]
            is_plain = all(values) and not added and name == title
            name = f"{name} ({', '.join(values)})" if is_plain else None
        if not name or "${{" in name or name != name.strip() or not name.isprintable() or len(name) > MAX_NAME_LENGTH:
            return None
        legs.append(Leg(name, context))
    return legs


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
    if not all(isinstance(each, list) for each in axes.values()) or prod(map(len, axes.values())) > MAX_LEGS:
        return None
    if not all(isinstance(each, dict) for each in (*includes, *excludes)):
        return None
    compared = [value for each in includes for key, value in each.items() if key in axes]
    compared += [value for each in excludes for value in each.values()]
    if any("${{" in (as_text(value) or "${{") for value in compared):
        return None
    crossed = [dict(zip(axes, values, strict=True)) for values in product(*axes.values())] if axes else []
    kept: list[tuple[Node, dict[str, object]]] = [
        (own, {}) for own in crossed if not any(_agrees(own, each) for each in excludes)
    ]
    fresh: list[tuple[Node, Node]] = []
    for include in includes:
        fitting = [added for own, added in kept if _agrees(own, {key: include[key] for key in include if key in axes})]
        for added in fitting:
            added.update({key: value for key, value in include.items() if key not in axes})
        if not fitting:
            # Its values may be shown in the matrix's order or in its own, so the two must be the same.
            in_order = list(include)[: len(axes.keys() & include.keys())] == [key for key in axes if key in include]
            first, *rest = include.items() or [("", "")]
            fresh.append((include, {}) if in_order else (dict([first]), dict(rest)))
    return [*kept, *fresh] if matrix else [({}, {})]


def _agrees(combination: Node, values: Node) -> bool:
    return all(as_text(combination.get(key)) == as_text(value) for key, value in values.items())
