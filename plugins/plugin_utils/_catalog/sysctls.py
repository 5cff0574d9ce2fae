"""Kernel settings that nodes need, and the modules that provide them."""

from __future__ import annotations

FORWARDING = {4: "net.ipv4.ip_forward", 6: "net.ipv6.conf.all.forwarding"}
BRIDGE_FILTERING = {4: "net.bridge.bridge-nf-call-iptables", 6: "net.bridge.bridge-nf-call-ip6tables"}

# These distributions turn on bridge filtering for every CNI: kubespray, k3s (pkg/agent/syssetup) and RKE2.
FILTER_BRIDGES_ON = ("kubeadm", "k3s", "rke2")

MODULE_BY_PREFIX = {
    "net.bridge.": "br_netfilter",
    "net.netfilter.nf_conntrack": "nf_conntrack",
    "net.ipv4.vs.": "ip_vs",
}
