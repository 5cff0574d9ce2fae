"""Hosts in OPNsense's dnsmasq, as DNS records."""

from __future__ import annotations

from collections.abc import Collection, Iterator

from ..._core.changes import AnyItem, UntypedItem
from ..._core.findings import format_list
from .._router import records
from .._router.records import Host, full_name
from .api import values_in
from .dnsmasq import HOSTS, Dnsmasq, aliases_of, is_reservation
from .provider import OpnSense
from .resolver import POINTER, Entry, Resolver, name_fields
from .rows import Row


class DnsmasqDns(Dnsmasq, Resolver):
    kind = "dnsmasq host"

    def __init__(self, router: OpnSense) -> None:
        super().__init__(router)
        self.port = self.settings["port"] or "53"
        self.hosts = self.tables["hosts"]
        self.entries = [
            Entry(full_name(row["host"], row["domain"]), address, row["descr"], True)
            for row in self.hosts
            for address in values_in(row["ip"])
            if row["host"] and not address.startswith("::")  # that is only the end of an address
        ]
        self.aliases = [name for row in self.hosts for name in aliases_of(row)]
        self.other_names = []

    def current_items(self) -> Iterator[AnyItem]:
        yield from self.reminders()
        for row in self.hosts:
            if not is_reservation(row):
                name = full_name(row["host"], row["domain"])
                yield from self.ours(Row(HOSTS, row, row["uuid"]), name, row["ip"], row["descr"])

    def row_for(self, name: str, address: str, note: str) -> Row:
        host, domain = name_fields(name, note)
        local = "1" if host == "*" else "0"  # or other types of a wildcard's names would be asked upstream
        description = self.router.marker_for(name, note)
        return Row(HOSTS, {"host": host, "domain": domain, "ip": address, "local": local, "descr": description})

    def item_for(self, row: Row, name: str, address: str, note: str) -> AnyItem:
        value = {"ptr": note == POINTER, "host": row.fields["host"], "local": row.fields.get("local") == "1"}
        return UntypedItem(self.kind, f"{name} {address}", value, row)

    def aliases_on(self, row: Row) -> list[str]:
        return aliases_of(row.fields)

    def check(self, hosts: list[Host], theirs: Collection[str]) -> None:
        self.require_recent()
        fix = "set `Local DNS entry TTL` in dnsmasq, which counts for everyone's hosts"
        records.report_ttl(self.router, int(self.settings.get("local_ttl") or 1), "dns.ttl", fix)
        in_reverse = {host.address for host in hosts if host.has_pointer}
        reserved = {row["ip"] for row in self.hosts if is_reservation(row) and self.marker.owns(row["descr"])}
        if extra := sorted(reserved & {host.address for host in hosts} - in_reverse):
            message = "this provider cannot leave the PTRs out: dnsmasq gives every reservation one"
            self.router.warn("pointers", format_list(extra), message, "accept that for its own clients, or use Unbound")
