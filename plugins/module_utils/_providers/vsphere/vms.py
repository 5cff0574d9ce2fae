"""Manages the nodes' VMs on vSphere: their MACs, kernel arguments for fixed IP addresses, and disk.EnableUUID.

The provider logs in to each vCenter (`vcenter.py`) and reads its whole inventory at once (`inventory.py`). It looks for
each node's VM in the failure domains (`domains.py`, `node_vms.py`), and refuses one that may be someone else's
(`identity.py`). It reports what it cannot change (`infrastructure.py`), and writes the rest with one task for each VM
(`reconfigure.py`). It never creates, deletes, starts or stops a VM. `survey.py` lists VMs for `init`.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack

from ..._core import dependencies
from ..._core.changes import AnyItem, Changes
from ..._core.checks import common, vsphere
from ..._core.dependencies import Dependency
from ..._core.findings import FindingError
from ..._core.kernel_arguments import addresses_in, kernel_arguments
from ..._core.provider import Provider
from ..._core.results import NodeFacts
from . import infrastructure, reconfigure, vcenter
from .domains import VsphereDomain, connection_to, described_domains, path_prefix
from .identity import check_identity
from .inventory import MARKER_KEY, VsphereInventory, VsphereVm, mac_of
from .items import DISK_UUID_KEY, KERNEL_ARGUMENTS_KEY, VsphereMac, VsphereSetting, mac_item, setting_item
from .node_vms import VsphereNodeVm, find_vm
from .options import VsphereNodeArgument, VsphereVmsOptions

VMWARE_PREFIX = "00:50:56"
FIRST_MANUAL_MAC = "00:50:56:00:00:00"
LAST_MANUAL_MAC = "00:50:56:3f:ff:ff"


class VsphereVmsProvider(Provider):
    params: VsphereVmsOptions
    options_class = VsphereVmsOptions
    section = "platform"

    def session(self) -> AbstractContextManager[object]:
        self._logins = ExitStack()
        return self._logins

    # Reading.

    def current_items(self) -> Iterator[AnyItem]:
        self._all_vms: list[VsphereVm] = []
        self._node_vms: list[VsphereNodeVm] = []
        self._read_vcenters()
        self._node_names = {node_vm.vm: node_vm.node["name"] for node_vm in self._node_vms}
        for vm in self._all_vms:
            is_ours = self.marker.owns(vm.stored_marker)
            if not is_ours and vm not in self._node_names:
                continue
            for key in (KERNEL_ARGUMENTS_KEY, MARKER_KEY):
                if key in vm.extra_config:
                    yield setting_item(vm, key, vm.extra_config[key], owned=is_ours)
        for node, vm, nic, __ in self._node_vms:
            yield mac_item(vm, nic, mac_of(nic))
            if _mounts_volumes(node):
                is_set = vm.extra_config.get(DISK_UUID_KEY.lower(), "").lower() in ("true", "1")
                yield setting_item(vm, DISK_UUID_KEY, "TRUE" if is_set else "FALSE")

    def _read_vcenters(self) -> None:
        described = described_domains(self.params)
        connections = {domain.endpoint: connection_to(domain.endpoint, self.params) for domain in described}
        if self.params["optional"] and not any(map(vcenter.can_connect, connections.values())):
            if self.present:
                self.report(common.VMS_NOT_READ.about("vCenter"))
            return
        inventories = {}
        for endpoint, connection in connections.items():
            session = self._logins.enter_context(vcenter.session(connection))
            inventories[endpoint] = VsphereInventory(session, path_prefix(endpoint, connections))
            self._all_vms += inventories[endpoint].vms
        if not self.present:
            return
        domains = [VsphereDomain(domain, inventories[domain.endpoint]) for domain in described]
        hosts = []
        for domain in domains:
            self.findings += domain.check_folder()
            hosts += domain.inventory.hosts(domain.datacenter + "/")
        self.facts["esxi_hosts"] = list(dict.fromkeys(hosts))
        self._find_node_vms(domains)
        for node_vm in self._node_vms:
            self._inspect(node_vm)
        self.findings += infrastructure.check_tunnel_port(self._node_vms, self.params["tunnel_port"])

    def _find_node_vms(self, domains: list[VsphereDomain]) -> None:
        without_vm = []
        for node in self.params["nodes"]:
            try:
                node_vm = find_vm(node, domains)
            except FindingError as error:
                self.report(error.finding)
                continue
            if node_vm is None:
                without_vm.append(node)
                continue
            doubt = check_identity(node_vm, self.marker)
            if doubt:
                self.report(doubt)
            else:
                self._node_vms.append(node_vm)
        self._report_missing_vms(without_vm, domains)

    def _report_missing_vms(self, nodes: list[VsphereNodeArgument], domains: list[VsphereDomain]) -> None:
        """Tell a VM that does not exist yet from one that is in another domain or folder than the description says.

        The latter is an error, since the VM would lose its IP address, and its owner be told to create it again.
        """
        taken = {node_vm.vm for node_vm in self._node_vms}
        ours_by_name: dict[str, list[VsphereVm]] = {}
        for vm in self._all_vms:
            if self.marker.owns(vm.stored_marker):
                ours_by_name.setdefault(vm.name, []).append(vm)
        not_created = []
        for node in nodes:
            name = node["vm"] or node["name"]
            candidates = [vm for domain in domains for vm in domain.find_vms(name)] + ours_by_name.get(name, [])
            elsewhere = [vm for vm in dict.fromkeys(candidates) if vm not in taken]
            if elsewhere:
                self.report(vsphere.VM_ELSEWHERE.about(node["name"], vms=elsewhere))
            else:
                not_created.append(node["name"])
        if not_created:
            self.report(common.VM_NOT_CREATED.about(not_created))

    def _inspect(self, node_vm: VsphereNodeVm) -> None:
        """Put a VM's id and MAC in the facts, and report what is wrong around the VM."""
        node, vm, nic, __ = node_vm
        facts = NodeFacts(vm_id=vm.properties["config.instanceUuid"])
        if mac_of(nic):
            facts["mac"] = mac_of(nic)
        elif not node["mac"]:
            self.report(vsphere.MAC_NOT_ASSIGNED.about(node["name"]))
        self.facts.setdefault("nodes", {})[node["name"]] = facts
        self.findings += infrastructure.check_port_group(node_vm)
        mtu = self.params["mtu"] or infrastructure.DEFAULT_MTU
        self.findings += infrastructure.check_switch(node_vm, mtu)
        self.findings += infrastructure.check_standard_switch(node_vm, mtu)
        self.findings += infrastructure.check_hardware(node_vm, self.params["offload_is_suspect"])

    # What should exist.

    def desired_items(self) -> Iterator[AnyItem]:
        for node, vm, nic, __ in self._node_vms:
            mac = self._desired_mac(node, vm, mac_of(nic))
            yield mac_item(vm, nic, mac)
            if _mounts_volumes(node):
                yield setting_item(vm, DISK_UUID_KEY, "TRUE")
            if self.params["static"]:
                yield from self._static_settings(node, vm, mac)

    def _desired_mac(self, node: VsphereNodeArgument, vm: VsphereVm, actual: str) -> str:
        """Return the node's MAC, or the actual one if the node has none or its VM is running."""
        if not vm.is_on:
            return node["mac"] or actual
        if node["mac"] not in (None, actual):
            self.report(vsphere.RUNNING_WITH_OTHER_MAC.about(node["name"], actual=actual, described=node["mac"]))
        return actual

    def _static_settings(self, node: VsphereNodeArgument, vm: VsphereVm, mac: str) -> Iterator[VsphereSetting]:
        if node["node_vlan"] and not node["bond_macs"] and not node["vlan_parent"]:
            self.report(vsphere.VLAN_PARENT_MISSING.about(node["name"]))
        host_name = node["name"] if "." in node["name"] else f"{node['name']}.{self.cluster}"
        arguments = kernel_arguments(host_name, node["addresses"], mac, node, self.params)
        yield setting_item(vm, KERNEL_ARGUMENTS_KEY, arguments)
        # Arguments that someone else has set, and that are already right, do not become ours.
        if self.marker.owns(vm.stored_marker) or vm.extra_config.get(KERNEL_ARGUMENTS_KEY) != arguments:
            yield setting_item(vm, MARKER_KEY, str(self.marker))

    # Safety.

    def dependencies(self, item: AnyItem) -> Iterator[Dependency]:
        if isinstance(item, VsphereMac) and item.value:
            yield Dependency(dependencies.NIC_MAC, self._node_name(item.require_handle().vm), item.value)
        elif isinstance(item, VsphereSetting) and item.require_handle().key == KERNEL_ARGUMENTS_KEY:
            if not self.params["reads_kernel_arguments"]:
                return
            name = self._node_name(item.require_handle().vm)
            yield Dependency(dependencies.VM_SETTING, name, KERNEL_ARGUMENTS_KEY)
            yield from dependencies.of_reservation(name, None, addresses_in(item.value))

    def _node_name(self, vm: VsphereVm) -> str:
        return self._node_names.get(vm, vm.name)

    def review(self, changes: Changes) -> None:
        if not changes:
            return
        self._review_macs([change.item.value for change in changes.of(VsphereMac)])
        for change in changes.of(VsphereSetting, "create", "update"):
            vm, key = change.item.require_handle()
            if key == KERNEL_ARGUMENTS_KEY and vm.has_booted:
                self.report(vsphere.ALREADY_BOOTED.about(vm.name))
            elif key == DISK_UUID_KEY and vm.is_on:
                self.report(vsphere.POWER_CYCLE_NEEDED.about(vm.name))
        for inventory, edits in reconfigure.edits_by_vcenter(changes).items():
            self.findings += reconfigure.check_privileges(inventory, edits)

    def _review_macs(self, macs: list[str]) -> None:
        vms_by_mac = {mac_of(nic): vm for vm in self._all_vms for nic in vm.nics}
        for mac in macs:
            if mac.startswith(VMWARE_PREFIX) and mac > LAST_MANUAL_MAC:
                self.report(vsphere.MAC_OUTSIDE_MANUAL_RANGE.about(mac, first=FIRST_MANUAL_MAC, last=LAST_MANUAL_MAC))
            elif mac in vms_by_mac:
                self.report(vsphere.MAC_IN_USE.about(mac, vm=vms_by_mac[mac]))
            if not mac.startswith(VMWARE_PREFIX):
                self.report(vsphere.MAC_WITH_OTHER_PREFIX.about(mac, first=FIRST_MANUAL_MAC, last=LAST_MANUAL_MAC))

    # Writing.

    def apply(self, changes: Changes) -> None:
        for inventory, edits in reconfigure.edits_by_vcenter(changes).items():
            tasks = reconfigure.start_tasks(inventory, edits)
            self.waiting_for("vCenter to reconfigure the VMs")
            self.findings += reconfigure.wait_for_tasks(inventory, tasks)


def _mounts_volumes(node: VsphereNodeArgument) -> bool:
    """Return True for a member of the cluster, whose vSphere volumes need disk.EnableUUID."""
    return node["role"] != "other"
