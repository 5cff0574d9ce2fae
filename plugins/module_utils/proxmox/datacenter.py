"""The datacenter's firewall switch. It filters the hosts too, and wakes every VM's dormant rules."""

from __future__ import annotations

from ipaddress import ip_network

from .. import sockets
from ..addresses import within
from ..findings import listed
from .client import Proxmox
from .guests import GuestProvider

OPTIONS, IPSETS = "/cluster/firewall/options", "/cluster/firewall/ipset"


def ipset_entries(cidr: str) -> list[str]:
    """As Proxmox stores them. An ipset cannot hold /0."""
    network = ip_network(cidr, strict=False)
    parts = network.subnets() if network.prefixlen == 0 else [network]
    return [str(part.network_address if part.num_addresses == 1 else part) for part in parts]


def is_on(api: Proxmox) -> bool:
    return str(api.get(OPTIONS).get("enable", 0)) != "0"


def require_safe_to_enable(provider: GuestProvider, admin: list[str]) -> None:
    with sockets.datagram_socket(provider.params["address"] or "", 8006) as route:  # sends nothing
        own = route.getsockname()[0]
    # Behind NAT the controller cannot know how Proxmox sees it. The admin ranges are the user's word on that.
    if not any(within(own, cidr) for cidr in admin):
        message = f"it does not hold this controller, {own}, which the datacenter's firewall could then shut out"
        provider.fault("lockout", "networks.admin", message, "add that address, and any that NAT gives it")
    ours = {placement.vm.id for placement in provider.placed}
    others = [vm for vm in provider.vms.values() if vm.id not in ours]
    provider.api.read_ahead(vm.options_path for vm in others)
    dormant = [vm for vm in others if vm.read("options.enable") == "1"]
    if dormant and not provider.force:
        message = f"turning it on would start filtering other VMs: {listed(dormant)}"
        provider.fault("neighbours", "the datacenter's firewall", message, "check their rules, then set day0_force")


def enable(provider: GuestProvider, admin: list[str]) -> None:
    """The hosts admit the `management` ipset. Like the switch, what is added there is never taken back."""
    api, path = provider.api, f"{IPSETS}/management"
    if "management" not in [entry["name"] for entry in api.get(IPSETS)]:
        api.call("POST", IPSETS, name="management")
    present = [entry["cidr"] for entry in api.get(path)]
    for entry in dict.fromkeys(entry for cidr in admin for entry in ipset_entries(cidr)):
        if entry not in present:
            api.call("POST", path, cidr=entry, comment=f"administrators of {provider.mark.owner}")
    api.call("PUT", OPTIONS, enable=1)
