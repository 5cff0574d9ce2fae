"""A teardown without the nodes' inventory, which cannot tell by itself whether they were set up over SSH."""

import pytest
from ansible_collections.day0.network.plugins.module_utils._core.checks import engine

from support.clusters import cluster
from support.driver import hosts_not_booted

all_nodes = hosts_not_booted("master*", "worker*")


@pytest.mark.parametrize("has_installer_folder", [False, True])
def test_teardown_succeeds_only_once_it_finds_the_manifests(driver, tmp_path, has_installer_folder):
    description = cluster(security_groups="nftables", manifests=str(tmp_path) if has_installer_folder else None)
    assert driver.fails(description, "teardown", inventory=[], force=True).one(engine.SETTINGS_MAY_STAY)
    driver.provision(description, inventory=[])
    for _ in range(2):
        driver.teardown(description, inventory=[], force=True)
    assert not list(tmp_path.glob("openshift/*"))


def test_on_nodes_file_of_an_earlier_release_fails_a_teardown_without_inventory(driver, tmp_path):
    description = cluster(security_groups="nftables")
    driver.provision(description, inventory=[])
    on_nodes_file = tmp_path / "day0-out/okd.example.com/security_groups.on-nodes"
    on_nodes_file.touch()
    assert driver.fails(description, "teardown", inventory=[], force=True).one(engine.SETTINGS_MAY_STAY)
    driver.teardown(description, force=True)
    assert not on_nodes_file.exists()


def test_teardown_believes_a_stated_delivery(driver):
    description = cluster(security_groups={"provider": "nftables", "delivery": "machine_config"})
    assert driver.teardown(description, inventory=[]).report["findings"] == []
