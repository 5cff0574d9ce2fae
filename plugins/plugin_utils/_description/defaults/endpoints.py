"""Works out the IP addresses of the API and ingress, and what holds them."""

from __future__ import annotations

from dataclasses import replace

from ..._catalog.distributions import DISTRIBUTIONS, VIPS_BY_DEFAULT_ON
from ..._model.addresses import Address
from ..._model.cluster import Cluster
from ..._model.networks import Endpoints, Networks
from ..._provider_specs.registry import PLATFORMS, spec_of
from ..settings import MergedSettings

TOO_SMALL_FOR_DEFAULT_VIPS = 8  # IP addresses in a machine network


def assemble_endpoints(settings: MergedSettings, networks: Networks) -> Endpoints:
    """Return the section `endpoints`, with the platform's default VIPs where it has them."""
    get = settings.get
    has_default_vips = get("installer_platform") in VIPS_BY_DEFAULT_ON and get("endpoints.api") is None
    managed_by = get("endpoints.managed_by", "cluster" if has_default_vips else "load_balancer")
    ingress_managed_by = _own_ingress_holder(settings, networks) or managed_by
    api = _addresses("api", managed_by, settings, networks)
    return Endpoints(
        api=api,
        api_int=get("endpoints.api_int", api),
        ingress=_addresses("ingress", ingress_managed_by, settings, networks),
        api_public=get("endpoints.api_public"),
        ingress_public=get("endpoints.ingress_public"),
        managed_by=managed_by,
        ingress_managed_by=ingress_managed_by,
        api_port=get("endpoints.api_port", DISTRIBUTIONS[get("distribution", "openshift")].api_port),
    )


def _addresses(endpoint: str, holder: str, settings: MergedSettings, networks: Networks) -> tuple[Address, ...]:
    """Return the stated IP addresses of `api` or `ingress`, or else the platform's default of each IP version."""
    stated = settings.get(f"endpoints.{endpoint}")
    if stated:
        return tuple(dict.fromkeys(stated))
    vip_hosts = PLATFORMS[settings.get("platform.type", "none")].vip_hosts
    load_balancer = spec_of("load_balancer", settings.get("load_balancer.provider", "external"))
    is_needed = endpoint == "api" or settings.get("distribution", "openshift").startswith("openshift")
    has_default = holder == "cluster" or (load_balancer.makes_its_addresses and is_needed)
    if not vip_hosts or not has_default:
        return ()
    by_family: dict[int, Address] = {}
    for cidr in networks.machine_ranges:
        if cidr.num_addresses > TOO_SMALL_FOR_DEFAULT_VIPS:
            by_family.setdefault(cidr.version, cidr[vip_hosts[endpoint]])
    return tuple(by_family.values())


def _own_ingress_holder(settings: MergedSettings, networks: Networks) -> str | None:
    """Return what holds the ingress address, if that is known apart from what holds the API's."""
    addresses = settings.get("endpoints.ingress", ())
    is_in_service_pool = any(pool.holds(address) for pool in networks.service_pools for address in addresses)
    holder: str | None = settings.get("endpoints.ingress_managed_by", "cluster" if is_in_service_pool else None)
    return holder


def without_needless_load_balancer(cluster: Cluster, settings: MergedSettings) -> Cluster:
    """Put the API at a master's own IP address, unless the cluster needs more or the user asks for more."""
    ingress_holder = _own_ingress_holder(settings, cluster.networks)
    if not _api_can_be_at_a_master(cluster, settings, ingress_holder):
        return cluster
    endpoints = replace(cluster.endpoints, managed_by="node", ingress_managed_by=ingress_holder or "node")
    return at_first_master(replace(cluster, endpoints=endpoints))


def _api_can_be_at_a_master(cluster: Cluster, settings: MergedSettings, ingress_holder: str | None) -> bool:
    endpoints = cluster.endpoints
    stated = (*endpoints.api, *endpoints.api_int) if ingress_holder else endpoints.addresses
    node_addresses = {address for node in cluster.members for address in node.ips}
    if "bootstrap" in cluster.roles or not node_addresses.issuperset(stated):
        return False
    # A load balancer that is there for ingress says nothing about the API.
    has_load_balancer = settings.get("load_balancer.provider", "none") != "none" and ingress_holder != "load_balancer"
    if cluster.is_single_node or (cluster.count("control_plane") == 1 and not cluster.is_openshift):
        return bool(stated) or not (has_load_balancer or endpoints.managed_by == "cluster")
    if has_load_balancer or settings.get("endpoints.managed_by") or settings.get("load_balancer.sources"):
        return False
    return bool(cluster.members) and not settings.get("needs_load_balancer", cluster.facts.needs_balancer)


def at_first_master(cluster: Cluster) -> Cluster:
    """Give each endpoint that has no IP address those of the first master."""
    endpoints = cluster.endpoints
    masters_own = next((node.ips for node in cluster.members if node.role == "control_plane"), ())
    api = endpoints.api or masters_own
    ingress = endpoints.ingress
    if not ingress and cluster.distribution.startswith("openshift") and endpoints.ingress_managed_by == "node":
        ingress = masters_own
    return replace(cluster, endpoints=replace(endpoints, api=api, api_int=endpoints.api_int or api, ingress=ingress))
