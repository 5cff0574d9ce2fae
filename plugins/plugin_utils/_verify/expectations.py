"""What the probes should find, as plain data for module_utils/probes."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from ...module_utils._core.ownership import short_hash
from ...module_utils._probes.questions import Endpoint, Expectations, ExpectedNode, PlannedFlow, Service
from ...module_utils._probes.web import bypasses_proxy
from .._catalog.cnis import SMALLEST_POD_MTU
from .._catalog.distributions import IRONIC_MTU, NODES_CALL_PLATFORM_ON
from .._description.model import Cluster, Node
from .._description.values import Server
from .._plan.flows import plan_flows, to_verify
from .._plan.model import Plan
from .._plan.path import walking_nodes
from .._plan.planner import front_doors
from .._provider_specs.arguments import text_or_none, texts
from .records import Records, console

STEP_OF = {"api": "api", "join": "configuration", "http": "ingress", "https": "ingress"}
WHY_IN_POOL = {
    "api": "every master, and bootstrap until it is done, serves the API",
    "configuration": "every master, and bootstrap until it is done, serves this",
    "ingress": "a router can run on each of them",
}


def expectations(plan: Plan) -> Expectations:
    cluster, networks, ends = plan.cluster, plan.cluster.networks, plan.cluster.endpoints
    sections, platform = cluster.sections, cluster.platform_facts
    nodes, records = walking_nodes(cluster), Records(plan)
    has_ignition = cluster.is_openshift and (sections["load_balancer"].provider != "none" or "vips" in cluster.traits)
    public = [ip for ip in (ends.api_public,) if ip not in (None, "auto")]
    return {
        "domain": cluster.domain,
        "phase": cluster.phase,
        "is_openshift": cluster.is_openshift,
        "machine": texts(networks.machine_ranges),
        "inner_ranges": [
            *(("pod", str(cidr)) for cidr in networks.pod_ranges),
            *(("service", str(cidr)) for cidr in networks.service),
        ],
        "nameservers": texts(networks.nameservers),
        "search": list(networks.search),
        "ntp": list(networks.ntp),
        "default_ntp": cluster.facts.ntp,
        "needs_ntp": cluster.facts.waits_for_ntp,
        "mtu": networks.mtu,
        "least_mtu": _least_mtu(cluster),
        "boot_file": cluster.boot_file,
        "boot_files": cluster.boot_files,
        "filters_its_segment": platform.always_filters or sections["dhcp"].descriptor.filters_its_segment,
        "admit_stand_ins": platform.admit_stand_ins,
        "nodes": [_node(node, cluster, records) for node in nodes],
        "flows": list(_flows(plan, nodes)),
        "checks_dns": sections["dns"].provider != "none",
        "uses_domain": cluster.facts.needs_names or sections["dhcp"].is_ours,
        "records": records.for_everyone,
        "forwarders": texts(sections["dns"].options.get("forwarders", ())),
        "unnamed_pool": texts(sections["dhcp"].options.get("pool", ())[:1]) if not cluster.members else [],
        "endpoints": list(_endpoints(plan, nodes)),
        "api_public": text_or_none(public[0]) if public else None,
        "balancer_is_ours": sections["load_balancer"].is_ours,
        "ignition_addresses": texts((*ends.api_int, *public)) if has_ignition else [],
        "vips": texts(cluster.vips),
        "pooled": texts(ip for pool in networks.service_pools for ip in pool.addresses if networks.holding(ip)),
        "vrrp_name": cluster.name if "vips" in cluster.traits and cluster.is_openshift else None,
        "trust_bundle": cluster.installer.trust_bundle,
        "proxy": (cluster.proxy.servers[-1].host, cluster.proxy.servers[-1].port) if cluster.proxy else None,
        "services": list(_node_services(cluster)),
    }


def _least_mtu(cluster: Cluster) -> int:
    mtu = cluster.networks.mtu or 1500
    taken = mtu - max(cluster.pod_mtus, default=mtu)
    smallest = max(SMALLEST_POD_MTU[cidr.version] for cidr in cluster.networks.pod_ranges)
    return max(int(cluster.cni_options.get("mtu", smallest)) + taken, IRONIC_MTU * cluster.is_inspected_by_ironic)


def _node(node: Node, cluster: Cluster, records: Records) -> ExpectedNode:
    networks, dhcp = cluster.networks, cluster.sections["dhcp"]
    homes = [networks.holding(ip) for ip in node.ips] if node.ips else networks.machine[:1]
    is_made_by_installer = cluster.install_method == "ipi" and not cluster.platform_facts.assigns_addresses
    uses_dhcp = not node.static and (dhcp.descriptor.gives_leases or (is_made_by_installer and not node.ips))
    return {
        "name": node.name,
        "role": node.role,
        "roles": list(node.roles),
        "fqdn": node.fqdn,
        "addresses": texts(node.ips),
        "mac": node.mac,
        "macs": [mac for mac in (node.mac, *node.other_macs) if mac],
        "spare_mac": bytes.fromhex("02" + short_hash(node.fqdn, 10)).hex(":"),
        "gateways": [str(home.gateway) for home in homes if home and home.gateway],
        "uses_dhcp": uses_dhcp,
        "needs_pool": uses_dhcp and not node.ips and (is_made_by_installer or bool(node.mac)),
        "records": records.of_node(node),
    }


def _flows(plan: Plan, nodes: list[Node]) -> Iterator[PlannedFlow]:
    """Between roles, and what the installer's machine calls. A nameless bootstrap node needs its flows too."""
    cluster, flows = plan.cluster, plan.flows
    if not {node.role for node in nodes} <= set(cluster.roles):
        cluster = replace(cluster, nodes=tuple(nodes))
        flows = plan_flows(cluster, plan.listeners, [])
    for flow in to_verify(flows):
        sources, receivers = (
            [end for end in ends if end in cluster.roles] for ends in (flow.sources, flow.destinations)
        )
        if receivers and (sources or flow.protocol == "tcp"):
            ports = list(dict.fromkeys(flow.ports or ()))
            yield PlannedFlow(
                sources=sources,
                destinations=receivers,
                protocol=flow.protocol,
                ports=ports,
                is_optional=flow.is_optional,
            )


def _endpoints(plan: Plan, nodes: list[Node]) -> Iterator[Endpoint]:
    cluster = plan.cluster
    sources = {listener.port: texts(listener.sources) for listener in plan.listeners}
    for door in front_doors(replace(cluster, nodes=tuple(nodes))):
        step, is_balanced = STEP_OF[door.name], door.held_by == "load_balancer"
        if is_balanced and cluster.sections["load_balancer"].provider == "none":
            continue
        inner = "api-int" if step == "configuration" and cluster.is_openshift else "api"
        yield Endpoint(
            step=step,
            name=console(cluster) if step == "ingress" else f"{inner}.{cluster.domain}",
            port=door.port,
            path={"api": door.health_path or "/readyz", "configuration": "/healthz", "ingress": "/"}[step],
            tls=door.name != "http",
            addresses=texts(door.addresses),
            inside_only=door.inside_only,
            sources=sources.get(door.port, []),
            is_balanced=is_balanced,
            port_may_differ=step == "ingress" and not cluster.distribution.startswith("openshift"),
            roles=list(dict.fromkeys(node.role for node in door.members)),
            why=WHY_IN_POOL[step],
        )


def service(step: str, check: str, what: str, server: Server, cluster: Cluster | None = None) -> Service:
    """With a cluster, it is called by that cluster's proxy."""
    proxy = cluster and cluster.proxy
    direct = [*proxy.no_proxy, *texts(cluster.networks.machine_ranges)] if cluster and proxy else ["*"]
    is_proxied = not bypasses_proxy(server.host, direct)
    return Service(step=step, check=check, what=what, host=server.host, port=server.port, is_proxied=is_proxied)


def platform_apis(cluster: Cluster) -> list[Server]:
    return [server for server in cluster.platform_apis if server.host]


def _node_services(cluster: Cluster) -> Iterator[Service]:
    yield from (service("images", "network.mirror", "the mirror", server, cluster) for server in cluster.mirrors)
    for host in cluster.facts.registries if not cluster.mirrors and "preloaded-images" not in cluster.features else ():
        yield service("images", "network.registry", "the registry", Server(host, 443), cluster)
    for api in platform_apis(cluster) if cluster.installer.platform in NODES_CALL_PLATFORM_ON else ():
        yield service("platform", "platform.reach", "the platform's API", api, cluster)
