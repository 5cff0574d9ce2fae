"""The rule for a running cluster, on every provider. ../providers/test_running_cluster.py has the real probe."""

import pytest
from ansible_collections.day0.network.plugins.module_utils._core import wire
from ansible_collections.day0.network.plugins.module_utils._core.checks import running

from integration.contract.benches.nodes import NodeBench
from integration.contract.topics import Topic, topic
from support.clusters import changed, node

pytestmark = topic(Topic.RUNNING_CLUSTER)

MASTERS = ("10.0.0.10", "10.0.0.11", "10.0.0.12")


@pytest.fixture
def answering(bench, monkeypatch):
    """Provision the cluster, and let its API answer at the masters and the endpoint. Yield the answering addresses."""
    description = bench.description()
    bench.driver.provision(description)
    alive = {*MASTERS, *map(str, description["endpoints"].values())}
    with monkeypatch.context() as patched:
        patched.setattr(wire, "speaks_tls", lambda host, *_: host in alive)
        yield alive


@pytest.mark.only(where=lambda started: not started.feeds_installer)
def test_running_cluster_is_not_torn_down_without_force(bench, answering):
    driver, short = bench.driver, bench.for_teardown() | {"endpoints": None}
    answering.intersection_update(MASTERS[2:])  # the load balancer and two masters are down
    for description in (bench.description(), short):
        assert driver.fails(description, "teardown").one(running.CLUSTER_IS_UP, address="10.0.0.12", port=6443)
    assert driver.fails(short, "teardown", check=True).one(running.TEARS_DOWN)

    # With a new output folder, the provider's own objects tell where to ask, or else there is no address.
    (bench.folder / "day0-out/okd.example.com/state/okd.example.com.json").unlink()
    assert "platform.running" in driver.fails(short, "teardown").codes()
    assert bench.works()
    driver.teardown(short, force=True)
    assert not bench.works()


@pytest.mark.only(where=lambda started: started.knows_addresses)
def test_running_cluster_keeps_its_masters_addresses(bench, answering):
    driver, description = bench.driver, bench.description()
    (bench.folder / "day0-out/okd.example.com/state/okd.example.com.json").unlink()
    mistyped = changed(description, master1={"ip": "10.0.0.111"})
    assert driver.fails(mistyped).one(running.CLUSTER_IS_UP)

    moved = {f"master{index}": {"ip": f"10.0.0.{40 + index}"} for index in range(3)}
    if isinstance(bench, NodeBench):  # the run logs in to this one, and would refuse its address for that reason
        del moved["master0"]
    copied = changed(description, **moved) | {"endpoints": bench.description(second=True)["endpoints"]}
    assert driver.fails(copied).one(running.CLUSTER_IS_UP)
    assert driver.fails(description | {"nodes": description["nodes"][::3]}).one(running.CLUSTER_IS_UP)
    assert bench.works()

    driver.provision(mistyped, force=True)
    assert driver.provision(description).changes, "correcting the typo needs no force"


@pytest.mark.only(where=lambda started: started.stores_roles)
def test_running_cluster_keeps_its_masters_and_gets_no_bootstrap_node_back(bench, answering):
    driver, description = bench.driver, bench.description()
    fewer_masters = description | {"nodes": description["nodes"][::3]}
    errors = driver.refused(fewer_masters)
    assert "10.0.0.11" in errors or "master1" in errors
    installing = {"phase": "install", "nodes": [*description["nodes"], node("bootstrap", "bootstrap", 9)]}
    assert driver.fails(description | installing).one(running.BRINGS_BOOTSTRAP_BACK)


def test_running_cluster_takes_routine_work_without_force(bench, monkeypatch):
    driver, description = bench.driver, bench.description()
    installing = description | {"phase": "install", "nodes": [*description["nodes"], node("bootstrap", "bootstrap", 9)]}
    driver.provision(installing)
    alive = {*MASTERS, "10.0.0.9", *map(str, description["endpoints"].values())}
    with monkeypatch.context() as patched:
        patched.setattr(wire, "speaks_tls", lambda host, *_: host in alive)
        driver.provision(installing | {"phase": "running"})
        driver.provision(bench.description(extra=True))
        removed = driver.provision(description).report["removed_nodes"]
        assert removed == ["worker1"] if bench.serves_nodes else set(removed) <= {"worker1"}
        bench.drift()
        assert driver.provision(description).changes
        assert bench.works()
        servers = {"nameservers": ["10.0.0.2", "10.0.0.1"], "ntp": "10.0.0.1"}
        driver.provision(description | {"networks": description["networks"] | servers})


@pytest.mark.only(where=lambda started: started.section == "security_groups")
def test_running_cluster_keeps_its_overlay_port(bench, answering):
    assert bench.driver.fails(bench.description() | {"cni": "calico"}).find(running.REMOVES_RULE, subjects="udp/6081")


@pytest.mark.only(where=lambda started: started.section == "security_groups")
def test_running_cluster_stays_open_to_its_load_balancer(bench, answering):
    def behind(*sources):
        return bench.description() | {"load_balancer": {"provider": "external", "sources": list(sources)}}

    bench.driver.provision(behind("192.0.2.7", "10.0.0.2"))
    errors = bench.driver.fails(behind("192.0.2.77", "10.0.0.2")).find("platform.running", subjects="tcp/6443")
    assert "192.0.2.7" in [error["fields"]["source"].removesuffix("/32") for error in errors]
    assert bench.driver.provision(behind("192.0.2.0/28", "10.0.0.2")).changes


@pytest.mark.only(where=lambda started: started.section == "load_balancer")
def test_running_cluster_keeps_its_last_ingress_backend_while_that_serves(bench, monkeypatch):
    bench.driver.provision(bench.description())
    serving = {(address, 6443) for address in MASTERS} | {("10.0.0.20", 443)}
    with monkeypatch.context() as patched:
        patched.setattr(wire, "speaks_tls", lambda host, port, _: (host, port) in serving)
        without_workers = bench.description(workers=0)
        assert bench.driver.fails(without_workers).subjects(running.REMOVES_INGRESS_BACKENDS) == ["10.0.0.20"]
        serving.add(("10.0.0.10", 443))  # the routers have moved to a master
        assert bench.driver.provision(without_workers).report["removed_nodes"] == ["worker0"]
