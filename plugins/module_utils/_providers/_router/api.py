"""What the routers' APIs have in common: privileges by path, and a lockout after failed logins."""

from __future__ import annotations

from abc import ABC, abstractmethod
from typing import ClassVar

from ..._core.checks import routers
from ..._core.findings import Check, FindingError
from ..._core.rest import Rest

# By URL and credentials. This lasts as long as the process, so that DHCP and DNS together fail to log in only once.
REFUSED_LOGINS: dict[tuple[str, ...], FindingError] = {}


class MissingPrivilegeError(FindingError):
    """Raised when the login is good, and lacks a privilege."""

    @property
    def path(self) -> str:
        return str(self.finding.fields["path"])

    @property
    def privilege(self) -> str:
        return str(self.finding.fields["privilege"])


class MissingPathError(FindingError):
    """Raised when this release of the router has no such path."""


class RouterApi(Rest, ABC):
    """A session with a router. It never repeats a failed login, and it names the privilege that a request lacks."""

    key_refused: ClassVar[Check]
    path_missing: ClassVar[Check]  # has the field `path`

    @abstractmethod
    def privilege_for(self, method: str, path: str) -> str:
        """Return the name of the privilege that a request needs, as the router's web interface shows it."""

    def send(self, method: str, path: str, data: str | None = None, kind: str = "text/plain", **query: object) -> str:
        if self._login in REFUSED_LOGINS:
            raise REFUSED_LOGINS[self._login]
        return super().send(method, path, data, kind, **query)

    def refused(self, method: str, path: str, status: int, reason: str) -> FindingError:
        if status == 401:
            return REFUSED_LOGINS.setdefault(self._login, FindingError(self.key_refused.about(self.url)))
        if status == 403:
            privilege = self.privilege_for(method, path)
            return MissingPrivilegeError(
                routers.PRIVILEGE_MISSING.about(self.url, method=method, path=path, privilege=privilege)
            )
        if status == 404 and method == "GET":
            return MissingPathError(self.path_missing.about(self.url, path=path))
        return super().refused(method, path, status, reason)

    @property
    def _login(self) -> tuple[str, ...]:
        return (self.url, *self._secrets)
