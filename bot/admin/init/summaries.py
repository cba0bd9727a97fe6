"""The summary job that a team builds for branch protection: it always runs, and fails if a job that it needs did."""

import re

from bot.workflows.document import Node, as_text, items, mapping, texts
from bot.workflows.triggers import outlasts_its_needs

_READS_EVERY_RESULT = re.compile(r"needs\.\*\.result|toJSON\( *needs *\)", re.IGNORECASE)
_READS_A_RESULT = re.compile(r"needs\.([\w-]+)\.result")
# A job that only reports the results, to a chat say, has none of these.
_FAILS = re.compile(r"\bexit [1-9]|setFailed|alls-green|\bjq (?:-e|--exit-status)|^\s*(?:test |\[\[? |false$)", re.M)


def summarised_by(job: Node) -> set[str]:
    """The ids of the jobs whose failure fails this one. Empty if it is no summary job."""
    if not outlasts_its_needs(job) or job.get("continue-on-error"):
        return set()
    steps = [step for step in map(mapping, items(job.get("steps"))) if not step.get("continue-on-error")]
    deciding = [text for text in map(_text_of, steps) if _FAILS.search(text)]
    text = "\n".join([*deciding, _text_of({"env": job.get("env")})]) if deciding else ""
    needs = set(texts(job.get("needs")))
    return needs if _READS_EVERY_RESULT.search(text) else needs & set(_READS_A_RESULT.findall(text))


def _text_of(step: Node) -> str:
    values = [*map(step.get, ("if", "run", "uses")), *mapping(step.get("env")).values()]
    return "\n".join(as_text(value) or "" for value in (*values, *mapping(step.get("with")).values()))
