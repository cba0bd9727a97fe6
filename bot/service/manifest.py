"""The GitHub App's manifest: the permissions and events that Checkpoint needs."""

from pathlib import Path
from typing import Any

import yaml

from bot.github.deploys import EVENT, PERMISSION

_PACKAGE = Path(__file__).parent.parent


def read_manifest(*, deploys: bool = False) -> dict[str, Any]:
    """A wheel holds `app.yml` inside the package, and a checkout beside it. Guarding `deploys` is optional."""
    packaged = _PACKAGE / "app.yml"
    path = packaged if packaged.exists() else _PACKAGE.parent / "app.yml"
    manifest: dict[str, Any] = yaml.safe_load(path.read_text("utf-8"))
    if deploys:
        manifest["default_permissions"][PERMISSION] = "write"
        manifest["default_events"].append(EVENT)
    return manifest
