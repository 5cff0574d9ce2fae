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
def test_id_is_given_directly_or_by_its_file_or_folder(tmp_path, stated):
    planned = with_id(stated, tmp_path)
    assert planned.json["cluster"]["infra_id"] == "okd-x7k2p"
    assert list(planned.findings) == []


def test_id_is_not_read_unless_it_is_asked_for(tmp_path):
    assert "infra_id" not in with_id(None, tmp_path).json["cluster"]


@pytest.mark.parametrize(
    ("stated", "keys", "status", "code", "words"),
    [
        ("elsewhere/metadata.json", {}, "warn", "platform.infra_id", "does not exist"),
        ("install/", {"metadata": {"clusterName": "okd"}}, "fail", "input.file", "`infraID`"),
        ("install/", {"metadata": METADATA | {"clusterName": "prod"}}, "fail", "input.conflict", "prod"),
        ("installer", {}, "warn", "platform.infra_id", "does not exist"),
        ("okd -x7k2p", {}, "fail", "input.value", "installer's id"),
        ("okd-x7k2p", {"platform": "none"}, "warn", "input.unused_key", "`infra_id`"),
    ],
)
def test_unusable_id_is_reported(tmp_path, stated, keys, status, code, words):
    (finding,) = (finding for finding in with_id(stated, tmp_path, **keys).findings if finding.code == code)
    assert finding.status == status
    assert words in finding.message + finding.fix
