"""DNS names and records as the reconciler compares them: one item for each name and type."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from ipaddress import ip_address
from typing import Any, NamedTuple, TypedDict, TypeVar, Union

from .._core.changes import UNKNOWN, AnyItem, Item
from .._core.dependencies import Dependency, of_record
from .options import RecordArgument

ADDRESS_TYPES = ("A", "AAAA")
LONGEST_TXT_STRING = 255
RecordT = TypeVar("RecordT", bound=Mapping[str, Any])


class Key(NamedTuple):
    """The name and the type that identify a set of records."""

    name: str
    type: str

    def __str__(self) -> str:
        return f"{self.name} {self.type}"


class RecordSetValue(TypedDict):
    to: list[str]  # sorted, and spelled by `plain_value`
    ttl: int | None


class RecordSet(Item[Union[RecordSetValue, str], Key]):
    """All the records of one name and type. The value is text if it is UNKNOWN, or if a CNAME rules the type out."""

    kind = "record"

    @property
    def values(self) -> list[str]:
        """Return the records' values, or an empty list if they are not known."""
        return [] if isinstance(self.value, str) else self.value["to"]

    @property
    def ttl(self) -> int | None:
        return None if isinstance(self.value, str) else self.value["ttl"]


def plain_name(name: str) -> str:
    """Return a name in lower case and without a final dot."""
    return name.lower().rstrip(".")


def plain_value(record_type: str, value: str) -> str:
    """Return the one spelling that we use for a value, whichever way a server writes it."""
    if record_type == "TXT":
        return value[1:-1].replace('" "', "") if value.startswith('"') else value
    with suppress(ValueError):
        return str(ip_address(value))
    return plain_name(value)


def zone_text(record_type: str, value: str) -> str:
    """Return a value as a zone file has it."""
    if record_type == "TXT":
        starts = range(0, len(value), LONGEST_TXT_STRING)
        return " ".join(f'"{value[start : start + LONGEST_TXT_STRING]}"' for start in starts)
    return value if record_type in ADDRESS_TYPES else value + "."


def address_type(address: str) -> str:
    """Return the type of the record that holds this IP address."""
    return "AAAA" if ":" in address else "A"


def pointer_key(address: str) -> Key:
    """Return the usual name of an IP address's PTR record, with that type."""
    return Key(ip_address(address).reverse_pointer, "PTR")


def is_under(name: str, zone: str) -> bool:
    """Return True if the name is the zone's own, or lies below it."""
    return f".{name}".endswith(f".{zone}")


def parents(name: str) -> Iterator[str]:
    """Yield every name above this one, the closest first."""
    labels = name.split(".")
    for start in range(1, len(labels)):
        yield ".".join(labels[start:])


def closest_zone(name: str, zones: Iterable[str]) -> str | None:
    """Return the zone that holds the name, which is the longest one that it lies under."""
    return max((zone for zone in zones if is_under(name, zone)), key=len, default=None)


def is_reverse(name: str) -> bool:
    return name.endswith((".in-addr.arpa", ".ip6.arpa"))


def natural_zone(name: str, cluster: str) -> str:
    """Return the zone to create for a name: the cluster's, a reverse /24 or /64, or one for this name alone."""
    if is_reverse(name):
        label_count = 5 if name.endswith(".in-addr.arpa") else 18
        return ".".join(name.split(".")[-label_count:])
    return cluster if is_under(name, cluster) else name.removeprefix("*.")


def grouped(records: Iterable[RecordT]) -> dict[Key, list[RecordT]]:
    """Group records by their name and type."""
    groups: dict[Key, list[RecordT]] = {}
    for record in records:
        groups.setdefault(Key(plain_name(record["name"]), record["type"]), []).append(record)
    return groups


def known_values(group: Iterable[RecordArgument]) -> set[str]:
    """Return the values of these records, without those that the platform has not assigned yet."""
    return {plain_value(record["type"], record["value"]) for record in group if record["value"]}


def record_item(
    key: Key,
    values: Iterable[str],
    ttl: int | None,
    *,
    owned: bool = True,
    optional: bool = False,
) -> RecordSet:
    """Return the item for the records at one key."""
    value = RecordSetValue(to=sorted({plain_value(key.type, value) for value in values}), ttl=ttl)
    return RecordSet(str(key), value, key, owned=owned, optional=optional)


def dependencies_of(item: AnyItem) -> Iterable[Dependency]:
    """Return the dependencies that a record set stands for, and none for any other item."""
    if not isinstance(item, RecordSet):
        return ()
    name, record_type = item.name.split()[:2]
    return of_record(name, record_type, item.values)


def wanted_records(records: Iterable[RecordArgument], ttl: int) -> Iterator[RecordSet]:
    """Yield the desired item for each name and type. One with a value that is not known yet keeps what is there."""
    for key, group in grouped(records).items():
        values = [record["value"] for record in group if record["value"] is not None]
        if len(values) < len(group):
            yield RecordSet(str(key), UNKNOWN, key)
        else:
            yield record_item(key, values, ttl, optional=group[0]["optional"])


def unmanaged_records(
    found: Mapping[Key, Iterable[str]], wanted: Iterable[RecordArgument], ttl: int
) -> Iterator[RecordSet]:
    """Yield an item for each unmanaged record that is in the place of a wanted one.

    Each gets our `ttl`, so that another TTL is no conflict. A CNAME cannot share its name with any other type.
    """
    types_by_name: dict[str, list[str]] = {}
    for key in found:
        types_by_name.setdefault(key.name, []).append(key.type)
    for key in grouped(wanted):
        if key in found:
            yield record_item(key, found[key], ttl, owned=False)
            continue
        excluding = [other for other in types_by_name.get(key.name, ()) if "CNAME" in (other, key.type)]
        if excluding:
            yield RecordSet(str(key), f"a {excluding[0]} record", key, owned=False)
