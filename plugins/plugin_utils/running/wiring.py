"""Which module serves each provider, where it runs, and how it connects."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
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
IN_FOLDER, ASSISTED = "installer_manifests", "assisted_cluster"
LEARNS_ADDRESSES = ("openstack_security_groups", "openstack_ports")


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
    ("security_groups", "nftables"): Wiring("nftables_rules", NODES, arguments.node_firewall),
    ("security_groups", "firewalld"): Wiring("firewalld_rules", NODES, arguments.node_firewall),
    ("dhcp", "openstack"): Wiring("openstack_ports", CONTROLLER, arguments.openstack_ports, credentials="openstack"),
    ("dhcp", "dnsmasq"): Wiring("dnsmasq_reservations", SERVICE_HOSTS, arguments.dhcp),
    ("dhcp", "kea"): Wiring("kea_reservations", SERVICE_HOSTS, arguments.dhcp),
    ("dhcp", "isc"): Wiring("isc_reservations", SERVICE_HOSTS, arguments.dhcp),
    ("dns", "designate"): Wiring("designate_records", CONTROLLER, arguments.records, credentials="openstack"),
    ("dns", "dnsmasq"): Wiring("dnsmasq_records", SERVICE_HOSTS, arguments.resolver),
    ("dns", "bind"): Wiring("bind_records", SERVICE_HOSTS, arguments.resolver),
    ("dns", "rfc2136"): Wiring("rfc2136_records", CONTROLLER, arguments.records, ("address", "port"), "rfc2136"),
    ("dns", "powerdns"): Wiring("powerdns_records", CONTROLLER, arguments.records, ("url", *TLS), "powerdns"),
    ("load_balancer", "haproxy"): Wiring("haproxy_listeners", SERVICE_HOSTS, arguments.balancer),
    ("sysctls", "host"): Wiring("host_sysctls", NODES, arguments.sysctls),
}
BY_MODULE = {wiring.module: wiring for wiring in WIRING.values()}


class Target(NamedTuple):
    """One module on one host."""

    section: str
    module: str
    host: str = ""  # empty for the controller
    only_looks: bool = False  # run for the addresses that it learns

    def __str__(self) -> str:
        return f"{self.section}: {self.module}" + (f" on {self.host}" if self.host else "")


def targets_for(plan: Plan, name: str, inventory: Inventory, findings: list[Finding], present: bool) -> list[Target]:
    cluster, section = plan.cluster, plan.cluster.sections[name]
    if not section.is_ours:
        if section.provider == "external" and present:
            fix = f"give plan.json to whoever does it, or choose a `{name}.provider`"
            findings.append(warning(f"{name}.external", name, "this is left to someone else, and was not done", fix))
        return []
    if section.provider in ("machine_config", "talos") or section.options.get("delivery") == "machine_config":
        return list(_manifest_targets(plan, name, findings if present else []))
    if (wiring := WIRING.get((name, section.provider))) is None:
        message = f"this release can plan for `{section.provider}`, but cannot yet apply it"
        findings.append(fault(f"{name}.provider", name, message, "choose another provider, or `external`"))
        return []
    if wiring.runs_on == CONTROLLER:
        return [Target(name, wiring.module)]
    hosts = (
        section.hosts if wiring.runs_on == SERVICE_HOSTS else _node_hosts(cluster, name, inventory, findings, present)
    )
    if not hosts and wiring.runs_on == SERVICE_HOSTS and "host" in section.options:
        message = f"the inventory has no host or group `{section.options['host']}`"
        findings.append(fault(f"{name}.host", f"{name}.host", message, "pass an inventory that has it, with -i"))
    return [Target(name, wiring.module, host) for host in hosts]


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
    if wiring.credentials == "openstack":
        platform = cluster.platform.options if cluster.platform.provider == "openstack" else {}
        return {
            **{key: platform[key] for key in ("cloud", *TLS) if key in platform},
            "auth": credentials.get("openstack"),
        }
    return {
        **{key: options[key] for key in wiring.connection if key in options},
        **credentials.get(wiring.credentials or "", {}),
    }


def wanted(target: Target, plan: Plan) -> Arguments:
    cluster = plan.cluster
    roles = {node.fqdn: node.role for node in cluster.nodes if node.role in ("bootstrap", "control_plane")}
    if target.module not in (IN_FOLDER, ASSISTED):
        return {**BY_MODULE[target.module].arguments(plan, target.host), "roles": roles}
    found: Arguments = {"manifests": manifests_for(plan, target.section)}
    if target.module == ASSISTED and target.section == "sysctls" and cluster.has_third_party_cni:
        found["network_type"] = cluster.cni_facts.network_type if cluster.cni_facts else cluster.cni
    return found
