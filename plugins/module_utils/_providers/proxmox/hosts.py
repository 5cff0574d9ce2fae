"""Lists the Proxmox hosts, and the VMs and containers on them."""

from __future__ import annotations

from collections.abc import Collection

from ..._core.findings import FindingError
from .client import ProxmoxClient
from .vm import ProxmoxVm

HOSTS = "/nodes"
GUESTS = "/cluster/resources?type=vm"


def online(api: ProxmoxClient) -> list[str]:
    return sorted(host["node"] for host in api.get(HOSTS) if host["status"] != "offline")


def offline(api: ProxmoxClient) -> list[str]:
    return sorted(host["node"] for host in api.get(HOSTS) if host["status"] == "offline")


def list_guests(
    api: ProxmoxClient, wanted: Collection[str] | None, our_ids: Collection[int] = ()
) -> dict[int, ProxmoxVm]:
    """Return every VM, container and template, by id. `wanted` holds the names or ids to find, or None for all.

    The datacenter's list has no name for a guest without statistics: a new one, or any on a host that reports none.
    If a wanted guest may be among those, their hosts are asked.
    """
    guests = {resource["vmid"]: ProxmoxVm(api, resource) for resource in api.get(GUESTS)}
    unnamed_by_list: dict[str, list[ProxmoxVm]] = {}
    known: set[str] = set()
    for vm in guests.values():
        if vm.status == "unknown":
            unnamed_by_list.setdefault(vm.list_path, []).append(vm)
        else:
            known.update((vm.name, str(vm.id)))
    if wanted is not None and known.issuperset(wanted):
        return guests
    for path, unnamed in sorted(unnamed_by_list.items()):
        try:
            resources = api.get(path)
        except FindingError:
            # A VM of ours must not look gone, or it would lose its rules. A host with only others' guests may be down.
            if any(vm.id in our_ids for vm in unnamed):
                raise
            continue
        place = {"node": unnamed[0].host, "type": path.rpartition("/")[2]}
        for resource in resources:
            guests[int(resource["vmid"])] = ProxmoxVm(api, resource | place)
    return guests


def refresh_status(api: ProxmoxClient, vms: Collection[ProxmoxVm]) -> None:
    """Ask the guests' hosts whether they are running. The datacenter's list can be ten seconds old."""
    paths = list(dict.fromkeys(vm.list_path for vm in vms))
    api.prefetch(paths)
    statuses = {int(resource["vmid"]): resource["status"] for path in paths for resource in api.get(path)}
    for vm in vms:
        vm.status = statuses.get(vm.id, vm.status)
