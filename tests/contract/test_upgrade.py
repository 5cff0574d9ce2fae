"""What the last release provisioned is taken over by this tree. Both run as users run them, by ansible-playbook."""

import json
import os
import sys
from itertools import product

import pytest
from ansible_collections.day0.network.plugins.plugin_utils.catalog.distributions import DISTRIBUTIONS

from contract.benches.base import HostBench
from lab import hosts
from lab.shell import CHECKOUT, run
from support.clusters import cluster, node
from support.planning import plan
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
    return {"ANSIBLE_COLLECTIONS_PATH": str(top), "PYTHONPATH": str(CHECKOUT / "tests/lab/python")}


def test_this_tree_takes_over_from_the_release_and_tears_down_to_the_state_before(bench, released, tmp_path):
    (tmp_path / "vault.json").write_text(json.dumps({"day0_credentials": bench.driver.credentials}))
    description, options = bench.description(), ["-e@vault.json", "--skip-tags=verify", "-eday0_force=true"]
    if isinstance(bench, HostBench):
        options += ["-i", hosts.INVENTORY]
    if bench.marks == pytest.mark.nodes:
        peer = node("worker0", "worker", 11) | {"host": "services2"}
        description["nodes"] = [description["nodes"][0], peer]  # on the two hosts that are up

    old = play("provision", tmp_path, *options, description=description, environment=released)
    bench.finish_background_work()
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


PLANS = """
import json, sys
from ansible_collections.day0.network.plugins.lookup.plan import __file__ as location
from support.planning import plan
print(json.dumps([location, [plan(description).json["flows"] for description in json.load(sys.stdin)]]))
"""


@pytest.mark.apis
def test_no_plan_loses_a_flow_that_the_release_had(released):
    top = released["ANSIBLE_COLLECTIONS_PATH"]
    ends = (
        {"api": "10.0.0.2", "ingress": "10.0.0.2"},
        {"api": "10.0.0.5", "ingress": "10.0.0.7", "managed_by": "cluster"},
    )
    descriptions = [
        cluster(distribution=distribution, cni=cni, endpoints=endpoints, cni_options=options, features="metallb")
        for distribution in DISTRIBUTIONS
        for cni in (None, "antrea", "calico", "canal", "cilium", "flannel", "kuryr")
        for endpoints in ends
        for options in (None, {"tunnel": "none"})
    ]
    environment = {**os.environ, "PYTHONPATH": f"{top}:{top}/ansible_collections/day0/network/tests"}
    location, old = json.loads(run(sys.executable, "-c", PLANS, input=json.dumps(descriptions), env=environment).stdout)
    assert location.startswith(top)

    def calls(flows):
        return {
            (f["protocol"], str(f["ports"]), *ends) for f in flows for ends in product(f["sources"], f["destinations"])
        }

    for description, flows in zip(descriptions, old, strict=True):
        assert calls(flows) <= calls(plan(description).json["flows"]), description


@pytest.mark.apis
def test_a_machine_config_that_was_right_stays_byte_for_byte(released, tmp_path):
    """A changed one would reboot a running cluster."""
    extra = {"vm.max_map_count": 262144, "vm.swappiness": 1, "net.ipv4.neigh.default.gc_thresh1": 4096}
    description = cluster(cni="calico", version="4.14", sysctls={"extra": extra}, networks={"ntp": "10.0.0.1"})
    written = []
    for environment in (released, {}):
        (folder := tmp_path / str(len(written))).mkdir()
        play("plan", folder, description=description, environment=environment)
        written.append({path.name: path.read_bytes() for path in folder.glob("out/manifests/*.yaml")})
    assert len(written[0]) == 4
    assert written[0] == written[1]
