"""One stand-in: it boots as its node would, walks that node's path, and gives back what it took."""

from __future__ import annotations

import json
import time
from collections.abc import Iterator, Sequence
from ipaddress import ip_interface

from ..._core.addresses import family, of_family, within
from ..._core.findings import Finding, fault, passed, skipped
from ..._core.results import Dialled, Observation, Peer
from ..._host import system
from .. import dhcp, holders, offers, peers, services, web
from ..listener import Listener
from ..machine import Machine
from ..questions import ExpectedNode, Rehearse
from ..segment import Segment
from ..vantage import WALKERS, Vantage, at
from ..walk import Walk
from .namespace import LINK, Namespace
from .note import Lease
from .wiring import Wiring

POOL_PATIENCE = 22  # seconds. A server may ping each address in turn before it offers it


def with_prefix(address: str, ranges: Sequence[str]) -> str:
    home = next((cidr for cidr in ranges if within(address, cidr)), "")
    return f"{address}/{home.partition('/')[2] or (24 if family(address) == 4 else 64)}"


def mac_of(node: ExpectedNode) -> str:
    return node["mac"] or node["spare_mac"]


class StandIn:
    def __init__(self, node: ExpectedNode, wiring: Wiring, asked: Rehearse) -> None:
        self.node, self.wiring, self.asked, self.name = node, wiring, asked, node["name"]
        self.namespace = wiring.plug(mac_of(node))
        self.addresses: list[str] = []
        self.vips: list[str] = []
        self.offers: list[dhcp.Offer] = []
        self.boot_offers: dict[str, dhcp.Offer | None] = {}
        self.lease: Lease | None = None
        self.listener: Listener | None = None
        self.taken: list[str] = []
        self.mtu = wiring.mtu
        self.seen: list[Observation] = []

    @property
    def peer(self) -> Peer:
        role, answers_checks = self.node["role"], not self.asked["is_live"]
        return Peer(
            name=self.name,
            role=role,
            roles=self.node["roles"],
            addresses=self.addresses,
            mtu=self.mtu,
            taken=self.taken,
            overheard=[],
            answers_checks=answers_checks,
        )

    def _note(self, step: str, *findings: Finding) -> None:
        self.seen += at(step, findings, [self.name])

    def boot(self) -> None:
        """Without a lease it takes the described address, so that the rest of the path is still seen."""
        how = "the node's MAC" if self.wiring.keeps_macs and self.node["mac"] else "another MAC than the node's"
        self._note("link", passed("network.link", WALKERS, f"a stand-in with {how} is on its segment"))
        lease = self._ask_for_a_lease()
        self._set_mtu((lease and lease.mtu) or (1500 if lease else self.asked["mtu"] or 1500))
        if lease:
            self._add(lease.address, lease.prefix)
        for address in self.node["addresses"]:
            if address not in self.addresses and (self.wiring.keeps_macs or family(address) == 4):
                self._add(address)
        self.settings = offers.settings_from(self.offers, self.node, self.asked)
        routes = [
            f"{cidr} via {router}".replace(" via 0.0.0.0", "") for cidr, router in (lease.routes if lease else ())
        ]
        routes += [f"default via {gateway}" for gateway in self.settings.gateways]
        self.namespace.ip(*(f"route add {route} dev {LINK}" for route in routes))
        self._note("address", *offers.not_asked(self.node), *self._ipv6_addresses())
        if self.addresses:
            self._note("address", passed(holders.TAKEN, WALKERS, "no other machine has its address"))

    def _ask_for_a_lease(self) -> dhcp.Offer | None:
        """With the host's MAC it cannot hold the node's lease, so the host asks for the offer, and that must do."""
        askers = [*offers.askers_for(self.node), *offers.firmware_askers(self.node, self.asked)]
        keeps_mac = self.wiring.keeps_macs
        if not askers:
            return None
        segment = Segment(LINK if keeps_mac else self.wiring.interface)
        patience = dhcp.QUIET if self.node["addresses"] else POOL_PATIENCE
        for __ in range(3):  # two that boot together can be offered the same address of a pool

            def ask() -> offers.Offers:
                return dhcp.offers(segment, askers, patience, has_their_mac=keeps_mac)

            found = self.namespace.call(ask) if keeps_mac else ask()
            self.offers, findings = (
                offers.right_offers(self.node, found, self.asked),
                offers.judge(self.node, found, self.asked),
            )
            self.boot_offers = offers.boot_offers(self.node, found, self.asked)
            lease = self._take(self.offers[0]) if self.offers and keeps_mac else next(iter(self.offers), None)
            if lease or not self.offers:
                self._note("address", *findings)
                return lease
        message = f"{self.offers[0].server} makes an offer, and then does not grant it, or the address is in use"
        self._note("address", fault(offers.CHECK, WALKERS, message, "look for a lease or a machine in the way"))
        return None

    def _take(self, offer: dhcp.Offer) -> dhcp.Offer | None:
        segment, note, mac = Segment(LINK), self.wiring.note, mac_of(self.node)
        if not self.node["addresses"] and self.namespace.call(lambda: segment.holders([offer.address])):
            return None
        address = with_prefix(offer.address, self.asked["machine"])
        lease = Lease(self.wiring.interface, mac, address, offer.server, (*offer.routers, "")[0])
        note.leases.append(lease)
        note.save()
        if granted := self.namespace.call(lambda: dhcp.take(segment, mac, offer)):
            self.lease = lease
            return granted
        note.leases.remove(lease)
        note.save()
        return None

    def _set_mtu(self, wanted: int) -> None:
        self.mtu = min(wanted, self.wiring.mtu)
        self.namespace.ip(f"link set {LINK} mtu {self.mtu}")
        if self.mtu < wanted:
            message = f"it will use an MTU of {wanted}, and the probe host's {self.wiring.interface} has {self.mtu}"
            self._note("peers", skipped("mtu.path", WALKERS, message, "give that interface the nodes' MTU"))

    def _add(self, address: str, prefix: int | None = None) -> None:
        self.hold(f"{address}/{prefix}" if prefix else with_prefix(address, self.asked["machine"]))
        self.addresses.append(address)

    def hold(self, address: str, *options: str) -> None:
        self.wiring.deliver(address.partition("/")[0], self.namespace)
        self.namespace.ip(f"address add {address} dev {LINK} {' '.join(options)}")

    def hold_vip(self, vip: str) -> None:
        """It announces it, since the neighbours may remember another holder."""
        if family(vip) == 6:
            self.hold(f"{vip}/128", "nodad", "preferred_lft 0")
        else:
            self.hold(f"{vip}/32")
            self.namespace.call(lambda: Segment(LINK, vip).holders([vip]))
        self.vips.append(vip)

    def _ipv6_addresses(self) -> Iterator[Finding]:
        """The kernel looks for another holder before it uses one."""
        for address in set(of_family(self.node["addresses"], 6)) - set(self.addresses):
            message = f"a stand-in with the probe host's MAC cannot have {address}"
            yield skipped(holders.TAKEN, WALKERS, message, self.asked["admit_stand_ins"])
        for __ in range(25 if of_family(self.addresses, 6) else 0):
            (link,) = json.loads(self.namespace.call(lambda: system.run("ip", "-json", "address", "show", LINK)))
            unsure = [entry for entry in link["addr_info"] if entry.get("tentative")]
            for address in (entry["local"] for entry in unsure if entry.get("dadfailed")):
                if address in self.addresses:
                    self.addresses.remove(address)
                    yield fault(holders.TAKEN, WALKERS, f"{address} is in use", "move that machine")
            if all(entry.get("dadfailed") for entry in unsure):
                return
            time.sleep(0.2)

    def listen(self) -> None:
        """In a pool that real clients use, it only notes the health checks: answering them would draw those clients."""
        self.taken = peers.in_pools(self.asked) if self.asked["is_live"] else []

        def start() -> Listener:
            listener = Listener(self.name, [*self.addresses, *self.vips], self.asked)
            listener.note_knocks()
            for service in peers.services_of(self.node, self.asked):
                if service not in self.taken and not listener.open(service):
                    self.taken.append(service)
            return listener

        self.listener = self.namespace.call(start)

    def _boot_files(self) -> Iterator[tuple[str, str]]:
        """Each with the server that it is offered from."""
        if self.offers and (file := self.asked["boot_file"]):
            yield self.offers[0].boot_server, file
        for name, offer in self.boot_offers.items():
            if offer:
                yield offer.boot_server, self.asked["boot_files"][name]

    def walk_surroundings(self) -> None:
        def walk() -> list[Observation]:
            vantage = Vantage(self.asked, is_a_node=True)
            self.walk = Walk(vantage, self.settings, [self.node])
            for server, file in self._boot_files():
                self._note("address", services.boot_file(vantage, server, file, self.walk.names.locate))
            return self.walk.surroundings()

        found = self.namespace.call(walk)
        self.seen += found

    def walk_endpoints(self, served_ports: Sequence[int]) -> None:
        self.seen += self.namespace.call(lambda: self.walk.endpoints(served_ports))

    def dial(self, among: Sequence[Peer]) -> Dialled:
        return self.namespace.call(
            lambda: peers.dial(Machine(), self.peer, peers.peers_of(self.peer, among), self.asked)
        )

    def fetch(self, request: web.Request) -> web.Reply:
        return self.namespace.call(lambda: web.fetch(request))

    def close(self) -> None:
        if self.listener:
            self.listener.close()
        if self.lease:
            give_back(self.lease, self.namespace, self.wiring)
        self.namespace.close()
        for address in (*self.addresses, *self.vips):
            system.attempt("ip", "neighbour", "flush", "to", address)


def give_back(lease: Lease, namespace: Namespace, wiring: Wiring) -> None:
    """The offer's own netmask or routes may be what is broken, so it starts from the described ones."""
    address = str(ip_interface(lease.address).ip)
    route = [f"route add default via {lease.router}"] if lease.router else []
    namespace.ip(f"address flush dev {LINK}", f"address add {lease.address} dev {LINK}", *route)

    def release() -> None:
        Machine().is_neighbour(lease.server if within(lease.server, lease.address) else lease.router or lease.server)
        dhcp.give_back(lease.mac, address, lease.server)

    namespace.call(release)
    wiring.note.leases.remove(lease)
    wiring.note.save()
