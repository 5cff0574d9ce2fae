"""Reads the host's IP addresses, listening sockets and neighbours."""

from __future__ import annotations

import json
import os
import re
import socket
import time
from collections.abc import Iterable
from contextlib import suppress
from ipaddress import IPv4Interface, IPv6Interface, ip_interface, ip_network
from pathlib import Path
from typing import NamedTuple, Union

from . import commands

Addresses = dict[Union[IPv4Interface, IPv6Interface], str]  # each with the name of its interface
DISCARD_PORT = 9


class ListeningSocket(NamedTuple):
    address: str  # empty for every address
    device: str  # empty for every interface
    program: str
    unit: str  # the systemd service of that program, without `.service`
    port: int

    @property
    def is_on_loopback(self) -> bool:
        return self.device == "lo" or self.address == "::1" or self.address.startswith("127.")


def addresses_on(networks: Iterable[str] | None = None) -> Addresses:
    """Return the host's addresses, or only those within these networks."""
    addresses = addresses_in(commands.run("ip", "-json", "address"))
    return addresses if networks is None else only_on(networks, addresses)


def addresses_in(listing: str) -> Addresses:
    """Parse the output of `ip -json address`. IPv6 privacy addresses are left out, since they do not last."""
    addresses: Addresses = {}
    for link in json.loads(listing):
        for address in link.get("addr_info", ()):
            if not address.get("temporary"):
                addresses[ip_interface(f"{address['local']}/{address['prefixlen']}")] = link["ifname"]
    return addresses


def only_on(networks: Iterable[str], addresses: Addresses) -> Addresses:
    """Return those of the addresses that are within any of the networks."""
    ranges = [ip_network(cidr) for cidr in networks]
    return {own: interface for own, interface in addresses.items() if any(own.ip in cidr for cidr in ranges)}


def listening_sockets(protocol: str, port: int | None = None) -> list[ListeningSocket]:
    """Return the `tcp` or `udp` sockets that listen on this port, or on any port."""
    listing = commands.run("ss", "-Hlnp", f"--{protocol}", f"sport = :{port}" if port else "")
    return [_parse_socket(line) for line in listing.splitlines()]


def _parse_socket(line: str) -> ListeningSocket:
    place, __, port = line.split()[3].rpartition(":")
    address, __, device = place.partition("%")
    address = address.strip("[]")
    if address in ("*", "0.0.0.0", "::"):
        address = ""
    owner = re.search(r'"([^"]*)",pid=(\d+)', line)
    if not owner:
        return ListeningSocket(address, device, program="a program", unit="", port=int(port))
    return ListeningSocket(address, device, program=owner[1], unit=_unit_of(owner[2]), port=int(port))


def _unit_of(pid: str) -> str:
    with suppress(OSError):
        units = re.findall(r"/([^/\n]+)\.service", Path(f"/proc/{pid}/cgroup").read_text())
        if units:
            return str(units[-1])
    return ""


def controller_session() -> tuple[str, int] | None:
    """Return the address from which this SSH session comes, and the port that it came to.

    sudo hides SSH_CONNECTION, so the parent processes are searched too.
    """
    pid = os.getpid()
    while pid > 1:
        with suppress(OSError):
            environment = Path(f"/proc/{pid}/environ").read_bytes().decode(errors="replace")
            match = re.search(r"(?:^|\0)SSH_CONNECTION=([\da-f.:]+)\S* \d+ \S+ (\d+)", environment)
            if match:
                return match[1].removeprefix("::ffff:"), int(match[2])
        pid = _parent_of(pid)
    return None


def _parent_of(pid: int) -> int:
    after_the_name = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2]
    return int(after_the_name.split()[1])


def neighbours() -> list[str]:
    """Return the addresses on its own networks that this host has lately talked to."""
    table = json.loads(commands.run("ip", "-json", "neighbour"))
    return [neighbour["dst"] for neighbour in table if "lladdr" in neighbour]


def answers_as(address: str, mac: str) -> bool:
    """Return True if the machine with this MAC is using this IP address right now."""
    commands.attempt("ip", "neighbour", "flush", "to", address)
    family = socket.AF_INET6 if ":" in address else socket.AF_INET
    with suppress(OSError), socket.socket(family, socket.SOCK_DGRAM) as probe:
        probe.sendto(b"", (address, DISCARD_PORT))  # this makes the kernel look for the neighbour
    time.sleep(0.2)
    return f"{mac} " in commands.attempt("ip", "neighbour", "show", "to", address, "nud", "reachable").output
