"""What the routers' APIs have in common: privileges by path, and a lockout after failed logins."""

from __future__ import annotations

from typing import ClassVar

from ..._core.findings import FindingError
from ..._core.rest import Rest

REFUSED_LOGINS: dict[
    tuple[str, ...], FindingError
] = {}  # for the life of the process, so DHCP and DNS fail once together


class Forbidden(FindingError):
    """The login is good, and lacks a privilege."""


class Missing(FindingError):
    """This release has no such path."""


class RouterApi(Rest):
    login_fix: ClassVar[str]
    missing_fix: ClassVar[str]

    def privilege_for(self, method: str, path: str) -> str:
        raise NotImplementedError

    def send(self, method: str, path: str, data: str | None = None, kind: str = "text/plain", **query: object) -> str:
        if refusal := REFUSED_LOGINS.get((self.url, *self._secrets)):
            raise refusal
        return super().send(method, path, data, kind, **query)

    def refused(self, method: str, path: str, status: int, reason: str) -> FindingError:
        if status == 401:
            message = f"{self.name} refused the credentials (401), and can block an address that keeps trying"
            refusal = FindingError("platform.credentials", self.url, message, self.login_fix)
            return REFUSED_LOGINS.setdefault((self.url, *self._secrets), refusal)
        if status == 403:
            fix = f"grant the key's user {self.privilege_for(method, path)}"
            return Forbidden("platform.credentials", self.url, f"the key may not {method} {path}", fix)
        if status == 404 and method == "GET":
            return Missing("platform.api", self.url, f"{self.name} has no {path} here", self.missing_fix)
        return super().refused(method, path, status, reason)
