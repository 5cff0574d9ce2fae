"""Sets sysctls on a running node: live, and in sysctl.d for the next boot."""

from __future__ import annotations

import fnmatch
import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any

from ..._core import dependencies
from ..._core.changes import AnyItem, Changes, Item
from ..._core.checks import host_sysctls
from ..._core.dependencies import Dependency
from ..._core.findings import FindingError
from ..._host import commands, files, packages
from ..._host.files import Edits
from ..._host.provider import HostProvider
from . import kernel
from .options import SysctlsOptions
from .state import SysctlsState

SYSCTL_NAME = re.compile(r"[a-z]+(\.[\w-]+(/[\w-]+)*)+")


class SysctlItem(Item[str, str]):
    """A live setting. The handle of one that is no longer desired is the value to restore."""

    kind = "sysctl"


def _is_our_value(state: SysctlsState, name: str, live: str | None) -> bool:
    """Return True if the live value is the state's, in any spelling."""
    value = state["sysctls"][name]
    return live in (value, state.get("shown", {}).get(name, value), kernel.normalise_list(value))


class KernelSettingsProvider(HostProvider[SysctlsState]):
    """Sets sysctls, loads the modules that provide them, and restores the values that it replaced."""

    params: SysctlsOptions
    options_class = SysctlsOptions
    section = "sysctls"
    tool = "sysctls"
    housekeeping_kinds = (*HostProvider.housekeeping_kinds, SysctlItem.kind)  # the state stands for the settings
    free_text = ("sysctls",)
    package_not_found = host_sysctls.MODULES_NOT_FOUND

    def __init__(self, params: Mapping[str, Any]) -> None:
        super().__init__(params)
        self.present = self.present and bool(params["sysctls"])
        self.settings_file = f"/etc/sysctl.d/90-day0-{self.marker.owner}.conf"
        self.modules_file = f"/etc/modules-load.d/day0-{self.marker.owner}.conf"

    def required_packages(self) -> Mapping[str, str]:
        return {self._modules_package: self._modules_package} if self._modules_package else {}

    @cached_property
    def _modules_package(self) -> str | None:
        """Return the package with br_netfilter if the node needs it, as EL10 does."""
        is_needed = self.present and "br_netfilter" in self.params["modules"] and not packages.is_debian()
        is_loaded = kernel.read("net.bridge.bridge-nf-call-iptables") is not None
        if not is_needed or is_loaded or not commands.exists("dnf") or kernel.can_load("br_netfilter"):
            return None
        # Without the version, dnf would bring another kernel's modules.
        return f"kernel-modules-extra-{os.uname().release}"

    def file_patterns(self) -> Sequence[str]:
        return (self.settings_file, self.modules_file)

    def dependencies_in(self, state: SysctlsState) -> Iterator[Dependency]:
        for name, value in state["sysctls"].items():
            yield Dependency(dependencies.SYSCTL, name, value)

    # The state.

    def desired_state(self) -> SysctlsState:
        sysctls = {name: " ".join(str(value).split()) for name, value in self.params["sysctls"].items()}
        self._require_effective(sysctls)
        state = SysctlsState(
            cluster=self.cluster,
            section=self.section,
            roles=self.params["roles"],
            sysctls=sysctls,
            modules=self.params["modules"],
            replaced=self._originals(sysctls),
        )
        swept = self._reset_by_switches(state["replaced"])
        if swept:
            state["swept"] = swept
        if self.stored:
            for name, shown in self.stored.get("shown", {}).items():
                if sysctls.get(name) == self.stored["sysctls"][name]:
                    state.setdefault("shown", {})[name] = shown
        return state

    def interim_state(self, state: SysctlsState) -> SysctlsState:
        """Keep the settings that left the plan in the state, until they are restored."""
        stored = self.stored
        if not stored:
            return state.copy()
        return {
            **stored,
            **state,
            "sysctls": stored["sysctls"] | state["sysctls"],
            "replaced": stored["replaced"] | state["replaced"],
            "swept": stored.get("swept", {}) | state.get("swept", {}),
        }

    @property
    def _earlier_states(self) -> list[SysctlsState]:
        return [*self.other_states, self.stored] if self.stored else self.other_states

    def _originals(self, sysctls: Mapping[str, str]) -> dict[str, str | None]:
        """Return the values to restore. They include what another cluster replaced, in case we leave last."""
        originals = {}
        for name, value in sysctls.items():
            live = kernel.read(name)
            if live not in (value, kernel.normalise_list(value)):
                originals[name] = live
        for earlier in self._earlier_states:
            originals.update({name: value for name, value in earlier["replaced"].items() if name in sysctls})
        return originals

    def _reset_by_switches(self, replaced: Iterable[str]) -> dict[str, dict[str, str]]:
        """Return the settings that each forwarding switch resets, as they were when it was first replaced."""
        by_switch = {name: kernel.reset_by(name) for name in replaced}
        for earlier in self._earlier_states:
            for name in by_switch.keys() & earlier["replaced"].keys():
                by_switch[name] = earlier.get("swept", {}).get(name, {})
        return {name: settings for name, settings in by_switch.items() if settings}

    # What would defeat our settings.

    @cached_property
    def _other_boot_settings(self) -> list[kernel.BootSetting]:
        return [setting for setting in kernel.boot_settings() if setting.path != self.settings_file]

    def _require_effective(self, sysctls: Mapping[str, str]) -> None:
        for name in sysctls:
            if not SYSCTL_NAME.fullmatch(name):
                raise FindingError(host_sysctls.INVALID_NAME.about(name))
        for name, value in sysctls.items():
            self._require_not_overridden(name, value)
            if name in kernel.FORWARDING_SWITCHES and value == "1":
                for interface in sorted(set(self.addresses_on(self.params["networks"]).values())):
                    self._require_forwarding_on(interface, name)
                    self._require_default_route_stays(interface, name)

    def _require_not_overridden(self, name: str, value: str) -> None:
        last = None
        for setting in self._other_boot_settings:
            comes_later = os.path.basename(setting.path) > os.path.basename(self.settings_file)
            is_another_clusters = "-day0-" in setting.path
            if setting.name in (name, kernel.SYNONYMS.get(name)) and (comes_later or is_another_clusters):
                last = setting
        if last and last.value != value:
            self.report(host_sysctls.OVERRIDDEN_AT_BOOT.about(self.host, path=last.path, name=name, value=last.value))

    def _require_forwarding_on(self, interface: str, switch: str) -> None:
        """Report an interface whose own setting defeats the forwarding switch for all interfaces."""
        name = kernel.interface_setting(kernel.FORWARDING_SWITCHES[switch], interface, "forwarding")
        paths = {}
        for setting in self._other_boot_settings:
            if setting.value == "0" and fnmatch.fnmatch(name, setting.name):
                paths[setting.path] = True
        if paths:
            self.report(
                host_sysctls.FORWARDING_OFF_IN_FILES.about(self.host, name=name, paths=list(paths), switch=switch)
            )
        elif kernel.read(switch) == "1" and kernel.read(name) == "0":
            self.report(host_sysctls.FORWARDING_OFF_LIVE.about(self.host, name=name, switch=switch))

    def _require_default_route_stays(self, interface: str, switch: str) -> None:
        name = kernel.interface_setting(kernel.FORWARDING_SWITCHES[switch], interface, "accept_ra")
        accept_ra = str(self.params["sysctls"].get(name, kernel.read(name)))
        if accept_ra == "1" and kernel.read(switch) == "0" and kernel.has_advertised_default_route():
            self.report(host_sysctls.FORWARDING_DROPS_DEFAULT_ROUTE.about(self.host, name=name))

    # Files and live settings.

    def render(self) -> Mapping[str, str]:
        if not self.wanted:
            return {}
        rendered = {self.settings_file: [f"{name} = {value}" for name, value in self.wanted["sysctls"].items()]}
        if self.wanted["modules"]:
            rendered[self.modules_file] = self.wanted["modules"]
        return {path: files.marked(self.marker, lines) for path, lines in rendered.items()}

    @property
    def _wanted_sysctls(self) -> Mapping[str, str]:
        return self.wanted["sysctls"] if self.wanted else {}

    def current_live_items(self) -> Iterator[AnyItem]:
        for name, value in self._wanted_sysctls.items():
            live = kernel.read(name)
            if self.wanted and live is not None:
                yield SysctlItem(name, value if _is_our_value(self.wanted, name, live) else live)
        if self.stored:
            yield from self._to_restore(self.stored)
        elif os.path.exists(self.settings_file):
            self.report(host_sysctls.ORIGINALS_LOST.about(self.host, folder=self.store.path.parent))

    def _to_restore(self, stored: SysctlsState) -> Iterator[SysctlItem]:
        """Yield the settings that left the plan, unless someone has changed one since or another file asks for it."""
        relied_on = {(setting.name, setting.value) for setting in self._other_boot_settings}
        for name, original in stored["replaced"].items():
            if name in self._wanted_sysctls or original is None:
                continue
            ours, live = stored["sysctls"][name], kernel.read(name)
            will_be_restored = _is_our_value(stored, name, live) and (name, ours) not in relied_on
            if will_be_restored:
                yield SysctlItem(name, ours, original)
            # An interrupted run may have restored a forwarding switch, and not yet what that resets.
            if will_be_restored or (self.store.is_unfinished and live == original):
                for other, value in stored.get("swept", {}).get(name, {}).items():
                    other_live = kernel.read(other)
                    if other not in stored["sysctls"] and other_live is not None:
                        yield SysctlItem(other, other_live, value)

    def desired_live_items(self) -> Iterator[AnyItem]:
        for name, value in self._wanted_sysctls.items():
            yield SysctlItem(name, value)

    def review(self, changes: Changes) -> None:
        unknown = changes.of(SysctlItem, "create")
        if unknown and not self._modules_may_bring_settings():
            for change in unknown:
                self.report(host_sysctls.UNKNOWN_SETTING.about(self.host, name=change.item.name))
        for change in changes.of(SysctlItem, "update"):
            if not kernel.is_writable(change.item.name):
                self.report(host_sysctls.READ_ONLY.about(self.host, name=change.item.name))
            self._warn_of_replaced_value(change.item.name, change.item.value)
        super().review(changes)

    def _modules_may_bring_settings(self) -> bool:
        modules = self.params["modules"]
        return bool(self._modules_package) or (bool(modules) and all(map(kernel.can_load, modules)))

    def _warn_of_replaced_value(self, name: str, value: str) -> None:
        for setting in self._other_boot_settings:
            if setting.name == name and setting.value != value and setting.path.startswith("/etc/"):
                self.report(
                    host_sysctls.REPLACES_UNMANAGED_VALUE.about(
                        self.host, path=setting.path, name=name, existing=setting.value, value=value
                    )
                )

    def activate(self, edits: Edits, changes: Changes) -> None:
        super().activate(edits, changes)
        if changes.of(SysctlItem, "create"):
            for module in self.params["modules"]:
                commands.run("modprobe", module)
        old_values: list[tuple[str, str]] = []
        for change in changes.of(SysctlItem):
            name = change.item.name
            value = change.after.value if change.after else change.existing.require_handle()
            reset = kernel.reset_by(name)
            try:
                kernel.write(name, value)
            except OSError as error:
                for written, old_value in reversed(old_values):
                    kernel.write(written, old_value)
                finding = host_sysctls.VALUE_REFUSED.about(self.host, name=name, value=value, error=error.strerror)
                raise FindingError(finding) from None
            if change.before:
                old_values += [*reset.items(), (name, change.before.value)]
            self._store_spelling(name)

    def _store_spelling(self, name: str) -> None:
        """Add to the state how the kernel shows our value, if it has rounded it or uses another base."""
        live = kernel.read(name)
        if not self.wanted or name not in self._wanted_sysctls or live is None:
            return
        if not _is_our_value(self.wanted, name, live):
            self.wanted["shown"] = {**self.wanted.get("shown", {}), name: live}
