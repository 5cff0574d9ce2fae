"""Completes a Cluster with what a run has read from the platform."""

from __future__ import annotations

from dataclasses import replace
from ipaddress import ip_address
from typing import Any

from ...module_utils._core.results import ProviderFacts
from .._model.cluster import Cluster
from .._model.node import Node
from .defaults.endpoints import at_first_master


def with_learned(cluster: Cluster, learned: ProviderFacts) -> Cluster:
    """Return the cluster with the IP addresses, MACs and ids that the platform assigned."""
    nodes = tuple(_completed_node(node, learned, cluster.is_openshift) for node in cluster.nodes)
    public: dict[str, Any] = {}
    for endpoint, address in learned.get("public", {}).items():
        public[f"{endpoint}_public"] = ip_address(address)
    cluster = replace(cluster, nodes=nodes, endpoints=replace(cluster.endpoints, **public))
    if cluster.endpoints.managed_by == "node":
        return at_first_master(cluster)
    return cluster


def _completed_node(node: Node, learned: ProviderFacts, is_openshift: bool) -> Node:
    known = learned.get("nodes", {}).get(node.name, {})
    described_families = {address.version for address in node.ips}
    added = [address for address in map(ip_address, known.get("ip", ())) if address.version not in described_families]
    # CoreOS uses DHCP, even if the VM's own settings give it a fixed IP address.
    static = node.static or (known.get("static", False) and not is_openshift)
    return replace(
        node, ips=(*node.ips, *added), mac=node.mac or known.get("mac"), vm_id=known.get("vm_id"), static=static
    )
