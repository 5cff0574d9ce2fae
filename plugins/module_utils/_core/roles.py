"""How a node's role is stored beside our ownership marker, and read back.

A later run uses the stored roles to tell a master from a worker, even when the description no longer lists the node.
These are stored formats, so every later release must read them:

    <text> <role>       at the end of a marker's note or of a DNS index entry. The text may be empty
    <role> <name>       the note of an OpenStack port, which stores every role
    <role>              a value in the state file of a host, or part of the name of a firewall group
"""

from __future__ import annotations

from collections.abc import Mapping

BOOTSTRAP, CONTROL_PLANE, ETCD, WORKER = "bootstrap", "control_plane", "etcd", "worker"
STORED_ROLES = (BOOTSTRAP, CONTROL_PLANE, ETCD)  # a node of any other role is stored without one


def role_to_store(role: str, *, is_etcd_member: bool = False) -> str | None:
    """Return the role that is stored for a node. An arbiter, or a worker that runs etcd, is stored as `etcd`."""
    if role in STORED_ROLES:
        return role
    return ETCD if is_etcd_member or role == "arbiter" else None


def role_of(node: str, cluster: str, roles: Mapping[str, str]) -> str:
    """Look up a node's role by its short or its full name. Return an empty string if it has none to store."""
    return roles.get(node) or roles.get(f"{node}.{cluster}", "")


def append_role(text: str, role: str) -> str:
    """Add a role, which may be empty, to the end of a note."""
    return f"{text} {role}".strip()


def split_role(note: str, *, starts_with_name: bool = False) -> tuple[str, str]:
    """Split a note into its text and its role, which is empty if none is stored.

    A node may be named like a role. If the note starts with the node's name, a single word is therefore that name.
    """
    text, __, last_word = note.rpartition(" ")
    if last_word not in STORED_ROLES or (starts_with_name and not text):
        return note, ""
    return text, last_word


def port_note(role: str, name: str) -> str:
    """Return the note of an OpenStack port."""
    return f"{role} {name}"


def split_port_note(note: str) -> tuple[str, str]:
    """Return the role and the name in the note of an OpenStack port."""
    role, __, name = note.partition(" ")
    return role, name
