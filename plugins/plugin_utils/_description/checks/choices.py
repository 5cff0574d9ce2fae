"""Settings that are valid alone but do not fit the rest."""

from __future__ import annotations

from collections.abc import Iterator

from ....module_utils._core.findings import Finding, fault, warning
from ..._catalog.cnis import CNIS
from ..._catalog.distributions import NAME_WITHOUT_DOTS_ON
from ..._catalog.ranges import WILDCARD_DNS_SERVICES
from ..._catalog.sysctls import FORWARDING
from ..model import Cluster
from ..values import suggestion

LONGEST_CLUSTER_NAME = 54


def cluster_name(cluster: Cluster) -> Iterator[Finding]:
    if cluster.is_openshift and len(cluster.name) > LONGEST_CLUSTER_NAME:
        yield fault("network.name", "name", f"the installer allows {LONGEST_CLUSTER_NAME} characters", "shorten it")
    if len(f"console-openshift-console.apps.{cluster.domain}") > 253:
        yield fault("network.name", "base_domain", "names under this domain pass DNS's 253 characters", "shorten it")
    if cluster.base_domain.startswith(f"{cluster.name}."):
        message = f"it starts with the cluster's name, so the nodes' names end in {cluster.domain}"
        yield warning("network.name", "base_domain", message, f"unless you want that, remove `{cluster.name}.` from it")
    if "." in cluster.name and cluster.installer.platform in NAME_WITHOUT_DOTS_ON:
        yield fault(
            "network.name",
            "name",
            "on this platform the installer allows no dot in the name",
            "move the rest to `base_domain`",
        )


def release(cluster: Cluster) -> Iterator[Finding]:
    if cluster.is_openshift and cluster.version is None:
        message = "the release is unknown, so the plan has the flows of all releases, and Ignition 3.2.0"
        yield warning("input.version", "version", message, 'set it, as in `version: "4.18"`')
    elif cluster.release and cluster.release[0] < 4:
        yield fault(
            "input.version",
            "version",
            "`openshift` means release 4 or later",
            "set `distribution` to what this is a version of, such as `openshift3` or `kubeadm`",
        )


def cni(cluster: Cluster) -> Iterator[Finding]:
    facts = cluster.cni_facts
    if facts is None:
        close = suggestion(cluster.cni, CNIS)
        fix = "list its ports in `extra_flows`" + (f"; or did you mean `{close}`?" if close else "")
        yield warning("network.cni", cluster.cni, "this CNI is not in the catalogue, so its flows are missing", fix)
        return
    for tunnel in (tunnel for tunnel in cluster.tunnels if tunnel not in facts.tunnels):
        fix = f"choose from {', '.join(facts.tunnels)}"
        yield fault("network.cni", "cni_options.tunnel", f"{cluster.cni} has no tunnel `{tunnel}`", fix)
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
        elif cluster.release is None:
            yield warning("network.cni", cluster.cni, message, "set `version`, or use ovn-kubernetes")


def cni_mode(cluster: Cluster) -> Iterator[Finding]:
    """A filter before the node sees pods' own addresses, which it must then be told to pass."""
    section = cluster.sections["security_groups"]
    is_filtered = cluster.platform_facts.always_filters or (section.is_ours and not section.descriptor.runs_on_nodes)
    if is_filtered and len(cluster.tunnels) > 1 and "cross_subnet" not in cluster.cni_options:
        message = "its mode is not stated: both tunnels are open, but the platform would cut pods off in `CrossSubnet`"
        fix = "set `cni_options.tunnel`, and `cni_options.cross_subnet: true` if you use its operator's sample"
        yield warning("network.cni", cluster.cni, message, fix)


def bgp_peers(cluster: Cluster) -> Iterator[Finding]:
    is_known = cluster.cni_options.get("bgp_peers") or cluster.networks.gateways
    if not is_known and not cluster.features.isdisjoint(("bgp", "metallb-bgp")):
        message = "neither it nor a gateway is set, so no router may speak BGP with the nodes"
        yield warning("network.cni", "cni_options.bgp_peers", message, "list the routers that do")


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


def time_source(cluster: Cluster) -> Iterator[Finding]:
    if cluster.mirrors and not cluster.networks.ntp and cluster.install_method in ("agent", "assisted"):
        message = "the cluster looks disconnected and has no NTP source, so its clocks may drift apart"
        yield warning("time.source", "networks.ntp", message, "set it, or `additionalNTPSources`")
