"""Plans the flows: those of the catalogue that apply to a cluster, and those that follow from its description."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace

from ...module_utils._core.addresses import of_family
from ...module_utils._core.findings import Finding
from .._catalog.flows import OVERLAY, TABLES, CatalogFlow
from .._model.addresses import Server
from .._model.cluster import Cluster
from .._model.plan import Flow, PlannedListener
from .._provider_specs.registry import platform_spec, provider_spec
from .booting import boot_sources
from .extra_flows import extra_flows
from .parties import EndsByWord, ends_by_word, unique
from .sources import ranges_of_unlisted_nodes, senders_to

IGNITION_PORT = 22623
# By IP version: the DHCP server's port, and the source of a client that has no IP address yet.
DHCP_SERVICE = {4: (67, "0.0.0.0/32"), 6: (547, "fe80::/10")}


def plan_flows(cluster: Cluster, listeners: Collection[PlannedListener], findings: list[Finding]) -> tuple[Flow, ...]:
    """Return every flow of the cluster. Add an error to `findings` for each of `extra_flows` that cannot be used."""
    words = ends_by_word(cluster)
    flows = list(_from_catalog(cluster, words))
    ssh_flows = [flow for flow in flows if flow.service == "tcp/22"]
    for ssh in ssh_flows:
        flows += [replace(ssh, ports=(port, port)) for port in cluster.ssh_ports]
    extra = extra_flows(cluster, words, listeners, findings)
    flows += _to_our_dns_server(cluster, words, extra)
    flows += _to_services_on_nodes(cluster, listeners, [*flows, *extra], words)
    flows += _outbound(cluster)
    flows += extra
    return _distinct(flows)


def to_verify(flows: Iterable[Flow]) -> list[Flow]:
    """Return the flows that must be open. Of a port range that the documentation lists, that is the part in use."""
    needed: list[Flow] = []
    for flow in flows:
        needed += flow.in_use or (flow,)
    return needed


def condition_holds(when: str, traits: Collection[str]) -> bool:
    """Return True if the cluster has each trait that a condition of the catalogue names, and none that it negates."""
    for word in when.split():
        is_wanted = not word.startswith("!")
        if (word.lstrip("!") in traits) != is_wanted:
            return False
    return True


def _distinct(flows: Iterable[Flow]) -> tuple[Flow, ...]:
    """Drop the flows that lack an end, and the repeats. A needed flow replaces an optional one that is the same."""
    by_traffic: dict[object, Flow] = {}
    for flow in flows:
        if not flow.sources or not flow.destinations:
            continue
        traffic = (flow.protocol, flow.ports, flow.sources, flow.destinations)
        earlier = by_traffic.get(traffic)
        if earlier is None or (earlier.is_optional and not flow.is_optional):
            by_traffic[traffic] = flow
    return tuple(by_traffic.values())


def _from_catalog(cluster: Cluster, words: EndsByWord) -> Iterator[Flow]:
    for table in TABLES:
        if table.trait not in cluster.traits:
            continue
        for row in table.flows:
            if condition_holds(row.when, cluster.traits) and cluster.may_run(None, row.until):
                yield _resolve(row, cluster, words)


def _resolve(row: CatalogFlow, cluster: Cluster, words: EndsByWord) -> Flow:
    """Return a row of the catalogue with this cluster's ports, sources and destinations."""
    protocol, ports = _protocol_and_ports(row, cluster)
    senders, receivers = row.senders.split(), row.receivers.split()
    sources, destinations = _ends(senders, words), _ends(receivers, words)
    is_from_nodes = "nodes" in senders or "machines" in senders
    is_to_nodes = set(destinations) <= set(cluster.roles)
    is_to_load_balancer = receivers == ["load_balancer"]

    # Without NAT, a pod may connect to whatever any node may. Ignition holds secrets, so it is the exception.
    is_open_to_pods = is_from_nodes and (is_to_nodes or is_to_load_balancer) and ports and ports[0] != IGNITION_PORT
    if is_open_to_pods and "routed" in cluster.traits:
        sources += words["pods"]
    # A load balancer knows nodes only by IP address, so a role does not cover those that are not listed.
    if is_from_nodes and is_to_load_balancer:
        sources += tuple(map(str, ranges_of_unlisted_nodes(cluster)))

    in_use = tuple(_resolve(part, cluster, words) for part in row.in_use)
    return Flow(protocol, ports, unique(sources), destinations, row.reason, row.is_optional, in_use)


def _protocol_and_ports(row: CatalogFlow, cluster: Cluster) -> tuple[str, tuple[int, int] | None]:
    """Parse a row's service, and move the tunnel's or the API's port to where the description has it."""
    protocol, __, port_range = row.service.partition("/")
    first, __, last = port_range.partition("-")
    ports = (int(first), int(last or first)) if port_range else None
    tunnel_port = cluster.cni_options.get("tunnel_port")
    if tunnel_port and row.reason == OVERLAY and protocol == "udp":
        ports = (tunnel_port, tunnel_port)
    if ports == (cluster.facts.api_port, cluster.facts.api_port):
        ports = (cluster.endpoints.api_port, cluster.endpoints.api_port)
    return protocol, ports


def _ends(names: Iterable[str], words: EndsByWord) -> tuple[str, ...]:
    ends: list[str] = []
    for name in names:
        ends += words[name]
    return unique(ends)


def _dns_users(cluster: Cluster, words: EndsByWord) -> tuple[str, ...]:
    """Return the ranges that may use a DNS server that we run. Public ingress does not make it an open resolver."""
    machine = map(str, cluster.networks.machine_ranges)
    clients = (cidr for cidr in words["clients"] if not cidr.endswith("/0"))
    pods = words["pods"] if "routed" in cluster.traits else ()
    return unique((*machine, *clients, *pods))


def _to_our_dns_server(cluster: Cluster, words: EndsByWord, extra: Collection[Flow]) -> Iterator[Flow]:
    """Yield the flows to a DNS server that we run. It has one list of clients, so either protocol allows both."""
    section = cluster.sections["dns"]
    if not section.is_ours or not provider_spec(section).takes_host:
        return
    added = (*senders_to("dns_server", "udp", 53, extra), *senders_to("dns_server", "tcp", 53, extra))
    users = unique((*_dns_users(cluster, words), *added))
    reason = "other users of the cluster's DNS server"
    for protocol in ("udp", "tcp"):
        yield Flow(protocol, (53, 53), users, ("dns_server",), reason, is_optional=True)


def _to_services_on_nodes(
    cluster: Cluster, listeners: Iterable[PlannedListener], flows: Collection[Flow], words: EndsByWord
) -> Iterator[Flow]:
    """Yield the flows to each service that runs on a node, so that the node's firewall does not block it.

    Firewalls store these reasons with their rules, so a change of wording would rewrite those rules.
    """
    dns_roles = _roles_hosting("dns", cluster)
    for protocol in ("udp", "tcp"):
        users = unique((*_dns_users(cluster, words), *senders_to("dns_server", protocol, 53, flows)))
        yield Flow(protocol, (53, 53), users, dns_roles, "the name server on a node")

    machine = tuple(map(str, cluster.networks.machine_ranges))
    for family in cluster.families:
        port, without_address = DHCP_SERVICE[family]
        senders = (*of_family(machine, family), without_address)
        yield Flow("udp", (port, port), senders, _roles_hosting("dhcp", cluster), "the DHCP server on a node")

    load_balancer_roles = _roles_hosting("load_balancer", cluster)
    for listener in listeners:
        senders = senders_to("load_balancer", "tcp", listener.port, flows)
        yield Flow("tcp", (listener.port, listener.port), senders, load_balancer_roles, "the load balancer on a node")
    if len(cluster.sections["load_balancer"].hosts) > 1 and cluster.has_load_balancer:
        yield Flow("vrrp", None, ("load_balancer",), load_balancer_roles, "the load balancers' election")


def _roles_hosting(section_name: str, cluster: Cluster) -> tuple[str, ...]:
    """Return the roles of the nodes that are also the hosts of a section's service."""
    section = cluster.sections[section_name]
    if section.provider == "none" or not provider_spec(section).takes_host:
        return ()
    addresses = set(section.addresses)
    hosts = [node for node in cluster.members if node.host in section.hosts or addresses.intersection(node.ips)]
    return unique(node.role for node in hosts)


def _outbound(cluster: Cluster) -> Iterator[Flow]:
    """Yield the flows to servers outside the cluster whose ports come from the description."""
    for source in boot_sources(cluster):
        party = "boot_server" if source.host else "dhcp_server"
        reason = "boot files" if source.protocol == "tcp" else "boot files by TFTP, which answers from other ports"
        yield Flow(source.protocol, (source.port, source.port), cluster.roles, (party,), reason)
    if cluster.proxy:
        yield from _to_servers(cluster.roles, "proxy", cluster.proxy.servers, "the cluster's proxy")
    yield from _to_servers(cluster.roles, "mirror", cluster.mirrors, "image downloads")
    if cluster.installer.image_server:
        yield from _to_servers(("installer",), "image_server", [cluster.installer.image_server], "the CoreOS image")

    platform = platform_spec(cluster)
    if platform.api_port:
        is_integrated = platform.nodes_call_api and cluster.installer.platform != "none"
        senders = ("installer", *cluster.roles) if is_integrated else ("installer",)
        yield from _to_servers(senders, "platform_api", cluster.platform_apis, "the platform's API")
    elif platform.nodes_call_api:
        reason = "the cloud's APIs, on the ports in its catalogue"
        yield Flow("tcp", None, ("installer", *cluster.roles), ("platform_api",), reason)


def _to_servers(senders: tuple[str, ...], party: str, servers: Iterable[Server], reason: str) -> list[Flow]:
    return [Flow("tcp", (server.port, server.port), senders, (party,), reason) for server in servers]
