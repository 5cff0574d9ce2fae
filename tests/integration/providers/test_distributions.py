"""First runs on hosts that pass for RHEL and Ubuntu. The contract suite also runs on RHEL 9."""

import dns.message
import dns.query
import pytest

from lab import flavours, hosts
from lab.machine import Controller
from lab.shell import wait_for
from support import sites
from support.clusters import cluster, node
from support.driver import hosts_not_booted

pytestmark = pytest.mark.daemons
other_nodes = hosts_not_booted("master[12]", "worker*")

MASTER0 = "52:54:00:00:00:10"
LATE_ADDRESS = """[Unit]
DefaultDependencies=no
Before=sysinit.target
[Service]
Type=oneshot
ExecStart=ip address delete 10.0.0.2/24 dev eth0
[Install]
WantedBy=sysinit.target
"""


def on_services(**providers):
    return cluster(**{section: {"provider": name, "host": "services"} for section, name in providers.items()})


def resolves(name):
    return Controller().dig("10.0.0.2", name) == ["10.0.0.2"]


@pytest.fixture
def services(boot):
    return boot("services")[0]


@pytest.fixture
def pair(boot, plug):
    """Return a description with two load balancers, and those hosts. A worker answers behind them."""
    plug("10.0.0.20/24").listen(443)
    ends = {"api": "10.0.0.5", "ingress": "10.0.0.5"}
    description = cluster(load_balancer={"provider": "haproxy", "host": "balancers"}, endpoints=ends)
    description["nodes"] += [node("services", "other", 2), node("services2", "other", 3)]
    return description, boot("services", "services2")


def holders(load_balancers):
    """Return the hosts that have the shared address now."""
    return [host for host in load_balancers if "10.0.0.5" in host.sh("ip address")]


@pytest.mark.parametrize("release", [9, 10])
def test_first_dnsmasq_run_on_el_matches_its_preview(services, driver, plug, release):
    flavours.as_el(services, release)
    description = on_services(dns="dnsmasq", dhcp="dnsmasq")
    preview = driver.provision(description, check=True)
    assert driver.provision(description).diffs == preview.diffs
    assert ("2.85" in services.sh("dnsmasq --version")) == (release == 9)
    assert driver.provision(description).changes == []
    assert plug(mac=MASTER0).lease()["ip"] == "10.0.0.10"
    for name in ("api", "x.apps", "a.b.apps"):
        assert resolves(f"{name}.okd.example.com")
        reply = dns.query.udp(dns.message.make_query(f"{name}.okd.example.com", "AAAA"), "10.0.0.2", 2)
        assert (reply.rcode(), reply.answer) == (0, [])
    assert not resolves("myapps.okd.example.com")


@pytest.mark.parametrize("release", [9, 10])
def test_local_dnsmasq_cache_on_el_keeps_working(services, driver, release):
    flavours.as_el(services, release).run("dnf", "install", "dnsmasq")
    with services.administered({"/etc/dnsmasq.d/site.conf": sites.OWN_DNSMASQ}, "dnsmasq"):
        assert Controller().dig("10.0.0.2", "printer.example.org") == []
        driver.provision(on_services(dns="dnsmasq"))
        assert resolves("x.apps.okd.example.com")
        assert services.dig("127.0.0.1", "printer.example.org") == ["10.0.0.77"]
        services.sh("rm -r /etc/day0/state")
        driver.teardown(on_services(dns="dnsmasq"))
        assert services.dig("127.0.0.1", "printer.example.org") == ["10.0.0.77"]


def test_daemons_come_up_although_the_address_is_late(services, driver, plug):
    flavours.as_el(services)
    plug("10.0.0.20/24").listen(443)
    driver.provision(on_services(dns="dnsmasq", load_balancer="haproxy"))
    services.write("/etc/systemd/system/late.service", LATE_ADDRESS)
    services.run("systemctl", "enable", "late")
    services.reboot()
    wait_for("both to fail", lambda: services.sh("journalctl -b -o cat").count("Failed to start") > 5, 30)
    services.sh("ip address add 10.0.0.2/24 dev eth0")
    wait_for("both", lambda: resolves("api.okd.example.com") and Controller().reaches("10.0.0.2", 443), 20)


@pytest.mark.slow
def test_two_load_balancers_work_under_the_selinux_policy(pair, driver):
    description, load_balancers = pair
    for host in load_balancers:
        flavours.as_el(host)
    driver.provision(description)
    wait_for("the address", lambda: Controller().reaches("10.0.0.5", 443), 20)
    (first,) = holders(load_balancers)
    first.run("systemctl", "stop", "day0-haproxy-okd.example.com")
    wait_for("the other", lambda: holders(load_balancers) == [host for host in load_balancers if host != first], 20)
    assert Controller().reaches("10.0.0.5", 443)
    driver.teardown(description)
    assert [host.sh("getsebool haproxy_connect_any").split()[-1] for host in load_balancers] == ["off", "off"]


def test_selinux_boolean_is_restored_if_haproxy_does_not_start(services, driver):
    flavours.as_el(services)
    services.write("/etc/systemd/system/day0-haproxy-.service.d/site.conf", "[Service]\nExecStartPre=/bin/false\n")
    assert "the old files are back" in str(driver.attempt("provision", on_services(load_balancer="haproxy")).errors)
    assert services.sh("getsebool haproxy_connect_any").endswith("off\n")


@pytest.mark.parametrize(
    ("release", "lacking", "advice", "offered"), [(9, "kea", "EPEL", "isc"), (10, "isc", "use `kea`", "kea")]
)
def test_package_that_el_lacks_is_named_before_any_write(services, driver, plug, release, lacking, advice, offered):
    flavours.as_el(services, release)
    assert advice in driver.refused(on_services(dhcp=lacking, load_balancer="haproxy"))
    assert services.sh("find /etc /var/lib -name '*day0*'; which haproxy || true") == ""
    driver.provision(on_services(dhcp=offered))
    assert plug(mac=MASTER0).lease()["ip"] == "10.0.0.10"


def test_el_kernel_without_br_netfilter_gets_the_package_of_its_own_version(boot, driver):
    """The lab's kernel loads no modules, so a script stands for modprobe, and the setting is hidden until it runs."""
    master = flavours.as_el(boot("master0")[0], 10)
    modprobe = '#!/bin/sh\n[ -e /extra ] || exit 1\n[ "$1" = --dry-run ] || umount /proc/sys/net/bridge || true\n'
    master.write("/usr/sbin/modprobe", modprobe)
    master.sh("chmod +x /usr/sbin/modprobe; echo 0 >/proc/sys/net/bridge/bridge-nf-call-iptables")
    master.sh("mount -t tmpfs tmpfs /proc/sys/net/bridge")
    description = cluster(distribution="k3s", sysctls="host")
    package = master.sh("echo kernel-modules-extra-$(uname -r)").strip()
    assert package in driver.refused(description)
    master.write(f"/srv/el/{package}/install", "touch /extra\n")
    first = driver.provision(description).changes[0]
    assert (first["action"], first["kind"], first["name"]) == ("create", "package", package)
    assert master.sh("sysctl -n net.bridge.bridge-nf-call-iptables") == "1\n"
    assert driver.provision(description).changes == []


def test_kea_works_on_ubuntu_2204(services, driver, plug):
    flavours.as_ubuntu_2204(services)
    description = on_services(dhcp="kea")
    preview = driver.provision(description, check=True)
    assert driver.provision(description).diffs == preview.diffs
    assert services.sh("kea-dhcp4 -v") == "2.0.2\n"
    assert plug(mac=MASTER0).lease()["ip"] == "10.0.0.10"
    assert driver.provision(description).changes == []


def enable_ufw(host):
    host.install("ufw")
    host.sh("ufw logging off; ufw allow 22/tcp; ufw --force enable")


@pytest.mark.slow
def test_ufw_is_opened_and_closed_again(services, driver, plug):
    plug("10.0.0.20/24").listen(443)
    services.listen(8080)
    description = on_services(dns="dnsmasq", dhcp="dnsmasq", load_balancer="haproxy")
    driver.provision(description)
    enable_ufw(services)
    services.sh("ufw allow in on eth0 to any port 80 proto tcp comment existing")
    services.sh("ufw deny 80/tcp; ufw deny 443/udp; ufw deny from 192.0.2.9 to any port 443")  # none is in our way
    rules = services.sh("cat /etc/ufw/user*.rules")
    assert not resolves("api.okd.example.com")

    for rule in ("deny in on eth0 to any port 443 proto tcp", "reject 400:500/tcp"):
        services.sh(f"ufw {rule}")
        assert f"ufw {rule}" in driver.refused(description)
        services.sh(f"ufw delete {rule}")

    driver.provision(description)
    assert driver.provision(description).changes == []
    services.run("ufw", "reload")
    assert resolves("api.okd.example.com")
    assert plug(mac=MASTER0).lease()["ip"] == "10.0.0.10"
    assert Controller().reaches("10.0.0.2", 443)
    assert not Controller().reaches("10.0.0.2", 8080)
    driver.teardown(description)
    assert services.sh("cat /etc/ufw/user*.rules") == rules


@pytest.mark.slow
def test_ufw_lets_the_load_balancers_elect_one_holder(pair, driver):
    description, load_balancers = pair
    for host in load_balancers:
        enable_ufw(host)
    # Before 0.36.2, as on Ubuntu 22.04, it has no name for the protocol.
    hosts.Host("services2").sh('sed -i "s/, .vrrp.//" /usr/lib/python3/dist-packages/ufw/util.py')
    driver.provision(description)
    assert ["vrrp" in host.sh("ufw show added") for host in load_balancers] == [True, False]
    wait_for("the address", lambda: Controller().reaches("10.0.0.5", 443), 20)
    for _ in range(2):  # each must hear the other
        (first,) = holders(load_balancers)
        first.run("systemctl", "restart", "day0-keepalived-okd.example.com")
        wait_for("the other", lambda first=first: holders(load_balancers) not in ([], [first]), 20)
        first.run("sleep", 3)
    assert len(holders(load_balancers)) == 1
    assert driver.provision(description).changes == []
