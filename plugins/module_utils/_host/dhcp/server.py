"""The base class of the DHCP servers on a host: dnsmasq, Kea and ISC dhcpd.

It turns the module's options into the state that `state.py` defines, and applies the DHCP policy to the server's
unmanaged reservations. It also refuses what another cluster on the host has, and releases the leases that would keep a
node from its reserved address. A subclass reads its server's configuration and leases, and renders its files.
"""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator
from ipaddress import ip_address, ip_network
from typing import ClassVar, NamedTuple

from ..._core import dependencies
from ..._core.addresses import between, family
from ..._core.changes import AnyItem, Changes, Item
from ..._core.checks import dhcp, host_dhcp
from ..._core.dependencies import Dependency
from ..._core.findings import FindingError
from ..._dhcp import policy
from ..._dhcp.firmware import boot_files_in_order
from ..._dhcp.options import HostDhcpOptions
from ..._dhcp.policy import ExistingReservation, UnmanagedReservations
from .. import network, openings
from ..daemon import DaemonProvider
from .state import DhcpState, StoredReservation, nodes_by_address, pools_by_subnet

SERVER_PORTS = {4: 67, 6: 547}


class ServerLease(NamedTuple):
    address: str
    mac: str
    is_in_former_subnet: bool = False  # the server then takes it for another machine's, whatever its MAC


class StaleLease(Item[str, None]):
    """A lease that keeps a node from its reserved address, which is the item's name. Nothing ever desires one."""

    kind = "stale lease"


class HostDhcpServer(DaemonProvider[DhcpState]):
    params: HostDhcpOptions
    options_class = HostDhcpOptions
    section = "dhcp"
    housekeeping_kinds = (*DaemonProvider.housekeeping_kinds, StaleLease.kind)
    families: ClassVar[tuple[int, ...]] = (4, 6)

    # What a subclass may implement.

    def leases(self) -> Iterable[ServerLease]:
        """Return the server's active leases, if they can win over a reservation."""
        return ()

    def lease_files(self) -> Iterable[str]:
        """Return the files that have a line for each lease, with its address as a field."""
        return ()

    # The state.

    def desired_state(self) -> DhcpState:
        params = self.params
        subnets = [subnet for subnet in params["subnets"] if family(subnet["cidr"]) in self.families]
        if len(subnets) < len(params["subnets"]):
            self.report(dhcp.IPV4_ONLY.about(self.host))
        cidrs = [subnet["cidr"] for subnet in subnets]
        own_addresses = self._addresses_to_serve_from(cidrs)
        ports = [f"{SERVER_PORTS[version]}/udp" for version in sorted(set(map(family, cidrs)))]
        state: DhcpState = {
            "cluster": self.cluster,
            "section": self.section,
            "roles": params["roles"],
            "subnets": subnets,
            "interfaces": sorted(set(own_addresses.values())),
            "reservations": list(self._wanted_reservations(cidrs)),
            "nameservers": params["nameservers"],
            "search": params["search"],
            "ntp": params["ntp"],
            "mtu": params["mtu"],
            "pool": params["pool"],
            "next_server": params["next_server"],
            "boot_file": params["boot_file"],
            "openings": openings.needed(ports, [str(address.network) for address in own_addresses]),
        }
        boot_files = boot_files_in_order(params["boot_files"])
        if boot_files and params["boot_file"]:
            raise FindingError(host_dhcp.BOTH_BOOT_OPTIONS.about("boot_file"))
        if boot_files:
            state["boot_files"] = boot_files
        return state

    def _addresses_to_serve_from(self, cidrs: list[str]) -> network.Addresses:
        """Return the host's addresses on the interface that the user names, or else those in the nodes' subnets."""
        interface = self.params["interface"]
        if interface is None:
            found = self.addresses_on(cidrs)
            if not found:
                raise FindingError(host_dhcp.NO_ADDRESS_ON_NETWORK.about(self.host, networks=cidrs))
            return found
        found = {address: name for address, name in self.addresses.items() if name == interface}
        if not found:
            raise FindingError(host_dhcp.NO_ADDRESS_ON_INTERFACE.about(self.host, interface=interface))
        return found

    def _wanted_reservations(self, cidrs: list[str]) -> Iterator[StoredReservation]:
        """Yield the reservation of each node that has a known MAC and an address in these subnets."""
        stored = self.stored["reservations"] if self.stored else []
        stored_macs = {node["name"]: node["mac"] for node in stored}
        subnets = [ip_network(cidr) for cidr in cidrs]
        for node in policy.with_stored_macs(self.params["reservations"], stored_macs):
            addresses = [ip for ip in node["addresses"] if any(ip_address(ip) in subnet for subnet in subnets)]
            if node["mac"] and addresses:
                yield StoredReservation(name=node["name"], mac=node["mac"].lower(), addresses=addresses)

    def without_unmanaged(self, state: DhcpState, existing: Iterable[ExistingReservation]) -> DhcpState:
        """Return the state without the reservations that the server has already, and report those that conflict."""
        unmanaged = UnmanagedReservations(self, existing)
        kept = []
        for node in state["reservations"]:
            unmanaged.require_no_conflict(node["name"], node["mac"], node["addresses"])
            addresses = unmanaged.addresses_to_reserve(node["mac"], node["addresses"])
            if addresses:
                kept.append(StoredReservation(name=node["name"], mac=node["mac"], addresses=addresses))
        return {**state, "reservations": kept}

    def dependencies_in(self, state: DhcpState) -> Iterator[Dependency]:
        for node in state["reservations"]:
            yield from dependencies.of_reservation(node["name"], node["mac"], node["addresses"])
        for subnet in state["subnets"]:
            if subnet["gateway"]:
                yield Dependency(dependencies.GATEWAY, subnet["cidr"], subnet["gateway"])

    # Leases.

    def current_live_items(self) -> Iterator[AnyItem]:
        yield from super().current_live_items()
        if self.wanted:
            yield from self._stale_leases(self.wanted)

    def _stale_leases(self, state: DhcpState) -> Iterator[StaleLease]:
        """Yield the leases that other machines have on the nodes' addresses, and report those that are in use."""
        # This includes the nodes that an unmanaged reservation serves, since a stale lease defeats that one too.
        nodes = self._wanted_reservations([subnet["cidr"] for subnet in state["subnets"]])
        macs_by_address = {address: node["mac"] for node in nodes for address in node["addresses"]}
        our_macs = set(macs_by_address.values())
        if self.stored:
            our_macs |= _macs_of(self.stored)
        for lease in self.leases():
            reserved_mac = macs_by_address.get(lease.address)
            if reserved_mac is None or (reserved_mac == lease.mac and not lease.is_in_former_subnet):
                continue
            if lease.mac not in our_macs and network.answers_as(lease.address, lease.mac):
                self.report(host_dhcp.LEASE_IN_USE.about(lease.address, mac=lease.mac))
            yield StaleLease(
                lease.address, f"{lease.mac}, in a former subnet" if lease.is_in_former_subnet else lease.mac
            )

    def command_while_stopped(self, changes: Changes) -> list[str]:
        """Return the command that removes the stale leases from the lease files."""
        addresses = [re.escape(change.item.name) for change in changes.of(StaleLease)]
        if not addresses:
            return []
        paths = [path for path in self.lease_files() if os.path.exists(path)]
        return ["sed", "-Ei", f"/(^| )({'|'.join(addresses)})[ ,]/d", *paths]

    # Other clusters, and other programs.

    def review(self, changes: Changes) -> None:
        state = self.wanted
        if state and changes:
            for other in self.other_states:
                self._require_no_overlap(state, other)
            addresses = [str(own.ip) for own, name in self.addresses.items() if name in state["interfaces"]]
            for version in {family(subnet["cidr"]) for subnet in state["subnets"]}:
                self.require_free("udp", SERVER_PORTS[version], addresses, state["interfaces"])
        super().review(changes)

    def _require_no_overlap(self, state: DhcpState, other: DhcpState) -> None:
        cluster = other["cluster"]
        taken = _claimed_by_both(state, other)
        if taken:
            finding = host_dhcp.RESERVED_BY_OTHER_CLUSTER.about(self.host, cluster=cluster, taken=taken)
            self.report_conflict_with(cluster, finding)
        subnets = _incompatible_subnets(state, other)
        if subnets:
            finding = host_dhcp.SUBNET_OF_OTHER_CLUSTER.about(self.host, cluster=cluster, subnets=subnets)
            self.report_conflict_with(cluster, finding)

    def listening_ports(self) -> Iterable[tuple[str, int]]:
        return {("udp", SERVER_PORTS[family(cidr)]) for cidr in pools_by_subnet(self.section_states)}


def _macs_of(state: DhcpState) -> set[str]:
    return {node["mac"] for node in state["reservations"]}


def _claimed_by_both(state: DhcpState, other: DhcpState) -> list[str]:
    """Return the addresses and MACs that both clusters reserve, and each one's addresses in the other's pool."""
    same_addresses = nodes_by_address(state).keys() & nodes_by_address(other).keys()
    claimed = sorted(same_addresses | (_macs_of(state) & _macs_of(other)))
    for pool, reserved in ((state["pool"], nodes_by_address(other)), (other["pool"], nodes_by_address(state))):
        if pool:
            claimed += [address for address in reserved if between(address, *pool)]
    return claimed


def _incompatible_subnets(state: DhcpState, other: DhcpState) -> list[str]:
    """Return the other cluster's subnets that overlap one of ours, and have another size or another pool."""
    incompatible = []
    for cidr, pool in pools_by_subnet([state]).items():
        for other_cidr, other_pool in pools_by_subnet([other]).items():
            overlaps = family(cidr) == family(other_cidr) and ip_network(cidr).overlaps(ip_network(other_cidr))
            pools_differ = pool and other_pool and pool != other_pool
            if overlaps and (cidr != other_cidr or pools_differ):
                incompatible.append(other_cidr)
    return incompatible
