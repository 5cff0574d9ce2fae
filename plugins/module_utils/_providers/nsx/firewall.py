"""Manages NSX's distributed firewall: a group of IP addresses for each role, and one policy on the cluster's VMs."""

from __future__ import annotations

from collections.abc import Iterator
from ipaddress import ip_network
from itertools import product
from typing import Optional, TypedDict

from ..._core import dependencies
from ..._core.addresses import of_family
from ..._core.changes import AnyItem, Change, Changes, Item
from ..._core.checks import nsx
from ..._core.dependencies import Dependency
from ..._core.options import RuleArgument
from ..._core.ownership import short_hash
from ..._core.protocols import protocol_name
from ..._core.roles import CONTROL_PLANE, ETCD, STORED_ROLES, WORKER
from .addresses import ANY, is_address_or_cidr, split_by_family, to_nsx
from .client import GROUPS, POLICIES, NsxProvider, Resource
from .options import NsxFirewallOptions
from .rule import describe, service_entries

FIRST_SEQUENCE_NUMBER = 1000
LAST_SEQUENCE_NUMBER = 999_999  # of the final drop
VRRP_MULTICAST = ["224.0.0.18/32", "ff02::12/128"]
# What a VM needs to get and keep an IP address: the direction, protocol, port or ICMPv6 type, and the rule's name.
ADDRESSING_TRAFFIC = (
    ("IN", "udp", 68, "DHCP replies"),
    ("IN", "udp", 546, "DHCPv6 replies"),
    *(("IN", "icmp", icmp_type, "IPv6 discovery") for icmp_type in (134, 135, 136)),
    ("OUT", "udp", 67, "DHCP requests"),
    ("OUT", "udp", 547, "DHCPv6 requests"),
    *(("OUT", "icmp", icmp_type, "IPv6 discovery") for icmp_type in (133, 135, 136)),
)


class NsxPolicySettings(TypedDict):
    scope: list[str] | None
    stateful: bool | None


class NsxGroup(Item[Optional[list[str]], Resource]):
    """A group, named by its path. The value lists its IP addresses or VM ids, and is None if it is unmanaged."""

    kind = "group"


class NsxPolicy(Item[Optional[NsxPolicySettings], None]):
    """The cluster's one policy, named by its path. The value is None if an unmanaged policy has that path."""

    kind = "policy"


class NsxRule(Item[str, Resource]):
    """A rule of that policy. Its name describes it whole, so its value is empty."""

    kind = "rule"


class NsxFirewallProvider(NsxProvider):
    params: NsxFirewallOptions
    options_class = NsxFirewallOptions
    section = "security_groups"

    @property
    def _policy_path(self) -> str:
        return f"{POLICIES}/{self.identity('nodes')}"

    @property
    def _vm_group(self) -> str:
        """Return the path of the group that the policy applies to."""
        return self._group_path("vms")

    def _group_path(self, role: str) -> str:
        return f"{GROUPS}/{self.identity(role)}"

    def _role_of_group(self, path: str) -> str:
        roles = {self._group_path(role): role for role in STORED_ROLES}
        roles[self._group_path("arbiter")] = ETCD
        return roles.get(path, WORKER)

    # Reading.

    def current_items(self) -> Iterator[AnyItem]:
        yield from map(self._existing_group, self.listing(GROUPS))
        policies = self.listing(POLICIES)
        if self.present:
            self._report_default_rule(policies)
        self._policy: Resource = {}
        if not any(policy["id"] == self.identity("nodes") for policy in policies):
            return
        self._policy = self.api.json("GET", self._policy_path)
        if self._owns(self._policy):
            settings = NsxPolicySettings(scope=self._policy.get("scope"), stateful=self._policy.get("stateful"))
            yield NsxPolicy(self._policy_path, settings)
        else:
            yield NsxPolicy(self._policy_path, None, owned=False)
        for rule in self._policy.get("rules", ()):
            yield NsxRule(describe(rule), "", rule, owned=self._owns(rule))

    def _owns(self, resource: Resource) -> bool:
        return self.marker.owns(resource.get("description"))

    def _existing_group(self, group: Resource) -> NsxGroup:
        path = f"{GROUPS}/{group['id']}"
        if not self._owns(group):
            return NsxGroup(path, None, group, owned=False)
        members = []
        for part in group.get("expression", ()):
            members += part.get("ip_addresses", part.get("external_ids", ()))
        self.remember_role(self._role_of_group(path), members)
        return NsxGroup(path, sorted(members), group)

    def _report_default_rule(self, policies: list[Resource]) -> None:
        """Warn if NSX's default rule drops, since some planned flows then need rules that cannot be ours."""
        for policy in policies:
            if not policy.get("is_default") or policy.get("category") == "Ethernet":
                continue
            rules = self.api.json("GET", f"{POLICIES}/{policy['id']}").get("rules", ())
            if not any(rule.get("is_default") and rule["action"] != "ALLOW" for rule in rules):
                continue
            self.report(nsx.DEFAULT_RULE_DROPS.about(policy.get("display_name", policy["id"])))
            names = []
            for flow in self.params["outbound"]:
                names += [end for end in flow["destinations"] if not is_address_or_cidr(end)]
            if names:
                self.report(nsx.DEFAULT_RULE_DROPS_OUTBOUND.about(names))

    def _unmanaged_rules(self) -> list[Resource]:
        return [rule for rule in self._policy.get("rules", ()) if not self._owns(rule)]

    # What should exist.

    def desired_items(self) -> Iterator[AnyItem]:
        self._desired_rules: dict[str, Resource] = {}  # by `describe`
        if not self.present:
            return
        for role, addresses in self.params["members"].items():
            yield NsxGroup(self._group_path(role), sorted(set(map(to_nsx, addresses))))  # NSX drops repeats
        # A policy cannot be applied to IP addresses. Names could match someone else's VM, so VMs are listed by id.
        yield NsxGroup(self._vm_group, sorted(self.params["vm_ids"]))
        yield NsxPolicy(self._policy_path, NsxPolicySettings(scope=[self._vm_group], stateful=True))
        for flow in self.params["rules"]:
            self._allow_inbound(flow)
        # NSX filters a packet at the sender too. There, what is not planned is left to the site's rules.
        for flow in (*self.params["rules"], *self.params["outbound"]):
            self._allow("OUT", flow, self._destinations(flow))
        for direction, protocol, number, reason in ADDRESSING_TRAFFIC:
            self._add_rule("ALLOW", direction, ANY, ANY, service_entries(protocol, [number]), reason)
        self._add_rule("DROP", "IN", ANY, ANY, [], "everything else")
        for name, rule in self._desired_rules.items():
            yield NsxRule(name, "", rule)

    def _allow_inbound(self, flow: RuleArgument) -> None:
        if set(self.params["members"]) <= set(flow["destinations"]):
            self._allow("IN", flow, ANY)  # the policy's scope already means every node
            return
        unknown = [end for end in flow["destinations"] if not self._has_addresses(end)]
        if unknown:
            self.report(nsx.UNKNOWN_ROLE.about(unknown))
        self._allow("IN", flow, self._destinations(flow))

    def _has_addresses(self, end: str) -> bool:
        return end in self.params["members"] or is_address_or_cidr(end)

    def _group_or_cidr(self, end: str) -> str:
        return self._group_path(end) if end in self.params["members"] else str(ip_network(end))

    def _destinations(self, flow: RuleArgument) -> list[str]:
        """Return a flow's groups and CIDRs. A name that is no role has no IP address, and so gets no rule."""
        destinations = [self._group_or_cidr(end) for end in flow["destinations"] if self._has_addresses(end)]
        if protocol_name(flow["protocol"]) == "vrrp":
            destinations += VRRP_MULTICAST
        return destinations

    def _allow(self, direction: str, flow: RuleArgument, destinations: list[str]) -> None:
        if destinations:
            sources = [self._group_or_cidr(end) for end in flow["sources"]]
            services = service_entries(protocol_name(flow["protocol"]), flow["ports"])
            self._add_rule("ALLOW", direction, sources, destinations, services, flow["reason"])

    def _add_rule(
        self,
        action: str,
        direction: str,
        sources: list[str],
        destinations: list[str],
        services: list[Resource],
        reason: str,
    ) -> None:
        for ends in split_by_family(sources, destinations):
            position = FIRST_SEQUENCE_NUMBER + len(self._desired_rules)
            rule: Resource = {
                "resource_type": "Rule",
                "display_name": reason[:255],
                "description": str(self.marker),
                "action": action,
                "direction": direction,
                "ip_protocol": ends.ip_protocol,
                "services": ANY,
                "service_entries": services,
                "source_groups": ends.sources,
                "destination_groups": ends.destinations,
                "sequence_number": LAST_SEQUENCE_NUMBER if action == "DROP" else position,
            }
            name = describe(rule)
            rule["id"] = short_hash(name, 12)
            self._desired_rules.setdefault(name, rule)

    # Safety.

    def dependencies(self, item: AnyItem) -> Iterator[Dependency]:
        if isinstance(item, NsxGroup) and item.name != self._vm_group:
            yield from dependencies.of_firewall_group(self._role_of_group(item.name), item.value or ())
        elif isinstance(item, NsxRule):
            rule = item.require_handle()
            if rule["action"] == "ALLOW" and rule["direction"] == "IN":
                yield from self._allowed_traffic(rule)

    def _allowed_traffic(self, rule: Resource) -> Iterator[Dependency]:
        sources = [source.removeprefix(f"{GROUPS}/") for source in rule["source_groups"]]
        for source, destination in product(sources, rule["destination_groups"]):
            role = CONTROL_PLANE if destination in ANY else self._role_of_group(destination)
            for entry in rule.get("service_entries", ()):
                protocol = entry.get("l4_protocol") or entry.get("protocol_number") or "icmp"
                for ports in entry.get("destination_ports") or [""]:
                    yield dependencies.of_rule(protocol, ports.split("-") if ports else None, source, role)

    def review(self, changes: Changes) -> None:
        is_new = bool(changes.of(NsxPolicy, "create"))
        if is_new and not self.params["admin_is_known"]:
            self.report(nsx.ADMIN_NETWORKS_NEEDED.about("networks.admin"))
        if is_new or any(map(self._adds_vms, changes.of(NsxGroup, "create", "update"))):
            self.report(nsx.CLOSES_PORTS.about(self.marker.owner))
        unmanaged = [rule["id"] for rule in self._unmanaged_rules()]
        if unmanaged and changes.of(NsxPolicy, "delete"):
            self.report(nsx.POLICY_HAS_UNMANAGED_RULES.about(self._policy_path, rules=unmanaged))

    def _adds_vms(self, change: Change[NsxGroup]) -> bool:
        if change.item.name != self._vm_group:
            return False
        before = change.before.value if change.before else None
        return not set(change.item.value or ()).issubset(before or ())

    # Writing.

    def apply(self, changes: Changes) -> None:
        written = []
        for change in changes.of(NsxGroup, "create", "update"):
            self._put_group(change)
            written.append(change.item.name)
        if not self.present and self._policy:
            self.api.json("DELETE", self._policy_path)
        elif any(isinstance(change.item, (NsxPolicy, NsxRule)) for change in changes):
            self._put_policy()
            written.append(self._policy_path)
        for change in changes.of(NsxGroup, "delete"):
            self.api.json("DELETE", change.item.name)
        self.await_realisation(written)

    def _put_group(self, change: Change[NsxGroup]) -> None:
        path, members = change.item.name, change.item.value or []
        body = {
            "resource_type": "Group",
            "display_name": f"{self.marker.owner}-{path.rpartition('-')[2]}",
            "description": str(self.marker),
            "expression": _vm_expression(members) if path == self._vm_group else _address_expression(members),
        }
        self.put(path, body, change.before.handle if change.before else None)

    def _put_policy(self) -> None:
        """Replace our old rules with the new ones in one write. Unmanaged rules in the policy are sent back as read."""
        existing = {rule["id"]: rule for rule in self._policy.get("rules", ())}
        unmanaged = self._unmanaged_rules()
        covered = set(map(describe, unmanaged))
        own = [rule for name, rule in self._desired_rules.items() if name not in covered]
        for rule in own:
            if rule["id"] in existing:
                rule["_revision"] = existing[rule["id"]]["_revision"]
        body = {
            "resource_type": "SecurityPolicy",
            "display_name": self.marker.owner,
            "description": str(self.marker),
            "category": "Application",
            "sequence_number": self._policy.get("sequence_number", 100),
            "stateful": True,
            "scope": [self._vm_group],
            "rules": [*unmanaged, *own],
        }
        self.put(self._policy_path, body, self._policy)


def _vm_expression(vm_ids: list[str]) -> list[Resource]:
    if not vm_ids:
        return []
    return [{"resource_type": "ExternalIDExpression", "member_type": "VirtualMachine", "external_ids": vm_ids}]


def _address_expression(members: list[str]) -> list[Resource]:
    """Return one part for each address family, joined by OR, since a part cannot mix families."""
    parts: list[Resource] = []
    for version in (4, 6):
        addresses = of_family(members, version)
        if not addresses:
            continue
        if parts:
            parts.append({"resource_type": "ConjunctionOperator", "conjunction_operator": "OR"})
        parts.append({"resource_type": "IPAddressExpression", "ip_addresses": addresses})
    return parts
