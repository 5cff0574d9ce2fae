"""The two things that the vSphere provider manages on a VM: a NIC's MAC, and keys of its extraConfig."""

from __future__ import annotations

from typing import NamedTuple

from ..._core.changes import Item
from .inventory import MARKER_KEY, VsphereVm
from .vcenter import SdkObject

KERNEL_ARGUMENTS_KEY = "guestinfo.afterburn.initrd.network-kargs"
DISK_UUID_KEY = "disk.EnableUUID"


class VsphereNicHandle(NamedTuple):
    vm: VsphereVm
    nic: SdkObject


class VsphereSettingHandle(NamedTuple):
    vm: VsphereVm
    key: str


class VsphereMac(Item[str, VsphereNicHandle]):
    """The MAC of a node's NIC, named by the VM's path."""

    kind = "MAC of"


class VsphereSetting(Item[str, VsphereSettingHandle]):
    """One key of a VM's extraConfig."""

    kind = "setting"


def mac_item(vm: VsphereVm, nic: SdkObject, mac: str) -> VsphereMac:
    return VsphereMac(str(vm), mac, VsphereNicHandle(vm, nic))


def setting_item(vm: VsphereVm, key: str, value: str, *, owned: bool = True) -> VsphereSetting:
    handle = VsphereSettingHandle(vm, key)
    return VsphereSetting(
        f"{vm} {key}", value, handle, owned=owned, is_bookkeeping=key == MARKER_KEY, marker=vm.stored_marker
    )
