"""Turns the merged settings into a Cluster. The files in `defaults/` each build one of its parts."""

from __future__ import annotations

import os
from dataclasses import replace
from pathlib import Path

from ...module_utils._core.checks import installer_files
from ...module_utils._core.findings import Finding
from .._catalog.distributions import VIPS_BY_DEFAULT_ON
from .._model.cluster import Cluster
from .._model.extras import ExtraFlow, ExtraRecord
from .._model.installer import InstallerSettings
from .._model.networks import ClusterProxy
from .._provider_specs.registry import SECTIONS
from .defaults.endpoints import assemble_endpoints, without_needless_load_balancer
from .defaults.networks import assemble_networks, cni_of
from .defaults.nodes import assemble_nodes
from .defaults.platform import assemble_platform
from .defaults.sections import assemble_sections, section_options
from .readers.inventory import Inventory
from .settings import MergedSettings

# The keys for which the Cluster records whether they were left to their default.
MAY_DEFAULT = ("cni", "networks.machine", "networks.pod", "networks.service", "endpoints.api", "endpoints.ingress")


def assemble(settings: MergedSettings, inventory: Inventory, folder: Path, findings: list[Finding]) -> Cluster:
    """Return the Cluster with every default filled in. Relative paths start at `folder`."""
    get = settings.get
    networks = assemble_networks(settings)
    platform = assemble_platform(settings, networks, folder, findings)
    install_method = _install_method(settings, findings)
    installer = _installer_settings(settings, install_method)
    boots_elsewhere = install_method == "ipi" and bool(installer.provisioning_network)
    nodes = assemble_nodes(settings, findings, boots_elsewhere=boots_elsewhere)
    retired = tuple(node for node in nodes if node.role == "bootstrap" and get("phase") == "running")
    cluster = Cluster(
        name=get("name"),
        base_domain=get("base_domain"),
        distribution=get("distribution", "openshift"),
        version=get("version"),
        cni=cni_of(settings),
        cni_options=settings.under("cni_options"),
        features=_features(settings),
        install_method=install_method,
        phase=get("phase", "install"),
        schedulable_masters=get("schedulable_masters", installer.replicas.get("worker") == 0),
        networks=networks,
        endpoints=assemble_endpoints(settings, networks),
        nodes=tuple(node for node in nodes if node not in retired),
        retired=retired,
        empty_groups=get("empty_groups", ()),
        rendezvous_ip=get("rendezvous_ip"),
        infra_id=get("known_infra_id"),
        awaits_infra_id=bool(get("infra_id")) and not get("known_infra_id"),
        proxy=_proxy(settings),
        mirrors=tuple(dict.fromkeys(get("mirrors", ()))),
        platform=platform,
        sections={},  # their defaults depend on the rest of the cluster
        ssh_ports=get("networks.ssh_port", ()),
        probe_host=_first_host(get("probe.host"), inventory),
        installer_host=_first_host(get("probe.installer"), inventory),
        assisted=section_options(settings, "assisted", folder),
        manifests=folder / os.path.expanduser(get("manifests")) if get("manifests") else None,
        extra_flows=tuple(ExtraFlow(flow.place, **flow) for flow in get("extra_flows", ()) if flow.is_valid),
        extra_records=tuple(ExtraRecord(record.place, **record) for record in get("extra_records", ())),
        installer=installer,
        defaulted=frozenset(key for key in MAY_DEFAULT if get(key) is None),
        chosen_sections=frozenset(name for name in SECTIONS if get(f"{name}.provider")),
    )
    cluster = without_needless_load_balancer(cluster, settings)
    cluster = replace(cluster, sections=assemble_sections(cluster, settings, inventory, folder, findings))
    if not cluster.ssh_ports:
        cluster = replace(cluster, ssh_ports=_ssh_ports_in_inventory(cluster, inventory))
    return cluster


def _install_method(settings: MergedSettings, findings: list[Finding]) -> str:
    if "install_method" in settings.stated:
        return str(settings.get("install_method"))
    installer_makes_machines = settings.get("installer_platform") in VIPS_BY_DEFAULT_ON and not settings.get("nodes")
    method = str(settings.get("install_method", "ipi" if installer_makes_machines else "upi"))
    if settings.get("installer_platform"):
        findings.append(installer_files.METHOD_INFERRED.about("install_method", method=method))
    return method


def _installer_settings(settings: MergedSettings, install_method: str) -> InstallerSettings:
    provisioning_network = settings.get("provisioning_network")
    if not provisioning_network and install_method == "ipi":
        provisioning_network = settings.get("default_provisioning_network")
    return InstallerSettings(
        platform=settings.get("installer_platform"),
        machine=settings.get("installer_machine", ()),
        replicas=settings.get("replicas", {}),
        names_floating_addresses=settings.get("names_floating_addresses", False),
        provisioning_network=provisioning_network,
        closed_pool=settings.get("closed_pool", ()),
        image_server=settings.get("image_server"),
        trust_bundle=settings.get("trust_bundle"),
        bmcs=tuple(dict.fromkeys(settings.get("bmcs", ()))),
    )


def _features(settings: MergedSettings) -> frozenset[str]:
    features = {*settings.get("features", ()), *settings.get("more_features", ())}
    if settings.get("cni_options.encryption", "none") != "none":
        features.add(settings.get("cni_options.encryption"))
    if settings.get("cni_options.bgp"):
        features.add("bgp")
    return frozenset(features)


def _proxy(settings: MergedSettings) -> ClusterProxy | None:
    servers = [settings.get(key) for key in ("proxy.http", "proxy.https") if settings.get(key)]
    if not servers:
        return None
    return ClusterProxy(tuple(dict.fromkeys(servers)), settings.get("proxy.no_proxy", ()))


def _first_host(name: str | None, inventory: Inventory) -> str | None:
    """Return the first host of a group. Return any other name as it is."""
    hosts = inventory.hosts(name) if name else ()
    return hosts[0] if hosts else name


def _ssh_ports_in_inventory(cluster: Cluster, inventory: Inventory) -> tuple[int, ...]:
    section = cluster.sections["security_groups"]
    # A firewall on a node sees for itself where SSH listens.
    if section.provider == "none" or section.capabilities.runs_on_nodes:
        return ()
    return inventory.ssh_ports(node.host for node in cluster.members)
