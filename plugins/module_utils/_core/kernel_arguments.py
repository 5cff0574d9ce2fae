"""Writes a node's fixed IP addresses as the kernel arguments that CoreOS reads at its first boot."""

from __future__ import annotations

import re
from collections.abc import Iterable
from ipaddress import ip_network
from typing import TypedDict

from .addresses import as_address, family, within
from .options import SubnetArgument

LONGEST_HOST_NAME = 63
LONGEST_INTERFACE_NAME = 15
BOND = "bond0"
USUAL_BONDING: dict[str, object] = {"mode": "active-backup", "miimon": 100}


class StaticNetwork(TypedDict):
    """The network settings that all nodes share."""

    subnets: list[SubnetArgument]
    nameservers: list[str]
    mtu: int | None
    bonding: dict[str, object]  # the kernel's options for a bond


class Link(TypedDict):
    """The bond and the VLAN, if any, between a node's NICs and its IP addresses."""

    bond_macs: list[str]
    node_vlan: int | None
    vlan_parent: str | None  # the NIC's name, since a VLAN cannot be put on a MAC


def subnet_of(address: str, subnets: Iterable[SubnetArgument]) -> SubnetArgument | None:
    """Return the first subnet that holds an IP address."""
    return next((subnet for subnet in subnets if within(address, subnet["cidr"])), None)


def vlan_name(parent: str, vlan: int) -> str:
    """Return a name for a VLAN interface that ends in its tag, since NetworkManager takes the tag from there."""
    name = f"{parent}.{vlan}"
    return name if len(name) <= LONGEST_INTERFACE_NAME else f"vlan{vlan}"


def kernel_arguments(name: str, addresses: Iterable[str], mac: str | None, link: Link, network: StaticNetwork) -> str:
    """Return dracut's network arguments for one node. NICs are given by their MACs, so no name is guessed."""
    if len(name) > LONGEST_HOST_NAME:
        name = name.partition(".")[0]
    mtu_suffix = f":{network['mtu']}" if network["mtu"] else ""
    interface, link_arguments = _bond_and_vlan(mac, link, network["bonding"], mtu_suffix)
    arguments = []
    for address in addresses:
        subnet = subnet_of(address, network["subnets"])
        if subnet is None:
            continue
        cidr = ip_network(subnet["cidr"])
        mask = cidr.netmask if cidr.version == 4 else cidr.prefixlen
        gateway = _bracketed(subnet["gateway"] or "")
        arguments.append(f"ip={_bracketed(address)}::{gateway}:{mask}:{name}:{interface}:none{mtu_suffix}")
    arguments += link_arguments
    arguments += [f"nameserver={_bracketed(server)}" for server in network["nameservers"]]
    return " ".join(arguments)


def addresses_in(arguments: str) -> list[str]:
    """Return the fixed IP addresses that kernel arguments give a node."""
    found = re.findall(r"(?:^| )ip=(\[[^]]*\]|[^: ]*):", arguments)
    return [address for address in map(as_address, found) if address]


def _bond_and_vlan(mac: str | None, link: Link, bonding: dict[str, object], mtu_suffix: str) -> tuple[str, list[str]]:
    """Return the interface that gets the IP addresses, and the arguments that create it."""
    interface = _dashed(mac or "")
    arguments = []
    if link["bond_macs"]:
        interface = BOND
        members = ",".join(map(_dashed, link["bond_macs"]))
        options = ",".join(f"{key}={value}" for key, value in {**USUAL_BONDING, **bonding}.items())
        arguments.append(f"bond={BOND}:{members}:{options}{mtu_suffix}")
    elif link["node_vlan"]:
        interface = link["vlan_parent"] or ""
        if mtu_suffix:  # a VLAN's MTU cannot exceed its parent's
            arguments.append(f"ip=:::::{interface}:none{mtu_suffix}")
    if link["node_vlan"]:
        parent = interface
        interface = vlan_name(parent, link["node_vlan"])
        arguments.append(f"vlan={interface}:{parent}")
    return interface, arguments


def _dashed(mac: str) -> str:
    return mac.replace(":", "-")


def _bracketed(address: str) -> str:
    return f"[{address}]" if family(address) == 6 else address
