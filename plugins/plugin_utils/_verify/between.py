"""Judges the calls between nodes, whether they are running or stood in for."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence

from ...module_utils._core import wire
from ...module_utils._core.addresses import family, of_family
from ...module_utils._core.findings import Finding, fault, fault_if, format_list, passed, skipped
from ...module_utils._core.results import Dialled, Heard, Observation, Peer
from ...module_utils._probes.vantage import REHEARSE, WALKERS, at

CHECK, STEP = "security_groups.between_nodes", "peers"


def judge(calls: Sequence[Dialled], peers: Sequence[Peer], absent: Sequence[str]) -> Iterator[Observation]:
    calls = [dialled for dialled in calls if dialled["peers"]]
    yield from _blocked(calls, are_optional=False)
    yield from _blocked(calls, are_optional=True)
    for dialled in calls:
        yield from at(STEP, _of_one(dialled), [dialled["sender"]])
    mtus = {peer["name"]: peer["mtu"] for peer in peers if peer["mtu"]}
    if len(set(mtus.values())) > 1:
        usual = max(mtus.values(), key=list(mtus.values()).count)
        odd = {name: mtu for name, mtu in mtus.items() if mtu != usual}
        message = (
            f"the interfaces' MTUs differ: {format_list(f'{name} has {mtu}' for name, mtu in odd.items())}, not {usual}"
        )
        yield from at(STEP, [fault("mtu.interfaces", "nodes", message, "give every node the same")], list(odd))
    if absent:
        message = "it is not up or cannot be visited, and had no stand-in, so no flow to or from it was tried"
        yield from at(STEP, [skipped(CHECK, format_list(absent), message, REHEARSE)])


def without_overheard(dialled: Dialled, peers: Sequence[Peer], heard: Mapping[str, Heard]) -> Dialled:
    """A datagram to a port in use gets no answer, so the peer says whether it came."""
    by_name = {peer["name"]: peer for peer in peers}
    blocked, untried = [], list(dialled["untried"])
    for call in dialled["blocked"]:
        own = of_family(by_name[dialled["sender"]]["addresses"], family(call["address"]))
        if call["service"] not in by_name[call["peer"]]["overheard"]:
            blocked.append(call)
        elif call["peer"] not in heard:
            untried.append(call["service"])
        elif not any(what == call["service"] and caller in own for what, caller in heard[call["peer"]]["greetings"]):
            blocked.append(call)
    return {**dialled, "blocked": blocked, "untried": list(dict.fromkeys(untried))}


def _blocked(calls: Sequence[Dialled], *, are_optional: bool) -> Iterator[Observation]:
    blocked: dict[tuple[str, str, str], set[str]] = {}
    for dialled in calls:
        for call in (call for call in dialled["blocked"] if call["is_optional"] == are_optional):
            blocked.setdefault((call["peer"], call["state"], dialled["sender"]), set()).add(call["service"])
    # The kernel sends only a few ICMP errors a second, so a firewall that rejects seems to drop the rest.
    for receiver, __, source in [key for key in blocked if key[1] == wire.REJECTED]:
        blocked[receiver, wire.REJECTED, source] |= blocked.pop((receiver, wire.SILENT, source), set())
    causes: dict[tuple[str, str], list[tuple[str, str]]] = {}
    for (receiver, state, source), services in blocked.items():
        ordered = sorted(services, key=lambda service: (service != "tcp/10250", service))
        causes.setdefault((state, format_list(ordered)), []).append((source, receiver))
    for (state, names), pairs in causes.items():
        senders, receivers = (list(dict.fromkeys(ends)) for ends in zip(*pairs, strict=True))
        message = f"from {format_list(senders)}, {names} is {state}" + "; the install works without it" * are_optional
        fix = "open it in the node's own firewall and in the platform's"
        yield from at(STEP, [fault_if(not are_optional, CHECK, format_list(receivers), message, fix)], senders)


def _of_one(dialled: Dialled) -> Iterator[Finding]:
    if not dialled["blocked"]:
        yield passed(CHECK, WALKERS, "every planned TCP and UDP flow passes")
    elif all(call["is_optional"] for call in dialled["blocked"]):
        yield passed(CHECK, WALKERS, "every TCP and UDP flow that the install needs passes")
    if untried := dialled["untried"]:
        message = (
            f"{format_list(sorted(untried))} could not be tried: it is in use on a peer, or it needs root and Python"
        )
        yield skipped(CHECK, WALKERS, message, "verify before the install, where Ansible can become root")
    for source in sorted(set(dialled["seen_as"].values())):
        message = f"its peers see its calls come from {source}, and the cluster knows its members by their addresses"
        yield fault("network.source_nat", WALKERS, message, "do not translate addresses between the nodes")
    for peer, size in dialled["narrow"].items():
        message, fix = f"only {size} bytes pass unfragmented", "raise the MTU on the way, or lower the nodes'"
        yield fault("mtu.path", f"{dialled['sender']} -> {peer}", message, fix)
    if not dialled["is_measured"]:
        message = "neither a planned UDP port nor ping was there to measure with"
        yield skipped("mtu.path", WALKERS, message, "let ICMP through, and verify where Ansible can become root")
    elif not dialled["narrow"]:
        yield passed("mtu.path", WALKERS, "full-size packets pass between them")
    if round_about := dialled["blocked_by_the_gateway"]:
        message = (
            f"between stand-ins {format_list(sorted(round_about))} passes inside the probe host, and not when sent round"
            " by the gateway, as the other flows do: the switch or the router filters it"
        )
        yield skipped(CHECK, WALKERS, message, "look at the switch's filters and MTU, or verify once two nodes are up")
