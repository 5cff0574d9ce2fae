"""The words that people put in the names of machines and groups."""

LOAD_BALANCER_WORDS = "lb loadbalancer balancer haproxy"
# The first that fits wins, so `bootstrap-node` and `k3s-server-node` are not workers.
ROLE_BY_WORDS = {
    "bootstrap": "bootstrap boot",
    "other": f"bastion helper services svc jump dns nfs registry provisioner {LOAD_BALANCER_WORDS}",
    "arbiter": "arbiter",
    "control_plane": "master control controlplane controller ctrl ctl cp server sno",
    "etcd": "etcd",
    "infra": "infra",
    "worker": "worker compute agent wrk wk node minion",
}
ROLE_BY_LETTER = {"m": "control_plane", "c": "control_plane", "w": "worker"}
DISTRIBUTION_BY_WORDS = {
    "k3s": "k3s",
    "rke2": "rke2 rke",
    "talos": "talos",
    "openshift": "openshift ocp ocp4 okd okd4 sno bootstrap",
    "kubeadm": "kubeadm kubespray kubernetes kube k8s",
}
