"""Reads what NSX's distributed firewall allows into and out of the nodes' VMs, whoever made the rules."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import product
from typing import NamedTuple

from ..._core import filters
from ..._core.addresses import ANYWHERE, family, within
from ..._core.changes import AnyItem
from ..._core.concurrency import concurrently
from ..._core.filters import FilterRule, NodeFilters
from ..._core.findings import format_list
from ..._core.provider import ReadOnly
from ..._core.rest import Json
from .addresses import ANY, ANYWHERE_BY_FAMILY, BOTH_FAMILIES, from_nsx, is_any, is_group
from .client import CHECKS_BY_FAILED_STATUS, GROUPS, POLICIES, READS_AT_ONCE, NsxProvider, Resource, not_realised
from .jumps import rules_after_jump
from .options import NsxNodeArgument, NsxRulesInfoOptions
from .services import NsxTraffic, service_paths, traffic_of

CATEGORIES = ("Emergency", "Infrastructure", "Environment", "Application")  # in the order that NSX applies them
SETTINGS = "/infra/settings/firewall/security"
EXCLUSION_LIST = f"{SETTINGS}/exclude-list"
MEMBER_VMS = "/members/virtual-machines"
MEMBER_ADDRESSES = "/members/ip-addresses"
NEGATION_KEYS = {"source_groups": "sources_excluded", "destination_groups": "destinations_excluded"}


class NsxDirection(NamedTuple):
    name: str  # in the module's result
    nsx_name: str
    node_key: str  # the key of a rule that must name the node
    peer_key: str


DIRECTIONS = (
    NsxDirection("ingress", "IN", "destination_groups", "source_groups"),
    NsxDirection("egress", "OUT", "source_groups", "destination_groups"),
)


class DirectedRule(NamedTuple):
    """A rule, seen in one of the directions in which it applies."""

    direction: NsxDirection
    policy: Resource
    rule: Resource


class NsxRulesInfoProvider(ReadOnly, NsxProvider):
    """Reads in rounds, and each round fetches only the groups and services of rules that may still matter."""

    params: NsxRulesInfoOptions
    options_class = NsxRulesInfoOptions
    section = "security_groups"

    def current_items(self) -> Iterable[AnyItem]:
        self._responses: dict[str, Json] = {}  # by path
        self._ranges_by_ends: dict[tuple[str, ...], list[str]] = {}
        self._groups_of_ports: set[str] = set()
        nodes = self.params["nodes"]
        self._read([SETTINGS, EXCLUSION_LIST])
        if self._responses[SETTINGS].get("enable_firewall") is False:
            self.facts["filters"] = {node["name"]: {} for node in nodes}
            return ()
        self._excluded_groups = self._responses[EXCLUSION_LIST].get("members", [])
        rules = self._read_rules()
        self._read_members(MEMBER_ADDRESSES, (rule[direction.node_key] for direction, __, rule in rules))
        rules = [rule for rule in rules if any(self._families(node, rule) for node in nodes)]
        self._read_members(MEMBER_ADDRESSES, (rule[direction.peer_key] for direction, __, rule in rules))
        self._read_services([directed.rule for directed in rules])
        self.facts["filters"] = {node["name"]: self._filters_of(node, rules) for node in nodes}
        return ()

    # Reading.

    def _read(self, paths: Iterable[str]) -> None:
        def fetch(path: str) -> Json:
            if path.endswith((MEMBER_VMS, MEMBER_ADDRESSES)):
                return self.listing(path)
            return self.api.json("GET", path)

        unread = [path for path in paths if path not in self._responses]
        self._responses |= concurrently(fetch, unread, READS_AT_ONCE)

    def _read_members(self, members: str, lists_of_ends: Iterable[Sequence[str]]) -> None:
        """Fetch the VMs or the IP addresses of each group in these lists."""
        paths = []
        for ends in lists_of_ends:
            paths += [end + members for end in ends if is_group(end)]
        self._read(paths)

    def _read_scopes(self, scopes: Iterable[Sequence[str]]) -> None:
        """Fetch what tells whether these groups hold a node. NSX lists no VMs for a group of segments or ports."""
        groups = {group for scope in scopes for group in scope if is_group(group)}
        self._read_members(MEMBER_VMS, [sorted(groups)])
        vm_ids = {node["vm_id"] for node in self.params["nodes"]}
        unclear = [group for group in groups if not vm_ids <= self._vm_ids(group) and self._may_hold_ports(group)]
        self._groups_of_ports.update(unclear)
        self._read_members(MEMBER_ADDRESSES, [sorted(unclear)])

    def _vm_ids(self, group: str) -> set[str]:
        return {vm["id"] for vm in self._responses[group + MEMBER_VMS]}

    def _may_hold_ports(self, group: str) -> bool:
        return group not in self._expressions or _selects_ports(self._expressions[group])

    @cached_property
    def _expressions(self) -> dict[str, list[Resource]]:
        """Fetch what selects the members of each group, by the group's path."""
        return {f"{GROUPS}/{group['id']}": group.get("expression", []) for group in self.listing(GROUPS)}

    def _read_services(self, rules_or_services: list[Resource]) -> None:
        """Fetch the services that these refer to, and then the services nested in those."""
        unread = []
        for resource in rules_or_services:
            unread += [path for path in service_paths(resource) if path not in self._responses]
        if unread:
            self._read(unread)
            self._read_services([self._responses[path] for path in unread])

    def _read_policies(self) -> list[Resource]:
        """Return the policies that apply to any node, in NSX's order."""
        policies = [policy for policy in self.listing(POLICIES) if policy.get("category") in CATEGORIES]
        if any(policy["id"] == self.identity("nodes") for policy in policies):
            path = f"{POLICIES}/{self.identity('nodes')}"
            status = self.status(path)
            if status in CHECKS_BY_FAILED_STATUS:
                raise not_realised("platform", path, status)
        policies.sort(key=lambda policy: (CATEGORIES.index(policy["category"]), policy["sequence_number"]))
        self._read_scopes([self._excluded_groups, *map(_scope, policies)])
        nodes = self.params["nodes"]
        return [policy for policy in policies if any(self._is_in_scope(node, _scope(policy)) for node in nodes)]

    def _read_rules(self) -> list[DirectedRule]:
        """Return each rule that could decide on what enters or leaves a node, in NSX's order."""
        policies = self._read_policies()
        self._read(f"{POLICIES}/{policy['id']}" for policy in policies)
        found = []
        for policy in policies:
            rules = self._responses[f"{POLICIES}/{policy['id']}"].get("rules", ())
            for rule in sorted(rules, key=lambda rule: rule["sequence_number"]):
                if rule.get("disabled"):
                    continue
                for direction in DIRECTIONS:
                    if rule.get("direction", "IN_OUT") in (direction.nsx_name, "IN_OUT"):
                        found.append(DirectedRule(direction, policy, rule))
        self._read_scopes(_active_scope(policy, rule) for __, policy, rule in found)
        return found

    # Translating.

    def _is_in_scope(self, node: NsxNodeArgument, scope: Sequence[str]) -> bool:
        if "ANY" in scope:
            return True
        return any(self._holds(group, node) for group in scope if is_group(group))

    def _holds(self, group: str, node: NsxNodeArgument) -> bool:
        if any(vm["id"] == node["vm_id"] for vm in self._responses[group + MEMBER_VMS]):
            return True
        if group not in self._groups_of_ports:
            return False
        return any(within(address, cidr) for address, cidr in product(node["addresses"], self._ranges([group])))

    def _families(self, node: NsxNodeArgument, directed: DirectedRule) -> list[int]:
        """Return the address families in which a rule applies to this node."""
        direction, policy, rule = directed
        if not self._is_in_scope(node, _active_scope(policy, rule)):
            return []
        versions = [version for version in (4, 6) if f"IPV{version}" in (rule.get("ip_protocol") or BOTH_FAMILIES)]
        if is_any(rule[direction.node_key]):
            return versions
        ranges = self._ranges(rule[direction.node_key])
        is_negated = bool(rule.get(NEGATION_KEYS[direction.node_key]))
        matched = set()
        for address in node["addresses"]:
            if any(within(address, cidr) for cidr in ranges) != is_negated:
                matched.add(family(address))
        return [version for version in versions if version in matched]

    def _ranges(self, ends: Sequence[str]) -> list[str]:
        """Return the CIDRs of a rule's sources or destinations."""
        if is_any(ends):
            return list(ANYWHERE)
        key = tuple(ends)
        if key not in self._ranges_by_ends:
            ranges = []
            for end in ends:
                members = self._responses[end + MEMBER_ADDRESSES] if is_group(end) else [end]
                for member in members:
                    ranges += from_nsx(member)
            self._ranges_by_ends[key] = ranges
        return self._ranges_by_ends[key]

    def _filters_of(self, node: NsxNodeArgument, rules: list[DirectedRule]) -> NodeFilters:
        if self._is_in_scope(node, self._excluded_groups):
            return {}
        by_direction: NodeFilters = {}
        for direction in DIRECTIONS:
            by_direction[direction.name] = self._in_order(node, [rule for rule in rules if rule.direction == direction])
        return by_direction

    def _in_order(self, node: NsxNodeArgument, rules: list[DirectedRule]) -> list[FilterRule]:
        """Translate the rules of one direction into a list in which the first match decides."""
        earlier: list[FilterRule] = []
        application: list[FilterRule] = []
        for directed in rules:
            if directed.policy["category"] == "Application":
                application += self._filter_rules(node, directed)
        application.append(filters.make_rule("NSX's default rule", "anywhere", ANYWHERE))
        for directed in rules:
            if directed.rule["action"] == "JUMP_TO_APPLICATION":
                for jump in self._filter_rules(node, directed):
                    earlier += rules_after_jump(jump, application)
            elif directed.policy["category"] != "Application":
                earlier += self._filter_rules(node, directed)
        return earlier + application

    def _filter_rules(self, node: NsxNodeArgument, directed: DirectedRule) -> Iterator[FilterRule]:
        direction, policy, rule = directed
        families = self._families(node, directed)
        if not families:
            return
        where = f"policy {policy.get('display_name', policy['id'])}"
        peer = ", ".join(end.rpartition("groups/")[2] for end in rule[direction.peer_key])
        ranges = [cidr for cidr in self._ranges(rule[direction.peer_key]) if family(cidr) in families]
        is_negated = bool(rule.get(NEGATION_KEYS[direction.peer_key]))
        if is_negated:
            ranges += [anywhere for version, anywhere in ANYWHERE_BY_FAMILY.items() if version not in families]
        accepts = rule["action"] == "ALLOW"
        for traffic in traffic_of(rule, self._responses):
            if not accepts and not traffic.matches_some_clients:
                continue
            filter_rule = filters.make_rule(where, peer, ranges, traffic.protocol, traffic.ports, accepts=accepts)
            filter_rule["negated"] = is_negated
            limits = _limits(rule, traffic)
            if limits:
                filter_rule["only"] = " and ".join(limits)
            yield filter_rule


def _limits(rule: Resource, traffic: NsxTraffic) -> list[str]:
    """Describe what else a rule asks of this traffic, besides its peer, protocol and destination port."""
    limits = []
    if not traffic.matches_every_client:
        limits.append(f"from the source ports {format_list(traffic.source_ports)}")
    profiles = rule.get("profiles") or ANY
    if not is_any(profiles):
        limits.append(f"with the profile {format_list(path.rpartition('/')[2] for path in profiles)}")
    return limits


def _selects_ports(expression: list[Resource]) -> bool:
    """Return True if a group's expression selects more than VMs and IP addresses: segments, ports or other groups."""
    for part in expression:
        if "paths" in part or part.get("member_type", "VirtualMachine") not in ("VirtualMachine", "IPAddress"):
            return True
        if _selects_ports(part.get("expressions", [])):
            return True
    return False


def _scope(policy_or_rule: Resource) -> list[str]:
    scope = list(policy_or_rule.get("scope") or ANY)
    return ANY if is_any(scope) else scope


def _active_scope(policy: Resource, rule: Resource) -> list[str]:
    """Return the groups that a rule applies to. A policy's scope overrides those of its rules."""
    return _scope(rule) if _scope(policy) == ANY else _scope(policy)
