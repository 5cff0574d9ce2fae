"""What OPNsense's two resolvers have in common: a row for each name and address, which brings a PTR."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from typing import ClassVar, NamedTuple

from ..._core import dependencies
from ..._core.arguments import RecordsArguments
from ..._core.changes import AnyItem
from ..._core.dependencies import Dependency
from .._router.records import Host
from .provider import Server
from .rows import Row

# What follows the mark in a row's description. A wildcard answers for its domain too, and never in reverse.
PLAIN, POINTER, AS_WILDCARD = "", "ptr", "no-ptr"


class Entry(NamedTuple):
    """An address record on the router."""

    name: str
    address: str
    description: str
    adds_pointer: bool


class Resolver(Server):
    params: RecordsArguments
    kind: ClassVar[str]  # of its items
    is_enabled: bool
    port: str
    entries: list[Entry]  # everyone's that are in force
    aliases: list[str]
    other_names: list[str]  # with records of other types

    def can_omit_pointers(self) -> bool:
        return False

    def row_for(self, name: str, address: str, note: str) -> Row:
        raise NotImplementedError

    def item_for(self, row: Row, name: str, address: str, note: str) -> AnyItem:
        raise NotImplementedError

    def dependencies(self, item: AnyItem) -> Iterator[Dependency]:
        if item.kind == self.kind:
            name, address = item.name.split()[:2]
            yield from dependencies.of_host(name, address, has_pointer=item.value["ptr"])

    def aliases_on(self, row: Row) -> list[str]:
        """Those that would go with it."""
        raise NotImplementedError

    def neighbours(self) -> list[Entry]:
        """Others' names that it answers for without a row of its own."""
        return []

    def check(self, hosts: list[Host], theirs: Collection[str]) -> None:
        """Adds the findings that are special to this server."""

    def ours(self, row: Row, name: str, address: str, description: str) -> Iterator[AnyItem]:
        """The item for a stored row, if it is one of this cluster's records."""
        if self.marker.note_in(description) is not None and AS_WILDCARD in description.split():
            name = name.removeprefix("*.")
        note = self.router.note_in(description, name)
        if note is not None and note in (PLAIN, POINTER, AS_WILDCARD):
            yield self.item_for(row, name, address, note)


def name_fields(name: str, note: str) -> tuple[str, str]:
    """A row's host and domain."""
    host, __, domain = name.partition(".")
    return ("*", name) if note == AS_WILDCARD else (host, domain)
