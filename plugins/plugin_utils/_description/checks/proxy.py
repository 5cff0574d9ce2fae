"""Whether traffic inside the cluster would be sent to the proxy."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from ipaddress import ip_network

from ....module_utils._core.findings import Finding, fault, format_list, warning
from ..model import Cluster


def no_proxy(cluster: Cluster) -> Iterator[Finding]:
    if not cluster.proxy or "*" in cluster.proxy.no_proxy:
        return
    entries, networks = cluster.proxy.no_proxy, cluster.networks
    direct = []
    if cluster.is_openshift:  # the installer adds its own ranges, which need not be where the nodes are
        direct = [*(cluster.installer.machine or networks.machine_ranges), *networks.pod_ranges, *networks.service]
    for entry in entries:
        with suppress(ValueError):
            direct.append(ip_network(entry, strict=False))
    named = [(node.name, ip) for node in cluster.members for ip in node.ips] + [("VIP", ip) for ip in cluster.vips]
    if missed := [(name, ip) for name, ip in named if not any(ip in cidr for cidr in direct)]:
        message = (
            f"the effective noProxy lacks {format_list(ip for __, ip in missed)}, so traffic to them goes to the proxy"
        )
        fix = "add the nodes' network to `noProxy`, or correct `machineNetwork`"
        yield fault("proxy.no_proxy", format_list(dict.fromkeys(name for name, __ in missed)), message, fix)
    apps = f".apps.{cluster.domain}"
    if "ingress" in cluster.traits and not any(apps.endswith("." + entry.lstrip("*.")) for entry in entries):
        message = "the cluster's own routes go through the proxy, which must then be able to reach them"
        yield warning("proxy.no_proxy", f"*{apps}", message, f"add `{apps}` to `noProxy`")
