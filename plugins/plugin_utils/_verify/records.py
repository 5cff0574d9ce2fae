"""The names that are looked up, and their right answers."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property

from ...module_utils._probes.questions import ExpectedRecord
from .._description.model import Cluster, Node
from .._plan.model import Plan
from .._plan.records import ADDRESS_TYPE

ADDRESS_TYPES = tuple(ADDRESS_TYPE.values())


def console(cluster: Cluster) -> str:
    return f"console-openshift-console.apps.{cluster.domain}"


class Records:
    """Inside, either view's address is right. Names that the cluster can do without are only worth a warning."""

    def __init__(self, plan: Plan) -> None:
        self.cluster = plan.cluster
        self.views: dict[tuple[str, str], dict[str | None, list[str]]] = {}
        for record in plan.records:
            if record.value and not record.optional:
                self.views.setdefault((record.name, record.type), {}).setdefault(record.view, []).append(record.value)
        self.unassigned = {record.name for record in plan.records if record.value is None}

    def _expected(self, check: str, subject: str, name: str, kind: str, serious: bool) -> ExpectedRecord:
        """Where the plan has no such record, there must be none."""
        accepted = [sorted(values) for values in self.views.get((name, kind), {None: []}).values()]
        if not self.cluster.uses_names and check != "dns.extra":
            # The nodes may join by address. Where they join through a balancer or a VIP, a name is still usual.
            is_usual = check == "dns.endpoints" and self.cluster.endpoints.managed_by != "node"
            accepted, serious = accepted if is_usual else [*accepted, []], False
        return ExpectedRecord(
            check=check,
            subject=subject,
            name=name,
            type=kind,
            accepted=accepted,
            among_others=check == "dns.extra",
            serious=serious,
        )

    def _of_endpoint(self, label: str, serious: bool) -> list[ExpectedRecord]:
        name = f"{label}.{self.cluster.domain}"
        if name not in self.unassigned and any((name, kind) in self.views for kind in ADDRESS_TYPES):
            return [self._expected("dns.endpoints", label, name, kind, serious) for kind in ADDRESS_TYPES]
        if not self.cluster.distribution.startswith("openshift"):
            return []
        kinds = [ADDRESS_TYPE[family] for family in self.cluster.families]
        needed = [self._expected("dns.endpoints", label, name, kind, serious) for kind in ADDRESS_TYPES]
        return [{**record, "accepted": None if record["type"] in kinds else [[]]} for record in needed]

    @cached_property
    def endpoints(self) -> dict[str, list[ExpectedRecord]]:
        """Nodes that hold VIPs answer `api-int` themselves."""
        serious = {"api": True, "api-int": "vips" not in self.cluster.traits, "*.apps": True}
        return {label: self._of_endpoint(label, matters) for label, matters in serious.items()}

    def of_node(self, node: Node) -> list[ExpectedRecord]:
        if not self.cluster.uses_names:
            return []
        needs_names = self.cluster.distribution.startswith("openshift") and self.cluster.install_method == "upi"
        forward = [(node.fqdn, kind) for kind in ADDRESS_TYPES if (node.fqdn, kind) in self.views]
        if forward:  # and none in a family that the cluster lacks
            forward += [(node.fqdn, kind) for of, kind in ADDRESS_TYPE.items() if of not in self.cluster.families]
        reverse = [(ip.reverse_pointer, "PTR") for ip in node.ips if (ip.reverse_pointer, "PTR") in self.views]
        return [
            self._expected(check, node.name, name, kind, needs_names)
            for check, keys in (("dns.forward", forward), ("dns.reverse", reverse))
            for name, kind in keys
        ]

    @property
    def for_everyone(self) -> list[ExpectedRecord]:
        return [*(record for records in self.endpoints.values() for record in records), *self._others()]

    def _others(self) -> Iterator[ExpectedRecord]:
        """`extra_records`, and the names of machines that are no members."""
        covered = {(record["name"], record["type"]) for records in self.endpoints.values() for record in records}
        for node in self.cluster.members if self.cluster.uses_names else self.cluster.nodes:
            covered |= {(node.fqdn, kind) for kind in ADDRESS_TYPES} | {(ip.reverse_pointer, "PTR") for ip in node.ips}
        bystanders = {node.fqdn for node in self.cluster.nodes if node.role == "other"}
        for name, kind in (key for key in self.views if key not in covered):
            yield self._expected("dns.extra", name, name, kind, serious=name not in bystanders)

    def for_outsiders(self, label: str) -> ExpectedRecord:
        """One name, with every address of either family that is right for it."""
        records = self.endpoints[label]
        addresses = [address for record in records for answer in record["accepted"] or () for address in answer]
        name = console(self.cluster) if label == "*.apps" else records[0]["name"]
        return {**records[0], "name": name, "accepted": [addresses], "serious": True}
