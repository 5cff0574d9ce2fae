"""The base class of the providers that use Neutron."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cached_property
from typing import NamedTuple

from ..._core.checks import openstack
from ..._core.findings import FindingError
from ..._core.provider import Provider
from ..._core.rest import Json
from .client import OpenStackCloud
from .options import OpenStackSessionOptions
from .resources import Resource, addresses_of, label, mac_of
from .tags import MarkerTags

NAME_UNKNOWN = {
    "network": openstack.NETWORK_NAME_UNKNOWN,
    "subnet": openstack.SUBNET_NAME_UNKNOWN,
    "port": openstack.PORT_NAME_UNKNOWN,
}
NAME_AMBIGUOUS = {
    "network": openstack.NETWORK_NAME_AMBIGUOUS,
    "subnet": openstack.SUBNET_NAME_AMBIGUOUS,
    "port": openstack.PORT_NAME_AMBIGUOUS,
}


class QuotaUsage(NamedTuple):
    used: int
    limit: int

    def has_room_for(self, count: int) -> bool:
        return self.used + count <= self.limit


class NeutronProvider(Provider):
    """A provider with a session in one OpenStack project.

    It adds no abstract method. It gives its subclasses the requests to Neutron, the project's ports, our tags, and the
    checks on quota. An object that we create has our marker in its description. Where we change an unmanaged object,
    such as a port that the user names, a tag records what we added.
    """

    params: OpenStackSessionOptions
    allows_duplicates = True

    @cached_property
    def cloud(self) -> OpenStackCloud:
        cloud = OpenStackCloud(self.params)
        cloud.record_region("network", self.facts)
        return cloud

    @cached_property
    def tags(self) -> MarkerTags:
        return MarkerTags(self.cloud, self.cluster)

    @cached_property
    def ports(self) -> list[Resource]:
        return self.list_in_project("ports")

    @cached_property
    def extensions(self) -> set[str]:
        return {extension["alias"] for extension in self.list_visible("extensions")}

    def signed_in_copy(self) -> Provider:
        """Return a provider that has read nothing yet, and shares this one's session."""
        copy = self.fresh_copy()
        vars(copy)["cloud"] = self.cloud
        return copy

    def send(self, method: str, path: str, body: object = None) -> Json:
        return self.cloud.request("network", method, path, body)

    def list_visible(self, path: str, **query: object) -> list[Resource]:
        """List all that the user may see. For an administrator, that is every project's objects."""
        return self.cloud.read_all("network", path, **query)

    def list_in_project(self, path: str) -> list[Resource]:
        return self.list_visible(path, project_id=self.cloud.project)

    def find_one(self, kind: str, name_or_id: str, candidates: list[Resource]) -> Resource:
        """Return the candidate with this name or id, and raise an error unless there is exactly one."""
        found = [resource for resource in candidates if name_or_id in (resource["id"], resource["name"])]
        if not found:
            known = [resource["name"] or resource["id"] for resource in candidates] or ["none"]
            check = NAME_UNKNOWN[kind]
            raise FindingError(check.about(name_or_id, section=self.section, known=known))
        if len(found) > 1:
            check = NAME_AMBIGUOUS[kind]
            raise FindingError(check.about(name_or_id, section=self.section, matches=map(label, found)))
        return found[0]

    def made_by_us(self, resource: Resource) -> bool:
        return self.marker.owns(resource["description"])

    def update_port(self, port: Resource, **values: object) -> None:
        """Change a port in Neutron, and in our copy of it."""
        port.update(self.send("PUT", f"ports/{port['id']}", {"port": values})["port"])

    def record_node(self, name: str, port: Resource) -> None:
        """Put a node's addresses and the id of its port in the facts."""
        self.facts.setdefault("nodes", {})[name] = {"ip": addresses_of(port), "mac": mac_of(port)}
        self.facts.setdefault("ports", {})[name] = port["id"]

    def quota_usage(self, resource_type: str) -> QuotaUsage | None:
        """Return how much of a Neutron quota is in use, or None if it has no limit."""
        quota = self._quotas.get(resource_type, {"limit": -1})
        if quota["limit"] < 0:
            return None
        if "used" not in quota:
            quota.update(used=len(self.list_in_project(resource_type.replace("_", "-") + "s")), reserved=0)
        return QuotaUsage(quota["used"] + quota["reserved"], quota["limit"])

    def check_quotas(self, needed: Mapping[str, int]) -> None:
        """Report each Neutron quota that has no room for so many more objects."""
        for resource_type, count in needed.items():
            usage = self.quota_usage(resource_type) if count > 0 else None
            if usage:
                self.check_room(resource_type, count, usage)

    def check_room(self, resource_type: str, count: int, usage: QuotaUsage) -> None:
        if not usage.has_room_for(count):
            self.report(
                openstack.QUOTA_EXCEEDED.about(
                    resource_type,
                    section=self.section,
                    needed=count,
                    used=usage.used,
                    limit=usage.limit,
                    total=usage.used + count,
                )
            )

    @cached_property
    def _quotas(self) -> Resource:
        if "quota_details" in self.extensions:
            return dict(self.send("GET", f"quotas/{self.cloud.project}/details")["quota"])
        if "quotas" in self.extensions:
            limits = self.send("GET", f"quotas/{self.cloud.project}")["quota"]
            return {resource_type: {"limit": limit} for resource_type, limit in limits.items()}
        return {}
