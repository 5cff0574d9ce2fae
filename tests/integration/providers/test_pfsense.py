"""pfSense, against its test double. test_routers.py checks the results with a real Unbound."""

import copy
import re
from unittest.mock import patch

import pytest
from ansible_collections.day0.network.plugins.module_utils._core.checks import api, dhcp, pfsense, routers
from ansible_collections.day0.network.plugins.module_utils._providers._router import provider as router_provider
from ansible_collections.day0.network.plugins.plugin_utils._report import summary

from doubles.routers import PfSense
from lab.shell import CHECKOUT
from support.clusters import cluster
from support.on_routers import DOMAIN, UNMANAGED_MAC, address, mac, nodes

pytestmark = [pytest.mark.apis, pytest.mark.usefixtures("lab")]  # it asks the resolver on the router's address
EITHER_MODULE = pytest.mark.parametrize("module", ["reservations", "records"])


def test_a_new_install_is_told_to_turn_on_keys_after_one_login(start_router):
    router = PfSense()
    modules = start_router(router)
    router.auth_methods = ["BasicAuth"]
    for module in ("reservations", "records"):
        assert modules.fails(module).one(pfsense.KEY_REFUSED)
    assert router.failed_logins == 1


def test_a_login_that_fails_during_a_run_is_not_repeated(start_router):
    router = PfSense()
    modules = start_router(router)
    router.after_apply = router.auth_methods.clear
    assert modules.attempt("reservations").one(pfsense.KEY_REFUSED)
    assert router.failed_logins == 1


@EITHER_MODULE
@pytest.mark.parametrize("version", [None, (2, 0)])
def test_a_package_that_is_missing_or_cannot_wait_is_refused(start_router, module, version):
    assert start_router(PfSense(version)).fails(module).one(pfsense.PATH_MISSING)


@pytest.mark.parametrize(("module", "row"), [("reservations", "DHCP"), ("records", "DNS")])
def test_the_guides_privileges_are_enough_and_a_missing_one_is_named(start_router, module, row):
    guide = (CHECKOUT / "docs/routers.md").read_text()
    needed, precautions = (
        {"api-v2-" + name for name in re.findall("`([a-z-]+)`", re.search(rf"(?m)^\| {title} \|.*", guide)[0])}
        for title in (row, "Precautions")
    )
    router = PfSense()
    modules = start_router(router)
    router.privileges = needed
    assert modules.run(module).one(pfsense.DAEMONS_NOT_CHECKED, privilege="`api-v2-status-services-get`")
    router.privileges, router.registers_mappings = needed | precautions, True
    assert modules.run(module, **({"reservations": nodes(11, 10)} if row == "DHCP" else {})).warnings == []
    modules.run(module, state="absent")
    before = copy.deepcopy(router.stored)
    for privilege in needed:
        router.privileges = needed - {privilege}
        assert privilege in "".join(modules.fails(module).errors)
    assert (router.stored, router.dirty) == (before, set())


@pytest.mark.parametrize("denial", ["ENDPOINT_CLIENT_NOT_ALLOWED_BY_ACL", "ENDPOINT_INTERFACE_NOT_ALLOWED"])
def test_a_denial_by_the_access_list_is_not_blamed_on_a_privilege(start_router, denial):
    router = PfSense()
    modules = start_router(router)
    router.shuts_out = denial
    assert modules.fails("records").one(pfsense.CONTROLLER_NOT_ALLOWED)


def test_an_api_in_read_only_mode_is_refused_in_a_preview(start_router):
    router = PfSense()
    modules = start_router(router)
    router.is_read_only = True
    assert "READ_ONLY_MODE" in modules.fails("records").one(api.REQUEST_FAILED)["fields"]["reason"]


def stage_an_edit(router, service):
    if service == "dhcp_server":
        router.add_lease(UNMANAGED_MAC, "10.0.0.66")
    else:
        router.add_host("mail.example.org", "10.0.0.66")
    router.dirty.add(service)


@EITHER_MODULE
@pytest.mark.parametrize("service", ["dhcp_server", "dns_resolver"])
def test_staged_edits_of_either_service_are_activated_only_with_force(start_router, module, service):
    router = PfSense()
    modules = start_router(router)
    stage_an_edit(router, service)
    assert modules.fails(module).one(pfsense.UNAPPLIED_EDITS)
    assert "10.0.0.66" not in str(router.live)
    modules.run(module, force=True)
    assert "10.0.0.66" in str(router.live)


@EITHER_MODULE
def test_staged_edits_stop_a_teardown_but_not_a_run_without_changes(start_router, module):
    router = PfSense()
    modules = start_router(router)
    modules.run(module)
    stage_an_edit(router, "dns_resolver")
    assert modules.run(module).write_requests == []
    assert modules.fails(module, state="absent").one(pfsense.UNAPPLIED_EDITS)
    router.apply()
    modules.run(module, state="absent")


def interrupt(modules, module):
    """Leave all of the run's changes stored, and none applied."""
    serve = modules.router.serve

    def fail_the_last_write(request):
        if request.values.get("apply") == "true":
            return 400, "Bad Request", {}
        return serve(request)

    with patch.object(modules.router, "serve", fail_the_last_write):
        assert modules.attempt(module).errors
    assert modules.router.live != modules.router.stored


@pytest.mark.parametrize("order", [("reservations", "records"), ("records", "reservations")])
def test_an_interrupted_runs_own_changes_do_not_stop_a_run(start_router, order):
    router = PfSense()
    modules = start_router(router)
    router.add_host("printer.example.org", "10.0.0.77")
    router.add_lease(UNMANAGED_MAC, "10.0.0.77")
    router.apply()
    interrupt(modules, order[0])
    modules.run(order[1], purge=False)
    modules.run(order[0], purge=False)
    assert (router.live, router.dirty) == (router.stored, set())
    assert "unapplied" not in str(router.live)


@pytest.mark.parametrize(("module", "service"), [("reservations", "dhcp_server"), ("records", "dns_resolver")])
def test_an_edit_staged_after_an_interrupted_run_is_not_taken_for_ours(start_router, module, service):
    router = PfSense()
    modules = start_router(router)
    interrupt(modules, module)
    stage_an_edit(router, service)
    assert modules.fails(module).one(pfsense.UNAPPLIED_EDITS)


@pytest.mark.parametrize("stored", [{"active_interface": ["lan", "_vip5f3a"]}, {"outgoing_interface": ["_llocopt1"]}])
def test_settings_that_the_api_cannot_write_are_pasted_by_hand(start_router, stored):
    router = PfSense()
    modules = start_router(router)
    router.resolver |= stored
    router.stored["options"] = unmanaged = "server:\r\nverbosity: 2"
    lines = modules.fails("records").one(pfsense.ADD_CUSTOM_OPTIONS_BY_HAND)["fix"].splitlines()[1:-1]
    router.stored["options"] += "".join(f"\r\n   {line}" for line in lines)
    assert {change["kind"] for change in modules.run("records").changes} == {"host override"}
    assert f'local-zone: "apps.{DOMAIN}." redirect' in router.stored["options"]
    assert modules.fails("records", state="absent").one(
        pfsense.REMOVE_CUSTOM_OPTIONS_BY_HAND, marker=f"day0:1:{DOMAIN}"
    )
    router.stored["options"] = unmanaged
    modules.run("records", state="absent")
    assert router.stored["overrides"] == []


@pytest.mark.parametrize("unmanaged", ["", "server:\r\n  verbosity: 2", "# ends with a line break\n\n"])
def test_custom_options_survive_byte_for_byte(start_router, unmanaged):
    router = PfSense()
    modules = start_router(router)
    router.stored["options"] = unmanaged
    modules.run("records")
    router.stored["options"] += "\n# added later"
    modules.run("records", records=[address("*.apps", 3)])
    assert "10.0.0.3" in router.stored["options"]
    modules.run("records", state="absent")
    assert router.stored["options"] == unmanaged + "\n# added later"


def test_the_summary_shows_the_lines_to_paste_unbroken(start_router, driver):
    router = start_router(PfSense()).router
    router.resolver["active_interface"], driver.credentials = ["_vip5f3a"], router.credentials
    description = cluster(dns=router.section, base_domain="a" * 60 + ".example.com")
    shown = summary.summary(driver.attempt("provision", description).report, [])
    assert max(map(len, shown.splitlines())) > summary.WIDTH, shown
    router.stored["options"] = re.search(r"(?s) *# day0:\S+ begin.*?# day0:\S+ end", shown)[0]
    driver.provision(description)


def test_link_local_interfaces_that_the_api_knows_do_not_stop_a_run(start_router):
    router = PfSense()
    modules = start_router(router)
    router.resolver["active_interface"] = ["_lloclan", "_llocwan", "lo0"]
    modules.run("records")


@EITHER_MODULE
def test_a_run_waits_for_the_apply_and_undoes_one_that_stops_a_daemon(start_router, monkeypatch, module):
    monkeypatch.setattr(router_provider, "SETTLING_SECONDS", 0.1)
    router = PfSense()
    modules = start_router(router)
    router.chokes_on = "10.0.0.10"
    assert modules.attempt(module).one(routers.CHANGE_STOPPED_DAEMON)
    router.chokes_on = None
    modules.run(module)
    assert (router.jobs, router.live) == ([], router.stored)


@EITHER_MODULE
@pytest.mark.parametrize("busy", ["locked_for", "queue_full_for"])
def test_a_busy_router_is_tried_again(start_router, module, busy):
    router = PfSense()
    modules = start_router(router)
    setattr(router, busy, 2)
    assert modules.run(module).changes
    assert (router.live, router.applies) == (router.stored, 1)


def test_changes_that_stay_unapplied_are_reported_by_every_later_run(start_router):
    router = PfSense()
    modules = start_router(router)
    router.queue_full_for = 99
    assert modules.attempt("reservations").one(pfsense.JOB_QUEUE_FULL)
    assert modules.run("reservations").one(pfsense.OUR_CHANGES_MAY_BE_UNAPPLIED)
    assert modules.fails("records").one(pfsense.UNAPPLIED_EDITS, service="DHCP Server")


@pytest.mark.parametrize("status", [502, 503])
def test_a_delete_is_never_repeated_with_an_id_that_has_become_someone_elses(start_router, status):
    router = PfSense()
    modules = start_router(router)
    router.add_lease(UNMANAGED_MAC, "10.0.0.77")
    modules.run("reservations", reservations=nodes(10))
    router.failures.append(("DELETE", status, "", True))
    modules.attempt("reservations", state="absent")
    assert [entry["mac"] for entry in router.stored["mappings"]] == [UNMANAGED_MAC]


def test_a_virtual_address_is_refused_first_and_its_409_is_not_retried(start_router):
    router = PfSense()
    modules = start_router(router)
    router.virtual_ips = ["10.0.0.10"]
    assert modules.fails("reservations").one(pfsense.ADDRESS_IS_VIRTUAL_IP, address="10.0.0.10")
    router.failures.append(("virtual_ips", 403, "", False))
    run = modules.attempt("reservations")
    assert "OVERLAPS" in run.one(api.REQUEST_FAILED)["fields"]["reason"]
    assert len(run.write_requests) == 2  # the flag entry, and one mapping


def test_entries_with_null_fields_are_read(start_router):
    router = PfSense()
    modules = start_router(router)
    router.add_lease(None, "10.0.0.77", cid="printer", descr="Office printer")
    router.add_lease(UNMANAGED_MAC, None)
    router.stored["overrides"].append({"domain": "example.org", "ip": ["10.0.0.78"]})
    modules.run("reservations")
    conflict = modules.fails("reservations", reservations=nodes(77))
    assert conflict.one(dhcp.DESCRIBED_ADDRESS_RESERVED, addresses=["10.0.0.77"], description="Office printer")
    conflict = modules.fails(
        "records",
        records=[
            {"name": f"a.{DOMAIN}", "type": "A", "value": "10.0.0.78"},
            {"name": "78.0.0.10.in-addr.arpa", "type": "PTR", "value": f"a.{DOMAIN}"},
        ],
    )
    assert conflict.one(routers.POINTER_TAKEN, other_name="example.org", address="10.0.0.78")


def test_what_a_mapping_has_no_room_for_is_reported(start_router):
    router = PfSense()
    modules = start_router(router)
    servers = [f"10.0.0.{host}" for host in range(1, 6)]
    assert modules.run("reservations", nameservers=servers[:4], ntp=servers[:3]).warnings == []
    assert (router.offer(mac(0))["dnsserver"], router.offer(mac(0))["ntpserver"]) == (servers[:4], servers[:3])
    too_much = {"nameservers": servers, "ntp": servers, "search": ["lan"], "mtu": 9000}
    run = modules.run("reservations", next_server="10.0.0.5", boot_file="x", **too_much)
    assert run.codes("warn") == {"dhcp.option"}
    assert {finding["subject"]: finding["fields"].get("left_out") for finding in run.find(status="warn")} == {
        "networks.nameservers": ["10.0.0.5"],
        "networks.ntp": ["10.0.0.4", "10.0.0.5"],
        "networks.search": ["lan"],
        "networks.mtu": None,
        "next_server": None,
        "boot_file": None,
    }
    assert modules.run("records", ttl=60).one("dns.ttl", served=3600, wanted=60)


@pytest.mark.parametrize("backend", ["isc", "kea"])
def test_what_its_kea_ignores_is_reported(start_router, backend):
    router = PfSense(backend=backend)
    modules = start_router(router)
    router.interfaces["lan"]["dnsserver"] = ["10.0.0.2", "9.9.9.9"]
    run = modules.run("reservations", nameservers=["10.0.0.2"])
    offer = router.offer(mac(0))
    assert (
        bool(run.find(routers.SHORT_LEASE_TIME, seconds=7200))
        == (offer["defaultleasetime"] == 7200)
        == (backend == "kea")
    )
    assert bool(run.find(pfsense.INTERFACE_LIST_WINS)) == ("9.9.9.9" in offer["dnsserver"]) == (backend == "kea")


def test_a_node_moves_to_another_interface(start_router):
    router = PfSense()
    modules = start_router(router)
    router.add_interface("opt1", "10.9.0")
    modules.run("reservations")
    assert modules.fails("reservations", interface="opt1").one(
        pfsense.INTERFACE_SERVES_OTHER_SUBNET, subnet="10.0.0.0/24"
    )
    moved = {"subnets": [{"cidr": "10.9.0.0/24"}], "reservations": [nodes(1)[0] | {"addresses": ["10.9.0.10"]}]}
    modules.run("reservations", **moved)
    assert [(entry["parent_id"], entry["ipaddr"]) for entry in router.live["mappings"]] == [("opt1", "10.9.0.10")]


def test_unmanaged_registered_mappings_and_aliases_are_checked(start_router):
    router = PfSense()
    modules = start_router(router)
    router.registers_mappings = True
    router.add_lease(UNMANAGED_MAC, "10.0.0.10", hostname="box", domain="lan.test")
    assert modules.run("records").one(routers.RESERVATION_TAKES_POINTER, other_name="box.lan.test")
    router.add_lease(mac(9), "10.0.0.9", hostname="x", domain=f"apps.{DOMAIN}")
    assert modules.fails("records").one(routers.NAME_BELOW_WILDCARD)
    router.add_alias("files.example.org", f"node0.{DOMAIN}")
    assert modules.fails("records", state="absent").one(routers.ALIAS_WOULD_BE_LOST, subjects="files.example.org")
