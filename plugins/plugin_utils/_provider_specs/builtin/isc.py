"""ISC's DHCP server on a services host."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from ....module_utils._providers.isc import config as isc_text
from .. import arguments, snippets
from ..arguments import DHCP_SERVER_KEYS
from ..spec import Module, ProviderSpec

if TYPE_CHECKING:
    from ..._plan.model import Plan


def snippet(plan: Plan) -> Iterator[str]:
    if (entry := snippets.dhcp_entry(plan, 4))["reservations"]:
        yield f"# The reservations of {plan.cluster.domain}. Include this file at the top level of dhcpd.conf, and keep"
        yield "# its addresses out of every `range`."
        yield from snippets.nodes_left_out(plan)
        yield from isc_text.hosts(entry)


PROVIDERS = (
    ProviderSpec(
        "dhcp",
        "isc",
        Module("isc_reservations", arguments.dhcp_server, runs_on="service hosts"),
        takes=DHCP_SERVER_KEYS,
        needs=("host",),
        hands_out_router=True,
        snippets={"dhcp.isc.conf": snippet},
    ),
)
