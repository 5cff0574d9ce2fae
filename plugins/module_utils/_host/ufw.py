"""Spells the ufw rules that a daemon needs, and finds existing rules that would defeat them."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence

from .._core.checks import on_host
from .._core.findings import FindingError
from . import commands

DENIALS = ("deny", "reject")
OUR_PORT_RULE = re.compile(r"in on (?P<interface>\S+) to any port (?P<port>\d+) proto (?P<protocol>\w+)")
# Any rule for incoming traffic to ports, from `80,443/tcp` to the form above.
ANY_PORT_RULE = re.compile(
    r"(?:in (?:on (?P<interface>\S+) )?)?"
    r"(?:(?:from \S+ )?to any port )?(?P<ports>[\d,:]+)"
    r"(?:(?:/| proto )(?P<protocol>\w+))?"
)


def is_active() -> bool:
    return "Status: active" in commands.attempt("ufw", "status").output


def rules_for(ports: Sequence[str], interfaces: Iterable[str], vrrp_peers: Sequence[str]) -> list[str]:
    """Return the rules that allow these ports and peers, as ufw itself spells them after `allow`."""
    rules = []
    for interface in interfaces:
        rules += [f"in on {interface} to any port {port.replace('/', ' proto ')}" for port in ports]
        for peer in vrrp_peers:
            rule = f"in on {interface} from {peer}"
            # Before 0.36.2, ufw has no name for VRRP, so all traffic from the peer is allowed.
            knows_vrrp = commands.attempt("ufw", "--dry-run", "allow", *rule.split(), "proto", "vrrp").ok
            rules.append(f"{rule} proto vrrp" if knows_vrrp else rule)
    return rules


def actions_by_rule() -> dict[str, str]:
    """Return the action of each rule, in ufw's order. This works while ufw is disabled too."""
    listing = commands.attempt("ufw", "show", "added").output
    rules = re.findall(r"^ufw (\w+) (.*?)(?: comment .*)?$", listing, re.MULTILINE)
    return {re.sub(r" log(-all)?\b", "", rule): action for action, rule in rules}


def require_not_denied(rules: Iterable[str]) -> None:
    """Refuse if an existing rule denies what one of ours would allow."""
    actions = actions_by_rule()
    for ours in rules:
        # ufw would replace an existing rule that equals ours, and the teardown would then remove it.
        for rule in (ours, _deciding_rule(ours, actions)):
            if actions.get(rule) in DENIALS:
                raise FindingError(on_host.DENIED_BY_UFW.about("ufw", action=actions[rule], rule=rule))


def _deciding_rule(ours: str, actions: Mapping[str, str]) -> str:
    """Return the first rule that matches the traffic of ours, which comes last. Skip a denial of only one source."""
    for rule, action in actions.items():
        denies_one_source = action in DENIALS and " from " in f" {rule}"
        if _covers_same_port(rule, ours) and not denies_one_source:
            return rule
    return ours


def _covers_same_port(rule: str, ours: str) -> bool:
    wanted, existing = OUR_PORT_RULE.fullmatch(ours), ANY_PORT_RULE.fullmatch(rule)
    if not wanted or not existing:
        return False
    if existing["interface"] not in (None, wanted["interface"]) or existing["protocol"] not in (
        None,
        wanted["protocol"],
    ):
        return False
    port_ranges = [part.split(":") for part in existing["ports"].split(",")]
    return any(int(ends[0]) <= int(wanted["port"]) <= int(ends[-1]) for ends in port_ranges)
