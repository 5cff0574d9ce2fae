"""Settings that are valid alone but do not fit the rest."""

from __future__ import annotations

from collections.abc import Iterator

from ....module_utils.findings import Finding, fault, fault_if, warning
from ...catalog.cnis import CNIS
from ...catalog.providers import ON_A_HOST, PLATFORM_OF
from ...catalog.ranges import WILDCARD_DNS_SERVICES
from ...catalog.sysctls import FORWARDING
from ..model import Cluster
from ..values import suggestion

LONGEST_CLUSTER_NAME = 54
NEEDED_OPTION = {
    **dict.fromkeys(ON_A_HOST, "host"),
    **dict.fromkeys(("nsx", "powerdns", "pfsense", "opnsense"), "url"),
    "rfc2136": "address",
}


def cluster_name(cluster: Cluster) -> Iterator[Finding]:
    if cluster.is_openshift and len(cluster.name) > LONGEST_CLUSTER_NAME:
        yield fault("network.name", "name", f"the installer allows {LONGEST_CLUSTER_NAME} characters", "shorten it")
    if len(f"console-openshift-console.apps.{cluster.domain}") > 253:
        yield fault("network.name", "base_domain", "names under this domain pass DNS's 253 characters", "shorten it")
    if "." in cluster.name and cluster.installer.platform in ("openstack", "vsphere", "baremetal"):
        yield fault("network.name", "name", "on this platform the name has no dots", "move the rest to `base_domain`")


def release(cluster: Cluster) -> Iterator[Finding]:
    if cluster.is_openshift and cluster.version is None:
        message = "the release is unknown, so the plan has the flows of all releases, and Ignition 3.2.0"
        yield warning("input.version", "version", message, 'set it, as in `version: "4.18"`')
    elif cluster.release and cluster.release[0] < 4:
        yield fault("input.version", "version", "`openshift` means release 4 or later", "set `distribution` too")


def cni(cluster: Cluster) -> Iterator[Finding]:
    facts = cluster.cni_facts
    if facts is None:
        close = suggestion(cluster.cni, CNIS)
        fix = "list its ports in `extra_flows`" + (f"; or did you mean `{close}`?" if close else "")
        yield warning("network.cni", cluster.cni, "this CNI is not in the catalogue, so its flows are missing", fix)
        return
    if cluster.tunnel not in facts.tunnels:
        fix = f"choose from {', '.join(facts.tunnels)}"
        yield fault("network.cni", "cni_options.tunnel", f"{cluster.cni} has no tunnel `{cluster.tunnel}`", fix)
    for feature, offered in (("ipsec", facts.ipsec), ("wireguard", facts.wireguard)):
        if feature in cluster.features and not offered:
            yield fault(
                "network.cni", feature, f"{cluster.cni} does not offer {feature}", "remove it, or change the CNI"
            )
    if cluster.cni_options.get("ip_forwarding") == "global" and not (
        cluster.cni == "ovn-kubernetes" and cluster.may_run((4, 14), None)
    ):
        yield fault("network.cni", "cni_options.ip_forwarding", "only OVN from 4.14 has this setting", "remove it")
    if {"ipsec", "wireguard"} <= cluster.features:
        yield fault("network.cni", "features", "ipsec and wireguard exclude each other", "keep one")
    if facts.last_release and cluster.is_openshift and cluster.phase == "install":
        message = "the installer refuses {} after {}.{}".format(facts.network_type, *facts.last_release)
        if not cluster.may_run(None, facts.last_release):
            yield fault("network.cni", cluster.cni, message, "use ovn-kubernetes")
        elif cluster.release is None and cluster.cni == "kuryr":
            yield warning("network.cni", cluster.cni, message, "set `version`, or use ovn-kubernetes")


def search_domains(cluster: Cluster) -> Iterator[Finding]:
    for domain in cluster.networks.search:
        if f".{domain}".endswith(tuple(f".{name}" for name in (*WILDCARD_DNS_SERVICES, f"apps.{cluster.domain}"))):
            message = f"every name under {domain} resolves, so as a search domain it captures lookups of other names"
            yield fault("dns.search", domain, message, "remove it from the search list")
        elif domain.startswith("apps."):
            message = "this looks like another cluster's wildcard, which would capture lookups of other names"
            yield warning("dns.search", domain, message, "remove it from the search list")


def extra_sysctls(cluster: Cluster) -> Iterator[Finding]:
    if cluster.is_openshift and cluster.cni == "ovn-kubernetes" and cluster.may_run((4, 14), None):
        for name in sorted(set(FORWARDING.values()) & set(cluster.sections["sysctls"].options.get("extra", ()))):
            message = "OVN needs no global forwarding from 4.14, and from 4.16 turns it off at each start"
            yield warning("sysctls.forwarding", name, message, "use `cni_options.ip_forwarding: global` instead")


def exposure(cluster: Cluster) -> Iterator[Finding]:
    if cluster.networks.admin is None and cluster.sections["security_groups"].provider != "none":
        message = "it is unset, so the whole machine network, and nothing else, may use SSH, the API and ingress"
        yield warning("network.admin", "networks.admin", message, "list the ranges that administrators connect from")


def providers(cluster: Cluster) -> Iterator[Finding]:
    for name, section in cluster.sections.items():
        provider, check = section.provider, f"{name}.provider"
        if (option := NEEDED_OPTION.get(provider)) and option not in section.options:
            yield fault(check, name, f"the provider `{provider}` needs `{name}.{option}`", f"set `{name}.{option}`")
        if PLATFORM_OF.get(provider, cluster.platform.provider) != cluster.platform.provider:
            yield fault(
                check, name, f"the provider `{provider}` needs that platform", f"set `platform.type: {provider}`"
            )
        if "machine_config" in (provider, section.options.get("delivery")) and not cluster.is_openshift:
            yield fault(check, name, "a MachineConfig is for OpenShift 4 only", "use `host`")
        if section.options.get("delivery") == "machine_config" and provider != "nftables":
            yield fault(check, name, "only `nftables` can come as a MachineConfig", f"remove `{name}.delivery`")
    if cluster.assisted and not {"url", "cluster_id"} <= set(cluster.assisted):
        yield fault("sysctls.provider", "assisted", "it needs both `url` and `cluster_id`", "set both")
    if cluster.assisted and cluster.install_method != "assisted":
        yield warning("sysctls.provider", "assisted", "this section is not used", "set `install_method: assisted`")
    if cluster.sections["load_balancer"].is_ours and cluster.endpoints.managed_by != "load_balancer":
        message = "the nodes hold the endpoints' addresses, so a balancer cannot"
        yield fault("load_balancer.provider", "load_balancer", message, "remove it, or give it addresses of its own")
    for name in ("dhcp", "load_balancer"):
        if cluster.sections[name].is_ours and not cluster.members and "pool" not in cluster.sections[name].options:
            message = "no nodes are listed, so there is nothing to serve"
            yield fault_if(name == "load_balancer", f"{name}.provider", name, message, "list `nodes`")
    if cluster.sections["security_groups"].provider == "nsx" and not cluster.has_vms:
        message = "the provider `nsx` needs vSphere VMs that you make yourself, to apply its policy to"
        yield fault(
            "security_groups.provider", "security_groups", message, "set `platform.type: vsphere` and `install_method`"
        )
    if cluster.sections["dhcp"].provider == "static" and cluster.members and not cluster.networks.nameservers:
        message = "the nodes have static addresses and no nameserver, so they resolve nothing"
        yield fault("dns.static_resolver", "networks.nameservers", message, "set it")
    if cluster.sections["dhcp"].provider in (*ON_A_HOST, "static"):
        if not cluster.networks.gateways and 4 in cluster.families:
            yield warning("network.gateway", "networks.gateway", "the nodes will get no router", "set it")
        if not cluster.networks.nameservers:
            yield warning("dhcp.nameservers", "networks.nameservers", "the nodes will get no resolver", "set it")


def time_source(cluster: Cluster) -> Iterator[Finding]:
    if cluster.mirrors and not cluster.networks.ntp and cluster.install_method in ("agent", "assisted"):
        message = "the cluster looks disconnected and has no NTP source, so its clocks may drift apart"
        yield warning("time.source", "networks.ntp", message, "set it, or `additionalNTPSources`")
