"""A few of the changes that `make bench ONLY=verdict` tries by the hundred."""

import pytest

from support.driver import hosts_not_booted
from support.oracle import Oracle
from support.trial import trial

pytestmark = pytest.mark.rehearse

# Another machine has the address of these nodes in some tests, so Ansible would try to log in.
other_nodes = hosts_not_booted("bootstrap", "master*", "worker*")


@pytest.fixture(scope="module")
def oracle(built_by_hand):
    made = Oracle(pool_timeout=8)  # the site's load balancer checks a few times a second
    yield made
    made.remove()


@pytest.mark.parametrize("seed", [0, 1, *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(2, 5))])
def test_the_rehearsal_and_the_oracle_agree(site, oracle, driver, seed):
    found = trial(seed, site, oracle, driver)
    assert found.is_right, found
