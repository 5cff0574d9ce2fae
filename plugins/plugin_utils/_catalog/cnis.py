"""The CNIs: their modes, and how many bytes each mode takes from a packet.

Overheads are from cluster-network-operator (pkg/network), antrea (pkg/agent/config), Calico's MTU guide,
cilium (pkg/mtu) and flannel (pkg/backend). Default modes are from kubespray (roles/network_plugin) and rke2-charts.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field

from .distributions import Release


@dataclass(frozen=True)
class Cni:
    """One CNI. The numbers are the bytes that an encapsulation or an encryption adds to a packet."""

    network_type: str  # as install-config spells it
    tunnels: Mapping[str, int]  # the default comes first; `none` routes pod addresses as they are
    ipsec: int | None = None  # added to the tunnel
    wireguard: int | None = None  # in place of the tunnel
    wireguard_wraps_tunnel: bool = False
    ipv6_extra: int = 20
    ships_with_openshift: bool = False
    last_release: Release | None = None  # of OpenShift, for new clusters
    filters_bridges: bool = False
    routes_within_a_subnet: bool = False  # and tunnels only between subnets
    also_usual: str | None = None  # the tunnel that other installers choose. Unless one is stated, both are planned
    default_tunnel_on: Mapping[str, str] = field(default_factory=dict)


CNIS = {
    "ovn-kubernetes": Cni("OVNKubernetes", {"geneve": 100}, ipsec=46, ipv6_extra=0, ships_with_openshift=True),
    "openshift-sdn": Cni("OpenShiftSDN", {"vxlan": 50}, ships_with_openshift=True, last_release=(4, 14)),
    "kuryr": Cni("Kuryr", {"none": 0}, ships_with_openshift=True, last_release=(4, 14)),
    "antrea": Cni("antrea", {"geneve": 50, "vxlan": 50, "gre": 42, "stt": 72, "none": 0}, ipsec=38, wireguard=60),
    # Its own manifest has IP-in-IP. Kubespray and its operator's sample have VXLAN.
    "calico": Cni(
        "Calico",
        {"ipip": 20, "vxlan": 50, "none": 0},
        wireguard=60,
        also_usual="vxlan",
        default_tunnel_on={"rke2": "vxlan"},
    ),
    "cilium": Cni(
        "Cilium", {"vxlan": 50, "geneve": 50, "none": 0}, ipsec=77, wireguard=80, wireguard_wraps_tunnel=True
    ),
    "flannel": Cni(
        "Flannel", {"vxlan": 50, "ipip": 20, "udp": 28, "none": 0}, ipsec=77, wireguard=80, filters_bridges=True
    ),
    "canal": Cni("Canal", {"vxlan": 50}, wireguard=80, filters_bridges=True),
    "kube-router": Cni("kube-router", {"ipip": 20, "none": 0}, filters_bridges=True, routes_within_a_subnet=True),
}
TUNNELS = tuple(sorted({tunnel for cni in CNIS.values() for tunnel in cni.tunnels}))
SMALLEST_POD_MTU = {4: 576, 6: 1280}
CILIUM_VXLAN_PORTS_ON_OPENSHIFT = (8472, 4789)  # flows.py has a row for each
ANTREA_OPERATORS_MTU = 1450  # for the pods, whatever the nodes have, unless its resource has `defaultMTU`
ANTREA_SETS_FORWARDING_SINCE = (1, 15)


def catalogue_name(spelling: str) -> str:
    """Return the key in CNIS for a spelling such as `OVNKubernetes`. An unknown name is only put in lower case."""
    letters = spelling.lower().replace("-", "").replace("_", "")
    known = {name.replace("-", ""): name for name in CNIS} | {"ovn": "ovn-kubernetes"}
    return known.get(letters, spelling.lower())


def usual_tunnels(cni: Cni, distribution: str, has_ipv6: bool) -> tuple[str, ...]:
    """Return the CNI's default tunnel, or two of them where its installers choose differently."""
    if distribution in cni.default_tunnel_on:
        return (cni.default_tunnel_on[distribution],)
    first = next(iter(cni.tunnels))
    if not cni.also_usual:
        return (first,)
    if first == "ipip" and has_ipv6:
        return (cni.also_usual,)  # IP-in-IP carries IPv4 only
    return (first, cni.also_usual)


def overhead(cni: Cni, tunnel: str, features: frozenset[str], ipv6: bool) -> int:
    """Return by how many bytes the pods' MTU must be smaller than the machine network's."""
    total = cni.tunnels.get(tunnel, 0)
    if "wireguard" in features and cni.wireguard:
        total = total + cni.wireguard if cni.wireguard_wraps_tunnel else max(total, cni.wireguard)
    if "ipsec" in features and cni.ipsec:
        total += cni.ipsec
    return total + cni.ipv6_extra if ipv6 and total else total
