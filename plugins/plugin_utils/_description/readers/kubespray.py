"""Reads kubespray's variables. The defaults are those of its role kubespray_defaults."""

from __future__ import annotations

from typing import Any

from ....module_utils._core.findings import fault, warning
from ..._catalog.distributions import DISTRIBUTIONS
from ..settings import Settings
from ..shapes import Fields, place_of
from ..values import as_address
from .foreign import Foreign, as_list, distinct

MASTERS = "kube_control_plane"
NODES = "k8s_cluster"  # its playbooks make this group as they run, and most of its variables belong to it
BRING_YOUR_OWN = ("cni", "custom_cni", "none")
USUAL_RANGES = {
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
    *("kube_network_plugin", *USUAL_RANGES, "ipv4_stack", "ipv6_stack", "enable_dual_stack_networks"),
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


def read(variables: Foreign, described: Settings) -> dict[str, Any]:
    plugin = variables.word("kube_network_plugin")
    if plugin in BRING_YOUR_OWN and described.get("cni") is None:
        message = "this variable names no CNI, so the ports that the pod network needs are not known"
        _report_error(variables, "kube_network_plugin", message, "set `cni`")
    if variables.word("kube_apiserver_node_port_range") not in ("", "30000-32767", *_extra_ranges(described)):
        message = "the plan opens only the usual NodePorts, so a firewall would close this range"
        _report_error(variables, "kube_apiserver_node_port_range", message, "add this range to `extra_flows`")
    cni = described.get("cni", plugin or DISTRIBUTIONS["kubeadm"].cni)
    mode, features = MODES[cni](variables) if cni in MODES else ({}, [])
    features += [feature for switch, feature in FEATURE_BY_SWITCH.items() if variables.is_true(switch)]
    metallb = variables.at("metallb_config") if "metallb" in features else None
    if metallb and ("layer3" in metallb or variables.word("metallb_protocol") == "bgp"):
        features.append("metallb-bgp")
    if variables.is_true("kube_vip_enabled") and variables.is_true("kube_vip_bgp_enabled"):
        features.append("bgp")
    pools = metallb.mappings(list(metallb.at("address_pools").values.values())) if metallb else []
    return {
        "needs_balancer": variables.say(False),  # each node has a proxy of its own to the masters
        "cni": variables["kube_network_plugin"] if plugin not in BRING_YOUR_OWN else None,
        "cni_options": {**mode, "bgp_peers": _bgp_peers(variables, features) or None},
        "more_features": [variables.say(feature) for feature in features],
        "networks": {
            **_ranges(variables),
            "service_pools": [span for pool in pools for span in as_list(pool["ip_range"])] or None,
        },
        "endpoints": _endpoints(variables, described),
        "load_balancer": _balancer(variables, described),
        "proxy": None if described.under("proxy") else _proxy(variables, described),
    }


def node_address(variables: Foreign, node: Fields, described: Settings) -> Any:
    if variables.word("access_ip") not in ("", *map(str, node.get("ip", ()))):
        message = "the other nodes will call it there, and the plan has no rule for that address"
        _warn(variables, "access_ip", message, "remove it, or admit those addresses in `extra_flows`")
    # Without `ip` it takes the host's default address, beside any `ip6`.
    connected, machine = as_address(variables.word("ansible_host")), described.get("networks.machine", ())
    is_default = connected and connected.version == 4 and any(connected in entry["cidr"] for entry in machine)
    if is_default and variables["ip6"] and not variables["ip"] and "day0_ip" not in variables:
        return [variables["ansible_host"], variables["ip6"]]
    return variables["ip"]


def _extra_ranges(described: Settings) -> list[str]:
    return [f"{first}-{last}" for flow in described.get("extra_flows", ()) for first, last in flow.get("ports", ())]


def _bgp_peers(variables: Foreign, features: list[str]) -> list[Any]:
    found = []
    if "bgp" in features:
        found += [peer["router_id"] for peer in variables.each("peers")] + [variables["kube_vip_bgp_peeraddress"]]
        found += [peer["peeraddress"] for peer in variables.each("kube_vip_bgppeers")]
    if "metallb-bgp" in features:
        peers = variables.at("metallb_config", "layer3", "metallb_peers")
        found += [peer["peer_address"] for peer in peers.mappings(list(peers.values.values()))]
    return distinct(found)


def _proxy(variables: Foreign, described: Settings) -> dict[str, Any]:
    """Unless `no_proxy` is set, kubespray writes one that has every node."""
    usual = [variables.say(entry["cidr"]) for entry in described.get("networks.machine", ())]
    usual += map(variables.say, variables.word("additional_no_proxy").split(","))
    return {
        "http": variables["http_proxy"],
        "https": variables["https_proxy"],
        "no_proxy": variables["no_proxy"] or usual,
    }


def _balancer(variables: Foreign, described: Settings) -> dict[str, Any] | None:
    """Ours, and the checks of anyone's, have the API's own port in front too."""
    port = variables.at("loadbalancer_apiserver")["port"]
    if port in (None, variables["kube_apiserver_port"] or "6443"):
        return None
    message = "a balancer whose port differs from the API's can be neither set up nor verified"
    place, fix = place_of(port, variables.place), "use the same port in both"
    if described.get("load_balancer.provider", "none") != "none":
        variables.findings.append(fault("load_balancer.port", place, message, f"{fix}, or set `load_balancer: none`"))
    elif not described.get("load_balancer.provider"):
        variables.findings.append(warning("load_balancer.port", place, message, f"{fix}, or check it by hand"))
    return {"provider": variables.say("none")}


def _report_error(variables: Foreign, name: str, message: str, fix: str) -> None:
    variables.findings.append(fault("input.inventory", place_of(variables[name], variables.place), message, fix))


def _warn(variables: Foreign, name: str, message: str, fix: str) -> None:
    variables.findings.append(warning("input.inventory", place_of(variables[name], variables.place), message, fix))


def _ranges(variables: Foreign) -> dict[str, Any]:
    def value(name: str) -> Any:
        return variables[name] or variables.say(USUAL_RANGES[name])

    has_ipv4 = variables.is_true("ipv4_stack") or "ipv4_stack" not in variables
    has_ipv6 = variables.is_true("ipv6_stack" if "ipv6_stack" in variables else "enable_dual_stack_networks")
    suffixes = [""] * has_ipv4 + ["_ipv6"] * has_ipv6
    pods = [
        variables.record(cidr=value(f"kube_pods_subnet{end}"), host_prefix=value(f"kube_network_node_prefix{end}"))
        for end in suffixes
    ]
    states_pods = has_ipv6 or "kube_pods_subnet" in variables or "kube_network_node_prefix" in variables
    states_services = has_ipv6 or "kube_service_addresses" in variables
    services = [value(f"kube_service_addresses{end}") for end in suffixes]
    return {"pod": pods if states_pods else None, "service": services if states_services else None}


def _endpoints(variables: Foreign, described: Settings) -> dict[str, Any]:
    balancer, port = variables.at("loadbalancer_apiserver"), variables["kube_apiserver_port"]
    has_vip = variables.is_true("kube_vip_enabled") and variables.is_true("kube_vip_controlplane_enabled")
    address = variables["kube_vip_address"] if has_vip else balancer["address"]
    is_that_vip = has_vip and all(str(own) == address for own in described.get("endpoints.api", ()))
    holder = variables.say("cluster") if is_that_vip and not described.get("load_balancer.provider") else None
    return {"api": address, "api_port": port, "managed_by": holder}


Mode = tuple[dict[str, Any], list[str]]  # `cni_options`, and features


def _calico(variables: Foreign) -> Mode:
    modes = {"ipip": variables.word("calico_ipip_mode") or "never"}
    modes["vxlan"] = variables.word("calico_vxlan_mode") or "always"
    tunnels = [tunnel for tunnel, mode in modes.items() if mode != "never"] or ["none"]
    is_stated = ("calico_ipip_mode" in variables or "calico_vxlan_mode" in variables) and len(tunnels) == 1
    options = {
        "tunnel": variables.say(tunnels[0]) if is_stated else None,
        "cross_subnet": variables.say(True) if "crosssubnet" in modes.values() else None,
        "tunnel_port": variables["calico_vxlan_port"],
    }
    features = ["wireguard"] * variables.is_true("calico_wireguard_enabled")
    features += ["bgp"] * variables.is_true("peer_with_router")
    return options, features + ["etcd-clients"] * (variables.word("calico_datastore") == "etcd")


def _flannel(variables: Foreign) -> Mode:
    if variables.word("flannel_backend_type") == "wireguard":
        return {}, ["wireguard"]
    return {"tunnel": variables["flannel_backend_type"], "tunnel_port": variables["flannel_vxlan_port"]}, []


def _cilium(variables: Foreign) -> Mode:
    is_routed = variables.word("cilium_tunnel_mode") == "disabled"
    features = ["hubble"] * variables.is_true("cilium_enable_hubble")
    features += ["etcd-clients"] * (variables.word("cilium_identity_allocation_mode") == "kvstore")
    if variables.is_true("cilium_encryption_enabled"):
        features.append(variables.word("cilium_encryption_type") or "ipsec")
    return {"tunnel": variables.say("none") if is_routed else variables["cilium_tunnel_mode"]}, features


MODES = {"calico": _calico, "flannel": _flannel, "cilium": _cilium}
