"""The manifests in the installer's folder must agree with the description."""

import base64
import gzip

import pytest
import yaml
from ansible_collections.day0.network.plugins.module_utils._core.checks import (
    installer_files,
)

from support.clusters import cluster
from support.input_findings import failed_checks
from support.planning import plan


def write_manifest(folder, name, document):
    (folder / "manifests").mkdir(exist_ok=True)
    (folder / "manifests" / name).write_text(yaml.safe_dump(document))


@pytest.mark.parametrize(
    ("change", "differences"),
    [
        ({}, []),
        ({"clusterNetwork": [{"cidr": "10.132.0.0/14", "hostPrefix": 23}]}, [("clusterNetwork", "10.132.0.0/14")]),
        ({"clusterNetwork": [{"cidr": "10.128.0.0/14", "hostPrefix": 24}]}, [("hostPrefix", "24")]),
        ({"serviceNetwork": ["172.31.0.0/16"]}, [("serviceNetwork", "172.31.0.0/16")]),
        ({"networkType": "antrea"}, [("networkType", "antrea")]),
        ({"networkType": None, "defaultNetwork": {"type": "Calico"}}, [("networkType", "calico")]),
    ],
)
def test_network_manifests_must_agree(tmp_path, change, differences):
    spec = {
        "clusterNetwork": [{"cidr": "10.128.0.0/14", "hostPrefix": 23}],
        "serviceNetwork": ["172.30.0.0/16"],
        "networkType": "OVNKubernetes",
    }
    write_manifest(tmp_path, "cluster-network-02-config.yml", {"kind": "Network", "spec": spec | change})
    planned = plan(cluster(manifests=str(tmp_path)))
    assert [(error.fields["key"], *error.fields["in_manifest"]) for error in planned.errors] == differences


@pytest.mark.parametrize(
    ("in_manifest", "keys", "checks"),
    [
        (True, {}, [installer_files.MASTERS_SCHEDULABLE]),
        (False, {}, []),
        (True, {"schedulable_masters": True}, []),
        (True, {"workers": 0}, []),
    ],
)
def test_masters_that_the_installer_made_schedulable_must_be_so_in_the_plan(tmp_path, in_manifest, keys, checks):
    scheduler = {"kind": "Scheduler", "spec": {"mastersSchedulable": in_manifest}}
    write_manifest(tmp_path, "cluster-scheduler-02-config.yml", scheduler)
    assert failed_checks(plan(cluster(manifests=str(tmp_path), **keys))) == checks


@pytest.mark.parametrize(
    "contents",
    [
        {"source": "data:,net.ipv4.ip_forward%20%3D%201%0A"},
        {
            "source": "data:;base64," + base64.b64encode(gzip.compress(b"net.ipv4.ip_forward=1")).decode(),
            "compression": "gzip",
        },
    ],
)
def test_a_third_party_cni_needs_a_forwarding_manifest_for_each_pool(tmp_path, contents):
    description = cluster(cni="antrea", manifests=str(tmp_path))
    for role, missing in (("master", ("master", "worker")), ("worker", ("worker",))):
        assert [error.fields["pools"] for error in plan(description).errors] == [missing]
        files = [{"path": "/etc/sysctl.d/a.conf", "contents": contents}]
        metadata = {"labels": {"machineconfiguration.openshift.io/role": role}}
        write_manifest(
            tmp_path,
            f"{role}.yaml",
            {"kind": "MachineConfig", "metadata": metadata, "spec": {"config": {"storage": {"files": files}}}},
        )
    assert not plan(description).errors
