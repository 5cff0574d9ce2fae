"""What a host must permit before a daemon is any use: ports in firewalld, and SELinux booleans.

An opening is a list of words, as the ledger stores it: ["port", zone, "53/udp"] or ["boolean", name].
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from .. import system

Opening = Sequence[str]


def needed(ports: Iterable[str], networks: Sequence[str], booleans: Iterable[str] = ()) -> list[list[str]]:
    """A port is `53/udp`, or a protocol alone."""
    openings = []
    if system.is_active("firewalld"):
        kinds = [("port" if "/" in port else "protocol", port) for port in dict.fromkeys(ports)]
        openings += [[kind, zone, port] for zone in _zones(networks) for kind, port in kinds]
    if system.attempt("selinuxenabled").ok:
        openings += [["boolean", name] for name in booleans]
    return openings


def _zones(networks: Sequence[str]) -> list[str]:
    """Those that traffic from the machine network lands in."""

    def zone(question: str) -> str:
        answer = system.attempt("firewall-cmd", question)
        return answer.output.strip() if answer.ok else ""

    interfaces = sorted(set(system.addresses_on(networks).values()))
    zones = [zone(f"--get-zone-of-interface={name}") or zone("--get-default-zone") for name in interfaces]
    return sorted({*zones, *(zone(f"--get-zone-of-source={cidr}") for cidr in networks)} - {""})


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
    options = (f"--zone={zone}", f"--{'add' if wanted else 'remove'}-{kind}={port}")
    if system.is_active("firewalld"):
        system.run("firewall-cmd", "--permanent", *options)
        system.run("firewall-cmd", *options)
    else:
        system.attempt("firewall-offline-cmd", *options)
