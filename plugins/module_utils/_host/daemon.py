"""The base class of a provider whose files are read by a systemd service."""

from __future__ import annotations

import os
import shlex
import time
from abc import abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import ClassVar

from .._core.changes import AnyItem, Changes
from .._core.checks import on_host
from .._core.findings import Check, FindingError, format_list
from .._core.waiting import wait_until
from . import commands, network, openings, systemd
from .files import Edits
from .items import OpeningItem
from .provider import HostProvider
from .state import StateT, UnitState

START_SECONDS = 60  # for a daemon that runs and does not listen yet; one that ends is noticed at once


class DaemonProvider(HostProvider[StateT]):
    """Adds services to `HostProvider`.

    A service is either ours, with a unit that `render` writes, or packaged. A packaged one may already serve others, so
    its status is stored before we first touch it, and the last cluster to leave restores that. This class also makes
    the `openings` that the states list, and waits until the services listen.
    """

    restart_verb: ClassVar[str] = "restart"  # of systemctl
    _activated_at: float

    # What a subclass implements.

    @abstractmethod
    def units(self) -> Sequence[str]:
        """Return the services that must run for `all_states`, in the order in which they start."""

    def packaged_units(self) -> Sequence[str]:
        """Return the services that the packages bring. Installing never starts them."""
        return ()

    def listening_ports(self) -> Iterable[tuple[str, int]]:
        """Return the protocol and the port of each socket that shows that the services have started."""
        return ()

    def has_other_users(self) -> bool:
        """Return True if the packaged service has unmanaged configuration."""
        return False

    def runs_without_us(self) -> bool:
        """Return True if the packaged service can start once our files are gone."""
        return True

    def command_while_stopped(self, changes: Changes) -> list[str]:
        """Return a command that must run while the services are down, or an empty list."""
        return []

    def units_in_files(self) -> Mapping[str, bool]:
        """Return the packaged services that our files belong to, each with whether it ran before we came.

        This is used only if host.json is lost. Without it, a service that we started would pass for an unmanaged one.
        """
        return {}

    def control(self, verb: str, unit: str) -> None:
        """Start, reload or stop a service."""
        commands.run("systemctl", verb, unit)

    # What a subclass uses.

    def original_status(self, unit: str) -> UnitState:
        """Return the status of a packaged service from before we first touched it."""
        known = self.store.host.setdefault("units", {})
        if unit not in known:
            known[unit] = UnitState(active=systemd.is_active(unit), enabled=systemd.enablement(unit) == "enabled")
        return known[unit]

    def require_running_if_configured(self, unit: str) -> None:
        """Refuse to start a stopped service that has unmanaged configuration."""
        is_first_use = not self.stored and not self.store.others and unit not in self.store.host.get("used", ())
        if not self.original_status(unit)["active"] and is_first_use and self.has_other_users():
            raise FindingError(
                on_host.STOPPED_WITH_UNMANAGED_CONFIGURATION.about(self.host, section=self.section, unit=unit)
            )

    def require_free(self, protocol: str, port: int, addresses: Sequence[str], devices: Sequence[str] = ()) -> None:
        """Report each other program that holds the port on these addresses and interfaces."""
        for holder in network.listening_sockets(protocol, port):
            on_another_address = holder.address and holder.address not in addresses
            on_another_device = holder.device and holder.device not in devices
            if holder.unit in self.units() or on_another_address or on_another_device:
                continue
            program = f"{holder.program} ({holder.unit}.service)" if holder.unit else holder.program
            if holder.address:
                finding = on_host.PORT_IN_USE.about(
                    self.host,
                    section=self.section,
                    program=program,
                    protocol=protocol,
                    port=port,
                    address=holder.address,
                )
            else:
                finding = on_host.PORT_IN_USE_EVERYWHERE.about(
                    self.host, section=self.section, program=program, protocol=protocol, port=port
                )
            self.report(finding)

    # Reading and comparing.

    def read_state(self) -> None:
        super().read_state()
        if self.store.host:
            return
        for unit, was_running in self.units_in_files().items():
            self.store.host.setdefault("used", []).append(unit)
            self.store.host.setdefault("units", {})[unit] = UnitState(active=was_running, enabled=was_running)

    def missing_packages(self) -> list[str]:
        if self.store.is_unfinished and "masked-runtime" in map(systemd.enablement, self.packaged_units()):
            return list(self.required_packages().values())  # a run was killed within `install`
        return super().missing_packages()

    def current_live_items(self) -> Iterator[AnyItem]:
        opened_by_us = self.store.host.get("opened", [])
        for opening in opened_by_us:
            yield OpeningItem(" ".join(opening), "" if openings.is_open(opening) else "closed", opening)
        for opening in self._needed_openings():
            if opening not in opened_by_us and openings.is_open(opening):
                yield OpeningItem(" ".join(opening), "", opening, owned=False)

    def desired_live_items(self) -> Iterator[AnyItem]:
        for opening in self._needed_openings():
            yield OpeningItem(" ".join(opening), "", opening)

    def _needed_openings(self) -> list[list[str]]:
        needed = []
        if self.store.damaged_others:
            needed += self.store.host.get("opened", [])  # any of them may be that cluster's
        for state in self.all_states:
            needed += state.get("openings", [])
        return needed

    def drift(self) -> str | None:
        stopped = [unit for unit in self.units() if not systemd.is_active(unit)]
        if stopped:
            return f"{format_list(stopped)} stopped"
        disabled = [unit for unit in self.units() if systemd.enablement(unit) == "disabled"]
        if disabled:
            return f"{format_list(disabled)} not enabled"
        return None

    def review(self, changes: Changes) -> None:
        if changes and not systemd.is_running():
            self.report(on_host.NO_SYSTEMD.about(self.host, section=self.section))
        super().review(changes)

    # Writing.

    def apply(self, changes: Changes) -> None:
        """Add to the host's state what this run is about to change, so that it is stored before the first write."""
        for unit in self.packaged_units():
            self.original_status(unit)
        opened = self.store.host.setdefault("opened", [])
        opened += [change.item.require_handle() for change in changes.of(OpeningItem, "create")]
        super().apply(changes)

    def install(self, missing: list[str]) -> None:
        """Install with the unused services masked. Debian would start them, with a configuration that nobody chose."""
        unused = [unit for unit in self.packaged_units() if not any(self.original_status(unit).values())]
        for unit in unused:
            commands.run("systemctl", "mask", "--runtime", unit)
        try:
            super().install(missing)
        finally:
            for unit in unused:
                commands.attempt("systemctl", "unmask", "--runtime", unit)
                commands.attempt("systemctl", "disable", unit)

    def activate(self, edits: Edits, changes: Changes) -> None:
        self._activated_at = time.time()
        for path, text in edits.items():
            if text is None and os.path.dirname(path) == systemd.UNITS:
                commands.attempt("systemctl", "disable", "--now", os.path.basename(path))
        super().activate(edits, changes)
        if self.store.is_unfinished or any(path.startswith(systemd.UNITS) for path in edits):
            commands.run("systemctl", "daemon-reload")
        # The openings come before the services, since a daemon needs its SELinux boolean to bind.
        for change in changes.of(OpeningItem, "create", "update"):
            openings.set_open(change.item.require_handle(), True)
        needed_units = self.units() if self.all_states else ()
        if needed_units:
            self._start_all(needed_units, changes)
        for unit in self.packaged_units():
            if unit not in needed_units and unit in self.store.host.get("used", ()):
                self._restore(unit)
        if needed_units:
            for protocol, port in self.listening_ports():
                self._wait_for_socket(needed_units, protocol, port)
        self._close_unused_openings()

    def _start_all(self, units: Sequence[str], changes: Changes) -> None:
        command = self.command_while_stopped(changes)
        if command:
            script = f'systemctl stop "$@" && {shlex.join(command)}; done=$?; systemctl start "$@"; exit $done'
            commands.run_to_the_end(script, *units)
        for unit in units:
            self._start(unit)

    def _start(self, unit: str) -> None:
        used = self.store.host.setdefault("used", [])
        if unit in self.packaged_units() and unit not in used:
            used.append(unit)
            self.store.save_host()
        commands.attempt("systemctl", "reset-failed", unit)
        try:
            self.control(self.restart_verb, unit)
        except commands.CommandFailed:
            raise self._start_error(on_host.START_FAILED, [unit]) from None
        if systemd.enablement(unit) == "disabled":
            commands.run("systemctl", "enable", unit)

    def _restore(self, unit: str) -> None:
        """Put a packaged service back as we found it, unless someone has begun to use it since we started it."""
        original = self.original_status(unit)
        is_adopted = not original["active"] and self.has_other_users()
        commands.attempt("systemctl", "reset-failed", unit)
        keeps_running = (original["active"] or is_adopted) and self.runs_without_us()
        self.control(self.restart_verb if keeps_running else "stop", unit)
        if not original["enabled"] and not is_adopted:
            commands.run("systemctl", "disable", unit)

    def _wait_for_socket(self, units: Sequence[str], protocol: str, port: int) -> None:
        def is_listening() -> bool:
            if any(listener.unit in units for listener in network.listening_sockets(protocol, port)):
                return True
            ended = [unit for unit in units if not systemd.is_active(unit)]
            if ended:
                raise self._start_error(on_host.ENDED_AFTER_START, ended)
            return False

        if not wait_until(is_listening, START_SECONDS, longest_interval=0.5):
            raise self._start_error(on_host.NOT_LISTENING, units, protocol=protocol, port=port, seconds=START_SECONDS)

    def _start_error(self, check: Check, units: Sequence[str], **fields: object) -> FindingError:
        log = systemd.logged_error(units, since=self._activated_at) or "none"
        command = f"journalctl -u {' -u '.join(units)}"
        return FindingError(
            check.about(self.host, section=self.section, units=units, log=log, journal_command=command, **fields)
        )

    def _close_unused_openings(self) -> None:
        needed = self._needed_openings()
        unused = [opening for opening in self.store.host["opened"] if opening not in needed]
        for opening in unused:
            openings.set_open(opening, False)
            self.store.host["opened"].remove(opening)
            self.store.save_host()
