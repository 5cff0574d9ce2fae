"""What an inventory tells the Ansible installer that it was written for. The description has the last word."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Any

from ansible.errors import AnsibleError

from ....module_utils.findings import Finding, Refusal, warning
from ..schema import IMPORTED
from ..settings import Settings
from ..shapes import Fields
from ..tree import Place, from_python, table
from . import kubespray, rancher
from .foreign import Foreign
from .inventory import Inventory

READERS = {"kubeadm": kubespray, "k3s": rancher, "rke2": rancher}


def take(settings: Settings, inventory: Inventory) -> list[Finding]:
    """From the first master's variables. The installer may be given others, so nothing here is a fault."""
    reader, host = READERS.get(settings.get("distribution")), _first_master(settings)
    if not reader or host not in inventory.names:
        return []
    findings: list[Finding] = []
    place, is_kubesprays = Place(f"inventory host {host}"), host in inventory.groups.get(kubespray.MASTERS, ())
    known = inventory.variables_in(kubespray.NODES, host) if is_kubesprays else inventory.variables(host)
    variables = Foreign(table(dict(_evaluated(reader.VARIABLES, known, place, findings)), place), place, findings)
    said = reader.read(variables, settings) | ({"needs_balancer": variables.say(False)} if is_kubesprays else {})
    findings += settings.suggest(IMPORTED.read(table(said, place), place, findings) or Fields(place))
    return [replace(finding, status="warn") for finding in findings]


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
