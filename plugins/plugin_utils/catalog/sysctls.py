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

_GC_THRESHOLDS = {"1": "8192", "2": "32768", "3": "65536"}
# What the Machine Config Operator sets, from which release, in files whose names sort after any number.
# Source: templates/common/_base/files/sysctl-*.yaml on its release branches.
SET_BY_COREOS = {
    "fs.inotify.max_user_watches": ("65536", (4, 1)),
    "fs.inotify.max_user_instances": ("8192", (4, 1)),
    "net.ipv4.conf.all.arp_announce": ("2", (4, 13)),
    "vm.max_map_count": ("262144", (4, 13)),
    "vm.unprivileged_userfaultfd": ("1", (4, 13)),
    **{
        f"net.ipv{family}.neigh.default.gc_thresh{level}": (value, (4, 15))
        for family in (4, 6)
        for level, value in _GC_THRESHOLDS.items()
    },
}
COREOS_FORWARDS_UNTIL = (4, 13)  # and later with OpenShiftSDN
