"""A run's way through the journal."""

from dataclasses import replace
from pathlib import Path

import pytest
from ansible_collections.day0.network.plugins.plugin_utils._engine import codec

from lab.shell import CHECKOUT
from support.clusters import cluster, dual_stack
from support.scripted_run import EVERY_SECTION, begin

WITH_MANY_KEYS = dual_stack(cluster(**EVERY_SECTION)) | {
    "extra_flows": [{"protocol": "tcp", "ports": 9000, "sources": "admin", "destinations": "nodes"}],
    "extra_records": [{"name": "x", "type": "TXT", "value": "type"}],
    "proxy": {"http": "http://proxy.example.com:3128"},
    "manifests": ".",
}


@pytest.mark.parametrize(
    "source",
    [WITH_MANY_KEYS, *sorted(CHECKOUT.glob("examples/*.yml"))],
    ids=lambda source: source.stem if isinstance(source, Path) else "many-keys",
)
def test_run_comes_back_from_json_as_it_was(tmp_path, source):
    run = begin(tmp_path, source)
    assert run.cluster
    assert codec.run_from_json(codec.run_to_json(run)) == run


def test_mapping_that_looks_like_an_encoded_value_stays_a_mapping(tmp_path):
    run = begin(tmp_path, cluster())
    run = replace(run, record=run.record | {"manifests": {"type": "tuple", "arguments": []}})
    assert codec.run_from_json(codec.run_to_json(run)) == run
