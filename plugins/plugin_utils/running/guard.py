"""Keeps a run from pulling anything from under a cluster that is up."""

from __future__ import annotations

import socket
import ssl
from collections.abc import Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor

from ...module_utils.findings import listed
from ..description.model import Cluster

TIMEOUT = 2


def harm_in(cluster: Cluster, stored_roles: Iterable[Mapping[str, str]]) -> str | None:
    """How the description would hurt a running cluster, judged by the roles that providers stored with their marks."""
    nodes = [node for node in cluster.nodes if node.role == "control_plane"]
    masters = {str(name) for node in nodes for name in (node.name, node.fqdn, *node.ips)} | set(map(str, cluster.vips))
    for roles in stored_roles:
        if dropped := sorted(name for name, role in roles.items() if role == "control_plane" and name not in masters):
            return f"drop the master {listed(dropped)}"
        if "control_plane" in roles.values() and "bootstrap" not in roles.values() and "bootstrap" in cluster.roles:
            return "bring the bootstrap node back"
    return None


def answering_api(cluster: Cluster) -> str | None:
    """Where the API completes a TLS handshake. A balancer with an empty pool accepts, and then closes."""
    ends = cluster.endpoints
    known = [str(address) for address in (ends.api_public, *ends.api) if address not in (None, "auto")]
    hosts = known or [f"api.{cluster.domain}"]
    with ThreadPoolExecutor() as pool:
        answers = pool.map(lambda host: _speaks_tls(host, cluster.facts.api_port), hosts)
        return next((host for host, answered in zip(hosts, answers, strict=True) if answered), None)


def _speaks_tls(host: str, port: int) -> bool:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname, context.verify_mode = False, ssl.CERT_NONE  # nothing is sent, so who answers is no matter
    try:
        with socket.create_connection((host, port), TIMEOUT) as connection, context.wrap_socket(connection):
            return True
    except OSError:
        return False
