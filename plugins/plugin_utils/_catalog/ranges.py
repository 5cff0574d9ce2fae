"""Address ranges that a CNI or a container engine takes for itself.

From openshift/installer (pkg/types/validation), OpenShift's CIDR range definitions, kubespray and Talos.
"""

from __future__ import annotations

from dataclasses import dataclass

from .distributions import Release


@dataclass(frozen=True)
class ReservedRange:
    """A range that the cluster's networks should not overlap."""

    cidr: str
    owner: str
    when: str  # a trait of the cluster
    fatal: bool = True  # an overlap is an error, and not only a warning
    since: Release | None = None
    until: Release | None = None
    moved_by: str | None = None  # the key of cni_options that replaces it


RESERVED = (
    ReservedRange("100.64.0.0/16", "OVN's join subnet", "ovn-kubernetes", moved_by="join_subnet"),
    ReservedRange("fd98::/64", "OVN's join subnet", "ovn-kubernetes"),
    ReservedRange("100.88.0.0/16", "OVN's transit subnet", "ovn-kubernetes", since=(4, 14), moved_by="transit_subnet"),
    ReservedRange("fd97::/64", "OVN's transit subnet", "ovn-kubernetes", since=(4, 14)),
    ReservedRange("169.254.0.0/17", "OVN's masquerade subnet", "ovn-kubernetes", since=(4, 17)),
    ReservedRange("fd69::/112", "OVN's masquerade subnet", "ovn-kubernetes", since=(4, 17)),
    ReservedRange("169.254.169.0/29", "OVN's masquerade subnet", "ovn-kubernetes", until=(4, 16)),
    ReservedRange("fd69::/125", "OVN's masquerade subnet", "ovn-kubernetes", until=(4, 16)),
    ReservedRange("100.65.0.0/16", "the join subnet of hosted control planes", "hosted-control-planes"),
    ReservedRange("172.17.0.0/16", "Docker's default bridge", "openshift", fatal=False),
    ReservedRange("172.17.0.0/16", "Docker's default bridge", "openshift3", fatal=False),
    ReservedRange("10.88.0.0/16", "Podman's default bridge", "openshift", fatal=False),
    ReservedRange("169.254.25.10/32", "kubespray's node-local DNS", "kubeadm", fatal=False),
    ReservedRange("169.254.116.108/32", "Talos's host DNS", "talos"),
)

LARGEST_SERVICE_PREFIX = {4: 12, 6: 108}
SMALLEST_SERVICE_PREFIX = {4: 28, 6: 124}  # the cluster's DNS service takes the tenth address
WILDCARD_DNS_SERVICES = ("nip.io", "sslip.io", "xip.io", "traefik.me", "localtest.me")
