"""What `init` learns of a repository: its checks, its commands and its sensitive folders."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

from bot.contract.patterns import pattern_problem
from bot.contract.surfaces import BUILT_IN, PROTECTED, Surface, is_ci_file, is_test_file
from bot.onboarding.workflows import Job, find_jobs

MAX_EXAMPLES = 4
_VENDORED = {"node_modules", "vendor", "third_party"}


@dataclass(frozen=True)
class Survey:
    jobs: Sequence[Job]
    surfaces: Mapping[str, Sequence[str]]  # where each built-in surface is, if the repository has it
    test_folders: Sequence[str]

    @classmethod
    def of(cls, paths: Sequence[str], workflows: Mapping[str, str], default_branch: str | None) -> Self:
        own = [path for path in paths if _VENDORED.isdisjoint(path.split("/"))]
        # `.ci` is as often a folder of scripts that the workflows call.
        roots = {path.partition("/")[0] for path in own} - {".github", ".ci"}
        other_ci = [Job("", root, "tests", doubt="other_ci") for root in sorted(roots) if is_ci_file(root)]
        code = [path for path in own if not is_test_file(path) and not path.startswith(("docs/", ".github/"))]
        places = {name: _places(surface, code) for name, surface in BUILT_IN.items() if name != PROTECTED}
        folders = {path.partition("/")[0] for path in own if "/" in path}
        return cls(
            [*find_jobs(workflows, default_branch), *other_ci],
            {name: found for name, found in places.items() if found},
            [each for each in sorted(folders) if is_test_file(f"{each}/a") and not pattern_problem(each)],
        )

    @property
    def checks(self) -> list[Job]:
        """The jobs that test or lint, and are sure to report under their name."""
        sure = (job for job in self.jobs if job.purpose != "other" and not job.doubt)
        return list({(job.name, job.workflow): job for job in sure}.values())

    @property
    def doubtful(self) -> list[Job]:
        return [job for job in self.jobs if job.purpose != "other" and job.doubt]

    @property
    def others(self) -> list[Job]:
        return [job for job in self.jobs if job.purpose == "other"]

    @property
    def names_checks(self) -> bool:
        """Naming some checks makes the rest optional, so it is all the tests or nothing."""
        has_tests = any(job.purpose == "tests" for job in self.checks)
        return has_tests and not any(job.purpose == "tests" for job in self.doubtful)

    @property
    def commands(self) -> dict[str, str]:
        """A command maps to a name alone, so a name that two workflows share proves nothing."""
        commands: dict[str, str] = {}
        for job in sorted(self.checks, key=lambda job: job.purpose != "tests"):
            if all(other.workflow == job.workflow for other in self.jobs if other.name == job.name):
                commands |= {command: job.name for command in job.commands if command not in commands}
        return commands


def _places(surface: Surface, paths: Sequence[str]) -> list[str]:
    """The outermost folders that match, else the files."""
    found = set()
    for parts in (path.split("/") for path in paths if surface.matches(path)):
        folders = ("/".join(parts[:depth]) for depth in range(1, len(parts)))
        found.add(next((f"{each}/" for each in folders if surface.matches(each)), "/".join(parts)))
    return sorted(found, key=lambda place: (place.rstrip("/").count("/"), place))[:MAX_EXAMPLES]
