"""What the routers' Unbound resolvers have in common: host overrides, which bring their own PTR."""

from __future__ import annotations

from collections.abc import Iterable
from ipaddress import ip_address
from typing import NamedTuple

from ..arguments import RecordArgument
from ..findings import listed
from ..provider import Provider
from ..rrsets import is_under, plain_name

OVERRIDE = "host override"


class Host(NamedTuple):
    name: str
    address: str
    has_pointer: bool


def hosts_in(provider: Provider, records: list[RecordArgument], foreign: Iterable[tuple[str, str]]) -> list[Host]:
    """The address records to make. `foreign` gives the name and address of others' overrides that answer in reverse."""
    pointers = {record["name"]: record for record in records if record["type"] == "PTR"}
    taken = {str(ip_address(address)): name for name, address in reversed(list(foreign))}
    found = []
    for record in records:
        if record["type"] not in ("A", "AAAA") or not record["value"]:
            continue
        name, address = plain_name(record["name"]), ip_address(record["value"])
        pointer, holder = pointers.get(address.reverse_pointer), taken.get(str(address), name)
        if pointer is None or plain_name(pointer["value"] or "") != name:
            found.append(Host(name, str(address), has_pointer=False))
            continue
        if holder != name and not pointer["optional"]:
            message = f"the override {holder} has {address} too, and may take its PTR"
            provider.fault("conflict", name, message, "remove that override, or change the node")
        found.append(Host(name, str(address), has_pointer=holder == name))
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


def other_types(records: list[RecordArgument]) -> list[RecordArgument]:
    return [record for record in records if record["type"] not in ("A", "AAAA", "PTR")]
