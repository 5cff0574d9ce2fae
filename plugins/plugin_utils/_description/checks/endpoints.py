"""Checks the IP addresses of the API and ingress."""

from __future__ import annotations

from collections.abc import Iterator

from ....module_utils._core.checks import input_addresses
from ....module_utils._core.findings import Finding
from ..._model.cluster import Cluster
from ..._provider_specs.registry import provider_spec, providers_of
from .addresses import manages_any


def vips_are_free(cluster: Cluster) -> Iterator[Finding]:
    """Report a VIP that is a node's or a gateway's IP address."""
    for vip in cluster.vips:
        owners = [node.name for node in cluster.nodes if vip in node.ips]
        if owners:
            yield input_addresses.VIP_OF_A_NODE.about(vip, node=owners[-1])
        elif vip in cluster.networks.gateways:
            yield input_addresses.VIP_OF_THE_GATEWAY.about(vip)


def vips_fit_together(cluster: Cluster) -> Iterator[Finding]:
    """Report VIPs that are equal, too few, too many, or in the wrong order."""
    if not cluster.vips:
        return
    endpoints = cluster.endpoints
    shared = [address for address in endpoints.api if address in endpoints.ingress]
    if shared:
        is_error = cluster.is_openshift or endpoints.managed_by != endpoints.ingress_managed_by
        check = input_addresses.VIP_SHARED if is_error else input_addresses.VIP_SHARED_WARNING
        yield check.about(shared)
    if cluster.is_openshift and "vips" in cluster.traits and not (endpoints.api and endpoints.ingress):
        yield input_addresses.ONLY_ONE_VIP.about("endpoints")
    for key, addresses in (("endpoints.api", endpoints.api), ("endpoints.ingress", endpoints.ingress)):
        families = [address.version for address in addresses if address in cluster.vips]
        if len(families) > len(set(families)):
            yield input_addresses.TWO_VIPS_OF_ONE_FAMILY.about(key)
        elif families and families[0] != cluster.families[0]:
            yield input_addresses.VIP_ORDER.about(key, family=cluster.families[0])


def public_addresses(cluster: Cluster) -> Iterator[Finding]:
    """Report a public address that cannot be allocated, or that is missing for ingress."""
    endpoints = cluster.endpoints
    can_allocate = provider_spec(cluster.sections["dhcp"]).assigns_addresses
    if "auto" in (endpoints.api_public, endpoints.ingress_public) and not can_allocate:
        able = [spec.name for spec in providers_of("dhcp") if spec.assigns_addresses]
        yield input_addresses.AUTO_NOT_SUPPORTED.about("endpoints", providers=able)
    if endpoints.api_public and not endpoints.ingress_public and cluster.has_ingress:
        yield input_addresses.NO_PUBLIC_INGRESS.about("endpoints.ingress_public")


def load_balancer_is_no_master(cluster: Cluster) -> Iterator[Finding]:
    """Report a load balancer that would need the API's port on a master's own IP address."""
    endpoints = cluster.endpoints
    if endpoints.managed_by != "load_balancer" or endpoints.api_port != cluster.facts.api_port:
        return
    needs_load_balancer = cluster.is_openshift and "bootstrap" in cluster.roles
    check = input_addresses.API_AT_A_MASTER if needs_load_balancer else input_addresses.API_AT_A_MASTER_WARNING
    for node in cluster.members:
        if node.role != "control_plane":
            continue
        shared = [address for address in node.ips if address in endpoints.api]
        if shared:
            yield check.about("endpoints.api", addresses=shared, node=node.name, port=endpoints.api_port)


def api_port(cluster: Cluster) -> Iterator[Finding]:
    """Report an API port that OpenShift cannot use."""
    if cluster.is_openshift and cluster.endpoints.api_port != cluster.facts.api_port:
        yield input_addresses.API_PORT_MOVED.about("endpoints.api_port", port=cluster.facts.api_port)


def are_known(cluster: Cluster) -> Iterator[Finding]:
    """Report an endpoint that has no IP address, and will not get a node's."""
    endpoints = cluster.endpoints

    def will_get_one(holder: str) -> bool:
        return holder == "node" and bool(cluster.members)

    missing = []
    if not endpoints.api and not will_get_one(endpoints.managed_by):
        missing.append("endpoints.api")
    needs_ingress = cluster.has_ingress or endpoints.ingress_managed_by != endpoints.managed_by
    if needs_ingress and not endpoints.ingress and not will_get_one(endpoints.ingress_managed_by):
        missing.append("endpoints.ingress")
    if missing:
        is_error = manages_any(cluster, "dns", "load_balancer")
        check = input_addresses.NO_ENDPOINT if is_error else input_addresses.NO_ENDPOINT_WARNING
        yield check.about(missing)
