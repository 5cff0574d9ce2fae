"""Proxmox's `key=value,key=value` lines: a NIC, or its addresses. Nothing here needs a session."""

from __future__ import annotations

import re
from collections.abc import Mapping
from ipaddress import IPv6Address, ip_interface
from typing import NamedTuple

from ..._core.rest import Json

MAC = re.compile(r"([0-9a-f]{2}:){5}[0-9a-f]{2}", re.IGNORECASE)
ADDRESS_KEYS = {4: ("ip", "gw"), 6: ("ip6", "gw6")}
Parts = dict[str, str]


class FixedAddress(NamedTuple):
    ip: str
    prefix: int
    gateway: str | None

    def __str__(self) -> str:
        return f"{self.ip}/{self.prefix}"


def parse(line: str) -> Parts:
    """Every part is kept as it was written: a MAC that changes even its case makes Proxmox re-plug the NIC."""
    return dict(part.partition("=")[::2] for part in line.split(",") if part)


def render(parts: Mapping[str, str]) -> str:
    return ",".join(f"{key}={value}" for key, value in parts.items() if value)


def nics_in(config: Mapping[str, Json]) -> dict[str, Parts]:
    return {key: parse(line) for key, line in sorted(config.items()) if re.fullmatch(r"net\d+", key)}


def mac_key(nic: Mapping[str, str]) -> str:
    """A VM has its MAC as the value of the model's key, and a container as `hwaddr`."""
    return next((key for key, value in nic.items() if key != "name" and MAC.fullmatch(value)), "macaddr")


def part_of(nic: Mapping[str, str], key: str) -> str:
    """Empty where it is not set. The key `mac` finds the MAC."""
    return nic.get(mac_key(nic) if key == "mac" else key, "")


def link_local_address(mac: str) -> str:
    """Return the IPv6 link-local address that is made from this MAC (modified EUI-64)."""
    octets = bytes.fromhex(mac.replace(":", ""))
    identifier = bytes([octets[0] ^ 2]) + octets[1:3] + b"\xff\xfe" + octets[3:]
    return str(IPv6Address(b"\xfe\x80" + bytes(6) + identifier))


def ipconfig_key(nic: str) -> str:
    return "ipconfig" + nic.removeprefix("net")


def has_cloud_init_drive(config: Mapping[str, Json]) -> bool:
    drives = (line for key, line in config.items() if re.fullmatch(r"(ide|sata|scsi)\d+", key))
    return any(re.search(r"[:/](vm-\d+-)?cloudinit(\.\w+)?(,|$)", line) for line in drives)


def has_custom_network(config: Mapping[str, Json]) -> bool:
    """A snippet then takes the place of every ipconfig line, and of the resolvers."""
    return "network" in parse(config.get("cicustom", ""))


def fixed_addresses(parts: Mapping[str, str]) -> list[FixedAddress]:
    """Of a VM's ipconfig line or a container's NIC. `dhcp`, `auto` and `manual` give none."""
    found = []
    for address_key, gateway_key in ADDRESS_KEYS.values():
        if "/" in parts.get(address_key, ""):
            interface, gateway = ip_interface(parts[address_key]), parts.get(gateway_key)
            found.append(
                FixedAddress(str(interface.ip), interface.network.prefixlen, gateway and str(ip_interface(gateway).ip))
            )
    return found
