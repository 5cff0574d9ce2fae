"""Checks the sizes and IP versions of the ranges, and the room that is left in a packet."""

from __future__ import annotations

from collections.abc import Iterator

from ....module_utils._core.checks import input_ranges
from ....module_utils._core.findings import Finding
from ..._catalog.cnis import SMALLEST_POD_MTU
from ..._catalog.distributions import IPV6_MAY_COME_FIRST_ON, IRONIC_MTU
from ..._catalog.ranges import LARGEST_SERVICE_PREFIX, SMALLEST_SERVICE_PREFIX
from ..._model.addresses import Network
from ..._model.cluster import DEFAULT_MTU, Cluster

LONGEST_HOST_PREFIX = {4: 30, 6: 126}
OPENSHIFT_IPV6_HOST_PREFIX = 64  # the only one that it allows
LONGEST_AGENT_HOST_PREFIX = 25
JOIN_SUBNET_OVERHEAD = 3  # IP addresses that no node gets


def pod_capacity(cluster: Cluster) -> Iterator[Finding]:
    """Report a `host_prefix` that does not fit its range, or that leaves too few subnets for the nodes."""
    for family in (4, 6):
        pods = [pod for pod in cluster.networks.pod if pod.cidr.version == family]
        prefixes = [(pod.cidr, pod.host_prefix) for pod in pods if pod.host_prefix]
        if prefixes:
            yield from _check_host_prefixes(cluster, family, prefixes)


def _check_host_prefixes(cluster: Cluster, family: int, prefixes: list[tuple[Network, int]]) -> Iterator[Finding]:
    for cidr, prefix in prefixes:
        shortest, longest = cidr.prefixlen, LONGEST_HOST_PREFIX[family]
        if family == 6 and cluster.is_openshift:
            shortest = longest = OPENSHIFT_IPV6_HOST_PREFIX
        if not max(shortest, cidr.prefixlen) <= prefix <= longest:
            yield input_ranges.HOST_PREFIX_DOES_NOT_FIT.about(cidr, prefix=prefix, shortest=shortest, longest=longest)
            return
    ranges = [cidr for cidr, __ in prefixes]
    lengths = [prefix for __, prefix in prefixes]
    nodes = sum(cluster.count(role) for role in cluster.node_roles if role != "bootstrap")
    room = sum(2 ** (prefix - cidr.prefixlen) for cidr, prefix in prefixes)
    if room < nodes:
        yield input_ranges.TOO_FEW_POD_SUBNETS.about(ranges, prefix=lengths[0], room=room, nodes=nodes)
    if cluster.is_openshift and len(set(lengths)) > 1:
        yield input_ranges.HOST_PREFIXES_DIFFER.about(ranges)
    if cluster.install_method in ("agent", "assisted") and family == 4 and max(lengths) > LONGEST_AGENT_HOST_PREFIX:
        yield input_ranges.HOST_PREFIX_TOO_LONG.about(
            ranges, longest=LONGEST_AGENT_HOST_PREFIX, method=cluster.install_method
        )


def join_subnet(cluster: Cluster) -> Iterator[Finding]:
    """Report a join subnet that lacks an IP address for each node that the pod ranges have room for."""
    subnet = cluster.cni_options.get("join_subnet")
    pods = [pod for pod in cluster.networks.pod if pod.cidr.version == 4]
    room = sum(2 ** max(0, (pod.host_prefix or 0) - pod.cidr.prefixlen) for pod in pods)
    needed = room + JOIN_SUBNET_OVERHEAD
    if subnet and needed >= subnet.num_addresses:
        yield input_ranges.JOIN_SUBNET_TOO_SMALL.about(
            "cni_options.join_subnet", subnet=subnet, room=room, prefix=32 - needed.bit_length()
        )


def service_size(cluster: Cluster) -> Iterator[Finding]:
    """Report a service network that Kubernetes would refuse."""
    services = cluster.networks.service
    for cidr in services:
        shortest, longest = LARGEST_SERVICE_PREFIX[cidr.version], SMALLEST_SERVICE_PREFIX[cidr.version]
        if cidr.prefixlen < shortest:
            yield input_ranges.SERVICE_NETWORK_TOO_LARGE.about(cidr, shortest=shortest, longest=longest)
        elif cidr.prefixlen > longest:
            yield input_ranges.SERVICE_NETWORK_TOO_SMALL.about(cidr, shortest=shortest, longest=longest)
    if len(services) > len({cidr.version for cidr in services}):
        yield input_ranges.TWO_SERVICE_NETWORKS.about("networks.service")


def _families_by_key(cluster: Cluster) -> dict[str, list[int]]:
    """Return the IP versions of each list of ranges that is not empty, in their order."""
    networks = cluster.networks
    ranges = {
        "networks.machine": networks.machine_ranges,
        "networks.pod": networks.pod_ranges,
        "networks.service": networks.service,
    }
    return {key: list(dict.fromkeys(cidr.version for cidr in cidrs)) for key, cidrs in ranges.items() if cidrs}


def same_families(cluster: Cluster) -> Iterator[Finding]:
    """Report an IP version that only some of the machine, pod and service networks have."""
    families = _families_by_key(cluster)
    for family in (4, 6):
        having = [key for key in families if family in families[key]]
        # Outside OpenShift, the hosts may have an IP version that the cluster does not use.
        if not having or (having == ["networks.machine"] and not cluster.is_openshift):
            continue
        for key in families:
            if key not in having:
                yield input_ranges.FAMILY_MISSING.about(key, family=family, others=having)


def family_order(cluster: Cluster) -> Iterator[Finding]:
    """Report dual-stack lists whose order differs, or is one that the installer refuses."""
    families = _families_by_key(cluster)
    ipv4_first = [key for key in families if families[key] == [4, 6]]
    ipv6_first = [key for key in families if families[key] == [6, 4]]
    platform = cluster.installer.platform or cluster.platform.provider
    if ipv4_first and ipv6_first:
        yield input_ranges.FAMILY_ORDER_DIFFERS.about("networks", ipv4_first=ipv4_first, ipv6_first=ipv6_first)
    elif ipv6_first and cluster.is_openshift and platform not in IPV6_MAY_COME_FIRST_ON:
        yield input_ranges.IPV4_MUST_BE_FIRST.about("networks", platform=platform)


def ipv6_support(cluster: Cluster) -> Iterator[Finding]:
    """Report IPv6 ranges with a CNI that has no IPv6."""
    uses_ipv6 = any(6 in families for families in _families_by_key(cluster).values())
    if uses_ipv6 and cluster.cni in ("openshift-sdn", "kuryr"):
        yield input_ranges.CNI_WITHOUT_IPV6.about("cni", cni=cluster.cni)


def default_routes(cluster: Cluster) -> Iterator[Finding]:
    """Report static IP addresses of one version, if only the other version has a gateway."""
    routed = {gateway.version for gateway in cluster.networks.gateways}
    if not routed:
        return
    static_nodes = [node for node in cluster.members if node.static]
    addressed = {address.version for node in static_nodes for address in node.ips}
    for family in sorted(addressed - routed):
        yield input_ranges.NO_DEFAULT_ROUTE.about("networks.gateway", family=family)


def pod_mtu(cluster: Cluster) -> Iterator[Finding]:
    """Report a pod MTU that is too small for IP, or too large for the tunnel."""
    fits, mtu = cluster.pod_mtu, cluster.networks.mtu or DEFAULT_MTU
    if fits is None:
        return
    chosen = cluster.cni_options.get("mtu", fits)
    least = max(SMALLEST_POD_MTU[cidr.version] for cidr in cluster.networks.pod_ranges)
    if min(fits, chosen) < least:
        overhead = mtu - fits
        yield input_ranges.MTU_TOO_SMALL.about(
            "networks.mtu",
            cni=cluster.cni,
            overhead=overhead,
            mtu=mtu,
            pod_mtu=min(fits, chosen),
            least=least,
            needed=least + overhead,
        )
    elif chosen > fits:
        is_certain = cluster.networks.mtu is not None and chosen > max(cluster.pod_mtus)
        if is_certain:
            check = input_ranges.POD_MTU_TOO_LARGE
        elif len(cluster.tunnels) == 1:
            check = input_ranges.POD_MTU_TOO_LARGE_WARNING
        else:
            check = input_ranges.POD_MTU_TOO_LARGE_FOR_A_TUNNEL
        yield check.about("cni_options.mtu", cni=cluster.cni, pod_mtu=chosen, fits=fits, mtu=mtu)


def inspection_mtu(cluster: Cluster) -> Iterator[Finding]:
    """Report an MTU that is too small for Ironic's inspection of bare-metal hosts."""
    mtu = cluster.networks.mtu or IRONIC_MTU
    if cluster.is_inspected_by_ironic and cluster.phase == "install" and mtu < IRONIC_MTU:
        yield input_ranges.MTU_TOO_SMALL_FOR_IRONIC.about("networks.mtu", mtu=mtu, needed=IRONIC_MTU)
