"""Real Designate, in a project whose zones hand names on, or were handed part of a network."""

import pytest

from support import cloud, name_servers
from support.clusters import cluster

pytestmark = pytest.mark.cloud
REVERSE = "0.0.10.in-addr.arpa"
PART = f"0-63.{REVERSE}"
MASTER = ["master0.okd.example.com."]


def described():
    """One node is enough, and each record costs a request."""
    description = cluster(platform={"cloud": "member"}, dns="designate")
    return description | {"nodes": description["nodes"][:1]}


@pytest.fixture
def make_zone(openstack_cloud, driver):
    made = []

    def make(name, *records):
        made.append(cloud.make_zone(name))
        for owner, kind, value in records:
            cloud.connect().dns.create_recordset(made[-1], name=owner + ".", type=kind, records=[value])
        cloud.wait_until_served()

    yield make
    driver.teardown(described(), force=True)
    for zone in reversed(made):
        cloud.remove_zone(zone)


def test_names_below_a_delegation_are_refused_until_the_project_has_that_zone(make_zone, driver):
    make_zone("example.com", ("apps.okd.example.com", "NS", "ns.example.net."))
    assert "dns.zone apps.okd.example.com: it is delegated to ns.example.net" in driver.refused(described())
    make_zone("apps.okd.example.com")
    driver.provision(described())
    assert cloud.dig("x.apps.okd.example.com") == ["10.0.0.2"]


def test_a_cluster_below_another_clusters_wildcard_is_refused(make_zone, driver):
    make_zone("example.com", ("*.apps.other.example.com", "A", "10.0.0.99"))
    below = described() | {"base_domain": "apps.other.example.com"}
    assert "below another cluster's wildcard *.apps.other.example.com" in driver.refused(below)
    assert driver.provision(described() | {"base_domain": "apps.example.com"}, check=True).changes


@pytest.mark.parametrize("parent", ["in the project", "on another server"])
def test_a_pointer_goes_to_the_target_of_its_alias(make_zone, driver, boot, parent):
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
