"""Kernel settings on a running node: live, and in sysctl.d for the next boot."""

from __future__ import annotations

import fnmatch
import glob
import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple, TypedDict

from ..._core import dependencies
from ..._core.arguments import COMMON, texts
from ..._core.changes import AnyItem, Changes, UntypedItem
from ..._core.dependencies import Dependency
from ..._core.findings import format_list
from ..._host import files, system
from ..._host.entries import SysctlsEntry
from ..._host.files import Edits
from ..._host.provider import HostOptions, HostProvider

SYSCTL = "sysctl"
FOLDERS = ("/usr/lib/sysctl.d", "/usr/local/lib/sysctl.d", "/run/sysctl.d", "/etc/sysctl.d")  # a later one masks
FORWARDING = {"net.ipv4.ip_forward": "ipv4", "net.ipv6.conf.all.forwarding": "ipv6"}
SAME_SWITCH = {"net.ipv4.ip_forward": "net.ipv4.conf.all.forwarding"}
SWAP_DOTS = str.maketrans("./", "/.")


class SysctlsArguments(TypedDict):
    sysctls: dict[str, str]
    modules: list[str]
    networks: list[str]


class SysctlsOptions(HostOptions, SysctlsArguments):
    pass


class BootSetting(NamedTuple):
    name: str  # may be a glob
    value: str
    path: str


def _path(name: str) -> Path:
    return Path("/proc/sys") / name.translate(SWAP_DOTS)


def _live(name: str) -> str | None:
    try:
        return " ".join(_path(name).read_text().split())
    except OSError:
        return None


def _set(name: str, value: str) -> None:
    _path(name).write_text(value + "\n")  # without it, an empty value would not be written at all


def _as_the_kernel_lists(value: str) -> str:
    """A list of ports or CPUs comes back sorted, with neighbours joined into ranges."""
    if not re.fullmatch(r"\d{1,5}(-\d{1,5})?(,\d{1,5}(-\d{1,5})?)+", value):
        return value
    spans: list[list[int]] = []
    for first, last in sorted((int(part.partition("-")[0]), int(part.rpartition("-")[2])) for part in value.split(",")):
        if spans and first <= spans[-1][1] + 1:
            spans[-1][1] = max(spans[-1][1], last)
        else:
            spans.append([first, last])
    return ",".join(str(first) if first == last else f"{first}-{last}" for first, last in spans)


def _holds(entry: SysctlsEntry, name: str, live: str | None) -> bool:
    """Whether this is the entry's value, in any spelling."""
    value = entry["sysctls"][name]
    return live in (value, entry.get("shown", {}).get(name, value), _as_the_kernel_lists(value))


def _swept_by(switch: str) -> dict[str, str]:
    """Writing a switch for forwarding resets other settings. These are those that differ from what it would give."""
    version = FORWARDING.get(switch) or ("ipv4" if switch in SAME_SWITCH.values() else None)
    if not version:
        return {}
    folders = sorted(Path(f"/proc/sys/net/{version}/conf").glob("*"))
    now = _live(switch)
    given = {f"net.{version}.conf.{folder.name.replace('.', '/')}.forwarding": now for folder in folders}
    if version == "ipv4":
        given["net.ipv4.conf.all.accept_redirects"] = "1" if now == "0" else "0"
    return {name: live for name, value in given.items() if (live := _live(name)) not in (None, value) and live}


def _boot_settings() -> Iterator[BootSetting]:
    """In the order that a boot applies them."""
    by_name = {os.path.basename(path): path for folder in FOLDERS for path in glob.glob(f"{folder}/*.conf")}
    paths = [by_name[name] for name in sorted(by_name)]
    for path in [*paths, "/etc/sysctl.conf"]:
        for name, value in re.findall(r"^\s*-?([^#;\s=]+)\s*=(.*)", files.read(path) or "", re.MULTILINE):
            dotted = name.translate(SWAP_DOTS) if re.match(r"\w+/", name) else name
            yield BootSetting(dotted, " ".join(value.split()), path)


def _can_load(module: str) -> bool:
    return system.attempt("modprobe", "--dry-run", module).ok


def _has_advertised_default_route() -> bool:
    return bool(system.attempt("ip", "-6", "route", "show", "default", "proto", "ra").output)


class Sysctls(HostProvider[SysctlsEntry]):
    params: SysctlsOptions
    section = tool = "sysctls"
    housekeeping_kinds = (*HostProvider.housekeeping_kinds, SYSCTL)  # the entry stands for the settings
    arguments = {
        **COMMON,
        "sysctls": {"type": "dict", "default": {}},
        "modules": texts(),
        "networks": texts(),
    }
    free_text = ("sysctls",)
    where_packages_are = "update the kernel and reboot; in a container, load br_netfilter on its host"

    def __init__(self, params: Mapping[str, Any]) -> None:
        super().__init__(params)
        self.present = self.present and bool(params["sysctls"])
        self.settings_file = f"/etc/sysctl.d/90-day0-{self.marker.owner}.conf"
        self.modules_file = f"/etc/modules-load.d/day0-{self.marker.owner}.conf"

    def packages(self) -> Mapping[str, str]:
        return {self._modules_package: self._modules_package} if self._modules_package else {}

    @cached_property
    def _modules_package(self) -> str | None:
        """EL10 keeps br_netfilter apart. Without the version, dnf would bring another kernel's modules."""
        is_needed = self.present and "br_netfilter" in self.params["modules"] and not system.is_debian()
        is_loaded = _live("net.bridge.bridge-nf-call-iptables") is not None
        if not is_needed or is_loaded or not system.has("dnf") or _can_load("br_netfilter"):
            return None
        return f"kernel-modules-extra-{os.uname().release}"

    def patterns(self) -> Sequence[str]:
        return (self.settings_file, self.modules_file)

    def dependencies_in(self, entry: SysctlsEntry) -> Iterator[Dependency]:
        for name, value in entry["sysctls"].items():
            yield Dependency(dependencies.SYSCTL, name, value)

    def request(self) -> SysctlsEntry:
        wanted = {name: " ".join(str(value).split()) for name, value in self.params["sysctls"].items()}
        for name in wanted:
            if not re.fullmatch(r"[a-z]+(\.[\w-]+(/[\w-]+)*)+", name):
                raise self.refusal("name", name, "this is not the name of a sysctl", "write one such as vm.swappiness")
        for name, value in wanted.items():
            self._require_not_overridden(name, value)
            if name in FORWARDING and value == "1":
                for interface in sorted(set(self.addresses_on(self.params["networks"]).values())):
                    self._require_forwarding_on(interface, name)
        entry: SysctlsEntry = {
            "cluster": self.cluster,
            "section": self.section,
            "roles": self.params["roles"],
            "sysctls": wanted,
            "modules": self.params["modules"],
            "replaced": self._originals(wanted),
        }
        if swept := self._swept(entry["replaced"]):
            entry["swept"] = swept
        if stored := self.ledger.entry:
            for name, shown in stored.get("shown", {}).items():
                if wanted.get(name) == stored["sysctls"][name]:
                    entry.setdefault("shown", {})[name] = shown
        return entry

    def while_changing(self, entry: SysctlsEntry) -> SysctlsEntry:
        """Settings that left the plan stay on record until they are restored."""
        if not (stored := self.ledger.entry):
            return entry.copy()
        return {
            **stored,
            **entry,
            "sysctls": stored["sysctls"] | entry["sysctls"],
            "replaced": stored["replaced"] | entry["replaced"],
            "swept": stored.get("swept", {}) | entry.get("swept", {}),
        }

    def _originals(self, wanted: Mapping[str, str]) -> dict[str, str | None]:
        """The values to restore. What another cluster replaced is ours to restore too, if we are the last to leave."""
        originals = {}
        for name, value in wanted.items():
            if (live := _live(name)) not in (value, _as_the_kernel_lists(value)):
                originals[name] = live
        for earlier in (*self.other_tenants, self.ledger.entry):
            if earlier:
                originals.update({name: value for name, value in earlier["replaced"].items() if name in wanted})
        return originals

    def _swept(self, replaced: Iterable[str]) -> dict[str, dict[str, str]]:
        """As they were when the switch was first replaced."""
        swept = {name: _swept_by(name) for name in replaced}
        for earlier in filter(None, (*self.other_tenants, self.ledger.entry)):
            swept |= {name: earlier.get("swept", {}).get(name, {}) for name in earlier["replaced"] if name in swept}
        return {name: values for name, values in swept.items() if values}

    @cached_property
    def _foreign_boot_settings(self) -> list[BootSetting]:
        return [setting for setting in _boot_settings() if setting.path != self.settings_file]

    def _require_not_overridden(self, name: str, value: str) -> None:
        last = None
        for setting in self._foreign_boot_settings:
            comes_later = os.path.basename(setting.path) > os.path.basename(self.settings_file)
            is_another_clusters = "-day0-" in setting.path
            if setting.name in (name, SAME_SWITCH.get(name)) and (comes_later or is_another_clusters):
                last = setting
        if last and last.value != value:
            message = f"{last.path} sets {name} to {last.value} at boot, and would undo ours"
            self.fault("overridden", self.host, message, "remove or correct that line")

    def _require_forwarding_on(self, interface: str, name: str) -> None:
        """`name` is the switch for all interfaces, which an interface's own settings can defeat."""
        prefix = f"net.{FORWARDING[name]}.conf.{interface.replace('.', '/')}"
        turned_off_by = [
            setting.path
            for setting in self._foreign_boot_settings
            if setting.value == "0" and fnmatch.fnmatch(f"{prefix}.forwarding", setting.name)
        ]
        if turned_off_by or (_live(name) == "1" and _live(f"{prefix}.forwarding") == "0"):
            where = f"in {format_list(dict.fromkeys(turned_off_by))}" if turned_off_by else "on the running host"
            message = f"{prefix}.forwarding is 0 {where}, which stops forwarding whatever {name} says"
            self.fault("overridden", self.host, message, "set it to 1, or remove that setting")
        accept_ra = str(self.params["sysctls"].get(f"{prefix}.accept_ra", _live(f"{prefix}.accept_ra")))
        if accept_ra == "1" and _live(name) == "0" and _has_advertised_default_route():
            message = "its IPv6 default route comes from router advertisements, which forwarding makes it ignore"
            self.fault("accept_ra", self.host, message, f"add `{prefix}.accept_ra: 2` to `sysctls.extra`")

    def render(self) -> Mapping[str, str]:
        if not self.entry:
            return {}
        rendered = {self.settings_file: [f"{name} = {value}" for name, value in self.entry["sysctls"].items()]}
        if self.entry["modules"]:
            rendered[self.modules_file] = self.entry["modules"]
        return {path: files.marked(self.marker, lines) for path, lines in rendered.items()}

    @property
    def _wanted(self) -> Mapping[str, str]:
        return self.entry["sysctls"] if self.entry else {}

    def current_items(self) -> Iterator[AnyItem]:
        yield from super().current_items()
        for name, value in self._wanted.items():
            if self.entry and (live := _live(name)) is not None:
                yield UntypedItem(SYSCTL, name, value if _holds(self.entry, name, live) else live)
        if self.ledger.entry:
            yield from self._to_restore(self.ledger.entry)
        elif os.path.exists(self.settings_file):
            message = f"our record in {self.store.path.parent} is lost or damaged, so the earlier values cannot be restored"
            self.warn("record", self.host, message, "after the teardown, reboot the node to get them back")

    def _to_restore(self, stored: SysctlsEntry) -> Iterator[AnyItem]:
        """A value that someone has changed since, or that another file now asks for, is no longer ours to restore."""
        relied_on = {(setting.name, setting.value) for setting in self._foreign_boot_settings}
        for name, original in stored["replaced"].items():
            if name in self._wanted or original is None:
                continue
            ours = stored["sysctls"][name]
            if is_restored := _holds(stored, name, _live(name)) and (name, ours) not in relied_on:
                yield UntypedItem(SYSCTL, name, ours, original)
            if is_restored or (self.ledger.is_unfinished and _live(name) == original):
                for other, value in stored.get("swept", {}).get(name, {}).items():
                    if other not in stored["sysctls"] and (live := _live(other)) is not None:
                        yield UntypedItem(SYSCTL, other, live, value)

    def desired_items(self) -> Iterator[AnyItem]:
        yield from super().desired_items()
        yield from (UntypedItem(SYSCTL, name, value) for name, value in self._wanted.items())

    def review(self, changes: Changes) -> None:
        unknown = changes.of(SYSCTL, "create")
        if unknown and not self._modules_may_bring_settings():
            for change in unknown:
                message = f"the kernel of {self.host} has no such setting"
                self.fault("unknown", change.item.name, message, "correct the name")
        for change in changes.of(SYSCTL, "update"):
            if not os.access(_path(change.item.name), os.W_OK):
                message = f"it is read-only on {self.host}"
                self.fault("read_only", change.item.name, message, "set it on the container's host")
            self._warn_of_the_sites_value(change.item.name, change.item.value)
        super().review(changes)

    def _warn_of_the_sites_value(self, name: str, value: str) -> None:
        for setting in self._foreign_boot_settings:
            if setting.name == name and setting.value != value and setting.path.startswith("/etc/"):
                message = f"{setting.path} sets {name} to {setting.value}, and ours replaces that with {value}"
                self.warn("replaced", self.host, message, "if that value is needed, take it into `sysctls.extra`")

    def _modules_may_bring_settings(self) -> bool:
        modules = self.params["modules"]
        return bool(self._modules_package) or (bool(modules) and all(map(_can_load, modules)))

    def switch(self, edits: Edits, changes: Changes) -> None:
        super().activate(edits, changes)
        if changes.of(SYSCTL, "create"):
            for module in self.params["modules"]:
                system.run("modprobe", module)
        undoing: list[tuple[str, str]] = []
        for change in changes.of(SYSCTL):
            value = change.after.value if change.after else change.found
            swept = _swept_by(change.item.name)
            try:
                _set(change.item.name, value)
            except OSError as error:
                for name, before in reversed(undoing):
                    _set(name, before)
                message = f"the kernel refused {change.item.name}={change.item.value} ({error.strerror})"
                raise self.refusal("value", self.host, message, "correct the value") from None
            if change.before:
                undoing += [*swept.items(), (change.item.name, change.before.value)]
            self._note_spelling(change.item.name)

    def _note_spelling(self, name: str) -> None:
        """The kernel may round a value, or show it in another base."""
        live = _live(name)
        if self.entry and name in self._wanted and live is not None and not _holds(self.entry, name, live):
            self.entry["shown"] = {**self.entry.get("shown", {}), name: live}
