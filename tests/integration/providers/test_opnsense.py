"""OPNsense, release by release, against its test double. test_routers.py checks the results with real daemons."""

import copy

import pytest
from ansible_collections.day0.network.plugins.module_utils._core.checks import dhcp, dns, opnsense, routers
from ansible_collections.day0.network.plugins.module_utils._providers._router import provider as router_provider

from doubles.routers import OpnSense
from support.on_routers import DOMAIN, SINGLE_NODE, UNMANAGED_MAC, address, mac, nodes

pytestmark = [pytest.mark.apis, pytest.mark.usefixtures("lab")]  # it asks the resolver on the router's address
OLD, SUMMER = (24, 7, 12), (25, 7, 7)
OPTIONS = {"nameservers": ["10.0.0.2", "10.0.0.3"], "ntp": ["10.0.0.4"], "search": [DOMAIN]}
PXE = {"next_server": "10.0.0.5", "boot_file": "pxelinux.0"}
EITHER_SERVER = pytest.mark.parametrize("server", ["kea", "dnsmasq"])


def rows(router, table):
    return list(router.stored[table].values())


@pytest.mark.parametrize("version", [(25, 1, 12), SUMMER, (26, 7, 2)])
def test_dhcp_goes_to_dnsmasq_and_records_to_the_unbound_before_it(start_router, version):
    router = OpnSense(version, dhcp="dnsmasq")
    modules = start_router(router)
    before = copy.deepcopy(router.stored)
    assert modules.run("reservations", mtu=9000, **OPTIONS, **PXE).warnings == []
    assert modules.run("records").warnings == []
    assert router.leases() == {mac(0): "10.0.0.10", mac(1): "10.0.0.11"}
    assert router.pointers("10.0.0.10") == [f"node0.{DOMAIN}"]
    modules.run("reservations", state="absent")
    modules.run("records", state="absent")
    assert router.stored == before


@pytest.mark.parametrize(
    ("made", "service", "settings", "check"),
    [
        ({"version": OLD, "dhcp": None}, "kea", {}, opnsense.NO_DHCP_SERVER),
        ({"version": (25, 1, 6), "dhcp": "dnsmasq"}, "kea", {}, opnsense.DNSMASQ_TOO_OLD),
        ({}, "kea", {"general.manual_config": "1"}, opnsense.KEA_MANUAL_CONFIGURATION),
        ({}, "kea", {"general.enabled": "0"}, opnsense.NO_DHCP_SERVER),
        ({}, "kea", {"general.interfaces": ""}, opnsense.NO_DHCP_SERVER),
        ({"dhcp": "dnsmasq"}, "dnsmasq", {"dhcp.no_interface": "lan"}, opnsense.NO_DHCP_SERVER),
        ({"dhcp": "dnsmasq"}, "dnsmasq", {"interface": "opt1"}, opnsense.NO_DHCP_SERVER),
    ],
)
def test_a_server_that_would_not_use_the_reservations_is_refused(start_router, made, service, settings, check):
    router = OpnSense(**made)
    modules = start_router(router)
    router.settings[service] |= settings
    router.has_dhcpv6 = True
    assert modules.fails("reservations").one(check)


def test_the_server_is_the_one_that_has_the_network_and_the_other_is_cleared(start_router):
    router = OpnSense()
    modules = start_router(router)
    router.settings["dnsmasq"]["enable"] = "1"
    router.add("range", interface="lan", start_addr="10.9.0.200", end_addr="10.9.0.250")
    modules.run("reservations", subnets=[])
    assert (len(rows(router, "reservation")), rows(router, "host")) == (2, [])
    router.add("range", interface="lan", start_addr="10.0.0.200", end_addr="10.0.0.250")
    assert modules.fails("reservations").one(opnsense.TWO_DHCP_SERVERS)
    router.settings["kea"]["general.enabled"], router.dhcp = "0", "dnsmasq"
    modules.run("reservations", reservations=[node | {"mac": None} for node in nodes(10, 11)])
    assert (rows(router, "reservation"), router.leases()) == ([], {mac(0): "10.0.0.10", mac(1): "10.0.0.11"})


@EITHER_SERVER
def test_an_address_or_boot_file_that_the_server_cannot_serve_is_refused(start_router, server):
    modules = start_router(OpnSense(dhcp=server))
    assert modules.fails("reservations", reservations=nodes(200)).one(dhcp.ADDRESS_IN_POOL, subjects="node0")
    elsewhere = {"subnets": [{"cidr": "10.9.0.0/24"}], "reservations": [nodes(1)[0] | {"addresses": ["10.9.0.1"]}]}
    assert modules.fails("reservations", **elsewhere).one("dhcp.subnet", subjects="10.9.0.1")
    assert modules.fails("reservations", boot_file="a,b").one(opnsense.BOOT_FILE_NAME)


@EITHER_SERVER
@pytest.mark.parametrize("after", [(11, 10, 12), (11, 12, 10), (11, 12, 13), (9, 10, 11)], ids=str)
def test_nodes_swap_addresses(start_router, server, after):
    router = OpnSense(dhcp=server)
    modules = start_router(router)
    modules.run("reservations", reservations=nodes(10, 11, 12))
    modules.run("reservations", reservations=nodes(*after))
    assert [router.leases()[mac(n)] for n in range(3)] == [f"10.0.0.{host}" for host in after]


@pytest.mark.parametrize("made", [{"version": OLD}, {}, {"dhcp": "dnsmasq"}], ids=str)
def test_a_swap_that_stops_the_server_is_undone(start_router, monkeypatch, made):
    monkeypatch.setattr(router_provider, "SETTLING_SECONDS", 0.1)
    router = OpnSense(**made)
    modules = start_router(router)
    modules.run("reservations", force=True)  # the old release matches by client identifier
    before, router.chokes_on = copy.deepcopy(router.stored), "10.0.0.40"
    run = modules.attempt("reservations", reservations=nodes(11, 10, 40), boot_files={"bios": "x"}, **OPTIONS)
    assert run.one(routers.CHANGE_STOPPED_DAEMON)
    assert not run.find(routers.UNDO_DID_NOT_HELP)
    assert (router.stored, run.changes) == (before, [])


def test_kea_gets_the_options_for_each_reservation(start_router):
    router = OpnSense()
    modules = start_router(router)
    assert not modules.run("reservations", **OPTIONS, **PXE).find("dhcp.option")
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
    run = modules.run("reservations", mtu=9000, boot_files={"uefi": "x"}, pool=["10.0.0.50", "10.0.0.60"])
    assert run.subjects("dhcp.option", status="warn") == ["dhcp.boot_file", "networks.mtu", "pool"]
    assert rows(router, "reservation")[0]["option_data.boot_file_name"] == ""


@pytest.mark.parametrize(
    ("version", "differing"),
    [
        (OLD, {"networks.gateway", "networks.nameservers", "networks.search", "dhcp.boot_file", "dhcp.next_server"}),
        (SUMMER, {"dhcp.next_server"}),
    ],
)
def test_an_option_that_only_the_subnet_has_is_compared(start_router, version, differing):
    router = OpnSense(version)
    modules = start_router(router)
    router.stored["subnet"][router.subnet]["option_data.ntp_servers"] = "10.0.0.4"
    assert set(modules.run("reservations", force=True, **OPTIONS, **PXE).subjects("dhcp.option")) == differing


def matching_client_ids(version=SUMMER):
    router = OpnSense(version)
    router.stored["subnet"][router.subnet] |= {"match-client-id": "1", "description": "the office"}
    router.apply()
    return router


@pytest.mark.parametrize("version", [(25, 1, 12), SUMMER])
def test_force_turns_keas_client_ids_off_until_the_last_cluster_leaves(start_router, version):
    router = matching_client_ids(version)
    modules, before = start_router(router), copy.deepcopy(router.stored)
    assert modules.fails("reservations").one("dhcp.client_id", subjects="10.0.0.0/24")
    assert not modules.run("reservations", force=True).find("dhcp.client_id")
    assert router.live["subnet"][router.subnet]["match-client-id"] == "0"
    assert modules.run("reservations").write_requests == []

    second = {"cluster": "second.example.com"}
    modules.run("reservations", reservations=nodes(10, 11, 12)[2:], **second)
    modules.run("reservations", state="absent")
    assert router.live["subnet"][router.subnet]["match-client-id"] == "0"
    modules.run("reservations", state="absent", **second)
    assert (router.stored, router.live["subnet"]) == (before, before["subnet"])


@pytest.mark.parametrize("reason", ["old release", "shared MAC", "long description"])
def test_force_adds_only_the_reservations_where_keas_client_ids_must_stay(start_router, reason):
    router = OpnSense(OLD) if reason == "old release" else matching_client_ids()
    if reason == "shared MAC":
        router.held = {"10.0.0.200": UNMANAGED_MAC, "10.0.0.201": UNMANAGED_MAC}
    if reason == "long description":
        router.stored["subnet"][router.subnet]["description"] = "x" * 250
    modules, subnets = start_router(router), copy.deepcopy(router.stored["subnet"])
    assert modules.fails("reservations").one("dhcp.client_id")
    assert modules.run("reservations", force=True).one("dhcp.client_id", status="warn")
    assert modules.run("reservations", reservations=nodes(10, 11, 12)).one("dhcp.client_id", status="warn")
    assert (len(rows(router, "reservation")), router.stored["subnet"]) == (3, subnets)


def test_keas_short_leases_are_reported(start_router):
    router = OpnSense()
    modules = start_router(router)
    assert modules.run("reservations").one(routers.SHORT_LEASE_TIME, seconds=4000)
    router.stored["subnet"][router.subnet] |= {"valid_lifetime": "86400"}
    assert modules.run("reservations").warnings == []


def test_a_mac_with_dashes_is_recognised(start_router):
    router = OpnSense()
    modules = start_router(router)
    router.add_lease("52-54-00-00-00-00", "10.0.0.10")
    router.add_lease(None, "10.0.0.77", client_id="01:02")
    assert modules.run("reservations").one(routers.UNMANAGED_RESERVATION_KEPT, subjects="node0")
    assert len(rows(router, "reservation")) == 3
    assert modules.fails("reservations", reservations=nodes(12)).one(
        dhcp.RESERVATION_CONFLICT, addresses=["10.0.0.10"], mac=mac(0)
    )
    assert modules.fails("reservations", reservations=nodes(10, 77)).one(dhcp.ADDRESS_RESERVED, addresses=["10.0.0.77"])


@pytest.mark.parametrize(
    ("row", "check", "fields"),
    [
        ({"hwaddr": "52-54-00-00-00-00", "ip": "10.0.0.10"}, opnsense.HOST_MAC_WITHOUT_COLONS, {}),
        ({"hwaddr": mac(0), "ip": "10.0.0.10", "ignore": "1"}, opnsense.HOST_IGNORED, {}),
        (
            {"hwaddr": f"{UNMANAGED_MAC},{mac(0)}", "ip": "10.0.0.77,fd00::77"},
            dhcp.RESERVATION_CONFLICT,
            {"addresses": ["10.0.0.77"], "mac": mac(0)},
        ),
        (
            {"host": "node0", "domain": DOMAIN, "ip": "10.0.0.77"},
            opnsense.NODE_NAME_TAKEN,
            {"name": f"node0.{DOMAIN}", "address": "10.0.0.77"},
        ),
        (
            {"host": "nas", "ip": "10.0.0.77", "aliases": "node1"},
            opnsense.NODE_NAME_TAKEN,
            {"name": "node1", "address": "10.0.0.77"},
        ),
    ],
)
def test_an_unmanaged_host_in_dnsmasq_is_a_conflict(start_router, row, check, fields):
    router = OpnSense(dhcp="dnsmasq")
    modules = start_router(router)
    router.add("host", **row)
    assert modules.fails("reservations").one(check, **fields)


def test_what_would_keep_dnsmasq_from_serving_a_node_is_reported(start_router):
    router = OpnSense(dhcp="dnsmasq")
    modules = start_router(router)
    router.add("option", option="6", value="10.0.0.1", interface="lan")
    router.held = {"10.0.0.10": mac(0)}
    modules.run("reservations", **OPTIONS)
    router.add("option", option="42", value="10.0.0.1")  # one without a tag gives way
    router.add("option", option="6", value="10.0.0.1", interface="opt1")
    assert modules.run("reservations", **OPTIONS).warnings == []
    router.add("option", option="6", value="9.9.9.9", interface="lan")
    router.held["10.0.0.11"] = UNMANAGED_MAC
    run = modules.run("reservations", next_server="10.0.0.5", **OPTIONS)
    assert run.one(opnsense.LATER_ROW_WINS, value="9.9.9.9")
    assert run.one(opnsense.ADDRESS_STILL_LEASED, address="10.0.0.11", holder=UNMANAGED_MAC)
    assert run.one(opnsense.NEXT_SERVER_NEEDS_FILE)
    rows(router, "range")[0]["subnet_mask"] = "255.255.0.0"
    assert modules.fails("reservations").one(opnsense.RANGE_HAS_OTHER_MASK, mask="255.255.0.0")


def test_our_reservation_is_not_deleted_with_an_unmanaged_alias(start_router):
    router = OpnSense(dhcp="dnsmasq")
    modules = start_router(router)
    modules.run("reservations")
    rows(router, "host")[0]["cnames"] = "files.example.org"
    assert modules.fails("reservations", state="absent").one(routers.ALIAS_WOULD_BE_LOST, subjects="files.example.org")


def test_a_tag_of_ours_that_someone_uses_stays(start_router):
    router = OpnSense(dhcp="dnsmasq")
    modules = start_router(router)
    modules.run("reservations")
    (tag,) = router.stored["tag"]
    router.add_lease(UNMANAGED_MAC, "10.0.0.77", set_tag=tag)
    modules.run("reservations", state="absent")
    assert (list(router.stored["tag"]), router.leases()) == ([tag], {UNMANAGED_MAC: "10.0.0.77"})


@pytest.mark.parametrize(
    ("made", "module", "privilege"),
    [
        ({}, "reservations", "page-dhcp-kea-v4"),
        ({"dhcp": "dnsmasq"}, "reservations", "page-services-dnsforwarder"),
        ({}, "records", "page-services-unbound"),
        ({"dns": "dnsmasq"}, "records", "page-services-dnsforwarder"),
    ],
)
def test_one_privilege_is_enough_and_is_asked_for_first(start_router, made, module, privilege):
    router = OpnSense(**made)
    modules = start_router(router)
    router.privileges = {"page-dhcp-kea-v4", "page-services-dnsforwarder", "page-services-unbound"} - {privilege}
    router.privileges.add("page-services-dnsresolver-overrides")
    assert privilege in modules.fails(module).one("platform.credentials")["fix"]
    assert privilege in modules.fails(module, state="absent").one("platform.credentials")["fix"]
    router.privileges = {privilege}
    assert modules.run(module).changes
    assert modules.run(module, state="absent").changes


def test_a_key_that_may_store_and_not_apply_stores_nothing(start_router):
    router = OpnSense((24, 7, 0))
    modules = start_router(router)
    router.privileges = {"page-dhcp-kea-v4", "page-services-unbound"}
    assert modules.fails("reservations", force=True).one(opnsense.KEA_SERVICE_PRIVILEGE_MISSING)


@EITHER_SERVER
def test_changes_that_were_stored_and_not_applied_are_applied_by_the_next_run(start_router, server):
    router = OpnSense(dhcp=server)
    modules = start_router(router)
    router.privileges = {"page-dhcp-kea-v4", "page-services-dnsforwarder"}
    for options, is_served in (({}, True), ({"state": "absent"}, False)):
        router.failures.append(("reconfigure", 500, "", False))
        assert modules.attempt("reservations", **options).errors
        assert (mac(0) in router.leases()) != is_served
        modules.run("reservations", **options)
        assert (mac(0) in router.leases()) == is_served


def test_an_earlier_releases_unapplied_flag_for_kea_is_still_read(start_router):
    router = OpnSense()
    modules = start_router(router)
    modules.run("reservations")
    router.live["reservation"] = {}
    text = f"day0:1:{DOMAIN} kea is not reconfigured yet"
    router.add("host_override", enabled="0", hostname="day0", domain="invalid", server="127.0.0.1", description=text)
    modules.run("reservations")
    assert (router.leases()[mac(0)], rows(router, "host_override")) == ("10.0.0.10", [])


@pytest.mark.parametrize("version", [OLD, SUMMER, (25, 7, 8), (26, 1, 3)])
def test_an_address_has_one_ptr_or_none(start_router, version):
    router = OpnSense(version)
    modules = start_router(router)
    router.add_host("printer.example.org", "10.0.0.77")
    router.apply()
    assert modules.run("records", records=SINGLE_NODE[:-1]).warnings == []
    assert router.pointers("10.0.0.10") == []
    modules.run("records", records=[*SINGLE_NODE, address("print", 77)])
    assert (router.pointers("10.0.0.10"), router.pointers("10.0.0.77")) == (
        [f"node0.{DOMAIN}"],
        ["printer.example.org"],
    )
    assert router.is_running("unbound")


def test_a_name_that_cannot_be_a_wildcard_gets_a_ptr_and_a_warning(start_router):
    router = OpnSense(OLD)
    modules = start_router(router)
    router.add_host(f"old.api.{DOMAIN}", "10.0.0.77")
    router.apply()
    run = modules.run("records", records=[*SINGLE_NODE, address("registry.example.com", 60)])
    assert (run.codes("warn"), run.subjects(status="warn")) == (
        {"dns.pointers"},
        [f"api.{DOMAIN}", "registry.example.com"],
    )
    assert router.is_running("unbound")


def test_registered_reservations_add_no_second_ptr_or_are_reported(start_router):
    for version, names in ((SUMMER, [f"node0.{DOMAIN}"]), (OLD, [f"node0.{DOMAIN}", "node0.internal"])):
        router = OpnSense(version)
        modules = start_router(router)
        router.registers_mappings = True
        modules.run("records")
        run = modules.run("reservations", force=version == OLD)  # which matches by client identifier
        assert bool(run.find(opnsense.SECOND_POINTER)) == (len(names) > 1)
        assert router.pointers("10.0.0.10") == names
    router = OpnSense()
    modules = start_router(router)
    router.registers_mappings = True
    router.add_lease(UNMANAGED_MAC, "10.0.0.10", hostname="box", **{"option_data.domain_name": "lan.test"})
    assert modules.run("records").one(routers.RESERVATION_TAKES_POINTER, other_name="box.lan.test")
    router.add_lease(mac(9), "10.0.0.9", hostname="x", **{"option_data.domain_name": f"apps.{DOMAIN}"})
    assert modules.fails("records").one(routers.NAME_BELOW_WILDCARD)


def test_a_registered_reservation_must_not_lie_below_a_wildcard(start_router):
    router = OpnSense(SUMMER)
    modules = start_router(router)
    router.registers_mappings = True
    modules.run("records", records=SINGLE_NODE[:-1])  # node0 is now the top of a wildcard, which is harmless
    modules.run("reservations")
    router.add_wildcard("example.com", "10.0.0.78")
    assert modules.fails("reservations", reservations=nodes(10, 11, 12)).one(
        routers.NAME_BELOW_WILDCARD, subjects=f"node2.{DOMAIN}"
    )


def test_the_ttl_is_set_or_reported(start_router):
    router = OpnSense((25, 1, 12))
    modules = start_router(router)
    assert (modules.run("records", ttl=60).warnings, {row["ttl"] for row in rows(router, "host_override")}) == (
        [],
        {"60"},
    )
    assert start_router(OpnSense(OLD)).run("records", ttl=60).one("dns.ttl", served=3600, wanted=60)
    router = OpnSense(dns="dnsmasq")
    modules = start_router(router)
    assert modules.run("records", ttl=60).one("dns.ttl", served=1, wanted=60)
    router.settings["dnsmasq"]["local_ttl"] = "60"
    assert modules.run("records", ttl=60).warnings == []


def test_a_resolver_behind_another_is_used_with_a_warning_and_none_is_refused(start_router):
    router = OpnSense(dhcp="dnsmasq")
    modules = start_router(router)
    router.settings["unbound"]["general.port"] = "5335"
    assert modules.run("records").one(opnsense.RESOLVER_ON_OTHER_PORT, service="unbound", port="5335")
    router.settings["unbound"]["general.enabled"] = router.settings["dnsmasq"]["enable"] = "0"
    assert modules.fails("records").one(opnsense.NO_RESOLVER)


def test_names_that_unbound_forwards_to_dnsmasq_are_not_hidden(start_router):
    router = OpnSense(dhcp="dnsmasq")
    modules = start_router(router)
    router.add("host", host="api", domain=DOMAIN, ip="10.0.0.77")
    assert modules.attempt("records", check=True).errors == []
    router.add("forward", domain="example.com", server="127.0.0.1", port="53053")
    assert modules.fails("records").one(dns.RECORD_CONFLICT, values=["10.0.0.77"])


def test_one_dnsmasq_has_both_sections_and_each_removes_only_its_own(start_router):
    router = OpnSense(dhcp="dnsmasq", dns="dnsmasq")
    modules = start_router(router)
    router.add_host(f"old.apps.{DOMAIN}", "10.0.0.77")  # harmless below a wildcard here
    modules.run("reservations")
    assert modules.run("records").warnings == []
    assert modules.run("records", records=SINGLE_NODE[:-1]).one(opnsense.RESERVATIONS_HAVE_POINTERS)
    modules.run("records", state="absent")
    assert [row["host"] for row in rows(router, "host")] == ["old", "node0", "node1"]
    modules.run("records")
    modules.run("reservations", state="absent")
    assert modules.run("records").changes == []


@pytest.mark.parametrize("made", [{"version": OLD}, {}, {"dns": "dnsmasq"}], ids=str)
def test_our_record_is_deleted_with_an_unmanaged_alias_only_by_force(start_router, made):
    router = OpnSense(**made)
    modules = start_router(router)
    modules.run("records")
    router.add_alias("files.example.org", f"node0.{DOMAIN}")
    assert modules.fails("records", state="absent").one(routers.ALIAS_WOULD_BE_LOST, subjects="files.example.org")
    modules.run("records", state="absent", force=True)


@pytest.mark.parametrize("name", ["mail.example.org", "*.lab.example.org"])
def test_an_override_that_is_saved_and_not_applied_is_activated_only_with_force(start_router, name):
    router = OpnSense()
    modules = start_router(router)
    router.add_host(name, "10.0.0.66")
    assert modules.fails("records").one(opnsense.UNAPPLIED_EDITS, edits=[f"{name} 10.0.0.66"])
    modules.run("reservations")  # which reconfigures another service
    assert "10.0.0.66" not in router.unbound()
    modules.run("records", force=True)
    assert "10.0.0.66" in router.unbound()
    modules.run("records", state="absent")
