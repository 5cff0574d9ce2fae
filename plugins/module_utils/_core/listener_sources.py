"""Reports that a load balancer is about to close a listener to some of its users."""

from __future__ import annotations

from collections.abc import Sequence

from .addresses import ANYWHERE, not_covered
from .checks import listeners
from .extra_flows import format_extra_flow
from .provider import Provider

PURPOSES = {80: "ingress", 443: "ingress", 9345: "joining nodes", 22623: "Ignition"}
JOINING_PORTS = (9345, 22623)


def report_closed_sources(
    provider: Provider, addresses: Sequence[str], port: int, before: Sequence[str], after: Sequence[str]
) -> None:
    """Report a disruption if a listener that allows the ranges in `before` will allow less than that."""
    closed = not_covered(before, after)
    if not closed:
        return
    fields: dict[str, object] = {"port": port, "purpose": PURPOSES.get(port, "the API"), "allowed": after}
    was_public = not set(closed).isdisjoint(ANYWHERE)
    if not was_public:
        fields["closed"] = closed
    if port in JOINING_PORTS:
        check = listeners.JOINING_PORT_CLOSES_TO_ANYONE if was_public else listeners.JOINING_PORT_CLOSES_TO_RANGES
        fields["flow"] = format_extra_flow("tcp", port, closed, "load_balancer")
    else:
        check = listeners.CLIENT_PORT_CLOSES_TO_ANYONE if was_public else listeners.CLIENT_PORT_CLOSES_TO_RANGES
        fields["quoted_ranges"] = [f'"{cidr}"' for cidr in closed]
    provider.report_disruption(check.about(addresses, section=provider.section, **fields))


def announce_closed_sources(provider: Provider, port: int, before: Sequence[str], after: Sequence[str]) -> None:
    """Name the ranges that lose a listener because the description no longer lists them."""
    closed = not_covered(before, after)
    if closed:
        provider.report(listeners.SOURCES_REMOVED.about(f"tcp/{port}", closed=closed))
