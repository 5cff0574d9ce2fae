"""How every provider's HTTP requests travel: TLS trust, proxies, redirects and retries.

Each provider has a `requests.Session` of its own, made by us, by proxmoxer or by keystoneauth. `Transport` is mounted
on it, and ignores the TLS and proxy settings that a request arrives with. So neither another provider's options nor the
environment can weaken them.
"""

from __future__ import annotations

import os
import re
import ssl
import threading
import time
import warnings
from collections.abc import Callable
from ipaddress import ip_address
from typing import Any
from urllib.parse import urljoin

from .checks import api
from .concurrency import READS_AT_ONCE
from .findings import FindingError
from .libraries import missing_library, require_version
from .options import TlsOptions

try:
    import requests
    from requests.adapters import HTTPAdapter
    from urllib3.exceptions import InsecureRequestWarning, ProtocolError
    from urllib3.util import parse_url

    HAS_REQUESTS = True
except ImportError:
    HAS_REQUESTS = False
    HTTPAdapter = object  # type: ignore[assignment,misc]

PAUSES = (0.5, 1, 2, 4)
CA_VARIABLES = ("REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE")


def worth_retrying(method: str, status: int) -> bool:
    """Return True if the request may be sent again. A POST that may have taken effect is left to a new reading."""
    return status == 429 or (status in (500, 502, 503, 504) and method != "POST")


def require_requests() -> None:
    """Refuse to go on without a `requests` library that is new enough."""
    require_version("requests")
    if not HAS_REQUESTS:
        raise missing_library("requests")


def cause_of(error: Exception) -> str:
    """Say in a few words why a request failed. The error's whole text could quote a header."""
    cause = re.search(r"\[Errno -?\d+\] ([\w ]+)|(timed out)|(HTTP \d+)|\[SSL: (\w+)\]", str(error))
    if cause is None:
        return type(error).__name__
    return cause[cause.lastindex or 0]


def _origin(url: str) -> str:
    """Return the scheme, host and port, as urllib3 will connect to them."""
    parts = parse_url(url)
    return f"{parts.scheme}://{parts.host}:{parts.port or (443 if parts.scheme == 'https' else 80)}"


def _is_loopback(url: str) -> bool:
    host = (parse_url(url).host or "").strip("[]")
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


class Transport(HTTPAdapter):
    """Sends one provider's requests. Threads may share it."""

    def __init__(
        self,
        options: TlsOptions,
        may_repeat: Callable[[str, int], bool] = worth_retrying,
        client_certificate: tuple[str, ...] = (),
    ) -> None:
        """Take the TLS options, and the paths of a client certificate and of its key if that is another file."""
        self._validates, self._ca_path = options["validate_certs"], options["ca_path"]
        self._may_repeat, self._client_certificate = may_repeat, client_certificate
        # Python 3.13's default context also wants each extension of RFC 5280, which private CAs often lack.
        self._context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        # urllib3 then checks the name itself. Its version 1 cannot connect to an IP address in any other way.
        self._context.check_hostname = False
        if not self._validates:
            self._context.verify_mode = ssl.CERT_NONE
            warnings.filterwarnings("ignore", category=InsecureRequestWarning)
        self._lock = threading.Lock()
        self._has_certificates = False
        self._proxies_by_origin: dict[str, dict[str, str]] = {}
        super().__init__(pool_maxsize=READS_AT_ONCE)

    def attach_to(self, session: requests.Session) -> None:
        """Carry all of that session's requests."""
        session.trust_env = False  # or ~/.netrc would replace the credentials
        session.mount("https://", self)
        session.mount("http://", self)

    def init_poolmanager(self, *arguments: Any, **options: Any) -> None:
        super().init_poolmanager(*arguments, **(options | self._pool_options()))

    def proxy_manager_for(self, proxy: str, **options: Any) -> Any:
        return super().proxy_manager_for(proxy, **options, **self._pool_options())

    def _pool_options(self) -> dict[str, Any]:
        return {"ssl_context": self._context, "cert_reqs": self._context.verify_mode}

    def cert_verify(self, *arguments: Any, **options: Any) -> None:
        """Do nothing: the base class would add its own CA bundle to the ones that the user chose."""

    def send(self, request: requests.PreparedRequest, **options: Any) -> requests.Response:  # type: ignore[override]
        """Send the request, and repeat it a few times while the server is busy."""
        url, method = str(request.url), str(request.method)
        options.update(verify=self._validates, cert=None, proxies=self._prepare(url))
        pauses = list(PAUSES)
        while True:
            try:
                response = super().send(request, **options)
            except requests.ConnectionError as error:
                # A server may close a kept connection just as it is used again.
                if not pauses or method != "GET" or not isinstance(error.args[0], ProtocolError):
                    raise
            else:
                if not pauses or not self._may_repeat(method, response.status_code):
                    break
                response.close()
            time.sleep(pauses.pop(0))
        if response.is_redirect:
            self._require_same_origin(url, urljoin(url, response.headers["Location"]))
        return response

    def _prepare(self, url: str) -> dict[str, str]:
        """Check a server before the first request to it, and return the environment's proxies for it."""
        origin = _origin(url)
        with self._lock:
            if origin not in self._proxies_by_origin:
                proxies = requests.utils.get_environ_proxies(origin)
                if origin.startswith("https:"):
                    self._load_certificates()
                elif self._validates:
                    self._require_loopback(origin, requests.utils.select_proxy(origin, proxies))
                self._proxies_by_origin[origin] = proxies
            return self._proxies_by_origin[origin]

    def _load_certificates(self) -> None:
        """Trust `ca_path` alone if it is set; otherwise the system's CAs, and any that the environment names."""
        if self._has_certificates:
            return
        paths = []
        if self._validates and self._ca_path:
            paths = [self._ca_path]
        elif self._validates:
            self._context.load_default_certs()
            paths = [os.environ[name] for name in CA_VARIABLES if os.environ.get(name)]
        for path in paths:
            try:
                if os.path.isdir(path):
                    self._context.load_verify_locations(capath=path)
                else:
                    self._context.load_verify_locations(cafile=path)
            except OSError:
                raise FindingError(api.CA_FILE_UNREADABLE.about(path)) from None
        if self._client_certificate:
            try:
                self._context.load_cert_chain(*self._client_certificate)
            except OSError:
                raise FindingError(api.CLIENT_CERTIFICATE_UNREADABLE.about(self._client_certificate[0])) from None
        self._has_certificates = True

    def _require_loopback(self, origin: str, proxy: str | None) -> None:
        """Refuse plain HTTP unless the request stays on this machine."""
        if not _is_loopback(origin):
            raise FindingError(api.PLAIN_HTTP.about(origin))
        if proxy and not _is_loopback(proxy):
            raise FindingError(api.PLAIN_HTTP_THROUGH_PROXY.about(origin))

    def _require_same_origin(self, url: str, target: str) -> None:
        """Refuse a redirect to another server, since the libraries would send it the credentials."""
        if _origin(target) != _origin(url):
            raise FindingError(api.REDIRECT_TO_OTHER_SERVER.about(_origin(url), target=_origin(target)))
