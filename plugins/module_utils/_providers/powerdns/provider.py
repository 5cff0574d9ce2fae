"""Records in PowerDNS, through its API.

The base class decides what to write. This provider reads each zone that it needs whole, in one request, and writes to
each zone in one transaction.
"""

from __future__ import annotations

from collections.abc import Mapping
from functools import cached_property

from ..._core.checks import dns_updates
from ..._core.concurrency import READS_AT_ONCE, concurrently
from ..._core.rest import Json, Rest
from ..._dns.delegations import UnservedZone, delegation_of
from ..._dns.indexed import DISABLED, IndexedDnsProvider, RRset, ZoneWrites
from ..._dns.rrsets import Key, parents, plain_name, plain_value, zone_text
from .options import PowerDnsOptions

RAISES_SERIAL = ("DEFAULT", "INCREASE", "EPOCH", "SOA-EDIT-INCREASE")  # values of a zone's SOA-EDIT-API
SECONDARY_KINDS = ("Slave", "Consumer")


class PowerDnsProvider(IndexedDnsProvider):
    params: PowerDnsOptions
    options_class = PowerDnsOptions

    def __init__(self, params: PowerDnsOptions) -> None:
        super().__init__(params)
        base = params["url"].rstrip("/").removesuffix("/api/v1") + "/api/v1/servers/localhost"
        self.api = Rest("PowerDNS", base, params, {"X-API-Key": params["api_key"]})
        self._records_by_zone: dict[str, dict[Key, RRset]] = {}
        self._raises_own_serial: dict[str, bool] = {}

    @cached_property
    def zones(self) -> dict[str, Json]:
        return {plain_name(zone["name"]): zone for zone in self.api.json("GET", "/zones", dnssec="false")}

    def zone_of(self, name: str) -> str | None:
        return next((zone for zone in (name, *parents(name)) if zone in self.zones), None)

    def read_ahead(self, keys: list[Key]) -> None:
        zones = (self.zone_of(key.name) for key in keys)
        unread = [zone for zone in zones if zone and zone not in self._records_by_zone]
        self._records_by_zone |= concurrently(self._fetch_zone, unread, READS_AT_ONCE)

    def read(self, key: Key) -> Mapping[Key, RRset]:
        records = self._records_in(self.zone_holding(key))
        return {found: records[found] for found in (key, Key(key.name, "CNAME")) if found in records}

    def why_hidden(self, name: str) -> UnservedZone | None:
        """Return the delegation that hides a name. The API takes records below one without complaint."""
        zone = self.zone_of(name)
        if not zone:
            return None
        records = self._records_in(zone)

        def servers_at(candidate: str) -> list[str]:
            servers = records.get(Key(candidate, "NS"), RRset([], 0)).values
            return [server for server in servers if not server.endswith(DISABLED)]

        return delegation_of(name, zone, servers_at)

    def check_writable(self, zone: str, keys: list[Key]) -> None:
        if self.zones[zone]["kind"] in SECONDARY_KINDS:
            self.report(dns_updates.POWERDNS_ZONE_IS_A_COPY.about(zone))

    def refused_among(self, zone: str, keys: list[Key]) -> list[Key]:
        return keys if self.zones[zone]["kind"] in SECONDARY_KINDS else []

    def write(self, zone: str, writes: ZoneWrites) -> None:
        rrsets = [_as_api_change(key, rrset) for key, rrset in writes.items()]
        if not self._raises_own_serial[zone]:  # secondaries fetch a zone only when its serial has risen
            rrsets.append(self._soa_with_next_serial(zone))
        self.api.json("PATCH", self._path(zone), {"rrsets": rrsets})

    def _path(self, zone: str) -> str:
        return f"/zones/{self.zones[zone]['id']}"

    def _records_in(self, zone: str) -> dict[Key, RRset]:
        if zone not in self._records_by_zone:
            self._records_by_zone[zone] = self._fetch_zone(zone)
        return self._records_by_zone[zone]

    def _fetch_zone(self, zone: str) -> dict[Key, RRset]:
        found = self.api.json("GET", self._path(zone))
        self._raises_own_serial[zone] = (found.get("soa_edit_api") or "").upper() in RAISES_SERIAL
        rrsets = [rrset for rrset in found["rrsets"] if rrset["records"]]
        return {Key(plain_name(rrset["name"]), rrset["type"]): _parse_rrset(rrset) for rrset in rrsets}

    def _soa_with_next_serial(self, zone: str) -> dict[str, Json]:
        """Return the change that raises a zone's serial. The SOA is read anew, so that no recent edit is undone."""
        found = self.api.json("GET", self._path(zone), rrset_name=zone + ".", rrset_type="SOA")
        soa = next(rrset for rrset in found["rrsets"] if rrset["type"] == "SOA")
        primary, contact, serial, *timers = soa["records"][0]["content"].split()
        served = max(int(serial), found.get("edited_serial", 0))  # SOA-EDIT serves a higher one than is stored
        next_serial = (served + 1) % 2**32 or 1
        records = [{"content": " ".join([primary, contact, str(next_serial), *timers]), "disabled": False}]
        return {"name": soa["name"], "type": "SOA", "changetype": "REPLACE", "ttl": soa["ttl"], "records": records}


def _parse_rrset(rrset: Mapping[str, Json]) -> RRset:
    values = []
    for record in rrset["records"]:
        value = plain_value(rrset["type"], record["content"])
        # A disabled record is not served, so it must not compare as equal.
        values.append(value + DISABLED if record["disabled"] else value)
    return RRset(sorted(values), rrset["ttl"])


def _as_api_change(key: Key, rrset: RRset | None) -> dict[str, Json]:
    identity = {"name": key.name + ".", "type": key.type}
    if rrset is None:
        return {**identity, "changetype": "DELETE"}
    records = [{"content": zone_text(key.type, value), "disabled": False} for value in rrset.values]
    return {**identity, "changetype": "REPLACE", "ttl": rrset.ttl, "records": records}
