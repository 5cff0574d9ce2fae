"""What `verify` checks, and what it says that it cannot check, while no node exists."""

import pytest
import yaml
from ansible_collections.day0.network.plugins.module_utils._core.checks import (
    input_ranges,
    verify_addresses,
    verify_dns,
    verify_endpoints,
    verify_services,
)
from ansible_collections.day0.network.plugins.module_utils._probes.arguments import DEFAULT_TIMEOUTS

from lab import hosts
from lab.shell import run as shell
from lab.shell import wait_for
from support.clusters import node
from support.driver import hosts_not_booted
from support.handmade import DNSMASQ, HAPROXY, NODES, ROUTER, WORLD, described, names_and_leases
from support.paths import failed_steps, states, steps_in_state
from support.planning import INSTALL_CONFIG
from support.recordings import run_and_record

pytestmark = pytest.mark.verify

# Another machine has the address of this node in some tests, so Ansible would try to log in.
other_nodes = hosts_not_booted("worker1")

SLOW_RESOLVER = """
import socket, threading, time
def relay(query, send, kind):
    time.sleep(2)
    with socket.socket(type=kind) as upstream:
        upstream.connect(("10.0.0.2", 53))
        upstream.send(query)
        send(upstream.recv(4096))
def by_tcp(server=socket.create_server(("", 53))):
    while client := server.accept()[0]:
        threading.Thread(target=relay, args=(client.recv(4096), client.send, socket.SOCK_STREAM)).start()
threading.Thread(target=by_tcp).start()
server = socket.socket(type=socket.SOCK_DGRAM)
server.bind(("", 53))
while asked := server.recvfrom(4096):
    send = lambda answer, client=asked[1]: server.sendto(answer, client)
    threading.Thread(target=relay, args=(asked[0], send, socket.SOCK_DGRAM)).start()
"""
FAR_AWAY = {
    "networks": {"machine": "192.0.2.0/24", "gateway": "192.0.2.1", "nameservers": "192.0.2.2"},
    "endpoints": {"api": "192.0.2.2", "ingress": "192.0.2.2"},
    "nodes": [entry | {"ip": entry["ip"].replace("10.0.0.", "192.0.2.")} for entry in NODES],
    "probe": None,
}


def from_another_host(**keys):
    return described(probe="services2", **keys)


def test_recorded_healthy_network_is_unproven_and_each_unchecked_step_says_how_to_check_it(site, driver):
    run = run_and_record("no_nodes", driver.verify, from_another_host())
    assert (run.verdict, run.errors, run.warnings) == ("unproven", [], [])
    assert steps_in_state(run, "master0", "not_seen") == {"configuration", "api", "ingress", "peers"}
    for path in run.report["path"]:
        unchecked = [step for step in path["steps"] if step["state"] == "not_seen"]
        assert all(step["reason"] and "rehearse" in step["fix"] for step in unchecked)


def test_timeout_is_an_error_from_inside_and_unchecked_from_outside(site, driver):
    site.services.sh("systemctl stop dnsmasq haproxy; ip -4 address flush eth0")
    site.router.sh("ip -4 address flush eth0")
    inside = driver.verify(from_another_host())
    broken = steps_in_state(inside, "worker0", "failed")
    assert inside.verdict == "not_ready"
    assert broken >= {"address", "gateway", "resolvers", "configuration", "api", "ingress"}
    outside = driver.verify(described(**FAR_AWAY))
    assert (outside.verdict, outside.errors, outside.steps("working")) == ("unproven", [], [])


@pytest.mark.parametrize(
    ("option", "value", "step", "check", "subject"),
    [
        ("dns-server", "10.0.0.2,203.0.113.53", "resolvers", verify_dns.RESOLVER_NO_ANSWER.error, "203.0.113.53"),
        ("router", "10.0.0.253", "gateway", verify_addresses.OFFERED_GATEWAY_ABSENT, "10.0.0.253"),
        ("ntp-server", "203.0.113.123", "time", verify_services.NTP_NO_ANSWER.error, "203.0.113.123"),
    ],
)
def test_offered_settings_are_tested_whatever_the_description_says(site, driver, option, value, step, check, subject):
    site.edit(DNSMASQ, f"{option},.*", f"{option},{value}")
    run = driver.verify(from_another_host())
    assert run.first_broken == {step}
    run.one(check, subjects=subject)


def test_names_that_must_not_resolve_and_missing_extra_records_are_errors(site, driver):
    unwanted = (
        "api-int.okd.example.com,fd00:99::5",
        "worker0.okd.example.com,fd00:99::5",
        "localhost.example.com,10.0.0.78",
    )
    site.serve(names_and_leases() + "".join(f"host-record={record}\n" for record in unwanted))
    records = [{"name": f"{name}.example.com", "type": "A", "value": "10.0.0.78"} for name in ("wiki", "mirror")]
    run = driver.verify(from_another_host(extra_records=records))
    assert run.first_broken == {"names"}
    run.one(verify_dns.RECORDS["endpoints"].unwanted, names=["api-int.okd.example.com"], type="AAAA")
    run.one(verify_dns.RECORDS["forward"].unwanted, names=["worker0.okd.example.com"], type="AAAA")
    run.one(verify_dns.LOCALHOST, subjects="localhost.example.com", answer="10.0.0.78")
    run.one("dns.extra", status="fail", names=["mirror.example.com"], server="10.0.0.2", answer="NXDOMAIN")


def test_every_node_of_a_large_cluster_is_looked_up(site, driver):
    nodes = [*NODES, *(node(f"more{index}", "worker", 100 + index) for index in range(55))]
    site.serve(names_and_leases(nodes))
    site.edit(DNSMASQ, "host-record=more37.*", "")
    run = driver.verify(from_another_host(nodes=nodes))
    assert failed_steps(run) == ["more37 names"]


def test_the_installers_machine_uses_its_own_resolver(site, driver):
    site.other.write("/etc/resolv.conf", f"nameserver {WORLD}\n")
    run = driver.verify(described(probe={"host": "services2", "installer": "services2"}))
    assert failed_steps(run) == ["installer names", "clients names"]
    run.one(verify_dns.INSTALLER_CANNOT_RESOLVE, subjects="api.okd.example.com")
    assert states(run, "master0")["names"] == "working"


def test_the_installer_goes_by_the_proxy_in_its_environment(site, driver, monkeypatch):
    monkeypatch.setenv("https_proxy", "http://user:CANARY@10.0.0.2:3128")
    run = driver.verify(from_another_host())
    run.one(verify_endpoints.PROXY_UNREACHABLE, subjects="HTTPS_PROXY", state="refused")
    assert "CANARY" not in str(run.report)
    monkeypatch.setenv("no_proxy", ".okd.example.com")
    assert driver.verify(from_another_host()).errors == []


def test_haproxy_files_show_the_pools_where_ansible_can_log_in(site, driver):
    description = from_another_host(load_balancer={"provider": "external", "host": "services"})
    assert driver.verify(description).errors == []
    site.edit(HAPROXY, "(10.0.0.9:22623) check", r"\1")
    site.edit(HAPROXY, ":443 check", ":8443 check")
    run = driver.verify(description)
    run.one(verify_endpoints.NO_HEALTH_CHECK, subjects="tcp/22623", nodes=["bootstrap"])
    run.one(verify_endpoints.POOL_FILE_WRONG_PORT, subjects="tcp/443", found="8443", nodes=["worker0", "worker1"])


def test_failover_pair_of_dhcp_servers_is_no_error_until_they_disagree(site, driver):
    site.other.install("dnsmasq")
    second = {DNSMASQ: names_and_leases()}
    with site.other.administered(second, "dnsmasq"):
        run = driver.verify(described(probe=None))
    assert run.errors == []
    run.one(verify_addresses.RESERVATION_OFFERED, servers=["10.0.0.2", "10.0.0.3"])
    with site.other.administered(
        {DNSMASQ: names_and_leases().replace("00:11,10.0.0.11", "00:11,10.0.0.111")}, "dnsmasq"
    ):
        driver.verify(described(probe=None)).one(verify_addresses.SEVERAL_SERVERS, subjects="master1")


def test_slow_resolver_is_no_error(site, driver, plug, short_timeouts):
    short_timeouts["dns"] = DEFAULT_TIMEOUTS["dns"]
    slow = plug("10.0.0.53/24")
    slow.detach("python3", "-c", SLOW_RESOLVER)
    wait_for("the resolver", lambda: ":53" in slow.sh("ss -lun"))
    site.edit(DNSMASQ, "dns-server,.*", "dns-server,10.0.0.53")
    run = driver.verify(from_another_host(networks={"nameservers": "10.0.0.53"}))
    assert run.errors == []
    run.one(verify_dns.RECORDS["endpoints"].right, subjects="10.0.0.53")


def test_two_macs_for_one_address_are_an_error_once_they_prove_to_be_two_machines(site, driver, plug):
    second_router = plug(f"{ROUTER}/24", mac="02:00:00:00:02:54")
    second_router.sh("sysctl -w net.ipv4.ip_forward=1")
    run = driver.verify(from_another_host())
    assert "02:00:00:00:02:54" in run.one(verify_addresses.SHARED_BY_INTERFACES, subjects=ROUTER)["fields"]["macs"]
    assert states(run, "master0")["gateway"] == "not_seen"
    second_router.sh("ip address add 10.0.0.222/24 dev eth0")
    run = driver.verify(from_another_host())
    assert "02:00:00:00:02:54" in run.one(verify_addresses.SHARED_BY_MACHINES, subjects=ROUTER)["fields"]["macs"]
    assert run.first_broken == {"gateway"}


def test_probe_host_with_the_address_of_the_gateway_or_a_node_is_an_error(site, driver):
    site.services.sh(f"ip address add {ROUTER}/24 dev eth0; ip address add 10.0.0.21/24 dev eth0")
    run = driver.verify(described())
    run.one(verify_addresses.SHARED_WITH_PROBE_HOST, subjects=ROUTER)
    run.one(verify_addresses.ADDRESS_TAKEN_BY_PROBE_HOST, subjects="worker1", address="10.0.0.21")
    assert run.first_broken == {"gateway", "address"}


def test_a_node_may_be_the_probe_host(site, driver):
    site.boot("master0")
    run = driver.verify(described(probe="master0"))
    assert run.errors == []
    assert states(run, "master0")["address"] == "working"


def test_mtu_too_small_for_ironic_is_an_error(site, driver, tmp_path):
    platform = {"baremetal": {"apiVIPs": ["10.0.0.5"], "ingressVIPs": ["10.0.0.7"]}}
    (tmp_path / "config.bak").write_text(yaml.safe_dump(yaml.safe_load(INSTALL_CONFIG) | {"platform": platform}))

    description = {"install_config": "config.bak", "install_method": "ipi", "networks": {"mtu": 1400}}
    assert "1400" in driver.verify(description).one(input_ranges.MTU_TOO_SMALL_FOR_IRONIC, status="fail")["message"]
    assert "mtu.inspection" not in str(driver.attempt("plan", description | {"networks": {"mtu": 1500}}).report)


def test_an_install_config_alone_is_enough_for_what_it_determines(site, driver, tmp_path):
    (tmp_path / "config.bak").write_text(INSTALL_CONFIG)
    shell("ip", "route", "add", WORLD, "via", ROUTER)
    run = driver.verify({"install_config": "config.bak"})
    shell("ip", "route", "delete", WORLD)
    working = steps_in_state(run, "control_plane-0", "working")
    assert (run.verdict, run.errors) == ("unproven", [])
    assert working >= {"link", "gateway", "resolvers", "names", "time", "images"}
    site.edit(DNSMASQ, "host-record=api-int.*", "")
    site.edit(HAPROXY, r"bind \*:443", "bind *:444")
    run = driver.verify({"install_config": "config.bak"})
    assert run.find("dns.endpoints", status="fail", names=["api-int.okd.example.com"], answer="NXDOMAIN")
    run.one(verify_endpoints.FRONTEND_NO_ANSWER.error, ports=["443"])


def test_controller_outside_the_machine_network_checks_no_step_of_a_node(site, driver):
    shell("ip", "address", "delete", f"{hosts.GATEWAY}/24", "dev", "lab0")
    shell("ip", "route", "add", "10.0.0.0/24", "dev", "lab0", "src", hosts.OUTSIDE)
    site.services.sh(f"ip route add {hosts.OUTSIDE} dev eth0")
    try:
        run = driver.verify(described(probe=None))
    finally:
        shell("ip", "route", "delete", "10.0.0.0/24")
        shell("ip", "address", "add", f"{hosts.GATEWAY}/24", "dev", "lab0")
    assert (run.verdict, run.errors) == ("unproven", [])
    assert set(states(run, "master0").values()) == {"not_seen"}
    assert run.find(verify_endpoints.FRONTEND_ACCEPTS, subjects="10.0.0.2")


@pytest.mark.parametrize("has_a_way_out", [True, False])
def test_route_through_another_interface_says_nothing_about_the_nodes(site, driver, has_a_way_out):
    site.other.sh("ip route delete default")
    if has_a_way_out:
        site.other.sh(f"ip address add 192.0.2.3/32 dev eth0; ip route add default via {ROUTER} src 192.0.2.3")
        site.router.sh("ip route add 192.0.2.3 via 10.0.0.3")
    run = driver.verify(from_another_host())
    site.other.sh("ip address flush eth0 to 192.0.2.3")
    assert (run.errors, states(run, "master0")["images"]) == ([], "not_seen")
    if has_a_way_out:
        run.one(verify_services.ANSWERS_BY_OTHER_ROUTE["before"], subjects=WORLD)
    else:
        assert run.find(verify_services.CONNECTIONS["registry"].no_answer.by_other_route["before"])


def test_public_api_address_is_tested_from_inside(site, driver):
    """The router translates the address, as it does a floating one, and has to send the connection back in."""
    description = from_another_host(endpoints={"api": "10.0.0.2", "ingress": "10.0.0.2", "api_public": "203.0.113.50"})
    chains = (("prerouting", "ip daddr 203.0.113.50 dnat ip to 10.0.0.2"), ("postrouting", "ct status dnat masquerade"))
    driver.verify(description).one(verify_endpoints.PUBLIC_API_UNREACHABLE, subjects="203.0.113.50", port=6443)
    for hook, rule in chains:
        site.nft("router", f"table inet site {{ chain {hook}s {{ type nat hook {hook} priority 0; {rule}; }}; }}")
    driver.verify(description).one(verify_endpoints.PUBLIC_API_REACHED)
