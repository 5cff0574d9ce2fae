"""Checks settings that are valid alone, but may not fit the rest."""

from __future__ import annotations

from collections.abc import Iterator

from ....module_utils._core.checks import input_choices
from ....module_utils._core.findings import Finding
from ..._catalog.cnis import CNIS
from ..._catalog.distributions import NAME_WITHOUT_DOTS_ON
from ..._catalog.ranges import WILDCARD_DNS_SERVICES
from ..._catalog.sysctls import FORWARDING
from ..._model.cluster import Cluster
from ..._provider_specs.registry import platform_spec
from ..values import MAX_DNS_NAME, suggestion

MAX_CLUSTER_NAME = 54
OVN_CONTROLS_FORWARDING_SINCE = (4, 14)


def cluster_name(cluster: Cluster) -> Iterator[Finding]:
    """Report a name or base domain that the installer or DNS would refuse, or that looks like a mistake."""
    if cluster.is_openshift and len(cluster.name) > MAX_CLUSTER_NAME:
        yield input_choices.NAME_TOO_LONG.about("name", limit=MAX_CLUSTER_NAME)
    if len(f"console-openshift-console.apps.{cluster.domain}") > MAX_DNS_NAME:
        yield input_choices.DOMAIN_TOO_LONG.about("base_domain", limit=MAX_DNS_NAME)
    if cluster.base_domain.startswith(f"{cluster.name}."):
        yield input_choices.NAME_REPEATED_IN_DOMAIN.about("base_domain", name=cluster.name, domain=cluster.domain)
    if "." in cluster.name and cluster.installer.platform in NAME_WITHOUT_DOTS_ON:
        yield input_choices.NAME_WITH_DOT.about("name", platform=cluster.installer.platform)


def release(cluster: Cluster) -> Iterator[Finding]:
    """Report an OpenShift release that is unknown, or older than 4."""
    if cluster.is_openshift and cluster.version is None:
        yield input_choices.NO_VERSION.about("version")
    elif cluster.release and cluster.release[0] < 4:
        yield input_choices.VERSION_BEFORE_4.about("version")


def cni_is_known(cluster: Cluster) -> Iterator[Finding]:
    """Report a CNI that the catalogue lacks."""
    if cluster.cni_facts:
        return
    close = suggestion(cluster.cni, CNIS)
    if close:
        yield input_choices.MISSPELT_CNI.about(cluster.cni, suggestion=close)
    else:
        yield input_choices.UNKNOWN_CNI.about(cluster.cni)


def cni_options(cluster: Cluster) -> Iterator[Finding]:
    """Report a tunnel, an encryption or another option that the CNI does not offer."""
    cni = cluster.cni_facts
    if cni is None:
        return
    for tunnel in cluster.tunnels:
        if tunnel not in cni.tunnels:
            yield input_choices.UNKNOWN_TUNNEL.about(
                "cni_options.tunnel", cni=cluster.cni, tunnel=tunnel, tunnels=list(cni.tunnels)
            )
    for feature, is_offered in (("ipsec", cni.ipsec), ("wireguard", cni.wireguard)):
        if feature in cluster.features and not is_offered:
            yield input_choices.ENCRYPTION_NOT_OFFERED.about(feature, cni=cluster.cni)
    if cluster.cni_options.get("ip_forwarding") == "global" and not _ovn_controls_forwarding(cluster):
        yield input_choices.IP_FORWARDING_NOT_OFFERED.about("cni_options.ip_forwarding")
    if {"ipsec", "wireguard"} <= cluster.features:
        yield input_choices.TWO_ENCRYPTIONS.about("features")


def _ovn_controls_forwarding(cluster: Cluster) -> bool:
    return cluster.cni == "ovn-kubernetes" and cluster.may_run(OVN_CONTROLS_FORWARDING_SINCE, None)


def cni_is_supported(cluster: Cluster) -> Iterator[Finding]:
    """Report a CNI that this release of OpenShift can no longer be installed with."""
    cni = cluster.cni_facts
    if not cni or not cni.last_release or not cluster.is_openshift or cluster.phase != "install":
        return
    if cluster.release and cluster.release <= cni.last_release:
        return
    major, minor = cni.last_release
    check = input_choices.CNI_RETIRED if cluster.release else input_choices.CNI_MAY_BE_RETIRED
    yield check.about(cluster.cni, network_type=cni.network_type, last_release=f"{major}.{minor}")


def cni_mode(cluster: Cluster) -> Iterator[Finding]:
    """Report an unknown CNI mode, if a filter outside the nodes would have to pass the pods' own IP addresses."""
    section = cluster.sections["security_groups"]
    is_filtered = platform_spec(cluster).always_filters or (section.is_ours and not section.capabilities.runs_on_nodes)
    if is_filtered and len(cluster.tunnels) > 1 and "cross_subnet" not in cluster.cni_options:
        yield input_choices.CNI_MODE_UNKNOWN.about(cluster.cni)


def bgp_peers(cluster: Cluster) -> Iterator[Finding]:
    """Report a cluster that speaks BGP, and has no router to speak it with."""
    has_peers = cluster.cni_options.get("bgp_peers") or cluster.networks.gateways
    if not has_peers and not cluster.features.isdisjoint(("bgp", "metallb-bgp")):
        yield input_choices.NO_BGP_PEERS.about("cni_options.bgp_peers")


def search_domains(cluster: Cluster) -> Iterator[Finding]:
    """Report a search domain under which every name resolves."""
    wildcard_suffixes = tuple(f".{name}" for name in (*WILDCARD_DNS_SERVICES, f"apps.{cluster.domain}"))
    for domain in cluster.networks.search:
        if f".{domain}".endswith(wildcard_suffixes):
            yield input_choices.SEARCH_DOMAIN_IS_WILDCARD.about(domain)
        elif domain.startswith("apps."):
            yield input_choices.SEARCH_DOMAIN_MAY_BE_WILDCARD.about(domain)


def extra_sysctls(cluster: Cluster) -> Iterator[Finding]:
    """Report a sysctl for forwarding that OVN would override."""
    if cluster.is_openshift and _ovn_controls_forwarding(cluster):
        extra = cluster.sections["sysctls"].options.get("extra", ())
        for name in sorted(set(FORWARDING.values()) & set(extra)):
            yield input_choices.FORWARDING_UNDER_OVN.about(name)


def admin_range(cluster: Cluster) -> Iterator[Finding]:
    """Report rules that are planned without knowing where the administrators are."""
    if cluster.networks.admin is None and cluster.sections["security_groups"].provider != "none":
        yield input_choices.NO_ADMIN_RANGE.about("networks.admin")


def time_source(cluster: Cluster) -> Iterator[Finding]:
    """Report a disconnected cluster that has no NTP server."""
    if cluster.mirrors and not cluster.networks.ntp and cluster.install_method in ("agent", "assisted"):
        yield input_choices.NO_TIME_SOURCE.about("networks.ntp")
