"""A Kea that already declares the nodes' subnet. tests/contract holds the plainest such site to the promises."""

import json

import pytest

from lab import hosts
from support.clusters import cluster, dual_stack

pytestmark = pytest.mark.daemons

MAIN, UNIT = "/etc/kea/kea-dhcp4.conf", "kea-dhcp4-server"
MASTER0, PRINTER, LAPTOP = "52:54:00:00:00:10", "02:00:00:00:00:77", "02:00:00:00:00:78"
SITE = """\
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
FILES = {MAIN: SITE, "/etc/site/floor1.json": FLOOR}
CHECKSUMS = "md5sum /etc/kea/* /etc/site/* 2>&1 || true"


def on_kea(**keys):
    return cluster(dhcp={"provider": "kea", "host": "services"}, **keys)


def plain_site(subnet=None, *, by_mac=True, **server):
    server |= {"match-client-id": False} if by_mac else {}
    subnets = [{"subnet": "10.0.0.0/24", "pools": [{"pool": "10.0.0.200 - 10.0.0.250"}], **(subnet or {})}]
    return {MAIN: json.dumps({"Dhcp4": {"interfaces-config": {"interfaces": ["*"]}, "subnet4": subnets, **server}})}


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


def test_ours_join_the_subnet_and_its_clients_notice_nothing(services, driver, plug):
    node, printer, laptop, by_id = (plug(mac=mac) for mac in (MASTER0, PRINTER, LAPTOP, "02:00:00:00:00:79"))

    def others():
        leases = (printer.lease(), laptop.lease("01020000000078"), by_id.lease("01aabb"))
        return [(lease["ip"], lease["router"], lease["domain"], lease["lease"]) for lease in leases]

    with services.administered(FILES, UNIT):
        before, checksums = others(), services.sh(CHECKSUMS)
        assert [lease[0] for lease in before] == ["10.0.0.77", "10.0.0.200", "10.0.0.78"]
        assert 'add `"match-client-id": false` to that subnet in /etc/site/floor1.json' in driver.refused(on_kea())
        assert "dhcp.client_id" not in str(driver.provision(on_kea(), force=True).findings("warn"))
        driver.provision(on_kea(second=True))
        for identifier in ("01525400000010", "ff000000010002"):
            lease = node.lease(identifier)
            assert (lease["ip"], lease["router"], lease["domain"]) == ("10.0.0.10", "10.0.0.1", "okd.example.com")
        assert others() == before
        assert "// sorted by address" in services.sh("cat /etc/site/floor1.json")

        services.sh("rm -r /var/lib/day0")
        driver.teardown(on_kea(second=True))
        assert node.lease()["ip"] == "10.0.0.10"
        driver.provision(on_kea())
        assert driver.provision(on_kea()).changes == []
        driver.teardown(on_kea())
        assert (services.sh(CHECKSUMS), others()) == (checksums, before)


def test_what_the_site_adds_meanwhile_stays(services, driver, plug):
    with services.administered(plain_site(), UNIT):
        driver.provision(on_kea())
        theirs = f'"reservations": [{{"hw-address": "{PRINTER}", "ip-address": "10.0.0.77"}}], '
        services.run("sed", "-i", f's|"pools"|{theirs}&|', MAIN)
        driver.provision(on_kea())
        assert [plug(mac=mac).lease()["ip"] for mac in (MASTER0, PRINTER)] == ["10.0.0.10", "10.0.0.77"]
        driver.teardown(on_kea())
        assert services.sh(f"cat {MAIN}") == plain_site()[MAIN].replace('"pools"', theirs + '"pools"')


def test_a_site_that_takes_over_our_subnet_costs_no_node_its_address(services, driver, plug):
    driver.provision(on_kea())
    assert plug(mac=MASTER0).lease()["ip"] == "10.0.0.10"
    with services.administered(plain_site(), UNIT):
        driver.provision(on_kea())
        assert plug(mac=MASTER0).lease()["ip"] == "10.0.0.10"
        assert driver.provision(on_kea()).changes == []
        driver.teardown(on_kea())


def test_machines_that_share_a_mac_keep_their_leases(services, driver, plug):
    laptop = plug(mac=LAPTOP)
    with services.administered(plain_site(by_mac=False), UNIT):
        before = [laptop.lease(identifier)["ip"] for identifier in ("ff01", "ff02")]
        assert len(set(before)) == 2
        assert f"{LAPTOP} relies on for several leases" in driver.refused(on_kea())
        driver.provision(on_kea(), force=True)
        assert "dhcp.client_id" in str(driver.provision(on_kea(workers=2)).findings("warn"))
        assert [laptop.lease(identifier)["ip"] for identifier in ("ff01", "ff02")] == before
        assert plug(mac=MASTER0).lease()["ip"] == "10.0.0.10"
        driver.teardown(on_kea())


@pytest.mark.parametrize(
    ("site", "is_fault", "expected"),
    [
        (plain_site({"subnet": "10.0.0.0/23"}), True, "declares 10.0.0.0/23 in its place"),
        (plain_site(**{"reservations-in-subnet": False}), True, 'set `"reservations-in-subnet": true` on it'),
        (plain_site(**{"host-reservation-identifiers": ["duid"]}), True, "`host-reservation-identifiers`"),
        (
            plain_site({"pools": [{"pool": "10.0.0.16/28"}], "reservations-out-of-pool": True}),
            True,
            "dhcp.pool 10.0.0.20: /etc/kea/kea-dhcp4.conf has them in a pool",
        ),
        (
            plain_site({"pools": [{"pool": "10.0.0.16/28"}], "match-client-id": True}),
            True,
            "asks for `match-client-id`",
        ),
        (plain_site({"client-class": "KNOWN"}), False, "only to the class KNOWN"),
    ],
    ids=["another size", "global only", "no MACs", "out of pool", "client ids", "a class"],
)
def test_what_would_keep_a_reservation_from_working_is_named(services, driver, site, is_fault, expected):
    with services.administered(site, UNIT):
        if is_fault:
            assert expected in driver.refused(on_kea())
        else:
            assert expected in str(driver.provision(on_kea()).findings("warn"))
            driver.teardown(on_kea())


def test_a_subnet_of_ours_keeps_its_reservations_where_the_sites_are_global(services, driver, plug):
    elsewhere = {"subnet": "10.9.0.0/24", "pools": []}
    with services.administered(plain_site(elsewhere, **{"reservation-mode": "global"}), UNIT):
        driver.provision(on_kea())
        assert plug(mac=MASTER0).lease()["ip"] == "10.0.0.10"
        driver.teardown(on_kea())


def test_a_pool_of_ours_is_refused_there(services, driver):
    with services.administered(plain_site(), UNIT):
        description = on_kea()
        description["dhcp"]["pool"] = "10.0.0.100-10.0.0.120"
        assert "already declares this subnet; remove `dhcp.pool`" in driver.refused(description)


def test_a_subnet_of_dhcpv6_is_joined_too(services, driver, plug):
    subnet = {"subnet": "fd00:10:0::/64", "interface": "eth0", "reservations": []}
    six = json.dumps({"Dhcp6": {"interfaces-config": {"interfaces": ["*"]}, "subnet6": [subnet]}})
    four = plain_site({"reservations": [{"hw-address": MASTER0, "ip-address": "10.0.0.10"}]})
    description = dual_stack(on_kea(networks={"nameservers": ["10.0.0.2", "fd00:10::2"]}))
    with services.administered(four, UNIT), services.administered({"/etc/kea/kea-dhcp6.conf": six}, "kea-dhcp6-server"):
        driver.provision(description)
        assert "new_ip6_address=fd00:10::10" in plug(mac=MASTER0).lease6()
        driver.teardown(description)
        assert services.sh("cat /etc/kea/kea-dhcp6.conf") == six


def test_a_subnets_own_boot_file_option_gives_way_to_one_file_and_is_named_for_several(services, driver, plug):
    def booting(boot_file):
        return cluster(dhcp={"provider": "kea", "host": "services", "boot_file": boot_file})

    with services.administered(plain_site({"option-data": [{"code": 67, "data": "office.0"}]}), UNIT):
        assert "the option `boot-file-name`, which would win" in driver.refused(booting({"uefi": "ipxe.efi"}))
        driver.provision(booting("ipxe.efi"))
        leases = [plug(mac=mac).lease(sending=["-O", "67"]) for mac in (MASTER0, LAPTOP)]
        assert [lease["bootfile"] for lease in leases] == ["ipxe.efi", "office.0"]
        driver.teardown(on_kea())
