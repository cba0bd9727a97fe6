"""What people and agents did while release 99800dc was running. Change it only together with `data.tar.xz`."""

from datetime import timedelta

CONTRACT = "Totals are off by a cent.\n\nAllowed: src/checkout/**\n"
STRAY = "src/search/index.py"


async def story(github, repo, pulls):
    """Fills `pulls`, and pauses wherever the bot answered."""
    for name in ("accepted", "overridden", "bypassed", "rejected", "open"):
        issue = await repo.open_issue(CONTRACT)
        await issue.assign()
        yield
        pull = pulls[name] = await repo.agent_opens(issue)
        pull.issue = issue
        yield
        github.clock.advance(timedelta(minutes=10))
        stray = {} if name == "accepted" else {STRAY: name}
        await pull.agent_pushes({f"src/checkout/{name}.py": "total = 1\n"} | stray)
        await pull.agent_finishes()
        yield
        await pull.ci_passes()
        yield
        github.clock.advance(timedelta(minutes=20))
        if name == "open":
            break
        if name == "overridden":
            await pull.comment(f"/checkpoint override {pull.head} The index must change with it", by="adam")
            yield
        if name == "rejected":
            await pull.comment("/checkpoint reject The wrong approach")
            yield
            await pull.close()
        else:
            await pull.merge("adam", bypass=name == "bypassed")
        yield


async def last_act(pulls):
    """Its delivery was still in the inbox when the server stopped."""
    await pulls["open"].comment(f"/checkpoint allow {STRAY} -- It shares the rounding")
