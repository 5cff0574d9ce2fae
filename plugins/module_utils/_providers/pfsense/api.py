"""The client of pfSense's REST API package, version 2."""

from __future__ import annotations

from ..._core.findings import FindingError, TransientError
from .._router.api import Forbidden, RouterApi

ACCESS_DENIALS = ("ENDPOINT_CLIENT_NOT_ALLOWED_BY_ACL", "ENDPOINT_INTERFACE_NOT_ALLOWED")


class QueueFull(FindingError):
    """The change is stored, and there was no room for the job that applies it."""


class InvalidControl(FindingError):
    """The request passed every access check, and was then rejected for its `async` field."""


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

    def allows(self, method: str, path: str) -> bool:
        """Return True if the key may send this write, without changing anything.

        The API checks the privilege first, then the type of `async`, and only then looks at the object. A request
        with an invalid `async` therefore fails either way, and its error tells how far it got.
        """
        trial = {"async": "trial"}
        try:
            self.json(method, path, None if method == "DELETE" else trial, **trial)
        except Forbidden:
            return False
        except InvalidControl:
            pass
        return True

    def refused(self, method: str, path: str, status: int, reason: str) -> FindingError:
        if status == 403 and any(denial in reason for denial in ACCESS_DENIALS):
            message = "The REST API does not accept requests from this controller's address, or on this interface"
            fix = "Allow it under System > REST API, in the access list and among the allowed interfaces"
            return FindingError("platform.credentials", self.url, message, fix)
        return super().refused(method, path, status, reason)

    def may_repeat(self, method: str, status: int) -> bool:
        """An id is a place in a list. After a write that may have taken effect, it can be someone else's."""
        return status == 429 or (method == "GET" and super().may_repeat(method, status))

    def kind_of(self, method: str, status: int, reason: str) -> type[FindingError]:
        """Its 409 is an overlap, which no retry cures."""
        if status == 400 and "ENDPOINT_ASYNC_FIELD_INVALID_TYPE" in reason:
            return InvalidControl
        if status != 503 or method == "GET":
            return FindingError
        return QueueFull if "DISPATCHER_TOO_MANY_QUEUED_PROCESSES" in reason else TransientError
