"""Fills in the nodes' defaults."""

from __future__ import annotations

from dataclasses import replace

from ...module_utils._core.findings import Finding, fault, fault_if, format_list, warning
from .._provider_specs.registry import HANDS_OFF, spec_of
from .model import ETCD_ROLES, Node
from .settings import Settings
from .shapes import Fields

ETCD_OF_ITS_OWN = 3  # machines, from which on the masters are taken to be no members


def assemble_nodes(settings: Settings, findings: list[Finding], *, boots_elsewhere: bool) -> tuple[Node, ...]:
    """`boots_elsewhere`: a bare-metal host boots from a card on the provisioning network."""
    entries, domain = settings.get("nodes", ()), f"{settings.get('name')}.{settings.get('base_domain')}"
    assumed = _assume_roles(settings, findings)
    roles = [entry.get("role") or assumed[entry["name"]] for entry in entries]
    voting = ("etcd",) if roles.count("etcd") >= ETCD_OF_ITS_OWN else ETCD_ROLES
    if boots_elsewhere:
        findings += _boot_cards(entries)
    makes_bonds = "bond_macs" in spec_of("dhcp", settings.get("dhcp.provider", "none")).node_takes
    nodes = (
        Node(
            name=entry["name"],
            role=role,
            fqdn=entry["name"] if "." in entry["name"] else f"{entry['name']}.{domain}",
            host=entry.get("host", entry["name"]),
            vm=entry.get("vm", entry["name"]),
            ips=entry.get("ip", ()),
            mac=entry.get("mac", None if boots_elsewhere else entry.get("boot_mac")),
            other_macs=entry.get("other_macs", ()),
            nic=entry.get("nic"),
            port=entry.get("port"),
            static=entry.get("static", False),
            etcd=entry.get("etcd", role in voting),
            failure_domain=entry.get("failure_domain"),
            bond_macs=tuple(dict.fromkeys(entry.get("bond_macs", ()))) if makes_bonds else (),
            vlan_parent=entry.get("vlan_parent"),
            tags_vlan=entry.get("tags_vlan", False),
        )
        for entry, role in zip(entries, roles, strict=True)
    )
    return tuple(map(_with_bond, nodes))


def _with_bond(node: Node) -> Node:
    if not node.bond_macs:
        return node
    mac = node.mac or node.bond_macs[0]
    return replace(node, mac=mac, other_macs=tuple(other for other in node.bond_macs if other != mac))


def _boot_cards(entries: tuple[Fields, ...]) -> list[Finding]:
    booting = [entry for entry in entries if "boot_mac" in entry]
    holders: dict[str, list[str]] = {}
    for entry in booting:
        holders.setdefault(entry["boot_mac"], []).append(entry["name"])
    found = [
        fault(
            "node.duplicate", format_list(names), f"{format_list(names)} share the boot MAC {mac}", "give each its own"
        )
        for mac, names in holders.items()
        if len(names) > 1
    ]
    unknown = [entry["name"] for entry in booting if "mac" not in entry and not entry.get("static")]
    if unknown:
        message = "`bootMACAddress` is the card on the provisioning network, so the machine network's MAC is not known"
        fix = "give each its `mac` under `nodes`; or, if there is no such network, set `provisioningNetwork: Disabled`"
        found.append(warning("node.mac", format_list(unknown), message, fix))
    return found


def _assume_roles(settings: Settings, findings: list[Finding]) -> dict[str, str]:
    """An installer's host list may leave roles open. Plan on an assumption, and say so."""
    entries = settings.get("nodes", ())
    undecided = [entry for entry in entries if "role" not in entry]
    if not undecided:
        return {}
    undecided.sort(key=lambda entry: settings.get("rendezvous_ip") not in entry.get("ip", ()))
    masters = sum(entry.get("role") == "control_plane" for entry in entries)
    vacant = settings.get("replicas", {}).get("control_plane", 3) - masters
    roles = {entry["name"]: "control_plane" if index < vacant else "worker" for index, entry in enumerate(undecided)}
    acts_on_roles = any(
        settings.get(f"{name}.provider", "none") not in HANDS_OFF for name in ("security_groups", "load_balancer")
    )
    written_by_user = any("static" not in entry for entry in undecided)
    if not any(finding.code == "input.value" and finding.key.rpartition(".")[2] == "role" for finding in findings):
        message = f"these nodes have no role; the plan assumes {format_list(f'{name}: {role}' for name, role in roles.items())}"
        findings.append(
            fault_if(acts_on_roles or written_by_user, "node.role", format_list(roles), message, "give each a `role`")
        )
    return roles
