"""The client of pfSense's REST API package, version 2."""

from __future__ import annotations

from ...findings import Refusal, Transient
from ..api import RouterApi


class QueueFull(Refusal):
    """The change is stored, and there was no room for the job that applies it."""


class PfSenseApi(RouterApi):
    timeout = 180  # a request that applies waits for the restart
    login_fix = (
        "under System > REST API > Settings, add `Key` (KeyAuth) to the authentication methods, which a new install "
        "lacks; if it is there, correct the key in day0_credentials"
    )
    missing_fix = (
        "install the REST API package, 2.1.0 or later, which an upgrade of pfSense removes; or correct the URL"
    )

    def privilege_for(self, method: str, path: str) -> str:
        name = f"api/v2{path}/{method.lower()}".replace("/", "-").replace("_", "-")
        return f"`{name}`"

    def may_repeat(self, method: str, status: int) -> bool:
        """An id is a place in a list. After a write that may have taken effect, it can be someone else's."""
        return status == 429 or (method == "GET" and super().may_repeat(method, status))

    def kind_of(self, method: str, status: int, reason: str) -> type[Refusal]:
        """Its 409 is an overlap, which no retry cures."""
        if status != 503 or method == "GET":
            return Refusal
        return QueueFull if "DISPATCHER_TOO_MANY_QUEUED_PROCESSES" in reason else Transient
