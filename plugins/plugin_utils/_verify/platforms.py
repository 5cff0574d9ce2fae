"""Which of a platform's modules verification reads with, and what their answers mean."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from ipaddress import ip_network

from ...module_utils._core.addresses import within
from ...module_utils._core.findings import Finding, fault, format_list, passed, rewritten
from ...module_utils._core.results import Facts, Observation
from ...module_utils._probes.peers import CORE
from ...module_utils._probes.vantage import BESIDE_THE_PATH, WALKERS, at, verdict
from .._catalog.path import INSTALLER
from .._description.model import Cluster
from .._jobs.job import Answer, Job, Wave, findings_in
from .._plan.model import Plan
from .._plan.path import has_platform_address
from .._plan.planner import front_doors
from . import filters
from .expectations import STEP_OF
from .severity import as_verified

JUDGED_TOGETHER = 20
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


def judge(plan: Plan, job: Job, answer: Answer, unvisited: Sequence[str]) -> Iterator[Observation]:
    """No stand-in meets the rules at its node's own port, so for the `unvisited` these are the only evidence."""
    facts, findings = answer["result"]["facts"], findings_in(answer)
    step = "link" if job.section == "dhcp" else "peers"
    for finding in findings:
        if finding.code in NO_ACCESS:
            unread = [rewritten(finding, status="skipped", message=f"the platform was not read: {finding.message}")]
            yield from at(step if unvisited else BESIDE_THE_PATH, unread, unvisited)
        elif finding.status != "fail" or finding.code.startswith("platform."):
            yield from at(BESIDE_THE_PATH, [as_verified(finding)])
    if not any(finding.status == "fail" for finding in findings) and not has_platform_address(plan.cluster):
        yield from at("platform", [passed("platform.reach", "the platform's API", "it was read")], [INSTALLER])
    if missing := facts.get("missing"):
        problem = fault("platform.vm", WALKERS, "no one port has its address", "run provision, or name its `port`")
        yield from at("link", [problem], missing)
    yield from at(BESIDE_THE_PATH, _overlaps(plan.cluster, facts.get("external_ranges", ())))
    for seen in _rules(plan, facts):
        yield {**seen, "finding": {**seen["finding"], "measured_from": "the platform's API"}}


def _overlaps(cluster: Cluster, external_ranges: Iterable[str]) -> Iterator[Finding]:
    networks = cluster.networks
    for outside in map(ip_network, external_ranges):
        for cidr in (*networks.machine_ranges, *networks.pod_ranges, *networks.service):
            if cidr.version == outside.version and cidr.overlaps(outside) and cidr != outside:
                yield fault("network.overlap", cidr, f"it overlaps the cloud's external subnet {outside}", "move it")


def _rules(plan: Plan, facts: Facts) -> Iterator[Observation]:
    """Each node is judged with the masters and some others, since every pair would be too many."""
    if "filters" not in facts:
        return
    core = [node for node in plan.cluster.members if node.role in CORE or node.etcd]
    rest = [node for node in plan.cluster.members if node not in core]
    for start in range(0, len(rest) or 1, JUDGED_TOGETHER):
        for finding in filters.evaluate(plan, [*core, *rest[start : start + JUDGED_TOGETHER]], facts["filters"]):
            yield from at("peers" if finding.code == filters.CHECK else BESIDE_THE_PATH, [finding])
    yield from at("api", filters.towards_public_api(plan, facts["filters"]))
    yield from _address_pairs(plan.cluster, facts.get("address_pairs", {}))


def _address_pairs(cluster: Cluster, pairs: Mapping[str, Sequence[str]]) -> Iterator[Observation]:
    """A port drops what it sends from a VIP that it does not list."""
    if not pairs:
        return
    yield from at(BESIDE_THE_PATH, _pool_pairs(cluster, pairs))
    for door in (door for door in front_doors(cluster) if door.held_by == "cluster" and door.addresses):
        lacking = {
            node.name: vip
            for node in door.members
            for vip in door.addresses
            if node.name in pairs and not any(within(str(vip), cidr) for cidr in pairs[node.name])
        }
        vips = format_list(dict.fromkeys(lacking.values()))
        message = f"its port lacks the VIP {vips} among its allowed address pairs, so the VIP is dead while it is there"
        problem = fault("vip.address_pairs", format_list(lacking), message, "add that pair, or run provision")
        found = verdict("vip.address_pairs", "the VIPs", [problem] if lacking else [], "each port may use them")
        yield from at(STEP_OF[door.name], found)


def _pool_pairs(cluster: Cluster, pairs: Mapping[str, Sequence[str]]) -> Iterator[Finding]:
    nodes = [node.name for node in cluster.members if node.name in pairs and node.role in cluster.node_roles]
    for pool in cluster.networks.service_pools:
        ends = [str(ip) for cidr in pool.ranges for ip in (cidr[0], cidr[-1])]
        lacking = [name for name in nodes if not all(any(within(ip, cidr) for cidr in pairs[name]) for ip in ends)]
        message = f"its port lacks {pool} among its allowed address pairs, so a Service is dead while it is there"
        problem = fault("vip.address_pairs", format_list(lacking), message, "add that pair, or run provision")
        yield from verdict("vip.address_pairs", str(pool), [problem] if lacking else [], "each port may use it")
