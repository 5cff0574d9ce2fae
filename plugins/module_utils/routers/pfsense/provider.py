"""How a change is stored and applied on pfSense."""

from __future__ import annotations

import time
from collections.abc import Mapping
from contextlib import suppress
from functools import cached_property
from typing import ClassVar

from ...arguments import COMMON, TLS, CommonArguments, text
from ...changes import Change, Changes
from ...findings import Refusal
from ...rest import PAUSES, Json
from ...tls import TlsOptions
from ..api import Forbidden
from ..router import Router
from .api import PfSenseApi, QueueFull

CONNECTION = {**COMMON, **TLS, "url": text(required=True), "api_key": text(required=True, no_log=True)}
KEA = "kea-dhcp4"
DHCP_DAEMONS = ("dhcpd", KEA)
DAEMONS = (*DHCP_DAEMONS, "unbound")
SERVICES = {"dhcp_server": "DHCP Server", "dns_resolver": "DNS Resolver"}
METHODS = {"create": "POST", "update": "PATCH", "delete": "DELETE"}
Entry = dict[str, Json]


class SessionOptions(CommonArguments, TlsOptions):
    url: str
    api_key: str


class PfSense(Router):
    params: SessionOptions
    service: ClassVar[str]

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

    def states(self) -> Mapping[str, bool]:
        """Applying either service restarts both."""
        answer = self.read_if_allowed("/status/services", "whether its daemons come back")
        services = answer["data"] if answer else ()
        return {entry["name"]: entry["status"] for entry in services if entry["name"] in DAEMONS and entry["enabled"]}

    def review(self, changes: Changes) -> None:
        super().review(changes)
        self._report_pending(self.service, changes)
        for other in SERVICES.keys() - {self.service} if changes else ():
            # Before 2.1.0 the DHCP server has no such path, and no request can wait for an apply.
            with suppress(Forbidden):
                self._report_pending(other, changes)

    def _report_pending(self, service: str, changes: Changes) -> None:
        """They may be someone's unfinished work, or ours from a run that was cut short."""
        if self.get(f"/{service}/apply")["applied"]:
            return
        outcome = "this run puts them in force with its own" if changes else "the cluster's may be among them"
        message = f"its {SERVICES[service]} has stored changes that are not applied; {outcome}"
        self.warn("pending", self.params["url"], message, "look them over in the web interface, and apply them")

    def write(self, changes: Changes) -> Changes:
        # The last write carries `apply`, so no kill can leave the changes stored and not in force.
        *first, last = self.in_order(changes)
        for change in first:
            self._send(change, apply=False)
        self.waiting_for("pfSense to apply the changes")
        try:
            self._send(last, apply=True)
        except QueueFull:
            self._apply_when_there_is_room()
        return Changes(Change(change.after, change.before) for change in changes)

    def _send(self, change: Change, apply: bool) -> None:
        method, path, values = self.request_for(change)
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
            except Refusal:  # even a transient one: a new attempt would find nothing left to do
                break
            return
        message = "the changes are stored, but its queue of jobs was full, so they are not in force"
        fix = f"press Apply Changes under Services > {SERVICES[self.service]}"
        raise self.refusal("apply", self.params["url"], message, fix)
