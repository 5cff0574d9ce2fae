"""OpenStack: Neutron's groups and ports, and Designate."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import partial
from typing import TYPE_CHECKING

from ....module_utils.findings import Finding, listed, warning
from ...jobs import Arguments, Job
from .. import arguments
from ..arguments import platform_keys, texts
from ..descriptor import TLS, Descriptor, Module, Platform

if TYPE_CHECKING:
    from ....module_utils.openstack.port_options import PortArgument, PortsArguments, PublicArgument
    from ....module_utils.openstack.rules_info import RulesInfoArguments
    from ....module_utils.openstack.security_groups import SecurityGroupsArguments
    from ...description.model import Cluster
    from ...planning.model import Plan

CLOUD_KEYS = ("cloud", *TLS)
MOST_PAIRS = 10


def groups(plan: Plan, job: Job) -> SecurityGroupsArguments:
    cluster = plan.cluster
    return {
        "groups": list(cluster.roles),
        "networks": arguments.machine_ranges(cluster),
        "rules": arguments.rules(plan),
        "nodes": [
            {"name": node.name, "role": node.role, "port": node.port, "etcd": "etcd" in node.roles}
            for node in cluster.members
        ],
    }


def ports(plan: Plan, job: Job) -> PortsArguments:
    cluster, networks, options = plan.cluster, plan.cluster.networks, plan.cluster.platform.options
    node_ports: list[PortArgument] = [
        {**_port(node.name, node.role, node.ips), "mac": node.mac, "port": node.port, "etcd": "etcd" in node.roles}
        for node in cluster.nodes
    ]
    return {
        "network": options.get("network"),
        "subnet": options.get("subnet"),
        "external_network": options.get("external_network"),
        "create_network": options.get("create_network", False),
        "ports": [*node_ports, *_vip_ports(cluster), *_pool_ports(cluster)],
        "subnets": [
            {"cidr": str(entry.cidr), "gateway": arguments.text_or_none(entry.gateway), "network": entry.network}
            for entry in networks.machine
        ],
        "public": list(_public_addresses(cluster)),
        "join_groups": cluster.sections["security_groups"].provider == "openstack",
        "pod_networks": texts(networks.pod_ranges),
        "pods_are_routed": "routed" in cluster.traits and cluster.cni != "kuryr",
        "nameservers": texts(networks.nameservers),
        "keep_free": arguments.kept_free(cluster),
        "ntp": [server for server in arguments.ntp_addresses(cluster) if ":" not in server],
        "mtu": networks.mtu,
    }


def _port(name: str, role: str, addresses: Iterable[object]) -> PortArgument:
    return {"name": name, "role": role, "addresses": texts(addresses), "mac": None, "port": None, "etcd": False}


def _vip_ports(cluster: Cluster) -> Iterator[PortArgument]:
    ends, unheld = cluster.endpoints, set(cluster.vips)
    for name, addresses in (("api", ends.api), ("api-int", ends.api_int), ("apps", ends.ingress)):
        if held := [address for address in addresses if address in unheld]:
            yield _port(name, "vip", held)
            unheld -= set(held)


def _pool_ports(cluster: Cluster) -> Iterator[PortArgument]:
    """Each holds a pool's addresses, so that Neutron gives them to nobody else."""
    for pool in cluster.networks.service_pools:
        homes = {ip: home.cidr for ip in pool.addresses if (home := cluster.networks.holding(ip))}
        usable = [ip for ip, cidr in homes.items() if ip not in (cidr[0], cidr[-1], *cluster.vips)]
        yield _port(str(pool), "pool", usable)


def _pools_fit(cluster: Cluster) -> Iterator[Finding]:
    networks, key = cluster.networks, "networks.service_pools"
    if large := [pool for pool in networks.service_pools if not pool.addresses and networks.holding(pool.first)]:
        message = f"{listed(large)} is too large to reserve, so Neutron may give its addresses to other ports"
        yield warning("vip.pool", key, message, "keep it out of the subnet's allocation pools")
    pairs = len(cluster.vips) + len(networks.service_pool_ranges) + len(networks.pod) * cluster.routes_pods
    if pairs > MOST_PAIRS:
        message = f"each node's port needs {pairs} address pairs, and Neutron allows {MOST_PAIRS} by default"
        yield warning("vip.address_pairs", key, message, "use whole ranges, such as a /28: each takes one pair")


def _public_addresses(cluster: Cluster) -> Iterator[PublicArgument]:
    ends = cluster.endpoints
    master = next((node.name for node in cluster.members if node.role == "control_plane"), "")
    for name, outside, inside in (("api", ends.api_public, ends.api), ("ingress", ends.ingress_public, ends.ingress)):
        if outside:
            target = next((str(ip) for ip in inside if ip.version == 4), master)
            yield {"name": name, "address": str(outside), "target": target}


def nodes(plan: Plan, job: Job) -> RulesInfoArguments:
    members = plan.cluster.members
    return {"nodes": [{"name": node.name, "addresses": texts(node.ips), "port": node.port} for node in members]}


def _cloud(cluster: Cluster, job: Job) -> Arguments:
    """Designate may serve a cluster on another platform, and then the certificate settings are that platform's."""
    keys = CLOUD_KEYS if cluster.platform.provider in ("openstack", "none") else ("cloud",)
    return platform_keys(*keys)(cluster, job)


_module = partial(Module, connection=_cloud, credentials="openstack", credentials_option="auth")
GROUPS = _module("openstack_security_groups", groups, learns=True)
PORTS = _module("openstack_ports", ports, learns=True, assigns_addresses=True)
RULES_INFO = _module("openstack_rules_info", nodes)
RECORDS = _module("designate_records", partial(arguments.records, usual_view="external"))

PROVIDERS = (
    Descriptor(
        "security_groups", "openstack", GROUPS, takes=("remote_groups",), platform="openstack", rules_reader=RULES_INFO
    ),
    Descriptor("dhcp", "openstack", PORTS, platform="openstack", checks=_pools_fit),
    Descriptor("dns", "designate", RECORDS, takes=("ttl", *arguments.RECORD_KEYS), platform_takes=CLOUD_KEYS),
)
PLATFORM = Platform(
    "openstack",
    takes=(*CLOUD_KEYS, "network", "subnet", "external_network", "create_network", "attach_floating"),
    uses_infra_id=True,
    node_takes=("port",),
    usual=lambda cluster: {"security_groups": "openstack", "dhcp": "openstack"},
    rules_reader=RULES_INFO,
    nodes_call_api=True,
    always_filters=True,
    assigns_addresses=True,
    vip_hosts={"api": 5, "ingress": 7},  # as the OpenShift installer chooses them
    admit_stand_ins=(
        "turn off port security on the probe host's port,"
        " or give it the nodes' MACs and addresses as allowed address pairs"
    ),
)
