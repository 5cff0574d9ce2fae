"""What a host must permit before a daemon is any use: ports in firewalld or ufw, and SELinux booleans.

An opening is a list of words, as the ledger stores it: ["port", zone, "53/udp"], ["protocol", zone, "vrrp"],
["ufw", the rule after `allow`] or ["boolean", name].
"""

from __future__ import annotations

import glob
import re
from collections.abc import Iterable, Iterator, Sequence

from .._core.findings import FindingError
from . import system

Opening = Sequence[str]
DENIALS = ("deny", "reject")  # of ufw's actions


def needed(
    ports: Iterable[str], networks: Sequence[str], booleans: Sequence[str] = (), vrrp_peers: Sequence[str] = ()
) -> list[list[str]]:
    """A port is such as `53/udp`."""
    openings, ports = [], list(dict.fromkeys(ports))
    # A firewalld that we started filters a node by the plan, and that has the ports of the services on the node.
    if system.is_active("firewalld") and not glob.glob("/etc/firewalld/policies/day0-*-host.xml"):
        for zone in _zones(networks):
            openings += [["port", zone, port] for port in ports]
            openings += [["protocol", zone, "vrrp"]] if vrrp_peers else []
    if "Status: active" in system.attempt("ufw", "status").output:
        rules = list(_ufw_rules(ports, networks, vrrp_peers))
        _require_not_denied(rules)
        openings += [["ufw", rule] for rule in rules]
    if booleans and system.attempt("selinuxenabled").ok:
        openings += [["boolean", name] for name in booleans]
    return openings


def _interfaces(networks: Sequence[str]) -> list[str]:
    return sorted(set(system.addresses_on(networks).values()))


def _zones(networks: Sequence[str]) -> list[str]:
    """Those that traffic from the machine network lands in."""
    zones = set()
    for interface in _interfaces(networks):
        zones.add(_ask_for_zone(f"--get-zone-of-interface={interface}") or _ask_for_zone("--get-default-zone"))
    for cidr in networks:
        zones.add(_ask_for_zone(f"--get-zone-of-source={cidr}"))
    return sorted(zone for zone in zones if zone and not zone.startswith("day0-"))  # likewise for a node's own zone


def _ask_for_zone(option: str) -> str:
    answer = system.attempt("firewall-cmd", option)
    return answer.output.strip() if answer.ok else ""


def _ufw_rules(ports: Sequence[str], networks: Sequence[str], vrrp_peers: Sequence[str]) -> Iterator[str]:
    """As ufw itself spells them. Before 0.36.2 it has no name for VRRP, so a peer is admitted whole."""
    for interface in _interfaces(networks):
        yield from (f"in on {interface} to any port {port.replace('/', ' proto ')}" for port in ports)
        for peer in vrrp_peers:
            rule = f"in on {interface} from {peer}"
            knows_vrrp = system.attempt("ufw", "--dry-run", "allow", *rule.split(), "proto", "vrrp").ok
            yield f"{rule} proto vrrp" if knows_vrrp else rule


def _ufw_actions() -> dict[str, str]:
    """By rule. They are listed while it is disabled too."""
    listing = system.attempt("ufw", "show", "added").output
    rules = re.findall(r"^ufw (\w+) (.*?)(?: comment .*)?$", listing, re.MULTILINE)
    return {re.sub(r" log(-all)?\b", "", rule): action for action, rule in rules}


def _require_not_denied(rules: Sequence[str]) -> None:
    """Ours come last, and the first rule that matches decides. An equal one would become ours, and be torn down."""
    actions = _ufw_actions()
    for ours in rules:
        naming = (rule for rule in actions if _names_the_port(rule, ours))
        deciding = next((rule for rule in naming if actions[rule] not in DENIALS or " from " not in f" {rule}"), ours)
        for rule in (rule for rule in (ours, deciding) if actions.get(rule) in DENIALS):
            message = f"its rule `ufw {actions[rule]} {rule}` closes what the cluster needs"
            fix = "delete that rule, or put one above it that allows the cluster's networks"
            raise FindingError("platform.firewall", "ufw", message, fix)


def _names_the_port(rule: str, ours: str) -> bool:
    """Whether a rule for incoming traffic, such as `80,443/tcp`, is about the port that ours opens."""
    wanted = re.fullmatch(r"in on (\S+) to any port (\d+) proto (\w+)", ours)
    form = r"(?:in (?:on (\S+) )?)?(?:(?:from \S+ )?to any port )?([\d,:]+)(?:(?:/| proto )(\w+))?"
    if not wanted or not (found := re.fullmatch(form, rule)):
        return False
    spans = (span.split(":") for span in found[2].split(","))
    has_port = any(int(span[0]) <= int(wanted[2]) <= int(span[-1]) for span in spans)
    return has_port and found[1] in (None, wanted[1]) and found[3] in (None, wanted[3])


def is_open(opening: Opening) -> bool:
    if opening[0] == "boolean":
        return system.attempt("getsebool", opening[1]).output.strip().endswith(" on")
    if opening[0] == "ufw":
        return opening[1] in _ufw_actions()
    kind, zone, port = opening
    return system.attempt("firewall-cmd", f"--zone={zone}", f"--query-{kind}={port}").ok


def set_open(opening: Opening, wanted: bool) -> None:
    if opening[0] == "boolean":
        system.run("setsebool", "-P", opening[1], "on" if wanted else "off")
    elif opening[0] != "ufw":
        _set_in_firewalld(opening, wanted)
    elif wanted:
        system.run("ufw", "allow", *opening[1].split(), "comment", "day0.network")
    elif is_open(opening):
        system.run("ufw", "delete", "allow", *opening[1].split())


def _set_in_firewalld(opening: Opening, wanted: bool) -> None:
    kind, zone, port = opening
    verb = "add" if wanted else "remove"
    options = (f"--zone={zone}", f"--{verb}-{kind}={port}")
    if system.is_active("firewalld"):
        system.run("firewall-cmd", "--permanent", *options)
        system.run("firewall-cmd", *options)
    else:
        system.attempt("firewall-offline-cmd", *options)
