"""Octavia's amphora driver. No amphora can boot in the lab, so the provider is given what it would have read."""

from types import SimpleNamespace

import pytest
from ansible_collections.day0.network.plugins.module_utils._providers.openstack.octavia import (
    OctaviaProvider,
)
from ansible_collections.day0.network.plugins.module_utils._providers.openstack.octavia_items import (
    ListenerObjects,
    OctaviaFrontend,
)
from ansible_collections.day0.network.plugins.module_utils._providers.openstack.octavia_layout import (
    PLANNED_SOURCES_NOTE,
    OctaviaLayout,
)

NODES = ["10.0.0.10/31", "10.0.0.12/32"]


@pytest.mark.parametrize(
    ("note", "clients", "is_disruption"),
    [("", NODES, True), ("", ["10.0.0.0/24"], False), (PLANNED_SOURCES_NOTE, NODES, False)],
    ids=["first limit", "the subnet stays allowed", "limited before"],
)
def test_first_closing_of_ignition_to_the_subnet_is_a_disruption(note, clients, is_disruption):
    frontend = OctaviaFrontend("10.0.0.5", 22623)
    desired = {"addresses": ["10.0.0.5"], "port": 22623, "clients": clients, "sticky": False, "health_path": None}
    params = {"cluster": "okd.example.com", "state": "present", "force": False, "listeners": [desired]}
    provider = OctaviaProvider(params | {"driver": None, "infra_id": None, "keep_infra_id": False})
    provider.cloud = None
    empty_octavia = SimpleNamespace(our_load_balancers=list, choose_driver=lambda requested: "amphora")
    provider.layout = OctaviaLayout(provider, provider.params, empty_octavia)
    listener = {"description": provider.marker.with_note(note), "allowed_cidrs": ["10.0.0.0/24"]}
    provider.layout.existing[frontend] = ListenerObjects(listener)
    provider._report_first_limit_on_sources(frontend)
    assert ("disruptions" in provider.facts) == is_disruption
