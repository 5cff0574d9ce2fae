"""Single values are read in the spellings that people type."""

import pytest
import yaml
from ansible_collections.day0.network.plugins.module_utils._core.checks import input_values

from support.clusters import cluster
from support.input_findings import failed_checks, only
from support.input_samples import DESCRIPTION
from support.planning import plan, plan_text


@pytest.mark.parametrize(
    "mac", ["52:54:00:AB:0C:56", "52-54-00-ab-0c-56", "5254.00ab.0c56", "525400ab0c56", "52:54:0:ab:c:56"]
)
def test_a_mac_is_read_in_any_usual_notation(tmp_path, mac):
    assert (
        plan_text(tmp_path, DESCRIPTION.replace("52:54:00:12:34:56", mac)).cluster["nodes"][0]["mac"]
        == "52:54:00:ab:0c:56"
    )


def test_a_version_and_a_mac_that_ansible_parsed_as_numbers_are_recovered():
    read = plan(yaml.safe_load(DESCRIPTION) | {"version": 4.18}).cluster
    assert (read["version"], read["nodes"][0]["mac"]) == ("4.18", "52:54:00:12:34:56")


def test_a_version_that_may_have_lost_a_zero_is_an_error():
    (error,) = plan(yaml.safe_load(DESCRIPTION)).errors
    assert "4.2 or 4.20" in error.message


def test_a_mac_whose_digits_are_lost_is_an_error():
    parsed = yaml.safe_load(DESCRIPTION)
    parsed["nodes"][0]["mac"] = 525400123456
    assert only(plan(parsed), input_values.MAC_READ_AS_NUMBER).key == "nodes[0].mac"


@pytest.mark.parametrize(
    ("typed", "check"),
    [("192.0.2.0/", input_values.RANGE_WITHOUT_PREFIX), ("192.0.2.0/33", input_values.RANGE_WITH_BAD_PREFIX)],
)
def test_a_range_with_a_wrong_prefix_gets_an_example(typed, check):
    assert "192.0.2.0/24" in only(plan(cluster(networks={"machine": typed})), check).fix


@pytest.mark.parametrize(("typed", "meant"), [("Yes", True), ("y", True), (1, True), ("OFF", False), (False, False)])
def test_a_boolean_is_read_as_ansible_reads_it(typed, meant):
    assert plan(cluster(schedulable_masters=typed)).model.cluster.schedulable_masters is meant


def test_another_word_is_no_boolean():
    assert failed_checks(plan(cluster(schedulable_masters="maybe"))) == [input_values.NOT_A_BOOLEAN]


@pytest.mark.parametrize(("value", "checks"), [("262,144", [input_values.SYSCTL_WITH_COMMAS]), ("30000,30001", [])])
def test_a_sysctl_with_thousands_separators_gets_a_warning(value, checks):
    planned = plan(cluster(sysctls={"extra": {"vm.max_map_count": value}}))
    assert [finding.check for finding in planned.findings] == checks
