"""Reservations in OPNsense's dnsmasq. Each sets a tag, and the cluster's options and boot files go to that tag."""

from __future__ import annotations

from collections.abc import Iterator
from ipaddress import ip_network

from ..._core import dependencies
from ..._core.addresses import family, of_family, within
from ..._core.changes import AnyItem, Changes, UntypedItem
from ..._core.dependencies import Dependency
from .._router import records, reservations
from .._router.records import full_name
from .._router.reservations import DAY, Lease
from .api import Fields, values_in
from .dhcp_server import DhcpServer, mac_in
from .dnsmasq import HOSTS, Dnsmasq, aliases_of, is_reservation
from .dnsmasq_options import OPTION, Options
from .provider import OpnSense
from .rows import Row

KIND = "dnsmasq reservation"
ROUTER_OPTION = "3"
RESERVATIONS = HOSTS._replace(unique="ip")
COMPARED = ("ip", "hwaddr", "host", "domain", "client_id", "lease_time", "ignore", "set_tag")


class DnsmasqDhcp(Dnsmasq, DhcpServer):
    title, serving_fix = "dnsmasq", "add a DHCP range in that network, on an interface that dnsmasq listens on"

    def __init__(self, router: OpnSense) -> None:
        super().__init__(router)
        self.ranges = [
            row for row in self.tables["dhcp_ranges"] if family(row["start_addr"]) == 4 and self._listens(row)
        ]
        self.is_on = self.is_enabled and bool(self.ranges)
        self.hosts = [row for row in self.tables["hosts"] if is_reservation(row)]
        self.leases = [lease for row in self.hosts for lease in self._leases_in(row)]
        self.options = Options(self, self.params)

    def _listens(self, dhcp_range: Fields) -> bool:
        chosen, excluded = (values_in(self.settings.get(key, "")) for key in ("interface", "dhcp.no_interface"))
        name = dhcp_range["interface"]
        return not name or (name not in excluded and (not chosen or name in chosen))

    def _leases_in(self, row: Fields) -> Iterator[Lease]:
        """One without IPv4 still claims its MAC, since dnsmasq uses one entry for each machine."""
        address = next(iter(of_family(values_in(row["ip"]), 4)), "")
        for mac in values_in(row["hwaddr"]) or [""]:
            yield Lease(mac_in(mac), address, row["descr"], row)

    def _item(self, row: Row) -> AnyItem:
        value = {key: row.fields[key] for key in COMPARED} | {"set_tag": self.options.names_of(row.fields["set_tag"])}
        return UntypedItem(KIND, mac_in(row.fields["hwaddr"]), value, row)

    def current_items(self) -> Iterator[AnyItem]:
        yield from self.reminders()
        yield from self.options.current_items()
        for row in self.hosts:
            if self.router.note_in(row["descr"]) is not None:
                yield self._item(Row(RESERVATIONS, row, row["uuid"]))

    def dependencies(self, item: AnyItem) -> Iterator[Dependency]:
        if item.kind == KIND:
            fields = item.handle.fields
            name = self.router.node_in(fields["descr"])
            yield from dependencies.of_reservation(name, mac_in(fields["hwaddr"]), values_in(fields["ip"]))
        elif item.kind == OPTION and item.value and item.handle.fields["option"] == ROUTER_OPTION:
            yield Dependency(dependencies.GATEWAY, dependencies.ALL_NODES, item.handle.fields["value"])

    def _ranges_in(self, cidr: str) -> list[Fields]:
        return [row for row in self.ranges if within(row["start_addr"], cidr)]

    def serves(self, address: str) -> bool:
        """A range has no network of its own, so the description's says which is the node's."""
        return any(self._ranges_in(each["cidr"]) for each in self.params["subnets"] if within(address, each["cidr"]))

    def pools(self) -> Iterator[tuple[str, str]]:
        return ((row["start_addr"], row["end_addr"]) for row in self.ranges if row["end_addr"])

    def desired_items(self, nodes: list[tuple[str, str, str]]) -> Iterator[AnyItem]:
        self.require_recent()
        router = self.router
        subnets = {address: reservations.subnet_for(router, address) for __, __, address in nodes}
        for cidr, subnet in {subnet["cidr"]: subnet for subnet in subnets.values()}.items():
            self._require_same_mask(cidr)
            yield from self.options.desired_items(subnet, self._ranges_in(cidr))
        for name, mac, address in nodes:
            host, domain = self.name_parts(name)
            fields = {
                "ip": address,
                "hwaddr": mac,
                "host": host,
                "domain": domain,
                "client_id": "*",  # by MAC alone: a node's identifier changes as it installs
                "lease_time": str(DAY),  # no longer, since the API cannot release a lease
                "ignore": "0",
                "set_tag": self.options.id_of(subnets[address]["cidr"]),
                "descr": router.marker_for(name, name),
            }
            yield self._item(Row(RESERVATIONS, fields))
        self._require_free_names(nodes)
        self._require_working_twins()
        self._report_leases(nodes)

    def review(self, changes: Changes) -> None:
        rows = [change.found for change in changes.of(KIND, "delete")]
        records.require_no_alias_lost(self.router, (name for row in rows for name in aliases_of(row.fields)))

    def _require_same_mask(self, cidr: str) -> None:
        mask = str(ip_network(cidr, strict=False).netmask)
        for row in self._ranges_in(cidr):
            if row.get("subnet_mask") and row["subnet_mask"] != mask:
                message = f"the router's range from {row['start_addr']} has the mask {row['subnet_mask']}"
                self.router.fault("subnet", cidr, message, "correct one of the two")

    def _require_free_names(self, nodes: list[tuple[str, str, str]]) -> None:
        """A reservation is a DNS record too, under its full name and its short one."""
        theirs: dict[str, list[str]] = {}
        for row in self.tables["hosts"]:
            if not self.marker.owns(row["descr"]):
                for name in (full_name(row["host"], row["domain"]), *aliases_of(row)):
                    theirs.setdefault(name, []).extend(of_family(values_in(row["ip"]), 4))
        for node, __, address in nodes:
            host, domain = self.name_parts(node)
            for name in (full_name(host, domain), full_name(host, "")):
                if others := [other for other in theirs.get(name, ()) if other != address]:
                    message = f"someone else's host in dnsmasq gives the name {name} to {others[0]}"
                    self.router.fault("conflict", node, message, "remove that host, or rename the node")

    def _require_working_twins(self) -> None:
        """Someone else's row may look like the reservation that a node needs, and not be one."""
        nodes = {entry["mac"]: entry["name"] for entry in self.params["reservations"] if entry["mac"]}
        for lease in self.leases:
            row = lease.entry
            is_skipped = ":" not in row["hwaddr"]
            if lease.mac in nodes and not self.marker.owns(lease.description) and (is_skipped or row["ignore"] == "1"):
                why = "has a MAC without colons, which dnsmasq is not given" if is_skipped else "is set to be ignored"
                self.router.fault("conflict", nodes[lease.mac], f"someone else's host for it {why}", "remove that host")

    def _report_leases(self, nodes: list[tuple[str, str, str]]) -> None:
        holders = {row["address"]: mac_in(row["hwaddr"]) for row in self.api.search("/dnsmasq/leases/{}")}
        names = {mac: name for name, mac, __ in nodes}
        for name, mac, address in nodes:
            if (holder := holders.get(address, mac)) != mac:
                holder = names.get(holder, holder)
                message = f"{address} is still leased to {holder}, and the node gets another until that ends"
                self.router.warn("lease", name, message, "have that machine renew or release it, or wait")
