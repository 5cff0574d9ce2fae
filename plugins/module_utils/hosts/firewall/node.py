"""What the node firewalls have in common."""

from __future__ import annotations

from collections.abc import Iterator
from ipaddress import ip_address, ip_network

from ... import system
from ...arguments import COMMON, NODE_FIREWALL
from ...findings import listed
from ...protocols import protocol_name
from ..daemon import Daemon
from ..ledger import Entry


class NodeFirewall(Daemon):
    section = "security_groups"
    arguments = {**COMMON, **NODE_FIREWALL}

    def request(self) -> Entry:
        params = self.params
        if not params["admin_is_known"] and not self.ledger.entry:
            message = "filtering a running machine for the first time needs to know who administers it"
            raise self.refusal("admin", "networks.admin", message, "list the ranges that administrators connect from")
        if not system.addresses_on(params["networks"]):
            message = f"it has no address on {listed(params['networks'])}, so there is nothing to filter"
            raise self.refusal("address", self.host, message, "check the node's `host`, and the inventory")
        for other in self.ledger.others.values():
            message = f"it is already filtered as a node of {other['cluster']}"
            self.fault("conflict", self.host, message, "tear that cluster's security_groups down first")
        rules = [
            {
                "protocol": protocol_name(rule["protocol"]),
                "ports": rule["ports"] and [rule["ports"][0], rule["ports"][-1]],
                "sources": [
                    source if source in params["members"] else str(ip_network(source)) for source in rule["sources"]
                ],
                "reason": rule["reason"],
            }
            for rule in params["rules"]
            if params["role"] in rule["destinations"]
        ]
        rules += self._controller_rules(rules)
        return {"rules": rules, **{key: params[key] for key in ("members", "networks", "pod_networks")}}

    def _controller_rules(self, rules: list[Entry]) -> Iterator[Entry]:
        """Never cut the session that is applying the rules."""
        if not (session := system.controller_session()):
            return
        address, port = session
        for rule in rules:
            if rule["protocol"] == "tcp" and rule["ports"] and rule["ports"][0] <= port <= rule["ports"][1]:
                ranges = [cidr for source in rule["sources"] for cidr in self.params["members"].get(source, [source])]
                if any(ip_address(address) in ip_network(cidr) for cidr in ranges):
                    return
        message = f"no rule admits this controller, {address}, on port {port}; one was added so that SSH keeps working"
        self.warn("controller", "networks.admin", message, "add its address to `networks.admin`")
        yield {
            "protocol": "tcp",
            "ports": [port, port],
            "sources": [str(ip_network(address))],
            "reason": "SSH for the controller",
        }


def span(ports: list[int]) -> str:
    return "-".join(map(str, dict.fromkeys(ports)))
