"""DNS servers that other clients already rely on: what must be refused or undone, so that they keep their answers."""

import pytest
from ansible_collections.day0.network.plugins.module_utils._core.checks import dns as dns_checks
from ansible_collections.day0.network.plugins.module_utils._core.checks import host_dns, on_host
from ansible_collections.day0.network.plugins.module_utils._core.checks import routers as router_checks
from ansible_collections.day0.network.plugins.module_utils._host.dns import daemon as dns_daemon
from ansible_collections.day0.network.plugins.module_utils._providers._router import provider as router_provider

from doubles import routers
from integration.contract.benches.routers import run_unbound
from lab import hosts
from lab.shell import wait_for
from support import name_servers, sites
from support.clusters import cluster
from support.name_servers import nsupdate
from support.short_timeouts import with_short_timeouts
from support.sites import COMPANY, COMPANY_QUESTIONS, OWN_QUESTIONS, answers

pytestmark = pytest.mark.dns

DAEMONS = ["dnsmasq", "bind"]
QUESTIONS = COMPANY_QUESTIONS + OWN_QUESTIONS
AT_THE_APEX = [{"name": "example.com", "type": "TXT", "value": "v=spf1"}]


@pytest.fixture(scope="module")
def company(lab):
    with sites.company_server() as host:
        yield host


@pytest.fixture(scope="module")
def services(company):
    (host,) = hosts.start(["services"])
    host.install("dnsmasq", "bind9", "unbound")
    host.sh("systemctl disable --now dnsmasq named unbound; systemctl reset-failed")
    yield host
    host.stop()


def tear_down_if_present(services, driver, description):
    state_files = services.sh("ls /etc/day0/state/*/ 2>/dev/null || true").split()
    if f"{description['name']}.{description['base_domain']}.dns.json" in state_files:
        driver.teardown(description, force=True)


@pytest.fixture
def served(daemon, services, driver):
    with_short_timeouts(driver)

    def description(dns=None, **keys):
        return cluster(dns={"provider": daemon, "host": "services", **(dns or {})}, **keys)

    yield description
    for second in (False, True):
        tear_down_if_present(services, driver, description(second=second))


@pytest.fixture
def before(daemon, services, served, driver):
    """Run the unmanaged resolver, and yield its answers."""
    with sites.resolver(services, daemon):
        found = answers(QUESTIONS)
        assert all(found.values())
        yield found
        tear_down_if_present(services, driver, served())


@pytest.mark.parametrize("daemon", DAEMONS)
def test_upstream_pointers_in_the_machine_network_stay(served, before, driver):
    registry = {"name": "registry", "type": "A", "value": "10.0.0.50"}  # vCenter's address
    description = served(extra_records=[registry])
    assert driver.provision(description).one(
        dns_checks.OPTIONAL_RECORD_KEPT, values=["services.example.com"], status="warn"
    )
    assert answers(QUESTIONS) == before
    assert answers(["10.0.0.10.in-addr.arpa PTR"]).popitem()[1] == ["master0.okd.example.com."]
    assert driver.provision(description).changes == []
    description["nodes"][0]["ip"] = "10.0.0.50"
    assert driver.fails(description).one(dns_checks.HIDES_UPSTREAM_POINTER, hidden=["vcenter.example.com"])


@pytest.mark.parametrize("daemon", DAEMONS)
def test_a_server_of_our_own_hides_no_upstream_pointer_either(served, driver):
    driver.provision(served({"forwarders": COMPANY}))
    assert answers(["50.0.0.10.in-addr.arpa PTR"]).popitem()[1] == ["vcenter.example.com."]


@pytest.mark.parametrize("daemon", DAEMONS)
def test_a_record_at_the_parent_domain_hides_nothing_or_is_refused(daemon, served, before, driver):
    run = driver.attempt("provision", served(extra_records=AT_THE_APEX))
    is_refused = bool(run.find(dns_checks.HIDES_UPSTREAM_NAMES, domain="example.com"))
    assert is_refused == (daemon == "bind") == (not run.writes)
    assert answers(QUESTIONS) == before


@pytest.mark.parametrize("daemon", DAEMONS)
def test_a_record_that_would_hide_an_upstream_one_is_refused(served, before, driver):
    hides_records, hides_names = dns_checks.HIDES_UPSTREAM_RECORDS, dns_checks.HIDES_UPSTREAM_NAMES
    for name, check, fields in (
        ("example.com", hides_records, {"hidden": ["192.0.2.80"]}),
        ("vcenter.example.com", hides_records, {"hidden": ["10.0.0.50"]}),
        ("*.example.com", hides_names, {"domain": "example.com"}),
        ("*.dev.example.com", hides_names, {"domain": "dev.example.com"}),
    ):
        record = {"name": name, "type": "A", "value": "10.0.0.9"}
        assert driver.fails(served(extra_records=[record])).one(check, **fields)
    alias = {"name": "wiki.example.com", "type": "CNAME", "value": "api.okd.example.com."}
    assert driver.fails(served(extra_records=[alias])).one(hides_records, hidden=["wiki.example.com TXT"])


@pytest.mark.parametrize("daemon", ["dnsmasq"])
def test_force_hides_an_upstream_pointer_that_an_earlier_run_copied(served, before, driver):
    driver.provision(served(extra_records=[{"name": "registry", "type": "A", "value": "10.0.0.50"}]))
    description = served()
    description["nodes"][0]["ip"] = "10.0.0.50"
    driver.provision(description, force=True)
    assert answers(["50.0.0.10.in-addr.arpa PTR"]).popitem()[1] == ["master0.okd.example.com."]


@pytest.mark.parametrize("daemon", DAEMONS)
def test_our_own_records_are_not_taken_for_upstream_ones_after_the_state_is_lost(served, before, services, driver):
    description = served(extra_records=[{"name": "*.lab2.example.com", "type": "A", "value": "10.0.0.9"}])
    driver.provision(description)
    services.sh("rm -r /etc/day0/state")
    assert "file" not in {change["kind"] for change in driver.provision(description).changes}


@pytest.mark.parametrize("daemon", DAEMONS)
def test_a_new_name_in_the_parent_domain_is_served(served, before, driver):
    driver.provision(served(extra_records=[{"name": "registry.example.com", "type": "A", "value": "10.0.0.60"}]))
    assert answers(["registry.example.com A"]).popitem()[1] == ["10.0.0.60"]
    assert answers(QUESTIONS) == before


@pytest.mark.parametrize("daemon", DAEMONS)
def test_upstream_names_under_the_clusters_domain_are_not_hidden(served, before, company, driver):
    nsupdate(company, "add bastion.okd.example.com 60 A 10.0.0.51")
    try:
        assert driver.fails(served()).one(dns_checks.HIDES_UPSTREAM_NAMES, domain="okd.example.com")
        driver.provision(served(), force=True)
        assert driver.provision(served()).changes == []
    finally:
        nsupdate(company, "delete bastion.okd.example.com A")


@pytest.mark.parametrize("daemon", DAEMONS)
def test_an_upstream_that_is_down_is_not_taken_for_empty(served, before, services, company, driver):
    vcenter = [{"name": "vcenter.example.com", "type": "A", "value": "10.0.0.9"}]
    driver.provision(served())
    company.run("systemctl", "stop", "named")
    services.run("pkill", "-HUP", "dnsmasq", check=False)  # which empties its cache
    try:
        assert driver.fails(served(extra_records=vcenter)).one(host_dns.UPSTREAM_DOWN, forwarders=[COMPANY])
        assert driver.provision(served(workers=2)).one(host_dns.UPSTREAM_LOOKUP_FAILED, status="warn")
    finally:
        company.sh("systemctl reset-failed; systemctl start named")
    wait_for("the upstream answers", lambda: answers(QUESTIONS) == before)


@pytest.mark.parametrize("daemon", DAEMONS)
def test_unmanaged_forwarders_are_kept(served, before, driver):
    assert driver.provision(served({"forwarders": "10.0.0.1"})).one(
        host_dns.FORWARDERS_NOT_USED, forwarders=["10.0.0.1"], status="warn"
    )
    assert answers(QUESTIONS) == before


@pytest.mark.parametrize("daemon", DAEMONS)
def test_forwarders_of_other_cluster_are_kept(served, driver):
    driver.provision(served({"forwarders": COMPANY}))
    assert driver.fails(served({"forwarders": "10.0.0.1"}, second=True)).one(
        host_dns.CHANGES_SHARED_FORWARDERS, clusters=["okd.example.com"]
    )
    driver.provision(served({"forwarders": COMPANY}, second=True))


@pytest.mark.parametrize("daemon", ["dnsmasq"])
@pytest.mark.parametrize("section", ["dns", "dhcp"])
def test_a_restart_that_loses_an_answer_is_undone(served, before, services, driver, monkeypatch, section):
    """No checker can see this: the service drops the company's domain for as long as it has a cluster."""
    monkeypatch.setattr(dns_daemon, "SETTLING_SECONDS", 0.5)
    hook = "ls /etc/dnsmasq.d/day0-* && echo local=/example.com/ >/etc/dnsmasq.d/x.conf || rm -f /etc/dnsmasq.d/x.conf"
    description = cluster(**{section: {"provider": "dnsmasq", "host": "services"}})
    with services.administered(
        {"/etc/systemd/system/dnsmasq.service.d/x.conf": f"[Service]\nExecStartPre=sh -c '{hook}'"}
    ):
        services.run("systemctl", "daemon-reload")
        run = driver.attempt("provision", description)
    services.run("systemctl", "daemon-reload")
    assert "example.com A" in run.one(host_dns.ANSWERS_LOST)["fields"]["records"]
    assert run.one(on_host.ROLLED_BACK)
    assert (run.changes, answers(QUESTIONS)) == ([], before)


@pytest.mark.parametrize(
    ("daemon", "folder"), [("dnsmasq", "/etc/dnsmasq.d"), ("bind", "/etc/bind"), ("bind", "/etc/day0")]
)
def test_a_read_only_folder_is_found_before_any_write(served, services, driver, folder):
    services.run("mkdir", "-p", folder)
    services.run("mount", "--bind", "-o", "ro", folder, folder)
    try:
        for check in (True, False):
            assert f"{folder} is read-only" in driver.refused(served(), check=check)
    finally:
        services.run("umount", folder)


def test_an_update_policy_that_covers_only_some_names_is_found_before_any_write(company, driver):
    def serial():
        return company.dig(COMPANY, "example.com", "SOA")

    path, driver.credentials = "/etc/bind/named.conf.local", {"rfc2136": name_servers.TSIG}
    description, config = cluster(dns={"provider": "rfc2136", "address": COMPANY}), company.run("cat", path).stdout
    policy = "update-policy { deny lab name api.okd.example.com. A; grant lab zonesub ANY; };"
    with company.administered({path: config.replace("allow-update { key lab; };", policy)}):
        company.run("rndc", "reconfig")
        untouched = serial()
        for check in (True, False):
            assert "api.okd.example.com A" in driver.refused(description, check=check)
    company.run("rndc", "reconfig")
    assert driver.provision(description, check=True).changes
    assert serial() == untouched


@pytest.fixture(params=[routers.PfSense, routers.OpnSense], ids=lambda double: double.__name__)
def router(request, services, driver):
    """Yield a router's test double, whose active settings a test can have a real Unbound serve."""
    double = request.param().start()
    driver.credentials = double.credentials
    double.add_host("printer.example.org", "10.0.0.77")
    double.apply()
    yield double
    double.close()
    services.sh("systemctl stop unbound; : >/etc/unbound/unbound.conf")


def real_unbound_accepts(services, router):
    services.write("/tmp/unbound.conf", "server:\n" + router.unbound())
    return services.run("unbound-checkconf", "/tmp/unbound.conf", check=False).returncode == 0


@pytest.mark.parametrize("unmanaged", ["alias", "wildcard"])
def test_no_name_may_lie_below_a_wildcard_on_a_router(router, services, driver, unmanaged):
    if unmanaged == "alias":
        router.add_alias("console.apps.okd.example.com", "printer.example.org")
    else:
        router.add_wildcard("example.com", "10.0.0.78")
    router.apply()
    assert driver.fails(cluster(dns=router.section)).one(router_checks.NAME_BELOW_WILDCARD)
    assert (real_unbound_accepts(services, router), router.is_running("unbound")) == (True, True)
    router.add_wildcard("apps.okd.example.com", "10.0.0.2")
    router.add_host("api.okd.example.com", "10.0.0.2")
    router.apply()
    assert (real_unbound_accepts(services, router), router.is_running("unbound")) == (False, False)


@pytest.mark.parametrize("router", [routers.PfSense], indirect=True)
def test_pfsenses_custom_options_and_registered_mappings_are_checked_too(router, driver):
    router.stored["options"] = 'server:\r\n local-data: "old.apps.okd.example.com. A 10.0.0.9"\r\n'
    assert driver.fails(cluster(dns=router.section)).one(
        router_checks.NAME_BELOW_WILDCARD, subjects="old.apps.okd.example.com"
    )
    router.stored["options"], router.registers_mappings = "", True
    router.add_wildcard("example.com", "10.0.0.78")
    assert driver.fails(cluster(dhcp=router.section)).one(
        router_checks.NAME_BELOW_WILDCARD, subjects="master0.okd.example.com"
    )


@pytest.mark.parametrize("section", ["dns", "dhcp"])
def test_a_change_that_stops_a_routers_daemon_is_undone(router, driver, monkeypatch, section):
    def rows():
        return [sorted(map(str, part.values() if isinstance(part, dict) else part)) for part in router.stored.values()]

    monkeypatch.setattr(router_provider, "SETTLING_SECONDS", 0.5)
    description = cluster(workers=2, **{section: router.section})
    driver.provision(description)
    before, router.chokes_on = rows(), "10.0.0.40"
    description["nodes"][0]["ip"] = "10.0.0.40"
    run = driver.attempt("provision", description | {"nodes": description["nodes"][:-1]})
    assert run.one(router_checks.CHANGE_STOPPED_DAEMON)
    assert not run.find(router_checks.UNDO_DID_NOT_HELP)
    assert (rows(), run.changes) == (before, [])
    router.chokes_on = "10.0.0.10"
    assert driver.fails(cluster(workers=2, **{section: router.section})).one(router_checks.DAEMON_NOT_RUNNING)


def test_a_router_keeps_upstream_answers_and_is_asked_after_the_change(router, services, driver, monkeypatch):
    monkeypatch.setattr(router_provider, "SETTLING_SECONDS", 0.5)
    router.after_apply = lambda: run_unbound(services, router, COMPANY)
    router.apply()
    before = answers(COMPANY_QUESTIONS)
    assert all(before.values())
    apex = {"name": "example.com", "type": "A", "value": "192.0.2.80"}
    assert driver.fails(cluster(dns=router.section, extra_records=[apex])).one(
        router_checks.OVERRIDE_HIDES_PARENT_DOMAIN
    )
    for name, check, fields in (
        ("vcenter", dns_checks.HIDES_UPSTREAM_RECORDS, {"hidden": ["10.0.0.50"]}),
        ("wiki", dns_checks.HIDES_UPSTREAM_RECORDS, {"hidden": ["wiki.example.com TXT"]}),
        ("*.dev", dns_checks.HIDES_UPSTREAM_NAMES, {"domain": "dev.example.com"}),
    ):
        record = {"name": f"{name}.example.com", "type": "A", "value": "10.0.0.9"}
        assert driver.fails(cluster(dns=router.section, extra_records=[record])).one(check, **fields)
    description = cluster(dns=router.section, extra_records=[apex | {"name": "registry.example.com"}])
    driver.provision(description)
    assert answers(COMPANY_QUESTIONS) == before
    assert driver.provision(description).changes == []

    router.after_apply = lambda: run_unbound(services, router, None if "worker1" in str(router.live) else COMPANY)
    run = driver.attempt("provision", cluster(workers=2, dns=router.section))
    assert run.one(router_checks.CHANGE_LOST_ANSWERS, records=["example.com SOA"])
    assert not run.find(router_checks.UNDO_DID_NOT_HELP)
    assert answers(COMPANY_QUESTIONS) == before
