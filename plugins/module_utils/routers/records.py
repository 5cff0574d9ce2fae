"""What the routers' Unbound resolvers have in common: host overrides, which bring their own PTR."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from ipaddress import ip_address
from typing import Any, NamedTuple

from ..findings import listed
from ..provider import Provider
from ..rrsets import is_under, plain_name

OVERRIDE = "host override"


class Host(NamedTuple):
    name: str
    address: str
    has_pointer: bool


def hosts_in(provider: Provider, foreign: Iterable[tuple[str, str]]) -> list[Host]:
    """The address records to make. `foreign` gives the name and address of others' overrides that answer in reverse."""
    records = provider.params["records"] if provider.present else []
    pointers = {record["name"]: record for record in records if record["type"] == "PTR"}
    taken = {str(ip_address(address)): name for name, address in reversed(list(foreign))}
    found = []
    for record in (record for record in records if record["type"] in ("A", "AAAA") and record["value"]):
        name, address = plain_name(record["name"]), ip_address(record["value"])
        pointer = pointers.get(address.reverse_pointer, {})
        owns_pointer, holder = plain_name(pointer.get("value") or "") == name, taken.get(str(address), name)
        if owns_pointer and holder != name and not pointer["optional"]:
            message = f"the override {holder} has {address} too, and may take its PTR"
            provider.fault("conflict", name, message, "remove that override, or change the node")
        found.append(Host(name, str(address), owns_pointer and holder == name))
    return found


def require_nothing_below_wildcards(provider: Provider, hosts: Iterable[Host], names: Iterable[str]) -> None:
    """Unbound does not start with a name below a redirect zone."""
    zones = [host.name[2:] for host in hosts if host.name.startswith("*.")]
    if below := [name for name in names for zone in zones if is_under(name, zone) and name != f"*.{zone}"]:
        provider.fault(
            "conflict", listed(below), "an override under a wildcard stops Unbound from starting", "remove it"
        )


def full_name(host: str, domain: str) -> str:
    return plain_name(f"{host}.{domain}".lstrip("."))


def other_types(provider: Provider) -> list[Mapping[str, Any]]:
    records = provider.params["records"] if provider.present else []
    return [record for record in records if record["type"] not in ("A", "AAAA", "PTR")]
