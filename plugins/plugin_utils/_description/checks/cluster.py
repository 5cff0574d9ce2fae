"""Runs every check that needs only the description.

Each file of this folder has functions that take a Cluster and yield findings. To add one, define its message in a file
`input_*.py` of the catalogue, write the function, and list it here. A check that belongs to one provider or platform
goes in that one's spec instead.
"""

from __future__ import annotations

from ....module_utils._core.findings import Finding
from ..._model.cluster import Cluster
from . import (
    addresses,
    choices,
    cni_manifests,
    endpoints,
    manifests,
    nodes,
    overlaps,
    providers,
    proxy,
    ranges,
    service_pools,
)

CHECKS = (
    overlaps.among_ranges,
    overlaps.with_reserved_ranges,
    overlaps.with_outside_addresses,
    ranges.pod_capacity,
    ranges.join_subnet,
    ranges.service_size,
    ranges.same_families,
    ranges.family_order,
    ranges.ipv6_support,
    ranges.default_routes,
    ranges.pod_mtu,
    ranges.inspection_mtu,
    addresses.on_the_machine_network,
    addresses.gateway_is_no_node,
    endpoints.vips_are_free,
    endpoints.vips_fit_together,
    endpoints.public_addresses,
    endpoints.load_balancer_is_no_master,
    endpoints.api_port,
    addresses.dhcp_pools,
    service_pools.are_clear,
    service_pools.are_reachable,
    nodes.names,
    nodes.duplicates,
    nodes.macs,
    nodes.etcd_members,
    proxy.no_proxy,
    choices.cluster_name,
    choices.release,
    choices.cni_is_known,
    choices.cni_options,
    choices.cni_is_supported,
    choices.cni_mode,
    choices.search_domains,
    choices.extra_sysctls,
    choices.admin_range,
    providers.ptr_records,
    providers.time_servers,
    providers.boot_files,
    manifests.agree_with_input,
)
# These report something that is missing. After a value that could not be read, they would only repeat that error.
COMPLETENESS_CHECKS = (
    addresses.machine_network_is_known,
    endpoints.are_known,
    nodes.are_complete,
    nodes.control_plane,
    nodes.bootstrap,
    providers.fit_their_sections,
    providers.have_something_to_serve,
    providers.assisted_installer,
    choices.time_source,
    choices.bgp_peers,
    manifests.forwarding,
    manifests.schedulable_masters,
    cni_manifests.cilium_port,
    cni_manifests.antrea_mtu,
)


def check_cluster(cluster: Cluster, *, complete: bool) -> list[Finding]:
    """Return the findings of all checks. `complete` says that every value of the input could be read."""
    checks = CHECKS + COMPLETENESS_CHECKS if complete else CHECKS
    findings: list[Finding] = []
    for check in checks:
        findings += check(cluster)
    return findings
