"""Edits a cluster's SDN objects and IPAM mappings, and applies the SDN configuration."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Union

from ..._core.changes import Change, Changes
from ..._core.findings import FindingError
from . import sdn_config, sdn_hosts
from .client import ProxmoxClient
from .sdn_config import SDN
from .sdn_items import ApiObject, ProxmoxMapping, ProxmoxSubnet, ProxmoxVnet, ProxmoxZone

LOCK = f"{SDN}/lock"
FIRST_VERSION_WITH_LOCK = (9,)
ConfigItem = Union[ProxmoxZone, ProxmoxVnet, ProxmoxSubnet]


class ProxmoxSdnWriter:
    def __init__(self, api: ProxmoxClient, zone: str, vnet: str) -> None:
        self.api = api
        self.zone = zone
        self.vnet = vnet

    # Mappings take effect without an apply.

    def remove_mappings(self, changes: Changes) -> None:
        for change in changes.of(ProxmoxMapping, "update", "delete"):
            mapping = change.existing.require_handle()
            self._call_ipam("DELETE", mapping["vnet"], mapping["mac"], mapping["ip"])

    def add_mappings(self, changes: Changes, existing: Mapping[str, ApiObject]) -> None:
        """Add the new mappings. Deleting one of a MAC's two mappings unmaps the other too, so that is made again."""
        macs_by_address = {
            change.item.name: change.item.value for change in changes.of(ProxmoxMapping, "create", "update")
        }
        changed_addresses = {change.item.name for change in changes.of(ProxmoxMapping)}
        unmapped_macs = {change.existing.require_handle()["mac"] for change in changes.of(ProxmoxMapping, "delete")}
        for address, mapping in existing.items():
            if mapping["mac"] in unmapped_macs and address not in changed_addresses:
                self._call_ipam("DELETE", self.vnet, mapping["mac"], address)
                macs_by_address[address] = mapping["mac"]
        for address, mac in macs_by_address.items():
            self._call_ipam("POST", self.vnet, mac, address)

    def _call_ipam(self, method: str, vnet: str, mac: str, address: str) -> None:
        self.api.call(method, f"{SDN}/vnets/{vnet}/ips", zone=self.zone, mac=mac, ip=address)

    # The zone, the vnet and its subnets.

    def edit_objects(self, changes: Changes) -> None:
        """Create and update from the zone down, and then delete from the subnets up."""
        for zone in changes.of(ProxmoxZone, "create", "update"):
            self._put(zone, zone.item.value, {"zone": self.zone, "type": "simple"})
        for vnet in changes.of(ProxmoxVnet, "create", "update"):
            self._put(vnet, vnet.item.value, {"vnet": self.vnet, "zone": self.zone})
        for subnet in changes.of(ProxmoxSubnet, "create", "update"):
            first, last = subnet.item.value["dhcp-range"]
            values = {**subnet.item.value, "dhcp-range": [f"start-address={first},end-address={last}"]}
            self._put(subnet, values, {"subnet": subnet.item.name, "type": "subnet"})
        for subnet in changes.of(ProxmoxSubnet, "delete"):
            self.api.call("DELETE", _path(subnet.existing))
        for vnet in changes.of(ProxmoxVnet, "delete"):
            self.api.call("DELETE", _path(vnet.existing))
        for zone in changes.of(ProxmoxZone, "delete"):
            self.api.call("DELETE", _path(zone.existing))

    def _put(self, change: Change[ConfigItem], values: Mapping[str, object], identity: Mapping[str, str]) -> None:
        """Create or update one object. `identity` holds the fields that only a creation takes."""
        if change.action == "create":
            self.api.call("POST", _list_path(change.item.kind, self.vnet), **identity, **values)
            return
        before: Mapping[str, object] = change.existing.value
        unset = [key for key, value in values.items() if value is None and before[key] is not None]
        self.api.call("PUT", _path(change.existing), **values, delete=",".join(unset) or None)

    # Applying.

    def release_stale_lock(self) -> None:
        """Release the lock of an interrupted run of ours. Nobody else holds one over pending changes."""
        if self.api.version >= FIRST_VERSION_WITH_LOCK:
            self.api.call("DELETE", LOCK, force=1)

    def start_apply(self) -> tuple[str, dict[str, list[str]]]:
        """Check once more that only our changes are pending, and apply them.

        Return the id of the task, and the ids of each host's earlier reloads.
        """
        token = None
        if self.api.version >= FIRST_VERSION_WITH_LOCK:
            token = self.api.call("POST", LOCK, **{"allow-pending": 1})
        try:
            sdn_config.require_no_other_changes(sdn_config.read_objects(self.api), self.zone)
            staged = next(sdn_hosts.check_nothing_staged(self.api), None)
            if staged:
                raise FindingError(staged)
            earlier_reloads = sdn_hosts.reload_tasks(self.api)
            lock = {"lock-token": token, "release-lock": 1} if token else {}
            return self.api.call("PUT", SDN, **lock), earlier_reloads
        except FindingError:
            if token:
                self.api.call("DELETE", LOCK, **{"lock-token": token})
            raise


def _list_path(kind: str, vnet: str | None) -> str:
    return f"{SDN}/vnets/{vnet}/subnets" if kind == ProxmoxSubnet.kind else f"{SDN}/{kind}s"


def _path(item: ConfigItem) -> str:
    """Return the path of an existing object. The API keeps its id under a key that is named like its kind."""
    fields = item.require_handle()
    return f"{_list_path(item.kind, fields.get('vnet'))}/{fields[item.kind]}"
