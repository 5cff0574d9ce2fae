"""Picks the catalogue's flows that this cluster needs, and names their ends."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import replace
from ipaddress import ip_network

from ...module_utils._core.addresses import of_family
from ...module_utils._core.findings import Finding, fault
from .._catalog.flows import OVERLAY, TABLES, Need
from .._description import values
from .._description.model import CLUSTER_ROLES, Cluster, ExtraFlow
from .._description.schema import ROLE_ALIASES
from .._description.tree import Place, text
from .._description.values import Server
from .booting import boot_sources
from .model import Flow, Listener
from .sources import ranges_of_unlisted_nodes, senders_to


def plan_parties(cluster: Cluster) -> dict[str, tuple[str, ...]]:
    """Empty where the input does not say who that is."""
    networks = cluster.networks
    parties: dict[str, Iterable[object]] = {
        "load_balancer": _balancer_sources(cluster),
        "bgp_peer": map(ip_network, cluster.cni_options.get("bgp_peers", networks.gateways)),
        "dns_server": networks.nameservers,
        "ntp_server": networks.ntp,
        "dhcp_server": (),
        "boot_server": (source.host for source in boot_sources(cluster) if source.host),
        "proxy": (server.host for server in (cluster.proxy.servers if cluster.proxy else ())),
        "mirror": (server.host for server in cluster.mirrors),
        "image_server": (server.host for server in (cluster.installer.image_server,) if server),
        "registry": ("quay.io",) if cluster.is_openshift else (),
        "platform_api": (server.host for server in cluster.platform_apis if server.host),
        "installer": (),
        "esxi_hosts": (),
        "bmc": cluster.installer.bmcs,
        "nfs_server": (),
    }
    return {name: tuple(dict.fromkeys(map(str, found))) for name, found in parties.items()}


def _balancer_sources(cluster: Cluster) -> Iterable[object]:
    if stated := cluster.sections["load_balancer"].options.get("sources"):
        return tuple(stated)
    if not cluster.has_balancer:
        return ()
    if cluster.sections["load_balancer"].descriptor.makes_its_addresses:
        return cluster.networks.machine_ranges
    known, held = cluster.balancer_addresses, cluster.endpoints.held_by("load_balancer")
    rest = [ip for ip in held if ip.version not in {address.version for address in known}]
    return [ip_network(address) for address in (*known, *rest)]


def plan_flows(cluster: Cluster, listeners: Iterable[Listener], findings: list[Finding]) -> tuple[Flow, ...]:
    words = _words(cluster)
    needs = [need for table in TABLES if table.trait in cluster.traits for need in table.needs]
    flows = [_flow(need, cluster, words) for need in needs if _applies(need, cluster)]
    for ssh in [flow for flow in flows if flow.service == "tcp/22"]:
        flows += [replace(ssh, ports=(port, port)) for port in cluster.ssh_ports]
    extra = [flow for entry in cluster.extra_flows for flow in _extra(entry, words, findings)]
    flows += _to_our_dns_server(cluster, words, extra)
    flows += _to_services_on_nodes(cluster, listeners, [*flows, *extra], words)
    flows += _outbound(cluster)
    flows += extra
    distinct: dict[object, Flow] = {}
    for flow in (flow for flow in flows if flow.sources and flow.destinations):
        traffic = (flow.protocol, flow.ports, flow.sources, flow.destinations)
        if traffic not in distinct or (distinct[traffic].is_optional and not flow.is_optional):
            distinct[traffic] = flow
    return tuple(distinct.values())


def holds(when: str, traits: Collection[str]) -> bool:
    return all((word.lstrip("!") in traits) != word.startswith("!") for word in when.split())


def _applies(need: Need, cluster: Cluster) -> bool:
    return holds(need.when, cluster.traits) and cluster.may_run(None, need.until)


def _words(cluster: Cluster) -> dict[str, tuple[str, ...]]:
    """What each of the catalogue's senders and receivers stands for here."""

    def present(*roles: str) -> tuple[str, ...]:
        return tuple(role for role in cluster.roles if role in roles)

    networks = cluster.networks
    admin = tuple(map(str, networks.machine_ranges if networks.admin is None else networks.admin))
    api_vips = (*cluster.endpoints.api, *cluster.endpoints.api_int) if "vips" in cluster.traits else ()
    pools = tuple(map(str, networks.service_pool_ranges))
    return {
        **{name: (name,) for name in plan_parties(cluster)},
        **{role: present(role) for role in CLUSTER_ROLES},
        "machines": cluster.roles,
        "nodes": cluster.node_roles,
        "api_servers": present("bootstrap", "control_plane"),
        "etcd": cluster.etcd_roles,
        "routers": cluster.router_roles,
        "admin": admin,
        "clients": (*admin, *map(str, networks.clients)),
        "balancer": ("load_balancer",) if "balancer" in cluster.traits else (),
        "ingress_balancer": ("load_balancer",) if "ingress-balancer" in cluster.traits else (),
        "service_pools": (*cluster.node_roles, *pools) if pools else (),
        "api_vip": tuple(str(ip_network(vip)) for vip in api_vips),
        "pods": tuple(map(str, networks.pod_ranges)),
        "services": tuple(map(str, networks.service)),
    }


def _flow(need: Need, cluster: Cluster, words: Mapping[str, tuple[str, ...]]) -> Flow:
    def ends(names: list[str]) -> tuple[str, ...]:
        return tuple(dict.fromkeys(end for name in names for end in words[name]))

    protocol, __, span = need.service.partition("/")
    first, __, last = span.partition("-")
    ports = (int(first), int(last or first)) if span else None
    if need.reason == OVERLAY and protocol == "udp" and (moved := cluster.cni_options.get("tunnel_port")):
        ports = (moved, moved)
    if ports == (cluster.facts.api_port,) * 2:
        ports = (cluster.endpoints.api_port,) * 2
    senders, receivers = need.senders.split(), need.receivers.split()
    # Without NAT, what any node may call a pod may call too. Ignition holds secrets, so not that.
    to_nodes = set(ends(receivers)) <= set(cluster.roles)
    to_load_balancer = receivers == ["load_balancer"]
    from_nodes = "nodes" in senders or "machines" in senders
    if "routed" in cluster.traits and from_nodes and (to_nodes or to_load_balancer) and ports and ports[0] != 22623:
        senders.append("pods")
    sources = ends(senders)
    if from_nodes and to_load_balancer:
        # A load balancer knows nodes only by address, so a role does not cover those that are not listed.
        sources = tuple(dict.fromkeys((*sources, *map(str, ranges_of_unlisted_nodes(cluster)))))
    in_use = tuple(_flow(part, cluster, words) for part in need.in_use)
    return Flow(protocol, ports, sources, ends(receivers), need.reason, need.is_optional, in_use)


def to_verify(flows: Iterable[Flow]) -> list[Flow]:
    """Of a range that the documentation lists, only what is in use must be open."""
    return [part for flow in flows for part in flow.in_use or (flow,)]


def _dns_users(cluster: Cluster, words: Mapping[str, tuple[str, ...]]) -> tuple[str, ...]:
    """Return the ranges that may use a DNS server that we run. Public ingress does not make it an open resolver."""
    machine = map(str, cluster.networks.machine_ranges)
    clients = (cidr for cidr in words["clients"] if not cidr.endswith("/0"))
    pods = words["pods"] if "routed" in cluster.traits else ()
    return tuple(dict.fromkeys((*machine, *clients, *pods)))


def _to_our_dns_server(
    cluster: Cluster, words: Mapping[str, tuple[str, ...]], extra: Collection[Flow]
) -> Iterator[Flow]:
    """Yield the flows to a DNS server that we run. It has one list of clients, so either protocol allows both."""
    section = cluster.sections["dns"]
    if section.is_ours and "host" in section.descriptor.takes:
        added = (*senders_to("dns_server", "udp", 53, extra), *senders_to("dns_server", "tcp", 53, extra))
        users, reason = (
            tuple(dict.fromkeys((*_dns_users(cluster, words), *added))),
            "other users of the cluster's DNS server",
        )
        for protocol in ("udp", "tcp"):
            yield Flow(protocol, (53, 53), users, ("dns_server",), reason, is_optional=True)


def _to_services_on_nodes(
    cluster: Cluster, listeners: Iterable[Listener], flows: Collection[Flow], words: Mapping[str, tuple[str, ...]]
) -> Iterator[Flow]:
    """A node that is also a services host must not filter those services away."""

    def roles_hosting(name: str) -> tuple[str, ...]:
        section = cluster.sections[name]
        hosts = [
            node for node in cluster.members if node.host in section.hosts or set(node.ips) & set(section.addresses)
        ]
        is_served = section.provider != "none" and "host" in section.descriptor.takes
        return tuple(dict.fromkeys(node.role for node in hosts)) if is_served else ()

    machine = tuple(map(str, cluster.networks.machine_ranges))
    for protocol in ("udp", "tcp"):
        users = tuple(dict.fromkeys((*_dns_users(cluster, words), *senders_to("dns_server", protocol, 53, flows))))
        yield Flow(protocol, (53, 53), users, roles_hosting("dns"), "the name server on a node")
    for family in cluster.families:
        port, without_address = (67, "0.0.0.0/32") if family == 4 else (547, "fe80::/10")
        senders = (*of_family(machine, family), without_address)
        yield Flow("udp", (port, port), senders, roles_hosting("dhcp"), "the DHCP server on a node")
    balancers = roles_hosting("load_balancer")
    for listener in listeners:
        ports = (listener.port, listener.port)
        senders = senders_to("load_balancer", "tcp", listener.port, flows)
        yield Flow("tcp", ports, senders, balancers, "the load balancer on a node")
    if len(cluster.sections["load_balancer"].hosts) > 1:
        peers = ("load_balancer",) if cluster.has_balancer else ()
        yield Flow("vrrp", None, peers, balancers, "the load balancers' election")


def _outbound(cluster: Cluster) -> Iterator[Flow]:
    """Flows whose port comes from the input."""

    def to(party: str, servers: Iterable[Server | None], reason: str, *senders: str) -> Iterator[Flow]:
        return (Flow("tcp", (server.port, server.port), senders, (party,), reason) for server in servers if server)

    platform = cluster.platform_facts
    for source in boot_sources(cluster):
        party = "boot_server" if source.host else "dhcp_server"
        reason = "boot files" if source.protocol == "tcp" else "boot files by TFTP, which answers from other ports"
        yield Flow(source.protocol, (source.port, source.port), cluster.roles, (party,), reason)
    yield from to("proxy", cluster.proxy.servers if cluster.proxy else (), "the cluster's proxy", *cluster.roles)
    yield from to("mirror", cluster.mirrors, "image downloads", *cluster.roles)
    yield from to("image_server", [cluster.installer.image_server], "the CoreOS image", "installer")
    if platform.api_port:
        integrated = cluster.roles if platform.nodes_call_api and cluster.installer.platform != "none" else ()
        yield from to("platform_api", cluster.platform_apis, "the platform's API", "installer", *integrated)
    elif platform.nodes_call_api:
        reason = "the cloud's APIs, on the ports in its catalogue"
        yield Flow("tcp", None, ("installer", *cluster.roles), ("platform_api",), reason)


def _extra(entry: ExtraFlow, words: Mapping[str, tuple[str, ...]], findings: list[Finding]) -> list[Flow]:
    def ends(names: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(dict.fromkeys(end for name in names for end in _end(name, entry.place, words)))

    protocol, ports = entry.protocol, entry.ports
    try:
        if bool(ports) != (protocol in ("tcp", "udp", "sctp")):
            raise values.Invalid("tcp, udp and sctp need `ports`, and other protocols have none", "correct `ports`")
        sources, destinations = ends(entry.sources), ends(entry.destinations)
        return [Flow(protocol, span, sources, destinations, entry.reason) for span in ports or [None]]
    except values.Invalid as error:
        findings.append(fault(error.check, entry.place, error.message, error.fix))
        return []


def _end(name: str, place: Place, words: Mapping[str, tuple[str, ...]]) -> tuple[str, ...]:
    word = {**ROLE_ALIASES, "all_nodes": "machines", "all": "machines"}.get(name.lower(), name.lower())
    if word in words:
        return words[word]
    if "." in word or ":" in word:
        return (str(values.source_range(text(word, place))),)
    close = values.suggestion(word, words)
    fix = f"did you mean `{close}`?" if close else "use a role, `nodes`, `admin`, `clients`, `load_balancer` or a range"
    raise values.Invalid("a source or destination is not a role, a range or a named party", fix)
