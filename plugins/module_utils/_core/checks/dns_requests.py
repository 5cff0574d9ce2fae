"""Checks on DNS records that a provider cannot write, keep or remove by itself, and leaves to other people."""

from __future__ import annotations

from ..findings import Check, CheckClass

# Records that become a request.

RECORDS_REQUESTED = Check(
    "dns.external",
    CheckClass.ADVICE,
    "The provider of the section {subjects} cannot write {records}, so {records:that is|those are} left to another"
    " team.",
    "Give requests/dns.md, which the playbooks and roles write, to whoever has the zone.",
)
REQUESTED_RECORDS_MISSING = Check(
    "dns.requested",
    CheckClass.PENDING,
    "The requested {subjects:record|records} for {subjects} {subjects:is|are} still missing or wrong.",
    "Have the zone's owner publish requests/dns.md. If the install can do without PTR records, and nobody will"
    " publish them, set `dns.reverse: false`.",
)
WILDCARD_REFUSED = Check(
    "dns.privileges",
    CheckClass.ADVICE,
    "The server refuses to add {subjects}. Windows DNS takes no wildcard by dynamic update, from any account.",
    "On Windows, have an administrator run requests/dns.windows.ps1. On another server, allow the name in the zone's"
    " update policy.",
)
PTR_RECORDS_REFUSED = Check(
    "dns.privileges",
    CheckClass.ADVICE,
    "The server refuses to add {names} to the zone {subjects}.",
    "Let these credentials update that zone on its primary, or leave it to its owner with `dns.reverse: false`.",
)

# Scavenging in Active Directory.

RECORDS_MAY_BE_SCAVENGED = Check(
    "dns.aging",
    CheckClass.ADVICE,
    "If Active Directory scavenges {subjects}, it deletes the cluster's records once they have not been refreshed for"
    " 7 to 14 days, by default. A dynamic update can neither read that setting nor make a static record.",
    "Have a DNS administrator run requests/dns.static.windows.ps1, which makes the records static. Until then, run"
    " provision daily, which refreshes them.",
)
REFRESH_REFUSED = Check(
    "dns.aging",
    CheckClass.ADVICE,
    "The server did not refresh the cluster's records in {subjects} ({status}), so scavenging may delete them.",
    "Have a DNS administrator run requests/dns.static.windows.ps1, which makes the records static.",
)

# Designate's zones.

REVERSE_ZONE_REFUSED = Check(
    "dns.zone",
    CheckClass.ADVICE,
    "Designate has refused to create the zone {subjects} ({reason}). Only one project of a cloud can have a zone.",
    "Have its owner share the zone with this project, or create it here once it is free, and run again. Or set"
    " `dns.reverse: false`.",
)
ZONE_REFUSED = Check(
    "dns.zone",
    CheckClass.ERROR,
    "Designate refuses to create the zone {subjects} ({reason}).",
    "If another project has this zone or one above it, have that zone shared with this project. Or choose another"
    " `base_domain`.",
)
ZONE_NOT_DELETABLE = Check(
    "dns.zone",
    CheckClass.ADVICE,
    "The zone {subjects} is shared or has a zone below it, so it is kept without our records.",
    "Delete the zone once nobody else needs it.",
)
VALUE_QUOTA_EXCEEDED = Check(
    "dns.quota",
    CheckClass.ERROR,
    "The quota of {subjects} is too small: {record} needs {needed} values, and a record set may have {limit}.",
    "Have the quota raised to at least {needed}.",
)
