"""The probes that a run gives to a host. Each is read-only, and its checks run side by side."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from typing import cast

from .. import wire
from ..addresses import of_family
from ..concurrency import concurrently
from ..findings import Finding
from ..results import Facts, Result, unchanged
from . import balancer_check, dhcp_check, dns_check, endpoint_check, node, surroundings_check
from .questions import AskApi, Dial, Expectations, Listen, Stop
from .vantage import Vantage

Check = Callable[[], Iterable[Finding]]


def run_probe(name: str, given: Mapping[str, object]) -> Result:
    facts = Facts()
    findings: Iterable[Finding] = ()
    if name == "network":
        findings = _from_the_machine_network(Vantage(cast(Expectations, given)), facts)
    elif name == "controller":
        findings = _from_the_controller(Vantage(cast(Expectations, given)), facts)
    elif name == "balancer":
        findings = balancer_check.pools(cast(Expectations, given))
    elif name == "api":
        if answering := _speaking_tls(cast(AskApi, given)):
            facts["api_answers_at"] = answering[0]
    elif name == "listen":
        facts["running_node"] = node.describe_and_listen(cast(Listen, given))
    elif name == "dial":
        facts["dialled"] = node.dial(cast(Dial, given))
    else:
        node.stop(cast(Stop, given)["token"])
    return {**unchanged(*findings), "facts": facts}


def _speaking_tls(question: AskApi) -> list[str]:
    answers = concurrently(lambda at: wire.speaks_tls(at, question["port"], question["seconds"]), question["addresses"])
    return [address for address, speaks in answers.items() if speaks]


def _side_by_side(*checks: Check) -> list[Finding]:
    return [finding for found in concurrently(lambda check: list(check()), checks).values() for finding in found]


def _answering_ssh(vantage: Vantage) -> list[str]:
    states = concurrently(lambda address: wire.connect(address, 22), vantage.cluster["visitable"])
    return [address for address, state in states.items() if state in (wire.OPEN, wire.REFUSED)]


def _from_the_machine_network(vantage: Vantage, facts: Facts) -> list[Finding]:
    cluster = vantage.cluster
    nodes = [address for entry in cluster["nodes"] for address in entry["addresses"]]
    if vantage.segment:
        named = of_family([*nodes, *cluster["vips"], *cluster["api"], *cluster["nameservers"], *cluster["gateways"]], 4)
        vantage.holders = vantage.segment.holders(filter(vantage.is_local, named))

    def boot() -> list[Finding]:
        findings, offers = dhcp_check.rehearse(vantage)
        return findings + (dns_check.ask_resolvers(vantage, offers) if cluster["checks_dns"] else [])

    def find_running_nodes() -> list[Finding]:
        facts["up"] = sorted({*_answering_ssh(vantage), *vantage.holders})
        return []

    return _side_by_side(
        boot,
        find_running_nodes,
        lambda: endpoint_check.front_ends(vantage),
        lambda: endpoint_check.readiness(vantage),
        lambda: endpoint_check.address_holders(vantage),
        lambda: endpoint_check.vrrp(vantage),
        lambda: surroundings_check.services(vantage, cluster["node_services"], as_node=True),
    )


def _from_the_controller(vantage: Vantage, facts: Facts) -> list[Finding]:
    def find_reachable_nodes() -> list[Finding]:
        facts["reachable"] = _answering_ssh(vantage)
        return []

    return _side_by_side(
        find_reachable_nodes,
        lambda: endpoint_check.ignition_exposure(vantage),
        lambda: surroundings_check.own_addresses(vantage),
        lambda: surroundings_check.services(vantage, vantage.cluster["installer_services"], as_node=False),
    )
