"""Fixed addresses, for nodes that boot without DHCP: kernel arguments, and NMState for the agent installer."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

import yaml

from ....module_utils.findings import Finding, fault, warning
from ....module_utils.kernel_arguments import StaticNetwork, kernel_arguments
from .. import arguments
from ..arguments import texts
from ..descriptor import Descriptor, Files

if TYPE_CHECKING:
    from ...description.model import Cluster, Node
    from ...planning.model import Plan


def files(plan: Plan) -> dict[str, str]:
    cluster, networks = plan.cluster, plan.cluster.networks
    network = StaticNetwork(
        subnets=arguments.subnets(cluster), nameservers=texts(networks.nameservers), mtu=networks.mtu
    )
    lines = [
        f"{node.name}: {kernel_arguments(node.fqdn, texts(node.ips), node.mac, network)}" for node in cluster.members
    ]
    hosts = [_agent_host(node, cluster) for node in cluster.members if node.role != "bootstrap"]
    return {
        "static/kernel-arguments.txt": "\n".join(lines),
        "static/agent-hosts.yaml": yaml.safe_dump({"hosts": hosts}, sort_keys=False),
    }


def _agent_host(node: Node, cluster: Cluster) -> dict[str, object]:
    """The agent matches the NIC by its MAC, so its name here is only a label."""
    networks, name = cluster.networks, node.nic or "eth0"
    interface: dict[str, object] = {"name": name, "type": "ethernet", "state": "up"}
    interface |= {key: value for key, value in (("mac-address", node.mac), ("mtu", networks.mtu)) if value}
    interface |= {"ipv4": {"enabled": False}, "ipv6": {"enabled": False}}
    routes = []
    for address in node.ips:
        if home := networks.holding(address):
            entries = [{"ip": str(address), "prefix-length": home.cidr.prefixlen}]
            interface[f"ipv{address.version}"] = {"enabled": True, "dhcp": False, "address": entries}
            if home.gateway:
                everything = "0.0.0.0/0" if address.version == 4 else "::/0"
                routes.append(
                    {"destination": everything, "next-hop-address": str(home.gateway), "next-hop-interface": name}
                )
    resolver = {"server": texts(networks.nameservers), "search": list(networks.search)}
    return {
        "hostname": node.name,
        "role": {"control_plane": "master", "infra": "worker"}.get(node.role, node.role),
        "interfaces": [{"name": name, "macAddress": node.mac}],
        "networkConfig": {
            "interfaces": [interface],
            "dns-resolver": {"config": resolver},
            "routes": {"config": routes},
        },
    }


def _undelivered(plan: Plan, section: str) -> Iterator[Finding]:
    if not (plan.cluster.has_vms and plan.cluster.platform_facts.boots_fixed_addresses):
        fix = "boot each node with its kernel arguments, or add the hosts to agent-config.yaml"
        yield warning("dhcp.static", "manifests/static/", "written to the output, and not yet delivered", fix)


def _needs_a_resolver(cluster: Cluster) -> Iterator[Finding]:
    if cluster.members and not cluster.networks.nameservers:
        message = "the nodes have static addresses and no nameserver, so they resolve nothing"
        yield fault("dns.static_resolver", "networks.nameservers", message, "set it")


PROVIDERS = (
    Descriptor(
        "dhcp",
        "static",
        files=Files(files, _undelivered, mark_names_section=False),
        checks=_needs_a_resolver,
        needs_vms=True,
        gives_leases=False,
        hands_out_router=True,
    ),
)
