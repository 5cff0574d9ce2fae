"""pfSense as its users have it. test_routers.py has real Unbound as the judge."""

import copy
import re
from unittest.mock import patch

import pytest
from ansible_collections.day0.network.plugins.plugin_utils._report import summary

from doubles.routers import PfSense
from lab.shell import CHECKOUT
from support.clusters import cluster
from support.on_routers import DOMAIN, STRANGER, mac, nodes

pytestmark = [pytest.mark.apis, pytest.mark.usefixtures("lab")]  # it asks the resolver on the router's address
EITHER_JOB = pytest.mark.parametrize("job", ["reservations", "records"])


def test_a_new_install_is_told_to_turn_on_keys_after_one_login(start_router):
    at = start_router(router := PfSense())
    router.auth_methods = ["BasicAuth"]
    for job in ("reservations", "records"):
        assert "add `Key` (KeyAuth) to the authentication methods" in at.refused(job)
    assert router.failed_logins == 1


def test_a_login_that_fails_during_a_run_is_not_repeated(start_router):
    at = start_router(router := PfSense())
    router.after_apply = router.auth_methods.clear
    assert "refused the credentials" in at.attempt("reservations").faults
    assert router.failed_logins == 1


@EITHER_JOB
@pytest.mark.parametrize("version", [None, (2, 0)])
def test_a_package_that_is_missing_or_cannot_wait_is_refused(start_router, job, version):
    assert "install the REST API package, 2.1.0 or later" in start_router(PfSense(version)).refused(job)


@pytest.mark.parametrize(("job", "row"), [("reservations", "DHCP"), ("records", "DNS")])
def test_the_guides_privileges_are_enough_and_a_missing_one_is_named(start_router, job, row):
    guide = (CHECKOUT / "docs/routers.md").read_text()
    needed, precautions = (
        {"api-v2-" + name for name in re.findall("`([a-z-]+)`", re.search(rf"(?m)^\| {title} \|.*", guide)[0])}
        for title in (row, "Precautions")
    )
    at = start_router(router := PfSense())
    router.privileges = needed
    assert "grant the key's user `api-v2-status-services-get`" in at.run(job).warnings
    router.privileges, router.registers_mappings = needed | precautions, True
    assert at.run(job, **({"reservations": nodes(11, 10)} if row == "DHCP" else {})).warnings == ""
    at.run(job, state="absent")
    before = copy.deepcopy(router.stored)
    for privilege in needed:
        router.privileges = needed - {privilege}
        assert privilege in at.refused(job)
    assert (router.stored, router.dirty) == (before, set())


@pytest.mark.parametrize("denial", ["ENDPOINT_CLIENT_NOT_ALLOWED_BY_ACL", "ENDPOINT_INTERFACE_NOT_ALLOWED"])
def test_a_denial_by_the_access_list_is_not_blamed_on_a_privilege(start_router, denial):
    at = start_router(router := PfSense())
    router.shuts_out = denial
    assert "in the access list" in at.refused("records")


def test_an_api_in_read_only_mode_is_refused_in_a_preview(start_router):
    at = start_router(router := PfSense())
    router.is_read_only = True
    assert "READ_ONLY_MODE" in at.refused("records")


def stage_an_edit(router, service):
    if service == "dhcp_server":
        router.add_lease(STRANGER, "10.0.0.66")
    else:
        router.add_host("mail.example.org", "10.0.0.66")
    router.dirty.add(service)


@EITHER_JOB
@pytest.mark.parametrize("service", ["dhcp_server", "dns_resolver"])
def test_staged_edits_of_either_service_are_activated_only_with_force(start_router, job, service):
    at = start_router(router := PfSense())
    stage_an_edit(router, service)
    assert "someone else's unapplied changes" in at.refused(job)
    assert "10.0.0.66" not in str(router.live)
    at.run(job, force=True)
    assert "10.0.0.66" in str(router.live)


@EITHER_JOB
def test_staged_edits_stop_a_teardown_but_not_a_run_without_changes(start_router, job):
    at = start_router(router := PfSense())
    at.run(job)
    stage_an_edit(router, "dns_resolver")
    assert at.run(job).writes == []
    assert "someone else's unapplied changes" in at.refused(job, state="absent")
    router.apply()
    at.run(job, state="absent")


def interrupt(at, job):
    """Leave all of the run's changes stored, and none applied."""
    serve = at.router.serve

    def fail_the_last_write(request):
        if request.values.get("apply") == "true":
            return 400, "Bad Request", {}
        return serve(request)

    with patch.object(at.router, "serve", fail_the_last_write):
        assert at.attempt(job).faults
    assert at.router.live != at.router.stored


@pytest.mark.parametrize("jobs", [("reservations", "records"), ("records", "reservations")])
def test_an_interrupted_runs_own_changes_are_no_obstacle(start_router, jobs):
    at = start_router(router := PfSense())
    router.add_host("printer.example.org", "10.0.0.77")
    router.add_lease(STRANGER, "10.0.0.77")
    router.apply()
    interrupt(at, jobs[0])
    at.run(jobs[1], purge=False)
    at.run(jobs[0], purge=False)
    assert (router.live, router.dirty) == (router.stored, set())
    assert "unapplied" not in str(router.live)


@pytest.mark.parametrize(("job", "service"), [("reservations", "dhcp_server"), ("records", "dns_resolver")])
def test_an_edit_staged_after_an_interrupted_run_is_not_taken_for_ours(start_router, job, service):
    at = start_router(router := PfSense())
    interrupt(at, job)
    stage_an_edit(router, service)
    assert "someone else's unapplied changes" in at.refused(job)


@pytest.mark.parametrize("stored", [{"active_interface": ["lan", "_vip5f3a"]}, {"outgoing_interface": ["_llocopt1"]}])
def test_settings_that_the_api_cannot_write_are_pasted_by_hand(start_router, stored):
    at = start_router(router := PfSense())
    router.resolver |= stored
    router.stored["options"] = theirs = "server:\r\nverbosity: 2"
    lines = at.refused("records").splitlines()[1:-1]
    router.stored["options"] += "".join(f"\r\n   {line}" for line in lines)
    assert {change["kind"] for change in at.run("records").changes} == {"host override"}
    assert f'local-zone: "apps.{DOMAIN}." redirect' in router.stored["options"]
    assert f"remove the lines from `# day0:1:{DOMAIN} begin`" in at.refused("records", state="absent")
    router.stored["options"] = theirs
    at.run("records", state="absent")
    assert router.stored["overrides"] == []


def test_the_summary_shows_the_lines_to_paste_unbroken(start_router, driver):
    router = start_router(PfSense()).router
    router.resolver["active_interface"], driver.credentials = ["_vip5f3a"], router.credentials
    description = cluster(dns=router.section, base_domain="a" * 60 + ".example.com")
    shown = summary.summary(driver.attempt("provision", description).report, [])
    assert max(map(len, shown.splitlines())) > summary.WIDTH, shown
    router.stored["options"] = re.search(r"(?s) *# day0:\S+ begin.*?# day0:\S+ end", shown)[0]
    driver.provision(description)


def test_link_local_interfaces_that_the_api_knows_are_no_obstacle(start_router):
    at = start_router(router := PfSense())
    router.resolver["active_interface"] = ["_lloclan", "_llocwan", "lo0"]
    at.run("records")


@EITHER_JOB
def test_a_run_ends_after_the_apply_and_looks_at_its_result(start_router, job):
    at = start_router(router := PfSense())
    router.chokes_on = "10.0.0.10"
    assert "was not running; the change is undone" in at.attempt(job).faults
    router.chokes_on = None
    at.run(job)
    assert (router.jobs, router.live) == ([], router.stored)


@EITHER_JOB
@pytest.mark.parametrize("busy", ["locked_for", "queue_full_for"])
def test_a_busy_router_is_tried_again(start_router, job, busy):
    at = start_router(router := PfSense())
    setattr(router, busy, 2)
    assert at.run(job).changes
    assert (router.live, router.applies) == (router.stored, 1)


def test_changes_that_stay_unapplied_are_never_passed_over_in_silence(start_router):
    at = start_router(router := PfSense())
    router.queue_full_for = 99
    assert "so they are not in force; press Apply Changes" in at.attempt("reservations").faults
    assert "not applied, and the cluster's may be among them" in at.run("reservations").warnings
    assert "DHCP Server has someone else's unapplied changes" in at.refused("records")


@pytest.mark.parametrize("status", [502, 503])
def test_a_delete_is_never_repeated_with_an_id_that_has_become_someone_elses(start_router, status):
    at = start_router(router := PfSense())
    router.add_lease(STRANGER, "10.0.0.77")
    at.run("reservations", reservations=nodes(10))
    router.faults.append(("DELETE", status, "", True))
    at.attempt("reservations", state="absent")
    assert [entry["mac"] for entry in router.stored["mappings"]] == [STRANGER]


def test_a_virtual_address_is_refused_first_and_its_409_is_not_retried(start_router):
    at = start_router(router := PfSense())
    router.virtual_ips = ["10.0.0.10"]
    assert "10.0.0.10 is one of the router's virtual IPs" in at.refused("reservations")
    router.faults.append(("virtual_ips", 403, "", False))
    ran = at.attempt("reservations")
    assert ("OVERLAPS" in ran.faults, len(ran.writes)) == (True, 2)  # the marker, and one mapping


def test_what_is_null_is_read(start_router):
    at = start_router(router := PfSense())
    router.add_lease(None, "10.0.0.77", cid="printer", descr="Office printer")
    router.add_lease(STRANGER, None)
    router.stored["overrides"].append({"domain": "example.org", "ip": ["10.0.0.78"]})
    at.run("reservations")
    assert "gives 10.0.0.77 to a client, and is described as: Office printer" in at.refused(
        "reservations", reservations=nodes(77)
    )
    assert ": example.org has 10.0.0.78 too" in at.refused(
        "records",
        records=[
            {"name": f"a.{DOMAIN}", "type": "A", "value": "10.0.0.78"},
            {"name": "78.0.0.10.in-addr.arpa", "type": "PTR", "value": f"a.{DOMAIN}"},
        ],
    )


def test_what_a_mapping_has_no_room_for_is_reported(start_router):
    at = start_router(router := PfSense())
    servers = [f"10.0.0.{host}" for host in range(1, 6)]
    assert at.run("reservations", nameservers=servers[:4], ntp=servers[:3]).warnings == ""
    assert (router.offer(mac(0))["dnsserver"], router.offer(mac(0))["ntpserver"]) == (servers[:4], servers[:3])
    too_much = {"nameservers": servers, "ntp": servers, "search": ["lan"], "mtu": 9000}
    warnings = at.run("reservations", next_server="10.0.0.5", boot_file="x", **too_much).warnings
    assert {line.partition(":")[0].removeprefix("dhcp.option ") for line in warnings.splitlines()} == {
        *("networks.nameservers 10.0.0.5", "networks.ntp 10.0.0.4, 10.0.0.5", "networks.search lan"),
        *("networks.mtu", "next_server", "boot_file"),
    }
    assert "a TTL of 3600 s, not 60 s" in at.run("records", ttl=60).warnings


@pytest.mark.parametrize("backend", ["isc", "kea"])
def test_what_its_kea_ignores_is_reported(start_router, backend):
    at = start_router(router := PfSense(backend=backend))
    router.interfaces["lan"]["dnsserver"] = ["10.0.0.2", "9.9.9.9"]
    warnings = at.run("reservations", nameservers=["10.0.0.2"]).warnings
    offer = router.offer(mac(0))
    assert ("lease time, 7200 s" in warnings) == (offer["defaultleasetime"] == 7200) == (backend == "kea")
    assert ("gives way to it" in warnings) == ("9.9.9.9" in offer["dnsserver"]) == (backend == "kea")


def test_a_node_moves_to_another_interface(start_router):
    at = start_router(router := PfSense())
    router.add_interface("opt1", "10.9.0")
    at.run("reservations")
    assert "does not serve 10.0.0.0/24" in at.refused("reservations", interface="opt1")
    moved = {"subnets": [{"cidr": "10.9.0.0/24"}], "reservations": [nodes(1)[0] | {"addresses": ["10.9.0.10"]}]}
    at.run("reservations", **moved)
    assert [(entry["parent_id"], entry["ipaddr"]) for entry in router.live["mappings"]] == [("opt1", "10.9.0.10")]


def test_others_registered_mappings_and_aliases_count(start_router):
    at = start_router(router := PfSense())
    router.registers_mappings = True
    router.add_lease(STRANGER, "10.0.0.10", hostname="box", domain="lan.test")
    assert "answers in reverse with box.lan.test" in at.run("records").warnings
    router.add_lease(mac(9), "10.0.0.9", hostname="x", domain=f"apps.{DOMAIN}")
    assert "stops Unbound from starting" in at.refused("records")
    router.add_alias("files.example.org", f"node0.{DOMAIN}")
    assert "files.example.org: someone added this alias" in at.refused("records", state="absent")
