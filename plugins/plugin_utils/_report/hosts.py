"""Describes a node as a host of an Ansible inventory. The names of these groups and variables are public."""

from __future__ import annotations

from collections.abc import Iterator

from .._model.cluster import Cluster
from .._model.node import Node


def groups_of(node: Node, cluster: Cluster) -> Iterator[str]:
    """Yield the group of a node's role, and the groups that kubespray expects it in."""
    yield node.role
    is_master = node.role == "control_plane"
    runs_workloads = node.role in ("worker", "infra") or (is_master and cluster.schedulable_masters)
    if is_master:
        yield "kube_control_plane"
    if runs_workloads:
        yield "kube_node"
    if is_master or runs_workloads:
        yield "k8s_cluster"
    if node.etcd and node.role not in ("bootstrap", "etcd"):
        yield "etcd"


def variables_of(node: Node) -> dict[str, str]:
    """Return a node's host variables. `ip` and `ip6` are kubespray's."""
    addresses = {"ip" if address.version == 4 else "ip6": str(address) for address in node.ips}
    variables = {
        "day0_role": node.role,
        "day0_fqdn": node.fqdn,
        "ansible_host": next(iter(addresses.values()), node.fqdn),
        **addresses,
    }
    if node.mac:
        variables["day0_mac"] = node.mac
    return variables
