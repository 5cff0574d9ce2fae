"""What every load balancer reports before it takes a listener away from some of its users."""

from __future__ import annotations

from collections.abc import Sequence

from .addresses import ANYWHERE, not_covered
from .findings import format_list
from .provider import Provider

PURPOSES = {80: "ingress", 443: "ingress", 9345: "joining nodes", 22623: "Ignition"}
JOINING_PORTS = (9345, 22623)


def report_closed_sources(
    provider: Provider, addresses: Sequence[str], port: int, before: Sequence[str], after: Sequence[str]
) -> None:
    """Report a disruption if a listener that allows the ranges in `before` will allow less than that."""
    if not (closed := not_covered(before, after)):
        return
    who = "anyone" if set(closed) & set(ANYWHERE) else f"all of {format_list(closed)}"
    message = (
        f"The load balancer allows {who} on tcp/{port} ({PURPOSES.get(port, 'the API')}),"
        f" and this run would allow only {format_list(after)}"
    )
    ranges = ", ".join(f'"{cidr}"' for cidr in closed)
    if port in JOINING_PORTS:
        flow = f"{{protocol: tcp, ports: {port}, sources: [{ranges}], destinations: [load_balancer]}}"
        fix = f"to keep it open, add `{flow}` to `extra_flows`; to close it, list every node and set day0_force once"
    else:
        fix = (
            f"to keep it open, add {ranges} to `networks.clients`;"
            " to close it, list its users there and set day0_force once"
        )
    provider.report_disruption("closes", f"{format_list(addresses)} tcp/{port}", message, fix)


def announce_closed_sources(provider: Provider, port: int, before: Sequence[str], after: Sequence[str]) -> None:
    """Name the ranges that lose a listener because the description no longer lists them."""
    closed = not_covered(before, after)
    if closed:
        message = f"The load balancer allows {format_list(closed)} now, and this run closes the port to them"
        provider.announce_closing(f"tcp/{port}", message, "to keep it open, add them to `networks.clients`")
