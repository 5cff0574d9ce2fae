"""Judges the traffic between nodes, whether they are running or simulated."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from ...module_utils._core import wire
from ...module_utils._core.addresses import family, of_family
from ...module_utils._core.checks import verify_nodes as checks
from ...module_utils._core.findings import Finding
from ...module_utils._probes.measurements import ListenerLog, Peer, PeerTraffic
from .path import PathFinding, on_own_paths, on_paths

KUBELET = "tcp/10250"  # it is named first, because people search for it


def with_tapped_ports(traffic: PeerTraffic, peers: Mapping[str, Peer], logs: Mapping[str, ListenerLog]) -> PeerTraffic:
    """Complete a node's measurements. A datagram to a port in use gets no reply, so the peer says whether it came."""
    blocked, untried = [], list(traffic["untried"])
    for flow in traffic["blocked"]:
        service, peer = flow["service"], flow["peer"]
        if service not in peers[peer]["tapped"]:
            blocked.append(flow)
        elif peer not in logs:
            untried.append(service)
        else:
            own_addresses = of_family(peers[traffic["sender"]]["addresses"], family(flow["address"]))
            if not any(greeted == service and sender in own_addresses for greeted, sender in logs[peer]["greetings"]):
                blocked.append(flow)
    return {**traffic, "blocked": blocked, "untried": list(dict.fromkeys(untried))}


def judge_traffic(all_traffic: Sequence[PeerTraffic]) -> Iterator[PathFinding]:
    with_peers = [traffic for traffic in all_traffic if traffic["peers"]]
    yield from _blocked_flows(with_peers, are_optional=False)
    yield from _blocked_flows(with_peers, are_optional=True)
    for traffic in with_peers:
        yield from on_own_paths([*_judge_flows(traffic), *_judge_path_mtu(traffic)])


def judge_interface_mtus(peers: Sequence[Peer]) -> Iterator[Finding]:
    mtus = {peer["name"]: peer["mtu"] for peer in peers if peer["mtu"]}
    for usual, __ in Counter(mtus.values()).most_common(1):
        for name, mtu in mtus.items():
            if mtu != usual:
                yield checks.MTUS_DIFFER.about(name, mtu=mtu, usual=usual)


def _blocked_flows(all_traffic: Sequence[PeerTraffic], *, are_optional: bool) -> Iterator[PathFinding]:
    """Yield one finding for each set of services that fails in one way, since one rule is usually behind it."""
    senders: dict[tuple[str, tuple[str, ...]], dict[str, None]] = {}
    receivers: dict[tuple[str, tuple[str, ...]], list[str]] = {}
    for traffic in all_traffic:
        for (receiver, state), services in _blocked_services(traffic, are_optional).items():
            cause = (state, tuple(sorted(services, key=lambda service: (service != KUBELET, service))))
            senders.setdefault(cause, {})[traffic["sender"]] = None
            receivers.setdefault(cause, []).append(receiver)
    check = checks.OPTIONAL_FLOW_BLOCKED if are_optional else checks.FLOW_BLOCKED
    for cause, names in senders.items():
        finding = check.about(receivers[cause], senders=list(names), state=cause[0], services=cause[1])
        yield from on_paths([finding], names)


def _blocked_services(traffic: PeerTraffic, are_optional: bool) -> dict[tuple[str, str], set[str]]:
    """Return one sender's blocked services, by the receiver and the state of the connection."""
    flows = [flow for flow in traffic["blocked"] if flow["is_optional"] == are_optional]
    rejecting = {flow["peer"] for flow in flows if flow["state"] == wire.REJECTED}
    services: dict[tuple[str, str], set[str]] = {}
    for flow in flows:
        state = flow["state"]
        # The kernel sends only a few ICMP errors a second, so a firewall that rejects seems to drop the rest.
        if state == wire.SILENT and flow["peer"] in rejecting:
            state = wire.REJECTED
        services.setdefault((flow["peer"], state), set()).add(flow["service"])
    return services


def _judge_flows(traffic: PeerTraffic) -> Iterator[Finding]:
    sender = traffic["sender"]
    if not traffic["blocked"]:
        yield checks.ALL_FLOWS_PASS.about(sender)
    elif all(flow["is_optional"] for flow in traffic["blocked"]):
        yield checks.REQUIRED_FLOWS_PASS.about(sender)
    if traffic["untried"]:
        yield checks.FLOW_UNTRIED.about(sender, services=sorted(traffic["untried"]))
    for address in sorted(set(traffic["translated_sources"].values())):
        yield checks.SOURCE_NAT.about(sender, address=address)
    if traffic["blocked_via_gateway"]:
        yield checks.BLOCKED_VIA_GATEWAY.about(sender, services=sorted(traffic["blocked_via_gateway"]))


def _judge_path_mtu(traffic: PeerTraffic) -> Iterator[Finding]:
    sender, too_small = traffic["sender"], traffic["small_path_mtus"]
    for size in sorted(set(too_small.values())):
        peers = [peer for peer, measured in too_small.items() if measured == size]
        yield checks.SMALL_PATH_MTU.about(sender, peers=peers, size=size)
    if not traffic["is_mtu_measured"]:
        yield checks.PATH_MTU_NOT_MEASURED.about(sender)
    elif not too_small:
        yield checks.FULL_SIZE_PASSES.about(sender)
    if traffic["is_mtu_small_via_gateway"]:
        yield checks.SMALL_MTU_VIA_GATEWAY.about(sender)
