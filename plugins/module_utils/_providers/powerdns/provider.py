"""Records in PowerDNS, through its API."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cached_property

from ..._core.arguments import COMMON, RECORDS, TLS, text
from ..._core.concurrency import READS_AT_ONCE, concurrently
from ..._core.rest import Json, Rest
from ..._core.tls import TlsOptions
from ..._dns.delegations import RESOLVERS, Unserved, delegation_of, parents
from ..._dns.indexed import DISABLED, IndexedZones, RRset, Writes, ZoneOptions
from ..._dns.rrsets import Key, plain_name, plain_value, zone_text

RAISES_SERIAL = ("DEFAULT", "INCREASE", "EPOCH", "SOA-EDIT-INCREASE")  # values of a zone's SOA-EDIT-API


class PowerDnsOptions(ZoneOptions, TlsOptions):
    url: str
    api_key: str


class PowerDns(IndexedZones):
    params: PowerDnsOptions
    arguments = {
        **COMMON,
        **RECORDS,
        **RESOLVERS,
        **TLS,
        "url": text(required=True),
        "api_key": text(required=True, no_log=True),
    }

    def __init__(self, params: PowerDnsOptions) -> None:
        super().__init__(params)
        base = params["url"].rstrip("/").removesuffix("/api/v1") + "/api/v1/servers/localhost"
        self.api = Rest("PowerDNS", base, params, {"X-API-Key": params["api_key"]})
        self._contents: dict[str, dict[Key, RRset]] = {}
        self._raises_serial: dict[str, bool] = {}

    @cached_property
    def zones(self) -> dict[str, Json]:
        return {plain_name(zone["name"]): zone for zone in self.api.json("GET", "/zones", dnssec="false")}

    def zone_of(self, name: str) -> str | None:
        return next((zone for zone in (name, *parents(name)) if zone in self.zones), None)

    def read_ahead(self, keys: list[Key]) -> None:
        zones = (self.zone_of(key.name) for key in keys)
        unread = [zone for zone in zones if zone and zone not in self._contents]
        self._contents |= concurrently(self._fetch, unread, READS_AT_ONCE)

    def _path(self, zone: str) -> str:
        return f"/zones/{self.zones[zone]['id']}"

    def _fetch(self, zone: str) -> dict[Key, RRset]:
        found = self.api.json("GET", self._path(zone))
        self._raises_serial[zone] = (found.get("soa_edit_api") or "").upper() in RAISES_SERIAL
        rrsets = found["rrsets"]
        return {Key(plain_name(rrset["name"]), rrset["type"]): _read(rrset) for rrset in rrsets if rrset["records"]}

    def read(self, key: Key) -> Mapping[Key, RRset]:
        zone = self.zone_of(key.name) or ""
        if zone not in self._contents:
            self._contents[zone] = self._fetch(zone)
        contents = self._contents[zone]
        return {at: contents[at] for at in (key, Key(key.name, "CNAME")) if at in contents}

    def obstacle_to(self, name: str) -> Unserved | None:
        """The API takes records below a delegation."""
        if not (zone := self.zone_of(name)):
            return None
        self.read_ahead([Key(name, "NS")])

        def servers_at(cut: str) -> list[str]:
            servers = self._contents[zone].get(Key(cut, "NS"), RRset([], 0)).values
            return [server for server in servers if not server.endswith(DISABLED)]

        return delegation_of(name, zone, servers_at)

    def require_writable(self, zone: str, keys: list[Key]) -> None:
        if self.zones[zone]["kind"] in ("Slave", "Consumer"):
            self.fault(
                "privileges", zone, "this server holds only a copy of the zone", "point `dns.url` at its primary"
            )

    def write(self, zone: str, writes: Writes) -> None:
        rrsets = [_change(key, rrset) for key, rrset in writes.items()]
        if not self._raises_serial[zone]:
            rrsets.append(self._next_soa(zone))
        self.api.json("PATCH", self._path(zone), {"rrsets": rrsets})

    def _next_soa(self, zone: str) -> dict[str, Json]:
        """Secondaries fetch a zone only when its serial has risen. Read anew, so that no recent edit is undone."""
        found = self.api.json("GET", self._path(zone), rrset_name=zone + ".", rrset_type="SOA")
        soa = next(rrset for rrset in found["rrsets"] if rrset["type"] == "SOA")
        primary, contact, serial, *timers = soa["records"][0]["content"].split()
        served = max(int(serial), found.get("edited_serial", 0))  # SOA-EDIT serves a higher one than is stored
        content = " ".join([primary, contact, str((served + 1) % 2**32 or 1), *timers])
        records = [{"content": content, "disabled": False}]
        return {"name": soa["name"], "type": "SOA", "changetype": "REPLACE", "ttl": soa["ttl"], "records": records}


def _read(rrset: Mapping[str, Json]) -> RRset:
    """A disabled record is not served, so it must not compare as equal."""
    values = []
    for record in rrset["records"]:
        value = plain_value(rrset["type"], record["content"])
        values.append(value + DISABLED if record["disabled"] else value)
    return RRset(sorted(values), rrset["ttl"])


def _change(key: Key, rrset: RRset | None) -> dict[str, Json]:
    identity = {"name": key.name + ".", "type": key.type}
    if rrset is None:
        return {**identity, "changetype": "DELETE"}
    records = [{"content": zone_text(key.type, value), "disabled": False} for value in rrset.values]
    return {**identity, "changetype": "REPLACE", "ttl": rrset.ttl, "records": records}
