"""What is wrong around the VMs and is not ours to change: port groups, switches and virtual hardware."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from ..._core.findings import Finding, format_list, warning
from .inventory import Vm
from .placement import Placement

OLDEST_HARDWARE, OFFLOADING_HARDWARE = 15, 14
NSX_TUNNEL_PORTS = (4789, 8472)


def port_groups(placed: Sequence[Placement]) -> Iterator[Finding]:
    nodes_by_cause: dict[tuple[str, str, str], list[str]] = {}
    for node, vm, nic, networks in placed:
        inventory, vlan = vm.inventory, node["node_vlan"]
        if (actual := inventory.network_of(nic)) is None:
            continue
        path = inventory.prefix + inventory.path(actual)
        if networks and not inventory.is_on(nic, networks):
            key = "its machine network's `network`" if node["network"] else "`network` under `platform`"
            message = f"the NIC is on {path}, not on {' or '.join(networks)}"
            cause = ("platform.port_group", message, f"move it, or correct {key}")
            nodes_by_cause.setdefault(cause, []).append(node["name"])
        if vlan and inventory.drops_tag(actual, vlan):
            message = f"the node tags its frames with VLAN {vlan}, and {path} is no trunk for that"
            cause = ("platform.trunk", message, "make the port group a trunk, or remove `node_vlan`")
            nodes_by_cause.setdefault(cause, []).append(node["name"])
    for (check, message, fix), names in nodes_by_cause.items():
        yield warning(check, format_list(names), message, fix)


def switches(placed: Sequence[Placement], planned_mtu: int) -> Iterator[Finding]:
    for vm, nic in ((each.vm, each.nic) for each in placed):
        switch = vm.inventory.switch_of(vm.inventory.network_of(nic))
        if (mtu := getattr(switch.get("config"), "maxMtu", None)) and mtu < planned_mtu:
            subject = f"switch {vm.inventory.prefix}{switch['name']}"
            message = f"its MTU is {mtu}, below the plan's {planned_mtu}"
            yield warning("platform.mtu", subject, message, "have it raised, or lower `networks.mtu`")


def hardware(placed: Sequence[Placement], offload_is_suspect: bool) -> Iterator[Finding]:
    if old := [each.node["name"] for each in placed if _version(each.vm) < OLDEST_HARDWARE]:
        message = f"the VM's hardware is older than version {OLDEST_HARDWARE}"
        yield warning("platform.hardware", format_list(old), message, "upgrade it")
    offloading = [
        each.node["name"]
        for each in placed
        if each.nic._wsdlName == "VirtualVmxnet3" and _version(each.vm) >= OFFLOADING_HARDWARE
    ]
    if offloading and offload_is_suspect:
        message = "from hardware version 14, vmxnet3's tunnel offload is known to drop this overlay's packets"
        fix = "set `platform.offload_workaround: true`, or turn off tx-udp_tnl-segmentation with ethtool"
        yield warning("platform.offload", format_list(offloading), message, fix)


def overlay(placed: Sequence[Placement], port: int | None) -> Iterator[Finding]:
    if port in NSX_TUNNEL_PORTS and any(each.vm.inventory.is_on_nsx(each.nic) for each in placed):
        message, fix = (
            f"NSX is known to drop an overlay on udp/{port}",
            "move the CNI to another port, and set that here",
        )
        yield warning("platform.tunnel_port", "cni_options.tunnel_port", message, fix)


def _version(vm: Vm) -> int:
    return int(vm.properties["config.version"].removeprefix("vmx-"))
