"""What the last release provisioned is taken over by this tree. Both run as users run them, by ansible-playbook."""

import json
import os

import pytest

from contract.benches.base import HostBench
from lab import hosts
from lab.shell import CHECKOUT, run
from support.clusters import node
from support.playbooks import play

RELEASE = "b6b6057"


@pytest.fixture(scope="session")
def released(tmp_path_factory):
    """The environment in which ansible-playbook finds that release."""
    git = ("git", "-c", "safe.directory=*", "-C", CHECKOUT)
    if run(*git, "cat-file", "-e", RELEASE, check=False).returncode:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"this clone lacks the released commit {RELEASE}")
    top = tmp_path_factory.mktemp("released")
    (folder := top / "ansible_collections/day0/network").mkdir(parents=True)
    run(*git, "archive", "--output", top / "release.tar", RELEASE)
    run("tar", "-xf", top / "release.tar", "-C", folder)
    return {"ANSIBLE_COLLECTIONS_PATH": str(top), "PYTHONPATH": ""}


def test_this_tree_takes_over_from_the_release_and_tears_down_to_the_state_before(bench, released, tmp_path):
    (tmp_path / "vault.json").write_text(json.dumps({"day0_credentials": bench.driver.credentials}))
    description, options = bench.description(), ["-e@vault.json", "--skip-tags=verify", "-eday0_force=true"]
    if isinstance(bench, HostBench):
        options += ["-i", hosts.INVENTORY]
    if bench.marks == pytest.mark.nodes:
        peer = node("worker0", "worker", 11) | {"host": "services2"}
        description["nodes"] = [description["nodes"][0], peer]  # on the two hosts that are up

    with bench.tolerating_the_release():
        old = play("provision", tmp_path, *options, description=description, environment=released)
    assert "not_written" not in old.report  # so it was the release that ran
    assert old.report["changes"]
    assert bench.works()
    if bench.changed_since_release:
        assert bench.driver.provision(description).changes
        assert bench.works()
    provisioned = bench.state()

    again = bench.driver.provision(description)
    assert (again.changes, again.writes, bench.state()) == ([], 0, provisioned)

    assert play("teardown", tmp_path, *options, description=description).changed
    assert bench.state() == bench.baseline
