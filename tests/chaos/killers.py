"""Decides when a server dies."""

import asyncio
from collections import Counter
from functools import partial

GITHUB_WRITES = (
    ("POST", "/check-runs$"),
    ("PATCH", "/check-runs/"),
    ("POST", "/comments$"),
    ("PATCH", "/comments/"),
    ("POST", "/reactions$"),
    ("POST", "/attempts$"),
    ("POST", "/deployment_protection_rule$"),
)


class Killer:
    """Kills nothing. A subclass says when to."""

    def __init__(self):
        self.kills = Counter()
        self.is_armed = True

    def watch(self, github, fleet):
        self._github, self._servers = github, fleet.servers
        for server in fleet.servers:
            server.at = self._at
        for method, path in GITHUB_WRITES:
            for after in (False, True):
                callback = partial(self._at_github, method, path, after)
                github.faults.intercept(method, path, callback, times=None, after=after)

    def wants(self, moment, server):
        return False

    def _at(self, moment, server):
        if self.is_armed and server.process and self.wants(moment, server):
            self._kill(moment, server)

    def _kill(self, moment, server):
        self.kills[moment] += server.kill()

    async def _at_github(self, method, path, after):
        moment = f"{'after' if after else 'before'} a GitHub write: {method} {path.strip('/$')}"
        # A request does not say which server sent it.
        alive = [server for server in self._servers if server.process]
        if self.is_armed and alive and self.wants(moment, alive[0]):
            for server in alive:
                self._kill(moment, server)
            if not after:
                self._github.faults.fail(method, path)


class KillsOnce(Killer):
    """At the first of each moment that starts with one of these."""

    def __init__(self, *starts):
        super().__init__()
        self._starts = starts

    def wants(self, moment, server):
        return moment.startswith(self._starts) and moment not in self.kills


class KillsEverywhere(Killer):
    """Before and after each kind of write: every GitHub endpoint, and every verb on every table."""

    def __init__(self):
        super().__init__()
        self._done = set()

    def wants(self, moment, server):
        when, _, writes = moment.partition(": ")
        fresh = {(when, write) for write in writes.split(", ")} - self._done
        self._done |= fresh
        return bool(fresh)


class KillsRepeatedly(Killer):
    """At a write that has several uses: before every third, and after every second."""

    def __init__(self, write):
        super().__init__()
        self._write, self._times = write, Counter()

    def wants(self, moment, server):
        if not moment.endswith(self._write):
            return False
        self._times[moment] += 1
        return self._times[moment] % (3 if moment.startswith("before") else 2) == 1


class KillsAtRandom(Killer):
    def __init__(self, random, budget):
        super().__init__()
        self._random, self._budget = random, budget

    def wants(self, moment, server):
        if self.kills.total() >= self._budget:
            return False
        is_starting = moment == "during start-up"
        if self._random.random() < (0.1 if is_starting else 0.008):
            delay = self._random.uniform(0, 0.4 if is_starting else 0.05)
            asyncio.get_running_loop().call_later(delay, self._kill_wherever_it_is, server)
        return not is_starting and self._random.random() < (0.06 if "GitHub" in moment else 0.009)

    def _kill_wherever_it_is(self, server):
        if self.is_armed:
            self._kill("at a random moment", server)

    def _kill(self, moment, server):
        if self.kills.total() < self._budget or "GitHub" in moment:
            super()._kill(moment, server)
