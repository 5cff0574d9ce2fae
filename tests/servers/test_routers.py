"""pfSense and OPNsense through our doubles, with real Unbound as the judge of what they would serve."""

import pytest

from contract.benches.routers import run_unbound
from doubles import routers
from lab.machine import Controller
from support import acceptance
from support.clusters import cluster, dual_stack, node

pytestmark = pytest.mark.usefixtures("lab")  # a teardown probes the API's address


@pytest.fixture(params=[routers.PfSense, routers.OpnSense], ids=lambda double: double.__name__)
def router(request, driver):
    double = request.param().start()
    driver.credentials = double.credentials
    yield double
    double.close()


def dig(*question):
    return Controller().dig("10.0.0.2", *question)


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


def test_what_the_router_could_not_take_is_refused(router, driver):
    description = cluster(dhcp=router.section, dns=router.section)
    description["nodes"][0]["ip"] = "10.0.0.200"
    router.add_host("console.apps.okd.example.com", "10.0.0.99")
    faults = driver.refused(description)
    assert "lies in the router's pool 10.0.0.200-10.0.0.250" in faults
    assert "console.apps.okd.example.com: an override under a wildcard" in faults


def test_two_nodes_swap_addresses_and_an_unknown_mac_keeps_its_reservation(router, driver):
    description = cluster(dhcp=router.section)
    driver.provision(description)
    first, second, third, _ = description["nodes"]
    first["ip"], second["ip"], third["mac"] = second["ip"], first["ip"], None
    driver.provision(description)
    assert sorted(router.leases().items())[:3] == [
        (f"52:54:00:00:00:{mac}", f"10.0.0.{ip}") for mac, ip in ((10, 11), (11, 10), (12, 12))
    ]


@pytest.mark.parametrize("router", [routers.PfSense], indirect=True)
@pytest.mark.parametrize("theirs", ["", "server:\r\n  verbosity: 2", "# ends with a line break\n\n"])
def test_custom_options_survive_byte_for_byte(router, driver, theirs):
    router.stored["options"] = theirs
    driver.provision(cluster(dns=router.section))
    router.stored["options"] += "\n# added later"
    driver.provision(cluster(dns=router.section, endpoints={"api": "10.0.0.3", "ingress": "10.0.0.3"}))
    driver.teardown(cluster(dns=router.section))
    assert router.stored["options"] == theirs + "\n# added later"
