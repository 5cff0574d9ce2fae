"""Describes Kea on a services host."""

from __future__ import annotations

import json
from collections.abc import Iterator
from functools import partial

from ....module_utils._providers.kea import objects as kea_objects
from ..._model.plan import Plan
from .. import arguments, snippets
from ..arguments import DHCP_SERVER_KEYS
from ..spec import ModuleSpec, ProviderSpec


def snippet(version: int, plan: Plan) -> Iterator[str]:
    """Yield the lines of a file for a team that runs its own Kea, for one IP version."""
    state = snippets.dhcp_state(plan, version)
    if not state["reservations"]:
        return
    server = {f"subnet{version}": [kea_objects.subnet(subnet["cidr"], [], [state], []) for subnet in state["subnets"]]}
    if state["boot_files"] and version == 4:
        server["client-classes"] = list(kea_objects.classes([state]))
    yield f"# The reservations of {plan.cluster.domain}. Add each list to the one of that name in your configuration."
    yield "# For a subnet that you have already, take its `reservations` and any `match-client-id`."
    yield from snippets.nodes_left_out(plan)
    yield json.dumps({f"Dhcp{version}": server}, indent=2)


PROVIDERS = (
    ProviderSpec(
        "dhcp",
        "kea",
        ModuleSpec("kea_reservations", arguments.dhcp_server, runs_on="service hosts"),
        summary="Reservations in Kea on a Linux host, which is installed if it is missing",
        takes=DHCP_SERVER_KEYS,
        needs=("host",),
        hands_out_router=True,
        snippets={"dhcp.kea4.conf": partial(snippet, 4), "dhcp.kea6.conf": partial(snippet, 6)},
    ),
)
