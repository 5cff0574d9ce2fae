"""Failure domains come from an install-config, from the description, or from both."""

import pytest
import yaml
from ansible_collections.day0.network.plugins.module_utils._core.checks import (
    input_keys,
    installer_files,
    provider_settings,
)

from support.clusters import cluster
from support.input_findings import only
from support.planning import INSTALL_CONFIG, plan, plan_text

VCENTERS = [
    {"server": "vc1.example.com", "datacenters": ["dc1"], "password": "CANARY"},
    {"server": "VC2.example.com", "port": 8443, "datacenters": ["dc2", "dc3"]},
]

WEST = {
    "name": "west",
    "server": "vc2.example.com",
    "topology": {"datacenter": "dc2", "networks": ["a, b", "c"], "folder": "/dc2/vm/okd"},
}

EAST = {"name": "east", "server": "vc1.example.com", "topology": {"datacenter": "dc1", "networks": ["e"]}}


def read(folder, vsphere, **keys):
    config = yaml.safe_dump(yaml.safe_load(INSTALL_CONFIG) | {"platform": {"vsphere": vsphere}})
    return plan_text(folder, yaml.safe_dump(cluster(install_config="c.yaml", **keys)), c_yaml=config)


def places(planned):
    assert planned.errors == []
    return [tuple(domain.values()) for domain in planned.cluster["platform"].get("failure_domains", ())]


def test_each_domain_has_its_own_vcenter_and_inherits_nothing_from_the_first(tmp_path):
    planned = read(tmp_path, {"vcenters": VCENTERS, "failureDomains": [WEST, EAST]})
    assert places(planned) == [
        ("west", "vc2.example.com", 8443, "dc2", "/dc2/vm/okd", ["a, b", "c"]),
        ("east", "vc1.example.com", None, "dc1", None, ["e"]),
    ]
    assert set(planned.cluster["platform"]) == {"type", "failure_domains"}
    assert planned.json["parties"]["platform_api"] == ["vc2.example.com", "vc1.example.com"]
    assert all(planned.allows("worker", "platform_api", "tcp", port) for port in (443, 8443))
    assert "CANARY" not in str(planned.json)


TWO_DOMAINS = {"vcenters": VCENTERS, "failureDomains": [WEST, EAST]}


@pytest.mark.parametrize("platform", [{"folder": "mine"}, {"failure_domains": [{"name": "east", "folder": "mine"}]}])
def test_the_description_completes_the_imported_domains(tmp_path, platform):
    planned = read(tmp_path, TWO_DOMAINS, platform=platform)
    assert {place[0]: place[4] for place in places(planned)} == {"west": "/dc2/vm/okd", "east": "mine"}
    assert "input.unused_key" not in [finding.code for finding in planned.findings]


def test_a_default_that_every_domain_overrides_gets_a_warning(tmp_path):
    planned = read(tmp_path, TWO_DOMAINS, platform={"network": "x"})
    assert only(planned, input_keys.UNUSED_BY_FAILURE_DOMAINS).key == "platform.network"


def test_the_description_must_not_contradict_an_imported_domain(tmp_path):
    planned = read(tmp_path, TWO_DOMAINS, platform={"failure_domains": [{"name": "east", "datacenter": "dc9"}]})
    error = only(planned, input_keys.CONFLICT_IN_ITEM)
    assert (error.subject, error.fields["key"]) == ("east", "datacenter")


@pytest.mark.parametrize(
    ("vsphere", "expected"),
    [
        ({"vcenters": VCENTERS}, [("vc1.example.com", "dc1"), ("vc2.example.com", "dc2"), ("vc2.example.com", "dc3")]),
        ({"vCenter": "old.example.com", "datacenter": "dc1", "network": "n"}, []),
        (
            {"vCenter": "old.example.com", "datacenter": "dc0", "failureDomains": [{"name": "a"}, EAST]},
            [("old.example.com", "dc0"), ("old.example.com", "dc1")],
        ),
    ],
)
def test_the_installers_older_keys_are_read(tmp_path, vsphere, expected):
    planned = read(tmp_path, vsphere)
    assert [(place[1], place[3]) for place in places(planned)] == expected
    assert planned.json["parties"]["platform_api"][0] == vsphere.get("vCenter", "vc1.example.com")


def test_a_domain_must_name_one_of_the_vcenters(tmp_path):
    planned = read(tmp_path, {"vcenters": VCENTERS, "failureDomains": [WEST, EAST | {"server": "vc9.example.com"}]})
    assert only(planned, installer_files.VCENTER_NOT_LISTED).fields["vcenters"] == (
        "vc1.example.com",
        "vc2.example.com",
    )


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        (["east", "west"], []),
        (["west"], [(provider_settings.UNKNOWN_FAILURE_DOMAIN, "master0")]),
        (["east", "east"], [(provider_settings.DUPLICATE_FAILURE_DOMAIN, "east")]),
        ([], [(provider_settings.NO_FAILURE_DOMAINS, "master0")]),
    ],
)
def test_a_nodes_domain_must_be_one_that_is_listed(names, expected):
    description = cluster(platform={"type": "vsphere", "failure_domains": [{"name": name} for name in names]})
    description["nodes"][0]["failure_domain"] = "east"
    assert [(finding.check, finding.subject) for finding in plan(description).findings] == expected
