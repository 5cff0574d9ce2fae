"""A draft from an installer's file, or from the inventory. It names its source, so the two cannot drift apart."""

from __future__ import annotations

import os
from ipaddress import ip_interface
from pathlib import Path

from ...module_utils._core.findings import FindingError, format_list
from .._description.files import Vault
from .._description.loading import READERS, read_cluster
from .._description.readers.foreign import Foreign
from .._description.readers.installer_variables import TELLTALES
from .._description.readers.inventory import Inventory
from .._description.values import as_address
from .._description.yaml_tree import load_mapping
from . import names
from .draft import Draft

CONSUMED = ("install-config.yaml", "agent-config.yaml")
NO_ROLE = ("all", "ungrouped")


def from_file(path: Path, folder: Path, vault: Vault) -> Draft:
    """`folder` is where the description will be."""
    tree = load_mapping(path, vault, [])
    key = next((key for key, reader in READERS.items() if reader.recognises(Foreign(tree, tree.place, []))), None)
    if key is None:
        message = "this is no install-config, agent-config or helpernode file"
        raise FindingError("input.file", path, message, "name one of those; a description needs no `init`")
    draft = Draft(path.name)
    draft.set(key, os.path.relpath(path, folder))
    if path.name in CONSUMED:
        draft.ask(key, "Is this a copy? If not, name one here: the installer deletes its own, and later runs need it.")
    if cluster := read_cluster(path, folder, Inventory(), vault).cluster:
        draft.set("name", cluster.name)
        draft.set("base_domain", cluster.base_domain)
    return draft


def from_inventory(inventory: Inventory) -> Draft:
    groups: dict[str, list[str]] = {}
    for group, members in inventory.groups.items():
        if members and (role := names.role_in(group)) not in (None, "other"):
            groups.setdefault(str(role), []).append(str(group))
    if "control_plane" not in groups:
        known = format_list(group for group in inventory.groups if group not in NO_ROLE) or "none"
        message = f"no group's name says that it holds the masters; the groups are: {known}"
        fix = "pass the inventory with -i, and put them in a group such as `masters`"
        raise FindingError("input.inventory", "the inventory", message, fix)
    draft = Draft("the inventory")
    by_role = {role: found[0] if len(found) == 1 else found for role, found in groups.items()}
    draft.guess("nodes.groups", by_role, "Each role is read from the group's name.")
    hosts = list(dict.fromkeys(host for found in groups.values() for group in found for host in inventory.hosts(group)))
    master = inventory.variables(inventory.hosts(groups["control_plane"][0])[0])
    hints = [name for name, signs in TELLTALES.items() if any(sign in master for sign in signs)]
    names.describe_cluster(
        draft, [names.host_name(h) for h in hosts if not as_address(h)], None, *hints, *inventory.groups
    )
    addresses = (address for host in hosts for address in inventory.parsed_addresses(host))
    if ranges := {str(ip_interface((address, 24 if address.version == 4 else 64)).network): 0 for address in addresses}:
        draft.guess("networks.machine", list(ranges), "The hosts' addresses, with the usual prefix length.")
    return draft
