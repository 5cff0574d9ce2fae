"""The frame of every provider that works on a host: files of our own, checked before they go live, and undone if
they do not work."""

from __future__ import annotations

import fcntl
import glob
import os
import re
import socket
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, ClassVar

from .. import files, system
from ..changes import Changes, Item
from ..files import Edits, Include
from ..findings import Refusal
from ..marks import SHARED
from ..provider import Provider
from .ledger import Entry, Ledger

PACKAGE, LEDGER, FILE, INCLUDE, SERVICE = "package", "record of ownership", "file", "include in", "service"
IN_FORCE = "in force"
LOCK, LOCK_SECONDS = "/run/day0.lock", 300
# Options go into daemons' files as they are, so they are held to characters that none of those gives a meaning.
PLAIN_WORD = re.compile(r"[\w.:/@+=~*-]*", re.ASCII)
PLAIN_TEXT = re.compile(r"[ !#-\[\]-~]*")


class HostProvider(Provider):
    tool: ClassVar[str]
    free_text: ClassVar[tuple[str, ...]] = ()  # options that are quoted where they are written

    # What a provider says about itself.

    def request(self) -> Entry:
        """What this cluster asks of the host. It is stored, and the files are made from it."""
        raise NotImplementedError

    def render(self) -> Mapping[str, str]:
        """This cluster's files when it is present, and the files that all of `tenants` share."""
        raise NotImplementedError

    def patterns(self) -> Sequence[str]:
        """Where those files may lie."""
        raise NotImplementedError

    def packages(self) -> Mapping[str, str]:
        """By a program that each one provides."""
        return {}

    def includes(self) -> Sequence[Include]:
        return ()

    def check(self, edits: Edits) -> None:
        """Have the daemon's own checker read the files as they would be."""

    def shortfall(self) -> str | None:
        """How the running system differs from the files, if it does."""
        return None

    def while_changing(self, entry: Entry) -> Entry:
        """What is stored until the change is complete, for a run that has to take over."""
        return entry

    def install(self, packages: list[str]) -> None:
        system.install(packages)

    def switch(self, edits: Edits, changes: Changes) -> None:
        """Make the edits and put them in force, for `tenants`. Raise a Refusal if that fails."""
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
                    raise self.refusal(
                        "busy", self.host, "another run is still changing this host", "run again after it"
                    )
                time.sleep(0.2)
            try:
                yield
            except system.CommandFailed as failure:
                raise Refusal(failure.finding.check, self.host, str(failure), failure.finding.fix) from None
            except OSError as error:
                raise self.refusal(
                    "write", error.filename or self.host, str(error.strerror), "correct that, then run again"
                ) from None

    @property
    def host(self) -> str:
        """As the inventory names it, where the caller says."""
        return str(self.params.get("inventory_name") or socket.gethostname())

    @property
    def tenants(self) -> list[Entry]:
        entries = {**self.ledger.others, **({self.ledger.tenant: self.entry} if self.entry else {})}
        return [entries[name] for name in sorted(entries)]

    def observe(self) -> Iterator[Item]:
        self._require_plain_options(self.params, "")
        self.ledger = Ledger(self.tool, f"{self.mark.owner}.{self.section}")
        stored = self.ledger.entry
        self.facts["roles"] = stored["roles"] if stored else {}
        self.entry: Entry | None = None
        if self.present:
            self.entry = {
                "cluster": self.cluster,
                "section": self.section,
                "roles": self.params["roles"],
                **self.request(),
            }
        yield from (Item(PACKAGE, name, stays=True) for name in self.packages().values() if name not in self.missing())
        if stored or self.ledger.is_unfinished:
            yield Item(LEDGER, str(self.ledger.path), stored, is_bookkeeping=True)
            state = "interrupted" if self.ledger.is_unfinished else self.present and self.shortfall()
            yield Item(SERVICE, self.tool, state or IN_FORCE)
        for path in sorted({path for pattern in self.patterns() for path in glob.glob(pattern)}):
            text = files.read(path) or ""
            ours = self.mark.owns(files.first_comment(text)) or SHARED.owns(files.first_comment(text))
            yield Item(FILE, path, text if ours else "\n", owned=ours)
        for include in self.includes():
            if include.line in (files.read(include.path) or ""):
                yield Item(INCLUDE, include.path, include.line, include)

    def missing(self) -> list[str]:
        return [package for program, package in self.packages().items() if not system.has(program)]

    def _require_plain_options(self, value: Any, key: str) -> None:
        if isinstance(value, Mapping):
            for name, inner in value.items():
                self._require_plain_options(name, "")
                self._require_plain_options(inner, key if key in self.free_text else name)
        elif isinstance(value, list):
            for inner in value:
                self._require_plain_options(inner, key)
        elif isinstance(value, str) and key != "reason":
            allowed = PLAIN_TEXT if key in self.free_text else PLAIN_WORD
            if not allowed.fullmatch(value):
                raise Refusal("input.value", key, "it holds characters that a config file cannot take", "remove them")

    def want(self) -> Iterator[Item]:
        if self.entry:
            yield from (Item(PACKAGE, name) for name in self.packages().values())
            yield Item(LEDGER, str(self.ledger.path), self.entry, is_bookkeeping=True)
            yield Item(SERVICE, self.tool, IN_FORCE)
        if self.tenants:
            yield from (Item(FILE, path, text) for path, text in self.render().items())
            needed = (include for include in self.includes() if include.is_needed)
            yield from (Item(INCLUDE, include.path, include.line, include) for include in needed)

    def review(self, changes: Changes) -> None:
        if changes.of(PACKAGE):
            if not system.has("apt-get" if system.is_debian() else "dnf"):
                names = ", ".join(self.missing())
                self.fault(
                    "package", self.host, f"it lacks {names}, and has neither apt-get nor dnf", "install that first"
                )
        elif (edits := self._edits(changes)) and not self.missing():
            self.check(edits)

    def _edits(self, changes: Changes) -> Edits:
        """New files first and old ones last, so that no include ever names a file that is not there."""
        edits: dict[str, str | None] = {c.item.name: c.item.value for c in changes.of(FILE, "create", "update")}
        for change in changes.of(INCLUDE):
            include, text = change.item.handle, files.read(change.item.name) or ""
            edits[include.path] = include.added_to(text) if change.after else include.removed_from(text)
        return edits | {change.item.name: None for change in changes.of(FILE, "delete")}

    def apply(self, changes: Changes) -> None:
        ledger, edits = self.ledger, self._edits(changes)
        ledger.begin()
        if changes.of(PACKAGE):
            self._install_and_check(edits)
        if self.entry:
            ledger.save(interim := self.while_changing(self.entry))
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
        except Refusal:
            if not self.ledger.is_unfinished:
                self.ledger.finish()
            raise

    def _switch_or_undo(self, edits: Edits, changes: Changes) -> None:
        before = {path: files.read(path) for path in reversed(list(edits))}
        try:
            self.switch(edits, changes)
        except Refusal as failure:
            self.entry, outcome = self.ledger.entry, "the old files are back"
            try:
                self.switch(before, Changes())
                self.ledger.save(self.entry)
                self.ledger.finish()
            except Refusal:
                outcome += ", but it does not start with those either"
            raise self.refusal("rolled_back", self.host, f"{failure}; {outcome}", failure.finding.fix) from None

    def require_accepted(self, outcome: system.Outcome, stage: str = "") -> None:
        if not outcome.ok:
            # Lines that name a file say what is wrong. The others may quote someone's key.
            lines = (outcome.errors + outcome.output).splitlines()
            told = [line for line in lines if stage in line] or lines[-1:]
            reason = " ".join(" ".join(told[:3]).replace(stage, "").split())[:400]
            fix = "correct that file, or the description; no file was changed"
            raise self.refusal("rejected", self.host, f"{self.tool}'s own checker rejects the result: {reason}", fix)


def _try_lock(descriptor: int) -> bool:
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
