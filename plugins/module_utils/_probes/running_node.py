"""The probes on a node that is up: its listener, its own settings, its path, and its connections to its peers."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager

from .._core.addresses import family
from .._core.concurrency import in_background
from . import detached, peers
from .arguments import ListenArguments, PathArguments, StopArguments
from .listener import PortListener
from .machine import ProbeMachine
from .measurements import ListeningNode, NetworkSettings, Peer, RunningNodeMeasurements, StoppedListener
from .node_path import PathProbe

MOST_RESOLVERS = 3  # glibc uses no more


@contextmanager
def listen(arguments: ListenArguments) -> Iterator[detached.StartedProbe]:
    """Listen on each of the node's planned ports that is free, so that its peers can test their flows."""
    (node,) = arguments["nodes"]
    with closing(PortListener(node["name"], node["addresses"], arguments)) as listener:
        not_listening = listener.open_planned_ports(node, arguments)
        if not arguments["is_live"]:
            listener.record_connection_attempts()
        udp_in_use = [service for service in not_listening if service.startswith("udp/")]
        tapped = udp_in_use if udp_in_use and listener.tap_udp() else []
        described = describe(ProbeMachine(arguments["timeouts"]), arguments, not_listening, tapped)
        yield detached.StartedProbe(described, listener.log)


def stop_listening(arguments: StopArguments) -> StoppedListener:
    return StoppedListener(log=detached.stop(arguments["token"]))


def describe(
    machine: ProbeMachine, arguments: ListenArguments, not_listening: Sequence[str], tapped: Sequence[str] = ()
) -> ListeningNode:
    """Read the node's MTU, clock, sysctls and host name."""
    (node,) = arguments["nodes"]
    links = []
    for link in json.loads(machine.run("ip", "-json", "address") or "[]"):
        if any(address["local"] in node["addresses"] for address in link.get("addr_info", ())):
            links.append(link)
    interfaces = [link["ifname"] for link in links]
    forwarding_keys = [f"net.ipv4.conf.{name.replace('.', '/')}.forwarding" for name in interfaces]
    peer = Peer(
        name=node["name"],
        role=node["role"],
        roles=node["roles"],
        addresses=node["addresses"],
        mtu=min((link["mtu"] for link in links), default=None),
        not_listening=list(not_listening),
        tapped=list(tapped),
        answers_health_checks=machine.has_python and not arguments["is_live"],
    )
    return ListeningNode(
        peer=peer,
        has_python=machine.has_python,
        time=machine.clock(),
        sysctls=_read_sysctls(machine, [*arguments["sysctls"], *forwarding_keys]),
        own_name_addresses=machine.addresses_of(machine.run("uname", "-n").strip()),
        offloads_tunnels=bool(interfaces) and _offloads_tunnels(machine, interfaces[0]),
    )


def _read_sysctls(machine: ProbeMachine, keys: Sequence[str]) -> dict[str, str]:
    keys_by_path = {"/proc/sys/" + key.translate(str.maketrans("./", "/.")): key for key in keys}
    values = {}
    for line in machine.run("grep", "-Hs", "", "/dev/null", *keys_by_path).splitlines():
        path, __, value = line.partition(":")
        if path in keys_by_path:
            values[keys_by_path[path]] = " ".join(value.split())
    return values


def _offloads_tunnels(machine: ProbeMachine, interface: str) -> bool:
    is_on = "tx-udp_tnl-segmentation: on" in machine.run("ethtool", "-k", interface)
    return is_on and "driver: vmxnet3" in machine.run("ethtool", "-i", interface)


def measure(arguments: PathArguments) -> RunningNodeMeasurements:
    return measure_with(ProbeMachine(arguments["timeouts"]), arguments)


def measure_with(machine: ProbeMachine, arguments: PathArguments) -> RunningNodeMeasurements:
    """Measure the node's path with its own routes and resolvers, and test its flows to its peers."""
    (node,) = arguments["nodes"]
    source = machine.as_source(arguments, "node")
    sender = next(peer for peer in arguments["peers"] if peer["name"] == node["name"])
    traffic = in_background(lambda: peers.test_flows(machine, sender, arguments["peers"], arguments))
    routes = {address: machine.default_routes(family(address))[:1] for address in node["addresses"]}
    gateways = [best[0]["gateway"] for best in routes.values() if best and "gateway" in best[0]]
    path = PathProbe(machine, source, _read_settings(machine, gateways, arguments), [node])
    return RunningNodeMeasurements(
        source=source.measurements,
        default_interfaces={address: best[0]["dev"] if best else None for address, best in routes.items()},
        path=path.finish(arguments["served_ports"]),
        traffic=traffic.result(),
    )


def _read_settings(machine: ProbeMachine, gateways: list[str], arguments: PathArguments) -> NetworkSettings:
    resolv_conf = machine.run("cat", "/etc/resolv.conf")
    if "127.0.0.53" in resolv_conf:  # systemd's stub passes queries on to the servers in its own file
        resolv_conf = machine.run("cat", "/run/systemd/resolve/resolv.conf")
    search = [domain.strip(".") for domain in _values_of("(?:search|domain)", resolv_conf)]
    return NetworkSettings(
        gateways=gateways,
        resolvers=_values_of("nameserver", resolv_conf)[:MOST_RESOLVERS],
        search=[domain for domain in search if domain],
        ntp=arguments["ntp"],
        offered_by=[],
        is_guess=False,
    )


def _values_of(keyword: str, resolv_conf: str) -> list[str]:
    lines = re.findall(rf"^{keyword}[ \t]+([^#;\n]+)", resolv_conf, re.MULTILINE)
    return " ".join(lines).lower().split()
