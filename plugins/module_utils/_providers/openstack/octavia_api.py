"""Reads and writes Octavia, where a load balancer takes one change at a time."""

from __future__ import annotations

import json
import time
from collections.abc import Mapping
from functools import cached_property

from ..._core.checks import openstack
from ..._core.concurrency import READS_AT_ONCE, concurrently
from ..._core.findings import FindingError
from ..._core.waiting import wait_until
from .neutron import NeutronProvider, QuotaUsage
from .octavia_settings import DRIVER_NAMES
from .resources import Resource, label

SERVICE = "load-balancer"
CHANGE_TIMEOUT = 900  # an amphora is a server that has to boot
PART_TIMEOUT = 300  # a listener, pool or member that is pending for longer counts as failed
DELETION_TIMEOUT = 60
DELETED = "DELETED"
OLD_QUOTA_KEYS = {"loadbalancer": "load_balancer", "healthmonitor": "health_monitor"}


class OctaviaApi:
    """One provider's requests to Octavia, and the waits between them."""

    def __init__(self, provider: NeutronProvider) -> None:
        self._provider, self._cloud = provider, provider.cloud
        self._listings: dict[str, list[Resource]] = {}

    def list_in_project(self, api_name: str) -> list[Resource]:
        """Return the project's objects of one kind, as they were when first asked for."""
        if api_name not in self._listings:
            path = f"lbaas/{api_name}s"
            self._listings[api_name] = self._cloud.read_all(SERVICE, path, project_id=self._cloud.project)
        return self._listings[api_name]

    def our_load_balancers(self) -> list[Resource]:
        return [found for found in self.list_in_project("loadbalancer") if self._provider.made_by_us(found)]

    def members_by_pool(self, pool_ids: list[str]) -> dict[str, list[Resource]]:
        def read_members(pool_id: str) -> list[Resource]:
            return self._cloud.read_all(SERVICE, f"lbaas/pools/{pool_id}/members")

        return concurrently(read_members, pool_ids, READS_AT_ONCE)

    def choose_driver(self, driver: str | None) -> str:
        """Return this cloud's name for a driver or, without one, for the driver that we prefer."""
        for candidate in [driver] if driver else DRIVER_NAMES:
            for name in DRIVER_NAMES[candidate]:
                if name in self._offered_drivers:
                    return name
        raise FindingError(openstack.DRIVER_NOT_OFFERED.about(self._cloud.name, offered=self._offered_drivers))

    @cached_property
    def _offered_drivers(self) -> list[str]:
        return [found["name"] for found in self._cloud.read_all(SERVICE, "lbaas/providers")]

    def send(self, method: str, path: str, body: object = None) -> Resource:
        """Send a request, and return the one object in its response."""
        response = self._cloud.request(SERVICE, method, f"lbaas/{path}", body)
        return dict(next(iter(response.values()))) if response else {}

    def send_and_wait(self, load_balancer: Resource, method: str, path: str, body: object = None) -> Resource:
        """Send a change to a load balancer or one of its parts, and wait until it can take the next."""
        response = self.send(method, path, body)
        self.require_active(load_balancer)
        return response

    def settled_status(self, load_balancer: Resource) -> str:
        """Wait until no change is under way, and return the provisioning status, which may be DELETED."""
        self._provider.waiting_for(f"Octavia's load balancer at {load_balancer['vip_address']}")
        parts_deadline = time.monotonic() + PART_TIMEOUT
        status = ""

        def has_settled() -> bool:
            nonlocal status
            tree = self._cloud.find(SERVICE, f"lbaas/loadbalancers/{load_balancer['id']}/status")
            status = tree["statuses"]["loadbalancer"]["provisioning_status"] if tree else DELETED
            # OVN's driver calls a new load balancer active before it has made its parts, and loses a change then.
            waits_for_part = '"PENDING_' in json.dumps(tree) and time.monotonic() < parts_deadline
            return not status.startswith("PENDING") and not waits_for_part

        if not wait_until(has_settled, CHANGE_TIMEOUT, interval=0.5, longest_interval=3):
            section = self._provider.section
            raise FindingError(
                openstack.LOAD_BALANCER_PENDING.about(label(load_balancer), section=section, status=status)
            )
        return status

    def require_active(self, load_balancer: Resource) -> None:
        if self.settled_status(load_balancer) != "ACTIVE":
            raise FindingError(openstack.CHANGE_FAILED.about(label(load_balancer), section=self._provider.section))

    def require_deleted(self, load_balancer: Resource) -> None:
        """Wait for a deletion. With OVN's driver, the end of a part's deletion can make the whole look settled."""
        if not wait_until(lambda: self.settled_status(load_balancer) == DELETED, DELETION_TIMEOUT, interval=1):
            raise FindingError(openstack.DELETION_FAILED.about(label(load_balancer)))

    def check_quotas(self, needed: Mapping[str, int]) -> None:
        """Report each of Octavia's quotas that has no room for so many more objects."""
        needed = {api_name: count for api_name, count in needed.items() if count > 0}
        if not needed:
            return
        quotas = self.send("GET", f"quotas/{self._cloud.project}")
        for api_name, count in needed.items():
            limit = quotas.get(api_name, quotas.get(OLD_QUOTA_KEYS.get(api_name, api_name)))
            if limit is not None and limit >= 0:
                self._provider.check_room(api_name, count, QuotaUsage(self._count(api_name), limit))

    def _count(self, api_name: str) -> int:
        if api_name == "member":
            return sum(len(pool["members"]) for pool in self.list_in_project("pool"))
        return len(self.list_in_project(api_name))
