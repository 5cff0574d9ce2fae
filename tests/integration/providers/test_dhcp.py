"""dnsmasq, Kea and ISC dhcpd, with real clients."""

import json

import pytest
from ansible_collections.day0.network.plugins.module_utils._core.checks import dhcp, host_dhcp, on_host

from lab import hosts
from lab.machine import Controller
from support.clusters import changed, cluster, dual_stack
from support.driver import Driver
from support.firmware import BY_FIRMWARE, SCRIPT, boots_from
from support.short_timeouts import with_short_timeouts

pytestmark = pytest.mark.dhcp

MASTER0, OTHER_MAC = "52:54:00:00:00:10", "02:00:00:00:00:77"
# Asks for another server's address as a rebooting client does, then as a rebinding one does, and counts the replies.
REQUEST = r"""
import socket, sys
mac, wanted = bytes.fromhex(sys.argv[1].replace(":", "")), socket.inet_aton(sys.argv[2])
listener = socket.socket(socket.AF_PACKET, socket.SOCK_DGRAM, socket.htons(0x0800))
listener.settimeout(1)
sender = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
sender.setsockopt(socket.SOL_SOCKET, socket.SO_BROADCAST, 1)
sender.setsockopt(socket.SOL_SOCKET, socket.SO_BINDTODEVICE, b"eth0")
sender.bind(("", 68))
for own, options in ((bytes(4), b"\x32\x04" + wanted), (wanted, b"")):
    head = b"\x01\x01\x06\x00abcd\x00\x00\x80\x00" + own + bytes(12) + mac + bytes(202)
    request = head + b"\x63\x82\x53\x63\x35\x01\x03" + options + b"\xff"
    sender.sendto(request.ljust(300, b"\0"), ("255.255.255.255", 67))
try:
    while True:
        if listener.recv(1500)[20:24] == b"\x00\x43\x00\x44":
            print("reply")
except TimeoutError:
    pass
"""


def only_for(*providers):
    return pytest.mark.only(where=lambda provider, **_: provider in providers)


@pytest.fixture
def driver(driver):
    return with_short_timeouts(driver)


@pytest.fixture(scope="module", params=["dnsmasq", "kea", "isc"])
def provider(request, lab, tmp_path_factory):
    """Boot one host for each provider, on which a first cluster has had the packages installed and has left again."""
    hosts.start(["services"])
    driver = with_short_timeouts(Driver(tmp_path_factory.mktemp("first")))
    description = dual_stack(cluster(dhcp={"provider": request.param, "host": "services"}))
    driver.provision(description)
    driver.teardown(description)
    yield request.param
    hosts.stop_all()


@pytest.fixture
def served(provider, driver):
    """Yield a function that makes descriptions for this provider, and tear down what is left after the test."""

    def describe(dhcp=None, **keys):
        return cluster(dhcp={"provider": provider, "host": "services", **(dhcp or {})}, **keys)

    yield describe
    state_files = hosts.Host("services").sh(f"ls /etc/day0/state/{provider} 2>/dev/null || true").split()
    for second, domain in ((False, "okd.example.com"), (True, "okd.example.com.test")):
        if f"{domain}.dhcp.json" in state_files:
            driver.teardown(describe(second=second))


def test_a_node_gets_all_options_whatever_its_client_identifier_and_after_a_reboot(served, driver, plug):
    networks = {
        "nameservers": ["10.0.0.2", "10.0.0.3"],
        "search": ["a.example", "b.example"],
        "ntp": "10.0.0.1",
        "mtu": 1400,
    }
    driver.provision(served(networks=networks))
    client = plug(mac=MASTER0)
    expected = {
        "ip": "10.0.0.10",
        "mask": "24",
        "hostname": "master0",
        "router": "10.0.0.1",
        "dns": "10.0.0.2 10.0.0.3",
    }
    expected |= {
        "search": "a.example b.example",
        "domain": "okd.example.com",
        "mtu": "1400",
        "ntpsrv": "10.0.0.1",
        "lease": "2592000",
    }
    for identifier in ("", "01525400000010", "ff000000010002", "ff0000000100ff"):
        lease = client.lease(identifier)
        assert {key: lease.get(key) for key in expected} == expected
    hosts.Host("services").reboot()
    assert client.lease("ff00000009")["ip"] == "10.0.0.10"


def test_a_replaced_machine_gets_the_address_at_once(served, driver, plug):
    description = served()
    driver.provision(description)
    assert plug(mac=MASTER0).lease()["ip"] == "10.0.0.10"
    description["nodes"][0]["mac"] = OTHER_MAC
    driver.provision(description)
    assert plug(mac=OTHER_MAC).lease(tries=2)["ip"] == "10.0.0.10"
    assert driver.provision(description).changes == []


def test_an_unknown_mac_never_removes_a_reservation(served, driver, plug):
    description = served()
    driver.provision(description)
    del description["nodes"][0]["mac"]
    assert driver.provision(description).changes == []
    assert plug(mac=MASTER0).lease()["ip"] == "10.0.0.10"


def test_unknown_clients_get_no_offer_and_no_nak(served, driver, plug):
    driver.provision(served())
    other_client, known = plug("10.0.0.77/24", mac=OTHER_MAC), plug("10.0.0.10/24", mac=MASTER0)
    assert other_client.lease(tries=2) == {}
    assert other_client.run("python3", "-c", REQUEST, OTHER_MAC, "10.0.0.77").stdout == ""
    assert known.lease()
    assert "reply" in known.run("python3", "-c", REQUEST, MASTER0, "10.0.0.10").stdout


AUTHORITATIVE_ELSEWHERE = {
    "dnsmasq": ("dnsmasq", "/etc/dnsmasq.d/site.conf", "dhcp-authoritative\ndhcp-range=10.9.0.100,10.9.0.200\n"),
    "isc": ("isc-dhcp-server", "/etc/dhcp/dhcpd.conf", "authoritative;\nsubnet 10.9.0.0 netmask 255.255.255.0 {}\n"),
    "kea": (
        "kea-dhcp4-server",
        "/etc/kea/kea-dhcp4.conf",
        json.dumps({"Dhcp4": {"interfaces-config": {"interfaces": ["*"]}, "authoritative": True, "subnet4": []}}),
    ),
}


def test_a_server_that_is_authoritative_elsewhere_sends_no_nak_on_our_network(provider, served, driver, plug):
    services, (unit, path, config) = hosts.Host("services"), AUTHORITATIVE_ELSEWHERE[provider]
    other_client = plug("10.0.0.77/24", mac=OTHER_MAC)

    def answers_other_client():
        return bool(other_client.run("python3", "-c", REQUEST, OTHER_MAC, "10.0.0.77").stdout)

    services.sh("ip link add other type veth peer name end; ip address add 10.9.0.1/24 dev other; ip link set other up")
    with services.administered({path: config, "/etc/default/isc-dhcp-server": 'INTERFACESv4="eth0 other"\n'}, unit):
        if provider == "dnsmasq":
            error = driver.fails(served()).one(host_dhcp.DNSMASQ_WOULD_SEND_NAKS)
            assert "add `dhcp-range=10.0.0.0,static,255.255.255.0` instead" in error["fix"]
            assert not answers_other_client()
            driver.provision(served(), force=True)
            assert answers_other_client()  # which is why it was refused
            assert driver.provision(served(workers=2)).changes
            services.sh(f"echo dhcp-range=10.0.0.0,static,255.255.255.0 >> {path}")
            assert not driver.provision(served()).find("dhcp.authoritative")
        else:
            driver.provision(served())
            assert not answers_other_client()
        assert plug(mac=MASTER0).lease()["ip"] == "10.0.0.10"
        driver.teardown(served())
    services.sh("ip link delete other")


@only_for("dnsmasq")
def test_a_reservation_does_not_take_another_clients_dns_name(provider, served, driver, plug):
    services = hosts.Host("services")
    services.sh("rm -f /var/lib/misc/dnsmasq.leases")

    def lease_as(mac, name):
        return plug(mac=mac).lease(tries=8, sending=["-x", f"hostname:{name}"])

    def address_of(name):
        return Controller().dig("10.0.0.2", f"{name}.lan")

    config = "no-resolv\nno-ping\ndomain=lan\nlocal=/lan/\ndhcp-range=10.0.0.200,10.0.0.250\n"
    with services.administered({"/etc/dnsmasq.d/site.conf": config}, "dnsmasq"):
        other_address = lease_as(OTHER_MAC, "worker0")["ip"]
        driver.provision(served())
        driver.provision(served(second=True))
        for mac, name, address in (
            ("52:54:00:00:00:20", "worker0", "10.0.0.20"),
            (MASTER0, "master0", "10.0.0.10"),
            ("52:54:00:00:01:10", "master0", "10.0.0.110"),
        ):
            lease = lease_as(mac, name)
            assert (lease["ip"], lease["hostname"]) == (address, name)
        assert (address_of("worker0"), address_of("master0")) == ([other_address], ["10.0.0.10"])

        files = services.sh("cat /etc/dnsmasq.d/*")
        services.sh("rm -r /etc/day0/state")
        for second in (True, False):
            driver.provision(served(second=second))
        assert services.sh("cat /etc/dnsmasq.d/*") == files
        for second in (True, False):
            driver.teardown(served(second=second))


@only_for("dnsmasq")
def test_ptr_that_comes_from_a_nodes_own_lease_is_no_conflict(provider, served, driver, plug):
    services = hosts.Host("services")
    services.sh("rm -f /var/lib/misc/dnsmasq.leases")
    with_dns = served(dns={"provider": "dnsmasq", "host": "services"})
    config = f"no-resolv\nbogus-priv\ndomain=lan\ndhcp-range=10.0.0.0,static\ndhcp-host={OTHER_MAC},10.0.0.77,printer\n"
    with services.administered({"/etc/dnsmasq.d/site.conf": config}, "dnsmasq"):
        driver.provision(served())
        assert [plug(mac=mac).lease()["ip"] for mac in (MASTER0, OTHER_MAC)] == ["10.0.0.10", "10.0.0.77"]
        assert Controller().dig("10.0.0.2", "-x", "10.0.0.10") == ["master0.lan."]
        on_the_printer = changed(with_dns, worker0={"ip": "10.0.0.77"})
        assert driver.fails(on_the_printer, sections=["dns"]).subjects("dns.conflict") == ["77.0.0.10.in-addr.arpa PTR"]
        driver.provision(with_dns)
        assert Controller().dig("10.0.0.2", "-x", "10.0.0.10") == ["master0.okd.example.com."]
        driver.teardown(with_dns)


def test_a_pool_and_pxe_are_opt_in(served, driver, plug):
    driver.provision(served({"pool": ["10.0.0.200", "10.0.0.200"], "next_server": "10.0.0.3", "boot_file": SCRIPT}))
    for mac, address in (("02:00:00:00:00:78", "10.0.0.200"), (MASTER0, "10.0.0.10")):
        lease = plug(mac=mac).lease(tries=8)
        assert (lease["ip"], lease["router"], lease["siaddr"]) == (address, "10.0.0.1", "10.0.0.3")
        assert SCRIPT in (lease.get("boot_file"), lease.get("bootfile"))


def test_each_firmware_gets_its_own_file_and_ipxe_its_script(served, driver, plug):
    settings = {"pool": ["10.0.0.200", "10.0.0.200"], "next_server": "10.0.0.3"}
    driver.provision(served(settings | {"boot_file": BY_FIRMWARE}))
    driver.provision(served({"next_server": "10.0.0.3", "boot_file": {"uefi": "other.efi"}}, second=True))
    for machine in (plug(mac=MASTER0), plug(mac="02:00:00:00:00:78")):
        for architecture, name in ((0, "bios"), (7, "uefi"), (9, "uefi"), (11, "uefi_arm64"), (16, "uefi_http")):
            assert boots_from(machine, architecture) == BY_FIRMWARE[name]
        assert [boots_from(machine, architecture, ipxe=True) for architecture in (0, 7)] == [SCRIPT] * 2
    other = plug(mac="52:54:00:00:01:10")
    assert [boots_from(other, 7), boots_from(other, 7, ipxe=True), boots_from(other, 0)] == ["other.efi"] * 2 + [None]


ISC_WITH_PXE = """option arch code 93 = unsigned integer 16;
option bootfile-name "site.efi";
class "pxe" { match if substring(option vendor-class-identifier, 0, 9) = "PXEClient"; filename "site.efi"; }
subnet 10.0.0.0 netmask 255.255.255.0 { next-server 10.0.0.3; ping-check false; range 10.0.0.200 10.0.0.210; }
"""
KEA_WITH_PXE = """{"Dhcp4": {"interfaces-config": {"interfaces": ["*"]}, "next-server": "10.0.0.3",
"option-data": [{"name": "boot-file-name", "data": "site.efi"}],
"client-classes": [{"name": "pxe", "test": "option[93].exists", "boot-file-name": "site.efi"}],
"match-client-id": false, "subnet4": [{"subnet": "10.0.0.0/24", "pools": [{"pool": "10.0.0.200 - 10.0.0.210"}]}]}}
"""
DNSMASQ_WITH_PXE = """no-ping
dhcp-range=10.0.0.200,10.0.0.210
dhcp-match=set:pxe,option:client-arch,7
dhcp-boot=tag:pxe,site.efi,,10.0.0.3
dhcp-option=67,site.efi
"""


def test_other_clients_keep_the_unmanaged_boot_file(provider, served, driver, plug):
    unit, path, config = {
        "isc": ("isc-dhcp-server", "/etc/dhcp/dhcpd.conf", ISC_WITH_PXE),
        "kea": ("kea-dhcp4-server", "/etc/kea/kea-dhcp4.conf", KEA_WITH_PXE),
        "dnsmasq": ("dnsmasq", "/etc/dnsmasq.d/site.conf", DNSMASQ_WITH_PXE),
    }[provider]
    files = {path: config, "/etc/default/isc-dhcp-server": 'INTERFACESv4="eth0"\n'}
    with hosts.Host("services").administered(files, unit):
        machines = [plug(mac=mac) for mac in (MASTER0, "02:00:00:00:00:78")]
        for boot_file in (BY_FIRMWARE, "ipxe.efi"):
            driver.provision(served({"next_server": "10.0.0.3", "boot_file": boot_file}))
            assert [boots_from(machine, 7) for machine in machines] == ["ipxe.efi", "site.efi"]
        driver.teardown(served())


@only_for("dnsmasq", "kea")  # dhcpd keeps no lease for a fixed address
def test_a_lease_that_is_in_use_is_not_taken(served, driver, plug):
    driver.provision(served({"pool": ["10.0.0.21", "10.0.0.21"]}))
    holder = plug(mac="02:00:00:00:00:79")
    assert holder.lease(apply=True, tries=8)["ip"] == "10.0.0.21"
    assert driver.fails(served(workers=2)).one(host_dhcp.LEASE_IN_USE, mac="02:00:00:00:00:79")
    holder.sh("ip address flush dev eth0")
    driver.provision(served(workers=2))
    assert plug(mac="52:54:00:00:00:21").lease(tries=2)["ip"] == "10.0.0.21"


def test_a_node_gets_its_ipv6_address_or_the_run_warns(provider, served, driver, plug):
    run = driver.provision(dual_stack(served(networks={"nameservers": ["10.0.0.2", "fd00:10::2"]})))
    assert bool(run.find(dhcp.IPV4_ONLY)) == (provider == "isc")
    client = plug(mac=MASTER0)
    assert client.lease()["ip"] == "10.0.0.10"
    if provider != "isc":
        assert client.lease6() == ["new_dhcp6_name_servers=fd00:10::2", "new_ip6_address=fd00:10::10"]


@only_for("dnsmasq")
def test_a_replaced_machine_gets_its_ipv6_address_though_the_run_was_killed(served, driver, plug):
    description = dual_stack(served(networks={"nameservers": ["10.0.0.2", "fd00:10::2"]}))
    driver.provision(description)
    assert "new_ip6_address=fd00:10::10" in plug(mac=MASTER0).lease6()
    description["nodes"][0]["mac"] = OTHER_MAC
    assert driver.provision(description, kill_at=3).killed
    assert OTHER_MAC in hosts.Host("services").sh("cat /etc/day0/state/dnsmasq/*.dhcp.json")
    driver.provision(description)
    assert "new_ip6_address=fd00:10::10" in plug(mac=OTHER_MAC).lease6()
    assert driver.provision(description).changes == []


@only_for("kea")
@pytest.mark.parametrize("kill_at", [None, 3])
def test_a_cluster_that_drops_ipv6_restores_the_unmanaged_kea_configuration(served, driver, kill_at):
    services, path, unit = hosts.Host("services"), "/etc/kea/kea-dhcp6.conf", "kea-dhcp6-server"
    unmanaged = json.dumps(
        {"Dhcp6": {"interfaces-config": {"interfaces": ["*"]}, "subnet6": [{"subnet": "fd00:9::/64"}]}}
    )
    with services.administered({path: unmanaged}, unit):
        driver.provision(dual_stack(served()))
        assert "day0" in services.sh(f"cat {path}")
        assert driver.provision(served(), kill_at=kill_at).killed == bool(kill_at)
        driver.provision(served())
        assert services.sh(f"cat {path}").strip() == unmanaged
        services.sh(f"systemctl is-active {unit}")
        driver.teardown(served())


UNMANAGED_SERVERS = {
    "isc": ("isc-dhcp-server", "/etc/dhcp/dhcpd.conf", "subnet 10.0.0.0 netmask 255.255.255.0 { }\n", "/^subnet/d"),
    "kea": (
        "kea-dhcp4-server",
        "/etc/kea/kea-dhcp4.conf",
        json.dumps({"Dhcp4": {"interfaces-config": {"interfaces": ["*"]}, "subnet4": []}}),
        's/"[*]"//',
    ),
}


@only_for(*UNMANAGED_SERVERS)
@pytest.mark.parametrize("stays", [False, True], ids=["we leave", "we stay"])
def test_our_include_is_removed_when_the_unmanaged_server_is_retired(provider, served, driver, plug, stays):
    services, (unit, path, config, retiring) = hosts.Host("services"), UNMANAGED_SERVERS[provider]
    with services.administered({path: config, "/etc/default/isc-dhcp-server": 'INTERFACESv4="eth0"\n'}, unit):
        driver.provision(served())
        services.run("systemctl", "stop", unit)
        services.run("sed", "-i", retiring, path)
        assert "day0" in services.sh(f"cat {path}")
        if stays:
            driver.provision(served())
            assert plug(mac=MASTER0).lease()["ip"] == "10.0.0.10"
        driver.teardown(served())
        assert "day0" not in services.sh(f"cat {path}")
        assert services.run("systemctl", "is-failed", unit, check=False).stdout != "failed\n"
        assert plug(mac=MASTER0).lease(tries=2) == {}


def test_two_clusters_cannot_have_one_address_or_mac(served, driver):
    first = served()
    driver.provision(first)
    for key in ("ip", "mac"):
        second, taken = served(second=True), first["nodes"][0][key]
        second["nodes"][0][key] = taken
        assert driver.fails(second).one(host_dhcp.RESERVED_BY_OTHER_CLUSTER, cluster="okd.example.com", taken=[taken])


def test_another_program_on_the_port_is_named(served, driver):
    services = hosts.Host("services")
    services.squat("udp", 67)
    error = driver.fails(served()).one(on_host.PORT_IN_USE_EVERYWHERE, protocol="udp", port=67)
    assert "squatter.service" in error["fields"]["program"]
    services.run("systemctl", "stop", "squatter")
