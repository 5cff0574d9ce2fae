"""Checks that any load balancer reports before it closes a listener to some of its users."""

from __future__ import annotations

from ..findings import Check, CheckClass

_ALLOWS_ANYONE = (
    "The load balancer at {subjects} allows anyone on tcp/{port} ({purpose}), and this run would allow only {allowed}."
)
_ALLOWS_RANGES = (
    "The load balancer at {subjects} allows all of {closed} on tcp/{port} ({purpose}), "
    "and this run would allow only {allowed}."
)
_FIX_FOR_NODES = "To keep it open, add `{flow}` to `extra_flows`. To close it, list every node and set day0_force once."
_FIX_FOR_CLIENTS = (
    "To keep it open, add {quoted_ranges:all} to `networks.clients`. "
    "To close it, list its users there and set day0_force once."
)

JOINING_PORT_CLOSES_TO_ANYONE = Check("{section}.closes", CheckClass.UNSAFE, _ALLOWS_ANYONE, _FIX_FOR_NODES)
JOINING_PORT_CLOSES_TO_RANGES = Check("{section}.closes", CheckClass.UNSAFE, _ALLOWS_RANGES, _FIX_FOR_NODES)
CLIENT_PORT_CLOSES_TO_ANYONE = Check("{section}.closes", CheckClass.UNSAFE, _ALLOWS_ANYONE, _FIX_FOR_CLIENTS)
CLIENT_PORT_CLOSES_TO_RANGES = Check("{section}.closes", CheckClass.UNSAFE, _ALLOWS_RANGES, _FIX_FOR_CLIENTS)
SOURCES_REMOVED = Check(
    "security_groups.closes",
    CheckClass.ADVICE,
    "The load balancer allows {closed} now, and this run closes {subjects} to them.",
    "To keep the access, add those ranges to `networks.clients`.",
)
