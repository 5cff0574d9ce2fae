"""A Kea that serves others: what it declares, and what would keep our reservations from working in it."""

from __future__ import annotations

from collections import ChainMap
from collections.abc import Iterator, Mapping
from ipaddress import ip_address, ip_network
from typing import Any, NamedTuple

from ..._core.addresses import as_address, as_mac, between, within
from ..._core.findings import Finding, fault, format_list, warning
from ..._host.dhcp.server import ForeignReservation
from .config import KeaObject, values_in

EXTERNAL = "or add the reservations yourself and use `external`"
IN_SUBNET = "reservations-in-subnet"
GUARDS = ("client-class", "client-classes")  # of a subnet or a shared network; the second from Kea 2.7.5


class Subnet(NamedTuple):
    cidr: str
    declaration: KeaObject
    settings: ChainMap[str, Any]  # with what it inherits

    @property
    def path(self) -> str:
        return self.declaration.opening.path

    @property
    def sets_boot_file(self) -> bool:
        """As option 67, which wins over a class's. The server's own does not."""
        *inner, server = self.settings.maps
        options = (option for level in inner if level is not server for option in level.get("option-data", ()))
        return any(option.get("name") == "boot-file-name" or option.get("code") == 67 for option in options)

    def is_in_a_pool(self, address: str) -> bool:
        spans = (pool["pool"].replace(" ", "") for pool in self.declaration.get("pools", ()))
        return any(within(address, span) if "/" in span else between(address, *span.split("-")) for span in spans)


class Site:
    """Of one address family. It is false unless it serves anything; the package's sample listens nowhere."""

    def __init__(self, path: str, version: int) -> None:
        self.path, self.key = path, f"subnet{version}"
        try:
            top: KeaObject = next(iter(values_in(path)), KeaObject())
            self.server: KeaObject = top.get(f"Dhcp{version}", KeaObject())
            self.is_readable = True
        except (ValueError, AttributeError):
            self.server, self.is_readable = KeaObject(), False

    def __bool__(self) -> bool:
        return bool(self.interfaces) or not self.is_readable

    @property
    def interfaces(self) -> set[str]:
        return {name.partition("/")[0] for name in self.server.get("interfaces-config", {}).get("interfaces", ())}

    @property
    def subnets(self) -> Iterator[Subnet]:
        for parent in (self.server, *self.server.get("shared-networks", ())) if self else ():
            for declared in parent.get(self.key, ()):
                cidr = str(ip_network(declared["subnet"].replace(" ", ""), strict=False))
                yield Subnet(cidr, declared, ChainMap(declared, parent, self.server))

    def subnet(self, cidr: str) -> Subnet | None:
        return next((subnet for subnet in self.subnets if subnet.cidr == cidr), None)

    def reservations(self, cidr: str) -> Iterator[ForeignReservation]:
        """Those that hold in this subnet."""
        subnet = self.subnet(cidr)
        for holder in (self.server, *([subnet.declaration] if subnet else [])) if self else ():
            for host in holder.get("reservations", ()):
                mac = as_mac(host.get("hw-address", "")) or ""
                for address in host.get("ip-addresses") or [host.get("ip-address", "")]:
                    yield ForeignReservation(mac, as_address(address) or "", host.opening.path)

    def obstacles(self, cidr: str, addresses: list[str], pool: list[str]) -> Iterator[Finding]:
        """To these reservations, and this pool, in this subnet."""
        overlapping = [subnet for subnet in self.subnets if ip_network(subnet.cidr).overlaps(ip_network(cidr))]
        subnet = self.subnet(cidr)
        if overlapping and (not subnet or len(overlapping) > 1):
            message = f"{overlapping[0].path} declares {format_list(found.cidr for found in overlapping)} in its place"
            yield fault("dhcp.conflict", cidr, message, f"make `networks.machine` and that subnet agree, {EXTERNAL}")
            return
        if "hw-address" not in self.server.get("host-reservation-identifiers", ["hw-address"]):
            message = f"Kea would ignore reservations by MAC, because of `host-reservation-identifiers` in {self.path}"
            yield fault("dhcp.conflict", cidr, message, "add `hw-address` to that list")
        if not subnet:
            return
        settings = subnet.settings
        if ignores_subnets_reservations(settings):
            message = "Kea is set to ignore the reservations within this subnet"
            yield fault("dhcp.conflict", cidr, message, f'set `"{IN_SUBNET}": true` on it in {subnet.path}, {EXTERNAL}')
        if pool:
            yield fault("dhcp.conflict", cidr, f"{subnet.path} already declares this subnet", "remove `dhcp.pool`")
        is_unguarded = settings.get("reservations-out-of-pool") or settings.get("reservation-mode") == "out-of-pool"
        if is_unguarded and (inside := sorted(filter(subnet.is_in_a_pool, addresses), key=ip_address)):
            message = f"{subnet.path} has them in a pool, and tells Kea that no reservation is"
            yield fault("dhcp.pool", format_list(inside), message, "move that pool clear of the nodes")
        guards = (level.get(key) for level in subnet.settings.maps if level is not self.server for key in GUARDS)
        if guard := next(filter(None, guards), None):
            names = guard if isinstance(guard, str) else format_list(guard)
            message = f"{subnet.path} serves this subnet only to the class {names}"
            yield warning("dhcp.class", cidr, message, "see that the nodes are in that class")


def ignores_subnets_reservations(settings: Mapping[str, Any]) -> bool:
    return settings.get(IN_SUBNET) is False or settings.get("reservation-mode") in ("global", "disabled", "off")
