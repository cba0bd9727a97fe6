"""Makes a temporary checkout run its own code, though the user's tools were installed to run their work tree's."""

import os
import shutil
from collections.abc import Iterable, Mapping
from pathlib import Path

from bot.git.process import outside_any_repository

_SEARCH_PATHS = ("PATH", "PYTHONPATH", "NODE_PATH", "RUBYLIB", "PERL5LIB", "CLASSPATH")
# Cargo trusts timestamps, so a shared build folder can hold the other side's build.
_SHARED_BUILDS = ("CARGO_TARGET_DIR", "CARGO_BUILD_TARGET_DIR", "CARGO_BUILD_BUILD_DIR", "PYTHONPYCACHEPREFIX")
_CACHES = (".cache", ".tmp", ".vite", ".vite-temp", ".vitest")


def environment_for(
    tree: Path | None, root: Path, overrides: Mapping[str, str], packages: Iterable[str]
) -> dict[str, str]:
    """For a command in the checkout at `root`. `tree` is the user's work tree.

    `packages` are the paths of the checkout's Python packages and modules, to be imported in place of installed copies.
    """
    inherited = {**outside_any_repository(), **overrides}
    environment = {name: value for name, value in inherited.items() if name not in _SHARED_BUILDS}
    for name in _SEARCH_PATHS:
        if tree and name in environment:
            entries = environment[name].split(os.pathsep)
            environment[name] = os.pathsep.join(_moved(entry, tree, root) for entry in entries)

    def before(name: str, value: str, separator: str = " ") -> dict[str, str]:
        return {name: separator.join(filter(None, (value, environment.get(name))))}

    return {
        **environment,
        **before("PYTHONPATH", str(Path(__file__).parent / "startup"), os.pathsep),
        # Otherwise one file that cannot be imported on the base stops all the others.
        **before("PYTEST_ADDOPTS", "--continue-on-collection-errors"),
        # Otherwise Go repeats a pass from its cache, and a flake goes unseen.
        **before("GOFLAGS", "-count=1"),
        # The virtual environment may be in the user's tree.
        "PYTHONDONTWRITEBYTECODE": "1",
        "CHECKPOINT_PROVE_TREE": str(tree or root),
        "CHECKPOINT_PROVE_ROOT": str(root),
        "CHECKPOINT_PROVE_PACKAGES": os.pathsep.join(packages),
    }


def _moved(entry: str, tree: Path, root: Path) -> str:
    """A folder that is not committed, such as a virtual environment's, stays where it is."""
    path = Path(os.path.realpath(entry))
    if Path(entry).is_absolute() and path.is_relative_to(tree) and (twin := root / path.relative_to(tree)).exists():
        return str(twin)
    return entry


def tool_folders(tree: Path | None, root: Path, folder: Path) -> list[Path]:
    """Where a project keeps its own Python and its own runners, nearest to `folder` first."""
    places = [place for place in (folder, *folder.parents) if place.is_relative_to(root)]
    places += [tree / place.relative_to(root) for place in places] if tree else []
    pythons = (place / name / "bin" for place in places for name in (".venv", "venv"))
    scripts = (place / "node_modules/.bin" for place in places)
    return [*(path for path in pythons if (path / "pytest").exists()), *filter(Path.is_dir, scripts)]


def link_node_modules(tree: Path, root: Path, packages: Iterable[str], copies: Path | None) -> None:
    """Gives each package of the checkout the user's installed dependencies, or a copy that is kept under `copies`."""
    for package in packages:
        folder = Path(package, "node_modules")
        links = root / folder
        if (tree / folder).is_dir() and links.parent.resolve() == links.parent and not os.path.lexists(links):
            if copies and not (copies / folder).exists():
                shutil.copytree(tree / folder, copies / folder, symlinks=True, ignore=shutil.ignore_patterns(*_CACHES))
            _link_entries(folder, tree, root, copies or tree)


def copy_version_files(tree: Path, root: Path, packages: Iterable[str]) -> None:
    """Installing a Python package often writes one, which is not committed, and without which it cannot be imported."""
    for package in packages:
        for name in ("_version.py", "version.py", "__version__.py"):
            source, copy = tree / package / name, root / package / name
            if source.is_file() and copy.resolve() == copy and not copy.exists():
                copy.write_bytes(source.read_bytes())


def _link_entries(folder: Path, tree: Path, root: Path, installed: Path) -> None:
    """One link to the whole folder would have the tests import the user's workspace packages and write to caches."""
    (root / folder).mkdir(parents=True)
    for entry in (tree / folder).iterdir():
        path = folder / entry.name
        if entry.name.startswith("@") or entry.name == ".bin":
            _link_entries(path, tree, root, installed)
        elif entry.name.startswith(".") and entry.is_file():
            # A package manager's record of what is installed, which it may write again.
            (root / path).write_bytes(entry.read_bytes())
        elif entry.name not in _CACHES:
            real = Path(os.path.realpath(entry))
            inside = real.relative_to(tree) if entry.is_symlink() and real.is_relative_to(tree) else path
            (root / path).symlink_to((installed if "node_modules" in inside.parts else root) / inside)
