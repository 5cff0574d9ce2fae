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
from support.dns_requests import requested_records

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

    def make(name, *records, user="member"):
        zone = cloud.make_zone(name, user)
        made.append((zone, user))
        for owner, kind, value in records:
            cloud.connect(user).dns.create_recordset(zone, name=owner + ".", type=kind, records=[value])
        cloud.wait_until_served(user)
        return zone

    yield make
    driver.teardown(described(), force=True)
    for zone, user in reversed(made):
        remove_with_shares(zone, user)


def share(zone, owner, target):
    body = {"target_project_id": cloud.connect(target).current_project_id}
    cloud.connect(owner).dns.post(f"zones/{zone.id}/shares", json=body).raise_for_status()


def remove_with_shares(zone, user):
    designate = cloud.connect(user).dns
    designate.delete(f"zones/{zone.id}", headers={"X-Designate-Delete-Shares": "true"}).raise_for_status()
    wait_for("the zone to go", lambda: zone.id not in [found.id for found in designate.zones()])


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


def test_ptr_records_are_requested_while_another_project_has_the_reverse_zone(make_zone, driver):
    zone = make_zone(REVERSE, user="neighbour")
    run = driver.provision(described())
    assert cloud.dig("x.apps.okd.example.com") == ["10.0.0.2"]
    assert [change for change in run.changes if "arpa" in change["name"]] == []
    assert requested_records(driver) == {
        f"10.{REVERSE}": "master0.okd.example.com",
        f"2.{REVERSE}": "api.okd.example.com",
    }
    again = driver.provision(described())
    assert (again.writes, again.changes) == (0, [])
    assert again.one("dns.zone", subjects=REVERSE, status="warn") == run.one("dns.zone")

    share(zone, "neighbour", "member")
    assert driver.provision(described()).find("dns.external") == []
    assert (cloud.dig("-x", "10.0.0.10"), requested_records(driver)) == (MASTER, {})
    assert not [name for name in cloud.records() if "refused" in name]


def test_teardown_forgets_a_refused_reverse_zone(make_zone, driver):
    make_zone("10.in-addr.arpa", user="neighbour")
    driver.provision(described()).one("dns.zone", subjects=REVERSE, status="warn")
    driver.teardown(described())
    assert cloud.records() == {}


def test_forward_zone_that_is_refused_is_named(make_zone, driver):
    make_zone("example.com", user="neighbour")
    driver.attempt("provision", described()).one("dns.zone", subjects="okd.example.com", status="fail")
    assert cloud.records() == {}


def test_records_of_a_shared_zones_owner_are_seen(make_zone, driver):
    records = [("api.okd.example.com", "A", "10.0.0.2"), ("apps.sub.example.com", "NS", "ns.example.net.")]
    share(make_zone("example.com", *records, user="neighbour"), "neighbour", "member")
    driver.fails(described() | {"name": "sub"}, check=True).one("dns.zone", subjects="apps.sub.example.com")
    before = cloud.records()
    driver.provision(described())
    assert cloud.dig("api-int.okd.example.com") == ["10.0.0.2"]
    driver.teardown(described())
    assert cloud.records() == before


@pytest.mark.parametrize("reason", ["shared", "a zone below", "another project's zone below"])
def test_zone_that_designate_will_not_delete_loses_our_records_and_is_kept(make_zone, driver, reason):
    description, designate = described() | {"dns": {"provider": "designate", "reverse": False}}, cloud.connect().dns
    driver.provision(description)
    zones = [(designate.find_zone("okd.example.com."), "member")]
    if reason == "shared":
        share(zones[0][0], "member", "neighbour")
    elif reason == "a zone below":
        zones.append((cloud.make_zone("team.okd.example.com"), "member"))
    else:
        zones.append((cloud.make_zone("team.okd.example.com"), "neighbour"))
        offer = designate.post(f"zones/{zones[1][0].id}/tasks/transfer_requests", json={}).json()
        body = {"key": offer["key"], "zone_transfer_request_id": offer["id"]}
        cloud.connect("neighbour").dns.post("zones/tasks/transfer_accepts", json=body).raise_for_status()
    try:
        run = driver.teardown(description)
        run.one("dns.zone", subjects="okd.example.com", status="warn")
        assert [change["action"] for change in run.changes if change["kind"] == "zone"] == ["update"]
        assert cloud.dig("api.okd.example.com") == []
        assert driver.teardown(description).writes == 0
    finally:
        for zone, user in reversed(zones):
            remove_with_shares(zone, user)


def test_quotas_count_the_values_of_each_record(make_zone, driver):
    def with_addresses(names, count):
        extra = [
            {"name": f"n{name}", "type": "A", "value": f"10.9.0.{n}"} for name in range(names) for n in range(count)
        ]
        return described() | {"extra_records": extra}

    driver.fails(with_addresses(1, 21), check=True).one("dns.quota", subjects="recordset_records", needed=21, limit=20)
    driver.fails(with_addresses(25, 20), check=True).one("dns.quota", subjects="zone_records", needed=504, limit=500)
