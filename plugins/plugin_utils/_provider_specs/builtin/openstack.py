"""Describes OpenStack: Neutron's groups and ports, Octavia and Designate."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from functools import partial
from typing import TYPE_CHECKING, Literal

from ....module_utils._core.checks import provider_settings
from ....module_utils._core.findings import Finding
from ....module_utils._core.results import ProviderFacts
from ..._jobs.job import Arguments, Job
from ..._model.addresses import Address
from ..._model.cluster import Cluster
from ..._model.plan import Plan
from .. import arguments
from ..arguments import platform_keys, texts
from ..spec import TLS_KEYS, ModuleSpec, PlatformSpec, ProviderSpec, SurveySpec

if TYPE_CHECKING:  # a run that does not use this provider need not load its options
    from ....module_utils._providers.openstack.options import (
        FloatingAddressArgument,
        InfraIdArguments,
        NeutronSubnetsArguments,
        OctaviaArguments,
        OpenStackPortArgument,
        OpenStackPortsArguments,
        OpenStackRulesInfoArguments,
        OpenStackSecurityGroupsArguments,
    )

CLOUD_KEYS = ("cloud", "region", *TLS_KEYS)
MOST_ADDRESS_PAIRS = 10  # on one port, by default
# The first releases whose installer takes these keys without `featureSet: TechPreviewNoUpgrade`.
VIP_LISTS_SINCE, USER_MANAGED_SINCE, CONTROL_PLANE_PORT_SINCE = (4, 12), (4, 14), (4, 15)
CONTROL_PLANE_PORT_PREVIEW = (4, 14)


def _infra_id(cluster: Cluster) -> InfraIdArguments:
    return {"infra_id": arguments.text_or_none(cluster.infra_id), "keep_infra_id": cluster.awaits_infra_id}


def _subnets(cluster: Cluster) -> NeutronSubnetsArguments:
    options = cluster.platform.options
    return {
        "network": options.get("network"),
        "subnet": options.get("subnet"),
        "create_network": options.get("create_network", False),
        "subnets": [
            {"cidr": str(network.cidr), "gateway": arguments.text_or_none(network.gateway), "network": network.network}
            for network in cluster.networks.machine
        ],
    }


def _public_state(cluster: Cluster) -> Literal["attached", "detached", "unchanged"]:
    """Return whether the floating addresses should lead to their targets.

    They wait while the installer has yet to run: its metadata.json is missing, or the install-config names them and
    nothing says that it has run. The file may also have been lost, so waiting never detaches them.
    """
    stated = cluster.platform.options.get("attach_floating")
    if stated is not None:
        return "attached" if stated else "detached"
    installer_has_run = bool(cluster.infra_id) or cluster.phase == "running"
    if cluster.awaits_infra_id or (cluster.installer.names_floating_addresses and not installer_has_run):
        return "unchanged"
    return "attached"


def _octavia_public_state(cluster: Cluster) -> Literal["attached", "detached", "unchanged"]:
    """Return the same for Octavia's. We never tell the installer of them, so they wait only if the user does."""
    state = _public_state(cluster)
    if state == "unchanged" and not cluster.installer.names_floating_addresses:
        return "attached"
    return state


def _octavia_addresses(cluster: Cluster) -> list[str]:
    is_ours = cluster.sections["load_balancer"].provider == "octavia"
    return texts(cluster.endpoints.held_by("load_balancer")) if is_ours else []


def groups(plan: Plan, job: Job) -> OpenStackSecurityGroupsArguments:
    """Return the arguments of `openstack_security_groups`."""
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


def ports(plan: Plan, job: Job) -> OpenStackPortsArguments:
    """Return the arguments of `openstack_ports`."""
    cluster, networks, options = plan.cluster, plan.cluster.networks, plan.cluster.platform.options
    node_ports: list[OpenStackPortArgument] = [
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
        "balancer_addresses": _octavia_addresses(cluster),
        "join_groups": cluster.sections["security_groups"].provider == "openstack",
        "pod_networks": texts(networks.pod_ranges),
        "pods_are_routed": "routed" in cluster.traits and cluster.cni != "kuryr",
        "nameservers": texts(networks.nameservers),
        "keep_free": arguments.kept_free(cluster),
        "ntp": [server for server in arguments.ntp_addresses(cluster) if ":" not in server],
        "mtu": networks.mtu,
    }


def _port(name: str, role: str, addresses: Iterable[object]) -> OpenStackPortArgument:
    return {"name": name, "role": role, "addresses": texts(addresses), "mac": None, "port": None, "etcd": False}


def _vip_ports(cluster: Cluster) -> Iterator[OpenStackPortArgument]:
    """Yield a port for each endpoint's VIPs. A VIP that two endpoints share goes to the first."""
    endpoints, without_port = cluster.endpoints, set(cluster.vips)
    for name, addresses in (("api", endpoints.api), ("api-int", endpoints.api_int), ("apps", endpoints.ingress)):
        vips = [address for address in addresses if address in without_port]
        if vips:
            yield _port(name, "vip", vips)
            without_port -= set(vips)


def _pool_ports(cluster: Cluster) -> Iterator[OpenStackPortArgument]:
    """Yield a port that holds each service pool's IP addresses, so that Neutron gives them to nobody else."""
    for pool in cluster.networks.service_pools:
        usable = []
        for ip in pool.addresses:
            network = cluster.networks.holding(ip)
            if network and ip not in (network.cidr[0], network.cidr[-1], *cluster.vips):
                usable.append(ip)
        yield _port(str(pool), "pool", usable)


def _check_service_pools(cluster: Cluster) -> Iterator[Finding]:
    networks = cluster.networks
    for pool in networks.service_pools:
        if not pool.addresses and networks.holding(pool.first):
            yield provider_settings.POOL_TOO_LARGE_TO_RESERVE.about(pool)
    pairs = len(cluster.vips) + len(networks.service_pool_ranges)
    if cluster.routes_pods:
        pairs += len(networks.pod)
    if pairs > MOST_ADDRESS_PAIRS:
        yield provider_settings.TOO_MANY_ADDRESS_PAIRS.about(
            "networks.service_pools", pairs=pairs, limit=MOST_ADDRESS_PAIRS
        )


def _endpoint_addresses(cluster: Cluster) -> Iterator[tuple[str, tuple[Address, ...], Address | str | None]]:
    """Yield the name, the IP addresses and the public IP address of the API and of ingress."""
    yield "api", cluster.endpoints.api, cluster.endpoints.api_public
    yield "ingress", cluster.endpoints.ingress, cluster.endpoints.ingress_public


def _public_addresses(cluster: Cluster) -> Iterator[FloatingAddressArgument]:
    """Yield each floating address. It leads to its endpoint's IPv4 address, or else to the first master's port."""
    master = next((node.name for node in cluster.members if node.role == "control_plane"), "")
    for name, inside, outside in _endpoint_addresses(cluster):
        if outside:
            target = next((str(ip) for ip in inside if ip.version == 4), master)
            yield {"name": name, "address": str(outside), "target": target}


def listeners(plan: Plan, job: Job) -> OctaviaArguments:
    """Return the arguments of `octavia_listeners`."""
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
        "public": [public for public in _public_addresses(cluster) if public["target"] in _octavia_addresses(cluster)],
        "public_state": _octavia_public_state(cluster),
    }


def _check_octavia_addresses(cluster: Cluster) -> Iterator[Finding]:
    for address in _octavia_addresses(cluster):
        for node in cluster.nodes:
            if address in texts(node.ips):
                yield provider_settings.OCTAVIA_ADDRESS_IS_A_NODES.about(address, node=node.name)


def install_config(plan: Plan, facts: ProviderFacts) -> Mapping[str, object] | None:
    """Return `platform.openstack` of install-config.yaml, or None until the subnets exist.

    It has no `externalDNS`, which the installer refuses beside a given subnet.
    """
    cluster, endpoints = plan.cluster, plan.cluster.endpoints
    if not cluster.is_openshift or "subnets" not in facts:
        return None
    first_by_family: dict[bool, str] = {}  # the masters' ports take one subnet of each
    for cidr, identity in facts["subnets"].items():
        first_by_family.setdefault(":" in cidr, identity)
    subnets = list(first_by_family.values())
    part: dict[str, object] = {
        "cloud": arguments.text_or_none(cluster.platform.options.get("cloud")),
        "externalNetwork": facts.get("external_network"),
    }
    # Dual stack cannot be written in any other way, so it uses the preview.
    if cluster.may_run(CONTROL_PLANE_PORT_PREVIEW if len(subnets) > 1 else CONTROL_PLANE_PORT_SINCE, None):
        fixed = [{"subnet": {"id": identity}} for identity in subnets]
        part["controlPlanePort"] = {"network": {"id": facts["network"]}, "fixedIPs": fixed}
    else:
        part["machinesSubnet"] = subnets[0]
    if endpoints.managed_by == "load_balancer" and cluster.may_run(USER_MANAGED_SINCE, None):
        part["loadBalancer"] = {"type": "UserManaged"}
    for name, inside, outside in _endpoint_addresses(cluster):
        if endpoints.managed_by != "node" and inside:
            if cluster.may_run(VIP_LISTS_SINCE, None):
                part[f"{name}VIPs"] = texts(inside)
            else:
                part[f"{name}VIP"] = str(inside[0])
        if endpoints.managed_by == "cluster" and str(outside) in facts.get("detached", ()):
            part[f"{name}FloatingIP"] = str(outside)
    return {key: value for key, value in part.items() if value}


def _check_release(cluster: Cluster) -> Iterator[Finding]:
    """Report what `install_config` cannot ask of this release's installer. An imported install-config needs no part."""
    if not cluster.release or cluster.installer.platform or cluster.phase == "running":
        return
    release = ".".join(map(str, cluster.release))
    if cluster.endpoints.managed_by == "load_balancer" and not cluster.may_run(USER_MANAGED_SINCE, None):
        yield provider_settings.RELEASE_LACKS_USER_MANAGED.about("version", release=release)
    if len(cluster.families) > 1 and not cluster.may_run(CONTROL_PLANE_PORT_SINCE, None):
        yield provider_settings.RELEASE_LACKS_DUAL_STACK.about("version", release=release)


def nodes(plan: Plan, job: Job) -> OpenStackRulesInfoArguments:
    """Return the arguments of `openstack_rules_info`."""
    members = plan.cluster.members
    return {"nodes": [{"name": node.name, "addresses": texts(node.ips), "port": node.port} for node in members]}


def _cloud(cluster: Cluster, job: Job) -> Arguments:
    """Return the connection. Designate may serve a cluster on another platform, which then owns the TLS keys."""
    keys = CLOUD_KEYS if cluster.platform.provider in ("openstack", "none") else ("cloud", "region")
    return platform_keys(*keys)(cluster, job)


_module = partial(ModuleSpec, connection=_cloud, credentials="openstack", credentials_option="auth")
GROUPS = _module("openstack_security_groups", groups, learns=True)
PORTS = _module("openstack_ports", ports, learns=True, assigns_addresses=True, makes_stale=("octavia_listeners",))
LISTENERS = _module("octavia_listeners", listeners)
RULES_INFO = _module("openstack_rules_info", nodes)
RECORDS = _module("designate_records", arguments.zone_records)

PROVIDERS = (
    ProviderSpec(
        "security_groups",
        "openstack",
        GROUPS,
        summary="A security group for each role, and one for all nodes",
        takes=("remote_groups",),
        platform="openstack",
        rules_reader=RULES_INFO,
    ),
    ProviderSpec(
        "dhcp",
        "openstack",
        PORTS,
        summary="A Neutron port for each node and virtual address",
        platform="openstack",
        checks=_check_service_pools,
    ),
    ProviderSpec(
        "dns",
        "designate",
        RECORDS,
        summary="Records and zones in OpenStack's DNS service",
        takes=("ttl", *arguments.RECORD_KEYS),
        platform_takes=CLOUD_KEYS,
        usual_view="external",
    ),
    ProviderSpec(
        "load_balancer",
        "octavia",
        LISTENERS,
        summary="A load balancer for each endpoint's address, in OpenStack",
        takes=("driver", "sources"),
        platform="openstack",
        serves_any_machines=True,
        checks=_check_octavia_addresses,
        makes_its_addresses=True,
    ),
)
PLATFORM = PlatformSpec(
    "openstack",
    takes=(*CLOUD_KEYS, "network", "subnet", "external_network", "create_network", "attach_floating"),
    checks=_check_release,
    uses_infra_id=True,
    install_config=install_config,
    node_takes=("port",),
    usual=lambda cluster: {"security_groups": "openstack", "dhcp": "openstack"},
    rules_reader=RULES_INFO,
    surveyor=SurveySpec("_providers.openstack.survey", "network", credentials_option="auth"),
    nodes_call_api=True,
    always_filters=True,
    assigns_addresses=True,
    vip_hosts={"api": 5, "ingress": 7},  # as the OpenShift installer chooses them
    allow_simulated_nodes=(
        "Turn off port security on the probe host's port,"
        " or give it the nodes' MACs and addresses as allowed address pairs."
    ),
)
