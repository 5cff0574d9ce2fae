"""A node's kernel settings, and its cards' offload of UDP tunnels, which vmxnet3 gets wrong."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from ..._core.arguments import flag
from ..._core.changes import AnyItem, Changes, UntypedItem
from ..._host import files, system
from ..._host.daemon import UNITS, unit_lines
from ..._host.entries import SysctlsEntry
from ..._host.files import Edits
from .provider import Sysctls, SysctlsArguments, SysctlsOptions

OFFLOAD = "offload"
FEATURES = ("tx-udp_tnl-segmentation", "tx-udp_tnl-csum-segmentation")


class KernelArguments(SysctlsArguments):
    disable_tunnel_offload: bool


class KernelOptions(SysctlsOptions, KernelArguments):
    pass


def _turned_on(interface: str) -> list[str]:
    lines = system.attempt("ethtool", "--show-features", interface).output.splitlines()
    return [feature for feature in FEATURES if f"{feature}: on" in lines]


def _vmxnet3_cards() -> list[str]:
    drivers = Path("/sys/class/net").glob("*/device/driver")
    return [driver.parts[-3] for driver in drivers if driver.resolve().name == "vmxnet3"]


class Kernel(Sysctls):
    params: KernelOptions
    arguments = {**Sysctls.arguments, "disable_tunnel_offload": flag()}

    def __init__(self, params: Mapping[str, Any]) -> None:
        super().__init__(params)
        self.turns_off = params["state"] == "present" and params["disable_tunnel_offload"]
        self.present = self.present or self.turns_off
        self.unit = f"day0-offload-{self.marker.owner}.service"
        self.unit_file = f"{UNITS}/{self.unit}"

    def packages(self) -> Mapping[str, str]:
        return {**super().packages(), "ethtool": "ethtool"} if self.turns_off else super().packages()

    def patterns(self) -> Sequence[str]:
        return (*super().patterns(), self.unit_file)

    @property
    def _stored_offloads(self) -> dict[str, list[str]]:
        return self.ledger.entry.get("offloads", {}) if self.ledger.entry else {}

    @property
    def _offloads(self) -> dict[str, list[str]]:
        return self.entry.get("offloads", {}) if self.entry else {}

    def request(self) -> SysctlsEntry:
        entry = super().request()
        if self.turns_off:
            stored, names = self._stored_offloads, {*self.addresses_on(self.params["networks"]).values()}
            entry["offloads"] = {
                name: stored[name] if name in stored else _turned_on(name) if system.has("ethtool") else list(FEATURES)
                for name in sorted({*names, *_vmxnet3_cards()})
            }
        return entry

    def while_changing(self, entry: SysctlsEntry) -> SysctlsEntry:
        interim = super().while_changing(entry)
        if offloads := self._stored_offloads | entry.get("offloads", {}):
            interim["offloads"] = offloads
        return interim

    def render(self) -> Mapping[str, str]:
        if not self._offloads:
            return super().render()
        off = " ".join(f"{feature} off" for feature in FEATURES)
        commands = [f"ExecStart=-ethtool --features {name} {off}" for name in self._offloads]
        unit = unit_lines(f"Tunnel offload off, for {self.cluster}", "Type=oneshot", *commands)
        return {**super().render(), self.unit_file: files.marked(self.marker, unit)}

    def shortfall(self) -> str | None:
        return f"{self.unit} not enabled" if self._offloads and system.enablement(self.unit) == "disabled" else None

    def current_items(self) -> Iterator[AnyItem]:
        yield from super().current_items()
        for name in self._offloads if system.has("ethtool") else ():
            yield UntypedItem(OFFLOAD, name, "on" if _turned_on(name) else "off")
        for name, features in self._stored_offloads.items():
            is_another_clusters = any(name in other.get("offloads", ()) for other in self.other_tenants)
            if features and name not in self._offloads and not is_another_clusters and not _turned_on(name):
                yield UntypedItem(OFFLOAD, name, "off", features)

    def desired_items(self) -> Iterator[AnyItem]:
        yield from super().desired_items()
        yield from (UntypedItem(OFFLOAD, name, "off") for name in self._offloads)

    def switch(self, edits: Edits, changes: Changes) -> None:
        if not self._offloads and os.path.exists(self.unit_file):
            system.attempt("systemctl", "disable", self.unit)
        super().switch(edits, changes)
        if self._offloads:
            system.run("systemctl", "enable", self.unit)
        for change in changes.of(OFFLOAD):
            features, state = (FEATURES, "off") if change.after else (change.found, "on")
            system.attempt("ethtool", "--features", change.item.name, *(word for f in features for word in (f, state)))
            if change.after and _turned_on(change.item.name):
                message = f"{change.item.name} keeps its tunnel offload on"
                raise self.refusal("offload", self.host, message, "try `ethtool --features` there by hand")
