"""The project's servers that match a glob, with their ports."""

from __future__ import annotations

from collections.abc import Mapping

from ..._core.arguments import OPENSTACK
from ..._core.machines import Card, Machine, Survey, matches
from .client import Cloud, CloudOptions
from .neutron import Resource

OPTIONS = OPENSTACK


def survey(params: CloudOptions, glob: str) -> Survey:
    cloud = Cloud(params)
    servers = cloud.list("compute", "servers")
    networks, subnets = (
        {found["id"]: found for found in cloud.list("network", kind)} for kind in ("networks", "subnets")
    )
    names = [network["name"] for network in networks.values()]
    labels = {
        identity: network["name"] if network["name"] and names.count(network["name"]) == 1 else identity
        for identity, network in networks.items()
    }
    ports = cloud.list("network", "ports", project_id=cloud.project)
    found = [
        _machine(server, [port for port in ports if port["device_id"] == server["id"]], labels, subnets)
        for server in servers
        if matches(server["name"], glob)
    ]
    return Survey(found, [server["name"] for server in servers])


def _machine(
    server: Resource, ports: list[Resource], labels: Mapping[str, str], subnets: Mapping[str, Resource]
) -> Machine:
    cards, nameservers = [], []
    for port in ports:
        homes = {ip["ip_address"]: subnets[ip["subnet_id"]] for ip in port["fixed_ips"] if ip["subnet_id"] in subnets}
        addresses = [f"{ip}/{subnet['cidr'].partition('/')[2]}" for ip, subnet in homes.items()]
        gateways = [subnet["gateway_ip"] for subnet in homes.values() if subnet["gateway_ip"]]
        network = labels.get(port["network_id"], port["network_id"])
        cards.append(Card(port["id"], port["mac_address"].lower(), network, addresses, gateways))
        nameservers += [ip for subnet in homes.values() for ip in subnet["dns_nameservers"]]
    return Machine(server["name"], server["id"], cards, list(dict.fromkeys(nameservers)))
