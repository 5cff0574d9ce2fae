"""Each row of the reference's flows is planned for a cluster that meets its condition, or is left out for a reason."""

import json
from itertools import product

from support.clusters import cluster, dual_stack, node
from support.planning import plan

VIPS = {"endpoints": {"managed_by": "cluster", "api": "10.0.0.5", "ingress": "10.0.0.7"}}
PROFILES = {
    "openshift4": {},
    **{name: {"distribution": name} for name in ("openshift3", "kubeadm", "k3s", "rke2", "talos")},
    **{name: {"cni": name} for name in ("ovn-kubernetes", "openshift-sdn", "kuryr")},
    **{name: {"cni": name, "distribution": "kubeadm"} for name in ("antrea", "calico", "cilium", "flannel", "canal")},
    **{name: {"features": name} for name in ("ipsec", "glusterfs", "metallb")},
    "keepalived-vips": VIPS,
    "metal3": {"install_config": "ipi.yaml", "endpoints": None},
}


IPI = """\
baseDomain: example.com
platform: {baremetal: {apiVIPs: [10.0.0.5], ingressVIPs: [10.0.0.7], hosts: [{name: master0, bmc: {address: bmc}}]}}
"""


KEYS_BY_CONDITION = {
    **{name: {"cni_options": {"tunnel": name}} for name in ("geneve", "vxlan", "stt", "gre", "ipip")},
    **{name: {"features": name} for name in ("ipsec", "wireguard", "hubble", "bgp")},
    "wireguard and IPv6": {"features": "wireguard"},
    "udp backend": {"cni_options": {"tunnel": "udp"}},
    "Kuryr": {"cni": "kuryr"},
    "embedded registry": {"features": "embedded-registry"},
    "KubeSpan": {"features": "kubespan"},
    "EgressIP": {"features": "egress-ip"},
    "hybrid overlay": {"features": "hybrid-overlay"},
    "BGPPolicy": {"features": "bgp"},
    "BGP mode": {"features": "metallb-bgp"},
    "mutual authentication": {"features": "mutual-auth"},
    "etcd key-value store instead of CRDs": {"features": "etcd-clients"},
    "vxlan on Talos, RKE2 standalone flannel, or with Windows nodes": {"distribution": "talos"},
}


KEYS_BY_ROW = {"calico.health": {"distribution": "rke2"}, "kubeadm.nodeport": {"features": "nodeport-clients"}}
ENDS = {
    **dict.fromkeys(("all_nodes", "ingress", "storage", "unspecified"), "worker"),
    **dict.fromkeys(("admin", "client"), "10.0.0.1/32"),
    "etcd": "control_plane",
    "pod_network": "10.128.0.0/14",
    "service_network": "172.30.0.0/16",
}


LEFT_OUT = {
    "it only listens, and no source names a client on another host": {
        *(f"openshift4.listener-{port}" for port in (2381, 6080, 8798, 17697, 22624)),
        *("openshift4.rpcbind.tcp", "openshift4.rpcbind.udp", "keepalived-vips.coredns-side-port"),
        *("kubeadm.controller-manager", "kubeadm.scheduler"),
    },
    "nothing listens there any more": {
        *("openshift3.legacy-4001", "openshift3.legacy-24224.tcp", "openshift3.legacy-24224.udp"),
        "ovn-kubernetes.databases-installer",
    },
    "each firewall lets DHCP's replies in by itself": {"openshift4.dhcp-client"},
    "it is open to any address there, and here between nodes": {"openshift3.icmp"},
    "Kuryr makes the pods' own group": {"kuryr.pods"},
    "its peer is another cluster, which is for `extra_flows`": {"antrea.multicluster-wireguard"},
}


def is_planned(row, folder):
    keys = {"version": None, "phase": "install", **PROFILES[row["name"]]}
    description = cluster(workers=3, **keys | KEYS_BY_CONDITION.get(row["when"], {}) | KEYS_BY_ROW.get(row["id"], {}))
    description["nodes"].append(node("bootstrap", "bootstrap", 9))
    planned = plan(dual_stack(description) if "IPv6" in (row["when"] or "") else description, folder)
    ports = [int(port) for port in row["ports"].split("-")] if row["ports"] else [None]
    for source, destination, port in product(row["source"], row["destination"], ports):
        if source == destination == "bgp_peer":
            continue
        if not planned.allows(ENDS.get(source, source), ENDS.get(destination, destination), row["protocol"], port):
            return False
    return True


def test_every_row_is_planned_or_left_out_for_a_reason(reference, tmp_path):
    (tmp_path / "ipi.yaml").write_text(IPI)
    rows = json.loads((reference / "data/flows.json").read_text())["flows"]
    assert len(rows) == 166
    assert {row["id"] for row in rows if not is_planned(row, tmp_path)} == set().union(*LEFT_OUT.values())
