"""Turns flows into as few Neutron rules as will carry them, and reads Neutron's rules in the same terms."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from ipaddress import ip_network
from itertools import accumulate
from typing import NamedTuple

from ..._core.addresses import of_family
from ..._core.arguments import RuleArgument
from ..._core.protocols import protocol_name, protocol_number
from .neutron import ALL_NODES, INSTALLERS_GROUPS, INSTALLERS_WORKER, Resource, groups_of, installers_group

ALL_PORTS = (0, 65535)
KUBELET = (10250, 10250)
PRIVATE_PORTS = (10250, 22623)  # the kubelet, and Ignition, which hands out the cluster's secrets


class Rule(NamedTuple):
    group: str
    family: int
    protocol: str
    ports: tuple[int, int] | None
    remote: str  # a group, or a CIDR
    direction: str = "ingress"

    def __str__(self) -> str:
        ports = "/" + "-".join(map(str, dict.fromkeys(self.ports))) if self.ports else ""
        way = "from" if self.direction == "ingress" else "to"
        return f"{self.group}: IPv{self.family} {self.protocol}{ports} {way} {self.remote}"

    def body(self, group_ids: Mapping[str, str]) -> Resource:
        first, last = self.ports or (None, None)
        remote = (
            {"remote_ip_prefix": self.remote} if "/" in self.remote else {"remote_group_id": group_ids[self.remote]}
        )
        return {
            "security_group_id": group_ids[self.group],
            "direction": self.direction,
            "ethertype": f"IPv{self.family}",
            "protocol": None if self.protocol == "any" else _wire_protocol(self.protocol, self.family),
            "port_range_min": first,
            "port_range_max": last,
            **remote,
        }


def _wire_protocol(name: str, family: int) -> str:
    return name if name in ("tcp", "udp", "icmp") else str(protocol_number(name, family))


def anywhere(family: int) -> str:
    return "0.0.0.0/0" if family == 4 else "::/0"


def read_rule(rule: Resource, group_names: Mapping[str, str]) -> Rule:
    family, first, last = int(rule["ethertype"][-1]), rule["port_range_min"], rule["port_range_max"]
    other = rule["remote_group_id"] or rule.get("remote_address_group_id")
    remote = group_names.get(other, other) if other else rule["remote_ip_prefix"] or anywhere(family)
    ports = None if first is None else (first, last)
    group = group_names[rule["security_group_id"]]
    return Rule(group, family, protocol_name(rule["protocol"]), ports, remote, rule["direction"])


def private_ports(protocol: str, ports: tuple[int, int] | None) -> list[int]:
    """Return the private ports that a rule for this traffic opens."""
    if protocol not in ("tcp", "any"):
        return []
    return [port for port in PRIVATE_PORTS if not ports or ports[0] <= port <= ports[1]]


def compile_rules(
    flows: Iterable[RuleArgument],
    roles: Sequence[str],
    networks: Sequence[str],
    *,
    remote_groups: bool | None,
    for_installer: bool = False,
    in_transition: bool = False,
) -> dict[Rule, str]:
    """Return each rule with its reason.

    With `remote_groups` None, a rule names a group only for the private ports, and for what masters alone send.
    `in_transition` means that a node may be in our groups alone or in the installer's alone, so a rule names both.
    """
    groups = _installers_groups if for_installer else _groups
    families = sorted({ip_network(cidr).version for cidr in networks})
    rules: dict[Rule, str] = {}
    for flow in flows:
        span = (flow["ports"][0], flow["ports"][-1]) if flow["ports"] else None
        ports = None if span == (1, 65535) else span
        protocol = protocol_name(flow["protocol"])
        senders, ranges = groups(flow["sources"], roles), [source for source in flow["sources"] if source not in roles]
        installers_senders = _installers_groups(flow["sources"], roles)
        is_private = bool(private_ports(protocol, ports))
        saves_quota = remote_groups is None and INSTALLERS_WORKER in installers_senders and not is_private
        if senders and (remote_groups is False or saves_quota):
            senders, ranges = [], [*networks, *ranges]
        elif in_transition:
            senders = [*_groups(flow["sources"], roles), *installers_senders]
        remotes = [(family, group) for group in senders for family in families]
        remotes += [(cidr.version, str(cidr)) for cidr in map(ip_network, ranges) if cidr.version in families]
        for group in groups(flow["destinations"], roles):
            for family, remote in remotes:
                rules.setdefault(Rule(group, family, protocol, ports, remote), flow["reason"])
    needed = {rule: reason for rule, reason in rules.items() if not _is_redundant(rule, rules)}
    return {
        rule: reason for rule, reason in needed.items() if not (for_installer and _in_ranges(rule, needed, networks))
    }


class Step(NamedTuple):
    """The first are made, and then the second are deleted."""

    new: list[Rule]
    old: list[Rule]


def in_steps(new: Sequence[Rule], old: Sequence[Rule]) -> list[Step]:
    """Return steps for when the quota has no room for both. Rules that can replace each other share a step."""
    steps = []
    for related in _overlapping([rule for rule in (*new, *old) if rule.protocol != "any"]):
        steps.append(Step([rule for rule in new if rule in related], [rule for rule in old if rule in related]))
    # Steps that free room come first. Of the others, those that need the most room for a moment.
    steps.sort(key=lambda step: (1, -len(step.old)) if len(step.new) > len(step.old) else (0, len(step.new)))
    first, last = ([rule for rule in rules if rule.protocol == "any"] for rules in (new, old))
    spare = [rule for rule in last if rule.direction == "egress"]  # the new groups came with their own
    return [Step(first, spare), *steps, Step([], [rule for rule in last if rule not in spare])]


def _overlapping(rules: Sequence[Rule]) -> Iterator[list[Rule]]:
    """Yield the rules in sets of one family and protocol, such that no two sets have a port in common."""
    for kind in dict.fromkeys((rule.family, rule.protocol) for rule in rules):
        alike = [rule for rule in rules if (rule.family, rule.protocol) == kind]
        related: list[Rule] = []
        highest = 0
        for rule in sorted(alike, key=lambda rule: rule.ports or ALL_PORTS):
            first, last = rule.ports or ALL_PORTS
            if related and first > highest:
                yield related
                related = []
            related.append(rule)
            highest = max(highest, last)
        yield related


def most_at_once(steps: Sequence[Step]) -> int:
    """How many rules more than now there are at the fullest moment."""
    totals = accumulate(count for step in steps for count in (len(step.new), -len(step.old)))
    return max(totals, default=0)


def _in_ranges(rule: Rule, rules: Iterable[Rule], networks: Sequence[str]) -> bool:
    """Whether it names a group, and other rules admit every network that a member can be on."""
    as_ranges = (rule._replace(remote=cidr) for cidr in of_family(networks, rule.family))
    return "/" not in rule.remote and all(any(_covers(wider, part) for wider in rules) for part in as_ranges)


def _is_redundant(rule: Rule, rules: Iterable[Rule]) -> bool:
    if rule.ports == KUBELET and rule.remote == "control_plane":
        return False
    return any(_covers(wider, rule) for wider in rules if wider != rule)


def _installers_groups(ends: Sequence[str], roles: Sequence[str]) -> list[str]:
    return list(dict.fromkeys(installers_group(role) for role in roles if role in ends))


def _groups(ends: Sequence[str], roles: Sequence[str]) -> list[str]:
    named = [role for role in roles if role in ends]
    if len(named) == len(roles) > 1:
        return [ALL_NODES]
    return [role for role in named if role != "bootstrap" or "control_plane" not in named]


def _covers(wider: Rule, rule: Rule) -> bool:
    def holds(outer: str, inner: str) -> bool:
        if "/" in outer and "/" in inner:
            return ip_network(inner).subnet_of(ip_network(outer))  # type: ignore[arg-type]
        if inner in INSTALLERS_GROUPS:  # its members need not be in any group of ours
            return outer == inner
        return "/" not in inner and outer in groups_of(inner)

    ports = not wider.ports or bool(rule.ports and wider.ports[0] <= rule.ports[0] and rule.ports[1] <= wider.ports[1])
    same_traffic = wider.family == rule.family and wider.protocol in ("any", rule.protocol) and ports
    return same_traffic and holds(wider.group, rule.group) and holds(wider.remote, rule.remote)
