"""Each host provider's first run, rerun and teardown on Debian 13, under the limits of its AppArmor profiles.

All tests share two hosts, and each provider installs its own packages there.
"""

import json
from contextlib import contextmanager

import pytest
from ansible_collections.day0.network.plugins.module_utils._core.checks import on_host

from lab import flavours, hosts, images
from lab.machine import Controller
from lab.shell import wait_for
from support import sites
from support.clusters import cluster, dual_stack, node
from support.driver import hosts_not_booted
from support.firmware import BY_FIRMWARE, boots_from

pytestmark = pytest.mark.daemons
other_nodes = hosts_not_booted("master[12]", "worker*")

MASTER0, WORKER0, POOL_CLIENT = "52:54:00:00:00:10", "52:54:00:00:00:20", "02:00:00:00:00:78"
BOOTING = {"pool": ["10.0.0.200", "10.0.0.200"], "next_server": "10.0.0.3", "boot_file": BY_FIRMWARE}
LEFT_BEHIND = "find /etc /var/lib -name '*day0*'; systemctl list-units --state=active --no-legend 'day0*'"


@pytest.fixture(scope="module")
def both(lab):
    yield [flavours.as_confined(host) for host in hosts.start(["services", "services2"], images.DEBIAN_13)]
    hosts.stop_all()


@pytest.fixture
def services(both):
    return both[0]


@pytest.fixture
def provisioned(both, driver):
    """Return a context within which a description is provisioned. It checks the rerun and the teardown at its end."""

    @contextmanager
    def context(description):
        try:
            assert driver.provision(description).changes
            yield
            assert driver.provision(description).changes == []
        finally:
            driver.teardown(description, force=True)
        assert [host.sh(LEFT_BEHIND) for host in both] == ["", ""]

    return context


def on_services(provider, **keys):
    return {"provider": provider, "host": "services", **keys}


def with_master0_on_services2(**keys):
    description = cluster(**keys)
    description["nodes"][0] |= {"host": "services2", "ip": "10.0.0.3"}
    return description


def with_two_load_balancers():
    endpoints = {"api": "10.0.0.5", "ingress": "10.0.0.5"}
    description = cluster(load_balancer={"provider": "haproxy", "host": "balancers"}, endpoints=endpoints)
    description["nodes"] += [node("services", "other", 2), node("services2", "other", 3)]
    return description


@pytest.mark.parametrize("provider", ["dnsmasq", "kea", "isc"])
def test_dhcp_server_gives_addresses_and_boot_files(provider, provisioned, plug):
    description = cluster(dhcp=on_services(provider, **BOOTING))
    with provisioned(dual_stack(description) if provider == "kea" else description):
        master = plug(mac=MASTER0)
        assert master.lease()["ip"] == "10.0.0.10"
        assert boots_from(master, 7) == "ipxe.efi"
        assert boots_from(plug(mac=POOL_CLIENT), 0) == "undionly.kpxe"
        if provider == "kea":
            assert "new_ip6_address=fd00:10::10" in master.lease6()


def test_kea_that_serves_others_is_joined(services, provisioned, plug):
    services.install("kea-dhcp4-server")
    server = {
        "interfaces-config": {"interfaces": ["eth0"]},
        "subnet4": [{"id": 1, "subnet": "10.0.0.0/24", "match-client-id": False, "pools": [{"pool": "10.0.0.200/32"}]}],
        # Both are in folders that only Kea's user may write to.
        "control-socket": {"socket-type": "unix", "socket-name": "/run/kea/kea4-ctrl-socket"},
        "loggers": [
            {"name": "kea-dhcp4", "severity": "INFO", "output-options": [{"output": "/var/log/kea/kea-dhcp4.log"}]}
        ],
    }
    config = json.dumps({"Dhcp4": server})
    services.sh("systemctl stop kea-dhcp4-server; rm -f /var/lib/kea/*.csv*")
    with services.administered({"/etc/kea/kea-dhcp4.conf": config}, "kea-dhcp4-server"):
        with provisioned(cluster(dhcp=on_services("kea"))):
            assert plug(mac=MASTER0).lease()["ip"] == "10.0.0.10"
        assert plug(mac=POOL_CLIENT).lease()["ip"] == "10.0.0.200"


@pytest.mark.parametrize("provider", ["dnsmasq", "bind"])
def test_dns_server_answers(provider, provisioned):
    with provisioned(cluster(dns=on_services(provider))):
        assert Controller().dig("10.0.0.2", "x.apps.okd.example.com") == ["10.0.0.2"]
        assert Controller().dig("10.0.0.2", "-x", "10.0.0.10") == ["master0.okd.example.com."]


def test_bind_that_serves_others_is_joined(services, provisioned):
    services.install("bind9")
    options = {"/etc/bind/named.conf.options": 'options { directory "/var/cache/bind"; recursion no; };\n'}
    with services.administered(sites.OWN_BIND | options, "named"), provisioned(cluster(dns=on_services("bind"))):
        assert Controller().dig("10.0.0.2", "x.apps.okd.example.com") == ["10.0.0.2"]
        assert Controller().dig("10.0.0.2", "printer.example.org") == ["10.0.0.77"]


def test_one_load_balancer_forwards(provisioned, plug):
    plug("10.0.0.20/24", mac=WORKER0).listen(443)
    with provisioned(cluster(load_balancer=on_services("haproxy"))):
        assert Controller().reaches("10.0.0.2", 443)


def test_two_load_balancers_hand_over_the_address(both, provisioned, plug):
    def holders():
        return [host for host in both if "10.0.0.5" in host.sh("ip address")]

    plug("10.0.0.20/24", mac=WORKER0).listen(443)
    with provisioned(with_two_load_balancers()):
        wait_for("the address", lambda: len(holders()) == 1 and Controller().reaches("10.0.0.5", 443), 20)
        (first,) = holders()
        first.run("systemctl", "stop", "day0-haproxy-okd.example.com")
        wait_for("the other", lambda: holders() == [host for host in both if host != first], 20)
        assert Controller().reaches("10.0.0.5", 443)
        first.run("systemctl", "start", "day0-haproxy-okd.example.com")


def test_error_names_keepalived_if_it_rejects_its_file(services, driver):
    services.write("/usr/local/sbin/keepalived", "#!/bin/sh\necho Unknown keyword >&2; exit 1\n")
    services.run("chmod", "+x", "/usr/local/sbin/keepalived")
    try:
        run = driver.attempt("provision", with_two_load_balancers())
    finally:
        services.run("rm", "/usr/local/sbin/keepalived")
    assert run.find(on_host.FILES_REJECTED, subjects="services", program="keepalived", error="Unknown keyword")


def test_sysctls_are_set_and_restored(both, provisioned):
    with provisioned(with_master0_on_services2(cni="antrea", sysctls="host")):
        assert both[1].sh("sysctl -n net.ipv4.ip_forward") == "1\n"
    assert both[1].sh("sysctl -n net.ipv4.ip_forward") == "0\n"


@pytest.mark.parametrize("provider", ["nftables", "firewalld"])
def test_node_firewall_lets_in_only_the_other_nodes(provider, both, provisioned, plug):
    peer, outsider = plug("10.0.0.11/24", mac="52:54:00:00:00:11"), plug("10.0.0.99/24", mac=POOL_CLIENT)
    with provisioned(with_master0_on_services2(security_groups=provider)):
        both[1].listen(10250)
        assert peer.reaches("10.0.0.3", 10250)
        assert not outsider.reaches("10.0.0.3", 10250)
    assert outsider.reaches("10.0.0.3", 10250)
