"""Reads the variables of k3s-ansible, rke2-ansible and the role lablabs.rke2. Most hold a server's own settings."""

from __future__ import annotations

import re
from typing import Any

from ....module_utils._core.checks import input_inventory
from ....module_utils._core.findings import FindingError
from ..files import NO_SECRETS
from ..settings import MergedSettings
from ..shapes import Fields
from ..tree import place_of, table, text
from ..values import as_address
from ..yaml_tree import parse_all
from .foreign import ForeignMapping, as_list

# A later one wins.
RKE2_CONFIGS = ("rke2_config", "cluster_rke2_config", "group_rke2_config", "host_rke2_config")
SETTING_BY_VARIABLE = {
    "rke2_cni": "cni",
    "rke2_cluster_cidr": "cluster-cidr",
    "rke2_service_cidr": "service-cidr",
    "api_port": "https-listen-port",
}
ENDPOINT_VARIABLES = ("api_endpoint", "rke2_kubernetes_api_server_host", "rke2_api_ip")
COMMAND_LINE_FLAG = re.compile(r"""--([\w-]+)(?:(?:=|\s+(?!-))['"]?([^\s'"]*))?""")  # a name, and any value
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
    *ENDPOINT_VARIABLES,
    "rke2_ha_mode",
    *OWN_NAMES,
)


def read(variables: ForeignMapping, described: MergedSettings) -> dict[str, Any]:
    """Translate the first server's variables into the description's keys."""
    server = _settings(variables, "server")
    cni = _cni(server)
    backend = server.word("flannel-backend")
    if "none" in (cni, backend) and described.get("cni") is None:
        variables.findings.append(input_inventory.BUNDLED_CNI_OFF.about(variables.place))
    features = []
    if backend.startswith("wireguard"):
        features.append("wireguard")
    if server.is_true("embedded-registry"):
        features.append("embedded-registry")
    return {
        "cni": None if cni == "none" else cni,
        "cni_options": {"tunnel": server["flannel-backend"] if backend == "host-gw" else None},
        "more_features": [server.derived(feature) for feature in features],
        "networks": {"pod": server["cluster-cidr"] or None, "service": server["service-cidr"] or None},
        "endpoints": {**_joining_address(variables, described), "api_port": server["https-listen-port"]},
    }


def _cni(server: ForeignMapping) -> str | None:
    """Return the first CNI that is named. Multus does not count, since it only adds to another."""
    for item in as_list(server["cni"]):
        for name in str(item).split(","):
            if name.strip() != "multus":
                return text(name.strip(), server.place_of("cni"))
    return None


def node_address(variables: ForeignMapping, node: Fields, described: MergedSettings) -> Any:
    """Return the IP addresses that the cluster will know a node by, if its variables give them."""
    settings = _settings(variables, "server" if node.get("role") in ("control_plane", "etcd") else "agent")
    is_stated = "day0_ip" in variables or node.place.file != variables.place.file
    if settings["flannel-iface"] and not settings["node-ip"] and not is_stated:
        variables.findings.append(input_inventory.INTERFACE_ADDRESS_UNKNOWN.about(settings.place_of("flannel-iface")))
    return settings["node-ip"]


def _settings(variables: ForeignMapping, kind: str) -> ForeignMapping:
    """Return the settings of a `server` or an `agent`, by their keys in its config.yaml."""
    settings = {key: variables[name] for name, key in SETTING_BY_VARIABLE.items() if variables[name]}
    for name in (*RKE2_CONFIGS, f"{kind}_config_yaml"):
        value = variables[name]
        if isinstance(value, str):
            value = _parsed(value, variables)
        settings |= variables.nested(value).values
    flags = variables[f"extra_{kind}_args"]
    for key, value in COMMAND_LINE_FLAG.findall(str(flags or "")):
        settings[key] = text(value or True, place_of(flags, variables.place))
    return variables.nested(table(settings, variables.place))


def _parsed(source: str, variables: ForeignMapping) -> Any:
    """Return the YAML document that a variable holds as text."""
    try:
        documents = parse_all(str(source), str(place_of(source, variables.place)), NO_SECRETS, variables.findings)
        return next(iter(documents), None)
    except FindingError as error:
        variables.findings.append(error.finding)
        return None


def _joining_address(variables: ForeignMapping, described: MergedSettings) -> dict[str, Any]:
    """Return the keys of `endpoints` for the address at which nodes join, unless that is the first server itself."""
    first_server = [variables.word(name) for name in OWN_NAMES]
    name = next((name for name in ENDPOINT_VARIABLES if variables.word(name)), None)
    if name is None or described.get("endpoints.api") or variables.word(name) in first_server:
        return {}
    if as_address(variables.word(name)):
        is_vip = variables.is_true("rke2_ha_mode") and not described.get("load_balancer.provider")
        return {"api": variables[name], "managed_by": variables.derived("cluster") if is_vip else None}
    variables.findings.append(input_inventory.JOINS_BY_NAME.about(variables.place_of(name)))
    return {}
