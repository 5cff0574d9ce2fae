"""Other people's BIND and PowerDNS as companies run them: with secondaries, delegations and access lists."""

import time

import pytest
from ansible_collections.day0.network.plugins.module_utils._core.checks import dns, dns_updates

from lab import hosts
from lab.shell import wait_for
from support import name_servers, sites
from support.clusters import cluster
from support.dns_requests import requested_records, requests_folder
from support.driver import Driver
from support.name_servers import configure_bind, powerdns_zone

pytestmark = pytest.mark.dns

BIND, POWERDNS = "10.0.0.2", "10.0.0.3"
SECTIONS = {
    "bind": {"provider": "rfc2136", "address": BIND},
    "powerdns": {"provider": "powerdns", "url": f"http://{POWERDNS}:8081", "validate_certs": False},
    "powerdns by update": {"provider": "rfc2136", "address": POWERDNS},
}
FORWARD, REVERSE = "example.com", "0.0.10.in-addr.arpa"
API, MASTER, PTR_NAME = "api.okd.example.com", "master0.okd.example.com", f"10.{REVERSE}"
UPDATES = "allow-update { key lab; };"


def look_up(server, name, kind):
    (values,) = sites.answers([f"{name} {kind}"], server).values()
    return values


def serial(server, zone):
    soa = look_up(server, zone, "SOA")
    return int(soa[0].split()[2]) if soa else None


class Bind:
    def __init__(self, host):
        self.host, self.ip = host, host.ip

    def serve(self, zones, options="recursion no;", statements=None):
        """Restart with these zones. Each has its records, or None if `statements` describe it in full."""
        configured = {}
        for zone, records in zones.items():
            lines = records and [f"{name}. {record_type} {value}" for name, record_type, value in records]
            configured[zone] = ((statements or {}).get(zone, UPDATES), lines)
        configure_bind(self.host, configured, options)


class PowerDns:
    def __init__(self, host):
        self.host, self.ip, self.zones = host, host.ip, ()

    def serve(self, zones, **settings):
        for zone in self.zones:
            name_servers.remove_powerdns_zone(self.host, zone)
        self.zones = list(zones)
        for zone, records in zones.items():
            powerdns_zone(self.host, zone, records, **settings)


@pytest.fixture(scope="module")
def servers(lab):
    first, second = hosts.start(["services", "services2"])
    first.install("bind9")
    uncached = dict.fromkeys(("cache-ttl", "query-cache-ttl", "negquery-cache-ttl", "zone-cache-refresh-interval"), 0)
    name_servers.run_powerdns(second, (), dnsupdate="yes", **{"allow-dnsupdate-from": "10.0.0.0/24"}, **uncached)
    key = {"name": "lab", "algorithm": "hmac-sha256", "key": name_servers.SECRET}
    name_servers.powerdns(second, "POST", "tsigkeys", key)
    yield Bind(first), PowerDns(second)
    hosts.stop_all()


@pytest.fixture
def bind(servers):
    return servers[0]


@pytest.fixture
def powerdns(servers):
    return servers[1]


@pytest.fixture
def our_server(provider, bind, powerdns):
    """Return the server that the provider writes to."""
    return bind if provider == "bind" else powerdns


@pytest.fixture
def other_server(our_server, bind, powerdns):
    """Return the server that the provider does not write to."""
    return powerdns if our_server is bind else bind


@pytest.fixture
def driver(tmp_path):
    return Driver(tmp_path, {"rfc2136": name_servers.TSIG, "powerdns": {"api_key": name_servers.API_KEY}})


def described(provider, resolver=BIND, **keys):
    return cluster(dns=SECTIONS[provider], networks={"nameservers": resolver}, **keys)


def check_provision_and_teardown(driver, description, server, ptr_name=PTR_NAME):
    """Check that the records are published, that a second run writes nothing, and that a teardown removes them."""

    def answers():
        return [
            look_up(server, API, "A"),
            look_up(server, "x.apps.okd.example.com", "A"),
            look_up(server, ptr_name, "PTR"),
        ]

    before = answers()
    assert [code for code in driver.provision(description).codes("warn") if code.startswith("dns.")] == []
    assert answers() == [["10.0.0.2"], ["10.0.0.2"], [MASTER + "."]] != before
    assert driver.provision(description).writes == 0
    driver.teardown(description | {"nodes": None})
    assert answers() == before


@pytest.mark.parametrize(
    "settings",
    [{"soa_edit_api": ""}, {"soa_edit_api": "", "soa_edit": "INCEPTION-INCREMENT"}, {"soa_edit_api": "DEFAULT"}],
    ids=["made by pdnsutil", "with SOA-EDIT", "made by the API"],
)
def test_a_secondary_follows_powerdns(bind, powerdns, driver, settings):
    powerdns.serve({FORWARD: [], REVERSE: []}, kind="Master", **settings)
    secondary = f"type secondary; primaries {{ {POWERDNS}; }};"
    bind.serve({FORWARD: None, REVERSE: None}, statements=dict.fromkeys((FORWARD, REVERSE), secondary))

    def at_the_secondary():
        for zone in (FORWARD, REVERSE):
            bind.host.run("rndc", "refresh", zone)
        wait_for("the copies", lambda: all(serial(BIND, z) == serial(POWERDNS, z) for z in (FORWARD, REVERSE)), 20)
        return look_up(BIND, API, "A") + look_up(BIND, PTR_NAME, "PTR")

    assert at_the_secondary() == []
    timers = look_up(POWERDNS, FORWARD, "SOA")[0].split()[3:]
    driver.provision(described("powerdns"))
    assert at_the_secondary() == ["10.0.0.2", MASTER + "."]
    soa = look_up(POWERDNS, FORWARD, "SOA")
    driver.provision(described("powerdns"))
    assert (look_up(POWERDNS, FORWARD, "SOA"), soa[0].split()[3:]) == (soa, timers)
    driver.teardown(described("powerdns"))
    assert at_the_secondary() == []


@pytest.mark.parametrize("provider", SECTIONS)
def test_names_below_a_delegation_are_refused(provider, our_server, driver):
    for delegated in ("okd.example.com", "apps.okd.example.com"):
        our_server.serve({FORWARD: [(delegated, "NS", "ns.example.net.")], REVERSE: []})
        driver.fails(described(provider)).one(dns.ZONE_DELEGATED, subjects=delegated, servers=["ns.example.net"])
    our_server.serve({FORWARD: [("okd.example.com", "NS", "ns.example.net.")], REVERSE: []})
    driver.teardown(described(provider)).one(dns_updates.CLUSTER_ZONE_ELSEWHERE, subjects="okd.example.com")
    to_itself = [(delegated, "NS", "ns.example.org.") for delegated in ("kd.example.com", "apps.okd.example.com")]
    our_server.serve({FORWARD: to_itself, "apps.okd.example.com": [], REVERSE: []})
    check_provision_and_teardown(driver, described(provider), our_server.ip)


def test_records_that_a_delegation_hides_are_torn_down(powerdns, driver):
    def delegate(*servers):
        rrset = {"name": "okd.example.com.", "type": "NS", "changetype": "REPLACE", "ttl": 60}
        records = [{"content": server} for server in servers]
        name_servers.powerdns(powerdns.host, "PATCH", f"zones/{FORWARD}.", {"rrsets": [rrset | {"records": records}]})

    powerdns.serve({FORWARD: [], REVERSE: []})
    driver.provision(described("powerdns"))
    delegate("ns.example.net.")
    driver.teardown(described("powerdns"))
    delegate()
    assert look_up(POWERDNS, API, "A") == look_up(POWERDNS, "_day0.okd.example.com", "TXT") == []


def test_a_record_that_a_delegation_hides_from_queries_is_named_at_teardown(bind, driver):
    bind.serve({FORWARD: [], REVERSE: []})
    driver.provision(described("bind"))
    name_servers.nsupdate(bind.host, "add apps.okd.example.com 60 NS ns.example.net.")
    driver.teardown(described("bind")).one(dns_updates.OLD_RECORD_HIDDEN, name="*.apps.okd.example.com")
    assert look_up(BIND, API, "A") == []


def classless(label):
    """Return the zone for part of the network, and the records that hand that part on."""
    zone = f"{label}.{REVERSE}"
    aliases = [(f"{number}.{REVERSE}", "CNAME", f"{number}.{zone}.") for number in (2, 10, 11, 12, 20)]
    return zone, [(zone, "NS", "ns.example.org."), *aliases]


@pytest.mark.parametrize(
    ("provider", "label"), [("bind", "0/26"), ("powerdns", "0-63"), ("powerdns by update", "0/26")]
)
def test_a_ptr_record_goes_to_the_target_of_its_alias(provider, label, our_server, driver):
    zone, aliases = classless(label)
    our_server.serve({FORWARD: [], REVERSE: aliases})
    preview = driver.provision(described(provider), check=True)
    assert "`dns.reverse: false`" in preview.one(dns.OPTIONAL_ZONE_DELEGATED, subjects=zone)["fix"]
    assert PTR_NAME in requested_records(driver)
    our_server.serve({FORWARD: [], REVERSE: aliases, zone: []})
    check_provision_and_teardown(driver, described(provider), our_server.ip, f"10.{zone}")
    assert look_up(our_server.ip, PTR_NAME, "CNAME") == [f"10.{zone}."]


@pytest.mark.parametrize(("provider", "label"), [("bind", "0-63"), ("powerdns", "0/26")])
def test_an_alias_on_another_server_is_found_through_the_nodes_resolver(
    provider, label, our_server, other_server, driver
):
    zone, aliases = classless(label)
    description = described(provider, other_server.ip)
    our_server.serve({FORWARD: [], zone: []})
    other_server.serve({REVERSE: []})
    driver.provision(description, check=True).one(dns.OPTIONAL_ZONE_MISSING, subjects=REVERSE)
    other_server.serve({REVERSE: classless("64-127")[1]})
    driver.provision(description, check=True).one(dns.OPTIONAL_ALIAS_ZONE_MISSING, subjects=f"64-127.{REVERSE}")

    other_server.serve({REVERSE: aliases})
    driver.provision(description)
    assert look_up(our_server.ip, f"10.{zone}", "PTR") == [MASTER + "."]
    assert driver.provision(description).writes == 0
    other_server.serve({"example.net": []})
    assert driver.provision(description).writes == 0  # while nobody tells of the aliases
    driver.teardown(description | {"nodes": None})
    assert look_up(our_server.ip, f"10.{zone}", "PTR") == look_up(our_server.ip, f"2.{zone}", "PTR") == []


def test_verify_follows_the_aliases_and_names_the_target_that_is_missing(bind, powerdns, driver):
    zone, aliases = classless("0/26")
    powerdns.serve({FORWARD: [], zone: []})
    bind.serve({REVERSE: aliases}, f"forward only; forwarders {{ {POWERDNS}; }}; max-ncache-ttl 0;")
    errors = driver.verify(described("powerdns")).find("dns.reverse", status="fail")
    assert [error for error in errors if f"10.{zone} PTR {MASTER}" in error["fix"]]
    driver.provision(described("powerdns"))
    assert [finding["status"] for finding in driver.verify(described("powerdns")).find("dns.reverse")] == ["pass"]


@pytest.mark.parametrize("hidden", [FORWARD, REVERSE, "the whole server"])
def test_a_primary_that_refuses_queries_is_named_and_fails_a_teardown(bind, driver, hidden):
    def allow(who):
        config = bind.host.root / "etc/bind/named.conf"
        config.write_text(original.replace("key lab; /**/", who))
        bind.host.run("rndc", "reconfig")

    by_key = "allow-query { key lab; /**/ };"
    options = by_key if hidden == "the whole server" else ""
    bind.serve({FORWARD: [], REVERSE: []}, f"recursion no; {options}", {hidden: UPDATES + by_key})
    original = (bind.host.root / "etc/bind/named.conf").read_text()
    driver.provision(described("bind"))
    allow("localhost;")
    for command in ("teardown", "provision"):
        error = driver.fails(described("bind"), command).one(status="fail")
        assert error["id"] == dns_updates.ZONE_QUERIES_REFUSED.id
        assert "allow-query { key NAME; ... }" in error["fix"]
    allow("any;")
    assert look_up(BIND, API, "A") + look_up(BIND, PTR_NAME, "PTR") == ["10.0.0.2", MASTER + "."]
    driver.teardown(described("bind"))
    assert look_up(BIND, API, "A") + look_up(BIND, PTR_NAME, "PTR") == []


@pytest.mark.parametrize("provider", ["bind", "powerdns by update"])
def test_a_server_that_refuses_because_it_lacks_the_zone_has_nothing_to_tear_down(provider, our_server, driver):
    our_server.serve({"example.net": []})
    driver.fails(described(provider)).one(dns.ZONE_MISSING, subjects="okd.example.com")
    assert driver.teardown(described(provider)).writes == 0


def test_a_secondary_is_refused_and_its_primary_is_named(bind, powerdns, driver):
    soa = "primary.example.org. admin.example.org. 1 600 600 6000 60"
    powerdns.serve({zone: [(zone, "SOA", soa)] for zone in (FORWARD, REVERSE)}, kind="Master")
    secondary = f"type secondary; primaries {{ {POWERDNS}; }};"
    bind.serve({FORWARD: None, REVERSE: None}, statements=dict.fromkeys((FORWARD, REVERSE), secondary))
    wait_for("the copies", lambda: serial(BIND, FORWARD) and serial(BIND, REVERSE))
    time.sleep(1)  # in its first second, a copy has as long to live as the original
    error = driver.fails(described("bind")).one(status="fail")
    assert (error["id"], error["fields"]) == (dns_updates.ZONE_IS_A_COPY.id, {"primary": "primary.example.org"})


def test_a_zone_that_takes_no_updates_is_named(bind, driver):
    bind.serve({FORWARD: [], REVERSE: []}, statements={FORWARD: ""})
    error = driver.fails(described("bind")).one(dns_updates.KEY_MAY_NOT_UPDATE_ZONE, subjects=FORWARD)
    assert error["fields"]["status"] == "REFUSED"


def test_narrow_grants_are_enough(bind, driver):
    grants = {FORWARD: "subdomain okd.example.com. ANY", REVERSE: "zonesub PTR"}
    policies = {zone: f"update-policy {{ grant lab {grant}; }};" for zone, grant in grants.items()}
    bind.serve({FORWARD: [], REVERSE: []}, statements=policies)
    check_provision_and_teardown(driver, described("bind"), BIND)
    assert "does not let this key" in driver.refused(described("bind", name="other"))


@pytest.mark.parametrize("provider", ["bind", "powerdns by update"])
@pytest.mark.parametrize(
    "wildcard",
    [("A", "192.0.2.80"), ("TXT", '"v=spf1 -all"'), ("CNAME", "www.example.net.")],
    ids=lambda record: record[0],
)
def test_a_wildcard_in_the_parent_zone_is_not_in_the_way(provider, our_server, driver, wildcard):
    our_server.serve({FORWARD: [("*.example.com", *wildcard)], REVERSE: []})
    before = serial(our_server.ip, FORWARD)
    check_provision_and_teardown(driver, described(provider), our_server.ip)
    assert serial(our_server.ip, FORWARD) > before


@pytest.mark.parametrize("is_signed", [False, True], ids=["unsigned", "signed"])
def test_records_are_published_on_knot(lab, driver, is_signed):
    description = cluster(dns={"provider": "rfc2136", "address": name_servers.KNOT})
    with name_servers.knot((FORWARD, REVERSE), is_signed):
        check_provision_and_teardown(driver, description, name_servers.KNOT)
        elsewhere = description | {"base_domain": "example.net"}
        driver.fails(elsewhere).one(dns.ZONE_MISSING, subjects="okd.example.net")
        assert driver.teardown(elsewhere).writes == 0


@pytest.mark.parametrize("provider", ["bind", "powerdns"])
def test_ptr_records_without_a_zone_are_requested_until_it_exists(provider, our_server, driver):
    our_server.serve({FORWARD: []})
    driver.provision(described(provider)).one("dns.external")
    assert look_up(our_server.ip, API, "A") == ["10.0.0.2"]
    assert requested_records(driver)[PTR_NAME] == MASTER
    assert driver.provision(described(provider)).writes == 0
    driver.teardown(described(provider))
    assert look_up(our_server.ip, API, "A") == []
    our_server.serve({FORWARD: [], REVERSE: []})
    check_provision_and_teardown(driver, described(provider), our_server.ip)
    assert requested_records(driver) == {}


def test_records_that_an_update_policy_refuses_are_requested_until_verification_finds_them(bind, driver):
    wildcard = "*.apps.okd.example.com"
    policy = "update-policy { deny lab subdomain apps.okd.example.com ANY; grant lab zonesub ANY; };"
    bind.serve({FORWARD: [], REVERSE: []}, statements={FORWARD: policy, REVERSE: ""})
    description = described("bind")
    driver.provision(description)
    assert look_up(BIND, API, "A") == ["10.0.0.2"]
    assert driver.provision(description).writes == 0

    missing = driver.verify(description).one("dns.requested")
    assert {wildcard, PTR_NAME} <= set(missing["subjects"])
    assert {wildcard, PTR_NAME} <= requested_records(driver).keys()
    assert API not in requested_records(driver)
    assert f"{PTR_NAME} PTR {MASTER}" in (requests_folder(driver) / "outstanding/dns.csv").read_text()
    driver.teardown(description)
    assert look_up(BIND, API, "A") == []
