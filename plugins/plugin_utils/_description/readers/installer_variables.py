"""What an inventory tells the Ansible installer that it was written for. The description has the last word."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping
from types import ModuleType
from typing import Any

from ansible.errors import AnsibleError

from ....module_utils._core.findings import Finding, FindingError, fault, format_list, warning
from ..schema import ADDRESSES, IMPORTED
from ..settings import Settings
from ..shapes import Fields, place_of
from ..tree import Place, from_python, table
from . import kubespray, rancher
from .foreign import Foreign
from .inventory import Inventory

READERS = {"kubeadm": kubespray, "k3s": rancher, "rke2": rancher}
# Variables and groups.
TELLTALES = {"kubeadm": (kubespray.MASTERS,), "k3s": ("k3s_version",), "rke2": ("rke2_servers", "rke2_version")}
# Where the description states the key, the plan does not need the variable.
KEY_BY_VARIABLE = {
    **dict.fromkeys(("kube_network_plugin", "rke2_cni"), "cni"),
    **dict.fromkeys(("kube_pods_subnet", "kube_pods_subnet_ipv6", "rke2_cluster_cidr"), "networks.pod"),
    **dict.fromkeys(("kube_network_node_prefix", "kube_network_node_prefix_ipv6"), "networks.pod"),
    **dict.fromkeys(("kube_service_addresses", "kube_service_addresses_ipv6", "rke2_service_cidr"), "networks.service"),
    **dict.fromkeys(("loadbalancer_apiserver", "kube_vip_address", *rancher.ENDPOINTS), "endpoints.api"),
    **dict.fromkeys(("kube_apiserver_port", "api_port"), "endpoints.api_port"),
    **dict.fromkeys(("no_proxy", "additional_no_proxy"), "proxy.no_proxy"),
    "http_proxy": "proxy.http",
    "https_proxy": "proxy.https",
    "metallb_config": "networks.service_pools",
}


def take(settings: Settings, inventory: Inventory) -> list[Finding]:
    """Read the first master's variables into the settings. One that cannot be read is an error, never a default."""
    reader, host = READERS.get(settings.get("distribution")), _first_master(settings)
    if host not in inventory.names:
        return []
    if not reader:
        return list(_forgotten_distribution(settings, inventory, host))
    findings: list[Finding] = []
    known = inventory.variables(host)
    if reader is kubespray:
        if host not in inventory.groups.get(kubespray.MASTERS, ()) and "kube_network_plugin" not in known:
            return []  # names such as `ip` and `peers` could mean anything
        known = inventory.variables_in(kubespray.NODES, host)
    variables, unreadable = _variables(host, known, reader.VARIABLES, findings)
    for name in unreadable:
        key = KEY_BY_VARIABLE.get(name)
        if key not in settings.stated:
            findings.append(_cannot_evaluate(variables.place.below(name), key))
    said = reader.read(variables, settings)
    place = variables.place
    findings += settings.suggest(IMPORTED.read(table(said, place), place, findings) or Fields(place))
    names = inventory.names
    for node in (node for node in settings.get("nodes") if node.get("host", node["name"]) in names):
        findings += _take_address(node, reader, settings, inventory)
    return findings


def _forgotten_distribution(settings: Settings, inventory: Inventory, host: str) -> Iterator[Finding]:
    """A version is enough to say that OpenShift is meant."""
    if settings.get("distribution") is None and settings.get("version") is None:
        variables = inventory.variables(host)
        for distribution, telltales in TELLTALES.items():
            if any(name in variables or host in inventory.groups.get(name, ()) for name in telltales):
                message = f"it is not set, so OpenShift is planned, but the inventory looks like one for {distribution}"
                yield warning("input.inventory", "distribution", message, f"set it to `{distribution}` or `openshift`")


def _take_address(node: Fields, reader: ModuleType, settings: Settings, inventory: Inventory) -> list[Finding]:
    """The installer may give a node another address than the one by which Ansible reaches it."""
    host, findings = node.get("host", node["name"]), list[Finding]()
    known = inventory.variables(host)
    variables, unreadable = _variables(host, known, reader.NODE_VARIABLES, findings)
    is_stated = bool(node.get("ip")) and (node.place.file != variables.place.file or "day0_ip" in known)
    if not is_stated:
        findings += [_cannot_evaluate(variables.place.below(name), "day0_ip") for name in unreadable]
    told = reader.node_address(variables, node, settings)
    addresses = told and ADDRESSES.read(told, place_of(told, variables.place), findings)
    if not addresses or set(addresses) <= set(node.get("ip", ())):
        return findings
    if not is_stated:
        node["ip"] = addresses
    else:
        message = f"the cluster will know it as {format_list(addresses)}, and the plan has {format_list(node['ip'])}"
        findings.append(fault("node.address", place_of(told, variables.place), message, "make them agree"))
    return findings


def _variables(
    host: str, known: Mapping[str, Any], names: Iterable[str], findings: list[Finding]
) -> tuple[Foreign, list[str]]:
    """Return the variables that Ansible can evaluate, and the names of those that it cannot.

    Only the named ones are evaluated: the others may hold secrets, or need the installer's own roles.
    """
    place = Place(f"inventory host {host}")
    values, unreadable = table({}, place), []
    for name in names:
        if name not in known:
            continue
        try:
            value = from_python(known[name], place.below(name))
        except (AnsibleError, FindingError):
            unreadable.append(name)
            continue
        if re.search(r"\{\{|\{%", str(value)):  # before 2.19, Ansible returns a template that it cannot render
            unreadable.append(name)
        else:
            values[name] = value
    return Foreign(values, place, findings), unreadable


def _cannot_evaluate(place: Place, key: str | None) -> Finding:
    message = "Ansible cannot evaluate this variable without facts or the installer's roles, and the plan depends on it"
    fix = "write the value itself, or pass it with -e"
    if key:
        fix += f", or set `{key}`"
    return fault("input.template", place, message, fix)


def _first_master(settings: Settings) -> str:
    masters = (entry for entry in settings.get("nodes", ()) if entry.get("role") == "control_plane")
    return next((str(entry.get("host", entry["name"])) for entry in masters), "")
