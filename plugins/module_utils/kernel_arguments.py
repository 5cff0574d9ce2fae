"""A node's fixed addresses, as the kernel arguments that CoreOS reads at its first boot."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from ipaddress import ip_network
from typing import Any

from .addresses import family, within


def subnet_of(address: str, subnets: Iterable[Mapping[str, Any]]) -> Mapping[str, Any] | None:
    return next((subnet for subnet in subnets if within(address, subnet["cidr"])), None)


def kernel_arguments(name: str, addresses: Iterable[str], mac: str | None, network: Mapping[str, Any]) -> str:
    """`network` has `subnets`, `nameservers` and `mtu`. The NIC is given by its MAC, so no name is guessed."""

    def bracketed(address: str | None) -> str:
        return f"[{address}]" if address and family(address) == 6 else address or ""

    words, name = [], name if len(name) <= 63 else name.partition(".")[0]
    for address in addresses:
        if subnet := subnet_of(address, network["subnets"]):
            cidr = ip_network(subnet["cidr"])
            size = cidr.netmask if cidr.version == 4 else cidr.prefixlen
            fields = [
                bracketed(address),
                "",
                bracketed(subnet["gateway"]),
                size,
                name,
                (mac or "").replace(":", "-"),
                "none",
            ]
            words.append("ip=" + ":".join(map(str, fields + ([network["mtu"]] if network["mtu"] else []))))
    return " ".join([*words, *(f"nameserver={bracketed(server)}" for server in network["nameservers"])])
