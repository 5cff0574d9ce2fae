"""A member on a network that another project shares, and a Neutron that lacks what ours has."""

import pytest
from openstack.exceptions import BadRequestException

from lab.openstack import guests, servers
from support import cloud
from support.on_cloud import VIPS, on_cloud, ports

pytestmark = pytest.mark.cloud
BY_THE_CLOUD = [{"name": name, "role": "master"} for name in ("master0", "master1", "master2")]


@pytest.fixture
def shared(network):
    admin = cloud.connect("admin").network
    made = admin.create_network(name="provider", is_shared=True)
    pools = [{"start": "10.0.0.100", "end": "10.0.0.200"}]
    admin.create_subnet(network_id=made.id, ip_version=4, cidr="10.0.0.0/24", allocation_pools=pools)
    yield made
    admin.delete_network(made)


@pytest.fixture
def other(openstack_cloud):
    """The platform of a Neutron with no routers, no quota details, tags of 60 characters and a relaxed policy."""
    servers.start_other_neutron()
    assert not {"router", "quota_details"} & {found.alias for found in cloud.connect("other").network.extensions()}
    return {"cloud": "other"}


def test_what_a_member_may_not_set_is_refused_before_any_write(shared, run):
    before = cloud.snapshot()
    fault = run.refused(on_cloud(endpoints=VIPS))
    for rule in ("fixed_ips:ip_address", "mac_address", "allowed_address_pairs"):
        assert f"create_port:{rule}" in fault
    assert "ask the administrator" in fault
    assert "mac_address" not in run.refused(on_cloud(nodes=BY_THE_CLOUD, endpoints=VIPS))
    assert cloud.snapshot() == before


def test_a_member_works_where_the_cloud_assigns_the_addresses(network, shared, run):
    description = on_cloud(nodes=BY_THE_CLOUD)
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
    moved = [BY_THE_CLOUD[0] | {"ip": "10.0.0.10"}, *BY_THE_CLOUD[1:]]
    assert "denies this one update_port:fixed_ips" in run.refused(description | {"nodes": moved})
    adopted = network.create_port(network_id=shared.id)
    single = on_cloud(nodes=[{"name": "m", "role": "master", "port": adopted.id}], name="sno", endpoints=VIPS)
    assert "update_port:allowed_address_pairs" in run.refused(single)
    network.delete_port(adopted)
    assert cloud.snapshot() == before


def test_an_administrator_sets_all_on_a_members_network(network, site, driver):
    description = on_cloud({"cloud": "admin", "network": site.id}, endpoints=VIPS, security_groups="none")
    driver.provision(description, check=True)
    assert list(network.ports()) == []
    driver.provision(description)
    assert ports(network)["master0"].mac_address == "52:54:00:00:00:10"
    driver.teardown(description)


def test_so_does_a_member_under_a_relaxed_policy(network, shared, other, run):
    description = on_cloud(other, endpoints=VIPS)
    run.provision(description)
    assert len(ports(network)["master0"].allowed_address_pairs) == 2
    assert run.provision(description).writes == 0
    run.teardown(description)


def test_a_network_without_port_security(network, site, run):
    network.update_network(site, is_port_security_enabled=False)
    unfiltered = on_cloud(endpoints=VIPS, security_groups="none")
    run.provision(unfiltered)
    assert (ports(network)["master0"].allowed_address_pairs, run.provision(unfiltered).writes) == ([], 0)
    assert "port security is off, so it cannot have groups" in run.refused(on_cloud(endpoints=VIPS))
    run.teardown(unfiltered)

    run.provision(on_cloud(endpoints=VIPS))
    port = ports(network)["master0"]
    assert (port.is_port_security_enabled, len(port.security_group_ids), len(port.allowed_address_pairs)) == (
        True,
        2,
        2,
    )
    assert run.verify(on_cloud(endpoints=VIPS)).faults == []


def test_and_one_that_is_someone_elses(shared, run):
    cloud.connect("admin").network.update_network(shared, is_port_security_enabled=False)
    assert "create_port:port_security_enabled" in run.refused(on_cloud(nodes=BY_THE_CLOUD))
    run.provision(on_cloud(nodes=BY_THE_CLOUD, security_groups="none"))


def test_a_long_name_fits_in_a_short_tag_and_a_released_long_one_is_read(network, site, other, driver):
    port = network.create_port(network_id=site.id, fixed_ips=[{"ip_address": "10.0.0.50"}])
    network.set_tags(port, ["theirs"])
    with pytest.raises(BadRequestException):
        cloud.connect("other").network.set_tags(port, ["x" * 61])
    description = on_cloud(other, base_domain="production.datacenter-east.example.com", endpoints=VIPS)
    description["nodes"][0] = {"name": "master0", "role": "master", "port": port.id}
    driver.provision(description)
    tags = network.get_port(port.id).tags
    assert (len(tags), max(map(len, tags)) <= 60, driver.provision(description).writes) == (5, True, 0)

    mark = f"day0:1:okd.{description['base_domain']}"
    network.set_tags(port, ["theirs", *(f"{mark} {tag.split()[1]}" for tag in tags if tag != "theirs")])
    description["platform"]["cloud"] = "member"
    assert driver.provision(description).writes == 0
    driver.teardown(description)
    after = network.get_port(port.id)
    assert (after.tags, after.security_group_ids, after.allowed_address_pairs) == (
        ["theirs"],
        port.security_group_ids,
        [],
    )


def test_a_cloud_without_routers_or_quota_details(site, other, run):
    assert "has no routers" in run.refused(on_cloud(other | {"create_network": True}))
    assert "no floating addresses" in run.refused(on_cloud(other, endpoints=VIPS | {"api_public": "auto"}))
    admin, project = cloud.connect("admin").network, cloud.connect().current_project_id
    admin.update_quota(project, ports=3)
    try:
        assert "quota of port: 4 more are needed" in run.refused(on_cloud(other))
    finally:
        admin.delete_quota(project)
    assert run.provision(on_cloud(other), check=True).changes


def test_ports_that_the_administrator_made_need_no_rights(shared, run):
    admin, project = cloud.connect("admin").network, cloud.connect().current_project_id

    def port(name, number, **more):
        address = [{"ip_address": f"10.0.0.{number}"}]
        return admin.create_port(name=name, network_id=shared.id, project_id=project, fixed_ips=address, **more)

    pairs = [{"ip_address": "10.0.0.5"}, {"ip_address": "10.0.0.7"}]
    made = [port("m", 10, allowed_address_pairs=pairs), port("api.okd.example.com", 5), port("theirs", 7)]
    description = on_cloud(nodes=[{"name": "m", "role": "master", "port": "m"}], endpoints=VIPS)
    try:
        assert "call it apps.okd.example.com" in run.refused(description)
        admin.update_port(made[2], name="apps.okd.example.com")
        run.provision(description)
        assert len(admin.get_port(made[0].id).security_group_ids) > len(made[0].security_group_ids)
        run.teardown(description)
        assert len(admin.get_port(made[0].id).allowed_address_pairs) == 2
    finally:
        for each in made:
            admin.delete_port(each, ignore_missing=False)
