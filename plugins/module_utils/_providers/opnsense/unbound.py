"""Host overrides in OPNsense's Unbound."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator
from functools import cached_property

from ..._core.addresses import as_address, family
from ..._core.changes import AnyItem, UntypedItem
from ..._core.ownership import OwnershipMarker
from ..._dns.rrsets import is_under, plain_name
from .._router import records
from .._router.api import Forbidden
from .._router.records import OVERRIDE, Host, full_name
from .api import Fields
from .dnsmasq_dns import DnsmasqDns
from .provider import OpnSense, unapplied
from .resolver import POINTER, Entry, Resolver, name_fields
from .rows import Row, Table

OVERRIDES = Table("unbound", "/unbound/settings/{}_host_override", "host")
ALIASES = "/unbound/settings/{}_host_alias"
FORWARDS = "/unbound/settings/{}_forward"
LOCAL_DATA = "/unbound/diagnostics/listlocaldata"
WRITTEN = ("enabled", "hostname", "domain", "rr", "server", "ttl", "addptr", "description")


def _reminder_text(mark: OwnershipMarker, service: str) -> str:
    return mark.with_note(f"{service} is not reconfigured yet")


def reminders(mark: OwnershipMarker, service: str, overrides: Iterable[Fields]) -> Iterator[AnyItem]:
    for row in overrides:
        if row["description"] == _reminder_text(mark, service):
            yield unapplied(service, Row(OVERRIDES, {}, row["uuid"]))


def _name_of(row: Fields) -> str:
    return full_name(row["hostname"], row["domain"])


class Unbound(Resolver):
    service, kind = "unbound", OVERRIDE

    def __init__(self, router: OpnSense) -> None:
        super().__init__(router)
        settings = self.api.form("/unbound/settings/get")
        self.is_enabled, self.port = settings["general.enabled"] == "1", settings["general.port"] or "53"
        self.registers_reservations = self.is_enabled and settings["general.regdhcpstatic"] == "1"
        # Up to 25.1 a search sends a choice's label: `A (IPv4 address)`.
        self.rows = [{**row, "rr": row["rr"].split()[0]} for row in self.api.search(OVERRIDES.path)]
        enabled = [row for row in self.rows if row["enabled"] == "1"]
        self.entries = [
            Entry(_name_of(row), row["server"], row["description"], row.get("addptr", "1") == "1")
            for row in enabled
            if row["rr"] in ("A", "AAAA")
        ]
        self.other_names = [_name_of(row) for row in enabled if row["rr"] not in ("A", "AAAA")]
        self._aliases = list(self._read_aliases())
        self.aliases = [name for __, name in self._aliases]

    def _read_aliases(self) -> Iterator[tuple[str, str]]:
        """Its override's id, and its name. An empty part is the override's, which older releases name by its label."""
        parents = {row["uuid"]: row for row in self.rows}
        parents |= {f"{row['hostname']}.{row['domain']}": row for row in self.rows}
        for alias in self.api.search(ALIASES):
            if alias["enabled"] == "1" and (parent := parents.get(alias["host"])):
                name = full_name(alias["hostname"] or parent["hostname"], alias["domain"] or parent["domain"])
                yield parent["uuid"], name

    @cached_property
    def blank(self) -> Fields:
        return self.api.form(OVERRIDES.path.format("get"))

    def can_omit_pointers(self) -> bool:
        return "addptr" in self.blank

    def wildcards(self) -> list[str]:
        return [name for name in (*(entry.name for entry in self.entries), *self.aliases) if name.startswith("*.")]

    def current_items(self) -> Iterator[AnyItem]:
        yield from reminders(self.marker, self.service, self.rows)
        for row in self.rows:
            if row["rr"] in ("A", "AAAA"):
                stored = Row(OVERRIDES, {key: row[key] for key in WRITTEN if key in row}, row["uuid"])
                yield from self.ours(stored, _name_of(row), row["server"], row["description"])

    def reminder(self) -> Row:
        fields = {"enabled": "0", "hostname": "day0", "domain": "invalid", "rr": "A", "server": "127.0.0.1"}
        return Row(OVERRIDES, {**fields, "description": _reminder_text(self.marker, self.service)})

    def staged_edits(self) -> list[str]:
        """Compare the unmanaged address overrides with the data of the running Unbound."""
        active = set()
        for record in self.api.json("GET", LOCAL_DATA).get("data", ()):
            if record["rrtype"] in ("A", "AAAA"):
                active.add((plain_name(record["name"]), as_address(record["value"])))
        if not active:  # it always has localhost, so its control socket did not answer
            return []
        return [
            f"{entry.name} {entry.address}"
            for entry in self.entries
            if not self.marker.owns(entry.description)
            and (entry.name.removeprefix("*."), as_address(entry.address)) not in active
        ]

    def row_for(self, name: str, address: str, note: str) -> Row:
        host, domain = name_fields(name, note)
        fields = {
            "enabled": "1",
            "hostname": host,
            "domain": domain,
            "rr": "AAAA" if family(address) == 6 else "A",
            "server": address,
            "ttl": str(self.params["ttl"]),
            "addptr": "1" if note == POINTER else "0",
            "description": self.router.marker_for(name, note),
        }
        return Row(OVERRIDES, {key: value for key, value in fields.items() if key in self.blank})

    def item_for(self, row: Row, name: str, address: str, note: str) -> AnyItem:
        compared = {key: row.fields[key] for key in ("enabled", "hostname", "ttl", "addptr") if key in row.fields}
        return UntypedItem(self.kind, f"{name} {address}", {"ptr": note == POINTER, **compared}, row)

    def aliases_on(self, row: Row) -> list[str]:
        return [name for parent, name in self._aliases if parent == row.uuid]

    def neighbours(self) -> list[Entry]:
        return [*self._registered, *self._forwarded()]

    @cached_property
    def _registered(self) -> list[Entry]:
        """Kea's reservations. Where a search does not give the domain, the name is the host's alone."""
        if not self.registers_reservations:
            return []
        try:
            rows = self.api.search("/kea/dhcpv4/{}_reservation")
            subnets = self.api.search("/kea/dhcpv4/{}_subnet") if rows else []
        except Forbidden as refusal:
            self.router.unchecked("which names Kea's reservations have", refusal)
            return []
        key = "option_data.domain_name"
        domains = {subnet["uuid"]: subnet.get(key) for subnet in subnets}
        return [
            Entry(
                full_name(row["hostname"], row.get(key) or domains.get(row["subnet"])),
                row["ip_address"],
                row["description"],
                True,
            )
            for row in rows
            if row["hostname"] and not self.marker.owns(row["description"])
        ]

    def _forwarded(self) -> list[Entry]:
        """dnsmasq's names in the domains that Unbound forwards to it, as it does the router's own on a new install."""
        dnsmasq = next((server for server in self.router.servers if isinstance(server, DnsmasqDns)), None)
        if not dnsmasq or not dnsmasq.is_enabled or not dnsmasq.entries:
            return []
        forwards = (row for row in self.api.search(FORWARDS) if row["enabled"] == "1")
        domains = [plain_name(row["domain"]) for row in forwards if row["port"] == dnsmasq.port]
        return [
            entry._replace(adds_pointer=False)
            for entry in dnsmasq.entries
            if not self.marker.owns(entry.description) and any(not top or is_under(entry.name, top) for top in domains)
        ]

    def check(self, hosts: list[Host], theirs: Collection[str]) -> None:
        router = self.router
        records.require_safe_names(router, [host.name for host in hosts], theirs)
        records.report_registered(router, hosts, {entry.address: entry.name for entry in self._registered})
        if "ttl" not in self.blank:
            records.report_ttl(router, records.UNBOUND_TTL, "dns.ttl", "upgrade OPNsense to 25.1.5 or later")
