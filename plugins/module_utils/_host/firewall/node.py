"""The base class of the firewalls on nodes.

This package holds what the nftables and firewalld providers share. state.py defines what a node stores, chains.py and
table.py render an nftables table from that, and traffic.py and closing.py find out what the table would close.
"""

from __future__ import annotations

from collections.abc import Iterable
from functools import cached_property
from ipaddress import ip_network

from ..._core import dependencies
from ..._core.addresses import within
from ..._core.changes import Changes
from ..._core.checks import node_firewall
from ..._core.dependencies import Dependency
from ..._core.extra_flows import format_extra_flow
from ..._core.findings import Check, Finding, FindingError
from ..._core.options import RuleArgument
from ..._core.protocols import protocol_name
from .. import network
from ..daemon import DaemonProvider
from ..options import NodeFirewallOptions
from . import closing, traffic
from .chains import NODE_PORTS, OVN_BRIDGE, PRIVATE_PORTS
from .state import (
    FOR_THE_CONTROLLER,
    SSH,
    FirewallRule,
    FirewallState,
    RoutingRule,
    allows,
    controller_sessions,
    is_private_port,
    rules_for_port,
)
from .traffic import InboundConnection

DHCP_CLIENTS = ("udp/68", "udp/546")  # always open
IPVS_INTERFACE = "kube-ipvs0"  # where kube-proxy puts the Services' addresses in IPVS mode


class NodeFirewallProvider(DaemonProvider[FirewallState]):
    """The base of the nftables and firewalld providers.

    It turns the plan's rules into this node's state, makes sure that the controller keeps SSH, and names what the
    state closes. A subclass renders the state as its own files.
    """

    params: NodeFirewallOptions
    options_class = NodeFirewallOptions
    section = "security_groups"

    def desired_state(self) -> FirewallState:
        params = self.params
        if not params["admin_is_known"] and not self.stored:
            raise FindingError(node_firewall.ADMIN_UNKNOWN.about("networks.admin"))
        if not self.addresses_on(params["networks"]):
            raise FindingError(node_firewall.NOT_ON_MACHINE_NETWORK.about(self.host, networks=params["networks"]))
        for other in self.other_states:
            cluster = other["cluster"]
            self.report_conflict_with(cluster, node_firewall.NODE_OF_OTHER_CLUSTER.about(self.host, cluster=cluster))
        roles = {params["role"], "etcd"} if params["etcd"] else {params["role"]}
        rules = [self._as_stored_rule(rule) for rule in params["rules"] if roles.intersection(rule["destinations"])]
        state: FirewallState = {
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
        self._keep_controller_connected(state)
        self._warn_of_ipvs(state)
        return state

    def dependencies_in(self, state: FirewallState) -> Iterable[Dependency]:
        for role, addresses in state["members"].items():
            yield from dependencies.of_firewall_group(role, addresses)
        for rule in state["rules"]:
            if rule["reason"] == FOR_THE_CONTROLLER:
                continue
            for source in rule["sources"]:
                yield dependencies.of_rule(rule["protocol"], rule["ports"], source)

    @cached_property
    def interfaces(self) -> list[str]:
        """Return the interfaces on the machine network. OVN's bridge taking over their address changes nothing."""
        found = sorted(set(self.addresses_on(self.params["networks"]).values()))
        if found == [OVN_BRIDGE] and self.stored:
            return self.stored.get("interfaces", found)
        return found

    @property
    def check_for_closed_listeners(self) -> Check:
        """Return the check that names the listening ports which no rule opens."""
        return node_firewall.CLOSES_LISTENERS

    def filters(self, listener: network.ListeningSocket) -> bool:
        """Return True if the rules apply to traffic for this socket."""
        if listener.address:
            interfaces = [name for own, name in self.addresses.items() if str(own.ip) == listener.address]
            return any(map(self._is_machine_side, interfaces))
        return not listener.device or self._is_machine_side(listener.device)

    def filters_on_machine_side(self, connection: InboundConnection, state: FirewallState) -> bool:
        """Return True if the rules decide on this connection when it arrives from the machine network's side."""
        return True

    def left_ssh_open(self, stored: FirewallState) -> bool:
        """Return True if the release that stored this state left SSH open to sources outside the plan."""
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
        servers = [listener for listener in network.listening_sockets("tcp") if listener.program == "sshd"]
        ports = {server.port for server in servers if self.filters(server)}
        if self._controller:
            ports.add(self._controller.port)
        return sorted({SSH, *ports})

    def _ssh_on_other_ports(self, rules: list[FirewallRule]) -> list[FirewallRule]:
        """Repeat the rules for port 22 on each port where this node's SSH server really listens."""
        for_ssh = [rule for rule in rules if (rule["protocol"], rule["ports"]) == ("tcp", [SSH, SSH])]
        moved: list[FirewallRule] = []
        for port in self._ssh_ports:
            moved += [{**rule, "ports": [port, port]} for rule in for_ssh]
        return [rule for rule in moved if rule not in rules]

    @cached_property
    def _connections(self) -> list[InboundConnection]:
        return traffic.inbound_connections()

    @cached_property
    def _controller(self) -> InboundConnection | None:
        """Return the SSH session of this run. The environment may also name one that has ended, as under tmux."""
        session = network.controller_session()
        if session and InboundConnection(*session) in self._connections:
            return InboundConnection(*session)
        return None

    def _keep_controller_connected(self, state: FirewallState) -> None:
        """Refuse to cut off this run's SSH session. With force, add a rule that the next run from elsewhere removes."""
        controller, stored = self._controller, self.stored
        if not controller or not self._blocks(controller, state):
            return
        address, port = controller
        if not self.force and not (stored and controller in controller_sessions(stored)):
            raise FindingError(node_firewall.CONTROLLER_LOCKED_OUT.about(address, port=port))
        self.report(node_firewall.CONTROLLER_HAS_OWN_RULE.about(address, port=port))
        source = str(ip_network(address))
        state["rules"].append(
            {"protocol": "tcp", "ports": [port, port], "sources": [source], "reason": FOR_THE_CONTROLLER}
        )

    def _blocks(self, connection: InboundConnection, state: FirewallState) -> bool:
        """Return True if the state would not let this connection be made again."""
        if allows(state, connection.source, connection.port):
            return False
        interface = traffic.interface_towards(connection.source)
        if interface == "lo":
            return False
        is_from_pod = any(within(connection.source, cidr) for cidr in state["pod_networks"])
        if is_private_port(state, connection.port) and not is_from_pod:
            return True
        may_be_machine_side = interface is None or self._is_machine_side(interface)
        return may_be_machine_side and self.filters_on_machine_side(connection, state)

    def _warn_of_ipvs(self, state: FirewallState) -> None:
        """Say so where `filter_forwarded: false` cannot open NodePorts, because IPVS takes them as local traffic."""
        if state["filters_forwarded"] or IPVS_INTERFACE not in self.addresses.values():
            return
        for rule in rules_for_port(state, "tcp", NODE_PORTS[0]):
            if set(rule["sources"]) - {*state["members"], *state["pod_networks"]}:
                return
        self.report(node_firewall.IPVS_KEEPS_NODE_PORTS_CLOSED.about(self.host))

    def review(self, changes: Changes) -> None:
        if self.wanted and changes:
            self._announce_listeners(self.wanted)
            self._announce_paths(self.wanted)
        super().review(changes)

    def _announce_paths(self, state: FirewallState) -> None:
        """Name the paths and connections that close. Closing one that we left open disrupts a running cluster."""
        stored = self.stored
        blocked = [connection for connection in self._connections if self._blocks(connection, state)]
        if not stored:
            may_forward = traffic.is_forwarding() or traffic.published_ports()
            paths = closing.forwarded_paths(None, state) if may_forward else []
            self._announce([*paths, *closing.open_connections(blocked, self.params["role"])])
            return
        disruptive = [*closing.forwarded_paths(stored, state), *closing.ssh_of_former_controllers(stored, state)]
        if self.left_ssh_open(stored):
            disruptive += closing.ssh_from_outside(state)
        # Where the stored rules allow a connection, the description has taken it away, as when a worker is removed.
        planned = [connection for connection in blocked if allows(stored, *connection)]
        self._announce(closing.open_connections(planned, self.params["role"]))
        if "private_ports" not in stored:
            unplanned = [connection for connection in blocked if connection not in planned]
            disruptive += closing.open_connections(unplanned, self.params["role"])
        self._announce(disruptive)
        for finding in disruptive:
            self.report_disruption(closing.as_disruption(finding))

    def _announce(self, findings: Iterable[Finding]) -> None:
        for finding in findings:
            self.report(finding)

    def _announce_listeners(self, state: FirewallState) -> None:
        """Name the listening ports that are about to be closed, or to be limited for the first time."""
        stored = self.stored
        # A state without interfaces left the addresses outside the machine network unfiltered.
        before = stored if stored and "interfaces" in stored and not self.store.is_unfinished else None
        closed, limited, flows = {}, {}, {}
        for protocol in ("tcp", "udp"):
            for listener in self._filtered_listeners(protocol, state):
                port, service = listener.port, f"{protocol}/{listener.port}"
                was_closed = before and not rules_for_port(before, protocol, port)
                if service in DHCP_CLIENTS or was_closed:
                    continue
                if not rules_for_port(state, protocol, port):
                    closed[service] = f"{service} ({listener.program})"
                    flows[service] = format_extra_flow(protocol, port, self._nearby_ranges, self.params["role"])
                elif not before:
                    limited[service] = f"{service} ({listener.program})"
        if closed:
            self.report(self.check_for_closed_listeners.about(closed.values(), flows=flows.values()))
        if limited:
            self.report(node_firewall.LIMITS_LISTENERS.about(limited.values()))

    def _filtered_listeners(self, protocol: str, state: FirewallState) -> list[network.ListeningSocket]:
        filtered = []
        for listener in network.listening_sockets(protocol):
            is_private = protocol == "tcp" and is_private_port(state, listener.port)
            if not listener.is_on_loopback and (is_private or self.filters(listener)):
                filtered.append(listener)
        return sorted(filtered, key=lambda listener: listener.port)

    @property
    def _nearby_ranges(self) -> list[str]:
        """Return every network on the filtered interfaces."""
        own = [own for own, name in self.addresses.items() if self._is_machine_side(name) and not own.is_link_local]
        return [*self.params["networks"], *(str(address.network) for address in own)]
