"""Other people's BIND and PowerDNS as companies run them: with secondaries, delegations and access lists."""

import time

import pytest

from lab import hosts
from lab.shell import wait_for
from support import name_servers, sites
from support.clusters import cluster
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
API, MASTER, POINTER = "api.okd.example.com", "master0.okd.example.com", f"10.{REVERSE}"
UPDATES = "allow-update { key lab; };"


def ask(server, name, kind):
    (values,) = sites.answers([f"{name} {kind}"], server).values()
    return values


def serial(server, zone):
    return int(soa[0].split()[2]) if (soa := ask(server, zone, "SOA")) else None


class Bind:
    def __init__(self, host):
        self.host, self.ip = host, host.ip

    def serve(self, zones, options="recursion no;", statements=None):
        """Records by zone, or None for a zone that `statements` describe in full."""
        described = {
            zone: ((statements or {}).get(zone, UPDATES), records and [f"{n}. {t} {v}" for n, t, v in records])
            for zone, records in zones.items()
        }
        configure_bind(self.host, described, options)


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
def ours(provider, bind, powerdns):
    """The server that the provider writes to."""
    return bind if provider == "bind" else powerdns


@pytest.fixture
def theirs(ours, bind, powerdns):
    return powerdns if ours is bind else bind


@pytest.fixture
def driver(tmp_path):
    return Driver(tmp_path, {"rfc2136": name_servers.TSIG, "powerdns": {"api_key": name_servers.API_KEY}})


def on(provider, resolver=BIND, **keys):
    return cluster(dns=SECTIONS[provider], networks={"nameservers": resolver}, **keys)


def lives_and_goes(driver, description, server, pointer=POINTER):
    def answers():
        return [ask(server, API, "A"), ask(server, "x.apps.okd.example.com", "A"), ask(server, pointer, "PTR")]

    before = answers()
    assert [warning for warning in driver.provision(description).findings("warn") if warning.startswith("dns.")] == []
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
        return ask(BIND, API, "A") + ask(BIND, POINTER, "PTR")

    assert at_the_secondary() == []
    timers = ask(POWERDNS, FORWARD, "SOA")[0].split()[3:]
    driver.provision(on("powerdns"))
    assert at_the_secondary() == ["10.0.0.2", MASTER + "."]
    soa = ask(POWERDNS, FORWARD, "SOA")
    driver.provision(on("powerdns"))
    assert (ask(POWERDNS, FORWARD, "SOA"), soa[0].split()[3:]) == (soa, timers)
    driver.teardown(on("powerdns"))
    assert at_the_secondary() == []


@pytest.mark.parametrize("provider", SECTIONS)
def test_names_below_a_delegation_are_refused(provider, ours, driver):
    for cut in ("okd.example.com", "apps.okd.example.com"):
        ours.serve({FORWARD: [(cut, "NS", "ns.example.net.")], REVERSE: []})
        assert f"dns.zone {cut}: it is delegated to ns.example.net" in driver.refused(on(provider))
    ours.serve({FORWARD: [("okd.example.com", "NS", "ns.example.net.")], REVERSE: []})
    assert "tear down there too" in str(driver.teardown(on(provider)).findings("warn"))
    to_itself = [(cut, "NS", "ns.example.org.") for cut in ("kd.example.com", "apps.okd.example.com")]
    ours.serve({FORWARD: to_itself, "apps.okd.example.com": [], REVERSE: []})
    lives_and_goes(driver, on(provider), ours.ip)


def test_records_that_a_delegation_hides_are_torn_down(powerdns, driver):
    def delegate(*servers):
        rrset = {"name": "okd.example.com.", "type": "NS", "changetype": "REPLACE", "ttl": 60}
        records = [{"content": server} for server in servers]
        name_servers.powerdns(powerdns.host, "PATCH", f"zones/{FORWARD}.", {"rrsets": [rrset | {"records": records}]})

    powerdns.serve({FORWARD: [], REVERSE: []})
    driver.provision(on("powerdns"))
    delegate("ns.example.net.")
    driver.teardown(on("powerdns"))
    delegate()
    assert ask(POWERDNS, API, "A") == ask(POWERDNS, "_day0.okd.example.com", "TXT") == []


def test_a_record_that_a_delegation_hides_from_queries_is_named_at_teardown(bind, driver):
    bind.serve({FORWARD: [], REVERSE: []})
    driver.provision(on("bind"))
    name_servers.nsupdate(bind.host, "add apps.okd.example.com 60 NS ns.example.net.")
    assert "does not answer for *.apps.okd.example.com; remove" in str(driver.teardown(on("bind")).findings("warn"))
    assert ask(BIND, API, "A") == []


def classless(label):
    """The zone for part of the network, and the records that hand that part on."""
    zone = f"{label}.{REVERSE}"
    aliases = [(f"{number}.{REVERSE}", "CNAME", f"{number}.{zone}.") for number in (2, 10, 11, 12, 20)]
    return zone, [(zone, "NS", "ns.example.org."), *aliases]


@pytest.mark.parametrize(
    ("provider", "label"), [("bind", "0/26"), ("powerdns", "0-63"), ("powerdns by update", "0/26")]
)
def test_a_pointer_goes_to_the_target_of_its_alias(provider, label, ours, driver):
    zone, aliases = classless(label)
    ours.serve({FORWARD: [], REVERSE: aliases})
    faults = driver.refused(on(provider))
    assert f"dns.zone {zone}: it is delegated to ns.example.org" in faults
    assert "`dns.reverse: false`" in faults
    ours.serve({FORWARD: [], REVERSE: aliases, zone: []})
    lives_and_goes(driver, on(provider), ours.ip, f"10.{zone}")
    assert ask(ours.ip, POINTER, "CNAME") == [f"10.{zone}."]


@pytest.mark.parametrize(("provider", "label"), [("bind", "0-63"), ("powerdns", "0/26")])
def test_an_alias_on_another_server_is_found_through_the_nodes_resolver(provider, label, ours, theirs, driver):
    zone, aliases = classless(label)
    description = on(provider, theirs.ip)
    ours.serve({FORWARD: [], zone: []})
    theirs.serve({REVERSE: []})
    assert f"create the zone {REVERSE}" in driver.refused(description)
    theirs.serve({REVERSE: classless("64-127")[1]})
    assert f"dns.zone 64-127.{REVERSE}: the usual PTR names are aliases into it" in driver.refused(description)

    theirs.serve({REVERSE: aliases})
    driver.provision(description)
    assert ask(ours.ip, f"10.{zone}", "PTR") == [MASTER + "."]
    assert driver.provision(description).writes == 0
    theirs.serve({"example.net": []})
    assert driver.provision(description).writes == 0  # while nobody tells of the aliases
    driver.teardown(description | {"nodes": None})
    assert ask(ours.ip, f"10.{zone}", "PTR") == ask(ours.ip, f"2.{zone}", "PTR") == []


def test_verify_follows_the_aliases_and_names_the_target_that_is_missing(bind, powerdns, driver):
    def about_pointers(status):
        return [line for line in driver.verify(on("powerdns")).findings(status) if line.startswith("dns.reverse")]

    zone, aliases = classless("0/26")
    powerdns.serve({FORWARD: [], zone: []})
    bind.serve({REVERSE: aliases}, f"forward only; forwarders {{ {POWERDNS}; }}; max-ncache-ttl 0;")
    assert f"publish exactly 10.{zone} PTR {MASTER}" in str(about_pointers("fail"))
    driver.provision(on("powerdns"))
    assert about_pointers("pass") == [f"dns.reverse {BIND}: every answer is right; "]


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
    driver.provision(on("bind"))
    allow("localhost;")
    for command in ("teardown", "provision"):
        faults = driver.refused(on("bind"), command)
        assert "the server has this zone, but refuses queries" in faults
        assert "allow-query { key NAME; ... }" in faults
        assert "create the zone" not in faults
    allow("any;")
    assert ask(BIND, API, "A") + ask(BIND, POINTER, "PTR") == ["10.0.0.2", MASTER + "."]
    driver.teardown(on("bind"))
    assert ask(BIND, API, "A") + ask(BIND, POINTER, "PTR") == []


@pytest.mark.parametrize("provider", ["bind", "powerdns by update"])
def test_a_server_that_refuses_because_it_lacks_the_zone_has_nothing_to_tear_down(provider, ours, driver):
    ours.serve({"example.net": []})
    assert "create the zone okd.example.com" in driver.refused(on(provider))
    assert driver.teardown(on(provider)).writes == 0


def test_a_secondary_sends_us_to_its_primary(bind, powerdns, driver):
    soa = "primary.example.org. admin.example.org. 1 600 600 6000 60"
    powerdns.serve({zone: [(zone, "SOA", soa)] for zone in (FORWARD, REVERSE)}, kind="Master")
    secondary = f"type secondary; primaries {{ {POWERDNS}; }};"
    bind.serve({FORWARD: None, REVERSE: None}, statements=dict.fromkeys((FORWARD, REVERSE), secondary))
    wait_for("the copies", lambda: serial(BIND, FORWARD) and serial(BIND, REVERSE))
    time.sleep(1)  # in its first second, a copy has as long to live as the original
    faults = driver.refused(on("bind"))
    assert "only a copy of the zone; set `dns.address` to the zone's primary (its SOA record names primary." in faults
    assert "allow-update" not in faults

    bind.serve({FORWARD: [], REVERSE: []}, statements={FORWARD: ""})
    assert "does not let this key update the zone (REFUSED); allow the key" in driver.refused(on("bind"))


def test_narrow_grants_are_enough(bind, driver):
    grants = {FORWARD: "subdomain okd.example.com. ANY", REVERSE: "zonesub PTR"}
    policies = {zone: f"update-policy {{ grant lab {grant}; }};" for zone, grant in grants.items()}
    bind.serve({FORWARD: [], REVERSE: []}, statements=policies)
    lives_and_goes(driver, on("bind"), BIND)
    assert "does not let this key" in driver.refused(on("bind", name="other"))


@pytest.mark.parametrize("provider", ["bind", "powerdns by update"])
@pytest.mark.parametrize(
    "wildcard",
    [("A", "192.0.2.80"), ("TXT", '"v=spf1 -all"'), ("CNAME", "www.example.net.")],
    ids=lambda record: record[0],
)
def test_a_wildcard_in_the_parent_zone_is_not_in_the_way(provider, ours, driver, wildcard):
    ours.serve({FORWARD: [("*.example.com", *wildcard)], REVERSE: []})
    before = serial(ours.ip, FORWARD)
    lives_and_goes(driver, on(provider), ours.ip)
    assert serial(ours.ip, FORWARD) > before


@pytest.mark.parametrize("is_signed", [False, True], ids=["unsigned", "signed"])
def test_knot(lab, driver, is_signed):
    description = cluster(dns={"provider": "rfc2136", "address": name_servers.KNOT})
    with name_servers.knot((FORWARD, REVERSE), is_signed):
        lives_and_goes(driver, description, name_servers.KNOT)
        elsewhere = description | {"base_domain": "example.net"}
        assert "create the zone okd.example.net" in driver.refused(elsewhere)
        assert driver.teardown(elsewhere).writes == 0
