"""Works out what a run's changes take away, and from whom.

Providers report the dependencies that their changes remove. Most do not know whose those are, so this file adds the
roles that earlier runs stored and the roles in the description.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from ipaddress import ip_network
from typing import NamedTuple

from ...module_utils._core import dependencies
from ...module_utils._core.addresses import as_address, not_covered
from ...module_utils._core.dependencies import API, INGRESS, Dependency, without_replacement
from ...module_utils._core.results import ProviderFacts
from ...module_utils._core.roles import BOOTSTRAP, CONTROL_PLANE, ETCD, WORKER, role_to_store
from .._catalog.essentials import ESSENTIAL_SERVICES, ESSENTIAL_SYSCTLS, ServicePorts
from .._jobs.job import Job
from .._model.cluster import Cluster
from .._model.node import Node
from .._model.plan import Plan
from .record import ClusterRecord

ESSENTIAL_ROLES = (API, INGRESS, CONTROL_PLANE, ETCD)
UNKNOWN_ROLE = "unknown"
ENDPOINT_NAMES = {"api": API, "api-int": API, "*.apps": INGRESS}


def role_of_node(node: Node) -> str:
    """Return the role that is stored for a node, or `worker` for one that the control plane does not depend on."""
    return role_to_store(node.role, is_etcd_member=node.etcd) or WORKER


def stored_roles(cluster: Cluster) -> dict[str, str]:
    """Return the roles that providers store, by each node's full name."""
    return {node.fqdn: role_of_node(node) for node in cluster.nodes if role_of_node(node) != WORKER}


def dependencies_in(facts: ProviderFacts, which: str) -> list[Dependency]:
    """Return the `active`, `removed` or `added` dependencies that a provider reported."""
    effects: Mapping[str, Sequence[Sequence[str]]] = facts.get("effects", {})  # type: ignore[assignment]
    return [Dependency(*fields) for fields in effects.get(which, ())]


@dataclass(frozen=True)
class Loss:
    """A dependency that a job removes or gives another value."""

    dependency: Dependency
    role: str  # of whoever depends on it
    job: Job
    replacements: tuple[Dependency, ...]


class ReplacedPool(NamedTuple):
    """An ingress pool that keeps none of its backends."""

    old_addresses: list[str]
    new_addresses: list[str]


def _ingress_backends(facts: ProviderFacts, which: str) -> list[str]:
    backends = (each for each in dependencies_in(facts, which) if each.kind == dependencies.INGRESS_BACKEND)
    return sorted({backend.address for backend in backends if backend.address})


class Losses:
    """All that a run's changes remove or repoint, and which of it a running cluster cannot do without."""

    def __init__(
        self, plan: Plan, record: ClusterRecord, facts_by_job: Mapping[Job, ProviderFacts], *, present: bool
    ) -> None:
        """Take the facts of the comparisons that found differences."""
        self.plan = plan
        self.cluster = plan.cluster
        self.record = record
        self.facts_by_job = facts_by_job
        self.present = present

    def _short_name(self, name: str) -> str:
        return name.removesuffix(f".{self.cluster.domain}")

    @cached_property
    def _described(self) -> dict[str, Node]:
        """Return the described nodes by each name and address that a provider may know them by."""
        nodes = {}
        for node in self.cluster.nodes:
            nodes.update({self._short_name(str(name)): node for name in (node.vm, node.name, node.fqdn, *node.ips)})
        return nodes

    @cached_property
    def earlier_roles(self) -> dict[str, str]:
        """Return the roles that earlier runs stored, by a node's short name or its IP address."""
        roles = {}
        for node in self.record["nodes"]:
            roles.update(dict.fromkeys([self._short_name(node["name"]), *node["addresses"]], node["role"]))
        for facts in self.facts_by_job.values():
            roles.update({self._short_name(name): role for name, role in facts.get("roles", {}).items()})
        for retired in self.cluster.retired:
            roles.update({self._short_name(str(name)): BOOTSTRAP for name in (retired.vm, retired.fqdn, *retired.ips)})
        return roles

    @cached_property
    def _api_hosts(self) -> set[str]:
        """Return the addresses of the endpoints, and of the machines that hold them."""
        return {str(address) for address in (*self.cluster.endpoints.addresses, *self.cluster.load_balancer_addresses)}

    def role_behind(self, dependency: Dependency) -> str:
        """Return the role of the node or endpoint that has a dependency."""
        if dependency.role:
            return dependency.role
        name = self._short_name(dependency.subject)
        if dependency.kind == dependencies.RECORD:
            if name in ENDPOINT_NAMES:
                return ENDPOINT_NAMES[name]
            if name.startswith(("etcd-", "_etcd-")) and self.cluster.is_openshift:
                return ETCD
        node, earlier = self._described.get(name), self.earlier_roles.get(name)
        if earlier and earlier != WORKER:
            return earlier
        if node and node.role == "other":
            holds_the_api = not self._api_hosts.isdisjoint([dependency.value, *map(str, node.ips)])
            is_a_lease = dependency.kind in (dependencies.IP_ADDRESS, dependencies.RESERVED_MAC)
            return API if holds_the_api and is_a_lease else WORKER
        if earlier:
            return earlier
        return role_of_node(node) if node else UNKNOWN_ROLE

    @cached_property
    def all(self) -> list[Loss]:
        losses = []
        for job, facts in self.facts_by_job.items():
            added: dict[tuple[str, str], list[Dependency]] = {}
            for dependency in dependencies_in(facts, "added"):
                added.setdefault(_replacement_key(dependency), []).append(dependency)
            for dependency in (*self._dropped_roles(job, facts), *dependencies_in(facts, "removed")):
                replacements = tuple(added.get(_replacement_key(dependency), ()))
                losses.append(Loss(dependency, self.role_behind(dependency), job, replacements))
        return losses

    def _dropped_roles(self, job: Job, facts: ProviderFacts) -> Iterator[Dependency]:
        """Yield the masters and etcd members that a provider has stored by name, and that no longer have that role."""
        for name, role in facts.get("roles", {}).items():
            node = self._described.get(self._short_name(name))
            is_kept = node is not None and role_of_node(node) in (role, CONTROL_PLANE)
            is_an_address = name[0].isdigit() or ":" in name  # its firewall entry stands for it
            if self.present and not job.removes and role != BOOTSTRAP and not is_kept and not is_an_address:
                yield Dependency(dependencies.ROLE, self._short_name(name), role=role)

    @cached_property
    def essential(self) -> list[Loss]:
        """Return the losses of the API, ingress, a master or an etcd member."""
        return [loss for loss in self.all if self._is_essential(loss)]

    @cached_property
    def of_possible_masters(self) -> list[Loss]:
        """Return the lost IP addresses whose node nobody knows the role of. Only asking there tells a master."""
        return [
            loss
            for loss in self.all
            if loss.role == UNKNOWN_ROLE
            and loss.dependency.kind == dependencies.IP_ADDRESS
            and loss.dependency.address
            and not self.facts_by_job[loss.job].get("roles")
        ]

    def _is_essential(self, loss: Loss) -> bool:
        dependency = loss.dependency
        if dependency.kind == dependencies.GATEWAY:
            return True
        if dependency.kind == dependencies.INGRESS_BACKEND:  # any one of them may go, even a master
            return False
        if dependency.kind in (dependencies.SYSCTL, dependencies.TRAFFIC):
            node = self._by_host.get(loss.job.host)
            role = role_of_node(node) if node else dependency.role
            return role in ESSENTIAL_ROLES and self._is_essential_setting(loss)
        if dependency.kind == dependencies.FIREWALL_ENTRY and not self._is_a_nodes_entry(dependency):
            return False
        return loss.role in ESSENTIAL_ROLES

    @cached_property
    def _by_host(self) -> dict[str, Node]:
        return {node.host: node for node in self.cluster.members}

    def _is_a_nodes_entry(self, entry: Dependency) -> bool:
        """Return False for a range or an endpoint, which move between groups when the first worker is added."""
        is_an_endpoint = entry.value in self._api_hosts and entry.value not in self._described
        return not is_an_endpoint and "/" not in entry.value

    def _is_essential_setting(self, loss: Loss) -> bool:
        """Return True if the loss is a sysctl or an open port that the control plane needs."""
        dependency = loss.dependency
        if dependency.kind == dependencies.SYSCTL:
            return dependency.subject in ESSENTIAL_SYSCTLS and dependency.value == "1"
        closed = ServicePorts.parse(dependency.subject)
        if closed.covers(self._api_service) and self._cuts_off_load_balancer(dependency.value):
            return True
        planned = [] if loss.job.removes else self._planned_services
        for service in ESSENTIAL_SERVICES:
            if closed.covers(service) and not any(allowed.covers(service) for allowed in planned):
                return True
        return False

    @cached_property
    def _api_service(self) -> ServicePorts:
        return ServicePorts.parse(f"tcp/{self.cluster.endpoints.api_port}")

    def _cuts_off_load_balancer(self, source: str) -> bool:
        """Return True if the last run's load balancer connected from this source, and the plan no longer allows it."""
        earlier = _ip_ranges(self.record["load_balancer_sources"])
        closed = [cidr for cidr in _ip_ranges([source]) if cidr in earlier]
        return bool(not_covered(closed, self._planned_api_sources))

    @cached_property
    def _planned_api_sources(self) -> list[str]:
        sources: list[str] = []
        for flow in self.plan.flows:
            if ServicePorts.parse(flow.service).covers(self._api_service):
                sources += self.plan.expand_parties(flow.sources)
        return _ip_ranges(sources)

    @cached_property
    def _planned_services(self) -> list[ServicePorts]:
        roles = set(self.cluster.roles)
        return [ServicePorts.parse(flow.service) for flow in self.plan.flows if roles.intersection(flow.destinations)]

    @cached_property
    def replaced_ingress_pools(self) -> list[ReplacedPool]:
        """Return the ingress pools that keep none of their backends."""
        pools = []
        for job, facts in self.facts_by_job.items():
            active, removed, added = (_ingress_backends(facts, which) for which in ("active", "removed", "added"))
            if active and active == removed and not job.removes:
                pools.append(ReplacedPool(active, added))
        return pools

    @cached_property
    def brings_bootstrap_back(self) -> bool:
        """Return True if the API would get the bootstrap node as a backend again, after an earlier run removed it."""
        if not self.present or BOOTSTRAP not in self.cluster.roles:
            return False
        stored = (set(facts.get("roles", {}).values()) for facts in self.facts_by_job.values())
        return any(CONTROL_PLANE in roles and BOOTSTRAP not in roles for roles in stored)

    def nodes_that_lose_objects(self, jobs: Iterable[Job]) -> list[str]:
        """Name each node whose objects these jobs remove. One that is still described gets new ones instead."""
        names = []
        for job in jobs:
            facts = self.facts_by_job.get(job, ProviderFacts())
            for dependency in without_replacement(dependencies_in(facts, "removed"), dependencies_in(facts, "added")):
                name = self._node_behind(dependency)
                if not name or name.startswith(dependencies.ROLE_PREFIX):
                    continue
                if not (self.present and name in self._described):
                    names.append(name)
        return sorted(set(names))

    def _node_behind(self, dependency: Dependency) -> str | None:
        """Return the name of the node that has a dependency, its IP address if no name is known, or None."""
        name = self._short_name(dependency.subject)
        if name in ENDPOINT_NAMES or name == dependencies.ALL_NODES or "/" in name or name in self._endpoints_and_pools:
            return None
        if dependency.kind == dependencies.RECORD:
            # A node is told from any other name by its PTR. Where those are someone else's, each name counts.
            is_a_node = name in self.earlier_roles or name in self._described or self.cluster.requests_ptr_records
            return name if is_a_node and dependency.address else None
        if dependency.kind in dependencies.OF_A_NODE:
            return self._names_by_address.get(name, name)
        return None

    @cached_property
    def _endpoints_and_pools(self) -> set[str]:
        return self._api_hosts - set(self._described) - set(self._names_by_address)

    @cached_property
    def _names_by_address(self) -> dict[str, str]:
        names = {str(address): self._short_name(node.name) for node in self.cluster.nodes for address in node.ips}
        for loss in self.all:
            if loss.dependency.kind in (dependencies.IP_ADDRESS, dependencies.PTR_RECORD):
                names[loss.dependency.value] = self._short_name(loss.dependency.subject)
        for node in self.record["nodes"]:
            names.update(dict.fromkeys(node["addresses"], self._short_name(node["name"])))
        return {address: name for address, name in names.items() if name not in ENDPOINT_NAMES}

    def is_bootstrap(self, name: str) -> bool:
        """Return True if a node that loses objects was the bootstrap node."""
        is_stored_as_bootstrap = any(
            loss.role == BOOTSTRAP and self._node_behind(loss.dependency) == name for loss in self.all
        )
        return is_stored_as_bootstrap or self.earlier_roles.get(name) == BOOTSTRAP


def _ip_ranges(sources: Iterable[str]) -> list[str]:
    """Return the sources that are IP addresses or ranges, each as a range. Leave out roles and names."""
    return [str(ip_network(source, strict=False)) for source in sources if as_address(source.partition("/")[0])]


def _replacement_key(dependency: Dependency) -> tuple[str, str]:
    """Return what a dependency has in common with the one that replaces it."""
    if dependency.kind == dependencies.FIREWALL_ENTRY:
        return dependency.kind, dependency.role
    return dependency.kind, dependency.subject
