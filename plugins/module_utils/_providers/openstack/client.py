"""A session with an OpenStack cloud.

This folder holds the providers for OpenStack: ports.py (DHCP), security_groups.py, octavia.py (load balancers) and
designate.py (DNS). rules_info.py and survey.py only read. All of them reach the cloud through this file. openstacksdk
finds the credentials and signs in, and each request is then plain REST, which is much faster than the SDK's objects.
"""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any

from ..._core import tls
from ..._core.checks import api, openstack, openstack_session
from ..._core.findings import FindingError
from ..._core.libraries import missing_library, require_version
from ..._core.rest import Json
from ..._core.results import ProviderFacts
from ..._core.transport import Transport, cause_of
from .options import OpenStackCloudOptions
from .resources import Resource
from .settings import APPLICATION_CREDENTIAL, load_settings

READ_TIMEOUT = 120
CONNECT_TIMEOUT = 15
API_VERSIONS = {"network": "v2.0", "dns": "v2", "load-balancer": "v2"}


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
        self._settings = load_settings(OpenStackConfig, params, self.name)
        self._session = self._settings.sdk.get_session()
        self._session.timeout = CONNECT_TIMEOUT
        self._transport().attach_to(self._session.session)
        self._access = self._sign_in()
        self.project: str = self._access.project_id
        if not self.project:
            raise FindingError(openstack.CREDENTIALS_WITHOUT_PROJECT.about(self.name))
        stated, project_name = self._settings.project, self._access.project_name
        if stated not in (None, self.project, project_name):
            raise FindingError(
                openstack_session.APPLICATION_CREDENTIAL_OF_OTHER_PROJECT.about(
                    self.name, project=project_name, stated=stated
                )
            )

    def region_of(self, service: str) -> str | None:
        """Return the chosen region, or else the only one that has the service. Raise an error if several have it."""
        chosen = self._chosen_region(service)
        if chosen or self._settings.sdk.get_endpoint(service):
            return chosen
        known = self._regions_with(service)
        if len(known) > 1:
            raise FindingError(openstack_session.REGION_NOT_CHOSEN.about(self.name, known=known))
        return known[0] if known else None

    def record_region(self, service: str, facts: ProviderFacts) -> None:
        """Put the region in a provider's facts, for the report and for the record of where our objects are."""
        region = self._settings.region or self.region_of(service)
        if region:
            facts["region"] = region
            facts["is_only_region"] = self._regions_with(service) == [region]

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

    def _chosen_region(self, service: str) -> str | None:
        """Return the session's region, unless clouds.yaml has one for this service, such as `dns_region_name`."""
        key = f"{service.replace('-', '_')}_region_name"
        return self._settings.sdk.config.get(key) or self._settings.region

    def _regions_with(self, service: str) -> list[str]:
        return sorted({endpoint.region_name for endpoint in self._catalogue(service) if endpoint.region_name})

    def _catalogue(self, service: str, region: str | None = None) -> list[Any]:
        """Return a service's endpoints in one region, or in all."""
        interface = self._settings.sdk.get_interface(service) or "public"
        return list(
            self._access.service_catalog.get_endpoint_data_list(
                service_type=service, interface=interface, region_name=region
            )
        )

    def _transport(self) -> Transport:
        """Return a transport with the TLS settings that the SDK has merged from our options and clouds.yaml."""
        verify, certificate = self._session.verify, self._session.cert or ()
        return Transport(
            {"validate_certs": bool(verify), "ca_path": verify if isinstance(verify, str) else None},
            client_certificate=(certificate,) if isinstance(certificate, str) else tuple(certificate),
        )

    def _sign_in(self) -> Any:
        sdk, errors = self._settings.sdk, self._errors
        url = sdk.auth.get("auth_url")
        try:
            return self._session.auth.get_access(self._session)
        except errors.ClientException as error:
            is_refused = isinstance(error, errors.Unauthorized)
            # Keystone answers 404 to an application credential that it does not have.
            if sdk.config["auth_type"] == APPLICATION_CREDENTIAL and (is_refused or isinstance(error, errors.NotFound)):
                raise FindingError(openstack_session.APPLICATION_CREDENTIAL_REFUSED.about(self.name, url=url)) from None
            if is_refused:
                raise FindingError(openstack.CREDENTIALS_REFUSED.about(self.name, url=url)) from None
            raise _connection_error(url, error) from None

    def _url_in_catalogue(self, service: str) -> str:
        region = self.region_of(service)
        endpoints = self._catalogue(service, region)
        if endpoints:
            return str(endpoints[0].url)
        known = self._regions_with(service)
        if known:
            raise FindingError(
                openstack_session.SERVICE_IN_OTHER_REGIONS.about(self.name, service=service, region=region, known=known)
            )
        raise FindingError(openstack.SERVICE_MISSING.about(self.name, service=service))

    def _endpoint(self, service: str) -> str:
        base = self._settings.sdk.get_endpoint(service) or self._url_in_catalogue(service)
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
