"""A node as a host of an Ansible inventory. The names of these groups and variables are public."""

from __future__ import annotations

from collections.abc import Iterator

from .._description.model import Cluster, Node


def groups_of(node: Node, cluster: Cluster) -> Iterator[str]:
    yield node.role
    is_master = node.role == "control_plane"
    works = node.role in ("worker", "infra") or (is_master and cluster.schedulable_masters)
    if is_master:
        yield "kube_control_plane"
    if works:
        yield "kube_node"
    if is_master or works:
        yield "k8s_cluster"
    if node.etcd and node.role not in ("bootstrap", "etcd"):
        yield "etcd"


def variables_of(node: Node) -> dict[str, str]:
    by_family = {"ip" if address.version == 4 else "ip6": str(address) for address in node.ips}
    known = {"ansible_host": next(iter(by_family.values()), node.fqdn), **by_family, "day0_mac": node.mac}
    return {"day0_role": node.role, "day0_fqdn": node.fqdn} | {key: value for key, value in known.items() if value}
