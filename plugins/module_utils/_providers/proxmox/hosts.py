"""The Proxmox hosts, and the VMs and containers on them."""

from __future__ import annotations

from collections.abc import Collection

from ..._core.findings import FindingError
from .client import Proxmox
from .vm import Vm

HOSTS, RESOURCES = "/nodes", "/cluster/resources?type=vm"


def online(api: Proxmox) -> list[str]:
    return sorted(host["node"] for host in api.get(HOSTS) if host["status"] != "offline")


def offline(api: Proxmox) -> list[str]:
    return sorted(host["node"] for host in api.get(HOSTS) if host["status"] == "offline")


def guests(api: Proxmox, wanted: Collection[str], ours: Collection[int] = ()) -> dict[int, Vm]:
    """Every VM, container and template, by id. `wanted` holds the names or ids that the caller looks for.

    The cluster's list has no name for a guest without statistics: a new one, or any on a host that reports none.
    """
    found = {vm["vmid"]: vm for vm in api.get(RESOURCES)}
    unnamed = {vmid: (vm["node"], vm["type"]) for vmid, vm in found.items() if vm["status"] == "unknown"}
    known = {word for vmid in found.keys() - unnamed for word in (found[vmid].get("name"), str(vmid))}
    if not known.issuperset(wanted):
        for host, kind in sorted(set(unnamed.values())):
            try:
                listing = api.get(f"/nodes/{host}/{kind}")
            except FindingError:
                # A VM of ours must not look gone, or it would lose its rules. A neighbour's host may be down.
                if any(unnamed.get(vmid) == (host, kind) for vmid in ours):
                    raise
            else:
                found |= {int(vm["vmid"]): vm | {"node": host, "type": kind} for vm in listing}
    return {vmid: Vm(api, vm) for vmid, vm in found.items()}


def refresh_status(api: Proxmox, vms: Collection[Vm]) -> None:
    """Ask the guests' hosts whether they are running. The cluster's list can be ten seconds old."""
    paths = {vm: f"/nodes/{vm.host}/{vm.kind}" for vm in vms}
    api.read_ahead(dict.fromkeys(paths.values()))
    current = {int(guest["vmid"]): guest["status"] for path in set(paths.values()) for guest in api.get(path)}
    for vm in vms:
        vm.status = current.get(vm.id, vm.status)
