"""Decides what a run may do on a host where some cluster's state is lost or damaged.

Files that clusters share are rendered from the states of all of them, so rewriting those files would drop a cluster
that has no state. While they serve such a cluster, no other cluster's run touches the tool, even with `force`. A
provision may still store its own lost state. Each cluster is thus provisioned once, in any order, and the last of
those runs finds every state and works as usual.
"""

from __future__ import annotations

from collections.abc import Iterable

from .._core.checks import on_host
from .._core.findings import Finding
from .state import ClusterState, StateKey, StateStore, StateT


class LostState:
    """Compares the stored states of one tool with the clusters that its files serve."""

    def __init__(self, store: StateStore[StateT], served: Iterable[StateKey]) -> None:
        served_without_state = store.without_state(served)
        self._tool = store.tool
        self._section = store.key.section
        self._stored: ClusterState | None = store.own
        self._damaged_others = store.damaged_others
        self._served_others = served_without_state - {store.key}
        self.blocks_files = bool(self._served_others)
        self.is_served_without_state = store.key in served_without_state
        self.is_own_lost = self.is_served_without_state or store.key in store.damaged

    def findings(self, host: str, wanted: ClusterState | None) -> list[Finding]:
        """Return an error if the run needs the blocked files, or else a finding that names the lost states."""
        if self.blocks_files:
            needs_files = wanted != self._stored
            if self.is_own_lost:
                needs_files = wanted is None  # a provision only stores what is served already
            check = on_host.SHARED_FILES_BLOCKED if needs_files else on_host.ONLY_STATE_STORED
            return [check.about(host, section=self._section, tool=self._tool, clusters=_owners(self._served_others))]
        if self._damaged_others:
            clusters = _owners(self._damaged_others)
            return [on_host.OTHER_STATE_DAMAGED.about(host, section=self._section, tool=self._tool, clusters=clusters)]
        return []


def _owners(keys: Iterable[StateKey]) -> list[str]:
    return sorted({key.owner for key in keys})
