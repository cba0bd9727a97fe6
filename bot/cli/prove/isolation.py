"""Makes a temporary checkout run its own code, though the user's tools were installed to run their work tree's."""

import os
import shutil
from pathlib import Path

from bot.git.process import outside_any_repository

_SEARCH_PATHS = ("PATH", "PYTHONPATH", "NODE_PATH", "RUBYLIB", "PERL5LIB", "CLASSPATH")
# Cargo trusts timestamps, so a shared build folder can hold the other side's build.
_SHARED_BUILDS = ("CARGO_TARGET_DIR", "CARGO_BUILD_TARGET_DIR", "CARGO_BUILD_BUILD_DIR", "PYTHONPYCACHEPREFIX")
_CACHES = shutil.ignore_patterns(".cache", ".vite", ".vite-temp", ".vitest")


def environment_for(tree: Path | None, root: Path, *, has_setup: bool) -> dict[str, str]:
    environment = {name: value for name, value in outside_any_repository().items() if name not in _SHARED_BUILDS}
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
        "CHECKPOINT_PROVE_HAS_SETUP": "1" if has_setup else "",
    }


def _moved(entry: str, tree: Path, root: Path) -> str:
    """A folder that is not committed, such as a virtual environment's, stays where it is."""
    path = Path(os.path.realpath(entry))
    if Path(entry).is_absolute() and path.is_relative_to(tree) and (twin := root / path.relative_to(tree)).exists():
        return str(twin)
    return entry


def copy_node_modules(tree: Path, root: Path) -> None:
    """Copies, since through a link the tests would import the user's workspace packages and write to their caches."""
    packages = {root}
    for folder, subfolders, files in os.walk(root):
        subfolders[:] = [name for name in subfolders if name not in (".git", "node_modules")]
        if "package.json" in files:
            packages.add(Path(folder))
    for package in packages:
        source, copy = tree / package.relative_to(root) / "node_modules", package / "node_modules"
        if source.is_dir() and not os.path.lexists(copy):
            shutil.copytree(source, copy, symlinks=True, ignore=_CACHES)
            _relink(source.resolve(), copy, tree, root)


def _relink(source: Path, copy: Path, tree: Path, root: Path) -> None:
    """Points each link that led into the user's tree at the same place in the checkout."""
    for folder, subfolders, files in os.walk(copy):
        for link in (path for name in (*subfolders, *files) if (path := Path(folder, name)).is_symlink()):
            target = Path(os.path.realpath(source / link.relative_to(copy)))
            if target.is_relative_to(source):
                target = copy / target.relative_to(source)
            elif target.is_relative_to(tree):
                target = root / target.relative_to(tree)
            link.unlink()
            link.symlink_to(target)
