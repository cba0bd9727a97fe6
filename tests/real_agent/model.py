"""A model on loopback that says what the test tells it to, one reply at a time."""

import asyncio
import json
from contextlib import asynccontextmanager
from uuid import uuid4

from aiohttp import web


class ScriptedModel:
    def __init__(self):
        self.requests, self._replies = asyncio.Queue(), asyncio.Queue()

    @asynccontextmanager
    async def serving(self):
        app = web.Application(client_max_size=2**24)
        app.router.add_post("/v1/chat/completions", self._complete)
        runner = web.AppRunner(app, handler_cancellation=True)
        await runner.setup()
        try:
            await web.TCPSite(runner, "127.0.0.1", 0).start()
            yield f"http://127.0.0.1:{runner.addresses[0][1]}/v1"
        finally:
            await runner.cleanup()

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
        chunk["choices"] = [await self._replies.get()]
        return web.Response(text=f"data: {json.dumps(chunk)}\n\ndata: [DONE]\n\n", content_type="text/event-stream")
