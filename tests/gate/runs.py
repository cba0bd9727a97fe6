"""A workflow run in a `Play`, as the gate sees it once GitHub's answers have been read."""

from dataclasses import replace

from bot.gate.facts import Artifact, Job, WorkflowRun
from bot.gate.observations import CiReported
from tests.artifacts import zipped
from tests.gate.cases import SHOP, WORKFLOW

WORST_FIRST = ("running", "failure", "cancelled", "success", "skipped")


class Run:
    """On the pull request's head. `jobs` is a name, several names, or names with those of their steps."""

    def __init__(self, pull, jobs, *, steps=None, path=WORKFLOW, event="pull_request", may_skip_drafts=False):
        names = [jobs] if isinstance(jobs, str) else jobs
        self._steps = jobs if isinstance(jobs, dict) else {name: steps or [f"Run ./ci {name}"] for name in names}
        self._pull, self._shop, self.sha = pull, pull.shop, pull.head
        self._shop.runs.append(self)
        number, now = len(self._shop.runs), self._shop.tick()
        url = f"{SHOP.url}/actions/runs/{number}"
        self.state = WorkflowRun(number, path, event, "held", url, 1, now, now, now, may_skip_drafts=may_skip_drafts)
        self.artifacts = {}  # each with its archive

    def upload(self, name, files):
        archive = zipped(files)
        self.artifacts[Artifact(self.state.id * 100 + len(self.artifacts), name, len(archive))] = archive

    def rerun(self):
        self.state = replace(self.state, attempt=self.state.attempt + 1, started_at=self._shop.tick())
        self.artifacts = {}
        self.start()
        self.report()

    approve = rerun

    def fail_to_start(self):
        self.state = replace(self.state, result="failure", updated_at=self._shop.tick())
        self.report()

    def cancel(self):
        self.finish("cancelled")

    def finish(self, results="success", *, job=None):
        """Ends every unfinished job, one `job`, or those in a mapping."""
        if isinstance(results, str):
            results = dict.fromkeys([job] if job else [job.name for job in self.state.unfinished], results)
        self._shop.tick()
        self.end(results)
        self.report()

    # These leave the reporting to the caller, so that several things can happen before one step.

    def start(self):
        self._set_jobs([self._job(name, "running", None) for name in self._steps])

    def end(self, results, run_result=None):
        """The run's result is by default the worst of its jobs'."""
        now, jobs = self._shop.now, {job.name: job for job in self.state.jobs}
        assert all(jobs[name].result == "running" for name in results), "Only a running job can end."
        jobs |= {name: self._job(name, result, now) for name, result in results.items()}
        self._set_jobs(jobs.values(), run_result)

    def report(self):
        self._pull.act(CiReported(name=self.state.path, result=self.state.result))

    def _job(self, name, result, ended_at):
        steps = tuple((step, result) for step in self._steps[name])
        return Job(name, result, self.state.url, self.state.attempt, steps, self.state.started_at, ended_at)

    def _set_jobs(self, jobs, run_result=None):
        result = run_result or min((job.result for job in jobs), key=WORST_FIRST.index)
        self.state = replace(self.state, result=result, jobs=tuple(jobs), updated_at=self._shop.now)
