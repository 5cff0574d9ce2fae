import os
from pathlib import Path

import pytest
from hypothesis import settings

from lab import hosts, sandbox
from lab.openstack import servers
from support.driver import Driver

settings.register_profile("seeded", derandomize=True, database=None, deadline=None, max_examples=150)
settings.load_profile("seeded")


def pytest_collection_modifyitems(items):
    def is_wanted(item):
        return all(mark.kwargs["where"](**item.callspec.params) for mark in item.iter_markers("only"))

    items[:] = filter(is_wanted, items)


@pytest.fixture(scope="session")
def reference():
    folder = os.environ.get("DAY0_REFERENCE")
    if not folder:
        pytest.skip("DAY0_REFERENCE does not name the folder with samples/ and data/")
    return Path(folder)


@pytest.fixture(scope="session")
def lab():
    if not sandbox.inside():
        (pytest.fail if os.environ.get("CI") else pytest.skip)("this needs the lab: run it through tests/lab/run")


@pytest.fixture(scope="session")
def openstack_cloud(lab):
    os.environ["no_proxy"] = "127.0.0.1"  # or its SDK looks for a proxy before each request
    servers.start()


@pytest.fixture
def boot(lab):
    """Yield a function that starts fresh hosts by name, for one test."""
    yield lambda *names: hosts.start(names)
    hosts.stop_all()


@pytest.fixture
def plug(lab):
    """Yield a function that plugs bare machines into the hosts' network, for one test."""
    plugged = []

    def add(*addresses, mac=""):
        plugged.append(hosts.plug(f"bare{len(plugged)}", *addresses, mac=mac))
        return plugged[-1]

    yield add
    for machine in plugged:
        machine.remove()


@pytest.fixture
def driver(tmp_path):
    return Driver(tmp_path, groups={"balancers": ["services", "services2"]})
