"""A JSON API over HTTP, with time-outs, bounded retries and messages that hold no secret."""

from __future__ import annotations

import base64
import json
from collections.abc import Iterable, Mapping
from contextlib import suppress
from http.cookiejar import DefaultCookiePolicy
from typing import Any
from urllib.parse import urlencode

from . import tls
from .checks import api
from .findings import FindingError, TransientError
from .options import TlsOptions
from .transport import Transport, cause_of, require_requests, worth_retrying

with suppress(ImportError):  # Rest reports it, so that a run without an API provider does not need the library
    import requests

TIMEOUT = 60  # seconds
LONGEST_REASON = 300  # characters of a server's error text that a message quotes
Json = Any  # as an API sends it


def basic_auth(user: str, password: str) -> dict[str, str]:
    """Return the header for HTTP basic authentication."""
    return {"Authorization": "Basic " + base64.b64encode(f"{user}:{password}".encode()).decode()}


class Rest:
    """One provider's session with its API. Threads may share one.

    A subclass adapts it to one product by overriding `may_repeat`, `refused` and `kind_of`.
    """

    timeout = TIMEOUT

    def __init__(
        self, name: str, url: str, params: TlsOptions, headers: Mapping[str, str], secrets: Iterable[str] = ()
    ) -> None:
        self.name, self.url = name, url.rstrip("/")
        self._secrets = [*secrets, *(value.rpartition(" ")[2] for value in headers.values())]
        require_requests()
        self._session = requests.Session()
        self._session.headers.update(headers)
        self._session.cookies.set_policy(DefaultCookiePolicy(allowed_domains=()))  # each request has the credentials
        Transport(params, self.may_repeat).attach_to(self._session)

    def json(self, method: str, path: str, body: object = None, **query: object) -> Json:
        """Send a request with a JSON body, if there is one, and return the decoded response."""
        data = None if body is None else json.dumps(body)
        return self.parse(self.send(method, path, data, "application/json", **query))

    def parse(self, text: str) -> Json:
        """Decode the body of a response. An empty one gives None."""
        try:
            return json.loads(text or "null")
        except ValueError:
            raise FindingError(api.NOT_THIS_API.about(self.url, product=self.name)) from None

    def send(self, method: str, path: str, data: str | None = None, kind: str = "text/plain", **query: object) -> str:
        """Send a request whose body has the content type `kind`, and return the body of the response."""
        url = self.url + path
        if query:
            url += "?" + urlencode(query)
        headers = {"Content-Type": kind} if data else {}
        try:
            response = self._session.request(
                method, url, data=data and data.encode(), headers=headers, timeout=self.timeout, allow_redirects=False
            )
        except requests.exceptions.InvalidHeader:
            raise FindingError(api.CREDENTIALS_MALFORMED.about(self.url, product=self.name)) from None
        except OSError as error:  # every error of requests is one
            raise self._unreachable(error) from None
        except ValueError as error:
            # Some versions of requests let a final line break through, and http.client's error quotes the header.
            if not str(error).startswith("Invalid header"):
                raise
            raise FindingError(api.CREDENTIALS_MALFORMED.about(self.url, product=self.name)) from None
        text = response.content.decode(errors="replace")
        if response.status_code >= 300:
            raise self.refused(method, path, response.status_code, self._without_secrets(text))
        return text

    def may_repeat(self, method: str, status: int) -> bool:
        """Return True if a request that got this status may be sent again as it is."""
        return worth_retrying(method, status)

    def _without_secrets(self, text: str) -> str:
        reason = " ".join(text.split())
        for secret in self._secrets:
            reason = reason.replace(secret, "********")
        return reason

    def refused(self, method: str, path: str, status: int, reason: str) -> FindingError:
        """Return the exception for a response with an error status. `reason` is its body, without our secrets."""
        if status in (401, 403):
            return FindingError(api.CREDENTIALS_REFUSED.about(self.url, product=self.name, status=status))
        quoted = reason[:LONGEST_REASON].rstrip(".") or "no reason given"
        finding = api.REQUEST_FAILED.about(self.url, method=method, path=path, status=status, reason=quoted)
        return self.kind_of(method, status, reason)(finding)

    def kind_of(self, method: str, status: int, reason: str) -> type[FindingError]:
        """Return `TransientError` if reading again may help, as when someone changed the object after we read it."""
        return TransientError if status in (409, 412) else FindingError

    def _unreachable(self, error: Exception) -> FindingError:
        reason = tls.certificate_problem(error)
        if reason:
            return FindingError(api.CERTIFICATE_NOT_TRUSTED.about(self.url, reason=reason))
        return FindingError(api.UNREACHABLE.about(self.url, product=self.name, cause=cause_of(error)))
