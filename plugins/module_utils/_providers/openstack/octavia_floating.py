"""Attaches floating addresses to our load balancers. The ports provider allocates them, as DNS needs them earlier."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping
from functools import cached_property
from typing import TypedDict

from ..._core.changes import Changes, Item
from ..._core.checks import openstack
from ..._core.findings import FindingError
from .floating import AUTO, find_floating_address, is_postponed, list_floating_addresses, may_attach
from .neutron import NeutronProvider
from .options import FloatingAddressArgument, FloatingArguments
from .resources import Resource

TAG_PREFIX = "balancer="  # on a floating address that we attached

AttachmentValue = TypedDict("AttachmentValue", {"for": "str | None"})


class OctaviaFloatingItem(Item[AttachmentValue, FloatingAddressArgument]):
    """The link from an endpoint's floating address to a load balancer. Only a desired one has a handle."""

    kind = "floating address"


class OctaviaFloatingAddresses:
    """The part of the Octavia provider that attaches floating addresses."""

    def __init__(
        self, provider: NeutronProvider, params: FloatingArguments, load_balancers: Mapping[str, Resource]
    ) -> None:
        self._provider, self._params, self._load_balancers = provider, params, load_balancers

    @cached_property
    def _all(self) -> list[Resource]:
        return list_floating_addresses(self._provider, self._params["public"])

    @cached_property
    def _attached_by_us(self) -> dict[str, Resource]:
        by_endpoint = {}
        for found in self._all:
            for endpoint in self._provider.tags.values_on(found, TAG_PREFIX):
                by_endpoint[endpoint] = found
        return by_endpoint

    def _find(self, desired: FloatingAddressArgument) -> Resource | None:
        if desired["address"] != AUTO:
            return find_floating_address(self._all, desired["address"])
        for found in self._all:
            if self._provider.marker.note_in(found["description"]) == desired["name"]:
                return found
        return None

    def current_items(self) -> Iterator[OctaviaFloatingItem]:
        for endpoint, found in self._attached_by_us.items():
            of_endpoint = [desired for desired in self._params["public"] if desired["name"] == endpoint]
            is_desired = any(self._find(desired) is found for desired in of_endpoint)
            yield OctaviaFloatingItem(endpoint, {"for": found["fixed_ip_address"] if is_desired else "another address"})

    def desired_items(self) -> Iterator[OctaviaFloatingItem]:
        first_for_target = {desired["target"]: desired for desired in reversed(self._params["public"])}
        for target, desired in first_for_target.items():
            endpoint, address, found = desired["name"], desired["address"], self._find(desired)
            if is_postponed(self._provider, self._params, endpoint, found):
                continue
            is_ours = address == AUTO or (found is not None and found is self._attached_by_us.get(endpoint))
            if is_ours or may_attach(self._provider, address, found, target):
                yield OctaviaFloatingItem(endpoint, {"for": target}, desired)

    def apply(self, changes: Changes, new_load_balancers: Collection[str]) -> None:
        """Write the changes, and attach again to each load balancer that was created anew, since it has a new port."""
        for change in changes.of(OctaviaFloatingItem, "update", "delete"):
            attached = self._attached_by_us[change.item.name]
            if not change.after or self._find(change.after.require_handle()) is not attached:
                path = f"floatingips/{attached['id']}"
                self._provider.send("PUT", path, {"floatingip": {"port_id": None}})
                self._provider.tags.remove(path, TAG_PREFIX + change.item.name)
        if not self._provider.present:
            return
        changed = {change.item.name for change in changes.of(OctaviaFloatingItem, "create", "update")}
        for item in self.desired_items():
            if item.name in changed or item.value["for"] in new_load_balancers:
                self._attach(item.require_handle())

    def _attach(self, desired: FloatingAddressArgument) -> None:
        found = self._find(desired)
        if not found:
            raise FindingError(openstack.FLOATING_NOT_ALLOCATED.about(desired["name"]))
        path = f"floatingips/{found['id']}"
        self._provider.tags.add(path, TAG_PREFIX + desired["name"])
        port_id = self._load_balancers[desired["target"]]["vip_port_id"]
        self._provider.send("PUT", path, {"floatingip": {"port_id": port_id}})
