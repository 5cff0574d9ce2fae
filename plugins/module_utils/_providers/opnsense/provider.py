"""How OPNsense's services are found, and how a change to them is stored and applied.

OPNsense has two services for each section: Kea or dnsmasq for DHCP, and Unbound or dnsmasq for DNS. The providers in
`dhcp.py` and `dns.py` read both, write to the one that is in use, and remove our rows from the other. Each service
translates between its own rows and items. This file writes the rows, and then has each service reconfigured.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import ClassVar, TypeVar

from ..._core.changes import AnyItem, Change, Changes
from ..._core.checks import opnsense
from ..._core.dependencies import Dependency
from ..._core.findings import FindingError
from ..._core.rest import Json, basic_auth
from .._router.api import MissingPathError, MissingPrivilegeError
from .._router.provider import RouterProvider
from .api import PRIVILEGES, OpnSenseApi, as_form
from .options import OpnSenseSessionOptions
from .rows import OpnSenseRow, RowChange, RowItem, in_writing_order


class UnappliedFlag(RowItem[str]):
    """The row that an interrupted run has left, to say that a service was not reconfigured. It has the service's name.

    Nothing desires this item, so the next run deletes it, and reconfigures the service first.
    """

    kind = "unapplied changes"

    @classmethod
    def of(cls, service: str, row: OpnSenseRow) -> UnappliedFlag:
        return cls(service, f"{service} is not reconfigured yet", row)


class OpnSenseService(ABC):
    """One of the router's daemons, as one section uses it. Creating an instance reads the daemon's settings."""

    name: ClassVar[str]  # as in the API's paths
    params: Mapping[str, Json]

    def __init__(self, router: OpnSenseProvider) -> None:
        self.router = router
        self.api = router.api
        self.marker = router.marker
        self.params = router.params

    @abstractmethod
    def current_items(self) -> Iterator[AnyItem]:
        """Yield our rows, even if the router now uses the other service, so that they are removed."""

    @abstractmethod
    def dependencies(self, item: AnyItem) -> Iterable[Dependency]:
        """Return what an item provides, if it is one of this service's."""

    @abstractmethod
    def unapplied_flag(self) -> OpnSenseRow | None:
        """Return a row without effect, which is stored for as long as our changes are not active.

        OPNsense itself does not say whether its stored settings are active.
        """

    def staged_edits(self) -> list[str]:
        """Return other people's entries that are stored and not active, where the API shows what the daemon has."""
        return []


ServiceT = TypeVar("ServiceT", bound=OpnSenseService)


class OpnSenseProvider(RouterProvider):
    params: OpnSenseSessionOptions
    allows_duplicates = True
    housekeeping_kinds = (UnappliedFlag.kind,)
    daemons: tuple[str, ...] = ()
    services: Sequence[OpnSenseService]

    @cached_property
    def api(self) -> OpnSenseApi:
        url = self.url.rstrip("/").removesuffix("/api") + "/api"
        return OpnSenseApi("OPNsense", url, self.params, basic_auth(self.params["api_key"], self.params["api_secret"]))

    def read_services(self, service_types: Iterable[type[ServiceT]]) -> list[ServiceT]:
        """Return the services that this release has and the key may read. It needs only the one that is in use."""
        services: list[ServiceT] = []
        self._unreadable: list[str] = []
        missing_path = None
        for service_type in service_types:
            try:
                services.append(service_type(self))
            except MissingPrivilegeError:
                self._unreadable.append(service_type.name)
            except MissingPathError as error:
                missing_path = error
        if missing_path and not services and not self._unreadable:
            raise missing_path
        return services

    def require_all_read(self) -> None:
        """Raise an error if a service could not be read. Call this when none of the others does the job."""
        if self._unreadable:
            privileges = [PRIVILEGES[name] for name in self._unreadable]
            raise FindingError(
                opnsense.SETTINGS_UNREADABLE.about(self.url, services=self._unreadable, privileges=privileges)
            )

    def dependencies(self, item: AnyItem) -> Iterator[Dependency]:
        for service in self.services:
            yield from service.dependencies(item)

    def review(self, changes: Changes) -> None:
        changed_services = _services_of(changes)
        self._watched_services = list(dict.fromkeys([*self.daemons, *changed_services]))
        super().review(changes)
        for service in self.services:
            if service.name in changed_services and not self.force:
                self._require_no_staged_edits(service)

    def _require_no_staged_edits(self, service: OpnSenseService) -> None:
        if not self.running_before.get(service.name):  # a daemon that is not running has nothing to compare with
            return
        edits = service.staged_edits()
        if edits:
            self.report(
                opnsense.UNAPPLIED_EDITS.about(self.url, section=self.section, service=service.name, edits=edits)
            )

    def daemon_states(self) -> Mapping[str, bool]:
        states = {}
        for name in self._watched_services:
            status = self.api.json("GET", f"/{name}/service/status")["status"]
            if status != "disabled":
                states[name] = status == "running"
        return states

    def write(self, changes: Changes) -> Changes:
        changed_services = _services_of(changes)
        flags = [change.existing.row for change in changes.of(UnappliedFlag)]
        flagged_services = {change.item.name for change in changes.of(UnappliedFlag)}
        for service in self.services:
            if service.name in changed_services and service.name not in flagged_services:
                flag = service.unapplied_flag()
                if flag:
                    flags.append(self._store(flag))

        row_changes = [change for change in changes.of(RowItem) if not isinstance(change.item, UnappliedFlag)]
        undoing = [self._write_row(change) for change in in_writing_order(row_changes)]
        for name in changed_services:
            self.api.post(f"/{name}/service/reconfigure", {})
        for flag in flags:
            self._delete(flag)
        return Changes(change for change in undoing if not change.item.is_duplicate)

    def _write_row(self, change: RowChange) -> RowChange:
        """Write one change, and return the change that undoes it."""
        if not change.after:
            self._delete(change.existing.row)
            return Change(None, change.before)
        row = change.after.row
        if change.before:
            row = row._replace(uuid=change.before.row.uuid)
        return Change(change.after.with_row(self._store(row)), change.before)

    def _store(self, row: OpnSenseRow) -> OpnSenseRow:
        """Create or update a row, and return it with its id."""
        path = f"{row.table.path.format('set')}/{row.uuid}" if row.uuid else row.table.path.format("add")
        response = self.api.post(path, {row.table.key: as_form(row.fields)})
        return row._replace(uuid=row.uuid or response["uuid"])

    def _delete(self, row: OpnSenseRow) -> None:
        if row.original is not None:
            self._store(row._replace(fields=row.original))
            return
        self.api.post(f"{row.table.path.format('del')}/{row.uuid}", {})


def _services_of(changes: Changes) -> list[str]:
    """Return the names of the services that must be reconfigured after these changes."""
    names = []
    for change in changes.of(RowItem):
        item = change.item
        names.append(item.name if isinstance(item, UnappliedFlag) else item.row.table.service)
    return list(dict.fromkeys(names))
