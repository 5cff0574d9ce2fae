"""Proves a balancer's pool from the wire: by who is health-checked, and by who answers the calls sent through it."""

from __future__ import annotations

import time
from collections.abc import Callable, Collection, Sequence
from functools import partial

from ..._core import wire
from ..._core.concurrency import concurrently
from ..._core.results import Heard, PoolWalk
from .. import web
from ..endpoints import PATIENCE, request_to
from ..questions import Endpoint
from .node import StandIn

CHECK_SECONDS = 12  # OpenShift advises a health check every 5 or 10
BUDGET = 48  # seconds, so that a balancer that is slow to change its mind still leaves a rehearsal under a minute
MOST_CALLS = 48


class Pool:
    def __init__(
        self, endpoint: Endpoint, addresses: Sequence[str], stand_ins: Sequence[StandIn], running: Collection[str]
    ) -> None:
        """`running` names the members that listen on their own machines."""
        self.endpoint, self.addresses, self.callers, self.running = endpoint, addresses, stand_ins, running
        self.members = {each.name: each for each in stand_ins if each.node["role"] in endpoint["roles"]}
        self.port, self.service = str(endpoint["port"]), f"tcp/{endpoint['port']}"
        self.reached_at: dict[str, set[str]] = {address: set() for address in addresses}
        self.strays: set[str] = set()
        self.state, self.started = wire.SILENT, time.monotonic()

    @property
    def reached(self) -> set[str]:
        return set.intersection(*self.reached_at.values())

    def heard(self) -> dict[str, Heard]:
        own = [address for each in self.callers for address in (*each.addresses, *each.vips)]
        return {name: each.listener.heard(own) for name, each in self.members.items() if each.listener}

    def _checks(self, ports: Collection[str]) -> dict[str, int]:
        return {name: sum(heard["checks"].get(port, 0) for port in ports) for name, heard in self.heard().items()}

    def watch(self) -> PoolWalk:
        """For a pool that real clients use."""
        deadline = time.monotonic() + PATIENCE
        while not all(self._checks([self.port]).values()) and time.monotonic() < deadline:
            time.sleep(0.5)
        return self._result(self.heard(), was_called=False)

    def walk_or_watch(self, side_ports: Collection[str], *, may_be_rejected: bool) -> PoolWalk:
        """Walk the pool. If the load balancer may have rejected every call for its source, judge by health checks."""
        result = self.walk(side_ports)
        if may_be_rejected and result["state"] in (wire.OPEN, wire.SILENT) and not (self.reached or self.strays):
            return self._result(self.heard(), was_called=False)
        return result

    def walk(self, side_ports: Collection[str]) -> PoolWalk:
        """A health check may go to one of the `side_ports`, and then does not tell which pool it is for."""
        if not self._call_until(lambda: True, PATIENCE):
            return self._result(self.heard())
        needed = max([1, *self._checks([self.port]).values()])  # so many made the first member count as healthy

        def is_settled() -> bool:
            checks, any_checks = self._checks([self.port]), self._checks([self.port, *side_ports])
            unsure = (
                name for name in checks if not (any_checks[name] if name in self.reached else checks[name] > needed)
            )
            return not any(unsure) and self.reached.issuperset(self.running)

        self._call_until(is_settled, CHECK_SECONDS)
        heard, checks = self.heard(), self._checks([self.port])
        unchecked = [name for name, count in self._checks([self.port, *side_ports]).items() if not count]
        if self.state and not self._call_until(lambda: True, PATIENCE):
            return self._result(heard)
        forgiving = self._survives_without([name for name in unchecked if name in self.reached])
        unused = self._fail_over(checks)
        if unused:
            self._call_until(lambda: True, PATIENCE)
        return self._result(heard, unused=unused, forgiving=forgiving)

    def _survives_without(self, unchecked: list[str]) -> list[str]:
        """The first of them goes down, as the bootstrap node will. Its answer stands for them all."""
        if not unchecked or len(self.members) + len(self.running) < 2:
            return unchecked
        self._turn(unchecked[:1], on=False)
        survives = self._call_until(lambda: True, PATIENCE)
        self._turn(unchecked[:1], on=True)
        self.state = ""
        return unchecked if survives else []

    def _fail_over(self, checks: dict[str, int]) -> list[str]:
        """A backup, or a member that no caller's address hashes to, is used only once the others are down."""
        down: set[str] = set()
        unused: list[str] = []
        while (waiting := [name for name in self.members if name not in self.reached]) and not self.running:
            is_late = time.monotonic() + PATIENCE > self.started + BUDGET
            if is_late and all(checks[name] for name in waiting):
                break
            before = self.reached
            self._turn(before - down, on=False)
            down |= before
            if not self._call_until(partial(self._has_reached_more_than, before), PATIENCE, must_be_clean=False):
                unused = waiting
                break
        self._turn(down, on=True)
        self.state = ""
        return unused

    def _has_reached_more_than(self, before: set[str]) -> bool:
        return self.reached != before

    def _turn(self, names: Collection[str], *, on: bool) -> None:
        for each in (self.members[name] for name in names):
            if listener := each.listener:
                each.namespace.call(partial(listener.open if on else listener.shut, self.service))

    def _call_until(self, is_done: Callable[[], bool], seconds: float, *, must_be_clean: bool = True) -> bool:
        deadline = time.monotonic() + seconds
        while True:
            self._call_from_everyone()
            if not (self.state and must_be_clean) and is_done():
                return True
            if time.monotonic() > deadline:
                return False
            time.sleep(0.4)

    def _call_from_everyone(self) -> None:
        """A caller that cannot reach the front end at all says so in its own walk, and is no matter here."""
        count = min(MOST_CALLS, max(2 * (len(self.members) + len(self.running)), len(self.callers)))

        def call(case: tuple[str, int]) -> web.Reply:
            request = request_to(self.endpoint, case[0])
            return self.callers[case[1] % len(self.callers)].fetch(request) if self.callers else web.fetch(request)

        replies = concurrently(call, ((address, index) for address in self.addresses for index in range(count)))
        accepted = {case: reply for case, reply in replies.items() if reply.state == wire.OPEN}
        closed = [reply.state for (address, __), reply in replies.items() if all(at != address for at, __ in accepted)]
        self.state = closed[0] if closed else ""
        for (address, __), reply in accepted.items():
            name, port = reply.listener.rpartition(":")[::2]
            if name in (*self.members, *self.running) and port == self.port and not reply.is_intercepted:
                self.reached_at[address].add(name)
                continue
            self.state = self.state or wire.OPEN
            if reply.listener and not reply.is_intercepted:
                self.strays.add(f"port {port} of {name}")
            elif reply.is_served:
                self.strays.add("the balancer's own TLS" if reply.listener else "a server that is none of the nodes")

    def _result(
        self,
        heard: dict[str, Heard],
        *,
        was_called: bool = True,
        unused: Sequence[str] = (),
        forgiving: Sequence[str] = (),
    ) -> PoolWalk:
        return PoolWalk(
            port=self.endpoint["port"],
            address=self.addresses[0],
            members=[*self.members, *self.running],
            heard=heard,
            was_called=was_called,
            state=self.state if was_called else "",
            reached=sorted(self.reached),
            strays=sorted(self.strays),
            unused=list(unused),
            forgiving=list(forgiving),
        )
