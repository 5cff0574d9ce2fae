"""Runs each test of this folder on every bench that it fits."""

import pytest
from ansible_collections.day0.network.plugins.plugin_utils._engine import guard

from integration.contract.benches import BENCHES
from support.driver import hosts_not_booted

# The benches for nodes boot one node of each cluster. The names of the second cluster's nodes start with `b-`.
NOT_BOOTED = ("master[12]", "worker*", "bootstrap", "b-*")
other_nodes = hosts_not_booted(*NOT_BOOTED)


def pytest_generate_tests(metafunc):
    """Give a test one case for each bench. With session scope, a bench starts once for all the files here."""
    if "started" in metafunc.fixturenames:
        benches = [pytest.param(bench, id=bench.module + bench.variant, marks=bench.marks) for bench in BENCHES]
        metafunc.parametrize("started", benches, indirect=True, scope="session")


@pytest.hookimpl(tryfirst=True)  # before `-m` reads the marks
def pytest_collection_modifyitems(items):
    """Drop the cases that a bench leaves out, and mark as slow those that it does not want in every run."""
    kept = []
    for item in items:
        if "started" in item.fixturenames:
            bench, topic = item.callspec.params["started"], topic_of(item)
            if topic in bench.left_out or ("proxy" in item.fixturenames and not bench.meets_failures):
                continue
            if topic not in bench.in_every_run:
                item.add_marker(pytest.mark.slow)
        kept.append(item)
    items[:] = kept


def topic_of(item):
    mark = item.get_closest_marker("topic")
    if mark is None:
        raise pytest.UsageError(f"{item.nodeid} runs on the benches, so it needs a topic: see topics.py")
    return mark.args[0]


@pytest.fixture(scope="session")
def started(request, tmp_path_factory):
    """Start a bench, and note the state that every test must leave it in."""
    request.getfixturevalue(request.param.needs)
    bench = request.param(tmp_path_factory.mktemp("bench"))
    bench.driver.not_booted = NOT_BOOTED  # a bench may provision as it starts, which is before `other_nodes`
    try:
        bench.start()
        bench.baseline = bench.state()
        yield bench
    finally:
        bench.stop()


@pytest.fixture
def bench(started, monkeypatch):
    """Yield the bench. After every test, a teardown that names no node must leave the site as it was found."""
    monkeypatch.setattr(guard, "TIMEOUT", 0.02)  # no cluster is up here
    yield started
    started.driver.teardown(started.for_teardown())
    if started.state() != started.baseline:
        started.driver.teardown(started.for_teardown(second=True))
        assert started.state() == started.baseline
