"""What `init` learns of a repository: its checks, its commands and its sensitive folders."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

from bot.admin.init.workflows import DeclaredJob, find_jobs
from bot.contract.patterns import pattern_problem
from bot.contract.surfaces import BUILT_IN, PROTECTED, Surface, is_ci_file, is_test_file

MAX_EXAMPLES = 4
MAX_NAMES = 10  # each has to be kept in step with the workflows
MAX_COMMANDS = 8
PACE_DAYS = 14
BUSY_CHANGES_A_DAY = 1  # from here on, the target usually moves before a pull request is reviewed
_UNSEEN = ("unreadable", "other_ci")
_VENDORED = {"node_modules", "vendor", "third_party"}


@dataclass(frozen=True)
class Survey:
    jobs: Sequence[DeclaredJob]
    surfaces: Mapping[str, Sequence[str]]  # where each built-in surface is, if the repository has it
    test_folders: Sequence[str]
    changes_a_day: float = 0

    @classmethod
    def of(
        cls,
        paths: Sequence[str],
        workflows: Mapping[str, str],
        default_branch: str | None,
        commit_times: Sequence[int] = (),
    ) -> Self:
        """`commit_times` are those of the default branch's own commits, in seconds."""
        since = max(commit_times, default=0) - PACE_DAYS * 86_400
        own = [path for path in paths if _VENDORED.isdisjoint(path.split("/"))]
        # `.ci` is as often a folder of scripts that the workflows call.
        roots = {path.partition("/")[0] for path in own} - {".github", ".ci"}
        other_ci = [DeclaredJob("", root, "tests", doubt="other_ci") for root in sorted(roots) if is_ci_file(root)]
        code = [path for path in own if not is_test_file(path) and not path.startswith(("docs/", ".github/"))]
        places = {name: _places(surface, code) for name, surface in BUILT_IN.items() if name != PROTECTED}
        folders = {path.partition("/")[0] for path in own if "/" in path}
        return cls(
            [*find_jobs(workflows, default_branch), *other_ci],
            {name: found for name, found in places.items() if found},
            [folder for folder in sorted(folders) if is_test_file(f"{folder}/a") and not pattern_problem(folder)],
            sum(time > since for time in commit_times) / PACE_DAYS,
        )

    @property
    def is_busy(self) -> bool:
        return self.changes_a_day >= BUSY_CHANGES_A_DAY

    @property
    def _sure(self) -> list[DeclaredJob]:
        """The jobs that test or lint, and are sure to report under their name."""
        sure = (job for job in self.jobs if job.purpose != "other" and not job.doubt)
        return list({(job.name, job.workflow): job for job in sure}.values())

    @property
    def summaries(self) -> list[DeclaredJob]:
        return [job for job in self._sure if job.is_summary and not job.is_summarised and job.purpose == "tests"]

    @property
    def checks(self) -> list[DeclaredJob]:
        """The jobs worth naming. Of too many, a summary job lets those that only lint go."""
        checks = [job for job in self._sure if not job.is_summarised]
        return (
            [job for job in checks if job.purpose == "tests"] if self.summaries and len(checks) > MAX_NAMES else checks
        )

    @property
    def doubtful(self) -> list[DeclaredJob]:
        """Tests first."""
        doubtful = (job for job in self.jobs if job.purpose != "other" and job.doubt and not job.is_summarised)
        return sorted(doubtful, key=lambda job: job.purpose != "tests")

    @property
    def has_too_many(self) -> bool:
        return len(self.checks) > MAX_NAMES

    @property
    def names_checks(self) -> bool:
        """Naming some checks makes the rest optional, so it is all the tests or nothing.

        A team that built a summary job has already chosen to leave its other workflows out of it.
        """
        homes = {job.workflow for job in self.summaries}
        unsure = [job for job in self.doubtful if job.purpose == "tests"]
        is_whole = all(homes and job.workflow not in homes and job.doubt not in _UNSEEN for job in unsure)
        return is_whole and not self.has_too_many and any(job.purpose == "tests" for job in self.checks)

    @property
    def left_out(self) -> list[DeclaredJob]:
        """One job for each workflow and reason, tests first."""
        unnamed = [job for job in self._sure if not job.is_summarised and job not in self.checks]
        firsts: dict[tuple[str, str | None], DeclaredJob] = {}
        for job in (*self.doubtful, *unnamed):
            firsts.setdefault((job.workflow, job.doubt), job)
        return list(firsts.values())

    @property
    def commands(self) -> dict[str, str]:
        """A command maps to a name alone, so a name that two workflows share proves nothing."""
        commands: dict[str, str] = {}
        for job in sorted(self._sure, key=lambda job: job.purpose != "tests"):
            if all(other.workflow == job.workflow for other in self.jobs if other.name == job.name):
                commands |= {command: job.name for command in job.commands if command not in commands}
        return dict(list(commands.items())[:MAX_COMMANDS])


def _places(surface: Surface, paths: Sequence[str]) -> list[str]:
    """The outermost folders that match, else the files."""
    found = set()
    for parts in (path.split("/") for path in paths if surface.matches(path)):
        folders = ("/".join(parts[:depth]) for depth in range(1, len(parts)))
        found.add(next((f"{folder}/" for folder in folders if surface.matches(folder)), "/".join(parts)))
    return sorted(found, key=lambda place: (place.rstrip("/").count("/"), place))[:MAX_EXAMPLES]
