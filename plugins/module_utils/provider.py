"""What every provider is: a translation between the reconciler's items and one platform."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import Any, ClassVar

from . import roles
from .changes import Changes, Item
from .dependencies import Dependency
from .findings import CLOSES, Finding, Refusal, fault, listed, skipped, warning
from .marks import SHARED, Mark, owner_in
from .results import Facts


class Provider:
    """Serves one section of one cluster. `observe`, `want` and `review` must not write."""

    section: ClassVar[str]
    arguments: ClassVar[Mapping[str, Any]]
    allows_twins: ClassVar[bool] = False  # the platform would store an object twice, if two runs made it at once
    housekeeping_kinds: ClassVar[tuple[str, ...]] = ()  # items that no caller asked for, so deleting needs no `purge`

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

    def dependencies(self, item: Item) -> Iterable[Dependency]:
        """Return what nodes and clients get from one of our items, whether it is an observed or a wanted one."""
        return ()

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

    def role_of(self, node: str) -> str:
        """Return the role to store for a node, or an empty string if it has none."""
        return roles.role_of(node, self.cluster, self.params["roles"])

    def mark_for(self, node: str, note: str) -> str:
        """Return our ownership marker, followed by a note and the node's role."""
        return self.mark.noting(roles.append_role(note, self.role_of(node)))

    def note_in(self, text: str | None, node: str | None = None) -> str | None:
        """Return the note that `mark_for` wrote, and remember the role. Without `node`, the note names the node."""
        note = self.mark.note_in(text)
        if note is None:
            return None
        note, role = roles.split_role(note, starts_with_name=node is None)
        if role:
            self.remember_role(role, [node or note.split()[0]])
        return note

    def node_in(self, text: str) -> str:
        """Return the node's name from a marker whose note starts with it."""
        return roles.split_role(self.mark.note_in(text) or "", starts_with_name=True)[0]

    def remember_role(self, role: str, nodes: Iterable[str]) -> None:
        """Report the role that is stored for these nodes, each given by its name or its IP address."""
        stored = roles.role_to_store(role)
        if stored:
            self.facts.setdefault("roles", {}).update(dict.fromkeys(nodes, stored))

    def remember_owner(self, text: str | None) -> None:
        """Report the cluster that owns an object in our way, if this text holds another cluster's marker."""
        owner = owner_in(text or "")
        if owner not in (None, self.mark.owner, SHARED.owner):
            self.facts.setdefault("other_owners", []).append(str(owner))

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
