"""A member on a network that another project shares, and a Neutron that lacks what ours has."""

import pytest
from ansible_collections.day0.network.plugins.module_utils._core.checks import openstack as checks
from openstack.exceptions import BadRequestException

from lab.openstack import guests, servers
from support import cloud
from support.on_cloud import VIPS, on_cloud, ports

pytestmark = pytest.mark.cloud
NODES_WITHOUT_ADDRESSES = [{"name": name, "role": "master"} for name in ("master0", "master1", "master2")]


@pytest.fixture
def shared(network):
    """Yield a network that the administrator's project shares with all others."""
    admin = cloud.connect("admin").network
    made = admin.create_network(name="provider", is_shared=True)
    pools = [{"start": "10.0.0.100", "end": "10.0.0.200"}]
    admin.create_subnet(network_id=made.id, ip_version=4, cidr="10.0.0.0/24", allocation_pools=pools)
    yield made
    admin.delete_network(made)


@pytest.fixture
def limited_cloud(openstack_cloud):
    """Return the platform of a Neutron with no routers or quota details, short tags and a relaxed policy."""
    servers.start_other_neutron()
    assert not {"router", "quota_details"} & {found.alias for found in cloud.connect("other").network.extensions()}
    return {"cloud": "other"}


def denied_rules(driver, description):
    """Return the rules of Neutron's policy for which a run is refused."""
    return set(driver.fails(description).one(checks.POLICY_DENIES_PORT_SETTINGS)["fields"]["rules"])


def test_what_a_member_may_not_set_is_refused_before_any_write(shared, driver):
    before = cloud.snapshot()
    fields = ("fixed_ips:ip_address", "mac_address", "allowed_address_pairs")
    assert denied_rules(driver, on_cloud(endpoints=VIPS)) == {f"create_port:{field}" for field in fields}
    assert "create_port:mac_address" not in denied_rules(
        driver, on_cloud(nodes=NODES_WITHOUT_ADDRESSES, endpoints=VIPS)
    )
    assert cloud.snapshot() == before


def test_a_member_works_where_the_cloud_assigns_the_addresses(network, shared, run):
    description = on_cloud(nodes=NODES_WITHOUT_ADDRESSES)
    made = run.provision(description).report["resources"]
    description["networks"]["ntp"] = "10.0.0.1"
    assert run.provision(description).changes
    assert run.provision(description).writes == 0
    (first, lease), (second, _) = (cloud.boot(name, made["ports"][name]) for name in ("master0", "master1"))
    try:
        second.listen(2379, 8080)
        assert lease["ntpsrv"] == "10.0.0.1"
        assert [first.reaches(made["nodes"]["master1"]["ip"][0], port) for port in (2379, 8080)] == [True, False]
    finally:
        for guest in (first, second):
            guests.remove(guest)

    before = cloud.snapshot()
    moved = [NODES_WITHOUT_ADDRESSES[0] | {"ip": "10.0.0.10"}, *NODES_WITHOUT_ADDRESSES[1:]]
    assert "update_port:fixed_ips" in denied_rules(run, description | {"nodes": moved})
    adopted = network.create_port(network_id=shared.id)
    single = on_cloud(nodes=[{"name": "m", "role": "master", "port": adopted.id}], name="sno", endpoints=VIPS)
    assert "update_port:allowed_address_pairs" in denied_rules(run, single)
    network.delete_port(adopted)
    assert cloud.snapshot() == before


def test_an_administrator_may_set_everything_on_a_members_network(network, site, driver):
    description = on_cloud({"cloud": "admin", "network": site.id}, endpoints=VIPS, security_groups="none")
    driver.provision(description, check=True)
    assert list(network.ports()) == []
    driver.provision(description)
    assert ports(network)["master0"].mac_address == "52:54:00:00:00:10"
    driver.teardown(description)


def test_a_member_may_set_everything_under_a_relaxed_policy(network, shared, limited_cloud, run):
    description = on_cloud(limited_cloud, endpoints=VIPS, security_groups="none")
    run.provision(description)
    assert len(ports(network)["master0"].allowed_address_pairs) == 2
    assert run.provision(description).writes == 0
    run.teardown(description)


def test_ports_get_port_security_only_for_our_groups(network, site, run):
    network.update_network(site, is_port_security_enabled=False)
    unfiltered = on_cloud(endpoints=VIPS, security_groups="none")
    run.provision(unfiltered)
    assert (ports(network)["master0"].allowed_address_pairs, run.provision(unfiltered).writes) == ([], 0)
    assert run.fails(on_cloud(endpoints=VIPS)).find(checks.PORT_SECURITY_OFF)
    run.teardown(unfiltered)

    run.provision(on_cloud(endpoints=VIPS))
    port = ports(network)["master0"]
    assert port.is_port_security_enabled
    assert len(port.security_group_ids) == len(port.allowed_address_pairs) == 2
    assert run.verify(on_cloud(endpoints=VIPS)).errors == []


def test_port_security_cannot_be_turned_on_in_another_projects_network(shared, run):
    cloud.connect("admin").network.update_network(shared, is_port_security_enabled=False)
    assert "create_port:port_security_enabled" in denied_rules(run, on_cloud(nodes=NODES_WITHOUT_ADDRESSES))
    run.provision(on_cloud(nodes=NODES_WITHOUT_ADDRESSES, security_groups="none"))


def test_a_long_name_fits_in_a_short_tag_and_a_released_long_one_is_read(network, site, limited_cloud, driver):
    port = network.create_port(network_id=site.id, fixed_ips=[{"ip_address": "10.0.0.50"}])
    network.set_tags(port, ["unmanaged"])
    with pytest.raises(BadRequestException):
        cloud.connect("other").network.set_tags(port, ["x" * 61])
    description = on_cloud(limited_cloud, base_domain="production.datacenter-east.example.com", endpoints=VIPS)
    description["nodes"][0] = {"name": "master0", "role": "master", "port": port.id}
    driver.provision(description)
    tags = network.get_port(port.id).tags
    assert len(tags) == 5
    assert max(map(len, tags)) <= 60
    assert driver.provision(description).writes == 0

    marker = f"day0:1:okd.{description['base_domain']}"
    network.set_tags(port, ["unmanaged", *(f"{marker} {tag.split()[1]}" for tag in tags if tag != "unmanaged")])
    description["platform"]["cloud"] = "member"
    assert driver.provision(description).writes == 0
    driver.teardown(description)
    after = network.get_port(port.id)
    assert (after.tags, after.security_group_ids, after.allowed_address_pairs) == (
        ["unmanaged"],
        port.security_group_ids,
        [],
    )


def test_cloud_without_routers_refuses_a_new_network_and_floating_addresses(site, limited_cloud, driver):
    driver.fails(on_cloud(limited_cloud | {"create_network": True})).one(checks.NO_ROUTERS_FOR_NETWORK)
    driver.fails(on_cloud(limited_cloud, endpoints=VIPS | {"api_public": "auto"})).one(checks.NO_FLOATING_ADDRESSES)


def test_quota_is_checked_on_a_cloud_without_quota_details(site, limited_cloud, driver):
    admin, project = cloud.connect("admin").network, cloud.connect().current_project_id
    admin.update_quota(project, ports=3)
    try:
        driver.fails(on_cloud(limited_cloud)).one(checks.QUOTA_EXCEEDED, subjects="port", needed=4)
    finally:
        admin.delete_quota(project)
    assert driver.provision(on_cloud(limited_cloud), check=True).changes


def test_ports_that_the_administrator_made_need_no_rights(shared, run):
    admin, project = cloud.connect("admin").network, cloud.connect().current_project_id

    def port(name, number, **more):
        address = [{"ip_address": f"10.0.0.{number}"}]
        return admin.create_port(name=name, network_id=shared.id, project_id=project, fixed_ips=address, **more)

    pairs = [{"ip_address": "10.0.0.5"}, {"ip_address": "10.0.0.7"}]
    made = [port("m", 10, allowed_address_pairs=pairs), port("api.okd.example.com", 5), port("unmanaged", 7)]
    description = on_cloud(nodes=[{"name": "m", "role": "master", "port": "m"}], endpoints=VIPS)
    try:
        run.fails(description).one(checks.VIP_TAKEN, port_name="apps.okd.example.com")
        admin.update_port(made[2], name="apps.okd.example.com")
        run.provision(description)
        assert len(admin.get_port(made[0].id).security_group_ids) > len(made[0].security_group_ids)
        run.teardown(description)
        assert len(admin.get_port(made[0].id).allowed_address_pairs) == 2
    finally:
        for each in made:
            admin.delete_port(each, ignore_missing=False)
