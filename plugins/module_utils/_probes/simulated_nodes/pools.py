"""Measures a load balancer's pool from the network: who gets health checks, and who answers requests through it."""

from __future__ import annotations

import time
from collections.abc import Callable, Collection, Sequence
from functools import partial

from ..._core import wire
from ..._core.concurrency import concurrently
from ..._core.waiting import wait_until
from .. import web
from ..arguments import ExpectedEndpoint, ProbeTimeouts
from ..endpoints import request_to
from ..measurements import HttpReply, ListenerLog, PoolMeasurements
from .node import SimulatedNode

MOST_REQUESTS = 48  # to one address, in one round


class PoolProbe:
    def __init__(
        self,
        endpoint: ExpectedEndpoint,
        addresses: Sequence[str],
        simulated_nodes: Sequence[SimulatedNode],
        running_members: Collection[str],
        timeouts: ProbeTimeouts,
    ) -> None:
        """Prepare to measure one pool. `running_members` are the backends that listen on their own machines."""
        self.endpoint = endpoint
        self.addresses = addresses
        self.clients = simulated_nodes
        self.members = {node.name: node for node in simulated_nodes if node.node["role"] in endpoint["roles"]}
        self.running_members = running_members
        self.timeouts = timeouts
        self.port = str(endpoint["port"])
        self.reached_by_address: dict[str, set[str]] = {address: set() for address in addresses}
        self.wrong_backends: set[str] = set()
        self.ends_tls = False
        self.has_unknown_backend = False
        self.failure_state = wire.SILENT  # of a request of the last round that no member answered; else empty
        self.started = time.monotonic()

    def watch_health_checks(self) -> PoolMeasurements:
        """Only wait for the health checks, and send nothing. This is for a pool that real clients use."""
        wait_until(lambda: all(self._health_checks([self.port]).values()), self.timeouts["pool_change"], 0.5)
        self.failure_state = ""
        return self._measurements(self._logs())

    def send_requests(self, other_ports: Collection[str], *, may_be_rejected: bool) -> PoolMeasurements:
        """Send requests until every member has answered.

        A health check may go to one of the `other_ports`, and then does not show which pool it is for. If the load
        balancer may have rejected every request for its source address, only the health checks count.
        """
        measured = self._exercise(other_ports)
        has_any_answer = self._reached or self.wrong_backends or self.ends_tls or self.has_unknown_backend
        if may_be_rejected and measured["state"] in (wire.OPEN, wire.SILENT) and not has_any_answer:
            self.failure_state = ""
            return self._measurements(self._logs())
        return measured

    def _exercise(self, other_ports: Collection[str]) -> PoolMeasurements:
        if not self._wait_for_clean_round():
            return self._measurements(self._logs())
        self._wait_for_all_members(other_ports)
        logs, health_checks = self._logs(), self._health_checks([self.port])
        unchecked = [name for name, count in self._health_checks([self.port, *other_ports]).items() if not count]
        if self.failure_state and not self._wait_for_clean_round():
            return self._measurements(logs)
        covered_by_retries = self._covered_by_retries([name for name in unchecked if name in self._reached])
        unused = self._fail_over(health_checks)
        if unused:
            self._wait_for_clean_round()
        return self._measurements(logs, unused, covered_by_retries)

    @property
    def _reached(self) -> set[str]:
        """Return the members that have answered through every address of the endpoint."""
        return set.intersection(*self.reached_by_address.values())

    def _logs(self) -> dict[str, ListenerLog]:
        own_addresses = [address for node in self.clients for address in (*node.addresses, *node.vips)]
        return {name: node.listener.log(own_addresses) for name, node in self.members.items() if node.listener}

    def _health_checks(self, ports: Collection[str]) -> dict[str, int]:
        """Count each simulated member's health checks on these ports."""
        return {name: sum(log["health_checks"].get(port, 0) for port in ports) for name, log in self._logs().items()}

    def _wait_for_all_members(self, other_ports: Collection[str]) -> None:
        """Wait until each member has been both reached and checked, or has had enough checks to be in use."""
        enough = max([1, *self._health_checks([self.port]).values()])  # so many made the first member healthy

        def is_settled() -> bool:
            reached, on_any_port = self._reached, self._health_checks([self.port, *other_ports])
            for name, count in self._health_checks([self.port]).items():
                is_known = on_any_port[name] > 0 if name in reached else count > enough
                if not is_known:
                    return False
            return not self.failure_state and reached.issuperset(self.running_members)

        self._send_until(is_settled, self.timeouts["health_check"])

    def _covered_by_retries(self, unchecked: list[str]) -> list[str]:
        """Take the first unchecked member down, as the bootstrap node will go. Return all if requests still succeed."""
        if not unchecked or len(self.members) + len(self.running_members) < 2:
            return unchecked
        self._take_down(unchecked[:1])
        requests_succeed = self._wait_for_clean_round()
        self._bring_up(unchecked[:1])
        return unchecked if requests_succeed else []

    def _fail_over(self, health_checks: dict[str, int]) -> list[str]:
        """Take the members that were reached down, and return those that get no request even then.

        A backup, or a member that no client's address hashes to, is used only once the others are down.
        """
        down: set[str] = set()
        unused: list[str] = []
        while not self.running_members and not unused:
            reached = self._reached
            waiting = [name for name in self.members if name not in reached]
            is_late = time.monotonic() + self.timeouts["pool_change"] > self.started + self.timeouts["pool_total"]
            if not waiting or (is_late and all(health_checks[name] for name in waiting)):
                break
            self._take_down(reached - down)
            down |= reached
            if not self._send_until(partial(self._has_reached_more_than, reached), self.timeouts["pool_change"]):
                unused = waiting
        self._bring_up(down)
        return unused

    def _has_reached_more_than(self, before: set[str]) -> bool:
        return self._reached != before

    def _take_down(self, names: Collection[str]) -> None:
        for name in names:
            self.members[name].shut_port(f"tcp/{self.port}")

    def _bring_up(self, names: Collection[str]) -> None:
        for name in names:
            self.members[name].open_port(f"tcp/{self.port}")
        self.failure_state = ""  # requests that failed while they were down are our own doing

    def _wait_for_clean_round(self) -> bool:
        """Return True once a member has answered every request of one round."""
        return self._send_until(lambda: not self.failure_state, self.timeouts["pool_change"])

    def _send_until(self, is_done: Callable[[], bool], timeout: float) -> bool:
        def send_and_check() -> bool:
            self._send_round()
            return is_done()

        return wait_until(send_and_check, timeout, 0.4)

    def _send_round(self) -> None:
        """Send requests from every client. One that cannot connect at all reports that in its own path."""
        member_count = len(self.members) + len(self.running_members)
        count = min(MOST_REQUESTS, max(2 * member_count, len(self.clients)))
        requests = [(address, number) for address in self.addresses for number in range(count)]
        replies = concurrently(lambda request: self._send(*request), requests)
        accepted = [(address, reply) for (address, __), reply in replies.items() if reply["state"] == wire.OPEN]
        open_addresses = {address for address, __ in accepted}
        closed_states = [reply["state"] for (address, __), reply in replies.items() if address not in open_addresses]
        self.failure_state = closed_states[0] if closed_states else ""
        for address, reply in accepted:
            self._record_reply(address, reply)

    def _send(self, address: str, number: int) -> HttpReply:
        request = request_to(self.endpoint, address)
        if not self.clients:
            return web.fetch(request, self.timeouts)
        return self.clients[number % len(self.clients)].fetch(request)

    def _record_reply(self, address: str, reply: HttpReply) -> None:
        name, __, port = reply["listener"].rpartition(":")
        is_member = name in self.members or name in self.running_members
        if is_member and port == self.port and not reply["is_intercepted"]:
            self.reached_by_address[address].add(name)
            return
        self.failure_state = self.failure_state or wire.OPEN
        if reply["is_intercepted"]:
            self.ends_tls = self.ends_tls or web.is_served(reply)
        elif reply["listener"]:
            self.wrong_backends.add(reply["listener"])
        elif web.is_served(reply):
            self.has_unknown_backend = True

    def _measurements(
        self, logs: dict[str, ListenerLog], unused: Sequence[str] = (), covered_by_retries: Sequence[str] = ()
    ) -> PoolMeasurements:
        return PoolMeasurements(
            port=self.endpoint["port"],
            address=self.addresses[0],
            members=[*self.members, *self.running_members],
            logs=logs,
            state=self.failure_state,
            reached=sorted(self._reached),
            wrong_backends=sorted(self.wrong_backends),
            ends_tls=self.ends_tls,
            has_unknown_backend=self.has_unknown_backend,
            unused=list(unused),
            covered_by_retries=list(covered_by_retries),
        )
