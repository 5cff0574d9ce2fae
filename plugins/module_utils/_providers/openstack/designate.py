"""DNS records in Designate: in a zone that already covers the name, else in one of our own."""

from __future__ import annotations

import time
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cached_property

from ..._core.arguments import COMMON, OPENSTACK, RECORDS
from ..._core.changes import UNKNOWN, AnyItem, Change, Changes, UntypedItem
from ..._core.dependencies import Dependency
from ..._core.findings import format_list
from ..._core.ownership import SHARED
from ..._core.provider import Provider
from ..._core.rest import Json
from ..._dns import rrsets
from ..._dns.delegations import (
    RESOLVERS,
    Aliases,
    Pointers,
    Unserved,
    ZoneRecordsArguments,
    delegation_of,
    target_without_zone,
    unserved_findings,
)
from ..._dns.rrsets import Key, closest_zone, plain_name
from ..._dns.upstream import require_no_ingress_above
from .client import Cloud
from .neutron import Resource, SessionOptions

ZONE = "zone"
HANDED_OVER = "kept for other people's records"
SERVE_TIMEOUT = 300


class DesignateOptions(SessionOptions, ZoneRecordsArguments):
    pass


class Designate(Provider):
    params: DesignateOptions
    section = "dns"
    arguments = {**COMMON, **OPENSTACK, **RECORDS, **RESOLVERS}

    @cached_property
    def cloud(self) -> Cloud:
        return Cloud(self.params)

    def current_items(self) -> Iterator[AnyItem]:
        zones = self._list("zones")
        self.zones = {
            plain_name(zone["name"]): zone for zone in zones if zone["action"] != "DELETE" and zone["type"] == "PRIMARY"
        }
        self.deleting = [plain_name(zone["name"]) for zone in zones if zone["action"] == "DELETE"]
        self.ours: dict[Key, Resource] = {}
        self.with_foreign_records: set[str] = set()
        self.sizes: Counter[str] = Counter()
        self.foreign: dict[Key, list[str]] = {}
        descriptions: dict[str, str | None] = {}
        recordsets = self._list("recordsets") if self.zones else []
        for found in recordsets:
            zone, key = plain_name(found["zone_name"]), Key(plain_name(found["name"]), found["type"])
            self.sizes[zone] += 1
            if (
                zone not in self.zones
                or found["action"] == "DELETE"
                or (key.name == zone and key.type in ("SOA", "NS"))
            ):
                continue
            if (role := self.marker.note_in(found["description"])) is None:
                self.foreign[key] = found["records"]
                descriptions[str(key)] = found["description"]
                self.with_foreign_records.add(zone)
                continue
            self.ours[key] = found
            self.remember_role(role, [key.name])
            yield self._with_role(rrsets.record_item(key, found["records"], found["ttl"], handle=found), role)
        self.pointers = Pointers(self._aliases, self.params["resolvers"], self.ours)
        self.records = self.pointers.placed(self.params["records"]) if self.present else []
        for item in rrsets.foreign_records(self.foreign, self.records, self.params["ttl"]):
            yield replace(self._with_role(item, self._role_of(item)), marker=descriptions.get(item.name))
        self.our_zones = {plain_name(found["zone_name"]) for found in self.ours.values()}
        yield from (UntypedItem(ZONE, name, "", zone) for name, zone in self.zones.items() if self._may_delete(name))

    def _list(self, path: str) -> list[Resource]:
        return self.cloud.list("dns", path, limit="max")

    def _aliases(self, names: list[str]) -> Aliases:
        """A zone for part of a network suggests that the network's own zone, and so the alias, is elsewhere."""
        divided = {zone.partition(".")[2] for zone in self.zones}
        aliases: dict[str, str | None] = {}
        for name in names:
            zone = closest_zone(name, self.zones)
            is_theirs = zone is not None and not self._is_made_by_us(zone) and not self._delegation_of(name)
            if targets := self.foreign.get(Key(name, "CNAME")):
                aliases[name] = plain_name(targets[0])
            elif is_theirs or name.partition(".")[2] not in divided:
                aliases[name] = None
        return aliases

    def _is_made_by_us(self, zone: str) -> bool:
        return any(mark.owns(self.zones[zone]["description"]) for mark in (self.marker, SHARED))

    def _delegation_of(self, name: str) -> Unserved | None:
        """Designate takes records below a delegation."""
        zone = closest_zone(name, self.zones)
        return delegation_of(name, zone, lambda cut: self.foreign.get(Key(cut, "NS"), [])) if zone else None

    def _why_unserved(self, name: str) -> Unserved | None:
        if name in self.pointers.targets and not closest_zone(name, self.zones):
            return target_without_zone(name)
        return self._delegation_of(name)

    def _role_of(self, item: AnyItem) -> str:
        return self.role_of(item.name.partition(" ")[0])

    def _with_role(self, item: AnyItem, role: str) -> AnyItem:
        return replace(item, value={**item.value, "role": role}) if isinstance(item.value, dict) else item

    def _zone_for(self, key: Key) -> str:
        if key in self.ours:
            return plain_name(self.ours[key]["zone_name"])
        return closest_zone(key.name, self.zones) or rrsets.natural_zone(key.name, self.cluster)

    def desired_items(self) -> Iterator[AnyItem]:
        wanted = list(rrsets.wanted_records(self.records, self.params["ttl"]))
        unserved = [(item, why) for item in wanted if (why := self._why_unserved(item.handle.name))]
        self.findings += unserved_findings(unserved)
        left_out = {item.handle for item, __ in unserved}
        records = [self._with_role(item, self._role_of(item)) for item in wanted if item.handle not in left_out]
        needed = {self._zone_for(item.handle) for item in records}
        for name in sorted(needed | set(self.zones)):
            zone = self.zones.get(name)
            if zone is None:
                yield UntypedItem(ZONE, name)
            elif self.marker.owns(zone["description"]) and name not in needed and name in self.with_foreign_records:
                yield UntypedItem(ZONE, name, HANDED_OVER)
            elif name in needed and self._may_delete(name):
                yield UntypedItem(ZONE, name)
        yield from records

    def dependencies(self, item: AnyItem) -> Iterable[Dependency]:
        return rrsets.dependencies_of(item)

    def _may_delete(self, name: str) -> bool:
        description = self.zones[name]["description"]
        return self.marker.owns(description) or (
            SHARED.owns(description) and name in self.our_zones - self.with_foreign_records
        )

    def review(self, changes: Changes) -> None:
        added = Counter(self._zone_for(change.item.handle) for change in changes.of(rrsets.KIND, "create"))
        if not added:
            return
        if not self.ours:
            require_no_ingress_above(self, lambda wildcard: any(key.name == wildcard for key in self.foreign))
        quota = self.cloud.request("dns", "GET", f"quotas/{self.cloud.project}")
        zones = len(self.zones) + len(changes.of(ZONE, "create"))
        if changes.of(ZONE, "create") and 0 <= quota["zones"] < zones:
            message = f"{zones} are needed, and the project may have {quota['zones']}"
            self.fault("quota", "quota of zones", message, f"have it raised to at least {zones}, or free some")
        for zone, count in added.items():
            for limit in ("zone_recordsets", "zone_records"):
                if 0 <= quota[limit] < (total := max(self.sizes[zone], 2) + count):
                    message = f"{zone} needs {total}, and a zone may have {quota[limit]}"
                    self.fault("quota", f"quota of {limit}", message, f"have it raised to at least {total}")

    def apply(self, changes: Changes) -> None:
        gone = [change.item.name for change in changes.of(ZONE, "delete")]
        touched = set()
        if set(self.deleting) & {change.item.name for change in changes.of(ZONE, "create")}:
            self._wait(set(self.deleting))
        for change in changes.of(ZONE, "create"):
            body = {
                "name": change.item.name + ".",
                "email": f"hostmaster@{self.cluster}",
                "description": str(self.marker),
            }
            self.zones[change.item.name] = self._send("POST", "zones", {**body, "ttl": self.params["ttl"]})
        if changes.of(ZONE, "create"):
            # A serial is the time in seconds. Records added in a zone's first second could share its serial, and then
            # the name servers would never fetch them.
            time.sleep(1)
        # Designate refuses a CNAME beside other data, so an old type makes way before a new one comes.
        renewed = {change.item.handle.name for change in changes.of(rrsets.KIND, "create")}
        for change in sorted(changes.of(rrsets.KIND), key=lambda change: _turn(change, renewed)):
            zone = plain_name(change.found["zone_name"]) if change.before else self._zone_for(change.item.handle)
            if zone not in gone and change.item.value != UNKNOWN:
                self._write(f"zones/{self.zones[zone]['id']}/recordsets", change)
                touched.add(zone)
        for change in changes.of(ZONE, "update"):
            self._send("PATCH", f"zones/{change.found['id']}", {"description": str(SHARED)})
            self.warn(
                "zone",
                change.item.name,
                "it holds other people's records, so it is kept",
                "delete it once they are gone",
            )
        for change in changes.of(ZONE, "delete"):
            self._send("DELETE", f"zones/{change.found['id']}")
        self._wait(touched | set(gone))

    def _send(self, method: str, path: str, body: object = None) -> Json:
        return self.cloud.request("dns", method, path, body)

    def _write(self, path: str, change: Change) -> None:
        if change.after is None:
            self._send("DELETE", f"{path}/{change.found['id']}")
            return
        key, value = change.after.handle, change.after.value
        records = [rrsets.zone_text(key.type, entry) for entry in value["to"]]
        body = {"records": records, "ttl": value["ttl"], "description": self.marker.with_note(value["role"])}
        if change.before:
            self._send("PUT", f"{path}/{change.found['id']}", body)
        else:
            self._send("POST", path, {"name": key.name + ".", "type": key.type, **body})

    def _wait(self, names: set[str]) -> None:
        """A zone or record turns ACTIVE once Designate has seen its name servers serve it."""
        self.waiting_for(f"Designate to serve {format_list(sorted(names))}")
        deadline = time.monotonic() + SERVE_TIMEOUT
        while True:
            states = {plain_name(zone["name"]): zone["status"] for zone in self._list("zones")}
            waiting = sorted(name for name in names if states.get(name, "ACTIVE") != "ACTIVE")
            if not waiting:
                pending = self.cloud.list("dns", "recordsets", status="PENDING", limit="max")
                ours = [found for found in pending if self.marker.owns(found["description"])]
                waiting = sorted({plain_name(found["zone_name"]) for found in ours})
            if not waiting:
                return
            if time.monotonic() > deadline:
                message = f"after {SERVE_TIMEOUT} s Designate's name servers still do not serve the change"
                raise self.refusal("not_served", format_list(waiting), message, "ask the cloud's operator")
            time.sleep(0.5)


def _turn(change: Change, renewed: set[str]) -> int:
    """First the deletions that make way, then what is written, then the other deletions."""
    if change.after:
        return 1
    return 0 if change.item.name.partition(" ")[0] in renewed else 2
