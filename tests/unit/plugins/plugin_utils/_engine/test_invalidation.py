"""The report files always describe the latest run."""

import errno
import json
import os
import stat

import pytest
import yaml
from ansible_collections.day0.network.plugins.module_utils._host import files

from lab.shell import CHECKOUT
from support.clusters import cluster

OUT = "day0-out/okd.example.com"


def report_in(folder):
    return json.loads((folder / "report.json").read_text())


def run_file(driver, name, text, **options):
    (driver.folder / name).write_text(text)
    return driver.attempt("provision", name, inventory=[], **options)


def test_report_says_which_run_it_belongs_to(driver, tmp_path):
    first, second = (run_file(driver, "cluster.yml", json.dumps(cluster())).report["run"] for _ in range(2))
    assert first["id"] != second["id"]
    assert first["started"] <= first["finished"]
    assert first["version"] == yaml.safe_load((CHECKOUT / "galaxy.yml").read_text())["version"]
    assert first["description"] == str(tmp_path / "cluster.yml")


def test_unreadable_description_invalidates_its_own_report_and_no_other(driver, tmp_path):
    run_file(driver, "cluster.yml", json.dumps(cluster()))
    other = run_file(driver, "other.yml", json.dumps(cluster(name="other"))).report
    assert run_file(driver, "cluster.yml", "name: okd\nnetworks: {machine: 10.0.0.0/24\n").errors
    report = report_in(tmp_path / OUT)
    assert (report["run"]["finished"], report["findings"][0]["status"]) == (None, "fail")
    assert 'failures="1"' in (tmp_path / OUT / "junit.xml").read_text()
    assert not (tmp_path / OUT / "report.html").exists()
    assert report_in(tmp_path / "day0-out/other.example.com") == other


def test_another_cluster_described_at_the_same_path_keeps_its_reports(driver, tmp_path):
    run_file(driver, "cluster.yml", json.dumps(cluster()))
    before = {path: path.read_text() for path in (tmp_path / OUT).glob("*.*")}
    run_file(driver, "cluster.yml", json.dumps(cluster(name="other")))
    assert {path: path.read_text() for path in (tmp_path / OUT).glob("*.*")} == before


def test_killed_run_leaves_a_failed_report(driver, tmp_path):
    (tmp_path / "install").mkdir()
    driver.provision(cluster())
    assert driver.provision(cluster(cni="antrea", sysctls=None, manifests="install"), kill_at=1).killed
    report = report_in(tmp_path / OUT)
    assert (report["run"]["finished"], report["findings"][0]["check"]) == (None, "platform.unfinished")
    assert not (tmp_path / OUT / "changes.diff").exists()


def test_full_disk_leaves_no_earlier_report(driver, tmp_path, monkeypatch):
    def no_space(path, *_, **__):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), str(path))

    driver.provision(cluster())
    monkeypatch.setattr(files, "write", no_space)
    assert "No space left" in str(driver.attempt("provision", cluster()).errors)
    assert [name for name in ("report.json", "junit.xml", "report.html") if (tmp_path / OUT / name).exists()] == []


@pytest.mark.parametrize("umask", [0o077, 0o002])
def test_output_files_and_manifests_follow_the_umask(driver, tmp_path, umask):
    (tmp_path / "install").mkdir()
    earlier = os.umask(umask)
    try:
        driver.provision(cluster(cni="antrea", sysctls=None, manifests="install", dns="external"))
    finally:
        os.umask(earlier)
    paths = [*tmp_path.glob("day0-out/**/*"), *tmp_path.glob("install/**/*")]
    assert len(paths) > 10
    modes = {(path.is_dir(), stat.S_IMODE(path.stat().st_mode)) for path in paths}
    assert modes == {(True, 0o777 & ~umask), (False, 0o666 & ~umask)}
