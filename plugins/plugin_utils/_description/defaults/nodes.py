"""Fills in the defaults of the nodes."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

from ....module_utils._core.checks import input_nodes
from ....module_utils._core.findings import Finding
from ..._model.capabilities import UNMANAGED_PROVIDERS
from ..._model.node import ETCD_ROLES, Node
from ..._provider_specs.registry import spec_of
from ..settings import MergedSettings
from ..shapes import Fields

EXTERNAL_ETCD_SIZE = 3  # with this many machines of the role `etcd`, the masters are no members by default


def assemble_nodes(settings: MergedSettings, findings: list[Finding], *, boots_elsewhere: bool) -> tuple[Node, ...]:
    """Return the nodes. `boots_elsewhere` says that bare-metal hosts boot from a NIC on the provisioning network."""
    listed = settings.get("nodes", ())
    domain = f"{settings.get('name')}.{settings.get('base_domain')}"
    assumed_roles = _assume_missing_roles(settings, findings)
    roles = [keys.get("role") or assumed_roles[keys["name"]] for keys in listed]
    etcd_roles = ("etcd",) if roles.count("etcd") >= EXTERNAL_ETCD_SIZE else ETCD_ROLES
    if boots_elsewhere:
        findings += _check_boot_macs(listed)
    makes_bonds = "bond_macs" in spec_of("dhcp", settings.get("dhcp.provider", "none")).node_takes
    nodes = []
    for keys, role in zip(listed, roles, strict=True):
        name = keys["name"]
        node = Node(
            name=name,
            role=role,
            fqdn=name if "." in name else f"{name}.{domain}",
            host=keys.get("host", name),
            vm=keys.get("vm", name),
            ips=keys.get("ip", ()),
            mac=keys.get("mac", None if boots_elsewhere else keys.get("boot_mac")),
            other_macs=keys.get("other_macs", ()),
            nic=keys.get("nic"),
            port=keys.get("port"),
            static=keys.get("static", False),
            etcd=keys.get("etcd", role in etcd_roles),
            failure_domain=keys.get("failure_domain"),
            vlan_parent=keys.get("vlan_parent"),
            tags_vlan=keys.get("tags_vlan", False),
        )
        if makes_bonds and keys.get("bond_macs"):
            node = _with_bond(node, tuple(dict.fromkeys(keys["bond_macs"])))
        nodes.append(node)
    return tuple(nodes)


def _with_bond(node: Node, bond_macs: tuple[str, ...]) -> Node:
    mac = node.mac or bond_macs[0]
    other_macs = tuple(other for other in bond_macs if other != mac)
    return replace(node, mac=mac, other_macs=other_macs, bond_macs=bond_macs)


def _check_boot_macs(listed: Sequence[Fields]) -> Iterator[Finding]:
    """Check the MACs on the provisioning network, which the Cluster does not keep."""
    booting = [keys for keys in listed if "boot_mac" in keys]
    names_by_mac: dict[str, list[str]] = {}
    for keys in booting:
        names_by_mac.setdefault(keys["boot_mac"], []).append(keys["name"])
    for mac, names in names_by_mac.items():
        if len(names) > 1:
            yield input_nodes.DUPLICATE.about(names, key="bootMACAddress", value=mac)
    without_mac = [keys["name"] for keys in booting if "mac" not in keys and not keys.get("static")]
    if without_mac:
        yield input_nodes.ONLY_BOOT_MAC.about(without_mac)


def _assume_missing_roles(settings: MergedSettings, findings: list[Finding]) -> dict[str, str]:
    """Return a role for each node that has none, which an installer's host list allows, and report the assumption."""
    listed = settings.get("nodes", ())
    undecided = [keys for keys in listed if "role" not in keys]
    if not undecided:
        return {}
    # The rendezvous host is always a master, so it comes first.
    undecided.sort(key=lambda keys: settings.get("rendezvous_ip") not in keys.get("ip", ()))
    masters = sum(keys.get("role") == "control_plane" for keys in listed)
    missing_masters = settings.get("replicas", {}).get("control_plane", 3) - masters
    roles = {}
    for index, keys in enumerate(undecided):
        roles[keys["name"]] = "control_plane" if index < missing_masters else "worker"
    if any(finding.code == "input.value" and finding.key.rpartition(".")[2] == "role" for finding in findings):
        return roles  # a role that could not be read has an error already
    providers = [settings.get(f"{section}.provider", "none") for section in ("security_groups", "load_balancer")]
    acts_on_roles = any(provider not in UNMANAGED_PROVIDERS for provider in providers)
    is_users_own_list = any("static" not in keys for keys in undecided)  # only imported files have that key
    check = input_nodes.NO_ROLE if acts_on_roles or is_users_own_list else input_nodes.NO_ROLE_WARNING
    findings.append(check.about(roles, assumed=[f"{name}: {role}" for name, role in roles.items()]))
    return roles
