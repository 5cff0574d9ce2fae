"""Attaches simulated nodes to one of the probe host's interfaces.

With its node's MAC, a simulated node has a macvlan. A macvlan cannot talk to its own host, so `tc` copies their frames
to the interface's ingress, where they meet the host's firewall as a real node's would. With the host's MAC, it has a
veth, and `tc` switches by IP address. What the host itself sends is only ever copied, so filters that are left after a
kill break nothing.
"""

from __future__ import annotations

import json
import os
from ipaddress import IPv4Address

from ..._host import commands
from .namespace import LINK, NetworkNamespace
from .state import RehearsalState

PRIORITY = "64900"  # late, so that the host's own filters come first
DIRECTIONS = ("ingress", "egress")
BROADCAST = "match ether dst ff:ff:ff:ff:ff:ff"
NEIGHBOUR_SOLICITATION = "match u16 0x3333 0xffff at -14 match u8 0xff 0xff at -12"  # IPv6's counterpart of ARP


class AttachError(Exception):
    """Raised when the host cannot make a simulated node. Its text is the error of the program or system call."""


class Wiring:
    def __init__(self, interface: str, state: RehearsalState, *, keeps_macs: bool = True) -> None:
        self.interface = interface
        self.state = state
        self.keeps_macs = keeps_macs  # False: the simulated nodes use the host's MAC
        (link,) = json.loads(commands.run("ip", "-json", "link", "show", "dev", interface))
        self.mac: str = link.get("address", "")
        self.mtu: int = link["mtu"]
        self.copy_to_ingress = f"ingress mirror dev {interface}"
        self.veths: dict[NetworkNamespace, str] = {}
        self.follows_other_filters = commands.exists("tc") and "clsact" in _queues(interface)
        self.tc_error = self._add_host_filters()  # empty if our filters are in place

    def attach(self, mac: str) -> NetworkNamespace:
        """Return a new namespace whose link is on the interface's segment."""
        try:
            namespace = NetworkNamespace()
        except OSError as error:
            raise AttachError(f"unshare: {error.strerror}") from None
        try:
            if self.keeps_macs:
                self._add_macvlan(namespace, mac)
            else:
                self._add_veth(namespace)
            _require_success(namespace.ip("link set lo up", f"link set {LINK} up"))
        except AttachError:
            namespace.close()
            raise
        return namespace

    def deliver(self, address: str, namespace: NetworkNamespace) -> None:
        """Send the frames for an IP address to a namespace. Only one that has the host's MAC needs this."""
        veth = self.veths.get(namespace)
        if not veth:
            return
        has_address = f"match u32 {int(IPv4Address(address)):#x} 0xffffffff"
        ip_packet = f"match u16 0x0800 0xffff at -2 {has_address} at 16"
        arp_packet = f"match u16 0x0806 0xffff at -2 {has_address} at 24"
        redirect = f"egress redirect dev {veth}"
        _tc(*(_filter(self.interface, "ingress", match, redirect) for match in (ip_packet, arp_packet)))

    def close(self) -> None:
        remove_filters(self.interface, self.state)

    def _add_host_filters(self) -> str:
        """Let the host and the simulated nodes hear each other. Return the error if that is not possible."""
        if not commands.exists("tc"):
            return "tc: command not found"
        queues = _queues(self.interface)
        if "ingress" in queues:  # that queue leaves no room for `clsact`
            return f"{self.interface} has an `ingress` queue"
        needs_queue = "clsact" not in queues
        self.state.filtered[self.interface] = needs_queue
        self.state.save()
        lines = [f"qdisc add dev {self.interface} clsact"] if needs_queue else []
        for match in (f"match ether dst {self.mac}", BROADCAST, NEIGHBOUR_SOLICITATION):
            lines.append(_filter(self.interface, "egress", match, self.copy_to_ingress))
        try:
            _tc(*lines)
        except AttachError as error:
            return str(error)
        return ""

    def _add_macvlan(self, namespace: NetworkNamespace, mac: str) -> None:
        link = ("link", self.interface, "name", LINK, "address", mac, "netns", namespace.path)
        _require_success(commands.attempt("ip", "link", "add", *link, "type", "macvlan", "mode", "bridge"))
        if not self.tc_error:
            _tc(_filter(self.interface, "egress", f"match ether dst {mac}", self.copy_to_ingress))

    def _add_veth(self, namespace: NetworkNamespace) -> None:
        if self.tc_error:
            raise AttachError(self.tc_error)
        veth = f"day0-{os.urandom(4).hex()}"
        self.veths[namespace] = veth
        peer = ("peer", "name", LINK, "address", self.mac, "mtu", str(self.mtu), "netns", namespace.path)
        _require_success(commands.attempt("ip", "link", "add", veth, "mtu", str(self.mtu), "type", "veth", *peer))
        namespace.ip(f"link set {LINK} addrgenmode none")  # its link-local address would be the host's
        commands.attempt("ip", "link", "set", veth, "addrgenmode", "none")
        _require_success(commands.attempt("ip", "link", "set", veth, "up"))
        _tc(
            f"qdisc add dev {veth} clsact",
            _filter(veth, "ingress", f"match ether dst {self.mac}", f"ingress redirect dev {self.interface}"),
            _filter(veth, "ingress", "match u32 0 0", f"egress redirect dev {self.interface}"),
        )


def remove_filters(interface: str, state: RehearsalState) -> None:
    """Remove our filters from an interface, and its queue if we made that and nobody else uses it."""
    if interface not in state.filtered:
        return
    for direction in DIRECTIONS:
        commands.attempt("tc", "filter", "delete", "dev", interface, direction, "pref", PRIORITY)
    others = [commands.attempt("tc", "filter", "show", "dev", interface, direction).output for direction in DIRECTIONS]
    if state.filtered[interface] and not any(others):
        commands.attempt("tc", "qdisc", "delete", "dev", interface, "clsact")
    del state.filtered[interface]
    state.save()


def _require_success(result: commands.CommandResult) -> None:
    if not result.ok:
        raise AttachError(result.reason)


def _queues(interface: str) -> list[str]:
    listing = commands.attempt("tc", "-json", "qdisc", "show", "dev", interface).output
    return [queue["kind"] for queue in json.loads(listing or "[]")]


def _filter(interface: str, direction: str, match: str, action: str) -> str:
    return f"filter add dev {interface} {direction} pref {PRIORITY} protocol all u32 {match} action mirred {action}"


def _tc(*lines: str) -> None:
    _require_success(commands.attempt("tc", "-batch", "-", feed="\n".join(lines) + "\n"))
