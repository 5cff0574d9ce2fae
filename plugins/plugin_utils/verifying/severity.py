"""Work that is not finished is a warning in `provision`, and a fault in `verify`."""

from __future__ import annotations

from dataclasses import replace

from ...module_utils.findings import UNEXPECTED, Finding
from ..description.model import Cluster

UNFINISHED = (
    *("platform.vm", "platform.nic", "platform.mac", "platform.address"),
    *("sysctls.forwarding_manifest", "mtu.inspection", "node.etcd", "vip.floating"),
)
BEYOND_US = (
    *("dns.registry", "dns.forwarder", "dns.installer", "dns.localhost", "dhcp.pool", "dhcp.boot_file"),
    *("load_balancer.readyz", "load_balancer.backend", "security_groups.inert", "security_groups.installer"),
)
ON_THE_NODES = "the nodes"  # as where a finding was measured from


def as_verified(finding: Finding) -> Finding:
    return replace(finding, status="fail") if finding.status == "warn" and finding.check in UNFINISHED else finding


def after_provision(finding: Finding, cluster: Cluster) -> Finding:
    """A fault stays one only in what provision itself was to finish."""
    section = cluster.sections.get(finding.check.partition(".")[0])
    was_ours = section and section.is_ours and not section.as_files and finding.check not in BEYOND_US
    was_ours = was_ours and not (finding.check == "dns.reverse" and cluster.requests_pointers)
    is_the_nodes_own_resolver = finding.check.startswith("dns.") and finding.measured_from == ON_THE_NODES
    stays = (was_ours and not is_the_nodes_own_resolver) or finding.check == UNEXPECTED
    return replace(finding, status="warn") if finding.status == "fail" and not stays else finding
