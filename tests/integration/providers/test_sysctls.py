"""Sysctls and tunnel offload on running nodes."""

import re
from itertools import count

import pytest

from support.clusters import cluster, kubernetes
from support.driver import hosts_not_booted

pytestmark = pytest.mark.nodes
other_nodes = hosts_not_booted("master[12]", "worker*")


@pytest.fixture
def master(boot):
    return boot("master0")[0]


def test_setting_that_would_undo_a_sysctl_is_named(master, driver):
    description = cluster(distribution="k3s", sysctls="host")
    for path, line in (
        ("/etc/sysctl.d/99-hardening.conf", "net.ipv4.ip_forward = 0"),
        ("/etc/sysctl.conf", "net/ipv4/conf/all/forwarding=0"),
        ("/etc/sysctl.d/10-early.conf", "net.ipv4.conf.eth0.forwarding=0"),
    ):
        master.write(path, line + "\n")
        assert path.rpartition("/")[2] in driver.refused(description)
        master.write(path, "")
    master.write("/etc/sysctl.d/10-early.conf", "net.ipv4.ip_forward=0\nnet.bridge.bridge-nf-call-iptables=0\n")
    master.reboot()
    driver.provision(description)
    assert master.sh("cat /etc/modules-load.d/day0-*").endswith("br_netfilter\n")
    master.reboot()
    assert master.sh("sysctl -n net.ipv4.ip_forward net.bridge.bridge-nf-call-iptables").split() == ["1", "1"]
    master.sh("sysctl net.ipv4.conf.eth0.forwarding=0")
    assert "net.ipv4.conf.eth0.forwarding is 0 on the running host" in driver.refused(description)


@pytest.mark.parametrize(
    ("extra", "message"),
    [({"net.ipv4.no_such": 1}, "no such setting"), ({"net.core.somaxconn": "many"}, "kernel refused")],
)
def test_bad_sysctl_changes_nothing(master, driver, extra, message):
    run = driver.attempt("provision", cluster(cni="antrea", sysctls={"provider": "host", "extra": extra}))
    assert message in str(run.errors)
    assert master.sh("sysctl -n net.ipv4.ip_forward; find /etc /var/lib -name '*day0*'") == "0\n"


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("net.ipv4.ip_local_reserved_ports", "30000,30001"),
        ("net.core.somaxconn", "0x1001"),
        ("net.ipv4.tcp_rmem", "8192"),
    ],
)
def test_sysctl_that_the_kernel_spells_differently_settles_and_is_restored(boot, driver, name, value):
    (master,) = boot("master0")
    before = master.sh(f"sysctl -n {name}")
    description = cluster(sysctls={"provider": "host", "extra": {name: value}})
    driver.provision(description)
    assert master.sh(f"sysctl -n {name}").strip() not in (before.strip(), value)
    assert driver.provision(description).changes == []
    driver.teardown(description)
    assert master.sh(f"sysctl -n {name}") == before


def test_settings_that_the_forwarding_switch_resets_are_restored(boot, driver):
    def settings():
        return master.sh("sysctl -a -r '\\.(forwarding|accept_redirects|somaxconn)$'")

    def with_extra(**more):
        extra = {"net.ipv4.ip_forward": True, "net.core.somaxconn": 5000, **more}
        return cluster(sysctls={"provider": "host", "extra": extra})

    (master,) = boot("master0")
    master.sh("sysctl net.ipv4.conf.eth0.forwarding=1 net.ipv4.conf.all.accept_redirects=0")
    master.write("/etc/sysctl.d/50-site.conf", "net.core.somaxconn = 4096\n")
    before = settings()
    assert "the kernel refused" in str(driver.attempt("provision", with_extra(**{"net.ipv4.tcp_ecn": "x"})).errors)
    assert settings() == before
    for kill_at in count(1):
        assert "50-site.conf sets net.core.somaxconn to 4096" in str(driver.provision(with_extra()).findings("warn"))
        assert (master.sh("sysctl -n net.ipv4.ip_forward"), driver.provision(with_extra()).changes) == ("1\n", [])
        killed = driver.teardown(with_extra(), force=True, kill_at=kill_at).killed
        driver.teardown(with_extra(), force=True)
        assert settings() == before
        if not killed:
            break


def test_tunnel_offload_stays_off_across_a_reboot_and_is_restored(master, driver):
    """The lab has no vmxnet3. A veth has the same two switches."""

    def switches():
        return re.findall(r"tx-udp_tnl\S*: (\w+)", master.sh("ethtool --show-features eth0"))

    master.sh("ethtool --features eth0 tx-udp_tnl-csum-segmentation off")
    platform = {"type": "vsphere", "offload_workaround": True}
    description = kubernetes("rke2", platform=platform, security_groups="none")
    assert driver.provision(description, check=True).changes
    assert switches() == ["on", "off"]
    driver.provision(description)
    assert (switches(), driver.provision(description).changes) == (["off", "off"], [])
    master.reboot()
    assert switches() == ["off", "off"]
    master.sh("ethtool --features eth0 tx-udp_tnl-segmentation on")
    assert driver.provision(description).changes
    assert switches() == ["off", "off"]
    driver.provision(description | {"platform": "vsphere"})
    assert switches() == ["on", "off"]
    driver.provision(description)
    driver.teardown(description)
    assert (switches(), master.sh("find /etc/systemd -name 'day0*'")) == (["on", "off"], "")
