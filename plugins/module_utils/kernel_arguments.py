"""A node's fixed addresses, as the kernel arguments that CoreOS reads at its first boot."""

from __future__ import annotations

from collections.abc import Iterable
from ipaddress import ip_network
from typing import TypedDict

from .addresses import family, within
from .arguments import SubnetArgument

LONGEST_HOST_NAME = 63


class StaticNetwork(TypedDict):
    subnets: list[SubnetArgument]
    nameservers: list[str]
    mtu: int | None


def subnet_of(address: str, subnets: Iterable[SubnetArgument]) -> SubnetArgument | None:
    return next((subnet for subnet in subnets if within(address, subnet["cidr"])), None)


def kernel_arguments(name: str, addresses: Iterable[str], mac: str | None, network: StaticNetwork) -> str:
    """The NIC is given by its MAC, so no name is guessed."""
    if len(name) > LONGEST_HOST_NAME:
        name = name.partition(".")[0]
    interface = (mac or "").replace(":", "-")
    words = []
    for address in addresses:
        subnet = subnet_of(address, network["subnets"])
        if subnet is None:
            continue
        cidr = ip_network(subnet["cidr"])
        size = cidr.netmask if cidr.version == 4 else cidr.prefixlen
        word = f"ip={_bracketed(address)}::{_bracketed(subnet['gateway'] or '')}:{size}:{name}:{interface}:none"
        if network["mtu"]:
            word += f":{network['mtu']}"
        words.append(word)
    words += [f"nameserver={_bracketed(server)}" for server in network["nameservers"]]
    return " ".join(words)


def _bracketed(address: str) -> str:
    return f"[{address}]" if family(address) == 6 else address
