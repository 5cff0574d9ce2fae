"""Checks of the DHCP servers on a host: dnsmasq, Kea and ISC dhcpd."""

from __future__ import annotations

from ..findings import Check, CheckClass

# Any of them.

_GIVE_ADDRESS = "Give the host an address there, or set `dhcp.interface` if a relay forwards requests to it."
NO_ADDRESS_ON_NETWORK = Check(
    "dhcp.interface", CheckClass.ERROR, "The host {subjects} has no IP address on {networks}.", _GIVE_ADDRESS
)
NO_ADDRESS_ON_INTERFACE = Check(
    "dhcp.interface",
    CheckClass.ERROR,
    "The host {subjects} has no IP address on the interface {interface}.",
    "Give that interface an address, or correct `dhcp.interface`.",
)
BOTH_BOOT_OPTIONS = Check(
    "input.value", CheckClass.ERROR, "The options `{subjects}` and `boot_files` are both set.", "Remove one of the two."
)
LEASE_IN_USE = Check(
    "dhcp.conflict",
    CheckClass.ERROR,
    "The machine {mac} holds a lease on {subjects}, and is still using it.",
    "Move or stop that machine, or choose another address.",
)
_OWN_ADDRESSES = "Give each cluster its own addresses and MACs."
RESERVED_BY_OTHER_CLUSTER = Check(
    "dhcp.conflict", CheckClass.ERROR, "The cluster {cluster} on {subjects} already has {taken}.", _OWN_ADDRESSES
)
SUBNET_OF_OTHER_CLUSTER = Check(
    "dhcp.conflict",
    CheckClass.ERROR,
    "The cluster {cluster} on {subjects} already has the subnet {subnets}, with another size or another pool.",
    "Give both clusters the same subnet and only one of them a pool, or use subnets that do not overlap.",
)
POOL_IN_UNMANAGED_SUBNET = Check(
    "dhcp.conflict",
    CheckClass.ERROR,
    "The subnet {subjects} cannot get a pool of ours, because {path} already declares it.",
    "Remove `dhcp.pool`.",
)
NOT_LISTENING_ON_INTERFACE = Check(
    "dhcp.interface",
    CheckClass.ERROR,
    "The DHCP server on {subjects} does not listen on {interfaces}.",
    "Add {interfaces:all} to `{setting}` in {path}.",
)

# dnsmasq

_AUTHORITATIVE = (
    "On {subjects}, {path} makes dnsmasq authoritative, so with our range for {subnet} it sends a NAK to the clients"
    " of any other DHCP server there."
)
_NOT_AUTHORITATIVE = (
    "Remove `dhcp-authoritative`. If there is no such server and you set no `dhcp.pool`, add"
    " `dhcp-range={network},static,{netmask}` instead."
)
DNSMASQ_WOULD_SEND_NAKS = Check(
    "dhcp.authoritative",
    CheckClass.UNSAFE,
    _AUTHORITATIVE,
    f"{_NOT_AUTHORITATIVE} To add our range anyway, set day0_force.",
)
DNSMASQ_SENDS_NAKS = Check("dhcp.authoritative", CheckClass.ADVICE, _AUTHORITATIVE, _NOT_AUTHORITATIVE)

# ISC dhcpd

_NOT_FOUND = "The host {subjects} lacks {package}, and dnf does not find it ({error})."
ISC_PACKAGE_NOT_FOUND = Check(
    "{section}.package",
    CheckClass.ERROR,
    _NOT_FOUND,
    "On EL10, which has no ISC server, use `kea` or `dnsmasq`. Elsewhere, enable the BaseOS repository.",
)

# Kea

KEA_PACKAGE_NOT_FOUND = Check(
    "{section}.package",
    CheckClass.ERROR,
    _NOT_FOUND,
    "Enable EPEL, from which Kea comes on EL9, or use `isc` or `dnsmasq`.",
)
_OR_EXTERNAL = "or add the reservations yourself and use `external`"
KEA_CONFIGURATION_UNREADABLE = Check(
    "dhcp.conflict",
    CheckClass.ERROR,
    "On {subjects}, {path} or a file that it includes cannot be read.",
    "Correct what `{program} -t {path}` finds, or use `external`.",
)
KEA_HAS_OVERLAPPING_SUBNET = Check(
    "dhcp.conflict",
    CheckClass.ERROR,
    "The file {path} declares {declared} in the place of the subnet {subjects}.",
    f"Make `networks.machine` and that subnet agree, {_OR_EXTERNAL}.",
)
KEA_IGNORES_MACS = Check(
    "dhcp.conflict",
    CheckClass.ERROR,
    "Kea would ignore reservations by MAC in {subjects}, because of `host-reservation-identifiers` in {path}.",
    "Add `hw-address` to that list.",
)
KEA_IGNORES_SUBNET_RESERVATIONS = Check(
    "dhcp.conflict",
    CheckClass.ERROR,
    "Kea is set to ignore the reservations within the subnet {subjects}.",
    f'Set `"reservations-in-subnet": true` on that subnet in {{path}}, {_OR_EXTERNAL}.',
)
KEA_SUBNET_NEEDS_CLASS = Check(
    "dhcp.class",
    CheckClass.ADVICE,
    "The file {path} serves the subnet {subjects} only to the class {classes}.",
    "Make sure that the nodes are in that class.",
)
KEA_SUBNET_SETS_BOOT_FILE = Check(
    "dhcp.conflict",
    CheckClass.ERROR,
    "The file {path} gives the subnet {subjects} the option `boot-file-name`, which would win over ours.",
    "Move that option to a pool or to the top level, or make `dhcp.boot_file` one file.",
)
_BY_CLIENT_ID = "Kea matches the clients of {subjects} by client identifier"
_LOSES_ADDRESS = "A node whose identifier changes as it installs loses its address."
_MATCH_BY_MAC = 'If no two clients share a MAC, add `"match-client-id": false` to that subnet in {path}.'
_OR_FORCE = "To add the reservations without it, set day0_force."
KEA_MATCHES_CLIENT_ID = Check(
    "dhcp.client_id",
    CheckClass.UNSAFE,
    f"{_BY_CLIENT_ID}. {_LOSES_ADDRESS}",
    f"{_MATCH_BY_MAC} To have that line added until the teardown, set day0_force.",
)
KEA_ASKED_TO_MATCH_CLIENT_ID = Check(
    "dhcp.client_id",
    CheckClass.UNSAFE,
    f"{_BY_CLIENT_ID}, as its configuration asks with `match-client-id`. {_LOSES_ADDRESS}",
    f"{_MATCH_BY_MAC} {_OR_FORCE}",
)
KEA_NEEDS_CLIENT_ID = Check(
    "dhcp.client_id",
    CheckClass.UNSAFE,
    f"{_BY_CLIENT_ID}, which {{mac}} relies on for several leases. {_LOSES_ADDRESS}",
    f"{_MATCH_BY_MAC} {_OR_FORCE}",
)
KEA_STILL_MATCHES_CLIENT_ID = Check(
    "dhcp.client_id", CheckClass.ADVICE, f"{_BY_CLIENT_ID}. {_LOSES_ADDRESS}", _MATCH_BY_MAC
)
