"""The base class of the NSX providers: the Policy API's paging, revisions and realisation.

This package has three providers. `firewall.py` writes a policy in the distributed firewall, `rules_info.py` reads back
every rule that applies to the nodes, and `dhcp.py` writes static bindings on a segment. NSX accepts a write at once,
and "realises" it on its hosts later, so each provider waits for that after its writes.
"""

from __future__ import annotations

import re
import time
from collections.abc import Iterable, Mapping
from functools import cached_property

from ..._core.checks import nsx
from ..._core.concurrency import concurrently
from ..._core.findings import FindingError, TransientError
from ..._core.ownership import short_hash
from ..._core.provider import Provider
from ..._core.rest import Json, Rest, basic_auth
from ..._core.waiting import wait_until
from .options import NsxSessionOptions

GROUPS = "/infra/domains/default/groups"
POLICIES = "/infra/domains/default/security-policies"
READS_AT_ONCE = 8  # NSX refuses a client that sends more than 100 requests a second

POLL_SECONDS = 0.5
REALISE_SECONDS = 300
UNKNOWN_STATUS_SECONDS = 30
UNKNOWN_STATUSES = ("UNKNOWN", "UNINITIALIZED")  # usual just after a write, and lasting while a host is away
DEGRADED = "DEGRAGED"  # NSX spells it so
CHECKS_BY_FAILED_STATUS = {  # waiting does not change these
    "ERROR": nsx.NOT_REALISED,
    "DOWN": nsx.HOSTS_DOWN,
    "DISABLED": nsx.SERVICE_DISABLED,
    "SANDBOXED_REALIZATION_PENDING": nsx.GLOBAL_MANAGER_CONFLICT,
}

# NSX's own error codes. It sends each with one of several HTTP statuses.
STALE_REVISION_CODES = ("500087", "500090", "500232")
NOT_PURGED_CODE = "500045"
PURGE_SECONDS = 330  # NSX purges deleted objects every five minutes

Resource = dict[str, Json]  # one object of the Policy API


class NsxNotPurgedError(FindingError):
    """Raised for a path whose object was deleted a short time ago. NSX no longer lists it, but keeps the path."""


class NsxApi(Rest):
    def kind_of(self, method: str, status: int, reason: str) -> type[FindingError]:
        codes = re.findall(r'"error_code" ?: ?(\d+)', reason)
        if NOT_PURGED_CODE in codes:
            return NsxNotPurgedError
        if any(code in STALE_REVISION_CODES for code in codes):
            return TransientError
        return super().kind_of(method, status, reason)


class NsxProvider(Provider):
    """A provider that works through NSX's Policy API. Paths are relative to `/policy/api/v1`."""

    params: NsxSessionOptions

    @cached_property
    def api(self) -> Rest:
        url = self.params["url"].rstrip("/").removesuffix("/policy/api/v1") + "/policy/api/v1"
        return NsxApi("NSX", url, self.params, basic_auth(self.params["username"], self.params["password"]))

    def identity(self, suffix: str) -> str:
        """Return the id of one of this cluster's objects."""
        return f"day0-{short_hash(self.cluster)}-{suffix}"

    def listing(self, path: str) -> list[Resource]:
        """Return the objects of every page of a list."""
        resources: list[Resource] = []
        query: dict[str, str] = {}
        while True:
            page = self.api.json("GET", path, **query)
            resources += page.get("results", ())
            if not page.get("cursor") or not page.get("results"):
                return resources
            query["cursor"] = page["cursor"]

    def put(self, path: str, body: Mapping[str, Json], existing: Resource | None) -> None:
        """Create or replace a whole object. The revision makes NSX refuse if someone has changed it since our read."""
        if existing:
            body = {**body, "_revision": existing["_revision"]}
        if self.try_put(path, body):
            return
        self.waiting_for("NSX to purge a deleted object, which takes up to five minutes")
        if not wait_until(lambda: self.try_put(path, body), PURGE_SECONDS, POLL_SECONDS, longest_interval=10):
            raise FindingError(nsx.NOT_PURGED.about(path, section=self.section))

    def try_put(self, path: str, body: Mapping[str, Json]) -> bool:
        """Write an object. Return False if a deleted one still has its path, or that of one of its rules."""
        try:
            self.api.json("PUT", path, body)
        except NsxNotPurgedError:
            return False
        return True

    def await_realisation(self, paths: Iterable[str]) -> None:
        """Wait until NSX has realised these objects. A write that it accepts only records the intent."""
        self.waiting_for("NSX to realise the change")
        started = time.monotonic()
        pending = dict.fromkeys(paths, "")  # the last status of each

        def all_are_realised() -> bool:
            pending.update(concurrently(self.status, pending, READS_AT_ONCE))
            for path, status in list(pending.items()):
                is_stuck = status in UNKNOWN_STATUSES and time.monotonic() - started > UNKNOWN_STATUS_SECONDS
                if is_stuck or status in CHECKS_BY_FAILED_STATUS:
                    raise not_realised(self.section, path, status)
                if status == DEGRADED:
                    self.report(nsx.PARTLY_REALISED.about(path, section=self.section))
                if status in ("SUCCESS", DEGRADED):
                    del pending[path]
            return not pending

        if not wait_until(all_are_realised, REALISE_SECONDS, POLL_SECONDS):
            path, status = next(iter(pending.items()))
            raise not_realised(self.section, path, status)

    def status(self, path: str) -> str:
        """Return how far NSX has realised an object, such as SUCCESS or IN_PROGRESS."""
        response = self.api.json("GET", "/infra/realized-state/status", intent_path=path)
        return str(response["consolidated_status"]["consolidated_status"])


def not_realised(section: str, path: str, status: str) -> FindingError:
    """Return the error for an object that NSX has stored but not realised, with the fix that suits its status."""
    check = CHECKS_BY_FAILED_STATUS.get(status, nsx.NOT_REALISED)
    return FindingError(check.about(path, section=section, status=status))
