"""Evaluates every planned flow against the rules that a platform really holds."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from ipaddress import ip_network
from itertools import product

from ...module_utils._core.filters import NegatableRule as Rule
from ...module_utils._core.filters import NodeFilters
from ...module_utils._core.findings import Finding, fault, fault_if, format_list, has_errors, passed, warning
from .._description.model import Node
from .._description.values import Network
from .._plan.flows import to_verify
from .._plan.model import Flow, Plan

CHECK = "security_groups.flow"
EXPOSED = "security_groups.exposed"
PRIVATE_PORTS = {2379: "etcd", 10250: "the kubelet", 22623: "Ignition"}
THE_WORLD = (ip_network("1.2.3.4"), ip_network("2001:4::1"))  # stand for anyone, and are never contacted
NO_RULE = "no rule admits it"
Filters = Mapping[str, NodeFilters]  # by node


def evaluate(plan: Plan, nodes: Sequence[Node], filters: Filters) -> Iterator[Finding]:
    known = [node for node in nodes if node.name in filters]
    if unfiltered := [node.name for node in known if not filters[node.name]]:
        message = "no firewall is in force for it, so any rules are inert and every port is open"
        yield fault(
            "security_groups.inert", format_list(unfiltered), message, "turn on its firewall, and the platform's"
        )
    blocked = list(_blocked(plan, known, filters))
    doubts = list(_in_doubt(plan, known, filters))
    yield from (*blocked, *doubts)
    if known and not has_errors(blocked) and not doubts:
        which = "flow that the install needs" if blocked else "planned flow"
        yield passed(CHECK, format_list(node.name for node in known), f"the rules in force admit every {which}")
    for port, what in PRIVATE_PORTS.items():
        exposed = [
            n.name
            for n in known
            if any(_lets_some_in(filters[n.name].get("ingress", ()), anyone, port) for anyone in THE_WORLD)
        ]
        if exposed:
            message, fix = f"{what}, tcp/{port}, is open to the world", "admit the cluster only"
            yield fault_if(_manages_platform_rules(plan), EXPOSED, format_list(exposed), message, fix)


def _manages_platform_rules(plan: Plan) -> bool:
    """Return True if the rules that were read from the platform are those of our own provider."""
    section = plan.cluster.sections["security_groups"]
    return section.is_ours and section.descriptor.rules_reader is not None


def exposed_on_node(plan: Plan, node: Node) -> Iterator[Finding]:
    """Yield an error for each private port that our firewall on this node opens to everyone, because the plan does."""
    for port, what in PRIVATE_PORTS.items():
        for flow in plan.flows:
            first, last = flow.ports or (port, port)
            opens_port = flow.protocol in ("tcp", "any") and first <= port <= last and node.is_among(flow.destinations)
            ranges = [ip_network(source, strict=False) for source in flow.sources if "/" in source]
            if opens_port and any(anyone[0] in cidr for anyone in THE_WORLD for cidr in ranges):
                message = f"The plan opens {what}, tcp/{port}, to the world in the node's firewall."
                yield fault(EXPOSED, node.name, message, f"Narrow the sources of {flow.service} in `extra_flows`.")


def towards_public_api(plan: Plan, filters: Filters) -> Iterator[Finding]:
    """Nodes whose resolver gives that address call it from inside."""
    public, port = plan.cluster.endpoints.api_public, plan.cluster.endpoints.api_port
    if public is None or isinstance(public, str):
        return
    filtered = {name: ways["egress"] for name, ways in filters.items() if "egress" in ways}
    if closed := [name for name, rules in filtered.items() if not _decide(rules, ip_network(public), "tcp", port)[0]]:
        message = f"no rule lets it send to the API's public address {public}, tcp/{port}"
        yield fault("vip.public", format_list(closed), message, "allow that egress")


def _blocked(plan: Plan, nodes: Sequence[Node], filters: Filters) -> Iterator[Finding]:
    """One finding for each cause. Each missing rule is a cause of its own."""
    causes: dict[str, list[tuple[Flow, str]]] = {}
    for flow in sorted(to_verify(plan.flows), key=lambda flow: flow.is_optional):
        for source, sender, node in _calls(plan, flow, nodes):
            if reason := _why_blocked(flow, source, sender, node, filters):
                cause = flow.service if reason == NO_RULE else reason.replace(f"{source} ", "")
                causes.setdefault(cause, []).append(
                    (flow, f"{source} -> {node.name} {flow.service} is blocked: {reason}")
                )
    for (flow, case), *others in causes.values():
        services = dict.fromkeys([flow.service, *(other.service for other, __ in others)])
        more = f" (and {len(others)} more like it)" if others else ""
        yield fault_if(not flow.is_optional, CHECK, format_list(services), case + more, f"admit it: {flow.reason}")


def _in_doubt(plan: Plan, nodes: Sequence[Node], filters: Filters) -> Iterator[Finding]:
    """Whether a rule that drops only a part of the traffic hits a flow cannot be told from the rules."""
    if not any(_drops_a_part(rule) for node in nodes for rules in filters[node.name].values() for rule in rules):
        return
    services: dict[str, dict[str, None]] = {}
    for flow in plan.flows:
        for source, sender, node in _calls(plan, flow, nodes):
            sides = ((source, "egress", _receiver(node, sender)), (node.name, "ingress", sender))
            for (name, way, peer), port in product(sides, flow.ports or (None,)):
                matching = _matching(filters.get(name, {}).get(way, ()), peer, flow.protocol, port)
                rule = next((rule for rule in matching if "only" not in rule or _drops_a_part(rule)), None)
                if rule and _drops_a_part(rule):
                    services.setdefault(f"{rule['where']} drops it {rule['only']}", {})[flow.service] = None
    for cause, found in services.items():
        yield warning(
            CHECK, format_list(found), f"it may be blocked: {cause}", "make sure that this spares the cluster"
        )


def _drops_a_part(rule: Rule) -> bool:
    return "only" in rule and not rule["accepts"]


def _calls(plan: Plan, flow: Flow, nodes: Sequence[Node]) -> Iterator[tuple[str, Network, Node]]:
    """Each sender's name and range, with a node that it must reach."""
    senders = [(node.name, ip_network(ip)) for node in nodes if node.is_among(flow.sources) for ip in node.ips]
    ends = [end for source in flow.sources for end in plan.parties.get(source, (source,))]
    senders += [(end, ip_network(end)) for end in ends if "/" in end]
    for node in (node for node in nodes if node.is_among(flow.destinations)):
        families = {ip.version for ip in node.ips}
        yield from ((name, cidr, node) for name, cidr in senders if name != node.name and cidr.version in families)


def _receiver(node: Node, sender: Network) -> Network:
    return next(ip_network(ip) for ip in node.ips if ip.version == sender.version)


def _why_blocked(flow: Flow, source: str, sender: Network, node: Node, filters: Filters) -> str | None:
    receiver = _receiver(node, sender)
    for port in flow.ports or (None,):
        if (egress := filters.get(source, {}).get("egress")) is not None:
            accepted, deciding = _decide(egress, receiver, flow.protocol, port)
            if not accepted:
                stop = f"{deciding['where']} drops it as it leaves" if deciding else f"no rule lets {source} send it"
                return _partly_admitted(egress, receiver, flow.protocol, port) or stop
        if "ingress" not in filters[node.name]:
            continue
        rules = filters[node.name]["ingress"]
        accepted, deciding = _decide(rules, sender, flow.protocol, port)
        if not accepted and (limit := _partly_admitted(rules, sender, flow.protocol, port)):
            return limit
        near = [rule for rule in rules if rule["accepts"] and _is_about(rule, flow.protocol, port)]
        if not accepted and near:
            peers = format_list(dict.fromkeys(rule["peer"] for rule in near))
            cause = (
                f"{deciding['where']} drops it first"
                if deciding and rules.index(deciding) < rules.index(near[0])
                else None
            )
            return cause or f"{near[0]['where']} admits it only from {peers}, and {source} is not in that"
        if not accepted:
            return f"{deciding['where']} drops it" if deciding else NO_RULE
    return None


def _is_about(rule: Rule, protocol: str, port: int | None) -> bool:
    in_range = not rule["ports"] or port is None or any(first <= port <= last for first, last in rule["ports"])
    return rule["protocol"] in ("any", protocol) and in_range


def _matching(rules: Sequence[Rule], peer: Network, protocol: str, port: int | None) -> Iterator[Rule]:
    for rule in (rule for rule in rules if _is_about(rule, protocol, port)):
        ranges = (ip_network(cidr, strict=False) for cidr in rule["ranges"])
        is_listed = any(peer[0] in cidr and peer[-1] in cidr for cidr in ranges)
        if is_listed != rule.get("negated", False):
            yield rule


def _decide(rules: Sequence[Rule], peer: Network, protocol: str, port: int | None) -> tuple[bool, Rule | None]:
    """A rule that matches only a part of the traffic leaves the rest to those after it."""
    rule = next((rule for rule in _matching(rules, peer, protocol, port) if "only" not in rule), None)
    return bool(rule and rule["accepts"]), rule


def _partly_admitted(rules: Sequence[Rule], peer: Network, protocol: str, port: int | None) -> str | None:
    rule = next((rule for rule in _matching(rules, peer, protocol, port) if not _drops_a_part(rule)), None)
    return f"{rule['where']} admits it only {rule['only']}" if rule and "only" in rule else None


def _lets_some_in(rules: Sequence[Rule], peer: Network, port: int) -> bool:
    return _decide(rules, peer, "tcp", port)[0] or bool(_partly_admitted(rules, peer, "tcp", port))
