"""A router says that it has applied a change whether or not its daemons came back. So look, and undo it if not."""

from __future__ import annotations

import time
from collections.abc import Mapping
from functools import cached_property
from urllib.parse import urlsplit

from ..._core.changes import Changes
from ..._core.concurrency import concurrently
from ..._core.findings import format_list
from ..._core.provider import Provider
from ..._core.rest import Json
from ..._dns.lookup import resolve
from ..._dns.rrsets import Key
from .api import Forbidden, RouterApi

LOOKS, PAUSE = 30, 0.5


class Router(Provider):
    daemons: tuple[str, ...]  # that this provider's work may be for

    @cached_property
    def api(self) -> RouterApi:
        raise NotImplementedError

    def states(self) -> Mapping[str, bool]:
        """Whether each daemon that is turned on, and that a change restarts, is running."""
        raise NotImplementedError

    def write(self, changes: Changes) -> Changes:
        """Stores them and puts them in force. Returns the changes that undo them."""
        raise NotImplementedError

    def others_questions(self) -> list[Key]:
        """A sample of what its resolver answers for others."""
        return []

    def read_if_allowed(self, path: str, purpose: str) -> Json:
        """For a precaution that needs a privilege of its own. None without it."""
        try:
            return self.api.json("GET", path)
        except Forbidden as refusal:
            self.unchecked(purpose, refusal)
            return None

    def unchecked(self, purpose: str, refusal: Forbidden) -> None:
        message = f"{refusal.finding.message}, so {purpose} is not checked"
        self.warn("privileges", self.params["url"], message, refusal.finding.fix)

    @cached_property
    def resolver(self) -> str | None:
        """An address at which the router's resolver answers the controller."""
        candidates = [urlsplit(self.params["url"]).hostname, *self.params.get("addresses", ())]
        answers = concurrently(lambda server: resolve(server, "localhost", "A"), filter(None, candidates))
        return next((server for server, answer in answers.items() if answer.is_certain), None)

    def _answered(self, keys: list[Key]) -> set[Key]:
        if not keys or not (server := self.resolver):
            return set()
        return {key for key, answer in concurrently(lambda key: resolve(server, *key), keys).items() if answer.values}

    def review(self, changes: Changes) -> None:
        # Asked before a change too: on OPNsense it takes the privilege that applying does.
        self.at_review = self.states() if changes or self.present else {}
        stopped = [name for name, runs in self.at_review.items() if name in self.daemons and not runs]
        if stopped and not changes:
            self.fault("service", self.params["url"], f"{format_list(stopped)} is not running", "see its system log")

    def apply(self, changes: Changes) -> None:
        must_run = [name for name, runs in self.at_review.items() if runs or (self.present and name in self.daemons)]
        answered = set() if self.force else self._answered(self.others_questions())
        undoing = self.write(changes)
        if not (harm := self._harm(must_run, answered)):
            return
        self.params = {**self.params, "roles": self.facts.get("roles", {})}  # the marks go back as they were
        self.write(undoing)
        outcome = "that did not help" if self._harm(must_run, answered) else "it works again"
        message = f"after our change {harm}; the change is undone, and {outcome}"
        raise self.refusal("rolled_back", self.params["url"], message, "see the router's system log for the cause")

    def _harm(self, must_run: list[str], answered: set[Key]) -> str | None:
        self.waiting_for("the router's daemons")
        for __ in range(LOOKS):
            states = self.states()
            if stopped := [name for name in must_run if states.get(name) is False]:
                harm = f"{format_list(stopped)} was not running"
            elif gone := answered - self._answered(list(answered)):
                harm = f"the resolver no longer answered {format_list(sorted(gone))}"
            else:
                return None
            time.sleep(PAUSE)
        return harm
