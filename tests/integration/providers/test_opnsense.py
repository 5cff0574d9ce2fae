"""OPNsense as its users have it, release by release. test_routers.py has real daemons as judges."""

import copy

import pytest

from doubles.routers import OpnSense
from support.on_routers import DOMAIN, SINGLE_NODE, STRANGER, address, mac, nodes

pytestmark = [pytest.mark.apis, pytest.mark.usefixtures("lab")]  # it asks the resolver on the router's address
OLD, SUMMER = (24, 7, 12), (25, 7, 7)
OPTIONS = {"nameservers": ["10.0.0.2", "10.0.0.3"], "ntp": ["10.0.0.4"], "search": [DOMAIN]}
PXE = {"next_server": "10.0.0.5", "boot_file": "pxelinux.0"}
EITHER_SERVER = pytest.mark.parametrize("server", ["kea", "dnsmasq"])


def rows(router, table):
    return list(router.stored[table].values())


@pytest.mark.parametrize("version", [(25, 1, 12), SUMMER, (26, 7, 2)])
def test_dhcp_goes_to_dnsmasq_and_records_to_the_unbound_before_it(start_router, version):
    at = start_router(router := OpnSense(version, dhcp="dnsmasq"))
    before = copy.deepcopy(router.stored)
    assert at.run("reservations", mtu=9000, **OPTIONS, **PXE).warnings == ""
    assert at.run("records").warnings == ""
    assert router.leases() == {mac(0): "10.0.0.10", mac(1): "10.0.0.11"}
    assert router.pointers("10.0.0.10") == [f"node0.{DOMAIN}"]
    at.run("reservations", state="absent")
    at.run("records", state="absent")
    assert router.stored == before


@pytest.mark.parametrize(
    ("made", "service", "settings", "said"),
    [
        ({"version": OLD, "dhcp": None}, "kea", {}, "ISC's server has no API"),
        ({"version": (25, 1, 6), "dhcp": "dnsmasq"}, "kea", {}, "came with 25.1.8"),
        ({}, "kea", {"general.manual_config": "1"}, "ignores the stored reservations"),
        ({}, "kea", {"general.enabled": "0"}, "neither Kea's DHCPv4 nor"),
        ({}, "kea", {"general.interfaces": ""}, "neither Kea's DHCPv4 nor"),
        ({"dhcp": "dnsmasq"}, "dnsmasq", {"dhcp.no_interface": "lan"}, "neither Kea's DHCPv4 nor"),
        ({"dhcp": "dnsmasq"}, "dnsmasq", {"interface": "opt1"}, "neither Kea's DHCPv4 nor"),
    ],
)
def test_a_server_that_would_not_use_the_reservations_is_refused(start_router, made, service, settings, said):
    at = start_router(router := OpnSense(**made))
    router.settings[service] |= settings
    router.has_dhcpv6 = True
    assert said in at.refused("reservations")


def test_the_server_is_the_one_that_has_the_network_and_the_other_is_cleared(start_router):
    at = start_router(router := OpnSense())
    router.settings["dnsmasq"]["enable"] = "1"
    router.add("range", interface="lan", start_addr="10.9.0.200", end_addr="10.9.0.250")
    at.run("reservations", subnets=[])
    assert (len(rows(router, "reservation")), rows(router, "host")) == (2, [])
    router.add("range", interface="lan", start_addr="10.0.0.200", end_addr="10.0.0.250")
    assert "both Kea and dnsmasq" in at.refused("reservations")
    router.settings["kea"]["general.enabled"], router.dhcp = "0", "dnsmasq"
    at.run("reservations", reservations=[node | {"mac": None} for node in nodes(10, 11)])
    assert (rows(router, "reservation"), router.leases()) == ([], {mac(0): "10.0.0.10", mac(1): "10.0.0.11"})


@EITHER_SERVER
def test_an_address_that_it_cannot_serve_is_refused(start_router, server):
    at = start_router(OpnSense(dhcp=server))
    assert "lies in the router's pool" in at.refused("reservations", reservations=nodes(200))
    elsewhere = {"subnets": [{"cidr": "10.9.0.0/24"}], "reservations": [nodes(1)[0] | {"addresses": ["10.9.0.1"]}]}
    assert "does not serve it" in at.refused("reservations", **elsewhere)
    assert "a space, a comma" in at.refused("reservations", boot_file="a,b")


@EITHER_SERVER
@pytest.mark.parametrize("after", [(11, 10, 12), (11, 12, 10), (11, 12, 13), (9, 10, 11)], ids=str)
def test_nodes_trade_addresses(start_router, server, after):
    at = start_router(router := OpnSense(dhcp=server))
    at.run("reservations", reservations=nodes(10, 11, 12))
    at.run("reservations", reservations=nodes(*after))
    assert [router.leases()[mac(n)] for n in range(3)] == [f"10.0.0.{host}" for host in after]


@pytest.mark.parametrize("made", [{"version": OLD}, {}, {"dhcp": "dnsmasq"}], ids=str)
def test_a_trade_that_stops_the_server_is_undone(start_router, made):
    at = start_router(router := OpnSense(**made))
    at.run("reservations")
    before, router.chokes_on = copy.deepcopy(router.stored), "10.0.0.40"
    ran = at.attempt("reservations", reservations=nodes(11, 10, 40), boot_files={"bios": "x"}, **OPTIONS)
    assert "the change is undone, and it works again" in ran.faults
    assert (router.stored, ran.changes) == (before, [])


def test_kea_gets_the_options_for_each_reservation(start_router):
    at = start_router(router := OpnSense())
    assert "dhcp.option" not in at.run("reservations", **OPTIONS, **PXE).warnings
    assert {key.rpartition(".")[2]: value for key, value in rows(router, "reservation")[0].items()}.items() >= {
        "routers": "10.0.0.254",
        "domain_name_servers": "10.0.0.2,10.0.0.3",
        "ntp_servers": "10.0.0.4",
        "domain_search": DOMAIN,
        "domain_name": DOMAIN,
        "boot_file_name": "pxelinux.0",
        "tftp_server_name": "10.0.0.5",
        "next_server": "10.0.0.5",
    }.items()
    warnings = at.run("reservations", mtu=9000, boot_files={"uefi": "x"}, pool=["10.0.0.50", "10.0.0.60"]).warnings
    assert [key for key in ("networks.mtu", "dhcp.boot_file", "pool") if f"dhcp.option {key}:" not in warnings] == []
    assert rows(router, "reservation")[0]["option_data.boot_file_name"] == ""


@pytest.mark.parametrize(
    ("version", "differing"),
    [
        (OLD, {"networks.gateway", "networks.nameservers", "networks.search", "dhcp.boot_file", "dhcp.next_server"}),
        (SUMMER, {"dhcp.next_server"}),
    ],
)
def test_an_option_that_only_the_subnet_has_is_compared(start_router, version, differing):
    at = start_router(router := OpnSense(version))
    router.stored["subnet"][router.subnet]["option_data.ntp_servers"] = "10.0.0.4"
    lines = at.run("reservations", **OPTIONS, **PXE).warnings.splitlines()
    assert {line.split()[1].rstrip(":") for line in lines if line.startswith("dhcp.option")} == differing


def test_keas_client_ids_and_short_leases_are_reported(start_router):
    assert "upgrade to 25.1, and turn off `Match client-id`" in start_router(OpnSense(OLD)).run("reservations").warnings
    at = start_router(router := OpnSense())
    assert "lease time, 4000 s" in at.run("reservations").warnings
    router.stored["subnet"][router.subnet] |= {"match-client-id": "0", "valid_lifetime": "86400"}
    assert at.run("reservations").warnings == ""


def test_a_mac_with_dashes_is_recognised(start_router):
    at = start_router(router := OpnSense())
    router.add_lease("52-54-00-00-00-00", "10.0.0.10")
    router.add_lease(None, "10.0.0.77", client_id="01:02")
    assert "dhcp.reservation node0: someone else's reservation serves it" in at.run("reservations").warnings
    assert len(rows(router, "reservation")) == 3
    assert f"gives 10.0.0.10 to {mac(0)}" in at.refused("reservations", reservations=nodes(12))
    assert "gives 10.0.0.77 to a client" in at.refused("reservations", reservations=nodes(10, 77))


@pytest.mark.parametrize(
    ("theirs", "said"),
    [
        ({"hwaddr": "52-54-00-00-00-00", "ip": "10.0.0.10"}, "a MAC without colons"),
        ({"hwaddr": mac(0), "ip": "10.0.0.10", "ignore": "1"}, "is set to be ignored"),
        ({"hwaddr": f"{STRANGER},{mac(0)}", "ip": "10.0.0.77,fd00::77"}, f"gives 10.0.0.77 to {mac(0)}"),
        ({"host": "node0", "domain": DOMAIN, "ip": "10.0.0.77"}, f"gives the name node0.{DOMAIN} to 10.0.0.77"),
        ({"host": "nas", "ip": "10.0.0.77", "aliases": "node1"}, "gives the name node1 to 10.0.0.77"),
    ],
)
def test_someones_host_in_dnsmasq_is_in_the_way(start_router, theirs, said):
    at = start_router(router := OpnSense(dhcp="dnsmasq"))
    router.add("host", **theirs)
    assert said in at.refused("reservations")


def test_what_would_keep_dnsmasq_from_serving_a_node_is_reported(start_router):
    at = start_router(router := OpnSense(dhcp="dnsmasq"))
    router.add("option", option="6", value="10.0.0.1", interface="lan")
    router.held = {"10.0.0.10": mac(0)}
    at.run("reservations", **OPTIONS)
    router.add("option", option="42", value="10.0.0.1")  # one without a tag gives way
    router.add("option", option="6", value="10.0.0.1", interface="opt1")
    assert at.run("reservations", **OPTIONS).warnings == ""
    router.add("option", option="6", value="9.9.9.9", interface="lan")
    router.held["10.0.0.11"] = STRANGER
    warnings = at.run("reservations", next_server="10.0.0.5", **OPTIONS).warnings
    assert "with 9.9.9.9, wins over ours" in warnings
    assert f"10.0.0.11 is still leased to {STRANGER}" in warnings
    assert "sends it only with a file" in warnings
    rows(router, "range")[0]["subnet_mask"] = "255.255.0.0"
    assert "has the mask 255.255.0.0" in at.refused("reservations")


def test_someones_alias_does_not_go_with_our_reservation(start_router):
    at = start_router(router := OpnSense(dhcp="dnsmasq"))
    at.run("reservations")
    rows(router, "host")[0]["cnames"] = "files.example.org"
    assert "files.example.org: someone added this alias" in at.refused("reservations", state="absent")


def test_a_tag_of_ours_that_someone_uses_stays(start_router):
    at = start_router(router := OpnSense(dhcp="dnsmasq"))
    at.run("reservations")
    (tag,) = router.stored["tag"]
    router.add_lease(STRANGER, "10.0.0.77", set_tag=tag)
    at.run("reservations", state="absent")
    assert (list(router.stored["tag"]), router.leases()) == ([tag], {STRANGER: "10.0.0.77"})


@pytest.mark.parametrize(
    ("made", "job", "privilege"),
    [
        ({}, "reservations", "page-dhcp-kea-v4"),
        ({"dhcp": "dnsmasq"}, "reservations", "page-services-dnsforwarder"),
        ({}, "records", "page-services-unbound"),
        ({"dns": "dnsmasq"}, "records", "page-services-dnsforwarder"),
    ],
)
def test_one_privilege_is_enough_and_is_asked_for_first(start_router, made, job, privilege):
    at = start_router(router := OpnSense(**made))
    router.privileges = {"page-dhcp-kea-v4", "page-services-dnsforwarder", "page-services-unbound"} - {privilege}
    router.privileges.add("page-services-dnsresolver-overrides")
    assert privilege in at.refused(job)
    assert privilege in at.refused(job, state="absent")
    router.privileges = {privilege}
    assert at.run(job).changes
    assert at.run(job, state="absent").changes


def test_a_key_that_may_store_and_not_apply_stores_nothing(start_router):
    at = start_router(router := OpnSense((24, 7, 0)))
    router.privileges = {"page-dhcp-kea-v4", "page-services-unbound"}
    assert "on 24.7.0 `All pages`" in at.refused("reservations")


@EITHER_SERVER
def test_changes_that_were_stored_and_not_applied_are_applied_by_the_next_run(start_router, server):
    at = start_router(router := OpnSense(dhcp=server))
    router.privileges = {"page-dhcp-kea-v4", "page-services-dnsforwarder"}
    for options, is_served in (({}, True), ({"state": "absent"}, False)):
        router.faults.append(("reconfigure", 500, "", False))
        assert at.attempt("reservations", **options).faults
        assert (mac(0) in router.leases()) != is_served
        at.run("reservations", **options)
        assert (mac(0) in router.leases()) == is_served


def test_the_releases_reminder_for_kea_is_still_read(start_router):
    at = start_router(router := OpnSense())
    at.run("reservations")
    router.live["reservation"] = {}
    text = f"day0:1:{DOMAIN} kea is not reconfigured yet"
    router.add("host_override", enabled="0", hostname="day0", domain="invalid", server="127.0.0.1", description=text)
    at.run("reservations")
    assert (router.leases()[mac(0)], rows(router, "host_override")) == ("10.0.0.10", [])


@pytest.mark.parametrize("version", [OLD, SUMMER, (25, 7, 8), (26, 1, 3)])
def test_an_address_has_one_ptr_or_none(start_router, version):
    at = start_router(router := OpnSense(version))
    router.add_host("printer.example.org", "10.0.0.77")
    router.apply()
    assert at.run("records", records=SINGLE_NODE[:-1]).warnings == ""
    assert router.pointers("10.0.0.10") == []
    at.run("records", records=[*SINGLE_NODE, address("print", 77)])
    assert (router.pointers("10.0.0.10"), router.pointers("10.0.0.77")) == (
        [f"node0.{DOMAIN}"],
        ["printer.example.org"],
    )
    assert router.is_running("unbound")


def test_a_name_that_cannot_be_a_wildcard_gets_a_ptr_and_a_warning(start_router):
    at = start_router(router := OpnSense(OLD))
    router.add_host(f"old.api.{DOMAIN}", "10.0.0.77")
    router.apply()
    warnings = at.run("records", records=[*SINGLE_NODE, address("registry.example.com", 60)]).warnings
    assert [line.split()[1] for line in warnings.splitlines()] == [f"api.{DOMAIN}:", "registry.example.com:"]
    assert router.is_running("unbound")


def test_registered_reservations_add_no_second_ptr_or_are_reported(start_router):
    for version, names in ((SUMMER, [f"node0.{DOMAIN}"]), (OLD, [f"node0.{DOMAIN}", "node0.internal"])):
        at = start_router(router := OpnSense(version))
        router.registers_mappings = True
        at.run("records")
        assert ("get a second PTR" in at.run("reservations").warnings) == (len(names) > 1)
        assert router.pointers("10.0.0.10") == names
    at = start_router(router := OpnSense())
    router.registers_mappings = True
    router.add_lease(STRANGER, "10.0.0.10", hostname="box", **{"option_data.domain_name": "lan.test"})
    assert "answers in reverse with box.lan.test" in at.run("records").warnings
    router.add_lease(mac(9), "10.0.0.9", hostname="x", **{"option_data.domain_name": f"apps.{DOMAIN}"})
    assert "stops Unbound from starting" in at.refused("records")


def test_a_registered_reservation_must_not_lie_below_a_wildcard(start_router):
    at = start_router(router := OpnSense(SUMMER))
    router.registers_mappings = True
    at.run("records", records=SINGLE_NODE[:-1])  # node0 is now the top of a wildcard, which is harmless
    at.run("reservations")
    router.add_wildcard("example.com", "10.0.0.78")
    assert f"node2.{DOMAIN}: an override under a wildcard" in at.refused("reservations", reservations=nodes(10, 11, 12))


def test_the_ttl_is_set_or_reported(start_router):
    at = start_router(router := OpnSense((25, 1, 12)))
    assert (at.run("records", ttl=60).warnings, {row["ttl"] for row in rows(router, "host_override")}) == ("", {"60"})
    assert "a TTL of 3600 s, not 60 s" in start_router(OpnSense(OLD)).run("records", ttl=60).warnings
    at = start_router(router := OpnSense(dns="dnsmasq"))
    assert "a TTL of 1 s, not 60 s" in at.run("records", ttl=60).warnings
    router.settings["dnsmasq"]["local_ttl"] = "60"
    assert at.run("records", ttl=60).warnings == ""


def test_a_resolver_behind_another_is_used_with_a_warning_and_none_is_refused(start_router):
    at = start_router(router := OpnSense(dhcp="dnsmasq"))
    router.settings["unbound"]["general.port"] = "5335"
    assert "the records go to unbound on port 5335" in at.run("records").warnings
    router.settings["unbound"]["general.enabled"] = router.settings["dnsmasq"]["enable"] = "0"
    assert "neither Unbound nor dnsmasq is on" in at.refused("records")


def test_names_that_unbound_forwards_to_dnsmasq_are_not_hidden(start_router):
    at = start_router(router := OpnSense(dhcp="dnsmasq"))
    router.add("host", host="api", domain=DOMAIN, ip="10.0.0.77")
    assert at.attempt("records", check=True).faults == ""
    router.add("forward", domain="example.com", server="127.0.0.1", port="53053")
    assert "someone else's host answers with 10.0.0.77" in at.refused("records")


def test_one_dnsmasq_has_both_sections_and_each_removes_only_its_own(start_router):
    at = start_router(router := OpnSense(dhcp="dnsmasq", dns="dnsmasq"))
    router.add_host(f"old.apps.{DOMAIN}", "10.0.0.77")  # harmless below a wildcard here
    at.run("reservations")
    assert at.run("records").warnings == ""
    assert "cannot leave the PTRs out" in at.run("records", records=SINGLE_NODE[:-1]).warnings
    at.run("records", state="absent")
    assert [row["host"] for row in rows(router, "host")] == ["old", "node0", "node1"]
    at.run("records")
    at.run("reservations", state="absent")
    assert at.run("records").changes == []


@pytest.mark.parametrize("made", [{"version": OLD}, {}, {"dns": "dnsmasq"}], ids=str)
def test_someones_alias_does_not_go_with_our_row(start_router, made):
    at = start_router(router := OpnSense(**made))
    at.run("records")
    router.add_alias("files.example.org", f"node0.{DOMAIN}")
    assert "files.example.org: someone added this alias" in at.refused("records", state="absent")
    at.run("records", state="absent", force=True)


@pytest.mark.parametrize("name", ["mail.example.org", "*.lab.example.org"])
def test_an_override_that_is_saved_and_not_applied_is_activated_only_with_force(start_router, name):
    at = start_router(router := OpnSense())
    router.add_host(name, "10.0.0.66")
    assert f"would activate them with its own: {name} 10.0.0.66" in at.refused("records")
    at.run("reservations")  # which reconfigures another service
    assert "10.0.0.66" not in router.unbound()
    at.run("records", force=True)
    assert "10.0.0.66" in router.unbound()
    at.run("records", state="absent")
