"""Reservations on OPNsense, in whichever of Kea and dnsmasq serves the nodes' network."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import suppress

from ..._core.addresses import of_family
from ..._core.arguments import DHCP_SERVER, DhcpServerArguments
from ..._core.changes import AnyItem, Changes
from .._router import reservations
from .._router.api import Forbidden
from . import unbound
from .dhcp_server import DhcpServer
from .dnsmasq_dhcp import DnsmasqDhcp
from .kea import Kea
from .provider import CONNECTION, OpnSense, SessionOptions


class DhcpOptions(SessionOptions, DhcpServerArguments):
    pass


class OpnSenseDhcp(OpnSense):
    params: DhcpOptions
    section = "dhcp"
    arguments = {**CONNECTION, **DHCP_SERVER}
    servers: list[DhcpServer]

    def current_items(self) -> Iterator[AnyItem]:
        self.servers = self.read_servers([Kea, DnsmasqDhcp])
        self.server = self._in_use()
        self.daemons = (self.server.service,) if self.server else ()
        for server in self.servers:
            yield from server.current_items()
        if any(isinstance(server, Kea) and server.is_on for server in self.servers):
            with suppress(Forbidden):  # earlier releases kept Kea's reminder there
                yield from unbound.reminders(self.marker, Kea.service, self.api.search(unbound.OVERRIDES.path))

    def _in_use(self) -> DhcpServer | None:
        addresses = [address for entry in self.params["reservations"] for address in of_family(entry["addresses"], 4)]
        running = [server for server in self.servers if server.is_on]
        serving = [server for server in running if any(map(server.serves, addresses))] if addresses else running[:1]
        if not serving:
            self.require_all_read()
        if not self.present:
            return None
        if len(serving) > 1:
            message = "both Kea and dnsmasq are set to serve the nodes' network"
            raise self.refusal("service", self.params["url"], message, "turn one of them off there")
        if not running:
            message = "neither Kea's DHCPv4 nor dnsmasq's DHCP is on for any interface, and ISC's server has no API"
            raise self.refusal("service", self.params["url"], message, "turn one of them on, or use another provider")
        return (serving or running)[0]

    def desired_items(self) -> Iterator[AnyItem]:
        if not (server := self.server):
            return
        reservations.report_unused(self, "pool", "interface")
        for file in filter(None, [self.params["boot_file"], *(self.params["boot_files"] or {}).values()]):
            if re.search(r'[\s,"]', file):
                message = "the router cannot pass on a name with a space, a comma or a quote"
                self.fault("boot_file", file, message, "rename the file")
        # An unknown MAC is taken from our row, which may still be on the server that the site has left.
        ours = [lease for other in self.servers for lease in other.leases if self.marker.owns(lease.description)]
        reservations.require_no_conflict(self, self.params["reservations"], server.leases)
        nodes = list(reservations.wanted(self, self.params["reservations"], [*ours, *server.leases], server.pools()))
        for __, __, address in nodes:
            if not server.serves(address):
                raise self.refusal(
                    "subnet", address, f"the router's {server.title} does not serve it", server.serving_fix
                )
        yield from server.desired_items(nodes)

    def review(self, changes: Changes) -> None:
        super().review(changes)
        for server in self.servers:
            if server.is_on:
                server.review(changes)
