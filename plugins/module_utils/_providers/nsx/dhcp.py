"""Static bindings on an NSX segment that has NSX's own DHCP."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from ipaddress import ip_address, ip_interface

from ..._core import dependencies
from ..._core.addresses import family, of_family, within
from ..._core.changes import UNKNOWN, AnyItem, Changes, Item
from ..._core.checks import dhcp, nsx
from ..._core.dependencies import Dependency
from ..._core.findings import FindingError
from ..._core.ownership import short_hash
from ..._dhcp.leases import LEASE_SECONDS
from ..._dhcp.options import ReservationArgument
from ..._dhcp.policy import AddressPool, ExistingReservation, UnmanagedReservations, require_outside_pools
from .client import NsxProvider, Resource
from .options import NsxDhcpOptions

COMPARED_FIELDS = (
    "mac_address",
    "ip_address",
    "ip_addresses",
    "host_name",
    "gateway_address",
    "lease_time",
    "dns_nameservers",
)
SPARE_IDS = 10  # for each binding


class NsxBinding(Item["Resource | str", str]):
    """One address of one node, named `<node> IPv4` or `<node> IPv6`. The value is UNKNOWN while the node has no MAC.

    The handle is the path of an existing binding, or that of the list to which a desired one is added.
    """

    kind = "binding"

    @property
    def node(self) -> str:
        return self.name.split()[0]

    @property
    def fields(self) -> Resource:
        return {} if isinstance(self.value, str) else self.value


class NsxDhcp(NsxProvider):
    params: NsxDhcpOptions
    options_class = NsxDhcpOptions
    section = "dhcp"

    def current_items(self) -> Iterator[AnyItem]:
        self.segments = self._read_segments()
        self.our_names: set[str] = set()
        self.unmanaged: dict[tuple[str, int], UnmanagedReservations] = {}  # by a segment's id and an address family
        for segment in self.segments:
            others = []
            for binding in self.listing(_bindings_path(segment)):
                name = self.note_in(binding.get("description"))
                if name is None:
                    others.append(_as_reservation(segment, binding))
                    continue
                self.our_names.add(name)
                value = {key: binding[key] for key in COMPARED_FIELDS if binding.get(key)}
                yield NsxBinding(name, value, f"{_bindings_path(segment)}/{binding['id']}")
            for version in (4, 6):  # a MAC can have one binding in each family
                in_family = [other for other in others if family(other.address) == version]
                self.unmanaged[segment["id"], version] = UnmanagedReservations(self, in_family)

    def _read_segments(self) -> list[Resource]:
        """Return the main segment, and then those of `other_segments` that exist. Not every port group is a segment."""
        all_segments = self.listing("/infra/segments")

        def named(*names: str) -> list[Resource]:
            return [each for each in all_segments if each["id"] in names or each.get("display_name") in names]

        main = named(self.params["segment"])
        if len(main) != 1:
            raise FindingError(dhcp.SEGMENT_NAME_NOT_UNIQUE.about(self.params["segment"], count=len(main)))
        return main + [segment for segment in named(*self.params["other_segments"]) if segment not in main]

    def desired_items(self) -> Iterator[AnyItem]:
        if not self.present:
            return
        for node in self.params["reservations"]:
            for address in node["addresses"]:
                yield from self._desired_binding(node, address)

    def _desired_binding(self, node: ReservationArgument, address: str) -> Iterator[NsxBinding]:
        name, mac = f"{node['name']} IPv{family(address)}", node["mac"]
        segment, subnet = self._segment_and_subnet(address)
        if family(address) == 4:
            self._report_other_dns_servers(segment, subnet)
        if not mac:
            if name in self.our_names:
                yield NsxBinding(name, UNKNOWN)
            return
        unmanaged = self.unmanaged[segment["id"], family(address)]
        unmanaged.require_no_conflict(node["name"], mac, [address])
        if not unmanaged.overlapping(mac, [address]):
            yield NsxBinding(name, self._binding_fields(node, address, subnet), _bindings_path(segment))

    def _segment_and_subnet(self, address: str) -> tuple[Resource, Resource]:
        """Return the segment and the subnet whose DHCP serves an address. The main segment wins over any other."""
        serving = []
        for segment in self.segments:
            for subnet in _subnets_with_dhcp(segment):
                if within(address, subnet["gateway_address"]):
                    serving.append((segment, subnet))
        if not serving:
            raise FindingError(dhcp.NO_SEGMENT_FOR_ADDRESS.about(map(_name_of, self.segments), address=address))
        segment, subnet = serving[0]
        if len(serving) > 1 and segment is not self.segments[0]:
            names = [_name_of(each) for each, __ in serving]
            raise FindingError(dhcp.SEVERAL_SEGMENTS_FOR_ADDRESS.about(names, address=address))
        return segment, subnet

    def _report_other_dns_servers(self, segment: Resource, subnet: Resource) -> None:
        given = subnet.get("dhcp_config", {}).get("dns_servers", [])
        wanted = of_family(self.params["nameservers"], 4)
        if wanted and set(given) != set(wanted):
            self.report(dhcp.SEGMENT_HAS_OTHER_DNS_SERVERS.about(_name_of(segment), given=given, wanted=wanted))

    def _binding_fields(self, node: ReservationArgument, address: str, subnet: Resource) -> Resource:
        fields: Resource = {"mac_address": node["mac"], "lease_time": LEASE_SECONDS}
        if family(address) == 4:
            fields["ip_address"] = address
            fields["host_name"] = node["name"].partition(".")[0]
            fields["gateway_address"] = subnet["gateway_address"].partition("/")[0]
            return fields
        fields["ip_addresses"] = [address]
        # Unlike a binding for IPv4, this one does not inherit the segment's DNS servers.
        dns_servers = of_family(self.params["nameservers"], 6) or subnet.get("dhcp_config", {}).get("dns_servers")
        if dns_servers:
            fields["dns_nameservers"] = dns_servers
        return fields

    def dependencies(self, item: AnyItem) -> Iterable[Dependency]:
        if not isinstance(item, NsxBinding):
            return ()
        return dependencies.of_reservation(item.node, item.fields.get("mac_address"), _addresses_of(item.fields))

    def review(self, changes: Changes) -> None:
        for change in changes.of(NsxBinding, "create", "update"):
            node = change.item.node
            (address,) = _addresses_of(change.item.fields)
            segment, subnet = self._segment_and_subnet(address)
            server = subnet.get("dhcp_config", {}).get("server_address")
            if server and ip_interface(server).ip == ip_address(address):
                self.report(nsx.ADDRESS_OF_DHCP_SERVER.about(node, address=address, segment=_name_of(segment)))
            pools = map(AddressPool.parse, subnet.get("dhcp_ranges", ()))
            require_outside_pools(self, {address: node}, pools, _name_of(segment))

    def apply(self, changes: Changes) -> None:
        # NSX refuses an address that another binding holds, so old bindings go first: two nodes may be swapping.
        for change in changes.of(NsxBinding, "update", "delete"):
            self.api.json("DELETE", change.existing.require_handle())
        paths = []
        for change in changes.of(NsxBinding, "create", "update"):
            binding = change.item
            path = f"{binding.require_handle()}/{self.identity(short_hash(binding.name))}"
            is_ipv4 = "ip_address" in binding.fields
            body = {
                "resource_type": "DhcpV4StaticBindingConfig" if is_ipv4 else "DhcpV6StaticBindingConfig",
                "display_name": binding.name,
                "description": self.marker_for(binding.node, binding.name),
                **binding.fields,
            }
            paths.append(self._create(path, body))
        self.await_realisation(paths)

    def _create(self, usual_path: str, body: Resource) -> str:
        """Create a binding, and return its path. A deleted one keeps its id for minutes, so take another if need be."""
        for path in (usual_path, *(f"{usual_path}-{number}" for number in range(SPARE_IDS))):
            if self.try_put(path, body):
                return path
        self.put(usual_path, body, None)
        return usual_path


def _subnets_with_dhcp(segment: Resource) -> list[Resource]:
    """Return the subnets that the segment's DHCP server or its gateway's serves. A relay ignores bindings."""
    if "/dhcp-relay-configs/" in segment.get("dhcp_config_path", ""):
        return []
    return [subnet for subnet in segment.get("subnets", ()) if "dhcp_config" in subnet or subnet.get("dhcp_ranges")]


def _bindings_path(segment: Resource) -> str:
    return f"/infra/segments/{segment['id']}/dhcp-static-binding-configs"


def _name_of(segment: Resource) -> str:
    return str(segment.get("display_name", segment["id"]))


def _addresses_of(binding: Resource) -> list[str]:
    return list(binding.get("ip_addresses") or [binding.get("ip_address", "")])


def _as_reservation(segment: Resource, binding: Resource) -> ExistingReservation:
    first, *more = _addresses_of(binding)
    path = f"{_bindings_path(segment)}/{binding['id']}"
    return ExistingReservation(
        binding.get("mac_address", "").lower(), first, path, binding.get("description") or "", tuple(more)
    )
