"""Reads the variables of k3s-ansible, rke2-ansible and the role lablabs.rke2. Most hold a server's own settings."""

from __future__ import annotations

import re
from typing import Any

from ....module_utils._core.findings import FindingError, fault, warning
from ..files import NO_SECRETS
from ..settings import Settings
from ..shapes import Fields, place_of
from ..tree import table, text
from ..values import as_address
from ..yaml_tree import parse_all
from .foreign import Foreign, as_list

# A later one wins.
RKE2_CONFIGS = ("rke2_config", "cluster_rke2_config", "group_rke2_config", "host_rke2_config")
SETTING_BY_VARIABLE = {
    "rke2_cni": "cni",
    "rke2_cluster_cidr": "cluster-cidr",
    "rke2_service_cidr": "service-cidr",
    "api_port": "https-listen-port",
}
ENDPOINTS = ("api_endpoint", "rke2_kubernetes_api_server_host", "rke2_api_ip")
OWN_NAMES = ("inventory_hostname", "ansible_host")
NODE_VARIABLES = (
    *RKE2_CONFIGS,
    *("server_config_yaml", "extra_server_args", "agent_config_yaml", "extra_agent_args", "day0_ip"),
)
VARIABLES = (
    *RKE2_CONFIGS,
    "server_config_yaml",
    "extra_server_args",
    *SETTING_BY_VARIABLE,
    *ENDPOINTS,
    "rke2_ha_mode",
    *OWN_NAMES,
)


def read(variables: Foreign, described: Settings) -> dict[str, Any]:
    server = _settings(variables, "server")
    named = [part.strip() for entry in as_list(server["cni"]) for part in str(entry).split(",")]
    cni = next((text(name, place_of(server["cni"], server.place)) for name in named if name != "multus"), None)
    backend = server.word("flannel-backend")
    if "none" in (cni, backend) and described.get("cni") is None:
        message = "the inventory turns the bundled CNI off, so the ports that the pod network needs are not known"
        variables.findings.append(fault("input.inventory", variables.place, message, "set `cni`"))
    features = ["wireguard"] * backend.startswith("wireguard")
    features += ["embedded-registry"] * server.is_true("embedded-registry")
    return {
        "cni": None if cni == "none" else cni,
        "cni_options": {"tunnel": server["flannel-backend"] if backend == "host-gw" else None},
        "more_features": [server.say(feature) for feature in features],
        "networks": {"pod": server["cluster-cidr"] or None, "service": server["service-cidr"] or None},
        "endpoints": {**_joining_address(variables, described), "api_port": server["https-listen-port"]},
    }


def node_address(variables: Foreign, node: Fields, described: Settings) -> Any:
    settings = _settings(variables, "server" if node.get("role") in ("control_plane", "etcd") else "agent")
    is_stated = "day0_ip" in variables or node.place.file != variables.place.file
    if settings["flannel-iface"] and not settings["node-ip"] and not is_stated:
        message = "the node will use that interface's address, and the plan has the one that Ansible uses"
        place = place_of(settings["flannel-iface"], variables.place)
        variables.findings.append(warning("node.address", place, message, "set `day0_ip` to that interface's"))
    return settings["node-ip"]


def _settings(variables: Foreign, kind: str) -> Foreign:
    """As in the config.yaml of a `server` or an `agent`."""
    settings = {key: variables[name] for name, key in SETTING_BY_VARIABLE.items() if variables[name]}
    for name in (*RKE2_CONFIGS, f"{kind}_config_yaml"):
        value = variables[name]
        if isinstance(value, str):
            value = _parsed(value, variables)
        settings |= Foreign(value, variables.place, variables.findings).values
    flags = variables[f"extra_{kind}_args"]
    for key, value in re.findall(r"""--([\w-]+)(?:(?:=|\s+(?!-))['"]?([^\s'"]*))?""", str(flags or "")):
        settings[key] = text(value or True, place_of(flags, variables.place))
    return Foreign(table(settings, variables.place), variables.place, variables.findings)


def _parsed(source: str, variables: Foreign) -> Any:
    try:
        documents = parse_all(str(source), str(place_of(source, variables.place)), NO_SECRETS, variables.findings)
        return next(iter(documents), None)
    except FindingError as refusal:
        variables.findings.append(refusal.finding)
        return None


def _joining_address(variables: Foreign, described: Settings) -> dict[str, Any]:
    """By default that is the first server, under whatever name or address Ansible has for it."""
    first_server = [variables.word(name) for name in OWN_NAMES]
    name = next((name for name in ENDPOINTS if variables.word(name)), None)
    if name is None or described.get("endpoints.api") or variables.word(name) in first_server:
        return {}
    if as_address(variables.word(name)):
        holds_it = variables.is_true("rke2_ha_mode") and not described.get("load_balancer.provider")
        return {"api": variables[name], "managed_by": variables.say("cluster") if holds_it else None}
    message = "the nodes join by this name, and it is not known where that leads"
    fix = "set `endpoints.api` to its address, and list the name in `extra_records` to have it checked"
    variables.findings.append(warning("input.inventory", place_of(variables[name], variables.place), message, fix))
    return {}
