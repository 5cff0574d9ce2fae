"""Measurements on a running node: its own settings, its path, and its calls to its peers."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager

from .._core.addresses import family
from .._core.findings import Finding, fault, fault_if, format_list, passed
from .._core.results import Facts, Observation, Peer, RunningNode
from . import peers
from .listener import Listener
from .machine import Machine
from .questions import ExpectedNode, Listen, Progress
from .vantage import WALKERS, Settings, Vantage, at
from .walk import Walk, side_by_side

ROUTE = "network.default_route"


def describe(machine: Machine, asked: Listen, taken: Sequence[str], overheard: Sequence[str] = ()) -> RunningNode:
    (node,) = asked["nodes"]
    links = json.loads(machine.run("ip", "-json", "address") or "[]")
    links = [link for link in links if any(entry["local"] in node["addresses"] for entry in link.get("addr_info", ()))]
    interfaces = [link["ifname"] for link in links]
    names = [*asked["sysctls"], *(f"net.ipv4.conf.{name.replace('.', '/')}.forwarding" for name in interfaces)]
    paths = {"/proc/sys/" + name.translate(str.maketrans("./", "/.")): name for name in names}
    live = (line.partition(":") for line in machine.run("grep", "-Hs", "", "/dev/null", *paths).splitlines())
    peer = Peer(
        name=node["name"],
        role=node["role"],
        roles=node["roles"],
        addresses=node["addresses"],
        mtu=min((link["mtu"] for link in links), default=None),
        taken=list(taken),
        overheard=list(overheard),
        answers_checks=machine.has_python and not asked["is_live"],
    )
    return RunningNode(
        peer=peer,
        has_python=machine.has_python,
        time=machine.clock(),
        sysctls={paths[path]: " ".join(value.split()) for path, __, value in live if path in paths},
        own_addresses=machine.addresses_of(machine.run("uname", "-n").strip()),
        offloads_tunnels=bool(interfaces) and _offloads_tunnels(machine, interfaces[0]),
    )


def _offloads_tunnels(machine: Machine, interface: str) -> bool:
    is_on = "tx-udp_tnl-segmentation: on" in machine.run("ethtool", "-k", interface)
    return is_on and "driver: vmxnet3" in machine.run("ethtool", "-i", interface)


@contextmanager
def listening(asked: Listen) -> Iterator[Facts]:
    (node,) = asked["nodes"]
    shunned = peers.in_pools(asked) if asked["is_live"] else []
    with closing(Listener(node["name"], node["addresses"], asked)) as listener:
        services = peers.services_of(node, asked)
        taken = [service for service in services if service in shunned or not listener.open(service)]
        if not asked["is_live"]:
            listener.note_knocks()
        in_use = [service for service in taken if service.startswith("udp/")]
        overheard = in_use if in_use and listener.overhear() else []
        facts = Facts(running_node=describe(Machine(), asked, taken, overheard))
        yield facts
        facts["heard"] = listener.heard()


def walk(machine: Machine, asked: Progress) -> Facts:
    (node,) = asked["nodes"]
    vantage, who, facts = Vantage(asked, machine, is_a_node=True), [node["name"]], Facts()

    def dial() -> list[Observation]:
        me = next(peer for peer in asked["peers"] if peer["name"] == node["name"])
        facts["dialled"] = [peers.dial(machine, me, peers.peers_of(me, asked["peers"]), asked)]
        return []

    path = Walk(vantage, _settings(vantage, node), [node])
    seen = side_by_side(dial, path.surroundings, lambda: path.endpoints(asked["served_ports"]))
    seen += at("link", [passed("network.link", WALKERS, "it is up")], who)
    seen += at("address", _addresses(vantage, node), who)
    seen += at("gateway", _default_routes(vantage, node), who)
    if asked["checks_dns"] and not _resolver_lines(machine, "nameserver"):
        fix = "give it one, by DHCP or in its own network settings"
        seen += at("resolvers", [fault("node.resolver", WALKERS, "its /etc/resolv.conf names no resolver", fix)], who)
    facts["observations"] = seen
    return facts


def _resolver_lines(machine: Machine, keyword: str) -> list[str]:
    """systemd's stub passes questions on to the servers in its own file."""
    text = machine.run("cat", "/etc/resolv.conf")
    if "127.0.0.53" in text:
        text = machine.run("cat", "/run/systemd/resolve/resolv.conf")
    lines = re.findall(rf"^{keyword}[ \t]+([^#;\n]+)", text, re.MULTILINE)
    return [word for line in lines for word in line.lower().split()]


def _settings(vantage: Vantage, node: ExpectedNode) -> Settings:
    machine, cluster = vantage.machine, vantage.cluster
    routes = [route for address in node["addresses"] for route in machine.routes(family(address))[:1]]
    search = (domain.strip(".") for domain in _resolver_lines(machine, "(?:search|domain)"))
    return Settings(
        gateways=tuple(route["gateway"] for route in routes if "gateway" in route),
        resolvers=tuple(_resolver_lines(machine, "nameserver")[:3]),  # glibc uses no more
        search=tuple(filter(None, search)),
        ntp=tuple(cluster["ntp"]),
    )


def _addresses(vantage: Vantage, node: ExpectedNode) -> Iterator[Finding]:
    if absent := [address for address in node["addresses"] if not vantage.is_own(address)]:
        fix = "correct its address, or the node's `ip` or `host`"
        yield fault(
            "node.address", WALKERS, f"the machine that Ansible reaches does not have {format_list(absent)}", fix
        )
    else:
        yield passed("node.address", WALKERS, "it is running, and has its address")


def _default_routes(vantage: Vantage, node: ExpectedNode) -> Iterator[Finding]:
    """The kubelet takes the node's address from that route. A cluster that runs has been told otherwise."""
    for own, interface in vantage.own.items():
        if str(own.ip) not in node["addresses"]:
            continue
        routes = vantage.machine.routes(own.version)
        is_serious = vantage.cluster["phase"] == "install" and str(own.ip) == node["addresses"][0]
        if not routes:
            yield fault_if(is_serious, ROUTE, WALKERS, f"it has no IPv{own.version} default route", "give it a gateway")
        elif routes[0]["dev"] != interface:
            message = f"its default route leaves by {routes[0]['dev']}, not {interface}, so peers get the wrong address"
            fix = "route by the machine network, or take the default route off that card"
            yield fault_if(is_serious, ROUTE, WALKERS, message, fix)
