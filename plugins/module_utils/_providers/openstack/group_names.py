"""Says which security groups a node of each role belongs to.

A cluster has a group for each role, and one for all nodes. Once the OpenShift installer's infrastructure id is known,
it also has the two groups that the installer's MachineSets expect. The names here are stored in each group's marker.
"""

from __future__ import annotations

ALL_NODES = "nodes"
INSTALLER_MASTER, INSTALLER_WORKER = "installer-master", "installer-worker"  # each is enough for a node by itself
INSTALLER_GROUPS = (INSTALLER_MASTER, INSTALLER_WORKER)


def groups_of(role: str, *, is_etcd: bool = False) -> list[str]:
    """Return the cluster's own groups for a node, without the installer's."""
    groups = [ALL_NODES, role]
    if role == "bootstrap":
        # Bootstrap is a master for a while. Sharing the masters' rules keeps dual stack within the default quota.
        groups.append("control_plane")
    if is_etcd and role != "etcd":
        groups.append("etcd")
    return groups


def installer_group(role: str) -> str:
    return INSTALLER_WORKER if role in ("worker", "infra") else INSTALLER_MASTER


def possible_groups_of(role: str, *, is_etcd: bool = False) -> list[str]:
    """Return every group that a node joins if the cluster has it, the installer's included."""
    groups = [*groups_of(role, is_etcd=is_etcd), installer_group(role)]
    if is_etcd and INSTALLER_MASTER not in groups:
        groups.append(INSTALLER_MASTER)
    return groups
