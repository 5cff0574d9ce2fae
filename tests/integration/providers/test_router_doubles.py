"""The routers' test doubles are as strict as the routers. Each test is a behaviour read in its maker's source."""

import base64

import pytest

from doubles.routers import KEY, SECRET, OpnSense, PfSense
from doubles.server import Request

pytestmark = pytest.mark.apis

LOGIN = {"X-API-Key": KEY, "Authorization": "Basic " + base64.b64encode(f"{KEY}:{SECRET}".encode()).decode()}
MAC, OTHER_MAC = "52:54:00:00:00:10", "52:54:00:00:00:11"
MAPPING, OVERRIDE = "v2/services/dhcp_server/static_mapping", "v2/services/dns_resolver/host_override"
SETTINGS = "v2/services/dns_resolver/settings"


def call(router, method, path, body=None, headers=LOGIN, **query):
    status, _, response = router.serve(Request(method, f"/api/{path}", query, body, headers))
    return status, response


def get(router, path, **query):
    return call(router, "GET", path, **query)[1]


def post(router, path, **body):
    return call(router, "POST", path, body)[1]


def reserve(router, **fields):
    row = {"subnet": router.subnet, "hw_address": MAC, "ip_address": "10.0.0.10", **fields}
    return post(router, "kea/dhcpv4/add_reservation", reservation=row)


def override(router, hostname, **fields):
    row = {"hostname": hostname, "domain": "lab.test", "server": "10.0.0.10", **fields}
    response = post(router, "unbound/settings/add_host_override", host=row)
    router.apply()
    return response


def host(router, **fields):
    return post(router, "dnsmasq/settings/add_host", host=fields)


def test_opnsense_answers_a_bad_login_a_missing_privilege_and_a_wrong_path():
    router = OpnSense()
    failed = {"status": 401, "message": "Authentication Failed"}
    assert call(router, "GET", "kea/service/status", headers={}) == (401, failed)
    assert call(router, "GET", "kea/dhcpv4/search_nothing") == (404, {"errorMessage": "Endpoint not found"})
    router.privileges = []
    assert call(router, "GET", "kea/service/status") == (403, {"status": 403, "message": "Forbidden"})


@pytest.mark.parametrize(
    ("version", "privilege", "allowed", "forbidden"),
    [
        ((24, 7, 0), "dhcp-kea-v4", "kea/dhcpv4/get", "kea/service/status"),
        ((24, 7, 12), "dhcp-kea-v4", "kea/service/status", "unbound/service/status"),
        ((25, 7), "services-unbound", "unbound/service/status", "dnsmasq/settings/get"),
        ((25, 7), "services-dnsforwarder", "dnsmasq/leases/search", "kea/dhcpv4/get"),
        ((25, 7), "services-dnsresolver-overrides", "unbound/settings/search_host_alias", "unbound/service/status"),
        (
            (25, 1),
            "services-dnsresolver-overrides",
            "unbound/settings/searchHostAlias",
            "unbound/settings/search_host_alias",
        ),
    ],
)
def test_opnsenses_privileges_match_the_text_of_the_path(version, privilege, allowed, forbidden):
    router = OpnSense(version)
    router.privileges = [f"page-{privilege}"]
    assert [call(router, "GET", path)[0] for path in (allowed, forbidden)] == [200, 403]


def test_opnsenses_search_gives_labels_up_to_25_1_and_then_values():
    old, new = OpnSense((25, 1, 12)), OpnSense((25, 7))
    for router in (old, new):
        reserve(router, option_data={"routers": "10.0.0.1"})
        override(router, "a")
    (before,), (after,) = (get(router, "kea/dhcpv4/search_reservation")["rows"] for router in (old, new))
    assert (before["subnet"], "option_data.routers" in before) == ("10.0.0.0/24", False)
    assert (after["subnet"], after["%subnet"], after["option_data.routers"]) == (new.subnet, "10.0.0.0/24", "10.0.0.1")
    assert get(old, "unbound/settings/search_host_override")["rows"][0]["rr"] == "A (IPv4 address)"
    assert get(new, "unbound/settings/search_host_override")["rows"][0]["rr"] == "A"
    override(new, "b")
    assert post(new, "unbound/settings/searchHostOverride", rowCount=1).items() >= {"rowCount": 1, "total": 2}.items()
    assert get(new, "unbound/settings/search_host_override")["rowCount"] == 2


def test_opnsense_fails_with_200_and_ignores_unknown_fields():
    router = OpnSense()
    assert call(router, "GET", "kea/dhcpv4/add_reservation") == (200, {"result": "failed"})
    assert list(reserve(router, ip_address="10.9.0.1")["validations"]) == ["reservation.ip_address"]
    uuid = reserve(router, colour="red")["uuid"]
    assert "colour" not in router.stored["reservation"][uuid]
    assert [post(router, f"kea/dhcpv4/del_reservation/{uuid}")["result"] for _ in "12"] == ["deleted", "not found"]
    assert post(router, "dnsmasq/settings/set_tag/1", tag={"tag": "a"})["result"] == "failed"
    assert post(router, f"dnsmasq/settings/set_tag/{uuid}", tag={"tag": "a"})["result"] == "saved"


def test_opnsenses_reconfigure_says_ok_whatever_happens_and_applies_everyones_changes():
    router = OpnSense()
    router.add_lease(MAC, "10.0.0.10")
    router.chokes_on = "10.0.0.10"
    assert [post(router, f"{name}/service/reconfigure") for name in ("kea", "dnsmasq")] == [{"status": "ok"}] * 2
    assert [get(router, f"{name}/service/status")["status"] for name in ("kea", "dnsmasq")] == ["stopped", "disabled"]
    assert router.leases() == {MAC: "10.0.0.10"}


def test_a_new_opnsense_has_isc_and_then_dnsmasq_behind_unbound():
    assert get(OpnSense((25, 1, 12), dhcp=None), "dnsmasq/service/status") == {"status": "disabled"}
    router = OpnSense((25, 7), dhcp=None)
    states = [get(router, f"{name}/service/status")["status"] for name in ("kea", "dnsmasq", "unbound")]
    assert states == ["disabled", "running", "running"]
    assert get(router, "dnsmasq/settings/get")["dnsmasq"]["port"] == "53053"


def test_keas_reservations_are_unique_and_keep_their_spelling():
    for version, result in (((24, 7, 0), "saved"), ((24, 7, 12), "failed")):
        router = OpnSense(version)
        reserve(router)
        assert reserve(router, hw_address=OTHER_MAC)["result"] == result
    assert "reservation.hw_address" in reserve(router, ip_address="10.0.0.11")["validations"]
    assert reserve(router, hw_address=OTHER_MAC, ip_address="10.0.0.11", description="x" * 256)["result"] == "failed"
    uuid = reserve(router, hw_address="52-54-00-00-00-11", ip_address="10.0.0.11")["uuid"]
    router.apply()
    assert router.stored["reservation"][uuid]["hw_address"] == "52-54-00-00-00-11"
    assert router.leases()[OTHER_MAC] == "10.0.0.11"


@pytest.mark.parametrize(
    ("path", "field", "lacks", "has"),
    [
        ("kea/dhcpv4/get_reservation", "option_data", (25, 1, 12), (25, 7)),
        ("kea/dhcpv4/get_reservation", "next_server", (25, 7), (26, 7)),
        ("kea/dhcpv4/get_reservation", "client_id", (25, 7), (26, 7)),
        ("kea/dhcpv4/get_subnet", "match-client-id", (24, 7, 12), (25, 1)),
        ("unbound/settings/get_host_override", "ttl", (24, 7, 12), (25, 1, 12)),
        ("unbound/settings/get_host_override", "addptr", (26, 1, 2), (26, 1, 3)),
        ("dnsmasq/settings/get_host", "hwaddr", (25, 1, 5), (25, 1, 6)),
    ],
)
def test_a_field_comes_with_its_release(path, field, lacks, has):
    assert [field in get(OpnSense(version), path).popitem()[1] for version in (lacks, has)] == [False, True]


def test_kea_runs_for_dhcpv6_alone_and_ignores_reservations_under_a_manual_configuration():
    router = OpnSense()
    reserve(router)
    router.apply()
    router.settings["kea"] |= {"general.enabled": "0", "general.manual_config": "1"}
    router.has_dhcpv6 = True
    assert (get(router, "kea/service/status"), router.leases()) == ({"status": "running"}, {})
    assert get(router, "kea/dhcpv4/get")["dhcpv4"]["general"]["valid_lifetime"] == "4000"


@pytest.mark.parametrize(("version", "names"), [((25, 7, 7), "abc"), ((25, 7, 8), "a"), ((26, 1, 3), "b")])
def test_the_release_decides_which_override_gets_the_ptr(version, names):
    router = OpnSense(version)
    for name in "abc":
        override(router, name, addptr="0" if name == "a" else "1")
    assert router.pointers("10.0.0.10") == [f"{name}.lab.test" for name in names]


def test_a_registered_reservation_adds_a_ptr_in_its_own_or_the_systems_domain():
    router = OpnSense()
    router.registers_mappings = True
    reserve(router, hostname="a")
    reserve(router, hostname="b", hw_address=OTHER_MAC, ip_address="10.0.0.11", option_data={"domain_name": "x.test"})
    override(router, "a")
    assert (router.pointers("10.0.0.10"), router.pointers("10.0.0.11")) == (["a.lab.test", "a.internal"], ["b.x.test"])


def test_an_alias_inherits_and_any_name_below_a_wildcard_stops_unbound():
    router = OpnSense()
    parent = override(router, "a")["uuid"]
    assert override(router, "a")["result"] == "saved"
    post(router, "unbound/settings/add_host_alias", alias={"host": parent, "domain": "apps.test"})
    assert get(router, "unbound/settings/search_host_override")["rows"][0]["_children"][0]["domain"] == "apps.test"
    assert (override(router, "*", domain="other.test")["result"], router.is_running("unbound")) == ("saved", True)
    assert (override(router, "*", domain="apps.test")["result"], router.is_running("unbound")) == ("saved", False)


def test_a_host_in_dnsmasq_is_a_reservation_and_a_name():
    router = OpnSense(dhcp="dnsmasq")
    uuid = host(router, host="a", domain="lab.test", ip="10.0.0.10", hwaddr=MAC, description="x")["uuid"]
    assert router.stored["host"][uuid]["descr"] == ""
    taken = {"host.ip": "'10.0.0.10' is already used in another DHCP host entry."}
    assert host(router, ip="10.0.0.10", hwaddr=OTHER_MAC)["validations"] == taken
    assert host(router, ip="10.0.0.11", hwaddr=MAC)["result"] == "saved"
    assert host(router, ip="10.0.0.12,10.0.0.13", hwaddr=MAC)["result"] == "failed"
    assert host(router, host="*", domain="apps.test", ip="10.0.0.14", hwaddr=MAC)["result"] == "failed"
    host(router, host="*", domain="apps.test", ip="10.0.0.10")
    host(router, ip="10.0.0.15", hwaddr="52-54-00-00-00-15")
    router.apply()
    text, names = router.dnsmasq()
    assert {f"dhcp-host={MAC},10.0.0.10,a", "address=/apps.test/10.0.0.10"} < set(text.splitlines())
    assert ("10.0.0.15" in text, names.splitlines()[1:]) == (False, ["10.0.0.10 a.lab.test a"])


def test_a_tag_must_exist_before_its_use_and_outlive_it():
    router = OpnSense(dhcp="dnsmasq")
    assert post(router, "dnsmasq/settings/add_option", option={"option": "3", "tag": "1"})["result"] == "failed"
    assert post(router, "dnsmasq/settings/add_tag", tag={"tag": "a:b"})["result"] == "failed"
    tag = post(router, "dnsmasq/settings/add_tag", tag={"tag": "a"})["uuid"]
    post(router, "dnsmasq/settings/add_boot", boot={"tag": tag, "filename": "x"})
    assert call(router, "POST", f"dnsmasq/settings/del_tag/{tag}", {})[0] == 500


def map_to(router, **values):
    return call(router, "POST", MAPPING, {"parent_id": "lan", "mac": MAC, "ipaddr": "10.0.0.10", **values})[0]


def mappings(router):
    return get(router, "v2/services/dhcp_servers")["data"][1]["staticmap"]


def test_pfsense_takes_no_key_until_told_to_and_blocks_who_keeps_trying():
    router = PfSense()
    router.auth_methods = ["BasicAuth"]
    responses = [call(router, "GET", SETTINGS) for _ in range(3)]
    assert [(status, body["code"]) for status, body in responses] == [(401, 401)] * 3
    router.auth_methods.append("KeyAuth")
    assert call(router, "GET", SETTINGS)[0] != 200


def test_pfsense_has_a_privilege_for_each_endpoint_and_method():
    router = PfSense()
    router.privileges = {"api-v2-services-dns-resolver-settings-get"}
    assert get(router, SETTINGS).keys() == {"code", "status", "response_id", "message", "data"}
    assert call(router, "PATCH", SETTINGS, {"custom_options": ""})[0] == 403


def test_an_id_is_a_place_in_a_list_that_each_write_sorts():
    router = PfSense()
    map_to(router, ipaddr="10.0.0.20", colour="red")
    map_to(router, mac=OTHER_MAC)
    assert [(entry["id"], entry["mac"]) for entry in mappings(router)] == [(0, OTHER_MAC), (1, MAC)]
    assert [call(router, "DELETE", MAPPING, parent_id="lan", id="0")[0] for _ in range(3)] == [200, 200, 404]


def test_what_is_absent_is_null_and_a_patch_validates_it_all_and_keeps_the_unknown():
    router = PfSense()
    router.add_lease(None, "10.0.0.77", cid="printer", domain="", filename="x")
    expected = {"mac": None, "descr": None, "dnsserver": None, "domain": "", "defaultleasetime": 7200}
    assert mappings(router)[0].items() >= expected.items()
    patch = {"parent_id": "lan", "id": 0, "descr": "x"}
    assert [call(router, "PATCH", MAPPING, patch | more)[0] for more in ({}, {"mac": MAC})] == [400, 200]
    assert router.stored["mappings"][0]["filename"] == "x"


@pytest.mark.parametrize(
    ("values", "status"),
    [
        ({"mac": OTHER_MAC}, 400),
        ({"ipaddr": "10.0.0.11"}, 200),
        ({"ipaddr": "10.0.0.200"}, 409),
        ({"ipaddr": "10.0.0.3"}, 409),
        ({"ipaddr": "10.9.0.1"}, 400),
        ({"gateway": "10.9.0.1"}, 400),
        ({"dnsserver": ["10.0.0.1"] * 5}, 400),
        ({"ntpserver": ["10.0.0.1"] * 4}, 400),
        ({"domainsearchlist": ["lan"]}, 400),
        ({"defaultleasetime": 86401}, 400),
        ({"descr": "x" * 256}, 400),
    ],
)
def test_pfsense_validates_each_field_of_a_mapping(values, status):
    router = PfSense()
    router.virtual_ips = ["10.0.0.3"]
    router.add_lease(OTHER_MAC, "10.0.0.11")
    assert map_to(router, **values) == status


@pytest.mark.parametrize(
    ("version", "control", "waits"),
    [((2, 10), {}, False), ((2, 10), {"async": False}, True), ((2, 0), {"async": False}, False)],
)
def test_an_apply_says_applied_before_anything_has_happened(version, control, waits):
    router, path = PfSense(version), "v2/services/dns_resolver/apply"
    call(router, "PATCH", SETTINGS, {"custom_options": "#"})
    assert get(router, path)["data"] == {"applied": False}
    call(router, "PATCH", SETTINGS, {"custom_options": "##", "apply": True, **control})
    assert (get(router, path)["data"], router.live == router.stored) == ({"applied": True}, waits)
    assert call(router, "GET", "v2/services/dhcp_server/apply")[0] == (404 if version == (2, 0) else 200)


def test_a_503_comes_before_the_write_for_a_lock_and_after_it_for_a_full_queue():
    router = PfSense()
    router.locked_for = router.queue_full_for = 1
    assert (map_to(router, apply=True), mappings(router)) == (503, None)
    assert (map_to(router, apply=True), len(mappings(router)), router.leases()) == (503, 1, {})


def test_pfsenses_kea_ignores_lease_times_and_a_list_that_starts_like_the_interfaces():
    router = PfSense(backend="kea")
    router.interfaces["lan"] |= {"dnsserver": ["10.0.0.1"], "ntpserver": ["10.0.0.1"]}
    map_to(router, defaultleasetime=9000, dnsserver=["10.0.0.1", "10.0.0.2"], ntpserver=["10.0.0.2"])
    router.apply()
    assert [router.offer(MAC)[key] for key in ("defaultleasetime", "dnsserver", "ntpserver")] == [
        7200,
        ["10.0.0.1"],
        ["10.0.0.2"],
    ]


@pytest.mark.parametrize(("interface", "status"), [("_lloclan", 200), ("_vip5f3a", 400), ("_llocopt1", 400)])
def test_a_stored_virtual_interface_fails_every_patch(interface, status):
    router = PfSense()
    router.resolver["outgoing_interface"] = ["lan", interface]
    assert call(router, "PATCH", SETTINGS, {"custom_options": ""})[0] == status


def test_pfsense_gives_an_address_one_ptr_and_stops_unbound_for_an_alias_below_a_wildcard():
    router = PfSense()
    entry = {"host": "a", "domain": "lab.test", "ip": ["10.0.0.10"], "aliases": [{"host": "b", "domain": "apps.test"}]}
    assert [call(router, "POST", OVERRIDE, entry | {"host": name})[0] for name in "aa*"] == [200, 400, 400]
    map_to(router, hostname="c", domain="lab.test")
    router.apply()
    assert router.pointers("10.0.0.10") == ["a.lab.test"]
    router.registers_mappings = True
    assert (router.pointers("10.0.0.10"), router.is_running("unbound")) == (["c.lab.test"], True)
    router.add_wildcard("apps.test", "10.0.0.2")
    router.apply()
    assert not router.is_running("unbound")
