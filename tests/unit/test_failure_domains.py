"""Failure domains on paper: from an install-config, from the description, and from both."""

import pytest
import yaml

from support.clusters import cluster
from support.planning import INSTALL_CONFIG, plan, plan_text

VCENTERS = [
    {"server": "vc1.example.com", "datacenters": ["dc1"], "password": "CANARY"},
    {"server": "VC2.example.com", "port": 8443, "datacenters": ["dc2", "dc3"]},
]
WEST = {"name": "west", "server": "vc2.example.com", "topology": {"datacenter": "dc2", "networks": ["a, b", "c"]}}
WEST["topology"]["folder"] = "/dc2/vm/okd"
EAST = {"name": "east", "server": "vc1.example.com", "topology": {"datacenter": "dc1", "networks": ["e"]}}


def read(folder, vsphere, **keys):
    config = yaml.safe_dump(yaml.safe_load(INSTALL_CONFIG) | {"platform": {"vsphere": vsphere}})
    return plan_text(folder, yaml.safe_dump(cluster(install_config="c.yaml", **keys)), c_yaml=config)


def places(planned):
    assert planned.faults == []
    return [tuple(domain.values()) for domain in planned.cluster["platform"].get("failure_domains", ())]


def test_each_domain_has_its_own_vcenter_and_nothing_of_the_first_domains(tmp_path):
    planned = read(tmp_path, {"vcenters": VCENTERS, "failureDomains": [WEST, EAST]})
    assert places(planned) == [
        ("west", "vc2.example.com", 8443, "dc2", "/dc2/vm/okd", ["a, b", "c"]),
        ("east", "vc1.example.com", None, "dc1", None, ["e"]),
    ]
    assert set(planned.cluster["platform"]) == {"type", "failure_domains"}
    assert planned.json["parties"]["platform_api"] == ["vc2.example.com", "vc1.example.com"]
    assert all(planned.admits("worker", "platform_api", "tcp", port) for port in (443, 8443))
    assert "CANARY" not in str(planned.json)


def test_the_description_completes_them(tmp_path):
    vsphere = {"vcenters": VCENTERS, "failureDomains": [WEST, EAST]}
    for platform in ({"folder": "mine"}, {"failure_domains": [{"name": "east", "folder": "mine"}]}):
        planned = read(tmp_path, vsphere, platform=platform)
        assert {place[0]: place[4] for place in places(planned)} == {"west": "/dc2/vm/okd", "east": "mine"}
        assert not planned.says("warn input.unused_key")
    assert read(tmp_path, vsphere, platform={"network": "x"}).says("warn input.unused_key .*has its own `network`")
    clash = {"failure_domains": [{"name": "east", "datacenter": "dc9"}]}
    assert read(tmp_path, vsphere, platform=clash).says("fail input.conflict datacenter of east")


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
def test_older_forms(tmp_path, vsphere, expected):
    planned = read(tmp_path, vsphere)
    assert [(place[1], place[3]) for place in places(planned)] == expected
    assert planned.json["parties"]["platform_api"][0] == vsphere.get("vCenter", "vc1.example.com")


def test_a_domain_must_name_one_of_the_vcenters(tmp_path):
    planned = read(tmp_path, {"vcenters": VCENTERS, "failureDomains": [WEST, EAST | {"server": "vc9.example.com"}]})
    assert planned.says("fail input.conflict .*`server` is not in `vcenters`; use one of vc1")


@pytest.mark.parametrize(
    ("names", "said"),
    [
        (["east", "west"], []),
        (["west"], ["fail platform.failure_domain master0: there is no failure domain east; use one of west"]),
        (["east", "east"], ["fail platform.failure_domain east: several failure domains have this name"]),
        ([], ["warn input.unused_key master0: no failure domains are described"]),
    ],
)
def test_a_nodes_domain_must_be_one_that_is_listed(names, said):
    description = cluster(platform={"type": "vsphere", "failure_domains": [{"name": name} for name in names]})
    description["nodes"][0]["failure_domain"] = "east"
    found = [line for line in plan(description).said() if "failure" in line]
    assert len(found) == len(said)
    assert all(map(str.startswith, found, said))
