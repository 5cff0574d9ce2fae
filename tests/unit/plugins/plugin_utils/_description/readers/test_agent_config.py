"""An agent-config, alone or with the install-config whose hosts it replaces."""

import pytest
import yaml
from ansible_collections.day0.network.plugins.module_utils._core.checks import installer_files

from support.input_findings import only
from support.input_samples import AGENT_CONFIG
from support.install_configs import HOSTS, bare_metal, config, with_config
from support.planning import plan_text


def test_the_interface_with_the_default_route_is_on_the_machine_network(tmp_path):
    planned = plan_text(
        tmp_path,
        "{base_domain: example.com, agent_config: a.yaml, nodes: [{name: m0, host: box}]}",
        a_yaml=AGENT_CONFIG,
    )
    networks = planned.cluster["networks"]
    assert not planned.errors
    assert planned.cluster["nodes"] == [
        {"name": "m0", "role": "control_plane", "ip": ["10.0.0.10"], "mac": "52:54:00:00:00:10"}
    ]
    assert (networks["machine"], networks["gateway"], networks["mtu"]) == (["10.0.0.0/24"], ["10.0.0.1"], 9000)
    assert planned.allows("control_plane", "control_plane", "tcp", 8090)


def agent_host(number, name, **keys):
    address = {"enabled": True, "address": [{"ip": f"10.0.0.1{number}", "prefix-length": 24}]}
    network = {"interfaces": [{"name": "eth0", "ipv4": address}], "dns-resolver": {"config": {"server": ["10.0.0.2"]}}}
    nics = [{"name": "eth0", "macAddress": f"52:54:00:00:00:1{number}"}]
    return {"hostname": name, "interfaces": nics, "networkConfig": network, **keys}


def agent_install(folder, agent_hosts, hosts=HOSTS, **description):
    agent = yaml.safe_dump({"kind": "AgentConfig", "rendezvousIP": "10.0.0.10", "hosts": agent_hosts})
    text = config(platform=bare_metal(hosts))
    return with_config(folder, text, {"agent_yaml": agent}, agent_config="agent.yaml", **description)


@pytest.mark.parametrize("name", ["m{}", "m{}.okd.example.com", "rack{}.example.net", None])
def test_a_host_that_both_files_list_is_one_node(tmp_path, name):
    planned = agent_install(
        tmp_path, [agent_host(n, name and name.format(n)) for n in range(3)], networks={"admin": "10.0.0.1"}
    )
    assert [finding for finding in planned.findings if finding.status in ("fail", "warn")] == []
    assert planned.cluster["nodes"] == [
        {
            "name": (name or "m{}").format(n),
            "role": "control_plane",
            "ip": [f"10.0.0.1{n}"],
            "mac": f"52:54:00:00:00:1{n}",
        }
        for n in range(3)
    ]


def test_a_role_that_the_installer_will_not_see_gets_a_warning(tmp_path):
    hosts = [*HOSTS, {"name": "w0", "role": "worker", "bootMACAddress": "52:54:00:00:00:13"}]
    agent_hosts = [agent_host(n, host["name"], role="master" if n < 3 else None) for n, host in enumerate(hosts)]
    planned = agent_install(tmp_path, agent_hosts, hosts)
    assert only(planned, installer_files.ROLE_ONLY_IN_INSTALL_CONFIG).subjects == ("w0",)


def test_the_description_may_call_a_host_by_its_short_name(tmp_path):
    agent_hosts = [agent_host(n, f"m{n}.okd.example.com") for n in range(3)]
    planned = agent_install(tmp_path, agent_hosts, nodes=[{"name": "m1", "host": "second"}])
    assert (planned.errors, len(planned.cluster["nodes"])) == ([], 3)
