"""Makes the openings that a daemon needs on its host: ports in firewalld or ufw, and SELinux booleans.

An opening is a list of words, as the state stores it: ["port", zone, "53/udp"], ["protocol", zone, "vrrp"],
["ufw", the rule after `allow`] or ["boolean", name].
"""

from __future__ import annotations

import glob
from collections.abc import Iterable, Sequence

from . import commands, network, systemd, ufw

Opening = Sequence[str]


def needed(
    ports: Iterable[str], networks: Sequence[str], booleans: Sequence[str] = (), vrrp_peers: Sequence[str] = ()
) -> list[list[str]]:
    """Return the openings that this host's firewall and SELinux call for. A port is written as in `53/udp`."""
    openings = []
    ports = list(dict.fromkeys(ports))
    # A firewalld that we started filters a node by the plan, and that has the ports of the services on the node.
    if systemd.is_active("firewalld") and not glob.glob("/etc/firewalld/policies/day0-*-host.xml"):
        for zone in _zones(networks):
            openings += [["port", zone, port] for port in ports]
            if vrrp_peers:
                openings.append(["protocol", zone, "vrrp"])
    if ufw.is_active():
        rules = ufw.rules_for(ports, _interfaces(networks), vrrp_peers)
        ufw.require_not_denied(rules)
        openings += [["ufw", rule] for rule in rules]
    if booleans and commands.attempt("selinuxenabled").ok:
        openings += [["boolean", name] for name in booleans]
    return openings


def _interfaces(networks: Sequence[str]) -> list[str]:
    return sorted(set(network.addresses_on(networks).values()))


def _zones(networks: Sequence[str]) -> list[str]:
    """Return the firewalld zones that traffic from these networks lands in."""
    zones = set()
    for interface in _interfaces(networks):
        zones.add(_ask_for_zone(f"--get-zone-of-interface={interface}") or _ask_for_zone("--get-default-zone"))
    for cidr in networks:
        zones.add(_ask_for_zone(f"--get-zone-of-source={cidr}"))
    # A node's own zone follows the plan, which has the ports already.
    return sorted(zone for zone in zones if zone and not zone.startswith("day0-"))


def _ask_for_zone(option: str) -> str:
    result = commands.attempt("firewall-cmd", option)
    return result.output.strip() if result.ok else ""


def is_open(opening: Opening) -> bool:
    if opening[0] == "boolean":
        return commands.attempt("getsebool", opening[1]).output.strip().endswith(" on")
    if opening[0] == "ufw":
        return opening[1] in ufw.actions_by_rule()
    kind, zone, port = opening
    return commands.attempt("firewall-cmd", f"--zone={zone}", f"--query-{kind}={port}").ok


def set_open(opening: Opening, wanted: bool) -> None:
    if opening[0] == "boolean":
        commands.run("setsebool", "-P", opening[1], "on" if wanted else "off")
    elif opening[0] != "ufw":
        _set_in_firewalld(opening, wanted)
    elif wanted:
        commands.run("ufw", "allow", *opening[1].split(), "comment", "day0.network")
    elif is_open(opening):
        commands.run("ufw", "delete", "allow", *opening[1].split())


def _set_in_firewalld(opening: Opening, wanted: bool) -> None:
    kind, zone, port = opening
    verb = "add" if wanted else "remove"
    options = (f"--zone={zone}", f"--{verb}-{kind}={port}")
    if systemd.is_active("firewalld"):
        commands.run("firewall-cmd", "--permanent", *options)
        commands.run("firewall-cmd", *options)
    else:
        commands.attempt("firewall-offline-cmd", *options)
