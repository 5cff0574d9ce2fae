"""How OPNsense's servers are found, and how a change to them is stored and applied."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import ClassVar, TypeVar

from ..._core.arguments import COMMON, TLS, CommonArguments, text
from ..._core.changes import AnyItem, Change, Changes, UntypedItem
from ..._core.dependencies import Dependency
from ..._core.findings import FindingError, format_list
from ..._core.rest import Json, basic_auth
from ..._core.tls import TlsOptions
from .._router.api import Forbidden, Missing
from .._router.router import Router
from .api import PRIVILEGES, OpnSenseApi, as_form
from .rows import Row, in_order

CONNECTION = {
    **COMMON,
    **TLS,
    "url": text(required=True),
    "api_key": text(required=True, no_log=True),
    "api_secret": text(required=True, no_log=True),
}
UNAPPLIED = "unapplied changes"


class SessionOptions(CommonArguments, TlsOptions):
    url: str
    api_key: str
    api_secret: str


class Server:
    """One of the router's daemons, as one section uses it. Making one reads its settings."""

    service: ClassVar[str]
    params: Mapping[str, Json]

    def __init__(self, router: OpnSense) -> None:
        self.router, self.api, self.marker, self.params = router, router.api, router.marker, router.params

    def current_items(self) -> Iterator[AnyItem]:
        """Our rows, also where the site has since moved to another server, so that they are removed."""
        raise NotImplementedError

    def dependencies(self, item: AnyItem) -> Iterable[Dependency]:
        """Return what an item provides, if it is one of this server's."""
        raise NotImplementedError

    def reminder(self) -> Row | None:
        """A row without effect. OPNsense does not say whether its settings are in force, so while ours are not, this
        does."""
        raise NotImplementedError

    def staged_edits(self) -> list[str]:
        """Return other people's entries that are stored and not active, where the API shows what the daemon has."""
        return []


AnyServer = TypeVar("AnyServer", bound=Server)


def unapplied(service: str, reminder: Row) -> AnyItem:
    return UntypedItem(UNAPPLIED, service, f"{service} is not reconfigured yet", (service, reminder))


class OpnSense(Router):
    params: SessionOptions
    allows_duplicates = True
    housekeeping_kinds = (UNAPPLIED,)
    daemons: tuple[str, ...] = ()
    servers: Sequence[Server]

    @cached_property
    def api(self) -> OpnSenseApi:
        url = self.params["url"].rstrip("/").removesuffix("/api") + "/api"
        return OpnSenseApi("OPNsense", url, self.params, basic_auth(self.params["api_key"], self.params["api_secret"]))

    def read_servers(self, kinds: Iterable[type[AnyServer]]) -> list[AnyServer]:
        """The key needs a privilege only for the one that is in use."""
        found: list[AnyServer] = []
        self.unreadable: list[str] = []
        missing = None
        for kind in kinds:
            try:
                found.append(kind(self))
            except Forbidden:
                self.unreadable.append(kind.service)
            except Missing as refusal:
                missing = refusal
        if missing and not found and not self.unreadable:
            raise missing
        return found

    def require_all_read(self) -> None:
        """For when none of the servers that were read does the job."""
        if self.unreadable:
            message = f"the key may not read the settings of {' or '.join(self.unreadable)}, and no other serves this"
            fix = "grant the key's user " + " or ".join(PRIVILEGES[service] for service in self.unreadable)
            raise FindingError("platform.credentials", self.params["url"], message, fix)

    def dependencies(self, item: AnyItem) -> Iterator[Dependency]:
        for server in self.servers:
            yield from server.dependencies(item)

    def review(self, changes: Changes) -> None:
        self.watched = dict.fromkeys([*self.daemons, *_services_of(changes)])
        super().review(changes)
        for server in self.servers:
            if server.service in _services_of(changes) and not self.force:
                self._require_no_staged_edits(server)

    def _require_no_staged_edits(self, server: Server) -> None:
        if not self.at_review.get(server.service):  # a daemon that is not running has nothing to compare with
            return
        if staged := server.staged_edits():
            message = (
                f"Someone else's changes to {server.service} are saved and not applied, and this run would activate "
                f"them with its own: {format_list(staged)}"
            )
            fix = "Apply or undo them in the web interface, and run again. To activate them now, set day0_force"
            self.fault("pending", self.params["url"], message, fix)

    def states(self) -> Mapping[str, bool]:
        found = {name: self.api.json("GET", f"/{name}/service/status")["status"] for name in self.watched}
        return {name: status == "running" for name, status in found.items() if status != "disabled"}

    def write(self, changes: Changes) -> Changes:
        services = _services_of(changes)
        reminders = [change.found for change in changes.of(UNAPPLIED)]
        for server in self.servers:
            is_needed = server.service in services and server.service not in dict(reminders)
            if is_needed and (row := server.reminder()):
                reminders.append((server.service, self._store(row)))
        undoing = [self._write(step) for step in in_order(each for each in changes if each.item.kind != UNAPPLIED)]
        for service in services:
            self.api.post(f"/{service}/service/reconfigure", {})
        for __, row in reminders:
            self._delete(row)
        return Changes(change for change in undoing if not change.item.is_duplicate)

    def _write(self, change: Change) -> Change:
        """Returns the change that undoes this one."""
        if not change.after:
            self._delete(change.found)
            return Change(None, change.before)
        row = change.after.handle._replace(uuid=change.found.uuid) if change.before else change.after.handle
        return Change(replace(change.after, handle=self._store(row)), change.before)

    def _store(self, row: Row) -> Row:
        path = f"{row.table.path.format('set')}/{row.uuid}" if row.uuid else row.table.path.format("add")
        answer = self.api.post(path, {row.table.key: as_form(row.fields)})
        return row._replace(uuid=row.uuid or answer["uuid"])

    def _delete(self, row: Row) -> None:
        self.api.post(f"{row.table.path.format('del')}/{row.uuid}", {})


def _services_of(changes: Changes) -> list[str]:
    items = (change.item for change in changes)
    return list(
        dict.fromkeys(item.handle[0] if item.kind == UNAPPLIED else item.handle.table.service for item in items)
    )
