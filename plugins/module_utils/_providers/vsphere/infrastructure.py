"""Checks what the VMs depend on and is not ours to change: port groups, switches and virtual hardware."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from ..._core.checks import vsphere
from ..._core.findings import Finding
from .node_vms import VsphereNodeVm

OLDEST_SUPPORTED_HARDWARE = 15
FIRST_HARDWARE_WITH_OFFLOAD = 14
DEFAULT_MTU = 1500
TRUNK_VLAN = 4095  # on a standard switch, this id lets every tag through
NSX_TUNNEL_PORTS = (4789, 8472)


def check_port_group(node_vm: VsphereNodeVm) -> Iterator[Finding]:
    """Warn if a node's NIC is on the wrong port group, or on one that would drop its VLAN tag."""
    node, vm, nic, networks = node_vm
    network = vm.inventory.network_of(nic)
    if network is None:
        return
    path = vm.inventory.prefix + vm.inventory.path(network)
    if networks and not vm.inventory.is_on_network(nic, networks):
        check = vsphere.WRONG_PORT_GROUP_FOR_MACHINE_NETWORK if node["network"] else vsphere.WRONG_PORT_GROUP
        yield check.about(node["name"], actual=path, described=networks)
    if node["node_vlan"] and vm.inventory.drops_tag(network, node["node_vlan"]):
        yield vsphere.NOT_A_TRUNK.about(node["name"], vlan=node["node_vlan"], port_group=path)


def check_switch(node_vm: VsphereNodeVm, planned_mtu: int) -> Iterator[Finding]:
    """Warn if the distributed switch of a node's NIC has too low an MTU."""
    inventory = node_vm.vm.inventory
    switch = inventory.switch_of(inventory.network_of(node_vm.nic))
    mtu = getattr(switch.get("config"), "maxMtu", None)
    if mtu and mtu < planned_mtu:
        yield vsphere.SWITCH_MTU_TOO_LOW.about(inventory.prefix + switch["name"], actual=mtu, planned=planned_mtu)


def check_standard_switch(node_vm: VsphereNodeVm, planned_mtu: int) -> Iterator[Finding]:
    """Warn if a node's NIC is on a standard switch that has too low an MTU, or that would drop its VLAN tag."""
    node, vm, nic, __ = node_vm
    network = vm.inventory.network_of(nic)
    if network is None or network._wsdlName != "Network":
        return
    if planned_mtu <= DEFAULT_MTU and not node["node_vlan"]:
        return
    group = vm.inventory.standard_port_group(vm, network)
    if group is None:
        yield vsphere.SWITCH_NOT_READ.about(node["name"])
        return
    mtu = group.mtu or DEFAULT_MTU
    if mtu < planned_mtu:
        yield vsphere.SWITCH_MTU_TOO_LOW.about(vm.inventory.prefix + group.switch, actual=mtu, planned=planned_mtu)
    if node["node_vlan"] and group.vlan != TRUNK_VLAN:
        path = vm.inventory.prefix + vm.inventory.path(network)
        yield vsphere.NOT_A_TRUNK.about(node["name"], vlan=node["node_vlan"], port_group=path)


def check_hardware(node_vm: VsphereNodeVm, offload_is_suspect: bool) -> Iterator[Finding]:
    """Warn if a VM's hardware is too old, or new enough to have the tunnel offload that drops some overlays."""
    node, vm, nic, __ = node_vm
    if vm.hardware_version < OLDEST_SUPPORTED_HARDWARE:
        yield vsphere.OLD_HARDWARE.about(node["name"], version=OLDEST_SUPPORTED_HARDWARE)
    if offload_is_suspect and nic._wsdlName == "VirtualVmxnet3" and vm.hardware_version >= FIRST_HARDWARE_WITH_OFFLOAD:
        yield vsphere.TUNNEL_OFFLOAD.about(node["name"], version=FIRST_HARDWARE_WITH_OFFLOAD)


def check_tunnel_port(node_vms: Sequence[VsphereNodeVm], port: int | None) -> Iterator[Finding]:
    """Warn if a node is on an NSX segment, and the cluster's overlay uses a port that NSX drops."""
    if port in NSX_TUNNEL_PORTS and any(node_vm.vm.inventory.is_on_nsx(node_vm.nic) for node_vm in node_vms):
        yield vsphere.NSX_DROPS_TUNNEL_PORT.about("cni_options.tunnel_port", port=port)
