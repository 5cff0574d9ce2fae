"""Checks of the DHCP policy, which hosts, routers and NSX share, and of NSX's DHCP."""

from __future__ import annotations

from ..findings import Check, CheckClass

_REMOVE_RESERVATION = "Remove that reservation, or change the node in the description."

RESERVATION_CONFLICT = Check(
    "dhcp.conflict",
    CheckClass.ERROR,
    "The reservation for {subjects} conflicts with an existing one in {source}, which gives {addresses} to {mac}.",
    _REMOVE_RESERVATION,
)
DESCRIBED_RESERVATION_CONFLICT = Check(
    "dhcp.conflict",
    CheckClass.ERROR,
    "The reservation for {subjects} conflicts with an existing one in {source}, which gives {addresses} to {mac}"
    ' and is described as "{description}".',
    _REMOVE_RESERVATION,
)
ADDRESS_RESERVED = Check(
    "dhcp.conflict",
    CheckClass.ERROR,
    "The reservation for {subjects} conflicts with an existing one in {source}, which gives {addresses} to a client"
    " that is not identified by its MAC.",
    _REMOVE_RESERVATION,
)
DESCRIBED_ADDRESS_RESERVED = Check(
    "dhcp.conflict",
    CheckClass.ERROR,
    "The reservation for {subjects} conflicts with an existing one in {source}, which gives {addresses} to a client"
    ' that is not identified by its MAC, and is described as "{description}".',
    _REMOVE_RESERVATION,
)
MAC_RESERVED = Check(
    "dhcp.conflict",
    CheckClass.ERROR,
    "The reservation for {subjects} conflicts with an existing one in {source}, which has {mac} without a fixed"
    " address.",
    _REMOVE_RESERVATION,
)
ADDRESS_IN_POOL = Check(
    "dhcp.pool",
    CheckClass.ERROR,
    "The pool {pool} in {source} can give the IP {addresses:address|addresses} of {subjects} ({addresses}) to any"
    " client.",
    "Move the pool or the nodes' addresses, so that they do not overlap.",
)
IPV4_ONLY = Check(
    "dhcp.ipv6",
    CheckClass.ADVICE,
    "The DHCP server on {subjects} gets reservations for IPv4 only.",
    "Use the provider `dnsmasq` or `kea` for DHCPv6.",
)

# NSX

SEGMENT_NAME_NOT_UNIQUE = Check(
    "dhcp.segment",
    CheckClass.ERROR,
    "NSX has {count} segments with the name {subjects}.",
    "Give the id of one segment in `dhcp.segment`.",
)
NO_SEGMENT_FOR_ADDRESS = Check(
    "dhcp.segment",
    CheckClass.ERROR,
    "The {subjects:segment|segments} {subjects} {subjects:has|have} no subnet with NSX's DHCP for {address}.",
    "Set up DHCP on the segment, or name the right segment in that machine network's `network`.",
)
SEVERAL_SEGMENTS_FOR_ADDRESS = Check(
    "dhcp.segment",
    CheckClass.ERROR,
    "Each of the segments {subjects} serves {address}.",
    "Give the id of one segment in `dhcp.segment`.",
)
SEGMENT_HAS_OTHER_DNS_SERVERS = Check(
    "dhcp.nameservers",
    CheckClass.ADVICE,
    "The segment {subjects} hands out the DNS servers [{given}], and the description has [{wanted}].",
    "Correct the segment, or `networks.nameservers`.",
)
