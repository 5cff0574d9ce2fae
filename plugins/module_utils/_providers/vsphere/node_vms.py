"""Finds the VM of each node, and the VM's NIC on the machine network."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from ..._core.checks import vsphere
from ..._core.findings import Finding, FindingError
from .domains import VsphereDomain
from .inventory import VsphereVm, mac_of
from .options import VsphereNodeArgument
from .vcenter import SdkObject


class VsphereNodeVm(NamedTuple):
    """A node, with the VM and the NIC that were found for it."""

    node: VsphereNodeArgument
    vm: VsphereVm
    nic: SdkObject
    networks: list[str]  # those that the NIC may be on; empty for any


def find_vm(node: VsphereNodeArgument, domains: Sequence[VsphereDomain]) -> VsphereNodeVm | None:
    """Return a node's VM, or None if it has none yet. Raise an error if the VM or its NIC is not clear."""
    searched = [domain for domain in domains if node["failure_domain"] in (None, domain.name)]
    if not searched:
        raise FindingError(vsphere.UNKNOWN_FAILURE_DOMAIN.about(node["name"], domain=node["failure_domain"]))
    # Domains may share a folder, and a VM there is in all of them.
    domains_by_vm: dict[VsphereVm, list[VsphereDomain]] = {}
    for domain in searched:
        for vm in domain.find_vms(node["vm"] or node["name"]):
            domains_by_vm.setdefault(vm, []).append(domain)
    if not domains_by_vm:
        return None
    if len(domains_by_vm) > 1:
        raise FindingError(_several_vms(node, domains_by_vm))
    vm, vm_domains = domains_by_vm.popitem()
    if not vm.is_readable:
        raise FindingError(vsphere.VM_UNREADABLE.about(node["name"], vm=vm))

    main_networks = [domain.networks[0] for domain in vm_domains if domain.networks]
    if node["network"]:
        return VsphereNodeVm(node, vm, _find_nic(node, vm, [[node["network"]], main_networks]), [node["network"]])
    networks = list(dict.fromkeys(name for domain in vm_domains for name in domain.networks))
    nic = _find_nic(node, vm, [main_networks, networks])
    any_network_will_do = any(not domain.networks for domain in vm_domains)
    return VsphereNodeVm(node, vm, nic, [] if any_network_will_do else networks)


def _several_vms(node: VsphereNodeArgument, domains_by_vm: dict[VsphereVm, list[VsphereDomain]]) -> Finding:
    vms = list(domains_by_vm)
    domains_of_each = {tuple(domain.name for domain in domains) for domains in domains_by_vm.values()}
    if len(domains_of_each) == 1:
        return vsphere.SEVERAL_VMS.about(node["name"], vms=vms)
    return vsphere.VMS_IN_SEVERAL_DOMAINS.about(node["name"], vms=vms, domains=sorted(set().union(*domains_of_each)))


def _find_nic(node: VsphereNodeArgument, vm: VsphereVm, preferred_networks: Sequence[Sequence[str]]) -> SdkObject:
    if not vm.nics:
        raise FindingError(vsphere.NO_NIC.about(node["name"]))
    macs = [mac_of(nic) for nic in vm.nics]
    unknown = [mac for mac in node["bond_macs"] if mac not in macs]
    if unknown:
        raise FindingError(vsphere.BOND_MAC_UNKNOWN.about(node["name"], unknown=unknown, actual=macs))
    candidates = _candidate_nics(node, vm, preferred_networks)
    if len(candidates) != 1:
        raise FindingError(vsphere.NIC_UNCLEAR.about(node["name"], nics=[nic.deviceInfo.label for nic in vm.nics]))
    return candidates[0]


def _candidate_nics(
    node: VsphereNodeArgument, vm: VsphereVm, preferred_networks: Sequence[Sequence[str]]
) -> list[SdkObject]:
    """Return the NICs that the node names, else those with its MAC, else those on the first networks that have any."""
    if node["nic"]:
        return [
            nic
            for index, nic in enumerate(vm.nics)
            if node["nic"] in (nic.deviceInfo.label, str(index), f"ethernet{index}")
        ]
    macs = [node["mac"]] if node["mac"] else node["bond_macs"][:1]
    with_mac = [nic for nic in vm.nics if mac_of(nic) in macs]
    if with_mac:
        return with_mac
    for names in preferred_networks:
        on_network = [nic for nic in vm.nics if vm.inventory.is_on_network(nic, names)]
        if on_network:
            return on_network
    return vm.nics
