"""NSX's distributed firewall: a group of addresses for each role, and one policy on this cluster's VMs alone."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from ipaddress import ip_network
from typing import TypedDict

from ..addresses import of_family
from ..arguments import RULES, RuleArgument, flag, texts
from ..changes import Changes, Item
from ..findings import listed
from ..marks import short_hash
from ..protocols import protocol_name, protocol_number
from .nsx import CONNECTION, NsxProvider, Resource, SessionOptions

GROUPS, POLICIES = "/infra/domains/default/groups", "/infra/domains/default/security-policies"
GROUP, POLICY, RULE = "group", "policy", "rule"
ANY = ["ANY"]
LAST = 999_999  # the final drop's sequence number
# What a VM needs to get and keep an address at all.
PLUMBING = (
    ("udp", [68], "DHCP replies"),
    ("udp", [546], "DHCPv6 replies"),
    *(("icmp", [kind], "IPv6 discovery") for kind in (134, 135, 136)),
)


class NsxFirewallArguments(TypedDict):
    rules: list[RuleArgument]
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
        "members": {"type": "dict", "default": {}},
        "vm_ids": texts(),
        "admin_is_known": flag(),
    }

    def _group(self, suffix: str) -> str:
        return f"{GROUPS}/{self.identity(suffix)}"

    def observe(self) -> Iterator[Item]:
        self.path = f"{POLICIES}/{self.identity('nodes')}"
        for group in self.listing(GROUPS):
            members = []
            for part in group.get("expression", ()):
                members += part.get("ip_addresses", part.get("external_ids", ()))
            ours = self.mark.owns(group.get("description"))
            for role in ("bootstrap", "control_plane"):
                if ours and group["id"] == self.identity(role):
                    self.remember_role(role, members)
            self.remember_served(members if ours and group["id"] != self.identity("vms") else [])
            yield Item(GROUP, f"{GROUPS}/{group['id']}", sorted(members) if ours else "not ours", group, ours)
        exists = any(policy["id"] == self.identity("nodes") for policy in self.listing(POLICIES))
        self.policy = self.api.json("GET", self.path) if exists else None
        if self.policy:
            ours = self.mark.owns(self.policy.get("description"))
            settings = {key: self.policy.get(key) for key in ("scope", "stateful")}
            yield Item(POLICY, self.path, settings if ours else "not ours", owned=ours)
            for rule in self.policy.get("rules", ()):
                yield Item(RULE, _describe(rule), "", rule, self.mark.owns(rule.get("description")))

    def want(self) -> Iterator[Item]:
        self.rules: dict[str, Resource] = {}
        if not self.present:
            return
        members = self.params["members"]
        yield from (Item(GROUP, self._group(role), sorted(addresses)) for role, addresses in members.items())
        # A policy cannot be applied to addresses. Names could match a neighbour's VM, so VMs are listed by id.
        yield Item(GROUP, self._group("vms"), sorted(self.params["vm_ids"]))
        yield Item(POLICY, self.path, {"scope": [self._group("vms")], "stateful": True})
        for flow in self.params["rules"]:
            sources = [self._group(end) if end in members else str(ip_network(end)) for end in flow["sources"]]
            # The policy's scope already means every node, and VRRP goes to a multicast address.
            receivers = ANY
            if not set(members) <= set(flow["destinations"]):
                receivers = [self._group(role) for role in flow["destinations"]]
            self._add(
                "ALLOW", sources, receivers, _services(protocol_name(flow["protocol"]), flow["ports"]), flow["reason"]
            )
        for protocol, numbers, reason in PLUMBING:
            self._add("ALLOW", ANY, ANY, _services(protocol, numbers), reason)
        self._add("DROP", ANY, ANY, [], "everything else")
        yield from (Item(RULE, name) for name in self.rules)

    def _add(
        self, action: str, sources: list[str], receivers: list[str], services: list[Resource], reason: str
    ) -> None:
        rule = {
            "action": action,
            "direction": "IN",
            "ip_protocol": "IPV4_IPV6",
            "services": ANY,
            "service_entries": services,
        }
        rule |= {"source_groups": sources, "destination_groups": receivers}
        name = _describe(rule)
        order = LAST if action == "DROP" else 1000 + len(self.rules)
        identity = {"id": short_hash(name, 12), "display_name": reason[:255], "description": str(self.mark)}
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
            message = f"it holds someone else's rules: {listed(rule['id'] for rule in theirs)}"
            self.fault("in_use", self.path, message, "move them, or set day0_force")

    def _foreign_rules(self) -> list[Resource]:
        return [rule for rule in (self.policy or {}).get("rules", ()) if not self.mark.owns(rule.get("description"))]

    def apply(self, changes: Changes) -> None:
        written = []
        for change in changes.of(GROUP, "create", "update"):
            suffix = change.item.name.rpartition("-")[2]
            body = {
                "resource_type": "Group",
                "display_name": f"{self.mark.owner}-{suffix}",
                "description": str(self.mark),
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
        ours = [rule for name, rule in self.rules.items() if name not in map(_describe, theirs)]
        for rule in ours:
            if rule["id"] in before:
                rule["_revision"] = before[rule["id"]]["_revision"]
        body = {
            "resource_type": "SecurityPolicy",
            "display_name": self.mark.owner,
            "description": str(self.mark),
            "category": "Application",
            "sequence_number": (self.policy or {}).get("sequence_number", 100),
            "stateful": True,
            "scope": [self._group("vms")],
            "rules": [*theirs, *ours],
        }
        self.put(self.path, body, self.policy)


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


def _services(protocol: str, ports: Sequence[int] | None) -> list[Resource]:
    if protocol in ("tcp", "udp"):
        span = ["-".join(map(str, dict.fromkeys(ports)))] if ports else []
        return [{"resource_type": "L4PortSetServiceEntry", "l4_protocol": protocol.upper(), "destination_ports": span}]
    if protocol == "icmp" and ports:
        return [{"resource_type": "ICMPTypeServiceEntry", "protocol": "ICMPv6", "icmp_type": ports[0]}]
    if protocol == "icmp":
        return [{"resource_type": "ICMPTypeServiceEntry", "protocol": name} for name in ("ICMPv4", "ICMPv6")]
    if protocol == "any":
        return []
    return [{"resource_type": "IPProtocolServiceEntry", "protocol_number": protocol_number(protocol)}]


def _describe(rule: Resource) -> str:
    def ends(key: str) -> str:
        return ",".join(sorted(end.removeprefix(GROUPS + "/") for end in rule[key]))

    def service(entry: Resource) -> str:
        keys = ("l4_protocol", "protocol", "protocol_number", "icmp_type")
        return "/".join([*(str(entry[key]) for key in keys if key in entry), *entry.get("destination_ports", ())])

    services = [service(entry) for entry in rule.get("service_entries", ())]
    services += set(rule["services"]) - {"ANY"}
    traffic = ",".join(sorted(services)) or "any"
    text = (
        f"{rule['action']} {rule['direction']} {traffic} from {ends('source_groups')} to {ends('destination_groups')}"
    )
    oddities = [key for key in ("disabled", "sources_excluded", "destinations_excluded") if rule.get(key)]
    return " ".join([text, *oddities])
