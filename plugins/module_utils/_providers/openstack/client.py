"""A session with an OpenStack cloud. openstacksdk finds the credentials and signs in; requests are plain REST."""

from __future__ import annotations

import re
import warnings
from collections.abc import Mapping
from typing import Any, TypedDict

from ansible.module_utils.basic import missing_required_lib

from ..._core import tls
from ..._core.findings import FindingError, format_list
from ..._core.rest import Json
from ..._core.transport import Transport, cause_of

TIMEOUT = 120
CONNECT_TIMEOUT = 15
API_VERSIONS = {"network": "v2.0", "dns": "v2", "load-balancer": "v2"}


class CloudOptions(TypedDict):
    cloud: str | None
    auth: dict[str, object] | None
    validate_certs: bool | None
    ca_path: str | None


def _refusal(topic: str, subject: object, message: str, fix: str) -> FindingError:
    return FindingError(f"platform.{topic}", subject, message, fix)


class Cloud:
    def __init__(self, params: CloudOptions) -> None:
        try:
            from keystoneauth1 import exceptions
            from openstack.config import OpenStackConfig
        except ImportError:
            fix = "run `pip install openstacksdk` for the Python that runs Ansible"
            raise _refusal("library", "openstacksdk", missing_required_lib("openstacksdk"), fix) from None
        self._errors = exceptions
        self.name = f"cloud {params['cloud']}" if params["cloud"] else "OpenStack"
        self._region = self._configuration(OpenStackConfig, params)
        self._session = self._region.get_session()
        self._session.timeout = CONNECT_TIMEOUT
        self._transport().attach_to(self._session.session)
        self._access = self._sign_in()
        self.project: str = self._access.project_id
        if not self.project:
            raise _refusal("credentials", self.name, "the credentials name no project", "add `project_name`")

    def _configuration(self, loader: Any, params: CloudOptions) -> Any:
        given = {"auth": params["auth"], "verify": params["validate_certs"], "cacert": params["ca_path"]}
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")
                clouds = loader()
                names = sorted(clouds.get_cloud_names())
                if params["cloud"] and params["cloud"] not in names:
                    known = format_list(name for name in names if name != "defaults") or "none"
                    message = f"clouds.yaml has no such cloud (it has: {known})"
                    raise _refusal(
                        "cloud", self.name, message, "correct `platform.cloud`, or set OS_CLIENT_CONFIG_FILE"
                    )
                return clouds.get_one(
                    params["cloud"], **{key: value for key, value in given.items() if value is not None}
                )
        except FindingError:
            raise
        except Exception as error:  # the SDK raises many kinds, and a YAML error's text would quote the password
            missing = re.search(r"(?:not given|required for auth plugin \w+): .*|[\w ]+ was not found", str(error))
            message = f"the OpenStack credentials cannot be used ({missing[0] if missing else type(error).__name__})"
            fix = "set `platform.cloud` to a complete entry of clouds.yaml, or export the OS_* variables"
            raise _refusal("credentials", self.name, message, fix) from None

    def _transport(self) -> Transport:
        """Return a transport with the TLS settings that the SDK has merged from our options and clouds.yaml."""
        verify, certificate = self._session.verify, self._session.cert or ()
        return Transport(
            {"validate_certs": bool(verify), "ca_path": verify if isinstance(verify, str) else None},
            client_certificate=(certificate,) if isinstance(certificate, str) else tuple(certificate),
        )

    def _sign_in(self) -> Any:
        address = self._region.auth.get("auth_url")
        try:
            return self._session.auth.get_access(self._session)
        except self._errors.Unauthorized:
            message = f"Keystone at {address} refused the credentials"
            raise _refusal("credentials", self.name, message, "check the user, password and project") from None
        except self._errors.ClientException as error:
            raise self._unreachable(address, error) from None

    def _unreachable(self, address: object, error: Exception) -> FindingError:
        if refusal := tls.untrusted(str(address), error, "set `platform.ca_path`, or `cacert` in clouds.yaml"):
            return refusal
        message = f"{address} cannot be reached ({cause_of(error)})"
        return _refusal("unreachable", self.name, message, "check the address, and the way to it; then run again")

    def endpoint(self, service: str) -> str:
        try:
            base = self._region.get_endpoint(service) or self._access.service_catalog.url_for(
                service_type=service,
                interface=self._region.get_interface(service) or "public",
                region_name=self._region.get_region_name(service) or None,
            )
        except self._errors.CatalogException:
            message = f"the catalogue has no `{service}` service in this region"
            raise _refusal("service", self.name, message, "check the region, or choose another provider") from None
        if service not in API_VERSIONS:  # Nova's entry has its version, and perhaps the project
            return str(base).rstrip("/")
        return re.sub(r"(/v2(\.0)?)?/*$", "", base) + "/" + API_VERSIONS[service]

    def _response(self, service: str, method: str, path: str, body: object, query: Mapping[str, object]) -> Any:
        base = self.endpoint(service)
        options = {
            "json": body,
            "params": query,
            "raise_exc": False,
            "log": False,
            "timeout": (CONNECT_TIMEOUT, TIMEOUT),
        }
        try:
            return self._session.request(f"{base}/{path}", method, **options)
        except self._errors.ClientException as error:
            raise self._unreachable(base, error) from None

    def status_of(self, service: str, method: str, path: str, body: object) -> int:
        return int(self._response(service, method, path, body, {}).status_code)

    def find(self, service: str, path: str) -> Json:
        """None if it does not exist."""
        return self._answer("GET", path, self._response(service, "GET", path, None, {}), may_be_gone=True)

    def request(self, service: str, method: str, path: str, body: object = None, **query: object) -> Json:
        response = self._response(service, method, path, body, query)
        return self._answer(method, path, response, may_be_gone=method == "DELETE")

    def _answer(self, method: str, path: str, response: Any, *, may_be_gone: bool) -> Json:
        status = response.status_code
        if status == 404 and may_be_gone:
            return None
        try:
            answer = response.json() if response.content else None
        except ValueError:
            answer, status = None, max(status, 500)
        if status >= 400:
            detail = answer.get("NeutronError", answer) if isinstance(answer, dict) else {}
            reason = str(detail.get("message") or detail.get("faultstring") or detail.get("type") or response.reason)
            reason = reason.replace(response.request.headers["X-Auth-Token"], "********")
            fix = "ask the cloud's operator for that right" if status == 403 else "remove the cause, then run again"
            raise _refusal("api", self.name, f"{method} {path} was answered with {status}: {reason}", fix)
        return answer

    def list(self, service: str, path: str, **query: object) -> list[dict[str, Json]]:
        """Every page. The next one is asked for by marker, since a link may name a host that only a proxy knows."""
        key, found = path.rpartition("/")[2].replace("-", "_"), list[dict[str, Json]]()
        while True:
            page = self.request(service, "GET", path, **query)
            found += page[key]
            links = [link["rel"] for link in page.get(f"{key}_links", ())] + list(page.get("links", ()))
            if "next" not in links or not page[key]:
                return found
            query["marker"] = found[-1]["id"]
