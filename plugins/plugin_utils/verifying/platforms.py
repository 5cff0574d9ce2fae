"""Which of a platform's modules verification reads with, and what their answers mean."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from ipaddress import ip_network

from ...module_utils.findings import Finding, fault, listed
from ..description.model import Cluster
from ..jobs import Answer, Job, Wave, findings_in
from ..planning.model import Plan
from . import filters
from .expectations import MOST_PROBED, sample
from .severity import as_verified

NO_ACCESS = ("platform.credentials", "platform.library", "platform.privileges", "platform.cloud")


def address_readers(cluster: Cluster) -> Wave:
    modules = (cluster.platform_facts.nics, cluster.sections["dhcp"].descriptor.module)
    return [Job("read", "dhcp", module.name) for module in modules if module and module.learns]


def rule_readers(cluster: Cluster) -> Wave:
    """The provider's own. Else the platform's, where someone else may have made rules there."""
    section, platform = cluster.sections["security_groups"], cluster.platform_facts
    module = section.descriptor.rules_reader
    if module is None and (section.provider == "external" or platform.always_filters):
        module = platform.rules_reader
    is_left_out = section.provider == "none" and cluster.install_method != "ipi"
    return [Job("read", "security_groups", module.name)] if module and not is_left_out else []


def judge(plan: Plan, answer: Answer) -> Iterator[Finding]:
    facts, networks = answer["result"]["facts"], plan.cluster.networks
    for finding in findings_in(answer):
        if finding.check in NO_ACCESS:
            yield replace(finding, status="skipped", message=f"the platform was not read: {finding.message}")
        elif finding.status != "fail" or finding.check.startswith("platform."):
            yield as_verified(finding)
    if missing := facts.get("missing"):
        yield fault("platform.vm", listed(missing), "no one port has its address", "run provision, or name its `port`")
    for outside in map(ip_network, facts.get("external_ranges", ())):
        for cidr in (*networks.machine_ranges, *networks.pod_ranges, *networks.service):
            if cidr.version == outside.version and cidr.overlaps(outside) and cidr != outside:
                yield fault("network.overlap", cidr, f"it overlaps the cloud's external subnet {outside}", "move it")
    if "filters" in facts:
        for finding in filters.evaluate(plan, sample(plan.cluster.members, MOST_PROBED), facts["filters"]):
            yield replace(finding, measured_from="the platform's API")
