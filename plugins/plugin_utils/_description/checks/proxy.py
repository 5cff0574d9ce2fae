"""Checks that traffic inside the cluster is not sent to the proxy."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from ipaddress import ip_network

from ....module_utils._core.checks import input_addresses
from ....module_utils._core.findings import Finding
from ..._model.addresses import Network
from ..._model.cluster import Cluster


def no_proxy(cluster: Cluster) -> Iterator[Finding]:
    """Report the nodes, VIPs and routes that `no_proxy` does not cover."""
    if not cluster.proxy or "*" in cluster.proxy.no_proxy:
        return
    bypassed = cluster.proxy.no_proxy
    direct = _direct_ranges(cluster, bypassed)
    addresses = [(node.name, ip) for node in cluster.members for ip in node.ips]
    addresses += [("VIP", ip) for ip in cluster.vips]
    missed = [(name, ip) for name, ip in addresses if not any(ip in cidr for cidr in direct)]
    if missed:
        yield input_addresses.NOT_IN_NO_PROXY.about([name for name, __ in missed], addresses=[ip for __, ip in missed])
    apps = f".apps.{cluster.domain}"
    if cluster.has_ingress and not any(apps.endswith("." + domain.lstrip("*.")) for domain in bypassed):
        yield input_addresses.ROUTES_USE_PROXY.about(f"*{apps}", domain=apps)


def _direct_ranges(cluster: Cluster, bypassed: Sequence[str]) -> list[Network]:
    networks = cluster.networks
    ranges: list[Network] = []
    if cluster.is_openshift:  # the installer adds its own ranges, which need not be where the nodes are
        ranges += [*(cluster.installer.machine or networks.machine_ranges), *networks.pod_ranges, *networks.service]
    for item in bypassed:
        with suppress(ValueError):  # it is a domain
            ranges.append(ip_network(item, strict=False))
    return ranges
