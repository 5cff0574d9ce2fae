"""Records in PowerDNS, through its API."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cached_property

from ..arguments import COMMON, RECORDS, TLS, text
from ..concurrency import READS_AT_ONCE, concurrently
from ..rest import Json, Rest
from ..rrsets import Key, closest_zone, plain_name, plain_value, zone_text
from ..tls import TlsOptions
from .indexed import IndexedZones, RRset, Writes, ZoneOptions


class PowerDnsOptions(ZoneOptions, TlsOptions):
    url: str
    api_key: str


class PowerDns(IndexedZones):
    params: PowerDnsOptions
    arguments = {
        **COMMON,
        **RECORDS,
        **TLS,
        "url": text(required=True),
        "api_key": text(required=True, no_log=True),
    }

    def __init__(self, params: PowerDnsOptions) -> None:
        super().__init__(params)
        base = params["url"].rstrip("/").removesuffix("/api/v1") + "/api/v1/servers/localhost"
        self.api = Rest("PowerDNS", base, params, {"X-API-Key": params["api_key"]})
        self._contents: dict[str, dict[Key, RRset]] = {}

    @cached_property
    def zones(self) -> dict[str, Json]:
        return {plain_name(zone["name"]): zone for zone in self.api.json("GET", "/zones", dnssec="false")}

    def zone_of(self, name: str) -> str | None:
        return closest_zone(name, self.zones)

    def read_ahead(self, keys: list[Key]) -> None:
        zones = (self.zone_of(key.name) for key in keys)
        unread = [zone for zone in zones if zone and zone not in self._contents]
        self._contents |= concurrently(self._fetch, unread, READS_AT_ONCE)

    def _fetch(self, zone: str) -> dict[Key, RRset]:
        rrsets = self.api.json("GET", f"/zones/{self.zones[zone]['id']}")["rrsets"]
        return {Key(plain_name(rrset["name"]), rrset["type"]): _read(rrset) for rrset in rrsets if rrset["records"]}

    def read(self, key: Key) -> Mapping[Key, RRset]:
        zone = self.zone_of(key.name) or ""
        if zone not in self._contents:
            self._contents[zone] = self._fetch(zone)
        contents = self._contents[zone]
        return {at: contents[at] for at in (key, Key(key.name, "CNAME")) if at in contents}

    def require_writable(self, zone: str, keys: list[Key]) -> None:
        if self.zones[zone]["kind"] in ("Slave", "Consumer"):
            self.fault(
                "privileges", zone, "this server holds only a copy of the zone", "point `dns.url` at its primary"
            )

    def write(self, zone: str, writes: Writes) -> None:
        rrsets = [_change(key, rrset) for key, rrset in writes.items()]
        self.api.json("PATCH", f"/zones/{self.zones[zone]['id']}", {"rrsets": rrsets})


def _read(rrset: Mapping[str, Json]) -> RRset:
    """A disabled record is not served, so it must not compare as equal."""
    values = []
    for record in rrset["records"]:
        value = plain_value(rrset["type"], record["content"])
        values.append(f"{value} (disabled)" if record["disabled"] else value)
    return RRset(sorted(values), rrset["ttl"])


def _change(key: Key, rrset: RRset | None) -> dict[str, Json]:
    identity = {"name": key.name + ".", "type": key.type}
    if rrset is None:
        return {**identity, "changetype": "DELETE"}
    records = [{"content": zone_text(key.type, value), "disabled": False} for value in rrset.values]
    return {**identity, "changetype": "REPLACE", "ttl": rrset.ttl, "records": records}
