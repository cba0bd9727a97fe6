"""The check can fail. A miniature description stands in for GitHub's, so these tests need no download."""

import pytest

from bot.sandbox import Sandbox
from tests.conformance.__main__ import report
from tests.conformance.log import read_log, recorder


def carrying(schema):
    return {"content": {"application/json": {"schema": schema}}}


RUN = {
    "allOf": [
        {"type": "object", "properties": {"id": {"type": "integer"}}, "required": ["id"]},
        {
            "type": "object",
            "properties": {
                "conclusion": {"type": "string", "enum": ["success"], "nullable": True},
                "started_at": {"type": "string", "format": "date-time"},
                "author": {"oneOf": [{"properties": {"login": {}}}, {"additionalProperties": False}]},
                "steps": {"type": "array", "items": {"properties": {"name": {"type": "string"}}}},
            },
        },
    ]
}
NEW_RUN = {"type": "object", "properties": {"name": {"type": "string", "maxLength": 5}}, "required": ["name"]}
CREATE_RUN = {
    "parameters": [
        {"name": "id", "in": "path", "required": True, "schema": {"type": "integer"}},
        {"name": "filter", "in": "query", "schema": {"type": "string", "enum": ["all"]}},
    ],
    "requestBody": {"required": True} | carrying(NEW_RUN),
    "responses": {"201": carrying({"$ref": "#/components/schemas/run"})},
}
REST = {
    "paths": {"/suites/{id}/runs": {"post": CREATE_RUN}},
    "components": {"schemas": {"run": RUN, "basic-error": {"properties": {"message": {"type": "string"}}}}},
}
WEBHOOKS = {"webhooks": {"check-run-created": {"post": {"requestBody": carrying({"properties": {"action": {}}})}}}}
EXCHANGE = {
    "kind": "api",
    "method": "POST",
    "path": "/suites/1/runs",
    "query": "filter=all",
    "body": {"name": "test"},
    "status": 201,
    "answer": {"conclusion": None, "steps": [{"name": "build"}]},
    "injected": False,
}


def test_an_answer_may_leave_fields_out():
    assert report([EXCHANGE], REST, WEBHOOKS) == 0


@pytest.mark.parametrize(
    ("change", "complaint"),
    [
        ({"path": "/suites/1/walks"}, "path is not described"),
        ({"method": "PUT"}, "path is not described"),
        ({"path": "/suites/one/runs"}, "path.id is string, not integer"),
        ({"query": "sha=abc"}, "query.sha is not described"),
        ({"query": "filter=some"}, "query.filter 'some' is not one of"),
        ({"body": None}, "body is required"),
        ({"body": {}}, "body.name is required"),
        ({"body": {"name": "too long"}}, "body.name is too long"),
        ({"body": {"name": "test", "color": "red"}}, "body.color is not described"),
        ({"status": 200}, "status 200 is not described"),
        ({"status": 302, "answer": None}, "status 302 is not described"),
        ({"answer": {"id": "1"}}, "answer.id is string, not integer"),
        ({"answer": {"id": True}}, "answer.id is boolean, not integer"),
        ({"answer": {"id": None}}, "answer.id is null, not integer"),
        ({"answer": {"conclusion": "green"}}, "answer.conclusion 'green' is not one of"),
        ({"answer": {"started_at": "today"}}, "answer.started_at is not a date-time"),
        ({"answer": {"steps": [{"exit_code": 0}]}}, "answer.steps[].exit_code is not described"),
        ({"answer": {"author": {"role": "admin"}}}, "answer.author.role is not described"),
        ({"status": 404, "answer": {"error": "gone"}}, "answer.error is not described"),
    ],
)
def test_a_departure_from_the_description_fails(change, complaint, capsys):
    assert report([EXCHANGE | change], REST, WEBHOOKS) == 1
    assert complaint in capsys.readouterr().out


@pytest.mark.parametrize(
    ("payload", "status"),
    [({"action": "created"}, 0), ({"action": "created", "tested_base": "abc"}, 1), ({"action": "invented"}, 1)],
)
def test_webhooks_are_checked_too(payload, status):
    assert report([EXCHANGE, {"kind": "webhook", "event": "check_run", "payload": payload}], REST, WEBHOOKS) == status


def test_an_empty_log_fails(tmp_path, capsys):
    assert report(read_log(tmp_path), REST, WEBHOOKS) == 1
    assert "no requests" in capsys.readouterr().out


async def test_the_environment_turns_recording_on(tmp_path, monkeypatch):
    monkeypatch.delenv("CONFORMANCE_LOG", raising=False)
    assert recorder() is None

    monkeypatch.setenv("CONFORMANCE_LOG", str(tmp_path / "log"))
    async with Sandbox(tmp_path, recorder=recorder()) as github:
        await github.add_repo().open_issue("Broken")
    assert [record["event"] for record in read_log(tmp_path / "log")] == ["issues"]
