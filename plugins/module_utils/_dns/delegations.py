"""Names that a zone hands on: by NS records to other servers, or by aliases in the place of PTRs (RFC 2317)."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple, Optional

from .._core.arguments import RecordArgument, RecordsArguments, texts
from .._core.changes import AnyItem
from .._core.findings import Finding, fault_if, format_list
from .._host import system
from .lookup import MOST_HOPS
from .rrsets import Key, is_reverse, plain_name
from .upstream import Upstream

RESOLVERS = {"resolvers": texts()}
Aliases = Mapping[str, Optional[str]]  # by name: its target, or None if it is surely no alias


class ZoneRecordsArguments(RecordsArguments):
    resolvers: list[str]


class Unserved(NamedTuple):
    """Why a server would not answer for a name, whatever was written to it."""

    zone: str
    cause: str  # the names follow it
    fix: str


def parents(name: str) -> Iterator[str]:
    """The closest first."""
    while name := name.partition(".")[2]:
        yield name


def delegated(zone: str, servers: Iterable[str]) -> Unserved:
    cause = f"it is delegated to {format_list(sorted(map(plain_name, servers)))}, so this server does not answer for"
    return Unserved(zone, cause, f"publish on the server that has the zone {zone}, or remove its NS records")


def delegation_of(name: str, zone: str, servers_at: Callable[[str], Sequence[str]]) -> Unserved | None:
    """Of several between the zone's top and the name, the highest counts."""
    below_the_top = [at for at in (name, *parents(name)) if len(at) > len(zone)]
    return next((delegated(at, servers) for at in reversed(below_the_top) if (servers := servers_at(at))), None)


def target_without_zone(name: str) -> Unserved:
    zone = name.partition(".")[2]
    cause = "the usual PTR names are aliases into it, and the server has no zone for"
    return Unserved(zone, cause, f"publish on the server that has the zone {zone}, or create it here")


def unserved_findings(unserved: Iterable[tuple[AnyItem, Unserved]]) -> Iterator[Finding]:
    """One for each cause. Each item's handle is its Key."""
    by_cause: dict[Unserved, list[AnyItem]] = {}
    for item, why in unserved:
        by_cause.setdefault(why, []).append(item)
    for why, items in by_cause.items():
        message = f"{why.cause} {format_list(dict.fromkeys(item.handle.name for item in items))}"
        are_pointers = all(item.handle.type == "PTR" for item in items)
        fix = f"{why.fix}; or leave the PTRs to its owner with `dns.reverse: false`" if are_pointers else why.fix
        yield fault_if(not all(item.optional for item in items), "dns.zone", why.zone, message, fix)


class Pointers:
    """Finds where each PTR belongs: at its usual name, or at the end of the aliases that start there."""

    def __init__(self, ask_server: Callable[[list[str]], Aliases], resolvers: Sequence[str], ours: Iterable[Key]):
        """`ask_server` leaves out the names that the server cannot speak for."""
        self._ask_server, self._resolvers = ask_server, resolvers
        self._ours = set(ours)
        self.targets: set[str] = set()

    def placed(self, records: Sequence[RecordArgument]) -> list[RecordArgument]:
        usual = [plain_name(record["name"]) for record in records if record["type"] == "PTR" and record["value"]]
        places = {name: name for name in usual if is_reverse(name)}
        unasked = list(places)
        for __ in range(MOST_HOPS):
            if not (aliases := self._aliases(unasked)):
                break
            places = {name: aliases.get(place, place) for name, place in places.items()}
            unasked = list(aliases.values())
        moved = {name: place for name, place in places.items() if name != place}
        self.targets = set(moved.values())
        return [
            {**record, "name": moved.get(plain_name(record["name"]), record["name"])}
            if record["type"] == "PTR"
            else record
            for record in records
        ]

    def _aliases(self, names: list[str]) -> dict[str, str]:
        names = [name for name in names if Key(name, "CNAME") not in self._ours]  # those make way for the PTR
        known = dict(self._ask_server(names))
        for resolver in dict.fromkeys((*self._resolvers, *system.resolvers())):
            known |= _ask_resolver(resolver, [name for name in names if name not in known])
        known = {**self._followed_before(), **known}
        return {name: target for name in names if (target := known.get(name))}

    def _followed_before(self) -> Aliases:
        """So that a PTR stays where it is while no resolver answers. A target has one label more than its alias."""
        targets = (key.name.split(".") for key in self._ours if key.type == "PTR")
        return {".".join([labels[0], *labels[2:]]): ".".join(labels) for labels in targets if len(labels) == 7}


def _ask_resolver(resolver: str, names: list[str]) -> Aliases:
    upstream, keys = Upstream(resolver), [Key(name, "CNAME") for name in names]
    found = upstream.records(keys)
    return {key.name: min(found[key]) if key in found else None for key in keys if upstream.knows(key)}
