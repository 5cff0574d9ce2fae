"""A Kea that already declares the nodes' subnet. The contract's tests cover the simplest such configuration."""

import json

import pytest
from ansible_collections.day0.network.plugins.module_utils._core.checks import dhcp, host_dhcp

from lab import hosts
from support.clusters import cluster, dual_stack
from support.short_timeouts import with_short_timeouts

pytestmark = pytest.mark.dhcp

MAIN, UNIT = "/etc/kea/kea-dhcp4.conf", "kea-dhcp4-server"
MASTER0, PRINTER, LAPTOP = "52:54:00:00:00:10", "02:00:00:00:00:77", "02:00:00:00:00:78"
COMMENTED_CONFIG = """\
# Ask the network team before you change "subnet4": [ here.
{ "Dhcp4": {  // caf\u00e9
    "interfaces-config": {"interfaces": ["eth0"]}, "valid-lifetime": 86400,
    /* "subnet4": [ { "subnet": "10.0.0.0/24" } ], */
    "option-data": [{"name": "domain-name", "data": "corp.example"}],
    "shared-networks": [{"name": "floor #1 // [east]", "subnet4": [
        <?include "/etc/site/floor1.json"?>
    ]}]
} }"""
FLOOR = """\
{ // the lab
  "id": 7, "subnet": "10.0.0.1/24", "pools": [ { "pool": "10.0.0.200-10.0.0.250" } ],
  "option-data": [ { "name": "routers", "data": "10.0.0.254" } ],
  "reservations": [ // sorted by address
    { "hw-address": "02:00:00:00:00:77", "ip-address": "10.0.0.77" },
    { "client-id": "01:aa:bb", "ip-address": "10.0.0.78" }
  ]
}
""".replace("\n", "\r\n")
FILES = {MAIN: COMMENTED_CONFIG, "/etc/site/floor1.json": FLOOR}
CHECKSUMS = "md5sum /etc/kea/* /etc/site/* 2>&1 || true"


def on_kea(**keys):
    return cluster(dhcp={"provider": "kea", "host": "services"}, **keys)


def plain_config(subnet=None, *, by_mac=True, **server):
    server |= {"match-client-id": False} if by_mac else {}
    subnets = [{"subnet": "10.0.0.0/24", "pools": [{"pool": "10.0.0.200 - 10.0.0.250"}], **(subnet or {})}]
    return {MAIN: json.dumps({"Dhcp4": {"interfaces-config": {"interfaces": ["*"]}, "subnet4": subnets, **server}})}


@pytest.fixture
def driver(driver):
    return with_short_timeouts(driver)


@pytest.fixture(scope="module")
def host(lab):
    (host,) = hosts.start(["services"])
    host.install("kea-dhcp4-server", "kea-dhcp6-server")
    host.sh("systemctl disable --now kea-dhcp4-server kea-dhcp6-server")
    yield host
    hosts.stop_all()


@pytest.fixture
def services(host):
    host.sh("rm -f /var/lib/kea/*.csv*")
    return host


def test_our_reservations_join_the_subnet_and_other_clients_keep_their_leases(services, driver, plug):
    node, printer, laptop, by_id = (plug(mac=mac) for mac in (MASTER0, PRINTER, LAPTOP, "02:00:00:00:00:79"))

    def others():
        leases = (printer.lease(), laptop.lease("01020000000078"), by_id.lease("01aabb"))
        return [(lease["ip"], lease["router"], lease["domain"], lease["lease"]) for lease in leases]

    with services.administered(FILES, UNIT):
        before, checksums = others(), services.sh(CHECKSUMS)
        assert [lease[0] for lease in before] == ["10.0.0.77", "10.0.0.200", "10.0.0.78"]
        assert driver.fails(on_kea()).one(host_dhcp.KEA_MATCHES_CLIENT_ID, path="/etc/site/floor1.json")
        assert not driver.provision(on_kea(), force=True).find("dhcp.client_id")
        driver.provision(on_kea(second=True))
        for identifier in ("01525400000010", "ff000000010002"):
            lease = node.lease(identifier)
            assert (lease["ip"], lease["router"], lease["domain"]) == ("10.0.0.10", "10.0.0.1", "okd.example.com")
        assert others() == before
        assert "// sorted by address" in services.sh("cat /etc/site/floor1.json")

        services.sh("rm -r /etc/day0/state")
        assert driver.fails(on_kea(second=True), "teardown").codes() == {"dhcp.record"}
        driver.provision(on_kea())
        driver.teardown(on_kea(second=True))
        assert node.lease()["ip"] == "10.0.0.10"
        assert driver.provision(on_kea()).changes == []
        driver.teardown(on_kea())
        assert (services.sh(CHECKSUMS), others()) == (checksums, before)


def test_a_reservation_that_the_administrator_adds_later_stays(services, driver, plug):
    with services.administered(plain_config(), UNIT):
        driver.provision(on_kea())
        added = f'"reservations": [{{"hw-address": "{PRINTER}", "ip-address": "10.0.0.77"}}], '
        services.run("sed", "-i", f's|"pools"|{added}&|', MAIN)
        driver.provision(on_kea())
        assert [plug(mac=mac).lease()["ip"] for mac in (MASTER0, PRINTER)] == ["10.0.0.10", "10.0.0.77"]
        driver.teardown(on_kea())
        assert services.sh(f"cat {MAIN}") == plain_config()[MAIN].replace('"pools"', added + '"pools"')


def test_nodes_keep_their_addresses_when_the_administrator_takes_over_our_subnet(services, driver, plug):
    driver.provision(on_kea())
    assert plug(mac=MASTER0).lease()["ip"] == "10.0.0.10"
    with services.administered(plain_config(), UNIT):
        driver.provision(on_kea())
        assert plug(mac=MASTER0).lease()["ip"] == "10.0.0.10"
        assert driver.provision(on_kea()).changes == []
        driver.teardown(on_kea())


def test_machines_that_share_a_mac_keep_their_leases(services, driver, plug):
    laptop = plug(mac=LAPTOP)
    with services.administered(plain_config(by_mac=False), UNIT):
        before = [laptop.lease(identifier)["ip"] for identifier in ("ff01", "ff02")]
        assert len(set(before)) == 2
        assert driver.fails(on_kea()).one(host_dhcp.KEA_NEEDS_CLIENT_ID, mac=LAPTOP)
        driver.provision(on_kea(), force=True)
        assert driver.provision(on_kea(workers=2)).one("dhcp.client_id", status="warn")
        assert [laptop.lease(identifier)["ip"] for identifier in ("ff01", "ff02")] == before
        assert plug(mac=MASTER0).lease()["ip"] == "10.0.0.10"
        driver.teardown(on_kea())


@pytest.mark.parametrize(
    ("config", "check", "fields"),
    [
        (plain_config({"subnet": "10.0.0.0/23"}), host_dhcp.KEA_HAS_OVERLAPPING_SUBNET, {"declared": ["10.0.0.0/23"]}),
        (plain_config(**{"reservations-in-subnet": False}), host_dhcp.KEA_IGNORES_SUBNET_RESERVATIONS, {}),
        (plain_config(**{"host-reservation-identifiers": ["duid"]}), host_dhcp.KEA_IGNORES_MACS, {}),
        (
            plain_config({"pools": [{"pool": "10.0.0.16/28"}], "reservations-out-of-pool": True}),
            dhcp.ADDRESS_IN_POOL,
            {"addresses": ["10.0.0.20"], "source": MAIN},
        ),
        (
            plain_config({"pools": [{"pool": "10.0.0.16/28"}], "match-client-id": True}),
            host_dhcp.KEA_ASKED_TO_MATCH_CLIENT_ID,
            {},
        ),
    ],
    ids=["another size", "global only", "no MACs", "out of pool", "client ids"],
)
def test_what_would_keep_a_reservation_from_working_is_refused(services, driver, config, check, fields):
    with services.administered(config, UNIT):
        assert driver.fails(on_kea()).one(check, **fields)


def test_a_subnet_that_is_limited_to_a_class_gets_a_warning(services, driver):
    with services.administered(plain_config({"client-class": "KNOWN"}), UNIT):
        run = driver.provision(on_kea(), check=True)
        assert run.one(host_dhcp.KEA_SUBNET_NEEDS_CLASS, classes=["KNOWN"], status="warn")


def test_a_subnet_of_ours_keeps_its_reservations_where_the_unmanaged_ones_are_global(services, driver, plug):
    elsewhere = {"subnet": "10.9.0.0/24", "pools": []}
    with services.administered(plain_config(elsewhere, **{"reservation-mode": "global"}), UNIT):
        driver.provision(on_kea())
        assert plug(mac=MASTER0).lease()["ip"] == "10.0.0.10"
        driver.teardown(on_kea())


def test_a_pool_of_ours_is_refused_in_an_unmanaged_subnet(services, driver):
    with services.administered(plain_config(), UNIT):
        description = on_kea()
        description["dhcp"]["pool"] = "10.0.0.100-10.0.0.120"
        assert driver.fails(description).one(host_dhcp.POOL_IN_UNMANAGED_SUBNET)


def test_a_subnet_of_dhcpv6_is_joined_too(services, driver, plug):
    subnet = {"subnet": "fd00:10:0::/64", "interface": "eth0", "reservations": []}
    six = json.dumps({"Dhcp6": {"interfaces-config": {"interfaces": ["*"]}, "subnet6": [subnet]}})
    four = plain_config({"reservations": [{"hw-address": MASTER0, "ip-address": "10.0.0.10"}]})
    description = dual_stack(on_kea(networks={"nameservers": ["10.0.0.2", "fd00:10::2"]}))
    with services.administered(four, UNIT), services.administered({"/etc/kea/kea-dhcp6.conf": six}, "kea-dhcp6-server"):
        driver.provision(description)
        assert "new_ip6_address=fd00:10::10" in plug(mac=MASTER0).lease6()
        driver.teardown(description)
        assert services.sh("cat /etc/kea/kea-dhcp6.conf") == six


def test_a_subnets_own_boot_file_option_gives_way_to_one_file_and_is_named_for_several(services, driver, plug):
    def booting(boot_file):
        return cluster(dhcp={"provider": "kea", "host": "services", "boot_file": boot_file})

    with services.administered(plain_config({"option-data": [{"code": 67, "data": "office.0"}]}), UNIT):
        assert driver.fails(booting({"uefi": "ipxe.efi"})).one(host_dhcp.KEA_SUBNET_SETS_BOOT_FILE)
        driver.provision(booting("ipxe.efi"))
        leases = [plug(mac=mac).lease(sending=["-O", "67"]) for mac in (MASTER0, LAPTOP)]
        assert [lease["bootfile"] for lease in leases] == ["ipxe.efi", "office.0"]
        driver.teardown(on_kea())
