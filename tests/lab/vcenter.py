"""VMware's vCenter simulator, and VMs in it."""

from __future__ import annotations

import ssl
import urllib.request
from collections.abc import Sequence
from typing import Any

from pyVim.connect import SmartConnect
from pyVim.task import WaitForTask
from pyVmomi import vim

from . import images
from .shell import STATE, spawn, wait_for

CREDENTIALS = {"username": "day0@vsphere.local", "password": "vcenter-canary"}


def nics_in(config: Any) -> list[Any]:
    nics = [device for device in config.hardware.device if hasattr(device, "macAddress")]
    return sorted(nics, key=lambda nic: nic.key)


def edit_nic(vm: Any, nic: Any) -> None:
    change = vim.vm.device.VirtualDeviceSpec(operation="edit", device=nic)
    WaitForTask(vm.ReconfigVM_Task(vim.vm.ConfigSpec(deviceChange=[change])))


def _backing(network: Any) -> Any:
    card = vim.vm.device.VirtualEthernetCard
    if not isinstance(network, vim.dvs.DistributedVirtualPortgroup):
        return card.NetworkBackingInfo(deviceName=network.name, network=network)
    port = vim.dvs.PortConnection(portgroupKey=network.key, switchUuid=network.config.distributedVirtualSwitch.uuid)
    return card.DistributedVirtualPortBackingInfo(port=port)


class VCenter:
    """A simulator with two datacenters, DC0 and DC1. Each has the port groups DCn_DVPG0 and DCn_NSXPG0."""

    def __init__(
        self, *, start: bool = True, port: int = 0, certificate: Sequence[object] = (), name: str = "vcenter"
    ) -> None:
        log = STATE / f"log/{name}.log"
        if start:
            log.unlink(missing_ok=True)
            self.process = spawn(name, images.VCENTER.require() / "simulator", port, *certificate)
            wait_for("the vCenter simulator", lambda: log.read_text().endswith("\n"))
        self.port = int(log.read_text().splitlines()[0].rpartition(":")[2])
        login = {"user": CREDENTIALS["username"], "pwd": CREDENTIALS["password"]}
        self.content = SmartConnect(host="127.0.0.1", port=self.port, disableSslCertValidation=True, **login).content

    @property
    def platform(self) -> dict[str, object]:
        return {
            "type": "vsphere",
            "address": "127.0.0.1",
            "port": self.port,
            "validate_certs": False,
            "datacenter": "DC0",
        }

    def stop(self) -> None:
        self.process.kill()
        self.process.wait()

    def calls(self) -> int:
        """Return the number of SOAP requests so far."""
        with urllib.request.urlopen(
            f"https://127.0.0.1:{self.port}/calls", context=ssl._create_unverified_context()
        ) as response:
            return int(response.read())

    def find(self, path: str) -> Any:
        return self.content.searchIndex.FindByInventoryPath(path)

    def add_vm(
        self,
        name: str,
        *macs: str,
        datacenter: str = "DC0",
        network: str = "DVPG0",
        version: int = 19,
        vapp: Any = None,
    ) -> Any:
        folder = f"/{datacenter}/network"
        backing = _backing(self.find(f"{folder}/{datacenter}_{network}") or self.find(f"{folder}/{network}"))
        nics = [
            vim.vm.device.VirtualVmxnet3(key=4000 + n, macAddress=mac, addressType="assigned", backing=backing)
            for n, mac in enumerate(macs)
        ]
        spec = vim.vm.ConfigSpec(name=name, version=f"vmx-{version}", guestId="otherGuest")
        spec.files = vim.vm.FileInfo(vmPathName=f"[LocalDS_0] {datacenter}-{name}")
        spec.deviceChange = [vim.vm.device.VirtualDeviceSpec(operation="add", device=nic) for nic in nics]
        pool = self.find(f"/{datacenter}/host/{datacenter}_C0").resourcePool
        task = vapp.CreateChildVM_Task(spec) if vapp else self.find(f"/{datacenter}/vm").CreateVM_Task(spec, pool)
        WaitForTask(task)
        return task.info.result

    def add_port_group(self, name: str, datacenter: str = "DC0", vlan: Any = None) -> None:
        spec = vim.dvs.DistributedVirtualPortgroup.ConfigSpec(name=name, type="earlyBinding")
        spec.defaultPortConfig = vim.dvs.VmwareDistributedVirtualSwitch.VmwarePortConfigPolicy(vlan=vlan)
        WaitForTask(self.find(f"/{datacenter}/network/DVS0").AddPortgroups([spec]))

    def add_vapp(self, name: str, folder: str) -> Any:
        shares = vim.SharesInfo(level="normal", shares=0)
        resources = vim.ResourceAllocationInfo(reservation=0, expandableReservation=True, limit=-1, shares=shares)
        spec = vim.ResourceConfigSpec(cpuAllocation=resources, memoryAllocation=resources)
        pool = self.find("/DC0/host/DC0_C0").resourcePool
        return pool.CreateVApp(name, spec, vim.vApp.VAppConfigSpec(), self.find(folder))

    def add_folder(self, name: str, vms: Sequence[Any], datacenter: str = "DC0") -> None:
        WaitForTask(self.find(f"/{datacenter}/vm").CreateFolder(name).MoveInto(list(vms)))

    def settings(self, name: str) -> dict[str, Any]:
        """Return a VM's extraConfig, and its `macs`. The VM is named by its path, or by what follows /DC0/vm/."""
        config = self.find(name if name.startswith("/") else f"/DC0/vm/{name}").config
        settings = {option.key: option.value for option in config.extraConfig}
        return settings | {"macs": [nic.macAddress for nic in nics_in(config)]}

    def set_mac(self, name: str, mac: str) -> None:
        vm = self.find(f"/DC0/vm/{name}")
        (nic,) = nics_in(vm.config)
        nic.macAddress = mac
        edit_nic(vm, nic)

    def set(self, name: str, key: str, value: str) -> None:
        """Set a key of a VM's extraConfig. An empty value removes it."""
        spec = vim.vm.ConfigSpec(extraConfig=[vim.option.OptionValue(key=key, value=value)])
        WaitForTask(self.find(f"/DC0/vm/{name}").ReconfigVM_Task(spec))
