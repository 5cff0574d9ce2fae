"""A router says that it has applied a change whether or not its daemons came back. So look, and undo it if not."""

from __future__ import annotations

import time
from collections.abc import Mapping
from functools import cached_property
from typing import ClassVar
from urllib.parse import urlsplit

from ..changes import Changes
from ..concurrency import concurrently
from ..findings import Refusal, listed
from ..lookup import resolve
from ..provider import Provider
from ..rest import Json, Rest
from ..rrsets import Key

LOOKS, PAUSE = 30, 0.5


class Router(Provider):
    daemons: ClassVar[tuple[str, ...]]  # that this provider's work may be for

    @cached_property
    def api(self) -> Rest:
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
        except Refusal as refusal:
            if refusal.finding.check != "platform.credentials":
                raise
        message = f"the credentials may not read {path}, so {purpose} is not checked"
        self.warn("privileges", self.params["url"], message, "grant them that")
        return None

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
        if changes or not self.present:
            return
        if stopped := [name for name, runs in self.states().items() if name in self.daemons and not runs]:
            self.fault("service", self.params["url"], f"{listed(stopped)} is not running", "see its system log")

    def apply(self, changes: Changes) -> None:
        must_run = [name for name, runs in self.states().items() if runs or (self.present and name in self.daemons)]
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
                harm = f"{listed(stopped)} was not running"
            elif gone := answered - self._answered(list(answered)):
                harm = f"the resolver no longer answered {listed(sorted(gone))}"
            else:
                return None
            time.sleep(PAUSE)
        return harm
