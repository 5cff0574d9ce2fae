"""One simulated node. It boots as the real node would, measures that node's path, and gives back what it took."""

from __future__ import annotations

import json
from collections.abc import Sequence
from ipaddress import ip_interface

from ..._core.addresses import family, of_family, within
from ..._core.waiting import wait_until
from ..._host import commands
from .. import dhcp, offers, peers, services, web
from ..arguments import ExpectedNode, RehearsalArguments
from ..listener import PortListener
from ..machine import ProbeMachine
from ..measurements import DhcpOffer, HttpReply, NodeOffers, Peer, PeerTraffic, SimulatedNodeMeasurements
from ..node_path import PathProbe
from ..segment import NetworkSegment
from .namespace import LINK, NetworkNamespace
from .state import BorrowedLease
from .wiring import Wiring

LEASE_TRIES = 3  # two nodes that boot together can be offered the same address of a pool
DUPLICATE_ADDRESS_DETECTION_SECONDS = 5
DEFAULT_MTU = 1500


def with_prefix(address: str, ranges: Sequence[str]) -> str:
    """Return an address with the prefix of the range that holds it, or with its family's usual one."""
    for cidr in ranges:
        if within(address, cidr):
            return f"{address}/{cidr.partition('/')[2]}"
    return f"{address}/24" if family(address) == 4 else f"{address}/64"


def mac_of(node: ExpectedNode) -> str:
    return node["mac"] or node["spare_mac"]


class SimulatedNode:
    """Is used in this order: `boot`, `listen`, `start_path`, `finish_path`, `close`. Each adds to `measurements`."""

    path_probe: PathProbe

    def __init__(self, node: ExpectedNode, wiring: Wiring, arguments: RehearsalArguments) -> None:
        self.node = node
        self.name = node["name"]
        self.wiring = wiring
        self.arguments = arguments
        self.machine = ProbeMachine(arguments["timeouts"])
        self.namespace = wiring.attach(mac_of(node))
        self.addresses: list[str] = []
        self.vips: list[str] = []
        self.usable_offers: list[DhcpOffer] = []
        self.settings = offers.settings_from([], node, arguments)
        self.lease: BorrowedLease | None = None
        self.listener: PortListener | None = None
        self.peer = Peer(
            name=self.name,
            role=node["role"],
            roles=node["roles"],
            addresses=self.addresses,
            mtu=wiring.mtu,
            not_listening=[],
            tapped=[],
            answers_health_checks=not arguments["is_live"],
        )
        self.measurements = SimulatedNodeMeasurements(
            peer=self.peer,
            interface=wiring.interface,
            has_own_mac=wiring.keeps_macs and bool(node["mac"]),
            offers=None,
            lease_refused_by="",
            wanted_mtu=wiring.mtu,
            duplicate_addresses=[],
            unusable_addresses=[],
            boot_files=[],
            source=None,
            path=None,
        )

    def boot(self) -> None:
        """Get a lease, and configure the link. Without a lease, use the described address to measure the rest."""
        lease = self._ask_for_lease()
        self._set_mtu((lease["mtu"] if lease else self.arguments["mtu"]) or DEFAULT_MTU)
        if lease:
            self._add_address(lease["address"], lease["prefix"])
        for address in self.node["addresses"]:
            if family(address) == 6 and not self.wiring.keeps_macs:
                self.measurements["unusable_addresses"].append(address)
            elif address not in self.addresses:
                self._add_address(address)
        self.settings = offers.settings_from(self.usable_offers, self.node, self.arguments)
        self._add_routes(lease["routes"] if lease else [])
        if of_family(self.addresses, 6):
            wait_until(self._is_duplicate_detection_over, DUPLICATE_ADDRESS_DETECTION_SECONDS, 0.2)

    def hold_vip(self, vip: str) -> None:
        """Take a VIP, and announce it, because the neighbours may remember another machine's MAC for it."""
        if family(vip) == 6:
            self._configure_address(f"{vip}/128", "nodad", "preferred_lft 0")
        else:
            self._configure_address(f"{vip}/32")
            self.namespace.call(lambda: NetworkSegment(LINK, vip).arp([vip]))
        self.vips.append(vip)

    def listen(self) -> None:
        def start_listener() -> PortListener:
            listener = PortListener(self.name, [*self.addresses, *self.vips], self.arguments)
            listener.record_connection_attempts()
            self.peer["not_listening"] = listener.open_planned_ports(self.node, self.arguments)
            return listener

        self.listener = self.namespace.call(start_listener)

    def open_port(self, service: str) -> bool:
        """Listen on one more service. Return False if that is not possible."""
        listener = self.listener
        return listener is not None and self.namespace.call(lambda: listener.open(service))

    def shut_port(self, service: str) -> None:
        if self.listener:
            self.listener.shut(service)

    def start_path(self) -> None:
        """Start the measurements that do not depend on the load balancer's pools, and fetch the boot files."""

        def start() -> None:
            source = self.machine.as_source(self.arguments, "node")
            self.measurements["source"] = source.measurements
            self.path_probe = PathProbe(self.machine, source, self.settings, [self.node])
            for server, file in self._boot_files():
                fetched = services.fetch_boot_file(self.machine, server, file, self.path_probe.locate)
                self.measurements["boot_files"].append(fetched)

        self.namespace.call(start)

    def finish_path(self, served_ports: Sequence[int]) -> None:
        self.measurements["path"] = self.namespace.call(lambda: self.path_probe.finish(served_ports))

    def locate(self, host: str) -> list[str]:
        """Look a host up with this node's resolvers."""
        return self.namespace.call(lambda: self.path_probe.locate(host))

    def test_flows(self, everyone: Sequence[Peer]) -> PeerTraffic:
        return self.namespace.call(lambda: peers.test_flows(self.machine, self.peer, everyone, self.arguments))

    def fetch(self, request: web.HttpRequest) -> HttpReply:
        return self.namespace.call(lambda: self.machine.fetch(request))

    def close(self) -> None:
        if self.listener:
            self.listener.close()
        if self.lease:
            release_lease(self.lease, self.namespace, self.wiring, self.machine)
        self.namespace.close()
        for address in (*self.addresses, *self.vips):
            commands.attempt("ip", "neighbour", "flush", "to", address)

    def _ask_for_lease(self) -> DhcpOffer | None:
        if not offers.identities_of(self.node):
            return None
        for __ in range(LEASE_TRIES):
            received = self._discover()
            self.measurements["offers"] = received
            self.usable_offers = offers.usable_offers(self.node, received, self.arguments)
            if not self.usable_offers:
                return None
            if not self.wiring.keeps_macs:
                return self.usable_offers[0]  # with the host's MAC it cannot hold the lease, so the offer must do
            lease = self._accept(self.usable_offers[0])
            if lease:
                return lease
        self.measurements["lease_refused_by"] = self.usable_offers[0]["server"]
        return None

    def _discover(self) -> NodeOffers:
        """Collect the node's offers. If this node has the host's MAC, the host asks in its name."""
        timeouts = self.machine.timeouts
        timeout = timeouts["dhcp_offer"] if self.node["addresses"] else timeouts["dhcp_pool_offer"]
        identities = [*offers.identities_of(self.node), *offers.firmware_identities_of(self.node, self.arguments)]
        if self.wiring.keeps_macs:
            probe = dhcp.DhcpProbe(NetworkSegment(LINK), timeouts)
            received = self.namespace.call(lambda: probe.discover(identities, timeout, has_their_mac=True))
        else:
            probe = dhcp.DhcpProbe(NetworkSegment(self.wiring.interface), timeouts)
            received = probe.discover(identities, timeout, has_their_mac=False)
        return offers.offers_for(self.node, received, self.arguments)

    def _accept(self, offer: DhcpOffer) -> DhcpOffer | None:
        """Request an offered address, unless it is in use. The lease is stored first, so that it is always released."""
        segment, state, mac = NetworkSegment(LINK), self.wiring.state, mac_of(self.node)
        if not self.node["addresses"] and self.namespace.call(lambda: segment.arp([offer["address"]])):
            return None
        lease = BorrowedLease(
            interface=self.wiring.interface,
            mac=mac,
            address=with_prefix(offer["address"], self.arguments["machine"]),
            server=offer["server"],
            router=offer["routers"][0] if offer["routers"] else "",
        )
        state.leases.append(lease)
        state.save()
        granted = self.namespace.call(lambda: dhcp.DhcpProbe(segment, self.machine.timeouts).request(mac, offer))
        if granted:
            self.lease = lease
        else:
            state.leases.remove(lease)
            state.save()
        return granted

    def _set_mtu(self, wanted: int) -> None:
        self.measurements["wanted_mtu"] = wanted
        self.peer["mtu"] = min(wanted, self.wiring.mtu)
        self.namespace.ip(f"link set {LINK} mtu {self.peer['mtu']}")

    def _add_address(self, address: str, prefix: int | None = None) -> None:
        self._configure_address(f"{address}/{prefix}" if prefix else with_prefix(address, self.arguments["machine"]))
        self.addresses.append(address)

    def _configure_address(self, address_with_prefix: str, *options: str) -> None:
        self.wiring.deliver(address_with_prefix.partition("/")[0], self.namespace)
        self.namespace.ip(f"address add {address_with_prefix} dev {LINK} {' '.join(options)}")

    def _add_routes(self, offered_routes: Sequence[tuple[str, str]]) -> None:
        routes = [cidr if router == dhcp.NO_ADDRESS else f"{cidr} via {router}" for cidr, router in offered_routes]
        routes += [f"default via {gateway}" for gateway in self.settings["gateways"]]
        self.namespace.ip(*(f"route add {route} dev {LINK}" for route in routes))

    def _is_duplicate_detection_over(self) -> bool:
        """Return True once the kernel has checked each IPv6 address. Give up those that another machine has."""
        (link,) = json.loads(self.namespace.call(lambda: commands.run("ip", "-json", "address", "show", LINK)))
        tentative = [address for address in link["addr_info"] if address.get("tentative")]
        for address in tentative:
            if address.get("dadfailed") and address["local"] in self.addresses:
                self.addresses.remove(address["local"])
                self.measurements["duplicate_addresses"].append(address["local"])
        return all(address.get("dadfailed") for address in tentative)

    def _boot_files(self) -> list[tuple[str, str]]:
        """Return each described boot file, after the server from which DHCP offers it."""
        received = self.measurements["offers"]
        if not received or not self.usable_offers:
            return []
        boot_files = []
        if self.arguments["boot_file"]:
            boot_files.append((self.usable_offers[0]["boot_server"], self.arguments["boot_file"]))
        for firmware, offer in offers.boot_offers(received, self.usable_offers).items():
            if offer:
                boot_files.append((offer["boot_server"], self.arguments["boot_files"][firmware]))
        return boot_files


def release_lease(lease: BorrowedLease, namespace: NetworkNamespace, wiring: Wiring, machine: ProbeMachine) -> None:
    """Give a lease back. The offer's own netmask or routes may be what is broken, so use the described ones."""
    lines = [f"address flush dev {LINK}", f"address add {lease.address} dev {LINK}"]
    next_hop = lease.server
    if lease.router:
        lines.append(f"route add default via {lease.router}")
        if not within(lease.server, lease.address):
            next_hop = lease.router
    namespace.ip(*lines)

    def release() -> None:
        machine.is_neighbour(next_hop)  # so that the message does not have to wait for ARP
        dhcp.release(lease.mac, str(ip_interface(lease.address).ip), lease.server)

    namespace.call(release)
    wiring.state.leases.remove(lease)
    wiring.state.save()
