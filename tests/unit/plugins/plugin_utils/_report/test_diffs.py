"""changes.diff."""

from support.clusters import cluster


def test_file_holds_the_changes_of_the_latest_preview_or_run(driver, tmp_path):
    description = cluster(cni="antrea", sysctls={"extra": {"vm.swappiness": 1}}, manifests=str(tmp_path))
    path = driver.folder / "day0-out/okd.example.com/changes.diff"
    driver.provision(description, check=True)
    title, *preview = path.read_text().splitlines()
    assert title.startswith("# provision of okd.example.com: 2 changes to make")
    assert preview[0].startswith(f"--- sysctls: {tmp_path}/openshift/")
    assert "+kind: MachineConfig" in preview

    driver.provision(description)
    assert path.read_text().splitlines() == [title.replace(" to make", ""), *preview]
    driver.provision(description)
    assert path.read_text() == ""
    driver.teardown(description, force=True)
    assert "-kind: MachineConfig" in path.read_text().splitlines()
