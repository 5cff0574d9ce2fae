"""Makes the part `run` of report.json, which says which run a report belongs to."""

from __future__ import annotations

import getpass
import json
import os
import uuid
from datetime import datetime, timezone
from pathlib import Path

import yaml

from .report import RunInfo

COLLECTION = Path(__file__).parents[3]


def start_of_run(description: str | None) -> RunInfo:
    """Return the details of a run that starts now. `description` is the path of its file."""
    return RunInfo(
        id=str(uuid.uuid4()), started=_now(), finished=None, version=_version(), user=_user(), description=description
    )


def finished(info: RunInfo) -> RunInfo:
    """Return the details of a run that ends now."""
    return {**info, "finished": _now()}


def _now() -> str:
    return datetime.now(timezone.utc).isoformat(timespec="seconds")


def _user() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):  # a container may run under a user id that has no name
        return str(os.getuid())


def _version() -> str:
    """Return the collection's version. An installed collection has it in MANIFEST.json, and a clone in galaxy.yml."""
    manifest = COLLECTION / "MANIFEST.json"
    if manifest.exists():
        return str(json.loads(manifest.read_bytes())["collection_info"]["version"])
    return str(yaml.safe_load((COLLECTION / "galaxy.yml").read_bytes())["version"])
