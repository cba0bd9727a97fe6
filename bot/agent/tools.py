"""The MCP server's tools. Their descriptions are all that a model learns of them, so each says what to do next."""

import json
import posixpath
from collections.abc import Awaitable, Callable, Sequence
from functools import cache, wraps
from typing import Annotated, Any

from mcp.server.mcpserver import Context, MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.server.transport_security import TransportSecuritySettings
from pydantic import BaseModel, Field
from starlette.types import Receive, Scope, Send

from bot.agent import answers, progress
from bot.agent.answers import BadCallError
from bot.agent.api import AgentApi, NoSuchTaskError
from bot.agent.calls import TaskLocator
from bot.contract.model import Evidence
from bot.contract.text import snake_case
from bot.gate.entries import Entry, ScopeRequested
from bot.gate.events.redaction import MAX_NOTE_LENGTH, redacted
from bot.gate.state.private_people import unnamed
from bot.gate.tool_calls import MAX_SCOPE_REQUESTS, judge_action
from bot.report.agent import Messages
from bot.store.errors import StoreError

Tool = Callable[..., Awaitable[str]]
Number = Annotated[int, Field(description="The number of your issue or pull request.")]
CommitArgument = Annotated[
    str | None, Field(pattern="^[0-9a-fA-F]{7,64}$", description="The SHA from `git rev-parse HEAD`.")
]
Paths = Annotated[list[str], Field(max_length=100, description="Files, from the repository's root.")]
Texts = Annotated[dict[str, str], Field(max_length=200)]


class Ran(BaseModel):
    command: str
    exit_code: int


def _agent_api(context: Context) -> AgentApi:
    api: AgentApi = getattr(context.request_context.request, "scope", {})["agent_api"]
    return api


async def get_task(number: Number, context: Context) -> str:
    """Call this first. Gives your task's scope, its current checkpoint, and what to do next."""
    brief, _ = await _agent_api(context).handle(
        TaskLocator((number,)), lambda messages: (messages.brief(), answers.heartbeat(messages.case))
    )
    return brief


async def check_action(number: Number, context: Context, paths: Paths | None = None, command: str | None = None) -> str:
    """Ask before you edit `paths` or run a risky shell `command`. If the answer is no, do what it says."""
    messages = await _agent_api(context).read(TaskLocator((number,)))
    findings = [] if messages.case.policy.observes else judge_action(messages.case, _plain(paths or ()), command)
    return f"No. {messages.denial(findings)}" if findings else "Nothing in the task's terms stands against that."


async def submit_evidence(
    number: Number,
    context: Context,
    fields: Annotated[dict[str, str | list[str]] | None, Field(description="By the names that get_task lists.")] = None,
    candidate: CommitArgument = None,
    runs: Annotated[list[Ran] | None, Field(description="Commands that you really ran on `candidate`.")] = None,
) -> str:
    """Give the evidence that a checkpoint asks for. Before editing: fields such as suspected_root_cause and
    files_expected_to_change. After your last commit: `candidate`, `runs`, and fields such as risks_not_tested."""
    if runs and not candidate:
        raise BadCallError("A run counts only for the commit that it tested. Send `candidate` too.")
    ran = [{"command": run.command, "exit": run.exit_code} for run in runs or ()]
    record = {**(fields or {}), **({"candidate": candidate} if candidate else {}), **({"runs": ran} if ran else {})}
    # JSON is YAML, so this goes through the same reader as a record in a comment.
    records = answers.records_in(f"checkpoint_evidence: {json.dumps(record, ensure_ascii=False)}")
    return await _agent_api(context).claim(TaskLocator((number,), head=candidate and candidate.lower()), records)


async def report(
    number: Number,
    context: Context,
    cost: Annotated[float | None, Field(ge=0, le=1e12, description="The total so far.")] = None,
    tokens: Annotated[int | None, Field(ge=0, le=10**15, description="The total so far.")] = None,
    abort_condition: Annotated[str | None, Field(description="One that get_task lists, and that is now true.")] = None,
) -> str:
    """Report what you have spent, or that a condition for stopping is met. If the answer says aborted, stop."""
    api, where, condition = _agent_api(context), TaskLocator((number,)), abort_condition and snake_case(abort_condition)
    answer = await api.claim(where, [Evidence(cost=cost, tokens=tokens, abort=condition)])
    return (condition and (await api.read(where)).unlisted(condition)) or answer


async def request_scope(number: Number, paths: Paths, reason: str, context: Context) -> str:
    """Ask a person to let you change files that you were denied. This grants nothing: go on with other work, then
    try the edit again, or stop and say what you are waiting for."""

    def ask(messages: Messages) -> tuple[str, list[Entry]]:
        case = messages.case
        if any(path == "." or path.startswith("..") for path in _plain(paths)):
            raise BadCallError("Name files inside the repository.")
        wanted = tuple(path for path in _plain(paths) if not case.grants.may_edit(path))
        earlier = case.record.all(ScopeRequested)
        if case.policy.observes:
            return "Checkpoint is only observing here, and denies nothing. Nobody was asked.", []
        if not wanted:
            return "Those paths are already in scope.", []
        if any(set(wanted) <= set(asked.paths) for asked in earlier) or len(earlier) >= MAX_SCOPE_REQUESTS:
            return "A person has already been asked. Stop, and say what you are waiting for.", []
        sha = case.pull.head or None
        people = unnamed(case.people, case.task, case.terms, case.pull)
        request = ScopeRequested(at=case.now, paths=wanted, reason=redacted(reason), people=people, sha=sha)
        return "A person has been asked. Those edits stay denied until they allow them.", [request]

    return (await _agent_api(context).handle(TaskLocator((number,)), ask))[0]


async def save_progress(
    number: Number,
    steps_done: Annotated[Texts, Field(description="Every step done so far, with its result.")],
    next_action: str,
    context: Context,
    inputs: Annotated[Texts | None, Field(description="What the next action needs.")] = None,
    side_effects: Annotated[Texts | None, Field(description="What must not be done twice, under a stable key.")] = None,
    candidate: CommitArgument = None,
) -> str:
    """Call this after each step, and right after anything that must not be repeated, so that a later run can go on."""
    where = TaskLocator((number,), head=candidate and candidate.lower())
    saved = await progress.save(_agent_api(context), where, steps_done, next_action, inputs or {}, side_effects or {})
    return f"Saved as snapshot {saved}. Each value is kept to {MAX_NOTE_LENGTH:,} characters, with secrets removed."


async def resume(number: Number, context: Context, candidate: CommitArgument = None) -> str:
    """Call this when you start. Gives the saved progress, as JSON. Go on from `next_action`, heed `warnings`, and
    never repeat anything under `do_not_repeat`."""
    where = TaskLocator((number,), head=candidate and candidate.lower())
    return json.dumps(await progress.resume(_agent_api(context), where), ensure_ascii=False)


def _plain(paths: Sequence[str]) -> list[str]:
    if absolute := [path for path in paths if path.startswith("/")]:
        raise BadCallError(f"Give {absolute[0]} from the repository's root.")
    return [posixpath.normpath(path) for path in paths]


def _explained(tool: Tool) -> Tool:
    """Only a `ToolError`'s text reaches the model."""

    @wraps(tool)
    async def explained(*args: Any, **kwargs: Any) -> str:
        try:
            return await tool(*args, **kwargs)
        except (BadCallError, NoSuchTaskError) as error:
            raise ToolError(str(error)) from None
        except StoreError:
            raise ToolError("Checkpoint's database did not take this. Call it again.") from None

    return explained


@cache
def _server() -> MCPServer[Any]:
    # With subscriptions, a client holds a stream open even when stateless.
    server: MCPServer[Any] = MCPServer("checkpoint", subscriptions=False, log_level="WARNING")
    tools: list[Tool] = [get_task, check_action, submit_evidence, request_scope, report, save_progress, resume]
    for tool in tools:
        description = " ".join((tool.__doc__ or "").split())
        server.add_tool(_explained(tool), description=description, structured_output=False)
    return server


async def serve_mcp(api: AgentApi, max_bytes: int, scope: Scope, receive: Receive, send: Send) -> None:
    """Nothing is kept between requests, so each gets a session manager of its own."""
    server = _server()
    server.streamable_http_app(
        stateless_http=True,
        json_response=True,
        max_request_body_size=max_bytes,
        # A page that rebinds our host's name has no bearer token.
        transport_security=TransportSecuritySettings(enable_dns_rebinding_protection=False),
    )
    manager = server.session_manager
    async with manager.run():
        await manager.handle_request({**scope, "agent_api": api}, receive, send)
