"""DNS records as the reconciler compares them: one item for each name and type."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from ipaddress import ip_address
from typing import Any, NamedTuple, TypeVar

from .._core.arguments import RecordArgument
from .._core.changes import UNKNOWN, AnyItem, UntypedItem
from .._core.dependencies import Dependency, of_record

KIND = "record"
Record = TypeVar("Record", bound=Mapping[str, Any])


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
        labels = 5 if name.endswith(".in-addr.arpa") else 18
        return ".".join(name.split(".")[-labels:])
    return cluster if is_under(name, cluster) else name.removeprefix("*.")


def grouped(records: Iterable[Record]) -> dict[Key, list[Record]]:
    groups: dict[Key, list[Record]] = {}
    for record in records:
        groups.setdefault(Key(plain_name(record["name"]), record["type"]), []).append(record)
    return groups


def record_item(
    key: Key,
    values: Iterable[str],
    ttl: int | None,
    *,
    handle: object = None,
    owned: bool = True,
    optional: bool = False,
) -> AnyItem:
    value = {"to": sorted({plain_value(key.type, value) for value in values}), "ttl": ttl}
    return UntypedItem(KIND, str(key), value, handle, owned, optional)


def dependencies_of(item: AnyItem) -> Iterable[Dependency]:
    """Return the dependencies that an item of `record_item` stands for, and none for any other item."""
    if item.kind != KIND:
        return ()
    name, record_type = item.name.split()
    return of_record(name, record_type, item.value["to"])


def wanted_records(records: Iterable[RecordArgument], ttl: int) -> Iterator[AnyItem]:
    """Each item's handle is its Key."""
    for key, group in grouped(records).items():
        values = [record["value"] for record in group if record["value"] is not None]
        if len(values) < len(group):
            yield UntypedItem(KIND, str(key), UNKNOWN, key)
        else:
            yield record_item(key, values, ttl, handle=key, optional=group[0]["optional"])


def foreign_records(
    found: Mapping[Key, Iterable[str]], wanted: Iterable[RecordArgument], ttl: int
) -> Iterator[AnyItem]:
    """Others' records that bear on the wanted ones. Their TTL is their own affair; a CNAME excludes all else."""
    types_at: dict[str, list[str]] = {}
    for key in found:
        types_at.setdefault(key.name, []).append(key.type)
    for key in grouped(wanted):
        if key in found:
            yield record_item(key, found[key], ttl, owned=False)
        elif others := [kind for kind in types_at.get(key.name, ()) if "CNAME" in (kind, key.type)]:
            yield UntypedItem(KIND, str(key), f"a {others[0]} record", owned=False)
