"""Describes ISC's DHCP server on a services host."""

from __future__ import annotations

from collections.abc import Iterator

from ....module_utils._providers.isc import config as isc_text
from ..._model.plan import Plan
from .. import arguments, snippets
from ..arguments import DHCP_SERVER_KEYS
from ..spec import ModuleSpec, ProviderSpec


def snippet(plan: Plan) -> Iterator[str]:
    """Yield the lines of a file for a team that runs its own dhcpd."""
    state = snippets.dhcp_state(plan, 4)
    if state["reservations"]:
        yield f"# The reservations of {plan.cluster.domain}. Include this file at the top level of dhcpd.conf, and keep"
        yield "# its addresses out of every `range`."
        yield from snippets.nodes_left_out(plan)
        yield from isc_text.hosts(state)


PROVIDERS = (
    ProviderSpec(
        "dhcp",
        "isc",
        ModuleSpec("isc_reservations", arguments.dhcp_server, runs_on="service hosts"),
        summary="IPv4 reservations in ISC dhcpd on a Linux host, which is installed if it is missing",
        takes=DHCP_SERVER_KEYS,
        needs=("host",),
        hands_out_router=True,
        snippets={"dhcp.isc.conf": snippet},
    ),
)
