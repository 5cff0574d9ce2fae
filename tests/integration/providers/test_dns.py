"""dnsmasq and BIND on a host, and other people's BIND and PowerDNS."""

import pytest
import yaml
from ansible_collections.day0.network.plugins.module_utils._core.checks import common, host_dns, on_host
from ansible_collections.day0.network.plugins.module_utils._core.checks import dns as dns_checks

from lab import hosts
from lab.machine import Controller
from support import acceptance, name_servers
from support.api_server import serve_api
from support.clusters import cluster, dual_stack
from support.name_servers import nsupdate
from support.short_timeouts import with_short_timeouts

pytestmark = pytest.mark.dns

SETTINGS = {
    "dnsmasq": {"host": "services"},
    "bind": {"host": "services"},
    "rfc2136": {"address": "10.0.0.2"},
    "powerdns": {"url": "http://10.0.0.2:8081", "validate_certs": False},
}
ZONES = (*name_servers.ZONES, "0.1.0.0.0.0.d.f.ip6.arpa", "1.10.in-addr.arpa")
DNS_FOR_ANYONE = {"protocol": "udp", "ports": 53, "sources": ["0.0.0.0/0"], "destinations": ["dns_server"]}
ON_A_HOST, IN_A_ZONE = ["dnsmasq", "bind"], ["rfc2136", "powerdns"]


def dig(*query):
    return Controller().dig("10.0.0.2", *query)


def status(*query):
    return Controller().run("dig", "@10.0.0.2", *query).stdout.partition("status: ")[2].partition(",")[0]


@pytest.fixture
def served(provider, driver, boot):
    (services,) = boot("services")
    driver.credentials = {"rfc2136": name_servers.TSIG, "powerdns": {"api_key": name_servers.API_KEY}}
    if provider in ON_A_HOST:
        with_short_timeouts(driver)
    elif provider == "rfc2136":
        name_servers.run_bind(services, ZONES)
    elif provider == "powerdns":
        name_servers.run_powerdns(services, ZONES)
    return lambda dns=None, **keys: cluster(dns={"provider": provider, **SETTINGS[provider], **(dns or {})}, **keys)


@pytest.mark.parametrize("provider", SETTINGS)
def test_the_planned_records_resolve_and_no_other_name_does(provider, served, driver):
    extras = [
        {"name": "registry", "type": "CNAME", "value": "api.okd.example.com"},
        {"name": "note", "type": "TXT", "value": "a; b # c, {d} $e"},
        {"name": "_x._tcp.okd.example.com", "type": "SRV", "value": "0 10 80 api.okd.example.com"},
    ]
    description = dual_stack(served(extra_records=extras))
    driver.provision(description)
    acceptance.assert_resolves(
        dig, "okd.example.com", "10.0.0.2", "10.0.0.2", {"master0": "10.0.0.10", "worker0": "10.0.0.20"}
    )
    assert (dig("worker0.okd.example.com", "AAAA"), dig("-x", "fd00:10::20")) == (
        ["fd00:10::20"],
        ["worker0.okd.example.com."],
    )
    assert dig("registry.okd.example.com") == ["10.0.0.2", "api.okd.example.com."]
    assert dig("note.okd.example.com", "TXT") == ['"a; b # c, {d} $e"']
    assert dig("_x._tcp.okd.example.com", "SRV") == ["0 10 80 api.okd.example.com."]
    for name in ("api", "x.apps"):
        assert (status(f"{name}.okd.example.com", "AAAA"), dig(f"{name}.okd.example.com", "AAAA")) == ("NOERROR", [])
    # The only wildcard that dnsmasq 2.85 has also answers for the domain itself.
    assert dig("apps.okd.example.com") == (["10.0.0.2"] if provider == "dnsmasq" else [])
    for name in ("_day0", "_day0-0", "myapps", "x.api"):
        assert dig(f"{name}.okd.example.com") == []
    assert dig("_day0.apps.okd.example.com") == dig("a.b.apps.okd.example.com") == ["10.0.0.2"]
    assert driver.provision(description).writes == 0


@pytest.mark.parametrize("provider", ON_A_HOST)
def test_our_server_forwards_for_the_clusters_networks_only(provider, served, driver, boot, plug):
    services, (upstream,) = hosts.Host("services"), boot("services2")
    name_servers.run_bind(upstream, ["example.net"])
    nsupdate(upstream, "add www.example.net 60 A 192.0.2.80")
    services.write("/etc/resolv.conf", "nameserver 10.0.0.3\n")
    driver.provision(served())
    assert dig("www.example.net") == ["192.0.2.80"]
    services.write("/etc/resolv.conf", "# nothing\n")
    driver.provision(
        served(
            {"forwarders": "10.0.0.3"},
            dhcp={"provider": "dnsmasq", "host": "services"} if provider == "dnsmasq" else "none",
        )
    )
    assert dig("www.example.net") == ["192.0.2.80"]
    assert Controller().dig("10.0.0.2", "-b", hosts.OUTSIDE, "www.example.net") == []
    assert Controller().dig("10.0.0.3", "-b", hosts.OUTSIDE, "www.example.net") == ["192.0.2.80"]
    assert services.sh("cat /etc/resolv.conf") == "# nothing\n"

    def answers_outsider(**keys):
        driver.provision(served({"forwarders": "10.0.0.3"}, **keys))
        over_udp, over_tcp = (dig("-b", hosts.OUTSIDE, way, "www.example.net") for way in ("+notcp", "+tcp"))
        assert over_udp == over_tcp
        return over_udp == ["192.0.2.80"]

    assert answers_outsider(networks={"clients": hosts.OUTSIDE})
    assert not answers_outsider(networks={"clients": "0.0.0.0/0"})  # public ingress is no reason to resolve for anyone
    assert answers_outsider(extra_flows=[DNS_FOR_ANYONE | {"protocol": "tcp"}])  # either protocol allows both


def outsider_resolves():
    assert dig("api.okd.example.com") == ["10.0.0.2"]
    return dig("-b", hosts.OUTSIDE, "api.okd.example.com") == ["10.0.0.2"]


@pytest.mark.parametrize("provider", ["dnsmasq"])
def test_a_dnsmasq_that_we_started_keeps_its_limits(served, driver):
    services, description = hosts.Host("services"), served({"forwarders": "10.0.0.3"})
    services.write("/etc/resolv.conf", "nameserver 10.0.0.1\n")
    driver.provision(description)
    shared = services.sh("cat /etc/dnsmasq.d/day0.conf")
    assert "listen-address=10.0.0.2" in shared

    services.write("/etc/dnsmasq.d/cache.conf", "cache-size=1000\n")
    assert driver.provision(description).changes == []
    services.sh("systemctl restart nftables")
    assert not outsider_resolves()
    services.reboot()
    assert not outsider_resolves()

    services.sh("nft flush ruleset; rm -r /etc/day0/state")
    assert outsider_resolves()
    driver.provision(description)
    assert not outsider_resolves()
    assert services.sh("cat /etc/dnsmasq.d/day0.conf") == shared

    driver.teardown(description)
    assert services.sh("nft list ruleset; find /etc -name '*day0-dnsmasq*'") == ""


@pytest.mark.parametrize("provider", ["dnsmasq"])
@pytest.mark.parametrize(("interface", "was_open"), [("lo", False), ("eth0", True)])
def test_a_dnsmasq_in_use_is_filtered_only_where_we_make_it_listen(served, driver, interface, was_open):
    services = hosts.Host("services")
    services.install("dnsmasq")
    with services.administered({"/etc/dnsmasq.d/site.conf": f"no-resolv\ninterface={interface}\n"}, "dnsmasq"):
        driver.provision(served())
        assert outsider_resolves() == was_open


@pytest.mark.parametrize("provider", ["dnsmasq"])
def test_an_upgrade_does_not_take_dns_from_the_users_of_a_running_cluster(served, driver, plug):
    services, on_services = hosts.Host("services"), {"provider": "dnsmasq", "host": "services"}
    description = served(dhcp=on_services, endpoints={"api": "10.0.0.10", "ingress": "10.0.0.20"})

    def as_an_earlier_release_left_it():
        services.sh(
            "sed -i /limits_clients/d /etc/day0/state/dnsmasq/*.json; systemctl disable --now day0-dnsmasq-filter;"
            "find /etc -name 'day0-dnsmasq-filter*' -delete; systemctl daemon-reload"
        )

    def is_open():
        return dig("-b", hosts.OUTSIDE, "api.okd.example.com") == ["10.0.0.10"]

    driver.provision(description)
    serve_api(plug("10.0.0.10/24", mac="52:54:00:00:00:10"), "master0")
    as_an_earlier_release_left_it()
    error = driver.fails(description).one(host_dns.CLOSES_OPEN_SERVER, tool="dnsmasq")
    assert yaml.safe_load(error["fields"]["flow"]) == DNS_FOR_ANYONE
    driver.provision(description | {"extra_flows": [DNS_FOR_ANYONE]})
    assert is_open()

    as_an_earlier_release_left_it()
    driver.provision(description, force=True)
    assert not is_open()
    assert driver.provision(description | {"nodes": description["nodes"][:3]}).changes


@pytest.mark.parametrize("provider", SETTINGS)
def test_a_cluster_below_another_clusters_wildcard_is_refused(served, driver):
    def second(base_domain):
        return served(second=True, name="shop") | {"base_domain": base_domain}

    driver.provision(served())
    assert driver.fails(second("apps.okd.example.com")).one(
        dns_checks.BELOW_ANOTHER_INGRESS, wildcard="*.apps.okd.example.com"
    )
    assert driver.provision(second("apps.example.com"), check=True).changes
    driver.provision(second("apps.okd.example.com"), force=True)
    assert dig("x.shop.apps.okd.example.com") == []  # which is why it was refused
    assert driver.provision(second("apps.okd.example.com")).changes == []


@pytest.mark.parametrize("provider", ON_A_HOST)
def test_port_53_is_shared_or_its_holder_is_named(served, driver):
    services = hosts.Host("services")
    services.squat("udp", 53)
    error = driver.fails(served()).one(on_host.PORT_IN_USE_EVERYWHERE, protocol="udp", port=53)
    assert "squatter.service" in error["fields"]["program"]
    services.run("systemctl", "stop", "squatter")
    services.squat("udp", 53, "127.0.0.53")
    driver.provision(served())
    assert dig("api.okd.example.com") == ["10.0.0.2"]
    services.reboot()
    assert dig("api.okd.example.com") == ["10.0.0.2"]


@pytest.mark.parametrize("provider", ["dnsmasq"])
def test_files_that_stop_the_daemon_are_rolled_back(served, driver):
    services = hosts.Host("services")
    driver.provision(served())
    # The checker cannot know this: the service refuses to start while worker1 is in its files.
    services.write(
        "/etc/systemd/system/dnsmasq.service.d/fussy.conf",
        "[Service]\nExecStartPre=sh -c '! grep -r worker1 /etc/dnsmasq.d'\n",
    )
    services.run("systemctl", "daemon-reload")
    before = services.sh("cat /etc/dnsmasq.d/* /etc/day0/state/dnsmasq/*")
    run = driver.attempt("provision", served(workers=2))
    assert run.one(on_host.START_FAILED)
    assert run.one(on_host.ROLLED_BACK)
    assert services.sh("cat /etc/dnsmasq.d/* /etc/day0/state/dnsmasq/*") == before
    assert dig("worker0.okd.example.com") == ["10.0.0.20"]
    assert driver.provision(served()).changes == []

    services.write("/etc/dnsmasq.d/broken.conf", "no-such-option\n")
    assert "line 1 of /etc/dnsmasq.d/broken.conf" in driver.refused(served(workers=0))
    assert dig("worker0.okd.example.com") == ["10.0.0.20"]


@pytest.mark.parametrize("provider", IN_A_ZONE)
def test_a_missing_reverse_zone_and_wrong_credentials_are_named(served, driver):
    description = served(networks={"machine": "10.0.0.0/16"})
    description["nodes"][0]["ip"] = "10.0.7.10"
    assert driver.provision(description, check=True).one(
        dns_checks.OPTIONAL_ZONE_MISSING, subjects="7.0.10.in-addr.arpa"
    )
    driver.credentials = {
        "rfc2136": name_servers.TSIG | {"key_secret": "Q0FOQVJZ"},
        "powerdns": {"api_key": "Q0FOQVJZ"},
    }
    run = driver.fails(served())
    assert run.codes() == {"platform.credentials"}
    assert "Q0FOQVJZ" not in str(run.report)
    driver.credentials = {}
    assert "day0_credentials" in driver.refused(served())


@pytest.mark.slow
@pytest.mark.parametrize("provider", IN_A_ZONE)
def test_a_large_cluster_is_indexed_in_shards(served, driver):
    description = served(networks={"machine": "10.0.0.0/15", "pod": {"cidr": "10.128.0.0/14", "host_prefix": 25}})
    description["nodes"] += [
        {"name": f"w{n}", "role": "worker", "ip": f"10.1.{n // 200}.{n % 200 + 1}"} for n in range(600)
    ]
    assert driver.provision(description).writes <= 10
    assert dig("-x", "10.1.2.200") == ["w599.okd.example.com."]
    assert driver.provision(description).writes == 0
    driver.teardown(description | {"nodes": None})
    assert (
        dig("-x", "10.1.2.200") == dig("_day0.okd.example.com", "TXT") == dig("_day0-20.okd.example.com", "TXT") == []
    )


@pytest.mark.parametrize("provider", ["rfc2136"])
def test_unmanaged_records_in_a_shared_zone_are_kept_or_refused(served, driver):
    services = hosts.Host("services")
    nsupdate(services, "add *.example.com 60 A 192.0.2.80")
    nsupdate(services, "add 2.0.0.10.in-addr.arpa 60 PTR balancer.example.com.")
    assert "balancer.example.com" in str(driver.provision(served()).findings("warn"))
    assert dig("master0.okd.example.com") == ["10.0.0.10"]
    nsupdate(
        services, "delete 20.0.0.10.in-addr.arpa PTR\nupdate add 20.0.0.10.in-addr.arpa 60 PTR reused.example.com."
    )
    nsupdate(services, "add worker1.okd.example.com 60 CNAME elsewhere.example.com.")
    run = driver.fails(served(workers=2))
    assert run.one(common.CONFLICT_WITH_VALUE, subjects="worker1.okd.example.com A", value="a CNAME record")
    driver.teardown(served())
    assert [dig("-x", f"10.0.0.{number}") for number in (2, 10, 20)] == [
        ["balancer.example.com."],
        [],
        ["reused.example.com."],
    ]


@pytest.mark.parametrize("provider", ["rfc2136"])
def test_a_key_without_the_right_is_refused_before_any_write(served, driver):
    name_servers.run_bind(hosts.Host("services"), updates="none;")
    assert "does not let this key update the zone" in driver.refused(served())


@pytest.mark.parametrize("provider", ["dnsmasq"])
def test_the_preview_is_exact_when_two_sections_share_a_daemon(served, driver):
    description = served(dhcp={"provider": "dnsmasq", "host": "services"})
    for run in (driver.provision, driver.teardown):
        preview, real = run(description, check=True), run(description)
        assert (preview.changes, preview.diffs) == (real.changes, real.diffs)
        assert {change["section"] for change in real.changes} == {"dhcp", "dns"}


@pytest.mark.parametrize("provider", ["dnsmasq"])
def test_a_full_disk_is_named_and_no_draft_stays(served, driver):
    services = hosts.Host("services")
    driver.provision(served())
    services.sh(
        "mount -t tmpfs -o size=4k full /mnt; mv /etc/day0/state/dnsmasq /srv/; ln -s /mnt /etc/day0/state/dnsmasq"
    )
    services.sh("head -c4096 /dev/zero >/mnt/filler")
    run = driver.attempt("provision", served(workers=2))
    assert "/mnt is full" in run.one("dns.write")["message"]
    assert (run.changes, services.sh("ls -A /mnt")) == ([], "filler\n")
