"""What NSX's distributed firewall really lets in to and out of the nodes' VMs."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple, TypedDict

from ..._core import filters
from ..._core.addresses import ANYWHERE, family, within
from ..._core.arguments import entries, text, texts
from ..._core.changes import AnyItem
from ..._core.concurrency import concurrently
from ..._core.filters import NegatableRule
from ..._core.findings import FindingError, format_list
from ..._core.provider import ReadOnly
from ..._core.rest import Json
from . import services as nsx_services
from .addresses import ANY, BOTH, EVERYONE, as_ranges, is_any, is_group
from .client import CONNECTION, DEAD_ENDS, POLICIES, READS_AT_ONCE, NsxProvider, Resource, SessionOptions

CATEGORIES = ("Emergency", "Infrastructure", "Environment", "Application")
VMS, ADDRESSES = "/members/virtual-machines", "/members/ip-addresses"
EXCLUDED = {"source_groups": "sources_excluded", "destination_groups": "destinations_excluded"}


class Way(NamedTuple):
    name: str
    direction: str
    own_end: str  # the key of a rule that must name the node
    peer_end: str


WAYS = (
    Way("ingress", "IN", "destination_groups", "source_groups"),
    Way("egress", "OUT", "source_groups", "destination_groups"),
)


class NodeArgument(TypedDict):
    name: str
    vm_id: str
    addresses: list[str]


class NsxRulesInfoArguments(TypedDict):
    nodes: list[NodeArgument]


class NsxRulesInfoOptions(SessionOptions, NsxRulesInfoArguments):
    pass


class NsxRulesInfo(ReadOnly, NsxProvider):
    params: NsxRulesInfoOptions
    section = "security_groups"
    arguments = {**CONNECTION, "nodes": entries(name=text(required=True), vm_id=text(required=True), addresses=texts())}

    def current_items(self) -> Iterable[AnyItem]:
        self.answers: dict[str, Json] = {}  # by path
        self.ranges: dict[tuple[str, ...], list[str]] = {}  # by a rule's ends
        rules, nodes = self._deciding_rules(), self.params["nodes"]
        facing = [(way, policy, rule) for way in WAYS for policy, rule in rules if _faces(rule, way)]
        self._read(_groups(ADDRESSES, (rule[way.own_end] for way, __, rule in facing)))
        facing = [each for each in facing if any(self._families(node, *each) for node in nodes)]
        self._read(_groups(ADDRESSES, (rule[way.peer_end] for way, __, rule in facing)))
        holders = [rule for *__, rule in facing]
        while unread := [path for each in holders for path in nsx_services.named_in(each) if path not in self.answers]:
            self._read(unread)
            holders = [self.answers[path] for path in unread]
        self.facts["filters"] = {}
        for node in nodes:
            found: dict[str, list[NegatableRule]] = {way.name: [] for way in WAYS}
            for way, policy, rule in facing:
                found[way.name] += self._entries(way, policy, rule, self._families(node, way, policy, rule))
            for listing in found.values():
                listing.append(filters.entry("NSX's default rule", "anywhere", ANYWHERE))
            self.facts["filters"][node["name"]] = found
        return ()

    def _read(self, paths: Iterable[str]) -> None:
        def fetch(path: str) -> Json:
            return self.listing(path) if path.endswith((VMS, ADDRESSES)) else self.api.json("GET", path)

        self.answers |= concurrently(fetch, [path for path in paths if path not in self.answers], READS_AT_ONCE)

    def _deciding_rules(self) -> list[tuple[Resource, Resource]]:
        """Each rule that could decide on what enters or leaves a node, with its policy, in NSX's order."""
        policies = [policy for policy in self.listing(POLICIES) if policy.get("category") in CATEGORIES]
        if any(policy["id"] == self.identity("nodes") for policy in policies):
            self._require_realised(f"{POLICIES}/{self.identity('nodes')}")
        policies.sort(key=lambda policy: (CATEGORIES.index(policy["category"]), policy["sequence_number"]))
        self._read(_groups(VMS, (_scope(policy) for policy in policies if "ANY" not in _scope(policy))))
        policies = [policy for policy in policies if self._holds_any_node(_scope(policy))]
        self._read(f"{POLICIES}/{policy['id']}" for policy in policies)
        found = []
        for policy in policies:
            rules = self.answers[f"{POLICIES}/{policy['id']}"].get("rules", ())
            for rule in sorted(rules, key=lambda rule: rule["sequence_number"]):
                if not rule.get("disabled") and rule["action"] != "JUMP_TO_APPLICATION":
                    found.append((policy, rule))
        scopes = [_scope_in_force(policy, rule) for policy, rule in found]
        self._read(_groups(VMS, (scope for scope in scopes if "ANY" not in scope)))
        return found

    def _require_realised(self, path: str) -> None:
        if (status := self.status(path)) in DEAD_ENDS:
            message = f"NSX has stored our policy, but its status is {status}"
            raise FindingError("platform.not_realised", path, message, DEAD_ENDS[status])

    def _holds(self, scope: Sequence[str], node: NodeArgument) -> bool:
        return "ANY" in scope or any(vm["id"] == node["vm_id"] for group in scope for vm in self.answers[group + VMS])

    def _holds_any_node(self, scope: Sequence[str]) -> bool:
        return any(self._holds(scope, node) for node in self.params["nodes"])

    def _families(self, node: NodeArgument, way: Way, policy: Resource, rule: Resource) -> list[int]:
        """The address families in which the rule is about this node."""
        if not self._holds(_scope_in_force(policy, rule), node):
            return []
        versions = [version for version in (4, 6) if f"IPV{version}" in (rule.get("ip_protocol") or BOTH)]
        if is_any(rule[way.own_end]):
            return versions
        ranges, is_excluded = self._ranges(rule[way.own_end]), bool(rule.get(EXCLUDED[way.own_end]))
        named = {family(ip) for ip in node["addresses"] if any(within(ip, cidr) for cidr in ranges) != is_excluded}
        return [version for version in versions if version in named]

    def _ranges(self, ends: Sequence[str]) -> list[str]:
        if is_any(ends):
            return list(ANYWHERE)
        if (key := tuple(ends)) not in self.ranges:
            members = (one for end in ends for one in (self.answers[end + ADDRESSES] if is_group(end) else [end]))
            self.ranges[key] = [cidr for member in members for cidr in as_ranges(member)]
        return self.ranges[key]

    def _entries(self, way: Way, policy: Resource, rule: Resource, families: list[int]) -> Iterator[NegatableRule]:
        if not families:
            return
        where = f"policy {policy.get('display_name', policy['id'])}"
        peer = ", ".join(end.rpartition("groups/")[2] for end in rule[way.peer_end])
        ranges = [cidr for cidr in self._ranges(rule[way.peer_end]) if family(cidr) in families]
        if is_negated := bool(rule.get(EXCLUDED[way.peer_end])):
            ranges += [everyone for version, everyone in EVERYONE.items() if version not in families]
        accepts, profiles = rule["action"] == "ALLOW", rule.get("profiles") or ANY
        for traffic in nsx_services.traffic_of(rule, self.answers):
            if not accepts and not traffic.meets_clients:
                continue
            entry = filters.entry(where, peer, ranges, traffic.protocol, traffic.ports, accepts=accepts)
            entry["negated"] = is_negated
            limits = (
                [] if traffic.meets_every_client else [f"from the source ports {format_list(traffic.source_ports)}"]
            )
            if not is_any(profiles):
                limits.append(f"with the profile {format_list(path.rpartition('/')[2] for path in profiles)}")
            if limits:
                entry["only"] = " and ".join(limits)
            yield entry


def _faces(rule: Resource, way: Way) -> bool:
    return rule.get("direction", "IN_OUT") in (way.direction, "IN_OUT")


def _scope(policy_or_rule: Resource) -> list[str]:
    scope = list(policy_or_rule.get("scope") or ANY)
    return ANY if is_any(scope) else scope


def _scope_in_force(policy: Resource, rule: Resource) -> list[str]:
    return _scope(rule) if _scope(policy) == ANY else _scope(policy)


def _groups(members: str, lists: Iterable[Sequence[str]]) -> list[str]:
    """The path to these members of each group in the lists."""
    return [end + members for ends in lists for end in ends if is_group(end)]
