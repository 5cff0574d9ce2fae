"""The datacenter's firewall switch. It filters the hosts too, and wakes every VM's dormant rules."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from ipaddress import ip_network

from ..._core import filters, sockets
from ..._core.addresses import within
from ..._core.findings import format_list
from ..._core.rest import Json
from . import hosts, nat_bridges
from .client import Proxmox
from .guests import GuestProvider
from .rule_lists import DATACENTER_RULES, enabled_rules, host_rules, vnet_firewalls
from .vm import Vm

OPTIONS, IPSETS = "/cluster/firewall/options", "/cluster/firewall/ipset"
MANAGEMENT = f"{IPSETS}/management"
POLICIES = ("policy_in", "policy_out", "policy_forward")
HOST_BRIDGES = "/sdn/zones/localnetwork"
SUBJECT = "the datacenter's firewall"


def ipset_entries(cidr: str) -> list[str]:
    """As Proxmox stores them. An ipset cannot hold /0."""
    network = ip_network(cidr, strict=False)
    parts = network.subnets() if network.prefixlen == 0 else [network]
    return [str(part.network_address if part.num_addresses == 1 else part) for part in parts]


def is_on(api: Proxmox) -> bool:
    return str(api.get(OPTIONS).get("enable", 0)) != "0"


def require_safe_to_enable(provider: GuestProvider, admin: list[str]) -> None:
    with sockets.datagram_socket(provider.api.host, provider.api.port) as route:  # sends nothing
        own = route.getsockname()[0]
    # Behind NAT the controller cannot know how Proxmox sees it. The admin ranges are the user's word on that.
    if not any(within(own, cidr) for cidr in admin):
        message = f"it does not hold this controller, {own}, which the datacenter's firewall could then shut out"
        provider.fault("lockout", "networks.admin", message, "add that address, and any that NAT gives it")
    api = provider.api
    provider.require([("VM.Audit", "/vms")])  # or others' guests are not listed
    if unread := hosts.offline(api):
        message = f"turning it on would wake any rules of {format_list(unread)}, which is offline and cannot be read"
        _wakes(provider, message)
    filtered = [host for host in hosts.online(api) if is_filtered(api, host)]
    for policy in POLICIES if filtered else ():
        if (value := api.get(OPTIONS).get(policy, "ACCEPT")) != "ACCEPT":
            message = f"its {policy} is {value}, so turning it on would cut storage and other traffic of the hosts"
            provider.fault("hosts", SUBJECT, message, "set that to ACCEPT, or turn the firewall on yourself")
    if guests := _waiting_guests(provider):
        _wakes(provider, f"turning it on would start filtering other guests: {format_list(guests, 50)}")
    if not any(api.may(privilege, HOST_BRIDGES) for privilege in ("SDN.Audit", "SDN.Use")):
        provider.require([("SDN.Audit", HOST_BRIDGES)])  # or the hosts' bridges are not listed
    nat_bridges.require_way_out(provider, _filtered_nics(provider))
    if others := list(_waiting_rules(api, filtered)):
        _wakes(provider, f"turning it on would start dropping traffic by {format_list(others, 50)}")


def _wakes(provider: GuestProvider, message: str) -> None:
    if provider.force:
        provider.announce_closing(SUBJECT, message, "check those rules")
    else:
        provider.fault("neighbours", SUBJECT, message, "check their rules, then set day0_force")


def _waiting_guests(provider: GuestProvider) -> list[Vm]:
    ours = {placement.vm.id for placement in provider.placed}
    others = [vm for vm in provider.vms.values() if vm.id not in ours]
    provider.api.read_ahead(vm.options_path for vm in others)
    return [vm for vm in others if vm.read("options.enable") == "1"]


def _filtered_nics(provider: GuestProvider) -> Iterator[nat_bridges.FilteredNic]:
    """Yield every guest's NICs that have `firewall=1`, which the web form sets by default."""
    down = hosts.offline(provider.api)
    readable = [vm for vm in provider.vms.values() if vm.host not in down]
    provider.api.read_ahead(path for vm in readable for path in vm.config_paths)
    for vm in readable:
        for nic in vm.nic_names:
            if "1" in vm.now_or_next(nic, "firewall"):
                yield from (nat_bridges.FilteredNic(vm, bridge) for bridge in vm.now_or_next(nic, "bridge"))


def _waiting_rules(api: Proxmox, filtered_hosts: list[str]) -> Iterator[str]:
    lists = {host_rules(host): f"the rules of the host {host}" for host in filtered_hosts}
    if filtered_hosts:
        lists[DATACENTER_RULES] = "the datacenter's rules"
    for path, name in lists.items():
        if any(rule["action"] != "ACCEPT" for rule in enabled_rules(api, path)):
            yield name
    for vnet, path in vnet_firewalls(api).items():
        if str(api.get(f"{path}/options").get("enable")) == "1":
            yield f"the firewall of the vnet {vnet}"
    if _has_ipset(api, "blacklist") and api.get(f"{IPSETS}/blacklist"):
        yield "the ipset blacklist"


def is_filtered(api: Proxmox, host: str) -> bool:
    """Once the switch is on."""
    return str(api.get(f"/nodes/{host}/firewall/options").get("enable", 1)) != "0"


def may_drop_dhcp(api: Proxmox, host: str) -> bool:
    """A host has no rule of its own for the DHCP and DNS that it serves to a vnet."""
    if not is_on(api) or api.get(OPTIONS).get("policy_in") == "ACCEPT" or not is_filtered(api, host):
        return False
    rules = [*enabled_rules(api, host_rules(host)), *enabled_rules(api, DATACENTER_RULES)]
    return not any(_admits_dhcp(rule) for rule in rules)


def _admits_dhcp(rule: Mapping[str, Json]) -> bool:
    if (rule["type"], rule["action"]) != ("in", "ACCEPT") or rule.get("source"):  # a client has no address yet
        return False
    if "macro" in rule:
        return bool(rule["macro"] == "DHCPfwd")
    spans = filters.spans(str(rule.get("dport", "0:65535")), ":")
    return rule.get("proto", "udp") in ("udp", "17") and any(first <= 67 <= last for first, last in spans)


def enable(provider: GuestProvider, admin: list[str]) -> None:
    """The hosts go on admitting everything, and the `management` ipset too should that change. None of it is undone."""
    api = provider.api
    if not _has_ipset(api, "management"):
        api.call("POST", IPSETS, name="management")
    present = [entry["cidr"] for entry in api.get(MANAGEMENT)]
    for entry in dict.fromkeys(entry for cidr in admin for entry in ipset_entries(cidr)):
        if entry not in present:
            api.call("POST", MANAGEMENT, cidr=entry, comment=_comment(provider))
    api.call("PUT", OPTIONS, enable=1, policy_in=None if "policy_in" in api.get(OPTIONS) else "ACCEPT")


def was_enabled_by(provider: GuestProvider) -> bool:
    entries = provider.api.get(MANAGEMENT) if _has_ipset(provider.api, "management") else []
    return any(entry.get("comment") == _comment(provider) for entry in entries)


def _comment(provider: GuestProvider) -> str:
    return f"administrators of {provider.marker.owner}"


def _has_ipset(api: Proxmox, name: str) -> bool:
    return name in [ipset["name"] for ipset in api.get(IPSETS)]
