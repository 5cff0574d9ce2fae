"""Sends changes to Octavia.

A new load balancer is created with all its listeners, pools, health monitors and members in one request. An existing
one is changed part by part, with a wait after each change.
"""

from __future__ import annotations

from ..._core.changes import Changes
from ..._core.checks import openstack
from ..._core.findings import FindingError
from .infra_id import tags_with_infra_id
from .neutron import NeutronProvider
from .octavia_api import OctaviaApi
from .octavia_items import (
    ListenerObjects,
    OctaviaFrontend,
    OctaviaListenerItem,
    OctaviaMemberItem,
    OctaviaMonitorItem,
    OctaviaPoolItem,
    SettingsItemType,
    has_failed,
)
from .octavia_layout import OctaviaLayout
from .resources import Resource


class OctaviaWriter:
    """Writes the desired layout. Each method returns once Octavia has finished."""

    def __init__(self, provider: NeutronProvider, api: OctaviaApi, layout: OctaviaLayout) -> None:
        self._provider, self._api, self._layout = provider, api, layout

    def create_load_balancers(self, addresses: list[str]) -> None:
        for address in addresses:
            body = {"loadbalancer": self._load_balancer_body(address)}
            self._layout.load_balancers[address] = self._api.send("POST", "loadbalancers", body)
        for address in addresses:
            self._api.require_active(self._layout.load_balancers[address])

    def delete_load_balancers(self, addresses: list[str]) -> None:
        for address in addresses:
            self._api.send("DELETE", f"loadbalancers/{self._layout.load_balancers[address]['id']}?cascade=true")
        for address in addresses:
            self._api.require_deleted(self._layout.load_balancers[address])

    def retag(self, load_balancer: Resource) -> None:
        body = {
            "loadbalancer": {
                "tags": tags_with_infra_id(self._provider.tags, load_balancer, "loadbalancers", self._layout.infra_id)
            }
        }
        self._api.send_and_wait(load_balancer, "PUT", f"loadbalancers/{load_balancer['id']}", body)

    def _change_part(self, frontend: OctaviaFrontend, method: str, path: str, body: object = None) -> Resource:
        return self._api.send_and_wait(self._layout.load_balancers[frontend.address], method, path, body)

    def update_listener(self, frontend: OctaviaFrontend, changes: Changes) -> None:
        """Create or change each part of one listener, from the front to the back."""
        objects = self._layout.existing.get(frontend, ListenerObjects())
        bodies, settings = self._part_bodies(frontend), self._layout.settings(frontend)

        def write(item_type: SettingsItemType, existing: Resource | None, **parent_id: str) -> Resource:
            name = item_type.api_name
            if not existing:
                return self._change_part(frontend, "POST", f"{name}s", {name: bodies[item_type] | parent_id})
            if changes.of(item_type):
                self._change_part(frontend, "PUT", f"{name}s/{existing['id']}", {name: settings[item_type]})
            return existing

        load_balancer = self._layout.load_balancers[frontend.address]
        listener = write(OctaviaListenerItem, objects.listener, loadbalancer_id=load_balancer["id"])
        pool = write(OctaviaPoolItem, objects.pool, listener_id=listener["id"])
        if changes.of(OctaviaMemberItem):
            self._update_members(frontend, f"pools/{pool['id']}/members", objects.members)
        if changes.of(OctaviaMonitorItem):
            if objects.monitor:  # its type cannot be changed
                self._change_part(frontend, "DELETE", f"healthmonitors/{objects.monitor['id']}")
            write(OctaviaMonitorItem, None, pool_id=pool["id"])

    def _update_members(self, frontend: OctaviaFrontend, path: str, members: list[Resource]) -> None:
        """Add members, then remove others. Unmanaged ones stay, and so do those of a node with no known address."""
        current = {member["address"]: member for member in members}
        desired = {body["address"]: body for body in self._member_bodies(frontend)}
        lacking = [body for address, body in desired.items() if not self._is_in_place(body, current.get(address))]
        if lacking:
            self._change_part(frontend, "PUT", f"{path}?additive_only=true", {"members": lacking})
        unknown = {member["name"] for member in self._layout.desired[frontend]["members"] if not member["addresses"]}
        for address, member in current.items():
            if address in desired:
                continue
            node = self._provider.note_in(member["name"])
            if node and node not in unknown:
                self._change_part(frontend, "DELETE", f"{path}/{member['id']}")

    def _is_in_place(self, desired: Resource, member: Resource | None) -> bool:
        """Return True if the member at a desired address needs no write."""
        if not member:
            return False
        if not self._provider.marker.owns(member["name"]):
            return True
        return member["name"] == desired["name"] and member["admin_state_up"] and not has_failed(member)

    def delete_listener(self, frontend: OctaviaFrontend) -> None:
        objects = self._layout.existing[frontend]
        # The pool goes first: without its listener, nothing would say that it is ours to remove.
        if objects.pool:
            self._change_part(frontend, "DELETE", f"pools/{objects.pool['id']}")
        if objects.listener:
            self._change_part(frontend, "DELETE", f"listeners/{objects.listener['id']}")

    def _load_balancer_body(self, address: str) -> Resource:
        listeners = []
        for frontend in self._layout.desired:
            if frontend.address == address:
                bodies = self._part_bodies(frontend)
                behind_pool = {"healthmonitor": bodies[OctaviaMonitorItem], "members": self._member_bodies(frontend)}
                listeners.append(bodies[OctaviaListenerItem] | {"default_pool": bodies[OctaviaPoolItem] | behind_pool})
        return {
            "name": f"{self._layout.infra_id or self._provider.cluster}-{address}",
            "description": str(self._provider.marker),
            "provider": self._layout.driver(address),
            "vip_subnet_id": self._subnet_id(address),
            "vip_address": address,
            "tags": tags_with_infra_id(self._provider.tags, {}, "loadbalancers", self._layout.infra_id),
            "listeners": listeners,
        }

    def _part_bodies(self, frontend: OctaviaFrontend) -> dict[SettingsItemType, Resource]:
        settings = self._layout.settings(frontend)
        name = f"{self._provider.cluster}-{self._layout.desired[frontend]['name']}-{frontend.port}"
        common = {"name": name, "description": str(self._provider.marker), "protocol": "TCP"}
        return {
            OctaviaListenerItem: {**common, "protocol_port": frontend.port, **settings[OctaviaListenerItem]},
            OctaviaPoolItem: {**common, **settings[OctaviaPoolItem]},
            OctaviaMonitorItem: {"name": name, **settings[OctaviaMonitorItem]},
        }

    def _member_bodies(self, frontend: OctaviaFrontend) -> list[Resource]:
        bodies = []
        for node, addresses in self._layout.member_addresses(frontend).items():
            for address in addresses:
                body = {
                    "name": self._provider.marker_for(node, node),
                    "address": address,
                    "protocol_port": frontend.port,
                    "subnet_id": self._subnet_id(address),
                    "admin_state_up": True,
                }
                bodies.append(body)
        return bodies

    def _subnet_id(self, address: str) -> str:
        subnet = self._layout.subnets.by_cidr.get(self._layout.subnets.cidr_of(address) or "")
        if not subnet:
            raise FindingError(openstack.SUBNET_NOT_CREATED.about(address))
        return str(subnet["id"])
