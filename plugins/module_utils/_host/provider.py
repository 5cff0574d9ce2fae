"""The frame of every provider that works on a host: files of our own, checked before they go live, and undone if
they do not work."""

from __future__ import annotations

import fcntl
import glob
import os
import re
import socket
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from fnmatch import fnmatch
from functools import cached_property
from typing import ClassVar, Generic, cast

from .._core import placements
from .._core.arguments import CommonArguments
from .._core.changes import AnyItem, Changes, UntypedItem
from .._core.dependencies import Dependency
from .._core.findings import FindingError, format_list
from .._core.ownership import SHARED, OwnershipMarker
from .._core.placements import PlacementUpdate
from .._core.provider import Provider
from .._core.results import HostFacts
from .._dhcp.firmware import FIRMWARES
from . import files, includes, system
from .entries import Entry, EntryT
from .files import Edits
from .includes import Include
from .state import StateStore, placements_on_this_host, stored_on_this_host

PACKAGE, LEDGER, FILE, INCLUDE, SERVICE = "package", "record of ownership", "file", "include in", "service"
OPENING, LEASE = "opening", "stale lease"
IN_FORCE, INTERRUPTED = "in force", "interrupted"
LOCK, LOCK_SECONDS = "/run/day0.lock", 300
# Options go into daemons' files as they are, so they are held to characters that none of those gives a meaning.
PLAIN_WORD = re.compile(r"[\w.:/@+=~*-]*", re.ASCII)
PLAIN_TEXT = re.compile(r"[ !#-\[\]-~]*")
PLAIN_URL = re.compile(r"[\w.:/@+=~?&%${}-]*", re.ASCII)
BOOT_FILES = ("boot_file", *FIRMWARES)
# A reason is cleaned where it is written. The others never reach a daemon's files.
UNCHECKED_OPTIONS = ("reason", "inventory_name", "placements")
BOOT_ID = "/proc/sys/kernel/random/boot_id"


class HostOptions(CommonArguments, total=False):
    # These are not options of the modules. Only the collection's own runs pass them.
    inventory_name: str
    placements: PlacementUpdate | None


class HostProvider(Provider, Generic[EntryT]):
    params: HostOptions
    ledger: StateStore[EntryT]
    entry: EntryT | None  # what this cluster asks for in this run; None when it is leaving
    tool: ClassVar[str]
    housekeeping_kinds: ClassVar[tuple[str, ...]] = (FILE, INCLUDE, SERVICE, OPENING, LEASE)
    free_text: ClassVar[tuple[str, ...]] = ()  # options that are quoted where they are written
    where_packages_are = "enable the repository that has it"  # advice, for when dnf finds none

    # What a provider says about itself.

    def request(self) -> EntryT:
        """What this cluster asks of the host. It is stored, and the files are made from it."""
        raise NotImplementedError

    def render(self) -> Mapping[str, str]:
        """This cluster's files when it is present, and the files that `all_tenants` share."""
        raise NotImplementedError

    def patterns(self) -> Sequence[str]:
        """Where those files may lie."""
        raise NotImplementedError

    def packages(self) -> Mapping[str, str]:
        """By a program that each one provides."""
        return {}

    def includes(self) -> Sequence[Include]:
        """Those that `all_tenants` need."""
        return ()

    def sites_files(self) -> Iterable[str]:
        """Those that may have an include of ours."""
        return ()

    def recover(self) -> None:
        """Give the ledger what the files that clusters share say, in case it has lost it."""

    def dependencies_in(self, entry: EntryT) -> Iterable[Dependency]:
        """Return what nodes and clients get from an entry. Files that were edited by hand play no part in that."""
        return ()

    def watching(self) -> AbstractContextManager[object]:
        """Held around `switch`. It raises a Refusal at its end if the switch has harmed someone else."""
        return nullcontext()

    def check(self, edits: Edits) -> None:
        """Have the daemon's own checker read the files as they would be."""

    def shortfall(self) -> str | None:
        """How the running system differs from the files, if it does."""
        return None

    def while_changing(self, entry: EntryT) -> EntryT:
        """What is stored until the change is complete, for a run that has to take over."""
        return entry

    def install(self, packages: list[str]) -> None:
        system.install(packages)

    def switch(self, edits: Edits, changes: Changes) -> None:
        """Make the edits and put them in force, for `all_tenants`. Raise a Refusal if that fails."""
        for path, text in edits.items():
            files.write(path, text)

    # The frame.

    @contextmanager
    def session(self) -> Iterator[None]:
        """A preview takes the lock too, or it would read what another run has half done."""
        if os.geteuid() != 0:
            raise self.refusal("privileges", self.host, "this needs root", "connect as root, or as a user who may sudo")
        with open(LOCK, "w") as lock:
            deadline = time.monotonic() + LOCK_SECONDS
            while not _try_lock(lock.fileno()):
                if time.monotonic() > deadline:
                    message = "another run is still changing this host"
                    raise self.refusal("busy", self.host, message, "run again after it")
                time.sleep(0.2)
            try:
                with self._naming_the_file():
                    yield
            except system.CommandFailed as failure:
                raise FindingError(failure.finding.code, self.host, str(failure), failure.finding.fix) from None

    @contextmanager
    def _naming_the_file(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            message = f"{error.filename}: {error.strerror}" if error.filename else str(error.strerror)
            raise self.refusal("write", self.host, message, "correct that, then run again") from None

    @property
    def host(self) -> str:
        """As the inventory names it, where the caller says."""
        return self.params.get("inventory_name") or socket.gethostname()

    @cached_property
    def addresses(self) -> system.Addresses:
        """The host's own, as they were before any write. Only comparing and reviewing may rely on them."""
        return system.addresses_on()

    def addresses_on(self, networks: Iterable[str]) -> system.Addresses:
        return system.only_on(networks, self.addresses)

    def has_address(self, address: str) -> bool:
        return any(str(own.ip) == address for own in self.addresses)

    @property
    def all_tenants(self) -> list[Entry]:
        """The entries that this tool must serve after this run, of every cluster and section."""
        entries = dict(self.ledger.others)
        if self.entry:
            entries[self.ledger.tenant] = self.entry
        return [entries[name] for name in sorted(entries)]

    @property
    def tenants(self) -> list[EntryT]:
        """Those of this section."""
        return self._of_this_section(self.all_tenants)

    @property
    def other_tenants(self) -> list[EntryT]:
        """The other clusters' entries of this section."""
        return self._of_this_section(self.ledger.others.values())

    def _of_this_section(self, entries: Iterable[Entry]) -> list[EntryT]:
        return [cast(EntryT, entry) for entry in entries if entry["section"] == self.section]

    def current_items(self) -> Iterator[AnyItem]:
        self._require_plain_options(self.params, "")
        self.ledger = StateStore(self.tool, f"{self.marker.owner}.{self.section}")
        self.recover()
        for other in self._previewed_on_this_tool:
            self.ledger.foresee(other.ledger.tenant, other.entry)
        stored = self.ledger.entry
        for node, role in (stored["roles"] if stored else {}).items():
            self.remember_role(role, [node])
        self.facts["host"] = HostFacts(
            boot_id=(files.read(BOOT_ID) or "").strip(),
            addresses=sorted(str(address.ip) for address in self.addresses),
            stored=stored_on_this_host(),
            placements=placements_on_this_host(self.marker.owner),
        )
        self._report_lost_records()
        self.entry = None  # `request` may already ask for the tenants
        if self.present:
            self.entry = self._with_placements(self.request())
        if packages := self.packages():
            missing = self.missing()
            yield from (UntypedItem(PACKAGE, name, stays=True) for name in packages.values() if name not in missing)
        is_lost = self.ledger.tenant in self.ledger.lost
        if stored or is_lost or self.ledger.is_unfinished:
            yield UntypedItem(LEDGER, str(self.ledger.path), "lost" if is_lost else stored, stored, is_bookkeeping=True)
            state = self._service_state()
            yield UntypedItem(SERVICE, self.tool, state, is_bookkeeping=state == INTERRUPTED)
        yield from self._files_found()
        for path in self.sites_files():
            if lines := includes.lines_in(path):
                yield UntypedItem(INCLUDE, path, sorted(lines))

    def _with_placements(self, entry: EntryT) -> EntryT:
        """Add where the cluster has objects. A direct call of the module keeps what a run has stored."""
        stored: Entry | None = self.ledger.entry
        known = stored.get("placements", []) if stored else []
        update = self.params.get("placements")
        if update:
            known = placements.updated(known, update)
        if known:
            entry["placements"] = known
        return entry

    def dependencies(self, item: AnyItem) -> Iterable[Dependency]:
        return self.dependencies_in(item.handle) if item.kind == LEDGER and item.handle else ()

    def conflict_with(self, cluster: str, message: str, fix: str) -> None:
        """Report that another cluster of this collection is in the way on this host."""
        self.remember_owner(str(OwnershipMarker(cluster)))
        self.fault("conflict", self.host, message, fix)

    def _report_lost_records(self) -> None:
        if lost := self.ledger.lost_others:
            paths = format_list(self.ledger.folder / f"{tenant}.json" for tenant in lost)
            message = f"our record {paths} is lost or damaged; what is served stays"
            self.warn("record", self.host, message, "run provision for each such cluster, which writes it again")

    @property
    def _previewed_on_this_tool(self) -> list[HostProvider[Entry]]:
        return [
            other for other in self.earlier_providers if isinstance(other, HostProvider) and other.tool == self.tool
        ]

    @property
    def _planned_before_us(self) -> Changes:
        return Changes(change for other in self._previewed_on_this_tool for change in other.planned)

    def earlier_changes(self) -> Changes:
        """To what the sections share."""

        def is_shared(item: AnyItem) -> bool:
            return item.kind == PACKAGE or any(fnmatch(item.name, pattern) for pattern in self.patterns())

        return Changes(change for change in self._planned_before_us if is_shared(change.item))

    def _service_state(self) -> str:
        if self.ledger.is_unfinished:
            return INTERRUPTED
        if self.present and (shortfall := self.shortfall()):
            return shortfall
        return IN_FORCE

    def _files_found(self) -> Iterator[AnyItem]:
        paths = {path for pattern in self.patterns() for path in glob.glob(pattern)}
        for path in sorted(paths):
            text = files.read(path) or ""
            heading = files.first_comment(text)
            if self.marker.owns(heading) or SHARED.owns(heading):
                yield UntypedItem(FILE, path, text)
            else:
                yield UntypedItem(FILE, path, "\n", owned=False)  # someone else's text is never shown

    def missing(self) -> list[str]:
        if self.ledger.is_unfinished and system.is_install_interrupted():
            return list(self.packages().values())
        return [package for program, package in self.packages().items() if not system.has(program)]

    def _require_plain_options(self, value: object, key: str) -> None:
        if key in UNCHECKED_OPTIONS:
            return
        if isinstance(value, Mapping):
            for name, inner in value.items():
                self._require_plain_options(name, "")
                self._require_plain_options(inner, key if key in self.free_text else name)
        elif isinstance(value, list):
            for inner in value:
                self._require_plain_options(inner, key)
        elif isinstance(value, str):
            allowed = PLAIN_TEXT if key in self.free_text else PLAIN_URL if key in BOOT_FILES else PLAIN_WORD
            if not allowed.fullmatch(value):
                raise FindingError(
                    "input.value", key, "it holds characters that a config file cannot take", "remove them"
                )

    def desired_items(self) -> Iterator[AnyItem]:
        if self.entry:
            yield from (UntypedItem(PACKAGE, name, stays=True) for name in self.packages().values())
            yield UntypedItem(LEDGER, str(self.ledger.path), self.entry, self.entry, is_bookkeeping=True)
            yield UntypedItem(SERVICE, self.tool, IN_FORCE)
        if self.all_tenants:
            yield from (UntypedItem(FILE, path, text) for path, text in self.render().items())
            by_path: dict[str, list[Include]] = {}
            for include in self.includes():
                by_path.setdefault(include.path, []).append(include)
            for path, needed in by_path.items():
                yield UntypedItem(INCLUDE, path, sorted(include.line for include in needed), needed)

    def review(self, changes: Changes) -> None:
        edits = self._edits(changes)
        paths = [*edits, str(self.ledger.path)] if changes else []
        if obstacles := dict.fromkeys(filter(None, map(files.obstacle_to_writing, paths))):
            self.fault("write", self.host, format_list(obstacles), "correct that, then run again")
        elif changes.of(PACKAGE):
            self._require_installable()
        elif edits and not self.missing():
            self.check({**self._edits(self._planned_before_us), **edits})

    def _require_installable(self) -> None:
        missing = list(dict.fromkeys(self.missing()))
        lacks = f"it lacks {format_list(missing)}"
        if not system.has("apt-get" if system.is_debian() else "dnf"):
            self.fault("package", self.host, f"{lacks}, and has neither apt-get nor dnf", "install that first")
        elif not self.ledger.is_any_unfinished() and system.is_install_interrupted():
            fix = "let it end, or finish it with `dpkg --configure -a`"
            self.fault("package", self.host, f"{lacks}, and someone else's installation is unfinished", fix)
        for package in missing:
            if reason := system.why_not_offered(package):
                message = f"it lacks {package}, and dnf does not find it ({reason})"
                self.fault("package", self.host, message, self.where_packages_are)

    def _edits(self, changes: Changes) -> Edits:
        """New files first and old ones last, so that no include ever names a file that is not there."""
        edits: dict[str, str | None] = {}
        for change in changes.of(FILE, "create", "update"):
            edits[change.item.name] = change.item.value
        for change in changes.of(INCLUDE):
            needed = change.after.handle if change.after else ()
            edits[change.item.name] = includes.with_only(needed, files.read(change.item.name) or "")
        for change in changes.of(FILE, "delete"):
            edits[change.item.name] = None
        return edits

    def apply(self, changes: Changes) -> None:
        ledger, edits = self.ledger, self._edits(changes)
        ledger.begin()
        if changes.of(PACKAGE):
            self._install_and_check(edits)
        interim = None
        if self.entry:
            interim = self.while_changing(self.entry)
            ledger.save(interim)
        if any(change.item.kind != LEDGER for change in changes):
            self._switch_or_undo(edits, changes)
        if not self.entry or self.entry != interim:
            ledger.save(self.entry)
        ledger.finish()

    def _install_and_check(self, edits: Edits) -> None:
        """The checker comes with the package, so on a first run it cannot be asked any earlier."""
        try:
            self.install(self.missing())
            self.check(edits)
        except FindingError:
            if not self.ledger.is_unfinished:
                self.ledger.finish()
            raise

    def _switch_or_undo(self, edits: Edits, changes: Changes) -> None:
        before = {path: files.read(path) for path in reversed(list(edits))}
        try:
            with self.watching(), self._naming_the_file():
                self.switch(edits, changes)
        except FindingError as failure:
            self.entry = self.ledger.entry
            outcome = "the old files are back"
            try:
                self.switch({path: text for path, text in before.items() if text != files.read(path)}, Changes())
                self.ledger.save(self.entry)
                self.ledger.finish()
            except FindingError:
                outcome += ", but it does not start with those either"
            raise self.refusal("rolled_back", self.host, f"{failure}; {outcome}", failure.finding.fix) from None

    def require_accepted(self, outcome: system.Outcome, stage: str = "") -> None:
        if not outcome.ok:
            # Lines that name a file say what is wrong. The others may quote someone's key.
            lines = (outcome.errors + outcome.output).splitlines()
            causes = [line for line in lines if stage in line] or lines[-1:]
            with_real_paths = " ".join(causes[:3]).replace(stage, "")
            reason = " ".join(with_real_paths.split())[:400]
            fix = "correct that file, or the description; no file was changed"
            raise self.refusal("rejected", self.host, f"{self.tool}'s own checker rejects the result: {reason}", fix)


def _try_lock(descriptor: int) -> bool:
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
