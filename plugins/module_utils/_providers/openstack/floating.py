"""Floating addresses for the public endpoints. One that we allocated is released; an existing one is only detached."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Sequence
from typing import TypedDict

from ..._core.changes import Change, Changes, Item
from ..._core.checks import openstack
from ..._core.findings import FindingError
from .neutron import NeutronProvider
from .options import FloatingAddressArgument, FloatingArguments
from .resources import Resource

AUTO = "auto"  # in place of an address: allocate one
TAG_PREFIX = "endpoint="  # on an existing floating address that we attached


FloatingValue = TypedDict("FloatingValue", {"address": str, "for": "str | None"})


class FloatingAddressItem(Item[FloatingValue, str]):
    """The floating address of one endpoint. The handle is the target to attach it to, if it is to be attached."""

    kind = "floating address"


def list_floating_addresses(provider: NeutronProvider, desired: Sequence[FloatingAddressArgument]) -> list[Resource]:
    """Return the project's floating addresses, and raise an error if some are desired and the cloud has none."""
    if "router" in provider.extensions:
        return provider.list_in_project("floatingips")
    if desired:
        raise FindingError(openstack.NO_FLOATING_ADDRESSES.about(provider.cloud.name, section=provider.section))
    return []


def find_floating_address(candidates: Sequence[Resource], address: str) -> Resource | None:
    return next((found for found in candidates if found["floating_ip_address"] == address), None)


def is_postponed(provider: NeutronProvider, params: FloatingArguments, endpoint: str, found: Resource | None) -> bool:
    """Return True, and report it, if attaching an endpoint's floating address is left to a later run."""
    state = params["public_state"]
    if state == "detached":
        provider.report(openstack.FLOATING_STAYS_DETACHED.about(endpoint))
        return True
    if state == "unchanged" and not (found and found["port_id"]):
        provider.report(openstack.FLOATING_NOT_ATTACHED_YET.about(endpoint))
        return True
    return False


def may_attach(provider: NeutronProvider, address: str, found: Resource | None, target: str) -> bool:
    """Return True if an unmanaged floating address is free. One that already leads to the target is left alone."""
    if found is None:
        provider.report(openstack.FLOATING_NOT_FOUND.about(address, section=provider.section))
        return False
    if not found["port_id"]:
        return True
    fixed_address = found["fixed_ip_address"]
    if fixed_address != target:
        provider.report(openstack.FLOATING_IN_USE.about(address, section=provider.section, fixed_address=fixed_address))
    return False


class FloatingAddresses:
    """The part of the ports provider that allocates floating addresses, and attaches them to ports."""

    def __init__(
        self, provider: NeutronProvider, params: FloatingArguments, external_network: Callable[[], Resource]
    ) -> None:
        self._provider, self._params, self._external_network = provider, params, external_network
        self._all = list_floating_addresses(provider, params["public"])
        self._ours: dict[str, Resource] = {}  # by endpoint
        # Neutron gives a fixed address one floating address, so an endpoint may use that of an earlier one.
        self._shares_with: dict[str, str] = {}

    def current_items(self) -> Iterator[FloatingAddressItem]:
        for found in self._all:
            allocated_for = self._provider.marker.note_in(found["description"])
            endpoints = [allocated_for] if allocated_for else self._provider.tags.values_on(found, TAG_PREFIX)
            for endpoint in endpoints:
                self._ours[endpoint] = found
                yield _item(endpoint, found["floating_ip_address"], found["fixed_ip_address"])

    def desired_items(
        self, address_of: Callable[[str], str], recreated: set[str], load_balancers: Collection[str]
    ) -> Iterator[FloatingAddressItem]:
        """Yield an item for each target.

        `address_of` gives a target's fixed address. `recreated` holds the targets whose port is created anew, which
        detaches their floating address. Those for `load_balancers` are only allocated here, and Octavia attaches them.
        """
        for desired in self._first_for_each_target():
            endpoint, address = desired["name"], desired["address"]
            ours = self._ours.get(endpoint)
            if address == AUTO and ours and self._provider.made_by_us(ours):
                address = ours["floating_ip_address"]
            found = find_floating_address(self._all, address)
            if desired["target"] in load_balancers:
                if address == AUTO or (found and self._provider.made_by_us(found)):
                    yield _item(endpoint, address, found["fixed_ip_address"] if found else None)
                continue
            fixed_address = address_of(desired["target"])
            is_ours = address == AUTO or (found is not None and found is ours)
            if not is_ours and not may_attach(self._provider, address, found, fixed_address):
                continue
            if is_postponed(self._provider, self._params, endpoint, found):
                yield _item(endpoint, address, None)
            elif desired["target"] in recreated:
                yield _item(endpoint, address, f"{fixed_address} (new port)", desired["target"])
            else:
                yield _item(endpoint, address, fixed_address, desired["target"])
        self._record_facts()

    def _first_for_each_target(self) -> list[FloatingAddressArgument]:
        first_for: dict[str, FloatingAddressArgument] = {}
        for desired in self._params["public"]:
            first = first_for.setdefault(desired["target"], desired)
            self._shares_with[desired["name"]] = first["name"]
            if desired["address"] not in (AUTO, first["address"]):
                self._provider.report(openstack.TWO_FLOATING_ADDRESSES.about(desired["name"], target=desired["target"]))
        return list(first_for.values())

    def count_allocations(self, changes: Changes) -> int:
        """Return how many addresses the changes allocate, and raise an error if it is unclear from which network."""
        written = changes.of(FloatingAddressItem, "create", "update")
        count = sum(change.item.value["address"] == AUTO for change in written)
        if count:
            self._external_network()
        return count

    def release(self, changes: Changes) -> None:
        """Give up each address that its endpoint no longer uses."""
        for change in changes.of(FloatingAddressItem, "update", "delete"):
            if _keeps_address(change):
                continue
            found = self._ours.pop(change.item.name)
            path = f"floatingips/{found['id']}"
            if self._provider.made_by_us(found):
                self._provider.send("DELETE", path)
            else:
                self._provider.send("PUT", path, {"floatingip": {"port_id": None}})
                self._provider.tags.remove(path, TAG_PREFIX + change.item.name)

    def attach(self, changes: Changes, port_of: Callable[[str], tuple[str, str]]) -> None:
        """Allocate and attach addresses. `port_of` gives the port's id and the fixed address of a target."""
        provider = self._provider
        for change in changes.of(FloatingAddressItem, "create", "update"):
            endpoint, target = change.item.name, change.item.handle
            body: Resource = {"port_id": None}
            if target:
                body["port_id"], body["fixed_ip_address"] = port_of(target)
            existing = find_floating_address(self._all, change.item.value["address"])
            if existing:
                path = f"floatingips/{existing['id']}"
                if not _keeps_address(change):
                    provider.tags.add(path, TAG_PREFIX + endpoint)
                response = provider.send("PUT", path, {"floatingip": body})
            else:
                body["floating_network_id"] = self._external_network()["id"]
                body["description"] = provider.marker.with_note(endpoint)
                response = provider.send("POST", "floatingips", {"floatingip": body})
            self._ours[endpoint] = response["floatingip"]
        self._record_facts()

    def _record_facts(self) -> None:
        allocated = {}
        for desired in self._params["public"]:
            found = self._ours.get(self._shares_with.get(desired["name"], desired["name"]))
            if desired["address"] == AUTO and found:
                allocated[desired["name"]] = found["floating_ip_address"]
        self._provider.facts["public"] = allocated
        detached = [found for found in self._ours.values() if not found["port_id"]]
        self._provider.facts["detached"] = [found["floating_ip_address"] for found in detached]


def _item(endpoint: str, address: str, fixed_address: str | None, target: str | None = None) -> FloatingAddressItem:
    return FloatingAddressItem(endpoint, {"address": address, "for": fixed_address}, target)


def _keeps_address(change: Change[FloatingAddressItem]) -> bool:
    return change.action == "update" and change.existing.value["address"] == change.item.value["address"]
