"""Tells this cluster's unapplied changes on pfSense from other people's.

pfSense has one flag for each service, which says that something is stored and not applied, but not by whom. So a run
that needs several writes first stores a marker: an entry without effect, whose description holds a checksum of all of
the service's unmanaged settings. The run's last write deletes the marker and applies. If the run is interrupted, the
next one finds the marker, and an unchanged checksum shows that nobody else has staged anything since.
"""

from __future__ import annotations

import json
from typing import NamedTuple

from ..._core.ownership import OwnershipMarker, short_hash
from ..._core.rest import Json
from . import custom_options
from .api import PfSenseApi

DHCP_SERVER, DNS_RESOLVER = "dhcp_server", "dns_resolver"
ENTRY_PATHS = {DHCP_SERVER: "/dhcp_server/static_mapping", DNS_RESOLVER: "/dns_resolver/host_override"}
MARKER_NOTE = "unapplied changes, checksum "
Entry = dict[str, Json]


class Stored(NamedTuple):
    """What pfSense has stored for one service."""

    marker: Entry | None
    checksum: str  # of everything that is not this cluster's

    @property
    def is_staged_by_us(self) -> bool:
        """Return True if an interrupted run of this cluster accounts for all that is not applied."""
        return self.marker is not None and self.marker["descr"].endswith(MARKER_NOTE + self.checksum)


def is_marker(entry: Entry, mark: OwnershipMarker) -> bool:
    return (mark.note_in(entry["descr"]) or "").startswith(MARKER_NOTE)


def read(api: PfSenseApi, mark: OwnershipMarker, service: str) -> Stored:
    entries: list[Entry] = []
    if service == DHCP_SERVER:
        settings = api.json("GET", "/services/dhcp_servers")["data"]
        for server in settings:
            entries += [{**entry, "parent_id": server["id"]} for entry in server.pop("staticmap") or ()]
    else:
        entries = api.json("GET", "/services/dns_resolver/host_overrides")["data"]
        settings = api.json("GET", "/services/dns_resolver/settings")["data"]
        settings["custom_options"] = custom_options.with_block(settings["custom_options"] or "", mark, "").split()
    unmanaged = sorted(_without_positions(entry) for entry in entries if not mark.owns(entry["descr"]))
    marker = next((entry for entry in entries if is_marker(entry, mark)), None)
    return Stored(marker, short_hash(json.dumps([settings, unmanaged], sort_keys=True), 16))


def _without_positions(entry: Entry) -> str:
    """Return the entry as text, without the ids that change whenever pfSense sorts its list."""
    aliases = [{**alias, "parent_id": None} for alias in entry.get("aliases") or ()]
    return json.dumps({**entry, "id": None, "aliases": aliases}, sort_keys=True)


def new_marker(mark: OwnershipMarker, service: str, checksum: str) -> Entry:
    """Return a mapping for a MAC that no machine has, or an override for a name that nobody asks for."""
    description, digits = mark.with_note(MARKER_NOTE + checksum), short_hash(mark.owner, 6)
    if service == DHCP_SERVER:
        return {"mac": f"02:da:70:{digits[:2]}:{digits[2:4]}:{digits[4:]}", "descr": description}
    return {"host": f"day0-{digits}", "domain": "invalid", "ip": ["0.0.0.0"], "descr": description}
