"""The subnets that the clusters on one DHCP server have asked for."""

from __future__ import annotations

from collections.abc import Iterable

from ..._core.addresses import within
from ..entries import DhcpEntry

POOL_LEASE_SECONDS = 12 * 3600


def subnets_of(tenants: Iterable[DhcpEntry]) -> dict[str, list[str]]:
    """Each subnet once, however many clusters use it, with its pool if it has one."""
    pools: dict[str, list[str]] = {}
    for tenant in tenants:
        pool = tenant["pool"]
        for subnet in tenant["subnets"]:
            cidr = subnet["cidr"]
            pools.setdefault(cidr, [])
            if pool and not pools[cidr] and within(pool[0], cidr):
                pools[cidr] = pool
    return pools


def gateway_for(tenant: DhcpEntry, address: str) -> str | None:
    for subnet in tenant["subnets"]:
        if within(address, subnet["cidr"]):
            return subnet["gateway"]
    return None
