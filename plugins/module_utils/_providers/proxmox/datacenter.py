"""Reads and turns on the datacenter's firewall. That also filters the hosts, and activates every guest's own rules."""

from __future__ import annotations

from collections.abc import Iterator
from ipaddress import ip_network

from ..._core import filters, sockets
from ..._core.addresses import within
from ..._core.checks import proxmox_firewall
from ..._core.findings import Finding
from ..._core.ownership import OwnershipMarker
from . import hosts
from .client import ProxmoxClient, ProxmoxPrivilege
from .guests import ProxmoxGuests
from .nat_bridges import FilteredNic, check_nat_survives
from .rule_lists import DATACENTER_RULES, enabled_rules, host_rules, vnet_firewalls
from .rules import ApiRule

OPTIONS = "/cluster/firewall/options"
IPSETS = "/cluster/firewall/ipset"
MANAGEMENT_IPSET = f"{IPSETS}/management"
POLICIES = ("policy_in", "policy_out", "policy_forward")
HOST_BRIDGES = "/sdn/zones/localnetwork"
DHCP_PORT = 67


def ipset_entries(cidr: str) -> list[str]:
    """Return a CIDR as Proxmox stores it in an ipset, which cannot hold /0 and so gets its two halves."""
    network = ip_network(cidr, strict=False)
    parts = network.subnets() if network.prefixlen == 0 else [network]
    return [str(part.network_address if part.num_addresses == 1 else part) for part in parts]


def is_on(api: ProxmoxClient) -> bool:
    return str(api.get(OPTIONS).get("enable", 0)) != "0"


def _is_host_firewall_enabled(api: ProxmoxClient, host: str) -> bool:
    """Return True if a host is filtered whenever the datacenter's firewall is on."""
    return str(api.get(f"/nodes/{host}/firewall/options").get("enable", 1)) != "0"


def _has_ipset(api: ProxmoxClient, name: str) -> bool:
    return any(ipset["name"] == name for ipset in api.get(IPSETS))


# Whether it is safe to turn on.


def check_safe_to_enable(guests: ProxmoxGuests, admin: list[str], force: bool) -> Iterator[Finding]:
    """Yield a finding for everyone whose traffic the datacenter's firewall would start to drop."""
    api = guests.api
    yield from _check_controller_is_admin(api, admin)
    api.require_privileges([ProxmoxPrivilege("VM.Audit", "/vms")])  # or others' guests are not listed
    filtered_hosts = [host for host in hosts.online(api) if _is_host_firewall_enabled(api, host)]
    for policy in POLICIES:
        value = api.get(OPTIONS).get(policy, "ACCEPT")
        if filtered_hosts and value != "ACCEPT":
            yield proxmox_firewall.POLICY_CUTS_OFF_HOSTS.about(filtered_hosts, policy=policy, value=value)
    for finding in _check_inactive_rules(guests, filtered_hosts):
        # With `force` the run goes ahead, so it must announce what it closes.
        yield proxmox_firewall.ACTIVATES_EXISTING_RULES.about(finding.subjects) if force else finding
    if not api.has_privilege("SDN.Use", HOST_BRIDGES):
        api.require_privileges([ProxmoxPrivilege("SDN.Audit", HOST_BRIDGES)])  # or the hosts' bridges are not listed
    yield from check_nat_survives(api, _filtered_nics(guests), force)


def _check_controller_is_admin(api: ProxmoxClient, admin: list[str]) -> Iterator[Finding]:
    with sockets.datagram_socket(api.host, api.port) as route:  # this sends nothing
        address = route.getsockname()[0]
    # Behind NAT the controller cannot know how Proxmox sees it. The admin ranges are the user's word on that.
    if not any(within(address, cidr) for cidr in admin):
        yield proxmox_firewall.LOCKS_OUT_CONTROLLER.about("networks.admin", address=address)


def _check_inactive_rules(guests: ProxmoxGuests, filtered_hosts: list[str]) -> Iterator[Finding]:
    """Yield an error for each of others' rule lists that does nothing now, and would start to drop traffic."""
    api = guests.api
    offline = hosts.offline(api)
    if offline:
        yield proxmox_firewall.WOULD_ACTIVATE_UNREAD_RULES.about(offline)
    ours = {node_vm.vm for node_vm in guests.node_vms}
    others = [vm for vm in guests.by_id.values() if vm not in ours]
    api.prefetch(vm.options_path for vm in others)
    enabled = [vm for vm in others if vm.read("options.enable") == "1"]
    if enabled:
        yield proxmox_firewall.WOULD_FILTER_OTHER_GUESTS.about(enabled)
    for host in filtered_hosts:
        if _drops_traffic(api, host_rules(host)):
            yield proxmox_firewall.WOULD_ACTIVATE_RULES.about(host, kind="host")
    if filtered_hosts and _drops_traffic(api, DATACENTER_RULES):
        yield proxmox_firewall.WOULD_ACTIVATE_RULES.about(api.endpoint, kind="datacenter")
    for vnet, path in vnet_firewalls(api).items():
        if str(api.get(f"{path}/options").get("enable")) == "1":
            yield proxmox_firewall.WOULD_ACTIVATE_RULES.about(vnet, kind="vnet")
    if _has_ipset(api, "blacklist") and api.get(f"{IPSETS}/blacklist"):
        yield proxmox_firewall.WOULD_ACTIVATE_RULES.about("blacklist", kind="ipset")


def _drops_traffic(api: ProxmoxClient, rule_list: str) -> bool:
    return any(rule["action"] != "ACCEPT" for rule in enabled_rules(api, rule_list))


def _filtered_nics(guests: ProxmoxGuests) -> Iterator[FilteredNic]:
    """Yield every guest's NICs that have `firewall=1`, which the web form sets by default."""
    for vm in guests.read_all():
        for nic in vm.nic_names:
            if "1" in vm.active_and_pending(nic, "firewall"):
                yield from (FilteredNic(vm, bridge) for bridge in vm.active_and_pending(nic, "bridge"))


# DHCP from a host.


def may_drop_dhcp(api: ProxmoxClient, host: str) -> bool:
    """Return True if a host is filtered and no rule allows DHCP. Proxmox adds none for what a host serves to a vnet."""
    if not is_on(api) or api.get(OPTIONS).get("policy_in") == "ACCEPT" or not _is_host_firewall_enabled(api, host):
        return False
    rules = [*enabled_rules(api, host_rules(host)), *enabled_rules(api, DATACENTER_RULES)]
    return not any(map(_allows_dhcp, rules))


def _allows_dhcp(rule: ApiRule) -> bool:
    if (rule["type"], rule["action"]) != ("in", "ACCEPT") or rule.get("source"):  # a client has no IP address yet
        return False
    if "macro" in rule:
        return bool(rule["macro"] == "DHCPfwd")
    ports = filters.port_ranges(str(rule.get("dport", "0:65535")), ":")
    return rule.get("proto", "udp") in ("udp", "17") and any(first <= DHCP_PORT <= last for first, last in ports)


# Turning it on.


def enable(api: ProxmoxClient, marker: OwnershipMarker, admin: list[str]) -> None:
    """Turn the firewall on, and leave the hosts open. A teardown undoes none of this.

    The admin ranges go into the ipset `management`, so that they still get in if someone changes the input policy.
    """
    if not _has_ipset(api, "management"):
        api.call("POST", IPSETS, name="management")
    present = [entry["cidr"] for entry in api.get(MANAGEMENT_IPSET)]
    for entry in dict.fromkeys(entry for cidr in admin for entry in ipset_entries(cidr)):
        if entry not in present:
            api.call("POST", MANAGEMENT_IPSET, cidr=entry, comment=_admin_comment(marker))
    api.call("PUT", OPTIONS, enable=1, policy_in=None if "policy_in" in api.get(OPTIONS) else "ACCEPT")


def was_enabled_by(api: ProxmoxClient, marker: OwnershipMarker) -> bool:
    """Return True if an earlier run for this cluster turned the firewall on."""
    if not _has_ipset(api, "management"):
        return False
    return any(entry.get("comment") == _admin_comment(marker) for entry in api.get(MANAGEMENT_IPSET))


def _admin_comment(marker: OwnershipMarker) -> str:
    return f"administrators of {marker.owner}"
