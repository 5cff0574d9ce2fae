"""Nodes come from groups of the inventory."""

import pytest
from ansible_collections.day0.network.plugins.module_utils._core.checks import input_inventory
from ansible_collections.day0.network.plugins.plugin_utils._description.readers.inventory import Inventory

from support.clusters import cluster
from support.input_findings import only
from support.planning import plan


def test_each_host_of_the_groups_is_one_node():
    variables = {
        "m0": {"ansible_host": "10.0.0.10", "mac": "52-54-00-00-00-10"},
        "w0": {"ansible_host": "w0.lan", "ip": "10.0.0.20"},
    }
    inventory = Inventory({"all": ["m0", "w0"], "masters": ["m0"], "workers": ["m0", "w0"]}, variables.get)
    planned = plan(cluster(nodes={"groups": {"compute": "workers", "control_plane": "masters"}}), inventory=inventory)
    assert planned.cluster["nodes"] == [
        {"name": "m0", "role": "control_plane", "ip": ["10.0.0.10"], "mac": "52:54:00:00:00:10"},
        {"name": "w0", "role": "worker", "ip": ["10.0.0.20"], "mac": None},
    ]
    assert planned.json["listeners"][-1]["members"] == ["m0", "w0"]


@pytest.mark.parametrize(
    ("groups", "check"),
    [
        ({"masters": ["m0"]}, input_inventory.GROUP_MISSING),
        ({"absents": ["m0"]}, input_inventory.GROUP_MISSPELT),
        ({}, input_inventory.GROUPS_NOT_AVAILABLE),
    ],
)
def test_a_group_that_the_inventory_lacks_is_an_error(groups, check):
    error = only(plan(cluster(nodes={"groups": {"worker": "absent"}}), inventory=Inventory(groups)), check)
    assert (error.subject, error.fields["group"]) == ("nodes.groups.worker", "absent")
