"""Which module serves each provider, where it runs, and how it connects."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Mapping
from typing import Any, NamedTuple

from ...module_utils.findings import Finding, fault, fault_if, listed, passed, warning
from ..description.model import Cluster
from ..description.readers.inventory import Inventory
from ..planning.model import Plan
from ..reporting.manifests import manifests_for
from . import arguments
from .arguments import Arguments

CONTROLLER, SERVICE_HOSTS, NODES = "controller", "service hosts", "nodes"
TLS = ("validate_certs", "ca_path")
API = ("url", *TLS)
IN_FOLDER, ASSISTED, PROBE = "installer_manifests", "assisted_cluster", "probe"
LEARNERS = ("openstack_security_groups", "openstack_ports", "proxmox_nics", "vsphere_vms")  # of addresses, MACs or ids
PLATFORM_KEYS = {
    "openstack": ("cloud", *TLS),
    "proxmox": ("address", "port", *TLS),
    "vsphere": ("address", "port", *TLS),
}


class Wiring(NamedTuple):
    module: str
    runs_on: str
    arguments: Callable[[Plan, str], Arguments]
    connection: tuple[str, ...] = ()  # the section's keys that the module takes as they are
    credentials: str | None = None  # its key in day0_credentials


WIRING = {
    ("security_groups", "openstack"): Wiring(
        "openstack_security_groups", CONTROLLER, arguments.openstack_groups, credentials="openstack"
    ),
    ("platform", "proxmox"): Wiring("proxmox_nics", CONTROLLER, arguments.proxmox_nics, credentials="proxmox"),
    ("platform", "vsphere"): Wiring("vsphere_vms", CONTROLLER, arguments.vsphere_vms, credentials="vsphere"),
    ("security_groups", "proxmox"): Wiring(
        "proxmox_firewall", CONTROLLER, arguments.proxmox_firewall, credentials="proxmox"
    ),
    ("security_groups", "nsx"): Wiring("nsx_firewall", CONTROLLER, arguments.nsx_firewall, API, "nsx"),
    ("security_groups", "nftables"): Wiring("nftables_rules", NODES, arguments.node_firewall),
    ("security_groups", "firewalld"): Wiring("firewalld_rules", NODES, arguments.node_firewall),
    ("dhcp", "openstack"): Wiring("openstack_ports", CONTROLLER, arguments.openstack_ports, credentials="openstack"),
    ("dhcp", "dnsmasq"): Wiring("dnsmasq_reservations", SERVICE_HOSTS, arguments.dhcp),
    ("dhcp", "kea"): Wiring("kea_reservations", SERVICE_HOSTS, arguments.dhcp),
    ("dhcp", "isc"): Wiring("isc_reservations", SERVICE_HOSTS, arguments.dhcp),
    ("dhcp", "proxmox"): Wiring("proxmox_sdn", CONTROLLER, arguments.proxmox_sdn, credentials="proxmox"),
    ("dhcp", "nsx"): Wiring("nsx_reservations", CONTROLLER, arguments.nsx_dhcp, API, "nsx"),
    ("dhcp", "pfsense"): Wiring("pfsense_reservations", CONTROLLER, arguments.dhcp, API, "pfsense"),
    ("dhcp", "opnsense"): Wiring("opnsense_reservations", CONTROLLER, arguments.dhcp, API, "opnsense"),
    ("dns", "pfsense"): Wiring("pfsense_records", CONTROLLER, arguments.records, API, "pfsense"),
    ("dns", "opnsense"): Wiring("opnsense_records", CONTROLLER, arguments.records, API, "opnsense"),
    ("dns", "designate"): Wiring("designate_records", CONTROLLER, arguments.records, credentials="openstack"),
    ("dns", "dnsmasq"): Wiring("dnsmasq_records", SERVICE_HOSTS, arguments.resolver),
    ("dns", "bind"): Wiring("bind_records", SERVICE_HOSTS, arguments.resolver),
    ("dns", "rfc2136"): Wiring("rfc2136_records", CONTROLLER, arguments.records, ("address", "port"), "rfc2136"),
    ("dns", "powerdns"): Wiring("powerdns_records", CONTROLLER, arguments.records, API, "powerdns"),
    ("load_balancer", "haproxy"): Wiring("haproxy_listeners", SERVICE_HOSTS, arguments.balancer),
    ("sysctls", "host"): Wiring("host_sysctls", NODES, arguments.sysctls),
}
RULE_READERS = {
    "openstack": Wiring("openstack_rules_info", CONTROLLER, arguments.openstack_nodes, credentials="openstack"),
    "proxmox": Wiring("proxmox_rules_info", CONTROLLER, arguments.proxmox_nodes, credentials="proxmox"),
    "nsx": Wiring("nsx_rules_info", CONTROLLER, arguments.nsx_nodes, API, "nsx"),
}
BY_MODULE = {wiring.module: wiring for wiring in (*WIRING.values(), *RULE_READERS.values())}


class Target(NamedTuple):
    """One module on one host."""

    section: str
    module: str
    host: str = ""  # empty for the controller
    only_looks: bool = False  # run for the addresses that it learns
    job: str = ""  # of a probe

    def __str__(self) -> str:
        return f"{self.section}: {self.job or self.module}" + (f" on {self.host}" if self.host else "")


def targets_for(plan: Plan, name: str, inventory: Inventory, findings: list[Finding], present: bool) -> list[Target]:
    cluster, section = plan.cluster, plan.cluster.sections[name]
    if not section.is_ours:
        if section.provider == "external" and present:
            fix = f"give them requests/{name}.md, or choose a `{name}.provider`"
            findings.append(warning(f"{name}.external", name, "this is someone else's to do", fix))
        return []
    if section.provider in ("machine_config", "talos") or section.options.get("delivery") == "machine_config":
        return list(_manifest_targets(plan, name, findings if present else []))
    if section.provider == "static":
        if present and not (cluster.platform.provider == "vsphere" and cluster.has_vms):
            fix = "boot each node with its kernel arguments, or add the hosts to agent-config.yaml"
            findings.append(
                warning("dhcp.static", "manifests/static/", "written to the output, and not yet delivered", fix)
            )
        return []
    wiring = WIRING[name, section.provider]
    if wiring.runs_on == CONTROLLER:
        return [Target(name, wiring.module)]
    hosts = (
        section.hosts if wiring.runs_on == SERVICE_HOSTS else _node_hosts(cluster, name, inventory, findings, present)
    )
    if not hosts and wiring.runs_on == SERVICE_HOSTS and "host" in section.options:
        message = f"the inventory has no host or group `{section.options['host']}`"
        findings.append(fault(f"{name}.host", f"{name}.host", message, "pass an inventory that has it, with -i"))
    return [Target(name, wiring.module, host) for host in hosts]


def platform_targets(cluster: Cluster, chosen: Collection[str]) -> list[Target]:
    """The VMs' NICs belong to the dhcp section. Another section may need what is read from them, and only looks."""
    acts = "dhcp" in chosen and cluster.sections["dhcp"].provider != "none"
    if cluster.has_vms and (
        acts or ("security_groups" in chosen and cluster.sections["security_groups"].provider == "nsx")
    ):
        return [Target("dhcp", WIRING["platform", cluster.platform.provider].module, only_looks=not acts)]
    return []


def _needs_vms(cluster: Cluster) -> bool:
    dhcp = cluster.sections["dhcp"]
    lacks_macs = dhcp.is_ours and not all(node.mac or node.static for node in cluster.members)
    return lacks_macs or dhcp.provider in ("static", "proxmox") or cluster.sections["security_groups"].provider == "nsx"


def _node_hosts(
    cluster: Cluster, name: str, inventory: Inventory, findings: list[Finding], present: bool
) -> tuple[str, ...]:
    known = {"localhost", *inventory.groups.get("all", ())}
    if absent := [node for node in cluster.members if node.host not in known]:
        serious = present and any(node.role != "bootstrap" for node in absent)
        fix = "pass an inventory that has them, with -i, or set each node's `host`"
        findings.append(
            fault_if(
                serious, f"{name}.host", listed(node.host for node in absent), "not in the inventory, so not done", fix
            )
        )
    if not cluster.members:
        findings.append(warning(f"{name}.host", name, "this is done on the nodes, and none are listed", "list `nodes`"))
    return tuple(node.host for node in cluster.members if node.host in known)


def _manifest_targets(plan: Plan, name: str, findings: list[Finding]) -> Iterator[Target]:
    cluster = plan.cluster
    if cluster.is_openshift and cluster.install_method == "assisted" and cluster.assisted:
        yield Target(name, ASSISTED)
    elif cluster.is_openshift and cluster.manifests:
        yield Target(name, IN_FOLDER)
    elif names := list(manifests_for(plan, name)):
        fix = "copy them to the installer's openshift/ folder, or set `manifests`"
        if not cluster.is_openshift:
            fix = "pass it to `talosctl gen config --config-patch`"
        findings.append(
            warning(
                f"{name}.manifests", listed(names), "written to manifests/ in the output, and not yet delivered", fix
            )
        )
    else:
        findings.append(passed(f"{name}.manifests", name, "this cluster needs no kernel setting"))


def connection(target: Target, cluster: Cluster, credentials: Mapping[str, Any]) -> Arguments:
    """What a module needs even to tear down."""
    if target.module == IN_FOLDER:
        return {"path": str(cluster.manifests), "purpose": target.section}
    if target.module == ASSISTED:
        return {**cluster.assisted, **credentials.get("assisted", {}), "purpose": target.section}
    wiring, options = BY_MODULE[target.module], cluster.sections[target.section].options
    keys, secrets = wiring.connection, credentials.get(wiring.credentials or "", {})
    if wiring.credentials == cluster.platform.provider:
        keys, options = PLATFORM_KEYS[cluster.platform.provider], cluster.platform.options
    found = {key: options[key] for key in keys if key in options}
    if target.module in ("proxmox_nics", "vsphere_vms"):
        found["optional"] = not _needs_vms(cluster)
    elif target.module == "nsx_reservations":
        found["segment"] = options.get("segment", cluster.platform.options.get("network"))
    return found | ({"auth": secrets or None} if wiring.credentials == "openstack" else secrets)


def wanted(target: Target, plan: Plan) -> Arguments:
    cluster = plan.cluster
    roles = {node.fqdn: node.role for node in cluster.nodes if node.role in ("bootstrap", "control_plane")}
    if target.module not in (IN_FOLDER, ASSISTED):
        return {**BY_MODULE[target.module].arguments(plan, target.host), "roles": roles}
    found: Arguments = {"manifests": manifests_for(plan, target.section)}
    if target.module == ASSISTED and target.section == "sysctls" and cluster.has_third_party_cni:
        found["network_type"] = cluster.cni_facts.network_type if cluster.cni_facts else cluster.cni
    return found
