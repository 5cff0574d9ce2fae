"""The machine that measures, and what it can see from where it is."""

from __future__ import annotations

import json
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from .._core import sockets, wire
from .._core.addresses import within
from .._core.findings import Finding, fault, format_list, passed, skipped
from .._core.results import Observation
from .._host import system
from .machine import UNTRIED, Machine
from .questions import Endpoint, Expectations
from .segment import Segment

MOVE = "set `probe.host` to a host on the machine network, with root"
AFTER_DNS = "first get an answer from the nodes' resolvers: see the steps before it"
REHEARSE = "run `day0.network.rehearse`"
ANOTHER_WAY = "the probe host has no route there by the machine network, which is the way that the nodes will go"
BESIDE_THE_PATH = ""  # as a step: the install does not depend on it
WALKERS = ""  # as a finding's subject: whoever walked


class Settings(NamedTuple):
    """What a node is given, by DHCP or by hand."""

    gateways: tuple[str, ...] = ()
    resolvers: tuple[str, ...] = ()
    search: tuple[str, ...] = ()
    ntp: tuple[str, ...] = ()
    offered_by: str = ""
    is_guess: bool = False  # the resolvers are the probe host's own


class Vantage:
    def __init__(self, cluster: Expectations, machine: Machine | None = None, *, is_a_node: bool = False) -> None:
        self.cluster, self.machine, self.is_a_node = cluster, machine or Machine(), is_a_node
        listing = self.machine.run("ip", "-json", "address") or "[]"
        self.own = system.addresses_in(listing)
        self.own_macs = {link.get("address") for link in json.loads(listing)}
        self.inside = system.only_on(cluster["machine"], self.own)
        self.is_on_machine_network = bool(self.inside) or is_a_node
        self.holders: dict[str, set[str]] = {}

    @property
    def segments(self) -> list[Segment]:
        """One for each interface on the IPv4 machine network, for root."""
        first = {name: own for own, name in reversed(self.inside.items()) if own.version == 4}
        return [Segment(name, str(own.ip), str(own.network)) for name, own in first.items() if os.geteuid() == 0]

    @property
    def why_no_segment(self) -> str:
        has_ipv4 = any(own.version == 4 for own in self.inside)
        return "it needs root" if has_ipv4 else "this host is not on the IPv4 machine network"

    def is_inside(self, address: str) -> bool:
        return any(within(address, cidr) for cidr in self.cluster["machine"])

    def is_local(self, address: str) -> bool:
        return any(within(address, str(own.network)) for own in self.own)

    def is_own(self, address: str) -> bool:
        return any(str(own.ip) == address for own in self.own)

    def goes_another_way(self, address: str) -> bool:
        """Than the nodes will, as by a bastion's second card. Their own router sends a call on as it will theirs."""
        if self.is_a_node or not self.inside or self.is_inside(sockets.source_address(address) or address):
            return False
        return not any(self.is_own(gateway) for node in self.cluster["nodes"] for gateway in node["gateways"])

    def unplanned_source(self, endpoint: Endpoint, address: str) -> str | None:
        """Return the address that this host connects from, if the plan does not allow it through the load balancer."""
        if not endpoint["is_balanced"] or not self.machine.has_python or self.is_own(address):
            return None
        source = sockets.source_address(address)
        if source and not any(within(source, cidr) for cidr in endpoint["sources"]):
            return source
        return None

    def no_answer(self, check: str, subject: str, state: str, message: str, fix: str, to: str = "") -> Finding:
        if state == UNTRIED:
            return skipped(check, subject, "this machine has neither Python nor curl to call it with", "install one")
        if state != wire.REFUSED and to and self.goes_another_way(to):
            return skipped(check, subject, f"{message}, but {ANOTHER_WAY}", REHEARSE)
        if state == wire.REFUSED or self.is_on_machine_network:
            return fault(check, subject, f"{message}: {state}", fix)
        return skipped(check, subject, f"{message}, asked from outside the machine network", MOVE)

    def uncrossed(self, address: str) -> Iterator[Finding]:
        """An answer proves little if the call did not meet what a node's will."""
        if not self.is_a_node and self.is_own(address):
            message = "it is the probe host itself, so the call did not cross that host's firewall"
            yield skipped("network.own_host", address, message, f"{REHEARSE}, or probe from another host")
        elif self.goes_another_way(address):
            yield skipped("network.another_way", address, f"it answers, but {ANOTHER_WAY}", REHEARSE)


def at(step: str, findings: Iterable[Finding], who: Sequence[str] = ()) -> list[Observation]:
    return [Observation(step=step, who=list(who), finding=finding.as_json()) for finding in findings]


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
    return [make(check, format_list(dict.fromkeys(found)), *cause) for cause, found in names.items()]
