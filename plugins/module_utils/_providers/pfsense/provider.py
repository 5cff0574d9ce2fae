"""How a change is stored and applied on pfSense."""

from __future__ import annotations

import time
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from typing import ClassVar

from ..._core.arguments import COMMON, TLS, CommonArguments, text
from ..._core.changes import AnyItem, Change, Changes, UntypedItem
from ..._core.findings import FindingError, format_list
from ..._core.rest import Json
from ..._core.tls import TlsOptions
from ..._core.transport import PAUSES
from .._router.api import Forbidden
from .._router.router import Router
from . import staging
from .api import PfSenseApi, QueueFull
from .staging import DHCP_SERVER, DNS_RESOLVER, ENTRY_PATHS, Entry

CONNECTION = {**COMMON, **TLS, "url": text(required=True), "api_key": text(required=True, no_log=True)}
KEA = "kea-dhcp4"
DHCP_DAEMONS = ("dhcpd", KEA)
DAEMONS = (*DHCP_DAEMONS, "unbound")
SERVICES = {DHCP_SERVER: "DHCP Server", DNS_RESOLVER: "DNS Resolver"}
METHODS = {"create": "POST", "update": "PATCH", "delete": "DELETE"}
UNAPPLIED = "unapplied changes"


class SessionOptions(CommonArguments, TlsOptions):
    url: str
    api_key: str


class PfSense(Router):
    params: SessionOptions
    service: ClassVar[str]
    housekeeping_kinds = (UNAPPLIED,)
    more_writes: ClassVar[tuple[tuple[str, str], ...]] = ()  # methods and paths, beside those of its entries

    @cached_property
    def api(self) -> PfSenseApi:
        url = self.params["url"].rstrip("/").removesuffix("/api/v2") + "/api/v2"
        return PfSenseApi("pfSense", url, self.params, {"X-API-Key": self.params["api_key"]})

    def get(self, path: str) -> Json:
        return self.api.json("GET", "/services" + path)["data"]

    def in_order(self, changes: Changes) -> list[Change]:
        return sorted(changes, key=lambda change: change.action != "delete")

    def request_for(self, change: Change) -> tuple[str, str, Entry]:
        """Method, path and values. Ids are places in a list that each write re-sorts, so look them up afresh."""
        raise NotImplementedError

    def place_for_marker(self, change: Change) -> Entry:
        """Return the values that put the marker in the same list as this change's entry."""
        return {}

    def leftover_marker(self, entries: Iterable[Entry]) -> Iterator[AnyItem]:
        """Yield an item for an interrupted run's marker. Nothing wants it, so this run deletes it and applies."""
        if any(staging.is_marker(entry, self.marker) for entry in entries):
            yield UntypedItem(UNAPPLIED, self.service, f"an interrupted run did not apply the {SERVICES[self.service]}")

    def states(self) -> Mapping[str, bool]:
        """Applying either service restarts both."""
        answer = self.read_if_allowed("/status/services", "whether its daemons come back")
        services = answer["data"] if answer else ()
        return {entry["name"]: entry["status"] for entry in services if entry["name"] in DAEMONS and entry["enabled"]}

    def review(self, changes: Changes) -> None:
        super().review(changes)
        if changes:
            for service in SERVICES:  # applying either one restarts both
                self._require_no_staged_edits(service)
            self._require_write_privileges()
        elif not self._is_applied(self.service):
            message = (
                f"The {SERVICES[self.service]} has changes that are not applied, and the cluster's may be among them"
            )
            self.warn("pending", self.params["url"], message, "Review them in the web interface, and apply them")

    def _is_applied(self, service: str) -> bool:
        """Read the service's flag. Before 2.1.0 the DHCP server has none, so that version is refused here."""
        return bool(self.get(f"/{service}/apply")["applied"])

    def _require_no_staged_edits(self, service: str) -> None:
        name, url = SERVICES[service], self.params["url"]
        try:
            is_applied = self._is_applied(service)
        except Forbidden as refusal:
            if not self.force:
                message = (
                    f"The key may not read whether the {name} has unapplied changes, which this run would activate"
                )
                self.fault("privileges", url, message, f"{refusal.finding.fix}, or set day0_force, and run again")
            return
        if is_applied or self.force or self._is_staged_by_us(service):
            return
        message = f"The {name} has someone else's unapplied changes, and this run would activate them with its own"
        fix = f"Apply or undo them under Services > {name}, and run again. To activate them now, set day0_force"
        self.fault("pending", url, message, fix)

    def _is_staged_by_us(self, service: str) -> bool:
        try:
            return staging.read(self.api, self.marker, service).is_staged_by_us
        except Forbidden:  # a key that cannot read the service has not written to it either
            return False

    def _require_write_privileges(self) -> None:
        """Try every kind of write, since undoing a change or finishing an apply can need any of them."""
        writes = [(method, ENTRY_PATHS[self.service]) for method in METHODS.values()]
        writes += [*self.more_writes, ("POST", f"/{self.service}/apply")]
        lacking = []
        for method, path in writes:
            if not self.api.allows(method, "/services" + path):
                lacking.append(self.api.privilege_for(method, "/services" + path))
        if lacking:
            message = f"The key's user lacks {format_list(lacking)}, so the changes could be left half-written"
            self.fault("privileges", self.params["url"], message, "Grant that under System > User Manager")

    def write(self, changes: Changes) -> Changes:
        """Store the changes. The last request also applies them, so a single change needs no marker."""
        wanted = Changes(change for change in changes if change.item.kind != UNAPPLIED)
        steps, has_marker = self.in_order(wanted), bool(changes.of(UNAPPLIED))
        if len(steps) == 1 and not has_marker:
            self._send_and_apply(*self.request_for(steps[0]))
        elif steps or has_marker:
            if not has_marker:
                self._add_marker(steps[0])
            for change in steps:
                self._send(*self.request_for(change), apply=False)
            self._send_and_apply(*self._request_to_finish())
        return Changes(Change(change.after, change.before) for change in wanted)

    def _add_marker(self, first: Change) -> None:
        checksum = staging.read(self.api, self.marker, self.service).checksum
        marker = staging.new_marker(self.marker, self.service, checksum) | self.place_for_marker(first)
        self._send("POST", ENTRY_PATHS[self.service], marker, apply=False)

    def _request_to_finish(self) -> tuple[str, str, Entry]:
        marker = staging.read(self.api, self.marker, self.service).marker
        if marker is None:  # a second run of this cluster, or a person, has deleted it
            return "POST", f"/{self.service}/apply", {}
        return "DELETE", ENTRY_PATHS[self.service], {key: marker[key] for key in ("parent_id", "id") if key in marker}

    def _send_and_apply(self, method: str, path: str, values: Entry) -> None:
        self.waiting_for("pfSense to apply the changes")
        try:
            self._send(method, path, values, apply=True)
        except QueueFull:
            self._apply_when_there_is_room()

    def _send(self, method: str, path: str, values: Entry, apply: bool) -> None:
        control = {"apply": apply, "async": False}  # else it says `applied` before anything has restarted
        if method == "DELETE":
            self.api.json(method, "/services" + path, **values, **{key: str(on).lower() for key, on in control.items()})
        else:
            self.api.json(method, "/services" + path, {**values, **control})

    def _apply_when_there_is_room(self) -> None:
        path = f"/services/{self.service}/apply"
        for pause in PAUSES:
            time.sleep(pause)
            try:
                self.api.json("POST", path, {"async": False})
            except QueueFull:
                continue
            except FindingError:  # even a transient one: a new attempt would find nothing left to do
                break
            return
        message = "the changes are stored, but its queue of jobs was full, so they are not in force"
        fix = f"press Apply Changes under Services > {SERVICES[self.service]}"
        raise self.refusal("apply", self.params["url"], message, fix)
