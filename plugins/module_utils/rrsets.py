"""DNS records as the reconciler compares them: one item for each name and type."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from ipaddress import ip_address
from typing import Any, NamedTuple

from .changes import UNKNOWN, Item
from .provider import Provider

KIND = "record"


class Key(NamedTuple):
    name: str
    type: str

    def __str__(self) -> str:
        return f"{self.name} {self.type}"


def plain_name(name: str) -> str:
    return name.lower().rstrip(".")


def plain_value(kind: str, value: str) -> str:
    """One spelling for each value, whichever way a server writes it."""
    if kind == "TXT":
        return value[1:-1].replace('" "', "") if value.startswith('"') else value
    with suppress(ValueError):
        return str(ip_address(value))
    return plain_name(value)


def zone_text(kind: str, value: str) -> str:
    """A value as a zone file has it."""
    if kind == "TXT":
        return " ".join(f'"{value[start : start + 255]}"' for start in range(0, len(value), 255))
    return value if kind in ("A", "AAAA") else value + "."


def is_under(name: str, zone: str) -> bool:
    return f".{name}".endswith(f".{zone}")


def closest_zone(name: str, zones: Iterable[str]) -> str | None:
    return max((zone for zone in zones if is_under(name, zone)), key=len, default=None)


def is_reverse(name: str) -> bool:
    return name.endswith((".in-addr.arpa", ".ip6.arpa"))


def natural_zone(name: str, cluster: str) -> str:
    """The zone to make for a name: the cluster's, a /24 or /64 in reverse, else one that holds nothing more."""
    if is_reverse(name):
        return ".".join(name.split(".")[-5 if name.endswith(".in-addr.arpa") else -18 :])
    return cluster if is_under(name, cluster) else name.removeprefix("*.")


def grouped(records: Iterable[Mapping[str, Any]]) -> dict[Key, list[Mapping[str, Any]]]:
    groups: dict[Key, list[Mapping[str, Any]]] = {}
    for record in records:
        groups.setdefault(Key(plain_name(record["name"]), record["type"]), []).append(record)
    return groups


def record_item(key: Key, values: Iterable[str], ttl: int | None, **more: Any) -> Item:
    return Item(KIND, str(key), {"to": sorted({plain_value(key.type, value) for value in values}), "ttl": ttl}, **more)


def wanted_records(provider: Provider) -> Iterator[Item]:
    """Each item's handle is its Key."""
    for key, records in grouped(provider.params["records"] if provider.present else ()).items():
        if any(record["value"] is None for record in records):
            yield Item(KIND, str(key), UNKNOWN, key)
        else:
            values, optional = (record["value"] for record in records), records[0]["optional"]
            yield record_item(key, values, provider.params["ttl"], handle=key, optional=optional)


def foreign_records(found: Mapping[Key, Iterable[str]], provider: Provider) -> Iterator[Item]:
    """Others' records that bear on the wanted ones. Their TTL is their own affair; a CNAME excludes all else."""
    types_at: dict[str, list[str]] = {}
    for key in found:
        types_at.setdefault(key.name, []).append(key.type)
    for key in grouped(provider.params["records"]):
        if key in found:
            yield record_item(key, found[key], provider.params["ttl"], owned=False)
        elif others := [kind for kind in types_at.get(key.name, ()) if "CNAME" in (kind, key.type)]:
            yield Item(KIND, str(key), f"a {others[0]} record", owned=False)
