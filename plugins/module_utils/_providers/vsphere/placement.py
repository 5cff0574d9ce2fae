"""Which VM, and which of its NICs, each node is."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from ..._core.arguments import VMS, VmArgument, entries, text, texts
from ..._core.findings import FindingError, format_list
from ..._core.kernel_arguments import Link
from .domains import Domain
from .inventory import Vm, mac_of
from .vcenter import Managed

NODES = entries(
    **VMS["nodes"]["options"],
    failure_domain=text(),
    network=text(),
    node_vlan={"type": "int"},
    vlan_parent=text(),
    bond_macs=texts(),
)


class NodeArgument(VmArgument, Link):
    failure_domain: str | None
    network: str | None


class Placement(NamedTuple):
    node: NodeArgument
    vm: Vm
    nic: Managed
    networks: list[str]  # that the NIC may be on; empty for any


def place(node: NodeArgument, domains: Sequence[Domain]) -> Placement | None:
    """None if there is no such VM. Domains may share a folder, and a VM there is in all of them."""
    searched = [domain for domain in domains if node["failure_domain"] in (None, domain.name)]
    if not searched:
        message = f"there is no failure domain {node['failure_domain']}"
        raise FindingError("platform.failure_domain", node["name"], message, "name one of `failure_domains`")
    homes: dict[Vm, list[Domain]] = {}
    for domain in searched:
        for vm in domain.vms.get(node["vm"] or node["name"], ()):
            homes.setdefault(vm, []).append(domain)
    if len(homes) > 1:
        raise _ambiguity(node, homes)
    if not homes:
        return None
    vm, holders = homes.popitem()
    choices = [[node["network"]]] if node["network"] else [domain.networks for domain in holders]
    networks = list(dict.fromkeys(name for names in choices for name in names))
    primary = [names[0] for names in choices if names]
    fallback = [name for domain in holders for name in domain.networks[:1]]
    return Placement(node, vm, _nic(node, vm, (primary, networks, fallback)), networks if all(choices) else [])


def _ambiguity(node: NodeArgument, homes: dict[Vm, list[Domain]]) -> FindingError:
    names = {vm: format_list(domain.name for domain in domains) for vm, domains in homes.items()}
    message = "several VMs have this name: " + format_list(
        f"{vm} ({name})" if name else vm for vm, name in names.items()
    )
    fix = "set the node's `failure_domain`" if len(set(names.values())) > 1 else "set `platform.folder`"
    return FindingError("platform.vm", node["name"], message, f"{fix}, or give the id in the node's `vm`")


def _nic(node: NodeArgument, vm: Vm, preferences: Sequence[Sequence[str]]) -> Managed:
    if strangers := [mac for mac in node["bond_macs"] if mac not in map(mac_of, vm.nics)]:
        message = (
            f"its bond lists {format_list(strangers)}, and the VM has {format_list(map(mac_of, vm.nics)) or 'no NIC'}"
        )
        raise FindingError("platform.nic", node["name"], message, "list the VM's own MACs in `bond_macs`")
    if node["nic"]:
        candidates = [
            nic
            for index, nic in enumerate(vm.nics)
            if node["nic"] in (nic.deviceInfo.label, str(index), f"ethernet{index}")
        ]
    else:
        macs = [node["mac"]] if node["mac"] else node["bond_macs"][:1]
        by_mac = [nic for nic in vm.nics if mac_of(nic) in macs]
        by_network = ([nic for nic in vm.nics if vm.inventory.is_on(nic, names)] for names in preferences)
        candidates = by_mac or next(filter(None, by_network), vm.nics)
    if len(candidates) != 1:
        labels = format_list(nic.deviceInfo.label for nic in vm.nics) or "none"
        message = f"it is not clear which NIC is meant; the VM has {labels}"
        raise FindingError("platform.nic", node["name"], message, "name one in the node's `nic`")
    return candidates[0]
