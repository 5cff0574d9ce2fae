"""`verify` and `rehearse`, in waves: read the platform, survey, listen, stand in, walk, and clear up."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from ...module_utils._core.ownership import short_hash
from ...module_utils._core.results import Facts, Peer
from ...module_utils._probes import peers
from ...module_utils._probes.questions import Expectations, Install, Listen, Progress, Rehearse, Stop, Survey
from .._catalog.path import CLIENTS, INSTALLER, NODE
from .._description.model import Node
from .._description.values import Server
from .._jobs.job import CONTROLLER, Answers, Arguments, Job, Wave, facts_of, probe
from .._plan.model import Plan
from .._plan.path import stages_of
from . import certificate, platforms
from .expectations import expectations, platform_apis, service
from .records import Records


@dataclass(frozen=True)
class Verification:
    plan: Plan  # with all that has been learned
    hosts: frozenset[str]  # of the inventory
    answers: Answers
    rehearses: bool = False
    reads_firewalls: bool = False  # on the nodes. `provision` has just done that

    def waves(self) -> Iterator[Wave]:
        """Each is made from the answers to those before it."""
        yield platforms.address_readers(self.plan.cluster)
        yield platforms.rule_readers(self.plan.cluster)
        yield self._on_probe_host("sweep")  # or a killed run's stand-ins would pass for nodes
        yield self.surveys
        # Ansible may know another way in, such as a jump host. Each try could cost a time-out, so one decides.
        later = {node.name for node in self.hidden[1:]}
        yield [probe("listen", node.host) for node in self.up if node.name not in later]
        yield [probe("listen", node.host) for node in ([] if self.untried else self.hidden)]
        yield self._on_probe_host("stand_in")
        yield [*(probe("walk", node.host) for node in self.visited), *self.installers]
        stops = [probe("stop", node.host) for node in self.visited]
        yield [*self._on_probe_host("leave"), *stops, *filter(None, map(self.firewall_reader, self.visited))]

    def _on_probe_host(self, name: str) -> Wave:
        return [self.on_probe_host(name)] if self.rehearses and self.has(self.plan.cluster.probe_host) else []

    def on_probe_host(self, name: str) -> Job:
        return probe(name, self.plan.cluster.probe_host or CONTROLLER)

    def has(self, host: str | None) -> bool:
        return host is None or host in self.hosts

    @cached_property
    def surveys(self) -> Wave:
        cluster, jobs = self.plan.cluster, [probe("controller")]
        if self.has(cluster.probe_host):
            jobs.append(self.on_probe_host("network"))
        if cluster.sections["load_balancer"].provider != "none":
            jobs += [probe("balancer", host) for host in cluster.sections["load_balancer"].hosts]
        return jobs

    @property
    def installers(self) -> Wave:
        host = self.plan.cluster.installer_host
        return [probe("installer", host or CONTROLLER)] if self.has(host) else []

    def firewall_reader(self, node: Node) -> Job | None:
        section = self.plan.cluster.sections["security_groups"]
        has_python = facts_of(self.answers, probe("listen", node.host))["running_node"]["has_python"]
        if self.reads_firewalls and section.runs_on_nodes and section.descriptor.module and has_python:
            return Job("read", section.name, section.descriptor.module.name, node.host)
        return None

    # What the answers so far say.

    @property
    def surveyed(self) -> Facts:
        return facts_of(self.answers, self.on_probe_host("network"))

    @property
    def rehearsed(self) -> Facts:
        return facts_of(self.answers, self.on_probe_host("stand_in"))

    @cached_property
    def visitable(self) -> list[Node]:
        return [node for node in self.plan.cluster.members if node.ips and node.host in self.hosts]

    @cached_property
    def _reachable(self) -> set[str]:
        return set(facts_of(self.answers, probe("controller")).get("reachable", ()))

    @cached_property
    def addresses_in_use(self) -> set[str]:
        return {*self.surveyed.get("up", ()), *self._reachable}

    @cached_property
    def up(self) -> list[Node]:
        return [node for node in self.visitable if str(node.ips[0]) in self.addresses_in_use]

    @cached_property
    def hidden(self) -> list[Node]:
        """They are up, and their SSH port does not answer the controller."""
        return [node for node in self.up if str(node.ips[0]) not in self._reachable]

    @property
    def untried(self) -> list[Node]:
        return [] if self.hidden and self._listens(self.hidden[0]) else self.hidden[1:]

    def _listens(self, node: Node) -> bool:
        return "running_node" in facts_of(self.answers, probe("listen", node.host))

    @cached_property
    def visited(self) -> list[Node]:
        return list(filter(self._listens, self.up))

    @cached_property
    def running_peers(self) -> list[Peer]:
        return [facts_of(self.answers, probe("listen", node.host))["running_node"]["peer"] for node in self.visited]

    @cached_property
    def staying_peers(self) -> list[Peer]:
        staying = set(self.rehearsed.get("staying", ()))
        return [peer for peer in self.rehearsed.get("stand_ins", ()) if peer["name"] in staying]

    # What each job is asked.

    @cached_property
    def expected(self) -> Expectations:
        return expectations(self.plan)

    @cached_property
    def _names_by_host(self) -> dict[str, str]:
        return {node.host: node.name for node in self.visitable}

    def question(self, job: Job, token: str) -> Arguments:
        rehearsal = f"rehearsal-{short_hash(self.plan.cluster.domain)}"  # so that a later run finds it
        if job.name in ("sweep", "stand_in", "leave"):
            token = rehearsal
        if job.name in ("sweep", "leave", "stop"):
            return Stop(token=token)
        if job in self.surveys:
            return Survey(**self.expected, visitable=[str(node.ips[0]) for node in self.visitable], rehearsal=rehearsal)
        if job.name == "installer":
            return self._for_the_installer()
        if job.name == "stand_in":
            return Rehearse(
                **self._listening(self._progress(self.running_peers), token), up=sorted(self.addresses_in_use)
            )
        name = self._names_by_host[job.host]
        own = self._progress(self._peers_for(name) if job.name == "walk" else [])
        own["nodes"] = [node for node in own["nodes"] if node["name"] == name]
        return own if job.name == "walk" else self._listening(own, token)

    arguments_for = question

    def _peers_for(self, name: str) -> list[Peer]:
        everyone = [*self.running_peers, *self.staying_peers]
        me = next(peer for peer in everyone if peer["name"] == name)
        return [me, *peers.peers_of(me, everyone)]

    def _progress(self, listening: list[Peer]) -> Progress:
        served = {*self.surveyed.get("served_ports", ()), *self.rehearsed.get("served_ports", ())}
        is_live = self.surveyed.get("is_live", True)  # without a survey, take care not to draw real clients
        is_live = is_live or any(facts_of(self.answers, job).get("is_live", False) for job in self.surveys)
        progress = Progress(**self.expected, is_live=is_live, served_ports=[], peers=listening)
        progress["served_ports"] = sorted({*served, *peers.at_own_address(progress, listening)})
        return progress

    def _listening(self, progress: Progress, token: str) -> Listen:
        return Listen(**progress, token=token, certificate=certificate.with_its_key(), sysctls=list(self.plan.sysctls))

    def _for_the_installer(self) -> Install:
        cluster, records = self.plan.cluster, Records(self.plan)
        stages = [stage for stage in stages_of(self.plan) if stage.walker != NODE]
        steps = list(dict.fromkeys((stage.walker, stage.step) for stage in stages))
        labels = {INSTALLER: ["api"], CLIENTS: ["api", "*.apps"]}
        if cluster.install_method == "ipi" and "vips" not in cluster.traits:
            labels[INSTALLER].append("api-int")  # it checks that one too before it starts
        names = [(who, records.for_outsiders(label)) for who, step in steps if step == "names" for label in labels[who]]
        port = next((stage.port for stage in stages if stage.port), None)
        progress = self._progress([*self.running_peers, *self.staying_peers])
        progress["services"] = [service("platform", "platform.reach", *found) for found in self._platform_servers()]
        ends = cluster.endpoints
        outside = {"api": ends.api_public, "ingress": ends.ingress_public}
        return Install(
            **progress,
            steps=steps,
            names=names if self.expected["checks_dns"] else [],
            node_port=port,
            node_addresses=self._called_by_the_installer(port),
            outside_addresses={
                step: str(address) for step, address in outside.items() if address not in (None, "auto")
            },
        )

    def _platform_servers(self) -> Iterator[tuple[str, Server]]:
        cluster = self.plan.cluster
        for api in platform_apis(cluster):
            yield "the platform's API", api
        for reader in platforms.address_readers(cluster) if cluster.install_method == "ipi" else ():
            # It uploads the image to them.
            yield from (
                ("the ESXi host", Server(host, 443)) for host in facts_of(self.answers, reader).get("esxi_hosts", ())
            )

    def _called_by_the_installer(self, port: int | None) -> list[str]:
        """Ansible has logged in to the running nodes, perhaps by a jump host, so their SSH needs no other proof."""
        rendezvous, everyone = self.plan.cluster.rendezvous_ip, [*self.running_peers, *self.staying_peers]
        if port == 22:
            everyone = self.staying_peers
        roles = {role for flow in self.expected["flows"] if port in flow["ports"] for role in flow["destinations"]}
        addresses = [peer["addresses"][0] for peer in everyone if peer["role"] in roles]
        return [str(rendezvous)] if rendezvous and str(rendezvous) in addresses else addresses
