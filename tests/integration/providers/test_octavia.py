"""Real Octavia with OVN's driver. The contract has the promises that it shares with every provider."""

import re

import pytest
from ansible_collections.day0.network.plugins.module_utils._core import wire
from ansible_collections.day0.network.plugins.module_utils._core.checks import openstack as checks

from lab.openstack import servers
from support import cloud, octavia
from support.clusters import node
from support.on_cloud import on_cloud

pytestmark = pytest.mark.cloud


@pytest.fixture
def description(site, run):
    """Yield a description with one load balancer, and no security groups since no test here sends traffic."""
    servers.start_octavia()
    description = on_cloud(load_balancer={"provider": "octavia", "driver": "ovn"}, distribution="kubeadm", workers=0)
    description |= {"endpoints": {}, "security_groups": "none"}
    yield description
    run.teardown(description, force=True)


@pytest.mark.slow
def test_unmanaged_members_and_listeners_on_our_load_balancer_stay(run, description):
    run.provision(description)
    pool, load_balancer = octavia.listed("pools")[0], octavia.listed("loadbalancers")[0]
    octavia.call("POST", f"pools/{pool['id']}/members", {"member": {"address": "10.0.0.90", "protocol_port": 6443}})
    listener = {"name": "unmanaged", "protocol": "TCP", "protocol_port": 8443, "loadbalancer_id": load_balancer["id"]}
    octavia.call("POST", "listeners", {"listener": listener})
    assert run.provision(description).writes == 0
    description["nodes"][2] = node("master3", "control_plane", 13)
    run.provision(description)
    assert octavia.backends()["10.0.0.5", 6443] == ["10.0.0.10", "10.0.0.11", "10.0.0.13", "10.0.0.90", "TCP"]
    error = run.fails(description, "teardown").one(checks.UNMANAGED_LISTENERS)
    assert [listener.split()[0] for listener in error["fields"]["listeners"]] == ["unmanaged"]
    octavia.delete("listeners", "unmanaged")


def test_load_balancer_in_error_is_replaced_only_when_it_carries_no_traffic(run, description, monkeypatch):
    run.provision(description)
    (load_balancer,) = octavia.listed("loadbalancers")
    octavia.sql("update load_balancer set provisioning_status='ERROR', operating_status='ONLINE'")
    run.fails(description).one(checks.FAILED_LOAD_BALANCER_IN_USE, id=load_balancer["id"])

    octavia.sql("update load_balancer set operating_status='ERROR'")
    with monkeypatch.context() as patched:
        patched.setattr(wire, "speaks_tls", lambda host, *_: host == "10.0.0.10")
        assert "would remove the load balancer listener of tcp/6443" in run.refused(description)
    changes = [change["action"] for change in run.provision(description).changes if change["kind"] == "load balancer"]
    assert changes == ["delete", "create"]
    assert octavia.listed("loadbalancers")[0]["id"] != load_balancer["id"]
    assert run.provision(description).writes == 0


@pytest.mark.parametrize("has_macs", [False, True])
def test_no_node_keeps_the_address_of_a_future_load_balancer(network, site, run, description, has_macs):
    (subnet,) = network.subnets(network_id=site.id)
    network.update_subnet(subnet, allocation_pools=[{"start": "10.0.0.5", "end": "10.0.0.8"}])
    for each in description["nodes"]:
        each["ip"] = None
        if not has_macs:
            each["mac"] = None
    nodes = run.provision(description, sections=["dhcp"]).report["resources"]["nodes"]
    assert sorted(found["ip"][0] for found in nodes.values()) == ["10.0.0.6", "10.0.0.7", "10.0.0.8"]


def test_octavias_quota_is_checked_first(run, description):
    admin, path = cloud.connect("admin").load_balancer, f"lbaas/quotas/{cloud.connect().current_project_id}"
    assert admin.put(path, json={"quota": {"member": 2}}).ok
    try:
        run.fails(description).one(checks.QUOTA_EXCEEDED, subjects="member", needed=3)
    finally:
        admin.delete(path)


def test_an_amphora_is_asked_for_the_https_check(run, description):
    """Check only what would be sent, since no amphora can boot in the lab."""
    description["load_balancer"] = "octavia"
    diff = "".join(diff["after"] for diff in run.provision(description, check=True).diffs)
    assert "load balancer 10.0.0.5: driver amphora" in diff
    assert "health monitor 10.0.0.5 tcp/6443: type HTTPS; url_path /readyz" in diff
    assert re.search(r"listener 10.0.0.5 tcp/6443: .*allowed_cidrs 10.0.0.1/32, 10.0.0.10/31, 10.0.0.12/32;", diff)
