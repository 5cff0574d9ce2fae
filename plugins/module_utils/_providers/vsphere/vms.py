"""The nodes' VMs: MACs read or pinned, kernel arguments for fixed addresses, and disk.EnableUUID."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping
from contextlib import AbstractContextManager, ExitStack, suppress

from ..._core import dependencies
from ..._core.arguments import COMMON, DHCP, CommonArguments, flag
from ..._core.changes import AnyItem, Changes, UntypedItem
from ..._core.dependencies import Dependency
from ..._core.findings import FindingError, format_list
from ..._core.kernel_arguments import StaticNetwork, addresses_in, kernel_arguments
from ..._core.provider import Provider
from ..._core.results import NodeFacts
from . import domains, surroundings, vcenter
from .domains import Domain, Endpoint
from .inventory import Inventory, Vm, mac_of
from .namesakes import require_no_namesake
from .placement import NODES, NodeArgument, Placement, place
from .vcenter import Managed

MAC, SETTING = "MAC of", "setting"
MARK, KARGS, UUID = "day0.cluster", "guestinfo.afterburn.initrd.network-kargs", "disk.EnableUUID"
PRIVILEGES = {MAC: "VirtualMachine.Config.EditDevice", SETTING: "VirtualMachine.Config.AdvancedConfig"}
VMWARE_PREFIX, MANUAL_RANGE = "00:50:56", ("00:50:56:00:00:00", "00:50:56:3f:ff:ff")


class VmsArguments(StaticNetwork):
    nodes: list[NodeArgument]
    static: bool
    tunnel_port: int | None
    offload_is_suspect: bool


class VmsOptions(CommonArguments, domains.DomainOptions, VmsArguments):
    optional: bool


class Vms(Provider):
    params: VmsOptions
    section = "platform"
    arguments = {
        **COMMON,
        **vcenter.CONNECTION,
        **domains.ARGUMENTS,
        **{key: DHCP[key] for key in ("subnets", "nameservers", "mtu")},
        "nodes": NODES,
        "static": flag(),
        "bonding": {"type": "dict", "default": {}},
        "tunnel_port": {"type": "int"},
        "offload_is_suspect": flag(),
        "optional": flag(),
    }

    def session(self) -> AbstractContextManager[object]:
        self._open = ExitStack()
        return self._open

    def current_items(self) -> Iterator[AnyItem]:
        self.placed: list[Placement] = []
        described = list(domains.described(self.params))
        connections = {endpoint: domains.connection_to(endpoint, self.params) for endpoint, __ in described}
        if self.params["optional"] and not any(map(vcenter.can_connect, connections.values())):
            if self.present:
                self.findings.append(self.not_looked_at("vCenter"))
            return
        inventories = {
            endpoint: Inventory(self._open.enter_context(vcenter.session(options)), _prefix(endpoint, connections))
            for endpoint, options in connections.items()
        }
        self.vms = [vm for inventory in inventories.values() for vm in inventory.vms]
        if self.present:
            self._place([Domain(entry, inventories[endpoint], self.findings) for endpoint, entry in described])
        self.node_names = {each.vm: each.node["name"] for each in self.placed}
        for vm in self.vms:
            ours = self.marker.owns(vm.extra.get(MARK))
            if not ours and vm not in self.node_names:
                continue
            for key in (KARGS, MARK):
                if key in vm.extra:
                    yield UntypedItem(
                        SETTING,
                        f"{vm} {key}",
                        vm.extra[key],
                        (vm, key),
                        ours,
                        is_bookkeeping=key == MARK,
                        marker=vm.extra.get(MARK),
                    )
        for node, vm, nic, __ in self.placed:
            yield UntypedItem(MAC, str(vm), mac_of(nic), (vm, nic))
            if _mounts_volumes(node):
                is_set = vm.extra.get(UUID.lower(), "").lower() in ("true", "1")
                yield UntypedItem(SETTING, f"{vm} {UUID}", "TRUE" if is_set else "FALSE")

    def _place(self, found: list[Domain]) -> None:
        params, missing = self.params, []
        hosts = (host for domain in found for host in domain.inventory.hosts(domain.datacenter + "/"))
        self.facts["esxi_hosts"] = list(dict.fromkeys(hosts))
        for node in params["nodes"]:
            try:
                if placement := place(node, found):
                    require_no_namesake(placement, self.marker, placement.vm.extra.get(MARK, ""))
            except FindingError as refusal:
                self.findings.append(refusal.finding)
                continue
            if placement is None:
                missing.append(node)
                continue
            self.placed.append(placement)
            facts = NodeFacts(vm_id=placement.vm.properties["config.instanceUuid"])
            if mac := mac_of(placement.nic):
                facts["mac"] = mac
            self.facts.setdefault("nodes", {})[node["name"]] = facts
        if absent := [node["name"] for node in missing if not self._is_elsewhere(node, found)]:
            self.findings.append(self.pending_vms(absent))
        if blank := [each.node["name"] for each in self.placed if not each.node["mac"] and not mac_of(each.nic)]:
            message = "the VM's NIC gets its MAC at the first power-on, so none is known"
            self.warn("mac", format_list(blank), message, "give the node a `mac`")
        self.findings += surroundings.port_groups(self.placed)
        self.findings += surroundings.switches(self.placed, params["mtu"] or 1500)
        self.findings += surroundings.hardware(self.placed, params["offload_is_suspect"])
        self.findings += surroundings.overlay(self.placed, params["tunnel_port"])

    def _is_elsewhere(self, node: NodeArgument, found: list[Domain]) -> bool:
        """If so, it says that. The VM would lose its address, and its owner be told to make it again."""
        name, placed = node["vm"] or node["name"], {each.vm for each in self.placed}
        in_domains = (vm for domain in found for vm in domain.vms.get(name, ()))
        marked = (vm for vm in self.vms if vm.name == name and self.marker.owns(vm.extra.get(MARK)))
        if strays := [vm for vm in dict.fromkeys((*in_domains, *marked)) if vm not in placed]:
            message = f"its VM is not where the description says, but there is {format_list(strays)}"
            self.fault("vm", node["name"], message, "correct its `failure_domain`, or the datacenter or folder")
        return bool(strays)

    def desired_items(self) -> Iterator[AnyItem]:
        for node, vm, nic, __ in self.placed:
            actual = mac_of(nic)
            if node["mac"] not in (None, actual) and vm.is_on:
                message = f"the running VM has {actual}, not {node['mac']}"
                self.warn("mac", node["name"], message, "power it off, and run again")
            mac = actual if vm.is_on else node["mac"] or actual
            yield UntypedItem(MAC, str(vm), mac, (vm, nic))
            settings = {UUID: "TRUE"} if _mounts_volumes(node) else {}
            if self.params["static"]:
                if node["node_vlan"] and not node["bond_macs"] and not node["vlan_parent"]:
                    self.fault(
                        "nic", node["name"], "its VLAN needs the NIC's name", "set `vlan_parent`, such as ens192"
                    )
                name = node["name"] if "." in node["name"] else f"{node['name']}.{self.cluster}"
                settings[KARGS] = kernel_arguments(name, node["addresses"], mac, node, self.params)
                if self.marker.owns(vm.extra.get(MARK)) or vm.extra.get(KARGS) != settings[KARGS]:
                    settings[MARK] = str(self.marker)
            for key, value in settings.items():
                yield UntypedItem(SETTING, f"{vm} {key}", value, (vm, key), is_bookkeeping=key == MARK)

    def dependencies(self, item: AnyItem) -> Iterator[Dependency]:
        if item.handle is None:
            return
        vm, setting = item.handle
        name = self.node_names.get(vm, vm.name)
        if item.kind == MAC and item.value:
            yield Dependency(dependencies.NIC_MAC, name, item.value)
        elif item.kind == SETTING and setting == KARGS:
            yield Dependency(dependencies.VM_SETTING, name, KARGS)
            yield from dependencies.of_reservation(name, None, addresses_in(item.value))

    def review(self, changes: Changes) -> None:
        if not changes:
            return
        self._review_macs([change.item.value for change in changes.of(MAC)])
        readdressed = (change.item.handle for change in changes.of(SETTING, "create", "update"))
        if booted := [vm.name for vm, key in readdressed if key == KARGS and vm.has_booted]:
            message = "the VM has booted already, and CoreOS reads kernel arguments at its first boot only"
            self.warn("booted", format_list(booted), message, "deploy it afresh, or set its address inside it")
        for inventory, theirs in _by_vcenter(changes).items():
            needs: dict[Managed, list[str]] = {}
            for change in theirs:
                needs.setdefault(change.item.handle[0].reference, []).append(PRIVILEGES[change.item.kind])
            with inventory.vcenter.calling():
                lacking = inventory.vcenter.lacking(needs)
            for privilege, where in lacking.items():
                message = f"the user lacks {privilege} on {format_list(map(inventory.path, where))}"
                self.fault("privileges", inventory.vcenter.name, message, "grant it on the VMs' folder")

    def _review_macs(self, macs: list[str]) -> None:
        holders = {mac_of(nic): vm for vm in self.vms for nic in vm.nics}
        span = "from {} to {}".format(*MANUAL_RANGE)
        for mac in macs:
            if mac.startswith(VMWARE_PREFIX) and mac > MANUAL_RANGE[1]:
                self.fault("mac", mac, f"a MAC set by hand with VMware's prefix must lie {span}", "choose one there")
            elif mac in holders:
                self.fault("conflict", mac, f"the VM {holders[mac]} already has this MAC", "choose another")
        if foreign := [mac for mac in macs if not mac.startswith(VMWARE_PREFIX)]:
            message = (
                "vSphere allows a MAC outside its range for those set by hand, but OpenShift's guide asks for VMware's"
            )
            self.warn("mac_prefix", format_list(foreign), message, f"keep it if it is unique, or choose one {span}")

    def apply(self, changes: Changes) -> None:
        for inventory, theirs in _by_vcenter(changes).items():
            with inventory.vcenter.calling():
                tasks = _start(inventory, _specs(theirs))
                self.waiting_for("vCenter to reconfigure the VMs")
                problems = inventory.vcenter.wait_for(tasks)
            for vm, problem in problems.items():
                message = f"vCenter could not reconfigure it: {problem}"
                self.fault("reconfigure", vm, message, "remove the cause, then run again")


def _mounts_volumes(node: NodeArgument) -> bool:
    return node["role"] != "other"


def _prefix(endpoint: Endpoint, everyone: Collection[Endpoint]) -> str:
    if len(everyone) == 1:
        return ""
    shares_address = sum(other.address == endpoint.address for other in everyone) > 1
    return f"{endpoint.address}:{endpoint.port}:" if shares_address else f"{endpoint.address}:"


def _by_vcenter(changes: Changes) -> dict[Inventory, Changes]:
    found: dict[Inventory, Changes] = {}
    for change in changes:
        found.setdefault(change.item.handle[0].inventory, Changes()).append(change)
    return found


def _specs(changes: Changes) -> dict[Vm, Managed]:
    from pyVmomi import vim

    specs: dict[Vm, Managed] = {}
    for change in changes:
        vm, what = change.item.handle
        spec = specs.setdefault(vm, vim.vm.ConfigSpec(changeVersion=vm.properties.get("config.changeVersion")))
        if change.item.kind == MAC:
            what.macAddress, what.addressType = change.item.value, "manual"
            spec.deviceChange = [vim.vm.device.VirtualDeviceSpec(operation="edit", device=what)]
        else:  # an empty value removes the key
            spec.extraConfig.append(vim.option.OptionValue(key=what, value=change.after.value if change.after else ""))
    return specs


def _start(inventory: Inventory, specs: Mapping[Vm, Managed]) -> dict[Managed, str]:
    """Each task, with its VM's path."""
    tasks = {}
    try:
        for vm, spec in specs.items():
            tasks[vm.reference.ReconfigVM_Task(spec)] = str(vm)
    except Exception:
        if tasks:
            with suppress(Exception):  # only once they have ended can a read tell what they wrote
                inventory.vcenter.wait_for(tasks)
        raise
    return tasks
