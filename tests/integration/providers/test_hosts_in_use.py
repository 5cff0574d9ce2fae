"""What a run learns only on a host: a reservation in another spelling, and a cluster that only that host can reach."""

import pytest

from doubles.routers import PfSense
from lab import hosts
from support.api_server import serve_api
from support.clusters import cluster

pytestmark = pytest.mark.daemons

ON_SERVICES = {"provider": "dnsmasq", "host": "services"}


@pytest.fixture
def services(boot):
    return boot("services")[0]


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
def test_mac_without_leading_zeros_is_the_same_mac(services, driver, provider, package, path, text):
    services.install(package)
    services.write("/etc/default/isc-dhcp-server", 'INTERFACESv4="eth0"\n')
    services.write(path, text + "\n")
    services.sh(f"systemctl reset-failed; systemctl restart {package}")
    description = cluster(dhcp={"provider": provider, "host": "services"})
    description["nodes"][0]["mac"] = "52:54:00:00:00:0a"
    assert driver.fails(description).one("dhcp.conflict", addresses=["10.0.0.77"], mac="52:54:00:00:00:0a")


@pytest.mark.parametrize("section", ["dns", "probe"])
def test_cluster_that_the_controller_cannot_reach_is_still_guarded(boot, driver, plug, request, section):
    host = "services" if section == "dns" else "services2"
    boot(host)
    description = cluster(dns=ON_SERVICES, endpoints={"api": "10.0.0.11", "ingress": "10.0.0.11"})
    if section == "probe":
        router = PfSense().start()
        request.addfinalizer(router.close)
        driver.credentials = router.credentials
        description |= {"dns": {"provider": "pfsense", **router.connection}, "probe": "services2"}
    driver.provision(description)
    master = plug("10.0.0.11/24")
    serve_api(master, "master1")
    master.run("ip", "route", "add", "blackhole", hosts.GATEWAY)
    (is_up,) = [
        error for error in driver.fails(description, "teardown").find("platform.running") if error["measured_from"]
    ]
    assert "answers at 10.0.0.11 port 6443" in is_up["message"]
    assert is_up["measured_from"] == host
    master.run("ip", "link", "set", "eth0", "down")
    assert driver.teardown(description).changes
