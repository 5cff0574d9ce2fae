"""What NSX's distributed firewall really lets in to the nodes' VMs."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import TypedDict

from .. import filters
from ..addresses import within
from ..arguments import entries, text, texts
from ..changes import Item
from ..concurrency import concurrently
from ..filters import NegatableRule
from ..provider import ReadOnly
from ..rest import Json
from .nsx import CONNECTION, READS_AT_ONCE, NsxProvider, Resource, SessionOptions
from .nsx_firewall import ANY, POLICIES

CATEGORIES = ("Emergency", "Infrastructure", "Environment", "Application")
VMS, ADDRESSES = "/members/virtual-machines", "/members/ip-addresses"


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

    def observe(self) -> Iterable[Item]:
        self.answers: dict[str, Json] = {}  # by path
        rules = self._deciding_rules()
        self._read(_groups(ADDRESSES, (rule["destination_groups"] for __, rule in rules)))
        rules = [(policy, rule) for policy, rule in rules if self._reaches_any_node(policy, rule)]
        sources = _groups(ADDRESSES, (rule["source_groups"] for __, rule in rules))
        self._read(sources + [path for __, rule in rules for path in rule["services"] if path != "ANY"])
        self.facts["filters"] = {}
        for node in self.params["nodes"]:
            ingress: list[NegatableRule] = []
            for policy, rule in rules:
                if self._reaches(node, policy, rule):
                    ingress += self._entries(policy, rule)
            ingress.append(filters.entry("NSX's default rule", "anywhere", filters.EVERYONE))
            self.facts["filters"][node["name"]] = {"ingress": ingress}
        return ()

    def _read(self, paths: Iterable[str]) -> None:
        def fetch(path: str) -> Json:
            return self.listing(path) if path.endswith((VMS, ADDRESSES)) else self.api.json("GET", path)

        self.answers |= concurrently(fetch, [path for path in paths if path not in self.answers], READS_AT_ONCE)

    def _deciding_rules(self) -> list[tuple[Resource, Resource]]:
        """Each rule that could decide on what enters a node, with its policy, in NSX's order."""
        policies = [policy for policy in self.listing(POLICIES) if policy.get("category") in CATEGORIES]
        policies.sort(key=lambda policy: (CATEGORIES.index(policy["category"]), policy["sequence_number"]))
        self._read(_groups(VMS, (_scope(policy) for policy in policies if "ANY" not in _scope(policy))))
        policies = [policy for policy in policies if self._holds_any_node(_scope(policy))]
        self._read(f"{POLICIES}/{policy['id']}" for policy in policies)
        found = []
        for policy in policies:
            rules = self.answers[f"{POLICIES}/{policy['id']}"].get("rules", ())
            for rule in sorted(rules, key=lambda rule: rule["sequence_number"]):
                if not rule.get("disabled") and rule["direction"] != "OUT" and rule["action"] != "JUMP_TO_APPLICATION":
                    found.append((policy, rule))
        scopes = [_scope_in_force(policy, rule) for policy, rule in found]
        self._read(_groups(VMS, (scope for scope in scopes if "ANY" not in scope)))
        return found

    def _holds(self, scope: Sequence[str], node: NodeArgument) -> bool:
        return "ANY" in scope or any(vm["id"] == node["vm_id"] for group in scope for vm in self.answers[group + VMS])

    def _holds_any_node(self, scope: Sequence[str]) -> bool:
        return any(self._holds(scope, node) for node in self.params["nodes"])

    def _reaches(self, node: NodeArgument, policy: Resource, rule: Resource) -> bool:
        if not self._holds(_scope_in_force(policy, rule), node):
            return False
        ranges = self._ranges(rule["destination_groups"])
        is_named = any(within(ip, cidr) for ip in node["addresses"] for cidr in ranges)
        return not is_named if rule.get("destinations_excluded") else is_named

    def _reaches_any_node(self, policy: Resource, rule: Resource) -> bool:
        return any(self._reaches(node, policy, rule) for node in self.params["nodes"])

    def _ranges(self, ends: Sequence[str]) -> list[str]:
        members: list[str] = []
        for end in ends:
            if end == "ANY":
                members += filters.EVERYONE
            elif end.startswith("/"):
                members += self.answers[end + ADDRESSES]
            else:
                members.append(end)
        return [cidr for member in members for cidr in filters.as_ranges(member)]

    def _entries(self, policy: Resource, rule: Resource) -> Iterator[NegatableRule]:
        where = f"policy {policy.get('display_name', policy['id'])}"
        peer = ", ".join(end.rpartition("groups/")[2] for end in rule["source_groups"])
        ranges = self._ranges(rule["source_groups"])
        for protocol, ports in self._services(rule):
            entry = filters.entry(where, peer, ranges, protocol, ports, accepts=rule["action"] == "ALLOW")
            entry["negated"] = bool(rule.get("sources_excluded"))
            yield entry

    def _services(self, rule: Resource) -> Iterator[tuple[object, list[list[int]]]]:
        """The protocol and ports of each."""
        named = [path for path in rule["services"] if path != "ANY"]
        services = [entry for path in named for entry in self.answers[path]["service_entries"]]
        services += rule.get("service_entries", ())
        if not services:
            yield None, []
        for entry in services:
            if "icmp_type" not in entry:
                protocol = entry.get("l4_protocol") or entry.get("protocol_number") or "icmp"
                yield protocol, filters.spans(",".join(entry.get("destination_ports", ())), "-")


def _scope(policy_or_rule: Resource) -> list[str]:
    return list(policy_or_rule.get("scope", ANY))


def _scope_in_force(policy: Resource, rule: Resource) -> list[str]:
    return _scope(rule) if _scope(policy) == ANY else _scope(policy)


def _groups(members: str, lists: Iterable[Sequence[str]]) -> list[str]:
    """The path to these members of each group in the lists."""
    return [end + members for ends in lists for end in ends if end.startswith("/")]
