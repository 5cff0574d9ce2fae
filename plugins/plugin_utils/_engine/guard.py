"""Applies the rule for a running cluster.

A change that removes or repoints anything that the API, ingress, a master or an etcd member depends on is refused while
the cluster is up, unless `day0_force` is set. `losses.py` says which changes those are. This file decides where to look
for the cluster, and turns what the probes measure into errors.
"""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property

from ...module_utils._core import dependencies
from ...module_utils._core.addresses import as_address
from ...module_utils._core.checks import running
from ...module_utils._core.checks.catalog import finding_from_json
from ...module_utils._core.dependencies import API, INGRESS
from ...module_utils._core.findings import Finding
from ...module_utils._core.results import measurements_in
from ...module_utils._core.roles import CONTROL_PLANE, ETCD
from ...module_utils._probes.running_cluster import RunningClusterArguments, RunningClusterMeasurements
from .._jobs.job import CONTROLLER, Job, Wave, findings_in
from .._provider_specs.registry import MODULES
from .comparisons import RunComparisons
from .losses import Loss, dependencies_in, role_of_node
from .placements import location_of
from .record import api_addresses_of

TIMEOUT = 2  # in seconds, for a TLS handshake
HTTPS_PORT, ETCD_PORT = 443, 2379
AddressAndPort = tuple[str, int]


class RunningClusterGuard:
    """Decides whether a run must look for the cluster before it writes, and whether it may then go on."""

    def __init__(self, state: RunComparisons) -> None:
        self.state = state
        self.cluster = state.plan.cluster
        self.losses = state.losses

    # Whether to look for the cluster.

    @cached_property
    def must_ask(self) -> bool:
        """Return True if the run may write only when the cluster is down."""
        if self.state.run.request.force:
            return False
        losses = self.losses
        is_certain = self._is_tearing_down or losses.essential or losses.brings_bootstrap_back or self._disruptions
        return bool(is_certain or losses.of_possible_masters or losses.replaced_ingress_pools)

    @cached_property
    def _is_tearing_down(self) -> bool:
        """Return True for a teardown that removes more than an installer's input."""
        state = self.state
        return not state.run.present and any(not MODULES[job.name].feeds_installer for job in state.differing)

    @cached_property
    def _disruptions(self) -> list[Finding]:
        """Return the changes that providers report as harmful, although they remove no object."""
        disruptions = []
        for facts in self.losses.facts_by_job.values():
            disruptions += [finding_from_json(finding) for finding in facts.get("disruptions", ())]
        return disruptions

    # From where, and at which addresses.

    @cached_property
    def jobs(self) -> Wave:
        """Return one job for each host that asks. Behind a jump host or a firewall, the controller cannot tell."""
        cluster, differing = self.state.described.cluster, self.state.differing
        hosts = [cluster.probe_host or ""]
        for section in cluster.sections.values():
            hosts += section.hosts
        hosts += [job.host for job in differing if MODULES[job.name].runs_on == "service hosts"]
        # One node is enough, because a node's firewall always lets the other nodes reach the API.
        hosts += [job.host for job in differing if MODULES[job.name].runs_on == "nodes"][:1]
        in_inventory = [host for host in hosts if host in self.state.run.hosts]
        return [Job("guard", "platform", "api", host) for host in dict.fromkeys([CONTROLLER, *in_inventory])]

    def probe_arguments(self) -> RunningClusterArguments:
        """Return the servers to try: those that show that the cluster is up, and any ingress that would change."""
        servers = list(self._cluster_servers)
        if any(loss.role == INGRESS for loss in self.losses.essential):
            servers += [(address, HTTPS_PORT) for address in self._addresses_by_role[INGRESS]]
        for pool in self.losses.replaced_ingress_pools:
            servers += [(address, HTTPS_PORT) for address in (*pool.old_addresses, *pool.new_addresses)]
        return RunningClusterArguments(servers=servers, seconds=TIMEOUT)

    @cached_property
    def _cluster_servers(self) -> list[AddressAndPort]:
        """Return each address and port at which a TLS server means that the cluster is up."""
        addresses = self._addresses_by_role
        servers = []
        for address in dict.fromkeys([*addresses[API], *addresses[CONTROL_PLANE]]):
            servers += [(address, port) for port in self._api_ports]
        servers += [(address, ETCD_PORT) for address in addresses[ETCD]]
        return servers or [(f"api.{self.cluster.domain}", port) for port in self._api_ports]

    @cached_property
    def _addresses_by_role(self) -> dict[str, list[str]]:
        """Return the IP addresses of the API, the masters, etcd and ingress. The active ones come first."""
        by_role: dict[str, list[str]] = {API: [], CONTROL_PLANE: [], ETCD: [], INGRESS: []}
        for role, value in (*self._active_values(), *self._described_values()):
            address = as_address(str(value))
            if address and role in by_role and address not in by_role[role]:
                by_role[role].append(address)
        return by_role

    def _active_values(self) -> Iterator[tuple[str, object]]:
        """Yield the role and the value of all that earlier runs made or stored. Some values are IP addresses."""
        for facts in self.losses.facts_by_job.values():
            for dependency in dependencies_in(facts, "active"):
                yield self.losses.role_behind(dependency), dependency.value
        for address in self.state.run.record["api_addresses"]:
            yield API, address
        for name_or_address, role in self.losses.earlier_roles.items():
            yield role, name_or_address
        for loss in self.losses.of_possible_masters:
            yield CONTROL_PLANE, loss.dependency.value

    def _described_values(self) -> Iterator[tuple[str, object]]:
        endpoints = self.cluster.endpoints
        yield from ((API, address) for address in api_addresses_of(self.cluster))
        yield from ((INGRESS, address) for address in (endpoints.ingress_public, *endpoints.ingress))
        for node in self.cluster.members:
            yield from ((role_of_node(node), address) for address in node.ips)

    @cached_property
    def _api_ports(self) -> list[int]:
        ports = [self.cluster.endpoints.api_port, *self.state.run.record["api_ports"]]
        for facts in self.losses.facts_by_job.values():
            for dependency in dependencies_in(facts, "active"):
                if dependency.kind == dependencies.LISTENER and dependency.role == API:
                    ports.append(int(dependency.subject.partition("/")[2]))
        return list(dict.fromkeys(ports))

    # What the probes have measured.

    @cached_property
    def _measurements(self) -> dict[str, RunningClusterMeasurements]:
        """Return the measurements of each host on which the probe has run."""
        by_host = {job.host: measurements_in(self.state.results[job]) for job in self.jobs}
        return {host: measured for host, measured in by_host.items() if measured is not None}

    @cached_property
    def _answering(self) -> dict[AddressAndPort, str]:
        """Return, for each server that answers, the first host that it answered."""
        answering: dict[AddressAndPort, str] = {}
        for host, measured in self._measurements.items():
            for address, port in measured["answering"]:
                answering.setdefault((address, port), host)
        return answering

    @cached_property
    def _answering_addresses(self) -> set[str]:
        return {address for address, __ in self._answering}

    # The errors.

    def findings(self) -> Iterator[Finding]:
        """Yield why the run is refused, and then what it would do to the cluster."""
        if self.state.run.request.force:
            return
        yield from self._new_macs_of_installed_masters()
        if not self.must_ask or any(job not in self.state.results for job in self.jobs):
            return
        harmful_changes = [*self._harmful_changes(), *self._disruptions]
        answering = [server for server in self._cluster_servers if server in self._answering]
        if not answering:
            reasons = list(self._why_silence_proves_nothing())
        elif harmful_changes:
            reasons = [self._cluster_is_up(answering[0])]
        else:
            reasons = []
        if reasons:
            yield from reasons
            yield from harmful_changes

    def _cluster_is_up(self, server: AddressAndPort) -> Finding:
        finding = running.CLUSTER_IS_UP.about(self.cluster.domain, address=server[0], port=server[1])
        host = self._answering[server]
        return finding if host == CONTROLLER else finding.measured_on(host)

    def _why_silence_proves_nothing(self) -> Iterator[Finding]:
        for job in self.jobs:
            errors = findings_in(self.state.results[job])
            if errors:
                yield running.COULD_NOT_ASK.about(job.host or "localhost")
                yield from errors
        unresolved_from = [host for host, measured in self._measurements.items() if measured["unresolved"]]
        if len(unresolved_from) == len(self.jobs):
            yield running.NO_ADDRESS_TO_ASK.about(self.cluster.domain)

    def _harmful_changes(self) -> Iterator[Finding]:
        if self._is_tearing_down:
            sections = dict.fromkeys(job.section for job in self.state.differing)
            yield running.TEARS_DOWN.about(self.cluster.domain, sections=list(sections))
            return
        harmful = [loss for loss in self.losses.essential if not self._is_repair(loss)]
        for loss in self.losses.of_possible_masters:
            if loss.dependency.address in self._answering_addresses:
                harmful.append(loss)
        harmful.sort(key=lambda loss: loss.dependency.kind != dependencies.ROLE)  # a dropped master comes first
        for loss in harmful:
            if loss.job.removes:
                placement = self.state.leftover_of(loss.job).placement
                yield running.REMOVES_PROVIDER.about(location_of(placement), provider=placement["provider"])
            else:
                yield _finding_for(loss)
        serving_ingress = {address for address, port in self._answering if port == HTTPS_PORT}
        for pool in self.losses.replaced_ingress_pools:
            lost_backends = serving_ingress.intersection(pool.old_addresses)
            if lost_backends and serving_ingress.isdisjoint(pool.new_addresses):
                yield running.REMOVES_INGRESS_BACKENDS.about(sorted(lost_backends))
        if self.losses.brings_bootstrap_back:
            yield running.BRINGS_BOOTSTRAP_BACK.about(self.cluster.domain)

    def _is_repair(self, loss: Loss) -> bool:
        """Return True if the change points something back at the cluster, from an address where it does not answer."""
        old = loss.dependency.address
        new = [replacement.address for replacement in loss.replacements]
        return bool(old and new) and old not in self._answering_addresses and self._answering_addresses.issuperset(new)

    def _new_macs_of_installed_masters(self) -> Iterator[Finding]:
        """Refuse these even if nothing answers: a VM must be off to get a new MAC, and may be the only master."""
        if self.cluster.phase != "running":
            return
        for loss in self.losses.essential:
            dependency = loss.dependency
            if dependency.kind == dependencies.NIC_MAC and loss.replacements:
                new = [replacement.value for replacement in loss.replacements]
                yield running.CHANGES_INSTALLED_MAC.about(dependency.subject, value=dependency.value, new=new)


def _finding_for(loss: Loss) -> Finding:
    """Return the error that says what the run would take away."""
    kind, subject, value = loss.dependency.kind, loss.dependency.subject, loss.dependency.value
    new = [replacement.value for replacement in loss.replacements]
    if kind == dependencies.ROLE:
        check = running.DROPS_MASTER if loss.role == CONTROL_PLANE else running.DROPS_ETCD_MEMBER
        return check.about(subject)
    if kind == dependencies.TRAFFIC and new:
        return running.CHANGES_RULE.about(subject, source=value, new=new)
    if kind == dependencies.TRAFFIC:
        return running.REMOVES_RULE.about(subject, source=value)
    if new and kind != dependencies.FIREWALL_ENTRY:
        return running.CHANGES_VALUE.about(subject, kind=kind, value=value, new=new)
    if value in ("", subject):
        return running.REMOVES.about(subject, kind=kind)
    return running.REMOVES_VALUE.about(subject, kind=kind, value=value)
