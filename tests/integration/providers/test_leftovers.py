"""Leftovers: what earlier runs made in places that the description no longer names."""

import json
import shlex
import shutil

import pytest
from ansible_collections.day0.network.plugins.module_utils._core.checks import engine, leftover
from ansible_collections.day0.network.plugins.plugin_utils._engine import guard

from doubles.routers import OpnSense, PfSense
from lab import hosts, shell
from lab.machine import Controller
from support import name_servers
from support.clusters import cluster, kubernetes
from support.driver import Driver, hosts_not_booted

pytestmark = pytest.mark.nodes
other_nodes = hosts_not_booted("master[12]", "worker0")

OUR_FILES = "find /etc /var/lib -name '*day0*' ! -name '*.old'"


@pytest.fixture(autouse=True)
def short_wait_for_the_cluster(monkeypatch):
    monkeypatch.setattr(guard, "TIMEOUT", 0.02)  # no cluster is up here


def on(provider, host="services"):
    return {"provider": provider, "host": host}


def run_the_command_in(error, driver):
    """Run the teardown that an error gives, with its description and its tag."""
    words = shlex.split(error["fix"].splitlines()[-1])
    assert words[:2] == ["ansible-playbook", "day0.network.teardown"]
    description = json.loads(words[words.index("-e") + 1])["day0_cluster"]
    return driver.teardown(description, sections=[words[words.index("--tags") + 1]])


def lose_the_output_folder(driver):
    shutil.rmtree(driver.folder / "day0-out")


@pytest.mark.parametrize("knows_from", ["the output folder", "a node"])
def test_server_on_the_former_host_is_removed(boot, plug, driver, knows_from):
    old, _, _ = boot("services", "services2", "master0")
    keys = {"sysctls": "host" if knows_from == "a node" else "none"}
    driver.provision(kubernetes(dhcp=on("dnsmasq"), **keys))
    if knows_from == "a node":
        lose_the_output_folder(driver)
    moved = kubernetes(dhcp=on("dnsmasq", "services2"), **keys)
    preview = driver.provision(moved, check=True)
    assert (preview.writes, "services" in {change["host"] for change in preview.changes}) == (0, True)
    assert driver.provision(moved).report["removed_nodes"] == []
    assert old.sh(OUR_FILES) == ""
    assert old.run("systemctl", "is-active", "dnsmasq", check=False).returncode != 0
    assert plug(mac="52:54:00:00:00:11").lease()["ip"] == "10.0.0.11"
    again = driver.provision(moved)
    assert (again.changes, "services" in [host for _, host, _ in again.jobs]) == ([], False)


def test_former_firewall_is_found_on_the_node_and_removed(boot, plug, driver):
    (master,) = boot("master0")
    master.listen(5432, 5433)
    client = plug("10.0.0.99/24")
    driver.provision(kubernetes(security_groups="nftables", sysctls="none"))
    lose_the_output_folder(driver)
    flow = {"protocol": "tcp", "ports": 5432, "sources": "10.0.0.99", "destinations": "nodes"}
    description = kubernetes(security_groups="firewalld", sysctls="none", extra_flows=[flow])
    driver.provision(description)
    assert (client.reaches(master.ip, 5432), client.reaches(master.ip, 5433)) == (True, False)
    assert master.sh("ls /etc/day0/state").split() == ["firewalld"]


def test_former_host_that_is_gone_fails_every_run_until_force_forgets_it(boot, driver):
    boot("services", "services2")
    driver.provision(cluster(dns=on("dnsmasq")))
    moved = cluster(dns=on("dnsmasq", "services2"))
    run = driver.attempt("provision", moved, off=["services"])
    assert run.one(leftover.NOT_REMOVED, subjects="services", provider="dnsmasq")
    assert run.one(engine.MODULE_DID_NOT_RUN, subjects="services")
    assert Controller().dig("10.0.0.3", "api.okd.example.com") == ["10.0.0.2"]
    assert driver.attempt("provision", moved, inventory=["services2"]).one(leftover.NOT_IN_INVENTORY)
    assert driver.attempt("teardown", moved, off=["services"]).one(leftover.NOT_REMOVED, subjects="services")

    forced = driver.provision(moved, off=["services"], force=True)
    assert forced.one(leftover.FORGOTTEN, subjects="services", status="warn")
    assert driver.provision(moved, off=["services"]).find("dns.leftover") == []


def test_host_under_a_new_inventory_name_keeps_its_server(boot, driver):
    boot("services")
    driver.provision(cluster(dns=on("dnsmasq")))
    driver.aliases = {"helper": "services"}
    renamed = cluster(dns=on("dnsmasq", "helper"))
    for _ in range(2):
        driver.provision(renamed, inventory=["services", "helper"])
        assert Controller().dig("10.0.0.2", "api.okd.example.com") == ["10.0.0.2"]
    driver.provision(renamed, inventory=["helper"])


def test_section_that_is_left_to_others_keeps_our_objects_and_fails_the_teardown(boot, driver):
    (services,) = boot("services")
    driver.provision(cluster(dns=on("dnsmasq")))
    descriptions = [cluster(dns="external"), cluster(dns="none")]
    for description in descriptions:
        assert driver.provision(description).writes == 0
        failed = driver.fails(description, "teardown")
        error = failed.one(leftover.NOT_DESCRIBED, subjects="services", provider="dnsmasq")
        assert Controller().dig("10.0.0.2", "api.okd.example.com") == ["10.0.0.2"]
        driver.teardown(description, sections=["dhcp"])

    run_the_command_in(error, driver)
    assert services.sh(OUR_FILES) == ""
    for description in descriptions:
        driver.teardown(description)


def test_node_that_left_the_list_is_named_once_and_not_touched(boot, driver):
    _, worker = boot("master0", "worker0")
    driver.provision(kubernetes(sysctls="host"))
    run = driver.provision(kubernetes(sysctls="host", workers=0))
    warning = run.one(leftover.NODE_LEFT, subjects="worker0", status="warn")
    assert "worker0" not in [host for _, host, _ in run.jobs]
    assert driver.provision(kubernetes(sysctls="host", workers=0)).find("sysctls.leftover") == []
    assert worker.sh(OUR_FILES)
    shell.run(*shlex.split(warning["fix"].splitlines()[-1]), "-i", hosts.INVENTORY)
    assert worker.sh(OUR_FILES) == ""


def test_earlier_provider_in_the_way_comes_with_the_command_that_removes_it(boot, driver):
    boot("services")
    driver.provision(cluster(dhcp=on("dnsmasq"), dns=on("dnsmasq")))
    description = cluster(dhcp=on("kea"), dns=on("bind"))
    failed = driver.fails(description)
    for section in ("dhcp", "dns"):
        error = failed.one(
            leftover.EARLIER_PROVIDER_IN_THE_WAY, section=section, provider="dnsmasq", subjects="services"
        )
        assert run_the_command_in(error, driver).changes
    assert {change["section"] for change in driver.provision(description).changes} == {"dhcp", "dns"}


def test_earlier_cluster_name_on_a_host_comes_with_the_command_that_removes_it(boot, driver):
    boot("services")
    sections = {"dhcp": on("dnsmasq"), "dns": on("dnsmasq"), "load_balancer": on("haproxy")}
    driver.provision(cluster(**sections))
    renamed = cluster(name="renamed", **sections)
    failed = driver.fails(renamed)
    for section, settings in sections.items():
        error = failed.one(leftover.OTHER_CLUSTER_IN_THE_WAY, section=section, provider=settings["provider"])
        assert run_the_command_in(error, driver).changes
    assert {change["section"] for change in driver.provision(renamed).changes} == set(sections)


def test_records_survive_a_change_between_two_providers_of_one_server(boot, driver):
    (services,) = boot("services")
    name_servers.run_powerdns(services, dnsupdate="yes", **{"allow-dnsupdate-from": "10.0.0.0/24"})
    services.run("pdnsutil", "import-tsig-key", "lab", "hmac-sha256", name_servers.SECRET)
    for zone in name_servers.ZONES:
        services.run("pdnsutil", "set-meta", zone, "TSIG-ALLOW-DNSUPDATE", "lab")
    driver.credentials = {"powerdns": {"api_key": name_servers.API_KEY}, "rfc2136": name_servers.TSIG}
    by_api = cluster(dns={"provider": "powerdns", "url": "http://10.0.0.2:8081", "validate_certs": False})
    driver.provision(cluster(dns={"provider": "rfc2136", "address": "10.0.0.2"}))
    driver.provision(by_api)
    assert Controller().dig("10.0.0.2", "api.okd.example.com") == ["10.0.0.2"]
    assert driver.provision(by_api).changes == []

    assert driver.fails(by_api | {"name": "renamed"}).one(leftover.OTHER_CLUSTER_IN_THE_WAY, owner="okd.example.com")


@pytest.fixture
def routers(lab, tmp_path):
    """Start two pfSense routers and one OPNsense. Yield a driver, and the routers."""
    started = [PfSense().start(), PfSense().start(), OpnSense().start()]
    credentials = PfSense.credentials | OpnSense.credentials
    yield Driver(tmp_path, credentials), *started
    for router in started:
        router.close()


def on_router(router, **more):
    return {"provider": next(iter(router.credentials)), **router.connection, **more}


def has_our_objects(router):
    return "day0:1:okd.example.com" in str(router.stored)


def test_objects_of_a_former_api_provider_are_removed(routers):
    driver, pfsense, _, opnsense = routers
    driver.provision(cluster(dhcp=on_router(pfsense)))
    driver.provision(cluster(dhcp=on_router(opnsense)))
    assert (has_our_objects(pfsense), has_our_objects(opnsense)) == (False, True)
    record = (driver.folder / "day0-out/okd.example.com/state/okd.example.com.json").read_text()
    secrets = [value for login in driver.credentials.values() for value in login.values()]
    assert [secret for secret in secrets if f'"{secret}"' in record] == []


def test_former_server_of_the_same_provider_is_named_and_gets_no_credentials(routers):
    driver, old, new, _ = routers
    driver.provision(cluster(dhcp=on_router(old)))
    old.requests = []
    error = driver.fails(cluster(dhcp=on_router(new))).one(leftover.AT_OTHER_API, provider="pfsense")
    assert (error["subjects"], old.requests) == ([old.url], [])
    run_the_command_in(error, driver)
    assert not has_our_objects(old)
    assert driver.provision(cluster(dhcp=on_router(new))).changes


def test_same_server_under_another_url_keeps_its_objects(routers):
    driver, router, _, _ = routers
    driver.provision(cluster(dhcp=on_router(router)))
    assert driver.provision(cluster(dhcp=on_router(router, url=router.connection["url"] + "/api/v2"))).writes == 0
    assert has_our_objects(router)


def test_api_that_only_a_host_remembers_is_named_and_not_contacted(boot, routers):
    driver, router, _, _ = routers
    boot("services")
    driver.provision(cluster(dhcp=on_router(router), dns=on("dnsmasq")))
    lose_the_output_folder(driver)
    router.requests = []
    moved = cluster(dhcp=on("dnsmasq"), dns=on("dnsmasq"))
    error = driver.fails(moved).one(leftover.AT_OTHER_API)
    assert router.requests == []
    run_the_command_in(error, driver)
    assert not has_our_objects(router)
    driver.provision(moved)
    lose_the_output_folder(driver)
    driver.provision(moved)


def test_records_of_the_other_view_are_kept(routers):
    driver, inside, _, outside = routers
    endpoints = {"api": "10.0.0.2", "ingress": "10.0.0.2", "api_public": "203.0.113.2"}
    driver.provision(cluster(endpoints=endpoints, dns=on_router(inside)))
    external = cluster(endpoints=endpoints, dns=on_router(outside, view="external"))
    driver.provision(external)
    assert has_our_objects(inside)
    assert driver.attempt("teardown", external).one(leftover.NOT_DESCRIBED, provider="pfsense")
    assert (has_our_objects(inside), has_our_objects(outside)) == (True, False)


@pytest.mark.parametrize("section", ["dhcp", "dns"])
def test_earlier_cluster_name_on_a_router_is_named(routers, section):
    driver, pfsense, _, opnsense = routers
    for router in (pfsense, opnsense):
        description = cluster(**{section: on_router(router)})
        driver.provision(description)
        failed = driver.fails(description | {"name": "renamed"})
        error = failed.one(leftover.OTHER_CLUSTER_IN_THE_WAY, owner="okd.example.com")
        run_the_command_in(error, driver)
        assert not has_our_objects(router)


def test_damaged_record_is_an_error_that_names_the_file(driver):
    driver.provision(cluster())
    record = driver.folder / "day0-out/okd.example.com/state/okd.example.com.json"
    record.write_text("{")
    assert driver.fails(cluster()).one(engine.RECORD_DAMAGED, subjects=str(record))
