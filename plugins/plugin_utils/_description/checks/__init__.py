"""Every mistake that can be seen on paper. A check is a function from a Cluster to findings."""

from __future__ import annotations

from ....module_utils._core.findings import Finding
from ..model import Cluster
from . import addresses, choices, manifests, nodes, overlaps, providers, proxy, ranges, service_pools

CHECKS = (
    overlaps.among_ranges,
    overlaps.with_reserved_ranges,
    overlaps.with_outside_addresses,
    ranges.pod_capacity,
    ranges.join_subnet,
    ranges.service_size,
    ranges.dual_stack,
    ranges.pod_mtu,
    ranges.inspection_mtu,
    addresses.on_the_machine_network,
    addresses.endpoints,
    addresses.balancer_is_no_master,
    addresses.api_port,
    addresses.pools,
    service_pools.are_clear,
    service_pools.are_reachable,
    nodes.names,
    nodes.duplicates,
    nodes.macs,
    nodes.etcd,
    proxy.no_proxy,
    choices.cluster_name,
    choices.release,
    choices.cni,
    choices.cni_mode,
    choices.search_domains,
    choices.extra_sysctls,
    choices.exposure,
    providers.pointers,
    providers.time_servers,
    providers.boot_files,
    manifests.agree_with_input,
)
# These ask for something that is missing. After a value that could not be read they would only repeat that fault.
COMPLETENESS_CHECKS = (
    addresses.machine_network_is_known,
    addresses.endpoints_are_known,
    nodes.are_complete,
    nodes.control_plane,
    providers.fit_their_sections,
    providers.have_something_to_serve,
    providers.assisted_installer,
    choices.time_source,
    choices.bgp_peers,
    manifests.forwarding,
    manifests.schedulable_masters,
)


def run(cluster: Cluster, *, complete: bool) -> list[Finding]:
    return [finding for check in CHECKS + (COMPLETENESS_CHECKS if complete else ()) for finding in check(cluster)]
