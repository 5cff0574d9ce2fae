"""DNS records in Designate: in a zone that already covers the name, or else in one of our own."""

from __future__ import annotations

import time
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cached_property

from ..._core.changes import UNKNOWN, AnyItem, Change, Changes, Item
from ..._core.checks import dns_requests, openstack
from ..._core.dependencies import Dependency
from ..._core.findings import FindingError, TransientError
from ..._core.ownership import SHARED
from ..._core.provider import Provider
from ..._core.rest import Json
from ..._dns import rrsets
from ..._dns.delegations import Aliases, Pointers, UnservedZone, delegation_of, target_without_zone
from ..._dns.policy import require_no_ingress_above
from ..._dns.requested import report_unserved, request_records
from ..._dns.rrsets import Key, RecordSet, RecordSetValue, closest_zone, is_reverse, parents, plain_name
from .client import OpenStackCloud
from .designate_quotas import added_values, exceeded_quotas
from .designate_refusals import is_refusal_key, reason_for_refusal, refusal_key
from .designate_serving import DesignateWaiter
from .options import DesignateOptions
from .resources import Resource

HANDED_OVER = "kept for other people's records"


class DesignateZoneItem(Item[str, Resource]):
    """A zone that we may delete. The value is empty, or HANDED_OVER for one that is to stay without our records."""

    kind = "zone"


class DesignateRecordValue(RecordSetValue):
    role: str  # stored in the description, so a change to it is an update


class DesignateProvider(Provider):
    params: DesignateOptions
    options_class = DesignateOptions
    section = "dns"

    @cached_property
    def cloud(self) -> OpenStackCloud:
        cloud = OpenStackCloud(self.params)
        cloud.record_region("dns", self.facts)
        return cloud

    # What exists.

    def current_items(self) -> Iterator[AnyItem]:
        self._read_zones()
        self._read_recordsets()
        for key, found in self.ours.items():
            self.remember_role(self.marker.note_in(found["description"]) or "", [key.name])
            yield self._our_item(key)

        self.pointers = Pointers(self._aliases, self.params["resolvers"], self.ours)
        self.records = self.pointers.placed(self.params["records"]) if self.present else []
        unmanaged_values = {key: found["records"] for key, found in self.unmanaged.items()}
        for item in rrsets.unmanaged_records(unmanaged_values, self.records, self.params["ttl"]):
            key = item.require_handle()
            marker = self.unmanaged[key]["description"] if key in self.unmanaged else None
            yield replace(_with_role(item, self.role_of(key.name)), marker=marker)

        for name, zone in self.zones.items():
            if self._may_delete(name):
                yield DesignateZoneItem(name, "", zone)

    def _our_item(self, key: Key) -> RecordSet:
        found = self.ours[key]
        role = self.marker.note_in(found["description"]) or ""
        item = _with_role(rrsets.record_item(key, found["records"], found["ttl"]), role)
        return replace(item, is_bookkeeping=is_refusal_key(key, self.cluster))

    def _read_zones(self) -> None:
        self.zones: dict[str, Resource] = {}
        self.zones_being_deleted: set[str] = set()
        for zone in self.cloud.read_all("dns", "zones", limit="max"):
            if zone["action"] == "DELETE":
                self.zones_being_deleted.add(plain_name(zone["name"]))
            elif zone["type"] == "PRIMARY":
                self.zones[plain_name(zone["name"])] = zone

    def _read_recordsets(self) -> None:
        self.ours: dict[Key, Resource] = {}
        self.unmanaged: dict[Key, Resource] = {}
        self.zones_with_our_records: set[str] = set()
        self.zones_with_unmanaged_records: set[str] = set()
        self.recordset_sizes: dict[str, list[int]] = {}  # by zone, without its own SOA and NS
        if not self.zones:
            return
        for zone, found in self._recordsets():
            key = Key(plain_name(found["name"]), found["type"])
            comes_with_zone = key.name == zone and key.type in ("SOA", "NS")
            if zone not in self.zones or found["action"] == "DELETE" or comes_with_zone:
                continue
            self.recordset_sizes.setdefault(zone, []).append(len(found["records"]))
            # Another project may have a cluster of the same name, and so the same marker.
            if self.marker.owns(found["description"]) and found["project_id"] == self.cloud.project:
                self.ours[key] = found
                self.zones_with_our_records.add(zone)
            else:
                self.unmanaged[key] = found
                self.zones_with_unmanaged_records.add(zone)

    def _recordsets(self) -> Iterator[tuple[str, Resource]]:
        """Yield each record set with its zone. Only a zone's own list has the record sets of other projects."""
        shared = [name for name, zone in self.zones.items() if zone.get("shared") or not self._is_in_project(name)]
        for found in self.cloud.read_all("dns", "recordsets", limit="max"):
            if plain_name(found["zone_name"]) not in shared:
                yield plain_name(found["zone_name"]), found
        for name in shared:
            for found in self.cloud.read_all("dns", f"{self._zone_path(name)}/recordsets", limit="max"):
                yield name, found

    def _is_in_project(self, zone: str) -> bool:
        """Return False for a zone that another project shares with us, and True for one that is yet to be made."""
        return zone not in self.zones or self.zones[zone]["project_id"] == self.cloud.project

    def _unmanaged_values(self, key: Key) -> list[str]:
        return list(self.unmanaged[key]["records"]) if key in self.unmanaged else []

    def _aliases(self, names: list[str]) -> Aliases:
        """Return what the project's zones say about aliases at these PTR names, and leave out the uncertain ones."""
        # A zone for part of a network suggests that the network's own zone, and so the alias, is elsewhere.
        divided_networks = {zone.partition(".")[2] for zone in self.zones}
        aliases: dict[str, str | None] = {}
        for name in names:
            zone = closest_zone(name, self.zones)
            is_in_unmanaged_zone = zone is not None and not self._is_made_by_us(zone) and not self._delegation_of(name)
            targets = self._unmanaged_values(Key(name, "CNAME"))
            if targets:
                aliases[name] = plain_name(targets[0])
            elif is_in_unmanaged_zone or name.partition(".")[2] not in divided_networks:
                aliases[name] = None
        return aliases

    def _is_made_by_us(self, zone: str) -> bool:
        description = self.zones[zone]["description"]
        return self._is_in_project(zone) and (self.marker.owns(description) or SHARED.owns(description))

    def _is_our_zone(self, zone: str) -> bool:
        return self._is_in_project(zone) and self.marker.owns(self.zones[zone]["description"])

    def _may_delete(self, zone: str) -> bool:
        """Return True for our own zone, and for one that was handed over and now holds only our records."""
        holds_only_ours = zone in self.zones_with_our_records and zone not in self.zones_with_unmanaged_records
        return self._is_our_zone(zone) or (self._is_made_by_us(zone) and holds_only_ours and not self._must_stay(zone))

    def _must_stay(self, zone: str) -> bool:
        """Return True if Designate would not delete a zone, because it is shared or has another's zone below it."""
        has_child = any(zone in parents(other) and not self._is_our_zone(other) for other in self.zones)
        return has_child or bool(self.zones[zone].get("shared"))

    # What should exist.

    def desired_items(self) -> Iterator[AnyItem]:
        records, unserved = [], []
        for item in rrsets.wanted_records(self.records, self.params["ttl"]):
            name = item.require_handle().name
            reason = self._why_unserved(name)
            if reason:
                unserved.append((item, reason))
            else:
                records.append(_with_role(item, self.role_of(name)))
        requested = report_unserved(self, unserved, self.ours)
        refused_zones = self._refused_zones(records)
        requested += [
            item.require_handle() for item in records if self._zone_for(item.require_handle()) in refused_zones
        ]
        request_records(self, self.records, requested)
        records = [item for item in records if self._zone_for(item.require_handle()) not in refused_zones]
        records += [self._our_item(refusal_key(zone, self.cluster)) for zone in refused_zones]

        needed = {self._zone_for(item.require_handle()) for item in records}
        for zone in sorted(needed | set(self.zones)):
            if zone in needed:
                if zone not in self.zones or self._may_delete(zone):
                    yield DesignateZoneItem(zone, "")
            elif self._is_our_zone(zone):
                has_needed_child = any(zone in parents(other) for other in needed)
                if zone in self.zones_with_unmanaged_records or self._must_stay(zone) or has_needed_child:
                    yield DesignateZoneItem(zone, HANDED_OVER)
        yield from records

    def _refused_zones(self, records: list[RecordSet]) -> list[str]:
        """Report and return the zones that these records need, and that an earlier attempt could not create."""
        refused = []
        for zone in sorted({self._zone_for(item.require_handle()) for item in records} - set(self.zones)):
            key = refusal_key(zone, self.cluster)
            if key in self.ours:
                self.report(dns_requests.REVERSE_ZONE_REFUSED.about(zone, reason=self._our_item(key).values[0]))
                refused.append(zone)
        return refused

    def _delegation_of(self, name: str) -> UnservedZone | None:
        """Return the delegation that hides a name. Designate takes records below one without complaint."""
        zone = closest_zone(name, self.zones)
        if not zone:
            return None
        return delegation_of(name, zone, lambda candidate: self._unmanaged_values(Key(candidate, "NS")))

    def _why_unserved(self, name: str) -> UnservedZone | None:
        if name in self.pointers.targets and not closest_zone(name, self.zones):
            return target_without_zone(name)
        return self._delegation_of(name)

    def _zone_for(self, key: Key) -> str:
        if key in self.ours:
            return plain_name(self.ours[key]["zone_name"])
        return closest_zone(key.name, self.zones) or rrsets.natural_zone(key.name, self.cluster)

    def dependencies(self, item: AnyItem) -> Iterable[Dependency]:
        return () if item.is_bookkeeping else rrsets.dependencies_of(item)

    # Checking and writing.

    def review(self, changes: Changes) -> None:
        growing: dict[str, list[Change[RecordSet]]] = {}
        for change in filter(added_values, changes.of(RecordSet, "create", "update")):
            growing.setdefault(self._zone_for(change.item.require_handle()), []).append(change)
        if not growing:
            return
        if not self.ours:
            require_no_ingress_above(self, lambda wildcard: any(key.name == wildcard for key in self.unmanaged))
        quotas = self.cloud.request("dns", "GET", f"quotas/{self.cloud.project}")
        new_zones = len(changes.of(DesignateZoneItem, "create"))
        zones_needed = sum(map(self._is_in_project, self.zones)) + new_zones
        if new_zones and 0 <= quotas["zones"] < zones_needed:
            self.report(openstack.ZONE_QUOTA_EXCEEDED.about("zones", needed=zones_needed, limit=quotas["zones"]))
        # A shared zone counts towards its owner's quotas, which a member of another project cannot read.
        for zone in filter(self._is_in_project, growing):
            for finding in exceeded_quotas(zone, self.recordset_sizes.get(zone, []), growing[zone], quotas):
                self.report(finding)

    def apply(self, changes: Changes) -> None:
        waiter = DesignateWaiter(self, self.cloud)
        new_zones = [change.item.name for change in changes.of(DesignateZoneItem, "create")]
        deleted_zones = [change.item.name for change in changes.of(DesignateZoneItem, "delete")]
        in_the_way = self.zones_being_deleted.intersection(new_zones)
        if in_the_way:
            waiter.wait_until_deleted(in_the_way)
        if new_zones:
            self._create_zones(new_zones)
        written = self._write_records(changes, deleted_zones)
        for change in changes.of(DesignateZoneItem, "update"):
            self._hand_over(change.item.name)
        kept = self._delete_zones(deleted_zones, waiter)
        if kept:
            written |= self._keep_zones(kept, changes)

        for zone, records in written.items():
            waiter.wait_until_served(self.zones[zone], records)
        if set(deleted_zones) - kept:
            waiter.wait_until_deleted(set(deleted_zones) - kept)

    def _create_zones(self, names: list[str]) -> None:
        """Create the zones. Store the refusal of a reverse zone and start again, which then requests its records."""
        refused = {}
        for name in sorted(names, key=is_reverse):
            body = {
                "name": name + ".",
                "email": f"hostmaster@{self.cluster}",
                "description": str(self.marker),
                "ttl": self.params["ttl"],
            }
            try:
                self.zones[name] = self._send("POST", "zones", body)
            except FindingError as error:
                reason = reason_for_refusal(error)
                if not reason:
                    raise
                if not is_reverse(name) or not closest_zone(self.cluster, self.zones):
                    raise FindingError(dns_requests.ZONE_REFUSED.about(name, reason=reason)) from None
                refused[name] = reason
        # A serial is the time in seconds. Records added in a zone's first second could share its serial, and then the
        # DNS servers would not fetch them.
        time.sleep(1)
        for name, reason in refused.items():
            key = refusal_key(name, self.cluster)
            self._write_recordset(
                self._zone_for(key), Change(None, rrsets.record_item(key, [reason], self.params["ttl"]))
            )
        if refused:
            raise TransientError(dns_requests.ZONE_REFUSED.about(list(refused), reason=list(refused.values())))

    def _hand_over(self, zone: str) -> None:
        self._send("PATCH", self._zone_path(zone), {"description": str(SHARED)})
        check = openstack.ZONE_KEPT if zone in self.zones_with_unmanaged_records else dns_requests.ZONE_NOT_DELETABLE
        self.report(check.about(zone))

    def _delete_zones(self, names: list[str], waiter: DesignateWaiter) -> set[str]:
        """Delete the zones, and return those that Designate keeps, as for a zone below that went to another project."""
        kept = set()
        going = set(self.zones_being_deleted)
        for name in sorted(names, key=len, reverse=True):
            children = {other for other in going if name in parents(other)}
            if children:
                waiter.wait_until_deleted(children)
            try:
                self._send("DELETE", self._zone_path(name))
                going.add(name)
            except FindingError as error:
                if error.finding.fields.get("status") != 400:
                    raise
                kept.add(name)
        return kept

    def _keep_zones(self, kept: set[str], changes: Changes) -> dict[str, dict[Key, list[str]]]:
        """Remove our records from zones that could not be deleted, and correct `changes`. Return what was written."""
        in_kept_zones = Changes(
            change for change in changes.of(RecordSet, "delete") if self._zone_for(change.item.require_handle()) in kept
        )
        written = self._write_records(in_kept_zones, [])
        for change in changes.of(DesignateZoneItem, "delete"):
            if change.item.name in kept:
                self._hand_over(change.item.name)
                changes[changes.index(change)] = Change(change.before, DesignateZoneItem(change.item.name, HANDED_OVER))
        return written

    def _write_records(self, changes: Changes, deleted_zones: list[str]) -> dict[str, dict[Key, list[str]]]:
        """Write the records, and return by zone what its DNS servers should then answer."""
        new_names = {change.item.require_handle().name for change in changes.of(RecordSet, "create")}
        deletions = changes.of(RecordSet, "delete")
        # Designate refuses a CNAME beside other data, so an old type makes way before a new one comes.
        making_way = [change for change in deletions if change.item.require_handle().name in new_names]
        other_deletions = [change for change in deletions if change.item.require_handle().name not in new_names]

        written: dict[str, dict[Key, list[str]]] = {}
        for change in making_way + changes.of(RecordSet, "create", "update") + other_deletions:
            key = change.item.require_handle()
            zone = self._zone_for(key)
            if zone in deleted_zones or change.item.value == UNKNOWN:
                continue
            self._write_recordset(zone, change)
            expected = written.setdefault(zone, {})
            if change.after:
                expected[key] = change.after.values
            elif key.name not in new_names:  # a new CNAME could answer for the old type
                expected[key] = []
        return written

    def _write_recordset(self, zone: str, change: Change[RecordSet]) -> None:
        key, path = change.item.require_handle(), f"{self._zone_path(zone)}/recordsets"
        if change.after is None:
            self._send("DELETE", f"{path}/{self.ours[key]['id']}")
            return
        body = {
            "records": [rrsets.zone_text(key.type, value) for value in change.after.values],
            "ttl": change.after.ttl,
            "description": self.marker.with_note(self.role_of(key.name)),
        }
        if change.before:
            self._send("PUT", f"{path}/{self.ours[key]['id']}", body)
        else:
            self._send("POST", path, {"name": key.name + ".", "type": key.type, **body})

    def _zone_path(self, zone: str) -> str:
        return f"zones/{self.zones[zone]['id']}"

    def _send(self, method: str, path: str, body: object = None) -> Json:
        return self.cloud.request("dns", method, path, body)


def _with_role(item: RecordSet, role: str) -> RecordSet:
    if isinstance(item.value, str):
        return item
    value = DesignateRecordValue(to=item.values, ttl=item.ttl, role=role)
    return RecordSet(item.name, value, item.handle, owned=item.owned, optional=item.optional)
