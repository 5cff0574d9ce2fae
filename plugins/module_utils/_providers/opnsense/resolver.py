"""The base class of OPNsense's two resolvers, which have a row for each name and address."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Collection, Iterator
from typing import ClassVar, Union

from ..._core import dependencies
from ..._core.changes import AnyItem
from ..._core.dependencies import Dependency
from ..._dns.options import RecordsArguments
from .._router.records import ExistingHost, WantedHost
from .provider import OpnSenseService
from .rows import OpnSenseRow, RowItem

# The notes that follow the ownership marker in a row's description. These are stored text.
PLAIN = ""
WITH_POINTER = "ptr"
AS_WILDCARD = "no-ptr"  # stored as `*.<name>`, which answers for the name too, and never in reverse

HostValue = dict[str, Union[str, bool]]  # `ptr`, and the fields of the row that are compared


class OpnSenseHost(RowItem[HostValue]):
    """An address record, named `<name> <address>`."""

    @property
    def host(self) -> WantedHost:
        name, address = self.name.split()[:2]
        return WantedHost(name, address, has_pointer=bool(self.value["ptr"]))


class OpnSenseResolver(OpnSenseService):
    """Unbound or dnsmasq. The provider decides which hosts to make, and the resolver turns them into its rows."""

    params: RecordsArguments
    item_type: ClassVar[type[OpnSenseHost]]
    is_enabled: bool
    port: str
    hosts: list[ExistingHost]  # those that are enabled, ours and the unmanaged ones
    aliases: list[str]
    other_names: list[str]  # those with records of other types

    @abstractmethod
    def row_for(self, name: str, address: str, note: str) -> OpnSenseRow:
        """Return the row to store for an address record."""

    @abstractmethod
    def compared_fields(self, row: OpnSenseRow) -> HostValue:
        """Return the settings of a row that must be as we wrote them, apart from its name and its address."""

    @abstractmethod
    def aliases_on(self, row: OpnSenseRow) -> list[str]:
        """Return the aliases that would be deleted with this row."""

    @abstractmethod
    def check(self, hosts: list[WantedHost], unmanaged_names: Collection[str]) -> None:
        """Report the problems with these hosts that are special to this resolver."""

    def can_omit_pointers(self) -> bool:
        """Return True if a row can be told not to answer in reverse."""
        return False

    def indirect_hosts(self) -> list[ExistingHost]:
        """Return the unmanaged names for which the resolver answers without a row of its own."""
        return []

    def dependencies(self, item: AnyItem) -> Iterator[Dependency]:
        if isinstance(item, self.item_type):
            host = item.host
            yield from dependencies.of_host(host.name, host.address, has_pointer=host.has_pointer)

    def item_for(self, row: OpnSenseRow, name: str, address: str, note: str) -> OpnSenseHost:
        return self.item_type(f"{name} {address}", {"ptr": note == WITH_POINTER, **self.compared_fields(row)}, row)

    def item_if_ours(self, row: OpnSenseRow, name: str, address: str, description: str) -> Iterator[OpnSenseHost]:
        """Yield the item for a stored row, if it is one of this cluster's records."""
        if self.marker.owns(description) and AS_WILDCARD in description.split():
            name = name.removeprefix("*.")
        note = self.router.note_in(description, name)
        if note is not None and note in (PLAIN, WITH_POINTER, AS_WILDCARD):
            yield self.item_for(row, name, address, note)


def name_fields(name: str, note: str) -> tuple[str, str]:
    """Return the host and the domain that a row stores for a name."""
    if note == AS_WILDCARD:
        return "*", name
    host, __, domain = name.partition(".")
    return host, domain
