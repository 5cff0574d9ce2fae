"""Changes settings of guests reversibly: each value that is replaced is saved first, and restored in a teardown."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from ..._core import dependencies
from ..._core.changes import AnyItem, Changes, Item
from ..._core.checks import proxmox
from ..._core.dependencies import Dependency
from ..._core.findings import Finding
from ..._core.results import Action
from . import lines
from .client import AUDIT_DATACENTER, MODIFY_DATACENTER, ProxmoxClient, ProxmoxPrivilege
from .guests import ProxmoxGuests
from .state import ProxmoxState, SavedSetting
from .vm import ProxmoxVm

VNETS = "/cluster/sdn/vnets"
WantedSettings = Mapping[tuple[ProxmoxVm, str], str]  # values, by the guest and the setting's name


class SettingWrite(NamedTuple):
    """The value to write if a setting changes: the desired one, or the saved one if ours is no longer desired."""

    vm: ProxmoxVm
    setting: str
    value: str


class ProxmoxSetting(Item[str, SettingWrite]):
    """One setting of one guest. `ProxmoxVm` explains their names."""

    kind = "VM setting"


class ProxmoxStateItem(Item[str, SavedSetting]):
    """One saved setting, which its name holds whole. An item without a handle is the state's empty security group."""

    kind = "state"


class ComparedSettings(NamedTuple):
    current: list[AnyItem]
    desired: list[AnyItem]


def state_item(saved: SavedSetting) -> ProxmoxStateItem:
    text = f"{saved.setting} was {saved.old or 'unset'}" if "." in saved.setting else saved.setting
    line = f"state for teardown, on {saved.vmid}: {text}"
    return ProxmoxStateItem(str(saved), "", saved, is_bookkeeping=True, shown_as=line)


def _setting_item(value: str, write: SettingWrite) -> ProxmoxSetting:
    name = f"{write.vm} {write.setting}"
    return ProxmoxSetting(name, value, write, shown_as=f"{ProxmoxSetting.kind} {name}: {value or 'unset'}")


def compare(guests: ProxmoxGuests, wanted: WantedSettings) -> ComparedSettings:
    """Return the items for the wanted settings, and for those that we set earlier and no longer want."""
    state = guests.state
    current: list[AnyItem] = [state_item(saved) for saved in state.all]
    if state.exists and not state.all:
        current.append(ProxmoxStateItem(state.group, "", is_bookkeeping=True))
    desired: list[AnyItem] = []
    saved_by_key = {(saved.vmid, saved.setting): saved for saved in state.all}
    for (vm, setting), value in wanted.items():
        actual = vm.read(setting)
        write = SettingWrite(vm, setting, value)
        current.append(_setting_item(actual, write))
        desired.append(_setting_item(value, write))
        saved = saved_by_key.get((vm.id, setting))
        if (saved or actual != value) and not setting.endswith(".mac"):  # a MAC stays after a teardown
            desired.append(state_item(SavedSetting(vm.id, setting, saved.old if saved else actual, value)))
    current += _settings_to_restore(guests, wanted)
    return ComparedSettings(current, desired)


def _settings_to_restore(guests: ProxmoxGuests, wanted: WantedSettings) -> Iterator[ProxmoxSetting]:
    """Yield the settings that still have our value, and are no longer wanted. Someone's later value is kept."""
    unwanted = []
    for saved in dict.fromkeys(guests.state.all):  # after a kill, a setting may be saved twice, and have either value
        vm = guests.by_id.get(saved.vmid)
        if vm and (vm, saved.setting) not in wanted and saved.new != saved.old:
            unwanted.append((vm, saved))
    guests.api.prefetch(vm.path_of(saved.setting) for vm, saved in unwanted)
    for vm, saved in unwanted:
        if vm.read(saved.setting) == saved.new:
            yield _setting_item(saved.new, SettingWrite(vm, saved.setting, saved.old))


# What nodes get from these items.


def dependencies_of(guests: ProxmoxGuests, item: AnyItem) -> Iterator[Dependency]:
    """Yield what a node gets from a setting or a saved one, and nothing for any other item."""
    if isinstance(item, ProxmoxStateItem) and item.handle and item.handle.vmid in guests.by_id:
        yield Dependency(dependencies.VM_SETTING, guests.node_name(guests.by_id[item.handle.vmid]))
    elif isinstance(item, ProxmoxSetting) and not _has_drifted(guests.state, item):
        vm, setting, __ = item.require_handle()
        yield from _dependencies_of_value(guests.node_name(vm), setting, item.value)


def _has_drifted(state: ProxmoxState, item: ProxmoxSetting) -> bool:
    """Return True for a value that someone has set by hand, in place of ours, which is still the wanted one."""
    vm, setting, wanted = item.require_handle()
    return item.value != wanted and any((saved.setting, saved.new) == (setting, wanted) for saved in state.of(vm.id))


def _dependencies_of_value(node: str, setting: str, value: str) -> Iterator[Dependency]:
    key = setting.partition(".")[2]
    if key == "mac":
        yield Dependency(dependencies.NIC_MAC, node, value.lower())
    elif key in ("bridge", "tag"):
        yield Dependency(dependencies.NETWORK, node, f"{key} {value or 'unset'}")
    elif key.startswith("ipconfig") or key in ("ip", "ip6", "gw", "gw6"):
        parts = lines.parse(value) if key.startswith("ipconfig") else {key: value}
        for fixed in lines.fixed_addresses(parts):
            yield Dependency(dependencies.IP_ADDRESS, node, fixed.ip)
        for gateway in filter(None, (parts.get("gw"), parts.get("gw6"))):
            yield Dependency(dependencies.NETWORK, node, f"gateway {gateway}")


# Checks before writing.


def writes_in(changes: Changes, *actions: Action) -> list[SettingWrite]:
    """Return what these changes write to guests' settings. With `actions`, only changes that have one of them count."""
    return [change.item.require_handle() for change in changes.of(ProxmoxSetting, *actions)]


def needed_privileges(api: ProxmoxClient, changes: Changes) -> Iterator[ProxmoxPrivilege]:
    """Yield the privileges that the changes to settings and to the state need."""
    if changes.of(ProxmoxStateItem):
        yield from (AUDIT_DATACENTER, MODIFY_DATACENTER)
    bridges = set()
    for vm, setting, value in writes_in(changes):
        yield vm.network_privilege
        nic, __, key = setting.partition(".")
        if nic in ("options", "config"):
            continue
        if key == "bridge":
            bridges.add(value)
        if key != "bridge" or vm.is_container:  # a container needs the right to use its old bridge too
            bridges.add(vm.read(f"{nic}.bridge"))
    bridges.discard("")
    if bridges:
        zones = {vnet["vnet"]: vnet["zone"] for vnet in api.get(VNETS)}
        for bridge in bridges:
            yield ProxmoxPrivilege("SDN.Use", f"/sdn/zones/{zones.get(bridge, 'localnetwork')}/{bridge}")


def check_unlocked(changes: Changes, section: str) -> Iterator[Finding]:
    """Yield an error for each locked guest whose configuration would change. The lock spares its firewall options."""
    vms = dict.fromkeys(vm for vm, setting, __ in writes_in(changes) if not setting.startswith("options."))
    for vm in vms:
        if vm.config.get("lock"):
            yield proxmox.GUEST_LOCKED.about(vm, section=section, lock=vm.config["lock"])


def check_no_first_boot(guests: ProxmoxGuests, vms: Iterable[ProxmoxVm], section: str) -> Iterator[Finding]:
    """Yield an error if any of these VMs has run before, and cloud-init would take a change for a new machine."""
    started = [vm for vm in vms if vm.derives_instance_id and guests.history.has_run(vm)]
    if started:
        yield proxmox.REPEATS_FIRST_BOOT.about(started, section=section)


# Writing, in the order of these three functions.


def save_old_values(state: ProxmoxState, changes: Changes) -> None:
    state.add(change.item.require_handle() for change in changes.of(ProxmoxStateItem, "create"))


def write_values(changes: Changes) -> None:
    values_by_vm: dict[ProxmoxVm, dict[str, str]] = {}
    for vm, setting, value in writes_in(changes):
        values_by_vm.setdefault(vm, {})[setting] = value
    for vm, values in values_by_vm.items():
        vm.write(values)


def forget_old_values(state: ProxmoxState, changes: Changes) -> None:
    state.remove(deleted_state(changes))


def deleted_state(changes: Changes) -> list[SavedSetting]:
    """Return the saved settings that these changes delete."""
    return [change.item.handle for change in changes.of(ProxmoxStateItem, "delete") if change.item.handle]
