"""The probe on the probe host. It measures each node's path as far as the host's own address allows."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence

from .._core import sockets
from .._core.concurrency import concurrently, in_background
from .._dns.lookup import system_resolvers
from . import detached, endpoints, offers, web
from .arguments import Expectations, ExpectedNode, SurveyArguments
from .controller import addresses_with_ssh
from .dhcp import DhcpProbe
from .machine import ProbeMachine
from .measurements import DnsReply, NetworkSettings, NodeOffers, PathMeasurements, ProbeHostMeasurements
from .node_path import PathProbe
from .segment import NetworkSegment, other_machines_with


def measure(arguments: SurveyArguments) -> ProbeHostMeasurements:
    return ProbeHostSurvey(arguments).measure()


def infrastructure_addresses(expected: Expectations) -> dict[str, list[str]]:
    """Return, by step, the addresses that every node depends on. Only one machine may have each."""
    return {
        "gateway": sorted({address for node in expected["nodes"] for address in node["gateways"]}),
        "resolvers": sorted(set(expected["nameservers"])),
        "api": sorted({address for endpoint in expected["endpoints"] for address in endpoint["addresses"]}),
    }


class ProbeHostSurvey:
    """Finds out first which addresses are in use, because that decides what else can be measured."""

    def __init__(self, arguments: SurveyArguments) -> None:
        self.expected = arguments
        self.machine = ProbeMachine(arguments["timeouts"])
        self.source = self.machine.as_source(arguments, "probe_host")
        self.infrastructure = [ip for addresses in infrastructure_addresses(arguments).values() for ip in addresses]
        self._api_addresses = in_background(self._find_api_servers)
        ssh_addresses = in_background(lambda: addresses_with_ssh(arguments))
        node_addresses = [address for node in arguments["nodes"] for address in node["addresses"]]
        self.macs_by_address = self._other_machines_with(
            [*node_addresses, *arguments["vips"], *arguments["pooled"], *self.infrastructure]
        )
        own_addresses = [str(own.ip) for own in self.source.interfaces]
        self.in_use = {*self.macs_by_address, *own_addresses, *ssh_addresses.result()}
        self._served_ports = in_background(
            lambda: endpoints.ports_served_by_nodes(self.machine, arguments, self.in_use)
        )

    def measure(self) -> ProbeHostMeasurements:
        forwarders = in_background(self._ask_forwarders)
        vrrp_adverts = in_background(self._listen_for_vrrp)
        awaiting_lease = [node for node in self.expected["nodes"] if self._awaits_lease(node)]
        offers_by_segment = self._ask_dhcp(awaiting_lease)
        paths = self._measure_paths(offers_by_segment)
        return ProbeHostMeasurements(
            source=self.source.measurements,
            macs_by_address=self.macs_by_address,
            subnet_macs=self._scan_subnets_if_needed(),
            addresses_in_use=sorted(self.in_use),
            api_addresses=self._api_addresses.result(),
            served_ports=self._served_ports.result(),
            is_live=self._is_live(),
            is_rehearsal_running=detached.is_running(self.expected["rehearsal_token"]),
            awaiting_lease=[node["name"] for node in awaiting_lease],
            offers=offers_by_segment,
            paths=paths,
            forwarders=forwarders.result(),
            vrrp_adverts=vrrp_adverts.result(),
        )

    def _other_machines_with(self, addresses: Sequence[str]) -> dict[str, list[str]]:
        return other_machines_with(addresses, self.source.segments, self.source.measurements["macs"])

    def _scan_subnets_if_needed(self) -> dict[str, list[str]]:
        """Ask for every address if two MACs answer for one. That tells two machines from two interfaces of one."""
        shared = [address for address in self.infrastructure if len(self.macs_by_address.get(address, ())) > 1]
        if all(self.source.is_own(address) for address in shared):
            return {}
        return self._other_machines_with([ip for segment in self.source.segments for ip in segment.subnet_addresses()])

    def _find_api_servers(self) -> list[str]:
        api = endpoints.api_endpoint(self.expected)
        if not api:
            return []
        addresses = api["addresses"]
        if not addresses and self.expected["checks_dns"]:
            addresses = sockets.addresses_of(api["name"])
        replies = concurrently(lambda address: self.machine.fetch(endpoints.request_to(api, address)), addresses)
        return [address for address, reply in replies.items() if web.is_served(reply)]

    def _is_up(self, node: ExpectedNode) -> bool:
        return not self.in_use.isdisjoint(node["addresses"])

    def _is_live(self) -> bool:
        """Return True if real clients may be using the endpoints."""
        if self.expected["phase"] == "running" and any(map(self._is_up, self.expected["nodes"])):
            return True
        control_plane_ports = {entry["port"] for entry in self.expected["endpoints"] if entry["step"] != "ingress"}
        return bool(self._api_addresses.result()) or not control_plane_ports.isdisjoint(self._served_ports.result())

    def _awaits_lease(self, node: ExpectedNode) -> bool:
        """Return True if the node is known to be down. In a live cluster, one without an address may be up."""
        if not self.source.segment_of(node) or self._is_up(node):
            return False
        return bool(node["addresses"]) or not self._is_live()

    def _ask_forwarders(self) -> dict[str, DnsReply]:
        registries = [service["host"] for service in self.expected["services"] if service["step"] == "images"]
        name = registries[0] if registries else self.expected["domain"]
        return concurrently(lambda server: self.machine.resolve(server, name, "A"), self.expected["forwarders"])

    def _listen_for_vrrp(self) -> list[tuple[int, str]] | None:
        if not self.expected["vrrp_name"] or not self.source.segments:
            return None
        return self.source.segments[0].vrrp_adverts(self.machine.timeouts["vrrp"])

    def _ask_dhcp(self, nodes: Sequence[ExpectedNode]) -> list[dict[str, NodeOffers]]:
        nodes_by_segment: dict[NetworkSegment, list[ExpectedNode]] = {}
        for node in nodes:
            segment = self.source.segment_of(node)
            if segment and offers.identities_of(node):
                nodes_by_segment.setdefault(segment, []).append(node)
        return [self._ask_dhcp_on(segment, on_segment) for segment, on_segment in nodes_by_segment.items()]

    def _ask_dhcp_on(self, segment: NetworkSegment, nodes: Sequence[ExpectedNode]) -> dict[str, NodeOffers]:
        timeouts = self.machine.timeouts
        identities = [identity for node in nodes for identity in offers.identities_of(node)]
        identities += offers.firmware_identities_of(nodes[0], self.expected)
        received = DhcpProbe(segment, timeouts).discover(identities, timeouts["dhcp_offer"], has_their_mac=False)
        return {node["name"]: offers.offers_for(node, received, self.expected) for node in nodes}

    def _measure_paths(self, offers_by_segment: Sequence[Mapping[str, NodeOffers]]) -> list[PathMeasurements]:
        """Measure one path for each group of nodes that have the same settings."""
        settings_by_node = self._settings_by_node(offers_by_segment)
        groups: dict[str, list[ExpectedNode]] = {}
        for node in self.expected["nodes"]:
            groups.setdefault(json.dumps(settings_by_node[node["name"]]), []).append(node)
        probes = [
            PathProbe(self.machine, self.source, settings_by_node[nodes[0]["name"]], nodes) for nodes in groups.values()
        ]
        return list(concurrently(lambda probe: probe.finish(self._served_ports.result()), probes).values())

    def _settings_by_node(self, offers_by_segment: Sequence[Mapping[str, NodeOffers]]) -> dict[str, NetworkSettings]:
        offered = {name: received for by_node in offers_by_segment for name, received in by_node.items()}
        settings_by_node = {}
        for node in self.expected["nodes"]:
            received = offered.get(node["name"])
            usable = offers.usable_offers(node, received, self.expected) if received else []
            settings_by_node[node["name"]] = offers.settings_from(usable, node, self.expected)
        without_resolvers = [name for name, settings in settings_by_node.items() if not settings["resolvers"]]
        if without_resolvers and self.expected["checks_dns"] and self.source.is_on_machine_network:
            guessed = self._guess_settings()
            for name in without_resolvers:
                gateways = settings_by_node[name]["gateways"] or guessed["gateways"]
                settings_by_node[name] = {**guessed, "gateways": gateways}
        return settings_by_node

    def _guess_settings(self) -> NetworkSettings:
        """Return what DHCP tells this host about the subnet. If that has no resolver, use this host's own."""
        node = self.expected["nodes"][0]
        replies = []
        if self.source.segments:
            replies = DhcpProbe(self.source.segments[0], self.machine.timeouts).inform(node["spare_mac"])
        settings = offers.settings_from(replies, node, self.expected)
        if not settings["resolvers"]:
            settings["resolvers"] = system_resolvers()
            settings["is_guess"] = True
        return settings
