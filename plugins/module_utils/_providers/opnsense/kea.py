"""Reservations in OPNsense's Kea."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cached_property
from ipaddress import ip_network

from ..._core.addresses import of_family, within
from ..._core.changes import AnyItem, Changes
from ..._core.checks import opnsense
from ..._core.dependencies import Dependency
from ..._core.ownership import SHARED, owner_in
from ..._core.rest import Json
from ..._dhcp.firmware import boot_files_in_order
from ..._dhcp.policy import AddressPool, ExistingReservation
from .._router import records, reservations
from .._router.api import MissingPrivilegeError
from .._router.reservations import NodeReservation
from .api import Fields, values_in
from .dhcp_server import OpnSenseDhcpServer, mac_in
from .kea_matching import MATCH_CLIENT_ID, SUBNETS, OpnSenseKeaMatching, is_changed_by_us, why_client_ids_stay
from .provider import OpnSenseProvider, UnappliedFlag
from .rows import OpnSenseRow, OpnSenseTable, RowItem, uuid_for
from .unbound import OpnSenseUnbound

RESERVATIONS = OpnSenseTable("kea", "/kea/dhcpv4/{}_reservation", "reservation", unique="ip_address")
DOMAIN = "option_data.domain_name"
# The fields that a subnet has, and in newer releases a reservation too, each with its key in the description.
OPTIONS = {
    "option_data.routers": "networks.gateway",
    "option_data.domain_name_servers": "networks.nameservers",
    "option_data.domain_search": "networks.search",
    "option_data.ntp_servers": "networks.ntp",
    "option_data.boot_file_name": "dhcp.boot_file",
    "option_data.tftp_server_name": "dhcp.next_server",
    "next_server": "dhcp.next_server",
}
COMPARED_FIELDS = ("hostname", DOMAIN, *OPTIONS)
WRITTEN_FIELDS = (*COMPARED_FIELDS, "hw_address", "ip_address", "description")  # and `subnet`
UNAPPLIED_TEXT = SHARED.with_note("kea is not reconfigured yet")
UNUSED_MAC = "02:00:00:00:da:70"


class OpnSenseKeaReservation(RowItem[Fields]):
    """A reservation, named by its MAC."""

    kind = "reservation"

    @classmethod
    def of(cls, row: OpnSenseRow) -> OpnSenseKeaReservation:
        settings = {_last_part(key): row.fields[key] for key in COMPARED_FIELDS if key in row.fields}
        return cls(mac_in(row.fields["hw_address"]), {"address": row.fields["ip_address"], **settings}, row)


def _last_part(field: str) -> str:
    return field.rpartition(".")[2]


class OpnSenseKea(OpnSenseDhcpServer):
    name = "kea"
    address_not_served = opnsense.ADDRESS_NOT_SERVED_BY_KEA

    def __init__(self, router: OpnSenseProvider) -> None:
        super().__init__(router)
        self.settings = self.api.form("/kea/dhcpv4/get")
        # The service's status cannot tell this, since it counts DHCPv6 too.
        self.is_on = self.settings["general.enabled"] == "1" and bool(self.settings["general.interfaces"])
        self.rows = self.api.search(RESERVATIONS.path)
        self.reservations = [
            ExistingReservation(mac_in(row["hw_address"]), row["ip_address"], router.url, row["description"])
            for row in self.rows
        ]

    @cached_property
    def subnets(self) -> list[Fields]:
        return self.api.search(SUBNETS.path)

    @cached_property
    def blank_row(self) -> Fields:
        """Return the fields that a reservation has in this release."""
        return self.api.form(RESERVATIONS.path.format("get"))

    def current_items(self) -> Iterator[AnyItem]:
        for row in self.rows:
            if row["description"] == UNAPPLIED_TEXT:
                yield UnappliedFlag.of(self.name, OpnSenseRow(RESERVATIONS, {}, row["uuid"]))
            elif self.router.note_in(row["description"]) is not None:
                fields = {key: row[key] for key in WRITTEN_FIELDS if key in row}
                fields["subnet"] = self._subnet_id(row["subnet"])
                yield OpnSenseKeaReservation.of(OpnSenseRow(RESERVATIONS, fields, row["uuid"]))
        for subnet in self.subnets:
            if self._is_last_to_need_matching(subnet):
                yield OpnSenseKeaMatching.of(subnet)

    def _clusters_in(self, subnet: Fields) -> set[str | None]:
        """Return the clusters that have reservations in a subnet."""
        rows = (row for row in self.rows if row["subnet"] in (subnet["uuid"], subnet["subnet"]))
        return {owner_in(row["description"]) for row in rows} - {None, SHARED.owner}

    def _is_last_to_need_matching(self, subnet: Fields) -> bool:
        """Return True if we have had this subnet match by MAC alone, and no other cluster relies on that."""
        return is_changed_by_us(subnet) and self._clusters_in(subnet) <= {self.marker.owner}

    def _subnet_holding(self, address: str) -> Json:
        """Return the subnet of an address that `serves` has accepted."""
        return next(row for row in self.subnets if within(address, row["subnet"]))

    def _subnet_id(self, id_or_range: str) -> str:
        """Return the id of a reservation's subnet. Up to 25.1, a search gives the subnet's range in its place."""
        return next((subnet["uuid"] for subnet in self.subnets if subnet["subnet"] == id_or_range), id_or_range)

    def dependencies(self, item: AnyItem) -> Iterator[Dependency]:
        if isinstance(item, OpnSenseKeaReservation):
            fields = item.row.fields
            name = self.router.node_in(fields["description"])
            node = NodeReservation(name, mac_in(fields["hw_address"]), fields["ip_address"])
            yield from reservations.dependencies_of(node, item.value.get("routers"))

    def unapplied_flag(self) -> OpnSenseRow | None:
        """Return a reservation of a network's own address, which no client gets.

        An address can be reserved only once, so all clusters share this row.
        """
        if not self.subnets:
            return None
        subnet = max(self.subnets, key=lambda row: ip_network(row["subnet"], strict=False).num_addresses)
        address = str(ip_network(subnet["subnet"], strict=False)[0])
        fields = {"subnet": subnet["uuid"], "ip_address": address, "hw_address": UNUSED_MAC}
        return OpnSenseRow(RESERVATIONS, {**fields, "description": UNAPPLIED_TEXT}, uuid_for(UNAPPLIED_TEXT))

    def serves(self, address: str) -> bool:
        return any(within(address, row["subnet"]) for row in self.subnets)

    def pools(self) -> Iterator[AddressPool]:
        for subnet in self.subnets:
            for text in re.split(r"[\n,]", subnet.get("pools") or ""):
                if text.strip():
                    yield AddressPool.parse(text)

    def desired_items(self, nodes: list[NodeReservation]) -> Iterator[AnyItem]:
        router = self.router
        if self.settings.get("general.manual_config") == "1":
            router.report(opnsense.KEA_MANUAL_CONFIGURATION.about(router.url))
        options_by_subnet = {}
        for node in nodes:
            subnet = self._subnet_holding(node.address)
            options = self._options(node.address)
            options_by_subnet[subnet["uuid"]] = options
            yield OpnSenseKeaReservation.of(self._row_for(node, subnet["uuid"], options))
        for uuid, options in options_by_subnet.items():
            subnet = self.api.form(f"{SUBNETS.path.format('get')}/{uuid}") | {"uuid": uuid}
            self._report_subnet_settings(subnet, options)
            yield from self._matching_by_mac(subnet)
        if self.params["mtu"]:
            router.report(opnsense.KEA_HAS_NO_MTU.about("networks.mtu"))
        if boot_files_in_order(self.params["boot_files"]):
            router.report(opnsense.KEA_HAS_ONE_BOOT_FILE.about("dhcp.boot_file"))

    def _matching_by_mac(self, subnet: Fields) -> Iterator[OpnSenseKeaMatching]:
        """Refuse to join a subnet that matches by client identifier. With `force`, change that where it is safe."""
        router = self.router
        if self._is_last_to_need_matching(subnet):
            yield OpnSenseKeaMatching.of(subnet)
        if subnet.get(MATCH_CLIENT_ID) == "0":
            return
        if self.marker.owner in self._clusters_in(subnet):
            can_be_changed = MATCH_CLIENT_ID in subnet
            check = opnsense.KEA_STILL_MATCHES_CLIENT_ID if can_be_changed else opnsense.OLD_KEA_STILL_MATCHES_CLIENT_ID
            router.report(check.about(subnet["subnet"]))
            return
        reason = why_client_ids_stay(self.api, subnet)
        if router.force and not reason:
            yield OpnSenseKeaMatching.of(subnet)
        else:
            router.report(reason or opnsense.KEA_MATCHES_CLIENT_ID.about(subnet["subnet"]))

    def _row_for(self, node: NodeReservation, subnet_id: str, options: Fields) -> OpnSenseRow:
        host, domain = self.host_and_domain(node.name)
        fields = {"subnet": subnet_id, "hw_address": node.mac, "ip_address": node.address, "hostname": host}
        fields |= {key: value for key, value in {**options, DOMAIN: domain}.items() if key in self.blank_row}
        fields["description"] = self.router.marker_for(node.name, node.name)
        return OpnSenseRow(RESERVATIONS, fields)

    def _options(self, address: str) -> Fields:
        """Return the options for a node at this address. For an empty one, the node gets the subnet's."""
        params = self.params
        gateways = (subnet["gateway"] for subnet in params["subnets"] if within(address, subnet["cidr"]))
        by_key = {
            "networks.gateway": next(gateways, None),
            "networks.nameservers": ",".join(of_family(params["nameservers"], 4)),
            "networks.search": ",".join(params["search"]),
            "networks.ntp": ",".join(of_family(params["ntp"], 4)),
            "dhcp.boot_file": params["boot_file"],
            "dhcp.next_server": params["next_server"],
        }
        return {field: by_key[key] or "" for field, key in OPTIONS.items()}

    def _report_subnet_settings(self, subnet: Fields, options: Fields) -> None:
        """Warn of the settings that the nodes get from their subnet, where those differ from what they need."""
        router, cidr = self.router, subnet["subnet"]
        for field, wanted in options.items():
            given = subnet.get(field, "")
            if wanted and field not in self.blank_row and values_in(given) != values_in(wanted):
                router.report(
                    opnsense.KEA_OPTION_ONLY_ON_SUBNET.about(
                        OPTIONS[field], option=_last_part(field), subnet=cidr, given=given, wanted=wanted
                    )
                )
        seconds = subnet.get("valid_lifetime") or self.settings["general.valid_lifetime"]
        reservations.report_short_lease(router, cidr, int(seconds))

    def review(self, changes: Changes) -> None:
        """Check the names and PTRs that Unbound would register for the new reservations."""
        router = self.router
        rows = [change.item.row.fields for change in changes.of(OpnSenseKeaReservation, "create", "update")]
        if not rows:
            return
        try:
            resolver = OpnSenseUnbound(router)
        except MissingPrivilegeError as error:
            router.report(opnsense.UNBOUND_NOT_CHECKED.about(router.url, path=error.path, privilege=error.privilege))
            return
        if not resolver.registers_reservations:
            return
        if DOMAIN not in self.blank_row:
            router.report(opnsense.SECOND_POINTER.about([row["hostname"] for row in rows]))
            return
        names = [records.full_name(row["hostname"], row[DOMAIN]) for row in rows]
        # A name at the top of a wildcard is harmless.
        wildcards = [wildcard for wildcard in resolver.wildcards() if wildcard.removeprefix("*.") not in names]
        records.require_names_fit_unbound(router, names, wildcards)
