"""The size and families of the ranges, and the room left in a packet."""

from __future__ import annotations

from collections.abc import Iterator

from ....module_utils._core.findings import Finding, fault, fault_if, format_list, warning
from ..._catalog.cnis import SMALLEST_POD_MTU
from ..._catalog.distributions import IPV6_MAY_COME_FIRST_ON, IRONIC_MTU
from ..._catalog.ranges import LARGEST_SERVICE_PREFIX, SMALLEST_SERVICE_PREFIX
from ..model import Cluster


def pod_capacity(cluster: Cluster) -> Iterator[Finding]:
    nodes = sum(cluster.count(role) for role in cluster.node_roles if role != "bootstrap")
    for family in (4, 6):
        shares = [
            (pod.cidr, pod.host_prefix)
            for pod in cluster.networks.pod
            if pod.cidr.version == family and pod.host_prefix
        ]
        longest = 30 if family == 4 else 64 if cluster.is_openshift else 126
        subject = f"pod network {format_list(cidr for cidr, __ in shares)}"
        for cidr, prefix in shares:
            shortest = 64 if family == 6 and cluster.is_openshift else cidr.prefixlen
            if not max(shortest, cidr.prefixlen) <= prefix <= longest:
                fix = f"use a `host_prefix` from {shortest} to {longest}, and a range at least that large"
                yield fault("network.host_prefix", subject, f"`host_prefix` {prefix} does not fit {cidr}", fix)
                break
        else:
            room = sum(2 ** (prefix - cidr.prefixlen) for cidr, prefix in shares)
            if shares and room < nodes:
                message = (
                    f"with `host_prefix` {shares[0][1]} there is room for {room} nodes, and the cluster has {nodes}"
                )
                yield fault("network.host_prefix", subject, message, "widen the range, or raise `host_prefix`")
            if cluster.is_openshift and len({prefix for __, prefix in shares}) > 1:
                yield fault("network.host_prefix", subject, "the ranges differ in `host_prefix`", "give them the same")
            if cluster.install_method in ("agent", "assisted") and family == 4 and any(p > 25 for __, p in shares):
                yield fault(
                    "network.host_prefix", subject, "this installer refuses a `host_prefix` over 25", "lower it"
                )


def join_subnet(cluster: Cluster) -> Iterator[Finding]:
    """OVN takes an address there for each node that the pod ranges have room for, and three more."""
    join = cluster.cni_options.get("join_subnet")
    shares = [pod for pod in cluster.networks.pod if pod.cidr.version == 4]
    room = sum(2 ** max(0, (pod.host_prefix or 0) - pod.cidr.prefixlen) for pod in shares)
    if join and room >= join.num_addresses - 3:
        message = f"{join} is too small for the {room} nodes that the pod ranges have room for"
        yield fault("network.reserved", "cni_options.join_subnet", message, f"use a /{32 - (room + 3).bit_length()}")


def service_size(cluster: Cluster) -> Iterator[Finding]:
    services = cluster.networks.service
    for cidr in services:
        largest, smallest = LARGEST_SERVICE_PREFIX[cidr.version], SMALLEST_SERVICE_PREFIX[cidr.version]
        if not largest <= cidr.prefixlen <= smallest:
            message = f"{cidr} is too {'large' if cidr.prefixlen < largest else 'small'} for a service network"
            yield fault("network.service_size", f"service network {cidr}", message, f"use /{largest} to /{smallest}")
    if len(services) > len({cidr.version for cidr in services}):
        yield fault(
            "network.service_size",
            "networks.service",
            "it lists two service networks of the same IP version",
            "keep one of IPv4 and one of IPv6 at most",
        )


def dual_stack(cluster: Cluster) -> Iterator[Finding]:
    networks = cluster.networks
    ranges = {"machine": networks.machine_ranges, "pod": networks.pod_ranges, "service": networks.service}
    families = {name: list(dict.fromkeys(cidr.version for cidr in cidrs)) for name, cidrs in ranges.items() if cidrs}
    used = {family for found in families.values() for family in found}
    for name, found in families.items():
        for family in used - set(found):
            # Outside OpenShift, hosts may have a family that the cluster does not use.
            if cluster.is_openshift or family in families["pod"] + families["service"]:
                others = " and ".join(other for other in families if family in families[other])
                message = f"the {others} ranges have IPv{family}, but the {name} network does not"
                fix = f"add an IPv{family} range to `networks.{name}`, or remove IPv{family} everywhere"
                yield fault("network.dual_stack", f"networks.{name}", message, fix)
    dual = {name: found[0] for name, found in families.items() if len(found) == 2}
    platform = cluster.installer.platform or cluster.platform.provider
    if len(set(dual.values())) > 1:
        order = ", ".join(f"{name} has IPv{first} first" for name, first in dual.items())
        yield fault(
            "network.dual_stack", "networks", f"the order differs: {order}", "put the same family first in each"
        )
    elif 6 in dual.values() and cluster.is_openshift and platform not in IPV6_MAY_COME_FIRST_ON:
        yield fault(
            "network.dual_stack", "networks", "on this platform IPv4 must come first", "swap the ranges in each list"
        )
    if 6 in used and cluster.cni in ("openshift-sdn", "kuryr"):
        yield fault("network.dual_stack", "cni", f"{cluster.cni} has no IPv6", "use ovn-kubernetes")
    routed = {gateway.version for gateway in networks.gateways}
    addressed = {address.version for node in cluster.members if node.static for address in node.ips}
    for family in sorted(addressed - routed) if routed else ():
        message = f"the nodes have static IPv{family} addresses and no IPv{family} default route"
        yield warning("network.gateway", "networks.gateway", message, f"add an IPv{family} gateway")


def pod_mtu(cluster: Cluster) -> Iterator[Finding]:
    fits, mtu = cluster.pod_mtu, cluster.networks.mtu or 1500
    if fits is None:
        return
    chosen = cluster.cni_options.get("mtu", fits)
    least = max(SMALLEST_POD_MTU[cidr.version] for cidr in cluster.networks.pod_ranges)
    if min(fits, chosen) < least:
        message = f"{cluster.cni} takes {mtu - fits} of {mtu} bytes; pods get {min(fits, chosen)} and need {least}"
        yield fault("mtu.pod", "networks.mtu", message, f"raise the MTU to {least + mtu - fits} or more")
    elif chosen > fits:
        message = f"the pod MTU is {chosen}, but {cluster.cni} leaves {fits} of {mtu} bytes"
        fix = f"lower it to {fits}, or set `networks.mtu` to the real MTU"
        is_certain = cluster.networks.mtu is not None and chosen > max(cluster.pod_mtus)
        fix += "" if len(cluster.tunnels) == 1 else ", or state `cni_options.tunnel`"
        yield fault_if(is_certain, "mtu.pod", "cni_options.mtu", message, fix)


def inspection_mtu(cluster: Cluster) -> Iterator[Finding]:
    mtu = cluster.networks.mtu or IRONIC_MTU
    if cluster.is_inspected_by_ironic and cluster.phase == "install" and mtu < IRONIC_MTU:
        message = f"with an MTU of {mtu}, Ironic's agent can fail to reach the inspector, and the install then stops"
        yield warning("mtu.inspection", "networks.mtu", message, f"raise the MTU to {IRONIC_MTU} or more")
