"""Reads kubespray's variables. The defaults are those of its role kubespray_defaults."""

from __future__ import annotations

from typing import Any, NamedTuple

from ....module_utils._core.checks import input_inventory
from ..._catalog.distributions import DISTRIBUTIONS
from ..settings import MergedSettings
from ..shapes import Fields
from ..values import as_address
from .foreign import ForeignMapping, as_list, distinct

MASTERS_GROUP = "kube_control_plane"
CLUSTER_GROUP = "k8s_cluster"  # its playbooks make this group as they run, and most of its variables belong to it
NO_BUNDLED_CNI = ("cni", "custom_cni", "none")  # values of kube_network_plugin
DEFAULT_RANGES = {
    "kube_pods_subnet": DISTRIBUTIONS["kubeadm"].pod,
    "kube_network_node_prefix": DISTRIBUTIONS["kubeadm"].host_prefix,
    "kube_service_addresses": DISTRIBUTIONS["kubeadm"].service,
    "kube_pods_subnet_ipv6": "fd85:ee78:d8a6:8607::1:0/112",
    "kube_network_node_prefix_ipv6": 120,
    "kube_service_addresses_ipv6": "fd85:ee78:d8a6:8607::1000/116",
}
FEATURE_BY_SWITCH = {
    "metrics_server_enabled": "metrics-server",
    "metallb_enabled": "metallb",
    "etcd_events_cluster_enabled": "etcd-events",
}
VARIABLES = (
    *("kube_network_plugin", *DEFAULT_RANGES, "ipv4_stack", "ipv6_stack", "enable_dual_stack_networks"),
    *("calico_ipip_mode", "calico_vxlan_mode", "calico_vxlan_port", "calico_wireguard_enabled", "calico_datastore"),
    *("peer_with_router", "flannel_backend_type", "flannel_vxlan_port", "cilium_tunnel_mode", "cilium_enable_hubble"),
    *("cilium_encryption_enabled", "cilium_encryption_type", "cilium_identity_allocation_mode"),
    *("kube_apiserver_port", "loadbalancer_apiserver", "kube_apiserver_node_port_range"),
    *("kube_vip_enabled", "kube_vip_controlplane_enabled", "kube_vip_address", "kube_vip_bgp_enabled"),
    *("metallb_config", "metallb_protocol", *FEATURE_BY_SWITCH),
    *("peers", "kube_vip_bgp_peeraddress", "kube_vip_bgppeers"),
    *("http_proxy", "https_proxy", "no_proxy", "additional_no_proxy"),
)
NODE_VARIABLES = ("ip", "ip6", "access_ip", "ansible_host", "day0_ip")


class CniMode(NamedTuple):
    """What the variables of one CNI say, in the description's keys."""

    options: dict[str, Any]
    features: list[str]


def read(variables: ForeignMapping, described: MergedSettings) -> dict[str, Any]:
    """Translate the first master's variables into the description's keys."""
    plugin = variables.word("kube_network_plugin")
    if plugin in NO_BUNDLED_CNI and described.get("cni") is None:
        variables.findings.append(input_inventory.NO_CNI.about(variables.place_of("kube_network_plugin")))
    _check_node_ports(variables, described)
    mode = _cni_mode(described.get("cni", plugin or DISTRIBUTIONS["kubeadm"].cni), variables)
    features = mode.features + _other_features(variables)
    return {
        "needs_load_balancer": variables.derived(False),  # each node has a proxy of its own to the masters
        "cni": None if plugin in NO_BUNDLED_CNI else variables["kube_network_plugin"],
        "cni_options": {**mode.options, "bgp_peers": _bgp_peers(variables, features) or None},
        "more_features": [variables.derived(feature) for feature in features],
        "networks": {**_ranges(variables), "service_pools": _service_pools(variables) or None},
        "endpoints": _endpoints(variables, described),
        "load_balancer": _load_balancer(variables, described),
        "proxy": None if described.under("proxy") else _proxy(variables, described),
    }


def node_address(variables: ForeignMapping, node: Fields, described: MergedSettings) -> Any:
    """Return the IP addresses that the cluster will know a node by, if its variables give them."""
    if variables.word("access_ip") not in ("", *map(str, node.get("ip", ()))):
        variables.findings.append(input_inventory.ACCESS_IP.about(variables.place_of("access_ip")))
    if variables["ip6"] and not variables["ip"] and "day0_ip" not in variables:
        # Without `ip`, kubespray takes the host's default IPv4 address beside `ip6`.
        address = as_address(variables.word("ansible_host"))
        machine_networks = described.get("networks.machine", ())
        if address and address.version == 4 and any(address in network["cidr"] for network in machine_networks):
            return [variables["ansible_host"], variables["ip6"]]
    return variables["ip"]


def _check_node_ports(variables: ForeignMapping, described: MergedSettings) -> None:
    """Report a NodePort range that is neither the default nor in `extra_flows`."""
    planned = ["", "30000-32767"]
    for flow in described.get("extra_flows", ()):
        planned += [f"{first}-{last}" for first, last in flow.get("ports", ())]
    name = "kube_apiserver_node_port_range"
    if variables.word(name) not in planned:
        variables.findings.append(input_inventory.NODE_PORTS_MOVED.about(variables.place_of(name)))


def _other_features(variables: ForeignMapping) -> list[str]:
    """Return the features that do not depend on the CNI."""
    features = [feature for switch, feature in FEATURE_BY_SWITCH.items() if variables.is_true(switch)]
    if "metallb" in features and (
        "layer3" in variables.at("metallb_config") or variables.word("metallb_protocol") == "bgp"
    ):
        features.append("metallb-bgp")
    if variables.is_true("kube_vip_enabled") and variables.is_true("kube_vip_bgp_enabled"):
        features.append("bgp")
    return features


def _service_pools(variables: ForeignMapping) -> list[Any]:
    if not variables.is_true("metallb_enabled"):
        return []
    pools_by_name = variables.at("metallb_config", "address_pools")
    spans = []
    for pool in pools_by_name.mappings(list(pools_by_name.values.values())):
        spans += as_list(pool["ip_range"])
    return spans


def _bgp_peers(variables: ForeignMapping, features: list[str]) -> list[Any]:
    addresses = []
    if "bgp" in features:
        addresses += [peer["router_id"] for peer in variables.each("peers")]
        addresses.append(variables["kube_vip_bgp_peeraddress"])
        addresses += [peer["peeraddress"] for peer in variables.each("kube_vip_bgppeers")]
    if "metallb-bgp" in features:
        peers_by_name = variables.at("metallb_config", "layer3", "metallb_peers")
        addresses += [peer["peer_address"] for peer in peers_by_name.mappings(list(peers_by_name.values.values()))]
    return distinct(addresses)


def _proxy(variables: ForeignMapping, described: MergedSettings) -> dict[str, Any]:
    # Unless `no_proxy` is set, kubespray writes one that has every node.
    generated = [network["cidr"] for network in described.get("networks.machine", ())]
    generated += variables.word("additional_no_proxy").split(",")
    return {
        "http": variables["http_proxy"],
        "https": variables["https_proxy"],
        "no_proxy": variables["no_proxy"] or [variables.derived(item) for item in generated],
    }


def _load_balancer(variables: ForeignMapping, described: MergedSettings) -> dict[str, Any] | None:
    """Leave out a load balancer that listens on another port than the API does. The plan cannot describe it."""
    load_balancer = variables.at("loadbalancer_apiserver")
    if load_balancer["port"] in (None, variables["kube_apiserver_port"] or "6443"):
        return None
    provider = described.get("load_balancer.provider")
    if provider != "none":
        check = input_inventory.LOAD_BALANCER_PORT if provider else input_inventory.LOAD_BALANCER_PORT_WARNING
        variables.findings.append(check.about(load_balancer.place_of("port")))
    return {"provider": variables.derived("none")}


def _ranges(variables: ForeignMapping) -> dict[str, Any]:
    """Return the pod and service ranges. Each is None if the variables leave it to the distribution's default."""

    def value(name: str) -> Any:
        return variables[name] or variables.derived(DEFAULT_RANGES[name])

    has_ipv6 = variables.is_true("ipv6_stack" if "ipv6_stack" in variables else "enable_dual_stack_networks")
    suffixes = []
    if variables.is_true("ipv4_stack") or "ipv4_stack" not in variables:
        suffixes.append("")
    if has_ipv6:
        suffixes.append("_ipv6")
    pods, services = [], []
    for suffix in suffixes:
        host_prefix = value(f"kube_network_node_prefix{suffix}")
        pods.append(variables.record(cidr=value(f"kube_pods_subnet{suffix}"), host_prefix=host_prefix))
        services.append(value(f"kube_service_addresses{suffix}"))
    states_pods = has_ipv6 or "kube_pods_subnet" in variables or "kube_network_node_prefix" in variables
    states_services = has_ipv6 or "kube_service_addresses" in variables
    return {"pod": pods if states_pods else None, "service": services if states_services else None}


def _endpoints(variables: ForeignMapping, described: MergedSettings) -> dict[str, Any]:
    endpoints = {"api": variables.at("loadbalancer_apiserver")["address"], "api_port": variables["kube_apiserver_port"]}
    if variables.is_true("kube_vip_enabled") and variables.is_true("kube_vip_controlplane_enabled"):
        vip = variables["kube_vip_address"]
        endpoints["api"] = vip
        description_agrees = all(str(address) == vip for address in described.get("endpoints.api", ()))
        if description_agrees and not described.get("load_balancer.provider"):
            endpoints["managed_by"] = variables.derived("cluster")
    return endpoints


def _cni_mode(cni: str, variables: ForeignMapping) -> CniMode:
    if cni == "calico":
        return _calico_mode(variables)
    if cni == "flannel":
        return _flannel_mode(variables)
    if cni == "cilium":
        return _cilium_mode(variables)
    return CniMode({}, [])


def _calico_mode(variables: ForeignMapping) -> CniMode:
    modes = {
        "ipip": variables.word("calico_ipip_mode") or "never",
        "vxlan": variables.word("calico_vxlan_mode") or "always",
    }
    tunnels = [tunnel for tunnel, mode in modes.items() if mode != "never"] or ["none"]
    is_stated = ("calico_ipip_mode" in variables or "calico_vxlan_mode" in variables) and len(tunnels) == 1
    options = {
        "tunnel": variables.derived(tunnels[0]) if is_stated else None,
        "cross_subnet": variables.derived(True) if "crosssubnet" in modes.values() else None,
        "tunnel_port": variables["calico_vxlan_port"],
    }
    features = []
    if variables.is_true("calico_wireguard_enabled"):
        features.append("wireguard")
    if variables.is_true("peer_with_router"):
        features.append("bgp")
    if variables.word("calico_datastore") == "etcd":
        features.append("etcd-clients")
    return CniMode(options, features)


def _flannel_mode(variables: ForeignMapping) -> CniMode:
    if variables.word("flannel_backend_type") == "wireguard":
        return CniMode({}, ["wireguard"])
    return CniMode({"tunnel": variables["flannel_backend_type"], "tunnel_port": variables["flannel_vxlan_port"]}, [])


def _cilium_mode(variables: ForeignMapping) -> CniMode:
    features = []
    if variables.is_true("cilium_enable_hubble"):
        features.append("hubble")
    if variables.word("cilium_identity_allocation_mode") == "kvstore":
        features.append("etcd-clients")
    if variables.is_true("cilium_encryption_enabled"):
        features.append(variables.word("cilium_encryption_type") or "ipsec")
    is_routed = variables.word("cilium_tunnel_mode") == "disabled"
    return CniMode({"tunnel": variables.derived("none") if is_routed else variables["cilium_tunnel_mode"]}, features)
