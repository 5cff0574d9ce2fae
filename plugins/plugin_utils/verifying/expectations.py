"""What the probes should find, as plain data for module_utils/probes."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from ...module_utils.rrsets import is_under
from ..description.model import Cluster, Node
from ..planning.flows import PLATFORM_PORTS
from ..planning.model import Plan

RELEASE_REGISTRY = "quay.io"
WHY_IN_POOL = {
    "api": "every master, and bootstrap until it is done, serves the API",
    "join": "every master, and bootstrap until it is done, serves this",
}


def sample(nodes: Sequence[Node], most: int) -> list[Node]:
    """All of them, or else of each role an even spread."""
    if len(nodes) <= most:
        return list(nodes)
    roles = {role: [node for node in nodes if node.role == role] for role in dict.fromkeys(node.role for node in nodes)}
    each = max(1, most // len(roles))
    return [node for found in roles.values() for node in found[:: -(-len(found) // each)]]


def _texts(values: Iterable[object]) -> list[str]:
    return [str(value) for value in values]


def expectations(
    plan: Plan, nodes: Sequence[Node], visitable: Sequence[Node], esxi_hosts: Sequence[str]
) -> dict[str, Any]:
    cluster, networks, ends = plan.cluster, plan.cluster.networks, plan.cluster.endpoints
    sections = cluster.sections
    has_balancer = sections["load_balancer"].provider != "none"
    registries = [server.host for server in cluster.mirrors] or [RELEASE_REGISTRY] * cluster.is_openshift
    ignition = [ip for ip in (*ends.api_int, ends.api_public) if ip not in (None, "auto")]
    return {
        "domain": cluster.domain,
        "phase": cluster.phase,
        "machine": _texts(networks.machine_ranges),
        "inner_ranges": [
            *(["pod", str(c)] for c in networks.pod_ranges),
            *(["service", str(c)] for c in networks.service),
        ],
        "gateways": _texts(networks.gateways),
        "nameservers": _texts(networks.nameservers),
        "search": list(networks.search),
        "mtu": networks.mtu,
        "filters_its_segment": cluster.platform.provider == "openstack"
        or sections["dhcp"].provider in ("nsx", "proxmox"),
        "nodes": [_node(node, cluster) for node in nodes],
        "visitable": [str(node.ips[0]) for node in visitable],
        "checks_dns": sections["dns"].provider != "none",
        "records": list(_records(plan, nodes)),
        "registries": [] if cluster.proxy else registries,
        "forwarders": _texts(sections["dns"].options.get("forwarders", ())),
        "unnamed_pool": _texts(sections["dhcp"].options.get("pool", ())[:1]) if not cluster.members else [],
        "listeners": [
            {
                "port": listener.port,
                "addresses": _texts(listener.addresses),
                "inside_only": listener.inside_only,
                "members": [_node(node, cluster) for node in listener.members],
                "why": WHY_IN_POOL.get(listener.name, "a router can run on each of them"),
            }
            for listener in (plan.listeners if has_balancer else ())
        ],
        "balancer_is_ours": sections["load_balancer"].is_ours,
        "ignition_addresses": _texts(ignition) if cluster.is_openshift and (has_balancer or cluster.vips) else [],
        "api": _texts(ends.api) if has_balancer or ends.managed_by != "load_balancer" else [],
        "api_port": cluster.facts.api_port,
        "vips": _texts(cluster.vips),
        "vrrp_name": cluster.name if cluster.vips and cluster.is_openshift else None,
        "trust_bundle": cluster.installer.trust_bundle,
        "has_mirror": bool(cluster.mirrors),
        **_services(cluster, esxi_hosts),
    }


def _node(node: Node, cluster: Cluster) -> dict[str, Any]:
    home = next((cluster.networks.holding(ip) for ip in node.ips if ip.version == 4), None)
    return {
        "name": node.name,
        "fqdn": node.fqdn,
        "addresses": _texts(node.ips),
        "mac": node.mac,
        "macs": [mac for mac in (node.mac, *node.other_macs) if mac],
        "gateway": str(home.gateway) if home and home.gateway else None,
        "uses_dhcp": not node.static and cluster.sections["dhcp"].provider not in ("none", "static"),
    }


def _records(plan: Plan, nodes: Sequence[Node]) -> Iterator[dict[str, Any]]:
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
        about = {"name": name, "type": kind, "accepted": accepted}
        if label in ("api", "api-int", "*.apps") and is_under(name, cluster.domain):
            serves_itself = label == "api-int" and bool(cluster.vips)
            yield {**about, "check": "dns.endpoints", "subject": label, "serious": not serves_itself}
        elif subject := names.get(accepted[0][0] if kind == "PTR" else name):
            check = "dns.reverse" if kind == "PTR" else "dns.forward"
            yield {**about, "check": check, "subject": subject, "serious": needs_node_names}


def _services(cluster: Cluster, esxi_hosts: Sequence[str]) -> dict[str, list[dict[str, Any]]]:
    def service(check: str, what: str, host: str, port: int) -> dict[str, Any]:
        return {"check": check, "what": what, "host": host, "port": port}

    platform = cluster.platform
    address, port = platform.options.get("address"), platform.options.get("port", PLATFORM_PORTS.get(platform.provider))
    api = [service("platform.reach", "the platform's API", address, port)] if address and port else []
    time = [service("time.server", "the NTP server", host, 123) for host in cluster.networks.ntp]
    proxies = [
        service("proxy.reach", "the proxy", *server) for server in (cluster.proxy.servers if cluster.proxy else ())
    ]
    mirrors = [service("network.mirror", "the mirror", *server) for server in cluster.mirrors]
    uploads = esxi_hosts if cluster.install_method == "ipi" else ()
    return {
        "node_services": [*time, *proxies, *mirrors, *(api if cluster.installer.platform == "vsphere" else ())],
        "installer_services": [*api, *(service("platform.reach", "the ESXi host", host, 443) for host in uploads)],
    }
