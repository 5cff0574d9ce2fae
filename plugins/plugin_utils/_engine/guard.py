"""The rule for a running cluster.

A change that removes or repoints anything that the API, ingress, a master or an etcd member depends on is refused while
the cluster is up, unless `day0_force` is set. `losses.py` says which changes those are. This file decides where to look
for the cluster, and turns the answers into errors.
"""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property
from typing import TYPE_CHECKING

from ...module_utils._core import dependencies
from ...module_utils._core.addresses import as_address
from ...module_utils._core.checks.catalog import finding_from_json
from ...module_utils._core.dependencies import API, INGRESS
from ...module_utils._core.findings import Finding, fault, format_list
from ...module_utils._core.roles import CONTROL_PLANE, ETCD
from ...module_utils._probes.questions import AskApi
from .._jobs.job import CONTROLLER, Job, Wave, facts_of, findings_in
from .._provider_specs.registry import MODULES
from .losses import Loss, dependencies_in, role_of_node

if TYPE_CHECKING:
    from .state import State

CHECK = "platform.running"
TIMEOUT = 2
MOST_LISTED = 12
HTTPS_PORT, ETCD_PORT = 443, 2379
OVERRIDE = "set day0_force=true to do that all the same"


class Guard:
    def __init__(self, state: State) -> None:
        self.state, self.cluster, self.losses = state, state.plan.cluster, state.losses

    @cached_property
    def _is_tearing_down(self) -> bool:
        """Return True for a teardown that removes more than an installer's input."""
        state = self.state
        return not state.run.present and any(not MODULES[job.name].feeds_installer for job in state.differing)

    @cached_property
    def _disruptions(self) -> list[Finding]:
        """Return the changes that providers report as harmful, although they remove no object."""
        reported = (facts_of(self.state.answers, job).get("disruptions", []) for job in self.state.differing)
        return list(dict.fromkeys(finding_from_json(finding) for findings in reported for finding in findings))

    @cached_property
    def must_ask(self) -> bool:
        """Return True if the run may write only when the cluster is down."""
        if self.state.run.request.force:
            return False
        losses = self.losses
        is_certain = self._is_tearing_down or losses.essential or losses.brings_bootstrap_back or self._disruptions
        return bool(is_certain or losses.of_possible_masters or losses.replaced_ingress_pools)

    @cached_property
    def jobs(self) -> Wave:
        """Return one job for each host that asks. Behind a jump host or a firewall, the controller cannot tell."""
        cluster, differing = self.state.described.cluster, self.state.differing
        hosts = [cluster.probe_host or "", *(host for section in cluster.sections.values() for host in section.hosts)]
        hosts += [job.host for job in differing if MODULES[job.name].runs_on == "service hosts"]
        # A node's firewall always lets the other nodes reach the API.
        hosts += [job.host for job in differing if MODULES[job.name].runs_on == "nodes"][:1]
        reachable = [host for host in hosts if host in self.state.run.hosts]
        return [Job("guard", "platform", "api", host) for host in dict.fromkeys([CONTROLLER, *reachable])]

    @cached_property
    def _addresses_by_role(self) -> dict[str, list[str]]:
        """Return the addresses that are active now, followed by the described ones."""
        cluster, record, losses = self.cluster, self.state.run.record, self.losses
        found: list[tuple[str, object]] = []
        for facts in losses.facts_by_job.values():
            for dependency in dependencies_in(facts, "active"):
                found.append((losses.role_behind(dependency), dependency.value))
        found += [(API, address) for address in record["api_addresses"]]
        found += [(role, name) for name, role in losses.earlier_roles.items()]
        found += [(CONTROL_PLANE, loss.dependency.value) for loss in losses.of_possible_masters]
        endpoints = cluster.endpoints
        found += [(API, address) for address in (endpoints.api_public, *endpoints.api, *endpoints.api_int)]
        found += [(INGRESS, address) for address in (endpoints.ingress_public, *endpoints.ingress)]
        found += [(role_of_node(node), address) for node in cluster.members for address in node.ips]
        by_role: dict[str, list[str]] = {API: [], CONTROL_PLANE: [], ETCD: [], INGRESS: []}
        for role, value in found:
            address = as_address(str(value))
            if address and role in by_role and address not in by_role[role]:
                by_role[role].append(address)
        return by_role

    @cached_property
    def _api_ports(self) -> list[int]:
        ports = [self.cluster.endpoints.api_port, *self.state.run.record["api_ports"]]
        for facts in self.losses.facts_by_job.values():
            for dependency in dependencies_in(facts, "active"):
                if dependency.kind == dependencies.LISTENER and dependency.role == API:
                    ports.append(int(dependency.subject.partition("/")[2]))
        return list(dict.fromkeys(ports))

    @cached_property
    def _signs_of_life(self) -> list[tuple[str, int]]:
        """Return each address and port at which an answer means that the cluster is up."""
        addresses = self._addresses_by_role
        api_servers = list(dict.fromkeys([*addresses[API], *addresses[CONTROL_PLANE]]))
        servers = [(address, port) for address in api_servers for port in self._api_ports]
        servers += [(address, ETCD_PORT) for address in addresses[ETCD]]
        return servers or [(f"api.{self.cluster.domain}", port) for port in self._api_ports]

    def question(self) -> AskApi:
        servers = list(self._signs_of_life)
        if any(loss.role == INGRESS for loss in self.losses.essential):
            servers += [(address, HTTPS_PORT) for address in self._addresses_by_role[INGRESS]]
        for pool in self.losses.replaced_ingress_pools:
            servers += [(address, HTTPS_PORT) for address in (*pool.old_addresses, *pool.new_addresses)]
        return AskApi(servers=servers, seconds=TIMEOUT)

    def findings(self) -> Iterator[Finding]:
        if self.state.run.request.force:
            return
        yield from self._new_macs_of_installed_masters()
        if not self.must_ask or any(job not in self.state.answers for job in self.jobs):
            return
        for server in self._signs_of_life:
            if server in self._answering:
                yield from self._while_up(server)
                return
        yield from self._when_nothing_answers()

    @cached_property
    def _answering(self) -> dict[tuple[str, int], str]:
        """Return, for each server that answers, the first host that it answered."""
        answering: dict[tuple[str, int], str] = {}
        for job in self.jobs:
            for address, port in facts_of(self.state.answers, job).get("answering", ()):
                answering.setdefault((address, port), job.host)
        return answering

    @cached_property
    def _answering_addresses(self) -> set[str]:
        return {address for address, __ in self._answering}

    def _is_repair(self, loss: Loss) -> bool:
        """Return True if the change points something back at the cluster, from an address where it does not answer."""
        old, new = loss.dependency.address, [replacement.address for replacement in loss.replacements]
        return bool(old and new) and old not in self._answering_addresses and self._answering_addresses.issuperset(new)

    @cached_property
    def _harm(self) -> list[str]:
        """Say what the run would do to the cluster, as words that follow `would`."""
        if self._is_tearing_down:
            sections = dict.fromkeys(job.section for job in self.state.differing)
            return [f"tear down its {', '.join(sections)}"]
        harmful = [loss for loss in self.losses.essential if not self._is_repair(loss)]
        harmful += [
            loss for loss in self.losses.of_possible_masters if loss.dependency.address in self._answering_addresses
        ]
        harm = []
        for loss in sorted(harmful, key=lambda loss: loss.dependency.kind != dependencies.ROLE):
            if loss.job.removes:
                harm.append(f"remove {self.state.label_of_leftover(loss.job)}, which serves it now")
            else:
                harm.append(str(loss))
        serving = {address for address, port in self._answering if port == HTTPS_PORT}
        for old, new in self.losses.replaced_ingress_pools:
            if serving.intersection(old) and serving.isdisjoint(new):
                harm.append(
                    f"remove every backend that serves ingress now ({format_list(sorted(serving.intersection(old)))})"
                )
        if self.losses.brings_bootstrap_back:
            harm.append("bring the bootstrap node back")
        return list(dict.fromkeys(harm))

    def _while_up(self, server: tuple[str, int]) -> Iterator[Finding]:
        harm = self._harm + (["cut off its users"] if self._disruptions else [])
        if not harm:
            return
        address, port = server
        place = f"{address} port {port}"
        if self._answering[server]:
            place += f", asked from {self._answering[server]}"
        message = f"the cluster is up (it answers at {place}), and this run would {format_list(harm, MOST_LISTED)}"
        if self._is_tearing_down:
            fix = f"shut the cluster down first, or {OVERRIDE}"
        elif not self._harm:
            fix = f"keep each path open as its own error says, or {OVERRIDE}"
        else:
            fix = f"correct the description (one for another cluster needs its own `name`), or {OVERRIDE}"
        yield fault(CHECK, self.cluster.domain, message, fix)
        yield from self._disruptions

    def _when_nothing_answers(self) -> Iterator[Finding]:
        """Refuse if the silence proves nothing."""
        answers = self.state.answers
        would = f"this run would {format_list(self._harm, MOST_LISTED) or 'cut off its users'}"
        for job in self.jobs:
            for failure in findings_in(answers[job]):
                host = job.host or "the controller"
                message = f"{host} could not ask whether the cluster is up ({failure.message}), and {would}"
                yield fault(CHECK, host, message, f"{failure.fix}; or {OVERRIDE}")
        if all(facts_of(answers, job).get("unresolved") for job in self.jobs):
            message = f"no IP address is known at which to ask whether the cluster is up, and {would}"
            fix = f"add `endpoints.api` or the masters to the description, or {OVERRIDE}"
            yield fault(CHECK, self.cluster.domain, message, fix)

    def _new_macs_of_installed_masters(self) -> Iterator[Finding]:
        """Refuse these even if nothing answers: a VM must be off to get a new MAC, and may be the only master."""
        if self.cluster.phase != "running":
            return
        for loss in self.losses.essential:
            if loss.dependency.kind == dependencies.NIC_MAC and loss.replacements:
                message = (
                    f"the cluster is installed (`phase: running`), and this run would {loss}, "
                    "although the node's network profile is bound to the old one"
                )
                fix = f"put the old `mac` back in the description, or {OVERRIDE}"
                yield fault(CHECK, loss.dependency.subject, message, fix)
