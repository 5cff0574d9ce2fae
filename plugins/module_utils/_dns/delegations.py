"""Names that a zone hands on: by NS records to other servers, or by aliases in the place of PTRs (RFC 2317)."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple, Optional

from .._core.changes import Item
from .._core.checks import dns
from .._core.findings import Check, Finding
from . import lookup
from .options import RecordArgument
from .rrsets import Key, is_reverse, parents, plain_name
from .upstream import Upstream

CLASSLESS_POINTER_LABELS = 7  # as in 10.0/26.0.0.10.in-addr.arpa
Aliases = Mapping[str, Optional[str]]  # by name: its target, or None if it is surely no alias


class UnservedZone(NamedTuple):
    """The reason why a server would not answer for a name, whatever is written to it.

    Both checks have the zone as their subject and the field `names`. They have the field `servers` if it is given.
    """

    zone: str
    error: Check
    advice: Check  # reported in place of the error if all the records are optional, or are requested
    servers: tuple[str, ...] = ()
    is_unreadable: bool = False  # the server may have the zone, and records of ours in it


def missing_zone(zone: str) -> UnservedZone:
    return UnservedZone(zone, dns.ZONE_MISSING, dns.OPTIONAL_ZONE_MISSING)


def target_without_zone(name: str) -> UnservedZone:
    """Return the reason for a PTR whose usual name is an alias into a zone that the server does not have."""
    return UnservedZone(name.partition(".")[2], dns.ALIAS_ZONE_MISSING, dns.OPTIONAL_ALIAS_ZONE_MISSING)


def delegated(zone: str, servers: Iterable[str]) -> UnservedZone:
    """Return the reason for a name in a zone that is delegated to these servers."""
    return UnservedZone(zone, dns.ZONE_DELEGATED, dns.OPTIONAL_ZONE_DELEGATED, tuple(sorted(map(plain_name, servers))))


def delegation_of(name: str, zone: str, servers_at: Callable[[str], Sequence[str]]) -> UnservedZone | None:
    """Return the highest delegation between the top of the zone and the name. `servers_at` gives NS records."""
    below_the_top = [candidate for candidate in (name, *parents(name)) if len(candidate) > len(zone)]
    for candidate in reversed(below_the_top):
        servers = servers_at(candidate)
        if servers:
            return delegated(candidate, servers)
    return None


def unserved_findings(
    unserved: Iterable[tuple[Item[object, Key], UnservedZone]], requested: Collection[Key] = ()
) -> Iterator[Finding]:
    """Yield a finding for each zone and reason. It is an error unless each of its records is optional or requested."""
    items_by_reason: dict[UnservedZone, list[Item[object, Key]]] = {}
    for item, reason in unserved:
        items_by_reason.setdefault(reason, []).append(item)
    for reason, items in items_by_reason.items():
        check = reason.advice if all(item.optional or item.handle in requested for item in items) else reason.error
        names = list(dict.fromkeys(item.require_handle().name for item in items))
        if reason.servers:
            yield check.about(reason.zone, names=names, servers=reason.servers)
        else:
            yield check.about(reason.zone, names=names)


class Pointers:
    """Finds where each PTR belongs: at its usual name, or at the end of the aliases that start there.

    `ask_server` looks up aliases on the provider's own server, and leaves out the names for which that server has no
    zone. Those are looked up through `resolvers`, and then through this machine's own resolvers.
    """

    def __init__(self, ask_server: Callable[[list[str]], Aliases], resolvers: Sequence[str], ours: Iterable[Key]):
        self._ask_server = ask_server
        self._resolvers = resolvers
        self._ours = set(ours)
        self.targets: set[str] = set()  # the names to which `placed` has moved a PTR

    def placed(self, records: Sequence[RecordArgument]) -> list[RecordArgument]:
        """Return the records, with each PTR renamed to the place where it belongs."""
        usual_names = [plain_name(record["name"]) for record in records if record["type"] == "PTR" and record["value"]]
        moved = self._follow_aliases([name for name in usual_names if is_reverse(name)])
        self.targets = set(moved.values())
        placed = []
        for record in records:
            copy = record.copy()
            if record["type"] == "PTR":
                copy["name"] = moved.get(plain_name(record["name"]), record["name"])
            placed.append(copy)
        return placed

    def _follow_aliases(self, names: list[str]) -> dict[str, str]:
        """Return the end of the chain for each name that is an alias."""
        places = {name: name for name in names}
        to_look_up = list(places)
        for __ in range(lookup.MOST_HOPS):
            aliases = self._aliases(to_look_up)
            if not aliases:
                break
            places = {name: aliases.get(place, place) for name, place in places.items()}
            to_look_up = list(aliases.values())
        return {name: place for name, place in places.items() if name != place}

    def _aliases(self, names: list[str]) -> dict[str, str]:
        names = [name for name in names if Key(name, "CNAME") not in self._ours]  # our own alias makes way for the PTR
        known = dict(self._ask_server(names))
        for resolver in dict.fromkeys((*self._resolvers, *lookup.system_resolvers())):
            known |= _ask_resolver(resolver, [name for name in names if name not in known])
        known = {**self._followed_before(), **known}
        aliases = {name: known.get(name) for name in names}
        return {name: target for name, target in aliases.items() if target}

    def _followed_before(self) -> Aliases:
        """Return the aliases that our existing PTRs imply, so that they stay in place while no resolver answers."""
        aliases = {}
        for key in self._ours:
            labels = key.name.split(".")
            if key.type == "PTR" and len(labels) == CLASSLESS_POINTER_LABELS:
                aliases[".".join([labels[0], *labels[2:]])] = key.name  # the alias lacks the second label
        return aliases


def _ask_resolver(resolver: str, names: list[str]) -> Aliases:
    """Look up aliases, and leave out the names about which the resolver is not certain."""
    upstream = Upstream(resolver)
    keys = [Key(name, "CNAME") for name in names]
    found = upstream.records(keys)
    aliases = {}
    for key in keys:
        if upstream.knows(key):
            aliases[key.name] = min(found[key]) if key in found else None
    return aliases
