import pytest
from ansible_collections.day0.network.plugins.plugin_utils._engine import guard

from integration.contract.benches import BENCHES


def pytest_generate_tests(metafunc):
    """Every test runs on every bench that it fits. Session scope starts a bench once, for all the files here."""
    if "started" in metafunc.fixturenames:
        benches = [pytest.param(bench, id=bench.module + bench.variant, marks=bench.marks) for bench in BENCHES]
        metafunc.parametrize("started", benches, indirect=True, scope="session")


@pytest.hookimpl(tryfirst=True)  # before `-m` reads the marks
def pytest_collection_modifyitems(items):
    def fits(item):
        bench = item.callspec.params["started"]
        return not item.name.startswith(bench.left_out) and ("proxy" not in item.fixturenames or bench.meets_faults)

    items[:] = [item for item in items if "started" not in item.fixturenames or fits(item)]
    for item in (item for item in items if "started" in item.fixturenames):
        bench = item.callspec.params["started"]
        if not item.name.startswith(bench.in_every_run):
            item.add_marker(pytest.mark.slow)


@pytest.fixture(scope="session")
def started(request, tmp_path_factory):
    request.getfixturevalue(request.param.needs)
    bench = request.param(tmp_path_factory.mktemp("bench"))
    try:
        bench.start()
        bench.baseline = bench.state()
        yield bench
    finally:
        bench.stop()


@pytest.fixture
def bench(started, monkeypatch):
    """After every test, a teardown that names no node must leave things as they were found."""
    monkeypatch.setattr(guard, "TIMEOUT", 0.02)  # no cluster is up here
    yield started
    started.driver.teardown(started.for_teardown())
    if started.state() != started.baseline:
        started.driver.teardown(started.for_teardown(second=True))
        assert started.state() == started.baseline
