"""The Molecule scenario `live`, with the lab's cloud for a user's own."""

import json

import pytest

from support.molecule import Molecule
from support.on_cloud import VIPS, on_cloud

pytestmark = pytest.mark.cloud


@pytest.mark.slow
def test_scenario_works_under_a_scratch_name_and_leaves_nothing(network, site, tmp_path):
    """Rely on the fixture `network` to check that nothing is left."""
    (tmp_path / "installer").mkdir()
    description = on_cloud(nodes=[{"name": "m", "role": "master"}], endpoints=VIPS, infra_id="okd-x7k2p")
    (tmp_path / "cluster.yml").write_text(
        json.dumps(description | {"manifests": "installer", "sysctls": None, "cni": "antrea"})
    )
    live = Molecule("live", tmp_path, DAY0_CLUSTER=tmp_path / "cluster.yml")
    live("test")
    assert live.report("rehearse")["cluster"].startswith("scratch-")
    assert live.report("provision")["changes"] == []
    removed = live.report("teardown")["changes"]
    assert "port" in {change["kind"] for change in removed}
    assert "okd-x7k2p" not in str(removed)
    assert list((tmp_path / "installer").iterdir()) == []


@pytest.mark.slow
def test_strict_scenario_fails_at_a_rehearsal_that_proves_nothing(network, site, tmp_path):
    description = on_cloud(nodes=[{"name": "m", "role": "master"}], endpoints=VIPS, security_groups="none")
    (tmp_path / "cluster.yml").write_text(json.dumps(description))
    live = Molecule("live", tmp_path, DAY0_CLUSTER=tmp_path / "cluster.yml", DAY0_STRICT="true")
    shown = live("test", succeeds=False)
    assert "live > idempotence: Executed: Successful" in shown
    assert "live > verify: Executed: Failed" in shown
    assert "UNPROVEN. rehearse" in shown


@pytest.mark.slow
def test_invalid_description_is_the_only_error_shown(tmp_path):
    (tmp_path / "cluster.yml").write_text(json.dumps(on_cloud(nodes=[{"name": "m", "role": "mastre"}], endpoints=VIPS)))
    shown = Molecule("live", tmp_path, DAY0_CLUSTER=tmp_path / "cluster.yml")("test", succeeds=False)
    assert "does not pass `plan`" in shown
    assert [noise for noise in ("FAILED. teardown", "Traceback", "when conditional") if noise in shown] == []
