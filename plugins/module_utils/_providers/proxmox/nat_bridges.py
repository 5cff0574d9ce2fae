"""Keeps the firewall from cutting off guests that reach the outside through their host's NAT.

A NIC with `firewall=1` gets a bridge of its own, whether or not the guest's firewall is on. Once the datacenter's
firewall is on, connection tracking settles each connection on that bridge, and the host's MASQUERADE rule is never
applied. A conntrack zone for those bridges fixes this. Proxmox's nftables firewall does not use them.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from ..._core.checks import proxmox_firewall
from ..._core.findings import Finding
from .client import ProxmoxClient
from .vm import ProxmoxVm


class FilteredNic(NamedTuple):
    vm: ProxmoxVm
    bridge: str


def check_nat_survives(api: ProxmoxClient, nics: Iterable[FilteredNic], force: bool) -> Iterator[Finding]:
    """Yield a finding for each bridge that would lose its NAT once these NICs are filtered."""
    vms_by_bridge: dict[tuple[str, str], list[ProxmoxVm]] = {}
    for vm, bridge in dict.fromkeys(nics):
        vms_by_bridge.setdefault((vm.host, bridge), []).append(vm)
    api.prefetch(f"/nodes/{host}/network" for host, __ in vms_by_bridge)
    check = proxmox_firewall.BREAKS_NAT_WITH_FORCE if force else proxmox_firewall.BREAKS_NAT
    for (host, bridge), vms in vms_by_bridge.items():
        if _loses_nat(api, host, bridge):
            yield check.about(vms, bridge=bridge, host=host)


def _loses_nat(api: ProxmoxClient, host: str, name: str) -> bool:
    interfaces = api.get(f"/nodes/{host}/network")
    bridge = next((found for found in interfaces if (found["iface"], found["type"]) == (name, "bridge")), None)
    if not bridge or not (bridge.get("address") or bridge.get("address6")):
        return False
    if bridge.get("bridge_ports", "").strip() not in ("", "none"):
        return False
    for interface in interfaces:  # the conntrack rule holds for the whole host, whichever interface adds it
        for line in (*interface.get("options", ()), *interface.get("options6", ())):
            if "CT --zone" in " ".join(line.split()):
                return False
    return str(api.get(f"/nodes/{host}/firewall/options").get("nftables")) != "1"
