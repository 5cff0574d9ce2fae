"""Reads and writes Octavia, where a balancer takes one change at a time."""

from __future__ import annotations

import json
import time
from collections.abc import Mapping
from functools import cached_property

from ..._core.concurrency import READS_AT_ONCE, concurrently
from ..._core.findings import format_list
from .neutron import NeutronProvider, Resource, label
from .octavia_objects import NAMES_OF

SERVICE = "load-balancer"
WAIT_SECONDS = 900  # an amphora is a server that has to boot
PARTS_SECONDS = 300  # a part that is pending for longer counts as failed
LAST_PART_SECONDS = 60
QUOTA_KEYS = {"loadbalancer": "load_balancer", "healthmonitor": "health_monitor"}  # also spelt so, in older releases


class OctaviaApi:
    def __init__(self, provider: NeutronProvider) -> None:
        self.provider, self.cloud = provider, provider.cloud
        self._listings: dict[str, list[Resource]] = {}

    def all(self, kind: str) -> list[Resource]:
        """The project's, as they were when first asked for."""
        if kind not in self._listings:
            self._listings[kind] = self.cloud.list(SERVICE, f"lbaas/{kind}s", project_id=self.cloud.project)
        return self._listings[kind]

    def our_balancers(self) -> list[Resource]:
        return [found for found in self.all("loadbalancer") if self.provider.marker.owns(found["description"])]

    def members_of(self, pools: list[Resource]) -> dict[str, list[Resource]]:
        def read(pool: str) -> list[Resource]:
            return self.cloud.list(SERVICE, f"lbaas/pools/{pool}/members")

        return concurrently(read, (pool["id"] for pool in pools), READS_AT_ONCE)

    @cached_property
    def _offered(self) -> list[str]:
        return [found["name"] for found in self.cloud.list(SERVICE, "lbaas/providers")]

    def name_of(self, driver: str | None) -> str:
        """As this cloud calls that driver, or else the one that we prefer."""
        names = NAMES_OF[driver] if driver else [name for known in NAMES_OF.values() for name in known]
        if found := next((name for name in names if name in self._offered), None):
            return found
        message = f"this cloud's Octavia has only the providers {format_list(self._offered)}"
        raise self.provider.refusal("driver", self.cloud.name, message, "choose `amphora` or `ovn` among those")

    def send(self, method: str, path: str, body: object = None) -> Resource:
        answer = self.cloud.request(SERVICE, method, f"lbaas/{path}", body)
        return dict(next(iter(answer.values()))) if answer else {}

    def change(self, balancer: Resource, method: str, path: str, body: object = None) -> Resource:
        answer = self.send(method, path, body)
        self.require_active(balancer)
        return answer

    def settled(self, balancer: Resource) -> Resource | None:
        """Once no change is under way. None if it is gone by then.

        OVN's driver calls a new balancer active before it has made the rest, and loses a change that comes then.
        """
        started, pause = time.monotonic(), 0.4
        self.provider.waiting_for(f"Octavia's balancer at {balancer['vip_address']}")
        while tree := self.cloud.find(SERVICE, f"lbaas/loadbalancers/{balancer['id']}/status"):
            waited, status = time.monotonic() - started, tree["statuses"]["loadbalancer"]["provisioning_status"]
            if not status.startswith("PENDING") and ('"PENDING_' not in json.dumps(tree) or waited > PARTS_SECONDS):
                return balancer | {"provisioning_status": status}
            if waited > WAIT_SECONDS:
                fix = "run again; if it stays so, ask the cloud's operator to reset it"
                raise self.provider.refusal("pending", label(balancer), f"it is still {status}", fix)
            time.sleep(pause := min(pause * 1.3, 3))
        return None

    def is_gone(self, balancer: Resource) -> bool:
        """While OVN's driver deletes one, the end of a part's deletion can make the whole look settled."""
        deadline = time.monotonic() + LAST_PART_SECONDS
        while self.settled(balancer):
            if time.monotonic() > deadline:
                return False
            time.sleep(1)
        return True

    def require_active(self, balancer: Resource) -> None:
        found = self.settled(balancer)
        if not found or found["provisioning_status"] != "ACTIVE":
            fix = "run again, which makes it anew; if that fails too, ask the cloud's operator for Octavia's log"
            raise self.provider.refusal("failed", label(balancer), "Octavia could not carry out the change", fix)

    def require_quota(self, needed: Mapping[str, int]) -> None:
        if not any(count > 0 for count in needed.values()):
            return
        quota = self.send("GET", f"quotas/{self.cloud.project}")
        for kind, count in needed.items():
            limit = quota.get(kind, quota.get(QUOTA_KEYS.get(kind, kind)))
            if count > 0 and limit is not None and limit >= 0:
                used = (
                    sum(len(pool["members"]) for pool in self.all("pool")) if kind == "member" else len(self.all(kind))
                )
                self.provider.require_room(kind, count, used, limit)
