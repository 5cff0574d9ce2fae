"""Whether each section's provider has what it needs, and uses what it was given."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from operator import attrgetter

from ....module_utils._core.addresses import as_address
from ....module_utils._core.findings import Finding, fault, fault_if, format_list, warning
from ..._catalog.distributions import AS_MACHINE_CONFIG
from ..._provider_specs.registry import PLATFORMS, PROVIDERS, providers_of
from ..._provider_specs.spec import Platform, ProviderSpec
from ..model import Cluster
from ..shapes import Fields

IPXE_PROGRAM = re.compile(r"(ipxe|undionly|snponly|snp)[\w-]*\.(k*pxe|efi)$")


def fit_their_sections(cluster: Cluster) -> Iterator[Finding]:
    for name, section in cluster.sections.items():
        provider, check = section.descriptor, f"{name}.provider"
        for key in (f"{name}.{key}" for key in provider.needs if key not in section.options):
            yield fault(check, name, f"the provider `{provider.name}` needs `{key}`", f"set `{key}`", key)
        if provider.platform not in (None, cluster.platform.provider):
            message, fix = (
                f"the provider `{provider.name}` needs that platform",
                f"set `platform.type: {provider.platform}`",
            )
            yield fault(check, name, message, fix, "platform.type")
        if section.options.get("delivery") == AS_MACHINE_CONFIG and not provider.files:
            able = format_list(f"`{other.name}`" for other in providers_of(name) if other.files)
            yield fault(check, name, f"only {able} can come as a MachineConfig", f"remove `{name}.delivery`")
        yield from provider.checks(cluster)
    yield from cluster.platform_facts.checks(cluster)


def have_something_to_serve(cluster: Cluster) -> Iterator[Finding]:
    if cluster.sections["load_balancer"].is_ours and not cluster.has_balancer:
        message = "the nodes hold the endpoints' addresses, so a balancer cannot"
        yield fault("load_balancer.provider", "load_balancer", message, "remove it, or give it addresses of its own")
    for name in ("dhcp", "load_balancer"):
        if cluster.sections[name].is_ours and not cluster.members and "pool" not in cluster.sections[name].options:
            message = "no nodes are listed, so there is nothing to serve"
            yield fault_if(name == "load_balancer", f"{name}.provider", name, message, "list `nodes`")
    if cluster.needs_from_others("load_balancer") and not cluster.members:
        message = "no nodes are listed, so the request for a balancer has empty pools"
        yield warning("load_balancer.provider", "nodes", message, "list `nodes`")
    if cluster.sections["dhcp"].descriptor.hands_out_router:
        if not cluster.networks.gateways and 4 in cluster.families:
            yield warning("network.gateway", "networks.gateway", "the nodes will get no router", "set it")
        if not cluster.networks.nameservers:
            yield warning("dhcp.nameservers", "networks.nameservers", "the nodes will get no resolver", "set it")


def time_servers(cluster: Cluster) -> Iterator[Finding]:
    """Files for the nodes carry names too."""
    dhcp, names = cluster.sections["dhcp"], [server for server in cluster.networks.ntp if not as_address(server)]
    if names and dhcp.is_ours and dhcp.descriptor.gives_leases and not cluster.sections["sysctls"].descriptor.files:
        message = f"DHCP hands out addresses only, so the nodes do not get {format_list(names)}"
        yield warning("dhcp.limits", "networks.ntp", message, "give addresses, or set those names on the nodes")


def pointers(cluster: Cluster) -> Iterator[Finding]:
    if cluster.requests_pointers and (reason := cluster.sections["dns"].descriptor.adds_pointers):
        message = f"this provider cannot leave the PTRs out: {reason}"
        yield warning(
            "dns.pointers", "dns.reverse", message, "accept that for its own clients, or use another provider"
        )


def boot_files(cluster: Cluster) -> Iterator[Finding]:
    loaders = [file for file in (cluster.boot_file, *cluster.boot_files.values()) if file and IPXE_PROGRAM.search(file)]
    for_ipxe = cluster.boot_files.get("ipxe")
    if loaders and (for_ipxe is None or for_ipxe in loaders):
        message = f"{loaders[0]} is iPXE, which asks again, is offered itself, and loops unless a script is built in"
        fix = "give a file for each firmware, and a script under `ipxe`; or, on a server that cannot, build one in"
        yield warning("dhcp.boot_loop", "dhcp.boot_file", message, fix)


def assisted_installer(cluster: Cluster) -> Iterator[Finding]:
    if cluster.assisted and cluster.install_method != "assisted":
        yield warning("sysctls.provider", "assisted", "this section is not used", "set `install_method: assisted`")
    elif cluster.assisted and not {"url", "cluster_id"} <= set(cluster.assisted):
        yield fault("sysctls.provider", "assisted", "it needs both `url` and `cluster_id`", "set both", "assisted")


def unused_keys(cluster: Cluster, written: Fields) -> Iterator[Finding]:
    """Of those in the description itself. An imported file has many that are not meant for us."""
    for name, section in cluster.sections.items():
        fields = written.get(name, {})
        chosen = f"the provider `{section.provider}`"
        if "provider" not in fields:
            chosen = f"`{name}.provider` is not set, so it is `{section.provider}`, which"
        for key in (key for key in fields if key not in ("provider", *section.descriptor.takes)):
            takers = [other.name for other in providers_of(name) if key in other.takes]
            yield _unused(fields, key, chosen, f"{name}.provider", takers)
    fields = written.get("platform", {})
    taken = {"type", *cluster.platform_facts.takes}
    taken.update(key for section in cluster.sections.values() for key in section.descriptor.platform_takes)
    for key in (key for key in fields if key not in taken):
        takers = [other.name for other in PLATFORMS.values() if key in other.takes]
        if takers:
            yield _unused(fields, key, f"the platform `{cluster.platform.provider}`", "platform.type", takers)
        else:
            able = [provider for provider in PROVIDERS if key in provider.platform_takes]
            section = cluster.sections[able[0].section]
            chosen = f"the provider `{section.provider}` of `{section.name}`"
            yield _unused(fields, key, chosen, f"{section.name}.provider", [provider.name for provider in able])
    yield from _unused_entry_keys(cluster, written.get("nodes") or (), attrgetter("node_takes"))
    yield from _unused_entry_keys(cluster, written.get("networks", {}).get("machine", ()), attrgetter("network_takes"))
    if "infra_id" in written and not cluster.platform_facts.uses_infra_id:
        takers = [other.name for other in PLATFORMS.values() if other.uses_infra_id]
        yield _unused(written, "infra_id", f"the platform `{cluster.platform.provider}`", "platform.type", takers)
    if "manifests" in written and not cluster.is_openshift:
        yield _unused(written, "manifests", f"`{cluster.distribution}`", "distribution", ["openshift"])


def _unused_entry_keys(
    cluster: Cluster, entries: Sequence[Fields], takes: Callable[[Platform | ProviderSpec], tuple[str, ...]]
) -> Iterator[Finding]:
    """Of nodes or machine networks. Each is reported once, at the first entry that has it."""
    taken = {key for section in cluster.sections.values() for key in takes(section.descriptor)}
    taken.update(takes(cluster.platform_facts))
    everyone: list[Platform | ProviderSpec] = [*PLATFORMS.values(), *PROVIDERS]
    for key in sorted({key for each in everyone for key in takes(each)} - taken):
        if not (entry := next((entry for entry in entries if key in entry), None)):
            continue
        if platforms := [other.name for other in PLATFORMS.values() if key in takes(other)]:
            yield _unused(entry, key, f"the platform `{cluster.platform.provider}`", "platform.type", platforms)
        else:
            able = [provider for provider in PROVIDERS if key in takes(provider)]
            section = cluster.sections[able[0].section]
            named = f"the provider `{section.provider}` of `{section.name}`"
            yield _unused(entry, key, named, f"{section.name}.provider", [provider.name for provider in able])


def _unused(fields: Fields, key: str, chosen: str, choosing_key: str, takers: list[str]) -> Finding:
    fix = f"remove it, or set `{choosing_key}` to one that uses it: {format_list(takers, len(takers))}"
    return warning("input.unused_key", fields.places[key], f"{chosen} does not use `{key}`", fix)
