"""Lists the project's servers and their ports, from which `init` drafts a description."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping

from ..._core.argument_spec import argument_spec
from ..._core.machines import Survey, SurveyedNic, SurveyedVm, matches
from .client import OpenStackCloud
from .options import OpenStackCloudOptions
from .resources import Resource, mac_of

OPTIONS = argument_spec(OpenStackCloudOptions)


def survey(params: OpenStackCloudOptions, glob: str) -> Survey:
    """Return the servers whose name matches a glob, and the names of all servers."""
    cloud = OpenStackCloud(params)
    servers = cloud.read_all("compute", "servers")
    network_names = _unique_names(cloud.read_all("network", "networks"))
    subnets = {subnet["id"]: subnet for subnet in cloud.read_all("network", "subnets")}
    ports_by_server: dict[str, list[Resource]] = {}
    for port in cloud.read_all("network", "ports", project_id=cloud.project):
        ports_by_server.setdefault(port["device_id"], []).append(port)
    machines = [
        _machine(server, ports_by_server.get(server["id"], []), network_names, subnets)
        for server in servers
        if matches(server["name"], glob)
    ]
    region = cloud.region_of("compute")
    return Survey(machines, [server["name"] for server in servers], platform={"region": region} if region else {})


def _unique_names(networks: list[Resource]) -> dict[str, str]:
    """Return the name of each network by its id, unless it has no name or shares it with another."""
    uses = Counter(network["name"] for network in networks)
    return {network["id"]: network["name"] for network in networks if network["name"] and uses[network["name"]] == 1}


def _machine(
    server: Resource, ports: list[Resource], network_names: Mapping[str, str], subnets: Mapping[str, Resource]
) -> SurveyedVm:
    nics, nameservers = [], []
    for port in ports:
        addresses, gateways = [], []
        for fixed in port["fixed_ips"]:
            subnet = subnets.get(fixed["subnet_id"])
            if not subnet:
                continue
            addresses.append(f"{fixed['ip_address']}/{subnet['cidr'].partition('/')[2]}")
            if subnet["gateway_ip"]:
                gateways.append(subnet["gateway_ip"])
            nameservers += subnet["dns_nameservers"]
        network = network_names.get(port["network_id"], port["network_id"])
        nics.append(SurveyedNic(port["id"], mac_of(port), network, addresses, gateways))
    return SurveyedVm(server["name"], server["id"], nics, list(dict.fromkeys(nameservers)))
