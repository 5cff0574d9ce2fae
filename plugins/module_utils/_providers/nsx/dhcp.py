"""Static bindings on an NSX segment that has NSX's own DHCP."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TypedDict

from ..._core import dependencies
from ..._core.addresses import family, of_family, within
from ..._core.arguments import DHCP, LEASE_SECONDS, ReservationArgument, text, texts
from ..._core.changes import UNKNOWN, AnyItem, Changes, UntypedItem
from ..._core.dependencies import Dependency
from ..._core.findings import format_list
from ..._core.ownership import short_hash
from .client import CONNECTION, NsxProvider, Resource, SessionOptions

BINDING = "binding"
COMPARED = (
    *("mac_address", "ip_address", "ip_addresses", "host_name"),
    *("gateway_address", "lease_time", "dns_nameservers"),
)


class NsxDhcpArguments(TypedDict):
    reservations: list[ReservationArgument]
    nameservers: list[str]


class NsxDhcpOptions(SessionOptions, NsxDhcpArguments):
    segment: str
    other_segments: list[str]


class NsxDhcp(NsxProvider):
    params: NsxDhcpOptions
    section = "dhcp"
    arguments = {
        **CONNECTION,
        **{key: DHCP[key] for key in ("reservations", "nameservers")},
        "segment": text(required=True),
        "other_segments": texts(),
    }

    def current_items(self) -> Iterator[AnyItem]:
        self.segments = self._segments()
        self.foreign: dict[str, list[Resource]] = {segment["id"]: [] for segment in self.segments}
        self.made = set()
        for segment in self.segments:
            for binding in self.listing(_bindings_of(segment)):
                if (note := self.note_in(binding.get("description"))) is None:
                    self.foreign[segment["id"]].append(binding)
                    continue
                self.made.add(note)
                value = {key: binding[key] for key in COMPARED if binding.get(key)}
                yield UntypedItem(BINDING, note, value, f"{_bindings_of(segment)}/{binding['id']}")

    def _segments(self) -> list[Resource]:
        """The main one first. The others are port groups' names, and not every port group is a segment."""
        name, everything = self.params["segment"], self.listing("/infra/segments")

        def named(*names: str) -> list[Resource]:
            return [each for each in everything if each["id"] in names or each.get("display_name") in names]

        if len(main := named(name)) != 1:
            raise self.refusal("segment", name, f"{len(main)} segments have this name", "give its id in `dhcp.segment`")
        return main + [segment for segment in named(*self.params["other_segments"]) if segment not in main]

    def desired_items(self) -> Iterator[AnyItem]:
        if not self.present:
            return
        for entry in self.params["reservations"]:
            for address in entry["addresses"]:
                name = f"{entry['name']} IPv{family(address)}"
                segment, subnet = self._home(address)
                if not entry["mac"]:
                    if name in self.made:
                        yield UntypedItem(BINDING, name, UNKNOWN)
                elif not self._is_left_to_another(entry, address, segment):
                    yield UntypedItem(BINDING, name, self._settings(entry, address, subnet), _bindings_of(segment))

    def dependencies(self, item: AnyItem) -> Iterator[Dependency]:
        addresses = item.value.get("ip_addresses") or [item.value.get("ip_address", "")]
        return dependencies.of_reservation(item.name.split()[0], item.value.get("mac_address"), addresses)

    def _home(self, address: str) -> tuple[Resource, Resource]:
        """The segment and the subnet that serve it."""
        homes = [
            (segment, subnet)
            for segment in self.segments
            for subnet in segment.get("subnets", ())
            if "dhcp_config" in subnet and within(address, subnet["gateway_address"])
        ]
        if not homes:
            fix = "set that up on the segment, or name the right one in that machine network's `network`"
            message = f"it has no subnet with NSX's DHCP for {address}"
            raise self.refusal("segment", format_list(map(_label, self.segments)), message, fix)
        segment, subnet = homes[0]
        if len(homes) > 1 and segment is not self.segments[0]:
            labels = format_list(_label(each) for each, __ in homes)
            raise self.refusal("segment", labels, f"each serves {address}", "give one's id in `dhcp.segment`")
        given, wanted = subnet["dhcp_config"].get("dns_servers", []), of_family(self.params["nameservers"], 4)
        if family(address) == 4 and wanted and set(given) != set(wanted):
            message = f"it hands out the nameservers {format_list(given) or 'none'}, not {format_list(wanted)}"
            fix = "correct the segment, or `networks.nameservers`"
            self.warn("nameservers", f"segment {_label(segment)}", message, fix)
        return segment, subnet

    def _settings(self, entry: ReservationArgument, address: str, subnet: Resource) -> Resource:
        shared = {"mac_address": entry["mac"], "lease_time": LEASE_SECONDS}
        if family(address) == 6:
            # Unlike one for IPv4, this binding does not inherit the segment's.
            servers = of_family(self.params["nameservers"], 6) or subnet["dhcp_config"].get("dns_servers")
            return {**shared, "ip_addresses": [address], **({"dns_nameservers": servers} if servers else {})}
        host_name, gateway = entry["name"].partition(".")[0], subnet["gateway_address"].partition("/")[0]
        return {**shared, "ip_address": address, "host_name": host_name, "gateway_address": gateway}

    def _is_left_to_another(self, entry: ReservationArgument, address: str, segment: Resource) -> bool:
        for binding in self.foreign[segment["id"]]:
            mac = binding["mac_address"].lower()
            addresses = binding.get("ip_addresses") or [binding.get("ip_address", "")]
            if address in addresses or (mac == entry["mac"] and family(addresses[0]) == family(address)):
                if address not in addresses or mac != entry["mac"]:
                    message = f"someone else's binding {binding['id']} gives {format_list(addresses)} to {mac}"
                    self.remember_owner(binding.get("description"))
                    self.fault("conflict", entry["name"], message, "remove that binding, or change the node")
                return True
        return False

    def apply(self, changes: Changes) -> None:
        # NSX refuses an address that another binding holds, so old ones go first: two nodes may be swapping.
        for change in changes.of(BINDING, "update", "delete"):
            self.api.json("DELETE", change.found)
        paths = []
        for item in (change.item for change in changes.of(BINDING, "create", "update")):
            paths.append(f"{item.handle}/{self.identity(short_hash(item.name))}")
            kind = "DhcpV4StaticBindingConfig" if "ip_address" in item.value else "DhcpV6StaticBindingConfig"
            self.put(
                paths[-1],
                {
                    "resource_type": kind,
                    "display_name": item.name,
                    "description": self.marker_for(item.name.split()[0], item.name),
                    **item.value,
                },
                None,
            )
        self.await_realisation(paths)


def _bindings_of(segment: Resource) -> str:
    return f"/infra/segments/{segment['id']}/dhcp-static-binding-configs"


def _label(segment: Resource) -> str:
    return str(segment.get("display_name", segment["id"]))
