"""Chooses the modules with which a verification reads the platform, and judges what they have read."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from ipaddress import ip_network

from ...module_utils._core.addresses import within
from ...module_utils._core.checks import verify_platforms as checks
from ...module_utils._core.findings import Finding, has_errors
from ...module_utils._core.results import ProviderFacts, Result
from ...module_utils._probes.peers import CORE_ROLES
from .._catalog.path import INSTALLER
from .._jobs.job import Job, Wave, findings_in
from .._model.cluster import Cluster
from .._model.plan import Plan
from .._plan.path import has_platform_address
from .._plan.planner import endpoint_listeners
from .._provider_specs.registry import platform_spec, provider_spec
from . import firewall_rules
from .expectations import STEP_OF_ENDPOINT
from .path import NO_STEP, PathFinding, measured_on, on_every_path, on_own_paths, on_paths
from .severity import as_verified

WORKERS_JUDGED_TOGETHER = 20
AddressPairs = Mapping[str, Sequence[str]]  # by node, the further ranges that its port may use


def address_readers(cluster: Cluster) -> Wave:
    """Return the jobs that read the addresses and MACs which the platform has assigned."""
    modules = (platform_spec(cluster).nics, provider_spec(cluster.sections["dhcp"]).module)
    return [Job("read", "dhcp", module.name) for module in modules if module and module.learns]


def rule_readers(cluster: Cluster) -> Wave:
    """Return the job that reads our provider's rules, or else the platform's if someone else may have made some."""
    section, platform = cluster.sections["security_groups"], platform_spec(cluster)
    module = provider_spec(section).rules_reader
    if module is None and (section.provider == "external" or platform.always_filters):
        module = platform.rules_reader
    is_left_out = section.provider == "none" and cluster.install_method != "ipi"
    return [Job("read", "security_groups", module.name)] if module and not is_left_out else []


def judge_platform(plan: Plan, job: Job, result: Result, unmeasured_nodes: Sequence[str]) -> Iterator[PathFinding]:
    """Judge one reader's result.

    No simulated node meets the rules at the real node's port. So for the `unmeasured_nodes`, which have not run the
    probes themselves, a platform that cannot be read leaves a step unchecked.
    """
    cluster, facts, findings = plan.cluster, result["facts"], findings_in(result)
    step = "link" if job.section == "dhcp" else "peers"
    for finding in findings:
        if finding.code in checks.PLATFORM_NOT_READ:
            check = checks.PLATFORM_NOT_READ[finding.code]
            not_read = check.about(finding.subjects, error=finding.message, error_fix=finding.fix)
            yield from on_paths([not_read], unmeasured_nodes, step if unmeasured_nodes else NO_STEP)
        elif finding.status != "fail" or finding.code.startswith("platform."):
            yield from on_every_path([as_verified(finding)], NO_STEP)
    if not has_errors(findings) and not has_platform_address(cluster):
        yield from on_paths([checks.PLATFORM_READ.about(cluster.platform.provider)], [INSTALLER])
    if facts.get("missing"):
        yield from on_own_paths([checks.NO_PORT.about(facts["missing"])])
    yield from on_every_path(_overlaps(cluster, facts.get("external_ranges", ())))
    if "filters" in facts:
        yield from measured_on("the platform's API", _judge_ports(plan, facts))


def _overlaps(cluster: Cluster, external_ranges: Iterable[str]) -> Iterator[Finding]:
    networks = cluster.networks
    for outside in map(ip_network, external_ranges):
        for cidr in (*networks.machine_ranges, *networks.pod_ranges, *networks.service):
            if cidr.version == outside.version and cidr.overlaps(outside) and cidr != outside:
                yield checks.OVERLAPS_EXTERNAL_SUBNET.about(cidr, subnet=outside)


def _judge_ports(plan: Plan, facts: ProviderFacts) -> Iterator[PathFinding]:
    """Judge each node together with the masters and some others, because every pair would be too many."""
    masters = [node for node in plan.cluster.members if node.role in CORE_ROLES or node.etcd]
    workers = [node for node in plan.cluster.members if node not in masters]
    for start in range(0, len(workers) or 1, WORKERS_JUDGED_TOGETHER):
        nodes = [*masters, *workers[start : start + WORKERS_JUDGED_TOGETHER]]
        yield from on_every_path(firewall_rules.judge_rules(plan, nodes, facts["filters"]))
    yield from on_every_path(firewall_rules.judge_egress_to_public_api(plan, facts["filters"]))
    pairs = facts.get("address_pairs")
    if pairs:
        yield from on_every_path(_judge_service_pool_pairs(plan.cluster, pairs))
        yield from _judge_vip_pairs(plan.cluster, pairs)


def _may_use(address: object, ranges: Sequence[str]) -> bool:
    return any(within(str(address), cidr) for cidr in ranges)


def _judge_vip_pairs(cluster: Cluster, pairs: AddressPairs) -> Iterator[PathFinding]:
    """Judge the allowed address pairs. A port drops what it sends from a VIP that it does not list."""
    for endpoint in endpoint_listeners(cluster):
        if endpoint.held_by != "cluster":
            continue
        names = [node.name for node in endpoint.members if node.name in pairs]
        for vip in endpoint.addresses:
            lacking = [name for name in names if not _may_use(vip, pairs[name])]
            finding = checks.VIP_NOT_ALLOWED.about(lacking, vip=vip) if lacking else checks.VIP_ALLOWED.about(vip)
            yield from on_every_path([finding], STEP_OF_ENDPOINT[endpoint.name])


def _judge_service_pool_pairs(cluster: Cluster, pairs: AddressPairs) -> Iterator[Finding]:
    names = [node.name for node in cluster.members if node.name in pairs and node.role in cluster.node_roles]
    for pool in cluster.networks.service_pools:
        ends = [address for cidr in pool.ranges for address in (cidr[0], cidr[-1])]
        lacking = [name for name in names if not all(_may_use(address, pairs[name]) for address in ends)]
        if lacking:
            yield checks.SERVICE_POOL_NOT_ALLOWED.about(lacking, pool=str(pool))
        else:
            yield checks.SERVICE_POOL_ALLOWED.about(str(pool))
