"""A session with Proxmox VE, through proxmoxer."""

from __future__ import annotations

import re
import time
from collections.abc import Iterable
from functools import cached_property
from typing import Any
from urllib.parse import parse_qsl

from ansible.module_utils.basic import missing_required_lib
from ansible.module_utils.common.parameters import env_fallback

from ..._core import tls
from ..._core.addresses import split_api_address
from ..._core.arguments import TLS, text
from ..._core.concurrency import READS_AT_ONCE, concurrently
from ..._core.findings import FindingError, TransientError
from ..._core.rest import Json
from ..._core.transport import Transport, worth_retrying

TIMEOUT = 45  # longer than Proxmox waits for its own locks and for another node
TASK_SECONDS = 300
# A lock that timed out, a list that changed, or a node that was slow: read again, then go on.
PASSING = re.compile("lock request timeout|can't lock file|detected modified|checksum mismatch")


def _from_environment(name: str, **more: Any) -> dict[str, Any]:
    return text(fallback=(env_fallback, [f"PROXMOX_{name}"]), **more)


CONNECTION = {
    **TLS,
    "address": _from_environment("HOST"),
    "port": _from_environment("PORT", type="int"),
    "user": _from_environment("USER"),
    "password": _from_environment("PASSWORD", no_log=True),
    "token_id": _from_environment("TOKEN_ID", no_log=False),
    "token_secret": _from_environment("TOKEN_SECRET", no_log=True),
}


class ConnectionOptions(tls.TlsOptions):
    address: str | None
    port: int | None
    user: str | None
    password: str | None
    token_id: str | None
    token_secret: str | None


def can_connect(params: ConnectionOptions) -> bool:
    secret = params["password"] or (params["token_id"] and params["token_secret"])
    return bool(params["address"] and params["user"] and secret)


def _may_repeat(method: str, status: int) -> bool:
    """Repeat only reads, since a rule is addressed by its position. Proxmox answers any ordinary error with 500."""
    return status == 429 or (method == "GET" and status != 500 and worth_retrying(method, status))


class Proxmox:
    def __init__(self, params: ConnectionOptions) -> None:
        self.name = "Proxmox"
        self.host, self.port = self._locate(params)
        self.name += f" at {self.host}" if self.host else ""
        if not can_connect(params):
            fix = "set `platform.address`, and day0_credentials.proxmox or the PROXMOX_* variables"
            raise self._refusal("credentials", "an address, a user, and a password or token are needed", fix)
        try:
            import proxmoxer
            import requests
        except ImportError:
            fix = "run `pip install proxmoxer requests` for the Python that runs Ansible"
            raise FindingError("platform.library", "proxmoxer", missing_required_lib("proxmoxer"), fix) from None
        self._errors = (proxmoxer.ResourceException, proxmoxer.AuthenticationError, requests.RequestException)
        secret = {"password": params["password"]}
        if params["token_id"] and params["token_secret"]:
            secret = {"token_name": params["token_id"].rpartition("!")[2], "token_value": params["token_secret"]}
        trust = params["validate_certs"] and (params["ca_path"] or True)
        try:
            where = {"host": self.host, "port": self.port, "user": params["user"]}
            self._api = proxmoxer.ProxmoxAPI(**where, **secret, verify_ssl=trust, timeout=TIMEOUT)
        except (*self._errors, OSError) as error:
            raise self._explained("signing in", error) from None
        Transport(params, _may_repeat).attach_to(self._api._store["session"])
        self._read_ahead: dict[str, Json] = {}

    def _locate(self, params: ConnectionOptions) -> tuple[str, int]:
        """As in a browser, a URL without a port means 443."""
        address = params["address"] or ""
        if not (found := split_api_address(address) if address else ("", None)):
            fix = "write one such as https://pve.example.com:8006/, without a user or password"
            raise self._refusal("unreachable", "its address is neither a host nor an https URL", fix)
        return found[0], found[1] or params["port"] or (443 if "://" in address else 8006)

    def _refusal(self, topic: str, message: str, fix: str) -> FindingError:
        return FindingError(f"platform.{topic}", self.name, message, fix)

    def call(self, method: str, path: str, **values: object) -> Json:
        """Proxmox takes a flag as 0 or 1 only."""
        given = {key: value for key, value in values.items() if value is not None}
        given |= {key: int(value) for key, value in given.items() if isinstance(value, bool)}
        try:
            return getattr(self._api(path.lstrip("/")), method.lower())(**given)
        except (*self._errors, OSError) as error:
            raise self._explained(f"{method} {path}", error) from None

    def get(self, path: str) -> Json:
        """The path may end in a query."""
        if path in self._read_ahead:
            return self._read_ahead[path]
        path, __, query = path.partition("?")
        return self.call("GET", path, **dict(parse_qsl(query)))

    def beside_data(self, path: str, key: str) -> Json:
        """A part of an answer that proxmoxer drops."""
        store = self._api._store
        try:
            response = store["session"].request("GET", store["base_url"] + path)
            if response.status_code >= 400:
                raise self._errors[0](response.status_code, "", response.reason)
            return response.json().get(key)
        except (*self._errors, OSError) as error:
            raise self._explained(f"GET {path}", error) from None

    def read_ahead(self, paths: Iterable[str]) -> None:
        """Proxmox has no bulk reads. This fetches many paths at once, and `get` gives those answers until `forget`."""
        unread = [path for path in paths if path not in self._read_ahead]
        self._read_ahead |= concurrently(self.get, unread, READS_AT_ONCE)

    def forget(self) -> None:
        self._read_ahead = {}

    def _explained(self, what: str, error: Exception) -> FindingError:
        status = getattr(error, "status_code", None)
        if status == 401 or isinstance(error, self._errors[1]):
            return self._refusal(
                "credentials", "it refused the credentials", "check the user, its realm and its secret"
            )
        fix = "set `platform.ca_path` to a copy of its /etc/pve/pve-root-ca.pem, and use a name in the certificate"
        if "key usage" in str(error):  # proxmoxer sends a password outside its session
            fix = "set `platform.ca_path` and use an API token: with a password, Python 3.13 refuses this CA"
        if refusal := tls.untrusted(self.name, error, fix):
            return refusal
        if status is None:
            message = f"it does not answer on port {self.port} ({type(error).__name__})"
            return self._refusal("unreachable", message, "check `platform.address`; Proxmox's own port is 8006")
        reason = " ".join(f"{getattr(error, 'content', '')} {getattr(error, 'errors', None) or ''}".split())[:300]
        is_unconfirmed_write = status in (502, 503) and not what.startswith("GET ")
        kind = (
            TransientError if is_unconfirmed_write or status in (595, 596) or PASSING.search(reason) else FindingError
        )
        return kind(
            "platform.api",
            self.name,
            f"{what} was answered with {status}: {reason}",
            "remove the cause, then run again",
        )

    @cached_property
    def version(self) -> tuple[int, ...]:
        return tuple(map(int, re.findall(r"\d+", self.get("/version")["version"])))

    @cached_property
    def privileges(self) -> dict[str, dict[str, int]]:
        """By path; each says whether it holds for the paths below too."""
        return dict(self.get("/access/permissions"))

    def may(self, privilege: str, path: str) -> bool:
        steps = path.rstrip("/").split("/")
        above = ["/".join(steps[:length]) or "/" for length in range(len(steps), 0, -1)]
        nearest = next((candidate for candidate in above if candidate in self.privileges), path)
        granted = self.privileges.get(nearest, {})
        return privilege in granted and (nearest == path or bool(granted[privilege]))

    def wait_for(self, task: str) -> None:
        deadline, path = time.monotonic() + TASK_SECONDS, f"/nodes/{task.split(':')[1]}/tasks/{task}/status"
        while (state := self.get(path))["status"] != "stopped" and time.monotonic() < deadline:
            time.sleep(0.5)
        if not state.get("exitstatus", "").startswith(("OK", "WARNINGS")):
            message = f"the task {task} ended with: {state.get('exitstatus', 'no end in sight')}"
            raise self._refusal("task", message, "see its log in Proxmox")
