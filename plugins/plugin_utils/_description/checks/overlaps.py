"""Ranges that overlap. Pod and service ranges cannot be changed once the cluster is up."""

from __future__ import annotations

from collections.abc import Iterator
from ipaddress import ip_network
from itertools import combinations, islice
from typing import Any
from urllib.parse import urlsplit

from ....module_utils._core.findings import Finding, fault, fault_if
from ..._catalog.ranges import RESERVED, Reserved
from ..model import Cluster
from ..values import Network, as_address

PRIVATE = {4: ("10.128.0.0/9", "172.16.0.0/12", "10.0.0.0/9", "192.168.0.0/16"), 6: ("fd02::/16", "fd00::/8")}
KEYS = {f"{name} network": f"networks.{name}" for name in ("machine", "pod", "service")}
Named = tuple[str, Network]


def _own(cluster: Cluster) -> list[Named]:
    """The cluster's ranges. The installer refuses overlaps with its default machine network too, so that counts."""
    networks = cluster.networks
    machine = (
        "the installer's default machine network" if "networks.machine" in cluster.defaulted else "machine network"
    )
    named: list[Named] = [(machine, cidr) for cidr in networks.machine_ranges]
    if provisioning := cluster.installer.provisioning_network:
        named.append(("provisioning network", provisioning))
    return named + _inner(cluster)


def _inner(cluster: Cluster) -> list[Named]:
    networks = cluster.networks
    return [
        *(("pod network", cidr) for cidr in networks.pod_ranges),
        *(("service network", c) for c in networks.service),
    ]


def _reserved(cluster: Cluster) -> Iterator[tuple[Reserved, Network]]:
    for entry in RESERVED:
        if entry.when in cluster.traits and cluster.may_run(entry.since, entry.until):
            yield entry, cluster.cni_options.get(entry.moved_by or "", ip_network(entry.cidr))


def _outside(cluster: Cluster) -> list[Named]:
    networks, dns = cluster.networks, cluster.sections["dns"].options
    apis = [section.options.get("url") for section in cluster.sections.values()] + [cluster.assisted.get("url")]
    hosts = {
        "the platform's API": [server.host for server in cluster.platform_apis],
        "a provider's API": [dns.get("address"), *(urlsplit(url).hostname for url in apis if url)],
        "the nameserver": networks.nameservers,
        "the forwarder": dns.get("forwarders", ()),
        "the NTP server": networks.ntp,
        "the proxy": [server.host for server in (cluster.proxy.servers if cluster.proxy else ())],
        "the mirror": [server.host for server in (*cluster.mirrors, cluster.installer.image_server) if server],
        "the endpoint": [*cluster.endpoints.addresses, cluster.endpoints.api_public, cluster.endpoints.ingress_public],
    }
    if "networks.machine" in cluster.defaulted or not networks.machine:
        hosts["the node"] = [address for node in cluster.nodes for address in node.ips]
    named = [(what, ip_network(ip)) for what, found in hosts.items() for host in found if (ip := as_address(str(host)))]
    named += [("the admin range", cidr) for cidr in networks.admin or ()]
    return named + [("the client range", cidr) for cidr in networks.clients]


def _overlap(first: Network, second: Network) -> bool:
    return first.version == second.version and first.overlaps(second)


def _holds(outer: Network, inner: Network) -> bool:
    return _overlap(outer, inner) and outer.prefixlen <= inner.prefixlen


def _move(cluster: Cluster, what: str, cidr: Network) -> str:
    """A fix that names a free range of the same size."""
    if key := KEYS.get(what):
        what += f" (`{key}`{', which is at its default' if key in cluster.defaulted else ''})"
    taken = [used for __, used in _own(cluster)] + [kept for __, kept in _reserved(cluster)]
    taken += [outside for __, outside in _outside(cluster) if outside.prefixlen]
    pools: list[Any] = [pool for pool in map(ip_network, PRIVATE[cidr.version]) if pool.prefixlen <= cidr.prefixlen]
    for pool in pools:
        for candidate in islice(pool.subnets(new_prefix=cidr.prefixlen), 300):
            if not any(_overlap(candidate, used) for used in taken):
                return f"move the {what}: {candidate} is free, as far as the input shows"
    return f"move the {what}, or make it smaller"


def among_ranges(cluster: Cluster) -> Iterator[Finding]:
    overlapping = (pair for pair in combinations(_own(cluster), 2) if _overlap(pair[0][1], pair[1][1]))
    for (first_name, first), (name, cidr) in islice(overlapping, 20):
        fix = _move(cluster, name, cidr)
        if "default" in first_name:
            fix = f"set `networking.machineNetwork` in the install-config, or {fix}"
        yield fault("network.overlap", f"{name} {cidr}", f"{name} {cidr} overlaps {first_name} {first}", fix)


def with_reserved_ranges(cluster: Cluster) -> Iterator[Finding]:
    for name, cidr in _own(cluster):
        if clashes := [(entry, kept) for entry, kept in _reserved(cluster) if _overlap(cidr, kept)]:
            entry, kept = clashes[0]
            fix = _move(cluster, name, cidr) + (f"; or set `cni_options.{entry.moved_by}`" if entry.moved_by else "")
            message = f"{name} {cidr} overlaps {kept}, which is {entry.owner}"
            yield fault_if(entry.fatal, "network.reserved", f"{name} {cidr}", message, fix)


def with_outside_addresses(cluster: Cluster) -> Iterator[Finding]:
    inner = _inner(cluster) + [(entry.owner, cidr) for entry, cidr in _reserved(cluster) if entry.moved_by]
    for name, cidr in inner:
        # A machine network that overlaps it has a fault of its own, which speaks for what lies within.
        told = [machine for machine in cluster.networks.machine_ranges if _overlap(cidr, machine)]
        clashes = {
            what: outside
            for what, outside in _outside(cluster)
            if _overlap(cidr, outside) and outside.prefixlen and not any(_holds(machine, outside) for machine in told)
        }
        for what, outside in clashes.items():
            shown = outside.network_address if outside.num_addresses == 1 else outside
            message = f"{what} {shown} overlaps {name} {cidr}, so the nodes cannot reach addresses there"
            # A wider range, such as 10.0.0.0/8, need not have anyone in that part.
            inside = _holds(cidr, outside)
            yield fault_if(inside, "network.overlap", f"{name} {cidr}", message, _move(cluster, name, cidr))
