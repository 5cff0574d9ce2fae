"""The addresses that a description wants for a node, beside those that Proxmox gives it."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from ipaddress import ip_address, ip_network

from ..._core.addresses import family, within
from ..._core.arguments import SubnetArgument
from .lines import FixedAddress


def described(address: str, subnets: Sequence[SubnetArgument]) -> FixedAddress | None:
    """None outside every subnet."""
    for subnet in subnets:
        if within(address, subnet["cidr"]):
            gateway = subnet["gateway"] and str(ip_address(subnet["gateway"]))
            return FixedAddress(str(ip_address(address)), ip_network(subnet["cidr"], strict=False).prefixlen, gateway)
    return None


def differences(
    given: Iterable[FixedAddress], addresses: Sequence[str], subnets: Sequence[SubnetArgument]
) -> Iterator[str]:
    """In words. A family that only one side has is no difference."""
    for actual in given:
        stated = next((address for address in addresses if family(address) == family(actual.ip)), actual.ip)
        wanted = described(stated, subnets) or actual._replace(ip=str(ip_address(stated)))
        if str(actual) != str(wanted):
            yield f"the address {actual}, not {wanted}"
        if wanted.gateway and actual.gateway != wanted.gateway:
            yield f"the gateway {actual.gateway or 'unset'}, not {wanted.gateway}"
