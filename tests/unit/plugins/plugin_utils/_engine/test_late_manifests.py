"""Manifests that change after the installer has taken them."""

import shutil

import pytest

from doubles import assisted
from support.clusters import cluster

CHRONY = "99-day0-master-chrony.yaml"


def described(phase, ntp="10.0.0.1", **keys):
    return cluster(phase=phase, sysctls=None, networks={"ntp": ntp}, **(keys or {"manifests": "install"}))


def build(folder):
    """Do to the folder what `openshift-install create ignition-configs` does."""
    shutil.rmtree(folder / "openshift", ignore_errors=True)
    (folder / "bootstrap.ign").write_text("{}")


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "install").mkdir()
    return tmp_path / "install"


def test_unchanged_manifests_pass_after_the_build(driver, folder):
    driver.provision(described("install"))
    build(folder)
    for phase in ("install", "running"):
        run = driver.provision(described(phase))
        assert run.writes == 0
        assert "sysctls." not in str(run.warnings)


@pytest.mark.parametrize("ntp", ["10.0.0.7", None], ids=["changed", "removed"])
def test_differing_manifest_is_an_error_during_the_install_even_with_force(driver, folder, ntp):
    driver.provision(described("install"))
    build(folder)
    assert f"did not get the wanted {CHRONY}" in driver.refused(described("install", ntp), force=True)


def test_folder_that_was_built_before_any_delivery_is_an_error_until_force_accepts_it(driver, folder):
    build(folder)
    assert f"nothing shows that it got {CHRONY}" in driver.refused(described("install"))
    driver.provision(described("install"), force=True)
    assert driver.provision(described("install")).writes == 0


def commands(run):
    return [finding["fields"]["commands"] for finding in run.find("sysctls.apply")]


def test_running_cluster_gets_each_command_once(driver, folder, tmp_path):
    driver.provision(described("install"))
    build(folder)
    apply = f"oc apply -f {tmp_path}/day0-out/okd.example.com/manifests/{CHRONY}"
    assert apply in commands(driver.provision(described("running", "10.0.0.7"), check=True))[0]
    run = driver.provision(described("running", "10.0.0.7"))
    assert apply in commands(run)[0]
    assert "reboots the nodes" in str(run.warnings)
    assert commands(driver.provision(described("running", "10.0.0.7"))) == []

    assert apply in commands(driver.provision(described("running")))[0], "going back is a change too"
    assert "oc delete machineconfig 99-day0-master-chrony" in commands(driver.provision(described("running", None)))[0]


def test_running_cluster_gets_the_command_after_the_installers_folder_has_left_the_description(driver, folder):
    driver.provision(described("install"))
    for ntp, expected in (("10.0.0.1", 0), ("10.0.0.7", 1), ("10.0.0.7", 0)):
        run = driver.provision(described("running", ntp, manifests=None))
        assert len(commands(run)) == expected
        assert "not yet delivered" not in str(run.warnings)


def test_running_cluster_without_a_record_is_compared_with_the_installers_folder(driver, folder, tmp_path):
    driver.provision(described("install"))
    build(folder)
    for ntp, expected in (("10.0.0.1", 0), ("10.0.0.7", 1)):
        shutil.rmtree(tmp_path / "day0-out")
        assert len(commands(driver.provision(described("running", ntp)))) == expected


def test_assisted_installer_follows_the_same_rule(driver):
    service = assisted.AssistedService().start()
    try:
        service.add("first", "okd", "example.com")
        keys = {"install_method": "assisted", "assisted": {**service.connection, "cluster_id": "first"}}
        driver.credentials = {"assisted": {"token": assisted.TOKEN}}
        driver.provision(described("install", **keys))
        service.clusters["first"]["status"] = "installed"
        assert "set `phase: running`" in driver.refused(described("install", "10.0.0.7", **keys))
        run = driver.provision(described("running", "10.0.0.7", **keys))
        assert (run.writes, CHRONY in commands(run)[0]) == (0, True)
        assert commands(driver.provision(described("running", "10.0.0.7", **keys))) == []
    finally:
        service.close()
