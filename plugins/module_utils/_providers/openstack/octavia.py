"""The cluster's load balancers in Octavia: one for each endpoint's IP address.

This file compares and reviews. octavia_layout.py reads what exists and works out the desired settings, and
octavia_writer.py sends the changes. A load balancer that has failed can only be deleted and created again.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator

from ..._core import dependencies
from ..._core.addresses import ANYWHERE, family, of_family
from ..._core.changes import UNKNOWN, AnyItem, Change, Changes
from ..._core.checks import openstack
from ..._core.dependencies import Dependency
from ..._core.findings import FindingError
from ..._core.listener_sources import report_closed_sources
from .infra_id import stored_infra_id
from .neutron import NeutronProvider
from .octavia_api import OctaviaApi
from .octavia_floating import OctaviaFloatingAddresses, OctaviaFloatingItem
from .octavia_items import (
    FAILED,
    ListenerObjects,
    OctaviaFrontend,
    OctaviaListenerItem,
    OctaviaLoadBalancerItem,
    OctaviaMemberItem,
    OctaviaMonitorItem,
    OctaviaPartItem,
    OctaviaPoolItem,
    SettingsItemType,
    has_failed,
)
from .octavia_layout import PLANNED_SOURCES_NOTE, OctaviaLayout
from .octavia_settings import current_settings
from .octavia_writer import OctaviaWriter
from .options import OctaviaOptions
from .resources import Resource, addresses_of, label

CARRIES_TRAFFIC = ("ONLINE", "DEGRADED")  # operating statuses


class OctaviaProvider(NeutronProvider):
    params: OctaviaOptions
    options_class = OctaviaOptions
    section = "load_balancer"
    allows_duplicates = False

    # What exists.

    def current_items(self) -> Iterator[AnyItem]:
        self.api = OctaviaApi(self)
        self.layout = OctaviaLayout(self, self.params, self.api)
        self.floating = OctaviaFloatingAddresses(self, self.params, self.layout.load_balancers)
        for address, found in self.layout.load_balancers.items():
            if has_failed(found):
                yield OctaviaLoadBalancerItem(address, FAILED, found)
            else:
                infra_id = stored_infra_id(self.tags, found)
                yield OctaviaLoadBalancerItem(address, {"driver": found["provider"], "infra_id": infra_id}, found)
        for frontend, objects in self.layout.existing.items():
            if objects.listener and not self.made_by_us(objects.listener):
                yield OctaviaListenerItem(str(frontend), label(objects.listener), owned=False)
            else:
                yield from self._current_parts(frontend, objects)
                yield from self._current_members(frontend, objects.members)
        yield from self.floating.current_items()

    def _works(self, frontend: OctaviaFrontend, part: Resource) -> bool:
        return not has_failed(part) and not has_failed(self.layout.load_balancers[frontend.address])

    def _current_parts(self, frontend: OctaviaFrontend, objects: ListenerObjects) -> Iterator[AnyItem]:
        settings = self.layout.settings(frontend) if frontend in self.layout.desired else {}
        parts: dict[SettingsItemType, Resource | None] = {
            OctaviaListenerItem: objects.listener,
            OctaviaPoolItem: objects.pool,
            OctaviaMonitorItem: objects.monitor,
        }
        for item_type, part in parts.items():
            if part and self._works(frontend, part):
                yield item_type(str(frontend), current_settings(part, settings.get(item_type, ())), frontend)
            elif part:
                yield item_type(str(frontend), FAILED, frontend)

    def _current_members(self, frontend: OctaviaFrontend, members: list[Resource]) -> Iterator[OctaviaMemberItem]:
        nodes = [self.note_in(member["name"]) for member in members]
        members_per_node = Counter(nodes)
        desired_addresses = self.layout.member_addresses(frontend)
        for node, member in zip(nodes, members):
            if not node:
                continue
            name, address = f"{node} in {frontend}", member["address"]
            # A run that was killed can leave a node at its old address too. That member gets an undesired name.
            if members_per_node[node] > 1 and address not in desired_addresses.get(node, [address]):
                name += f" at {address}"
            works = member["admin_state_up"] and self._works(frontend, member)
            yield OctaviaMemberItem(name, address if works else FAILED, frontend)

    # What should exist.

    def desired_items(self) -> Iterator[AnyItem]:
        if not self.layout.desired:
            return
        self.layout.subnets.locate()
        for address in dict.fromkeys(frontend.address for frontend in self.layout.desired):
            recreates = address in self.layout.load_balancers and has_failed(self.layout.load_balancers[address])
            driver = self.layout.driver(address)
            yield OctaviaLoadBalancerItem(
                address, {"driver": driver, "infra_id": self.layout.infra_id}, recreates=recreates
            )
        for frontend in self.layout.desired:
            for item_type, settings in self.layout.settings(frontend).items():
                yield item_type(str(frontend), settings, frontend)
            yield from self._desired_members(frontend)
        yield from self.floating.desired_items()

    def _desired_members(self, frontend: OctaviaFrontend) -> Iterator[OctaviaMemberItem]:
        current = self.layout.existing.get(frontend, ListenerObjects()).members
        unmanaged = {member["address"] for member in current if not self.marker.owns(member["name"])}
        addresses = self.layout.member_addresses(frontend)
        for member in self.layout.desired[frontend]["members"]:
            for address in addresses.get(member["name"], [UNKNOWN]):
                if address not in unmanaged:
                    yield OctaviaMemberItem(f"{member['name']} in {frontend}", address, frontend)

    def dependencies(self, item: AnyItem) -> Iterator[Dependency]:
        if isinstance(item, OctaviaLoadBalancerItem):
            frontends = self.layout.existing if item.handle else self.layout.desired
            for frontend in frontends:
                if frontend.address == item.name:
                    yield dependencies.of_listener(*frontend)
        elif isinstance(item, OctaviaListenerItem):
            yield dependencies.of_listener(*item.require_handle())
        elif isinstance(item, OctaviaMemberItem) and item.value != FAILED:
            yield dependencies.of_backend(item.name.split()[0], item.value, item.require_handle().port)
        elif isinstance(item, OctaviaFloatingItem) and item.value["for"]:
            yield Dependency(dependencies.PUBLIC_ADDRESS, item.name, item.value["for"], item.name)

    # Checks before any write.

    def review(self, changes: Changes) -> None:
        for change in changes.of(OctaviaLoadBalancerItem):
            self._review_load_balancer(change)
        for listener in changes.of(OctaviaListenerItem, "update"):
            self._report_first_limit_on_sources(listener.item.require_handle())
        needed = {OctaviaLoadBalancerItem.api_name: len(changes.of(OctaviaLoadBalancerItem, "create"))}
        for item_type in (OctaviaListenerItem, OctaviaPoolItem, OctaviaMonitorItem, OctaviaMemberItem):
            needed[item_type.api_name] = len(changes.of(item_type, "create"))
        self.api.check_quotas(needed)

    def _review_load_balancer(self, change: Change[OctaviaLoadBalancerItem]) -> None:
        address = change.item.name
        if change.action == "create":
            self._check_address_is_free(address)
            return
        existing = self.layout.load_balancers[address]
        if change.action == "delete":
            self._check_no_unmanaged_listener(address)
        elif change.item.recreates:
            self._check_is_idle(existing)
            self._check_no_unmanaged_listener(address)
        elif existing["provider"] != self.layout.driver(address):
            self.report(openstack.DRIVER_CANNOT_CHANGE.about(label(existing), driver=existing["provider"]))

    def _check_is_idle(self, failed: Resource) -> None:
        """Refuse to replace a load balancer that still forwards. The status ERROR is only about its control plane."""
        status = failed["operating_status"]
        if status in CARRIES_TRAFFIC:
            self.report(
                openstack.FAILED_LOAD_BALANCER_IN_USE.about(
                    label(failed), address=failed["vip_address"], status=status, id=failed["id"]
                )
            )

    def _check_no_unmanaged_listener(self, address: str) -> None:
        unmanaged = []
        for frontend, objects in self.layout.existing.items():
            if frontend.address == address and objects.listener and not self.made_by_us(objects.listener):
                unmanaged.append(label(objects.listener))
        if unmanaged:
            self.report(
                openstack.UNMANAGED_LISTENERS.about(label(self.layout.load_balancers[address]), listeners=unmanaged)
            )

    def _check_address_is_free(self, address: str) -> None:
        cidr = self.layout.subnets.cidr_of(address)
        if not cidr:
            self.report(openstack.VIP_OUTSIDE_NETWORKS.about(address))
        elif cidr in self.layout.subnets.by_cidr:
            network_id = self.layout.subnets.by_cidr[cidr]["network_id"]
            for port in self.list_visible("ports", network_id=network_id, fixed_ips=f"ip_address={address}"):
                if address in addresses_of(port):
                    self.remember_owner(port["description"])
                    self.report(openstack.VIP_HAS_A_PORT.about(address, port=label(port)))

    def _report_first_limit_on_sources(self, frontend: OctaviaFrontend) -> None:
        """Report a listener that gets the plan's sources for the first time. Later changes follow the description."""
        listener = self.layout.existing[frontend].listener
        allowed = self.layout.settings(frontend)[OctaviaListenerItem].get("allowed_cidrs")
        if listener and allowed and self.marker.note_in(listener["description"]) != PLANNED_SOURCES_NOTE:
            before = listener.get("allowed_cidrs") or of_family(ANYWHERE, family(frontend.address))
            report_closed_sources(self, [frontend.address], frontend.port, before, allowed)

    # Writing.

    def apply(self, changes: Changes) -> None:
        updated = changes.of(OctaviaLoadBalancerItem, "update")
        recreated = [change.item.name for change in updated if change.item.recreates]
        new = [change.item.name for change in changes.of(OctaviaLoadBalancerItem, "create")] + recreated
        deleted = [change.item.name for change in changes.of(OctaviaLoadBalancerItem, "delete")]

        writer = OctaviaWriter(self, self.api, self.layout)
        writer.delete_load_balancers(recreated)
        writer.create_load_balancers(new)
        for change in updated:
            if not change.item.recreates:
                writer.retag(change.existing.require_handle())
        for frontend, its_changes in _changes_by_frontend(changes).items():
            if frontend.address in (*new, *deleted):
                continue
            if frontend in self.layout.desired:
                writer.update_listener(frontend, its_changes)
            else:
                writer.delete_listener(frontend)
        self.floating.apply(changes, new)
        writer.delete_load_balancers(deleted)
        if self.present:
            self._require_no_failed_part()

    def _require_no_failed_part(self) -> None:
        """Read again, since a load balancer can be active although one of its parts has failed."""
        items = self.signed_in_copy().current_items()
        failed = [f"{item.kind} {item.name}" for item in items if item.value == FAILED]
        if failed:
            raise FindingError(openstack.CREATION_FAILED.about(failed))


def _changes_by_frontend(changes: Changes) -> dict[OctaviaFrontend, Changes]:
    by_frontend: dict[OctaviaFrontend, Changes] = {}
    for change in changes:
        if isinstance(change.item, OctaviaPartItem):
            by_frontend.setdefault(change.item.require_handle(), Changes()).append(change)
    return by_frontend
