"""Checks for ranges that overlap. Pod and service ranges cannot be changed once the cluster is up."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from ipaddress import ip_network
from itertools import combinations, islice
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from ....module_utils._core.checks import input_ranges
from ....module_utils._core.findings import Finding
from ..._catalog.ranges import RESERVED, ReservedRange
from ..._model.addresses import Network
from ..._model.cluster import Cluster
from ..values import as_address

# Where a free range is looked for, by IP version.
PRIVATE_RANGES = {4: ("10.128.0.0/9", "172.16.0.0/12", "10.0.0.0/9", "192.168.0.0/16"), 6: ("fd02::/16", "fd00::/8")}
MAX_CANDIDATES = 300  # in each of those
MAX_PAIRS = 20  # a search for a free range takes time, and 1,000 equal ranges would make 500,000 pairs
DEFAULT_MACHINE_NETWORK = "installer's default machine network"


class NamedRange(NamedTuple):
    """A range or a single IP address, with what messages call it."""

    name: str
    cidr: Network
    key: str = ""  # what sets it, if it is one of the cluster's own


def among_ranges(cluster: Cluster) -> Iterator[Finding]:
    """Report two of the cluster's own ranges that overlap. The fix moves the later one."""
    pairs = (pair for pair in combinations(_own_ranges(cluster), 2) if _overlap(pair[0].cidr, pair[1].cidr))
    for other, own in islice(pairs, MAX_PAIRS):
        free = _free_range(cluster, own.cidr)
        if not free:
            check = input_ranges.OVERLAP_NO_ROOM
        elif other.name == DEFAULT_MACHINE_NETWORK:
            check = input_ranges.OVERLAP_WITH_DEFAULT
        else:
            check = input_ranges.OVERLAP
        yield check.about(own.cidr, name=own.name, key=own.key, other_name=other.name, other=other.cidr, free=free)


def with_reserved_ranges(cluster: Cluster) -> Iterator[Finding]:
    """Report a range of the cluster that overlaps one which the CNI or a container engine takes for itself."""
    reserved_ranges = _reserved_ranges(cluster)
    for own in _own_ranges(cluster):
        overlapping = [(reserved, cidr) for reserved, cidr in reserved_ranges if _overlap(own.cidr, cidr)]
        if not overlapping:
            continue
        reserved, cidr = overlapping[0]
        free = _free_range(cluster, own.cidr)
        if not free:
            check = input_ranges.RESERVED_NO_ROOM if reserved.fatal else input_ranges.RESERVED_NO_ROOM_WARNING
        elif not reserved.fatal:
            check = input_ranges.RESERVED_WARNING
        else:
            check = input_ranges.RESERVED_MOVABLE if reserved.moved_by else input_ranges.RESERVED
        yield check.about(
            own.cidr,
            name=own.name,
            key=own.key,
            reserved=cidr,
            owner=reserved.owner,
            option=reserved.moved_by or "",
            free=free,
        )


def with_outside_addresses(cluster: Cluster) -> Iterator[Finding]:
    """Report a range inside the cluster that hides a server or client outside it from the nodes."""
    internal = _pod_and_service_ranges(cluster)
    for reserved, cidr in _reserved_ranges(cluster):
        if reserved.moved_by:
            internal.append(NamedRange(reserved.moved_by.replace("_", " "), cidr, f"cni_options.{reserved.moved_by}"))
    outside = _outside_ranges(cluster)
    for own in internal:
        # A machine network that overlaps this range has an error of its own, which covers all that lies within it.
        reported = [machine for machine in cluster.networks.machine_ranges if _overlap(own.cidr, machine)]
        one_of_each_name = {}
        for other in outside:
            if _overlap(own.cidr, other.cidr) and not any(_holds(machine, other.cidr) for machine in reported):
                one_of_each_name[other.name] = other
        for other in one_of_each_name.values():
            yield _hidden(cluster, own, other)


def _hidden(cluster: Cluster, own: NamedRange, other: NamedRange) -> Finding:
    # A wider range, such as 10.0.0.0/8, need not have any host in the part that overlaps.
    is_error = _holds(own.cidr, other.cidr)
    free = _free_range(cluster, own.cidr)
    if free:
        check = input_ranges.HIDES_OUTSIDE if is_error else input_ranges.HIDES_OUTSIDE_WARNING
    else:
        check = input_ranges.HIDES_OUTSIDE_NO_ROOM if is_error else input_ranges.HIDES_OUTSIDE_NO_ROOM_WARNING
    shown = other.cidr.network_address if other.cidr.num_addresses == 1 else other.cidr
    return check.about(own.cidr, name=own.name, key=own.key, other_name=other.name, other=shown, free=free)


def _own_ranges(cluster: Cluster) -> list[NamedRange]:
    """Return the cluster's ranges. The installer's default machine network counts, as it does for the installer."""
    name = DEFAULT_MACHINE_NETWORK if "networks.machine" in cluster.defaulted else "machine network"
    ranges = [NamedRange(name, cidr, "networks.machine") for cidr in cluster.networks.machine_ranges]
    provisioning = cluster.installer.provisioning_network
    if provisioning:
        ranges.append(NamedRange("provisioning network", provisioning, "provisioningNetworkCIDR"))
    return ranges + _pod_and_service_ranges(cluster)


def _pod_and_service_ranges(cluster: Cluster) -> list[NamedRange]:
    ranges = []
    for kind, cidrs in (("pod", cluster.networks.pod_ranges), ("service", cluster.networks.service)):
        key = f"networks.{kind}"
        name = f"default {kind} network" if key in cluster.defaulted else f"{kind} network"
        ranges += [NamedRange(name, cidr, key) for cidr in cidrs]
    return ranges


def _reserved_ranges(cluster: Cluster) -> list[tuple[ReservedRange, Network]]:
    """Return the catalogue's reserved ranges that apply, each with where it is once `cni_options` has moved it."""
    ranges = []
    for reserved in RESERVED:
        if reserved.when in cluster.traits and cluster.may_run(reserved.since, reserved.until):
            moved = cluster.cni_options.get(reserved.moved_by or "")
            ranges.append((reserved, moved or ip_network(reserved.cidr)))
    return ranges


def _outside_ranges(cluster: Cluster) -> list[NamedRange]:
    """Return what the nodes must be able to reach, as far as the input gives its IP addresses."""
    networks, endpoints, dns = cluster.networks, cluster.endpoints, cluster.sections["dns"].options
    urls = [section.options.get("url") for section in cluster.sections.values()] + [cluster.assisted.get("url")]
    proxies = cluster.proxy.servers if cluster.proxy else ()
    hosts_by_name: dict[str, Iterable[object]] = {
        "platform's API": [server.host for server in cluster.platform_apis],
        "provider's API": [dns.get("address"), *(urlsplit(url).hostname for url in urls if url)],
        "DNS server": networks.nameservers,
        "DNS forwarder": dns.get("forwarders", ()),
        "NTP server": networks.ntp,
        "proxy": [server.host for server in proxies],
        "mirror": [server.host for server in (*cluster.mirrors, cluster.installer.image_server) if server],
        "endpoint": [*endpoints.addresses, endpoints.api_public, endpoints.ingress_public],
    }
    if "networks.machine" in cluster.defaulted or not networks.machine:
        hosts_by_name["node"] = [address for node in cluster.nodes for address in node.ips]
    ranges = []
    for name, hosts in hosts_by_name.items():
        for host in hosts:
            address = as_address(str(host))
            if address:
                ranges.append(NamedRange(name, ip_network(address)))
    ranges += [NamedRange("admin range", cidr) for cidr in networks.admin or ()]
    ranges += [NamedRange("client range", cidr) for cidr in networks.clients]
    return [named for named in ranges if named.cidr.prefixlen]  # a /0 means anywhere


def _free_range(cluster: Cluster, cidr: Network) -> str:
    """Return a private range of the same size that overlaps nothing in the input, or "" if none is found."""
    taken = [named.cidr for named in (*_own_ranges(cluster), *_outside_ranges(cluster))]
    taken += [reserved for __, reserved in _reserved_ranges(cluster)]
    for private in PRIVATE_RANGES[cidr.version]:
        pool: Any = ip_network(private)
        if pool.prefixlen > cidr.prefixlen:
            continue
        for candidate in islice(pool.subnets(new_prefix=cidr.prefixlen), MAX_CANDIDATES):
            if not any(_overlap(candidate, used) for used in taken):
                return str(candidate)
    return ""


def _overlap(first: Network, second: Network) -> bool:
    return first.version == second.version and first.overlaps(second)


def _holds(outer: Network, inner: Network) -> bool:
    return _overlap(outer, inner) and outer.prefixlen <= inner.prefixlen
