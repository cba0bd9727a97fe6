"""Checks one logged request and its answer, or one webhook."""

import re
from dataclasses import dataclass
from typing import Any
from urllib.parse import parse_qsl

from tests.conformance.exceptions import PATH_ALIASES, SLASHED_PARAMETERS
from tests.conformance.schemas import Mismatch, Schema, Schemas

ERROR_SCHEMA = {"$ref": "#/components/schemas/basic-error"}


@dataclass(frozen=True, order=True)
class Problem:
    subject: str
    """`GET /repos/{owner}/{repo}`, or `webhook push`."""
    field: str
    reason: str

    def __str__(self) -> str:
        return f"{self.subject}: {self.field} {self.reason}"


class RestChecker:
    def __init__(self, description: dict[str, Any]) -> None:
        self._schemas = Schemas(description)
        self._paths = description["paths"]
        # The most literal template wins: `issues/comments/{id}` before `issues/{number}/{anything}`.
        templates = sorted(self._paths, key=lambda template: -len(re.sub(r"\{.*?\}", "", template)))
        self._patterns = [(template, _pattern(template)) for template in templates]

    def check(self, record: dict[str, Any]) -> tuple[str, list[Problem]]:
        """The operation's name, and what is wrong with the exchange."""
        method, path = record["method"], record["path"]
        for alias, documented in PATH_ALIASES.items():
            path = re.sub(alias, documented, path)
        for template, pattern in self._patterns:
            if (match := pattern.fullmatch(path)) and (operation := self._paths[template].get(method.lower())):
                mismatches = [
                    *self._check_parameters(operation, "path", list(match.groupdict().items())),
                    *self._check_parameters(operation, "query", parse_qsl(record["query"], keep_blank_values=True)),
                    *self._check_body(operation, record["body"]),
                    *self._check_answer(operation, record),
                ]
                subject = f"{method} {template}"
                return subject, [Problem(subject, each.field, each.reason) for each in mismatches]
        return f"{method} {path}", [Problem(f"{method} {path}", "path", "is not described")]

    def _check_parameters(self, operation: Schema, place: str, given: list[tuple[str, str]]) -> list[Mismatch]:
        parameters = map(self._schemas.resolve, operation.get("parameters", []))
        described = {each["name"].replace("-", "_"): each for each in parameters if each["in"] == place}
        missing = {name for name, each in described.items() if each.get("required")} - dict(given).keys()
        mismatches = [Mismatch(f"{place}.{name}", "is required") for name in missing]
        for name, text in given:
            if name not in described:
                mismatches.append(Mismatch(f"{place}.{name}", "is not described"))
                continue
            schema = described[name]["schema"]
            results = [self._schemas.check(schema, value, f"{place}.{name}") for value in _readings(text)]
            mismatches += min(results, key=len)
        return mismatches

    def _check_body(self, operation: Schema, body: Any) -> list[Mismatch]:
        described = self._schemas.resolve(operation.get("requestBody", {}))
        if body is None:
            return [Mismatch("body", "is required")] if described.get("required") else []
        if not described:
            return [Mismatch("body", "is not described")]
        return self._schemas.check(_json_schema(described), body, "body", complete=True)

    def _check_answer(self, operation: Schema, record: dict[str, Any]) -> list[Mismatch]:
        status, answer = record["status"], record["answer"]
        if record["injected"] or status == 304:
            return []
        # GitHub lists few of the errors and redirects that any endpoint can give, so only their shape is checked.
        # A 302 is a download, which must be described.
        if status >= 300 and status != 302:
            return self._schemas.check(ERROR_SCHEMA, answer, "answer")
        if str(status) not in operation["responses"]:
            return [Mismatch("status", f"{status} is not described")]
        response = self._schemas.resolve(operation["responses"][str(status)])
        return [] if answer is None else self._schemas.check(_json_schema(response), answer, "answer")


class WebhookChecker:
    def __init__(self, description: dict[str, Any]) -> None:
        self._schemas = Schemas(description)
        self._webhooks = description["webhooks"]

    def check(self, record: dict[str, Any]) -> tuple[str, list[Problem]]:
        name = ".".join(filter(None, [record["event"], record["payload"].get("action")]))
        subject = f"webhook {name}"
        webhook = self._webhooks.get(re.sub(r"[._]", "-", name))
        if webhook is None:
            return subject, [Problem(subject, "event", "is not described")]
        mismatches = self._schemas.check(_json_schema(webhook["post"]["requestBody"]), record["payload"], "payload")
        return subject, [Problem(subject, each.field, each.reason) for each in mismatches]


def _json_schema(message: Schema) -> Schema:
    return message["content"]["application/json"]["schema"]


def _pattern(template: str) -> re.Pattern[str]:
    def group(match: re.Match[str]) -> str:
        name = match[1].replace("\\-", "_")
        return f"(?P<{name}>{'.*' if name in SLASHED_PARAMETERS else '[^/]+'})"

    return re.compile(re.sub(r"\\\{(.*?)\\\}", group, re.escape(template)), re.DOTALL)


def _readings(text: str) -> list[Any]:
    """What a value in a URL could stand for."""
    if text.isdecimal():
        return [text, int(text)]
    return [text, text == "true"] if text in {"true", "false"} else [text]
