"""Name servers that others already rely on. The contract has the invariant; here is what must be refused."""

import pytest

from doubles import routers
from integration.contract.benches.routers import run_unbound
from lab import hosts
from lab.shell import wait_for
from support import name_servers, sites
from support.clusters import cluster
from support.name_servers import nsupdate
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


@pytest.fixture
def served(daemon, services, driver):
    def description(dns=None, **keys):
        return cluster(dns={"provider": daemon, "host": "services", **(dns or {})}, **keys)

    yield description
    for second in (False, True):
        driver.teardown(description(second=second), force=True)


@pytest.fixture
def before(daemon, services, served, driver):
    """The site's resolver runs. Yields its answers."""
    with sites.resolver(services, daemon):
        found = answers(QUESTIONS)
        assert all(found.values())
        yield found
        driver.teardown(served(), force=True)


@pytest.mark.parametrize("daemon", DAEMONS)
def test_upstream_pointers_in_the_machine_network_stay(served, before, driver):
    registry = {"name": "registry", "type": "A", "value": "10.0.0.50"}  # vCenter's address
    description = served(extra_records=[registry])
    assert "services.example.com" in str(driver.provision(description).findings("warn"))
    assert answers(QUESTIONS) == before
    assert answers(["10.0.0.10.in-addr.arpa PTR"]).popitem()[1] == ["master0.okd.example.com."]
    assert driver.provision(description).changes == []
    description["nodes"][0]["ip"] = "10.0.0.50"
    assert "already answers with vcenter.example.com" in driver.refused(description)


@pytest.mark.parametrize("daemon", DAEMONS)
def test_a_server_of_our_own_hides_no_upstream_pointer_either(served, driver):
    driver.provision(served({"forwarders": COMPANY}))
    assert answers(["50.0.0.10.in-addr.arpa PTR"]).popitem()[1] == ["vcenter.example.com."]


@pytest.mark.parametrize("daemon", DAEMONS)
def test_a_record_at_the_parent_domain_hides_nothing_or_is_refused(daemon, served, before, driver):
    outcome = driver.attempt("provision", served(extra_records=AT_THE_APEX))
    assert ("would answer for all of this domain" in str(outcome.faults)) == (daemon == "bind") == (not outcome.writes)
    assert answers(QUESTIONS) == before


@pytest.mark.parametrize("daemon", DAEMONS)
@pytest.mark.parametrize(
    ("record", "said"),
    [
        ({"name": "example.com", "type": "A", "value": "10.0.0.9"}, "already answers with 192.0.2.80"),
        ({"name": "vcenter.example.com", "type": "A", "value": "10.0.0.9"}, "already answers with 10.0.0.50"),
        ({"name": "*.example.com", "type": "A", "value": "10.0.0.9"}, "hide the names under example.com"),
        ({"name": "*.dev.example.com", "type": "A", "value": "10.0.0.9"}, "hide the names under dev.example.com"),
        ({"name": "wiki.example.com", "type": "CNAME", "value": "api.okd.example.com."}, "a record of type TXT"),
    ],
    ids=["apex", "name", "wildcard", "their wildcard", "alias"],
)
def test_a_record_that_would_displace_an_upstream_one_is_refused(served, before, driver, record, said):
    assert said in driver.refused(served(extra_records=[record]))


@pytest.mark.parametrize("daemon", DAEMONS)
def test_a_new_name_in_the_parent_domain_is_served(served, before, driver):
    driver.provision(served(extra_records=[{"name": "registry.example.com", "type": "A", "value": "10.0.0.60"}]))
    assert answers(["registry.example.com A"]).popitem()[1] == ["10.0.0.60"]
    assert answers(QUESTIONS) == before


@pytest.mark.parametrize("daemon", DAEMONS)
def test_upstream_names_under_the_clusters_domain_are_not_hidden(served, before, company, driver):
    nsupdate(company, "add bastion.okd.example.com 60 A 10.0.0.51")
    try:
        assert "hide the names under okd.example.com" in driver.refused(served())
        driver.provision(served(), force=True)
        assert driver.provision(served()).changes == []
    finally:
        nsupdate(company, "delete bastion.okd.example.com A")


@pytest.mark.parametrize("daemon", DAEMONS)
def test_an_upstream_that_is_down_is_not_taken_for_empty(served, before, services, company, driver):
    driver.pace = driver.pace._replace(longest_wait=0.4)
    vcenter = [{"name": "vcenter.example.com", "type": "A", "value": "10.0.0.9"}]
    driver.provision(served())
    company.run("systemctl", "stop", "named")
    services.run("pkill", "-HUP", "dnsmasq", check=False)  # which empties its cache
    try:
        assert f"{COMPANY}, does not answer" in driver.refused(served(extra_records=vcenter))
        assert "could not look these up" in str(driver.provision(served(workers=2)).findings("warn"))
    finally:
        company.sh("systemctl reset-failed; systemctl start named")
    wait_for("the site's answers", lambda: answers(QUESTIONS) == before)


@pytest.mark.parametrize("daemon", DAEMONS)
def test_our_forwarders_do_not_replace_the_sites(served, before, driver):
    assert "10.0.0.1 is not used" in str(driver.provision(served({"forwarders": "10.0.0.1"})).findings("warn"))
    assert answers(QUESTIONS) == before


@pytest.mark.parametrize("daemon", DAEMONS)
def test_nor_another_clusters(served, driver):
    driver.provision(served({"forwarders": COMPANY}))
    assert "it also serves okd.example.com" in driver.refused(served({"forwarders": "10.0.0.1"}, second=True))
    driver.provision(served({"forwarders": COMPANY}, second=True))


@pytest.mark.parametrize("daemon", ["dnsmasq"])
@pytest.mark.parametrize("section", ["dns", "dhcp"])
def test_a_restart_that_loses_an_answer_is_undone(served, before, services, driver, section):
    """Nothing in the files shows it: the service drops the company's domain while it has a cluster."""
    hook = "ls /etc/dnsmasq.d/day0-* && echo local=/example.com/ >/etc/dnsmasq.d/x.conf || rm -f /etc/dnsmasq.d/x.conf"
    description = cluster(**{section: {"provider": "dnsmasq", "host": "services"}})
    with services.administered(
        {"/etc/systemd/system/dnsmasq.service.d/x.conf": f"[Service]\nExecStartPre=sh -c '{hook}'"}
    ):
        services.run("systemctl", "daemon-reload")
        outcome = driver.attempt("provision", description)
    services.run("systemctl", "daemon-reload")
    assert "no longer answered example.com A" in str(outcome.faults)
    assert "the old files are back" in str(outcome.faults)
    assert (outcome.changes, answers(QUESTIONS)) == ([], before)


@pytest.mark.parametrize(
    ("daemon", "folder"), [("dnsmasq", "/etc/dnsmasq.d"), ("bind", "/etc/bind"), ("bind", "/var/lib")]
)
def test_a_read_only_folder_is_found_before_any_write(served, services, driver, folder):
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
            assert "does not let this key update api.okd.example.com A (" in driver.refused(description, check=check)
    company.run("rndc", "reconfig")
    assert driver.provision(description, check=True).changes
    assert serial() == untouched


@pytest.fixture(params=[routers.PfSense, routers.OpnSense], ids=lambda double: double.__name__)
def router(request, services, driver):
    """Real Unbound serves what is in force, and forwards the rest to the company's server."""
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


@pytest.mark.parametrize("theirs", ["alias", "wildcard"])
def test_no_name_may_lie_below_a_wildcard_on_a_router(router, services, driver, theirs):
    if theirs == "alias":
        router.add_alias("console.apps.okd.example.com", "printer.example.org")
    else:
        router.add_wildcard("example.com", "10.0.0.78")
    router.apply()
    assert "stops Unbound from starting" in driver.refused(cluster(dns=router.section))
    assert (real_unbound_accepts(services, router), router.is_running("unbound")) == (True, True)
    router.add_wildcard("apps.okd.example.com", "10.0.0.2")
    router.add_host("api.okd.example.com", "10.0.0.2")
    router.apply()
    assert (real_unbound_accepts(services, router), router.is_running("unbound")) == (False, False)


@pytest.mark.parametrize("router", [routers.PfSense], indirect=True)
def test_pfsenses_custom_options_and_registered_mappings_count_too(router, driver):
    router.stored["options"] = 'server:\r\n local-data: "old.apps.okd.example.com. A 10.0.0.9"\r\n'
    assert "old.apps.okd.example.com: an override under a wildcard" in driver.refused(cluster(dns=router.section))
    router.stored["options"], router.registers_mappings = "", True
    router.add_wildcard("example.com", "10.0.0.78")
    assert "master0.okd.example.com, " in driver.refused(cluster(dhcp=router.section))


@pytest.mark.parametrize("section", ["dns", "dhcp"])
def test_a_change_that_stops_a_routers_daemon_is_undone(router, driver, section):
    def rows():
        return [sorted(map(str, part.values() if isinstance(part, dict) else part)) for part in router.stored.values()]

    driver.pace = driver.pace._replace(hurried=True)
    description = cluster(workers=2, **{section: router.section})
    driver.provision(description)
    before, router.chokes_on = rows(), "10.0.0.40"
    description["nodes"][0]["ip"] = "10.0.0.40"
    outcome = driver.attempt("provision", description | {"nodes": description["nodes"][:-1]})
    assert "was not running; the change is undone, and it works again" in str(outcome.faults)
    assert (rows(), outcome.changes) == (before, [])
    router.chokes_on = "10.0.0.10"
    assert "is not running" in driver.refused(cluster(workers=2, **{section: router.section}))


def test_a_router_keeps_upstream_answers_and_is_asked_after_the_change(router, services, driver):
    driver.pace = driver.pace._replace(hurried=True)
    router.after_apply = lambda: run_unbound(services, router, COMPANY)
    router.apply()
    before = answers(COMPANY_QUESTIONS)
    assert all(before.values())
    apex = {"name": "example.com", "type": "A", "value": "192.0.2.80"}
    assert "hide its other records" in driver.refused(cluster(dns=router.section, extra_records=[apex]))
    for name, hidden in (
        ("vcenter", "vcenter.example.com A"),
        ("wiki", "wiki.example.com TXT"),
        ("*.dev", "the names"),
    ):
        record = {"name": f"{name}.example.com", "type": "A", "value": "10.0.0.9"}
        assert f"would hide {hidden}" in driver.refused(cluster(dns=router.section, extra_records=[record]))
    description = cluster(dns=router.section, extra_records=[apex | {"name": "registry.example.com"}])
    driver.provision(description)
    assert answers(COMPANY_QUESTIONS) == before
    assert driver.provision(description).changes == []

    router.after_apply = lambda: run_unbound(services, router, None if "worker1" in str(router.live) else COMPANY)
    outcome = driver.attempt("provision", cluster(workers=2, dns=router.section))
    assert "no longer answered example.com SOA; the change is undone, and it works again" in str(outcome.faults)
    assert answers(COMPANY_QUESTIONS) == before
