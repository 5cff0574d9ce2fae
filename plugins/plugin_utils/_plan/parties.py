"""Resolves the words that stand for a flow's sources and destinations.

The catalogue and `extra_flows` use words such as `nodes`, `admin` or `etcd`. Each becomes roles, ranges or named
parties. A named party, such as `dns_server`, is a machine outside the cluster. It stays a name in the flows, and the
plan lists its addresses once.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from ipaddress import ip_network

from .._model.cluster import Cluster
from .._model.node import CLUSTER_ROLES
from .._provider_specs.registry import provider_spec
from .booting import boot_sources

EndsByWord = Mapping[str, tuple[str, ...]]


def plan_parties(cluster: Cluster) -> dict[str, tuple[str, ...]]:
    """Return the ranges or host names of each named party. They are empty where the input does not give them."""
    networks = cluster.networks
    proxies = cluster.proxy.servers if cluster.proxy else ()
    image_server = cluster.installer.image_server
    parties: dict[str, Iterable[object]] = {
        "load_balancer": _load_balancer_sources(cluster),
        "bgp_peer": map(ip_network, cluster.cni_options.get("bgp_peers", networks.gateways)),
        "dns_server": networks.nameservers,
        "ntp_server": networks.ntp,
        "dhcp_server": (),
        "boot_server": [source.host for source in boot_sources(cluster) if source.host],
        "proxy": [server.host for server in proxies],
        "mirror": [server.host for server in cluster.mirrors],
        "image_server": [image_server.host] if image_server else (),
        "registry": ("quay.io",) if cluster.is_openshift else (),
        "platform_api": [server.host for server in cluster.platform_apis if server.host],
        "installer": (),
        "esxi_hosts": (),
        "bmc": cluster.installer.bmcs,
        "nfs_server": (),
    }
    return {name: unique(map(str, addresses)) for name, addresses in parties.items()}


def _load_balancer_sources(cluster: Cluster) -> Iterable[object]:
    """Return the ranges from which the load balancer connects to the nodes."""
    section = cluster.sections["load_balancer"]
    if section.options.get("sources"):
        return tuple(section.options["sources"])
    if not cluster.has_load_balancer:
        return ()
    if provider_spec(section).makes_its_addresses:
        return cluster.networks.machine_ranges
    # In a family in which its hosts have no known IP address, it is taken to connect from those that it listens on.
    own = cluster.load_balancer_addresses
    known_families = {address.version for address in own}
    listening = [ip for ip in cluster.endpoints.held_by("load_balancer") if ip.version not in known_families]
    return [ip_network(address) for address in (*own, *listening)]


def ends_by_word(cluster: Cluster) -> EndsByWord:
    """Return the roles, ranges and named parties that each word stands for in this cluster."""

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


def unique(names: Iterable[str]) -> tuple[str, ...]:
    """Return the names in their order, without repeats."""
    return tuple(dict.fromkeys(names))
