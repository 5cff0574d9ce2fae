"""Reads which traffic the nodes' ports really allow, in and out."""

from __future__ import annotations

from collections.abc import Iterable

from ..._core import filters
from ..._core.addresses import of_family
from ..._core.changes import AnyItem
from ..._core.filters import FilterRule
from ..._core.provider import ReadOnly
from .neutron import NeutronProvider
from .neutron_rule import anywhere
from .options import OpenStackNodeArgument, OpenStackRulesInfoOptions
from .resources import Resource, addresses_of, has_port_security, pairs_on


class NeutronRulesInfoProvider(ReadOnly, NeutronProvider):
    params: OpenStackRulesInfoOptions
    options_class = OpenStackRulesInfoOptions
    section = "security_groups"

    def current_items(self) -> Iterable[AnyItem]:
        self.groups = {group["id"]: group for group in self.list_visible("security-groups")}
        self.address_groups: dict[str, Resource] = {}
        self.facts["external_ranges"] = self._external_ranges()
        self.facts["filters"], self.facts["missing"], self.facts["address_pairs"] = {}, [], {}
        for node in self.params["nodes"]:
            name, port = node["name"], self._port_of(node)
            if not port:
                self.facts["missing"].append(name)
            elif has_port_security(port):
                self.record_node(name, port)
                self.facts["address_pairs"][name] = pairs_on(port)
                self.facts["filters"][name] = {way: self._rules(port, way) for way in ("ingress", "egress")}
            else:
                self.facts["filters"][name] = {}
        return ()

    def _external_ranges(self) -> list[str]:
        external = [network["id"] for network in self.list_visible("networks") if network.get("router:external")]
        return [subnet["cidr"] for subnet in self.list_visible("subnets") if subnet["network_id"] in external]

    def _port_of(self, node: OpenStackNodeArgument) -> Resource | None:
        """Return the port that a node names or that has its IP address, if there is exactly one."""
        found = []
        if node["port"]:
            found = [port for port in self.ports if node["port"] in (port["id"], port["name"])]
        if not found:
            found = [port for port in self.ports if set(node["addresses"]) & set(addresses_of(port))]
        # Two networks can have one range. A port that we made says which is meant.
        found = [port for port in found if self.made_by_us(port)] or found
        return found[0] if len(found) == 1 else None

    def _rules(self, port: Resource, direction: str) -> list[FilterRule]:
        groups = [self.groups[group_id] for group_id in port["security_groups"] if group_id in self.groups]
        rules = []
        for group in groups:
            for rule in group["security_group_rules"]:
                if rule["direction"] == direction:
                    rules.append(self._as_filter(group, rule))
        return rules

    def _as_filter(self, group: Resource, rule: Resource) -> FilterRule:
        version, first, last = int(rule["ethertype"][-1]), rule["port_range_min"], rule["port_range_max"]
        peer, ranges = self._peer(rule, version)
        ports = [[first, last]] if first is not None and last is not None else []
        return filters.make_rule(f"group {group['name']}", peer, of_family(ranges, version), rule["protocol"], ports)

    def _peer(self, rule: Resource, version: int) -> tuple[str, list[str]]:
        """Return the name and the addresses of a rule's other end."""
        group_id = rule["remote_group_id"]
        if group_id:
            members = []
            for port in self.ports:
                if group_id in port["security_groups"]:
                    members += addresses_of(port)  # an address pair does not make its address a member
            name = self.groups[group_id]["name"] if group_id in self.groups else group_id
            return f"group {name}", members
        if rule.get("remote_address_group_id"):
            address_group = self._address_group(rule["remote_address_group_id"])
            return f"address group {address_group['name']}", address_group["addresses"]
        cidr = rule["remote_ip_prefix"] or anywhere(version)
        return cidr, [cidr]

    def _address_group(self, group_id: str) -> Resource:
        if group_id not in self.address_groups:
            self.address_groups[group_id] = self.send("GET", f"address-groups/{group_id}")["address_group"]
        return self.address_groups[group_id]
