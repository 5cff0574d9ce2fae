"""Real Designate: the wait for its DNS server, and zones that delegate names or hold part of a network."""

from datetime import datetime
from types import SimpleNamespace

import pytest
from ansible_collections.day0.network.plugins.module_utils._core.checks import openstack as checks
from ansible_collections.day0.network.plugins.module_utils._core.findings import FindingError
from ansible_collections.day0.network.plugins.module_utils._dns.rrsets import Key
from ansible_collections.day0.network.plugins.module_utils._providers.openstack import designate_serving
from ansible_collections.day0.network.plugins.module_utils._providers.openstack.client import OpenStackCloud

from lab.shell import wait_for
from support import cloud, name_servers
from support.clusters import cluster

pytestmark = pytest.mark.cloud
REVERSE = "0.0.10.in-addr.arpa"
PART = f"0-63.{REVERSE}"
MASTER = ["master0.okd.example.com."]


def described():
    """Return a description with one node, since each record costs a request."""
    description = cluster(platform={"cloud": "member"}, dns="designate")
    return description | {"nodes": description["nodes"][:1]}


@pytest.fixture
def make_zone(openstack_cloud, driver):
    """Yield a function that creates an unmanaged zone with records. The cluster and the zones go at the end."""
    made = []

    def make(name, *records):
        made.append(cloud.make_zone(name))
        for owner, kind, value in records:
            cloud.connect().dns.create_recordset(made[-1], name=owner + ".", type=kind, records=[value])
        cloud.wait_until_served()
        return made[-1]

    yield make
    driver.teardown(described(), force=True)
    for zone in reversed(made):
        cloud.remove_zone(zone)


def test_run_ends_only_once_the_dns_server_serves_its_changes(make_zone, driver):
    description = cluster(platform={"cloud": "member"}, dns="designate")
    assert driver.provision(description).find("dns.not_served") == []
    assert cloud.dig("worker0.okd.example.com") == ["10.0.0.20"]

    # A record that is written in its zone's first second can share the zone's serial, and is then not fetched.
    designate = cloud.connect().dns
    for zone in designate.zones():
        written = [rrset.created_at for rrset in designate.recordsets(zone) if rrset.type not in ("SOA", "NS")]
        assert (datetime.fromisoformat(min(written)) - datetime.fromisoformat(zone.created_at)).total_seconds() >= 1

    description["nodes"][3]["ip"] = "10.0.0.40"
    driver.provision(description)
    assert cloud.dig("worker0.okd.example.com") == ["10.0.0.40"]
    driver.provision(description | {"nodes": description["nodes"][:3]})
    assert cloud.dig("worker0.okd.example.com") == []


def test_record_that_an_active_zone_does_not_serve_gets_a_new_serial_and_then_an_error(make_zone, monkeypatch):
    zone = make_zone("example.com")
    monkeypatch.setattr(designate_serving, "NEW_SERIAL_AFTER", 0)
    monkeypatch.setattr(designate_serving, "SERVE_TIMEOUT", 0)
    session = OpenStackCloud({"cloud": "member", "auth": None, "validate_certs": None, "ca_path": None})
    waiter = designate_serving.DesignateWaiter(SimpleNamespace(waiting_for=print), session)
    with pytest.raises(FindingError) as raised:
        waiter.wait_until_served({"id": zone.id, "name": zone.name}, {Key("www.example.com", "A"): ["10.0.0.9"]})
    finding = raised.value.finding
    assert (finding.check, finding.subjects) == (checks.RECORDS_NOT_SERVED, ("www.example.com",))
    wait_for("a new serial", lambda: int(cloud.dig("example.com", "SOA")[0].split()[2]) > zone.serial, 20)
    assert cloud.connect().dns.get_zone(zone.id).ttl == zone.ttl


def test_names_below_a_delegation_are_refused_until_the_project_has_that_zone(make_zone, driver):
    make_zone("example.com", ("apps.okd.example.com", "NS", "ns.example.net."))
    driver.fails(described()).one("dns.zone", subjects="apps.okd.example.com", servers=["ns.example.net"])
    make_zone("apps.okd.example.com")
    driver.provision(described())
    assert cloud.dig("x.apps.okd.example.com") == ["10.0.0.2"]


def test_a_cluster_below_another_clusters_wildcard_is_refused(make_zone, driver):
    make_zone("example.com", ("*.apps.other.example.com", "A", "10.0.0.99"))
    below = described() | {"base_domain": "apps.other.example.com"}
    assert "*.apps.other.example.com" in driver.fails(below).one("dns.conflict")["message"]
    assert driver.provision(described() | {"base_domain": "apps.example.com"}, check=True).changes


@pytest.mark.parametrize("parent", ["in the project", "on another server"])
def test_a_ptr_record_goes_to_the_target_of_its_alias(make_zone, driver, boot, parent):
    aliases = [(f"{number}.{REVERSE}", "CNAME", f"{number}.{PART}.") for number in (2, 10)]
    if parent == "in the project":
        make_zone(REVERSE, *aliases)
    else:
        (services,) = boot("services")
        name_servers.run_bind(services, [REVERSE])
        name_servers.nsupdate(services, "\nupdate ".join("add {} 60 {} {}".format(*alias) for alias in aliases))
    make_zone(PART)
    description, before = described(), cloud.records()
    driver.provision(description)
    assert cloud.dig(f"10.{PART}", "PTR") == MASTER
    assert {name for name in cloud.records().keys() - before.keys() if "arpa" in name} == {
        f"{number}.{PART}. PTR" for number in (2, 10)
    }
    assert driver.provision(description).writes == 0
    driver.teardown(description | {"nodes": None})
    assert cloud.records() == before
