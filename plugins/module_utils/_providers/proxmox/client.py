"""A session with the API of Proxmox VE, through proxmoxer."""

from __future__ import annotations

import re
from collections.abc import Iterable
from functools import cached_property
from typing import NamedTuple
from urllib.parse import parse_qsl

from ..._core import tls
from ..._core.addresses import split_api_address
from ..._core.checks import api, proxmox
from ..._core.concurrency import READS_AT_ONCE, concurrently
from ..._core.findings import FindingError, TransientError
from ..._core.libraries import missing_library, require_version
from ..._core.rest import Json
from ..._core.transport import Transport, require_requests, worth_retrying
from ..._core.waiting import wait_until
from .options import ProxmoxConnectionOptions

DEFAULT_PORT = 8006
TIMEOUT = 45  # longer than Proxmox waits for its own locks and for another host
TASK_SECONDS = 300
POLL_SECONDS = 0.5
LONGEST_REASON = 300
HOST_UNREACHABLE_STATUSES = (595, 596)  # the request was for another host, which did not answer in time
# A lock timed out, or a list changed since it was read.
TRANSIENT_REASONS = re.compile("lock request timeout|can't lock file|detected modified|checksum mismatch")


class ProxmoxPrivilege(NamedTuple):
    name: str
    path: str

    def __str__(self) -> str:
        return f"{self.name} on {self.path}"


AUDIT_DATACENTER = ProxmoxPrivilege("Sys.Audit", "/")
MODIFY_DATACENTER = ProxmoxPrivilege("Sys.Modify", "/")


def can_connect(params: ProxmoxConnectionOptions) -> bool:
    """Return True if the options hold an address and credentials."""
    has_secret = params["password"] or (params["token_id"] and params["token_secret"])
    return bool(params["address"] and params["user"] and has_secret)


def has_succeeded(task_status: str) -> bool:
    return task_status.startswith(("OK", "WARNINGS"))


def _host_and_port(params: ProxmoxConnectionOptions) -> tuple[str, int]:
    """Read the address, which may be a URL. As in a browser, a URL without a port means 443."""
    address = params["address"]
    if not address:
        raise FindingError(proxmox.ADDRESS_MISSING.about("Proxmox"))
    parts = split_api_address(address)
    if not parts:  # the address is not shown, since it may hold a password
        raise FindingError(proxmox.ADDRESS_INVALID.about("Proxmox"))
    host, port = parts
    return host, port or params["port"] or (443 if "://" in address else DEFAULT_PORT)


def _may_repeat(method: str, status: int) -> bool:
    """Repeat only reads, since a rule is addressed by its position. Proxmox answers any ordinary error with 500."""
    return status == 429 or (method == "GET" and status != 500 and worth_retrying(method, status))


class ProxmoxClient:
    """One logged-in session. Proxmox has no bulk reads, so callers `prefetch` many paths and then `get` each."""

    def __init__(self, params: ProxmoxConnectionOptions) -> None:
        self.host, self.port = _host_and_port(params)
        self.endpoint = f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"
        if not can_connect(params):
            raise FindingError(proxmox.CREDENTIALS_MISSING.about(self.endpoint))
        require_version("proxmoxer")
        try:
            import proxmoxer
        except ImportError:
            raise missing_library("proxmoxer") from None
        require_requests()
        self._http_error = proxmoxer.ResourceException
        self._login_error = proxmoxer.AuthenticationError
        self._errors = (self._http_error, self._login_error, OSError)  # each of requests' errors is an OSError
        secret = {"password": params["password"]}
        if params["token_id"] and params["token_secret"]:
            secret = {"token_name": params["token_id"].rpartition("!")[2], "token_value": params["token_secret"]}
        trust = params["validate_certs"] and (params["ca_path"] or True)
        try:
            self._api = proxmoxer.ProxmoxAPI(
                host=self.host, port=self.port, user=params["user"], verify_ssl=trust, timeout=TIMEOUT, **secret
            )
        except self._errors as error:
            raise self._translate("POST", "/access/ticket", error) from None
        Transport(params, _may_repeat).attach_to(self._api._store["session"])
        self._prefetched: dict[str, Json] = {}

    # Requests.

    def call(self, method: str, path: str, **values: object) -> Json:
        """Send a request and return its `data`. A value of None is left out."""
        given = {key: value for key, value in values.items() if value is not None}
        given |= {key: int(value) for key, value in given.items() if isinstance(value, bool)}  # a flag must be 0 or 1
        try:
            return getattr(self._api(path.lstrip("/")), method.lower())(**given)
        except self._errors as error:
            raise self._translate(method, path, error) from None

    def get(self, path: str) -> Json:
        """Return the data at a path, which may end in a query. A prefetched path costs no request."""
        if path in self._prefetched:
            return self._prefetched[path]
        path, __, query = path.partition("?")
        return self.call("GET", path, **dict(parse_qsl(query)))

    def get_attribute(self, path: str, key: str) -> Json:
        """Return a part of a response that lies beside its `data`, and that proxmoxer would drop."""
        store = self._api._store
        try:
            response = store["session"].request("GET", store["base_url"] + path)
            if response.status_code >= 400:
                raise self._http_error(response.status_code, "", response.reason)
            return response.json().get(key)
        except self._errors as error:
            raise self._translate("GET", path, error) from None

    def prefetch(self, paths: Iterable[str]) -> None:
        """Fetch many paths at once. `get` then returns those responses, until `forget_prefetched`."""
        unread = [path for path in paths if path not in self._prefetched]
        self._prefetched |= concurrently(self.get, unread, READS_AT_ONCE)

    def forget_prefetched(self) -> None:
        self._prefetched = {}

    def _translate(self, method: str, path: str, error: Exception) -> FindingError:
        status = getattr(error, "status_code", None)
        if status == 401 or isinstance(error, self._login_error):
            return FindingError(proxmox.CREDENTIALS_REFUSED.about(self.endpoint))
        problem = tls.certificate_problem(error)
        if problem:
            # proxmoxer sends a password outside its session, where our relaxed check of the CA does not apply.
            check = proxmox.OLD_CA_NEEDS_TOKEN if "key usage" in problem else proxmox.CERTIFICATE_NOT_TRUSTED
            return FindingError(check.about(self.endpoint, reason=problem))
        if status is None:
            return FindingError(proxmox.UNREACHABLE.about(self.endpoint, cause=type(error).__name__))
        text = f"{getattr(error, 'content', '')} {getattr(error, 'errors', None) or ''}"
        reason = " ".join(text.split())[:LONGEST_REASON]
        finding = api.REQUEST_FAILED.about(self.endpoint, method=method, path=path, status=status, reason=reason)
        is_unconfirmed_write = status in (502, 503) and method != "GET"
        if is_unconfirmed_write or status in HOST_UNREACHABLE_STATUSES or TRANSIENT_REASONS.search(reason):
            return TransientError(finding)
        return FindingError(finding)

    @cached_property
    def version(self) -> tuple[int, ...]:
        return tuple(map(int, re.findall(r"\d+", self.get("/version")["version"])))

    # Privileges.

    @cached_property
    def privileges(self) -> dict[str, dict[str, int]]:
        """Return the privileges granted on each path. The number is 1 if one holds for the paths below too."""
        return dict(self.get("/access/permissions"))

    def has_privilege(self, name: str, path: str) -> bool:
        """Return True if the nearest grant at or above this path gives the privilege."""
        steps = path.rstrip("/").split("/")
        upwards = ["/".join(steps[:length]) or "/" for length in range(len(steps), 0, -1)]
        nearest = next((candidate for candidate in upwards if candidate in self.privileges), path)
        granted = self.privileges.get(nearest, {})
        return name in granted and (nearest == path or bool(granted[name]))

    def require_privileges(self, needed: Iterable[ProxmoxPrivilege]) -> None:
        """Raise an error that names each of these privileges that the credentials lack."""
        missing = sorted({privilege for privilege in needed if not self.has_privilege(*privilege)})
        if missing:
            raise FindingError(proxmox.PRIVILEGES_MISSING.about(self.endpoint, privileges=missing))

    # Tasks.

    def wait_for_task(self, task_id: str) -> str:
        """Wait for a task to end, and return its exit status, or `running` if it does not end in time."""
        path = f"/nodes/{task_id.split(':')[1]}/tasks/{task_id}/status"

        def exit_status() -> str:
            task = self.get(path)
            return task.get("exitstatus", "unknown") if task["status"] == "stopped" else ""

        return wait_until(exit_status, TASK_SECONDS, POLL_SECONDS) or "running"
