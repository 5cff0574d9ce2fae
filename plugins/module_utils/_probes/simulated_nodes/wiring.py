"""Plugs stand-ins into one of the probe host's interfaces.

With its node's MAC, a stand-in has a macvlan. That cannot talk to its own host, so `tc` copies their frames to the
interface's way in, where they meet the host's firewall as a real node's would. With the host's MAC, it has a veth, and
`tc` switches by address. Whatever the host itself sends is only ever copied, so filters that a kill leaves do no harm.
"""

from __future__ import annotations

import json
import os
from ipaddress import IPv4Address

from ..._host import system
from .namespace import LINK, Namespace
from .note import Note

PRIORITY = "64900"  # late, so that the host's own filters come first
WAYS = ("ingress", "egress")
BROADCAST = "match ether dst ff:ff:ff:ff:ff:ff"
SOLICITATION = "match u16 0x3333 0xffff at -14 match u8 0xff 0xff at -12"  # IPv6's counterpart of ARP


class CannotPlug(Exception):
    pass


def _must(outcome: system.Outcome) -> None:
    if not outcome.ok:
        raise CannotPlug(outcome.reason)


def _queues(interface: str) -> list[str]:
    listing = system.attempt("tc", "-json", "qdisc", "show", "dev", interface).output
    return [queue["kind"] for queue in json.loads(listing or "[]")]


def _filter(interface: str, way: str, match: str, action: str) -> str:
    return f"filter add dev {interface} {way} pref {PRIORITY} protocol all u32 {match} action mirred {action}"


def _tc(*commands: str) -> None:
    _must(system.attempt("tc", "-batch", "-", feed="\n".join(commands) + "\n"))


class Wiring:
    def __init__(self, interface: str, note: Note, *, keeps_macs: bool = True) -> None:
        self.interface, self.note, self.keeps_macs = interface, note, keeps_macs
        (link,) = json.loads(system.run("ip", "-json", "link", "show", "dev", interface))
        self.mac, self.mtu = link.get("address", ""), link["mtu"]
        self.copy_in = f"ingress mirror dev {interface}"
        self.cables: dict[Namespace, str] = {}
        self.follows_other_filters = system.has("tc") and "clsact" in _queues(interface)
        self.why_no_filters = self._prepare_filters()

    def _prepare_filters(self) -> str:
        if not system.has("tc"):
            return "it has no `tc`"
        if "ingress" in (queues := _queues(self.interface)):
            return f"{self.interface} has an `ingress` queue, which leaves no room for our filters"
        self.note.filtered[self.interface] = "clsact" not in queues
        self.note.save()
        matches = (f"match ether dst {self.mac}", BROADCAST, SOLICITATION)
        try:
            _tc(
                *([] if "clsact" in queues else [f"qdisc add dev {self.interface} clsact"]),
                *(_filter(self.interface, "egress", match, self.copy_in) for match in matches),
            )
        except CannotPlug as error:
            return f"`tc` fails there ({error})"
        return ""

    def plug(self, mac: str) -> Namespace:
        try:
            namespace = Namespace()
        except OSError as error:
            raise CannotPlug(f"it cannot make a network namespace: {error.strerror}") from None
        try:
            if self.keeps_macs:
                self._add_macvlan(namespace, mac)
            else:
                self._add_cable(namespace)
            _must(namespace.ip("link set lo up", f"link set {LINK} up"))
        except CannotPlug:
            namespace.close()
            raise
        return namespace

    def _add_macvlan(self, namespace: Namespace, mac: str) -> None:
        link = ("link", self.interface, "name", LINK, "address", mac, "netns", namespace.path)
        _must(system.attempt("ip", "link", "add", *link, "type", "macvlan", "mode", "bridge"))
        if not self.why_no_filters:
            _tc(_filter(self.interface, "egress", f"match ether dst {mac}", self.copy_in))

    def _add_cable(self, namespace: Namespace) -> None:
        if self.why_no_filters:
            raise CannotPlug(self.why_no_filters)
        cable = self.cables[namespace] = f"day0-{os.urandom(4).hex()}"
        peer = ("peer", "name", LINK, "address", self.mac, "mtu", str(self.mtu), "netns", namespace.path)
        _must(system.attempt("ip", "link", "add", cable, "mtu", str(self.mtu), "type", "veth", *peer))
        namespace.ip(f"link set {LINK} addrgenmode none")  # its link-local address would be the host's
        system.attempt("ip", "link", "set", cable, "addrgenmode", "none")
        _must(system.attempt("ip", "link", "set", cable, "up"))
        send_out = f"egress redirect dev {self.interface}"
        _tc(
            f"qdisc add dev {cable} clsact",
            _filter(cable, "ingress", f"match ether dst {self.mac}", f"ingress redirect dev {self.interface}"),
            _filter(cable, "ingress", "match u32 0 0", send_out),
        )

    def deliver(self, address: str, namespace: Namespace) -> None:
        """Needed where the stand-in has the host's MAC."""
        if cable := self.cables.get(namespace):
            number = f"match u32 {int(IPv4Address(address)):#x} 0xffffffff"
            matches = (f"match u16 0x0800 0xffff at -2 {number} at 16", f"match u16 0x0806 0xffff at -2 {number} at 24")
            _tc(*(_filter(self.interface, "ingress", match, f"egress redirect dev {cable}") for match in matches))

    def close(self) -> None:
        remove_filters(self.interface, self.note)


def remove_filters(interface: str, note: Note) -> None:
    if interface not in note.filtered:
        return
    for way in WAYS:
        system.attempt("tc", "filter", "delete", "dev", interface, way, "pref", PRIORITY)
    others = [system.attempt("tc", "filter", "show", "dev", interface, way).output for way in WAYS]
    if note.filtered[interface] and not any(others):
        system.attempt("tc", "qdisc", "delete", "dev", interface, "clsact")
    del note.filtered[interface]
    note.save()
