"""Reads an ocp4-helpernode vars file."""

from __future__ import annotations

from typing import Any

from ....module_utils._core.checks import installer_files
from ..tree import text
from .foreign import ForeignMapping, Imported, distinct

ROLE_BY_KEY = {"bootstrap": "bootstrap", "masters": "control_plane", "workers": "worker", "other": "other"}
NOT_NETWORKING = ("disk", "pxe", "uefi", "ppc64le", "nfs", "setup_registry", "ssh_gen_key")


def recognises(file: ForeignMapping) -> bool:
    """Return True if the file is a helpernode vars file."""
    return "helper" in file or (isinstance(file["dns"], dict) and "clusterid" in file.at("dns"))


def read(file: ForeignMapping) -> Imported:
    """Translate a helpernode vars file into the description's keys."""
    dns, dhcp, helper = file.at("dns"), file.at("dhcp"), file.at("helper")
    static, ipi = file.is_true("staticips"), file.is_true("ipi")
    ignored = [key for key in NOT_NETWORKING if key in file]
    if ignored:
        file.findings.append(installer_files.HELPERNODE_KEYS_IGNORED.about(file.place, keys=ignored))
    pool = [dhcp["poolstart"], dhcp["poolend"]] if dhcp["poolstart"] and not static else None
    chrony = file.at("chronyconfig")
    ntp = [source["server"] for source in chrony.each("content")] if chrony.is_true("enabled") else []
    stated = {
        "name": dns["clusterid"],
        "base_domain": dns["domain"],
        "install_method": file.derived("ipi") if ipi else None,
        "networks": {
            "machine": _subnet(dhcp),
            "gateway": dhcp["router"],
            "nameservers": dhcp["dns"],
            "ntp": ntp or None,
        },
        "endpoints": {
            "api": helper["api_ipaddr"] or dns["lb_ipaddr"],
            "ingress": helper["ingress_ipaddr"] or dns["lb_ipaddr"],
        },
        "nodes": _nodes(file, static) or None,
        "dns": {"forwarders": distinct([dns["forwarder1"], dns["forwarder2"]]) or None},
        "dhcp": {"interface": helper["networkifacename"], "pool": pool if ipi else None},
        "closed_pool": None if ipi else pool,
    }
    helper_nodes = file.at("high_availability").each("helpernodes")
    implied = {
        "networks": {"nameservers": helper["ipaddr"]},
        "endpoints": {"api": helper["ipaddr"], "ingress": helper["ipaddr"]},
        "load_balancer": {"sources": [node["ipaddr"] for node in helper_nodes] or None},
        "dhcp": {"provider": file.derived("none") if static else None},
    }
    return Imported(stated, implied)


def _subnet(dhcp: ForeignMapping) -> str | None:
    """Return the machine network, or None if the file has no netmask. Then the description may give it."""
    address = dhcp.word("ipid")
    netmask = dhcp.word("netmaskid") or dhcp.word("netmask")
    if "/" in address:
        return text(address, dhcp.place_of("ipid"))
    if address and netmask:
        return text(f"{address}/{netmask}", dhcp.place_of("ipid"))
    return None


def _nodes(file: ForeignMapping, static: bool) -> list[dict[str, Any]]:
    nodes = []
    for key, role in ROLE_BY_KEY.items():
        for machine in file.each(key):
            node = machine.record(
                name=machine["name"],
                role=machine.derived(role),
                ip=machine["ipaddr"],
                mac=machine["macaddr"],
                static=machine.derived(static),
            )
            nodes.append(node)
    return nodes
