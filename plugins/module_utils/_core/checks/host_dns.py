"""Checks of the DNS servers on a host: dnsmasq and BIND."""

from __future__ import annotations

from ..findings import Check, CheckClass

# Either of them.

NO_ADDRESS_ON_NETWORK = Check(
    "dns.address",
    CheckClass.ERROR,
    "The host {subjects} has no IP address on {networks}.",
    "List the address to serve on in `networks.nameservers`.",
)
ANSWERS_LOST = Check(
    "{section}.bystanders",
    CheckClass.UNSAFE,
    "With the new files, {tool} on {subjects} no longer answered {records}.",
    "Correct the cause, or set day0_force to accept it.",
)
CLOSES_OPEN_SERVER = Check(
    "dns.closes",
    CheckClass.UNSAFE,
    "On {subjects} port 53, {tool} answers DNS queries from anyone, and this run would allow only {clients}.",
    "To keep it open, add `{flow}` and the same for tcp to `extra_flows`. To close it, list its users in"
    " `networks.clients` and set day0_force once.",
)
CHANGES_SHARED_FORWARDERS = Check(
    "dns.forwarders",
    CheckClass.UNSAFE,
    "The DNS server on {subjects} also serves {clusters}, and forwards other names to {forwarders}.",
    "Use those in `dns.forwarders`, or set day0_force to change them.",
)
FORWARDERS_NOT_USED = Check(
    "dns.forwarders",
    CheckClass.ADVICE,
    "On {subjects}, {tool} has its own upstream settings, which others rely on, so {forwarders}"
    " {forwarders:is|are} not used.",
    "Set the forwarders in the configuration of {tool}, and remove `dns.forwarders`.",
)
UPSTREAM_DOWN = Check(
    "dns.upstream",
    CheckClass.UNSAFE,
    "The upstream DNS server {forwarders} does not answer, so our records for {subjects} might hide its own.",
    "Run again when it is back, or set day0_force.",
)
UPSTREAM_LOOKUP_FAILED = Check(
    "dns.upstream",
    CheckClass.ADVICE,
    "On {host}, {tool} could not look up {subjects}, so our records might hide others of the same name.",
    "If its upstream server is down, run teardown and provision when it is back.",
)

# dnsmasq

DNSMASQ_IGNORES_DROP_INS = Check(
    "{section}.drop_in",
    CheckClass.ERROR,
    "On {subjects}, {path} does not read {folder}.",
    "Add `conf-dir={folder}` to {path}.",
)
DNSMASQ_ON_OTHER_PORT = Check(
    "dns.conflict",
    CheckClass.ERROR,
    "On {subjects}, {path} takes dnsmasq off port 53.",
    "Remove that setting, or use another host.",
)
DNSMASQ_FORWARDS_DOMAIN = Check(
    "dns.conflict",
    CheckClass.ERROR,
    "The file {path} forwards the domain {subjects} to another server.",
    "Remove that line.",
)

# BIND

BIND_HAS_ZONE = Check(
    "dns.conflict",
    CheckClass.ERROR,
    "BIND already has an unmanaged zone {subjects}.",
    "Use the provider `rfc2136`, or remove the zone.",
)
BIND_ZONE_HIDES_NAMES = Check(
    "dns.conflict",
    CheckClass.ERROR,
    "A zone for {subjects} would hide {names}, which BIND serves from another zone.",
    "Add the records to the existing zone, with `dns.provider: rfc2136`.",
)
BIND_NOT_LISTENING = Check(
    "dns.address",
    CheckClass.ERROR,
    "BIND on {subjects} does not listen on {addresses}.",
    "Add {addresses:that address|those addresses} to `listen-on`.",
)
BIND_HAS_NO_VIEWS = Check(
    "dns.views",
    CheckClass.ERROR,
    "No BIND with views is running on {subjects}, so there is no view {view}.",
    "Remove `dns.bind_view`, or start that BIND.",
)
_NAME_THE_VIEW = "Set `dns.bind_view` to the one that answers the nodes: {views:all}."
BIND_VIEW_UNKNOWN = Check("dns.views", CheckClass.ERROR, "BIND on {subjects} has no view {view}.", _NAME_THE_VIEW)
BIND_VIEW_NOT_NAMED = Check("dns.views", CheckClass.ERROR, "BIND on {subjects} has views.", _NAME_THE_VIEW)
