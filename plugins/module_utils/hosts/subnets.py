"""The subnets that the clusters on one DHCP server have asked for."""

from __future__ import annotations

from collections.abc import Iterable

from ..addresses import within
from .ledger import Entry

POOL_LEASE_SECONDS = 12 * 3600


def subnets_of(tenants: Iterable[Entry]) -> dict[str, list[str]]:
    """Each subnet once, however many clusters use it, with its pool if it has one."""
    pools: dict[str, list[str]] = {}
    for tenant in tenants:
        for cidr in (subnet["cidr"] for subnet in tenant["subnets"]):
            pools[cidr] = pools.get(cidr) or (
                tenant["pool"] if tenant["pool"] and within(tenant["pool"][0], cidr) else []
            )
    return pools


def gateway_for(tenant: Entry, address: str) -> str | None:
    return next((subnet["gateway"] for subnet in tenant["subnets"] if within(address, subnet["cidr"])), None)
