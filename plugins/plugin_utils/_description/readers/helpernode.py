"""Reads an ocp4-helpernode vars file."""

from __future__ import annotations

from typing import Any

from ....module_utils._core.findings import skipped
from ..shapes import place_of
from ..tree import text
from .foreign import Foreign, Imported, distinct

ROLE_BY_KEY = {"bootstrap": "bootstrap", "masters": "control_plane", "workers": "worker", "other": "other"}
NOT_NETWORKING = ("disk", "pxe", "uefi", "ppc64le", "nfs", "setup_registry", "ssh_gen_key")


def recognises(file: Foreign) -> bool:
    return "helper" in file or (isinstance(file["dns"], dict) and "clusterid" in file.at("dns"))


def read(file: Foreign) -> Imported:
    dns, dhcp, helper = file.at("dns"), file.at("dhcp"), file.at("helper")
    static, ipi = file.is_true("staticips"), file.is_true("ipi")
    if unused := [key for key in NOT_NETWORKING if key in file]:
        file.findings.append(skipped("input.helpernode", file.place, f"not about the network: {', '.join(unused)}"))
    pool = [dhcp["poolstart"], dhcp["poolend"]] if dhcp["poolstart"] and not static else None
    chrony = file.at("chronyconfig")
    ntp = [entry["server"] for entry in chrony.each("content")] if chrony.is_true("enabled") else []
    stated = {
        "name": dns["clusterid"],
        "base_domain": dns["domain"],
        "install_method": file.say("ipi") if ipi else None,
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
    implied = {
        "networks": {"nameservers": helper["ipaddr"]},
        "endpoints": {"api": helper["ipaddr"], "ingress": helper["ipaddr"]},
        "load_balancer": {"sources": [peer["ipaddr"] for peer in _peers(file)] or None},
        "dhcp": {"provider": file.say("none") if static else None},
    }
    return Imported(stated, implied)


def _subnet(dhcp: Foreign) -> str | None:
    """None without a netmask: the description may give the network."""
    address, mask = dhcp.word("ipid"), dhcp.word("netmaskid") or dhcp.word("netmask")
    if "/" in address:
        return text(address, place_of(dhcp["ipid"], dhcp.place))
    return text(f"{address}/{mask}", place_of(dhcp["ipid"], dhcp.place)) if address and mask else None


def _peers(file: Foreign) -> list[Foreign]:
    return file.at("high_availability").each("helpernodes")


def _nodes(file: Foreign, static: bool) -> list[dict[str, Any]]:
    machines = [(role, entry) for key, role in ROLE_BY_KEY.items() for entry in file.each(key)]
    return [
        entry.record(
            name=entry["name"], role=entry.say(role), ip=entry["ipaddr"], mac=entry["macaddr"], static=entry.say(static)
        )
        for role, entry in machines
    ]
