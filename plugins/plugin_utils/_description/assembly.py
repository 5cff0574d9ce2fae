"""Fills in every default, and so turns settings into a Cluster."""

from __future__ import annotations

import os
from collections.abc import Mapping
from dataclasses import replace
from ipaddress import ip_address, ip_network
from pathlib import Path
from typing import Any

from ...module_utils._core.findings import Finding, fault, passed, warning
from ...module_utils._core.results import Facts
from .._catalog.cnis import CNIS
from .._catalog.distributions import AS_MACHINE_CONFIG, DISTRIBUTIONS, OVN_DEFAULT_SINCE, VIPS_BY_DEFAULT_ON
from .._provider_specs.registry import SECTIONS, spec_of
from .._provider_specs.spec import ProviderSpec
from .endpoints import assemble_endpoints, at_first_master, without_needless_balancer
from .failure_domains import assemble_platform
from .model import (
    Cluster,
    ClusterProxy,
    ExtraFlow,
    ExtraRecord,
    InstallerSettings,
    MachineNetwork,
    Networks,
    Node,
    PodNetwork,
    Section,
)
from .nodes import assemble_nodes
from .readers.inventory import Inventory
from .settings import Settings
from .values import Address, ApiAddress

MAY_DEFAULT = ("cni", "networks.machine", "networks.pod", "networks.service", "endpoints.api", "endpoints.ingress")


def assemble(settings: Settings, inventory: Inventory, folder: Path, findings: list[Finding]) -> Cluster:
    get = settings.get
    distribution, cni, networks = get("distribution", "openshift"), _cni(settings), _networks(settings)
    options = settings.under("cni_options")
    features = {*get("features", ()), *get("more_features", ())}
    if options.get("encryption", "none") != "none":
        features.add(options["encryption"])
    if options.get("bgp"):
        features.add("bgp")
    proxies = tuple(dict.fromkeys(server for key in ("http", "https") if (server := get(f"proxy.{key}"))))
    take_port_from_address(settings, findings)
    platform = _with_paths(settings.under("platform"), folder)
    method = _install_method(settings, findings)
    provisioning = get("provisioning_network") or (get("default_provisioning_network") if method == "ipi" else None)
    nodes = assemble_nodes(settings, findings, boots_elsewhere=method == "ipi" and bool(provisioning))
    retired = tuple(node for node in nodes if node.role == "bootstrap" and get("phase") == "running")
    cluster = Cluster(
        name=get("name"),
        base_domain=get("base_domain"),
        distribution=distribution,
        version=get("version"),
        cni=cni,
        cni_options=options,
        features=frozenset(features),
        install_method=method,
        phase=get("phase", "install"),
        schedulable_masters=get("schedulable_masters", get("replicas", {}).get("worker") == 0),
        networks=networks,
        endpoints=assemble_endpoints(settings, networks),
        nodes=tuple(node for node in nodes if node not in retired),
        retired=retired,
        empty_groups=get("empty_groups", ()),
        rendezvous_ip=get("rendezvous_ip"),
        infra_id=get("known_infra_id"),
        awaits_infra_id=bool(get("infra_id")) and not get("known_infra_id"),
        proxy=ClusterProxy(proxies, get("proxy.no_proxy", ())) if proxies else None,
        mirrors=tuple(dict.fromkeys(get("mirrors", ()))),
        platform=assemble_platform(platform, networks, settings, findings),
        sections={},
        ssh_ports=get("networks.ssh_port", ()),
        probe_host=next(iter(inventory.hosts(get("probe.host", ""))), get("probe.host")),
        installer_host=next(iter(inventory.hosts(get("probe.installer", ""))), get("probe.installer")),
        assisted=_with_paths(settings.under("assisted"), folder),
        manifests=folder / os.path.expanduser(get("manifests")) if get("manifests") else None,
        extra_flows=tuple(ExtraFlow(entry.place, **entry) for entry in get("extra_flows", ()) if entry.is_sound),
        extra_records=tuple(ExtraRecord(entry.place, **entry) for entry in get("extra_records", ())),
        installer=InstallerSettings(
            platform=get("installer_platform"),
            machine=get("installer_machine", ()),
            replicas=get("replicas", {}),
            provisioning_network=provisioning,
            closed_pool=get("closed_pool", ()),
            image_server=get("image_server"),
            trust_bundle=get("trust_bundle"),
            bmcs=tuple(dict.fromkeys(get("bmcs", ()))),
        ),
        defaulted=frozenset(key for key in MAY_DEFAULT if get(key) is None),
        chosen_sections=frozenset(name for name in SECTIONS if get(f"{name}.provider")),
    )
    cluster = without_needless_balancer(cluster, settings)
    cluster = replace(cluster, sections=_sections(cluster, settings, inventory, folder, findings))
    return cluster if cluster.ssh_ports else replace(cluster, ssh_ports=_ssh_ports(cluster, inventory))


def with_learned(cluster: Cluster, learned: Facts) -> Cluster:
    """Complete the cluster with addresses and MACs that the platform assigned."""

    def complete(node: Node) -> Node:
        known = learned.get("nodes", {}).get(node.name, {})
        families = {address.version for address in node.ips}
        more = [address for address in map(ip_address, known.get("ip", ())) if address.version not in families]
        mac = node.mac or known.get("mac")
        static = node.static or (known.get("static", False) and not cluster.is_openshift)  # CoreOS asks DHCP anyway
        return replace(node, ips=(*node.ips, *more), mac=mac, vm_id=known.get("vm_id"), static=static)

    cluster = replace(cluster, nodes=tuple(map(complete, cluster.nodes)))
    public: dict[str, Any] = {f"{name}_public": ip_address(value) for name, value in learned.get("public", {}).items()}
    cluster = replace(cluster, endpoints=replace(cluster.endpoints, **public))
    return at_first_master(cluster) if cluster.endpoints.managed_by == "node" else cluster


def take_port_from_address(settings: Settings, findings: list[Finding]) -> None:
    address = settings.stated.get("platform.address")
    for values in (settings.stated, settings.implied):
        if "platform.address" in values:
            values["platform.address"] = str(values["platform.address"])
    if isinstance(address, ApiAddress) and (address.port or address.is_url):
        port = settings.stated.setdefault("platform.port", address.port or 443)
        settings.places.setdefault("platform.port", settings.places["platform.address"])
        if address.port not in (None, port):
            message = f"it is {port}, but `platform.address` has the port {address.port}"
            findings.append(fault("input.conflict", "platform.port", message, "remove it", "platform.port"))


def _with_paths(options: dict[str, Any], folder: Path) -> dict[str, Any]:
    if "ca_path" in options:
        options["ca_path"] = str(folder / os.path.expanduser(options["ca_path"]))
    return options


def _cni(settings: Settings) -> str:
    distribution, version = settings.get("distribution", "openshift"), settings.get("version")
    predates_ovn = distribution == "openshift" and version is not None and version < OVN_DEFAULT_SINCE
    return str(settings.get("cni", "openshift-sdn" if predates_ovn else DISTRIBUTIONS[distribution].cni))


def _networks(settings: Settings) -> Networks:
    get = settings.get
    usual = DISTRIBUTIONS[get("distribution", "openshift")]
    machine = get("networks.machine") or [{"cidr": cidr} for cidr in get("installer_machine", ())]
    gateways = get("networks.gateway", ())
    pods = get("networks.pod") or [{"cidr": ip_network(usual.pod), "host_prefix": usual.host_prefix}]
    # A third-party CNI shares out pod addresses in its own way.
    cni = CNIS.get(_cni(settings))
    needs_prefix = get("distribution", "openshift") != "openshift" or (cni and cni.ships_with_openshift)

    def host_prefix(entry: Mapping[str, Any]) -> int | None:
        default = 64 if entry["cidr"].version == 6 else usual.host_prefix
        return int(entry.get("host_prefix", default)) if needs_prefix or "host_prefix" in entry else None

    def gateway(entry: Mapping[str, Any]) -> Address | None:
        local = (
            ip for ip in gateways if ip in entry["cidr"] or (ip.is_link_local and ip.version == entry["cidr"].version)
        )
        stated: Address | None = entry.get("gateway")
        return stated or next(local, None)

    return Networks(
        machine=tuple(
            MachineNetwork(e["cidr"], gateway(e), e.get("network"), e.get("vlan"), e.get("node_vlan")) for e in machine
        ),
        pod=tuple(PodNetwork(entry["cidr"], host_prefix(entry)) for entry in pods),
        service=get("networks.service") or (ip_network(usual.service),),
        gateways=tuple(dict.fromkeys([*gateways, *(entry["gateway"] for entry in machine if "gateway" in entry)])),
        nameservers=tuple(dict.fromkeys(get("networks.nameservers", ()))),
        search=tuple(dict.fromkeys(get("networks.search", ()))),
        ntp=tuple(dict.fromkeys(get("networks.ntp", ()))),
        mtu=get("networks.mtu"),
        admin=get("networks.admin"),
        clients=get("networks.clients", ()),
        service_pools=tuple(dict.fromkeys(get("networks.service_pools", ()))),
    )


def _install_method(settings: Settings, findings: list[Finding]) -> str:
    if "install_method" in settings.stated:
        return str(settings.get("install_method"))
    by_installer = settings.get("installer_platform") in VIPS_BY_DEFAULT_ON and not settings.get("nodes")
    method = str(settings.get("install_method", "ipi" if by_installer else "upi"))
    if settings.get("installer_platform"):
        message = f"inferred `{method}` from the install-config; set `install_method` if that is wrong"
        findings.append(passed("input.install_method", "install_method", message))
    return method


def _ssh_ports(cluster: Cluster, inventory: Inventory) -> tuple[int, ...]:
    """A firewall on a node sees for itself where SSH listens."""
    section = cluster.sections["security_groups"]
    if section.provider == "none" or section.descriptor.runs_on_nodes:
        return ()
    return inventory.ssh_ports(node.host for node in cluster.members)


def _addresses_of_hosts(group: str | None, cluster: Cluster, inventory: Inventory) -> tuple[Address, ...]:
    found = []
    for host in (inventory.hosts(group) or (group,)) if group else ():
        described = [address for node in cluster.nodes if node.host == host for address in node.ips]
        reached = inventory.parsed_addresses(host) if inventory.hosts(host) else []
        found += described or [address for address in reached if cluster.networks.holding(address)]
    return tuple(found)


def _sections(
    cluster: Cluster, settings: Settings, inventory: Inventory, folder: Path, findings: list[Finding]
) -> dict[str, Section]:
    usual = {
        **dict.fromkeys(SECTIONS, "external"),
        "load_balancer": "external" if cluster.has_balancer else "none",
        "sysctls": cluster.facts.sysctls_provider,
        **cluster.platform_facts.usual(cluster),
    }
    sections = {}
    for name in SECTIONS:
        options = _with_paths(settings.under(name), folder)
        is_stated = "provider" in options
        provider = options.pop("provider", usual[name])
        chosen = spec_of(name, provider)
        if chosen.platform and not chosen.serves_any_machines and cluster.install_method == "ipi":
            if settings.get(f"{name}.provider"):
                message = "with `ipi` the installer makes the groups and ports, so this section is left out"
                findings.append(
                    warning(f"{name}.provider", name, message, "set `install_method: upi` to have them made")
                )
            provider = "none"
        as_files = _comes_as_files(spec_of(name, provider), options.get("delivery"), cluster, inventory)
        addresses = _addresses_of_hosts(options.get("host"), cluster, inventory)
        hosts = inventory.hosts(options.get("host", ""))
        sections[name] = Section(
            name, provider, options, hosts, addresses, as_files, is_stated, spec_of(name, provider).capabilities
        )
    return sections


def _comes_as_files(provider: ProviderSpec, delivery: str | None, cluster: Cluster, inventory: Inventory) -> bool:
    if provider.module is None or provider.files is None:
        return provider.files is not None
    if delivery:
        return delivery == AS_MACHINE_CONFIG
    return cluster.is_openshift and inventory.names.isdisjoint(node.host for node in cluster.members)
