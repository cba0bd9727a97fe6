"""A model on loopback that says what the test tells it to, one reply at a time."""

import asyncio
import json
import socket
from contextlib import asynccontextmanager
from uuid import uuid4

import uvicorn
from starlette.applications import Starlette
from starlette.responses import Response
from starlette.routing import Route


class ScriptedModel:
    """Speaks OpenAI's chat completions, as the Copilot CLI expects."""

    route, shell = "/v1/chat/completions", "bash"

    def __init__(self):
        self.requests, self._replies = asyncio.Queue(), asyncio.Queue()

    @asynccontextmanager
    async def serving(self):
        app = Starlette(routes=[Route(self.route, self._complete, methods=["POST"])])
        server = uvicorn.Server(uvicorn.Config(app, log_config=None, lifespan="off", timeout_graceful_shutdown=1))
        with socket.create_server(("127.0.0.1", 0)) as listener:
            running = asyncio.create_task(server.serve([listener]))
            try:
                yield f"http://127.0.0.1:{listener.getsockname()[1]}"
            finally:
                server.should_exit = True
                await running

    def tools_in(self, request):
        return {tool[tool["type"]]["name"] for tool in request["tools"]}

    def call(self, tool, arguments):
        """Text in place of an object makes it a free-form call, as `apply_patch` takes."""
        if isinstance(arguments, str):
            call = {"type": "custom", "custom": {"name": tool, "input": arguments}}
        else:
            call = {"type": "function", "function": {"name": tool, "arguments": json.dumps(arguments)}}
        self._reply("tool_calls", content=None, tool_calls=[{"index": 0, "id": f"call_{uuid4().hex}", **call}])

    def end_turn(self):
        self._reply("stop", content="Done.")

    def _reply(self, reason, **delta):
        self._replies.put_nowait({"index": 0, "finish_reason": reason, "delta": {"role": "assistant", **delta}})

    async def _complete(self, request):
        body = await request.json()
        self.requests.put_nowait(body)
        # A caller that hangs up must not take the reply meant for the next.
        reply, hang_up = asyncio.create_task(self._replies.get()), asyncio.create_task(request.receive())
        try:
            await asyncio.wait([reply, hang_up], return_when=asyncio.FIRST_COMPLETED)
            stream = self._stream(body["model"], reply.result()) if reply.done() else ""
        finally:
            reply.cancel()
            hang_up.cancel()
        return Response(stream, media_type="text/event-stream")

    def _stream(self, model, reply):
        chunk = {"id": uuid4().hex, "created": 1, "model": model, "object": "chat.completion.chunk", "choices": [reply]}
        return f"data: {json.dumps(chunk)}\n\ndata: [DONE]\n\n"


class ScriptedClaude(ScriptedModel):
    """Speaks Anthropic's messages, as Claude Code expects."""

    route, shell = "/v1/messages", "Bash"

    def tools_in(self, request):
        return {tool["name"] for tool in request["tools"]}

    def call(self, tool, arguments):
        block = {"type": "tool_use", "id": f"toolu_{uuid4().hex}", "name": tool, "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(arguments)}
        self._replies.put_nowait((block, delta, "tool_use"))

    def end_turn(self):
        self._replies.put_nowait(({"type": "text", "text": ""}, {"type": "text_delta", "text": "Done."}, "end_turn"))

    def _stream(self, model, reply):
        (block, delta, reason), usage = reply, {"input_tokens": 1, "output_tokens": 1}
        message = {"id": f"msg_{uuid4().hex}", "type": "message", "role": "assistant", "model": model}
        events = {
            "message_start": {"message": {**message, "content": [], "usage": usage}},
            "content_block_start": {"index": 0, "content_block": block},
            "content_block_delta": {"index": 0, "delta": delta},
            "content_block_stop": {"index": 0},
            "message_delta": {"delta": {"stop_reason": reason}, "usage": usage},
            "message_stop": {},
        }
        return "".join(
            f"event: {name}\ndata: {json.dumps({'type': name, **data})}\n\n" for name, data in events.items()
        )
