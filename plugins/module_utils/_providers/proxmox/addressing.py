"""Compares the IP addresses that the description gives a node with those that Proxmox gives its guest."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from ipaddress import ip_address, ip_network

from ..._core.addresses import family, within
from ..._core.checks import proxmox
from ..._core.findings import Finding
from ..._core.options import SubnetArgument
from .guests import ProxmoxNodeVm
from .lines import ProxmoxAddress


def in_subnet(address: str, subnets: Sequence[SubnetArgument]) -> ProxmoxAddress | None:
    """Return an IP address with its subnet's prefix length and gateway, or None if it is in no subnet."""
    for subnet in subnets:
        if within(address, subnet["cidr"]):
            gateway = subnet["gateway"] and str(ip_address(subnet["gateway"]))
            return ProxmoxAddress(str(ip_address(address)), ip_network(subnet["cidr"], strict=False).prefixlen, gateway)
    return None


def check_addresses(node_vm: ProxmoxNodeVm, subnets: Sequence[SubnetArgument]) -> Iterator[Finding]:
    """Warn of each IP address or gateway that differs. A family that only one side has is no difference."""
    node, vm, nic, __ = node_vm
    for actual in vm.addresses(nic):
        address = next((address for address in node["addresses"] if family(address) == family(actual.ip)), actual.ip)
        described = in_subnet(address, subnets) or actual._replace(ip=str(ip_address(address)))
        if str(actual) != str(described):
            yield proxmox.ADDRESS_DIFFERS.about(node["name"], vm=vm, actual=str(actual), described=str(described))
        if described.gateway and actual.gateway != described.gateway:
            gateway = actual.gateway or "unset"
            yield proxmox.GATEWAY_DIFFERS.about(node["name"], actual=gateway, described=described.gateway)


def check_addresses_are_fixed(node_vm: ProxmoxNodeVm) -> Iterator[Finding]:
    """Warn if the node has an IP address of a family in which Proxmox gives its guest none."""
    node, vm, nic, __ = node_vm
    families = {family(fixed.ip) for fixed in vm.addresses(nic)}
    missing = [address for address in node["addresses"] if family(address) not in families]
    if missing:
        yield proxmox.NO_FIXED_ADDRESS.about(node["name"], vm=vm, described=missing)
