"""What the node firewalls have in common."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable
from functools import cached_property
from ipaddress import ip_address, ip_network

from ... import system
from ...arguments import COMMON, NODE_FIREWALL, NodeFirewallArguments, RuleArgument
from ...changes import Changes
from ...findings import listed
from ...protocols import protocol_name
from ..daemon import Daemon
from ..provider import HostOptions
from .entry import FirewallEntry, FirewallRule

SSH = 22
FOR_THE_CONTROLLER = "SSH for the controller"  # stored in the ledger, as that rule's reason
DHCP_CLIENTS = ("udp/68", "udp/546")  # always open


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
        roles = {params["role"], "etcd"} if params["etcd"] else {params["role"]}
        rules = [self._as_stored_rule(rule) for rule in params["rules"] if roles.intersection(rule["destinations"])]
        rules += self._ssh_on_other_ports(rules)
        rules += self._rules_for_controllers(rules)
        entry: FirewallEntry = {
            "cluster": self.cluster,
            "section": self.section,
            "roles": self.params["roles"],
            "rules": rules,
            "members": params["members"],
            "networks": params["networks"],
            "pod_networks": params["pod_networks"],
            "interfaces": self.interfaces,
        }
        if params["filter_forwarded"]:
            entry["filters_forwarded"] = True
        return entry

    def nodes_in(self, entry: FirewallEntry) -> Iterable[str]:
        return [address for role, addresses in entry["members"].items() if role != "bootstrap" for address in addresses]

    @cached_property
    def interfaces(self) -> list[str]:
        """Those on the machine network."""
        return sorted(set(self.addresses_on(self.params["networks"]).values()))

    @property
    def closes_to(self) -> str:
        """The end of a sentence, for a firewall that does not filter everyone."""
        return ""

    def filters(self, found: system.Socket) -> bool:
        """Whether traffic to this socket meets our rules."""
        if found.address:
            return any(str(own.ip) == found.address and name in self.interfaces for own, name in self.addresses.items())
        return found.device in ("", *self.interfaces)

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

    def _ssh_on_other_ports(self, rules: list[FirewallRule]) -> list[FirewallRule]:
        """Whoever may use SSH may do so where this node's server really listens."""
        ports = {found.port for found in system.sockets("tcp") if found.program == "sshd" and self.filters(found)}
        if session := system.controller_session():
            ports.add(session[1])
        for_ssh = [rule for rule in rules if (rule["protocol"], rule["ports"]) == ("tcp", [SSH, SSH])]
        moved: list[FirewallRule] = [{**rule, "ports": [port, port]} for port in sorted(ports) for rule in for_ssh]
        return [rule for rule in moved if rule not in rules]

    def _rules_for_controllers(self, rules: list[FirewallRule]) -> list[FirewallRule]:
        """Never cut the session that is applying the rules, nor that of an earlier run from elsewhere."""
        stored = self.ledger.entry["rules"] if self.ledger.entry and not self.force else []
        sessions = [
            (rule["sources"][0].partition("/")[0], rule["ports"][0])
            for rule in stored
            if rule["reason"] == FOR_THE_CONTROLLER and rule["ports"]
        ]
        current = system.controller_session()
        added: list[FirewallRule] = []
        for address, port in dict.fromkeys([*sessions, current] if current else sessions):
            if any(self._admits(rule, address, port) for rule in rules):
                continue
            which, fix = "this controller", "add its address to `networks.admin`"
            if (address, port) != current:
                which, fix = "an earlier run's controller", f"{fix}, or remove that rule with day0_force"
            message = f"no rule admits {which}, {address}, on port {port}; one was added so that SSH keeps working"
            self.warn("controller", "networks.admin", message, fix)
            source = str(ip_network(address))
            added.append({"protocol": "tcp", "ports": [port, port], "sources": [source], "reason": FOR_THE_CONTROLLER})
        return added

    def review(self, changes: Changes) -> None:
        if self.entry and changes:
            self._announce_listeners(self.entry)
        super().review(changes)

    def _announce_listeners(self, entry: FirewallEntry) -> None:
        stored = self.ledger.entry
        # An entry without interfaces left the addresses outside the machine network unfiltered.
        before = stored if stored and "interfaces" in stored and not self.ledger.is_unfinished else None
        closed, narrowed, flows = {}, {}, {}
        for protocol in ("tcp", "udp"):
            for found in sorted(filter(self.filters, system.sockets(protocol)), key=lambda found: found.port):
                service = f"{protocol}/{found.port}"
                if service in DHCP_CLIENTS or (before and not _opens(before, protocol, found.port)):
                    continue
                if not _opens(entry, protocol, found.port):
                    closed[service] = f"{service} ({found.program})"
                    flows[service] = self._extra_flow(protocol, found.port)
                elif not before:
                    narrowed[service] = f"{service} ({found.program})"
        if closed:
            fix = f"to keep them, add `extra_flows: [{', '.join(flows.values())}]`, with the sources that need each"
            message = f"these listen now, and the firewall closes them{self.closes_to}"
            self.announce_closing(", ".join(closed.values()), message, fix)
        if narrowed:
            message = "these listen now, and the firewall closes them to all but the planned sources"
            fix = "add any other source to `networks.admin`, `networks.clients` or `extra_flows`"
            self.announce_closing(", ".join(narrowed.values()), message, fix)
        if entry.get("filters_forwarded") and not (before and before.get("filters_forwarded")):
            message = "the firewall closes them to all but the planned sources, containers' published ports too"
            published = ", ".join(_published_ports())
            subject = f"forwarded ports, such as {published}" if published else "forwarded ports"
            self.announce_closing(subject, message, "add those that are needed to `extra_flows`")

    def _extra_flow(self, protocol: str, port: int) -> str:
        """From every network on the filtered interfaces."""
        own = [own for own, name in self.addresses.items() if name in self.interfaces and not own.is_link_local]
        ranges = dict.fromkeys([*self.params["networks"], *(str(address.network) for address in own)])
        sources, role = json.dumps(list(ranges)), self.params["role"]
        return f"{{protocol: {protocol}, ports: {port}, sources: {sources}, destinations: {role}}}"

    def _admits(self, rule: FirewallRule, address: str, tcp_port: int) -> bool:
        ports = rule["ports"]
        if rule["protocol"] != "tcp" or not ports or not ports[0] <= tcp_port <= ports[1]:
            return False
        ranges = [cidr for source in rule["sources"] for cidr in self.params["members"].get(source, [source])]
        return any(ip_address(address) in ip_network(cidr) for cidr in ranges)


def _published_ports() -> list[str]:
    """Those that one rule forwards, as a container runtime writes it."""
    rules = system.attempt("iptables-save", "-t", "nat").output + system.attempt("nft", "list", "ruleset").output
    found = re.findall(r"(tcp|udp) (?:--)?dport (\d+).* dnat ", rules, re.IGNORECASE)
    return sorted({f"{protocol}/{port}" for protocol, port in found})


def _opens(entry: FirewallEntry, protocol: str, port: int) -> bool:
    """To anyone."""
    return any(
        rule["protocol"] in (protocol, "any") and (not rule["ports"] or rule["ports"][0] <= port <= rule["ports"][1])
        for rule in entry["rules"]
    )


def span(ports: list[int]) -> str:
    first, last = ports
    return str(first) if first == last else f"{first}-{last}"
