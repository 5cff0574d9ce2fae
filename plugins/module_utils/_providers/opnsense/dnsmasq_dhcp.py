"""Reservations in OPNsense's dnsmasq. Each sets a tag, and the cluster's options and boot files go to that tag."""

from __future__ import annotations

from collections.abc import Iterator
from ipaddress import ip_network

from ..._core import dependencies
from ..._core.addresses import family, of_family, within
from ..._core.changes import AnyItem, Changes
from ..._core.checks import opnsense
from ..._core.dependencies import Dependency
from ..._dhcp.policy import AddressPool, ExistingReservation
from .._router import records, reservations
from .._router.records import full_name
from .._router.reservations import DAY, NodeReservation
from .api import Fields, values_in
from .dhcp_server import OpnSenseDhcpServer, mac_in
from .dnsmasq import HOSTS, OpnSenseDnsmasq, aliases_of, is_reservation
from .dnsmasq_options import ROUTER, DnsmasqOptionRows, OpnSenseDhcpOption
from .provider import OpnSenseProvider
from .rows import OpnSenseRow, RowItem

RESERVATIONS = HOSTS._replace(unique="ip")
COMPARED_FIELDS = ("ip", "hwaddr", "host", "domain", "client_id", "lease_time", "ignore", "set_tag")


class OpnSenseDnsmasqReservation(RowItem[Fields]):
    """A row of the hosts table that has a MAC, which is the item's name."""

    kind = "dnsmasq reservation"


class OpnSenseDnsmasqDhcp(OpnSenseDnsmasq, OpnSenseDhcpServer):
    address_not_served = opnsense.ADDRESS_NOT_SERVED_BY_DNSMASQ

    def __init__(self, router: OpnSenseProvider) -> None:
        super().__init__(router)
        self.ranges = [row for row in self.tables["dhcp_ranges"] if self._is_served(row)]
        self.is_on = self.is_enabled and bool(self.ranges)
        self.rows = [row for row in self.tables["hosts"] if is_reservation(row)]
        self.reservations = []
        for row in self.rows:
            self.reservations += self._reservations_in(row)
        self.options = DnsmasqOptionRows(self, self.params)

    def _is_served(self, dhcp_range: Fields) -> bool:
        """Return True for an IPv4 range on an interface where dnsmasq serves DHCP."""
        if family(dhcp_range["start_addr"]) != 4:
            return False
        interface = dhcp_range["interface"]
        if not interface:
            return True
        chosen = values_in(self.settings.get("interface", ""))
        excluded = values_in(self.settings.get("dhcp.no_interface", ""))
        return interface not in excluded and (not chosen or interface in chosen)

    def _reservations_in(self, row: Fields) -> Iterator[ExistingReservation]:
        """Yield one for each MAC, even without an IPv4 address, since dnsmasq uses only one row for a machine."""
        address = next(iter(of_family(values_in(row["ip"]), 4)), "")
        for mac in values_in(row["hwaddr"]) or [""]:
            yield ExistingReservation(mac_in(mac), address, self.router.url, row["descr"])

    def _item(self, row: OpnSenseRow) -> OpnSenseDnsmasqReservation:
        value = {key: row.fields[key] for key in COMPARED_FIELDS}
        value["set_tag"] = self.options.tag_names(row.fields["set_tag"])
        return OpnSenseDnsmasqReservation(mac_in(row.fields["hwaddr"]), value, row)

    def current_items(self) -> Iterator[AnyItem]:
        yield from self.leftover_flags()
        yield from self.options.current_items()
        for row in self.rows:
            if self.router.note_in(row["descr"]) is not None:
                yield self._item(OpnSenseRow(RESERVATIONS, row, row["uuid"]))

    def dependencies(self, item: AnyItem) -> Iterator[Dependency]:
        if isinstance(item, OpnSenseDnsmasqReservation):
            fields = item.row.fields
            name = self.router.node_in(fields["descr"])
            yield from dependencies.of_reservation(name, mac_in(fields["hwaddr"]), values_in(fields["ip"]))
        elif isinstance(item, OpnSenseDhcpOption) and item.value and item.row.fields["option"] == ROUTER:
            yield Dependency(dependencies.GATEWAY, dependencies.ALL_NODES, item.row.fields["value"])

    def _ranges_in(self, cidr: str) -> list[Fields]:
        return [row for row in self.ranges if within(row["start_addr"], cidr)]

    def serves(self, address: str) -> bool:
        # A range does not name its network, so the description's subnets say which ranges are near the address.
        cidrs = [subnet["cidr"] for subnet in self.params["subnets"] if within(address, subnet["cidr"])]
        return any(self._ranges_in(cidr) for cidr in cidrs)

    def pools(self) -> Iterator[AddressPool]:
        return (AddressPool(row["start_addr"], row["end_addr"]) for row in self.ranges if row["end_addr"])

    def desired_items(self, nodes: list[NodeReservation]) -> Iterator[AnyItem]:
        self.require_recent_release()
        subnet_of = {node: reservations.subnet_for(self.params["subnets"], node.address) for node in nodes}
        used_subnets = {subnet["cidr"]: subnet for subnet in subnet_of.values()}
        for cidr, subnet in used_subnets.items():
            self._require_same_mask(cidr)
            yield from self.options.desired_items(subnet, self._ranges_in(cidr))
        for node in nodes:
            yield self._item(self._row_for(node, subnet_of[node]["cidr"]))
        self._require_free_names(nodes)
        self._require_unmanaged_rows_work()
        self._report_leases(nodes)

    def _row_for(self, node: NodeReservation, cidr: str) -> OpnSenseRow:
        host, domain = self.host_and_domain(node.name)
        fields = {
            "ip": node.address,
            "hwaddr": node.mac,
            "host": host,
            "domain": domain,
            "client_id": "*",  # match by MAC alone, since a node's identifier changes as it installs
            "lease_time": str(DAY),  # not longer, since the API cannot release a lease
            "ignore": "0",
            "set_tag": self.options.tag_id(cidr),
            "descr": self.router.marker_for(node.name, node.name),
        }
        return OpnSenseRow(RESERVATIONS, fields)

    def review(self, changes: Changes) -> None:
        aliases = []
        for change in changes.of(OpnSenseDnsmasqReservation, "delete"):
            aliases += aliases_of(change.existing.row.fields)
        records.require_no_alias_lost(self.router, aliases)

    def _require_same_mask(self, cidr: str) -> None:
        mask = str(ip_network(cidr, strict=False).netmask)
        for row in self._ranges_in(cidr):
            if row.get("subnet_mask") and row["subnet_mask"] != mask:
                self.router.report(
                    opnsense.RANGE_HAS_OTHER_MASK.about(cidr, start=row["start_addr"], mask=row["subnet_mask"])
                )

    def _require_free_names(self, nodes: list[NodeReservation]) -> None:
        """Report unmanaged hosts with a node's name. A reservation is a DNS record too, by its full and short name."""
        unmanaged_addresses: dict[str, list[str]] = {}
        for row in self.tables["hosts"]:
            if not self.marker.owns(row["descr"]):
                for name in (full_name(row["host"], row["domain"]), *aliases_of(row)):
                    unmanaged_addresses.setdefault(name, []).extend(of_family(values_in(row["ip"]), 4))
        for node in nodes:
            host, domain = self.host_and_domain(node.name)
            for name in (full_name(host, domain), full_name(host, "")):
                others = [address for address in unmanaged_addresses.get(name, ()) if address != node.address]
                if others:
                    self.router.report(opnsense.NODE_NAME_TAKEN.about(node.name, name=name, address=others[0]))

    def _require_unmanaged_rows_work(self) -> None:
        """Report an unmanaged row that looks like the reservation that a node needs, and that dnsmasq does not use."""
        names_by_mac = {node["mac"]: node["name"] for node in self.params["reservations"] if node["mac"]}
        for row in self.rows:
            macs = [mac_in(mac) for mac in values_in(row["hwaddr"])]
            names = [names_by_mac[mac] for mac in macs if mac in names_by_mac]
            if not names or self.marker.owns(row["descr"]):
                continue
            if ":" not in row["hwaddr"]:
                self.router.report(opnsense.HOST_MAC_WITHOUT_COLONS.about(names))
            elif row["ignore"] == "1":
                self.router.report(opnsense.HOST_IGNORED.about(names))

    def _report_leases(self, nodes: list[NodeReservation]) -> None:
        """Warn of each node whose address is leased to another machine."""
        macs_by_address = {row["address"]: mac_in(row["hwaddr"]) for row in self.api.search("/dnsmasq/leases/{}")}
        names_by_mac = {node.mac: node.name for node in nodes}
        for node in nodes:
            mac = macs_by_address.get(node.address, node.mac)
            if mac != node.mac:
                holder = names_by_mac.get(mac, mac)
                self.router.report(opnsense.ADDRESS_STILL_LEASED.about(node.name, address=node.address, holder=holder))
