"""Reservations in OPNsense's Kea."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cached_property
from ipaddress import ip_network

from ..._core.addresses import of_family, within
from ..._core.changes import AnyItem, Changes, UntypedItem
from ..._core.dependencies import Dependency
from ..._core.findings import format_list
from ..._core.ownership import SHARED
from .._router import records, reservations
from .._router.api import Forbidden
from .._router.reservations import RESERVATION, Lease, not_sent
from .api import Fields, values_in
from .dhcp_server import DhcpServer, mac_in
from .provider import OpnSense, unapplied
from .rows import Row, Table, uuid_for
from .unbound import Unbound

RESERVATIONS = Table("kea", "/kea/dhcpv4/{}_reservation", "reservation", unique="ip_address")
SUBNETS = "/kea/dhcpv4/{}_subnet"
DOMAIN = "option_data.domain_name"
# The fields that a subnet has, and in newer releases a reservation too, with the description's keys.
OPTIONS = {
    "option_data.routers": "networks.gateway",
    "option_data.domain_name_servers": "networks.nameservers",
    "option_data.domain_search": "networks.search",
    "option_data.ntp_servers": "networks.ntp",
    "option_data.boot_file_name": "dhcp.boot_file",
    "option_data.tftp_server_name": "dhcp.next_server",
    "next_server": "dhcp.next_server",
}
COMPARED = ("subnet", "hostname", DOMAIN, *OPTIONS)
REMINDER = SHARED.with_note("kea is not reconfigured yet")


def _item(row: Row) -> AnyItem:
    settings = {key.rpartition(".")[2]: row.fields[key] for key in COMPARED[1:] if key in row.fields}
    return UntypedItem(
        RESERVATION, mac_in(row.fields["hw_address"]), {"address": row.fields["ip_address"], **settings}, row
    )


class Kea(DhcpServer):
    service, title, serving_fix = "kea", "Kea", "add a subnet for it there"

    def __init__(self, router: OpnSense) -> None:
        super().__init__(router)
        self.settings = self.api.form("/kea/dhcpv4/get")
        # The service's status would not tell: it counts DHCPv6 too.
        self.is_on = self.settings["general.enabled"] == "1" and bool(self.settings["general.interfaces"])
        self.rows = self.api.search(RESERVATIONS.path)
        self.leases = [
            Lease(mac_in(row["hw_address"]), row["ip_address"], row["description"], row) for row in self.rows
        ]

    @cached_property
    def subnets(self) -> list[Fields]:
        return self.api.search(SUBNETS)

    @property
    def is_manual(self) -> bool:
        return self.settings.get("general.manual_config") == "1"

    def current_items(self) -> Iterator[AnyItem]:
        for row in self.rows:
            if row["description"] == REMINDER:
                yield unapplied(self.service, Row(RESERVATIONS, {}, row["uuid"]))
            elif self.router.note_in(row["description"]) is not None:
                fields = {key: row[key] for key in (*COMPARED, "hw_address", "ip_address", "description") if key in row}
                # Up to 25.1 a search names the subnet by its label.
                fields["subnet"] = next(
                    (s["uuid"] for s in self.subnets if s["subnet"] == row["subnet"]), row["subnet"]
                )
                yield _item(Row(RESERVATIONS, fields, row["uuid"]))

    def dependencies(self, item: AnyItem) -> Iterator[Dependency]:
        if item.kind == RESERVATION:
            name = self.router.node_in(item.handle.fields["description"])
            mac = mac_in(item.handle.fields["hw_address"])
            yield from reservations.dependencies_of(name, mac, item.value["address"], item.value.get("routers"))

    def reminder(self) -> Row | None:
        """It reserves a network's own address, which no client gets. An address is unique, so clusters share it."""
        if not self.subnets:
            return None
        subnet = max(self.subnets, key=lambda row: ip_network(row["subnet"], strict=False).num_addresses)
        address = str(ip_network(subnet["subnet"], strict=False)[0])
        fields = {"subnet": subnet["uuid"], "ip_address": address, "hw_address": "02:00:00:00:da:70"}
        return Row(RESERVATIONS, {**fields, "description": REMINDER}, uuid_for(REMINDER))

    def serves(self, address: str) -> bool:
        return any(within(address, row["subnet"]) for row in self.subnets)

    def pools(self) -> Iterator[tuple[str, str]]:
        for subnet in self.subnets:
            for pool in re.split(r"[\n,]", subnet.get("pools") or ""):
                if not pool.strip():
                    continue
                first, __, last = "".join(pool.split()).partition("-")
                if last:
                    yield first, last
                else:
                    network = ip_network(first, strict=False)
                    yield str(network[0]), str(network[-1])

    def desired_items(self, nodes: list[tuple[str, str, str]]) -> Iterator[AnyItem]:
        router = self.router
        if self.is_manual:
            message = "its Kea runs on a manual configuration, and ignores the stored reservations"
            router.fault("service", router.params["url"], message, "turn off `Manual config`, or use another provider")
        self.blank = self.api.form(RESERVATIONS.path.format("get"))
        used = {}
        for name, mac, address in nodes:
            subnet, *__ = (row for row in self.subnets if within(address, row["subnet"]))
            options = used[subnet["uuid"]] = self._options(address)
            host, domain = self.name_parts(name)
            fields = {"subnet": subnet["uuid"], "hw_address": mac, "ip_address": address, "hostname": host}
            fields |= {key: value for key, value in {**options, DOMAIN: domain}.items() if key in self.blank}
            yield _item(Row(RESERVATIONS, {**fields, "description": router.marker_for(name, name)}))
        for uuid, options in used.items():
            self._report_on(self.api.form(f"{SUBNETS.format('get')}/{uuid}"), options)
        if self.params["mtu"]:
            not_sent(router, "networks.mtu", "a reservation in Kea has no field for it", "serve DHCP with dnsmasq")
        if any((self.params["boot_files"] or {}).values()):
            why = "a reservation in Kea has one file for every firmware"
            not_sent(router, "dhcp.boot_file", why, "give one file, or serve DHCP with dnsmasq")

    def _options(self, address: str) -> Fields:
        """An empty one leaves the subnet's in force."""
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

    def _report_on(self, subnet: Fields, options: Fields) -> None:
        """What the nodes get from their subnet."""
        router, subject = self.router, f"subnet {subnet['subnet']}"
        for field, value in options.items():
            given = subnet.get(field, "")
            if value and field not in self.blank and values_in(given) != values_in(value):
                label = field.rpartition(".")[2]
                why = f"this release sets {label} only for the whole {subject}, which has {given or 'none'}"
                not_sent(router, OPTIONS[field], why, f"set it to {value} there, or upgrade OPNsense")
        if subnet.get("match-client-id", "1") == "1":
            message = "it matches by client identifier, so a node whose identifier changes can lose its address"
            fix = "turn off `Match client-id` there"
            router.warn(
                "client_id", subject, message, fix if "match-client-id" in subnet else f"upgrade to 25.1, and {fix}"
            )
        seconds = subnet.get("valid_lifetime") or self.settings["general.valid_lifetime"]
        reservations.report_short_lease(router, subject, int(seconds))

    def review(self, changes: Changes) -> None:
        """Unbound may register each reservation, as a name and a PTR."""
        rows = [change.after.handle.fields for change in changes.of(RESERVATION) if change.after]
        if not rows:
            return
        try:
            resolver = Unbound(self.router)
        except Forbidden as refusal:
            self.router.unchecked("whether Unbound takes the nodes' names", refusal)
            return
        if not resolver.registers_reservations:
            return
        if DOMAIN in self.blank:
            names = [records.full_name(row["hostname"], row[DOMAIN]) for row in rows]
            above = [wildcard for wildcard in resolver.wildcards() if wildcard[2:] not in names]
            records.require_safe_names(self.router, names, above)
        else:
            message = "Unbound registers each reservation in the router's domain, so these get a second PTR"
            fix = "stop registering static mappings in Unbound, or upgrade to 25.7"
            self.router.warn("pointers", format_list(row["hostname"] for row in rows), message, fix)
