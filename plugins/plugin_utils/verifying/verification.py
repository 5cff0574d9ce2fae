"""`verify`, in three rounds: read the platform, probe the network, then visit the nodes that are up."""

from __future__ import annotations

import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from ipaddress import ip_network
from typing import Any

from ...module_utils.findings import Finding, fault, listed, skipped
from ..description.assembly import with_learned
from ..description.model import Cluster, Node
from ..planning.model import Plan
from ..planning.planner import make_plan
from ..running import wiring
from ..running.arguments import Arguments
from ..running.wiring import PROBE, RULE_READERS, Target
from . import filters
from .expectations import expectations, sample
from .nodes import Visit

MOST_PROBED, MOST_VISITED = 60, 12
UNFINISHED = ("platform.vm", "platform.nic", "platform.mac", "sysctls.forwarding_manifest")  # warnings elsewhere
NO_ACCESS = ("platform.credentials", "platform.library", "platform.privileges", "platform.cloud")
LOG_IN = "verify again once Ansible can log in there"
Result = dict[str, Any]


def promoted(finding: Finding) -> Finding:
    return replace(finding, status="fail") if finding.status == "warn" and finding.check in UNFINISHED else finding


def after_provision(finding: Finding, cluster: Cluster) -> Finding:
    """A fault stays one only in what provision itself was to finish."""
    section = cluster.sections.get(finding.check.partition(".")[0])
    is_ours = section and section.is_ours and section.provider not in ("machine_config", "talos", "static")
    beyond_us = finding.check in ("dns.registry", "dns.forwarder", "load_balancer.readyz", "security_groups.inert")
    return replace(finding, status="warn") if finding.status == "fail" and (beyond_us or not is_ours) else finding


@dataclass
class Verification:
    described: Plan
    hosts: frozenset[str]  # of the inventory
    learned: dict[str, Any]
    round: int = 0
    outstanding: int = 0  # probes of this round that have not run
    facts: dict[str, Any] = field(default_factory=dict)
    found: list[Finding] = field(default_factory=list)
    visit: Visit | None = None
    has_no_detour: bool = False  # a login failed at a node whose SSH port does not answer the controller
    untried: list[str] = field(default_factory=list)  # the other such nodes

    @property
    def plan(self) -> Plan:
        return make_plan(with_learned(self.described.cluster, self.learned)) if self.learned else self.described

    def next_round(self) -> list[Target]:
        self.round += 1
        targets = [self._readers, self._probes, self._visits][self.round - 1]()
        self.outstanding += len(targets)
        return targets

    @property
    def is_complete(self) -> bool:
        return self.round == 3 and not self.outstanding

    def _readers(self) -> list[Target]:
        cluster = self.described.cluster
        platform, groups = cluster.platform.provider, cluster.sections["security_groups"].provider
        modules = [wiring.WIRING["platform", platform].module] if ("platform", platform) in wiring.WIRING else []
        modules += ["openstack_ports"] if cluster.sections["dhcp"].provider == "openstack" else []
        holder = (
            "nsx"
            if groups == "nsx"
            else platform
            if groups in (platform, "external") or platform == "openstack"
            else None
        )
        if holder in RULE_READERS and (groups != "none" or cluster.install_method == "ipi"):
            modules.append(RULE_READERS[holder].module)
        return [
            Target("dhcp" if "rules" not in module else "security_groups", module, only_looks=True)
            for module in modules
        ]

    def _visitable(self, cluster: Cluster) -> list[Node]:
        return sample([node for node in cluster.members if node.ips and node.host in self.hosts], MOST_VISITED)

    def _probes(self) -> list[Target]:
        cluster = self.plan.cluster
        targets = [Target("verify", PROBE, job="controller")]
        if cluster.probe_host and cluster.probe_host not in self.hosts:
            self.found.append(
                fault(
                    "input.inventory", "probe.host", "the inventory has no such host", "pass one that has it, with -i"
                )
            )
        else:
            targets.append(Target("verify", PROBE, cluster.probe_host or "", job="network"))
        balancer = cluster.sections["load_balancer"]
        if balancer.provider == "external" and not balancer.hosts:
            message = "a balancer's pools cannot be seen from the wire before the install"
            self.found.append(
                skipped(
                    "load_balancer.pool", "pools", message, "if it is HAProxy, name its host in `load_balancer.host`"
                )
            )
        if len(cluster.members) > MOST_VISITED:
            message = f"at most {MOST_PROBED} were looked up and {MOST_VISITED} visited, spread evenly by role"
            self.found.append(skipped("node.sample", f"{len(cluster.members)} nodes", message))
        return targets + [
            Target("verify", PROBE, host, job="balancer") for host in balancer.hosts if balancer.provider != "none"
        ]

    def _visits(self) -> list[Target]:
        plan = self.plan
        seen = {*self.facts.get("up", ()), *self.facts.get("reachable", ())}
        up = [node for node in self._visitable(plan.cluster) if str(node.ips[0]) in seen]
        if absent := [node.name for node in sample(plan.cluster.members, MOST_VISITED) if node not in up]:
            message = "not running, or not in the inventory, so its ports, MTU, clock and sysctls were not measured"
            self.found.append(skipped("node.visit", listed(absent), message, LOG_IN))
        self.visit = Visit(plan, up)
        return [Target("verify", PROBE, node.host, job=job) for job in ("listen", "dial", "stop") for node in up]

    def probe(
        self, target: Target, execute: Callable[[Target, Arguments, bool], Result], credentials: Mapping[str, Any]
    ) -> None:
        self.outstanding -= 1
        if target.module != PROBE:
            self._read_platform(target, execute(target, self._reader_arguments(target, credentials), True))
        elif self.visit:
            self._visit(self.visit, target, execute)
        else:
            plan = self.plan
            nodes, visitable = sample(plan.cluster.members, MOST_PROBED), self._visitable(plan.cluster)
            given = expectations(plan, nodes, visitable, self.facts.get("esxi_hosts", ()))
            result = execute(target, {"job": target.job, "given": given}, True)
            self.facts |= result["facts"]
            self.found += [replace(Finding(**f), measured_from=target.host or "controller") for f in result["findings"]]

    def _reader_arguments(self, target: Target, credentials: Mapping[str, Any]) -> Arguments:
        plan = self.plan if "rules" in target.module else self.described
        common = {"cluster": plan.cluster.domain, **wiring.wanted(target, plan)}
        return common | wiring.connection(target, plan.cluster, credentials)

    def _read_platform(self, target: Target, result: Result) -> None:
        facts, plan = result["facts"], self.plan
        for key in ("nodes", "public"):
            for name, known in facts.get(key, {}).items():
                before = self.learned.setdefault(key, {}).get(name)
                self.learned[key][name] = before | known if isinstance(before, dict) else known
        self.facts |= {key: facts[key] for key in ("esxi_hosts",) if key in facts}
        for finding in (Finding(**finding) for finding in result["findings"]):
            if finding.check in NO_ACCESS:
                self.found.append(
                    replace(finding, status="skipped", message=f"the platform was not read: {finding.message}")
                )
            elif finding.status != "fail" or finding.check.startswith("platform."):
                self.found.append(promoted(finding))
        if missing := facts.get("missing"):
            self.found.append(
                fault(
                    "platform.vm", listed(missing), "no one port has its address", "run provision, or name its `port`"
                )
            )
        for outside in map(ip_network, facts.get("external_ranges", ())):
            networks = plan.cluster.networks
            for cidr in (*networks.machine_ranges, *networks.pod_ranges, *networks.service):
                if cidr.version == outside.version and cidr.overlaps(outside) and cidr != outside:
                    self.found.append(
                        fault("network.overlap", cidr, f"it overlaps the cloud's external subnet {outside}", "move it")
                    )
        if "filters" in facts:
            evaluated = filters.evaluate(self.plan, sample(self.plan.cluster.members, MOST_PROBED), facts["filters"])
            self.found += [replace(finding, measured_from="the platform's API") for finding in evaluated]

    def _visit(self, visit: Visit, target: Target, execute: Callable[[Target, Arguments, bool], Result]) -> None:
        node = next(node for node in visit.nodes if node.host == target.host)
        if target.job != "listen" and node.name not in visit.described:
            return
        # Ansible may know another way in, such as a jump host. Each try could cost a time-out, so one failure decides.
        needs_detour = str(node.ips[0]) not in self.facts.get("reachable", ())
        if target.job == "listen" and needs_detour and self.has_no_detour:
            self.untried.append(node.name)
            return
        asked = time.time()
        result = execute(target, {"job": target.job, "given": visit.job(target.job, node)}, True)
        self.found += [
            replace(Finding(**finding), check="node.visit", status="skipped") for finding in result["findings"]
        ]
        self.has_no_detour |= needs_detour and not result["facts"] and target.job == "listen"
        if result["facts"] and target.job == "listen":
            visit.described[node.name] = {**result["facts"], "asked": asked, "answered": time.time()}
        elif result["facts"]:
            visit.dialled[node.name] = result["facts"]

    def findings(self) -> list[Finding]:
        between = (
            replace(finding, measured_from="the nodes") for finding in (self.visit.findings() if self.visit else ())
        )
        message = "SSH does not answer the controller there, as at the node where logging in failed"
        untried = [skipped("node.visit", listed(self.untried), message, LOG_IN)] if self.untried else []
        return [*self.found, *untried, *between]
