"""An install-config is read as the installer reads it, and refused where the installer would refuse it."""

import pytest
import yaml

from support.clusters import cluster
from support.planning import INSTALL_CONFIG, plan, plan_text

PROXY = "http://198.51.100.8:3128"
BMC = {"address": "redfish-virtualmedia://198.51.100.9/redfish/v1/Systems/1"}
MIRROR = {"source": "quay.io/openshift-release-dev/ocp-release", "mirrors": ["mirror.example.com:5000/ocp/release"]}
HOSTS = [{"name": f"m{n}", "role": "master", "bootMACAddress": f"52:54:00:00:00:1{n}"} for n in range(3)]


def config(networking=None, **changes):
    document = yaml.safe_load(INSTALL_CONFIG) | changes
    document["networking"] |= networking or {}
    return yaml.safe_dump(document)


def bare_metal(hosts=HOSTS, **keys):
    return {"baremetal": {"apiVIPs": ["10.0.0.5"], "ingressVIPs": ["10.0.0.7"], "hosts": hosts, **keys}}


def with_config(folder, text, files=None, **description):
    description = {"install_config": "config.bak", "version": "4.18", **description}
    return plan_text(folder, yaml.safe_dump(description), config_bak=text, **(files or {}))


def bypassing(text):
    return {"proxy": {"httpProxy": PROXY, "noProxy": text}}


def joining(cidr):
    return {"networking": {"ovnKubernetesConfig": {"ipv4": {"internalJoinSubnet": cidr}}}}


@pytest.mark.parametrize(
    ("accepted", "refused", "said"),
    [
        (bypassing(".example.com,10.0.0.9/24,fd00::1"), bypassing("*.example.com"), "entry 1 .* wildcard"),
        (bypassing("*"), bypassing("a.example,*"), "entry 2 .* wildcard"),
        (bypassing("a.example.,b.example\n"), bypassing("a.example, b.example"), "a space"),
        (bypassing(""), bypassing("a.example,"), "entry 2 .* empty"),
        (bypassing("10.0.0.0/32"), bypassing("10.0.0.0/33"), "entry 1"),
        (bypassing("a.example"), bypassing("A.example"), "lower case"),
        (bypassing("a.example"), bypassing("a.example:5000"), "no port"),
        (bypassing("a.example"), bypassing(["a.example"]), "a list"),
        ({"proxy": None}, {"proxy": {"noProxy": "a.example"}}, "without a URL"),
        ({"proxy": {"httpsProxy": "https://p.example"}}, {"proxy": {"httpProxy": "https://p.example"}}, "`http://`"),
        ({"proxy": {"httpsProxy": "HTTP://p.example"}}, {"proxy": {"httpsProxy": "p.example:3128"}}, "scheme"),
        (
            {"proxy": {"httpProxy": "http://u:CANARY%23@x@p.example"}},
            {"proxy": {"httpProxy": "http://u:CANARY#@p.example"}},
            "login",
        ),
        (
            {"imageDigestSources": [MIRROR | {"source": "quay.io"}]},
            {"imageDigestSources": [MIRROR | {"source": "ocp/release"}]},
            "repository",
        ),
        (
            {"imageDigestSources": [MIRROR]},
            {"imageDigestSources": [MIRROR | {"mirrors": ["mirror.example.com/ocp:4"]}]},
            "repository",
        ),
        (
            {"imageContentSources": [MIRROR]},
            {"imageContentSources": [MIRROR], "imageDigestSources": [MIRROR]},
            "beside",
        ),
        (
            {"imageDigestSources": [MIRROR | {"sourcePolicy": "NeverContactSource"}]},
            {"imageDigestSources": [MIRROR | {"sourcePolicy": "Never"}]},
            "sourcePolicy",
        ),
        (
            {"imageDigestSources": [{"source": "quay.io"}]},
            {"imageDigestSources": [{"source": "quay.io", "sourcePolicy": "NeverContactSource"}]},
            "without a mirror",
        ),
        (joining("100.70.0.0/21"), joining("100.70.0.0/22"), "too small for the 1024 nodes.* use a /21"),
        ({"networking": {"clusterNetworkMTU": 0}}, {"networking": {"clusterNetworkMTU": 1300}}, "outside AWS"),
        (
            {"networking": {"networkType": "Calico", "clusterNetwork": [{"cidr": "10.128.0.0/14"}]}},
            {"networking": {"clusterNetwork": [{"cidr": "10.128.0.0/14"}]}},
            "without `hostPrefix`",
        ),
        (
            {"networking": {"networkType": "Calico"}},
            {"networking": {"networkType": "Calico", **joining("100.70.0.0/16")["networking"]}},
            "another `networkType`",
        ),
        ({"publish": "External"}, {"publish": "Internal"}, "on this platform"),
        (
            {"platform": {"vsphere": {"vcenters": [{"server": "vc.example.com"}]}}},
            {"platform": {"vsphere": {"vcenters": [{"server": ""}]}}},
            "no `server`",
        ),
        (
            {"platform": bare_metal(loadBalancer={"type": "UserManaged"})},
            {"platform": bare_metal(loadBalancer={"type": "usermanaged"})},
            "exactly one of",
        ),
        (
            {"platform": {"openstack": {"apiVIPs": [], "ingressVIPs": ["10.0.0.7"]}}},
            {"platform": bare_metal(apiVIPs=["192.0.2.5"]), "networking": {"machineNetwork": None}},
            "default 10.0.0.0/16 lacks 192.0.2.5",
        ),
    ],
)
def test_both_sides_of_each_rule(tmp_path, accepted, refused, said):
    assert with_config(tmp_path, config(**accepted)).faults == []
    planned = with_config(tmp_path, config(**refused))
    assert planned.says(f"fail .*{said}")
    assert "CANARY" not in str(planned.said())


def agent_host(number, name, **keys):
    address = {"enabled": True, "address": [{"ip": f"10.0.0.1{number}", "prefix-length": 24}]}
    network = {"interfaces": [{"name": "eth0", "ipv4": address}], "dns-resolver": {"config": {"server": ["10.0.0.2"]}}}
    cards = [{"name": "eth0", "macAddress": f"52:54:00:00:00:1{number}"}]
    return {"hostname": name, "interfaces": cards, "networkConfig": network, **keys}


def agent_install(folder, agent_hosts, hosts=HOSTS, **description):
    agent = yaml.safe_dump({"kind": "AgentConfig", "rendezvousIP": "10.0.0.10", "hosts": agent_hosts})
    text = config(platform=bare_metal(hosts))
    return with_config(folder, text, {"agent_yaml": agent}, agent_config="agent.yaml", **description)


@pytest.mark.parametrize("name", ["m{}", "m{}.okd.example.com", "rack{}.example.net", None])
def test_hosts_that_are_listed_in_both_files(tmp_path, name):
    planned = agent_install(
        tmp_path, [agent_host(n, name and name.format(n)) for n in range(3)], networks={"admin": "10.0.0.1"}
    )
    assert planned.said("fail", "warn") == []
    assert planned.cluster["nodes"] == [
        {
            "name": (name or "m{}").format(n),
            "role": "control_plane",
            "ip": [f"10.0.0.1{n}"],
            "mac": f"52:54:00:00:00:1{n}",
        }
        for n in range(3)
    ]


def test_a_role_that_the_installer_will_not_see(tmp_path):
    hosts = [*HOSTS, {"name": "w0", "role": "worker", "bootMACAddress": "52:54:00:00:00:13"}]
    agent_hosts = [agent_host(n, host["name"], role="master" if n < 3 else None) for n, host in enumerate(hosts)]
    assert agent_install(tmp_path, agent_hosts, hosts).says("warn node.role w0: its role is only in the install-config")


def test_the_description_may_call_a_host_by_its_short_name(tmp_path):
    agent_hosts = [agent_host(n, f"m{n}.okd.example.com") for n in range(3)]
    planned = agent_install(tmp_path, agent_hosts, nodes=[{"name": "m1", "host": "second"}])
    assert (planned.faults, len(planned.cluster["nodes"])) == ([], 3)


def ipi(folder, mac=None, **keys):
    nodes = [{"name": f"m{n}", "ip": f"10.0.0.1{n}", "mac": mac and mac.format(n)} for n in range(3)]
    platform = bare_metal([host | {"bmc": BMC} for host in HOSTS], **keys.pop("platform", {}))
    return with_config(folder, config(platform=platform, **keys.pop("config", {})), nodes=nodes, **keys)


@pytest.mark.parametrize(
    "platform", [{}, {"provisioningNetworkCIDR": "203.0.113.0/24"}, {"provisioningNetwork": "Unmanaged"}]
)
def test_the_boot_mac_is_on_the_provisioning_network(tmp_path, platform):
    planned = ipi(tmp_path, platform=platform)
    assert planned.json["reservations"][0] == {"name": "m0", "mac": None, "ip": "10.0.0.10"}
    assert planned.says("warn node.mac m0, m1, m2: `bootMACAddress` is the card on the provisioning network")
    planned = ipi(tmp_path, "52:54:00:00:01:1{}", platform=platform)
    assert (planned.faults, planned.json["reservations"][0]["mac"]) == ([], "52:54:00:00:01:10")
    assert not planned.says("warn node.mac")


@pytest.mark.parametrize("keys", [{"platform": {"provisioningNetwork": "Disabled"}}, {"install_method": "agent"}])
def test_without_one_it_is_the_machines(tmp_path, keys):
    assert ipi(tmp_path, **keys).json["reservations"][0]["mac"] == "52:54:00:00:00:10"


def test_the_default_provisioning_network_must_be_free(tmp_path):
    networking = {"networking": {"machineNetwork": [{"cidr": "10.0.0.0/24"}, {"cidr": "172.22.0.0/16"}]}}
    assert ipi(tmp_path, config=networking).says("fail network.overlap provisioning network 172.22.0.0/24")
    assert ipi(tmp_path, config=networking, platform={"provisioningNetwork": "Disabled"}).faults == []


def test_ironics_flows(tmp_path):
    planned = ipi(tmp_path)
    assert planned.admits("control_plane", "control_plane", "tcp", 6385)
    assert planned.admits("bmc", "control_plane", "tcp", 6183)
    assert planned.json["parties"]["bmc"] == ["198.51.100.9"]
    assert ipi(tmp_path, install_method="agent").flows("tcp", 6385) == []


def test_a_helpernode_file_without_a_netmask(tmp_path):
    helper = "helper: {ipaddr: 10.0.0.2}\ndns: {domain: example.com, clusterid: okd}\ndhcp: {ipid: 10.0.0.0}\n"
    planned = plan_text(tmp_path, "{helpernode_vars: vars.yaml, networks: {machine: 10.0.0.0/24}}", vars_yaml=helper)
    assert (planned.faults, planned.cluster["networks"]["machine"]) == ([], ["10.0.0.0/24"])
    assert plan("vars.yaml", tmp_path).says("fail network.machine .* set `networks.machine`")


@pytest.mark.parametrize(
    ("keys", "said"),
    [
        ({"distribution": "rke2", "sysctls": None}, None),
        (
            {"distribution": "rke2", "sysctls": "external"},
            "warn input.unused_key .* `external` of `sysctls` does not use",
        ),
        ({"sysctls": None}, "warn platform.offload .* adds nothing"),
    ],
)
def test_where_the_offload_workaround_does_something(keys, said):
    planned = plan(cluster(platform={"type": "vsphere", "offload_workaround": True}, **keys))
    assert planned.says(said) if said else planned.said() == []
