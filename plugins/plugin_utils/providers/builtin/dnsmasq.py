"""dnsmasq on a services host, for DHCP and for DNS."""

from __future__ import annotations

from .. import arguments
from ..arguments import DHCP_SERVER_KEYS, RESOLVER_KEYS
from ..descriptor import Descriptor, Module

PROVIDERS = (
    Descriptor(
        "dhcp",
        "dnsmasq",
        Module("dnsmasq_reservations", arguments.dhcp, runs_on="service hosts"),
        takes=DHCP_SERVER_KEYS,
        needs=("host",),
        hands_out_router=True,
    ),
    Descriptor(
        "dns",
        "dnsmasq",
        Module("dnsmasq_records", arguments.resolver, runs_on="service hosts"),
        takes=RESOLVER_KEYS,
        needs=("host",),
    ),
)
