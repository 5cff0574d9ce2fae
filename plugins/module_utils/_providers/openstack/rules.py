"""Turns flows into as few Neutron rules as will carry them."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from ipaddress import ip_network
from itertools import product

from ..._core.addresses import of_family
from ..._core.options import RuleArgument
from ..._core.protocols import protocol_name
from .group_names import ALL_NODES, INSTALLER_GROUPS, INSTALLER_WORKER, groups_of, installer_group
from .neutron_rule import NeutronRule, is_range

KUBELET = (10250, 10250)
PRIVATE_PORTS = (10250, 22623)  # the kubelet, and Ignition, which hands out the cluster's secrets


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
) -> dict[NeutronRule, str]:
    """Return each rule with its reason.

    With `remote_groups` None, a rule names a group only for the private ports, and for what masters alone send.
    `for_installer` puts the rules in the installer's groups. `in_transition` means that a node may be in our groups
    alone or in the installer's alone, so a rule names both as its source.
    """
    groups_for = _installer_groups if for_installer else _own_groups
    families = sorted({ip_network(cidr).version for cidr in networks})
    rules: dict[NeutronRule, str] = {}
    for flow in flows:
        protocol, ports, sources = protocol_name(flow["protocol"]), _port_range(flow), flow["sources"]
        source_groups = groups_for(sources, roles)
        source_ranges = [source for source in sources if source not in roles]
        comes_from_workers = INSTALLER_WORKER in _installer_groups(sources, roles)
        saves_quota = remote_groups is None and comes_from_workers and not private_ports(protocol, ports)
        if source_groups and (remote_groups is False or saves_quota):
            source_groups, source_ranges = [], [*networks, *source_ranges]
        elif in_transition:
            source_groups = [*_own_groups(sources, roles), *_installer_groups(sources, roles)]

        remotes = list(product(source_groups, families))
        remotes += [(str(cidr), cidr.version) for cidr in map(ip_network, source_ranges) if cidr.version in families]
        for group, (remote, family) in product(groups_for(flow["destinations"], roles), remotes):
            rules.setdefault(NeutronRule(group, family, protocol, ports, remote), flow["reason"])

    needed = {rule: reason for rule, reason in rules.items() if not _is_redundant(rule, rules)}
    if not for_installer:
        return needed
    return {rule: reason for rule, reason in needed.items() if not _is_covered_by_ranges(rule, needed, networks)}


def _port_range(flow: RuleArgument) -> tuple[int, int] | None:
    """Return the first and the last port of a flow, or None if it has all ports."""
    if not flow["ports"]:
        return None
    ports = (flow["ports"][0], flow["ports"][-1])
    return None if ports == (1, 65535) else ports


def _installer_groups(ends: Sequence[str], roles: Sequence[str]) -> list[str]:
    """Return the installer's groups that hold the roles among a flow's sources or destinations."""
    return list(dict.fromkeys(installer_group(role) for role in roles if role in ends))


def _own_groups(ends: Sequence[str], roles: Sequence[str]) -> list[str]:
    """Return the fewest of our groups that hold the roles among a flow's sources or destinations."""
    named = [role for role in roles if role in ends]
    if len(roles) > 1 and len(named) == len(roles):
        return [ALL_NODES]
    return [role for role in named if role != "bootstrap" or "control_plane" not in named]


def _is_redundant(rule: NeutronRule, rules: Iterable[NeutronRule]) -> bool:
    if rule.ports == KUBELET and rule.remote == "control_plane":
        return False
    return any(_covers(wider, rule) for wider in rules if wider != rule)


def _is_covered_by_ranges(rule: NeutronRule, rules: Iterable[NeutronRule], networks: Sequence[str]) -> bool:
    """Return True if a rule names a group, and other rules allow every network that a member can be on."""
    if is_range(rule.remote):
        return False
    for cidr in of_family(networks, rule.family):
        from_network = rule._replace(remote=cidr)
        if not any(_covers(wider, from_network) for wider in rules):
            return False
    return True


def _covers(wider: NeutronRule, rule: NeutronRule) -> bool:
    """Return True if `wider` allows all the traffic that `rule` allows."""
    if wider.family != rule.family or wider.protocol not in ("any", rule.protocol):
        return False
    if wider.ports and not (rule.ports and wider.ports[0] <= rule.ports[0] and rule.ports[1] <= wider.ports[1]):
        return False
    return _contains(wider.group, rule.group) and _contains(wider.remote, rule.remote)


def _contains(outer: str, inner: str) -> bool:
    """Return True if one group or range holds every member of another."""
    if is_range(inner):
        return is_range(outer) and ip_network(inner).subnet_of(ip_network(outer))  # type: ignore[arg-type]
    if inner in INSTALLER_GROUPS:  # its members need not be in any group of ours
        return outer == inner
    return outer in groups_of(inner)
