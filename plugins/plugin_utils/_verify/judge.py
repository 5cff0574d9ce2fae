"""Turns a finished verification into its paths and findings.

The probes in module_utils/_probes only measure. verification.py decides which of them run, and expectations.py what
they are given. Everything else in this package is a pure function from the plan and the measurements to findings from
the catalogue (_core/checks/verify_*.py), so it can be tested without a network. Most files judge the probe of the same
name. This file calls them all, and decides whose measurement counts when several machines have measured one step.
path.py then lays the findings along each install path.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import cast

from ...module_utils._core.checks import dns_requests, verify_dns, verify_endpoints, verify_nodes, verify_services
from ...module_utils._core.checks.variants import RehearsalStage
from ...module_utils._core.findings import Finding
from ...module_utils._probes.arguments import ExpectedEndpoint
from ...module_utils._probes.measurements import (
    InstallerMeasurements,
    ListenerLog,
    PeerTraffic,
    RunningNodeMeasurements,
    SourceMeasurements,
    StoppedListener,
    StoppedRehearsal,
)
from .._catalog.path import INSTALLER
from .._description.values import suggestion
from .._jobs.job import Job, findings_in, probe
from .._model.node import Node
from .._provider_specs.registry import platform_spec, provider_spec
from . import firewall_rules, peers, platforms, running_nodes
from .controller import judge_controller
from .installer import judge_installer
from .path import NO_STEP, CheckedPath, PathFinding, check_paths, measured_on, on_every_path, on_own_paths, on_paths
from .pools import PoolJudge, judge_configured_pool
from .probe_host import ProbeHostJudge
from .simulated_nodes import judge_simulated_nodes
from .source import JudgedSource
from .verification import Verification

# What `measured_from` says where it names no host.
RUNNING_NODES, SIMULATED_NODES = "the nodes", "simulated nodes"
STEPS_WITHOUT_SIMULATED_NODES = ("names", "resolvers", "gateway")


def judge(verification: Verification) -> tuple[list[CheckedPath], list[Finding]]:
    """Return every path with its steps, and the findings. These are not grouped yet."""
    return check_paths(verification.plan, VerificationJudge(verification).findings())


def pending_on_nodes(verification: Verification) -> Iterator[Finding]:
    """Name the nodes that are switched off, and so may still lack their settings."""
    running = {node.name for node in verification.running_nodes}
    down = [node.host for node in verification.inventory_nodes if node.name not in running]
    for section in verification.plan.cluster.sections.values():
        if down and section.runs_on_nodes:
            yield verify_nodes.SECTION_MAY_BE_PENDING.about(down, section=section.name)


class VerificationJudge:
    def __init__(self, verification: Verification) -> None:
        self.verification = verification
        self.plan = verification.plan
        self.cluster = verification.plan.cluster
        self.results = verification.results
        self.expected = verification.expected
        self.expected_nodes = {node["name"]: node for node in self.expected["nodes"]}
        self.knows_addresses = all(node["addresses"] for node in self.expected["nodes"])
        self.simulated = {peer["name"] for peer in verification.simulated_peers}
        self.listening = {node.name for node in verification.listening_nodes}
        self.peers = {peer["name"]: peer for peer in (*verification.running_peers, *verification.simulated_peers)}
        self.platform_setting = platform_spec(self.cluster).allow_simulated_nodes
        self.stage: RehearsalStage = "before"
        if verification.rehearses:
            self.stage = "after" if self.knows_addresses else "unlisted"
        self.logs: dict[str, ListenerLog] = {}
        for node in verification.listening_nodes:
            stopped: StoppedListener | None = verification.measurements_of(probe("stop_listening", node.host))
            if stopped and stopped["log"]:
                self.logs[node.name] = stopped["log"]

    def findings(self) -> list[PathFinding]:
        """Judge every probe. Of two findings with the same status, the earlier one decides a step."""
        findings = [
            *self._failed_hosts(),
            *self._probe_host(),
            *self._controller(),
            *self._platform(),
            *self._simulated_nodes(),
            *self._unless_simulation_ended([*self._installer(), *self._paths_of_running_nodes()]),
            *self._traffic_of_simulated_nodes(),
            *self._settings_of_running_nodes(),
            *self._unmeasured_nodes(),
            *self._pools(),
        ]
        if not self.cluster.cni_facts and not self.cluster.extra_flows:
            findings += on_every_path([verify_nodes.UNKNOWN_CNI.about(self.cluster.cni)])
        findings += on_every_path(self._managed_records_missing(findings))
        return _without_needless_time_servers(findings)

    def _source(self, measurements: SourceMeasurements) -> JudgedSource:
        return JudgedSource(self.expected, measurements, self.stage)

    def _failed_hosts(self) -> Iterator[PathFinding]:
        verification = self.verification
        for key, host in (("probe.host", self.cluster.probe_host), ("probe.installer", self.cluster.installer_host)):
            if not verification.has_host(host):
                similar = suggestion(host or "", verification.hosts)
                check = verify_nodes.HOST_MISSPELLED if similar else verify_nodes.HOST_NOT_IN_INVENTORY
                yield from on_every_path([check.about(key, host=host, suggestion=similar or "")])
        jobs = [*verification.survey_jobs, *verification.installer_jobs]
        for name in ("clean_up", "simulate", "stop_simulation"):
            jobs += verification.rehearsal_jobs(name)
        for job in jobs:
            yield from measured_on(_host_of(job), on_every_path(findings_in(self.results[job]), NO_STEP))

    def _controller(self) -> list[PathFinding]:
        measured = self.verification.controller
        return measured_on("controller", judge_controller(measured, self.expected)) if measured else []

    def _probe_host(self) -> Iterator[PathFinding]:
        """Judge the probe host's measurements, and drop those that a node has made better.

        A simulated node replaces them. A running node only fills in what the probe host could not check.
        """
        measured, host = self.verification.probe_host, _host_of(self.verification.on_probe_host("network"))
        if not measured:
            return
        simulated_or_listening = self.simulated | self.listening
        for placed in measured_on(host, ProbeHostJudge(measured, self._source(measured["source"]), host).findings()):
            replaced = simulated_or_listening if placed.finding.status == "skipped" else self.simulated
            paths = tuple(name for name in placed.paths if name not in replaced)
            if paths == placed.paths:
                yield placed
            elif paths and placed.finding.subjects == placed.paths:
                yield PathFinding(replace(placed.finding, subjects=paths), placed.step, paths)
            elif paths:
                yield placed._replace(paths=paths)

    def _platform(self) -> Iterator[PathFinding]:
        unmeasured = [name for name in self.expected_nodes if name not in self.listening]
        for job in (*platforms.address_readers(self.cluster), *platforms.rule_readers(self.cluster)):
            yield from platforms.judge_platform(self.plan, job, self.results[job], unmeasured)

    def _simulated_nodes(self) -> list[PathFinding]:
        rehearsal = self.verification.rehearsal
        if not rehearsal:
            return []
        return measured_on(
            SIMULATED_NODES, judge_simulated_nodes(rehearsal, self.expected, self.stage, self.platform_setting)
        )

    def _judge_traffic(self, all_traffic: Iterable[PeerTraffic]) -> Iterator[PathFinding]:
        return peers.judge_traffic([peers.with_tapped_ports(traffic, self.peers, self.logs) for traffic in all_traffic])

    def _traffic_of_simulated_nodes(self) -> list[PathFinding]:
        rehearsal = self.verification.rehearsal
        return measured_on(SIMULATED_NODES, self._judge_traffic(rehearsal["traffic"])) if rehearsal else []

    def _installer(self) -> list[PathFinding]:
        verification, findings = self.verification, []
        for job in verification.installer_jobs:
            measured: InstallerMeasurements | None = verification.measurements_of(job)
            if measured:
                judged = judge_installer(measured, verification.expected_of_installer, self._source(measured["source"]))
                findings += measured_on(_host_of(job), judged)
        if self.listening and not self.simulated and self.cluster.facts.is_installed_over_ssh:
            findings = [placed for placed in findings if placed.step != "nodes"]
            findings += on_paths([verify_nodes.ANSIBLE_LOGS_IN.about(sorted(self.listening))], [INSTALLER])
        return findings

    def _paths_of_running_nodes(self) -> list[PathFinding]:
        findings: list[PathFinding] = []
        all_traffic = []
        for node in self.verification.listening_nodes:
            measured: RunningNodeMeasurements | None = self.verification.measurements_of(probe("node", node.host))
            if measured:
                source = self._source(measured["source"])
                findings += running_nodes.judge_own_path(measured, self.expected_nodes[node.name], source)
                all_traffic.append(measured["traffic"])
        findings += self._judge_traffic(all_traffic)
        findings += on_own_paths(peers.judge_interface_mtus(list(self.peers.values())))
        absent = [name for name in self.expected_nodes if name not in self.peers]
        if absent and len(self.expected_nodes) > 1:
            findings += on_every_path([verify_nodes.PEERS_ABSENT[self.stage].about(absent)])
        return measured_on(RUNNING_NODES, findings)

    def _unless_simulation_ended(self, findings: Sequence[PathFinding]) -> Iterator[PathFinding]:
        """Yield the findings. If the simulated nodes had gone too early, an error about them proves nothing."""
        verification = self.verification
        stopped: StoppedRehearsal | None = verification.measurements_of(verification.on_probe_host("stop_simulation"))
        ended_early = bool(verification.remaining_simulated_peers) and not (stopped and stopped["was_running"])
        for placed in findings:
            if ended_early and placed.finding.status == "fail" and placed.step not in STEPS_WITHOUT_SIMULATED_NODES:
                yield from on_own_paths([verify_nodes.SIMULATION_ENDED_EARLY.about(placed.paths)], placed.step)
            else:
                yield placed

    def _settings_of_running_nodes(self) -> Iterator[PathFinding]:
        for node in self.verification.listening_nodes:
            measured, result = self.verification.listener_of(node), self.results[probe("listen", node.host)]
            findings = list(running_nodes.judge_settings(self.plan, node, measured))
            findings.append(running_nodes.judge_clock(node.name, measured["time"], result["started"], result["ended"]))
            if self.cluster.sections["security_groups"].runs_on_nodes:
                findings += [*firewall_rules.ports_exposed_by_plan(self.plan, node), self._firewall_of(node)]
            yield from measured_on(RUNNING_NODES, on_own_paths(findings))

    def _firewall_of(self, node: Node) -> Finding:
        job = self.verification.firewall_job(node)
        if job:
            return running_nodes.judge_firewall(node.name, self.results[job])
        if self.verification.reads_firewalls:
            return verify_nodes.FIREWALL_NEEDS_PYTHON.about(node.name)
        return verify_nodes.FIREWALL_JUST_COMPARED.about(node.name)

    def _unmeasured_nodes(self) -> Iterator[PathFinding]:
        verification = self.verification
        present = self.simulated | {node.name for node in verification.running_nodes}
        absent = [node.name for node in self.cluster.members if node.name not in present]
        if absent:
            yield from on_every_path([verify_nodes.NODES_NOT_MEASURED[self.stage].about(absent)])
        for node in verification.running_nodes:
            jobs = [probe(name, node.host) for name in ("listen", "node", "stop_listening")]
            for job in filter(self.results.__contains__, jobs):
                for error in findings_in(self.results[job]):
                    finding = verify_nodes.PROBE_FAILED.about(job.host, error=error.message, error_fix=error.fix)
                    yield from on_paths([finding], [node.name])
        yield from on_own_paths(verify_nodes.LOGIN_NOT_TRIED.about(node.name) for node in verification.untried_nodes)

    def _pools(self) -> Iterator[PathFinding]:
        """Judge the pools as they behave. HAProxy's files count only for the members that were not listening."""
        rehearsal = self.verification.rehearsal
        judges = [PoolJudge(pool, self.logs, self.expected) for pool in rehearsal["pools"]] if rehearsal else []
        may_be_filtered = platform_spec(self.cluster).filters_ports and all(each.reached_nobody for each in judges)
        for endpoint in self.expected["endpoints"]:
            if not endpoint["is_balanced"]:
                continue
            findings, measured_members = [], set()
            for pool_judge in (each for each in judges if each.endpoint == endpoint):
                measured_members.update(pool_judge.pool["members"])
                if may_be_filtered:
                    setting = self.platform_setting
                    findings.append(verify_endpoints.POOL_MAY_BE_FILTERED.about(pool_judge.listener, setting=setting))
                else:
                    findings += pool_judge.findings()
            yield from measured_on(SIMULATED_NODES, on_every_path(findings, endpoint["step"]))
            members = {node["name"] for node in self.expected["nodes"] if node["role"] in endpoint["roles"]}
            if not members <= measured_members:
                yield from list(self._configured_pools(endpoint)) or self._pool_not_checked(endpoint)

    def _configured_pools(self, endpoint: ExpectedEndpoint) -> Iterator[PathFinding]:
        for host, measured in self.verification.load_balancers.items():
            for pool in measured["pools"]:
                if pool["port"] == endpoint["port"]:
                    findings = judge_configured_pool(pool, endpoint, self.expected)
                    yield from measured_on(host, on_every_path(findings, endpoint["step"]))

    def _pool_not_checked(self, endpoint: ExpectedEndpoint) -> list[PathFinding]:
        check = verify_endpoints.POOL_NOT_CHECKED[self.stage if self.knows_addresses else "unlisted"]
        # A running cluster has shown that its pools work, and is judged by what they answer.
        step = endpoint["step"] if self.cluster.phase == "install" else NO_STEP
        return on_every_path([check.about(f"tcp/{endpoint['port']}")], step)

    def _managed_records_missing(self, findings: Sequence[PathFinding]) -> Iterator[Finding]:
        """Say where else to look, because advice to publish a record is no help once provision has done that."""
        section = self.cluster.sections["dns"]
        if not section.is_ours:
            return
        managed_checks = set()
        for purpose, checks in verify_dns.RECORDS.items():
            if purpose != "reverse" or not self.cluster.requests_ptr_records:
                managed_checks.update([checks.wrong, checks.wrong_advice, checks.unwanted, checks.unwanted_advice])
        refused_names = self.plan.refused_names
        servers, still_requested = [], set()
        for finding in (placed.finding for placed in findings if placed.finding.check in managed_checks):
            names = set(cast("tuple[str, ...]", finding.fields["names"]))
            still_requested |= names & refused_names
            if names - refused_names:
                servers.append(finding.fields["server"])
        if still_requested:
            yield dns_requests.REQUESTED_RECORDS_MISSING.about(sorted(still_requested))
        view_key = provider_spec(section).view_key
        if servers and view_key and section.options.get(view_key):
            yield verify_dns.MANAGED_RECORDS_HIDDEN.about(servers, view=section.options[view_key], key=view_key)
        elif servers:
            yield verify_dns.MANAGED_RECORDS_MISSING.about(servers)


def _host_of(job: Job) -> str:
    return job.host or "controller"


def _without_needless_time_servers(findings: list[PathFinding]) -> list[PathFinding]:
    """Drop what could not be checked of an NTP server, if each of its nodes has been found to have the right time."""
    has_right_time: set[str] = set()
    for placed in findings:
        if placed.finding.check is verify_services.CLOCK_RIGHT:
            has_right_time.update(placed.paths)
    return [
        placed
        for placed in findings
        if placed.step != "time" or placed.finding.status != "skipped" or not has_right_time.issuperset(placed.paths)
    ]
