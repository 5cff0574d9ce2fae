"""A BIND that answers the inside and the outside differently."""

import pytest
from ansible_collections.day0.network.plugins.module_utils._core.checks import host_dns, verify_dns

from lab import hosts
from lab.machine import Controller
from support.clusters import cluster
from support.name_servers import ZONE_HEAD
from support.short_timeouts import with_short_timeouts

pytestmark = pytest.mark.dns

VIEWS = """\
// view "old" { match-clients { any; }; };
view inside IN { # the office
    match-clients { 10.0.0.0/24; localhost; };
    zone "example.com" { type master; file "/etc/bind/inside.db"; };
    zone "0.0.10.in-addr.arpa" { type master; file "/etc/bind/reverse.db"; };
};
view "outside"
{ match-clients { any; }; recursion no; zone "example.com" { type master; file "/etc/bind/outside.db"; }; };"""
UNMANAGED_FILES = {
    "/etc/bind/named.conf": 'options { directory "/etc/site"; dnssec-validation no; };\ninclude "/etc/site/views";\n',
    "/etc/site/views": VIEWS,
    "/etc/bind/inside.db": ZONE_HEAD + "www A 10.0.0.80\n",
    "/etc/bind/outside.db": ZONE_HEAD + "www A 192.0.2.80\nold.okd A 192.0.2.81\n",
    "/etc/bind/reverse.db": ZONE_HEAD + "77 PTR printer.example.com.\n",
}
CHECKSUMS = "find /etc/bind /etc/site -type f | sort | xargs md5sum"


def in_view(view, **keys):
    return cluster(dns={"provider": "bind", "host": "services", "bind_view": view}, **keys)


def inside_and_outside(*query):
    return [Controller().dig("10.0.0.2", "-b", source, *query) for source in (hosts.GATEWAY, hosts.OUTSIDE)]


@pytest.fixture
def driver(driver):
    return with_short_timeouts(driver)


@pytest.fixture(scope="module")
def host(lab):
    (host,) = hosts.start(["services"])
    host.install("bind9")
    host.sh("systemctl stop named; install -d -o bind /etc/site")
    yield host
    hosts.stop_all()


@pytest.fixture
def services(host):
    with host.administered(UNMANAGED_FILES, "named"):
        yield host


@pytest.mark.slow
def test_each_cluster_is_published_in_its_own_view_alone(services, driver):
    before = services.sh(CHECKSUMS)
    first, second = in_view("inside"), in_view("outside", second=True)
    for description in (first, second):
        preview = driver.provision(description, check=True)
        assert driver.provision(description).diffs == preview.diffs
    assert inside_and_outside("x.apps.okd.example.com") == [["10.0.0.2"], []]
    assert inside_and_outside("-x", "10.0.0.10") == [["master0.okd.example.com."], []]
    assert inside_and_outside("api.okd.example.com.test") == [[], ["10.0.0.4"]]
    assert inside_and_outside("www.example.com") == [["10.0.0.80"], ["192.0.2.80"]]
    assert inside_and_outside("-x", "10.0.0.77") == [["printer.example.com."], []]
    assert driver.provision(first).changes == []

    services.sh("rm -r /etc/day0/state")
    assert driver.fails(in_view(None), "teardown").codes() == {"dns.record"}
    driver.provision(second)
    driver.teardown(in_view(None))
    assert inside_and_outside("api.okd.example.com") == [[], []]
    assert inside_and_outside("api.okd.example.com.test") == [[], ["10.0.0.4"]]
    driver.provision(in_view("inside", second=True))
    assert inside_and_outside("api.okd.example.com.test") == [["10.0.0.4"], []]
    driver.teardown(second)
    assert services.sh(CHECKSUMS) == before


def test_the_view_must_be_named_and_is_searched_for_what_we_would_hide(services, driver):
    assert driver.fails(in_view(None)).one(host_dns.BIND_VIEW_NOT_NAMED, views=["inside", "outside"])
    assert driver.fails(in_view("old")).one(host_dns.BIND_VIEW_UNKNOWN, view="old")
    assert driver.fails(in_view("outside")).one(host_dns.BIND_ZONE_HIDES_NAMES, names=["old.okd.example.com"])


def test_a_view_is_refused_where_there_are_none(host, driver):
    assert driver.fails(in_view("inside")).one(host_dns.BIND_HAS_NO_VIEWS, view="inside")


def test_a_view_that_the_nodes_do_not_land_in_is_named(services, driver):
    description = in_view("outside", name="ocp", probe="services")
    driver.provision(description)
    run = driver.verify(description)
    assert any("api.ocp" in error["message"] for error in run.find("dns.endpoints", status="fail")), run.errors
    assert run.one(verify_dns.MANAGED_RECORDS_HIDDEN, view="outside")
    driver.teardown(description)
