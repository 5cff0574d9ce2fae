"""What the NSX providers have in common: the Policy API's paging, revisions and realisation."""

from __future__ import annotations

import time
from collections.abc import Iterable, Mapping
from functools import cached_property

from ..._core.arguments import COMMON, TLS, CommonArguments, text
from ..._core.concurrency import concurrently
from ..._core.findings import format_list
from ..._core.ownership import short_hash
from ..._core.provider import Provider
from ..._core.rest import Json, Rest, basic_auth
from ..._core.tls import TlsOptions

CONNECTION = {
    **COMMON,
    **TLS,
    "url": text(required=True),
    "username": text(required=True),
    "password": text(required=True, no_log=True),
}
GROUPS, POLICIES = "/infra/domains/default/groups", "/infra/domains/default/security-policies"
REALISE_SECONDS = 300
UNSURE, UNSURE_SECONDS = ("UNKNOWN", "UNINITIALIZED"), 30  # usual just after a write, and lasting while a host is away
DEGRADED = "DEGRAGED"  # so spelt
SEE_ALARMS = "see its alarms in NSX"
# Waiting does not change these. Each has its fix.
DEAD_ENDS = {
    "ERROR": SEE_ALARMS,
    "DOWN": "bring its hosts or edges back up in NSX",
    "DISABLED": "turn that service on in NSX",
    "SANDBOXED_REALIZATION_PENDING": "resolve its conflict with the Global Manager's objects",
}
READS_AT_ONCE = 8  # NSX refuses a client that sends more than 100 requests a second
Resource = dict[str, Json]


class SessionOptions(CommonArguments, TlsOptions):
    url: str
    username: str
    password: str


class NsxProvider(Provider):
    params: SessionOptions

    @cached_property
    def api(self) -> Rest:
        url = self.params["url"].rstrip("/").removesuffix("/policy/api/v1") + "/policy/api/v1"
        return Rest("NSX", url, self.params, basic_auth(self.params["username"], self.params["password"]))

    def identity(self, suffix: str) -> str:
        return f"day0-{short_hash(self.cluster)}-{suffix}"

    def listing(self, path: str) -> list[Resource]:
        found, query = list[Resource](), dict[str, str]()
        while True:
            page = self.api.json("GET", path, **query)
            found += page.get("results", ())
            if not page.get("cursor") or not page.get("results"):
                return found
            query["cursor"] = page["cursor"]

    def put(self, path: str, body: Mapping[str, Json], existing: Resource | None) -> None:
        """PUT replaces the whole object, and the revision makes NSX refuse if someone changed it meanwhile."""
        if existing:
            body = {**body, "_revision": existing["_revision"]}
        self.api.json("PUT", path, body)

    def await_realisation(self, paths: Iterable[str]) -> None:
        """An accepted write only records the intent."""
        self.waiting_for("NSX to realise the change")
        started = time.monotonic()
        waiting, degraded = list(paths), list[str]()
        while waiting:
            statuses = concurrently(self.status, waiting, READS_AT_ONCE)
            degraded += [path for path in waiting if statuses[path] == DEGRADED]
            waiting = [path for path in waiting if statuses[path] not in ("SUCCESS", DEGRADED)]
            for path in waiting:
                status = statuses[path]
                patience = UNSURE_SECONDS if status in UNSURE else REALISE_SECONDS
                if status in DEAD_ENDS or time.monotonic() - started > patience:
                    message = f"NSX stored it, but its status is {status}"
                    raise self.refusal("not_realised", path, message, DEAD_ENDS.get(status, SEE_ALARMS))
            if waiting:
                time.sleep(0.5)
        if degraded:
            self.warn("not_realised", format_list(degraded), "NSX has realised it only in part", SEE_ALARMS)

    def status(self, path: str) -> str:
        answer = self.api.json("GET", "/infra/realized-state/status", intent_path=path)
        return str(answer["consolidated_status"]["consolidated_status"])
