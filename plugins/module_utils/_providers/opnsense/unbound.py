"""Host overrides in OPNsense's Unbound."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator
from functools import cached_property

from ..._core.addresses import as_address
from ..._core.changes import AnyItem
from ..._core.checks import opnsense
from ..._core.ownership import OwnershipMarker
from ..._dns.rrsets import ADDRESS_TYPES, address_type, is_under, plain_name
from .._router import records
from .._router.api import MissingPrivilegeError
from .._router.records import UNBOUND_TTL, ExistingHost, WantedHost, full_name
from .api import Fields
from .dnsmasq_dns import OpnSenseDnsmasqDns
from .provider import OpnSenseProvider, UnappliedFlag
from .resolver import WITH_POINTER, HostValue, OpnSenseHost, OpnSenseResolver, name_fields
from .rows import OpnSenseRow, OpnSenseTable

OVERRIDES = OpnSenseTable("unbound", "/unbound/settings/{}_host_override", "host")
ALIASES = "/unbound/settings/{}_host_alias"
FORWARDS = "/unbound/settings/{}_forward"
LOCAL_DATA = "/unbound/diagnostics/listlocaldata"
WRITTEN_FIELDS = ("enabled", "hostname", "domain", "rr", "server", "ttl", "addptr", "description")
COMPARED_FIELDS = ("enabled", "hostname", "ttl", "addptr")
KEA_DOMAIN = "option_data.domain_name"


class OpnSenseHostOverride(OpnSenseHost):
    kind = "host override"


def leftover_flags(marker: OwnershipMarker, service: str, overrides: Iterable[Fields]) -> Iterator[UnappliedFlag]:
    """Yield the flags for a service that interrupted runs of this cluster have left among the overrides."""
    for row in overrides:
        if row["description"] == _unapplied_text(marker, service):
            yield UnappliedFlag.of(service, OpnSenseRow(OVERRIDES, {}, row["uuid"]))


def _unapplied_text(marker: OwnershipMarker, service: str) -> str:
    return marker.with_note(f"{service} is not reconfigured yet")


def _name_of(row: Fields) -> str:
    return full_name(row["hostname"], row["domain"])


class OpnSenseUnbound(OpnSenseResolver):
    name = "unbound"
    item_type = OpnSenseHostOverride

    def __init__(self, router: OpnSenseProvider) -> None:
        super().__init__(router)
        settings = self.api.form("/unbound/settings/get")
        self.is_enabled = settings["general.enabled"] == "1"
        self.port = settings["general.port"] or "53"
        self.registers_reservations = self.is_enabled and settings["general.regdhcpstatic"] == "1"
        # Up to 25.1, a search gives the label of a choice, such as `A (IPv4 address)`.
        self.rows = [{**row, "rr": row["rr"].split()[0]} for row in self.api.search(OVERRIDES.path)]
        self.hosts, self.other_names = [], []
        for row in self.rows:
            if row["enabled"] != "1":
                continue
            if row["rr"] in ADDRESS_TYPES:
                adds_pointer = row.get("addptr", "1") == "1"
                self.hosts.append(ExistingHost(_name_of(row), row["server"], row["description"], adds_pointer))
            else:
                self.other_names.append(_name_of(row))
        self._aliases_with_parents = list(self._read_aliases())
        self.aliases = [name for name, __ in self._aliases_with_parents]

    def _read_aliases(self) -> Iterator[tuple[str, str]]:
        """Yield the name of each enabled alias, with the id of its override."""
        parents = {row["uuid"]: row for row in self.rows}
        parents |= {f"{row['hostname']}.{row['domain']}": row for row in self.rows}  # as older releases refer to it
        for alias in self.api.search(ALIASES):
            parent = parents.get(alias["host"])
            if parent and alias["enabled"] == "1":
                name = full_name(alias["hostname"] or parent["hostname"], alias["domain"] or parent["domain"])
                yield name, parent["uuid"]

    @cached_property
    def blank_row(self) -> Fields:
        """Return the fields that an override has in this release."""
        return self.api.form(OVERRIDES.path.format("get"))

    def can_omit_pointers(self) -> bool:
        return "addptr" in self.blank_row

    def wildcards(self) -> list[str]:
        names = [host.name for host in self.hosts] + self.aliases
        return [name for name in names if name.startswith("*.")]

    def current_items(self) -> Iterator[AnyItem]:
        yield from leftover_flags(self.marker, self.name, self.rows)
        for row in self.rows:
            if row["rr"] in ADDRESS_TYPES:
                stored = OpnSenseRow(OVERRIDES, {key: row[key] for key in WRITTEN_FIELDS if key in row}, row["uuid"])
                yield from self.item_if_ours(stored, _name_of(row), row["server"], row["description"])

    def unapplied_flag(self) -> OpnSenseRow:
        fields = {"enabled": "0", "hostname": "day0", "domain": "invalid", "rr": "A", "server": "127.0.0.1"}
        return OpnSenseRow(OVERRIDES, {**fields, "description": _unapplied_text(self.marker, self.name)})

    def staged_edits(self) -> list[str]:
        """Compare the unmanaged address overrides with the data of the running Unbound."""
        active = set()
        for record in self.api.json("GET", LOCAL_DATA).get("data", ()):
            if record["rrtype"] in ADDRESS_TYPES:
                active.add((plain_name(record["name"]), as_address(record["value"])))
        if not active:  # Unbound always has localhost, so its control socket did not answer
            return []
        staged = []
        for host in self.hosts:
            is_active = (host.name.removeprefix("*."), as_address(host.address)) in active
            if not is_active and not self.marker.owns(host.description):
                staged.append(f"{host.name} {host.address}")
        return staged

    def row_for(self, name: str, address: str, note: str) -> OpnSenseRow:
        host, domain = name_fields(name, note)
        fields = {
            "enabled": "1",
            "hostname": host,
            "domain": domain,
            "rr": address_type(address),
            "server": address,
            "ttl": str(self.params["ttl"]),
            "addptr": "1" if note == WITH_POINTER else "0",
            "description": self.router.marker_for(name, note),
        }
        return OpnSenseRow(OVERRIDES, {key: value for key, value in fields.items() if key in self.blank_row})

    def compared_fields(self, row: OpnSenseRow) -> HostValue:
        return {key: row.fields[key] for key in COMPARED_FIELDS if key in row.fields}

    def aliases_on(self, row: OpnSenseRow) -> list[str]:
        return [name for name, parent_id in self._aliases_with_parents if parent_id == row.uuid]

    def indirect_hosts(self) -> list[ExistingHost]:
        return [*self._registered_hosts, *self._forwarded_hosts()]

    @cached_property
    def _registered_hosts(self) -> list[ExistingHost]:
        """Return the names that Unbound takes from Kea's unmanaged reservations."""
        if not self.registers_reservations:
            return []
        try:
            rows = self.api.search("/kea/dhcpv4/{}_reservation")
            subnets = self.api.search("/kea/dhcpv4/{}_subnet") if rows else []
        except MissingPrivilegeError as error:
            url = self.router.url
            self.router.report(opnsense.KEA_NAMES_NOT_CHECKED.about(url, path=error.path, privilege=error.privilege))
            return []
        domains_by_subnet = {subnet["uuid"]: subnet.get(KEA_DOMAIN) for subnet in subnets}
        hosts = []
        for row in rows:
            if row["hostname"] and not self.marker.owns(row["description"]):
                # In a release whose search gives no domain, the name is that of the host alone.
                name = full_name(row["hostname"], row.get(KEA_DOMAIN) or domains_by_subnet.get(row["subnet"]))
                hosts.append(ExistingHost(name, row["ip_address"], row["description"], adds_pointer=True))
        return hosts

    def _forwarded_hosts(self) -> list[ExistingHost]:
        """Return dnsmasq's names in the domains that Unbound forwards to it, as it does on a new install."""
        dnsmasq = next((service for service in self.router.services if isinstance(service, OpnSenseDnsmasqDns)), None)
        if not dnsmasq or not dnsmasq.is_enabled or not dnsmasq.hosts:
            return []
        forwards = [row for row in self.api.search(FORWARDS) if row["enabled"] == "1" and row["port"] == dnsmasq.port]
        domains = [plain_name(row["domain"]) for row in forwards]  # an empty one stands for all names
        hosts = []
        for host in dnsmasq.hosts:
            is_forwarded = any(not domain or is_under(host.name, domain) for domain in domains)
            if is_forwarded and not self.marker.owns(host.description):
                hosts.append(host._replace(adds_pointer=False))
        return hosts

    def check(self, hosts: list[WantedHost], unmanaged_names: Collection[str]) -> None:
        router, ttl = self.router, self.params["ttl"]
        records.require_names_fit_unbound(router, [host.name for host in hosts], unmanaged_names)
        records.report_registered(router, hosts, {host.address: host.name for host in self._registered_hosts})
        if "ttl" not in self.blank_row and records.is_ttl_ignored(ttl, UNBOUND_TTL):
            router.report(opnsense.UNBOUND_IGNORES_TTL.about("dns.ttl", served=UNBOUND_TTL, wanted=ttl))
