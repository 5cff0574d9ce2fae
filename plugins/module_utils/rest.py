"""A JSON API over HTTP, with time-outs, bounded retries and messages that hold no secret."""

from __future__ import annotations

import base64
import json
import time
from collections.abc import Iterable, Mapping
from http.client import HTTPException
from typing import Any
from urllib.error import HTTPError
from urllib.parse import urlencode
from urllib.request import getproxies

from ansible.module_utils.urls import Request, make_context

from . import tls
from .findings import Refusal, Transient

TIMEOUT = 60
PAUSES = (0.5, 1, 2, 4)
Json = Any  # as an API sends it


def worth_retrying(method: str, status: int) -> bool:
    """A POST that may have taken effect is left to the next run, which reads first."""
    return status == 429 or (status in (500, 502, 503, 504) and method != "POST")


def basic_auth(user: str, password: str) -> dict[str, str]:
    return {"Authorization": "Basic " + base64.b64encode(f"{user}:{password}".encode()).decode()}


class Rest:
    """Threads may share one. Two must not be used at once: Ansible installs its opener for the whole process."""

    timeout = TIMEOUT

    def __init__(
        self, name: str, url: str, params: tls.TlsOptions, headers: Mapping[str, str], secrets: Iterable[str] = ()
    ) -> None:
        self.name, self.url = name, url.rstrip("/")
        self._secrets = [*secrets, *(value.rpartition(" ")[2] for value in headers.values())]
        self._session = Request(
            headers=dict(headers),
            timeout=self.timeout,
            validate_certs=params["validate_certs"],
            ca_path=params["ca_path"],
            follow_redirects="none",  # a redirect would carry the credentials elsewhere
            use_netrc=False,
            use_proxy=bool(getproxies()),  # or each request would search the environment again
        )

    def _load_trust_once(self) -> None:
        """Otherwise each request reads every CA file. Before 2.17, Ansible cannot be given a context."""
        session = self._session
        if hasattr(session, "context") and session.context is None:
            session.context = make_context(cafile=session.ca_path, validate_certs=session.validate_certs)

    def json(self, method: str, path: str, body: object = None, **query: object) -> Json:
        data = None if body is None else json.dumps(body)
        return self.parse(self.send(method, path, data, "application/json", **query))

    def parse(self, answer: str) -> Json:
        try:
            return json.loads(answer or "null")
        except ValueError:
            raise Refusal(
                "platform.api", self.url, f"this does not answer as {self.name}'s API", "correct the URL"
            ) from None

    def send(self, method: str, path: str, data: str | None = None, kind: str = "text/plain", **query: object) -> str:
        url = self.url + path
        if query:
            url += "?" + urlencode(query)
        headers = {"Content-Type": kind} if data else {}
        pauses = list(PAUSES)
        while True:
            try:
                self._load_trust_once()
                with self._session.open(method, url, data=data, headers=headers) as answer:
                    return str(answer.read().decode(errors="replace"))
            except HTTPError as error:
                if not pauses or not self.may_repeat(method, error.code):
                    raise self.refused(method, path, error.code, self._reason(error)) from None
                time.sleep(pauses.pop(0))
            except (OSError, HTTPException) as error:
                raise self._unreachable(error) from None

    def may_repeat(self, method: str, status: int) -> bool:
        return worth_retrying(method, status)

    def _reason(self, error: HTTPError) -> str:
        reason = " ".join(error.read().decode(errors="replace").split())
        for secret in self._secrets:
            reason = reason.replace(secret, "********")
        return reason

    def refused(self, method: str, path: str, status: int, reason: str) -> Refusal:
        if status in (401, 403):
            message = f"{self.name} refused the credentials ({status})"
            return Refusal("platform.credentials", self.url, message, "correct them in day0_credentials")
        message = f"{method} {path} was answered with {status}: {reason[:300]}"
        return self.kind_of(method, status, reason)(
            "platform.api", self.url, message, "remove the cause, then run again"
        )

    def kind_of(self, method: str, status: int, reason: str) -> type[Refusal]:
        return Transient if status in (409, 412) else Refusal  # someone changed it since we read it

    def _unreachable(self, error: Exception) -> Refusal:
        if refusal := tls.untrusted(self.url, error, "set `ca_path`, and use a name that the certificate holds"):
            return refusal
        message = f"{self.name} cannot be reached ({getattr(error, 'reason', error)})"
        return Refusal("platform.unreachable", self.url, message, "check the URL, and the way to it; then run again")
