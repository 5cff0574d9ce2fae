"""What a run reports when an API fails after the first writes."""

from contextlib import closing

import pytest
from ansible_collections.day0.network.plugins.module_utils._providers.proxmox.firewall import ProxmoxFirewallProvider

from doubles import nsx, proxmox
from support.clusters import cluster
from support.driver import Driver
from support.failing_proxy import Proxy
from support.proxmox import DirectApi
from support.proxmox_site import run_provider

pytestmark = [pytest.mark.usefixtures("lab"), pytest.mark.apis]
NODES = cluster()["nodes"]


@pytest.fixture
def pve():
    with closing(proxmox.Proxmox(9).start()) as server:
        for vmid, node in enumerate(NODES, 100):
            server.add_vm(vmid, node["name"], net0=f"virtio={node['mac']},bridge=vmbr0")
        yield server


@pytest.fixture
def proxy(pve):
    with closing(Proxy(pve.url)) as found:
        yield found


def writes_so_far(proxy):
    return sum(call.writes for call in proxy.calls)


def run_module(proxy, *, check=False):
    options = {
        "cluster": "okd.example.com",
        "nodes": [{"name": "master0", "role": "control_plane"}],
        "members": {"control_plane": ["10.0.0.10", "10.0.0.11", "10.0.0.12"], "worker": ["10.0.0.20"]},
        "rules": [{"protocol": "tcp", "ports": [6443], "sources": ["worker"], "destinations": ["control_plane"]}],
    }
    return run_provider(ProxmoxFirewallProvider, proxy, check=check, **options)


def ipsets_in(changes):
    return sorted(change["name"] for change in changes if change["kind"] == "ipset")


def stored_ipsets(pve):
    return sorted(ipset["name"] for ipset in DirectApi(pve)("GET", "/cluster/firewall/ipset"))


def test_module_divides_its_changes_into_written_and_not(pve, proxy):
    planned = run_module(proxy, check=True)["changes"]
    proxy.choose = lambda call: 403 if call.writes and writes_so_far(proxy) == 9 else None
    result = run_module(proxy)
    assert ipsets_in(result["changes"]) == stored_ipsets(pve) != []
    assert sorted(map(str, result["changes"] + result["not_written"])) == sorted(map(str, planned))
    assert (result["changed"], result["confirmed"]) == (True, True)
    assert run_module(proxy)["changes"] == result["not_written"] != []


def test_refused_first_write_is_no_change(proxy):
    planned = run_module(proxy, check=True)["changes"]
    proxy.choose = lambda call: 403 if call.writes else None
    result = run_module(proxy)
    assert (result["changed"], result["changes"], result["diff"]) == (False, [], [])
    assert (result["not_written"], result["confirmed"]) == (planned, True)


def test_module_whose_api_dies_reports_what_it_may_have_written(proxy):
    planned = run_module(proxy, check=True)["changes"]
    proxy.choose = lambda call: 500 if writes_so_far(proxy) >= 9 else None
    result = run_module(proxy)
    assert (result["changed"], result["changes"]) == (True, planned)
    assert (result["not_written"], result["confirmed"]) == ([], False)


@pytest.mark.parametrize("dies", [False, True], ids=["refuses a write", "dies"])
def test_report_lists_the_ipsets_that_exist(pve, proxy, tmp_path, dies):
    def choose(call):
        if dies:
            return 503 if writes_so_far(proxy) >= 20 else None
        return 403 if call.writes and writes_so_far(proxy) == 20 else None

    proxy.choose = choose
    description = cluster(platform=pve.platform | {"port": proxy.port}, security_groups="proxmox")
    run = Driver(tmp_path, {"proxmox": proxmox.TOKEN}, hurried=True).attempt("provision", description)
    assert run.errors
    assert ipsets_in(run.changes) == stored_ipsets(pve) != []
    assert any(change["kind"] == "rule" for change in run.changes) == dies


def test_update_that_takes_two_attempts_is_one_change(tmp_path):
    """Use NSX, whose bindings are deleted and created again, so that the retry finds other work than the first try."""
    with closing(nsx.Nsx().start()) as manager:
        driver = Driver(tmp_path, {"nsx": nsx.CREDENTIALS}, hurried=True)
        description = cluster(dhcp={"provider": "nsx", "segment": "cluster", **manager.connection})
        driver.provision(description)
        description["nodes"][-1]["ip"] = "10.0.0.40"
        preview = driver.provision(description, check=True)
        manager.failures = [("PUT .*binding", 412, "", False)]
        real = driver.provision(description)
        assert manager.failures == []
        assert (real.changes, real.diffs) == (preview.changes, preview.diffs)
