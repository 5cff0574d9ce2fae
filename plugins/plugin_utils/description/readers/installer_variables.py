"""What an inventory tells the Ansible installer that it was written for. The description has the last word."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from types import ModuleType
from typing import Any

from ansible.errors import AnsibleError

from ....module_utils.findings import Finding, Refusal, fault, listed, warning
from ..files import UNLOCK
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


def take(settings: Settings, inventory: Inventory) -> list[Finding]:
    """From the first master's variables. The installer may be given others, so what cannot be read is no fault."""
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
        known = _with_kubesprays_group(inventory, host, findings)
    variables = _variables(host, known, reader.VARIABLES, findings)
    said = reader.read(variables, settings)
    place = variables.place
    findings += settings.suggest(IMPORTED.read(table(said, place), place, findings) or Fields(place))
    names = inventory.names
    for node in (node for node in settings.get("nodes") if node.get("host", node["name"]) in names):
        findings += _take_address(node, reader, settings, inventory)
    return [replace(finding, status="warn") if finding.check.startswith("input.") else finding for finding in findings]


def _forgotten_distribution(settings: Settings, inventory: Inventory, host: str) -> Iterator[Finding]:
    """A version is enough to say that OpenShift is meant."""
    if settings.get("distribution") is None and settings.get("version") is None:
        variables = inventory.variables(host)
        for distribution, telltales in TELLTALES.items():
            if any(name in variables or host in inventory.groups.get(name, ()) for name in telltales):
                message = f"it is not set, so OpenShift is planned, but the inventory looks like one for {distribution}"
                yield warning("input.inventory", "distribution", message, f"set it to `{distribution}` or `openshift`")


def _with_kubesprays_group(inventory: Inventory, host: str, findings: list[Finding]) -> Mapping[str, Any]:
    try:
        return inventory.variables_in(kubespray.NODES, host)
    except AnsibleError:
        message = "Ansible cannot read these variables, so the CNI and the ranges in them were left out"
        fix = f"if they are encrypted, {UNLOCK}"
        findings.append(warning("input.inventory", f"group_vars/{kubespray.NODES}", message, fix))
        return inventory.variables(host)


def _take_address(node: Fields, reader: ModuleType, settings: Settings, inventory: Inventory) -> list[Finding]:
    """The installer may give a node another address than the one by which Ansible reaches it."""
    host, findings = node.get("host", node["name"]), list[Finding]()
    known = inventory.variables(host)
    variables = _variables(host, known, reader.NODE_VARIABLES, findings)
    told = reader.node_address(variables, node, settings)
    addresses = told and ADDRESSES.read(told, place_of(told, variables.place), findings)
    if not addresses or set(addresses) <= set(node.get("ip", ())):
        return findings
    if not node.get("ip") or (node.place.file == variables.place.file and "day0_ip" not in known):
        node["ip"] = addresses
    else:
        message = f"the cluster will know it as {listed(addresses)}, and the plan has {listed(node['ip'])}"
        findings.append(fault("node.address", place_of(told, variables.place), message, "make them agree"))
    return findings


def _variables(host: str, known: Mapping[str, Any], names: Iterable[str], findings: list[Finding]) -> Foreign:
    place = Place(f"inventory host {host}")
    return Foreign(table(dict(_evaluated(names, known, place, findings)), place), place, findings)


def _first_master(settings: Settings) -> str:
    masters = (entry for entry in settings.get("nodes", ()) if entry.get("role") == "control_plane")
    return next((str(entry.get("host", entry["name"])) for entry in masters), "")


def _evaluated(
    names: Iterable[str], variables: Mapping[str, Any], host: Place, findings: list[Finding]
) -> Iterator[tuple[str, Any]]:
    """Only these: the others may hold secrets, or need the installer's own roles."""
    for name in (name for name in names if name in variables):
        try:
            yield name, from_python(variables[name], host.below(name))
        except (AnsibleError, Refusal):
            message = "this cannot be evaluated outside the installer, and was left out"
            findings.append(warning("input.inventory", host.below(name), message, "state its value in the description"))
