"""Reads the whole SDN configuration as it will be once applied, since applying it activates everyone's changes."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

from ..._core.checks import proxmox_sdn
from ..._core.findings import FindingError
from .client import ProxmoxClient
from .sdn_items import ApiObject

SDN = "/cluster/sdn"
ZONES = f"{SDN}/zones?pending=1"
VNETS = f"{SDN}/vnets?pending=1"
CONTROLLERS = f"{SDN}/controllers?pending=1"
FABRICS = f"{SDN}/fabrics/all?pending=1"
IPAM = f"{SDN}/ipams/pve/status"
ROUTING_POLICY = {  # by kind: the path of the list, and the key that names an object in it
    "prefix list": (f"{SDN}/prefix-lists?pending=1", "id"),
    "route map": (f"{SDN}/route-maps/entries?pending=1", "route-map-id"),
}
FIRST_VERSION_WITH_FABRICS = (9,)
FIRST_VERSION_WITH_ROUTING_POLICY = (9, 1, 11)


class SdnObject(NamedTuple):
    kind: str
    name: str
    fields: ApiObject

    @property
    def zone(self) -> str | None:
        return self.fields.get("zone")

    @property
    def is_pending(self) -> bool:
        """Return True if the object was created, changed or deleted since SDN was last applied."""
        return bool(self.fields.get("state"))

    @property
    def is_deleted(self) -> bool:
        return self.fields.get("state") == "deleted"


def list_objects(api: ProxmoxClient, path: str) -> list[ApiObject]:
    """Return the objects of one list, each with its pending changes merged in."""
    objects = []
    for found in api.get(path):
        merged = {**found, **found.get("pending", {})}
        objects.append({key: value for key, value in merged.items() if value != "deleted" or key == "state"})
    return objects


def _remaining_vnets(api: ProxmoxClient) -> list[ApiObject]:
    return [vnet for vnet in list_objects(api, VNETS) if vnet.get("state") != "deleted"]


def _subnets_path(vnet: ApiObject) -> str:
    return f"{SDN}/vnets/{vnet['vnet']}/subnets?pending=1"


def dependent_paths(api: ProxmoxClient) -> list[str]:
    """Return the further paths that `read_objects` needs, which depend on the vnets and on the version."""
    paths = [_subnets_path(vnet) for vnet in _remaining_vnets(api)]
    if api.version >= FIRST_VERSION_WITH_FABRICS:
        paths.append(FABRICS)
    if api.version >= FIRST_VERSION_WITH_ROUTING_POLICY:
        paths += [path for path, __ in ROUTING_POLICY.values()]
    return paths


def read_objects(api: ProxmoxClient) -> list[SdnObject]:
    """Return every SDN object of the datacenter, whoever owns it."""
    api.prefetch([ZONES, VNETS, CONTROLLERS])
    api.prefetch(dependent_paths(api))
    objects = [SdnObject("zone", zone["zone"], zone) for zone in list_objects(api, ZONES)]
    objects += [SdnObject("vnet", vnet["vnet"], vnet) for vnet in list_objects(api, VNETS)]
    for vnet in _remaining_vnets(api):
        for subnet in list_objects(api, _subnets_path(vnet)):
            cidr = "/".join(subnet["subnet"].split("-")[1:])  # the id is <zone>-<network>-<prefix length>
            objects.append(SdnObject("subnet", cidr, {**subnet, "zone": vnet["zone"], "vnet": vnet["vnet"]}))
    objects += [SdnObject("controller", found["controller"], found) for found in list_objects(api, CONTROLLERS)]
    if api.version >= FIRST_VERSION_WITH_FABRICS:
        for fabrics_or_nodes in api.get(FABRICS).values():
            objects += [SdnObject("fabric", found.get("id") or found["node_id"], found) for found in fabrics_or_nodes]
    if api.version >= FIRST_VERSION_WITH_ROUTING_POLICY:
        for kind, (path, key) in ROUTING_POLICY.items():
            objects += [SdnObject(kind, found[key], found) for found in list_objects(api, path)]
    return objects


def require_no_other_changes(objects: Iterable[SdnObject], zone: str) -> None:
    """Raise an error if any object outside our zone has a pending change."""
    pending = [f"{found.kind} {found.name}" for found in objects if found.is_pending and found.zone != zone]
    if pending:
        raise FindingError(proxmox_sdn.OTHER_PENDING_CHANGES.about(pending))
