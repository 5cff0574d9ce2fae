"""Judges a recorded rehearsal, with the API's pool changed."""

import pytest
from ansible_collections.day0.network.plugins.module_utils._core import wire
from ansible_collections.day0.network.plugins.module_utils._core.checks import (
    verify_endpoints,
)

from support.paths import assert_ready
from support.recordings import Recording


@pytest.fixture
def recording():
    return Recording("rehearsal")


@pytest.fixture
def pool(recording):
    return next(pool for pool in recording.measurements("simulate")["pools"] if pool["port"] == 6443)


@pytest.mark.parametrize(
    ("changed", "check"),
    [
        ({"wrong_backends": ["worker0:443"]}, verify_endpoints.POOL_WRONG_BACKEND),
        ({"ends_tls": True}, verify_endpoints.POOL_ENDS_TLS),
        ({"has_unknown_backend": True}, verify_endpoints.POOL_UNKNOWN_BACKEND),
        ({"state": wire.OPEN}, verify_endpoints.POOL_SOMETIMES_ANSWERS),
        ({"state": wire.OPEN, "reached": []}, verify_endpoints.POOL_NEVER_ANSWERS),
        ({"reached": ["master0"], "unused": ["master1"]}, verify_endpoints.POOL_SKIPS_NODES),
    ],
)
def test_pool_that_misroutes_requests_breaks_the_api(recording, pool, changed, check):
    pool.update(changed)
    run = recording.judge()
    assert run.one(status="fail") == run.one(check, subjects="tcp/6443")
    assert run.first_broken == {"api"}


@pytest.mark.parametrize(
    ("health_checks", "check"),
    [
        ({}, verify_endpoints.POOL_LACKS_NODES),
        ({"6444": 3}, verify_endpoints.POOL_WRONG_PORT),
        ({"10250": 3}, verify_endpoints.POOL_CHECKS_OTHER_PORT),
    ],
)
def test_unreached_member_is_judged_by_its_health_checks(recording, pool, health_checks, check):
    pool["reached"].remove("master1")
    pool["logs"]["master1"]["health_checks"] = health_checks
    recording.judge().one(check, nodes=["master1"])


def test_unreached_member_with_health_checks_is_in_the_pool(recording, pool):
    pool["reached"].remove("master1")
    assert_ready(recording.judge())


def test_health_check_that_the_real_server_would_fail_is_named(recording, pool):
    pool["reached"].remove("master1")
    pool["logs"]["master1"]["problems"] = {"6443": {"kind": "unknown_path", "path": "/status"}}
    recording.judge().one(verify_endpoints.POOL_SENDS_BAD_REQUESTS["unknown_path"], path="/status")


@pytest.mark.parametrize(("covered", "status"), [([], "fail"), (["master1"], "warn")])
def test_missing_health_check_only_warns_if_retries_cover_it(recording, pool, covered, status):
    pool["logs"]["master1"]["health_checks"] = {}
    pool["covered_by_retries"] = covered
    recording.judge().one("load_balancer.pool", status=status, nodes=["master1"])
