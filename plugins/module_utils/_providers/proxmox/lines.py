"""Parses and writes the `key=value,key=value` lines of a guest's configuration, such as `net0` and `ipconfig0`."""

from __future__ import annotations

import re
from collections.abc import Mapping
from ipaddress import IPv6Address, ip_interface
from typing import NamedTuple

from ..._core.rest import Json

MAC = re.compile(r"([0-9a-f]{2}:){5}[0-9a-f]{2}", re.IGNORECASE)
ADDRESS_KEYS = {4: ("ip", "gw"), 6: ("ip6", "gw6")}  # by family: the keys of the IP address and of the gateway
Parts = dict[str, str]


class ProxmoxAddress(NamedTuple):
    """A fixed IP address of a guest."""

    ip: str
    prefix: int
    gateway: str | None

    def __str__(self) -> str:
        return f"{self.ip}/{self.prefix}"


def parse(line: str) -> Parts:
    """Split a line, and keep each part as written: a MAC that changes even its case makes Proxmox re-plug the NIC."""
    parts = {}
    for part in filter(None, line.split(",")):
        key, __, value = part.partition("=")
        parts[key] = value
    return parts


def render(parts: Mapping[str, str]) -> str:
    """Join parts into a line, without those that are empty."""
    return ",".join(f"{key}={value}" for key, value in parts.items() if value)


def nics_in(config: Mapping[str, Json]) -> dict[str, Parts]:
    """Return the parts of each NIC in a guest's configuration, by the NIC's name."""
    return {key: parse(line) for key, line in sorted(config.items()) if re.fullmatch(r"net\d+", key)}


def mac_key(nic: Mapping[str, str]) -> str:
    """Return the key that holds a NIC's MAC: the model's name in a VM, and `hwaddr` in a container."""
    return next((key for key, value in nic.items() if key != "name" and MAC.fullmatch(value)), "macaddr")


def part_of(nic: Mapping[str, str], key: str) -> str:
    """Return one part of a NIC's line, or an empty string if it is not set. The key `mac` finds the MAC."""
    return nic.get(mac_key(nic) if key == "mac" else key, "")


def link_local_address(mac: str) -> str:
    """Return the IPv6 link-local address that is made from this MAC (modified EUI-64)."""
    octets = bytes.fromhex(mac.replace(":", ""))
    identifier = bytes([octets[0] ^ 2]) + octets[1:3] + b"\xff\xfe" + octets[3:]
    return str(IPv6Address(b"\xfe\x80" + bytes(6) + identifier))


def ipconfig_key(nic: str) -> str:
    """Return the key of the line that holds a NIC's cloud-init addresses, such as `ipconfig0` for `net0`."""
    return "ipconfig" + nic.removeprefix("net")


def has_cloud_init_drive(config: Mapping[str, Json]) -> bool:
    drives = (line for key, line in config.items() if re.fullmatch(r"(ide|sata|scsi)\d+", key))
    return any(re.search(r"[:/](vm-\d+-)?cloudinit(\.\w+)?(,|$)", line) for line in drives)


def has_custom_network(config: Mapping[str, Json]) -> bool:
    """Return True if a cloud-init snippet replaces every ipconfig line and the DNS settings."""
    return "network" in parse(config.get("cicustom", ""))


def fixed_addresses(parts: Mapping[str, str]) -> list[ProxmoxAddress]:
    """Return the IP addresses in a VM's ipconfig line or a container's NIC. `dhcp`, `auto` and `manual` give none."""
    addresses = []
    for address_key, gateway_key in ADDRESS_KEYS.values():
        if "/" not in parts.get(address_key, ""):
            continue
        interface = ip_interface(parts[address_key])
        gateway = parts.get(gateway_key)
        if gateway:
            gateway = str(ip_interface(gateway).ip)
        addresses.append(ProxmoxAddress(str(interface.ip), interface.network.prefixlen, gateway))
    return addresses
