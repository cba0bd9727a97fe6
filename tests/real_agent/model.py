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
    def __init__(self):
        self.requests, self._replies = asyncio.Queue(), asyncio.Queue()

    @asynccontextmanager
    async def serving(self):
        app = Starlette(routes=[Route("/v1/chat/completions", self._complete, methods=["POST"])])
        server = uvicorn.Server(uvicorn.Config(app, log_config=None, lifespan="off", timeout_graceful_shutdown=1))
        with socket.create_server(("127.0.0.1", 0)) as listener:
            running = asyncio.create_task(server.serve([listener]))
            try:
                yield f"http://127.0.0.1:{listener.getsockname()[1]}/v1"
            finally:
                server.should_exit = True
                await running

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
        chunk = {"id": uuid4().hex, "created": 1, "model": body["model"], "object": "chat.completion.chunk"}
        # A caller that hangs up must not take the reply meant for the next.
        reply, hang_up = asyncio.create_task(self._replies.get()), asyncio.create_task(request.receive())
        try:
            await asyncio.wait([reply, hang_up], return_when=asyncio.FIRST_COMPLETED)
            chunk["choices"] = [reply.result()] if reply.done() else []
        finally:
            reply.cancel()
            hang_up.cancel()
        return Response(f"data: {json.dumps(chunk)}\n\ndata: [DONE]\n\n", media_type="text/event-stream")
