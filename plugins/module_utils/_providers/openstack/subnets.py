"""Finds the subnets of the machine networks."""

from __future__ import annotations

from ..._core.addresses import within
from ..._core.checks import openstack
from ..._core.findings import FindingError
from .neutron import NeutronProvider
from .options import NeutronSubnetArgument, NeutronSubnetsArguments
from .resources import Resource, label


class MachineSubnets:
    """The Neutron subnet of each machine network: on a network that we made, or on an existing one."""

    def __init__(self, provider: NeutronProvider, params: NeutronSubnetsArguments) -> None:
        self.provider, self.params = provider, params
        self.networks = provider.list_visible("networks")
        self._all_subnets = provider.list_visible("subnets")
        self.our_network = self._first_made_by_us(self.networks)
        self.by_cidr: dict[str, Resource] = {}  # a subnet that is still to be created is missing
        for subnet in self._all_subnets:
            if self.our_network and subnet["network_id"] == self.our_network["id"]:
                self.by_cidr[subnet["cidr"]] = subnet

    def cidr_of(self, address: str) -> str | None:
        """Return the machine network that holds an IP address."""
        return next((subnet["cidr"] for subnet in self.params["subnets"] if within(address, subnet["cidr"])), None)

    def network_with_id(self, network_id: str | None) -> Resource | None:
        return next((network for network in self.networks if network["id"] == network_id), None)

    def locate(self) -> bool:
        """Find the subnets. Return True if their network is ours, or is to be created, and False if it is unmanaged."""
        if self.our_network:
            return True
        for desired in self.params["subnets"]:
            self._find_unmanaged(desired)
        if self.params["create_network"] and not self.by_cidr:
            return True
        missing = [desired["cidr"] for desired in self.params["subnets"] if desired["cidr"] not in self.by_cidr]
        if missing:
            raise FindingError(openstack.SUBNET_NOT_FOUND.about(missing, section=self.provider.section))
        return False

    def _first_made_by_us(self, resources: list[Resource]) -> Resource | None:
        for resource in resources:
            if resource["project_id"] == self.provider.cloud.project and self.provider.made_by_us(resource):
                return resource
        return None

    def _find_unmanaged(self, desired: NeutronSubnetArgument) -> None:
        cidr, section = desired["cidr"], self.provider.section
        network_name = desired["network"] or self.params["network"]
        network_exists = any(network_name in (network["id"], network["name"]) for network in self.networks)
        if self.params["create_network"] and not (network_name and network_exists):
            return
        candidates = self._subnets_on(network_name)
        if self.params["subnet"] and desired is self.params["subnets"][0]:
            candidates = [self.provider.find_one("subnet", self.params["subnet"], candidates)]
        found = [subnet for subnet in candidates if subnet["cidr"] == cidr]
        if len(found) > 1:
            raise FindingError(openstack.SUBNET_AMBIGUOUS.about(cidr, section=section, matches=map(label, found)))
        if found:
            self.by_cidr[cidr] = found[0]
        elif self.params["create_network"]:
            raise FindingError(openstack.NETWORK_NAME_TAKEN.about(network_name, section=section, cidr=cidr))

    def _subnets_on(self, network_name: str | None) -> list[Resource]:
        """Return the subnets of one network or, without a name, of every network that the project can use."""
        if network_name:
            networks = [self.provider.find_one("network", network_name, self.networks)]
        else:
            project = self.provider.cloud.project
            networks = [network for network in self.networks if network["project_id"] == project or network["shared"]]
        network_ids = {network["id"] for network in networks}
        return [subnet for subnet in self._all_subnets if subnet["network_id"] in network_ids]
