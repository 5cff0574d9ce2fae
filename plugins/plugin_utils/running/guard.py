"""Keeps a run from pulling anything from under a cluster that is up."""

from __future__ import annotations

import socket
import ssl
from concurrent.futures import ThreadPoolExecutor

from ...module_utils.findings import fault_if, listed
from ...module_utils.results import Result, unchanged
from ..description.model import Cluster
from ..jobs import facts_of
from .state import State

TIMEOUT = 2


def harm_in(state: State) -> str | None:
    """How the run would hurt a running cluster, judged by the roles that providers stored with their marks."""
    if not state.differing or state.run.request.force:
        return None
    if not state.run.present:
        return "tear down its network"
    cluster = state.plan.cluster
    nodes = [node for node in cluster.nodes if node.role == "control_plane"]
    masters = {str(name) for node in nodes for name in (node.name, node.fqdn, *node.ips)} | set(map(str, cluster.vips))
    for roles in (facts_of(state.answers, job).get("roles", {}) for job in state.run.comparisons):
        if dropped := sorted(name for name, role in roles.items() if role == "control_plane" and name not in masters):
            return f"drop the master {listed(dropped)}"
        if "control_plane" in roles.values() and "bootstrap" not in roles.values() and "bootstrap" in cluster.roles:
            return "bring the bootstrap node back"
    return None


def refuse_if_running(state: State) -> Result:
    cluster = state.plan.cluster
    if not (address := answering_api(cluster)):
        return unchanged()
    message = f"the cluster's API answers at {address}, and this run would {harm_in(state)}"
    fix = "stop the cluster first, or set day0_force=true"
    return unchanged(fault_if(not state.run.request.check_mode, "platform.running", cluster.domain, message, fix))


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
