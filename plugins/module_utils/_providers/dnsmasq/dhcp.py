"""DHCP reservations in dnsmasq."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from ipaddress import ip_network
from itertools import product

from ..._core.addresses import as_address, as_mac, family, of_family
from ..._core.checks import host_dhcp
from ..._dhcp.policy import ExistingReservation
from ..._host import files
from ..._host.dhcp.server import HostDhcpServer, ServerLease
from ..._host.dhcp.state import DhcpState, pools_by_subnet
from . import dhcp_lines
from .config import FOLDER, SHARED_FILE, options_in, short_name, subnet_tag
from .daemon import DnsmasqProvider


class DnsmasqDhcp(DnsmasqProvider[DhcpState], HostDhcpServer):
    def desired_state(self) -> DhcpState:
        self.require_usable()
        state = self.without_unmanaged(super().desired_state(), self._unmanaged_reservations())
        for cidr, pool in pools_by_subnet([state]).items():
            unmanaged_range = self.unmanaged_range_in(cidr)
            if unmanaged_range and pool:
                self.report(host_dhcp.POOL_IN_UNMANAGED_SUBNET.about(cidr, path=unmanaged_range.path))
            elif not unmanaged_range and family(cidr) == 4:
                self._require_no_naks(cidr)
        nameless = self._macs_whose_name_is_taken(state)
        if nameless:
            state["nameless"] = nameless
        return state

    def _require_no_naks(self, cidr: str) -> None:
        """Refuse to give an authoritative dnsmasq a new network. It cannot be authoritative for only some."""
        authoritative = self.options_named("dhcp-authoritative")
        if not authoritative:
            return
        has_our_range = any(option.fields[0] == f"set:{subnet_tag(cidr)}" for option in options_in(SHARED_FILE))
        check = host_dhcp.DNSMASQ_SENDS_NAKS if has_our_range else host_dhcp.DNSMASQ_WOULD_SEND_NAKS
        subnet = ip_network(cidr)
        self.report(
            check.about(self.host, path=authoritative[0].path, subnet=cidr, network=subnet[0], netmask=subnet.netmask)
        )

    def _macs_whose_name_is_taken(self, state: DhcpState) -> list[str]:
        """Return the MACs of the nodes whose leases get no name, since dnsmasq would take it from another client.

        A node stays nameless once it is, so that it does not get the name when the other client's lease expires.
        """
        stored_nodes = self.stored["reservations"] if self.stored else []
        served_macs, already_nameless = self._served_and_nameless_macs()
        ours = set()
        for node in (*state["reservations"], *stored_nodes):
            ours.update([node["mac"], *node["addresses"]])
        leased_names = {line.name.lower() for line in self.lease_lines() if ours.isdisjoint((line.mac, line.address))}
        reserved_names = self._names_reserved_by_others()
        nameless = []
        for node in state["reservations"]:
            name, mac = short_name(node["name"]), node["mac"]
            if mac in already_nameless or name in leased_names or (mac not in served_macs and name in reserved_names):
                nameless.append(mac)
        return nameless

    def _served_and_nameless_macs(self) -> tuple[set[str], set[str]]:
        """Return the MACs that this cluster has reserved already, and those of them that are nameless."""
        if self.stored:
            return {node["mac"] for node in self.stored["reservations"]}, set(self.stored.get("nameless", ()))
        # The drop-in may have outlived the state, and no description can say which client had a name first.
        hosts = [option.fields for option in options_in(self.drop_in_path) if option.name == "dhcp-host"]
        nameless = {mac for mac, *rest in hosts if f"set:{dhcp_lines.nameless_tag(mac)}" in rest}
        return {fields[0] for fields in hosts}, nameless

    def _names_reserved_by_others(self) -> set[str]:
        names: set[str] = set()
        for fields, __ in self._unmanaged_host_lines():
            names.update(map(short_name, fields))  # any field may be the name
        for other in self.other_states:
            named = [node for node in other["reservations"] if node["mac"] not in other.get("nameless", ())]
            names.update(short_name(node["name"]) for node in named)
        return names

    def _unmanaged_host_lines(self) -> list[tuple[list[str], str]]:
        """Return the fields and the file of each `dhcp-host` that is not ours."""
        lines = [(option.fields, option.path) for option in self.options_named("dhcp-host")]
        for hosts_file in self.options_named("dhcp-hostsfile"):
            lines += [(option.name.split(","), option.path) for option in options_in(hosts_file.fields[0])]
        return lines

    def _unmanaged_reservations(self) -> Iterator[ExistingReservation]:
        for fields, path in self._unmanaged_host_lines():
            spellings = [re.sub("^0?1-", "", field) for field in fields if ":" in field]  # 1 stands for Ethernet
            macs = list(filter(None, map(as_mac, spellings)))
            addresses = list(filter(None, map(as_address, fields)))
            for mac, address in product(macs or [""], addresses or [""]):
                yield ExistingReservation(mac, address, path)

    # The files.

    @property
    def _boot_path(self) -> str:
        """Return a path that dnsmasq reads after the unmanaged files, since the later of two `dhcp-boot` lines wins."""
        return f"{FOLDER}/zz-day0-{self.marker.owner}-boot.conf"

    def file_patterns(self) -> Sequence[str]:
        return (*super().file_patterns(), self._boot_path)

    def drop_in_lines(self, state: DhcpState) -> list[str]:
        return dhcp_lines.options_and_hosts(state)

    def render(self) -> Mapping[str, str]:
        rendered = dict(super().render())
        state = self.wanted
        if state and (state["boot_file"] or "boot_files" in state):
            rendered[self._boot_path] = files.marked(self.marker, dhcp_lines.boot_lines(state))
        return rendered

    # Leases.

    def lease_files(self) -> list[str]:
        return [self.lease_file]

    def leases(self) -> Iterator[ServerLease]:
        ipv6_holders = self._ipv6_holders()
        for line in self.lease_lines():
            if family(line.address) == 4:
                yield ServerLease(line.address, line.mac)
            elif line.address in ipv6_holders:
                yield ServerLease(line.address, ipv6_holders[line.address])

    def _ipv6_holders(self) -> dict[str, str]:
        """Return the MAC for which each IPv6 address was last reserved. A DHCPv6 lease itself names no MAC."""
        if not self.stored:
            return {}
        return {**_macs_by_ipv6_address(self.stored), **self.stored.get("former_macs", {})}

    def interim_state(self, state: DhcpState) -> DhcpState:
        """Add who had the IPv6 addresses that move, so that a run after an interruption still releases those leases."""
        wanted = _macs_by_ipv6_address(state)
        former = {address: mac for address, mac in self._ipv6_holders().items() if wanted.get(address, mac) != mac}
        if former:
            return {**state, "former_macs": former}
        return state


def _macs_by_ipv6_address(state: DhcpState) -> dict[str, str]:
    return {address: node["mac"] for node in state["reservations"] for address in of_family(node["addresses"], 6)}
