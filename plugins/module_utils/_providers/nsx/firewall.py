"""NSX's distributed firewall: a group of addresses for each role, and one policy on this cluster's VMs alone."""

from __future__ import annotations

from collections.abc import Iterator
from ipaddress import ip_network
from itertools import product
from typing import TypedDict

from ..._core import dependencies
from ..._core.addresses import as_address, of_family
from ..._core.arguments import RULES, RuleArgument, flag, texts
from ..._core.changes import AnyItem, Changes, UntypedItem
from ..._core.dependencies import Dependency
from ..._core.findings import format_list
from ..._core.ownership import short_hash
from ..._core.protocols import protocol_name
from ..._core.roles import CONTROL_PLANE, ETCD, STORED_ROLES, WORKER
from .addresses import ANY, by_family, spelled
from .client import CONNECTION, GROUPS, POLICIES, NsxProvider, Resource, SessionOptions
from .rule import describe, service_entries

GROUP, POLICY, RULE = "group", "policy", "rule"
LAST = 999_999  # the final drop's sequence number
VRRP_GROUPS = ["224.0.0.18/32", "ff02::12/128"]
# What a VM needs to get and keep an address at all.
PLUMBING = (
    ("IN", "udp", 68, "DHCP replies"),
    ("IN", "udp", 546, "DHCPv6 replies"),
    *(("IN", "icmp", kind, "IPv6 discovery") for kind in (134, 135, 136)),
    ("OUT", "udp", 67, "DHCP requests"),
    ("OUT", "udp", 547, "DHCPv6 requests"),
    *(("OUT", "icmp", kind, "IPv6 discovery") for kind in (133, 135, 136)),
)


class NsxFirewallArguments(TypedDict):
    rules: list[RuleArgument]
    outbound: list[RuleArgument]
    members: dict[str, list[str]]
    vm_ids: list[str]
    admin_is_known: bool


class NsxFirewallOptions(SessionOptions, NsxFirewallArguments):
    pass


class NsxFirewall(NsxProvider):
    params: NsxFirewallOptions
    section = "security_groups"
    arguments = {
        **CONNECTION,
        **RULES,
        "outbound": RULES["rules"],
        "members": {"type": "dict", "default": {}},
        "vm_ids": texts(),
        "admin_is_known": flag(),
    }

    def _group(self, suffix: str) -> str:
        return f"{GROUPS}/{self.identity(suffix)}"

    def _role_of_group(self, path: str) -> str:
        roles = {self._group(role): role for role in STORED_ROLES} | {self._group("arbiter"): ETCD}
        return roles.get(path, WORKER)

    def dependencies(self, item: AnyItem) -> Iterator[Dependency]:
        if item.kind == GROUP and item.name != self._group("vms"):
            yield from dependencies.of_firewall_group(self._role_of_group(item.name), item.value)
        elif item.kind == RULE:
            rule = item.handle or self.rules[item.name]
            if rule["action"] == "ALLOW" and rule["direction"] == "IN":
                yield from self._traffic_in(rule)

    def _traffic_in(self, rule: Resource) -> Iterator[Dependency]:
        sources = [source.removeprefix(f"{GROUPS}/") for source in rule["source_groups"]]
        for source, destination in product(sources, rule["destination_groups"]):
            role = CONTROL_PLANE if destination in ANY else self._role_of_group(destination)
            for entry in rule.get("service_entries", ()):
                protocol = entry.get("l4_protocol") or entry.get("protocol_number") or "icmp"
                for ports in entry.get("destination_ports") or [""]:
                    yield dependencies.of_rule(protocol, ports.split("-") if ports else None, source, role)

    def current_items(self) -> Iterator[AnyItem]:
        self.path = f"{POLICIES}/{self.identity('nodes')}"
        for group in self.listing(GROUPS):
            members = []
            for part in group.get("expression", ()):
                members += part.get("ip_addresses", part.get("external_ids", ()))
            ours = self.marker.owns(group.get("description"))
            if ours:
                self.remember_role(self._role_of_group(f"{GROUPS}/{group['id']}"), members)
            yield UntypedItem(GROUP, f"{GROUPS}/{group['id']}", sorted(members) if ours else "not ours", group, ours)
        policies = self.listing(POLICIES)
        if self.present:
            self._report_default_rule(policies)
        exists = any(policy["id"] == self.identity("nodes") for policy in policies)
        self.policy = self.api.json("GET", self.path) if exists else None
        if self.policy:
            ours = self.marker.owns(self.policy.get("description"))
            settings = {key: self.policy.get(key) for key in ("scope", "stateful")}
            yield UntypedItem(POLICY, self.path, settings if ours else "not ours", owned=ours)
            for rule in self.policy.get("rules", ()):
                yield UntypedItem(RULE, describe(rule), "", rule, self.marker.owns(rule.get("description")))

    def _report_default_rule(self, policies: list[Resource]) -> None:
        """Where it drops, some planned flows need rules that cannot be ours."""
        for policy in (each for each in policies if each.get("is_default") and each.get("category") != "Ethernet"):
            rules = self.api.json("GET", f"{POLICIES}/{policy['id']}").get("rules", ())
            if not any(rule.get("is_default") and rule["action"] != "ALLOW" for rule in rules):
                continue
            ends = (end for flow in self.params["outbound"] for end in flow["destinations"])
            message = "it drops, and our policy does not cover what other VMs send to the nodes, or receive from them"
            if names := dict.fromkeys(end for end in ends if not _is_range(end)):
                message += f", nor what the nodes send to {format_list(names)}, for which no address is given"
            fix = "have those allowed in the site's own policies; `extra_flows` lets the nodes send to further ranges"
            self.warn("default_rule", "NSX's default rule", message, fix)

    def desired_items(self) -> Iterator[AnyItem]:
        self.rules: dict[str, Resource] = {}
        if not self.present:
            return
        members = self.params["members"]
        yield from (UntypedItem(GROUP, self._group(role), sorted(map(spelled, ips))) for role, ips in members.items())
        # A policy cannot be applied to addresses. Names could match a neighbour's VM, so VMs are listed by id.
        yield UntypedItem(GROUP, self._group("vms"), sorted(self.params["vm_ids"]))
        yield UntypedItem(POLICY, self.path, {"scope": [self._group("vms")], "stateful": True})
        for flow in self.params["rules"]:
            # The policy's scope already means every node.
            is_for_all = set(members) <= set(flow["destinations"])
            strangers = [end for end in flow["destinations"] if end not in members and not _is_range(end)]
            if strangers and not is_for_all:
                self.fault(
                    "rules", format_list(strangers), "a rule is for a role that is not known", "add it to `members`"
                )
            self._allow("IN", flow, ANY if is_for_all else self._receivers(flow))
        # NSX judges a packet at the sender too. What is not planned is left to the site's rules there.
        for flow in (*self.params["rules"], *self.params["outbound"]):
            self._allow("OUT", flow, self._receivers(flow))
        for direction, protocol, number, reason in PLUMBING:
            self._add("ALLOW", direction, ANY, ANY, service_entries(protocol, [number]), reason)
        self._add("DROP", "IN", ANY, ANY, [], "everything else")
        yield from (UntypedItem(RULE, name) for name in self.rules)

    def _end(self, end: str) -> str:
        return self._group(end) if end in self.params["members"] else str(ip_network(end))

    def _receivers(self, flow: RuleArgument) -> list[str]:
        """A name that is no role has no address, and so gets no rule."""
        ends = [self._end(end) for end in flow["destinations"] if end in self.params["members"] or _is_range(end)]
        return ends + VRRP_GROUPS if protocol_name(flow["protocol"]) == "vrrp" else ends

    def _allow(self, direction: str, flow: RuleArgument, receivers: list[str]) -> None:
        if receivers:
            services = service_entries(protocol_name(flow["protocol"]), flow["ports"])
            self._add("ALLOW", direction, list(map(self._end, flow["sources"])), receivers, services, flow["reason"])

    def _add(
        self, action: str, direction: str, sources: list[str], receivers: list[str], services: list[Resource], why: str
    ) -> None:
        for families, senders, destinations in by_family(sources, receivers):
            rule = {
                "action": action,
                "direction": direction,
                "ip_protocol": families,
                "services": ANY,
                "service_entries": services,
                "source_groups": senders,
                "destination_groups": destinations,
            }
            name = describe(rule)
            order = LAST if action == "DROP" else 1000 + len(self.rules)
            identity = {"id": short_hash(name, 12), "display_name": why[:255], "description": str(self.marker)}
            self.rules.setdefault(name, {"resource_type": "Rule", **identity, **rule, "sequence_number": order})

    def review(self, changes: Changes) -> None:
        if changes.of(POLICY, "create") and not self.params["admin_is_known"]:
            message = "filtering VMs for the first time needs to know who administers them"
            self.fault("admin", "networks.admin", message, "list the ranges that administrators connect from")
        scopes = [change for change in changes.of(GROUP) if change.item.name == self._group("vms") and change.after]
        joining = any(set(scope.item.value) - set(scope.before.value if scope.before else ()) for scope in scopes)
        if joining or changes.of(POLICY, "create"):
            message = "the firewall closes every port on them that no rule opens"
            self.announce_closing("the VMs that join the policy", message, "add what else they serve to `extra_flows`")
        if changes.of(POLICY, "delete") and (theirs := self._foreign_rules()) and not self.force:
            message = f"it holds someone else's rules: {format_list(rule['id'] for rule in theirs)}"
            self.fault("in_use", self.path, message, "move them, or set day0_force")

    def _foreign_rules(self) -> list[Resource]:
        return [rule for rule in (self.policy or {}).get("rules", ()) if not self.marker.owns(rule.get("description"))]

    def apply(self, changes: Changes) -> None:
        written = []
        for change in changes.of(GROUP, "create", "update"):
            suffix = change.item.name.rpartition("-")[2]
            body = {
                "resource_type": "Group",
                "display_name": f"{self.marker.owner}-{suffix}",
                "description": str(self.marker),
            }
            self.put(
                change.item.name, {**body, "expression": _expression(change.item.value, suffix == "vms")}, change.found
            )
            written.append(change.item.name)
        if not self.present and self.policy:
            self.api.json("DELETE", self.path)
        elif changes.of(POLICY) or changes.of(RULE):
            self._put_policy()
            written.append(self.path)
        for change in changes.of(GROUP, "delete"):
            self.api.json("DELETE", change.item.name)
        self.await_realisation(written)

    def _put_policy(self) -> None:
        """One write swaps old rules for new. Other people's rules in the policy go back as they came."""
        before = {rule["id"]: rule for rule in (self.policy or {}).get("rules", ())}
        theirs = self._foreign_rules()
        ours = [rule for name, rule in self.rules.items() if name not in map(describe, theirs)]
        for rule in ours:
            if rule["id"] in before:
                rule["_revision"] = before[rule["id"]]["_revision"]
        body = {
            "resource_type": "SecurityPolicy",
            "display_name": self.marker.owner,
            "description": str(self.marker),
            "category": "Application",
            "sequence_number": (self.policy or {}).get("sequence_number", 100),
            "stateful": True,
            "scope": [self._group("vms")],
            "rules": [*theirs, *ours],
        }
        self.put(self.path, body, self.policy)


def _is_range(end: str) -> bool:
    return as_address(end.partition("/")[0]) is not None


def _expression(members: list[str], are_vms: bool) -> list[Resource]:
    if are_vms:
        listing = {"resource_type": "ExternalIDExpression", "member_type": "VirtualMachine", "external_ids": members}
        return [listing] if members else []
    # One expression cannot mix families.
    parts: list[Resource] = []
    for version in (4, 6):
        if addresses := of_family(members, version):
            if parts:
                parts.append({"resource_type": "ConjunctionOperator", "conjunction_operator": "OR"})
            parts.append({"resource_type": "IPAddressExpression", "ip_addresses": addresses})
    return parts
