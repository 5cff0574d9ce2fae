"""A host's stored state: moved from its former folder, lost, or damaged."""

import pytest

from lab.machine import Controller
from support.api_server import serve_api
from support.clusters import cluster, dual_stack

pytestmark = pytest.mark.dhcp

TOOLS_WITH_SHARED_FILES = [("dns", "bind"), ("dns", "dnsmasq"), ("dhcp", "kea"), ("dhcp", "isc"), ("dhcp", "dnsmasq")]
CONFIGURATION = "find /etc -path '*day0*' ! -path '/etc/day0/state/*' -type f | sort | xargs tail -n+1"
# A start or a reload changes one of these.
SERVICE_EVENTS = "systemctl show -p InvocationID -p ExecReload dnsmasq 'day0-*' 'kea-*'"
AS_AN_EARLIER_RELEASE_LEFT_IT = (
    "sed -i '/\"marker\"/d' /etc/day0/state/*/*.json; mv /etc/day0/state /var/lib/day0; rmdir /etc/day0 || true"
)
FIRST, SECOND = "okd.example.com", "okd.example.com.test"


@pytest.fixture
def services(boot):
    return boot("services")[0]


def two_clusters(section, provider):
    """Return a plain cluster, and a second one that uses most of what the shared files can hold."""
    settings = {"provider": provider, "host": "services"}
    more = {"forwarders": "10.0.0.1", "ttl": 60}
    if section == "dhcp":
        boot_files = {"ipxe": "boot.ipxe?${net0/mac}", "uefi": "a.efi", "uefi_http": "http://10.0.0.5/a.efi"}
        more = {"pool": "10.0.0.200-10.0.0.250", "next_server": "10.0.0.5", "boot_file": boot_files}
    networks = {"mtu": 1400, "ntp": "10.0.0.1", "search": ["a.example", "b.example"]}
    outside = [{"name": "registry.example.net", "type": "A", "value": "10.0.0.60"}]
    second = cluster(second=True, networks=networks, extra_records=outside, **{section: settings | more})
    return cluster(**{section: settings}), second if provider == "isc" else dual_stack(second)


@pytest.mark.parametrize(("section", "provider"), TOOLS_WITH_SHARED_FILES)
def test_lost_or_damaged_state_costs_no_cluster_anything(services, driver, plug, section, provider):
    def serves_the_second():
        if section == "dns":
            return Controller().dig("10.0.0.2", "-x", "10.0.0.110") == [f"master0.{SECOND}."]
        return client.lease(tries=2).get("ip") == "10.0.0.110"

    def lines_without_serials():
        return sorted(services.sh(CONFIGURATION + " | grep -v SOA").split())

    first, second = two_clusters(section, provider)
    client = plug(mac="52:54:00:00:01:10")
    driver.provision(second)
    alone = lines_without_serials()
    driver.provision(first)
    together = services.sh(CONFIGURATION)

    services.sh("rm -r /etc/day0/state")
    assert SECOND in driver.fails(first, "teardown", force=True).one(f"{section}.record")["fix"]
    assert f"{FIRST}," in driver.provision(second).one(f"{section}.record", status="skipped")["fix"]
    assert services.sh(CONFIGURATION) == together
    assert not driver.provision(first).find(f"{section}.record")
    assert services.sh(CONFIGURATION) == together
    again = driver.provision(second)
    assert (again.changes, again.find(f"{section}.record")) == ([], [])

    services.sh(f"for file in /etc/day0/state/*/host.json /etc/day0/state/*/{FIRST}.{section}.json; do : >$file; done")
    driver.teardown(first)
    assert lines_without_serials() == alone
    assert serves_the_second()

    services.sh("for file in /etc/day0/state/*/*; do : >$file; done")
    driver.teardown(second | {"nodes": None})
    assert not serves_the_second()
    assert services.sh("find /etc /var/lib -name '*day0*'") == ""


def test_state_of_an_earlier_release_is_moved_without_touching_the_daemon(services, driver):
    first, second = two_clusters("dns", "dnsmasq")
    driver.provision(second)
    driver.provision(first)
    services.sh(AS_AN_EARLIER_RELEASE_LEFT_IT)
    before = services.sh(f"{CONFIGURATION}; {SERVICE_EVENTS}")

    assert [change["kind"] for change in driver.provision(first).changes] == ["record of ownership"]
    assert services.sh(f"{CONFIGURATION}; {SERVICE_EVENTS}") == before
    assert services.sh("ls /var/lib/day0/dnsmasq").split() == [f"{SECOND}.dns.json"]
    assert driver.provision(first).changes == []

    driver.teardown(second)
    assert Controller().dig("10.0.0.2", f"api.{FIRST}") == ["10.0.0.2"]
    driver.teardown(first)
    assert services.sh("find /etc /var/lib -name '*day0*'; systemctl is-active dnsmasq || true") == "inactive\n"


def test_running_cluster_without_state_is_changed_only_with_force(services, driver, plug):
    endpoints = {"api": "10.0.0.10", "ingress": "10.0.0.20"}
    on_services = {"provider": "dnsmasq", "host": "services"}
    driver.provision(cluster(dns=on_services, endpoints=endpoints, workers=2))
    serve_api(plug("10.0.0.10/24"), "master0")
    services.sh("rm -r /etc/day0/state")
    smaller = cluster(dns=on_services, endpoints=endpoints, workers=1)
    assert "cannot tell what its changes" in driver.refused(smaller)
    assert Controller().dig("10.0.0.2", f"worker1.{FIRST}") == ["10.0.0.21"]
    driver.provision(smaller, force=True)
    assert Controller().dig("10.0.0.2", f"worker1.{FIRST}") == []


def test_two_sections_of_one_cluster_get_their_state_back_in_one_run(services, driver):
    on_services = {"provider": "dnsmasq", "host": "services"}
    description = cluster(dns=on_services, dhcp=on_services)
    driver.provision(description)
    before = services.sh(CONFIGURATION)
    services.sh("rm -r /etc/day0/state")
    assert driver.provision(description, check=True).changes == driver.provision(description).changes
    assert services.sh(CONFIGURATION) == before
    again = driver.provision(description)
    assert (again.changes, again.find("dhcp.record"), again.find("dns.record")) == ([], [], [])
