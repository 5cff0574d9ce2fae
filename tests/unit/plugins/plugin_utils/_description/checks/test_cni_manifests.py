"""Cilium's and Antrea's own resources, in the installer's folder, must fit the plan."""

import pytest
import yaml
from ansible_collections.day0.network.plugins.module_utils._core.checks import cni_manifests

from support.clusters import cluster
from support.planning import plan


def with_manifest(folder, kind, spec):
    (folder / "manifests").mkdir()
    (folder / "manifests/cni.yaml").write_text(yaml.safe_dump({"kind": kind, "spec": spec}))
    return str(folder)


def findings(code, **keys):
    return plan(cluster(**keys)).find(code)


@pytest.mark.parametrize(
    ("spec", "stated", "unplanned"),
    [
        ({}, None, []),
        ({"tunnelPort": 4789}, None, []),
        ({"tunnelPort": 4789}, 4789, []),
        ({"tunnelPort": 4790}, None, [4790]),
        ({"tunnelPort": 4789}, 8472, [4789]),
        ({"cilium": {"tunnelPort": 4789}}, 8472, [4789]),
        ({"tunnelPort": 0}, 8472, []),
    ],
)
def test_ciliums_own_tunnel_port_must_be_planned(tmp_path, spec, stated, unplanned):
    folder = with_manifest(tmp_path, "CiliumConfig", spec)
    planned = plan(cluster(cni="cilium", cni_options={"tunnel_port": stated}, manifests=folder))
    assert [error.fields["port"] for error in planned.find("network.manifests", status="fail")] == unplanned


@pytest.mark.parametrize(
    ("keys", "asks"),
    [
        ({"security_groups": "external"}, True),
        ({"security_groups": "external", "cni_options": {"tunnel_port": 4789}}, False),
        ({"security_groups": "external", "cni_options": {"tunnel": "geneve"}}, False),
        ({"security_groups": "external", "distribution": "kubeadm"}, False),
        ({"security_groups": "nftables"}, False),
    ],
)
def test_ciliums_port_is_asked_for_where_others_run_the_firewall(keys, asks):
    assert bool(findings(cni_manifests.CILIUM_PORT_UNKNOWN, cni="cilium", **keys)) == asks


@pytest.mark.parametrize(
    ("image", "needs_manifest"),
    [
        ("antrea/antrea-ubi:v1.14.1", True),
        ("antrea/antrea-ubi:v1.9.0", True),
        ("antrea/antrea-ubi:v1.15.0", False),
        ("mirror.example.com:5000/antrea-ubi:v2.1.0@sha256:0a", False),
        ("10.0.0.2:5000/antrea-ubi@sha256:0a", True),
        (None, True),
    ],
)
def test_only_an_old_antrea_needs_a_forwarding_manifest(tmp_path, image, needs_manifest):
    folder = with_manifest(tmp_path, "AntreaInstall", {"antreaImage": image})
    found = findings("sysctls.forwarding_manifest", cni="antrea", manifests=folder)
    assert ["1.15" in error.message for error in found] == ([True] if needs_manifest else [])


@pytest.mark.parametrize(
    ("agent_config", "mtu", "expected"),
    [
        ("# defaultMTU: 0\n", 1442, [("fail", 1450)]),
        ("", 1500, []),
        ("tunnelType: geneve\ndefaultMTU: 0\n", 1442, []),
        ("defaultMTU: 1392  # by hand\n", 1442, []),
        ("defaultMTU: 1400\n", 1442, [("fail", 1400)]),
        ("defaultMTU: 8950\n", None, [("warn", 8950)]),
    ],
)
def test_the_pod_mtu_of_antreas_operator_must_fit(tmp_path, agent_config, mtu, expected):
    folder = with_manifest(tmp_path, "AntreaInstall", {"antreaAgentConfig": agent_config})
    found = findings("mtu.pod", cni="antrea", manifests=folder, networks={"mtu": mtu})
    assert [(finding.status, finding.fields["pod_mtu"]) for finding in found] == expected


@pytest.mark.parametrize(
    ("keys", "warns"),
    [
        ({}, True),
        ({"networks": {"mtu": 1500}}, False),
        ({"cni_options": {"mtu": 1392}}, False),
        ({"distribution": "kubeadm"}, False),
    ],
)
def test_antrea_on_a_small_network_is_warned_of_without_its_manifest(keys, warns):
    found = findings("mtu.pod", **{"cni": "antrea", "networks": {"mtu": 1442}} | keys)
    assert [finding.status for finding in found] == (["warn"] if warns else [])
