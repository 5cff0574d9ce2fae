"""What the NSX providers have in common: the Policy API's paging, revisions and realisation."""

from __future__ import annotations

import time
from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import Any

from ..arguments import COMMON, TLS, text
from ..marks import short_hash
from ..provider import Provider
from ..rest import Rest, basic_auth

CONNECTION = {
    **COMMON,
    **TLS,
    "url": text(required=True),
    "username": text(required=True),
    "password": text(required=True, no_log=True),
}
REALISE_SECONDS = 300
Resource = dict[str, Any]


class NsxProvider(Provider):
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

    def put(self, path: str, body: Mapping[str, Any], existing: Resource | None) -> None:
        """PUT replaces the whole object, and the revision makes NSX refuse if someone changed it meanwhile."""
        self.api.json("PUT", path, {**body, **({"_revision": existing["_revision"]} if existing else {})})

    def await_realisation(self, paths: Iterable[str]) -> None:
        """An accepted write only records the intent."""
        self.waiting_for("NSX to realise the change")
        deadline = time.monotonic() + REALISE_SECONDS
        for path in paths:
            while (status := self._status(path)) != "SUCCESS":
                if status == "ERROR" or time.monotonic() > deadline:
                    raise self.refusal(
                        "not_realised", path, f"NSX stored it, but its status is {status}", "see its alarms in NSX"
                    )
                time.sleep(0.5)

    def _status(self, path: str) -> str:
        answer = self.api.json("GET", "/infra/realized-state/status", intent_path=path)
        return str(answer["consolidated_status"]["consolidated_status"])
