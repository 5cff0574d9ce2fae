"""What the nodes' ports really let in and out."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TypedDict

from ..._core import filters
from ..._core.addresses import of_family
from ..._core.arguments import COMMON, OPENSTACK, entries, text, texts
from ..._core.changes import AnyItem
from ..._core.filters import NegatableRule
from ..._core.provider import ReadOnly
from .neutron import NeutronProvider, Resource, SessionOptions, addresses_of, has_port_security, pairs_on
from .rules import anywhere


class NodeArgument(TypedDict):
    name: str
    addresses: list[str]
    port: str | None


class RulesInfoArguments(TypedDict):
    nodes: list[NodeArgument]


class RulesInfoOptions(SessionOptions, RulesInfoArguments):
    pass


class RulesInfo(ReadOnly, NeutronProvider):
    params: RulesInfoOptions
    section = "security_groups"
    arguments = {**COMMON, **OPENSTACK, "nodes": entries(name=text(required=True), addresses=texts(), port=text())}

    def current_items(self) -> Iterable[AnyItem]:
        self.groups = {group["id"]: group for group in self.visible("security-groups")}
        outside = [network["id"] for network in self.visible("networks") if network.get("router:external")]
        subnets = self.visible("subnets")
        self.facts["external_ranges"] = [subnet["cidr"] for subnet in subnets if subnet["network_id"] in outside]
        self.address_groups: dict[str, Resource] = {}
        self.facts["filters"], self.facts["missing"], self.facts["address_pairs"] = {}, [], {}
        for node in self.params["nodes"]:
            named = [port for port in self.ports if node["port"] in (port["id"], port["name"])] if node["port"] else []
            found = named or [port for port in self.ports if set(node["addresses"]) & set(addresses_of(port))]
            # Two networks can have one range. Ours, if we made it, says which is meant.
            found = [port for port in found if self.marker.owns(port["description"])] or found
            if len(found) != 1:
                self.facts["missing"].append(node["name"])
            elif has_port_security(found[0]):
                self.learn(node["name"], found[0])
                self.facts["address_pairs"][node["name"]] = pairs_on(found[0])
                self.facts["filters"][node["name"]] = {way: self._rules(found[0], way) for way in ("ingress", "egress")}
            else:
                self.facts["filters"][node["name"]] = {}
        return ()

    def _rules(self, port: Resource, direction: str) -> list[NegatableRule]:
        found = []
        for group in (self.groups[identity] for identity in port["security_groups"] if identity in self.groups):
            for rule in (rule for rule in group["security_group_rules"] if rule["direction"] == direction):
                version, first, last = int(rule["ethertype"][-1]), rule["port_range_min"], rule["port_range_max"]
                peer, ranges = self._peer(rule, version)
                ports = [[first, last]] if first is not None and last is not None else []
                found.append(
                    filters.entry(f"group {group['name']}", peer, of_family(ranges, version), rule["protocol"], ports)
                )
        return found

    def _peer(self, rule: Resource, version: int) -> tuple[str, list[str]]:
        if remote := rule["remote_group_id"]:  # an address pair does not make its address a member
            members = [ip for port in self.ports if remote in port["security_groups"] for ip in addresses_of(port)]
            return f"group {self.groups.get(remote, {'name': remote})['name']}", members
        if remote := rule.get("remote_address_group_id"):
            if remote not in self.address_groups:
                self.address_groups[remote] = self.send("GET", f"address-groups/{remote}")["address_group"]
            found = self.address_groups[remote]
            return f"address group {found['name']}", found["addresses"]
        cidr = rule["remote_ip_prefix"] or anywhere(version)
        return cidr, [cidr]
