"""What NSX's distributed firewall really lets in to the nodes' VMs."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from ipaddress import ip_address, summarize_address_range
from typing import Any

from .. import filters
from ..addresses import within
from ..arguments import entries, text, texts
from ..changes import Item
from ..provider import ReadOnly
from .nsx import CONNECTION, NsxProvider, Resource
from .nsx_firewall import POLICIES

CATEGORIES = ("Emergency", "Infrastructure", "Environment", "Application")


class NsxRulesInfo(ReadOnly, NsxProvider):
    section = "security_groups"
    arguments = {**CONNECTION, "nodes": entries(name=text(required=True), vm_id=text(required=True), addresses=texts())}

    def observe(self) -> Iterable[Item]:
        self.members = cache(lambda group, kind: self.listing(f"{group}/members/{kind}"))
        self.read = cache(lambda path: self.api.json("GET", path))
        policies = [policy for policy in self.listing(POLICIES) if policy.get("category") in CATEGORIES]
        policies.sort(key=lambda policy: (CATEGORIES.index(policy["category"]), policy["sequence_number"]))
        self.facts["filters"] = {}
        for node in self.params["nodes"]:
            rules = [rule for policy in policies for rule in self._rules(node, policy)]
            self.facts["filters"][node["name"]] = {
                "ingress": [*rules, filters.entry("NSX's default rule", "anywhere", filters.EVERYONE)]
            }
        return ()

    def _applies(self, scope: Sequence[str], node: Resource) -> bool:
        vms = (vm for group in scope if group != "ANY" for vm in self.members(group, "virtual-machines"))
        return "ANY" in scope or any(vm["id"] == node["vm_id"] for vm in vms)

    def _ranges(self, ends: Sequence[str]) -> list[str]:
        found: list[Any] = []
        for end in ends:
            found += filters.EVERYONE if end == "ANY" else self.members(end, "ip-addresses") if end[0] == "/" else [end]
        spans = (text.partition("-")[::2] for text in found)
        return [
            str(cidr)
            for first, last in spans
            for cidr in (summarize_address_range(ip_address(first), ip_address(last)) if last else [first])
        ]

    def _rules(self, node: Resource, policy: Resource) -> Iterator[Resource]:
        scope = policy.get("scope", ["ANY"])
        rules = self.read(f"{POLICIES}/{policy['id']}").get("rules", ()) if self._applies(scope, node) else ()
        for rule in sorted(rules, key=lambda rule: rule["sequence_number"]):
            is_ours = any(
                within(ip, cidr) for ip in node["addresses"] for cidr in self._ranges(rule["destination_groups"])
            )
            decides = (
                not rule.get("disabled") and rule["direction"] != "OUT" and rule["action"] != "JUMP_TO_APPLICATION"
            )
            in_scope = scope != ["ANY"] or self._applies(rule.get("scope", ["ANY"]), node)
            if decides and in_scope and is_ours != bool(rule.get("destinations_excluded")):
                where, peer = (
                    f"policy {policy.get('display_name', policy['id'])}",
                    ", ".join(end.rpartition("groups/")[2] for end in rule["source_groups"]),
                )
                for protocol, ports in self._services(rule):
                    made = filters.entry(
                        where,
                        peer,
                        self._ranges(rule["source_groups"]),
                        protocol,
                        ports,
                        accepts=rule["action"] == "ALLOW",
                    )
                    yield {**made, "negated": bool(rule.get("sources_excluded"))}

    def _services(self, rule: Resource) -> list[tuple[object, list[list[int]]]]:
        found = [entry for path in rule["services"] if path != "ANY" for entry in self.read(path)["service_entries"]]
        found += rule.get("service_entries", ())
        return [
            (
                entry.get("l4_protocol") or entry.get("protocol_number") or "icmp",
                filters.spans(",".join(entry.get("destination_ports", ())), "-"),
            )
            for entry in found
            if "icmp_type" not in entry
        ] or ([] if found else [(None, [])])
