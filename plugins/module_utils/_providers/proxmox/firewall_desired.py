"""Works out the ipsets, security groups and rules that the Proxmox firewall should have for a cluster."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import cached_property
from ipaddress import ip_network

from ..._core.addresses import ANYWHERE, family
from ..._core.changes import AnyItem
from ..._core.checks import proxmox_firewall
from ..._core.findings import FindingError
from ..._core.options import RuleArgument, VmArgument
from ..._core.protocols import protocol_name
from . import lines
from .datacenter import IPSETS, ipset_entries
from .firewall_current import ProxmoxCurrentFirewall
from .firewall_items import ProxmoxIpset, ProxmoxSecurityGroup, entry_item, ip_filter_path, rule_item
from .guest_filter import ProxmoxGuestFilter
from .guests import Report
from .names import role_object_name
from .options import ProxmoxFirewallOptions
from .rules import ApiRule, api_protocol
from .settings import state_item
from .state import GROUPS
from .vm import ProxmoxVm

LINK_LOCAL = "fe80::/64"  # narrower than the fe80::/10 that Proxmox excludes from each IP filter, so it wins


class ProxmoxDesiredFirewall:
    def __init__(
        self, cluster: str, params: ProxmoxFirewallOptions, current: ProxmoxCurrentFirewall, report: Report
    ) -> None:
        self.cluster = cluster
        self.params = params
        self.current = current
        self.report = report

    # In the datacenter.

    def items_of_role(self, role: str) -> Iterator[AnyItem]:
        """Yield an ipset with a role's IP addresses, and a security group with the traffic that the role accepts."""
        name = role_object_name(self.cluster, role)
        ipset = ProxmoxIpset(name, "", f"{IPSETS}/{name}")
        yield ipset
        for address in self.params["members"][role]:
            yield entry_item(ipset, address)
        yield ProxmoxSecurityGroup(name, "")
        for flow in self.params["rules"]:
            if role in flow["destinations"]:
                for rule in self._rules_of_flow(flow):
                    yield rule_item(name, f"{GROUPS}/{name}", rule)

    def _rules_of_flow(self, flow: RuleArgument) -> Iterator[ApiRule]:
        protocol = protocol_name(flow["protocol"])
        ports = ":".join(map(str, dict.fromkeys(flow["ports"] or ())))
        comment = self.current.marker.with_note(" ".join(flow["reason"].split()))
        for role_or_cidr in flow["sources"]:
            for source, version in self._sources(role_or_cidr, protocol):
                yield {
                    "type": "in",
                    "action": "ACCEPT",
                    "proto": api_protocol(protocol, version),
                    "dport": ports or None,
                    "source": source,
                    "enable": 1,
                    "comment": comment,
                }

    def _sources(self, role_or_cidr: str, protocol: str) -> list[tuple[str, int]]:
        """Return a rule's `source` with each address family that it has, since ICMP needs a rule for each."""
        members = self.params["members"]
        if role_or_cidr not in members:
            return [(str(ip_network(role_or_cidr)), family(role_or_cidr))]
        versions = {family(address) for address in members[role_or_cidr]} or {4}
        sources = [(f"+dc/{role_object_name(self.cluster, role_or_cidr)}", version) for version in sorted(versions)]
        if protocol == "vrrp" and 6 in versions:
            sources.append((LINK_LOCAL, 6))  # VRRP's multicast comes from link-local addresses
        return sources

    # On a guest.

    def items_of_guest(self, node: VmArgument, guest: ProxmoxGuestFilter) -> Iterator[AnyItem]:
        """Yield the rules that attach a node's security groups to its guest, and the entries of its IP filters."""
        if node["role"] is None:
            raise FindingError(proxmox_firewall.ROLE_MISSING.about(node["name"]))
        yield from map(state_item, guest.state_flags())
        roles = {node["role"]}
        if node["name"] in self.params["etcd_nodes"]:
            roles.add("etcd")
        attachments = [
            {"type": "group", "action": role_object_name(self.cluster, role), "iface": guest.nic, "enable": 1}
            for role in sorted(roles)
        ]
        for rule in (*attachments, *guest.rules_for_other_nics()):
            yield rule_item(str(guest.vm), guest.vm.rules_path, {**rule, "comment": str(self.current.marker)})
        yield from self._ip_filters(node, guest)

    def _ip_filters(self, node: VmArgument, guest: ProxmoxGuestFilter) -> Iterator[AnyItem]:
        """With the option `ipfilter`, or an ipset for the NIC, Proxmox drops what comes from any other IP address."""
        vm = guest.vm
        filters_every_nic = vm.read("options.ipfilter") == "1"
        if filters_every_nic or ip_filter_path(vm, guest.nic) in self.current.ip_filters:
            yield from _ip_filter(vm, guest.nic, self._source_addresses(node, vm, guest.nic))
        if filters_every_nic and guest.was_unfiltered:
            for nic in guest.other_filtered_nics:
                if ip_filter_path(vm, nic) not in self.current.unmanaged_ip_filters:
                    yield from _ip_filter(vm, nic, ANYWHERE)

    def _source_addresses(self, node: VmArgument, vm: ProxmoxVm, nic: str) -> list[str]:
        """Return the IP addresses and CIDRs from which a node must be able to send."""
        own = node["addresses"] or [fixed.ip for fixed in vm.addresses(nic)]
        path = ip_filter_path(vm, nic)
        if not own and not (path in self.current.unmanaged_ip_filters and self.current.api.get(path)):
            self.report(proxmox_firewall.ADDRESS_FILTER_NEEDS_ADDRESS.about(node["name"], vm=vm))
        return [*own, *self.params["shared_addresses"], *self._link_local_addresses(node, vm, nic)]

    def _link_local_addresses(self, node: VmArgument, vm: ProxmoxVm, nic: str) -> list[str]:
        """Return the NIC's link-local addresses, which the nftables firewall does not add to an explicit ipset."""
        if self._has_ipv6_vrrp:
            return [LINK_LOCAL]
        macs = {node["mac"]} if node["mac"] and not vm.is_running else vm.macs(nic)
        return [lines.link_local_address(mac) for mac in sorted(macs) if lines.MAC.fullmatch(mac)]

    @cached_property
    def _has_ipv6_vrrp(self) -> bool:
        has_ipv6 = any(family(ip) == 6 for addresses in self.params["members"].values() for ip in addresses)
        return has_ipv6 and any(protocol_name(flow["protocol"]) == "vrrp" for flow in self.params["rules"])


def _ip_filter(vm: ProxmoxVm, nic: str, cidrs: Iterable[str]) -> Iterator[AnyItem]:
    ipset = ProxmoxIpset(f"{vm} ipfilter-{nic}", "", ip_filter_path(vm, nic))
    yield ipset
    for cidr in cidrs:
        for entry in ipset_entries(cidr):
            yield entry_item(ipset, entry)
