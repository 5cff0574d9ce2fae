"""Reservations on OPNsense, in whichever of Kea and dnsmasq serves the nodes' network."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import suppress

from ..._core.addresses import of_family
from ..._core.changes import AnyItem, Changes
from ..._core.checks import opnsense
from ..._core.findings import FindingError
from ..._dhcp.firmware import boot_files_in_order
from .._router import reservations
from .._router.api import MissingPrivilegeError
from . import unbound
from .dhcp_server import OpnSenseDhcpServer
from .dnsmasq_dhcp import OpnSenseDnsmasqDhcp
from .kea import OpnSenseKea
from .options import OpnSenseDhcpOptions
from .provider import OpnSenseProvider


class OpnSenseDhcp(OpnSenseProvider):
    params: OpnSenseDhcpOptions
    options_class = OpnSenseDhcpOptions
    section = "dhcp"
    services: list[OpnSenseDhcpServer]

    def current_items(self) -> Iterator[AnyItem]:
        self.services = self.read_services([OpnSenseKea, OpnSenseDnsmasqDhcp])
        self.server = self._server_in_use()
        self.daemons = (self.server.name,) if self.server else ()
        for server in self.services:
            yield from server.current_items()
        if any(isinstance(server, OpnSenseKea) and server.is_on for server in self.services):
            with suppress(MissingPrivilegeError):  # earlier releases kept Kea's flag among Unbound's overrides
                yield from unbound.leftover_flags(
                    self.marker, OpnSenseKea.name, self.api.search(unbound.OVERRIDES.path)
                )

    def _server_in_use(self) -> OpnSenseDhcpServer | None:
        """Return the server that should have the reservations, or None in a teardown."""
        addresses = []
        for node in self.params["reservations"]:
            addresses += of_family(node["addresses"], 4)
        running = [server for server in self.services if server.is_on]
        serving = [server for server in running if any(map(server.serves, addresses))]
        if not addresses:
            serving = running[:1]
        if not serving:
            self.require_all_read()
        if not self.present:
            return None
        if len(serving) > 1:
            raise FindingError(opnsense.TWO_DHCP_SERVERS.about(self.url))
        if not running:
            raise FindingError(opnsense.NO_DHCP_SERVER.about(self.url))
        return (serving or running)[0]

    def desired_items(self) -> Iterator[AnyItem]:
        server = self.server
        if server is None:
            return
        reservations.report_unused(self, "pool", "interface")
        self._require_plain_boot_files()
        # Our row with a node's MAC may still be on the server that the router used before. The one in use wins.
        stored_macs: dict[str, str] = {}
        for service in (*self.services, server):
            stored_macs |= reservations.stored_macs(self, service.reservations)
        nodes = reservations.reservations_to_make(self, server.reservations, server.pools(), stored_macs)
        for node in nodes:
            if not server.serves(node.address):
                raise FindingError(server.address_not_served.about(node.address))
        yield from server.desired_items(nodes)

    def _require_plain_boot_files(self) -> None:
        for file in (self.params["boot_file"], *boot_files_in_order(self.params["boot_files"]).values()):
            if file and re.search(r'[\s,"]', file):
                self.report(opnsense.BOOT_FILE_NAME.about(file))

    def review(self, changes: Changes) -> None:
        super().review(changes)
        for server in self.services:
            if server.is_on:
                server.review(changes)
