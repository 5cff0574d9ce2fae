"""ISC's DHCP server on a services host."""

from __future__ import annotations

from .. import arguments
from ..arguments import DHCP_SERVER_KEYS
from ..descriptor import Descriptor, Module

PROVIDERS = (
    Descriptor(
        "dhcp",
        "isc",
        Module("isc_reservations", arguments.dhcp_server, runs_on="service hosts"),
        takes=DHCP_SERVER_KEYS,
        needs=("host",),
        hands_out_router=True,
    ),
)
