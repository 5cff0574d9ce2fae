"""The jobs of `verify` and `rehearse`: their order, their arguments, and what their results say so far."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from ...module_utils._core.ownership import short_hash
from ...module_utils._core.results import measurements_in
from ...module_utils._probes import peers
from ...module_utils._probes.arguments import (
    Expectations,
    InstallerArguments,
    ListenArguments,
    PathArguments,
    RehearsalArguments,
    StopArguments,
    SurveyArguments,
)
from ...module_utils._probes.measurements import (
    ControllerMeasurements,
    ListeningNode,
    LoadBalancerMeasurements,
    Peer,
    ProbeHostMeasurements,
    RehearsalMeasurements,
)
from .._jobs.job import CONTROLLER, Arguments, Job, Results, Wave, facts_of, probe
from .._model.node import Node
from .._model.plan import Plan
from .._provider_specs.registry import provider_spec
from . import certificate, platforms
from .expectations import InstallerExpectations, expectations, installer_expectations, outside_addresses

SSH_PORT = 22


@dataclass(frozen=True)
class Verification:
    """One verification, at some point of its run. Its properties are read only once the jobs behind them are done."""

    plan: Plan  # with all that has been learned from the platform
    hosts: frozenset[str]  # of the inventory
    results: Results
    rehearses: bool = False
    reads_firewalls: bool = False  # on the nodes. `provision` has just done that

    # The jobs.

    def waves(self) -> Iterator[Wave]:
        """Yield the waves of jobs. Each is made from the results of those before it."""
        yield platforms.address_readers(self.plan.cluster)
        yield platforms.rule_readers(self.plan.cluster)
        yield self.rehearsal_jobs("clean_up")  # or a killed run's simulated nodes would pass for real ones
        yield self.survey_jobs
        # Ansible may know another way in, such as a jump host. Each try could cost a timeout, so one node decides.
        postponed = {node.name for node in self._nodes_without_ssh[1:]}
        yield [probe("listen", node.host) for node in self.running_nodes if node.name not in postponed]
        if not self.untried_nodes:
            yield [probe("listen", node.host) for node in self._nodes_without_ssh]
        yield self.rehearsal_jobs("simulate")
        yield [*(probe("node", node.host) for node in self.listening_nodes), *self.installer_jobs]
        yield [
            *self.rehearsal_jobs("stop_simulation"),
            *(probe("stop_listening", node.host) for node in self.listening_nodes),
            *filter(None, map(self.firewall_job, self.listening_nodes)),
        ]

    def has_host(self, host: str | None) -> bool:
        """Return True if the host is in the inventory, or is the controller."""
        return host is None or host in self.hosts

    def on_probe_host(self, name: str) -> Job:
        return probe(name, self.plan.cluster.probe_host or CONTROLLER)

    def rehearsal_jobs(self, name: str) -> Wave:
        return [self.on_probe_host(name)] if self.rehearses and self.has_host(self.plan.cluster.probe_host) else []

    @cached_property
    def survey_jobs(self) -> Wave:
        jobs = [probe("controller")]
        if self.has_host(self.plan.cluster.probe_host):
            jobs.append(self.on_probe_host("network"))
        return [*jobs, *self._load_balancer_jobs]

    @property
    def _load_balancer_jobs(self) -> Wave:
        section = self.plan.cluster.sections["load_balancer"]
        return [] if section.provider == "none" else [probe("load_balancer", host) for host in section.hosts]

    @property
    def installer_jobs(self) -> Wave:
        host = self.plan.cluster.installer_host
        return [probe("installer", host or CONTROLLER)] if self.has_host(host) else []

    def firewall_job(self, node: Node) -> Job | None:
        """Return the job that compares a listening node's firewall with the plan, if that is needed and possible."""
        section = self.plan.cluster.sections["security_groups"]
        module = provider_spec(section).module
        if self.reads_firewalls and section.runs_on_nodes and module and self.listener_of(node)["has_python"]:
            return Job("read", section.name, module.name, node.host)
        return None

    # What the results say so far.

    def measurements_of(self, job: Job) -> Any:
        """Return what a probe has measured, as that probe's own type, or None if it did not run."""
        return measurements_in(self.results[job]) if job in self.results else None

    @property
    def controller(self) -> ControllerMeasurements | None:
        measured: ControllerMeasurements | None = self.measurements_of(probe("controller"))
        return measured

    @property
    def probe_host(self) -> ProbeHostMeasurements | None:
        measured: ProbeHostMeasurements | None = self.measurements_of(self.on_probe_host("network"))
        return measured

    @property
    def rehearsal(self) -> RehearsalMeasurements | None:
        measured: RehearsalMeasurements | None = self.measurements_of(self.on_probe_host("simulate"))
        return measured

    @property
    def load_balancers(self) -> dict[str, LoadBalancerMeasurements]:
        by_host = {job.host: self.measurements_of(job) for job in self._load_balancer_jobs}
        return {host: measured for host, measured in by_host.items() if measured}

    def listener_of(self, node: Node) -> ListeningNode:
        """Return what one of the `listening_nodes` has said of itself."""
        measured: ListeningNode = self.measurements_of(probe("listen", node.host))
        return measured

    @cached_property
    def inventory_nodes(self) -> list[Node]:
        return [node for node in self.plan.cluster.members if node.ips and node.host in self.hosts]

    @cached_property
    def _ssh_addresses(self) -> set[str]:
        return set(self.controller["ssh_addresses"]) if self.controller else set()

    @cached_property
    def _addresses_in_use(self) -> set[str]:
        return self._ssh_addresses.union(self.probe_host["addresses_in_use"] if self.probe_host else ())

    @cached_property
    def running_nodes(self) -> list[Node]:
        return [node for node in self.inventory_nodes if str(node.ips[0]) in self._addresses_in_use]

    @cached_property
    def _nodes_without_ssh(self) -> list[Node]:
        """Return the nodes that are up, and whose SSH port does not answer the controller."""
        return [node for node in self.running_nodes if str(node.ips[0]) not in self._ssh_addresses]

    @property
    def untried_nodes(self) -> list[Node]:
        """Return the nodes on which no login was tried, because it failed on the first of their kind."""
        if self._nodes_without_ssh and self._is_listening(self._nodes_without_ssh[0]):
            return []
        return self._nodes_without_ssh[1:]

    def _is_listening(self, node: Node) -> bool:
        return self.measurements_of(probe("listen", node.host)) is not None

    @cached_property
    def listening_nodes(self) -> list[Node]:
        return list(filter(self._is_listening, self.running_nodes))

    @cached_property
    def running_peers(self) -> list[Peer]:
        return [self.listener_of(node)["peer"] for node in self.listening_nodes]

    @cached_property
    def simulated_peers(self) -> list[Peer]:
        """Return the simulated nodes that got an address, from every batch."""
        return [node["peer"] for node in self.rehearsal["nodes"] if node["path"]] if self.rehearsal else []

    @cached_property
    def remaining_simulated_peers(self) -> list[Peer]:
        """Return the simulated nodes that still listen after the rehearsal's own measurements."""
        names = set(self.rehearsal["still_listening"]) if self.rehearsal else set()
        return [peer for peer in self.simulated_peers if peer["name"] in names]

    # The arguments of each job.

    @cached_property
    def expected(self) -> Expectations:
        return expectations(self.plan)

    @cached_property
    def expected_of_installer(self) -> InstallerExpectations:
        esxi_hosts = []
        for job in platforms.address_readers(self.plan.cluster):
            esxi_hosts += facts_of(self.results, job).get("esxi_hosts", [])
        return installer_expectations(self.plan, esxi_hosts)

    def arguments_for(self, job: Job, run_token: str) -> Arguments:
        # A rehearsal's token is the same in every run, so that a later run finds an interrupted one.
        rehearsal_token = f"rehearsal-{short_hash(self.plan.cluster.domain)}"
        if job.name in ("clean_up", "stop_simulation"):
            return StopArguments(token=rehearsal_token)
        if job.name == "stop_listening":
            return StopArguments(token=run_token)
        if job in self.survey_jobs:
            addresses = [str(node.ips[0]) for node in self.inventory_nodes]
            return SurveyArguments(**self.expected, inventory_addresses=addresses, rehearsal_token=rehearsal_token)
        if job.name == "installer":
            return self._installer_arguments()
        if job.name == "simulate":
            listen_arguments = self._listen_arguments(self._path_arguments(self.running_peers), rehearsal_token)
            return RehearsalArguments(**listen_arguments, addresses_in_use=sorted(self._addresses_in_use))
        name = self._names_by_host[job.host]
        if job.name == "listen":
            return self._listen_arguments(self._node_arguments(name, []), run_token)
        sender = next(peer for peer in self.running_peers if peer["name"] == name)
        return self._node_arguments(name, [sender, *peers.peers_of(sender, self._listening_peers)])

    @cached_property
    def _names_by_host(self) -> dict[str, str]:
        return {node.host: node.name for node in self.inventory_nodes}

    @property
    def _listening_peers(self) -> list[Peer]:
        return [*self.running_peers, *self.remaining_simulated_peers]

    def _path_arguments(self, listening: list[Peer]) -> PathArguments:
        # Without the probe host's measurements, assume a live cluster, so as not to draw real clients.
        is_live = self.probe_host["is_live"] if self.probe_host else True
        is_live = is_live or any(measured["serves_api"] for measured in self.load_balancers.values())
        arguments = PathArguments(**self.expected, is_live=is_live, served_ports=[], peers=listening)
        served_ports = set(peers.ports_served_at_node_address(arguments, listening))
        for measured in (self.probe_host, self.rehearsal):
            if measured:
                served_ports.update(measured["served_ports"])
        arguments["served_ports"] = sorted(served_ports)
        return arguments

    def _node_arguments(self, name: str, listening: list[Peer]) -> PathArguments:
        arguments = self._path_arguments(listening)
        arguments["nodes"] = [node for node in arguments["nodes"] if node["name"] == name]
        return arguments

    def _listen_arguments(self, arguments: PathArguments, token: str) -> ListenArguments:
        key_and_certificate = certificate.with_its_key()
        return ListenArguments(
            **arguments, token=token, certificate=key_and_certificate, sysctls=list(self.plan.sysctls)
        )

    def _installer_arguments(self) -> InstallerArguments:
        expected = self.expected_of_installer
        arguments = self._path_arguments(self._listening_peers)
        arguments["services"] = expected.services
        steps_with_endpoint = {endpoint["step"] for endpoint in self.expected["endpoints"]}
        return InstallerArguments(
            **arguments,
            endpoint_steps=[step for step in expected.paths_by_step if step in steps_with_endpoint],
            names=[name.name for name in expected.names],
            node_port=expected.node_port,
            node_addresses=self._nodes_for_installer(expected.node_port),
            outside_addresses=outside_addresses(self.plan.cluster),
        )

    def _nodes_for_installer(self, port: int | None) -> list[str]:
        """Return the addresses of the listening nodes to which the installer will connect on this port."""
        # Ansible has logged in to the running nodes, perhaps through a jump host, so their SSH needs no other proof.
        candidates = self.remaining_simulated_peers if port == SSH_PORT else self._listening_peers
        roles = set()
        for flow in self.expected["flows"]:
            if port in flow["ports"]:
                roles.update(flow["destinations"])
        addresses = [peer["addresses"][0] for peer in candidates if peer["role"] in roles]
        rendezvous = self.plan.cluster.rendezvous_ip
        return [str(rendezvous)] if rendezvous and str(rendezvous) in addresses else addresses
