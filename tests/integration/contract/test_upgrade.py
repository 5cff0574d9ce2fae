"""What a release provisioned is taken over by this tree. The release runs as users ran it, by ansible-playbook."""

import json
import os
from copy import copy
from functools import cache

import pytest

from integration.contract.benches.base import HostBench
from integration.contract.topics import Topic, topic
from lab import hosts
from lab.shell import CHECKOUT, run
from support.clusters import node
from support.playbooks import play

FIRST_RELEASE, LAST_RELEASE = "b6b6057", "197a085"


@pytest.fixture(scope="session")
def unpack(tmp_path_factory):
    """Return a function that unpacks a commit, and returns the collections path that holds it."""

    @cache
    def collections_path(commit):
        git = ("git", "-c", "safe.directory=*", "-C", CHECKOUT)
        if run(*git, "cat-file", "-e", commit, check=False).returncode:
            (pytest.fail if os.environ.get("CI") else pytest.skip)(f"this clone lacks the released commit {commit}")
        top = tmp_path_factory.mktemp(commit)
        folder = top / "ansible_collections/day0/network"
        folder.mkdir(parents=True)
        run(*git, "archive", "--output", top / "release.tar", commit)
        run("tar", "-xf", top / "release.tar", "-C", folder)
        return str(top)

    return collections_path


def take_over_and_tear_down(bench, collections_path, folder):
    (folder / "vault.json").write_text(json.dumps({"day0_credentials": bench.driver.credentials}))
    description, options = bench.description(), ["-e@vault.json", "--skip-tags=verify", "-eday0_force=true"]
    if isinstance(bench, HostBench):
        options += ["-i", hosts.INVENTORY]
    if bench.marks == pytest.mark.nodes:
        peer = node("worker0", "worker", 3) | {"host": "services2"}
        description["nodes"] = [description["nodes"][0], peer]  # on the two hosts that are up
        probed = {"protocol": "tcp", "ports": 10250, "sources": "10.0.0.11", "destinations": "nodes"}
        description["extra_flows"] = [probed]  # where the bench probes from

    released = {"ANSIBLE_COLLECTIONS_PATH": collections_path, "PYTHONPATH": str(CHECKOUT / "tests/lab/python")}
    old = play("provision", folder, "-vv", *options, description=description, environment=released)
    bench.finish_background_work()
    assert f"task path: {collections_path}/" in old.output  # so it was the release that ran
    assert old.report["changes"]
    assert bench.works()

    driver = copy(bench.driver)
    driver.folder = folder  # which holds the release's output
    driver.provision(description)
    assert bench.works()
    upgraded = bench.state()
    again = driver.provision(description)
    assert (again.changes, again.writes, bench.state()) == ([], 0, upgraded)

    assert driver.teardown(description, force=True).changes
    assert bench.state() == bench.baseline


@topic(Topic.UPGRADE)
def test_upgrade_from_the_last_release_keeps_the_cluster_served(bench, unpack, tmp_path):
    take_over_and_tear_down(bench, unpack(LAST_RELEASE), tmp_path)


@pytest.mark.slow
@topic(Topic.UPGRADE_FROM_FIRST_RELEASE)
def test_upgrade_from_the_first_release_keeps_the_cluster_served(bench, unpack, tmp_path):
    take_over_and_tear_down(bench, unpack(FIRST_RELEASE), tmp_path)
