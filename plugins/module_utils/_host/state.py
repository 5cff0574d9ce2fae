"""The state that a host stores for each tool. Every later release must read these files and each of their keys.

    /etc/day0/state/<tool>/<cluster>.<section>.json        what that cluster asked for: a `ClusterState`
    /etc/day0/state/<tool>/<cluster>.<section>.unfinished  exists while a change is under way
    /etc/day0/state/<tool>/host.json                       how we found the host: a `HostState`

The state is the one source of truth: configuration files are made from it, and never parsed back. It lies in /etc with
those files, so a backup, a restore or a reset of /var treats both alike.

Earlier releases kept the same files in /var/lib/day0. They are read there until their cluster's next run moves them.
"""

from __future__ import annotations

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any, Generic, NamedTuple, TypedDict, TypeVar, cast

from .._core.checks import common
from .._core.findings import FindingError
from .._core.ownership import FORMAT, SHARED, OwnershipMarker
from .._core.placements import Placement
from . import files

FOLDER = Path("/etc/day0/state")
FORMER_FOLDER = Path("/var/lib/day0")
HOST_FILE = "host.json"


class UnitState(TypedDict):
    active: bool
    enabled: bool


class HostState(TypedDict, total=False):
    """How we found the host, which the last cluster to leave must restore."""

    units: dict[str, UnitState]  # each packaged service, before we first touched it
    used: list[str]  # the packaged services that we have started
    opened: list[list[str]]  # the openings that we made


class _RequiredClusterState(TypedDict):
    cluster: str
    section: str
    roles: dict[str, str]


class ClusterState(_RequiredClusterState, total=False):
    """What one cluster asks of one tool. Each section has a subclass with its own keys."""

    openings: list[list[str]]
    placements: list[Placement]  # of every section, so that a run with a new output folder still finds them


StateT = TypeVar("StateT", bound=ClusterState)


class StateKey(NamedTuple):
    """Identifies one state among those of a tool."""

    owner: str  # the cluster, as its ownership marker spells it
    section: str

    def __str__(self) -> str:
        return f"{self.owner}.{self.section}"


class StateStore(Generic[StateT]):
    """The state files of one tool, as one section of one cluster sees them. They are read once, at the start."""

    def __init__(self, tool: str, key: StateKey) -> None:
        self.tool = tool
        self.key = key
        self.path = FOLDER / tool / f"{key}.json"
        self.host = cast(HostState, _read(tool, HOST_FILE) or {})
        self.others: dict[StateKey, ClusterState] = {}  # of any section, since one tool may serve several
        self.damaged: set[StateKey] = set()
        for stored_key in _stored_keys(tool):
            state = _read(tool, f"{stored_key}.json")
            if state is None:
                self.damaged.add(stored_key)
            else:
                self.others[stored_key] = cast(ClusterState, state)
        self.own = cast("StateT | None", self.others.pop(key, None))
        self._unfinished_file = f"{key}.unfinished"
        self.is_unfinished = any(path.exists() for path in _places(tool, self._unfinished_file))
        self.needs_moving = (FORMER_FOLDER / tool / self.path.name).exists()

    @property
    def damaged_others(self) -> set[StateKey]:
        return self.damaged - {self.key}

    def without_state(self, keys: Iterable[StateKey]) -> set[StateKey]:
        """Return those of the keys whose state is missing or damaged."""
        missing = set(keys) - set(self.others)
        return missing - {self.key} if self.own else missing

    def assume(self, key: StateKey, state: ClusterState | None) -> None:
        """Take another section's state to be what it will be once that section has written. Previews need this."""
        self.others.pop(key, None)
        self.damaged.discard(key)
        if state:
            self.others[key] = state

    def begin(self) -> None:
        """Record that a change is under way, after moving this cluster's files out of the former folder."""
        for name in (HOST_FILE, self._unfinished_file, self.path.name):
            _move_from_former_folder(self.tool, name)
        self.save_host()
        files.write(self.path.with_name(self._unfinished_file), "")

    def save_host(self) -> None:
        files.write(self.path.with_name(HOST_FILE), _as_text(self.host, SHARED))

    def save(self, state: StateT | None) -> None:
        """Store this cluster's state, or remove it."""
        files.write(self.path, None if state is None else _as_text(state, OwnershipMarker(self.key.owner)))

    def finish(self) -> None:
        """Record that the change is complete. The last cluster to leave removes the tool's folder."""
        if not self.others and not self.damaged_others and not self.path.exists():
            files.write(self.path.with_name(HOST_FILE), None)
        files.write(self.path.with_name(self._unfinished_file), None)


def is_any_change_unfinished() -> bool:
    """Return True if a run for any cluster and tool was interrupted on this host."""
    return bool(_find("*/*.unfinished"))


def stored_on_this_host() -> list[tuple[str, str, str]]:
    """Return the cluster, the section and the tool of every state on this host."""
    tools = sorted({folder.name for folder in _find("*")})
    return [(key.owner, key.section, tool) for tool in tools for key in _stored_keys(tool)]


def placements_on_this_host(owner: str) -> list[Placement]:
    """Return the placements that any of a cluster's states on this host holds."""
    found: list[Placement] = []
    for stored_owner, section, tool in stored_on_this_host():
        if stored_owner == owner:
            state = _read(tool, f"{owner}.{section}.json") or {}
            found += [placement for placement in state.get("placements", ()) if placement not in found]
    return found


def _find(pattern: str) -> list[Path]:
    return [*FORMER_FOLDER.glob(pattern), *FOLDER.glob(pattern)]


def _stored_keys(tool: str) -> list[StateKey]:
    keys = set()
    for path in _find(f"{tool}/*.*.json"):
        owner, __, section = path.stem.rpartition(".")
        keys.add(StateKey(owner, section))
    return sorted(keys, key=str)


def _places(tool: str, name: str) -> tuple[Path, Path]:
    """Return a file's former path and its present one.

    If both exist, the former counts. We remove it before we change the state, so only an earlier release can have
    made the two differ.
    """
    return FORMER_FOLDER / tool / name, FOLDER / tool / name


def _move_from_former_folder(tool: str, name: str) -> None:
    """Copy and then remove, so that an interruption loses nothing. A damaged file never replaces another."""
    former, present = _places(tool, name)
    text = files.read(former)
    if text is None:
        return
    if _parse(former) is not None or not present.exists():
        files.write(present, text)
    files.write(former, None)


def _read(tool: str, name: str) -> dict[str, Any] | None:
    for path in _places(tool, name):
        state = _parse(path)
        if state is not None:
            return state
    return None


def _parse(path: Path) -> dict[str, Any] | None:
    """Return the state in a file, or None if the file is missing or damaged."""
    try:
        state: dict[str, Any] = json.loads(files.read(path) or "")
        version = int(state.pop("format"))
    except (ValueError, KeyError, TypeError, AttributeError):
        return None
    if version > FORMAT:
        raise FindingError(common.NEWER_FORMAT.about(path))
    state.pop("marker", None)
    return state


def _as_text(state: ClusterState | HostState, marker: OwnershipMarker) -> str:
    return json.dumps({"format": FORMAT, "marker": str(marker), **state}, indent=1, sort_keys=True) + "\n"
