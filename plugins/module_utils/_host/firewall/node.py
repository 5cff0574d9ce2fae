"""What the node firewalls have in common: the entry that they store, and what they say before they close anything."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cached_property
from ipaddress import ip_network

from ..._core import dependencies
from ..._core.addresses import within
from ..._core.arguments import COMMON, NODE_FIREWALL, NodeFirewallArguments, RuleArgument
from ..._core.changes import Changes
from ..._core.dependencies import Dependency
from ..._core.findings import format_list
from ..._core.protocols import protocol_name
from .. import system
from ..daemon import Daemon
from ..provider import HostOptions
from . import closing, traffic
from .chains import NODE_PORTS, OVN_BRIDGE, PRIVATE_PORTS
from .closing import ClosedPath
from .entry import (
    FOR_THE_CONTROLLER,
    SSH,
    FirewallEntry,
    FirewallRule,
    RoutingRule,
    allows,
    controller_sessions,
    is_private_port,
    rules_for_port,
)
from .traffic import Connection

DHCP_CLIENTS = ("udp/68", "udp/546")  # always open
IPVS_INTERFACE = "kube-ipvs0"  # where kube-proxy puts the Services' addresses in IPVS mode


class NodeFirewallOptions(HostOptions, NodeFirewallArguments):
    pass


class NodeFirewall(Daemon[FirewallEntry]):
    """The base of the nftables and firewalld providers.

    It turns the plan's rules into this node's entry, makes sure that the controller keeps SSH, and names what the
    entry closes. A subclass renders the entry as its own files.
    """

    params: NodeFirewallOptions
    section = "security_groups"
    arguments = {**COMMON, **NODE_FIREWALL}

    def request(self) -> FirewallEntry:
        params = self.params
        if not params["admin_is_known"] and not self.ledger.entry:
            message = "filtering a running machine for the first time needs to know who administers it"
            raise self.refusal("admin", "networks.admin", message, "list the ranges that administrators connect from")
        if not self.addresses_on(params["networks"]):
            message = f"it has no address on {format_list(params['networks'])}, so there is nothing to filter"
            raise self.refusal("address", self.host, message, "check the node's `host`, and the inventory")
        for other in self.other_tenants:
            message = f"it is already filtered as a node of {other['cluster']}"
            self.conflict_with(other["cluster"], message, "tear that cluster's security_groups down first")
        roles = {params["role"], "etcd"} if params["etcd"] else {params["role"]}
        rules = [self._as_stored_rule(rule) for rule in params["rules"] if roles.intersection(rule["destinations"])]
        entry: FirewallEntry = {
            "cluster": self.cluster,
            "section": self.section,
            "roles": self.params["roles"],
            "rules": rules + self._ssh_on_other_ports(rules),
            "members": params["members"],
            "networks": params["networks"],
            "pod_networks": params["pod_networks"],
            "interfaces": self.interfaces,
            "filters_forwarded": params["filter_forwarded"],
            "filters_routed": params["filter_routed"],
            "routing_rules": self._routing_rules(),
            "private_ports": [list(ports) for ports in PRIVATE_PORTS],
            "ssh_ports": self._ssh_ports,
        }
        self._keep_controller_connected(entry)
        self._warn_of_ipvs(entry)
        return entry

    def dependencies_in(self, entry: FirewallEntry) -> Iterable[Dependency]:
        for role, addresses in entry["members"].items():
            yield from dependencies.of_firewall_group(role, addresses)
        for rule in entry["rules"]:
            for source in rule["sources"] if rule["reason"] != FOR_THE_CONTROLLER else ():
                yield dependencies.of_rule(rule["protocol"], rule["ports"], source)

    @cached_property
    def interfaces(self) -> list[str]:
        """Return the interfaces on the machine network. OVN's bridge taking over their address changes nothing."""
        found = sorted(set(self.addresses_on(self.params["networks"]).values()))
        if found == [OVN_BRIDGE] and self.ledger.entry:
            return self.ledger.entry.get("interfaces", found)
        return found

    @property
    def closes_to(self) -> str:
        """Return the end of a sentence that says who is filtered, for a firewall that does not filter everyone."""
        return ""

    def filters(self, found: system.Socket) -> bool:
        """Return True if the rules apply to traffic for this socket."""
        if found.address:
            return any(
                str(own.ip) == found.address and self._is_machine_side(name) for own, name in self.addresses.items()
            )
        return not found.device or self._is_machine_side(found.device)

    def filters_on_machine_side(self, connection: Connection, entry: FirewallEntry) -> bool:
        """Return True if the rules decide on this connection when it arrives from the machine network's side."""
        return True

    def left_ssh_open(self, stored: FirewallEntry) -> bool:
        """Return True if the release that stored this entry left SSH open to sources outside the plan."""
        return "interfaces" not in stored  # it filtered only the node's address in the machine network

    def _is_machine_side(self, interface: str | None) -> bool:
        return interface in (*self.interfaces, OVN_BRIDGE)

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

    def _routing_rules(self) -> list[RoutingRule]:
        """Return the rules whose destinations are ranges, and not roles."""
        found: list[RoutingRule] = []
        for rule in self.params["rules"]:
            ranges = [str(ip_network(destination)) for destination in rule["destinations"] if "/" in destination]
            if ranges:
                found.append({**self._as_stored_rule(rule), "destinations": ranges})
        return found

    @cached_property
    def _ssh_ports(self) -> list[int]:
        ports = {found.port for found in system.sockets("tcp") if found.program == "sshd" and self.filters(found)}
        if self._controller:
            ports.add(self._controller.port)
        return sorted({SSH, *ports})

    def _ssh_on_other_ports(self, rules: list[FirewallRule]) -> list[FirewallRule]:
        """Repeat the rules for port 22 on each port where this node's SSH server really listens."""
        for_ssh = [rule for rule in rules if (rule["protocol"], rule["ports"]) == ("tcp", [SSH, SSH])]
        moved: list[FirewallRule] = [{**rule, "ports": [port, port]} for port in self._ssh_ports for rule in for_ssh]
        return [rule for rule in moved if rule not in rules]

    @cached_property
    def _connections(self) -> list[Connection]:
        return traffic.inbound_connections()

    @cached_property
    def _controller(self) -> Connection | None:
        """Return the SSH session of this run. The environment may also name one that has ended, as under tmux."""
        session = system.controller_session()
        if session and Connection(*session) in self._connections:
            return Connection(*session)
        return None

    def _keep_controller_connected(self, entry: FirewallEntry) -> None:
        """Refuse to cut off this run's SSH session. With force, add a rule that the next run from elsewhere removes."""
        controller, stored = self._controller, self.ledger.entry
        if not controller or not self._blocks(controller, entry):
            return
        address, port = controller
        outside = f"This run connects from {address} to port {port}, which `networks.admin` does not allow."
        fix = f"Add {address} to `networks.admin`."
        if not self.force and not (stored and controller in controller_sessions(stored)):
            fix += " With day0_force, that address gets a rule of its own until a run comes from elsewhere."
            raise self.refusal("controller", "networks.admin", f"{outside} The firewall would lock it out.", fix)
        message = f"{outside} That address has a rule of its own until a run comes from elsewhere."
        self.warn("controller", "networks.admin", message, fix)
        source = str(ip_network(address))
        entry["rules"].append(
            {"protocol": "tcp", "ports": [port, port], "sources": [source], "reason": FOR_THE_CONTROLLER}
        )

    def _blocks(self, connection: Connection, entry: FirewallEntry) -> bool:
        """Return True if the entry would not let this connection be made again."""
        if allows(entry, connection.source, connection.port):
            return False
        interface = traffic.interface_towards(connection.source)
        if interface == "lo":
            return False
        is_from_pod = any(within(connection.source, cidr) for cidr in entry["pod_networks"])
        if is_private_port(entry, connection.port) and not is_from_pod:
            return True
        may_be_machine_side = interface is None or self._is_machine_side(interface)
        return may_be_machine_side and self.filters_on_machine_side(connection, entry)

    def _warn_of_ipvs(self, entry: FirewallEntry) -> None:
        """Say so where `filter_forwarded: false` cannot open NodePorts, because IPVS takes them as local traffic."""
        if entry["filters_forwarded"] or IPVS_INTERFACE not in self.addresses.values():
            return
        for rule in rules_for_port(entry, "tcp", NODE_PORTS[0]):
            if set(rule["sources"]) - {*entry["members"], *entry["pod_networks"]}:
                return
        message = "kube-proxy uses IPVS, so NodePorts are open only to the nodes, even with `filter_forwarded: false`."
        fix = "To open them to `networks.clients`, add `nodeport-clients` to `features`."
        self.warn("ipvs", self.host, message, fix)

    def review(self, changes: Changes) -> None:
        if self.entry and changes:
            self._announce_listeners(self.entry)
            self._announce_paths(self.entry)
        super().review(changes)

    def _announce_paths(self, entry: FirewallEntry) -> None:
        """Name the paths and connections that close. Closing one that we left open disrupts a running cluster."""
        stored = self.ledger.entry
        blocked = [connection for connection in self._connections if self._blocks(connection, entry)]
        if not stored:
            may_forward = traffic.is_forwarding() or traffic.published_ports()
            paths = closing.forwarded_paths(None, entry) if may_forward else []
            self._announce([*paths, *closing.open_connections(blocked, self.params["role"])])
            return
        disruptive = [*closing.forwarded_paths(stored, entry), *closing.ssh_of_former_controllers(stored, entry)]
        if self.left_ssh_open(stored):
            disruptive += closing.ssh_from_outside(entry)
        # Where the stored rules allow a connection, the description has taken it away, as when a worker is removed.
        planned = [connection for connection in blocked if allows(stored, *connection)]
        self._announce(closing.open_connections(planned, self.params["role"]))
        if "private_ports" not in stored:
            unplanned = [connection for connection in blocked if connection not in planned]
            disruptive += closing.open_connections(unplanned, self.params["role"])
        self._announce(disruptive)
        for path in disruptive:
            self.report_disruption("disruption", path.subject, path.message, path.fix)

    def _announce(self, paths: Iterable[ClosedPath]) -> None:
        for path in paths:
            self.announce_closing(path.subject, path.message, path.fix)

    def _announce_listeners(self, entry: FirewallEntry) -> None:
        stored = self.ledger.entry
        # An entry without interfaces left the addresses outside the machine network unfiltered.
        before = stored if stored and "interfaces" in stored and not self.ledger.is_unfinished else None
        closed, narrowed, flows = {}, {}, {}
        for protocol in ("tcp", "udp"):
            for found in self._filtered_listeners(protocol, entry):
                service = f"{protocol}/{found.port}"
                if service in DHCP_CLIENTS or (before and not rules_for_port(before, protocol, found.port)):
                    continue
                if not rules_for_port(entry, protocol, found.port):
                    closed[service] = f"{service} ({found.program})"
                    flows[service] = closing.extra_flow(protocol, found.port, self._nearby_ranges, self.params["role"])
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

    def _filtered_listeners(self, protocol: str, entry: FirewallEntry) -> list[system.Socket]:
        listeners = []
        for found in system.sockets(protocol):
            is_on_loopback = found.device == "lo" or found.address == "::1" or found.address.startswith("127.")
            is_private = protocol == "tcp" and is_private_port(entry, found.port)
            if not is_on_loopback and (is_private or self.filters(found)):
                listeners.append(found)
        return sorted(listeners, key=lambda found: found.port)

    @property
    def _nearby_ranges(self) -> list[str]:
        """Return every network on the filtered interfaces."""
        own = [own for own, name in self.addresses.items() if self._is_machine_side(name) and not own.is_link_local]
        return [*self.params["networks"], *(str(address.network) for address in own)]
