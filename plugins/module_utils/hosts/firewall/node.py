"""What the node firewalls have in common."""

from __future__ import annotations

from ipaddress import ip_address, ip_network

from ... import system
from ...arguments import COMMON, NODE_FIREWALL, NodeFirewallArguments, RuleArgument
from ...findings import listed
from ...protocols import protocol_name
from ..daemon import Daemon
from ..entries import FirewallEntry, FirewallRule
from ..provider import HostOptions


class NodeFirewallOptions(HostOptions, NodeFirewallArguments):
    pass


class NodeFirewall(Daemon[FirewallEntry]):
    params: NodeFirewallOptions
    section = "security_groups"
    arguments = {**COMMON, **NODE_FIREWALL}

    def request(self) -> FirewallEntry:
        params = self.params
        if not params["admin_is_known"] and not self.ledger.entry:
            message = "filtering a running machine for the first time needs to know who administers it"
            raise self.refusal("admin", "networks.admin", message, "list the ranges that administrators connect from")
        if not self.addresses_on(params["networks"]):
            message = f"it has no address on {listed(params['networks'])}, so there is nothing to filter"
            raise self.refusal("address", self.host, message, "check the node's `host`, and the inventory")
        for other in self.other_tenants:
            message = f"it is already filtered as a node of {other['cluster']}"
            self.fault("conflict", self.host, message, "tear that cluster's security_groups down first")
        rules = [self._as_stored_rule(rule) for rule in params["rules"] if params["role"] in rule["destinations"]]
        if controller_rule := self._rule_for_controller(rules):
            rules.append(controller_rule)
        return {
            "cluster": self.cluster,
            "section": self.section,
            "roles": self.params["roles"],
            "rules": rules,
            "members": params["members"],
            "networks": params["networks"],
            "pod_networks": params["pod_networks"],
        }

    def _as_stored_rule(self, rule: RuleArgument) -> FirewallRule:
        ports = rule["ports"]
        if ports:
            ports = [ports[0], ports[-1]]
        roles = self.params["members"]
        return {
            "protocol": protocol_name(rule["protocol"]),
            "ports": ports,
            "sources": [source if source in roles else str(ip_network(source)) for source in rule["sources"]],
            "reason": rule["reason"],
        }

    def _rule_for_controller(self, rules: list[FirewallRule]) -> FirewallRule | None:
        """Never cut the session that is applying the rules."""
        if not (session := system.controller_session()):
            return None
        address, port = session
        if any(self._admits(rule, address, port) for rule in rules):
            return None
        message = f"no rule admits this controller, {address}, on port {port}; one was added so that SSH keeps working"
        self.warn("controller", "networks.admin", message, "add its address to `networks.admin`")
        return {
            "protocol": "tcp",
            "ports": [port, port],
            "sources": [str(ip_network(address))],
            "reason": "SSH for the controller",
        }

    def _admits(self, rule: FirewallRule, address: str, tcp_port: int) -> bool:
        ports = rule["ports"]
        if rule["protocol"] != "tcp" or not ports or not ports[0] <= tcp_port <= ports[1]:
            return False
        ranges = [cidr for source in rule["sources"] for cidr in self.params["members"].get(source, [source])]
        return any(ip_address(address) in ip_network(cidr) for cidr in ranges)


def span(ports: list[int]) -> str:
    first, last = ports
    return str(first) if first == last else f"{first}-{last}"
