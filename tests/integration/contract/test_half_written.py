"""Every API refuses a run's second write, and all that follow."""

from contextlib import closing

import pytest

from integration.contract.topics import Topic, topic
from support.driver import Driver
from support.failing_proxy import Proxy

pytestmark = topic(Topic.API_FAILURES)


@pytest.fixture
def proxy(bench):
    with closing(Proxy(bench.upstream)) as found:
        yield found


def named(outcome):
    return {(change["action"], change["kind"], change["name"]) for change in outcome.changes}


def test_report_lists_exactly_the_changes_that_were_written(bench, proxy):
    driver = Driver(bench.folder, bench.driver.credentials, hurried=True)
    description = bench.behind(proxy, bench.description())
    planned = named(driver.provision(description, check=True))

    proxy.choose = lambda call: 403 if call.writes and sum(earlier.writes for earlier in proxy.calls) > 1 else None
    failed = driver.attempt("provision", description)
    assert bool(failed.errors) == (failed.writes > 1)  # one bulk request may be all that it takes
    assert bench.state() != bench.baseline
    assert failed.changes

    proxy.choose = lambda call: None
    left = named(driver.provision(description, check=True))
    assert planned - left == planned & named(failed)
