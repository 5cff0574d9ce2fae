"""Checks that the described IP addresses lie in the machine network, and outside the DHCP pool."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from ....module_utils._core.checks import input_addresses, input_nodes
from ....module_utils._core.findings import Check, Finding
from ..._catalog.distributions import VIPS_MAY_STRAY_ON
from ..._model.addresses import Address, Network, Span
from ..._model.cluster import Cluster
from ..._model.networks import Networks

NamedAddress = tuple[str, Address]


def manages_any(cluster: Cluster, *sections: str) -> bool:
    """Return True if this collection does the work of any of these sections."""
    return any(cluster.sections[name].is_ours for name in sections)


def announces_by_bgp(cluster: Cluster) -> bool:
    """Return True if the nodes announce the IP addresses that they hold by BGP, so those may lie in any network."""
    has_openshifts_vips = cluster.is_openshift and "vips" in cluster.traits
    return not cluster.features.isdisjoint(("bgp", "metallb-bgp")) and not has_openshifts_vips


def _installer_allows_outside_vips(cluster: Cluster) -> bool:
    return cluster.installer.platform in VIPS_MAY_STRAY_ON and cluster.install_method == "ipi" and not cluster.proxy


def machine_network_is_known(cluster: Cluster) -> Iterator[Finding]:
    """Report a machine network that no input gives, unless the installer's default holds every IP address."""
    networks = cluster.networks
    is_needed = manages_any(cluster, "security_groups", "dhcp", "load_balancer")
    if not networks.machine:
        is_error = is_needed or not any(node.static for node in cluster.nodes)
        check = input_addresses.NO_MACHINE_NETWORK if is_error else input_addresses.NO_MACHINE_NETWORK_WARNING
        yield check.about("networks.machine")
    elif "networks.machine" in cluster.defaulted:
        yield from _outside_the_default(cluster, is_needed)


def _outside_the_default(cluster: Cluster, is_needed: bool) -> Iterator[Finding]:
    networks = cluster.networks
    nodes = [node.name for node in cluster.members if not all(map(networks.holding, node.ips))]
    vips = []
    if not _installer_allows_outside_vips(cluster):
        vips = [str(vip) for vip in cluster.vips if not networks.holding(vip)]
    if nodes or vips:
        is_error = is_needed or bool(vips)
        check = input_addresses.DEFAULT_MACHINE_NETWORK if is_error else input_addresses.DEFAULT_MACHINE_NETWORK_WARNING
        yield check.about("networks.machine", default=networks.machine[0].cidr, outside=nodes + vips)


def on_the_machine_network(cluster: Cluster) -> Iterator[Finding]:
    """Report each node, gateway and VIP whose IP address is not one that a host in the machine network can have."""
    networks = cluster.networks
    if not networks.machine or "networks.machine" in cluster.defaulted:
        return
    members = [(node.name, ip) for node in cluster.members for ip in node.ips]
    yield from _placed(members, networks, input_addresses.NODE_OUTSIDE, input_addresses.NODE_NOT_A_HOST)

    others: list[NamedAddress] = []
    for node in cluster.nodes:
        if node.role == "other":  # without a MAC it only gets DNS records, and may be anywhere
            others += [(node.name, ip) for ip in node.ips if node.mac or networks.holding(ip)]
    yield from _placed(others, networks, input_addresses.NODE_OUTSIDE_WARNING, input_addresses.NODE_NOT_A_HOST)

    gateways = [("gateway", ip) for ip in networks.gateways if not ip.is_link_local]
    yield from _placed(gateways, networks, input_addresses.GATEWAY_OUTSIDE, input_addresses.GATEWAY_NOT_A_HOST)

    if not announces_by_bgp(cluster):
        is_allowed = _installer_allows_outside_vips(cluster)
        check = input_addresses.VIP_OUTSIDE_WARNING if is_allowed else input_addresses.VIP_OUTSIDE
        yield from _placed([("VIP", ip) for ip in cluster.vips], networks, check, input_addresses.VIP_NOT_A_HOST)

    if cluster.rendezvous_ip:
        rendezvous = [("rendezvousIP", cluster.rendezvous_ip)]
        yield from _placed(
            rendezvous, networks, input_addresses.RENDEZVOUS_OUTSIDE, input_addresses.RENDEZVOUS_NOT_A_HOST
        )


def _placed(
    addresses: Sequence[NamedAddress], networks: Networks, if_outside: Check, if_not_a_host: Check
) -> Iterator[Finding]:
    outside = []
    for name, address in addresses:
        network = networks.holding(address)
        if network is None:
            outside.append((name, address))
        elif _is_network_or_broadcast(address, network.cidr):
            yield if_not_a_host.about(name, address=address, network=network.cidr)
    if outside:
        names = [name for name, __ in outside]
        yield if_outside.about(names, addresses=[address for __, address in outside], ranges=networks.machine_ranges)


def _is_network_or_broadcast(address: Address, cidr: Network) -> bool:
    if cidr.num_addresses <= 2:  # a point-to-point link has neither
        return False
    return address == cidr.network_address or (address.version == 4 and address == cidr.broadcast_address)


def gateway_is_no_node(cluster: Cluster) -> Iterator[Finding]:
    """Report a member of the cluster that has a gateway's IP address."""
    for gateway in cluster.networks.gateways:
        owners = [node.name for node in cluster.members if gateway in node.ips]
        if owners:
            yield input_nodes.HAS_GATEWAY_ADDRESS.about(owners[0], address=gateway)


def dhcp_pools(cluster: Cluster) -> Iterator[Finding]:
    """Report a dynamic pool that is not valid, or that holds a fixed IP address."""
    open_pool = cluster.sections["dhcp"].options.get("pool")
    if open_pool:
        yield from _check_pool(cluster, open_pool, input_addresses.POOL_INVALID, input_addresses.IN_OPEN_POOL)
    closed_pool = cluster.installer.closed_pool
    if closed_pool:
        yield from _check_pool(
            cluster, closed_pool, input_addresses.POOL_INVALID_WARNING, input_addresses.IN_CLOSED_POOL
        )


def _check_pool(cluster: Cluster, ends: Sequence[Address], if_invalid: Check, if_in_use: Check) -> Iterator[Finding]:
    first, last = ends[0], ends[-1]
    network = cluster.networks.holding(first)
    if len(ends) != 2 or not network or last not in network.cidr or int(first) > int(last):
        yield if_invalid.about("dhcp.pool")
        return
    fixed = [(node.name, ip) for node in cluster.nodes for ip in node.ips]
    fixed += [(str(ip), ip) for ip in (*cluster.endpoints.addresses, *cluster.networks.gateways)]
    inside = [name for name, ip in fixed if Span(first, last).holds(ip)]
    if inside:
        yield if_in_use.about(inside, pool=f"{first}-{last}")
