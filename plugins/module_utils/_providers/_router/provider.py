"""The base class of the providers for OPNsense and pfSense.

This package has what the two routers share: the session in `api.py`, and in `reservations.py` and `records.py` the
rules that come on top of the policies in `_dhcp` and `_dns`. A router says that it has applied a change whether or not
its daemons came back. So `RouterProvider` looks at the daemons and queries the resolver afterwards, and undoes a change
that broke either.
"""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Mapping
from functools import cached_property
from urllib.parse import urlsplit

from ..._core.changes import Changes
from ..._core.checks import routers
from ..._core.concurrency import concurrently
from ..._core.findings import Finding, FindingError
from ..._core.provider import Provider
from ..._core.waiting import wait_until
from ..._dns.lookup import resolve
from ..._dns.rrsets import Key
from ..._dns.upstream import Upstream
from ..._dns.watch import AnswerWatch

SETTLING_SECONDS = 15.0  # for the daemons to come back after a change
SECONDS_BETWEEN_POLLS = 0.5


class RouterProvider(Provider):
    """A provider that stores changes through a router's API, and checks that the router still works after them."""

    daemons: tuple[str, ...]  # those that can serve what this provider writes
    running_before: Mapping[str, bool]  # `daemon_states` at the time of the review

    @abstractmethod
    def daemon_states(self) -> Mapping[str, bool]:
        """Return whether each daemon is running, of those that are turned on and that a change restarts."""

    @abstractmethod
    def write(self, changes: Changes) -> Changes:
        """Store the changes and activate them. Return the changes that undo them."""

    def keys_to_watch(self) -> list[Key]:
        """Return a sample of what the resolver answers for other clients, if our changes can affect that."""
        return []

    @property
    def url(self) -> str:
        return str(self.params["url"])

    @cached_property
    def resolver_address(self) -> str | None:
        """Return an address at which the router's resolver answers the controller, if there is one."""
        candidates = [urlsplit(self.url).hostname, *self.params.get("addresses", ())]
        answers = concurrently(lambda server: resolve(server, "localhost", "A"), filter(None, candidates))
        return next((server for server, answer in answers.items() if answer.is_certain), None)

    @cached_property
    def upstream(self) -> Upstream | None:
        """Return the router's resolver, through which we see the names that it looks up elsewhere."""
        return Upstream(self.resolver_address) if self.resolver_address else None

    def review(self, changes: Changes) -> None:
        # On OPNsense this read needs the same privilege as applying does, so it also checks that before any write.
        self.running_before = self.daemon_states() if changes or self.present else {}
        stopped = [name for name in self.daemons if self.running_before.get(name) is False]
        if stopped and not changes:
            self.report(routers.DAEMON_NOT_RUNNING.about(self.url, section=self.section, daemons=stopped))

    def apply(self, changes: Changes) -> None:
        must_run = []
        for name, was_running in self.running_before.items():
            if was_running or (self.present and name in self.daemons):
                must_run.append(name)
        watch = AnswerWatch(lambda: [self.resolver_address] if self.resolver_address else [])
        if not self.force:
            watch.add(self.keys_to_watch())

        undoing = self.write(changes)
        problem = self._wait_until_working(must_run, watch)
        if problem is None:
            return
        self.params = {**self.params, "roles": self.facts.get("roles", {})}  # so the markers get their old roles back
        self.write(undoing)
        if self._wait_until_working(must_run, watch):
            self.report(routers.UNDO_DID_NOT_HELP.about(self.url, section=self.section))
        raise FindingError(problem)

    def _wait_until_working(self, must_run: list[str], watch: AnswerWatch) -> Finding | None:
        """Wait for the daemons and then for the resolver's answers. Return a finding if either does not come back."""
        self.waiting_for("the router's daemons")
        stopped: list[str] = []

        def all_are_running() -> bool:
            states = self.daemon_states()
            stopped[:] = [name for name in must_run if states.get(name) is False]
            return not stopped

        if not wait_until(all_are_running, SETTLING_SECONDS, SECONDS_BETWEEN_POLLS):
            return routers.CHANGE_STOPPED_DAEMON.about(self.url, section=self.section, daemons=stopped)
        lost = watch.wait_for_answers(SETTLING_SECONDS)
        if lost:
            return routers.CHANGE_LOST_ANSWERS.about(self.url, section=self.section, records=lost)
        return None
