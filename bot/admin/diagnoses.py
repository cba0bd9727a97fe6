"""What is right and wrong with an App's set-up."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from bot.contract.model import NamedCheck
from bot.gate.ci.checks import CHECK_NAME
from bot.github.app_settings import Grant
from bot.github.deploys import EVENT, PERMISSION
from bot.github.listings import DeliveryAttempt
from bot.report.console import phrase

Severity = Literal["ok", "note", "problem", "unknown"]
Enforcement = Literal["enforced", "unpinned", "not_required", "unknown"]

_WORDING = "diagnoses"
_LEVELS = {"read": 1, "write": 2, "admin": 3}
_ONLY_FOR_ORGANISATIONS = ("members",)
# GitHub sends these to any App that can write checks, subscribed or not.
_IMPLIED_BY_CHECKS = ("check_run", "check_suite")
_ENFORCEMENT: Mapping[str, Enforcement] = {
    "enforcement.enforced": "enforced",
    "enforcement.unpinned": "unpinned",
    "enforcement.other_app": "unpinned",
    "enforcement.not_required": "not_required",
}


@dataclass(frozen=True)
class Diagnosis:
    code: str
    status: Severity
    message: str
    fix: str | None
    details: Mapping[str, str] = field(default_factory=dict)  # for programs, which must not parse the message


def found(what: str, status: Severity, /, **context: Any) -> Diagnosis:
    keys = what.split(".")
    fix = None if status == "ok" else " ".join(phrase(_WORDING, *keys, "fix", **context).split())
    return Diagnosis(what, status, phrase(_WORDING, *keys, "message", **context), fix)


def is_healthy(findings: Sequence[Diagnosis]) -> bool:
    return all(finding.status in ("ok", "note") for finding in findings)


def enforcement_in(findings: Sequence[Diagnosis]) -> Enforcement:
    return next((_ENFORCEMENT[finding.code] for finding in findings if finding.code in _ENFORCEMENT), "unknown")


def of_registration(app: Grant, manifest: Mapping[str, Any]) -> Iterator[Diagnosis]:
    wanted = manifest["default_permissions"]
    yield found("credentials.ok", "ok", name=app.name, id=app.id)
    lacking = _beyond(wanted, app.permissions)
    yield found("permissions.missing", "problem", names=lacking) if lacking else found("permissions.ok", "ok")
    if excess := _beyond(app.permissions, {**wanted, PERMISSION: "write"}):
        yield found("permissions.excess", "note", names=excess)
    unheard = _unheard(manifest["default_events"], app)
    yield found("events.missing", "problem", names=unheard) if unheard else found("events.ok", "ok")


def of_installation(installation: Grant, app: Grant, manifest: Mapping[str, Any]) -> Diagnosis:
    if installation.is_suspended:
        return found("installation.suspended", "problem", account=installation.name)
    wanted = {
        name: level
        for name, level in manifest["default_permissions"].items()
        if not (installation.is_personal and name in _ONLY_FOR_ORGANISATIONS)
    }
    events = manifest["default_events"]
    # What the App does not ask for yet, no installation can accept.
    not_asked = [*_beyond(wanted, app.permissions), *_unheard(events, app)]
    lacking = [*_beyond(wanted, installation.permissions), *_unheard(events, installation)]
    if pending := [grant for grant in lacking if grant not in not_asked]:
        return found("installation.behind", "problem", account=installation.name, names=pending)
    return found("installation.ok", "ok", account=installation.name)


def of_deliveries(attempts: Sequence[DeliveryAttempt]) -> Diagnosis:
    if not attempts:
        return found("deliveries.none", "note")
    sent = {attempt.guid for attempt in attempts}
    failed, newest = sent - {attempt.guid for attempt in attempts if attempt.arrived}, attempts[0]
    counts = {"total": len(sent), "failed": len(failed | (set() if newest.arrived else {newest.guid}))}
    if not newest.arrived:
        return found("deliveries.failing", "problem", code=newest.code, status=f'"{newest.status}"', **counts)
    return found("deliveries.missed", "note", **counts) if failed else found("deliveries.ok", "ok", **counts)


def in_brief(name: str, policy: Sequence[Diagnosis], rules: Diagnosis) -> Diagnosis:
    """One line for a repository, from what was found of its policy and its branch's rules."""
    codes = {finding.code for finding in policy}
    about = {"repository": name, "displaces": "policy.displaces" in codes, "broken": "policy.broken" in codes}
    if unknown := next((finding for finding in (*policy, rules) if finding.status == "unknown"), None):
        finding = found("repository.unknown", "unknown", cause=unknown.message, **about)
    elif is_observing(policy):
        finding = found("repository.observing", "problem" if about["broken"] else "note", **about)
    elif rules.code == "enforcement.enforced":
        finding = found("repository.enforced", "problem" if about["broken"] else "ok", **about)
    else:
        finding = found("repository.neither", "problem", cause=rules.message, **about)
    return replace(finding, details={"repository": name, "state": finding.code.partition(".")[2]})


def is_observing(findings: Sequence[Diagnosis]) -> bool:
    return any(finding.code == "policy.observing" for finding in findings)


def of_required_checks(required: Sequence[NamedCheck], app_id: int, branch: str, observing: bool = False) -> Diagnosis:
    """A team that only observes need not require the check yet."""
    sources = {check.app for check in required if check.name == CHECK_NAME}
    if others := sorted(filter(None, sources - {str(app_id)})):
        return found("enforcement.other_app", "problem", branch=branch, id=app_id, other=others[0])
    if str(app_id) in sources:
        return found("enforcement.enforced", "ok", branch=branch, observing=observing)
    if sources:
        return found("enforcement.unpinned", "problem", branch=branch, id=app_id)
    return found("enforcement.not_required", "note" if observing else "problem", branch=branch, id=app_id)


def of_environments(
    guarded: Sequence[str], rules: Mapping[str, bool], installation: Grant, observing: bool
) -> Iterator[Diagnosis]:
    """`rules` has each of the repository's environments, and whether our rule is on for it."""
    lacking = [*_beyond({PERMISSION: "write"}, installation.permissions), *_unheard([EVENT], installation)]
    known = {name.lower(): is_on for name, is_on in rules.items()}
    for name in guarded:
        if known.get(name) and lacking:
            yield found("environment.unanswered", "problem", name=name, names=lacking)
        elif known.get(name):
            yield (
                found("environment.observed", "note", name=name)
                if observing
                else found("environment.held", "ok", name=name)
            )
        elif lacking:
            # The team may well use the command, which needs neither.
            yield found("environment.no_permission", "note", name=name, names=lacking)
        else:
            yield found("environment.no_rule" if name in known else "environment.absent", "problem", name=name)
    for name in (name for name, is_on in known.items() if is_on and name not in guarded):
        yield found("environment.unguarded", "problem", name=name)


def _beyond(permissions: Mapping[str, str], limit: Mapping[str, str]) -> list[str]:
    return [
        f"{name}: {level}"
        for name, level in permissions.items()
        if _LEVELS.get(level, 0) > _LEVELS.get(limit.get(name, ""), 0)
    ]


def _unheard(events: Sequence[str], grant: Grant) -> list[str]:
    implied = _IMPLIED_BY_CHECKS if grant.permissions.get("checks") == "write" else ()
    return [event for event in events if event not in (*grant.events, *implied)]
