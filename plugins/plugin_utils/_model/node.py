"""A machine of the description, and the roles that it can have."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from .addresses import Address

CLUSTER_ROLES = ("bootstrap", "control_plane", "arbiter", "etcd", "infra", "worker")
ETCD_ROLES = ("bootstrap", "control_plane", "arbiter", "etcd")
COMPUTE_ROLES = ("infra", "worker")
ROLES = (*CLUSTER_ROLES, "other")
ROLE_ALIASES = {"master": "control_plane", "compute": "worker"}


@dataclass(frozen=True)
class Node:
    """One machine. With the role `other` it is not part of the cluster, and only gets a reservation and records."""

    name: str
    role: str
    fqdn: str
    host: str  # its name in the Ansible inventory
    vm: str  # its name or id on the platform
    ips: tuple[Address, ...] = ()
    mac: str | None = None
    other_macs: tuple[str, ...] = ()  # the rest of a bond
    nic: str | None = None
    port: str | None = None  # an existing Neutron port
    static: bool = False  # it does not use DHCP
    vm_id: str | None = None  # the platform's own id, once a run has read it
    etcd: bool = False  # it is an etcd member
    failure_domain: str | None = None
    bond_macs: tuple[str, ...] = ()
    vlan_parent: str | None = None
    tags_vlan: bool = False  # an imported file has its IP addresses on a VLAN interface

    @property
    def roles(self) -> tuple[str, ...]:
        """Return the roles whose flows this node gets: its own, and `etcd` for a worker that runs etcd too."""
        if self.etcd and self.role in COMPUTE_ROLES:
            return (self.role, "etcd")
        return (self.role,)

    def is_among(self, ends: Sequence[str]) -> bool:
        """Return True if a flow's sources or destinations name one of this node's roles."""
        return any(role in ends for role in self.roles)
