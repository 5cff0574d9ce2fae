"""Finds the subnets of the machine networks."""

from __future__ import annotations

from typing import TypedDict

from ..._core.addresses import within
from ..._core.arguments import SubnetArgument, entries, flag, text
from ..._core.findings import format_list
from .neutron import NeutronProvider, Resource, label

SUBNETS = {
    "subnets": entries(cidr=text(required=True), gateway=text(), network=text()),
    "network": text(),
    "subnet": text(),
    "create_network": flag(),
}


class NetworkSubnetArgument(SubnetArgument):
    network: str | None


class SubnetsArguments(TypedDict):
    subnets: list[NetworkSubnetArgument]
    network: str | None
    subnet: str | None
    create_network: bool | None


class Subnets:
    def __init__(self, provider: NeutronProvider, params: SubnetsArguments) -> None:
        self.provider, self.params, self.marker = provider, params, provider.marker
        self.networks = provider.visible("networks")
        self.all_subnets = provider.visible("subnets")
        self.network = self._ours(self.networks)
        on_ours = (subnet for subnet in self.all_subnets if self.network and subnet["network_id"] == self.network["id"])
        self.subnets = {subnet["cidr"]: subnet for subnet in on_ours}  # one that is still to be made is missing

    def _ours(self, resources: list[Resource]) -> Resource | None:
        project = self.provider.cloud.project
        in_project = (resource for resource in resources if resource["project_id"] == project)
        return next((resource for resource in in_project if self.marker.owns(resource["description"])), None)

    def cidr_of(self, address: str) -> str | None:
        return next((entry["cidr"] for entry in self.params["subnets"] if within(address, entry["cidr"])), None)

    def network_with(self, identity: str | None) -> Resource | None:
        return next((network for network in self.networks if network["id"] == identity), None)

    def locate(self) -> bool:
        """Looks among other people's, unless the network is ours. Returns whether it is, or is to be made."""
        if self.network:
            return True
        for entry in self.params["subnets"]:
            self._find(entry)
        is_to_be_made = bool(self.params["create_network"]) and not self.subnets
        missing = [entry["cidr"] for entry in self.params["subnets"] if entry["cidr"] not in self.subnets]
        if missing and not is_to_be_made:
            fix = "correct `networks.machine` or `platform.network`, or set `platform.create_network: true`"
            raise self.provider.refusal("subnet", missing[0], "the cloud has no subnet with this range there", fix)
        return is_to_be_made

    def _find(self, entry: NetworkSubnetArgument) -> None:
        provider, cidr, name = self.provider, entry["cidr"], entry["network"] or self.params["network"]
        is_known = any(name in (network["id"], network["name"]) for network in self.networks)
        if self.params["create_network"] and not (name and is_known):
            return
        if name:
            ids = [provider.only("network", name, self.networks)["id"]]
        else:
            project = provider.cloud.project
            ids = [network["id"] for network in self.networks if network["project_id"] == project or network["shared"]]
        candidates = [subnet for subnet in self.all_subnets if subnet["network_id"] in ids]
        found = [subnet for subnet in candidates if subnet["cidr"] == cidr]
        if self.params["subnet"] and entry is self.params["subnets"][0]:
            chosen = provider.only("subnet", self.params["subnet"], candidates)
            found = [chosen] if chosen["cidr"] == cidr else []
        if len(found) > 1:
            message = f"several subnets have this range: {format_list(map(label, found))}"
            raise provider.refusal("subnet", cidr, message, "set `platform.network` or `platform.subnet`")
        if not found and self.params["create_network"]:
            message = f"someone else's network has this name, and no subnet {cidr}"
            raise provider.refusal("conflict", name, message, "choose another `platform.network`")
        if found:
            self.subnets[cidr] = found[0]
