"""Static mappings in pfSense's DHCP server, which is ISC's or Kea."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from ..._core.addresses import as_mac, of_family, within
from ..._core.changes import AnyItem, Change, Changes, Item
from ..._core.checks import pfsense
from ..._core.dependencies import Dependency
from ..._core.findings import FindingError
from ..._dhcp.leases import LEASE_SECONDS
from ..._dhcp.policy import AddressPool, ExistingReservation
from .._router import records, reservations
from .._router.reservations import NodeReservation
from . import custom_options, staging
from .api import ApiObject
from .options import PfSenseDhcpOptions
from .provider import DHCP_DAEMONS, KEA, METHODS, PfSenseProvider, PfSenseWrite

MOST_DNS_SERVERS, MOST_NTP_SERVERS = 4, 3  # in one mapping
DEFAULT_LEASE_SECONDS = 7200
COMPARED_FIELDS = (
    "hostname",
    "domain",
    "gateway",
    "dnsserver",
    "ntpserver",
    "domainsearchlist",
    "defaultleasetime",
    "maxleasetime",
)


class MappingPlace(NamedTuple):
    node: str
    interface: str


class StaticMapping(Item[ApiObject, MappingPlace]):
    """A reservation, named by its MAC. Its value has `address` and the compared fields, with None for an empty one."""

    kind = "reservation"

    @classmethod
    def of(cls, node: NodeReservation, interface: str, fields: ApiObject) -> StaticMapping:
        settings = {key: fields.get(key) or None for key in COMPARED_FIELDS}
        return cls(node.mac, {"address": node.address, **settings}, MappingPlace(node.name, interface))

    @property
    def place(self) -> MappingPlace:
        return self.require_handle()


def _mac_of(mapping: ApiObject) -> str:
    return as_mac(mapping["mac"] or "") or ""


def _mappings_of(servers: list[ApiObject]) -> list[ApiObject]:
    """Return the static mappings of all interfaces, each with its interface as `parent_id`."""
    mappings = []
    for server in servers:
        mappings += [{**mapping, "parent_id": server["id"]} for mapping in server["staticmap"] or ()]
    return mappings


def _mapping_in(change: Change[AnyItem]) -> StaticMapping:
    if not isinstance(change.item, StaticMapping):
        raise TypeError(f"pfSense's DHCP server has no {change.item.kind}")
    return change.item


class PfSenseDhcp(PfSenseProvider):
    params: PfSenseDhcpOptions
    options_class = PfSenseDhcpOptions
    section = "dhcp"
    service = staging.DHCP_SERVER
    daemons = DHCP_DAEMONS

    def current_items(self) -> Iterator[AnyItem]:
        self.servers: list[ApiObject] = self.get("/dhcp_servers")  # one for each interface
        self.used_servers: dict[str, ApiObject] = {}
        self.existing: list[ExistingReservation] = []
        mappings = _mappings_of(self.servers)
        yield from self.interrupted_run(mappings)
        for mapping in mappings:
            if staging.is_flag_entry(mapping, self.marker):
                continue
            mac, address, description = _mac_of(mapping), mapping["ipaddr"] or "", mapping["descr"] or ""
            self.existing.append(ExistingReservation(mac, address, self.url, description))
            name = self.note_in(description)
            if name is not None:
                yield StaticMapping.of(NodeReservation(name, mac, address), mapping["parent_id"], mapping)

    def desired_items(self) -> Iterator[AnyItem]:
        if not self.present:
            return
        self.lists = self._lists_that_fit()
        stored_macs = reservations.stored_macs(self, self.existing)
        for node in reservations.reservations_to_make(self, self.existing, self._pools(), stored_macs):
            subnet = reservations.subnet_for(self.params["subnets"], node.address)
            fields = {
                "hostname": node.name.partition(".")[0],
                "domain": self.cluster,
                "gateway": subnet["gateway"],
                "defaultleasetime": LEASE_SECONDS,
                "maxleasetime": LEASE_SECONDS + 1,
                **self.lists,
            }
            server = self._server_for(subnet["cidr"])
            self.used_servers[server["id"]] = server
            yield StaticMapping.of(node, server["id"], fields)

    def dependencies(self, item: AnyItem) -> Iterator[Dependency]:
        if isinstance(item, StaticMapping):
            node = NodeReservation(item.place.node, item.name, item.value["address"])
            yield from reservations.dependencies_of(node, item.value["gateway"])

    def _pools(self) -> Iterator[AddressPool]:
        for server in self.servers:
            for pool in (server, *(server.get("pool") or ())):
                if pool["range_from"]:
                    yield AddressPool(pool["range_from"], pool["range_to"])

    def _lists_that_fit(self) -> dict[str, list[str]]:
        """Return as much of the description's lists as a mapping has room for, and report all else that it lacks."""
        params = self.params
        lists = {
            "dnsserver": self._first_servers("networks.nameservers", params["nameservers"], MOST_DNS_SERVERS),
            "ntpserver": self._first_servers("networks.ntp", params["ntp"], MOST_NTP_SERVERS),
            "domainsearchlist": [domain for domain in params["search"] if "." in domain],
        }
        without_dot = [domain for domain in params["search"] if "." not in domain]
        if without_dot:
            self.report(pfsense.SEARCH_DOMAIN_WITHOUT_DOT.about("networks.search", left_out=without_dot))
        if params["mtu"]:
            self.report(pfsense.MAPPING_HAS_NO_MTU.about("networks.mtu", mtu=params["mtu"]))
        reservations.report_unused(self, "pool", "next_server", "boot_file")
        return lists

    def _first_servers(self, key: str, servers: list[str], most: int) -> list[str]:
        ipv4 = of_family(servers, 4)
        if len(ipv4) > most:
            self.report(pfsense.TOO_MANY_SERVERS.about(key, left_out=ipv4[most:], most=most))
        return ipv4[:most]

    def _server_for(self, cidr: str) -> ApiObject:
        """Return the DHCP server of the interface that the user names, or of the one with a range in the subnet."""
        chosen = self.params["interface"]
        for server in self.servers:
            interface, start = server["id"], server["range_from"]
            has_range_in_subnet = start and within(start, cidr)
            if interface == chosen or (not chosen and has_range_in_subnet):
                if not server["enable"]:
                    self.report(pfsense.DHCP_OFF_ON_INTERFACE.about(interface))
                elif start and not has_range_in_subnet:
                    self.report(pfsense.INTERFACE_SERVES_OTHER_SUBNET.about(interface, start=start, subnet=cidr))
                return server
        interfaces = [server["id"] for server in self.servers]
        raise FindingError(pfsense.NO_INTERFACE_FOR_SUBNET.about(cidr, interfaces=interfaces))

    def review(self, changes: Changes) -> None:
        super().review(changes)
        if KEA in self.running_before:
            for server in self.used_servers.values():
                self._report_what_kea_ignores(server)
        written = [change.item for change in changes.of(StaticMapping, "create", "update")]
        if written:
            self._require_no_virtual_address(written)
            self._require_names_fit_resolver(written)

    def _report_what_kea_ignores(self, server: ApiObject) -> None:
        reservations.report_short_lease(self, server["id"], server.get("defaultleasetime") or DEFAULT_LEASE_SECONDS)
        for field, key in (("dnsserver", "networks.nameservers"), ("ntpserver", "networks.ntp")):
            ours, given = self.lists[field], server.get(field) or []
            if ours and ours != given and ours[:1] == given[:1]:
                self.report(pfsense.INTERFACE_LIST_WINS.about(key, given=given))

    def _require_no_virtual_address(self, written: list[StaticMapping]) -> None:
        virtual_ips = self.read_if_allowed("/firewall/virtual_ips", pfsense.VIRTUAL_IPS_NOT_CHECKED) or []
        addresses = {virtual_ip["subnet"] for virtual_ip in virtual_ips}
        for mapping in written:
            if mapping.value["address"] in addresses:
                self.report(pfsense.ADDRESS_IS_VIRTUAL_IP.about(mapping.place.node, address=mapping.value["address"]))

    def _require_names_fit_resolver(self, written: list[StaticMapping]) -> None:
        """Check the names that the resolver would register for these mappings."""
        settings = self.read_if_allowed("/services/dns_resolver/settings", pfsense.RESOLVER_NOT_CHECKED)
        if settings and settings["enable"] and settings.get("regdhcpstatic"):
            names = [f"{mapping.value['hostname']}.{self.cluster}" for mapping in written]
            records.require_names_fit_unbound(self, names, custom_options.names_in(settings["custom_options"] or ""))

    def in_writing_order(self, changes: Changes) -> list[Change[AnyItem]]:
        steps = Changes()
        for change in changes.of(StaticMapping):
            before, after = change.before, change.after
            if before and after and before.place.interface != after.place.interface:
                steps += [Change(before, None), Change(None, after)]  # a mapping cannot move to another interface
            else:
                steps.append(change)
        return super().in_writing_order(steps)

    def place_for_flag_entry(self, change: Change[AnyItem]) -> ApiObject:
        return {"parent_id": _mapping_in(change).place.interface}

    def request_for(self, change: Change[AnyItem]) -> PfSenseWrite:
        mapping = _mapping_in(change)
        values = self._fields_to_write(mapping) if change.after else {}
        if change.before:
            ours = (each for each in _mappings_of(self.get("/dhcp_servers")) if self.marker.owns(each["descr"]))
            stored = next(each for each in ours if _mac_of(each) == mapping.name)
            values |= {"parent_id": stored["parent_id"], "id": stored["id"]}
        return PfSenseWrite(METHODS[change.action], staging.ENTRY_PATHS[self.service], values)

    def _fields_to_write(self, mapping: StaticMapping) -> ApiObject:
        node, interface = mapping.place
        fields = {
            "parent_id": interface,
            "mac": mapping.name,
            "ipaddr": mapping.value["address"],
            "descr": self.marker_for(node, node),
            # These clear what an update no longer has.
            "gateway": "",
            "dnsserver": [],
            "ntpserver": [],
            "domainsearchlist": [],
        }
        return fields | {key: mapping.value[key] for key in COMPARED_FIELDS if mapping.value[key]}
