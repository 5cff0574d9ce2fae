"""What a provider on a host says about its tool. `HostProvider` does the work from that."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import ClassVar, Generic

from .._core.changes import AnyItem, Changes
from .._core.checks import on_host
from .._core.dependencies import Dependency
from .._core.findings import Check
from . import files, packages
from .files import Edits
from .includes import Include
from .state import StateKey, StateT


class HostTool(ABC, Generic[StateT]):
    """The methods that a provider on a host implements. Only the first three are required.

    The provider turns its options into a state, and renders files from the states of all clusters on the host. The
    other methods add packages, includes, a checker, and settings of the running system.
    """

    tool: ClassVar[str]  # names the folder of the state files, which the tool's sections share
    free_text: ClassVar[tuple[str, ...]] = ()  # options that are quoted where they are written
    package_not_found: ClassVar[Check] = on_host.PACKAGE_NOT_FOUND  # a replacement takes the same fields

    @abstractmethod
    def desired_state(self) -> StateT:
        """Return what this cluster asks of the host, and report what is in the way. A teardown does not call this."""

    @abstractmethod
    def render(self) -> Mapping[str, str]:
        """Return the text of each file by its path: this cluster's unless it is leaving, and the shared ones."""

    @abstractmethod
    def file_patterns(self) -> Sequence[str]:
        """Return glob patterns that match every path that `render` may have returned in any run for this cluster."""

    def required_packages(self) -> Mapping[str, str]:
        """Return each package's name, by a program whose presence shows that it is installed."""
        return {}

    def includes(self) -> Sequence[Include]:
        """Return the lines that unmanaged files need, so that the tool reads the files of all clusters."""
        return ()

    def unmanaged_files(self) -> Iterable[str]:
        """Return the paths of the unmanaged files that may hold an include of ours."""
        return ()

    def served_clusters(self) -> Iterable[StateKey]:
        """Return each cluster and section that our files on the host serve now, this one included.

        A tool with files that clusters share must implement this. Those files are not rewritten while they serve
        another cluster whose state is lost.
        """
        return ()

    def dependencies_in(self, state: StateT) -> Iterable[Dependency]:
        """Return what nodes and clients get from a state. Files that were edited by hand play no part in that."""
        return ()

    def current_live_items(self) -> Iterable[AnyItem]:
        """Return the items that are in the running system and not in files, such as kernel settings or leases."""
        return ()

    def desired_live_items(self) -> Iterable[AnyItem]:
        """Return the items that the running system should have. `activate` writes them."""
        return ()

    def drift(self) -> str | None:
        """Return a few words on how the running system differs from the files, or None if it does not."""
        return None

    def check_files(self, edits: Edits) -> None:
        """Have the tool's own checker read the files as they would be, and pass its result to `require_accepted`."""

    def interim_state(self, state: StateT) -> StateT:
        """Return what to store until the change is complete, for the run that takes over after an interruption."""
        return state

    def install(self, missing: list[str]) -> None:
        packages.install(missing)

    def guarding_others(self) -> AbstractContextManager[object]:
        """Return a context to hold around `activate`. It raises FindingError at its end if others were harmed."""
        return nullcontext()

    def activate(self, edits: Edits, changes: Changes) -> None:
        """Write the files and make the running system follow them, or raise FindingError.

        After a failure this is called again, with the old files and no changes.
        """
        for path, text in edits.items():
            files.write(path, text)
