"""The nodes' VMs: MACs read or pinned, kernel arguments for fixed addresses, and disk.EnableUUID."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, ExitStack, suppress

from ..arguments import COMMON, DHCP, VMS, CommonArguments, VmArgument, flag, text
from ..changes import Changes, Item
from ..findings import listed
from ..kernel_arguments import StaticNetwork, kernel_arguments
from ..provider import Provider
from . import vcenter
from .inventory import Inventory, Vm
from .vcenter import Managed

MAC, SETTING = "MAC of", "setting"
MARK, KARGS, UUID = "day0.cluster", "guestinfo.afterburn.initrd.network-kargs", "disk.EnableUUID"
PRIVILEGES = {MAC: "VirtualMachine.Config.EditDevice", SETTING: "VirtualMachine.Config.AdvancedConfig"}
MANUAL_RANGE = ("00:50:56:00:00:00", "00:50:56:3f:ff:ff")
OLDEST_HARDWARE = 15
NSX_TUNNEL_PORTS = (4789, 8472)


class VmsArguments(StaticNetwork):
    nodes: list[VmArgument]
    datacenter: str | None
    folder: str | None
    network: str | None
    static: bool
    tunnel_port: int | None
    offload_is_suspect: bool


class VmsOptions(CommonArguments, vcenter.ConnectionOptions, VmsArguments):
    optional: bool


class Vms(Provider):
    params: VmsOptions
    section = "platform"
    arguments = {
        **COMMON,
        **vcenter.CONNECTION,
        **VMS,
        **{key: DHCP[key] for key in ("subnets", "nameservers", "mtu")},
        "datacenter": text(),
        "folder": text(),
        "network": text(),
        "static": flag(),
        "tunnel_port": {"type": "int"},
        "offload_is_suspect": flag(),
        "optional": flag(),
    }

    def session(self) -> AbstractContextManager[object]:
        self._open = ExitStack()
        return self._open

    def observe(self) -> Iterator[Item]:
        self.placed: list[tuple[VmArgument, Vm, Managed]] = []  # each node with its VM and NIC
        if self.params["optional"] and not vcenter.can_connect(self.params):
            if self.present:
                self.findings.append(self.not_looked_at("vCenter"))
            return
        self.vcenter = self._open.enter_context(vcenter.session(self.params))
        self.inventory = Inventory(self.vcenter)
        if self.present:
            self._place()
        placed = {vm for node, vm, nic in self.placed}
        for vm in self.inventory.vms:
            ours = self.mark.owns(vm.extra.get(MARK))
            if not ours and vm not in placed:
                continue
            self.remember_served([] if vm in placed else [vm.path.rpartition("/")[2]])
            for key in (KARGS, MARK):
                if key in vm.extra:
                    yield Item(SETTING, f"{vm.path} {key}", vm.extra[key], (vm, key), ours, is_bookkeeping=key == MARK)
        for __, vm, nic in self.placed:
            yield Item(MAC, vm.path, nic.macAddress.lower())
            is_set = vm.extra.get(UUID.lower(), "").lower() in ("true", "1")
            yield Item(SETTING, f"{vm.path} {UUID}", "TRUE" if is_set else "FALSE")

    def _scope(self) -> tuple[str, str]:
        """The paths of the datacenter and of the folder. Empty stands for all."""
        name, folder = self.params["datacenter"], (self.params["folder"] or "").rstrip("/")
        found = self.inventory.datacenters(name) if name else [""]
        if len(found) != 1:
            raise self.refusal("datacenter", name, f"{len(found)} datacenters have this name", "give its exact path")
        if folder and not folder.startswith("/"):
            folder = f"{found[0]}/vm/{folder}"
        if folder and not self.inventory.has_folder(folder):
            self.warn(
                "folder", folder, "there is no such folder yet", "create it, or give its full path in `platform.folder`"
            )
        return found[0], folder or found[0]

    def _place(self) -> None:
        datacenter, folder = self._scope()
        self.facts["esxi_hosts"] = self.inventory.hosts(datacenter + "/")
        name, missing = self.params["network"], []
        networks = self.inventory.networks(name, datacenter + "/") if name else [None]
        if len(networks) != 1:
            message = f"{len(networks)} networks have this name" + (f" in {datacenter}" if datacenter else "")
            raise self.refusal("network", name, message, "give its exact path, or set `platform.datacenter`")
        in_scope = [
            vm
            for vm in self.inventory.vms
            if vm.path.startswith(folder + "/") and not vm.properties.get("config.template")
        ]
        for node in self.params["nodes"]:
            found = [vm for vm in in_scope if (node["vm"] or node["name"]) in (vm.name, vm.reference._moId)]
            if len(found) > 1:
                message = f"several VMs have this name: {listed(vm.path for vm in found)}"
                self.fault("vm", node["name"], message, "set `platform.folder`, or give the id in the node's `vm`")
            elif not found:
                missing.append(node["name"])
            elif (nic := self._nic(node, found[0], networks[0])) is not None:
                self.placed.append((node, found[0], nic))
                vm_id = found[0].properties["config.instanceUuid"]
                self.facts.setdefault("nodes", {})[node["name"]] = {"mac": nic.macAddress.lower(), "vm_id": vm_id}
        if missing:
            self.findings.append(self.pending_vms(missing))
        self._report(networks[0])

    def _nic(self, node: VmArgument, vm: Vm, network: Managed) -> Managed:
        by_mac = [nic for nic in vm.nics if nic.macAddress.lower() == node["mac"]]
        by_network = [nic for nic in vm.nics if network is not None and self.inventory.network_of(nic) == network]
        named = [
            nic
            for index, nic in enumerate(vm.nics)
            if node["nic"] in (nic.deviceInfo.label, str(index), f"ethernet{index}")
        ]
        candidates = named if node["nic"] else by_mac or by_network or vm.nics
        if len(candidates) != 1:
            labels = listed(nic.deviceInfo.label for nic in vm.nics) or "none"
            message = f"it is not clear which NIC is meant; the VM has {labels}"
            self.fault("nic", node["name"], message, "name one in the node's `nic`")
            return None
        return candidates[0]

    def _report(self, network: Managed) -> None:
        """What is not ours to change."""
        inventory, params = self.inventory, self.params
        actual = {node["name"]: inventory.network_of(nic) for node, __, nic in self.placed}
        if network is not None and (strays := [name for name, found in actual.items() if found not in (None, network)]):
            message = f"the NIC is on {inventory.path(actual[strays[0]])}, not on {params['network']}"
            self.warn("port_group", listed(strays), message, "move it, or correct `platform.network`")
        for switch in (inventory.switch_of(found) for found in dict.fromkeys(actual.values())):
            mtu, planned = getattr(switch.get("config"), "maxMtu", None), params["mtu"] or 1500
            if mtu and mtu < planned:
                message = f"its MTU is {mtu}, below the plan's {planned}"
                self.warn("mtu", f"switch {switch['name']}", message, "have it raised, or lower `networks.mtu`")
        versions = {
            node["name"]: int(vm.properties["config.version"].removeprefix("vmx-")) for node, vm, __ in self.placed
        }
        if old := [name for name, version in versions.items() if version < OLDEST_HARDWARE]:
            self.warn(
                "hardware", listed(old), f"the VM's hardware is older than version {OLDEST_HARDWARE}", "upgrade it"
            )
        vmxnet3 = [
            node["name"]
            for node, __, nic in self.placed
            if nic._wsdlName == "VirtualVmxnet3" and versions[node["name"]] >= 14
        ]
        if vmxnet3 and params["offload_is_suspect"]:
            message = "from hardware version 14, vmxnet3's tunnel offload is known to drop this overlay's packets"
            fix = "set `platform.offload_workaround: true`, or turn off tx-udp_tnl-segmentation with ethtool"
            self.warn("offload", listed(vmxnet3), message, fix)
        on_nsx = any(inventory.is_on_nsx(nic) for *__, nic in self.placed)
        if on_nsx and params["tunnel_port"] in NSX_TUNNEL_PORTS:
            message = f"NSX is known to drop an overlay on udp/{params['tunnel_port']}"
            self.warn(
                "tunnel_port", "cni_options.tunnel_port", message, "move the CNI to another port, and set that here"
            )

    def want(self) -> Iterator[Item]:
        for node, vm, nic in self.placed:
            actual = nic.macAddress.lower()
            if node["mac"] not in (None, actual) and vm.is_on:
                self.warn(
                    "mac",
                    node["name"],
                    f"the running VM has {actual}, not {node['mac']}",
                    "power it off, and run again",
                )
            mac = actual if vm.is_on else node["mac"] or actual
            yield Item(MAC, vm.path, mac, (vm, nic))
            settings = {UUID: "TRUE"}
            if self.params["static"]:
                name = node["name"] if "." in node["name"] else f"{node['name']}.{self.cluster}"
                settings[KARGS] = kernel_arguments(name, node["addresses"], mac, self.params)
                if self.mark.owns(vm.extra.get(MARK)) or vm.extra.get(KARGS) != settings[KARGS]:
                    settings[MARK] = str(self.mark)
            for key, value in settings.items():
                yield Item(SETTING, f"{vm.path} {key}", value, (vm, key), is_bookkeeping=key == MARK)

    def review(self, changes: Changes) -> None:
        if not changes:
            return
        holders = {nic.macAddress.lower(): vm for vm in self.inventory.vms for nic in vm.nics if nic.macAddress}
        for change in changes.of(MAC):
            mac = change.item.value
            if not MANUAL_RANGE[0] <= mac <= MANUAL_RANGE[1]:
                self.fault(
                    "mac", mac, "a MAC set by hand must lie from {} to {}".format(*MANUAL_RANGE), "choose one there"
                )
            elif mac in holders:
                self.fault("conflict", mac, f"the VM {holders[mac].path} already has this MAC", "choose another")
        readdressed = (change.item.handle for change in changes.of(SETTING, "create", "update"))
        if booted := [vm.name for vm, key in readdressed if key == KARGS and vm.has_booted]:
            message = "the VM has booted already, and CoreOS reads kernel arguments at its first boot only"
            self.warn("booted", listed(booted), message, "deploy it afresh, or set its address inside it")
        needs: dict[Managed, list[str]] = {}
        for change in changes:
            needs.setdefault(change.item.handle[0].reference, []).append(PRIVILEGES[change.item.kind])
        for privilege, where in self.vcenter.lacking(needs).items():
            message = f"the user lacks {privilege} on {listed(map(self.inventory.path, where))}"
            self.fault("privileges", self.vcenter.name, message, "grant it on the VMs' folder")

    def _start(self, specs: Mapping[Vm, Managed]) -> dict[Managed, str]:
        """Each task, with its VM's path."""
        tasks = {}
        try:
            for vm, spec in specs.items():
                tasks[vm.reference.ReconfigVM_Task(spec)] = vm.path
        except Exception:
            if tasks:
                with suppress(Exception):  # only once they have ended can a read tell what they wrote
                    self.vcenter.wait_for(tasks)
            raise
        return tasks

    def apply(self, changes: Changes) -> None:
        from pyVmomi import vim

        specs: dict[Vm, Managed] = {}
        for change in changes:
            vm, what = change.item.handle
            spec = specs.setdefault(vm, vim.vm.ConfigSpec(changeVersion=vm.properties.get("config.changeVersion")))
            if change.item.kind == MAC:
                what.macAddress, what.addressType = change.item.value, "manual"
                spec.deviceChange = [vim.vm.device.VirtualDeviceSpec(operation="edit", device=what)]
            else:  # an empty value removes the key
                spec.extraConfig.append(
                    vim.option.OptionValue(key=what, value=change.after.value if change.after else "")
                )
        tasks = self._start(specs)
        self.waiting_for("vCenter to reconfigure the VMs")
        for path, problem in self.vcenter.wait_for(tasks).items():
            self.fault(
                "reconfigure", path, f"vCenter could not reconfigure it: {problem}", "remove the cause, then run again"
            )
