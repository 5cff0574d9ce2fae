"""The names of a cluster's objects in Proxmox. Platforms store them, so they must never change."""

from __future__ import annotations

from ..._core.ownership import short_hash
from ..._core.roles import WORKER, role_to_store

SHORT_ROLES = {"bootstrap": "boot", "control_plane": "master", "arbiter": "arb"}


def object_name(cluster: str, suffix: str) -> str:
    """Return a name for a security group or an ipset. A suffix of 6 characters gives 18, the limit for a group."""
    return f"d0-{short_hash(cluster)}-{suffix}"


def role_object_name(cluster: str, role: str) -> str:
    """Return the name that a role's ipset and its security group both have."""
    return object_name(cluster, SHORT_ROLES.get(role, role[:6]))


def role_of_object(cluster: str, name_or_path: str) -> str:
    """Return the role that one of our ipsets or security groups is for, or `worker` if that role is not stored."""
    for role in (*SHORT_ROLES, "etcd"):
        if name_or_path.rpartition("/")[2] == role_object_name(cluster, role):
            return role_to_store(role) or WORKER
    return WORKER


def zone_name(cluster: str) -> str:
    return "z" + short_hash(cluster, 7)


def vnet_name(cluster: str) -> str:
    return "n" + short_hash(cluster, 7)
