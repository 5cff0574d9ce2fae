"""Checks that each section's provider has what it needs."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace

from ....module_utils._core.addresses import as_address
from ....module_utils._core.checks import input_choices
from ....module_utils._core.findings import Finding
from ..._catalog.distributions import AS_MACHINE_CONFIG
from ..._model.cluster import Cluster
from ..._provider_specs.registry import platform_spec, provider_spec, providers_of

IPXE_PROGRAM = re.compile(r"(ipxe|undionly|snponly|snp)[\w-]*\.(k*pxe|efi)$")


def fit_their_sections(cluster: Cluster) -> Iterator[Finding]:
    """Report a provider that lacks a key or its platform, and run the checks of the providers and the platform."""
    for name, section in cluster.sections.items():
        spec = provider_spec(section)
        for needed in spec.needs:
            if needed not in section.options:
                key = f"{name}.{needed}"
                finding = input_choices.PROVIDER_NEEDS_KEY.about(name, section=name, provider=spec.name, key=key)
                yield replace(finding, key=key)
        if spec.platform not in (None, cluster.platform.provider):
            finding = input_choices.PROVIDER_NEEDS_PLATFORM.about(
                name, section=name, provider=spec.name, platform=spec.platform
            )
            yield replace(finding, key="platform.type")
        if section.options.get("delivery") == AS_MACHINE_CONFIG and not spec.files:
            able = [other.name for other in providers_of(name) if other.files]
            yield input_choices.NO_MACHINE_CONFIG.about(name, section=name, providers=able)
        yield from spec.checks(cluster)
    yield from platform_spec(cluster).checks(cluster)


def have_something_to_serve(cluster: Cluster) -> Iterator[Finding]:
    """Report a load balancer or DHCP server for which the description lacks nodes, addresses or options."""
    load_balancer, dhcp = cluster.sections["load_balancer"], cluster.sections["dhcp"]
    if load_balancer.is_ours and not cluster.has_load_balancer:
        yield input_choices.LOAD_BALANCER_WITHOUT_ADDRESS.about("load_balancer")
    if not cluster.members:
        if dhcp.is_ours and "pool" not in dhcp.options:
            yield input_choices.NO_NODES_TO_SERVE_WARNING.about("dhcp", section="dhcp")
        if load_balancer.is_ours:
            yield input_choices.NO_NODES_TO_SERVE.about("load_balancer", section="load_balancer")
        if cluster.needs_from_others("load_balancer"):
            yield input_choices.NO_NODES_TO_REQUEST.about("nodes")
    if provider_spec(dhcp).hands_out_router:
        if not cluster.networks.gateways and 4 in cluster.families:
            yield input_choices.NO_GATEWAY.about("networks.gateway")
        if not cluster.networks.nameservers:
            yield input_choices.NO_DNS_SERVERS.about("networks.nameservers")


def time_servers(cluster: Cluster) -> Iterator[Finding]:
    """Report NTP servers that are given by name, which DHCP cannot hand out."""
    if provider_spec(cluster.sections["sysctls"]).files:
        return  # the files for the nodes carry the names
    dhcp = cluster.sections["dhcp"]
    names = [server for server in cluster.networks.ntp if not as_address(server)]
    if names and dhcp.is_ours and dhcp.capabilities.gives_leases:
        yield input_choices.NTP_BY_NAME.about("networks.ntp", names=names)


def ptr_records(cluster: Cluster) -> Iterator[Finding]:
    """Report `reverse: false` on a DNS server that cannot leave PTR records out."""
    dns = cluster.sections["dns"]
    if cluster.requests_ptr_records and provider_spec(dns).adds_pointers:
        yield input_choices.PTR_RECORDS_STAY.about("dns.reverse", provider=dns.provider)


def boot_files(cluster: Cluster) -> Iterator[Finding]:
    """Report boot files with which iPXE would load itself again and again."""
    files = [cluster.boot_file, *cluster.boot_files.values()]
    ipxe_programs = [file for file in files if file and IPXE_PROGRAM.search(file)]
    file_for_ipxe = cluster.boot_files.get("ipxe")
    if ipxe_programs and (file_for_ipxe is None or file_for_ipxe in ipxe_programs):
        yield input_choices.BOOT_LOOP.about("dhcp.boot_file", file=ipxe_programs[0])


def assisted_installer(cluster: Cluster) -> Iterator[Finding]:
    """Report a section `assisted` that is not used, or not complete."""
    if not cluster.assisted:
        return
    if cluster.install_method != "assisted":
        yield input_choices.ASSISTED_UNUSED.about("assisted")
    elif "url" not in cluster.assisted or "cluster_id" not in cluster.assisted:
        yield replace(input_choices.ASSISTED_INCOMPLETE.about("assisted"), key="assisted")
