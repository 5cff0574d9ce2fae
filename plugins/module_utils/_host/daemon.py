"""A host provider whose files are read by a systemd service."""

from __future__ import annotations

import os
import shlex
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import ClassVar

from .._core.changes import AnyItem, Changes, UntypedItem
from .._core.findings import format_list
from . import openings, system
from .entries import Entry, EntryT, UnitState
from .files import Edits
from .provider import OPENING, HostProvider

UNITS = "/etc/systemd/system"
START_SECONDS = 60  # for a daemon that runs and does not listen yet; one that ends is noticed at once
AFTER_THE_NETWORK = ("After=network-online.target", "Wants=network-online.target")
RESTART_PAUSE = "RestartSec=3"  # slow enough that systemd never gives up on a daemon whose address is late


def unit_lines(
    description: str,
    *service: str,
    ordering: Iterable[str] = AFTER_THE_NETWORK,
) -> list[str]:
    return [
        "[Unit]",
        f"Description={description}",
        *ordering,
        "[Service]",
        *service,
        "[Install]",
        "WantedBy=multi-user.target",
    ]


class Daemon(HostProvider[EntryT]):
    restart_verb: ClassVar[str] = "restart"
    _switched_at: float

    def packaged_units(self) -> Sequence[str]:
        """The services that the packages bring. Installing never starts them."""
        return ()

    def units(self) -> Sequence[str]:
        """The services that must run for `all_tenants`: packaged ones, or ours from `render`."""
        raise NotImplementedError

    def listening(self) -> Iterable[tuple[str, int]]:
        """The sockets that show that they have started."""
        return ()

    def has_other_users(self) -> bool:
        """Whether someone else's configuration is in the packaged service."""
        return False

    def runs_without_us(self) -> bool:
        """Whether the packaged service can start once our files are gone."""
        return True

    def while_stopped(self, changes: Changes) -> list[str]:
        """A command that needs the daemon down, if there is such work."""
        return []

    def units_in_files(self) -> Mapping[str, bool]:
        """The packaged services that our files show us to use, each with whether it ran before we came."""
        return {}

    def entries_in_files(self) -> Iterable[Entry]:
        """Enough of each cluster's entry to write the shared files as they are."""
        return ()

    def recover(self) -> None:
        if not self.ledger.host and (units := self.units_in_files()):
            self.ledger.host["used"] = list(units)
            self.ledger.host["units"] = {unit: {"active": ran, "enabled": ran} for unit, ran in units.items()}
        for entry in self.entries_in_files():
            self.ledger.recover(entry)

    def control(self, verb: str, unit: str) -> None:
        """Starts, reloads or stops a service."""
        system.run("systemctl", verb, unit)

    def found(self, unit: str) -> UnitState:
        """A packaged service as it was before we first touched it."""
        known = self.ledger.host.setdefault("units", {})
        if unit not in known:
            known[unit] = {"active": system.is_active(unit), "enabled": system.enablement(unit) == "enabled"}
        return known[unit]

    def require_running_if_configured(self, unit: str) -> None:
        is_first_use = not self.ledger.entry and not self.ledger.others
        if not self.found(unit)["active"] and is_first_use and self.has_other_users():
            message = f"{unit} is stopped and holds someone else's configuration, which starting it would put in force"
            raise self.refusal("conflict", self.host, message, f"start {unit} yourself, or remove that configuration")

    def require_free(self, protocol: str, port: int, addresses: Sequence[str], devices: Sequence[str] = ()) -> None:
        for found in system.sockets(protocol, port):
            on_another_address = found.address and found.address not in addresses
            on_another_device = found.device and found.device not in devices
            if found.unit in self.units() or on_another_address or on_another_device:
                continue
            holder = f"{found.program} ({found.unit}.service)" if found.unit else found.program
            message = f"{holder} already holds {protocol}/{port} on {found.address or 'every address'}"
            self.fault("conflict", self.host, message, "move or stop it, or use another host")

    def missing(self) -> list[str]:
        if self.ledger.is_unfinished and "masked-runtime" in map(system.enablement, self.packaged_units()):
            return list(self.packages().values())  # a run was killed within `install`
        return super().missing()

    def current_items(self) -> Iterator[AnyItem]:
        yield from super().current_items()
        opened_by_us = self.ledger.host.get("opened", [])
        for opening in opened_by_us:
            yield UntypedItem(OPENING, " ".join(opening), "" if openings.is_open(opening) else "closed", opening)
        for opening in self._openings():
            if opening not in opened_by_us and openings.is_open(opening):
                yield UntypedItem(OPENING, " ".join(opening), "", opening, owned=False)

    def _openings(self) -> list[list[str]]:
        perhaps_needed = self.ledger.host.get("opened", []) if self.ledger.lost_others else []
        return [*perhaps_needed, *(opening for tenant in self.all_tenants for opening in tenant.get("openings", ()))]

    def desired_items(self) -> Iterator[AnyItem]:
        yield from super().desired_items()
        yield from (UntypedItem(OPENING, " ".join(opening), "", opening) for opening in self._openings())

    def shortfall(self) -> str | None:
        if stopped := [unit for unit in self.units() if not system.is_active(unit)]:
            return f"{format_list(stopped)} stopped"
        if disabled := [unit for unit in self.units() if system.enablement(unit) == "disabled"]:
            return f"{format_list(disabled)} not enabled"
        return None

    def review(self, changes: Changes) -> None:
        if changes and not os.path.isdir("/run/systemd/system"):
            self.fault("systemd", self.host, "this host does not run systemd", "use one that does")
        super().review(changes)

    def apply(self, changes: Changes) -> None:
        for unit in self.packaged_units():
            self.found(unit)
        opened = self.ledger.host.setdefault("opened", [])
        opened += [change.item.handle for change in changes.of(OPENING, "create")]
        super().apply(changes)

    def install(self, packages: list[str]) -> None:
        """Debian starts a daemon as it installs it, with a configuration that nobody chose."""
        fresh = [unit for unit in self.packaged_units() if not any(self.found(unit).values())]
        for unit in fresh:
            system.run("systemctl", "mask", "--runtime", unit)
        try:
            system.install(packages)
        finally:
            for unit in fresh:
                system.attempt("systemctl", "unmask", "--runtime", unit)
                system.attempt("systemctl", "disable", unit)

    def switch(self, edits: Edits, changes: Changes) -> None:
        self._switched_at = time.time()
        for path, text in edits.items():
            if text is None and os.path.dirname(path) == UNITS:
                system.attempt("systemctl", "disable", "--now", os.path.basename(path))
        super().switch(edits, changes)
        if self.ledger.is_unfinished or any(path.startswith(UNITS) for path in edits):
            system.run("systemctl", "daemon-reload")
        for change in changes.of(OPENING, "create", "update"):  # first, since a daemon needs its boolean to bind
            openings.set_open(change.item.handle, True)
        wanted = self.units() if self.all_tenants else ()
        if wanted and (command := self.while_stopped(changes)):
            script = f'systemctl stop "$@" && {shlex.join(command)}; done=$?; systemctl start "$@"; exit $done'
            system.run_whole(script, *wanted)
        for unit in wanted:
            self._start(unit)
        for unit in self.packaged_units():
            if unit not in wanted and unit in self.ledger.host.get("used", ()):
                self._give_back(unit)
        self._await_sockets(wanted)
        self._close_unused_openings()

    def _start(self, unit: str) -> None:
        used = self.ledger.host.setdefault("used", [])
        if unit in self.packaged_units() and unit not in used:
            used.append(unit)
            self.ledger.save_host()
        system.attempt("systemctl", "reset-failed", unit)
        try:
            self.control(self.restart_verb, unit)
        except system.CommandFailed:
            raise self._did_not_start([unit], "systemd could not start it") from None
        if system.enablement(unit) == "disabled":
            system.run("systemctl", "enable", unit)

    def _give_back(self, unit: str) -> None:
        found = self.found(unit)
        adopted = not found["active"] and self.has_other_users()
        system.attempt("systemctl", "reset-failed", unit)
        goes_on = (found["active"] or adopted) and self.runs_without_us()
        self.control(self.restart_verb if goes_on else "stop", unit)
        if not found["enabled"] and not adopted:
            system.run("systemctl", "disable", unit)

    def _await_sockets(self, units: Sequence[str]) -> None:
        if not units:
            return
        deadline, pause = time.monotonic() + START_SECONDS, 0.05
        for protocol, port in self.listening():
            while not any(found.unit in units for found in system.sockets(protocol, port)):
                if ended := [unit for unit in units if not system.is_active(unit)]:
                    raise self._did_not_start(ended, "it ended")
                if time.monotonic() > deadline:
                    sign = f"it runs, but has not opened {protocol}/{port} in {START_SECONDS} s"
                    raise self._did_not_start(units, sign)
                time.sleep(pause)
                pause = min(pause * 1.2, 1)

    def _did_not_start(self, units: Sequence[str], sign: str) -> Exception:
        message = f"{format_list(units)} did not come up with the new files: {sign}"
        if complaint := system.complaint_of(units, since=self._switched_at):
            message += f" ({complaint})"
        return self.refusal("start", self.host, message, f"see `journalctl -u {' -u '.join(units)}` on that host")

    def _close_unused_openings(self) -> None:
        needed = self._openings()
        for opening in [opening for opening in self.ledger.host["opened"] if opening not in needed]:
            openings.set_open(opening, False)
            self.ledger.host["opened"].remove(opening)
            self.ledger.save_host()
