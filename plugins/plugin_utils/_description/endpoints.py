"""Works out where the API and ingress answer, and who holds those addresses."""

from __future__ import annotations

from dataclasses import replace

from .._catalog.distributions import DISTRIBUTIONS, VIPS_BY_DEFAULT_ON
from .._provider_specs.registry import PLATFORMS, spec_of
from .model import Cluster, Endpoints, Networks
from .settings import Settings
from .values import Address


def assemble_endpoints(settings: Settings, networks: Networks) -> Endpoints:
    get = settings.get
    has_vips = get("installer_platform") in VIPS_BY_DEFAULT_ON and get("endpoints.api") is None
    managed_by = get("endpoints.managed_by", "cluster" if has_vips else "load_balancer")
    ingress_managed_by = _ingress_holder(settings, networks) or managed_by
    vip_hosts = PLATFORMS[get("platform.type", "none")].vip_hosts
    balancer = spec_of("load_balancer", get("load_balancer.provider", "external"))

    def addresses(name: str, holder: str) -> tuple[Address, ...]:
        usual: tuple[Address, ...] = ()
        is_needed = name == "api" or get("distribution", "openshift").startswith("openshift")
        if vip_hosts and (holder == "cluster" or (balancer.makes_its_addresses and is_needed)):
            first = {cidr.version: cidr for cidr in reversed(networks.machine_ranges) if cidr.num_addresses > 8}
            usual = tuple(cidr[vip_hosts[name]] for cidr in networks.machine_ranges if cidr in first.values())
        return tuple(dict.fromkeys(get(f"endpoints.{name}") or usual))

    api = addresses("api", managed_by)
    return Endpoints(
        api=api,
        api_int=get("endpoints.api_int", api),
        ingress=addresses("ingress", ingress_managed_by),
        api_public=get("endpoints.api_public"),
        ingress_public=get("endpoints.ingress_public"),
        managed_by=managed_by,
        ingress_managed_by=ingress_managed_by,
        api_port=get("endpoints.api_port", DISTRIBUTIONS[get("distribution", "openshift")].api_port),
    )


def _ingress_holder(settings: Settings, networks: Networks) -> str | None:
    """Where that is known apart from the API's."""
    is_pooled = any(pool.holds(ip) for pool in networks.service_pools for ip in settings.get("endpoints.ingress", ()))
    holder: str | None = settings.get("endpoints.ingress_managed_by", "cluster" if is_pooled else None)
    return holder


def without_needless_balancer(cluster: Cluster, settings: Settings) -> Cluster:
    """The API answers at a master's own address, unless the cluster needs more or the user asks for it."""
    ends, ingress_holder = cluster.endpoints, _ingress_holder(settings, cluster.networks)
    addresses = (*ends.api, *ends.api_int) if ingress_holder else ends.addresses
    own = {address for node in cluster.members for address in node.ips}
    has_balancer = settings.get("load_balancer.provider", "none") != "none" and ingress_holder != "load_balancer"
    if "bootstrap" in cluster.roles or not own.issuperset(addresses):
        return cluster
    if cluster.is_single_node or (cluster.count("control_plane") == 1 and not cluster.is_openshift):
        is_needless = bool(addresses) or not (has_balancer or ends.managed_by == "cluster")
    else:
        is_asked_for = has_balancer or settings.get("endpoints.managed_by") or settings.get("load_balancer.sources")
        is_needed = settings.get("needs_balancer", cluster.facts.needs_balancer)
        is_needless = bool(cluster.members) and not is_needed and not is_asked_for
    if not is_needless:
        return cluster
    direct = replace(ends, managed_by="node", ingress_managed_by=ingress_holder or "node")
    return at_first_master(replace(cluster, endpoints=direct))


def at_first_master(cluster: Cluster) -> Cluster:
    ends = cluster.endpoints
    own = next((node.ips for node in cluster.members if node.role == "control_plane"), ())
    api = ends.api or own
    serves_ingress = cluster.distribution.startswith("openshift") and ends.ingress_managed_by == "node"
    ingress = ends.ingress or (own if serves_ingress else ())
    return replace(cluster, endpoints=replace(ends, api=api, api_int=ends.api_int or api, ingress=ingress))
