"""What the DHCP servers have in common: the request, clashes between clusters, and leases in the way."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator
from ipaddress import ip_address, ip_network
from typing import NamedTuple

from ..._core import dependencies
from ..._core.addresses import between, family
from ..._core.arguments import COMMON, DHCP_SERVER, DhcpServerArguments
from ..._core.changes import AnyItem, Changes, UntypedItem
from ..._core.dependencies import Dependency
from ..._core.findings import FindingError, format_list
from .. import openings, system
from ..daemon import Daemon
from ..entries import DhcpEntry, Reservation
from ..provider import LEASE, HostOptions
from .subnets import subnets_of

SERVER_PORTS = {4: 67, 6: 547}


class DhcpOptions(HostOptions, DhcpServerArguments):
    pass


class ForeignReservation(NamedTuple):
    mac: str  # empty where it names the machine in another way
    address: str  # empty where it has none
    path: str


def _reserved_addresses(tenant: DhcpEntry) -> list[str]:
    return [address for reservation in tenant["reservations"] for address in reservation["addresses"]]


def _reserved_macs(tenant: DhcpEntry) -> set[str]:
    return {reservation["mac"] for reservation in tenant["reservations"]}


def _clashes(ours: DhcpEntry, theirs: DhcpEntry) -> list[str]:
    """What two clusters both claim."""
    same_addresses = set(_reserved_addresses(ours)) & set(_reserved_addresses(theirs))
    clashes = sorted(same_addresses | (_reserved_macs(ours) & _reserved_macs(theirs)))
    for with_pool, other in ((ours, theirs), (theirs, ours)):
        if with_pool["pool"]:
            clashes += [address for address in _reserved_addresses(other) if between(address, *with_pool["pool"])]
    for cidr, pool in subnets_of([ours]).items():
        for their_cidr, their_pool in subnets_of([theirs]).items():
            overlap = family(cidr) == family(their_cidr) and ip_network(cidr).overlaps(ip_network(their_cidr))
            pools_differ = pool and their_pool and pool != their_pool
            if overlap and (cidr != their_cidr or pools_differ):
                clashes.append(f"the subnet or pool {their_cidr}")
    return clashes


class DhcpServer(Daemon[DhcpEntry]):
    params: DhcpOptions
    section = "dhcp"
    arguments = {**COMMON, **DHCP_SERVER}
    families: tuple[int, ...] = (4, 6)

    def leases(self) -> Iterable[tuple[str, str]]:
        """Each lease's address and MAC. A remark after a comma makes it stale even for that MAC."""
        return ()

    def lease_files(self) -> Iterable[str]:
        """They have a line for each lease, in which its address is a field."""
        return ()

    def request(self) -> DhcpEntry:
        params = self.params
        subnets = [subnet for subnet in params["subnets"] if family(subnet["cidr"]) in self.families]
        if len(subnets) < len(params["subnets"]):
            self.warn("ipv6", self.host, f"{self.tool} serves IPv4 only here", "use dnsmasq or kea for DHCPv6")
        networks = [subnet["cidr"] for subnet in subnets]
        if params["interface"] is None:
            own = self.addresses_on(networks)
        else:
            own = {address: name for address, name in self.addresses.items() if name == params["interface"]}
        if not own:
            message = f"it has no address on {params['interface'] or format_list(networks)}"
            fix = "give it one, or set `dhcp.interface` if a relay forwards to it"
            raise self.refusal("interface", self.host, message, fix)
        ports = [f"{SERVER_PORTS[version]}/udp" for version in sorted(set(map(family, networks)))]
        entry: DhcpEntry = {
            "cluster": self.cluster,
            "section": self.section,
            "roles": self.params["roles"],
            "subnets": subnets,
            "interfaces": sorted(set(own.values())),
            "reservations": list(self._reservations(networks)),
            "nameservers": params["nameservers"],
            "search": params["search"],
            "ntp": params["ntp"],
            "mtu": params["mtu"],
            "pool": params["pool"],
            "next_server": params["next_server"],
            "boot_file": params["boot_file"],
            "openings": openings.needed(ports, [str(address.network) for address in own]),
        }
        if by_firmware := {name: file for name, file in (params["boot_files"] or {}).items() if file}:
            entry["boot_files"] = by_firmware
            if params["boot_file"]:
                raise FindingError("input.value", "boot_file", "`boot_files` is set too", "remove one of the two")
        return entry

    def _reservations(self, networks: list[str]) -> Iterator[Reservation]:
        """An unknown MAC never removes a reservation: the stored one stays, unless another machine now has it."""
        stored = self.ledger.entry["reservations"] if self.ledger.entry else []
        stored_macs = {reservation["name"]: reservation["mac"] for reservation in stored}
        stated_macs = {wanted["mac"] for wanted in self.params["reservations"]}
        ranges = [ip_network(cidr) for cidr in networks]
        for wanted in self.params["reservations"]:
            mac = wanted["mac"]
            if not mac and stored_macs.get(wanted["name"]) not in stated_macs:
                mac = stored_macs.get(wanted["name"])
            addresses = [ip for ip in wanted["addresses"] if any(ip_address(ip) in cidr for cidr in ranges)]
            if mac and addresses:
                yield {"name": wanted["name"], "mac": mac.lower(), "addresses": addresses}

    def leave_to_others(self, entry: DhcpEntry, foreign: Iterable[ForeignReservation]) -> DhcpEntry:
        """Drop reservations that someone else makes too, and refuse clashes."""
        by_mac_or_address: dict[str, list[ForeignReservation]] = {}
        for theirs in foreign:
            for key in filter(None, (theirs.mac, theirs.address)):
                by_mac_or_address.setdefault(key, []).append(theirs)
        kept: list[Reservation] = []
        for ours in entry["reservations"]:
            claims = (ours["mac"], *ours["addresses"])
            overlapping = [theirs for claim in claims for theirs in by_mac_or_address.get(claim, ())]
            for mac, address, path in overlapping:
                if mac != ours["mac"] or address not in ours["addresses"]:
                    message = f"{path} already reserves {address or 'an address'} for {mac or 'another machine'}"
                    self.fault("conflict", ours["name"], message, "remove that reservation, or change the node")
            if left := [ip for ip in ours["addresses"] if all(ip != theirs.address for theirs in overlapping)]:
                kept.append({**ours, "addresses": left})
        return {**entry, "reservations": kept}

    def current_items(self) -> Iterator[AnyItem]:
        yield from super().current_items()
        if not self.entry:
            return
        # A stale lease also defeats a reservation that we leave to the site.
        wanted = self._reservations([subnet["cidr"] for subnet in self.entry["subnets"]])
        reserved = {ip: host["mac"] for host in wanted for ip in host["addresses"]}
        our_macs = set(reserved.values())
        if self.ledger.entry:
            our_macs |= _reserved_macs(self.ledger.entry)
        for address, mac in self.leases():
            if address not in reserved or reserved[address] == mac:
                continue
            holder = mac.partition(",")[0]
            if holder not in our_macs and system.answers_as(address, holder):
                message = f"{holder} holds a lease on it and is still using it"
                self.fault("conflict", address, message, "move or stop that machine, or choose another address")
            yield UntypedItem(LEASE, address, mac)

    def review(self, changes: Changes) -> None:
        if self.entry and changes:
            for other in self.other_tenants:
                if clashes := _clashes(self.entry, other):
                    message = f"the cluster {other['cluster']} on this host already has {format_list(clashes)}"
                    self.conflict_with(other["cluster"], message, "give each cluster its own addresses and MACs")
            addresses = [str(own.ip) for own, name in self.addresses.items() if name in self.entry["interfaces"]]
            for version in {family(subnet["cidr"]) for subnet in self.entry["subnets"]}:
                self.require_free("udp", SERVER_PORTS[version], addresses, self.entry["interfaces"])
        super().review(changes)

    def listening(self) -> Iterable[tuple[str, int]]:
        return {("udp", SERVER_PORTS[family(cidr)]) for cidr in subnets_of(self.tenants)}

    def dependencies_in(self, entry: DhcpEntry) -> Iterator[Dependency]:
        for reservation in entry["reservations"]:
            yield from dependencies.of_reservation(reservation["name"], reservation["mac"], reservation["addresses"])
        for subnet in entry["subnets"]:
            if subnet["gateway"]:
                yield Dependency(dependencies.GATEWAY, subnet["cidr"], subnet["gateway"])

    def while_stopped(self, changes: Changes) -> list[str]:
        """Removes the lines of the stale leases."""
        addresses = [re.escape(change.item.name) for change in changes.of(LEASE)]
        paths = [path for path in self.lease_files() if os.path.exists(path)]
        return ["sed", "-Ei", f"/(^| )({'|'.join(addresses)})[ ,]/d", *paths] if addresses else []
