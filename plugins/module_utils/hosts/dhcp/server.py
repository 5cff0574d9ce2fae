"""What the DHCP servers have in common: the request, clashes between clusters, and leases in the way."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from ipaddress import ip_address, ip_network

from ... import system
from ...addresses import between, family
from ...arguments import COMMON, DHCP
from ...changes import Changes, Item
from ...findings import listed
from .. import openings
from ..daemon import Daemon
from ..ledger import Entry
from ..subnets import subnets_of

LEASE = "stale lease"
SERVER_PORTS = {4: 67, 6: 547}


class DhcpServer(Daemon):
    section = "dhcp"
    arguments = {**COMMON, **DHCP}
    families: tuple[int, ...] = (4, 6)

    def leases(self) -> Iterable[tuple[str, str]]:
        """Each lease's address and MAC."""
        return ()

    def release(self, addresses: set[str]) -> None:
        """Remove these leases. The daemon is stopped."""

    @property
    def dhcp_tenants(self) -> list[Entry]:
        return [tenant for tenant in self.tenants if tenant["section"] == "dhcp"]

    def request(self) -> Entry:
        params = self.params
        subnets = [subnet for subnet in params["subnets"] if family(subnet["cidr"]) in self.families]
        if len(subnets) < len(params["subnets"]):
            self.warn("ipv6", self.host, f"{self.tool} serves IPv4 only here", "use dnsmasq or kea for DHCPv6")
        networks = [subnet["cidr"] for subnet in subnets]
        own = system.addresses_on(None if params["interface"] else networks)
        own = {address: name for address, name in own.items() if params["interface"] in (None, name)}
        if not own:
            message = f"it has no address on {params['interface'] or listed(networks)}"
            raise self.refusal(
                "interface", self.host, message, "give it one, or set `dhcp.interface` if a relay forwards to it"
            )
        ports = [f"{SERVER_PORTS[version]}/udp" for version in sorted(set(map(family, networks)))]
        options = ("nameservers", "search", "ntp", "mtu", "pool", "next_server", "boot_file")
        return {
            **{key: params[key] for key in options},
            "subnets": subnets,
            "interfaces": sorted(set(own.values())),
            "reservations": list(self._reservations(networks)),
            "openings": openings.needed(ports, [str(address.network) for address in own]),
        }

    def _reservations(self, networks: list[str]) -> Iterator[Entry]:
        """An unknown MAC never removes a reservation."""
        before = {entry["name"]: entry["mac"] for entry in (self.ledger.entry or {}).get("reservations", ())}
        stated, ranges = {entry["mac"] for entry in self.params["reservations"]}, list(map(ip_network, networks))
        for entry in self.params["reservations"]:
            mac = entry["mac"] or (None if before.get(entry["name"]) in stated else before.get(entry["name"]))
            addresses = [ip for ip in entry["addresses"] if any(ip_address(ip) in cidr for cidr in ranges)]
            if mac and addresses:
                yield {"name": entry["name"], "mac": mac.lower(), "addresses": addresses}

    def leave_to_others(self, entry: Entry, foreign: Iterable[tuple[str, str, str]]) -> Entry:
        """Drop reservations that someone else makes too, and refuse clashes. `foreign` gives MAC, address and file."""
        holders = {key: (mac, address, path) for mac, address, path in foreign for key in (mac, address) if key}
        kept = []
        for ours in entry["reservations"]:
            met = [holders[key] for key in (ours["mac"], *ours["addresses"]) if key in holders]
            for mac, address, path in met:
                if mac != ours["mac"] or address not in ours["addresses"]:
                    message = f"{path} already reserves {address or 'an address'} for {mac or 'another machine'}"
                    self.fault("conflict", ours["name"], message, "remove that reservation, or change the node")
            if not met:
                kept.append(ours)
        return {**entry, "reservations": kept}

    def observe(self) -> Iterator[Item]:
        yield from super().observe()
        if not self.entry:
            return
        reserved = {ip: entry["mac"] for entry in self.entry["reservations"] for ip in entry["addresses"]}
        known = {
            entry["mac"] for tenant in (self.entry, self.ledger.entry) if tenant for entry in tenant["reservations"]
        }
        for address, mac in self.leases():
            if reserved.get(address, mac) == mac:
                continue
            if mac not in known and system.answers_as(address, mac):
                message = f"{mac} holds a lease on it and is still using it"
                self.fault("conflict", address, message, "move or stop that machine, or choose another address")
            yield Item(LEASE, address, mac)

    def review(self, changes: Changes) -> None:
        if self.entry and changes:
            for other in (tenant for tenant in self.dhcp_tenants if tenant is not self.entry):
                self._require_room_beside(self.entry, other)
            addresses = [str(own.ip) for own, name in system.addresses_on().items() if name in self.entry["interfaces"]]
            for version in {family(subnet["cidr"]) for subnet in self.entry["subnets"]}:
                self.require_free("udp", SERVER_PORTS[version], addresses, self.entry["interfaces"])
        super().review(changes)

    def _require_room_beside(self, ours: Entry, other: Entry) -> None:
        def claims(tenant: Entry) -> set[str]:
            return {claim for entry in tenant["reservations"] for claim in (entry["mac"], *entry["addresses"])}

        def addresses(tenant: Entry) -> list[str]:
            return [ip for entry in tenant["reservations"] for ip in entry["addresses"]]

        clashes = sorted(claims(ours) & claims(other))
        for first, second in ((ours, other), (other, ours)):
            clashes += [ip for ip in addresses(second) if first["pool"] and between(ip, *first["pool"])]
        for cidr, pool in subnets_of([ours]).items():
            for other_cidr, other_pool in subnets_of([other]).items():
                overlap = family(cidr) == family(other_cidr) and ip_network(cidr).overlaps(ip_network(other_cidr))
                if overlap and (cidr != other_cidr or (pool and other_pool and pool != other_pool)):
                    clashes.append(f"the subnet or pool {other_cidr}")
        if clashes:
            message = f"the cluster {other['cluster']} on this host already has {listed(clashes)}"
            self.fault("conflict", self.host, message, "give each cluster its own addresses and MACs")

    def listening(self) -> Iterable[tuple[str, int]]:
        return {("udp", SERVER_PORTS[family(cidr)]) for cidr in subnets_of(self.dhcp_tenants)}

    def needs_stop(self, changes: Changes) -> bool:
        return bool(changes.of(LEASE))

    def while_stopped(self, changes: Changes) -> None:
        self.release({change.item.name for change in changes.of(LEASE)})
