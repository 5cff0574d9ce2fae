"""How a change is stored and applied on pfSense.

The providers in `dhcp.py` and `dns.py` each turn a change into one request. This file checks that the key may send
those requests, and that applying them would not also activate other people's changes (see `staging.py`). It then sends
them one at a time, and the last one applies the service.
"""

from __future__ import annotations

import time
from abc import abstractmethod
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from typing import ClassVar, NamedTuple

from ..._core.changes import AnyItem, Change, Changes, Item
from ..._core.checks import pfsense
from ..._core.findings import Check, FindingError
from ..._core.rest import Json
from ..._core.transport import PAUSES
from .._router.api import MissingPrivilegeError
from .._router.provider import RouterProvider
from . import staging
from .api import ApiObject, PfSenseApi, QueueFullError
from .options import PfSenseSessionOptions
from .staging import DHCP_SERVER, DNS_RESOLVER, ENTRY_PATHS

KEA = "kea-dhcp4"
DHCP_DAEMONS = ("dhcpd", KEA)
DAEMONS = (*DHCP_DAEMONS, "unbound")  # applying either service restarts the daemons of both
SERVICE_TITLES = {DHCP_SERVER: "DHCP Server", DNS_RESOLVER: "DNS Resolver"}
METHODS = {"create": "POST", "update": "PATCH", "delete": "DELETE"}


class PfSenseWrite(NamedTuple):
    method: str
    path: str  # below /services
    values: ApiObject


class InterruptedRun(Item[str, None]):
    """The flag entry that an interrupted run has left. Nothing desires it, so the next run deletes it and applies."""

    kind = "unapplied changes"


class PfSenseProvider(RouterProvider):
    params: PfSenseSessionOptions
    service: ClassVar[str]  # as in the API's paths
    housekeeping_kinds = (InterruptedRun.kind,)
    other_writes: ClassVar[tuple[tuple[str, str], ...]] = ()  # methods and paths, beside those for its entries

    @abstractmethod
    def request_for(self, change: Change[AnyItem]) -> PfSenseWrite:
        """Return the request for a change. Look up its id now, since ids are positions that each write changes."""

    def in_writing_order(self, changes: Changes) -> list[Change[AnyItem]]:
        return sorted(changes, key=lambda change: change.action != "delete")

    def place_for_flag_entry(self, change: Change[AnyItem]) -> ApiObject:
        """Return the values that put the flag entry in the same list as this change's entry."""
        return {}

    @cached_property
    def api(self) -> PfSenseApi:
        url = self.url.rstrip("/").removesuffix("/api/v2") + "/api/v2"
        return PfSenseApi("pfSense", url, self.params, {"X-API-Key": self.params["api_key"]})

    def get(self, path: str) -> Json:
        """Read a path below /services."""
        return self.api.json("GET", "/services" + path)["data"]

    def read_if_allowed(self, path: str, check: Check) -> Json:
        """Read a path that only a precaution needs. If the key may not, report `check` and return None."""
        try:
            return self.api.json("GET", path)["data"]
        except MissingPrivilegeError as error:
            self.report(check.about(self.url, section=self.section, path=path, privilege=error.privilege))
            return None

    def interrupted_run(self, entries: Iterable[ApiObject]) -> Iterator[InterruptedRun]:
        """Yield an item if our flag entry is among these entries."""
        if any(staging.is_flag_entry(entry, self.marker) for entry in entries):
            yield InterruptedRun(self.service, f"an interrupted run did not apply the {SERVICE_TITLES[self.service]}")

    def daemon_states(self) -> Mapping[str, bool]:
        daemons = self.read_if_allowed("/status/services", pfsense.DAEMONS_NOT_CHECKED) or []
        return {
            daemon["name"]: daemon["status"] for daemon in daemons if daemon["name"] in DAEMONS and daemon["enabled"]
        }

    def review(self, changes: Changes) -> None:
        super().review(changes)
        if changes:
            for service in SERVICE_TITLES:  # applying either one restarts both
                self._require_no_staged_edits(service)
            self._require_write_privileges()
        elif not self._is_applied(self.service):
            title = SERVICE_TITLES[self.service]
            self.report(pfsense.OUR_CHANGES_MAY_BE_UNAPPLIED.about(self.url, section=self.section, service=title))

    def _is_applied(self, service: str) -> bool:
        """Ask whether the service's stored settings are active. Before 2.1.0 the path is missing, which is an error."""
        return bool(self.get(f"/{service}/apply")["applied"])

    def _require_no_staged_edits(self, service: str) -> None:
        title = SERVICE_TITLES[service]
        try:
            is_applied = self._is_applied(service)
        except MissingPrivilegeError as error:
            if not self.force:
                self.report(
                    pfsense.UNAPPLIED_EDITS_UNREADABLE.about(
                        self.url, section=self.section, service=title, privilege=error.privilege
                    )
                )
            return
        if not (is_applied or self.force or self._is_staged_by_us(service)):
            self.report(pfsense.UNAPPLIED_EDITS.about(self.url, section=self.section, service=title))

    def _is_staged_by_us(self, service: str) -> bool:
        try:
            return staging.read(self.api, self.marker, service).is_staged_by_us
        except MissingPrivilegeError:  # a key that cannot read the service has not written to it either
            return False

    def _require_write_privileges(self) -> None:
        """Try every kind of write, since undoing a change or finishing an apply can need any of them."""
        writes = [(method, ENTRY_PATHS[self.service]) for method in METHODS.values()]
        writes += [*self.other_writes, ("POST", f"/{self.service}/apply")]
        missing = []
        for method, path in writes:
            if not self.api.allows(method, "/services" + path):
                missing.append(self.api.privilege_for(method, "/services" + path))
        if missing:
            self.report(pfsense.WRITE_PRIVILEGES_MISSING.about(self.url, section=self.section, privileges=missing))

    def write(self, changes: Changes) -> Changes:
        """Store the changes. The last request also applies them, so a single change needs no flag entry."""
        wanted = Changes(change for change in changes if not isinstance(change.item, InterruptedRun))
        steps = self.in_writing_order(wanted)
        has_flag_entry = bool(changes.of(InterruptedRun))
        if len(steps) == 1 and not has_flag_entry:
            self._send_and_apply(self.request_for(steps[0]))
        elif steps or has_flag_entry:
            if not has_flag_entry:
                self._add_flag_entry(steps[0])
            for change in steps:
                self._send(self.request_for(change), apply=False)
            self._send_and_apply(self._request_to_finish())
        return Changes(Change(change.after, change.before) for change in wanted)

    def _add_flag_entry(self, first_change: Change[AnyItem]) -> None:
        checksum = staging.read(self.api, self.marker, self.service).checksum
        entry = staging.new_flag_entry(self.marker, self.service, checksum) | self.place_for_flag_entry(first_change)
        self._send(PfSenseWrite("POST", ENTRY_PATHS[self.service], entry), apply=False)

    def _request_to_finish(self) -> PfSenseWrite:
        entry = staging.read(self.api, self.marker, self.service).flag_entry
        if entry is None:  # a second run of this cluster, or a person, has deleted it
            return PfSenseWrite("POST", f"/{self.service}/apply", {})
        position: ApiObject = {key: entry[key] for key in ("parent_id", "id") if key in entry}
        return PfSenseWrite("DELETE", ENTRY_PATHS[self.service], position)

    def _send_and_apply(self, request: PfSenseWrite) -> None:
        self.waiting_for("pfSense to apply the changes")
        try:
            self._send(request, apply=True)
        except QueueFullError:
            self._retry_apply()

    def _send(self, request: PfSenseWrite, apply: bool) -> None:
        path = "/services" + request.path
        control = {"apply": apply, "async": False}  # with `async`, it says `applied` before anything has restarted
        if request.method == "DELETE":
            query = {key: str(is_on).lower() for key, is_on in control.items()}
            self.api.json("DELETE", path, **request.values, **query)
        else:
            self.api.json(request.method, path, {**request.values, **control})

    def _retry_apply(self) -> None:
        """Ask a few more times for the stored changes to be applied, since the router's queue of jobs was full."""
        for pause in PAUSES:
            time.sleep(pause)
            try:
                self.api.json("POST", f"/services/{self.service}/apply", {"async": False})
            except QueueFullError:
                continue
            except FindingError:  # even a transient one, since a new attempt would find nothing left to do
                break
            return
        title = SERVICE_TITLES[self.service]
        raise FindingError(pfsense.JOB_QUEUE_FULL.about(self.url, section=self.section, service=title))
