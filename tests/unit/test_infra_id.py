"""Where the OpenShift installer's id comes from."""

import json

import pytest

from support.clusters import cluster
from support.planning import plan

METADATA = {"clusterName": "okd", "clusterID": "0b7e5c1d", "infraID": "okd-x7k2p", "openstack": {"cloud": "member"}}


def with_id(infra_id, folder, metadata=METADATA, platform="openstack"):
    (folder / "install").mkdir()
    (folder / "install/metadata.json").write_text(json.dumps(metadata))
    return plan(cluster(platform=platform, infra_id=infra_id), folder)


@pytest.mark.parametrize("stated", ["okd-x7k2p", "install/metadata.json", "install/", "./install", "install"])
def test_the_id_or_its_file(tmp_path, stated):
    planned = with_id(stated, tmp_path)
    assert (planned.json["cluster"]["infra_id"], planned.said()) == ("okd-x7k2p", [])


def test_it_is_never_a_default(tmp_path):
    assert "infra_id" not in with_id(None, tmp_path).json["cluster"]


@pytest.mark.parametrize(
    ("stated", "keys", "said"),
    [
        ("elsewhere/metadata.json", {}, "warn platform.infra_id .*it does not exist"),
        ("install/", {"metadata": {"clusterName": "okd"}}, "fail input.file .*it has no `infraID`"),
        (
            "install/",
            {"metadata": METADATA | {"clusterName": "prod"}},
            "fail input.conflict .*that of the cluster prod",
        ),
        ("installer", {}, "warn platform.infra_id .*it does not exist"),
        ("okd -x7k2p", {}, "fail input.value .*the installer's id"),
        ("okd-x7k2p", {"platform": "none"}, "warn input.unused_key .*does not use `infra_id`"),
    ],
)
def test_what_is_wrong_with_it(tmp_path, stated, keys, said):
    assert with_id(stated, tmp_path, **keys).says(said)
