"""A lost ledger, an interrupted installation, a cluster that only some hosts can see, and values in other spellings."""

from itertools import count

import pytest

from doubles.routers import PfSense
from lab import hosts
from lab.machine import Controller
from support.api_server import serve_api
from support.clusters import cluster, dual_stack

pytestmark = pytest.mark.daemons

SHARED = [("dns", "bind"), ("dns", "dnsmasq"), ("dhcp", "kea"), ("dhcp", "isc"), ("dhcp", "dnsmasq")]
CONFIGURATION = "find /etc -path '*day0*' -type f | sort | xargs tail -n+1"
ON_SERVICES = {"provider": "dnsmasq", "host": "services"}


@pytest.fixture
def services(boot):
    return boot("services")[0]


@pytest.mark.parametrize("moment", ["preinst", "postinst"])
def test_an_installation_that_was_killed_is_finished(services, driver, moment):
    """The package's own script kills dpkg, apt and the provider, once. Then the host restarts."""
    killer = "[ -e /var/tmp/killed ] || { touch /var/tmp/killed; pkill -KILL -x 'pytest|apt-get|dpkg'; exit 1; }"
    services.sh(f"""cd /srv/packages; dpkg-deb -R dnsmasq_*.deb /tmp/d; touch /tmp/d/DEBIAN/{moment}
        sed -i "1a {killer}" /tmp/d/DEBIAN/{moment}; dpkg-deb -b -Znone /tmp/d dnsmasq_*.deb
        apt-ftparchive packages . >Packages; apt-get update""")
    with pytest.raises(ValueError, match="Expecting value"):  # the provider gave no answer
        driver.provision(cluster(dns=ON_SERVICES))
    assert services.sh("dpkg --audit || true")
    services.reboot()
    driver.provision(cluster(dns=ON_SERVICES))
    assert Controller().dig("10.0.0.2", "api.okd.example.com") == ["10.0.0.2"]
    assert services.sh("dpkg --audit") == ""


def test_someone_elses_unfinished_installation_is_left_alone(services, driver):
    services.sh("dpkg --unpack /srv/packages/sqlite3_*.deb")
    assert "someone else's installation is unfinished" in driver.refused(cluster(dns=ON_SERVICES))


def test_a_kill_while_a_stale_lease_is_released_leaves_the_server_running(services, driver, plug):
    description = cluster(dhcp=ON_SERVICES)
    driver.provision(description)
    neighbour = plug(mac="52:54:00:00:00:11")
    assert plug(mac="52:54:00:00:00:10").lease()["ip"] == "10.0.0.10"
    description["nodes"][0]["mac"] = "52:54:00:00:00:99"
    kill_at = 1
    while driver.provision(description, kill_at=kill_at).killed:
        assert neighbour.lease().get("ip") == "10.0.0.11", kill_at
        kill_at += 1
    assert plug(mac="52:54:00:00:00:99").lease()["ip"] == "10.0.0.10"


@pytest.mark.parametrize(
    ("provider", "package", "path", "text"),
    [
        (
            "isc",
            "isc-dhcp-server",
            "/etc/dhcp/dhcpd.conf",
            "subnet 10.0.0.0 netmask 255.255.255.0 { }\n"
            "host a{ Hardware Ethernet 52:54:0:0:0:A; fixed-address 10.0.0.77; }",
        ),
        ("dnsmasq", "dnsmasq", "/etc/dnsmasq.d/site.conf", "dhcp-host=52:54:0:0:0:a,10.0.0.77"),
    ],
    ids=["isc", "dnsmasq"],
)
def test_a_mac_in_a_short_spelling_is_the_same_mac(services, driver, provider, package, path, text):
    services.install(package)
    services.write("/etc/default/isc-dhcp-server", 'INTERFACESv4="eth0"\n')
    services.write(path, text + "\n")
    services.sh(f"systemctl reset-failed; systemctl restart {package}")
    description = cluster(dhcp={"provider": provider, "host": "services"})
    description["nodes"][0]["mac"] = "52:54:00:00:00:0a"
    assert "already reserves 10.0.0.77 for 52:54:00:00:00:0a" in driver.refused(description)


@pytest.mark.parametrize("asked", ["dns", "probe"])
def test_a_cluster_that_the_controller_cannot_reach_is_still_guarded(boot, driver, plug, request, asked):
    boot(*{"dns": ["services"], "probe": ["services2"]}[asked])
    description = cluster(dns=ON_SERVICES, endpoints={"api": "10.0.0.11", "ingress": "10.0.0.11"})
    if asked == "probe":
        router = PfSense().start()
        request.addfinalizer(router.close)
        driver.credentials = router.credentials
        description |= {"dns": {"provider": "pfsense", **router.connection}, "probe": "services2"}
    driver.provision(description)
    serve_api(master := plug("10.0.0.11/24"), "master1")
    master.run("ip", "route", "add", "blackhole", hosts.GATEWAY)
    assert "answers at 10.0.0.11 port 6443, asked from services" in driver.refused(description, "teardown")
    master.run("ip", "link", "set", "eth0", "down")
    assert driver.teardown(description).changes


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("net.ipv4.ip_local_reserved_ports", "30000,30001"),
        ("net.core.somaxconn", "0x1001"),
        ("net.ipv4.tcp_rmem", "8192"),
    ],
)
def test_a_sysctl_that_the_kernel_spells_differently_settles_and_is_restored(boot, driver, name, value):
    (master,) = boot("master0")
    before = master.sh(f"sysctl -n {name}")
    description = cluster(sysctls={"provider": "host", "extra": {name: value}})
    driver.provision(description)
    assert master.sh(f"sysctl -n {name}").strip() not in (before.strip(), value)
    assert driver.provision(description).changes == []
    driver.teardown(description)
    assert master.sh(f"sysctl -n {name}") == before


def test_what_the_switch_for_forwarding_resets_is_restored(boot, driver):
    def settings():
        return master.sh("sysctl -a -r '\\.(forwarding|accept_redirects|somaxconn)$'")

    def with_extra(**more):
        extra = {"net.ipv4.ip_forward": True, "net.core.somaxconn": 5000, **more}
        return cluster(sysctls={"provider": "host", "extra": extra})

    (master,) = boot("master0")
    master.sh("sysctl net.ipv4.conf.eth0.forwarding=1 net.ipv4.conf.all.accept_redirects=0")
    master.write("/etc/sysctl.d/50-site.conf", "net.core.somaxconn = 4096\n")
    before = settings()
    assert "the kernel refused" in str(driver.attempt("provision", with_extra(**{"net.ipv4.tcp_ecn": "x"})).faults)
    assert settings() == before
    for kill_at in count(1):
        assert "50-site.conf sets net.core.somaxconn to 4096" in str(driver.provision(with_extra()).findings("warn"))
        assert (master.sh("sysctl -n net.ipv4.ip_forward"), driver.provision(with_extra()).changes) == ("1\n", [])
        killed = driver.teardown(with_extra(), force=True, kill_at=kill_at).killed
        driver.teardown(with_extra(), force=True)
        assert settings() == before
        if not killed:
            break
