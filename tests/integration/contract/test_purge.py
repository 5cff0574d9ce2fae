"""A direct call of a module deletes what an earlier call made only with `purge`."""

import pytest
from ansible_collections.day0.network.plugins.plugin_utils._engine import calls, controller

from integration.contract.topics import Topic, topic

pytestmark = topic(Topic.RUNNING_CLUSTER)


@pytest.fixture
def without_purge(monkeypatch):
    """Call every module as a user's own task would, who leaves `purge` at its default."""
    arguments_for = calls.arguments_for

    def direct_arguments(job, state):
        return {key: value for key, value in arguments_for(job, state).items() if key != "purge"}

    for module in (calls, controller):
        monkeypatch.setattr(module, "arguments_for", direct_arguments)
    return monkeypatch


def test_purge_is_needed_to_delete_and_not_to_add_repair_or_tear_down(bench, without_purge):
    driver = bench.driver
    driver.provision(bench.description())
    bench.drift()
    driver.provision(bench.description())
    driver.provision(bench.description(extra=True))
    errors = driver.refused(bench.description())
    assert "would delete what an earlier call made for okd.example.com: the " in errors
    assert "set `purge: true`" in errors
    assert bench.has_extra()
    driver.teardown(bench.description())
    assert not bench.works()
