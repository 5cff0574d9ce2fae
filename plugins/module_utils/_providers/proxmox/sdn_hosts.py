"""Checks the hosts before and after SDN is applied.

Applying SDN reloads the network of every host, and its own task succeeds whatever happens there.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator

from ..._core.checks import proxmox_sdn
from ..._core.findings import Finding, FindingError
from . import hosts
from .client import ProxmoxClient, has_succeeded

FIRST_VERSION_THAT_LISTS_DNSMASQ = (8, 1, 4)  # among a host's packages
BRIDGE_IS_UP = "available"


def check_all_online(api: ProxmoxClient) -> Iterator[Finding]:
    offline = hosts.offline(api)
    if offline:
        yield proxmox_sdn.HOST_OFFLINE.about(offline)


def check_nothing_staged(api: ProxmoxClient) -> Iterator[Finding]:
    """Yield an error for each host whose interfaces.new a reload would put in place. Its text may be secret."""
    for host in hosts.online(api):
        if api.get_attribute(f"/nodes/{host}/network", "changes"):
            yield proxmox_sdn.STAGED_INTERFACE_CHANGES.about(host)


def check_dnsmasq(api: ProxmoxClient) -> Iterator[Finding]:
    """Check that every host has dnsmasq. Once any zone has DHCP, a reload fails without it, even with no VM there."""
    paths = {host: f"/nodes/{host}/apt/versions" for host in hosts.online(api)}
    api.prefetch(paths.values())
    for host, path in paths.items():
        packages = {package["Package"]: package for package in api.get(path)}
        if packages.get("dnsmasq", {}).get("CurrentState") == "Installed":
            continue
        version = tuple(map(int, re.findall(r"\d+", packages["pve-manager"]["ManagerVersion"])[:3]))
        if version < FIRST_VERSION_THAT_LISTS_DNSMASQ:
            yield proxmox_sdn.DNSMASQ_UNKNOWN.about(host)
        else:
            yield proxmox_sdn.DNSMASQ_MISSING.about(host)


def reload_tasks(api: ProxmoxClient) -> dict[str, list[str]]:
    """Return the ids of each host's recent network reloads."""
    found = {}
    for host in hosts.online(api):
        tasks = api.get(f"/nodes/{host}/tasks?typefilter=srvreload&source=all")
        found[host] = [task["upid"] for task in tasks if task["id"] == "networking"]
    return found


def wait_for_reloads(api: ProxmoxClient, earlier_tasks: dict[str, list[str]]) -> Iterator[Finding]:
    """Wait for the reloads that are not among `earlier_tasks`, and yield an error for each host where none succeeds."""
    tasks = reload_tasks(api)
    for host, earlier in earlier_tasks.items():
        started = [task for task in tasks.get(host, ()) if task not in earlier]
        if not started:
            yield proxmox_sdn.RELOAD_NOT_SEEN.about(host)
        for task in started:
            try:
                status = api.wait_for_task(task)
            except FindingError as error:
                yield from (proxmox_sdn.RELOAD_NOT_SEEN.about(host), error.finding)
                continue
            if not has_succeeded(status):
                yield proxmox_sdn.RELOAD_FAILED.about(host, status=status)


def zone_status_path(host: str, zone: str) -> str:
    return f"/nodes/{host}/sdn/zones/{zone}/content"


def broken_bridges(api: ProxmoxClient, host_names: Iterable[str], zone: str, vnet: str) -> dict[str, str]:
    """Return the status of a vnet's bridge on each of these hosts where it is not up."""
    broken = {}
    for host in host_names:
        statuses = {bridge["vnet"]: bridge["status"] for bridge in api.get(zone_status_path(host, zone))}
        status = statuses.get(vnet, "absent")
        if status != BRIDGE_IS_UP:
            broken[host] = status
    return broken
