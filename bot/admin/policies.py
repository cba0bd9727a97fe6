"""What `doctor` says of the policy in force: where each value came from, and what was displaced or set aside."""

from collections.abc import Iterator
from dataclasses import replace

from bot.admin.diagnoses import Diagnosis, found
from bot.contract.policy import PolicyReading
from bot.contract.policy.in_force import displaces, in_force, set_aside, settings_of


def of_owners(owners: PolicyReading, home: str, *, is_there: bool) -> list[Diagnosis]:
    if not is_there:
        return [found("policy.no_owners", "ok", home=home)]
    return list(_of_file(owners, home))


def of_repository(
    owners: PolicyReading, own: PolicyReading, home: str, name: str, *, has_file: bool
) -> Iterator[Diagnosis]:
    policy, is_home = in_force(owners, own).policy, home.lower() == name.lower()
    has_owners = bool(owners.keys or owners.errors) and not is_home
    if has_owners and (owners.policy.floor or not displaces(own)):
        yield from _of_file(owners, home)
    elif has_owners:
        yield found("policy.displaces", "note", home=home, name=name)
    if displaces(own):
        yield from _of_file(own, name, is_owners=is_home)
    elif has_file:
        yield found("policy.empty", "ok", home=name)
    elif not has_owners:
        yield found("policy.none", "ok")
    if has_owners and owners.policy.floor and (keys := set_aside(owners, own)):
        yield found("policy.set_aside", "note", home=home, name=name, keys=keys)
    if "floor" in own.keys and not is_home:
        yield found("policy.misplaced_floor", "note", home=home, name=name)
    if policy.observes:
        yield found("policy.observing", "note", home=home if policy.origins.get("mode") == "owner" else name)
    for setting in settings_of(policy):
        details = {"key": setting.key, "value": setting.value, "origin": setting.origin or "default"}
        yield replace(found("policy.value", "ok", home=home, name=name, **details), details=details)


def _of_file(reading: PolicyReading, home: str, *, is_owners: bool = True) -> Iterator[Diagnosis]:
    for problem in reading.problems:
        if problem.severity == "error":
            yield found("policy.broken", "problem", home=home, line=problem.line, cause=problem.message)
        else:
            yield found("policy.doubtful", "note", home=home, line=problem.line, cause=problem.message)
    if not reading.problems:
        yield found("policy.ok", "ok", home=home, is_floor=is_owners and reading.policy.floor)
