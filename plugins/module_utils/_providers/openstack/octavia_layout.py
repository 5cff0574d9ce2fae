"""The listeners that our load balancers have, and those that they should have."""

from __future__ import annotations

from functools import cached_property

from ..._core.addresses import family, of_family
from .infra_id import active_infra_id
from .neutron import NeutronProvider
from .octavia_api import DELETED, OctaviaApi
from .octavia_items import (
    ListenerObjects,
    OctaviaFrontend,
    OctaviaListenerItem,
    OctaviaMonitorItem,
    OctaviaPoolItem,
    SettingsItemType,
)
from .octavia_settings import DRIVER_NAMES, listener_settings, monitor_settings, pool_settings
from .options import OctaviaListenerArgument, OctaviaOptions
from .resources import Resource
from .subnets import MachineSubnets

PLANNED_SOURCES_NOTE = "planned sources"  # on a listener whose `allowed_cidrs` are exactly those of the plan


class OctaviaLayout:
    """What one run knows about the load balancers. Creating it reads them from Octavia."""

    def __init__(self, provider: NeutronProvider, params: OctaviaOptions, api: OctaviaApi) -> None:
        self._provider, self._params, self._api = provider, params, api
        self.load_balancers = self._read_load_balancers()
        self.existing = self._read_listeners() if self.load_balancers else {}
        self.infra_id = active_infra_id(provider.tags, params, self.load_balancers.values())
        self.desired: dict[OctaviaFrontend, OctaviaListenerArgument] = {}
        if provider.present:
            for listener in params["listeners"]:
                for address in listener["addresses"]:
                    self.desired[OctaviaFrontend(address, listener["port"])] = listener

    @cached_property
    def subnets(self) -> MachineSubnets:
        return MachineSubnets(self._provider, self._params)

    def member_addresses(self, frontend: OctaviaFrontend) -> dict[str, list[str]]:
        """Return, for each node whose addresses are known, the one in this listener's family if it has one."""
        members = self.desired[frontend]["members"] if frontend in self.desired else []
        version = family(frontend.address)
        return {
            member["name"]: of_family(member["addresses"], version)[:1] for member in members if member["addresses"]
        }

    def driver(self, address: str) -> str:
        """Return the driver for a load balancer. One that exists keeps its own, unless another is asked for."""
        requested, existing = self._params["driver"], self.load_balancers.get(address)
        if existing and (not requested or existing["provider"] in DRIVER_NAMES[requested]):
            return str(existing["provider"])
        return self._api.choose_driver(requested)

    def settings(self, frontend: OctaviaFrontend) -> dict[SettingsItemType, Resource]:
        """Return the settings that are compared, for a listener and for its pool and health monitor."""
        desired, driver = self.desired[frontend], self.driver(frontend.address)
        listener = listener_settings(desired, frontend.address, driver)
        if "allowed_cidrs" in listener:
            listener["description"] = self._provider.marker.with_note(PLANNED_SOURCES_NOTE)
        return {
            OctaviaListenerItem: listener,
            OctaviaPoolItem: pool_settings(desired, driver),
            OctaviaMonitorItem: monitor_settings(desired, driver),
        }

    def _read_load_balancers(self) -> dict[str, Resource]:
        """Return our load balancers by IP address, once no change to them is under way."""
        by_address = {}
        for found in self._api.our_load_balancers():
            status = self._api.settled_status(found)
            if status != DELETED:
                by_address[found["vip_address"]] = found | {"provisioning_status": status}
        return by_address

    def _read_listeners(self) -> dict[OctaviaFrontend, ListenerObjects]:
        """Return every listener on our load balancers, unmanaged ones included."""
        addresses = {found["id"]: address for address, found in self.load_balancers.items()}
        pools = {pool["id"]: pool for pool in self._api.list_in_project("pool")}
        monitors = {monitor["id"]: monitor for monitor in self._api.list_in_project("healthmonitor")}
        existing = {}
        for listener in self._api.list_in_project("listener"):
            address = addresses.get(listener["loadbalancers"][0]["id"])
            if address:
                pool = pools.get(listener.get("default_pool_id"))  # Octavia leaves out what is unset
                monitor = monitors.get(pool.get("healthmonitor_id")) if pool else None
                existing[OctaviaFrontend(address, listener["protocol_port"])] = ListenerObjects(listener, pool, monitor)
        members = self._api.members_by_pool([objects.pool["id"] for objects in existing.values() if objects.pool])
        for objects in existing.values():
            if objects.pool:
                objects.members = members[objects.pool["id"]]
        return existing
