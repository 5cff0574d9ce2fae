"""Reads what an inventory tells the Ansible installer that it was written for. The description wins over it."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping
from types import ModuleType
from typing import Any

from ansible.errors import AnsibleError

from ....module_utils._core.checks import input_inventory
from ....module_utils._core.findings import Finding, FindingError
from ..._model.place import Place
from ..schema import ADDRESSES, IMPORTED
from ..settings import MergedSettings
from ..shapes import Fields
from ..tree import from_python, place_of, table
from . import kubespray, rancher
from .foreign import ForeignMapping
from .inventory import Inventory

# By distribution. Each reader has `read` for its VARIABLES, and `node_address` for its NODE_VARIABLES.
READERS = {"kubeadm": kubespray, "k3s": rancher, "rke2": rancher}
# The names of variables and groups that show which distribution an inventory is for.
TYPICAL_NAMES = {
    "kubeadm": (kubespray.MASTERS_GROUP,),
    "k3s": ("k3s_version",),
    "rke2": ("rke2_servers", "rke2_version"),
}
# If the description states the key, the plan does not need the variable.
KEY_BY_VARIABLE = {
    **dict.fromkeys(("kube_network_plugin", "rke2_cni"), "cni"),
    **dict.fromkeys(("kube_pods_subnet", "kube_pods_subnet_ipv6", "rke2_cluster_cidr"), "networks.pod"),
    **dict.fromkeys(("kube_network_node_prefix", "kube_network_node_prefix_ipv6"), "networks.pod"),
    **dict.fromkeys(("kube_service_addresses", "kube_service_addresses_ipv6", "rke2_service_cidr"), "networks.service"),
    **dict.fromkeys(("loadbalancer_apiserver", "kube_vip_address", *rancher.ENDPOINT_VARIABLES), "endpoints.api"),
    **dict.fromkeys(("kube_apiserver_port", "api_port"), "endpoints.api_port"),
    **dict.fromkeys(("no_proxy", "additional_no_proxy"), "proxy.no_proxy"),
    "http_proxy": "proxy.http",
    "https_proxy": "proxy.https",
    "metallb_config": "networks.service_pools",
}


def merge_into(settings: MergedSettings, inventory: Inventory) -> list[Finding]:
    """Add the first master's variables to the settings. One that cannot be read is an error, and never a default."""
    hosts = inventory.names
    master = _first_master(settings)
    if master not in hosts:
        return []
    reader = READERS.get(settings.get("distribution"))
    if not reader:
        return list(_forgotten_distribution(settings, inventory, master))
    available = inventory.variables(master)
    if reader is kubespray:
        if master not in inventory.groups.get(kubespray.MASTERS_GROUP, ()) and "kube_network_plugin" not in available:
            return []  # it is not kubespray's inventory, so names such as `ip` and `peers` could mean anything
        available = inventory.variables_in(kubespray.CLUSTER_GROUP, master)
    findings: list[Finding] = []
    variables, unreadable = _evaluate(master, available, reader.VARIABLES, findings)
    place = variables.place
    for name in unreadable:
        key = KEY_BY_VARIABLE.get(name)
        if key is None:
            findings.append(input_inventory.VARIABLE_NOT_EVALUATED.about(place.below(name)))
        elif key not in settings.stated:
            findings.append(input_inventory.VARIABLE_NOT_EVALUATED_OR_STATED.about(place.below(name), key=key))
    fields = IMPORTED.read_or_empty(table(reader.read(variables, settings), place), place, findings)
    findings += settings.imply_and_compare(fields)
    for node in settings.get("nodes"):
        if _host_of(node) in hosts:
            findings += _merge_node_address(node, reader, settings, inventory)
    return findings


def _host_of(node: Fields) -> str:
    return str(node.get("host", node["name"]))


def _first_master(settings: MergedSettings) -> str:
    """Return the inventory name of the first master, or "" if there is none."""
    for node in settings.get("nodes", ()):
        if node.get("role") == "control_plane":
            return _host_of(node)
    return ""


def _forgotten_distribution(settings: MergedSettings, inventory: Inventory, host: str) -> Iterator[Finding]:
    """Report an inventory for another distribution, if OpenShift is planned only by default."""
    if settings.get("distribution") is not None or settings.get("version") is not None:
        return  # a version is enough to say that OpenShift is meant
    variables = inventory.variables(host)
    for distribution, names in TYPICAL_NAMES.items():
        if any(name in variables or host in inventory.groups.get(name, ()) for name in names):
            yield input_inventory.DISTRIBUTION_FORGOTTEN.about("distribution", distribution=distribution)


def _merge_node_address(
    node: Fields, reader: ModuleType, settings: MergedSettings, inventory: Inventory
) -> list[Finding]:
    """Give a node the IP address that the installer will, which may not be the one that Ansible connects to."""
    findings: list[Finding] = []
    available = inventory.variables(_host_of(node))
    variables, unreadable = _evaluate(_host_of(node), available, reader.NODE_VARIABLES, findings)
    is_from_inventory = node.place.file == variables.place.file
    is_stated = bool(node.get("ip")) and (not is_from_inventory or "day0_ip" in available)
    if not is_stated:
        for name in unreadable:
            place = variables.place.below(name)
            findings.append(input_inventory.VARIABLE_NOT_EVALUATED_OR_STATED.about(place, key="day0_ip"))
    written = reader.node_address(variables, node, settings)
    if not written:
        return findings
    place = place_of(written, variables.place)
    addresses = ADDRESSES.read(written, place, findings)
    if not addresses or set(addresses) <= set(node.get("ip", ())):
        return findings
    if is_stated:
        findings.append(input_inventory.NODE_ADDRESS_DIFFERS.about(place, in_inventory=addresses, in_plan=node["ip"]))
    else:
        node["ip"] = addresses
    return findings


def _evaluate(
    host: str, available: Mapping[str, Any], names: Iterable[str], findings: list[Finding]
) -> tuple[ForeignMapping, list[str]]:
    """Return the variables that Ansible can evaluate, and the names of those that it cannot.

    Only the named ones are evaluated: the others may hold secrets, or need the installer's own roles.
    """
    place = Place(f"inventory host {host}")
    values = table({}, place)
    unreadable = []
    for name in names:
        if name not in available:
            continue
        try:
            value = from_python(available[name], place.below(name))
        except (AnsibleError, FindingError):
            unreadable.append(name)
            continue
        if re.search(r"\{\{|\{%", str(value)):  # before 2.19, Ansible returns a template that it cannot render
            unreadable.append(name)
        else:
            values[name] = value
    return ForeignMapping(values, place, findings), unreadable
