"""Waits until the DNS servers of a Designate zone really answer with a change.

Designate's own status is used only where a server cannot be asked. It can call a change ACTIVE when its servers have
only the change before, and leave one PENDING that they serve. And a zone's serial is the time in seconds, so two
changes can share one, and the servers then never fetch the second.
"""

from __future__ import annotations

import socket
from collections.abc import Mapping
from contextlib import suppress

from ..._core.checks import openstack
from ..._core.concurrency import READS_AT_ONCE, concurrently
from ..._core.findings import Finding, FindingError
from ..._core.provider import Provider
from ..._core.waiting import wait_until
from ..._dns.lookup import resolve
from ..._dns.rrsets import Key, plain_name
from ..._dns.upstream import Upstream
from .client import OpenStackCloud
from .resources import Resource

SERVE_TIMEOUT = 300
NEW_SERIAL_AFTER = 15  # seconds
WrittenRecords = Mapping[Key, list[str]]  # the new values; none for a deleted record


class DesignateServer:
    """One DNS server of a zone, and the written records that it has not served yet."""

    def __init__(self, name: str, addresses: list[str], written: WrittenRecords) -> None:
        self.name = name
        self.address: str | None = None  # known once the server has answered for the zone
        self.unserved = dict(written)
        self._candidates = addresses

    def query(self, zone: str, zone_servers: list[str]) -> None:
        """Ask the server for the records that it has not served yet."""
        self.address = self.address or self._find_address(zone, zone_servers)
        if self.address:
            for key in _served(self.address, self.unserved):
                del self.unserved[key]

    def _find_address(self, zone: str, zone_servers: list[str]) -> str | None:
        for address in list(self._candidates):
            soa = resolve(address, zone, "SOA")
            # With split DNS, another zone of this name could answer. Its SOA record would name another server.
            if set(soa.values) & set(zone_servers):
                return address
            if not soa.answered:
                self._candidates.remove(address)  # each silence takes time, so it is not asked again
        return None


class DesignateWaiter:
    """Waits for one provider's writes to take effect."""

    def __init__(self, provider: Provider, cloud: OpenStackCloud) -> None:
        self._provider, self._cloud = provider, cloud
        self._addresses: dict[str, list[str]] = {}  # by server. Its zones share the list, and so skip silent addresses

    def wait_until_deleted(self, zones: set[str]) -> None:
        self._provider.waiting_for(f"Designate to delete {', '.join(sorted(zones))}")
        remaining = set(zones)

        def are_gone() -> bool:
            found = self._cloud.read_all("dns", "zones", limit="max")
            remaining.intersection_update(plain_name(zone["name"]) for zone in found)
            return not remaining

        if not wait_until(are_gone, SERVE_TIMEOUT, interval=0.5):
            raise FindingError(openstack.ZONE_STILL_PENDING.about(sorted(remaining), seconds=SERVE_TIMEOUT))

    def wait_until_served(self, zone: Resource, written: WrittenRecords) -> None:
        """Wait until each of a zone's DNS servers answers with these records. Report those that cannot be asked."""
        zone_name = plain_name(zone["name"])
        self._provider.waiting_for(f"Designate to serve {zone_name}")
        servers = self._servers_of(zone, written)
        names = [server.name for server in servers]

        def query_servers() -> None:
            concurrently(lambda server: server.query(zone_name, names), servers)

        def is_done() -> bool:
            query_servers()
            if not all(server.address for server in servers):
                if not self._is_active(zone):
                    return False
                query_servers()  # a server may have got a new zone only just now
            return not any(server.address and server.unserved for server in servers)

        if not wait_until(is_done, NEW_SERIAL_AFTER, interval=0.2, longest_interval=1):
            self._raise_serial(zone)
            if not wait_until(is_done, SERVE_TIMEOUT, interval=0.5, longest_interval=5):
                raise FindingError(_why_not_served(zone_name, servers))
        for server in servers:
            if not server.address:
                self._provider.report(openstack.SERVING_NOT_CHECKED.about(zone_name, server=server.name))

    def _servers_of(self, zone: Resource, written: WrittenRecords) -> list[DesignateServer]:
        # A project with which the zone is shared may read its NS records, but not `zones/<id>/nameservers`.
        at_the_top = self._cloud.read_all("dns", f"zones/{zone['id']}/recordsets", name=zone["name"], type="NS")
        names = [plain_name(server) for server in at_the_top[0]["records"]]
        self._addresses |= concurrently(_addresses_of, [name for name in names if name not in self._addresses])
        return [DesignateServer(name, self._addresses[name], written) for name in names]

    def _is_active(self, zone: Resource) -> bool:
        """Return True if Designate says that it has finished a zone's changes, and those of our records in it."""
        path = f"zones/{zone['id']}"
        if self._cloud.request("dns", "GET", path)["status"] != "ACTIVE":
            return False
        pending = self._cloud.read_all("dns", f"{path}/recordsets", status="PENDING", limit="max")
        return not any(self._provider.marker.owns(recordset["description"]) for recordset in pending)

    def _raise_serial(self, zone: Resource) -> None:
        """Make the servers fetch a zone again, by an update that changes only its serial."""
        path = f"zones/{zone['id']}"
        with suppress(FindingError):  # a zone that another project shares with us takes records, but no update
            self._cloud.request("dns", "PATCH", path, {"ttl": self._cloud.request("dns", "GET", path)["ttl"]})


def _why_not_served(zone: str, servers: list[DesignateServer]) -> Finding:
    seconds = NEW_SERIAL_AFTER + SERVE_TIMEOUT
    for server in servers:
        if server.address and server.unserved:
            names = [key.name for key in server.unserved]
            return openstack.RECORDS_NOT_SERVED.about(
                names, seconds=seconds, server=server.name, address=server.address
            )
    return openstack.ZONE_STILL_PENDING.about(zone, seconds=seconds)


def _addresses_of(server: str) -> list[str]:
    try:
        found = socket.getaddrinfo(server, 53, type=socket.SOCK_DGRAM)
    except socket.gaierror:
        return []
    return list(dict.fromkeys(str(socket_address[0]) for *__, socket_address in found))


def _served(address: str, written: WrittenRecords) -> list[Key]:
    """Return the keys for which a server answers as they were written."""
    with_values = [key for key, values in written.items() if values]
    answers = concurrently(lambda key: resolve(address, key.name, key.type), with_values, READS_AT_ONCE)
    served = [key for key in with_values if set(answers[key].values) == set(written[key])]

    deleted = [key for key, values in written.items() if not values]
    upstream = Upstream(address)
    remaining = upstream.records(deleted)  # which does not count a wildcard that now answers for the name
    return served + [key for key in deleted if key not in remaining and upstream.knows(key)]
