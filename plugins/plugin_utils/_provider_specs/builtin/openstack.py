"""OpenStack: Neutron's groups and ports, Octavia and Designate."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from functools import partial
from typing import TYPE_CHECKING

from ....module_utils._core.findings import Finding, fault, format_list, warning
from ..._jobs.job import Arguments, Job
from .. import arguments
from ..arguments import platform_keys, texts
from ..spec import TLS, Module, Platform, ProviderSpec, Surveyor

if TYPE_CHECKING:
    from ....module_utils._core.results import Facts
    from ....module_utils._providers.openstack.floating import PublicArgument
    from ....module_utils._providers.openstack.infra_id import InfraIdArguments
    from ....module_utils._providers.openstack.octavia import OctaviaArguments
    from ....module_utils._providers.openstack.port_options import PortArgument, PortsArguments
    from ....module_utils._providers.openstack.rules_info import RulesInfoArguments
    from ....module_utils._providers.openstack.security_groups import SecurityGroupsArguments
    from ....module_utils._providers.openstack.subnets import SubnetsArguments
    from ..._description.model import Cluster
    from ..._plan.model import Plan

CLOUD_KEYS = ("cloud", *TLS)
MOST_PAIRS = 10
VIP_LISTS_SINCE, USER_MANAGED_SINCE, CONTROL_PLANE_PORT_SINCE = (4, 12), (4, 13), (4, 14)  # of the install-config


def _infra_id(cluster: Cluster) -> InfraIdArguments:
    return {"infra_id": arguments.text_or_none(cluster.infra_id), "keep_infra_id": cluster.awaits_infra_id}


def _subnets(cluster: Cluster) -> SubnetsArguments:
    options = cluster.platform.options
    return {
        "network": options.get("network"),
        "subnet": options.get("subnet"),
        "create_network": options.get("create_network", False),
        "subnets": [
            {"cidr": str(entry.cidr), "gateway": arguments.text_or_none(entry.gateway), "network": entry.network}
            for entry in cluster.networks.machine
        ],
    }


def _public_state(cluster: Cluster) -> str:
    """While the installer has yet to run, they wait. A lost metadata.json must not detach them."""
    if (stated := cluster.platform.options.get("attach_floating")) is not None:
        return "attached" if stated else "detached"
    return "unchanged" if cluster.awaits_infra_id else "attached"


def _in_octavia(cluster: Cluster) -> list[str]:
    is_ours = cluster.sections["load_balancer"].provider == "octavia"
    return texts(cluster.endpoints.held_by("load_balancer")) if is_ours else []


def groups(plan: Plan, job: Job) -> SecurityGroupsArguments:
    cluster = plan.cluster
    return {
        **_infra_id(cluster),
        "remote_groups": cluster.sections["security_groups"].options.get("remote_groups"),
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
        **_subnets(cluster),
        **_infra_id(cluster),
        "external_network": options.get("external_network"),
        "ports": [*node_ports, *_vip_ports(cluster), *_pool_ports(cluster)],
        "public": list(_public_addresses(cluster)),
        "public_state": _public_state(cluster),
        "balancer_addresses": _in_octavia(cluster),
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
        message = f"{format_list(large)} is too large to reserve, so Neutron may give its addresses to other ports"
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


def listeners(plan: Plan, job: Job) -> OctaviaArguments:
    cluster = plan.cluster
    return {
        **_subnets(cluster),
        **_infra_id(cluster),
        "driver": cluster.sections["load_balancer"].options.get("driver"),
        "listeners": [
            {
                "name": listener.name,
                "port": listener.port,
                "addresses": texts(listener.addresses),
                "members": [{"name": node.name, "addresses": texts(node.ips)} for node in listener.members],
                "health_path": listener.health_path,
                "sticky": listener.sticky,
                "clients": texts(listener.sources),
            }
            for listener in plan.listeners
        ],
        "public": list(_public_balancers(cluster)),
        # The installer is never told of these addresses, so they need not wait for it.
        "public_state": "detached" if _public_state(cluster) == "detached" else "attached",
    }


def _public_balancers(cluster: Cluster) -> Iterator[PublicArgument]:
    return (entry for entry in _public_addresses(cluster) if entry["target"] in _in_octavia(cluster))


def _balancers_fit(cluster: Cluster) -> Iterator[Finding]:
    holders = {str(ip): node.name for node in cluster.nodes for ip in node.ips}
    for address in (address for address in _in_octavia(cluster) if address in holders):
        message = f"Octavia needs this address for a port of its own, and {holders[address]} has it"
        yield fault("load_balancer.address", address, message, "choose a free one")


def install_config(plan: Plan, facts: Facts) -> Mapping[str, object] | None:
    """None until the subnets exist. It has no `externalDNS`, which the installer refuses beside a given subnet."""
    cluster, ends = plan.cluster, plan.cluster.endpoints
    if not cluster.is_openshift or "subnets" not in facts:
        return None
    subnets = list(facts["subnets"].values())
    part: dict[str, object] = {
        "cloud": arguments.text_or_none(cluster.platform.options.get("cloud")),
        "externalNetwork": facts.get("external_network"),
    }
    if cluster.may_run(CONTROL_PLANE_PORT_SINCE, None):
        fixed = [{"subnet": {"id": identity}} for identity in subnets]
        part["controlPlanePort"] = {"network": {"id": facts["network"]}, "fixedIPs": fixed}
    else:
        part["machinesSubnet"] = subnets[0]
    if ends.managed_by == "load_balancer" and cluster.may_run(USER_MANAGED_SINCE, None):
        part["loadBalancer"] = {"type": "UserManaged"}
    for name, inside, outside in (("api", ends.api, ends.api_public), ("ingress", ends.ingress, ends.ingress_public)):
        if ends.managed_by != "node" and inside:
            is_a_list = cluster.may_run(VIP_LISTS_SINCE, None)
            part[f"{name}VIP" + "s" * is_a_list] = texts(inside) if is_a_list else str(inside[0])
        if ends.managed_by == "cluster" and str(outside) in facts.get("detached", ()):
            part[f"{name}FloatingIP"] = str(outside)
    return {key: value for key, value in part.items() if value}


def nodes(plan: Plan, job: Job) -> RulesInfoArguments:
    members = plan.cluster.members
    return {"nodes": [{"name": node.name, "addresses": texts(node.ips), "port": node.port} for node in members]}


def _cloud(cluster: Cluster, job: Job) -> Arguments:
    """Designate may serve a cluster on another platform, and then the certificate settings are that platform's."""
    keys = CLOUD_KEYS if cluster.platform.provider in ("openstack", "none") else ("cloud",)
    return platform_keys(*keys)(cluster, job)


_module = partial(Module, connection=_cloud, credentials="openstack", credentials_option="auth")
GROUPS = _module("openstack_security_groups", groups, learns=True)
PORTS = _module("openstack_ports", ports, learns=True, assigns_addresses=True, makes_stale=("octavia_listeners",))
LISTENERS = _module("octavia_listeners", listeners)
RULES_INFO = _module("openstack_rules_info", nodes)
RECORDS = _module("designate_records", arguments.zone_records)

PROVIDERS = (
    ProviderSpec(
        "security_groups", "openstack", GROUPS, takes=("remote_groups",), platform="openstack", rules_reader=RULES_INFO
    ),
    ProviderSpec("dhcp", "openstack", PORTS, platform="openstack", checks=_pools_fit),
    ProviderSpec(
        "dns",
        "designate",
        RECORDS,
        takes=("ttl", *arguments.RECORD_KEYS),
        platform_takes=CLOUD_KEYS,
        usual_view="external",
    ),
    ProviderSpec(
        "load_balancer",
        "octavia",
        LISTENERS,
        takes=("driver", "sources"),
        platform="openstack",
        serves_any_machines=True,
        checks=_balancers_fit,
        makes_its_addresses=True,
    ),
)
PLATFORM = Platform(
    "openstack",
    takes=(*CLOUD_KEYS, "network", "subnet", "external_network", "create_network", "attach_floating"),
    uses_infra_id=True,
    install_config=install_config,
    node_takes=("port",),
    usual=lambda cluster: {"security_groups": "openstack", "dhcp": "openstack"},
    rules_reader=RULES_INFO,
    surveyor=Surveyor("_providers.openstack.survey", "network", credentials_option="auth"),
    nodes_call_api=True,
    always_filters=True,
    assigns_addresses=True,
    vip_hosts={"api": 5, "ingress": 7},  # as the OpenShift installer chooses them
    admit_stand_ins=(
        "turn off port security on the probe host's port,"
        " or give it the nodes' MACs and addresses as allowed address pairs"
    ),
)
