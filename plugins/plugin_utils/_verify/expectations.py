"""Turns the plan into what the probes should find, as plain data for module_utils/_probes."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from ...module_utils._core.ownership import short_hash
from ...module_utils._probes.arguments import (
    DEFAULT_TIMEOUTS,
    Expectations,
    ExpectedEndpoint,
    ExpectedNode,
    ExternalService,
    PlannedFlow,
)
from ...module_utils._probes.web import bypasses_proxy
from .._catalog.cnis import SMALLEST_POD_MTU
from .._catalog.distributions import IRONIC_MTU, NODES_CALL_PLATFORM_ON
from .._catalog.path import CLIENTS, INSTALLER, NODE
from .._model.addresses import Server
from .._model.cluster import Cluster
from .._model.node import Node
from .._model.plan import Plan
from .._plan.flows import plan_flows, to_verify
from .._plan.path import expected_nodes, stages_of
from .._plan.planner import endpoint_listeners
from .._provider_specs.arguments import texts
from .._provider_specs.registry import platform_spec, provider_spec
from .expected_records import ExpectedRecords, console_name

STEP_OF_ENDPOINT = {"api": "api", "join": "configuration", "http": "ingress", "https": "ingress"}
PATH_OF_STEP = {"api": "/readyz", "configuration": "/healthz", "ingress": "/"}
TIMEOUTS = DEFAULT_TIMEOUTS  # every probe gets these in its arguments, so the tests can replace them with shorter ones


class ExpectedName(NamedTuple):
    path: str  # `installer` or `clients`
    name: str
    addresses: list[str]  # empty if any address is right


class InstallerExpectations(NamedTuple):
    """What the installer and the cluster's clients need, beyond the endpoints."""

    paths_by_step: dict[str, list[str]]
    names: list[ExpectedName]
    services: list[ExternalService]
    node_port: int | None  # on which the installer connects to the nodes


def expectations(plan: Plan) -> Expectations:
    cluster, networks, sections = plan.cluster, plan.cluster.networks, plan.cluster.sections
    nodes, records = expected_nodes(cluster), ExpectedRecords(plan)
    has_ignition = cluster.is_openshift and (sections["load_balancer"].provider != "none" or "vips" in cluster.traits)
    api_public = outside_addresses(cluster).get("api")
    ignition_addresses = texts(cluster.endpoints.api_int)
    if api_public:
        ignition_addresses.append(api_public)
    pool_addresses = [address for pool in networks.service_pools for address in pool.addresses]
    inner_ranges = [("pod", str(cidr)) for cidr in networks.pod_ranges]
    inner_ranges += [("service", str(cidr)) for cidr in networks.service]
    filters_its_segment = platform_spec(cluster).always_filters or provider_spec(sections["dhcp"]).filters_its_segment
    return Expectations(
        timeouts=TIMEOUTS,
        domain=cluster.domain,
        phase=cluster.phase,
        is_openshift=cluster.is_openshift,
        machine=texts(networks.machine_ranges),
        inner_ranges=inner_ranges,
        nameservers=texts(networks.nameservers),
        search=list(networks.search),
        ntp=list(networks.ntp),
        default_ntp=cluster.facts.ntp,
        needs_ntp=cluster.facts.waits_for_ntp,
        mtu=networks.mtu,
        least_mtu=_least_mtu(cluster),
        boot_file=cluster.boot_file,
        boot_files=cluster.boot_files,
        filters_its_segment=filters_its_segment,
        nodes=[_expected_node(node, cluster, records) for node in nodes],
        flows=list(_flows(plan, nodes)),
        checks_dns=sections["dns"].provider != "none",
        uses_domain=cluster.facts.needs_names or sections["dhcp"].is_ours,
        records=records.shared,
        forwarders=texts(sections["dns"].options.get("forwarders", ())),
        unnamed_pool=[] if cluster.members else texts(sections["dhcp"].options.get("pool", ())[:1]),
        endpoints=list(_endpoints(plan, nodes)),
        api_public=api_public,
        manages_load_balancer=sections["load_balancer"].is_ours,
        ignition_addresses=ignition_addresses if has_ignition else [],
        vips=texts(cluster.vips),
        pooled=texts(address for address in pool_addresses if networks.holding(address)),
        vrrp_name=cluster.name if "vips" in cluster.traits and cluster.is_openshift else None,
        trust_bundle=cluster.installer.trust_bundle,
        proxy=(cluster.proxy.servers[-1].host, cluster.proxy.servers[-1].port) if cluster.proxy else None,
        services=list(_services_of_nodes(cluster)),
    )


def installer_expectations(plan: Plan, esxi_hosts: Sequence[str]) -> InstallerExpectations:
    cluster = plan.cluster
    stages = [stage for stage in stages_of(plan) if stage.participant != NODE]
    paths_by_step: dict[str, list[str]] = {}
    for path, step in dict.fromkeys((stage.participant, stage.step) for stage in stages):
        paths_by_step.setdefault(step, []).append(path)
    labels = {INSTALLER: ["api"], CLIENTS: ["api", "*.apps"]}
    if cluster.install_method == "ipi" and "vips" not in cluster.traits:
        labels[INSTALLER].append("api-int")  # the installer checks that name too before it starts
    names = []
    if cluster.sections["dns"].provider != "none":
        records = ExpectedRecords(plan)
        for path in paths_by_step.get("names", ()):
            names += [ExpectedName(path, *records.from_outside(label)) for label in labels[path]]
    services = [_service("platform", server, is_proxied=False) for server in _platform_apis(cluster)]
    if cluster.install_method == "ipi":  # the installer uploads the image to them
        services += [_service("esxi", Server(host, 443), is_proxied=False) for host in esxi_hosts]
    node_port = next((stage.port for stage in stages if stage.port), None)
    return InstallerExpectations(paths_by_step, names, services, node_port)


def outside_addresses(cluster: Cluster) -> dict[str, str]:
    """Return, by step, the public addresses that are known."""
    public = {"api": cluster.endpoints.api_public, "ingress": cluster.endpoints.ingress_public}
    return {step: str(address) for step, address in public.items() if address not in (None, "auto")}


def _least_mtu(cluster: Cluster) -> int:
    """Return the smallest MTU of the nodes with which the pod network, and Ironic if it is used, still work."""
    mtu = cluster.networks.mtu or 1500
    overhead = mtu - max(cluster.pod_mtus, default=mtu)
    smallest_pod_mtu = max(SMALLEST_POD_MTU[cidr.version] for cidr in cluster.networks.pod_ranges)
    least = int(cluster.cni_options.get("mtu", smallest_pod_mtu)) + overhead
    return max(least, IRONIC_MTU) if cluster.is_inspected_by_ironic else least


def _expected_node(node: Node, cluster: Cluster, records: ExpectedRecords) -> ExpectedNode:
    networks = cluster.networks
    subnets = [networks.holding(ip) for ip in node.ips] if node.ips else networks.machine[:1]
    is_made_by_installer = cluster.install_method == "ipi" and not platform_spec(cluster).assigns_addresses
    has_dhcp_server = provider_spec(cluster.sections["dhcp"]).gives_leases
    uses_dhcp = not node.static and (has_dhcp_server or (is_made_by_installer and not node.ips))
    return ExpectedNode(
        name=node.name,
        role=node.role,
        roles=list(node.roles),
        fqdn=node.fqdn,
        addresses=texts(node.ips),
        mac=node.mac,
        macs=[mac for mac in (node.mac, *node.other_macs) if mac],
        spare_mac=bytes.fromhex("02" + short_hash(node.fqdn, 10)).hex(":"),
        gateways=[str(subnet.gateway) for subnet in subnets if subnet and subnet.gateway],
        uses_dhcp=uses_dhcp,
        needs_pool=uses_dhcp and not node.ips and (is_made_by_installer or bool(node.mac)),
        records=records.of_node(node),
    )


def _flows(plan: Plan, nodes: list[Node]) -> Iterator[PlannedFlow]:
    """Yield the flows between roles, and those that the installer's machine uses."""
    cluster, flows = plan.cluster, plan.flows
    if not {node.role for node in nodes} <= set(cluster.roles):  # a bootstrap node that the installer makes
        cluster = replace(cluster, nodes=tuple(nodes))
        flows = plan_flows(cluster, plan.listeners, [])
    for flow in to_verify(flows):
        sources = [source for source in flow.sources if source in cluster.roles]
        destinations = [destination for destination in flow.destinations if destination in cluster.roles]
        if destinations and (sources or flow.protocol == "tcp"):
            yield PlannedFlow(
                sources=sources,
                destinations=destinations,
                protocol=flow.protocol,
                ports=list(dict.fromkeys(flow.ports or ())),
                is_optional=flow.is_optional,
            )


def _endpoints(plan: Plan, nodes: list[Node]) -> Iterator[ExpectedEndpoint]:
    cluster = plan.cluster
    sources = {listener.port: texts(listener.sources) for listener in plan.listeners}
    for endpoint in endpoint_listeners(replace(cluster, nodes=tuple(nodes))):
        step, is_balanced = STEP_OF_ENDPOINT[endpoint.name], endpoint.held_by == "load_balancer"
        if is_balanced and cluster.sections["load_balancer"].provider == "none":
            continue
        yield ExpectedEndpoint(
            step=step,
            name=_endpoint_name(step, cluster),
            port=endpoint.port,
            path=endpoint.health_path if step == "api" and endpoint.health_path else PATH_OF_STEP[step],
            tls=endpoint.name != "http",
            addresses=texts(endpoint.addresses),
            inside_only=endpoint.inside_only,
            sources=sources.get(endpoint.port, []),
            is_balanced=is_balanced,
            port_may_differ=step == "ingress" and not cluster.distribution.startswith("openshift"),
            roles=list(dict.fromkeys(node.role for node in endpoint.members)),
        )


def _endpoint_name(step: str, cluster: Cluster) -> str:
    if step == "ingress":
        return console_name(cluster)
    if step == "configuration" and cluster.is_openshift:
        return f"api-int.{cluster.domain}"
    return f"api.{cluster.domain}"


def _platform_apis(cluster: Cluster) -> list[Server]:
    return [server for server in cluster.platform_apis if server.host]


def _service(kind: str, server: Server, *, is_proxied: bool) -> ExternalService:
    step = "images" if kind in ("registry", "mirror") else "platform"
    return ExternalService(kind=kind, step=step, host=server.host, port=server.port, is_proxied=is_proxied)


def _services_of_nodes(cluster: Cluster) -> Iterator[ExternalService]:
    servers = [("mirror", server) for server in cluster.mirrors]
    if not cluster.mirrors and "preloaded-images" not in cluster.features:
        servers += [("registry", Server(host, 443)) for host in cluster.facts.registries]
    if cluster.installer.platform in NODES_CALL_PLATFORM_ON:
        servers += [("platform", server) for server in _platform_apis(cluster)]
    no_proxy = [*cluster.proxy.no_proxy, *texts(cluster.networks.machine_ranges)] if cluster.proxy else ["*"]
    for kind, server in servers:
        yield _service(kind, server, is_proxied=not bypasses_proxy(server.host, no_proxy))
