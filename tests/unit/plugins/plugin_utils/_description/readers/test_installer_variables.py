"""Inventories that were written for kubespray, k3s-ansible or an RKE2 role."""

import pytest
from ansible.errors import AnsibleUndefinedVariable
from ansible_collections.day0.network.plugins.module_utils._core.checks import (
    input_addresses,
    input_choices,
    input_inventory,
    input_keys,
    input_ranges,
    input_values,
)
from ansible_collections.day0.network.plugins.plugin_utils._description import readers
from ansible_collections.day0.network.plugins.plugin_utils._description.readers.inventory import Inventory
from hypothesis import given
from hypothesis import strategies as st

from support.input_findings import failed_checks, only, printed
from support.planning import plan

ADDRESSES = {"node1": "192.0.2.11", "node2": "192.0.2.12", "node3": "192.0.2.13"}

STACKED = {"kube_control_plane": ["node1"], "etcd": ["node1"], "kube_node": ["node2", "node3"]}

ROLES = {"control_plane": "kube_control_plane", "worker": "kube_node"}


def planned_for(distribution, groups, roles, variables, **keys):
    names = list(dict.fromkeys(host for hosts in groups.values() for host in hosts))
    description = {"name": "k", "base_domain": "example.com", "distribution": distribution, "nodes": {"groups": roles}}
    description |= keys | {"networks": {"machine": "192.0.2.0/24", "admin": "192.0.2.1", **keys.get("networks", {})}}
    return plan(description, inventory=Inventory({"all": names, **groups}, variables))


def kubespray(variables=None, groups=STACKED, roles=ROLES, **keys):
    return planned_for("kubeadm", groups, roles, lambda host: {"ip": ADDRESSES[host], **(variables or {})}, **keys)


def rancher(distribution, variables=None, **keys):
    groups = {"server": ["192.0.2.10"], "agent": ["192.0.2.20"]} | keys.pop("groups", {})
    roles = {"control_plane": "server", "worker": "agent"}
    return planned_for(
        distribution, groups, roles, lambda host: {"inventory_hostname": host, **(variables or {})}, **keys
    )


def opened(planned, services):
    def is_open(service):
        protocol, _, port = service.partition("/")
        return bool(planned.flows(protocol, int(port) if port else None))

    return " ".join(filter(is_open, services.split()))


def test_a_worker_in_the_etcd_group_is_a_member_too():
    groups = {"kube_control_plane": ["node1", "node2"], "etcd": list(ADDRESSES), "kube_node": list(ADDRESSES)}
    assert only(kubespray(groups=groups), input_inventory.ETCD_MEMBER_CUT_OFF).subjects == ("node3",)
    planned = kubespray(groups=groups, roles={"etcd": "etcd", **ROLES})
    assert planned.findings == []
    assert planned.cluster["nodes"][2] == {
        "name": "node3",
        "role": "worker",
        "ip": ["192.0.2.13"],
        "mac": None,
        "etcd": True,
    }
    assert planned.allows("etcd", "control_plane", "tcp", 2380)
    assert (planned.cluster["providers"]["load_balancer"], planned.json["listeners"]) == ("none", [])


def test_an_etcd_group_of_its_own_leaves_the_masters_out():
    groups = {"kube_control_plane": ["node1"], "etcd": ["node3"], "kube_node": ["node2"]}
    assert only(kubespray(groups=groups), input_inventory.ETCD_NOT_PLANNED).subjects == ("node3",)
    planned = kubespray(groups=groups, roles=ROLES | {"etcd": "etcd"})
    assert planned.findings == []
    assert [(node["role"], node.get("etcd")) for node in planned.cluster["nodes"]] == [
        ("control_plane", False),
        ("worker", None),
        ("etcd", None),
    ]


BIRD = {"calico_vxlan_mode": "Never"}


@pytest.mark.parametrize(
    ("variables", "wanted"),
    [
        ({"kube_network_plugin": "calico"}, "ipip tcp/179 udp/4789"),
        ({"calico_vxlan_mode": "Always"}, "tcp/179 udp/4789"),
        ({"calico_vxlan_mode": "CrossSubnet", "calico_vxlan_port": 4790}, "any tcp/179 udp/4790"),
        (BIRD | {"calico_ipip_mode": "Always"}, "ipip tcp/179"),
        (BIRD | {"calico_wireguard_enabled": True}, "any tcp/179 udp/51820"),
        ({"kube_network_plugin": "flannel", "calico_vxlan_mode": "CrossSubnet"}, "udp/8472"),
        ({"kube_network_plugin": "flannel", "flannel_backend_type": "host-gw"}, "any"),
        ({"kube_network_plugin": "flannel", "flannel_backend_type": "wireguard"}, "udp/8472 udp/51820"),
        ({"kube_network_plugin": "cilium", "cilium_tunnel_mode": "geneve"}, "udp/6081"),
        ({"kube_network_plugin": "cilium", "cilium_encryption_enabled": "yes"}, "esp udp/8472"),
        ({"kube_network_plugin": "cilium", "cilium_tunnel_mode": "disabled"}, "any"),
        ({"kube_network_plugin": "kube-router", "etcd_events_cluster_enabled": True}, "any ipip tcp/179 tcp/2383"),
    ],
)
def test_kubesprays_cni_and_its_mode_decide_the_flows(variables, wanted):
    planned = kubespray(variables)
    assert planned.findings == []
    assert opened(planned, "any esp ipip tcp/179 tcp/2383 udp/4789 udp/4790 udp/6081 udp/8472 udp/51820") == wanted


def test_kubesprays_ranges_are_read_and_checked():
    ranges = {
        "kube_pods_subnet": "10.1.0.0/16",
        "kube_network_node_prefix": 25,
        "kube_service_addresses": "10.2.0.0/20",
    }
    networks = kubespray(ranges | {"kube_pods_subnet_ipv6": "fd01::/112"}).cluster["networks"]
    assert (networks["pod"], networks["service"]) == ([{"cidr": "10.1.0.0/16", "host_prefix": 25}], ["10.2.0.0/20"])
    for switch in ("ipv6_stack", "enable_dual_stack_networks"):
        networks = kubespray({switch: True, "kube_pods_subnet_ipv6": "fd01::/112"}).cluster["networks"]
        assert networks["pod"][1] == {"cidr": "fd01::/112", "host_prefix": 120}
        assert networks["service"] == ["10.233.0.0/18", "fd85:ee78:d8a6:8607::1000/116"]
    assert input_ranges.OVERLAP in failed_checks(kubespray({"kube_pods_subnet": "192.0.0.0/16"}))


def test_kubesprays_load_balancer_or_kube_vip_holds_the_api_address():
    groups = STACKED | {"kube_control_plane": list(ADDRESSES), "etcd": list(ADDRESSES)}
    load_balancer = {"loadbalancer_apiserver": {"address": "192.0.2.5", "port": 6443}}
    vip = {"kube_vip_enabled": True, "kube_vip_controlplane_enabled": True, "kube_vip_address": "192.0.2.5"}
    for variables, holder in ((load_balancer, "load_balancer"), (load_balancer | vip, "cluster")):
        planned = kubespray(variables, groups)
        assert planned.findings == []
        assert (planned.cluster["endpoints"]["api"], planned.cluster["endpoints"]["managed_by"]) == (
            ["192.0.2.5"],
            holder,
        )


def test_metallbs_pools_count_only_if_it_is_enabled():
    config = {"metallb_config": {"address_pools": {"primary": {"ip_range": ["192.0.2.200-192.0.2.220"]}}}}
    assert kubespray(config).cluster["networks"]["service_pools"] == []
    planned = kubespray(config | {"metallb_enabled": True}, features="nfs")
    assert planned.cluster["networks"]["service_pools"] == ["192.0.2.200-192.0.2.220"]
    assert planned.cluster["features"] == ["metallb", "nfs"]


@pytest.mark.parametrize(
    ("variables", "keys", "check", "subject"),
    [
        ({"kube_network_plugin": "cilium"}, {"cni": "calico"}, input_keys.CONFLICT_WITH_INVENTORY, "cni"),
        (
            {"kube_pods_subnet": "10.1.0.0/16"},
            {"networks": {"pod": "10.3.0.0/16"}},
            input_keys.CONFLICT_WITH_INVENTORY,
            "networks.pod",
        ),
        ({"access_ip": "198.51.100.7"}, {}, input_inventory.ACCESS_IP, "inventory host node1 (access_ip)"),
        ({"peer_with_router": True}, {}, input_choices.NO_BGP_PEERS, "cni_options.bgp_peers"),
    ],
)
def test_a_variable_that_the_plan_does_not_follow_gets_a_warning(variables, keys, check, subject):
    planned = kubespray(variables, **keys)
    assert (planned.errors, planned.cluster["cni"]) == ([], "calico")
    assert planned.find(check)[0].subject == subject


@pytest.mark.parametrize(
    ("name", "value", "check", "fix"),
    [
        ("kube_pods_subnet", "{{ elsewhere }}", input_inventory.VARIABLE_NOT_EVALUATED_OR_STATED, "`networks.pod`"),
        ("calico_ipip_mode", "{{ elsewhere }}", input_inventory.VARIABLE_NOT_EVALUATED, "with -e"),
        ("kube_pods_subnet", "ten", input_values.NOT_A_RANGE, "a range"),
        ("kube_network_plugin", "custom_cni", input_inventory.NO_CNI, "`cni`"),
        ("kube_apiserver_node_port_range", "80-32767", input_inventory.NODE_PORTS_MOVED, "`extra_flows`"),
    ],
)
def test_a_variable_that_would_leave_the_plan_wrong_is_an_error(name, value, check, fix):
    error = only(kubespray({name: value}), check)
    assert (error.status, error.subject) == ("fail", f"inventory host node1 ({name})")
    assert fix in error.fix


def test_an_unreadable_variable_is_not_needed_where_the_description_has_its_value():
    assert kubespray({"kube_pods_subnet": "{{ elsewhere }}"}, networks={"pod": "10.3.0.0/16"}).findings == []
    from_facts = {"extra_agent_args": "--node-ip {{ ansible_eth1.ipv4.address }}"}
    error = rancher("k3s", from_facts).find(input_inventory.VARIABLE_NOT_EVALUATED_OR_STATED)[0]
    assert (error.key, error.fields) == ("extra_agent_args", {"key": "day0_ip"})
    assert rancher("k3s", from_facts | {"day0_ip": "192.0.2.10"}, groups={"agent": []}).findings == []


def test_only_the_variables_that_matter_are_evaluated():
    class Lazy(dict):
        def __getitem__(self, name):
            assert name != "token"
            if name == "kube_pods_subnet":
                raise AnsibleUndefinedVariable(name)
            return super().__getitem__(name)

    variables = dict.fromkeys(("token", "kube_pods_subnet"))
    planned = planned_for("kubeadm", STACKED, ROLES, lambda host: Lazy(variables, ip=ADDRESSES[host]))
    assert only(planned, input_inventory.VARIABLE_NOT_EVALUATED_OR_STATED).key == "kube_pods_subnet"


def test_a_host_that_is_listed_by_address_or_alias_gets_a_valid_name():
    planned = rancher("k3s", groups={"agent": ["192.0.2.20", "2001:db8::20", "k3s_agent"]})
    assert [(node.name, node.host) for node in planned.model.cluster.nodes] == [
        ("ip-192-0-2-10", "192.0.2.10"),
        ("ip-192-0-2-20", "192.0.2.20"),
        ("ip-2001-db8--20", "2001:db8::20"),
        ("k3s-agent", "k3s_agent"),
    ]
    assert "node.name" not in [error.code for error in planned.errors]
    assert rancher("k3s", {"day0_name": "one"}, groups={"agent": []}).records("one.k.example.com") == [
        ("A", "192.0.2.10")
    ]


@pytest.mark.parametrize(
    ("distribution", "variables"),
    [
        ("k3s", {"server_config_yaml": "token: CANARY\ncluster-cidr: 10.1.0.0/16\nservice-cidr: '10.2.0.0/16'\n"}),
        ("k3s", {"extra_server_args": "--disable traefik --cluster-cidr=10.1.0.0/16 --service-cidr '10.2.0.0/16'"}),
        (
            "rke2",
            {"group_rke2_config": {"token": "CANARY", "cluster-cidr": "10.1.0.0/16", "service-cidr": "10.2.0.0/16"}},
        ),
        ("rke2", {"rke2_cluster_cidr": ["10.1.0.0/16"], "rke2_service_cidr": ["10.2.0.0/16"]}),
    ],
)
def test_ranges_of_k3s_and_rke2_are_read_from_any_of_their_variables(distribution, variables):
    planned = rancher(distribution, variables)
    networks = planned.cluster["networks"]
    assert (planned.findings, networks["pod"][0]["cidr"], networks["service"]) == ([], "10.1.0.0/16", ["10.2.0.0/16"])
    assert "CANARY" not in str(planned.json)


@pytest.mark.parametrize(
    ("distribution", "variables", "wanted"),
    [
        ("k3s", {}, "udp/8472"),
        ("k3s", {"extra_server_args": "--embedded-registry --flannel-backend=host-gw"}, "any tcp/5001"),
        ("k3s", {"server_config_yaml": "flannel-backend: wireguard-native"}, "udp/8472 udp/51820"),
        ("rke2", {"rke2_config": {"cni": ["multus", "calico"]}}, "tcp/9098 udp/4789"),
        ("rke2", {"rke2_cni": "multus,flannel"}, "udp/4789"),
    ],
)
def test_the_cni_of_k3s_and_rke2_decides_the_flows(distribution, variables, wanted):
    planned = rancher(distribution, variables)
    assert (planned.findings, opened(planned, "any ipip tcp/5001 tcp/9098 udp/4789 udp/8472 udp/51820")) == ([], wanted)


@pytest.mark.parametrize(
    ("variables", "address", "holder"),
    [
        ({"api_endpoint": "192.0.2.10"}, "192.0.2.10", "node"),
        ({"api_endpoint": "192.0.2.11"}, "192.0.2.11", "node"),
        ({"api_endpoint": "192.0.2.5"}, "192.0.2.5", "load_balancer"),
        ({"rke2_api_ip": "192.0.2.5", "rke2_ha_mode": True}, "192.0.2.5", "cluster"),
    ],
)
def test_the_address_at_which_nodes_join_is_the_apis(variables, address, holder):
    planned = rancher("rke2", variables, groups={"server": ["192.0.2.10", "192.0.2.11", "192.0.2.12"]})
    ends = planned.cluster["endpoints"]
    assert (planned.findings, ends["api"], ends["managed_by"]) == ([], [address], holder)


def test_a_name_at_which_nodes_join_gets_a_warning():
    planned = rancher("k3s", {"api_endpoint": "k3s.example.com"})
    assert planned.errors == []
    assert only(planned, input_inventory.JOINS_BY_NAME).key == "api_endpoint"


def test_k3s_without_its_bundled_cni_must_name_another():
    variables = {"extra_server_args": "--flannel-backend none"}
    assert failed_checks(rancher("k3s", variables)) == [input_inventory.BUNDLED_CNI_OFF]
    assert rancher("k3s", variables, cni="cilium").errors == []


@pytest.mark.parametrize(("config", "code"), [("token: 'CANARY\n", "input.syntax"), ("CANARY", "input.value")])
def test_a_broken_config_of_k3s_is_an_error(config, code):
    planned = rancher("k3s", {"server_config_yaml": config})
    assert any(error.code == code and "server_config_yaml" in error.subject for error in planned.errors)
    assert "CANARY" not in printed(planned)


def test_a_load_balancer_on_another_port_is_neither_built_nor_called_verified():
    variables = {"loadbalancer_apiserver": {"address": "192.0.2.5", "port": 8383}}
    planned = kubespray(variables)
    assert planned.find(input_inventory.LOAD_BALANCER_PORT_WARNING)
    assert planned.cluster["providers"]["load_balancer"] == "none"
    assert planned.allows("load_balancer", "control_plane", "tcp", 6443)
    managed = kubespray(variables, load_balancer={"provider": "haproxy", "host": "lb"})
    assert input_inventory.LOAD_BALANCER_PORT in failed_checks(managed)
    assert kubespray(variables, load_balancer="none").findings == []


@pytest.mark.parametrize(
    "variables",
    [
        {"peer_with_router": True, "peers": [{"router_id": "192.0.2.254", "as": 65000}]},
        {"kube_vip_enabled": True, "kube_vip_bgp_enabled": True, "kube_vip_bgp_peeraddress": "192.0.2.254"},
        {
            "metallb_enabled": True,
            "metallb_config": {"layer3": {"metallb_peers": {"a": {"peer_address": "192.0.2.254"}}}},
        },
    ],
)
def test_kubesprays_bgp_peers_are_read(variables):
    planned = kubespray(variables, networks={"gateway": "192.0.2.1"})
    assert (planned.findings, planned.json["parties"]["bgp_peer"]) == ([], ["192.0.2.254/32"])


def test_kubesprays_proxy_is_read_without_its_password():
    variables = {"http_proxy": "", "https_proxy": "http://u:CANARY@proxy.example.com:3128"}
    planned = kubespray(variables)
    assert (planned.findings, planned.json["parties"]["proxy"]) == ([], ["proxy.example.com"])
    assert "CANARY" not in str(planned.json)
    assert failed_checks(kubespray(variables | {"no_proxy": "localhost"})) == [input_addresses.NOT_IN_NO_PROXY]


def test_a_moved_node_port_range_is_accepted_once_it_is_an_extra_flow():
    flow = {"protocol": "tcp", "ports": "80-32767", "sources": "nodes", "destinations": "nodes"}
    assert kubespray({"kube_apiserver_node_port_range": "80-32767"}, extra_flows=[flow]).findings == []


def test_ip6_is_joined_by_ansible_host_if_that_is_on_the_machine_network():
    variables = {"ip": None, "ansible_host": "192.0.2.99", "ip6": "2001:db8::11"}
    assert kubespray(variables).cluster["nodes"][0]["ip"] == ["192.0.2.99", "2001:db8::11"]
    assert kubespray(variables | {"ansible_host": "198.51.100.9"}).cluster["nodes"][0]["ip"] == ["2001:db8::11"]


def test_an_inventory_that_is_not_kubesprays_is_left_alone():
    variables = {"https_proxy": "http://proxy.example.com", "no_proxy": "localhost"}
    planned = kubespray(variables, groups={"masters": ["node1"]}, roles={"control_plane": "masters"})
    assert (planned.findings, planned.model.cluster.proxy) == ([], None)


@pytest.mark.parametrize(
    "variables",
    [
        {"extra_server_args": "--node-ip 192.0.2.110", "agent_config_yaml": "node-ip: 192.0.2.120"},
        {
            "server_config_yaml": "node-ip: 192.0.2.110",
            "extra_agent_args": "--flannel-iface eth1 --node-ip=192.0.2.120",
        },
    ],
)
def test_node_ip_is_the_nodes_address(variables):
    planned = rancher("k3s", variables)
    assert (planned.findings, [node["ip"] for node in planned.cluster["nodes"]]) == (
        [],
        [["192.0.2.110"], ["192.0.2.120"]],
    )
    stated = rancher("k3s", variables | {"day0_ip": "192.0.2.10"}, groups={"agent": []})
    error = only(stated, input_inventory.NODE_ADDRESS_DIFFERS)
    assert error.fields == {"in_inventory": ("192.0.2.110",), "in_plan": ("192.0.2.10",)}


def test_an_interface_whose_address_is_not_known_gets_a_warning():
    variables = {"extra_server_args": "--flannel-iface eth1"}
    assert rancher("k3s", variables).find(input_inventory.INTERFACE_ADDRESS_UNKNOWN)
    assert rancher("k3s", variables | {"day0_ip": "192.0.2.110"}, groups={"agent": []}).findings == []


def test_a_misspelt_group_gets_a_suggestion():
    planned = kubespray(roles={"control_plane": "kube_controlplane"})
    assert only(planned, input_inventory.GROUP_MISSPELT).fields["suggestion"] == "kube_control_plane"


def test_a_forgotten_distribution_gets_a_warning():
    planned = planned_for(None, STACKED, ROLES, lambda host: {"ip": ADDRESSES[host]})
    assert only(planned, input_inventory.DISTRIBUTION_FORGOTTEN).fields == {"distribution": "kubeadm"}


WORDS = ("", "true", "none", "calico", "cilium", "192.0.2.5", "::1", "10.1.0.0/16", "8383", "a: [", "--cni", "{{ x }}")

KEYS = ("address", "port", "address_pools", "ip_range", "layer3", "metallb_peers", "cni", "node-ip", "cluster-cidr")

ANYTHING = st.recursive(
    st.sampled_from([*WORDS, None, True, 7]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(KEYS), inner, max_size=2),
    max_leaves=5,
)


def variables_of(reader):
    names = sorted({*reader.VARIABLES, *reader.NODE_VARIABLES} - {"ansible_host", "day0_ip", "ip", "ip6"})
    return st.dictionaries(st.sampled_from(names), ANYTHING, max_size=12)


@given(variables_of(readers.kubespray), variables_of(readers.rancher))
def test_any_value_of_any_variable_gives_a_plan_or_an_error(of_kubespray, of_rancher):
    for planned in (kubespray(of_kubespray), rancher("rke2", of_rancher)):
        assert planned.errors or planned.json["flows"]
