"""The base class of every provider."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import Any, ClassVar

from . import roles
from .changes import AnyItem, Changes
from .dependencies import Dependency
from .findings import Finding
from .ownership import SHARED, OwnershipMarker, owner_in
from .results import ProviderFacts


class Provider(ABC):
    """Translates between one platform and the reconciler's items, for one section of one cluster.

    The reconciler opens a `session`, reads `current_items` and `desired_items`, and works out the changes. It lets
    `review` refuse them, and then calls `apply`, unless the run is a preview or there is nothing to change. Only
    `apply` may write. A provider reports a problem with `report`, or raises `FindingError` if it cannot go on. After a
    `TransientError`, the reconciler starts again with a new instance, so nothing that was read before is used again.
    """

    section: ClassVar[str]
    options_class: ClassVar[type]  # the TypedDict that defines the module's options, and so the type of `params`
    allows_duplicates: ClassVar[bool] = False  # the platform would store an object twice, if two runs made it at once
    # The kinds of item that the provider makes for its own needs, such as files. Deleting one needs no `purge`.
    housekeeping_kinds: ClassVar[tuple[str, ...]] = ()

    def __init__(self, params: Mapping[str, Any]) -> None:
        self.params = params
        self.cluster: str = params["cluster"].lower().rstrip(".")
        self.present: bool = params["state"] == "present"
        self.force: bool = params["force"]
        self.marker = OwnershipMarker(self.cluster)
        self.findings: list[Finding] = []
        self.facts = ProviderFacts()
        self.waiting_for: Callable[[str], None] = lambda what: None  # names a wait, which is shown if it takes long
        self.is_preview = True  # on the controller, False in a real provision, even while it only compares
        self.planned = Changes()  # the reconciler sets this once nothing has refused the changes
        self.earlier_providers: Sequence[Provider] = ()  # previewed in the same host batch, so they will write first

    # What a provider implements.

    @abstractmethod
    def current_items(self) -> Iterable[AnyItem]:
        """Read the platform. Return every object that this cluster owns, and any unmanaged one that may conflict."""

    @abstractmethod
    def desired_items(self) -> Iterable[AnyItem]:
        """Return the objects that should exist. This is called after `current_items`, and in a teardown too."""

    @abstractmethod
    def apply(self, changes: Changes) -> None:
        """Write the changes in an order that can be interrupted at any point: markers first, and new before old."""

    def session(self) -> AbstractContextManager[object]:
        """Return a context that is held from the first read to the last write, such as a login or a lock."""
        return nullcontext()

    def review(self, changes: Changes) -> None:  # noqa: B027
        """Report each reason why these changes must not start, such as a quota, a privilege or harm to others."""

    def dependencies(self, item: AnyItem) -> Iterable[Dependency]:
        """Return what nodes and clients get from one of our items, whether it is a current or a desired one."""
        return ()

    def earlier_changes(self) -> Changes:
        """Return what `earlier_providers` will have changed, among the objects that they share with this provider."""
        return Changes()

    # What a provider uses.

    def fresh_copy(self) -> Provider:
        """Return a provider with the same options, which has read nothing yet."""
        copy = type(self)(self.params)
        copy.waiting_for, copy.is_preview = self.waiting_for, self.is_preview
        return copy

    def report(self, finding: Finding) -> None:
        """Add a finding to the result. An error stops the writes, unless its class is UNSAFE and `force` is set."""
        self.findings.append(finding.under_force(self.force))

    def report_disruption(self, finding: Finding) -> None:
        """Report a change that would harm a running cluster or its users, although it removes no object.

        Call this from `review`. The run then asks whether the cluster is up. If it is, the run refuses with this
        finding before any write, unless `day0_force` is set.
        """
        self.facts.setdefault("disruptions", []).append(finding.as_json())

    def role_of(self, node: str) -> str:
        """Return the role to store for a node, or an empty string if it has none."""
        return roles.role_of(node, self.cluster, self.params["roles"])

    def marker_for(self, node: str, note: str) -> str:
        """Return our ownership marker, followed by a note and the node's role."""
        return self.marker.with_note(roles.append_role(note, self.role_of(node)))

    def note_in(self, text: str | None, node: str | None = None) -> str | None:
        """Return the note that `marker_for` wrote, and remember the role. Without `node`, the note names the node."""
        note = self.marker.note_in(text)
        if note is None:
            return None
        note, role = roles.split_role(note, starts_with_name=node is None)
        if role:
            self.remember_role(role, [node or note.split()[0]])
        return note

    def node_in(self, text: str) -> str:
        """Return the node's name from a marker whose note starts with it."""
        return roles.split_role(self.marker.note_in(text) or "", starts_with_name=True)[0]

    def remember_role(self, role: str, nodes: Iterable[str]) -> None:
        """Report the role that is stored for these nodes, each given by its name or its IP address."""
        stored = roles.role_to_store(role)
        if stored:
            self.facts.setdefault("roles", {}).update(dict.fromkeys(nodes, stored))

    def remember_owner(self, text: str | None) -> None:
        """Report the cluster that owns an object in our way, if this text holds another cluster's marker."""
        owner = owner_in(text or "")
        if owner not in (None, self.marker.owner, SHARED.owner):
            self.facts.setdefault("other_owners", []).append(str(owner))


class ReadOnly:
    """A mixin for a provider that only reads its platform, and returns what it finds in its facts."""

    def desired_items(self) -> Iterable[AnyItem]:
        return ()

    def apply(self, changes: Changes) -> None:
        raise TypeError("a provider that only reads has no changes to apply")
