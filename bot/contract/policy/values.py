"""How each value of a policy is checked."""

import math
import re
from collections.abc import Mapping
from typing import Annotated, Literal, TypeVar, get_args

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, WithJsonSchema
from pydantic.json_schema import SkipJsonSchema

from bot.contract.model import BaseMoved, NamedCheck, ProofTerm, TaskClass
from bot.contract.patterns import choices_of, pattern_problem
from bot.contract.regex import regex
from bot.contract.text import did_you_mean, excerpt, snake_case
from bot.contract.values.times import MAX_MINUTES, parse_minutes

Meaning = Literal["allowed", "forbidden", "hints", "validation", "behavior"]
Mode = Literal["observe", "enforce"]
Plans = Literal["review", "limit"]

T = TypeVar("T")

_MINUTES_A_DAY = 24 * 60
_LOGIN = regex(r"[A-Za-z0-9][\w-]*(?:\[bot\])?", re.ASCII)
_OWNER = regex(r"[A-Za-z0-9][\w-]*(?:/[\w.-]+)?", re.ASCII)
_NUMBER = regex(r"[0-9]{1,18}")
_SEVERAL_PATTERNS = regex(r",|[*/]\s")


def _text(value: str) -> str:
    if not value.strip():
        raise ValueError("The value is empty. Fill it in, or remove it.")
    return value.strip()


def _pattern(value: str) -> str:
    if problem := pattern_problem(value):
        raise ValueError(f"{excerpt(value)}: {problem}")
    # Read as one pattern, these would match nothing, and so protect nothing.
    if any(map(_SEVERAL_PATTERNS.search, choices_of(value))):
        raise ValueError(f"{excerpt(value)} looks like several patterns, or has a note. Write a list: [a/**, b/**].")
    return value


def _owner(value: str) -> str:
    owner = value.removeprefix("@")
    if not _OWNER.fullmatch(owner):
        raise ValueError(f"{excerpt(value)} is not a login or a team. Write a list such as [@maya, @acme/payments].")
    return owner


def _agent(value: object) -> object:
    if isinstance(value, int):
        return value
    login = value.removeprefix("@") if isinstance(value, str) else ""
    if not _LOGIN.fullmatch(login):
        raise ValueError("An agent is an account's id or login. Write a list such as [123456, my-agent[bot]].")
    return int(login) if _NUMBER.fullmatch(login) else login


def _commit(value: str) -> str:
    if not re.fullmatch(r"[0-9a-f]{40}", value.lower()):
        raise ValueError(f"{excerpt(value)} is not a commit. Give all 40 digits of its SHA.")
    return value.lower()


def _workflow(value: str) -> str:
    path = value.removeprefix("./").lstrip("/")
    return path if "/" in path else f".github/workflows/{path}"


def _choice(kind: object) -> BeforeValidator:
    choices: tuple[str, ...] = get_args(kind)

    def choose(value: object) -> object:
        if isinstance(value, str) and (value := snake_case(written := value)) not in choices:
            raise ValueError(f"{excerpt(written)} is not a known value. {did_you_mean(value, choices)}")
        return value

    return BeforeValidator(choose)


def _duration(unit_minutes: int, example: str) -> BeforeValidator:
    def count_units(value: object) -> object:
        if not isinstance(value, str) or _NUMBER.fullmatch(value):
            return value
        if (minutes := parse_minutes(value)) is None:
            raise ValueError(f'{excerpt(value)} is not a duration. Write it as "{example}".')
        return math.ceil(minutes / unit_minutes)

    return BeforeValidator(count_units, json_schema_input_type=int | str)


Text = Annotated[str, AfterValidator(_text)]
Pattern = Annotated[Text, AfterValidator(_pattern), WithJsonSchema({"type": "string", "format": "glob"})]
Sha = Annotated[Text, AfterValidator(_commit)]
Owner = Annotated[Text, AfterValidator(_owner)]


class PinnedCheck(BaseModel):
    """A check that counts only when it comes from the given workflow file or App."""

    model_config = ConfigDict(extra="forbid", use_attribute_docstrings=True)

    name: Text
    workflow: Annotated[Text, AfterValidator(_workflow)] | None = None
    """The workflow file, such as .github/workflows/ci.yml."""
    app: Annotated[Text, WithJsonSchema({"type": ["string", "integer"]})] | None = None
    """The App's slug or id."""


def _named_check(value: object) -> NamedCheck:
    if isinstance(value, NamedCheck):
        return value
    check = PinnedCheck.model_validate({"name": value} if isinstance(value, str) else value)
    return NamedCheck(check.name, check.workflow, check.app)


def _keys_in(case: str) -> WithJsonSchema:
    """How the reader respells the keys of a mapping."""
    return WithJsonSchema({"type": "string", "format": case})


Section = Annotated[T, Field(json_schema_extra={"default": {}})]
Unlisted = Annotated[T, SkipJsonSchema()]
ByName = Section[Mapping[Annotated[str, _keys_in("snake-case")], T]]
ByEnvironment = Section[Mapping[Annotated[str, _keys_in("lower-case")], T]]

CheckSetting = Annotated[NamedCheck, BeforeValidator(_named_check, json_schema_input_type=str | PinnedCheck)]
Commands = Section[Mapping[Text, Text]]
Aliases = Section[Mapping[Meaning, tuple[Text, ...]]]
Burden = Annotated[TaskClass, _choice(TaskClass)]
OnBaseMoved = Annotated[BaseMoved, _choice(BaseMoved)]
Enforcement = Annotated[Mode, _choice(Mode)]
OnProof = Annotated[ProofTerm, _choice(ProofTerm)]
OnPlans = Annotated[Plans, _choice(Plans)]
Account = Annotated[int | str, BeforeValidator(_agent)]
FailureLimit = Annotated[int, Field(ge=1, le=1000)]
Rounds = Annotated[int, Field(ge=0, le=10)]
Deadline = Annotated[int, Field(ge=1, le=MAX_MINUTES), _duration(1, "90 minutes")]
Retention = Annotated[int, Field(ge=1, le=MAX_MINUTES // _MINUTES_A_DAY), _duration(_MINUTES_A_DAY, "400 days")]
