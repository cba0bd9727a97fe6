"""An environment, and deploying to it."""

from bot.sandbox.changes.deployments import add_deployment, add_deployment_status
from bot.sandbox.changes.workflows import add_workflow_run
from bot.sandbox.driver.handle import Handle, Place
from bot.sandbox.driver.workflow_run import WorkflowRun
from bot.sandbox.state.deployments import Deployment, EnvironmentState

DEPLOY_PATH = ".github/workflows/deploy.yml"


class Environment(Handle):
    """Wherever a commit is optional, it is the tip of `branch`, or else of the default branch."""

    def __init__(self, place: Place, state: EnvironmentState) -> None:
        super().__init__(place)
        self.state = state
        self.name = state.name

    async def deploy(
        self,
        sha: str | None = None,
        by: str = "maya",
        *,
        branch: str | None = None,
        event: str = "push",
        deployment: bool = True,
    ) -> WorkflowRun:
        """Starts a run whose one job, `deploy`, names this environment. `deployment` is the workflow's key."""
        async with self._action():
            branch = branch or self._repo.default_branch
            workflow = add_workflow_run(
                self._world,
                self._repo,
                {"deploy": ["Run ./deploy"]},
                name="Deploy",
                path=DEPLOY_PATH,
                event=event,
                sha=sha or self._git.branches[branch],
                branch=branch,
                actor=self._account(by),
            )
            workflow.run.environments, workflow.run.makes_deployments = {"deploy": self.name}, deployment
            workflow.queue(workflow.run.actor)
            workflow.start()
            return WorkflowRun(self._place, workflow)

    def post_deployment(self, sha: str | None = None, by: str = "lee", state: str = "success") -> Deployment:
        """One made through the API, as anyone with push access can. No rule holds it."""
        world, repo, creator = self._world, self._repo, self._account(by)
        sha = sha or self._git.branches[repo.default_branch]
        deployment = add_deployment(world, repo, self.name, sha, sha, creator)
        add_deployment_status(world, repo, deployment, state, creator)
        return deployment
