"""Tells this cluster's unapplied changes on pfSense from other people's.

pfSense says for each service that something is stored and not applied, but not by whom. So a run that needs several
writes first stores a flag entry. That has no effect, and its description holds a checksum of all of the service's
unmanaged settings. The run's last write deletes the flag entry and applies. If the run is interrupted, the next one
finds the entry, and an unchanged checksum shows that nobody else has staged anything since.
"""

from __future__ import annotations

import json
from typing import NamedTuple

from ..._core.ownership import OwnershipMarker, short_hash
from . import custom_options
from .api import ApiObject, PfSenseApi

DHCP_SERVER, DNS_RESOLVER = "dhcp_server", "dns_resolver"
ENTRY_PATHS = {DHCP_SERVER: "/dhcp_server/static_mapping", DNS_RESOLVER: "/dns_resolver/host_override"}
FLAG_NOTE = "unapplied changes, checksum "


class StoredService(NamedTuple):
    """What pfSense has stored for one service."""

    flag_entry: ApiObject | None
    checksum: str  # of everything that is not this cluster's

    @property
    def is_staged_by_us(self) -> bool:
        """Return True if an interrupted run of this cluster accounts for all that is not applied."""
        return self.flag_entry is not None and self.flag_entry["descr"].endswith(FLAG_NOTE + self.checksum)


def is_flag_entry(entry: ApiObject, marker: OwnershipMarker) -> bool:
    """Return True if this entry says that a run of this cluster has not applied its changes yet."""
    return (marker.note_in(entry["descr"]) or "").startswith(FLAG_NOTE)


def read(api: PfSenseApi, marker: OwnershipMarker, service: str) -> StoredService:
    """Read a service's settings and entries, and return our flag entry and the checksum of the rest."""
    entries: list[ApiObject] = []
    if service == DHCP_SERVER:
        settings = api.json("GET", "/services/dhcp_servers")["data"]
        for server in settings:
            entries += [{**entry, "parent_id": server["id"]} for entry in server.pop("staticmap") or ()]
    else:
        entries = api.json("GET", "/services/dns_resolver/host_overrides")["data"]
        settings = api.json("GET", "/services/dns_resolver/settings")["data"]
        settings["custom_options"] = custom_options.with_block(settings["custom_options"] or "", marker, "").split()
    unmanaged = sorted(_without_positions(entry) for entry in entries if not marker.owns(entry["descr"]))
    flag_entry = next((entry for entry in entries if is_flag_entry(entry, marker)), None)
    return StoredService(flag_entry, short_hash(json.dumps([settings, unmanaged], sort_keys=True), 16))


def _without_positions(entry: ApiObject) -> str:
    """Return the entry as text, without the ids that change whenever pfSense sorts its list."""
    aliases = [{**alias, "parent_id": None} for alias in entry.get("aliases") or ()]
    return json.dumps({**entry, "id": None, "aliases": aliases}, sort_keys=True)


def new_flag_entry(marker: OwnershipMarker, service: str, checksum: str) -> ApiObject:
    """Return a mapping for a MAC that no machine has, or an override for a name that nobody asks for."""
    description, digits = marker.with_note(FLAG_NOTE + checksum), short_hash(marker.owner, 6)
    if service == DHCP_SERVER:
        return {"mac": f"02:da:70:{digits[:2]}:{digits[2:4]}:{digits[4:]}", "descr": description}
    return {"host": f"day0-{digits}", "domain": "invalid", "ip": ["0.0.0.0"], "descr": description}
