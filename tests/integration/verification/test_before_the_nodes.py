"""What `verify` sees of the path, and says that it cannot see, while no node exists."""

import pytest
import yaml

from lab import hosts
from lab.shell import run, wait_for
from support.acceptance import names
from support.clusters import node
from support.handmade import DNSMASQ, HAPROXY, NODES, ROUTER, WORLD, described, names_and_leases
from support.planning import INSTALL_CONFIG

pytestmark = pytest.mark.verify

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


def states(outcome, walker):
    (walked,) = (walked for walked in outcome.report["path"] if walked["name"] == walker)
    return {step["step"]: step["state"] for step in walked["steps"]}


def test_a_healthy_network_is_unproven_and_each_gap_says_how_to_see_it(site, driver):
    outcome = driver.verify(from_another_host())
    assert (outcome.verdict, outcome.faults, outcome.findings("warn")) == ("unproven", [], [])
    unseen = {step for step, state in states(outcome, "master0").items() if state == "not_seen"}
    assert unseen == {"configuration", "api", "ingress", "peers"}
    gaps = [step for walked in outcome.report["path"] for step in walked["steps"] if step["state"] == "not_seen"]
    assert all(step["reason"] and "rehearse" in step["fix"] for step in gaps)


def test_with_nothing_built_silence_is_a_fault_from_inside_and_not_seen_from_outside(site, driver):
    site.services.sh("systemctl stop dnsmasq haproxy; ip -4 address flush eth0")
    site.router.sh("ip -4 address flush eth0")
    inside = driver.verify(from_another_host())
    broken = {step for step, state in states(inside, "worker0").items() if state == "failed"}
    assert inside.verdict == "not_ready"
    assert broken >= {"address", "gateway", "resolvers", "configuration", "api", "ingress"}
    outside = driver.verify(described(**FAR_AWAY))
    assert (outside.verdict, outside.faults, outside.steps("working")) == ("unproven", [], [])


@pytest.mark.parametrize(
    ("option", "value", "step", "said"),
    [
        ("dns-server", "10.0.0.2,203.0.113.53", "resolvers", "203.0.113.53: the resolver does not answer"),
        ("router", "10.0.0.253", "gateway", "offers the router 10.0.0.253, and no machine holds that address"),
        ("ntp-server", "203.0.113.123", "time", "203.0.113.123: it gives no time"),
    ],
)
def test_what_the_offer_holds_is_walked_whatever_the_description_hopes(site, driver, option, value, step, said):
    site.edit(DNSMASQ, f"{option},.*", f"{option},{value}")
    outcome = driver.verify(from_another_host())
    assert outcome.first_broken == {step}
    names(outcome, said)


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("host-record=api-int.okd.example.com,fd00:99::5", "remove api-int.okd.example.com AAAA"),
        ("host-record=worker0.okd.example.com,fd00:99::5", "remove worker0.okd.example.com AAAA"),
        ("host-record=localhost.example.com,10.0.0.78", "dns.localhost localhost.example.com: .* to 10.0.0.78"),
    ],
)
def test_a_name_that_must_not_resolve(site, driver, line, said):
    site.serve(names_and_leases() + line)
    outcome = driver.verify(from_another_host())
    assert outcome.first_broken == {"names"}
    names(outcome, said)


def test_extra_records_are_looked_up(site, driver):
    records = [{"name": f"{name}.example.com", "type": "A", "value": "10.0.0.78"} for name in ("wiki", "mirror")]
    (fault,) = driver.verify(from_another_host(extra_records=records)).faults
    assert fault.startswith("dns.extra mirror.example.com: 10.0.0.2 answers mirror.example.com with NXDOMAIN")


def test_each_of_61_nodes_is_looked_up(site, driver):
    nodes = [*NODES, *(node(f"more{index}", "worker", 100 + index) for index in range(55))]
    site.serve(names_and_leases(nodes))
    site.edit(DNSMASQ, "host-record=more37.*", "")
    outcome = driver.verify(from_another_host(nodes=nodes))
    assert [line.partition(":")[0] for line in outcome.steps("failed")] == ["more37 names"]


def test_the_installers_machine_uses_its_own_resolver(site, driver):
    site.other.write("/etc/resolv.conf", f"nameserver {WORLD}\n")
    outcome = driver.verify(described(probe={"host": "services2", "installer": "services2"}))
    assert [line.partition(":")[0] for line in outcome.steps("failed")] == ["installer names", "clients names"]
    names(outcome, "api.okd.example.com: the installer's machine cannot resolve it")
    assert states(outcome, "master0")["names"] == "working"


def test_the_installer_goes_by_the_proxy_in_its_environment(site, driver, monkeypatch):
    monkeypatch.setenv("https_proxy", "http://user:CANARY@10.0.0.2:3128")
    outcome = driver.verify(from_another_host())
    names(outcome, "proxy.installer HTTPS_PROXY: .* cannot be reached: refused")
    assert "CANARY" not in str(outcome.report)
    monkeypatch.setenv("no_proxy", ".okd.example.com")
    assert driver.verify(from_another_host()).faults == []


def test_the_balancers_files_speak_where_we_can_log_in(site, driver):
    description = from_another_host(load_balancer={"provider": "external", "host": "services"})
    assert driver.verify(description).faults == []
    site.edit(HAPROXY, "(10.0.0.9:22623) check", r"\1")
    site.edit(HAPROXY, ":443 check", ":8443 check")
    outcome = driver.verify(description)
    names(outcome, "tcp/22623: it has no health check for bootstrap")
    names(outcome, "tcp/443: it leads to port 8443 on worker0, worker1")


def test_a_failover_pair_of_dhcp_servers_is_no_fault_until_they_disagree(site, driver):
    site.other.install("dnsmasq")
    second = {DNSMASQ: names_and_leases()}
    with site.other.administered(second, "dnsmasq"):
        outcome = driver.verify(described(probe=None))
    assert outcome.faults == []
    names(outcome, "offered its reservation by 10.0.0.2, 10.0.0.3", "pass")
    with site.other.administered(
        {DNSMASQ: names_and_leases().replace("00:11,10.0.0.11", "00:11,10.0.0.111")}, "dnsmasq"
    ):
        names(driver.verify(described(probe=None)), "master1: several servers answer")


def test_a_resolver_that_takes_two_seconds_is_no_fault(site, driver, plug):
    slow = plug("10.0.0.53/24")
    slow.detach("python3", "-c", SLOW_RESOLVER)
    wait_for("the resolver", lambda: ":53" in slow.sh("ss -lun"))
    site.edit(DNSMASQ, "dns-server,.*", "dns-server,10.0.0.53")
    outcome = driver.verify(from_another_host(networks={"nameservers": "10.0.0.53"}))
    assert outcome.faults == []
    names(outcome, "dns.endpoints 10.0.0.53: every answer is right", "pass")


def test_two_cards_with_one_address_are_a_fault_once_they_prove_to_be_two_machines(site, driver, plug):
    twin = plug(f"{ROUTER}/24", mac="02:00:00:00:02:54")
    twin.sh("sysctl -w net.ipv4.ip_forward=1")
    outcome = driver.verify(from_another_host())
    names(outcome, f"{ROUTER}: more than one card answers for it.*02:00:00:00:02:54", "skipped")
    assert states(outcome, "master0")["gateway"] == "not_seen"
    twin.sh("ip address add 10.0.0.222/24 dev eth0")
    outcome = driver.verify(from_another_host())
    names(outcome, f"{ROUTER}: more than one machine has it.*02:00:00:00:02:54")
    assert outcome.first_broken == {"gateway"}


def test_the_probe_host_has_the_gateways_address_and_a_nodes(site, driver):
    site.services.sh(f"ip address add {ROUTER}/24 dev eth0; ip address add 10.0.0.21/24 dev eth0")
    outcome = driver.verify(described())
    names(outcome, f"{ROUTER}: more than one machine has it.*the probe host")
    names(outcome, "worker1: 10.0.0.21 is in use by the probe host")
    assert outcome.first_broken == {"gateway", "address"}


def test_a_node_may_be_the_probe_host(site, driver):
    site.boot("master0")
    outcome = driver.verify(described(probe="master0"))
    assert outcome.faults == []
    assert states(outcome, "master0")["address"] == "working"


def test_an_mtu_at_which_ironic_can_fail(site, driver, tmp_path):
    platform = {"baremetal": {"apiVIPs": ["10.0.0.5"], "ingressVIPs": ["10.0.0.7"]}}
    (tmp_path / "config.bak").write_text(yaml.safe_dump(yaml.safe_load(INSTALL_CONFIG) | {"platform": platform}))

    description = {"install_config": "config.bak", "install_method": "ipi", "networks": {"mtu": 1400}}
    names(driver.verify(description), "mtu.inspection networks.mtu: with an MTU of 1400")
    assert "mtu.inspection" not in str(driver.attempt("plan", description | {"networks": {"mtu": 1500}}).report)


def test_an_install_config_alone_is_enough_for_what_it_determines(site, driver, tmp_path):
    (tmp_path / "config.bak").write_text(INSTALL_CONFIG)
    run("ip", "route", "add", WORLD, "via", ROUTER)
    outcome = driver.verify({"install_config": "config.bak"})
    run("ip", "route", "delete", WORLD)
    working = {step for step, state in states(outcome, "control_plane-0").items() if state == "working"}
    assert (outcome.verdict, outcome.faults) == ("unproven", [])
    assert working >= {"link", "gateway", "resolvers", "names", "time", "images"}
    site.edit(DNSMASQ, "host-record=api-int.*", "")
    site.edit(HAPROXY, r"bind \*:443", "bind *:444")
    outcome = driver.verify({"install_config": "config.bak"})
    names(outcome, "api-int.okd.example.com with NXDOMAIN")
    names(outcome, "does not accept on tcp/443")


def test_a_controller_outside_sees_no_nodes_path(site, driver):
    run("ip", "address", "delete", f"{hosts.GATEWAY}/24", "dev", "lab0")
    run("ip", "route", "add", "10.0.0.0/24", "dev", "lab0", "src", hosts.OUTSIDE)
    site.services.sh(f"ip route add {hosts.OUTSIDE} dev eth0")
    try:
        outcome = driver.verify(described(probe=None))
    finally:
        run("ip", "route", "delete", "10.0.0.0/24")
        run("ip", "address", "add", f"{hosts.GATEWAY}/24", "dev", "lab0")
    assert (outcome.verdict, outcome.faults) == ("unproven", [])
    assert set(states(outcome, "master0").values()) == {"not_seen"}
    names(outcome, "load_balancer.frontend 10.0.0.2: it accepts on", "pass")


@pytest.mark.parametrize("has_a_way_out", [True, False])
def test_what_the_probe_host_reaches_by_another_card_says_nothing_of_the_nodes(site, driver, has_a_way_out):
    site.other.sh("ip route delete default")
    if has_a_way_out:
        site.other.sh(f"ip address add 192.0.2.3/32 dev eth0; ip route add default via {ROUTER} src 192.0.2.3")
        site.router.sh("ip route add 192.0.2.3 via 10.0.0.3")
    outcome = driver.verify(from_another_host())
    site.other.sh("ip address flush eth0 to 192.0.2.3")
    assert (outcome.faults, states(outcome, "master0")["images"]) == ([], "not_seen")
    names(outcome, f"{'it answers' * has_a_way_out}, but the probe host has no route there by the machine", "skipped")


def test_the_apis_public_address_is_called_from_inside(site, driver):
    """As a floating address is: the router translates it, and has to send the call back in."""
    description = from_another_host(endpoints={"api": "10.0.0.2", "ingress": "10.0.0.2", "api_public": "203.0.113.50"})
    chains = (("prerouting", "ip daddr 203.0.113.50 dnat ip to 10.0.0.2"), ("postrouting", "ct status dnat masquerade"))
    names(driver.verify(description), "vip.public 203.0.113.50: from inside, tcp/6443 on the API's public address is")
    for hook, rule in chains:
        site.nft("router", f"table inet site {{ chain {hook}s {{ type nat hook {hook} priority 0; {rule}; }}; }}")
    names(driver.verify(description), "the API's public address can be reached from inside", "pass")
