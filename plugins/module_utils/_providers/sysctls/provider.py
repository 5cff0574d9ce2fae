"""A running node's kernel settings: its sysctls, and its interfaces' offload of UDP tunnels.

settings.py handles the sysctls. This file adds the offload, with which the vmxnet3 driver corrupts VXLAN packets. Both
are set live and for each boot, and are restored at teardown. kernel.py reads and writes the kernel.
"""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from ..._core.changes import AnyItem, Changes, Item
from ..._core.checks import host_sysctls
from ..._core.findings import FindingError
from ..._host import commands, files, systemd
from ..._host.files import Edits
from . import kernel
from .settings import KernelSettingsProvider
from .state import SysctlsState


class OffloadItem(Item[str, list[str]]):
    """An interface's tunnel offload, `on` or `off`. The handle lists the features to turn on again."""

    kind = "offload"


class SysctlsProvider(KernelSettingsProvider):
    def __init__(self, params: Mapping[str, Any]) -> None:
        super().__init__(params)
        self.disables_offload = params["state"] == "present" and params["disable_tunnel_offload"]
        self.present = self.present or self.disables_offload
        self.unit = f"day0-offload-{self.marker.owner}.service"
        self.unit_file = f"{systemd.UNITS}/{self.unit}"

    def required_packages(self) -> Mapping[str, str]:
        if self.disables_offload:
            return {**super().required_packages(), "ethtool": "ethtool"}
        return super().required_packages()

    def file_patterns(self) -> Sequence[str]:
        return (*super().file_patterns(), self.unit_file)

    @property
    def _stored_offloads(self) -> dict[str, list[str]]:
        return self.stored.get("offloads", {}) if self.stored else {}

    @property
    def _wanted_offloads(self) -> dict[str, list[str]]:
        return self.wanted.get("offloads", {}) if self.wanted else {}

    def desired_state(self) -> SysctlsState:
        state = super().desired_state()
        if self.disables_offload:
            interfaces = {*self.addresses_on(self.params["networks"]).values(), *kernel.vmxnet3_interfaces()}
            state["offloads"] = {interface: self._original_offloads(interface) for interface in sorted(interfaces)}
        return state

    def _original_offloads(self, interface: str) -> list[str]:
        if interface in self._stored_offloads:
            return self._stored_offloads[interface]
        if commands.exists("ethtool"):
            return kernel.active_tunnel_offloads(interface)
        return list(kernel.TUNNEL_OFFLOADS)

    def interim_state(self, state: SysctlsState) -> SysctlsState:
        interim = super().interim_state(state)
        offloads = self._stored_offloads | state.get("offloads", {})
        if offloads:
            interim["offloads"] = offloads
        return interim

    def render(self) -> Mapping[str, str]:
        if not self._wanted_offloads:
            return super().render()
        off = " ".join(f"{feature} off" for feature in kernel.TUNNEL_OFFLOADS)
        starts = [f"ExecStart=-ethtool --features {interface} {off}" for interface in self._wanted_offloads]
        unit = systemd.unit_lines(f"Tunnel offload off, for {self.cluster}", "Type=oneshot", *starts)
        return {**super().render(), self.unit_file: files.marked(self.marker, unit)}

    def drift(self) -> str | None:
        if self._wanted_offloads and systemd.enablement(self.unit) == "disabled":
            return f"{self.unit} not enabled"
        return None

    def current_live_items(self) -> Iterator[AnyItem]:
        yield from super().current_live_items()
        if commands.exists("ethtool"):
            for interface in self._wanted_offloads:
                yield OffloadItem(interface, "on" if kernel.active_tunnel_offloads(interface) else "off")
        for interface, features in self._stored_offloads.items():
            is_another_clusters = any(interface in other.get("offloads", ()) for other in self.other_states)
            stays_off = interface in self._wanted_offloads or is_another_clusters
            if features and not stays_off and not kernel.active_tunnel_offloads(interface):
                yield OffloadItem(interface, "off", features)

    def desired_live_items(self) -> Iterator[AnyItem]:
        yield from super().desired_live_items()
        for interface in self._wanted_offloads:
            yield OffloadItem(interface, "off")

    def activate(self, edits: Edits, changes: Changes) -> None:
        if not self._wanted_offloads and os.path.exists(self.unit_file):
            commands.attempt("systemctl", "disable", self.unit)
        super().activate(edits, changes)
        if self._wanted_offloads:
            commands.run("systemctl", "enable", self.unit)
        for change in changes.of(OffloadItem):
            interface = change.item.name
            if not change.after:
                _set_features(interface, change.existing.require_handle(), "on")
                continue
            _set_features(interface, kernel.TUNNEL_OFFLOADS, "off")
            if kernel.active_tunnel_offloads(interface):
                raise FindingError(host_sysctls.OFFLOAD_STAYS_ON.about(self.host, interface=interface))


def _set_features(interface: str, features: Sequence[str], on_or_off: str) -> None:
    arguments = []
    for feature in features:
        arguments += [feature, on_or_off]
    commands.attempt("ethtool", "--features", interface, *arguments)
