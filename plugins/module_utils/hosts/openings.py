"""What a host must permit before a daemon is any use: ports in firewalld, and SELinux booleans.

An opening is a list of words, as the ledger stores it: ["port", zone, "53/udp"] or ["boolean", name].
"""

from __future__ import annotations

import glob
from collections.abc import Iterable, Sequence

from .. import system

Opening = Sequence[str]


def needed(ports: Iterable[str], networks: Sequence[str], booleans: Sequence[str] = ()) -> list[list[str]]:
    """A port is `53/udp`, or a protocol alone."""
    openings = []
    # A firewalld that we started filters a node by the plan, and that has the ports of the services on the node.
    if system.is_active("firewalld") and not glob.glob("/etc/firewalld/policies/day0-*-host.xml"):
        distinct_ports = list(dict.fromkeys(ports))
        for zone in _zones(networks):
            for port in distinct_ports:
                kind = "port" if "/" in port else "protocol"
                openings.append([kind, zone, port])
    if booleans and system.attempt("selinuxenabled").ok:
        openings += [["boolean", name] for name in booleans]
    return openings


def _zones(networks: Sequence[str]) -> list[str]:
    """Those that traffic from the machine network lands in."""
    zones = set()
    for interface in sorted(set(system.addresses_on(networks).values())):
        zones.add(_ask_for_zone(f"--get-zone-of-interface={interface}") or _ask_for_zone("--get-default-zone"))
    for cidr in networks:
        zones.add(_ask_for_zone(f"--get-zone-of-source={cidr}"))
    return sorted(zone for zone in zones if zone and not zone.startswith("day0-"))  # likewise for a node's own zone


def _ask_for_zone(option: str) -> str:
    answer = system.attempt("firewall-cmd", option)
    return answer.output.strip() if answer.ok else ""


def is_open(opening: Opening) -> bool:
    if opening[0] == "boolean":
        return system.attempt("getsebool", opening[1]).output.strip().endswith(" on")
    kind, zone, port = opening
    return system.attempt("firewall-cmd", f"--zone={zone}", f"--query-{kind}={port}").ok


def set_open(opening: Opening, wanted: bool) -> None:
    if opening[0] == "boolean":
        system.run("setsebool", "-P", opening[1], "on" if wanted else "off")
        return
    kind, zone, port = opening
    verb = "add" if wanted else "remove"
    options = (f"--zone={zone}", f"--{verb}-{kind}={port}")
    if system.is_active("firewalld"):
        system.run("firewall-cmd", "--permanent", *options)
        system.run("firewall-cmd", *options)
    else:
        system.attempt("firewall-offline-cmd", *options)
