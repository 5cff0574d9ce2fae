"""Turns changes into one reconfiguration task for each VM, checks the privileges for them, and runs them."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field

from ..._core.changes import Changes
from ..._core.checks import vsphere
from ..._core.findings import Finding
from .inventory import VsphereInventory, VsphereVm
from .items import VsphereMac, VsphereSetting
from .vcenter import TASK_SECONDS, SdkObject, is_unfinished, reason_of

MAC_PRIVILEGE = "VirtualMachine.Config.EditDevice"
SETTING_PRIVILEGE = "VirtualMachine.Config.AdvancedConfig"

# A new MAC is sent with the whole NIC. The API asks for these two if a NIC's network or connection is set, and does not
# say whether an unchanged value counts.
NETWORK_PRIVILEGE = "Network.Assign"
CONNECTION_PRIVILEGE = "VirtualMachine.Interact.DeviceConnection"


@dataclass
class VsphereVmEdit:
    """All that changes on one VM."""

    nic: SdkObject = None  # the one that gets a new MAC, if any
    mac: str = ""
    settings: dict[str, str] = field(default_factory=dict)  # an empty value removes the key

    @property
    def privileges(self) -> list[str]:
        privileges = []
        if self.nic is not None:
            privileges.append(MAC_PRIVILEGE)
        if self.settings:
            privileges.append(SETTING_PRIVILEGE)
        return privileges


VmEdits = dict[VsphereVm, VsphereVmEdit]


def edits_by_vcenter(changes: Changes) -> dict[VsphereInventory, VmEdits]:
    """Group the changes by vCenter, and there by VM."""
    edits: dict[VsphereInventory, VmEdits] = {}

    def edit_of(vm: VsphereVm) -> VsphereVmEdit:
        return edits.setdefault(vm.inventory, {}).setdefault(vm, VsphereVmEdit())

    for change in changes:
        item = change.item
        if isinstance(item, VsphereMac):
            vm, nic = item.require_handle()
            edit = edit_of(vm)
            edit.nic, edit.mac = nic, item.value
        elif isinstance(item, VsphereSetting):
            vm, key = item.require_handle()
            edit_of(vm).settings[key] = "" if change.action == "delete" else item.value
    return edits


def check_privileges(inventory: VsphereInventory, edits: VmEdits) -> Iterator[Finding]:
    """Yield an error for each privilege that these edits need and the user lacks, and a warning if they may need it."""
    vcenter = inventory.vcenter
    needed = {vm.reference: edit.privileges for vm, edit in edits.items()}
    for vm, edit in edits.items():
        if edit.nic is not None:
            needed[vm.reference].append(CONNECTION_PRIVILEGE)
            network = inventory.network_of(edit.nic)
            if network is not None:
                needed[network] = [NETWORK_PRIVILEGE]
    with vcenter.calling():
        missing = vcenter.missing_privileges(needed)
    for privilege, references in missing.items():
        paths = [inventory.path(reference) for reference in references]
        is_uncertain = privilege in (NETWORK_PRIVILEGE, CONNECTION_PRIVILEGE)
        check = vsphere.PRIVILEGE_MAY_BE_NEEDED if is_uncertain else vsphere.PRIVILEGE_MISSING
        yield check.about(paths, privilege=privilege, vcenter=vcenter.endpoint)


def start_tasks(inventory: VsphereInventory, edits: VmEdits) -> dict[SdkObject, VsphereVm]:
    """Start one task for each VM, and return the VM of each task."""
    tasks = {}
    with inventory.vcenter.calling():
        try:
            for vm, edit in edits.items():
                tasks[vm.reference.ReconfigVM_Task(_config_spec(vm, edit))] = vm
        except Exception:
            if tasks:
                with suppress(Exception):  # only once they have ended can a read tell what they wrote
                    inventory.vcenter.wait_for(tasks)
            raise
    return tasks


def wait_for_tasks(inventory: VsphereInventory, tasks: dict[SdkObject, VsphereVm]) -> Iterator[Finding]:
    """Wait for the tasks, and yield an error for each that fails or does not end."""
    with inventory.vcenter.calling():
        infos = inventory.vcenter.wait_for(tasks)
    for task, info in infos.items():
        if info.error:
            yield vsphere.RECONFIGURE_FAILED.about(tasks[task], reason=reason_of(info.error))
        elif is_unfinished(info):
            yield vsphere.RECONFIGURE_TIMED_OUT.about(tasks[task], seconds=TASK_SECONDS)


def _config_spec(vm: VsphereVm, edit: VsphereVmEdit) -> SdkObject:
    from pyVmomi import vim

    # With `changeVersion`, vCenter refuses the task if someone has changed the VM since our read.
    spec = vim.vm.ConfigSpec(changeVersion=vm.properties.get("config.changeVersion"))
    if edit.nic is not None:
        edit.nic.macAddress = edit.mac
        edit.nic.addressType = "manual"
        spec.deviceChange = [vim.vm.device.VirtualDeviceSpec(operation="edit", device=edit.nic)]
    for key, value in edit.settings.items():
        spec.extraConfig.append(vim.option.OptionValue(key=key, value=value))
    return spec
