"""A node's fixed addresses, as the kernel arguments that CoreOS reads at its first boot."""

from __future__ import annotations

import re
from collections.abc import Iterable
from ipaddress import ip_network
from typing import TypedDict

from .addresses import as_address, family, within
from .arguments import SubnetArgument

LONGEST_HOST_NAME = 63
LONGEST_INTERFACE_NAME = 15
BOND = "bond0"
USUAL_BONDING: dict[str, object] = {"mode": "active-backup", "miimon": 100}


class StaticNetwork(TypedDict):
    subnets: list[SubnetArgument]
    nameservers: list[str]
    mtu: int | None
    bonding: dict[str, object]  # the kernel's options for a bond


class Link(TypedDict):
    """What lies between a node's cards and its addresses."""

    bond_macs: list[str]
    node_vlan: int | None
    vlan_parent: str | None  # the card's name, since a VLAN cannot be put on a MAC


def subnet_of(address: str, subnets: Iterable[SubnetArgument]) -> SubnetArgument | None:
    return next((subnet for subnet in subnets if within(address, subnet["cidr"])), None)


def vlan_name(parent: str, vlan: int) -> str:
    """NetworkManager takes the tag from the digits at its end."""
    name = f"{parent}.{vlan}"
    return name if len(name) <= LONGEST_INTERFACE_NAME else f"vlan{vlan}"


def kernel_arguments(name: str, addresses: Iterable[str], mac: str | None, link: Link, network: StaticNetwork) -> str:
    """Cards are given by their MACs, so no name is guessed."""
    if len(name) > LONGEST_HOST_NAME:
        name = name.partition(".")[0]
    mtu = f":{network['mtu']}" if network["mtu"] else ""
    interface, layers = _layers(mac, link, network["bonding"], mtu)
    words = []
    for address in addresses:
        subnet = subnet_of(address, network["subnets"])
        if subnet is None:
            continue
        cidr = ip_network(subnet["cidr"])
        size = cidr.netmask if cidr.version == 4 else cidr.prefixlen
        word = f"ip={_bracketed(address)}::{_bracketed(subnet['gateway'] or '')}:{size}:{name}:{interface}:none"
        words.append(word + mtu)
    words += layers
    words += [f"nameserver={_bracketed(server)}" for server in network["nameservers"]]
    return " ".join(words)


def addresses_in(arguments: str) -> list[str]:
    """Return the fixed IP addresses that kernel arguments give a node."""
    found = re.findall(r"(?:^| )ip=(\[[^]]*\]|[^: ]*):", arguments)
    return [address for address in map(as_address, found) if address]


def _layers(mac: str | None, link: Link, bonding: dict[str, object], mtu: str) -> tuple[str, list[str]]:
    """The interface that takes the addresses, and the arguments that make it."""
    interface, words = _dashed(mac or ""), []
    if link["bond_macs"]:
        options = ",".join(f"{key}={value}" for key, value in {**USUAL_BONDING, **bonding}.items())
        interface, words = BOND, [f"bond={BOND}:{','.join(map(_dashed, link['bond_macs']))}:{options}{mtu}"]
    elif link["node_vlan"]:
        interface = link["vlan_parent"] or ""
        words = [f"ip=:::::{interface}:none{mtu}"] if mtu else []  # a VLAN's MTU cannot exceed its parent's
    if link["node_vlan"]:
        parent, interface = interface, vlan_name(interface, link["node_vlan"])
        words.append(f"vlan={interface}:{parent}")
    return interface, words


def _dashed(mac: str) -> str:
    return mac.replace(":", "-")


def _bracketed(address: str) -> str:
    return f"[{address}]" if family(address) == 6 else address
