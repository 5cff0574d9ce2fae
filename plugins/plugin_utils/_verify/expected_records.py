"""Works out which DNS names are looked up during an install, and their right answers."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property

from ...module_utils._probes.arguments import ExpectedRecord
from .._model.cluster import Cluster
from .._model.node import Node
from .._model.plan import Plan
from .._plan.records import ADDRESS_TYPE

ADDRESS_TYPES = tuple(ADDRESS_TYPE.values())


def console_name(cluster: Cluster) -> str:
    return f"console-openshift-console.apps.{cluster.domain}"


class ExpectedRecords:
    """Derives the expected answers from the plan's records. Inside the network, the answer of either view is right."""

    def __init__(self, plan: Plan) -> None:
        self.cluster = plan.cluster
        # By name and type, and then by view.
        self.values: dict[tuple[str, str], dict[str | None, list[str]]] = {}
        for record in plan.records:
            if record.value and not record.optional:
                self.values.setdefault((record.name, record.type), {}).setdefault(record.view, []).append(record.value)
        self.unassigned = {record.name for record in plan.records if record.value is None}

    @cached_property
    def of_endpoints(self) -> dict[str, list[ExpectedRecord]]:
        """Return the endpoints' records by label."""
        needs_api_int = "vips" not in self.cluster.traits  # nodes that hold VIPs answer that name themselves
        return {
            "api": self._of_endpoint("api", is_required=True),
            "api-int": self._of_endpoint("api-int", is_required=needs_api_int),
            "*.apps": self._of_endpoint("*.apps", is_required=True),
        }

    @property
    def shared(self) -> list[ExpectedRecord]:
        """Return the records that every node looks up."""
        return [*self._all_of_endpoints(), *self._extra_records()]

    def of_node(self, node: Node) -> list[ExpectedRecord]:
        cluster = self.cluster
        if not cluster.uses_dns_records:
            return []
        is_required = cluster.distribution.startswith("openshift") and cluster.install_method == "upi"
        types = [kind for kind in ADDRESS_TYPES if (node.fqdn, kind) in self.values]
        if types:  # there must be no address in a family that the cluster lacks
            types += [kind for version, kind in ADDRESS_TYPE.items() if version not in cluster.families]
        records = [self._expected("forward", node.name, node.fqdn, kind, is_required) for kind in types]
        for address in node.ips:
            if (address.reverse_pointer, "PTR") in self.values:
                records.append(self._expected("reverse", node.name, address.reverse_pointer, "PTR", is_required))
        return records

    def from_outside(self, label: str) -> tuple[str, list[str]]:
        """Return the name that a client looks up for an endpoint, and every address that is right for it."""
        records = self.of_endpoints[label]
        addresses = []
        for record in records:
            for answer in record["accepted"] or ():
                addresses += answer
        return (console_name(self.cluster) if label == "*.apps" else records[0]["name"]), addresses

    def _expected(self, purpose: str, subject: str, name: str, kind: str, is_required: bool) -> ExpectedRecord:
        """Return one expected answer. Where the plan has no such record, there must be none."""
        accepted = [sorted(values) for values in self.values.get((name, kind), {None: []}).values()]
        if not self.cluster.uses_dns_records and purpose != "extra":
            # The nodes may join by address. If they join through a load balancer or a VIP, a name is still usual.
            is_required = False
            if purpose != "endpoints" or self.cluster.endpoints.managed_by == "node":
                accepted.append([])
        return ExpectedRecord(
            purpose=purpose,
            subject=subject,
            name=name,
            type=kind,
            accepted=accepted,
            among_others=purpose == "extra",
            is_required=is_required,
        )

    def _of_endpoint(self, label: str, *, is_required: bool) -> list[ExpectedRecord]:
        name = f"{label}.{self.cluster.domain}"
        records = [self._expected("endpoints", label, name, kind, is_required) for kind in ADDRESS_TYPES]
        if name not in self.unassigned and any((name, kind) in self.values for kind in ADDRESS_TYPES):
            return records
        if not self.cluster.distribution.startswith("openshift"):
            return []
        # The address is not known, so any will do in the cluster's own families.
        own_types = [ADDRESS_TYPE[version] for version in self.cluster.families]
        for record in records:
            record["accepted"] = None if record["type"] in own_types else [[]]
        return records

    def _all_of_endpoints(self) -> list[ExpectedRecord]:
        return [record for records in self.of_endpoints.values() for record in records]

    def _extra_records(self) -> Iterator[ExpectedRecord]:
        """Yield `extra_records`, and the names of machines that are not members of the cluster."""
        cluster = self.cluster
        covered = {(record["name"], record["type"]) for record in self._all_of_endpoints()}
        nodes = cluster.members if cluster.uses_dns_records else cluster.nodes
        for node in nodes:
            covered.update((node.fqdn, kind) for kind in ADDRESS_TYPES)
            covered.update((address.reverse_pointer, "PTR") for address in node.ips)
        other_machines = {node.fqdn for node in cluster.nodes if node.role == "other"}
        for name, kind in self.values:
            if (name, kind) not in covered:
                yield self._expected("extra", name, name, kind, is_required=name not in other_machines)
