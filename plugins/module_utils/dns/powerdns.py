"""Records in PowerDNS, through its API."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cached_property
from typing import Any

from ..arguments import COMMON, RECORDS, TLS, text
from ..rest import Rest
from ..rrsets import Key, closest_zone, plain_name, plain_value, zone_text
from .indexed import IndexedZones, RRset, Writes


class PowerDns(IndexedZones):
    arguments = {
        **COMMON,
        **RECORDS,
        **TLS,
        "url": text(required=True),
        "api_key": text(required=True, no_log=True),
    }

    def __init__(self, params: Mapping[str, Any]) -> None:
        super().__init__(params)
        base = params["url"].rstrip("/").removesuffix("/api/v1") + "/api/v1/servers/localhost"
        self.api = Rest("PowerDNS", base, params, {"X-API-Key": params["api_key"]})
        self._contents: dict[str, dict[Key, RRset]] = {}

    @cached_property
    def zones(self) -> dict[str, Any]:
        return {plain_name(zone["name"]): zone for zone in self.api.json("GET", "/zones", dnssec="false")}

    def zone_of(self, name: str) -> str | None:
        return closest_zone(name, self.zones)

    def read(self, key: Key) -> Mapping[Key, RRset]:
        zone = self.zone_of(key.name) or ""
        if zone not in self._contents:
            self._contents[zone] = {
                Key(plain_name(rrset["name"]), rrset["type"]): _read(rrset)
                for rrset in self.api.json("GET", f"/zones/{self.zones[zone]['id']}")["rrsets"]
                if rrset["records"]
            }
        return {at: self._contents[zone][at] for at in (key, Key(key.name, "CNAME")) if at in self._contents[zone]}

    def require_writable(self, zone: str) -> None:
        if self.zones[zone]["kind"] in ("Slave", "Consumer"):
            self.fault(
                "privileges", zone, "this server holds only a copy of the zone", "point `dns.url` at its primary"
            )

    def write(self, zone: str, writes: Writes) -> None:
        rrsets = [
            {
                "name": key.name + ".",
                "type": key.type,
                **(_replacement(key, rrset) if rrset else {"changetype": "DELETE"}),
            }
            for key, rrset in writes.items()
        ]
        self.api.json("PATCH", f"/zones/{self.zones[zone]['id']}", {"rrsets": rrsets})


def _read(rrset: Mapping[str, Any]) -> RRset:
    """A disabled record is not served, so it must not compare as equal."""
    values = (plain_value(rrset["type"], r["content"]) + " (disabled)" * r["disabled"] for r in rrset["records"])
    return RRset(sorted(values), rrset["ttl"])


def _replacement(key: Key, rrset: RRset) -> dict[str, Any]:
    records = [{"content": zone_text(key.type, value), "disabled": False} for value in rrset.values]
    return {"changetype": "REPLACE", "ttl": rrset.ttl, "records": records}
