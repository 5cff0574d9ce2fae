"""The jobs that `verify` gives to a host. Each is read-only, and its checks run side by side."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from typing import Any

from ..addresses import of_family
from ..concurrency import concurrently
from ..findings import Finding
from . import balancer_check, dhcp_check, dns_check, endpoint_check, node, surroundings_check, wire
from .vantage import Vantage

Check = Callable[[], Iterable[Finding]]


def run_job(job: str, given: Mapping[str, Any]) -> dict[str, Any]:
    findings, facts = list[Finding](), dict[str, Any]()
    if job == "network":
        findings = _from_the_machine_network(Vantage(given), facts)
    elif job == "controller":
        findings = _from_the_controller(Vantage(given), facts)
    elif job == "balancer":
        findings = list(balancer_check.pools(given))
    elif job == "listen":
        facts = node.describe(given["addresses"], given["sysctls"])
        facts["taken"] = node.listen(given["addresses"], given["services"], given["token"])
    elif job == "dial":
        facts = node.dial(given["calls"], given["mtu"])
    else:
        node.stop(given["token"])
    return {
        "changed": False,
        "changes": [],
        "diff": [],
        "facts": facts,
        "findings": [found.as_json() for found in findings],
    }


def _side_by_side(*checks: Check) -> list[Finding]:
    return [finding for found in concurrently(lambda check: list(check()), checks).values() for finding in found]


def _answering_ssh(vantage: Vantage) -> list[str]:
    states = concurrently(lambda address: wire.connect(address, 22), vantage.cluster["visitable"])
    return [address for address, state in states.items() if state in (wire.OPEN, wire.REFUSED)]


def _from_the_machine_network(vantage: Vantage, facts: dict[str, Any]) -> list[Finding]:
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


def _from_the_controller(vantage: Vantage, facts: dict[str, Any]) -> list[Finding]:
    def find_reachable_nodes() -> list[Finding]:
        facts["reachable"] = _answering_ssh(vantage)
        return []

    return _side_by_side(
        find_reachable_nodes,
        lambda: endpoint_check.ignition_exposure(vantage),
        lambda: surroundings_check.own_addresses(vantage),
        lambda: surroundings_check.services(vantage, vantage.cluster["installer_services"], as_node=False),
    )
