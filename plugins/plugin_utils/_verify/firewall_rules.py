"""Evaluates every planned flow against the firewall rules that a platform really has."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from ipaddress import ip_network
from typing import NamedTuple

from ...module_utils._core.checks import verify_nodes
from ...module_utils._core.checks import verify_platforms as checks
from ...module_utils._core.filters import FilterRule, NodeFilters
from ...module_utils._core.findings import Finding, has_errors
from .._model.addresses import Network
from .._model.node import Node
from .._model.plan import Flow, Plan
from .._plan.flows import to_verify
from .._provider_specs.registry import provider_spec

PRIVATE_PORTS = {2379: "etcd", 10250: "the kubelet", 22623: "Ignition"}
ANY_OUTSIDER = (ip_network("1.2.3.4"), ip_network("2001:4::1"))  # they stand for anyone, and are never contacted
FiltersByNode = Mapping[str, NodeFilters]


class PlannedConnection(NamedTuple):
    """One sender of a flow, with one node that it must reach."""

    flow: Flow
    sender_name: str  # of a node, or a range
    sender: Network
    receiver_name: str
    receiver: Network


class RuleQuery(NamedTuple):
    """Traffic, as the rules at one end see it."""

    peer: Network  # the other end
    protocol: str
    port: int | None


class BlockCause(NamedTuple):
    kind: str  # a key of `FLOW_BLOCKED`
    rule: str = ""
    detail: str | tuple[str, ...] = ""


def judge_rules(plan: Plan, nodes: Sequence[Node], filters: FiltersByNode) -> Iterator[Finding]:
    """Judge the flows among these nodes and towards them, and whether their private ports are closed."""
    known = [node for node in nodes if node.name in filters]
    unfiltered = [node.name for node in known if not filters[node.name]]
    if unfiltered:
        yield checks.FIREWALL_OFF.about(unfiltered)
    blocked = list(_blocked_flows(plan, known, filters))
    doubtful = list(_doubtful_flows(plan, known, filters))
    yield from blocked
    yield from doubtful
    if known and not has_errors(blocked) and not doubtful:
        allowed = checks.REQUIRED_FLOWS_ALLOWED if blocked else checks.ALL_FLOWS_ALLOWED
        yield allowed.about([node.name for node in known])
    check = checks.PORT_EXPOSED if _manages_platform_rules(plan) else checks.UNMANAGED_PORT_EXPOSED
    for port, name in PRIVATE_PORTS.items():
        exposed = [node.name for node in known if _is_open_to_outsiders(filters[node.name].get("ingress", ()), port)]
        if exposed:
            yield check.about(exposed, name=name, port=port)


def ports_exposed_by_plan(plan: Plan, node: Node) -> Iterator[Finding]:
    """Yield an error for each private port that our firewall on this node opens to everyone, because the plan does."""
    for port, name in PRIVATE_PORTS.items():
        for flow in plan.flows:
            first, last = flow.ports or (port, port)
            opens_port = flow.protocol in ("tcp", "any") and first <= port <= last and node.is_among(flow.destinations)
            ranges = [ip_network(source, strict=False) for source in flow.sources if "/" in source]
            if opens_port and any(outsider[0] in cidr for outsider in ANY_OUTSIDER for cidr in ranges):
                yield verify_nodes.PLAN_EXPOSES_PORT.about(node.name, name=name, port=port, service=flow.service)


def judge_egress_to_public_api(plan: Plan, filters: FiltersByNode) -> Iterator[Finding]:
    """Judge the way to the API's public address, which nodes use if their resolver gives it."""
    public, port = plan.cluster.endpoints.api_public, plan.cluster.endpoints.api_port
    if public is None or isinstance(public, str):
        return
    query = RuleQuery(ip_network(public), "tcp", port)
    blocked = [name for name, rules in filters.items() if "egress" in rules and not _is_allowed(rules["egress"], query)]
    if blocked:
        yield checks.PUBLIC_API_EGRESS_BLOCKED.about(blocked, address=public, port=port)


def _manages_platform_rules(plan: Plan) -> bool:
    """Return True if the rules that were read from the platform are those of our own provider."""
    section = plan.cluster.sections["security_groups"]
    return section.is_ours and provider_spec(section).rules_reader is not None


def _connections(plan: Plan, flow: Flow, nodes: Sequence[Node]) -> Iterator[PlannedConnection]:
    senders = []
    for node in nodes:
        if node.is_among(flow.sources):
            senders += [(node.name, ip_network(ip)) for ip in node.ips]
    for source in flow.sources:
        senders += [(end, ip_network(end)) for end in plan.parties.get(source, (source,)) if "/" in end]
    for node in nodes:
        if not node.is_among(flow.destinations):
            continue
        first_of_family = {ip.version: ip_network(ip) for ip in reversed(node.ips)}
        for name, sender in senders:
            if name != node.name and sender.version in first_of_family:
                yield PlannedConnection(flow, name, sender, node.name, first_of_family[sender.version])


def _blocked_flows(plan: Plan, nodes: Sequence[Node], filters: FiltersByNode) -> Iterator[Finding]:
    """Yield one finding for each rule that is in the way, and for each that is missing."""
    by_cause: dict[tuple[BlockCause, str], list[PlannedConnection]] = {}
    for flow in sorted(to_verify(plan.flows), key=lambda flow: flow.is_optional):
        for connection in _connections(plan, flow, nodes):
            cause = _why_blocked(connection, filters)
            if cause:
                missing_rule = flow.service if cause.kind == "no_rule" else ""
                by_cause.setdefault((cause, missing_rule), []).append(connection)
    for (cause, __), connections in by_cause.items():
        flow = connections[0].flow  # a required one, if there is any
        by_kind = checks.OPTIONAL_FLOW_BLOCKED if flow.is_optional else checks.FLOW_BLOCKED
        yield by_kind[cause.kind].about(
            [connection.flow.service for connection in connections],
            senders=list(dict.fromkeys(connection.sender_name for connection in connections)),
            receivers=list(dict.fromkeys(connection.receiver_name for connection in connections)),
            rule=cause.rule,
            detail=cause.detail,
            purpose=flow.reason,
        )


def _why_blocked(connection: PlannedConnection, filters: FiltersByNode) -> BlockCause | None:
    egress = filters.get(connection.sender_name, {}).get("egress")
    ingress = filters[connection.receiver_name].get("ingress")
    for port in connection.flow.ports or (None,):
        outgoing = RuleQuery(connection.receiver, connection.flow.protocol, port)
        if egress is not None and not _is_allowed(egress, outgoing):
            return _partly_allowed(egress, outgoing) or _why_not_sent(egress, outgoing)
        incoming = RuleQuery(connection.sender, connection.flow.protocol, port)
        if ingress is not None and not _is_allowed(ingress, incoming):
            return _partly_allowed(ingress, incoming) or _why_not_received(ingress, incoming)
    return None


def _why_not_sent(rules: Sequence[FilterRule], query: RuleQuery) -> BlockCause:
    dropping = _deciding_rule(rules, query)
    return BlockCause("egress_dropped", dropping["where"]) if dropping else BlockCause("no_egress_rule")


def _why_not_received(rules: Sequence[FilterRule], query: RuleQuery) -> BlockCause:
    dropping = _deciding_rule(rules, query)
    allowing_port = [rule for rule in rules if rule["accepts"] and _covers_port(rule, query)]
    if not allowing_port:
        return BlockCause("dropped", dropping["where"]) if dropping else BlockCause("no_rule")
    if dropping and rules.index(dropping) < rules.index(allowing_port[0]):
        return BlockCause("dropped_first", dropping["where"])
    sources = tuple(dict.fromkeys(rule["peer"] for rule in allowing_port))
    return BlockCause("other_sources", allowing_port[0]["where"], sources)


def _doubtful_flows(plan: Plan, nodes: Sequence[Node], filters: FiltersByNode) -> Iterator[Finding]:
    """Warn of rules that drop only a part of the traffic. The rules alone cannot tell whether that hits a flow."""
    rule_lists = [rules for node in nodes for rules in filters[node.name].values()]
    if not any(_drops_a_part(rule) for rules in rule_lists for rule in rules):
        return
    services_by_rule: dict[tuple[str, str], dict[str, None]] = {}
    for flow in plan.flows:
        for connection in _connections(plan, flow, nodes):
            for rule in _rules_that_may_drop(connection, filters):
                services_by_rule.setdefault((rule["where"], rule["only"]), {})[flow.service] = None
    for (where, only), services in services_by_rule.items():
        yield checks.FLOW_MAY_BE_BLOCKED.about(list(services), rule=where, detail=only)


def _rules_that_may_drop(connection: PlannedConnection, filters: FiltersByNode) -> Iterator[FilterRule]:
    egress = filters.get(connection.sender_name, {}).get("egress", ())
    ingress = filters[connection.receiver_name].get("ingress", ())
    for rules, peer in ((egress, connection.receiver), (ingress, connection.sender)):
        for port in connection.flow.ports or (None,):
            matching = _matching_rules(rules, RuleQuery(peer, connection.flow.protocol, port))
            first = next((rule for rule in matching if "only" not in rule or _drops_a_part(rule)), None)
            if first and _drops_a_part(first):
                yield first


def _drops_a_part(rule: FilterRule) -> bool:
    return "only" in rule and not rule["accepts"]


def _covers_port(rule: FilterRule, query: RuleQuery) -> bool:
    if rule["protocol"] not in ("any", query.protocol):
        return False
    return not rule["ports"] or query.port is None or any(first <= query.port <= last for first, last in rule["ports"])


def _matching_rules(rules: Sequence[FilterRule], query: RuleQuery) -> Iterator[FilterRule]:
    for rule in rules:
        if _covers_port(rule, query):
            ranges = (ip_network(cidr, strict=False) for cidr in rule["ranges"])
            is_listed = any(query.peer[0] in cidr and query.peer[-1] in cidr for cidr in ranges)
            if is_listed != rule.get("negated", False):
                yield rule


def _deciding_rule(rules: Sequence[FilterRule], query: RuleQuery) -> FilterRule | None:
    """Return the first rule that matches all of the traffic. One that matches a part leaves the rest to later rules."""
    return next((rule for rule in _matching_rules(rules, query) if "only" not in rule), None)


def _is_allowed(rules: Sequence[FilterRule], query: RuleQuery) -> bool:
    rule = _deciding_rule(rules, query)
    return rule is not None and rule["accepts"]


def _partly_allowed(rules: Sequence[FilterRule], query: RuleQuery) -> BlockCause | None:
    rule = next((rule for rule in _matching_rules(rules, query) if not _drops_a_part(rule)), None)
    if rule and "only" in rule:
        return BlockCause("partly_allowed", rule["where"], rule["only"])
    return None


def _is_open_to_outsiders(rules: Sequence[FilterRule], port: int) -> bool:
    queries = [RuleQuery(outsider, "tcp", port) for outsider in ANY_OUTSIDER]
    return any(_is_allowed(rules, query) or _partly_allowed(rules, query) for query in queries)
