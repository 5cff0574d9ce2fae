"""pfSense and OPNsense through their test doubles, with real daemons that serve what the routers would."""

import pytest
from ansible_collections.day0.network.plugins.module_utils._core.checks import dhcp as dhcp_checks
from ansible_collections.day0.network.plugins.module_utils._core.checks import dns as dns_checks
from ansible_collections.day0.network.plugins.module_utils._core.checks import routers as router_checks

from doubles import routers
from integration.contract.benches.routers import run_dnsmasq, run_unbound
from lab.machine import Controller
from support import acceptance
from support.clusters import cluster, dual_stack, node
from support.firmware import BY_FIRMWARE, boots_from
from support.on_routers import DOMAIN, RouterModules, nodes

pytestmark = [pytest.mark.apis, pytest.mark.usefixtures("lab")]  # a teardown probes the API's address


@pytest.fixture(params=[routers.PfSense, routers.OpnSense], ids=lambda double: double.__name__)
def router(request, driver):
    double = request.param().start()
    driver.credentials = double.credentials
    yield double
    double.close()


def dig(*query):
    return Controller().dig("10.0.0.2", *query)


@pytest.mark.parametrize("role", ["control_plane", "etcd"])
def test_reservation_stays_when_the_nodes_mac_is_unknown(router, role):
    modules, roles = RouterModules(router), {f"node0.{DOMAIN}": role}
    modules.run("reservations", roles=roles)
    without_mac = nodes(10, 11)
    without_mac[0]["mac"] = None
    assert modules.run("reservations", roles=roles, reservations=without_mac).changes == []


def test_real_unbound_serves_the_cluster(router, driver, boot):
    (host,) = boot("services")
    host.install("unbound")
    description = dual_stack(cluster(dns=router.section, dhcp=router.section))
    driver.provision(description)
    assert router.applies == 2  # once for each service
    run_unbound(host, router)
    acceptance.assert_resolves(dig, "okd.example.com", "10.0.0.2", "10.0.0.2", {"master0": "10.0.0.10"})
    assert dig("-x", "fd00:10::20") == ["worker0.okd.example.com."]
    assert "status: NOERROR" in Controller().sh("dig @10.0.0.2 x.apps.okd.example.com AAAA")

    driver.provision(cluster(dns=router.section, nodes=[node("sno", "master", 10)], endpoints=None))
    run_unbound(host, router)
    assert (dig("api.okd.example.com"), dig("-x", "10.0.0.10")) == (["10.0.0.10"], ["sno.okd.example.com."])


def test_a_cluster_below_another_clusters_wildcard_is_refused(driver):
    router = routers.OpnSense(dhcp="dnsmasq", dns="dnsmasq").start()
    driver.credentials = router.credentials
    driver.provision(cluster(dns=router.section))
    second = cluster(second=True, dns=router.section)
    run = driver.fails(second | {"base_domain": "apps.okd.example.com"})
    assert run.one(dns_checks.BELOW_ANOTHER_INGRESS, wildcard="*.apps.okd.example.com")
    assert driver.provision(second | {"base_domain": "apps.example.com"}).changes
    router.close()


def test_what_the_router_could_not_take_is_refused(router, driver):
    description = cluster(dhcp=router.section, dns=router.section)
    description["nodes"][0]["ip"] = "10.0.0.200"
    router.add_host("console.apps.okd.example.com", "10.0.0.99")
    run = driver.fails(description)
    assert run.one(dhcp_checks.ADDRESS_IN_POOL, pool="10.0.0.200-10.0.0.250")
    assert run.one(router_checks.NAME_BELOW_WILDCARD, subjects="console.apps.okd.example.com")


def test_two_nodes_swap_addresses_and_an_unknown_mac_keeps_its_reservation(router, driver):
    description = cluster(dhcp=router.section)
    driver.provision(description)
    first, second, third, _ = description["nodes"]
    first["ip"], second["ip"], third["mac"] = second["ip"], first["ip"], None
    driver.provision(description)
    assert [router.leases()[f"52:54:00:00:00:{mac}"] for mac in (10, 11, 12)] == ["10.0.0.11", "10.0.0.10", "10.0.0.12"]


@pytest.mark.parametrize("router", [lambda: routers.OpnSense((25, 7, 7))], ids=["OpnSense"], indirect=True)
def test_real_unbound_gives_a_single_node_one_ptr_where_every_override_brings_one(router, driver, boot):
    (host,) = boot("services")
    host.install("unbound")
    driver.provision(cluster(dns=router.section | {"ttl": 60}, nodes=[node("sno", "master", 10)], endpoints=None))
    run_unbound(host, router)
    assert [dig(f"{name}.okd.example.com") for name in ("api", "api-int", "x.apps", "sno")] == [["10.0.0.10"]] * 4
    assert dig("-x", "10.0.0.10") == ["sno.okd.example.com."]
    assert Controller().sh("dig @10.0.0.2 +noall +answer api.okd.example.com").split()[1] == "60"


@pytest.mark.parametrize(
    "router", [lambda: routers.OpnSense(dhcp="dnsmasq", dns="dnsmasq")], ids=["OpnSense"], indirect=True
)
def test_real_dnsmasq_gives_the_nodes_their_options_and_others_what_they_had(router, driver, boot, plug):
    def provision(boot_file):
        networks = {
            "gateway": "10.0.0.254",
            "nameservers": "10.0.0.3",
            "ntp": "10.0.0.4",
            "mtu": 1400,
            "search": "lab.test",
        }
        dhcp = router.section | {"next_server": "10.0.0.3", "boot_file": boot_file}
        run = driver.provision(cluster(dhcp=dhcp, dns=router.section, networks=networks))
        assert not [code for code in run.codes("warn") if code.endswith(("unused_key", "dhcp.option"))]

    (host,) = boot("services")
    host.install("dnsmasq")
    router.add("option", option="42", value="10.0.0.9", interface="lan")
    router.add("boot", filename="site.efi", servername="10.0.0.3", address="10.0.0.3", interface="lan")
    provision({"ipxe": BY_FIRMWARE["ipxe"]})
    provision(BY_FIRMWARE)  # so the firmwares' rows are added after iPXE's
    run_dnsmasq(host, router)
    master, other_client = plug(mac="52:54:00:00:00:10"), plug(mac="02:00:00:00:00:78")
    keys = ("ip", "router", "dns", "ntpsrv", "mtu", "search", "domain", "hostname")
    for client_id in ("0101", "0102"):
        given = " ".join(map(master.lease(client_id).get, keys))
        assert given == "10.0.0.10 10.0.0.254 10.0.0.3 10.0.0.4 1400 lab.test okd.example.com master0"
    for architecture, name in ((0, "bios"), (9, "uefi"), (11, "uefi_arm64"), (16, "uefi_http")):
        assert boots_from(master, architecture) == BY_FIRMWARE[name]
    assert boots_from(master, 7, ipxe=True) == BY_FIRMWARE["ipxe"]
    other_lease = other_client.lease()
    assert [other_lease.get(key) for key in keys[1:5]] == ["10.0.0.2", "10.0.0.2", "10.0.0.9", None]
    assert boots_from(other_client, 7) == "site.efi"
    acceptance.assert_resolves(dig, "okd.example.com", "10.0.0.2", "10.0.0.2", {"master0": "10.0.0.10"})
