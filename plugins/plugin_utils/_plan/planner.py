"""Makes a cluster's plan.

This package is a pure function from a `Cluster` to a `Plan`: the same cluster always gives the same plan, and nothing
here reads a platform. `make_plan` takes the flows from flows.py and the DNS records from records.py, and adds the
reservations, the listeners and the sysctls. document.py writes the result as plan.json.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace

from ...module_utils._core.findings import Finding
from ...module_utils._core.results import ProviderFacts
from .._catalog.sysctls import BRIDGE_FILTERING, FILTER_BRIDGES_ON, FORWARDING, MODULE_BY_PREFIX
from .._description.learned import with_learned
from .._model.cluster import Cluster
from .._model.node import Node
from .._model.plan import Plan, PlannedListener, PlannedReservation
from .._provider_specs.registry import provider_spec
from .flows import plan_flows
from .parties import plan_parties
from .records import plan_records
from .sources import ranges_of, senders_to

# Talos, k3s and RKE2 refuse anonymous requests, so only a TCP check can pass there.
HEALTH_PATHS = {"openshift": "/readyz", "kubeadm": "/readyz", "openshift3": "/healthz"}
INGRESS_PORTS = {"http": 80, "https": 443}


def make_plan(cluster: Cluster) -> Plan:
    """Return what the network must provide for this cluster."""
    findings: list[Finding] = []
    listeners = [listener for listener in endpoint_listeners(cluster) if listener.held_by == "load_balancer"]
    flows = plan_flows(cluster, listeners, findings)
    records = plan_records(cluster, findings)
    sysctls = _sysctls(cluster)
    parties = plan_parties(cluster)
    ends_in_use: set[str] = set()
    for flow in flows:
        ends_in_use.update(flow.sources, flow.destinations)

    def with_sources(listener: PlannedListener) -> PlannedListener:
        senders = senders_to("load_balancer", "tcp", listener.port, flows)
        return replace(listener, sources=ranges_of(senders, cluster, parties))

    return Plan(
        cluster=cluster,
        flows=flows,
        parties={name: addresses for name, addresses in parties.items() if name in ends_in_use},
        records=records,
        reservations=tuple(_reservations(cluster)),
        listeners=tuple(map(with_sources, listeners)),
        sysctls=sysctls,
        kernel_modules=tuple(_kernel_modules(sysctls)),
        findings=tuple(findings),
        dns_clients=ranges_of(senders_to("dns_server", "udp", 53, flows), cluster, parties),
        file_renderers=_file_renderers(cluster),
    )


def replanned(plan: Plan, learned: ProviderFacts) -> Plan:
    """Return the plan with the IP addresses, MACs and ids that the platform has assigned."""
    return make_plan(with_learned(plan.cluster, learned)) if learned else plan


def endpoint_listeners(cluster: Cluster) -> Iterator[PlannedListener]:
    """Yield the ports of the API and of ingress, whether a load balancer or the nodes hold their IP addresses."""

    def nodes_with(*roles: str) -> tuple[Node, ...]:
        return tuple(node for node in cluster.nodes if node.role in roles)

    endpoints = cluster.endpoints
    masters = nodes_with("bootstrap", "control_plane")
    api_addresses = tuple(dict.fromkeys(endpoints.api + endpoints.api_int))
    health_path = HEALTH_PATHS.get(cluster.distribution)
    yield PlannedListener("api", endpoints.api_port, api_addresses, masters, health_path, held_by=endpoints.managed_by)
    for port in cluster.facts.joining_ports:
        yield PlannedListener("join", port, endpoints.api_int, masters, inside_only=True, held_by=endpoints.managed_by)
    if cluster.has_ingress:
        routers, holder = nodes_with(*cluster.router_roles), endpoints.ingress_managed_by
        for name, port in INGRESS_PORTS.items():
            yield PlannedListener(name, port, endpoints.ingress, routers, sticky=True, held_by=holder)


def _reservations(cluster: Cluster) -> Iterator[PlannedReservation]:
    platform_assigns = provider_spec(cluster.sections["dhcp"]).assigns_addresses
    for node in cluster.nodes:
        if node.role == "other" and not node.mac and not platform_assigns:
            continue  # a services host is usually listed for its records alone
        for ip in node.ips:
            yield PlannedReservation(node, ip)
        if not node.ips and platform_assigns:
            yield PlannedReservation(node, None)


def _sysctls(cluster: Cluster) -> dict[str, str]:
    """Return the sysctls that the CNI needs, followed by the user's own."""
    families = sorted({cidr.version for cidr in cluster.networks.pod_ranges})
    names = []
    # OpenShift's own CNIs arrange forwarding themselves. From 4.14, OVN does it per interface, and wants it off.
    if cluster.has_third_party_cni or not cluster.is_openshift:
        names += [FORWARDING[family] for family in families]
    if cluster.distribution in FILTER_BRIDGES_ON or (cluster.cni_facts and cluster.cni_facts.filters_bridges):
        names += [BRIDGE_FILTERING[family] for family in families]
    extra = cluster.sections["sysctls"].options.get("extra", {})
    return dict.fromkeys(names, "1") | dict(sorted(extra.items()))


def _kernel_modules(sysctls: Mapping[str, str]) -> Iterator[str]:
    for prefix, module in MODULE_BY_PREFIX.items():
        if any(name.startswith(prefix) for name in sysctls):
            yield module


def _file_renderers(cluster: Cluster) -> dict[str, Callable[[Plan], dict[str, str]]]:
    renderers = {}
    for name, section in cluster.sections.items():
        files = provider_spec(section).files
        if files and section.as_files:
            renderers[name] = files.render
    return renderers
