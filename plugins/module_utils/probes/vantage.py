"""The host that measures, and what it can see from where it is."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Iterable

from .. import system, wire
from ..addresses import within
from ..concurrency import concurrently
from ..findings import Finding, fault, listed, passed, skipped
from .questions import Expectations
from .segment import Segment

MOVE = "set `probe.host` to a host on the machine network"


class Vantage:
    def __init__(self, cluster: Expectations) -> None:
        self.cluster = cluster
        self.own = system.addresses_on() if system.has("ip") and sys.platform == "linux" else {}
        machine = [(own, name) for own, name in self.own.items() if self.is_inside(str(own.ip))]
        self.is_on_machine_network = bool(machine)
        ipv4 = [Segment(name, str(own.ip)) for own, name in machine if own.version == 4]
        self.segment = ipv4[0] if ipv4 and os.geteuid() == 0 else None
        self.why_no_segment = "it needs root" if ipv4 else "this host is not on the IPv4 machine network"
        self.holders: dict[str, set[str]] = {}

    def is_inside(self, address: str) -> bool:
        return any(within(address, cidr) for cidr in self.cluster["machine"])

    def is_local(self, address: str) -> bool:
        return any(within(address, str(own.network)) for own in self.own)

    def path_works(self, address: str) -> bool:
        """A control for silence: the address answers something else, or lies on our own, unfiltered, segment."""
        if self.is_local(address) and self.holders and not self.cluster["filters_its_segment"]:
            return True
        states = concurrently(lambda port: wire.connect(address, port), (22, 53, 80, 443))
        return address in self.holders or bool({wire.OPEN, wire.REFUSED} & set(states.values()))

    def no_answer(self, check: str, subject: str, address: str, state: str, message: str, fix: str) -> Finding:
        if state == wire.REFUSED or self.path_works(address):
            return fault(check, subject, f"{message}: {state}", fix)
        return skipped(check, subject, f"{message}, but nothing there answers this host at all", MOVE)


def verdict(check: str, subject: str, problems: Iterable[Finding], message: str) -> list[Finding]:
    """The problems, or else one pass."""
    return list(problems) or [passed(check, subject, message)]


def by_cause(
    check: str, causes: Iterable[tuple[str, str, str]], make: Callable[[str, object, str, str], Finding] = fault
) -> list[Finding]:
    """One finding for each message and fix, naming all that it holds for. `causes` gives name, message and fix."""
    names: dict[tuple[str, str], list[str]] = {}
    for name, message, fix in causes:
        names.setdefault((message, fix), []).append(name)
    return [make(check, listed(dict.fromkeys(found)), *cause) for cause, found in names.items()]
