"""A worker of four steps, each with a side effect, that saves its progress over MCP with the official client.

Usage: scripted_worker.py URL TOKEN NUMBER OUTBOX [STEP]. After saving STEP it says so, and waits to be killed.
"""

import asyncio
import json
import sys
from pathlib import Path

from mcp import Client
from mcp.client.streamable_http import streamable_http_client
from mcp.shared._httpx_utils import create_mcp_http_client

STEPS = ["measure", "notify", "migrate", "summarise"]


async def work(url, token, number, outbox, pause_after=None):
    http = create_mcp_http_client({"Authorization": f"Bearer {token}"})
    async with http, Client(streamable_http_client(f"{url}/mcp", http_client=http)) as client:

        async def call(tool, **arguments):
            return (await client.call_tool(tool, {"number": int(number), **arguments})).content[0].text

        saved = json.loads(await call("resume"))
        done, taken = saved.get("steps_done", {}), saved.get("do_not_repeat", {})
        total = int(saved.get("inputs", {}).get("total", 1))
        for index in range(STEPS.index(saved["next_action"]) if done else 0, len(STEPS)):
            step, total = STEPS[index], total * 7 + index
            # Every step makes sure that the ticket exists, so only the record of it prevents a second one.
            for key in (key for key in ("ticket", f"mail:{step}") if key not in taken):
                send(outbox, key)
                taken[key] = "sent"
            done[step] = str(total)
            following = [*STEPS, "stop"][index + 1]
            await call(
                "save_progress",
                steps_done=done,
                next_action=following,
                inputs={"total": str(total)},
                side_effects=taken,
            )
            if step == pause_after:
                print("paused", flush=True)
                await asyncio.sleep(60)
        print(json.dumps({"steps": done, "from": saved["snapshot"], "warnings": saved["warnings"]}))


def send(outbox, key):
    with Path(outbox).open("a") as file:
        file.write(key + "\n")


if __name__ == "__main__":
    asyncio.run(work(*sys.argv[1:]))
