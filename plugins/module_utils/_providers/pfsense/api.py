"""The client of pfSense's REST API package, version 2."""

from __future__ import annotations

from ..._core.checks import pfsense
from ..._core.findings import FindingError, TransientError
from ..._core.rest import Json
from .._router.api import MissingPrivilegeError, RouterApi

ACCESS_DENIALS = ("ENDPOINT_CLIENT_NOT_ALLOWED_BY_ACL", "ENDPOINT_INTERFACE_NOT_ALLOWED")
ApiObject = dict[str, Json]


class QueueFullError(FindingError):
    """Raised when a change is stored, and there was no room for the job that applies it."""


class InvalidAsyncFieldError(FindingError):
    """Raised when a request passed every access check, and was then rejected for its `async` field."""


class PfSenseApi(RouterApi):
    timeout = 180  # a request that applies waits for the restart
    key_refused = pfsense.KEY_REFUSED
    path_missing = pfsense.PATH_MISSING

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
        except MissingPrivilegeError:
            return False
        except InvalidAsyncFieldError:
            pass
        return True

    def refused(self, method: str, path: str, status: int, reason: str) -> FindingError:
        if status == 403 and any(denial in reason for denial in ACCESS_DENIALS):
            return FindingError(pfsense.CONTROLLER_NOT_ALLOWED.about(self.url))
        return super().refused(method, path, status, reason)

    def may_repeat(self, method: str, status: int) -> bool:
        # An id is a position in a list. After a write that may have taken effect, it can be another entry's.
        return status == 429 or (method == "GET" and super().may_repeat(method, status))

    def kind_of(self, method: str, status: int, reason: str) -> type[FindingError]:
        if status == 400 and "ENDPOINT_ASYNC_FIELD_INVALID_TYPE" in reason:
            return InvalidAsyncFieldError
        if status != 503 or method == "GET":
            return FindingError  # this includes 409, which here means an overlap that no retry cures
        return QueueFullError if "DISPATCHER_TOO_MANY_QUEUED_PROCESSES" in reason else TransientError
