"""An SDN apply reloads the network of every host, and its own task ends well whatever happens there."""

from __future__ import annotations

import re
from collections.abc import Iterator

from ..._core.findings import Finding, FindingError, fault, format_list, warning
from . import hosts
from .client import Proxmox

LISTS_DNSMASQ = (8, 1, 4)  # among a host's packages


def staged_changes(api: Proxmox) -> Iterator[Finding]:
    """A reload first puts the host's interfaces.new in place. What that holds may be secret, so it is not shown."""
    for host in hosts.online(api):
        if api.beside_data(f"/nodes/{host}/network", "changes"):
            message = "applying SDN would also put someone's staged changes to this host's interfaces into force"
            yield fault("dhcp.pending", host, message, "have them applied or reverted first, under System > Network")


def missing_dnsmasq(api: Proxmox) -> Iterator[Finding]:
    """Once any zone has DHCP, every reload fails on a host without it, whether or not it has a VM there."""
    paths = {host: f"/nodes/{host}/apt/versions" for host in hosts.online(api)}
    api.read_ahead(paths.values())
    fix = "run `apt install dnsmasq` and `systemctl disable --now dnsmasq` there"
    for host, path in paths.items():
        packages = {package["Package"]: package for package in api.get(path)}
        if packages.get("dnsmasq", {}).get("CurrentState") == "Installed":
            continue
        if tuple(map(int, re.findall(r"\d+", packages["pve-manager"]["ManagerVersion"])[:3])) < LISTS_DNSMASQ:
            yield warning("dhcp.dnsmasq", host, "its Proxmox is too old to tell whether it has dnsmasq", fix)
        else:
            yield fault("dhcp.dnsmasq", host, "it lacks the package dnsmasq, so its network reload would fail", fix)


def left_out(api: Proxmox) -> Iterator[Finding]:
    if names := hosts.offline(api):
        message = "it is offline, so it is neither checked nor reloaded"
        yield warning("dhcp.reload", format_list(names), message, "apply SDN again once it is back")


def tasks(api: Proxmox) -> dict[str, list[str]]:
    """The ids of each host's recent reloads."""
    query = "typefilter=srvreload&source=all"
    listings = {host: api.get(f"/nodes/{host}/tasks?{query}") for host in hosts.online(api)}
    return {host: [task["upid"] for task in found if task["id"] == "networking"] for host, found in listings.items()}


def failures(api: Proxmox, earlier: dict[str, list[str]]) -> Iterator[Finding]:
    """Waits for the reloads that came after the `earlier` ones."""
    fix = "see that host's task log and its network, remove the cause, and run again"
    now = tasks(api)
    for host, known in earlier.items():
        started = [task for task in now.get(host, ()) if task not in known]
        if not started:
            yield fault("dhcp.reload", host, "its network reload never started, or it no longer answers", fix)
        for task in started:
            try:
                api.wait_for(task)
            except FindingError as refusal:
                yield fault("dhcp.reload", host, f"its network reload failed: {refusal}", fix)


def bridge_path(host: str, zone: str) -> str:
    return f"/nodes/{host}/sdn/zones/{zone}/content"


def bridge_status(api: Proxmox, host: str, zone: str, vnet: str) -> str:
    return str(next((entry["status"] for entry in api.get(bridge_path(host, zone)) if entry["vnet"] == vnet), "absent"))
