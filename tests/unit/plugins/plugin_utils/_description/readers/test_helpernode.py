"""The vars file of ocp4-helpernode."""

from ansible_collections.day0.network.plugins.module_utils._core.checks import input_addresses

from support.input_findings import failed_checks
from support.input_samples import HELPERNODE
from support.planning import plan, plan_text


def test_the_file_alone_is_a_description(tmp_path):
    planned = plan_text(tmp_path, HELPERNODE)
    assert not planned.errors
    assert planned.json["listeners"][0]["members"] == ["boot", "m0"]
    assert planned.records("api.okd.example.com") == [("A", "10.0.0.2")]
    assert "pool" not in planned.model.cluster.sections["dhcp"].options


def test_without_a_netmask_the_description_must_give_the_machine_network(tmp_path):
    helper = "helper: {ipaddr: 10.0.0.2}\ndns: {domain: example.com, clusterid: okd}\ndhcp: {ipid: 10.0.0.0}\n"
    planned = plan_text(tmp_path, "{helpernode_vars: vars.yaml, networks: {machine: 10.0.0.0/24}}", vars_yaml=helper)
    assert (planned.errors, planned.cluster["networks"]["machine"]) == ([], ["10.0.0.0/24"])
    assert input_addresses.NO_MACHINE_NETWORK in failed_checks(plan("vars.yaml", tmp_path))
