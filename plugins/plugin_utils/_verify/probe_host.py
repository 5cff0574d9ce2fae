"""Judges what the probe host has measured on behalf of the nodes."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from ...module_utils._core.addresses import of_family
from ...module_utils._core.checks import verify_addresses as checks
from ...module_utils._core.checks import verify_endpoints, verify_nodes
from ...module_utils._core.findings import Finding
from ...module_utils._probes.arguments import ExpectedNode
from ...module_utils._probes.measurements import NodeOffers, ProbeHostMeasurements
from ...module_utils._probes.offers import usable_offers
from ...module_utils._probes.probe_host import infrastructure_addresses
from . import dhcp
from .node_path import judge_path
from .path import PathFinding, on_every_path, on_own_paths
from .resolvers import judge_forwarders
from .source import JudgedSource

# What the probe host measures for these steps holds only for the nodes on its own segment.
STEPS_THAT_DEPEND_ON_THE_SEGMENT = (
    "link",
    "gateway",
    "resolvers",
    "names",
    "time",
    "configuration",
    "images",
    "platform",
    "api",
    "ingress",
)


def vrrp_ids(cluster_name: str) -> dict[str, int]:
    """Return the VRRP id of each VIP, as OpenShift's baremetal-runtimecfg derives them from the cluster's name."""

    def fletcher(text: str) -> int:
        low = high = 0
        for byte in text.encode():
            low = (low + byte) % 15
            high = (high + low) % 15
        return high << 4 | low

    api, ingress = fletcher(f"{cluster_name}-api") + 1, fletcher(f"{cluster_name}-ingress") + 1
    return {"API": api, "ingress": ingress + 1 if ingress == api else ingress}


class ProbeHostJudge:
    def __init__(self, measured: ProbeHostMeasurements, source: JudgedSource, host_name: str) -> None:
        self.measured = measured
        self.source = source
        self.host_name = host_name
        self.expected = source.expected
        self.nodes = {node["name"]: node for node in self.expected["nodes"]}
        self.in_use = set(measured["addresses_in_use"])
        self.awaiting_lease = set(measured["awaiting_lease"])
        self.knows_every_node = all(node["addresses"] and source.segment_of(node) for node in self.nodes.values())

    def findings(self) -> Iterator[PathFinding]:
        measured = self.measured
        for node in self.nodes.values():
            yield from on_own_paths(self._judge_address(node))
        for offers_by_node in measured["offers"]:
            yield from on_own_paths(self._judge_offers(offers_by_node))
        for path in measured["paths"]:
            yield from judge_path(path, [self.nodes[name] for name in path["nodes"]], self.source)
        yield from self._judge_links()
        yield from on_every_path(judge_forwarders(measured["forwarders"], self.source))
        # Without each node's MAC, a running cluster's own nodes would pass for other machines.
        if self.knows_every_node or not measured["api_addresses"]:
            yield from on_every_path([*self._judge_vips(), *self._judge_service_pools()])
        yield from on_every_path([*self._judge_vrrp(), *self._judge_api_server()])
        if measured["is_rehearsal_running"]:
            yield from on_every_path([verify_nodes.REHEARSAL_STILL_RUNNING.about(self.host_name)])
        for step, addresses in infrastructure_addresses(self.expected).items():
            for address in addresses:
                yield from on_every_path(self._judge_sharing(address), step)

    def _is_up(self, node: ExpectedNode) -> bool:
        return not self.in_use.isdisjoint(node["addresses"])

    def _macs_at(self, address: str) -> set[str]:
        return set(self.measured["macs_by_address"].get(address, ()))

    def _judge_links(self) -> Iterator[PathFinding]:
        for name, node in self.nodes.items():
            if self.source.is_on_machine_network and all(map(self.source.is_on_link, node["addresses"])):
                yield from on_own_paths([checks.PROBE_HOST_ON_SEGMENT.about(name)])
            else:
                for step in STEPS_THAT_DEPEND_ON_THE_SEGMENT:
                    yield from on_own_paths([checks.OTHER_SEGMENT.about(name)], step)

    def _judge_address(self, node: ExpectedNode) -> Iterator[Finding]:
        """Judge what is known of a node's address without DHCP."""
        name = node["name"]
        if not self.source.segment_of(node):
            not_asked = checks.OFFER_NOT_ASKED if node["uses_dhcp"] else checks.ADDRESS_NOT_ASKED
            yield not_asked[self._why_not_on_segment()].about(name)
            return
        for address in filter(self.source.is_on_link, of_family(node["addresses"], 4)):
            yield from self._judge_owner(node, address)
        if self._is_up(node):
            yield checks.NODE_HAS_ADDRESS.about(name)
        elif name in self.awaiting_lease and (node["addresses"] or node["uses_dhcp"]):
            yield from dhcp.what_was_not_asked(node)
        else:
            yield checks.ADDRESS_UNKNOWN.about(name)

    def _why_not_on_segment(self) -> str:
        if self.source.segments:
            return "other_segment"
        return "needs_root" if self.source.is_on_ipv4_machine_network else "outside"

    def _judge_owner(self, node: ExpectedNode, address: str) -> Iterator[Finding]:
        """Judge who answers for a node's address. Without the node's MAC, any machine there may be the node."""
        own_macs = set(node["macs"])
        other_macs = sorted(self._macs_at(address) - own_macs)
        is_on_probe_host = self.source.is_own(address) and own_macs.isdisjoint(self.source.measurements["macs"])
        if not own_macs or not (other_macs or is_on_probe_host):
            yield checks.ADDRESS_FREE.about(node["name"])
            return
        if other_macs:
            yield checks.ADDRESS_TAKEN.about(node["name"], address=address, macs=other_macs)
        if is_on_probe_host:
            yield checks.ADDRESS_TAKEN_BY_PROBE_HOST.about(node["name"], address=address)

    def _judge_offers(self, offers_by_node: Mapping[str, NodeOffers]) -> Iterator[Finding]:
        """Judge the offers on one segment."""
        if self.expected["filters_its_segment"] and not any(map(_has_any_offer, offers_by_node.values())):
            yield from (checks.OFFERS_FILTERED.about(name) for name in offers_by_node)
            return
        already_offered: set[str] = set()
        for name, offers in offers_by_node.items():
            node = self.nodes[name]
            yield from dhcp.judge_offers(node, offers, self.expected)
            addresses = {offer["address"] for offer in usable_offers(node, offers, self.expected)}
            if node["needs_pool"] and addresses and addresses <= already_offered:
                yield checks.POOL_EXHAUSTED.about(name)
            already_offered |= addresses

    def _judge_sharing(self, address: str) -> Iterator[Finding]:
        macs = self._macs_at(address)
        if macs and self.source.is_own(address):
            yield checks.SHARED_WITH_PROBE_HOST.about(address, macs=sorted(macs))
        elif len(macs) > 1:
            # Two interfaces of one machine each answer for all of its addresses.
            answering = [set(others) for others in self.measured["subnet_macs"].values()]
            are_two_machines = any(macs & others and not macs <= others for others in answering)
            check = checks.SHARED_BY_MACHINES if are_two_machines else checks.SHARED_BY_INTERFACES
            yield check.about(address, macs=sorted(macs))

    def _other_machines_at(self, addresses: list[str]) -> dict[str, list[str]]:
        """Return, for each of the addresses that one has, the MACs that belong to no node."""
        node_macs: set[str] = set()
        for node in self.nodes.values():
            node_macs.update(node["macs"])
            if not node["macs"]:
                node_macs.update(*map(self._macs_at, node["addresses"]))
        others = {address: sorted(self._macs_at(address) - node_macs) for address in addresses}
        return {address: macs for address, macs in others.items() if macs}

    def _judge_vips(self) -> Iterator[Finding]:
        vips = self.expected["vips"]
        if not vips or self.expected["phase"] != "install":
            return
        if not self.source.segments:
            check = checks.VIPS_NEED_ROOT if self.source.is_on_ipv4_machine_network else checks.VIPS_OUT_OF_REACH
            yield check.about(vips)
            return
        taken = self._other_machines_at(vips)
        for vip, macs in taken.items():
            yield checks.VIP_TAKEN.about(vip, macs=macs)
        if not taken:
            yield checks.VIPS_FREE.about(vips)

    def _judge_service_pools(self) -> Iterator[Finding]:
        """Judge the pools in every phase: the cluster may at any time give one of their addresses to a Service."""
        asked, not_asked = [], []
        for address in of_family(self.expected["pooled"], 4):
            if self.source.segments and self.source.is_on_link(address):
                asked.append(address)
            else:
                not_asked.append(address)
        taken = self._other_machines_at(asked)
        for address, macs in taken.items():
            yield checks.SERVICE_POOL_TAKEN.about(address, macs=macs)
        if asked and not taken:
            yield checks.SERVICE_POOL_FREE.about(asked)
        if not_asked:
            yield checks.SERVICE_POOL_NOT_CHECKED.about(not_asked)

    def _judge_vrrp(self) -> list[Finding]:
        cluster_name, adverts = self.expected["vrrp_name"], self.measured["vrrp_adverts"]
        if not cluster_name or adverts is None:
            return []
        own_ids = vrrp_ids(cluster_name)
        node_addresses = {address for node in self.nodes.values() for address in node["addresses"]}
        can_tell_senders = bool(node_addresses) or self.expected["phase"] == "install"
        findings = []
        for vip, own_id in own_ids.items():
            for number, sender in adverts:
                if can_tell_senders and number == own_id and sender not in node_addresses:
                    findings.append(checks.VRRP_ID_TAKEN.about(sender, number=number, vip=vip))
        return findings or [checks.VRRP_IDS_FREE.about(list(own_ids.values()))]

    def _judge_api_server(self) -> Iterator[Finding]:
        addresses = self.measured["api_addresses"]
        if addresses and self.knows_every_node and not any(map(self._is_up, self.nodes.values())):
            yield verify_endpoints.OTHER_API_SERVER.about(addresses)


def _has_any_offer(offers: NodeOffers) -> bool:
    return any(offers["by_client_id"]) or any(offers["by_firmware"].values())
