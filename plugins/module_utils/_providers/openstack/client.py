"""A session with an OpenStack cloud.

This folder holds the providers for OpenStack: ports.py (DHCP), security_groups.py, octavia.py (load balancers) and
designate.py (DNS). rules_info.py and survey.py only read. All of them reach the cloud through this file. openstacksdk
finds the credentials and signs in, and each request is then plain REST, which is much faster than the SDK's objects.
"""

from __future__ import annotations

import re
import warnings
from collections.abc import Mapping
from typing import Any

from ..._core import tls
from ..._core.checks import api, openstack
from ..._core.findings import FindingError
from ..._core.libraries import missing_library, require_version
from ..._core.rest import Json
from ..._core.transport import Transport, cause_of
from .options import OpenStackCloudOptions
from .resources import Resource

READ_TIMEOUT = 120
CONNECT_TIMEOUT = 15
API_VERSIONS = {"network": "v2.0", "dns": "v2", "load-balancer": "v2"}
# The parts of the SDK's errors that are safe to show. A YAML error's text would quote the password.
MISSING_SETTING = re.compile(r"(?:not given|required for auth plugin \w+): .*|[\w ]+ was not found")


class OpenStackCloud:
    """One signed-in session with one project of a cloud. Threads may share it."""

    def __init__(self, params: OpenStackCloudOptions) -> None:
        require_version("openstacksdk")
        require_version("requests")
        try:
            from keystoneauth1 import exceptions
            from openstack.config import OpenStackConfig
        except ImportError:
            raise missing_library("openstacksdk") from None
        self._errors = exceptions
        self.name = f"cloud {params['cloud']}" if params["cloud"] else "OpenStack"
        self._region = self._load_region(OpenStackConfig, params)
        self._session = self._region.get_session()
        self._session.timeout = CONNECT_TIMEOUT
        self._transport().attach_to(self._session.session)
        self._access = self._sign_in()
        self.project: str = self._access.project_id
        if not self.project:
            raise FindingError(openstack.CREDENTIALS_WITHOUT_PROJECT.about(self.name))

    def request(self, service: str, method: str, path: str, body: object = None, **query: object) -> Json:
        """Send a request, and return the JSON of its response. To delete what is already gone is no error."""
        response = self._send(service, method, path, body, query)
        if method == "DELETE" and response.status_code == 404:
            return None
        return self._parse(method, path, response)

    def find(self, service: str, path: str) -> Json:
        """Return the object at a path, or None if it does not exist."""
        response = self._send(service, "GET", path, None, {})
        if response.status_code == 404:
            return None
        return self._parse("GET", path, response)

    def status_of(self, service: str, method: str, path: str, body: object) -> int:
        """Send a request that is expected to fail, and return its HTTP status."""
        return int(self._send(service, method, path, body, {}).status_code)

    def read_all(self, service: str, path: str, **query: object) -> list[Resource]:
        """Return the objects of every page of a listing."""
        key = path.rpartition("/")[2].replace("-", "_")
        found: list[Resource] = []
        while True:
            page = self.request(service, "GET", path, **query)
            found += page[key]
            links = [link["rel"] for link in page.get(f"{key}_links", ())] + list(page.get("links", ()))
            if "next" not in links or not page[key]:
                return found
            # The link itself is not followed, since it may name a host that only a proxy knows.
            query["marker"] = found[-1]["id"]

    def _load_region(self, config_class: Any, params: OpenStackCloudOptions) -> Any:
        """Return the SDK's settings, merged from our options, clouds.yaml and the environment."""
        options = {"auth": params["auth"], "verify": params["validate_certs"], "cacert": params["ca_path"]}
        given = {key: value for key, value in options.items() if value is not None}
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")
                config = config_class()
                names = sorted(config.get_cloud_names())
                if not params["cloud"] or params["cloud"] in names:
                    return config.get_one(params["cloud"], **given)
        except Exception as error:  # the SDK raises many kinds
            missing = MISSING_SETTING.search(str(error))
            reason = missing[0] if missing else type(error).__name__
            raise FindingError(openstack.CREDENTIALS_UNUSABLE.about(self.name, reason=reason)) from None
        known = [name for name in names if name != "defaults"]
        raise FindingError(openstack.UNKNOWN_CLOUD.about(params["cloud"], known=known or ["none"]))

    def _transport(self) -> Transport:
        """Return a transport with the TLS settings that the SDK has merged from our options and clouds.yaml."""
        verify, certificate = self._session.verify, self._session.cert or ()
        return Transport(
            {"validate_certs": bool(verify), "ca_path": verify if isinstance(verify, str) else None},
            client_certificate=(certificate,) if isinstance(certificate, str) else tuple(certificate),
        )

    def _sign_in(self) -> Any:
        url = self._region.auth.get("auth_url")
        try:
            return self._session.auth.get_access(self._session)
        except self._errors.Unauthorized:
            raise FindingError(openstack.CREDENTIALS_REFUSED.about(self.name, url=url)) from None
        except self._errors.ClientException as error:
            raise _connection_error(url, error) from None

    def _endpoint(self, service: str) -> str:
        try:
            base = self._region.get_endpoint(service) or self._access.service_catalog.url_for(
                service_type=service,
                interface=self._region.get_interface(service) or "public",
                region_name=self._region.get_region_name(service) or None,
            )
        except self._errors.CatalogException:
            raise FindingError(openstack.SERVICE_MISSING.about(self.name, service=service)) from None
        if service not in API_VERSIONS:  # Nova's URL has its version, and perhaps the project
            return str(base).rstrip("/")
        return re.sub(r"(/v2(\.0)?)?/*$", "", base) + "/" + API_VERSIONS[service]

    def _send(self, service: str, method: str, path: str, body: object, query: Mapping[str, object]) -> Any:
        base = self._endpoint(service)
        timeout = (CONNECT_TIMEOUT, READ_TIMEOUT)
        try:
            return self._session.request(
                f"{base}/{path}", method, json=body, params=query, raise_exc=False, log=False, timeout=timeout
            )
        except self._errors.ClientException as error:
            raise _connection_error(base, error) from None

    def _parse(self, method: str, path: str, response: Any) -> Json:
        status = response.status_code
        try:
            content = response.json() if response.content else None
        except ValueError:
            content, status = None, max(status, 500)
        if status < 400:
            return content
        detail = content.get("NeutronError", content) if isinstance(content, dict) else {}
        reason = str(detail.get("message") or detail.get("faultstring") or detail.get("type") or response.reason)
        reason = reason.replace(response.request.headers["X-Auth-Token"], "********").rstrip(".")
        if status == 403:
            raise FindingError(openstack.REQUEST_FORBIDDEN.about(self.name, method=method, path=path, reason=reason))
        raise FindingError(
            openstack.REQUEST_FAILED.about(self.name, method=method, path=path, status=status, reason=reason)
        )


def _connection_error(url: object, error: Exception) -> FindingError:
    reason = tls.certificate_problem(error)
    if reason:
        return FindingError(openstack.CERTIFICATE_NOT_TRUSTED.about(url, reason=reason))
    return FindingError(api.UNREACHABLE.about(url, product="OpenStack", cause=cause_of(error)))
