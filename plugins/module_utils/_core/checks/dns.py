"""Checks of the DNS policy, which hosts, routers and the providers of zones share."""

from __future__ import annotations

from ..findings import Check, CheckClass

_OR_NO_REVERSE = "If only PTR records are affected, you can leave them to their owner with `dns.reverse: false`."
_PUBLISH_UPSTREAM = "Publish the records on the upstream server instead, or set day0_force to hide what it has."

# Records that exist already.

RECORD_CONFLICT = Check(
    "dns.conflict",
    CheckClass.ERROR,
    "The record {subjects} is already defined in {source}, where it answers with {values}.",
    "Remove that record, or change the description.",
)
POINTER_CONFLICT = Check(
    "dns.conflict",
    CheckClass.ERROR,
    "The record {subjects} is already defined in {source}, where it answers with {values}.",
    "Remove that record, or change the description, or set `dns.reverse: false` and ask the record's owner.",
)
OPTIONAL_RECORD_KEPT = Check(
    "dns.conflict",
    CheckClass.ADVICE,
    "The record {subjects} already answers with {values}, and this cluster does not own it.",
    "No action is needed: the install can do without our record, so the existing one is kept.",
)

# Names that our records or zones would hide.

HIDES_UPSTREAM_RECORDS = Check(
    "dns.conflict",
    CheckClass.UNSAFE,
    "Our records for {subjects} would hide what the upstream DNS server has: {hidden}.",
    _PUBLISH_UPSTREAM,
)
HIDES_UPSTREAM_POINTER = Check(
    "dns.conflict",
    CheckClass.UNSAFE,
    "Our record {subjects} would hide the one on the upstream DNS server, which answers with {hidden}.",
    "Remove that record, or set `dns.reverse: false` and ask its owner, or set day0_force to hide it.",
)
HIDES_UPSTREAM_ZONE = Check(
    "dns.conflict",
    CheckClass.UNSAFE,
    "Our records for {subjects} would hide the zone {domain} on the upstream DNS server.",
    _PUBLISH_UPSTREAM,
)
HIDES_UPSTREAM_NAMES = Check(
    "dns.conflict",
    CheckClass.UNSAFE,
    "Our records for {subjects} would hide the names under {domain} on the upstream DNS server.",
    _PUBLISH_UPSTREAM,
)
BELOW_ANOTHER_INGRESS = Check(
    "{section}.conflict",
    CheckClass.UNSAFE,
    "The domain {subjects} lies below another cluster's wildcard {wildcard}, and would hide its routes.",
    "Choose a `base_domain` outside that wildcard, or set day0_force to take those names.",
)

# Names for which the server would not answer. Each reason has a second check, for records that are optional.

_DELEGATED = "The zone {subjects} is delegated to {servers}, so this server does not answer for {names}."
_DELEGATED_FIX = f"Publish on the server that has the zone {{subjects}}, or remove its NS records. {_OR_NO_REVERSE}"
ZONE_DELEGATED = Check("dns.zone", CheckClass.ERROR, _DELEGATED, _DELEGATED_FIX)
OPTIONAL_ZONE_DELEGATED = Check("dns.zone", CheckClass.ADVICE, _DELEGATED, _DELEGATED_FIX)

_MISSING = "The server has no zone {subjects} for {names}."
_MISSING_FIX = f"Create the zone {{subjects}}. {_OR_NO_REVERSE}"
ZONE_MISSING = Check("dns.zone", CheckClass.ERROR, _MISSING, _MISSING_FIX)
OPTIONAL_ZONE_MISSING = Check("dns.zone", CheckClass.ADVICE, _MISSING, _MISSING_FIX)

_ALIASED = "The usual PTR names are aliases into {subjects}, and the server has no zone for {names}."
_ALIASED_FIX = f"Publish on the server that has the zone {{subjects}}, or create it here. {_OR_NO_REVERSE}"
ALIAS_ZONE_MISSING = Check("dns.zone", CheckClass.ERROR, _ALIASED, _ALIASED_FIX)
OPTIONAL_ALIAS_ZONE_MISSING = Check("dns.zone", CheckClass.ADVICE, _ALIASED, _ALIASED_FIX)
