"""Lists what each team has to remove once the bootstrap node is gone."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

from ..._model.node import Node
from ..._model.plan import Plan
from ..._plan.planner import make_plan
from .tables import RequestTable, Row, joined, tables

AFTER_BOOTSTRAP = "Once the installer has said that the bootstrap node may go,"


def after_bootstrap(plan: Plan) -> dict[str, RequestTable]:
    """Return a table for each section. They are the same in either phase, if the description lists that node."""
    cluster = plan.cluster
    bootstrap = [node for node in (*cluster.nodes, *cluster.retired) if node.role == "bootstrap"]
    if not bootstrap:
        return {}
    others = tuple(node for node in cluster.nodes if node not in bootstrap)
    installing = make_plan(replace(cluster, phase="install", nodes=(*bootstrap, *others)))
    running = make_plan(replace(cluster, phase="running", nodes=others))
    before, after = tables(installing), tables(running)

    def gone(section: str) -> list[Row]:
        staying = set(after[section].rows)
        return [row for row in before[section].rows if row not in staying]

    return {
        "security_groups": RequestTable(
            "Firewall rules to remove",
            f"{AFTER_BOOTSTRAP} take {_named(bootstrap)} out of these rules.",
            ("Service", "Reason", "Remove"),
            list(_rules_to_cut(installing, running)),
        ),
        "dhcp": RequestTable(
            "Reservations to remove", f"{AFTER_BOOTSTRAP} remove these.", before["dhcp"].header, gone("dhcp")
        ),
        "dns": RequestTable(
            "DNS records to remove", f"{AFTER_BOOTSTRAP} remove these.", before["dns"].header, gone("dns")
        ),
        "load_balancer": RequestTable(
            "Pool members to remove",
            f"{AFTER_BOOTSTRAP} take it out of these pools.",
            ("Port", "Addresses", "Member"),
            [
                (listener.port, joined(listener.addresses), _named(bootstrap))
                for listener in installing.listeners
                if set(bootstrap) & set(listener.members)
            ],
        ),
    }


def _named(nodes: Sequence[Node]) -> str:
    return ", ".join(joined([node.name, *node.ips]) for node in nodes)


def _rules_to_cut(installing: Plan, running: Plan) -> Iterator[Row]:
    def without_bootstrap(ends: Sequence[str]) -> tuple[str, ...]:
        return tuple(end for end in ends if end != "bootstrap")

    staying = {(flow.service, flow.sources, flow.destinations) for flow in running.flows}
    for flow in installing.flows:
        if (flow.service, without_bootstrap(flow.sources), without_bootstrap(flow.destinations)) not in staying:
            yield flow.service, flow.reason, "the whole rule"
        elif "bootstrap" in (*flow.sources, *flow.destinations):
            yield flow.service, flow.reason, "the bootstrap node"
