"""The base class of every provider that works on a Linux host.

This package runs on the host, with only Python and the base system. A provider subclasses `HostProvider`, or
`DaemonProvider` if a systemd service reads its files, and implements the methods of `HostTool` in tool.py. state.py
stores what each cluster asked for. The other files are plumbing, one for each job: commands, packages, systemd, the
network, files, includes, the lock, and openings in the host's firewall.
"""

from __future__ import annotations

import socket
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from fnmatch import fnmatch
from functools import cached_property
from typing import ClassVar, cast

from .._core import placements
from .._core.changes import AnyItem, Changes
from .._core.checks import on_host
from .._core.dependencies import Dependency
from .._core.findings import Finding, FindingError
from .._core.options import HostOptions
from .._core.ownership import OwnershipMarker
from .._core.provider import Provider
from .._core.results import HostFacts
from . import commands, files, items, network, packages, preconditions
from .files import Edits
from .items import ACTIVE, INTERRUPTED, FileItem, IncludeItem, OpeningItem, PackageItem, ServiceItem, StateItem
from .lock import errors_as_findings, host_lock
from .lost_state import LostState
from .plain_values import require_plain
from .state import (
    FORMER_FOLDER,
    ClusterState,
    StateKey,
    StateStore,
    StateT,
    placements_on_this_host,
    stored_on_this_host,
)
from .tool import HostTool

BOOT_ID = "/proc/sys/kernel/random/boot_id"


class HostProvider(HostTool[StateT], Provider):
    """Reconciles one tool on one host, for one section of one cluster.

    It takes the host's lock, reads the stored states, and compares the files on the host with those that the subclass
    renders. To apply the changes it installs packages, has the files checked, stores the state, and activates the
    files. If that fails, it restores the old files and the old state.
    """

    params: HostOptions
    store: StateStore[StateT]
    wanted: StateT | None  # this cluster's state after the run; None in a teardown, and during `desired_state`
    housekeeping_kinds: ClassVar[tuple[str, ...]] = (
        FileItem.kind,
        IncludeItem.kind,
        ServiceItem.kind,
        OpeningItem.kind,
    )
    _lost: LostState

    # What a subclass uses.

    @property
    def host(self) -> str:
        """Return the host's name in the inventory, or its own name in a direct call of the module."""
        return self.params.get("inventory_name") or socket.gethostname()

    @cached_property
    def addresses(self) -> network.Addresses:
        """Return the host's addresses as they were before any write. Use them only to compare and review."""
        return network.addresses_on()

    def addresses_on(self, networks: Iterable[str]) -> network.Addresses:
        return network.only_on(networks, self.addresses)

    def has_address(self, address: str) -> bool:
        return any(str(own.ip) == address for own in self.addresses)

    @property
    def stored(self) -> StateT | None:
        """Return this cluster's state from before the run."""
        return self.store.own

    @property
    def all_states(self) -> list[ClusterState]:
        """Return the states that the tool must serve after this run, of every cluster and section."""
        states = dict(self.store.others)
        if self.wanted:
            states[self.store.key] = self.wanted
        return [states[key] for key in sorted(states, key=str)]

    @property
    def section_states(self) -> list[StateT]:
        """Return the states of this section that the tool must serve after this run, of every cluster."""
        return [cast(StateT, state) for state in self.all_states if state["section"] == self.section]

    @property
    def other_states(self) -> list[StateT]:
        """Return the other clusters' states of this section."""
        return [cast(StateT, state) for state in self.store.others.values() if state["section"] == self.section]

    def report_conflict_with(self, cluster: str, finding: Finding) -> None:
        """Report that another cluster of this collection is in the way on this host."""
        self.remember_owner(str(OwnershipMarker(cluster)))
        self.report(finding)

    def require_accepted(self, result: commands.CommandResult, stage: str = "") -> None:
        """Raise FindingError if a checker has rejected the files. `stage` is the prefix from `files.staged`."""
        if result.ok:
            return
        # Lines that name a file say what is wrong. The others may quote someone's key.
        lines = (result.errors + result.output).splitlines()
        causes = [line for line in lines if stage in line] or lines[-1:]
        with_real_paths = " ".join(causes[:3]).replace(stage, "")
        error = " ".join(with_real_paths.split())[: commands.LONGEST_REASON].rstrip(".")
        raise FindingError(
            on_host.FILES_REJECTED.about(self.host, section=self.section, program=result.program, error=error)
        )

    def missing_packages(self) -> list[str]:
        """Return the packages to install. After an interrupted installation, that is all of them."""
        required = self.required_packages()
        if self.store.is_unfinished and packages.is_install_interrupted():
            return list(required.values())
        return [package for program, package in required.items() if not commands.exists(program)]

    # Reading and comparing.

    @contextmanager
    def session(self) -> Iterator[None]:
        """Hold the host's lock. A preview takes it too, or it would read what another run has half done."""
        with host_lock(self.host, self.section), errors_as_findings(self.host, self.section):
            yield

    def current_items(self) -> Iterator[AnyItem]:
        require_plain(self.params, free_text=self.free_text)
        self.wanted = None
        self.read_state()
        self._report_facts()
        if self.present:
            self.wanted = self._with_placements(self.desired_state())
        self.findings += self._lost.findings(self.host, self.wanted)
        has_state = bool(self.stored) or self._lost.is_own_lost or self.store.is_unfinished
        if has_state:
            yield self._current_state_item()
        if self._lost.blocks_files:
            return
        if has_state:
            yield self._current_service_item()
        required = self.required_packages()
        if required:
            missing = self.missing_packages()
            yield from (PackageItem(name, "", stays=True) for name in required.values() if name not in missing)
        yield from items.existing_files(self.file_patterns(), self.marker)
        yield from items.existing_includes(self.unmanaged_files())
        yield from self.current_live_items()

    def read_state(self) -> None:
        """Read the tool's state files, as they will be once the earlier sections of this run have written."""
        self.store = StateStore(self.tool, StateKey(self.marker.owner, self.section))
        served = set(self.served_clusters())
        for earlier in self._earlier_on_this_tool:
            self.store.assume(earlier.store.key, earlier.wanted)
            served.discard(earlier.store.key)
        self._lost = LostState(self.store, served)

    def _report_facts(self) -> None:
        if self.stored:
            for node, role in self.stored["roles"].items():
                self.remember_role(role, [node])
        self.facts["host"] = HostFacts(
            boot_id=(files.read(BOOT_ID) or "").strip(),
            addresses=sorted(str(address.ip) for address in self.addresses),
            stored=stored_on_this_host(),
            placements=placements_on_this_host(self.marker.owner),
        )

    def _with_placements(self, state: StateT) -> StateT:
        """Add where the cluster has objects. A direct call of the module keeps what a run has stored."""
        stored: ClusterState | None = self.stored
        known = stored.get("placements", []) if stored else []
        update = self.params.get("placements")
        if update:
            known = placements.updated(known, update)
        if known:
            state["placements"] = known
        return state

    def _current_state_item(self) -> StateItem:
        value: ClusterState | str = self.stored or "lost"
        if self.stored and self.store.needs_moving:
            value = f"in {FORMER_FOLDER}"
        return StateItem(str(self.store.path), value, self.stored, is_bookkeeping=True)

    def _current_service_item(self) -> ServiceItem:
        if self.store.is_unfinished:
            return ServiceItem(self.tool, INTERRUPTED, is_bookkeeping=True)
        drift = self.drift() if self.present else None
        return ServiceItem(self.tool, drift or ACTIVE)

    def desired_items(self) -> Iterator[AnyItem]:
        if self.wanted:
            yield StateItem(str(self.store.path), self.wanted, self.wanted, is_bookkeeping=True)
        if self._lost.blocks_files:
            return
        if self.wanted:
            yield from (PackageItem(name, "", stays=True) for name in self.required_packages().values())
            yield ServiceItem(self.tool, ACTIVE)
        if self.all_states:
            yield from (FileItem(path, text) for path, text in self.render().items())
            yield from items.desired_includes(self.includes())
        yield from self.desired_live_items()

    def dependencies(self, item: AnyItem) -> Iterable[Dependency]:
        if isinstance(item, StateItem) and item.handle:
            return self.dependencies_in(cast(StateT, item.handle))
        return ()

    @property
    def _earlier_on_this_tool(self) -> list[HostProvider[ClusterState]]:
        on_this_host = [other for other in self.earlier_providers if isinstance(other, HostProvider)]
        return [other for other in on_this_host if other.tool == self.tool]

    @property
    def _planned_earlier(self) -> Changes:
        return Changes(change for other in self._earlier_on_this_tool for change in other.planned)

    def earlier_changes(self) -> Changes:
        """Return the earlier sections' changes to the packages and files that they share with this one."""
        shared = Changes()
        for change in self._planned_earlier:
            is_shared_file = any(fnmatch(change.item.name, pattern) for pattern in self.file_patterns())
            if is_shared_file or isinstance(change.item, PackageItem):
                shared.append(change)
        return shared

    def review(self, changes: Changes) -> None:
        if not changes:
            return
        edits = items.edits_for(changes)
        if edits and self.wanted and self._lost.is_served_without_state:
            self.report_disruption(
                on_host.CHANGE_WITHOUT_STATE.about(self.host, section=self.section, tool=self.tool, paths=list(edits))
            )
        errors = preconditions.for_writing([*edits, str(self.store.path)], self.host, self.section)
        if errors:
            self.findings += errors
        elif changes.of(PackageItem):
            missing = self.missing_packages()
            self.findings += preconditions.for_installing(missing, self.host, self.section, self.package_not_found)
        elif edits and not self.missing_packages():
            self.check_files({**items.edits_for(self._planned_earlier), **edits})

    # Writing.

    def apply(self, changes: Changes) -> None:
        edits = items.edits_for(changes)
        self.store.begin()
        if changes.of(PackageItem):
            self._install_and_check(edits)
        interim = None
        if self.wanted:
            interim = self.interim_state(self.wanted)
            self.store.save(interim)
        is_only_state = all(isinstance(change.item, StateItem) for change in changes)
        if not is_only_state and not self._lost.blocks_files:
            self._activate_or_roll_back(edits, changes)
        if not self.wanted or self.wanted != interim:
            self.store.save(self.wanted)
        # A run that may not touch the files cannot complete what an interrupted one began.
        if not (self._lost.blocks_files and self.store.is_unfinished):
            self.store.finish()

    def _install_and_check(self, edits: Edits) -> None:
        """Install the packages, and then check the files. On a first run the checker is not there any earlier."""
        try:
            self.install(self.missing_packages())
            self.check_files(edits)
        except FindingError:
            if not self.store.is_unfinished:
                self.store.finish()
            raise

    def _activate_or_roll_back(self, edits: Edits, changes: Changes) -> None:
        old_files = {path: files.read(path) for path in reversed(list(edits))}
        try:
            with self.guarding_others(), errors_as_findings(self.host, self.section):
                self.activate(edits, changes)
        except FindingError as failure:
            self.findings.append(failure.finding)
            check = on_host.ROLLED_BACK if self._roll_back(old_files) else on_host.ROLLBACK_FAILED
            raise FindingError(check.about(self.host, section=self.section, tool=self.tool)) from None

    def _roll_back(self, old_files: Edits) -> bool:
        """Restore the old files and the old state. Return False if the tool does not start with those either."""
        self.wanted = self.stored
        try:
            self.activate({path: text for path, text in old_files.items() if text != files.read(path)}, Changes())
        except FindingError:
            return False
        self.store.save(self.stored)
        self.store.finish()
        return True
