"""What every provider is: a translation between the reconciler's items and one platform."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import Any, ClassVar

from .changes import Changes, Item
from .findings import CLOSES, Finding, Refusal, fault, listed, skipped, warning
from .marks import Mark
from .results import Facts


class Provider:
    """Serves one section of one cluster. `observe`, `want` and `review` must not write."""

    section: ClassVar[str]
    arguments: ClassVar[Mapping[str, Any]]
    allows_twins: ClassVar[bool] = False  # the platform would store an object twice, if two runs made it at once

    def __init__(self, params: Mapping[str, Any]) -> None:
        self.params = params
        self.cluster: str = params["cluster"].lower().rstrip(".")
        self.present: bool = params["state"] == "present"
        self.force: bool = params["force"]
        self.mark = Mark(self.cluster)
        self.findings: list[Finding] = []
        self.facts = Facts()
        self.waiting_for: Callable[[str], None] = lambda what: None  # shown if it takes long
        self.planned = Changes()  # what the reconciler found to do, once nothing refused it
        self.previewed: Sequence[Provider] = ()  # earlier in the same visit to a host, so they will write first

    def afresh(self) -> Provider:
        """The same task, with nothing read yet."""
        again = type(self)(self.params)
        again.waiting_for = self.waiting_for
        return again

    def session(self) -> AbstractContextManager[object]:
        """Held from the first read to the last write."""
        return nullcontext()

    def observe(self) -> Iterable[Item]:
        """Everything of ours, and whatever else may be in the way."""
        raise NotImplementedError

    def foreseen(self) -> Changes:
        """What the `previewed` providers will have changed, among the objects that they share with this one."""
        return Changes()

    def want(self) -> Iterable[Item]:
        raise NotImplementedError

    def review(self, changes: Changes) -> None:
        """Add a fault for each reason why these changes must not start: quota, privileges, neighbours."""

    def apply(self, changes: Changes) -> None:
        """Write in an order that can be cut short at any point: marks first, new before old."""
        raise NotImplementedError

    def fault(self, topic: str, subject: object, message: str, fix: str) -> None:
        self.findings.append(fault(f"{self.section}.{topic}", subject, message, fix))

    def warn(self, topic: str, subject: object, message: str, fix: str) -> None:
        self.findings.append(warning(f"{self.section}.{topic}", subject, message, fix))

    def refusal(self, topic: str, subject: object, message: str, fix: str) -> Refusal:
        return Refusal(f"{self.section}.{topic}", subject, message, fix)

    def mark_for(self, node: str, note: str) -> str:
        """Our mark with a note, and then the node's role if it is one that a running cluster must keep."""
        roles = self.params["roles"]
        return self.mark.noting(f"{note} {roles.get(node) or roles.get(f'{node}.{self.cluster}', '')}".strip())

    def note_in(self, text: str | None, node: str | None = None) -> str | None:
        """Reads what `mark_for` wrote, and remembers the role. Without `node`, the note starts with its name."""
        if (note := self.mark.note_in(text)) is None:
            return None
        rest, __, last = note.rpartition(" ")
        if last not in ("bootstrap", "control_plane") or not (rest or node):
            return note
        self.remember_role(last, [node or rest.split()[0]])
        return rest

    def remember_role(self, role: str, nodes: Iterable[str]) -> None:
        """As the platform has it, by name or address, so that a dropped master is noticed."""
        self.facts.setdefault("roles", {}).update(dict.fromkeys(nodes, role))

    def remember_served(self, nodes: Iterable[str]) -> None:
        """Those that have something of ours, so that it is noticed when an empty list would take it away."""
        self.facts.setdefault("served", []).extend(nodes)

    def remember_named(self, keys: Iterable[Sequence[str]]) -> None:
        """Our DNS records, each a name and a type, for the same purpose."""
        self.facts.setdefault("named", []).extend(key[0] for key in keys if key[1] in ("A", "AAAA"))

    def report_disruption(self, topic: str, subject: object, message: str, fix: str) -> None:
        """Report a change that would harm a running cluster or its users, although it removes no object.

        Call this from `review`. The run then asks whether the cluster is up. If it is, the run refuses with this
        message before any write, unless `day0_force` is set.
        """
        disruption = fault(f"{self.section}.{topic}", subject, message, fix)
        self.facts.setdefault("disruptions", []).append(disruption.as_json())

    def announce_closing(self, subject: object, message: str, fix: str) -> None:
        """A run shows this before its first write."""
        self.findings.append(warning(CLOSES, subject, message, fix))

    def pending_vms(self, names: Iterable[str]) -> Finding:
        return warning("platform.vm", listed(names), "no such VM exists yet", "create it, and run again")

    def not_looked_at(self, platform: str) -> Finding:
        message = "there are no credentials for it, so the VMs were not looked at"
        return skipped("platform.vm", platform, message, "give them in day0_credentials")


class ReadOnly:
    """Mixed into a provider that only fills its facts."""

    def want(self) -> Iterable[Item]:
        return ()
