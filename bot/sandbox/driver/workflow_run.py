"""A GitHub Actions run, steered job by job."""

from collections.abc import Mapping

from bot.sandbox.changes.deployments import add_deployment_status
from bot.sandbox.changes.workflows import Contents, Workflow
from bot.sandbox.driver.handle import Handle, Place
from bot.sandbox.payloads.checks import run_page_url
from bot.sandbox.state.artifacts import Artifact
from bot.sandbox.state.deployments import Answer, DeploymentRequest


class WorkflowRun(Handle):
    def __init__(self, place: Place, workflow: Workflow) -> None:
        super().__init__(place)
        self._workflow = workflow
        self.state = workflow.run
        self.id = workflow.run.id

    @property
    def url(self) -> str:
        return run_page_url(self._repo, self.state)

    @property
    def is_waiting(self) -> bool:
        """Whether an environment holds one of its jobs."""
        return self.state.latest.status == "waiting"

    @property
    def decisions(self) -> list[str]:
        """The App's `approved` and `rejected`, over all attempts."""
        return [answer.state for answer in self._app_answers if answer.state != "pending"]

    @property
    def reports(self) -> list[str]:
        """The App's comments on its deployments, with or without a decision."""
        return [answer.comment for answer in self._app_answers if answer.comment]

    def job_url(self, name: str = "test") -> str:
        job = {job.name: job for job in self.state.latest.jobs}[name]
        return f"{self.url}/job/{job.id}"

    def upload(self, name: str, contents: Contents, *, archive: bool = True, overwrite: bool = False) -> Artifact:
        """Lists an artifact at once, with no webhook. Without `archive`, `contents` is the bytes of one bare file."""
        if overwrite:
            self.delete_artifact(name)
        return self._workflow.upload(name, contents, archive=archive)

    def artifact(self, name: str) -> Artifact:
        """The newest of that name."""
        return {artifact.name: artifact for artifact in self.state.artifacts}[name]

    def delete_artifact(self, name: str) -> None:
        self.state.artifacts = [artifact for artifact in self.state.artifacts if artifact.name != name]

    def omit_from_search(self, *, omitted: bool = True) -> None:
        """Filtered lists of runs leave it out. Its checks, and reading it by id, are unaffected."""
        self.state.searchable = not omitted

    async def start(self) -> None:
        """A runner picks up the queued jobs."""
        async with self._action():
            self._workflow.start()

    async def finish(
        self,
        conclusion: str | Mapping[str, str] = "success",
        *,
        job: str | None = None,
        steps: Mapping[str, str] | None = None,
    ) -> None:
        """Ends every unfinished job, one `job`, or those in a mapping. `steps` sets single steps' conclusions."""
        async with self._action():
            if not isinstance(conclusion, str):
                self._workflow.finish_jobs(conclusion, steps)
            elif job:
                self._workflow.finish_jobs({job: conclusion}, steps)
            else:
                self._workflow.finish(conclusion, steps)

    async def fail_to_start(self) -> None:
        """A held run turns out to have an invalid workflow file, so it ends with no jobs."""
        async with self._action():
            self._workflow.end("startup_failure")

    async def cancel(self) -> None:
        await self.finish("cancelled")

    async def rerun(self, by: str = "maya", *, failed_only: bool = False) -> None:
        """Queues a new attempt, and starts it if it deploys. Only `failed_only` keeps the artifacts so far."""
        if not self.state.latest.conclusion:
            raise ValueError("A run cannot be re-run until it has finished")
        async with self._action():
            passed = {job.name: job for job in self.state.latest.jobs if job.conclusion == "success"}
            self._workflow.queue(self._account(by), keep=passed if failed_only else None)
            if self.state.environments:
                self._workflow.start()

    async def approve(self, by: str = "maya") -> None:
        """Presses "Approve and run workflows"."""
        if not self._workflow.held:
            raise ValueError("This run is not waiting for approval")
        await self.rerun(by)

    async def review_deployment(self, state: str = "approved", by: str = "lee") -> None:
        """The decision of an environment's reviewer, or of another App's rule `by` its bot."""
        requests = [request for request in self._requests if request.awaits(self._account(by))]
        if not requests:
            raise ValueError(f"No job of this run is waiting for {by}")
        async with self._action():
            for request in requests:
                self._workflow.answer(request, Answer(self._account(by), state, ""))

    async def bypass_protection(self) -> None:
        """An admin starts the waiting jobs, whatever the rules say."""
        async with self._action():
            for request in self._requests:
                if request.is_waiting:
                    self._workflow.release(request)

    def post_deployment_status(self, state: str = "success", by: str = "lee") -> None:
        """Written through the API, as anyone with push access can. The job is unaffected."""
        *_, deployment = (request.deployment for request in self._requests if request.deployment)
        add_deployment_status(self._world, self._repo, deployment, state, self._account(by))

    @property
    def _requests(self) -> list[DeploymentRequest]:
        return self._repo.requests_of(self.state)

    @property
    def _app_answers(self) -> list[Answer]:
        return [
            answer for request in self._requests for answer in request.answers if answer.by is self._world.own_app.bot
        ]
