"""Checks the nodes' names, addresses, roles and number."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence

from ....module_utils._core.checks import input_nodes
from ....module_utils._core.findings import Finding
from ..._model.cluster import Cluster
from ..._model.node import Node
from ..._provider_specs.registry import platform_spec, provider_spec
from ..values import as_address, is_domain
from .addresses import manages_any

MAX_HOST_NAME = 63


def names(cluster: Cluster) -> Iterator[Finding]:
    """Report a name that a node cannot have."""
    endpoint_names = {f"{label}.{cluster.domain}" for label in ("api", "api-int", "apps")}
    for node in cluster.nodes:
        if len(node.name) > MAX_HOST_NAME:
            yield input_nodes.NAME_TOO_LONG.about(node.name, limit=MAX_HOST_NAME)
        elif not is_domain(node.fqdn) or as_address(node.name):
            yield input_nodes.NAME_INVALID.about(node.name)
        elif node.name.split(".")[0].rstrip("46") == "localhost":
            yield input_nodes.NAME_IS_LOCALHOST.about(node.name)
        elif node.fqdn in endpoint_names or node.fqdn.endswith(f".apps.{cluster.domain}"):
            yield input_nodes.NAME_IS_AN_ENDPOINT.about(node.name, fqdn=node.fqdn)
    too_long = [node.name for node in cluster.members if len(node.name) <= MAX_HOST_NAME < len(node.fqdn)]
    if too_long:
        yield input_nodes.FULL_NAME_TOO_LONG.about(too_long, limit=MAX_HOST_NAME)


def duplicates(cluster: Cluster) -> Iterator[Finding]:
    """Report a value that several nodes have, and a node with two addresses of one IP version."""
    names_by_value: dict[tuple[str, object], list[str]] = defaultdict(list)
    for node in cluster.nodes:
        for key_and_value in _unique_values(node):
            names_by_value[key_and_value].append(node.name)
        if len(node.ips) > len({ip.version for ip in node.ips}):
            yield input_nodes.TWO_ADDRESSES_OF_ONE_FAMILY.about(node.name)
    for (key, value), sharing in names_by_value.items():
        if len(sharing) > 1:
            yield input_nodes.DUPLICATE.about(sharing, key=key, value=value)


def _unique_values(node: Node) -> list[tuple[str, object]]:
    """Return the keys and values of a node that no other node may have."""
    values: list[tuple[str, object]] = [("name", node.fqdn)]
    if node.port:
        values.append(("port", node.port))
    if node.host != node.name:
        values.append(("host", node.host))
    values += [("ip", ip) for ip in node.ips]
    values += [("mac", mac) for mac in _macs_of(node)]
    return list(dict.fromkeys(values))


def _macs_of(node: Node) -> list[str]:
    return [mac for mac in (node.mac, *node.other_macs) if mac]


def macs(cluster: Cluster) -> Iterator[Finding]:
    """Report a MAC that no NIC can have."""
    multicast = []
    for node in cluster.nodes:
        for mac in _macs_of(node):
            if int(mac[:2], 16) & 1:
                multicast.append((node.name, mac))
            elif mac == "00:00:00:00:00:00":
                yield input_nodes.ZERO_MAC.about(node.name)
    if multicast:
        yield input_nodes.MULTICAST_MAC.about([name for name, __ in multicast], macs=[mac for __, mac in multicast])


def are_complete(cluster: Cluster) -> Iterator[Finding]:
    """Report the nodes that lack an IP address or a MAC which the plan needs."""
    if provider_spec(cluster.sections["dhcp"]).assigns_addresses:
        return
    if cluster.awaiting_addresses:  # a run checks again, once it has read the VMs
        yield input_nodes.ADDRESS_NOT_READ_YET.about(node.name for node in cluster.awaiting_addresses)
        return
    has_ports = "port" in platform_spec(cluster).node_takes
    without_address = [node for node in cluster.nodes if not node.ips and not (node.port and has_ports)]
    if without_address:
        yield _no_address(cluster, without_address)
    elif cluster.members and cluster.rendezvous_ip:
        masters = [node for node in cluster.members if node.role == "control_plane"]
        if not any(cluster.rendezvous_ip in node.ips for node in masters):
            yield input_nodes.RENDEZVOUS_IS_NO_MASTER.about("rendezvousIP", address=cluster.rendezvous_ip)
    yield from _missing_families(cluster, has_ports)
    yield from _missing_macs(cluster)


def _no_address(cluster: Cluster, nodes: Sequence[Node]) -> Finding:
    subjects = [node.name for node in nodes]
    filters_by_address = provider_spec(cluster.sections["security_groups"]).filters_by_address
    if filters_by_address and any(node.role != "other" for node in nodes):
        return input_nodes.NO_ADDRESS_BEHIND_FIREWALL.about(subjects)
    is_error = manages_any(cluster, "dhcp", "dns", "load_balancer")
    if cluster.rendezvous_ip:
        check = input_nodes.NO_ADDRESS_WITH_RENDEZVOUS if is_error else input_nodes.NO_ADDRESS_WITH_RENDEZVOUS_WARNING
        return check.about(subjects, rendezvous_ip=cluster.rendezvous_ip)
    if is_error:
        return input_nodes.NO_ADDRESS.about(subjects)
    return input_nodes.NO_ADDRESS_WARNING.about(subjects)


def _missing_families(cluster: Cluster, has_ports: bool) -> Iterator[Finding]:
    if "networks.machine" in cluster.defaulted:
        return
    firewall = cluster.sections["security_groups"]
    would_be_cut_off = provider_spec(firewall).filters_by_address and not firewall.as_files and not has_ports
    check = input_nodes.NO_ADDRESS_OF_FAMILY if would_be_cut_off else input_nodes.NO_ADDRESS_OF_FAMILY_WARNING
    for family in cluster.families:
        lacking = [node.name for node in cluster.members if node.ips and all(ip.version != family for ip in node.ips)]
        if lacking:
            yield check.about(lacking, family=family)


def _missing_macs(cluster: Cluster) -> Iterator[Finding]:
    dhcp = cluster.sections["dhcp"]
    makes_reservations = dhcp.is_ours and dhcp.capabilities.gives_leases
    if cluster.has_vms or not (makes_reservations or cluster.needs_from_others("dhcp")):
        return
    without_mac = [node.name for node in cluster.members if not node.mac and not node.static]
    if without_mac:
        check = input_nodes.NO_MAC_TO_RESERVE if makes_reservations else input_nodes.NO_MAC_TO_REQUEST
        yield check.about(without_mac)


def etcd_members(cluster: Cluster) -> Iterator[Finding]:
    """Report a node whose key `etcd` contradicts its role or the distribution."""
    others = [node.name for node in cluster.nodes if node.etcd and node.role == "other"]
    if others:
        yield input_nodes.OTHER_IN_ETCD.about(others)
    turned_off = [node.name for node in cluster.nodes if node.role == "etcd" and not node.etcd]
    if turned_off:
        yield input_nodes.ETCD_ROLE_TURNED_OFF.about(turned_off)
    outside_masters = [node.name for node in cluster.members if "etcd" in node.roles]
    if outside_masters and not cluster.facts.etcd_may_stand_apart:
        yield input_nodes.ETCD_ONLY_ON_MASTERS.about(outside_masters, distribution=cluster.distribution)


def control_plane(cluster: Cluster) -> Iterator[Finding]:
    """Report a wrong number of masters or etcd members."""
    masters, members = cluster.count("control_plane"), cluster.etcd_size
    if masters == 0:
        yield input_nodes.NO_MASTER.about("nodes")
        return
    if members == 0:
        yield input_nodes.NO_ETCD_MEMBER.about("nodes")
    elif members % 2 == 0:
        if members == 2 and cluster.is_openshift and cluster.phase == "install":
            check = input_nodes.EVEN_MASTERS
        elif cluster.facts.etcd_may_stand_apart:
            check = input_nodes.EVEN_ETCD_MEMBERS
        else:
            check = input_nodes.EVEN_MASTERS_WARNING
        yield check.about("nodes", count=members, odd=members - 1)
    expected = cluster.installer.replicas.get("control_plane", masters)
    if masters != expected:
        yield input_nodes.REPLICAS_DIFFER.about("nodes", count=masters, expected=expected)


def bootstrap(cluster: Cluster) -> Iterator[Finding]:
    """Report a bootstrap node that the install method needs and lacks, or has and does not use."""
    if "bootstrap" in cluster.roles:
        if cluster.install_method in ("agent", "assisted"):
            yield input_nodes.NEEDLESS_BOOTSTRAP.about("nodes", method=cluster.install_method)
        return
    is_upi_install = cluster.is_openshift and cluster.phase == "install" and cluster.install_method == "upi"
    if is_upi_install and cluster.count("control_plane") > 1:
        yield input_nodes.NO_BOOTSTRAP.about("nodes")
