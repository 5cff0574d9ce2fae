"""Octavia's amphora driver. No amphora can boot in the lab, so the provider is given what it would have read."""

import pytest
from ansible_collections.day0.network.plugins.module_utils._providers.openstack.octavia import (
    PLANNED_SOURCES_NOTE,
    OctaviaProvider,
)
from ansible_collections.day0.network.plugins.module_utils._providers.openstack.octavia_items import (
    ListenerObjects,
    OctaviaFrontend,
)

NODES = ["10.0.0.10/31", "10.0.0.12/32"]


@pytest.mark.parametrize(
    ("note", "clients", "is_disruption"),
    [("", NODES, True), ("", ["10.0.0.0/24"], False), (PLANNED_SOURCES_NOTE, NODES, False)],
    ids=["first limit", "the subnet stays allowed", "limited before"],
)
def test_first_closing_of_ignition_to_the_subnet_is_a_disruption(note, clients, is_disruption):
    provider = OctaviaProvider({"cluster": "okd.example.com", "state": "present", "force": False, "driver": None})
    frontend = OctaviaFrontend("10.0.0.5", 22623)
    listener = {"description": provider.marker.with_note(note), "allowed_cidrs": ["10.0.0.0/24"]}
    provider.load_balancers = {frontend.address: {"provider": "amphora"}}
    provider.existing = {frontend: ListenerObjects(listener)}
    provider.desired = {frontend: {"clients": clients, "sticky": False, "health_path": None}}
    provider._report_first_limit_on_sources(frontend)
    assert ("disruptions" in provider.facts) == is_disruption
