"""Keeps the firewall from cutting off guests that reach the outside through their host's NAT.

A NIC with `firewall=1` gets a bridge of its own, whether or not the guest's firewall is on. Once the datacenter's
firewall is on, connection tracking settles each connection on that bridge, and the host's MASQUERADE rule is never
applied. A conntrack zone for those bridges fixes this. Proxmox's nftables firewall does not use them.
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

from ..._core.findings import format_list
from .client import Proxmox
from .guests import GuestProvider
from .vm import Vm

ZONE_RULE = "iptables -t raw -I PREROUTING -i fwbr+ -j CT --zone 1"


class FilteredNic(NamedTuple):
    vm: Vm
    bridge: str


def require_way_out(provider: GuestProvider, nics: Iterable[FilteredNic]) -> None:
    """Refuse if any of these NICs, which are about to be filtered, is on a bridge that would lose its NAT."""
    guests: dict[tuple[str, str], list[Vm]] = {}
    for vm, bridge in dict.fromkeys(nics):
        guests.setdefault((vm.host, bridge), []).append(vm)
    provider.api.read_ahead(f"/nodes/{host}/network" for host, __ in guests)
    for (host, bridge), vms in guests.items():
        if not _loses_nat(provider.api, host, bridge):
            continue
        subject = f"{bridge} on {host}"
        message = (
            f"The bridge {bridge} has an IP address and no ports, as for NAT. With the firewall on, its guests that "
            f"have `firewall=1` would lose their way out: {format_list(vms, 50)}"
        )
        fix = f"Run `{ZONE_RULE}` on {host}, and add it as a `post-up` line of {bridge} in /etc/network/interfaces"
        if provider.force:
            provider.announce_closing(subject, message, fix)
        else:
            provider.fault("nat", subject, message, f"{fix}. If the bridge does not use NAT, set day0_force")


def _loses_nat(api: Proxmox, host: str, bridge: str) -> bool:
    interfaces = api.get(f"/nodes/{host}/network")
    entry = next((entry for entry in interfaces if (entry["iface"], entry["type"]) == (bridge, "bridge")), None)
    if not entry or not (entry.get("address") or entry.get("address6")):
        return False
    if entry.get("bridge_ports", "").strip() not in ("", "none"):
        return False
    # The rule holds for the whole host, whichever interface adds it.
    options = [line for entry in interfaces for key in ("options", "options6") for line in entry.get(key, ())]
    if any("CT --zone" in " ".join(line.split()) for line in options):
        return False
    return str(api.get(f"/nodes/{host}/firewall/options").get("nftables")) != "1"
