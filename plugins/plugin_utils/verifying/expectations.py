"""What the probes should find, as plain data for module_utils/probes."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence

from ...module_utils.probes.questions import Expectations, ExpectedNode, ExpectedRecord, Service
from ...module_utils.rrsets import is_under
from ..catalog.distributions import NODES_CALL_PLATFORM_ON
from ..description.model import Cluster, Node
from ..planning.model import Plan
from ..providers.arguments import texts

MOST_PROBED, MOST_VISITED = 60, 12
RELEASE_REGISTRY = "quay.io"
WHY_IN_POOL = {
    "api": "every master, and bootstrap until it is done, serves the API",
    "join": "every master, and bootstrap until it is done, serves this",
}


def sample(nodes: Sequence[Node], most: int) -> list[Node]:
    """All of them, or else of each role an even spread."""
    if len(nodes) <= most:
        return list(nodes)
    by_role: dict[str, list[Node]] = {}
    for node in nodes:
        by_role.setdefault(node.role, []).append(node)
    most_of_each = max(1, most // len(by_role))
    chosen = []
    for of_one_role in by_role.values():
        stride = math.ceil(len(of_one_role) / most_of_each)
        chosen += of_one_role[::stride]
    return chosen


def expectations(
    plan: Plan, nodes: Sequence[Node], visitable: Sequence[Node], esxi_hosts: Sequence[str]
) -> Expectations:
    cluster, networks, ends = plan.cluster, plan.cluster.networks, plan.cluster.endpoints
    sections = cluster.sections
    has_balancer = sections["load_balancer"].provider != "none"
    registries = [server.host for server in cluster.mirrors]
    if cluster.is_openshift and not registries:
        registries = [RELEASE_REGISTRY]
    ignition = [ip for ip in (*ends.api_int, ends.api_public) if ip not in (None, "auto")]
    return {
        "domain": cluster.domain,
        "phase": cluster.phase,
        "machine": texts(networks.machine_ranges),
        "inner_ranges": [
            *(("pod", str(cidr)) for cidr in networks.pod_ranges),
            *(("service", str(cidr)) for cidr in networks.service),
        ],
        "gateways": texts(networks.gateways),
        "nameservers": texts(networks.nameservers),
        "search": list(networks.search),
        "mtu": networks.mtu,
        "filters_its_segment": cluster.platform_facts.always_filters or sections["dhcp"].descriptor.filters_its_segment,
        "nodes": [_node(node, cluster) for node in nodes],
        "visitable": [str(node.ips[0]) for node in visitable],
        "checks_dns": sections["dns"].provider != "none",
        "records": list(_records(plan, nodes)),
        "registries": [] if cluster.proxy else registries,
        "forwarders": texts(sections["dns"].options.get("forwarders", ())),
        "unnamed_pool": texts(sections["dhcp"].options.get("pool", ())[:1]) if not cluster.members else [],
        "listeners": [
            {
                "port": listener.port,
                "addresses": texts(listener.addresses),
                "inside_only": listener.inside_only,
                "members": [_node(node, cluster) for node in listener.members],
                "why": WHY_IN_POOL.get(listener.name, "a router can run on each of them"),
            }
            for listener in (plan.listeners if has_balancer else ())
        ],
        "balancer_is_ours": sections["load_balancer"].is_ours,
        "ignition_addresses": texts(ignition) if cluster.is_openshift and (has_balancer or cluster.vips) else [],
        "api": texts(ends.api) if has_balancer or ends.managed_by != "load_balancer" else [],
        "api_port": cluster.facts.api_port,
        "vips": texts(cluster.vips),
        "vrrp_name": cluster.name if cluster.vips and cluster.is_openshift else None,
        "trust_bundle": cluster.installer.trust_bundle,
        "has_mirror": bool(cluster.mirrors),
        "node_services": _node_services(cluster),
        "installer_services": _installer_services(cluster, esxi_hosts),
    }


def _node(node: Node, cluster: Cluster) -> ExpectedNode:
    home = next((cluster.networks.holding(ip) for ip in node.ips if ip.version == 4), None)
    return {
        "name": node.name,
        "fqdn": node.fqdn,
        "addresses": texts(node.ips),
        "mac": node.mac,
        "macs": [mac for mac in (node.mac, *node.other_macs) if mac],
        "gateway": str(home.gateway) if home and home.gateway else None,
        "uses_dhcp": not node.static and cluster.sections["dhcp"].descriptor.gives_leases,
    }


def _records(plan: Plan, nodes: Sequence[Node]) -> Iterator[ExpectedRecord]:
    """Inside, either view's address is right. Names that the cluster can do without are only worth a warning."""
    cluster = plan.cluster
    names = {node.fqdn: node.name for node in nodes}
    needs_node_names = cluster.distribution.startswith("openshift") and cluster.install_method == "upi"
    views: dict[tuple[str, str], dict[str | None, list[str]]] = {}
    for record in plan.records:
        if record.value and record.type in ("A", "AAAA", "PTR") and not record.optional:
            views.setdefault((record.name, record.type), {}).setdefault(record.view, []).append(record.value)
    for (name, kind), by_view in views.items():
        accepted, label = [sorted(values) for values in by_view.values()], name.removesuffix(f".{cluster.domain}")
        if label in ("api", "api-int", "*.apps") and is_under(name, cluster.domain):
            serves_itself = label == "api-int" and bool(cluster.vips)
            check, subject, serious = "dns.endpoints", label, not serves_itself
        elif node := names.get(accepted[0][0] if kind == "PTR" else name):
            check, subject, serious = "dns.reverse" if kind == "PTR" else "dns.forward", node, needs_node_names
        else:
            continue
        yield ExpectedRecord(check=check, subject=subject, name=name, type=kind, accepted=accepted, serious=serious)


def _service(check: str, what: str, host: str, port: int) -> Service:
    return Service(check=check, what=what, host=host, port=port)


def _platform_api(cluster: Cluster) -> list[Service]:
    options = cluster.platform.options
    address, port = options.get("address"), options.get("port", cluster.platform_facts.api_port)
    return [_service("platform.reach", "the platform's API", address, port)] if address and port else []


def _node_services(cluster: Cluster) -> list[Service]:
    services = [_service("time.server", "the NTP server", host, 123) for host in cluster.networks.ntp]
    if cluster.proxy:
        services += [_service("proxy.reach", "the proxy", *server) for server in cluster.proxy.servers]
    services += [_service("network.mirror", "the mirror", *server) for server in cluster.mirrors]
    if cluster.installer.platform in NODES_CALL_PLATFORM_ON:
        services += _platform_api(cluster)
    return services


def _installer_services(cluster: Cluster, esxi_hosts: Sequence[str]) -> list[Service]:
    services = _platform_api(cluster)
    if cluster.install_method == "ipi":  # it uploads the image to them
        services += [_service("platform.reach", "the ESXi host", host, 443) for host in esxi_hosts]
    return services
