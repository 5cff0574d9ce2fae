"""The cluster's load balancers in Octavia: one for each endpoint's IP address.

A new load balancer is created with all its listeners, pools, health monitors and members in one request. An existing
one is changed part by part, with a wait after each change. One that has failed can only be deleted and created again.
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
from .infra_id import active_infra_id, stored_infra_id, tags_with_infra_id
from .neutron import NeutronProvider
from .octavia_api import DELETED, OctaviaApi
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
from .octavia_settings import DRIVER_NAMES, current_settings, listener_settings, monitor_settings, pool_settings
from .options import OctaviaListenerArgument, OctaviaOptions
from .resources import Resource, addresses_of, label
from .subnets import MachineSubnets

CARRIES_TRAFFIC = ("ONLINE", "DEGRADED")  # operating statuses
PLANNED_SOURCES_NOTE = "planned sources"  # on a listener whose `allowed_cidrs` are exactly those of the plan


class OctaviaProvider(NeutronProvider):
    params: OctaviaOptions
    options_class = OctaviaOptions
    section = "load_balancer"
    allows_duplicates = False

    # What exists.

    def current_items(self) -> Iterator[AnyItem]:
        self.api = OctaviaApi(self)
        self.load_balancers = self._read_load_balancers()
        self.existing = self._read_listeners() if self.load_balancers else {}
        self.infra_id = active_infra_id(self.tags, self.params, self.load_balancers.values())
        self.floating = OctaviaFloatingAddresses(self, self.params, self.load_balancers)
        self.desired: dict[OctaviaFrontend, OctaviaListenerArgument] = {}
        if self.present:
            for listener in self.params["listeners"]:
                for address in listener["addresses"]:
                    self.desired[OctaviaFrontend(address, listener["port"])] = listener

        for address, found in self.load_balancers.items():
            if has_failed(found):
                yield OctaviaLoadBalancerItem(address, FAILED, found)
            else:
                infra_id = stored_infra_id(self.tags, found)
                yield OctaviaLoadBalancerItem(address, {"driver": found["provider"], "infra_id": infra_id}, found)
        for frontend, objects in self.existing.items():
            if objects.listener and not self.made_by_us(objects.listener):
                yield OctaviaListenerItem(str(frontend), label(objects.listener), owned=False)
            else:
                yield from self._current_parts(frontend, objects)
                yield from self._current_members(frontend, objects.members)
        yield from self.floating.current_items()

    def _read_load_balancers(self) -> dict[str, Resource]:
        """Return our load balancers by IP address, once no change to them is under way."""
        by_address = {}
        for found in self.api.our_load_balancers():
            status = self.api.settled_status(found)
            if status != DELETED:
                by_address[found["vip_address"]] = found | {"provisioning_status": status}
        return by_address

    def _read_listeners(self) -> dict[OctaviaFrontend, ListenerObjects]:
        """Return every listener on our load balancers, unmanaged ones included."""
        addresses = {found["id"]: address for address, found in self.load_balancers.items()}
        pools = {pool["id"]: pool for pool in self.api.list_in_project("pool")}
        monitors = {monitor["id"]: monitor for monitor in self.api.list_in_project("healthmonitor")}
        existing = {}
        for listener in self.api.list_in_project("listener"):
            address = addresses.get(listener["loadbalancers"][0]["id"])
            if address:
                pool = pools.get(listener.get("default_pool_id"))  # Octavia leaves out what is unset
                monitor = monitors.get(pool.get("healthmonitor_id")) if pool else None
                existing[OctaviaFrontend(address, listener["protocol_port"])] = ListenerObjects(listener, pool, monitor)
        members = self.api.members_by_pool([objects.pool["id"] for objects in existing.values() if objects.pool])
        for objects in existing.values():
            if objects.pool:
                objects.members = members[objects.pool["id"]]
        return existing

    def _works(self, frontend: OctaviaFrontend, part: Resource) -> bool:
        return not has_failed(part) and not has_failed(self.load_balancers[frontend.address])

    def _current_parts(self, frontend: OctaviaFrontend, objects: ListenerObjects) -> Iterator[AnyItem]:
        settings = self._settings(frontend) if frontend in self.desired else {}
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
        desired_addresses = self._member_addresses(frontend)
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
        if not self.desired:
            return
        self.subnets = MachineSubnets(self, self.params)
        self.subnets.locate()
        for address in dict.fromkeys(frontend.address for frontend in self.desired):
            recreates = address in self.load_balancers and has_failed(self.load_balancers[address])
            driver = self._driver(address)
            yield OctaviaLoadBalancerItem(address, {"driver": driver, "infra_id": self.infra_id}, recreates=recreates)
        for frontend in self.desired:
            for item_type, settings in self._settings(frontend).items():
                yield item_type(str(frontend), settings, frontend)
            yield from self._desired_members(frontend)
        yield from self.floating.desired_items()

    def _desired_members(self, frontend: OctaviaFrontend) -> Iterator[OctaviaMemberItem]:
        current = self.existing.get(frontend, ListenerObjects()).members
        unmanaged = {member["address"] for member in current if not self.marker.owns(member["name"])}
        addresses = self._member_addresses(frontend)
        for member in self.desired[frontend]["members"]:
            for address in addresses.get(member["name"], [UNKNOWN]):
                if address not in unmanaged:
                    yield OctaviaMemberItem(f"{member['name']} in {frontend}", address, frontend)

    def _member_addresses(self, frontend: OctaviaFrontend) -> dict[str, list[str]]:
        """Return, for each node whose addresses are known, the one in this listener's family if it has one."""
        members = self.desired[frontend]["members"] if frontend in self.desired else []
        version = family(frontend.address)
        return {
            member["name"]: of_family(member["addresses"], version)[:1] for member in members if member["addresses"]
        }

    def _driver(self, address: str) -> str:
        """Return the driver for a load balancer. One that exists keeps its own, unless another is asked for."""
        requested, existing = self.params["driver"], self.load_balancers.get(address)
        if existing and (not requested or existing["provider"] in DRIVER_NAMES[requested]):
            return str(existing["provider"])
        return self.api.choose_driver(requested)

    def _settings(self, frontend: OctaviaFrontend) -> dict[SettingsItemType, Resource]:
        """Return the settings that are compared, for a listener and for its pool and health monitor."""
        desired, driver = self.desired[frontend], self._driver(frontend.address)
        listener = listener_settings(desired, frontend.address, driver)
        if "allowed_cidrs" in listener:
            listener["description"] = self.marker.with_note(PLANNED_SOURCES_NOTE)
        return {
            OctaviaListenerItem: listener,
            OctaviaPoolItem: pool_settings(desired, driver),
            OctaviaMonitorItem: monitor_settings(desired, driver),
        }

    def dependencies(self, item: AnyItem) -> Iterator[Dependency]:
        if isinstance(item, OctaviaLoadBalancerItem):
            frontends = self.existing if item.handle else self.desired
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
        existing = self.load_balancers[address]
        if change.action == "delete":
            self._check_no_unmanaged_listener(address)
        elif change.item.recreates:
            self._check_is_idle(existing)
            self._check_no_unmanaged_listener(address)
        elif existing["provider"] != self._driver(address):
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
        for frontend, objects in self.existing.items():
            if frontend.address == address and objects.listener and not self.made_by_us(objects.listener):
                unmanaged.append(label(objects.listener))
        if unmanaged:
            self.report(openstack.UNMANAGED_LISTENERS.about(label(self.load_balancers[address]), listeners=unmanaged))

    def _check_address_is_free(self, address: str) -> None:
        cidr = self.subnets.cidr_of(address)
        if not cidr:
            self.report(openstack.VIP_OUTSIDE_NETWORKS.about(address))
        elif cidr in self.subnets.by_cidr:
            network_id = self.subnets.by_cidr[cidr]["network_id"]
            for port in self.list_visible("ports", network_id=network_id, fixed_ips=f"ip_address={address}"):
                if address in addresses_of(port):
                    self.remember_owner(port["description"])
                    self.report(openstack.VIP_HAS_A_PORT.about(address, port=label(port)))

    def _report_first_limit_on_sources(self, frontend: OctaviaFrontend) -> None:
        """Report a listener that gets the plan's sources for the first time. Later changes follow the description."""
        listener = self.existing[frontend].listener
        allowed = self._settings(frontend)[OctaviaListenerItem].get("allowed_cidrs")
        if listener and allowed and self.marker.note_in(listener["description"]) != PLANNED_SOURCES_NOTE:
            before = listener.get("allowed_cidrs") or of_family(ANYWHERE, family(frontend.address))
            report_closed_sources(self, [frontend.address], frontend.port, before, allowed)

    # Writing.

    def apply(self, changes: Changes) -> None:
        updated = changes.of(OctaviaLoadBalancerItem, "update")
        recreated = [change.item.name for change in updated if change.item.recreates]
        new = [change.item.name for change in changes.of(OctaviaLoadBalancerItem, "create")] + recreated
        deleted = [change.item.name for change in changes.of(OctaviaLoadBalancerItem, "delete")]

        self._delete_load_balancers(recreated)
        self._create_load_balancers(new)
        for change in updated:
            if not change.item.recreates:
                self._retag(self.load_balancers[change.item.name])
        for frontend, its_changes in _changes_by_frontend(changes).items():
            if frontend.address in (*new, *deleted):
                continue
            if frontend in self.desired:
                self._update_listener(frontend, its_changes)
            else:
                self._delete_listener(frontend)
        self.floating.apply(changes, new)
        self._delete_load_balancers(deleted)
        if self.present:
            self._report_failed_objects()

    def _report_failed_objects(self) -> None:
        """Read again, since a load balancer can be active although one of its parts has failed."""
        failed = [item for item in self.signed_in_copy().current_items() if item.value == FAILED]
        if failed:
            *others, last = (openstack.CREATION_FAILED.about(item.name, kind=item.kind) for item in failed)
            for finding in others:
                self.report(finding)
            raise FindingError(last)

    def _create_load_balancers(self, addresses: list[str]) -> None:
        for address in addresses:
            body = {"loadbalancer": self._load_balancer_body(address)}
            self.load_balancers[address] = self.api.send("POST", "loadbalancers", body)
        for address in addresses:
            self.api.require_active(self.load_balancers[address])

    def _delete_load_balancers(self, addresses: list[str]) -> None:
        for address in addresses:
            self.api.send("DELETE", f"loadbalancers/{self.load_balancers[address]['id']}?cascade=true")
        for address in addresses:
            self.api.require_deleted(self.load_balancers[address])

    def _retag(self, load_balancer: Resource) -> None:
        body = {"loadbalancer": {"tags": tags_with_infra_id(self.tags, load_balancer, "loadbalancers", self.infra_id)}}
        self.api.send_and_wait(load_balancer, "PUT", f"loadbalancers/{load_balancer['id']}", body)

    def _change_part(self, frontend: OctaviaFrontend, method: str, path: str, body: object = None) -> Resource:
        return self.api.send_and_wait(self.load_balancers[frontend.address], method, path, body)

    def _update_listener(self, frontend: OctaviaFrontend, changes: Changes) -> None:
        """Create or change each part of one listener, from the front to the back."""
        objects = self.existing.get(frontend, ListenerObjects())
        bodies, settings = self._part_bodies(frontend), self._settings(frontend)

        def write(item_type: SettingsItemType, existing: Resource | None, **parent_id: str) -> Resource:
            name = item_type.api_name
            if not existing:
                return self._change_part(frontend, "POST", f"{name}s", {name: bodies[item_type] | parent_id})
            if changes.of(item_type):
                self._change_part(frontend, "PUT", f"{name}s/{existing['id']}", {name: settings[item_type]})
            return existing

        load_balancer = self.load_balancers[frontend.address]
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
        unknown = {member["name"] for member in self.desired[frontend]["members"] if not member["addresses"]}
        for address, member in current.items():
            if address in desired:
                continue
            node = self.note_in(member["name"])
            if node and node not in unknown:
                self._change_part(frontend, "DELETE", f"{path}/{member['id']}")

    def _is_in_place(self, desired: Resource, member: Resource | None) -> bool:
        """Return True if the member at a desired address needs no write."""
        if not member:
            return False
        if not self.marker.owns(member["name"]):
            return True
        return member["name"] == desired["name"] and member["admin_state_up"] and not has_failed(member)

    def _delete_listener(self, frontend: OctaviaFrontend) -> None:
        objects = self.existing[frontend]
        # The pool goes first: without its listener, nothing would say that it is ours to remove.
        if objects.pool:
            self._change_part(frontend, "DELETE", f"pools/{objects.pool['id']}")
        if objects.listener:
            self._change_part(frontend, "DELETE", f"listeners/{objects.listener['id']}")

    # The bodies of requests.

    def _load_balancer_body(self, address: str) -> Resource:
        listeners = []
        for frontend in self.desired:
            if frontend.address == address:
                bodies = self._part_bodies(frontend)
                behind_pool = {"healthmonitor": bodies[OctaviaMonitorItem], "members": self._member_bodies(frontend)}
                listeners.append(bodies[OctaviaListenerItem] | {"default_pool": bodies[OctaviaPoolItem] | behind_pool})
        return {
            "name": f"{self.infra_id or self.cluster}-{address}",
            "description": str(self.marker),
            "provider": self._driver(address),
            "vip_subnet_id": self._subnet_id(address),
            "vip_address": address,
            "tags": tags_with_infra_id(self.tags, {}, "loadbalancers", self.infra_id),
            "listeners": listeners,
        }

    def _part_bodies(self, frontend: OctaviaFrontend) -> dict[SettingsItemType, Resource]:
        settings = self._settings(frontend)
        name = f"{self.cluster}-{self.desired[frontend]['name']}-{frontend.port}"
        common = {"name": name, "description": str(self.marker), "protocol": "TCP"}
        return {
            OctaviaListenerItem: {**common, "protocol_port": frontend.port, **settings[OctaviaListenerItem]},
            OctaviaPoolItem: {**common, **settings[OctaviaPoolItem]},
            OctaviaMonitorItem: {"name": name, **settings[OctaviaMonitorItem]},
        }

    def _member_bodies(self, frontend: OctaviaFrontend) -> list[Resource]:
        bodies = []
        for node, addresses in self._member_addresses(frontend).items():
            for address in addresses:
                body = {
                    "name": self.marker_for(node, node),
                    "address": address,
                    "protocol_port": frontend.port,
                    "subnet_id": self._subnet_id(address),
                    "admin_state_up": True,
                }
                bodies.append(body)
        return bodies

    def _subnet_id(self, address: str) -> str:
        subnet = self.subnets.by_cidr.get(self.subnets.cidr_of(address) or "")
        if not subnet:
            raise FindingError(openstack.SUBNET_NOT_CREATED.about(address))
        return str(subnet["id"])


def _changes_by_frontend(changes: Changes) -> dict[OctaviaFrontend, Changes]:
    by_frontend: dict[OctaviaFrontend, Changes] = {}
    for change in changes:
        if isinstance(change.item, OctaviaPartItem):
            by_frontend.setdefault(change.item.require_handle(), Changes()).append(change)
    return by_frontend


LIMITED = PLANNED_SOURCES_NOTE  # TEMPORARY
