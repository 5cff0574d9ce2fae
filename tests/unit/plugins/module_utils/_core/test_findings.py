"""Findings stay data until they are printed."""

import json
from ipaddress import ip_network

from ansible_collections.day0.network.plugins.module_utils._core.checks import common
from ansible_collections.day0.network.plugins.module_utils._core.checks.catalog import all_checks, finding_from_json
from ansible_collections.day0.network.plugins.module_utils._core.findings import Check, CheckClass, group_findings

NO_PTR = Check(
    "dns.ptr", CheckClass.NOT_READY, "{subjects} {subjects:has|have} no PTR on {server}.", "Add {subjects:all}."
)
NAMES = [f"worker{number}" for number in range(20)]


def test_message_shortens_a_long_list_and_the_data_keeps_every_subject():
    finding = NO_PTR.about(NAMES, server="10.0.0.2").as_json()
    assert finding["message"] == f"{', '.join(NAMES[:6])} and 14 more have no PTR on 10.0.0.2."
    assert finding["fix"] == f"Add {', '.join(NAMES)}."
    assert (finding["subjects"], finding["fields"]) == (NAMES, {"server": "10.0.0.2"})


def test_ip_network_is_one_subject_although_it_is_iterable():
    assert NO_PTR.about(ip_network("10.0.0.0/24"), server="dns").message == "10.0.0.0/24 has no PTR on dns."


def test_braces_in_a_users_text_stay_text():
    assert NO_PTR.about("{server}", server="{0.__class__}").message == "{server} has no PTR on {0.__class__}."


def test_grouping_merges_subjects_and_probe_sources_but_not_different_fields():
    findings = [
        NO_PTR.about(name, server="10.0.0.2").measured_on(f"host{number % 2}") for number, name in enumerate(NAMES)
    ]
    merged, other = group_findings([*findings, NO_PTR.about("worker0", server="10.0.0.3"), findings[0]])
    assert (merged.subjects, merged.measured_from) == (tuple(NAMES), ("host0", "host1"))
    assert (other.subjects, other.fields) == (("worker0",), {"server": "10.0.0.3"})


def test_force_overrides_only_the_class_unsafe():
    statuses = {kind: Check("a.b", kind, "Text.").about("x").under_force(True).status for kind in CheckClass}
    assert statuses[CheckClass.UNSAFE] == "warn"
    assert statuses[CheckClass.ERROR] == statuses[CheckClass.NOT_READY] == "fail"
    assert Check("a.b", CheckClass.UNSAFE, "Text.").about("x").under_force(False).status == "fail"


def test_finding_comes_back_from_json_as_it_was():
    finding = common.PURGE_NEEDED.about(["okd"], section="dns", deleted=NAMES).measured_on("services")
    assert finding_from_json(json.loads(json.dumps(finding.as_json()))) == finding


def test_overridden_finding_is_still_a_warning_after_json():
    unsafe = next(check for check in all_checks().values() if check.check_class is CheckClass.UNSAFE)
    finding = unsafe.about("x", **dict.fromkeys(unsafe.field_names, ("value",))).under_force(True)
    assert finding_from_json(finding.as_json()).status == "warn"
