"""Reads the unmanaged configuration of an ISC dhcpd."""

from __future__ import annotations

import re
from collections.abc import Iterator
from ipaddress import ip_network

from ..._core.addresses import as_mac
from ..._dhcp.policy import AddressPool, ExistingReservation
from ..._host import files

FOLDER = "/etc/dhcp"
MAIN, OUR_FOLDER = f"{FOLDER}/dhcpd.conf", f"{FOLDER}/day0"
DEBIAN_DEFAULTS = "/etc/default/isc-dhcp-server"
DEEPEST_INCLUDE = 10


class IscConfiguration:
    """The main file with all that it includes, apart from our own files."""

    def __init__(self) -> None:
        self._text = _with_includes(MAIN)
        pairs = re.findall(r"\bsubnet\s+([\d.]+)\s+netmask\s+([\d.]+)", self._text)
        self.subnets = [str(ip_network(f"{address}/{mask}", strict=False)) for address, mask in pairs]

    def pools(self) -> Iterator[AddressPool]:
        for first, last in re.findall(r"\brange\s+(?:dynamic-bootp\s+)?([\d.]+)\s*([\d.]*)\s*;", self._text):
            yield AddressPool(first, last or first)

    def reservations(self) -> Iterator[ExistingReservation]:
        for body in re.findall(r"\bhost\s+\S+?\s*\{([^}]*)\}", self._text.lower()):
            hardware = re.search(r"hardware\s+ethernet\s+([\w:]+)", body)
            address = re.search(r"fixed-address\s+([\d.]+)", body)
            mac = as_mac(hardware[1]) if hardware else None
            yield ExistingReservation(mac or "", address[1] if address else "", MAIN)


def listening_interfaces() -> list[str] | None:
    """Return the interfaces to which Debian's service is limited, or None if it is not."""
    settings = re.findall(r'^INTERFACES(?:v4)?="([^"]+)"', files.read(DEBIAN_DEFAULTS) or "", re.MULTILINE)
    return list(settings[-1].split()) if settings else None


def _with_includes(path: str, depth: int = 0) -> str:
    """Return a file's text without comments, and with each unmanaged include replaced by that file's text."""

    def included_text(match: re.Match[str]) -> str:
        if match[1].startswith(OUR_FOLDER) or depth >= DEEPEST_INCLUDE:
            return ""
        return _with_includes(match[1], depth + 1)

    text = re.sub(r'("[^"\n]*")|#.*', lambda match: match[1] or "", files.read(path) or "")
    return re.sub(r'include\s+"([^"]+)"\s*;', included_text, text)
