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
from .findings import FindingError, TransientError
from .transport import Transport, cause_of, require_requests, worth_retrying

with suppress(ImportError):  # Rest reports it, so that a run without an API provider does not need the library
    import requests

TIMEOUT = 60
Json = Any  # as an API sends it


def basic_auth(user: str, password: str) -> dict[str, str]:
    return {"Authorization": "Basic " + base64.b64encode(f"{user}:{password}".encode()).decode()}


class Rest:
    """One provider's session with its API. Threads may share one."""

    timeout = TIMEOUT

    def __init__(
        self, name: str, url: str, params: tls.TlsOptions, headers: Mapping[str, str], secrets: Iterable[str] = ()
    ) -> None:
        self.name, self.url = name, url.rstrip("/")
        self._secrets = [*secrets, *(value.rpartition(" ")[2] for value in headers.values())]
        require_requests()
        self._session = requests.Session()
        self._session.headers.update(headers)
        self._session.cookies.set_policy(DefaultCookiePolicy(allowed_domains=()))  # each request has the credentials
        Transport(params, self.may_repeat).attach_to(self._session)

    def json(self, method: str, path: str, body: object = None, **query: object) -> Json:
        data = None if body is None else json.dumps(body)
        return self.parse(self.send(method, path, data, "application/json", **query))

    def parse(self, answer: str) -> Json:
        try:
            return json.loads(answer or "null")
        except ValueError:
            raise FindingError(
                "platform.api", self.url, f"this does not answer as {self.name}'s API", "correct the URL"
            ) from None

    def send(self, method: str, path: str, data: str | None = None, kind: str = "text/plain", **query: object) -> str:
        url = self.url + path
        if query:
            url += "?" + urlencode(query)
        headers = {"Content-Type": kind} if data else {}
        try:
            response = self._session.request(
                method, url, data=data and data.encode(), headers=headers, timeout=self.timeout, allow_redirects=False
            )
        except requests.exceptions.InvalidHeader:
            message = f"the credentials for {self.name} hold a line break or start with a space"
            raise FindingError("platform.credentials", self.url, message, "correct them in day0_credentials") from None
        except OSError as error:  # which all of requests' errors are
            raise self._unreachable(error) from None
        answer = response.content.decode(errors="replace")
        if response.status_code >= 300:
            raise self.refused(method, path, response.status_code, self._without_secrets(answer))
        return answer

    def may_repeat(self, method: str, status: int) -> bool:
        return worth_retrying(method, status)

    def _without_secrets(self, answer: str) -> str:
        reason = " ".join(answer.split())
        for secret in self._secrets:
            reason = reason.replace(secret, "********")
        return reason

    def refused(self, method: str, path: str, status: int, reason: str) -> FindingError:
        if status in (401, 403):
            message = f"{self.name} refused the credentials ({status})"
            return FindingError("platform.credentials", self.url, message, "correct them in day0_credentials")
        message = f"{method} {path} was answered with {status}: {reason[:300]}"
        return self.kind_of(method, status, reason)(
            "platform.api", self.url, message, "remove the cause, then run again"
        )

    def kind_of(self, method: str, status: int, reason: str) -> type[FindingError]:
        return TransientError if status in (409, 412) else FindingError  # someone changed it since we read it

    def _unreachable(self, error: Exception) -> FindingError:
        if refusal := tls.untrusted(self.url, error, "set `ca_path`, and use a name that the certificate holds"):
            return refusal
        message = f"{self.name} cannot be reached ({cause_of(error)})"
        return FindingError(
            "platform.unreachable", self.url, message, "check the URL, and the way to it; then run again"
        )
