"""Hosts in OPNsense's dnsmasq, as DNS records."""

from __future__ import annotations

from collections.abc import Collection, Iterator

from ..._core.changes import AnyItem
from ..._core.checks import opnsense
from .._router.records import ExistingHost, WantedHost, full_name, is_ttl_ignored
from .api import Fields, values_in
from .dnsmasq import HOSTS, OpnSenseDnsmasq, aliases_of, is_reservation
from .provider import OpnSenseProvider
from .resolver import HostValue, OpnSenseHost, OpnSenseResolver, name_fields
from .rows import OpnSenseRow


class OpnSenseDnsmasqHost(OpnSenseHost):
    kind = "dnsmasq host"


def _hosts_in(row: Fields) -> Iterator[ExistingHost]:
    for address in values_in(row["ip"]):
        if row["host"] and not address.startswith("::"):  # `::1` stands for the end of an address here
            yield ExistingHost(full_name(row["host"], row["domain"]), address, row["descr"], adds_pointer=True)


class OpnSenseDnsmasqDns(OpnSenseDnsmasq, OpnSenseResolver):
    item_type = OpnSenseDnsmasqHost

    def __init__(self, router: OpnSenseProvider) -> None:
        super().__init__(router)
        self.port = self.settings["port"] or "53"
        self.rows = self.tables["hosts"]
        self.hosts, self.aliases, self.other_names = [], [], []
        for row in self.rows:
            self.hosts += _hosts_in(row)
            self.aliases += aliases_of(row)

    def current_items(self) -> Iterator[AnyItem]:
        yield from self.leftover_flags()
        for row in self.rows:
            if not is_reservation(row):
                name = full_name(row["host"], row["domain"])
                yield from self.item_if_ours(OpnSenseRow(HOSTS, row, row["uuid"]), name, row["ip"], row["descr"])

    def row_for(self, name: str, address: str, note: str) -> OpnSenseRow:
        host, domain = name_fields(name, note)
        local = "1" if host == "*" else "0"  # without it, other types of a wildcard's names are looked up upstream
        description = self.router.marker_for(name, note)
        return OpnSenseRow(HOSTS, {"host": host, "domain": domain, "ip": address, "local": local, "descr": description})

    def compared_fields(self, row: OpnSenseRow) -> HostValue:
        return {"host": row.fields["host"], "local": row.fields.get("local") == "1"}

    def aliases_on(self, row: OpnSenseRow) -> list[str]:
        return aliases_of(row.fields)

    def check(self, hosts: list[WantedHost], unmanaged_names: Collection[str]) -> None:
        self.require_recent_release()
        wanted_ttl, served_ttl = self.params["ttl"], int(self.settings.get("local_ttl") or 1)
        if is_ttl_ignored(wanted_ttl, served_ttl):
            self.router.report(opnsense.DNSMASQ_IGNORES_TTL.about("dns.ttl", served=served_ttl, wanted=wanted_ttl))
        without_pointer = {host.address for host in hosts} - {host.address for host in hosts if host.has_pointer}
        reserved = {row["ip"] for row in self.rows if is_reservation(row) and self.marker.owns(row["descr"])}
        if reserved & without_pointer:
            self.router.report(opnsense.RESERVATIONS_HAVE_POINTERS.about(sorted(reserved & without_pointer)))
