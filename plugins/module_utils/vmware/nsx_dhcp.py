"""Static bindings on an NSX segment that has NSX's own DHCP."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TypedDict

from ..addresses import family, of_family, within
from ..arguments import DHCP, LEASE_SECONDS, ReservationArgument, text
from ..changes import UNKNOWN, Changes, Item
from ..findings import listed
from ..marks import short_hash
from .nsx import CONNECTION, NsxProvider, Resource, SessionOptions

BINDING = "binding"
COMPARED = ("mac_address", "ip_address", "ip_addresses", "host_name", "gateway_address", "lease_time")


class NsxDhcpArguments(TypedDict):
    reservations: list[ReservationArgument]
    nameservers: list[str]


class NsxDhcpOptions(SessionOptions, NsxDhcpArguments):
    segment: str


class NsxDhcp(NsxProvider):
    params: NsxDhcpOptions
    section = "dhcp"
    arguments = {
        **CONNECTION,
        **{key: DHCP[key] for key in ("reservations", "nameservers")},
        "segment": text(required=True),
    }

    def observe(self) -> Iterator[Item]:
        name = self.params["segment"]
        found = [
            segment
            for segment in self.listing("/infra/segments")
            if name in (segment["id"], segment.get("display_name"))
        ]
        if len(found) != 1:
            raise self.refusal(
                "segment", name, f"{len(found)} segments have this name", "give its id in `dhcp.segment`"
            )
        self.segment = found[0]
        self.path = f"/infra/segments/{self.segment['id']}/dhcp-static-binding-configs"
        self.foreign, self.made = [], set()
        for binding in self.listing(self.path):
            if (note := self.note_in(binding.get("description"))) is None:
                self.foreign.append(binding)
            else:
                self.made.add(note)
                self.remember_served(note.split()[:1])
                yield Item(BINDING, note, {key: binding[key] for key in COMPARED if key in binding}, binding)

    def want(self) -> Iterator[Item]:
        if not self.present:
            return
        for entry in self.params["reservations"]:
            for address in entry["addresses"]:
                name, subnet = f"{entry['name']} IPv{family(address)}", self._subnet(address)
                if not entry["mac"]:
                    if name in self.made:
                        yield Item(BINDING, name, UNKNOWN)
                elif not self._is_left_to_another(entry, address):
                    yield Item(BINDING, name, _settings(entry, address, subnet))

    def _subnet(self, address: str) -> Resource:
        label = self.params["segment"]
        subnet = next(
            (entry for entry in self.segment.get("subnets", ()) if within(address, entry["gateway_address"])), None
        )
        if not subnet or "dhcp_config" not in subnet:
            raise self.refusal(
                "segment", label, f"it has no subnet with NSX's DHCP for {address}", "set that up on the segment"
            )
        given = subnet["dhcp_config"].get("dns_servers", [])
        wanted = of_family(self.params["nameservers"], family(address))
        if wanted and set(given) != set(wanted):
            message = f"it hands out the nameservers {listed(given) or 'none'}, not {listed(wanted)}"
            self.warn("nameservers", f"segment {label}", message, "correct the segment, or `networks.nameservers`")
        return dict(subnet)

    def _is_left_to_another(self, entry: ReservationArgument, address: str) -> bool:
        for binding in self.foreign:
            mac = binding["mac_address"].lower()
            addresses = binding.get("ip_addresses") or [binding.get("ip_address", "")]
            if address in addresses or (mac == entry["mac"] and family(addresses[0]) == family(address)):
                if address not in addresses or mac != entry["mac"]:
                    message = f"someone else's binding {binding['id']} gives {listed(addresses)} to {mac}"
                    self.fault("conflict", entry["name"], message, "remove that binding, or change the node")
                return True
        return False

    def apply(self, changes: Changes) -> None:
        # NSX refuses an address that another binding holds, so old ones go first: two nodes may be swapping.
        for change in changes.of(BINDING, "update", "delete"):
            self.api.json("DELETE", f"{self.path}/{change.found['id']}")
        paths = []
        for item in (change.item for change in changes.of(BINDING, "create", "update")):
            paths.append(f"{self.path}/{self.identity(short_hash(item.name))}")
            kind = "DhcpV4StaticBindingConfig" if "ip_address" in item.value else "DhcpV6StaticBindingConfig"
            self.put(
                paths[-1],
                {
                    "resource_type": kind,
                    "display_name": item.name,
                    "description": self.mark_for(item.name.split()[0], item.name),
                    **item.value,
                },
                None,
            )
        self.await_realisation(paths)


def _settings(entry: ReservationArgument, address: str, subnet: Resource) -> Resource:
    shared = {"mac_address": entry["mac"], "lease_time": LEASE_SECONDS}
    if family(address) == 6:
        return {**shared, "ip_addresses": [address]}
    host_name, gateway = entry["name"].partition(".")[0], subnet["gateway_address"].partition("/")[0]
    return {**shared, "ip_address": address, "host_name": host_name, "gateway_address": gateway}
