"""Judges recorded connections to NTP servers, registries and the proxy, with one of them changed."""

import pytest
from ansible_collections.day0.network.plugins.module_utils._core import wire
from ansible_collections.day0.network.plugins.module_utils._core.checks import (
    verify_services,
)
from ansible_collections.day0.network.plugins.module_utils._probes.web import reply_without_response

from support.paths import states
from support.recordings import Recording


@pytest.fixture
def recording():
    return Recording("no_nodes")


@pytest.fixture
def path(recording):
    (measured,) = recording.measurements("network")["paths"]
    return measured


@pytest.mark.parametrize(("offset", "statuses"), [(4.9, []), (5, ["warn"]), (-240, ["warn"]), (241, ["fail"])])
def test_clock_offset_warns_from_five_seconds_and_fails_above_four_minutes(recording, path, offset, statuses):
    path["time_servers"][0]["offset"] = offset
    assert [finding["status"] for finding in recording.judge().find("time.offset")] == statuses


def test_silent_ntp_server_only_warns_if_another_one_works(recording, path):
    silent = path["time_servers"][0] | {"host": "ntp2", "state": wire.SILENT}
    path["time_servers"].append(silent)
    recording.judge().one(verify_services.SPARE_NTP_NO_ANSWER, subjects="ntp2")
    del path["time_servers"][0]
    recording.judge().one(verify_services.NTP_NO_ANSWER.error, subjects="ntp2")


def test_silent_default_ntp_server_leaves_the_time_unchecked(recording, path):
    path["settings"]["ntp"] = []
    path["time_servers"][0]["state"] = wire.SILENT
    run = recording.judge()
    assert (run.errors, states(run, "master0")["time"]) == ([], "not_seen")


@pytest.mark.parametrize(
    ("changed", "check"),
    [
        ({"state": wire.REFUSED}, verify_services.CONNECTIONS["registry"].no_answer.error),
        ({"state": wire.UNTRIED}, verify_services.CONNECTIONS["registry"].untried),
        ({}, verify_services.NO_TLS_ANSWER["registry"]),
        ({"certificate_error": "expired"}, verify_services.REGISTRY_UNTRUSTED_ON_OPENSHIFT),
    ],
)
def test_registry_that_does_not_answer_decides_the_step(recording, path, changed, check):
    path["services"][0].update(reply=reply_without_response(wire.OPEN) | changed, lacks_public_cas=False)
    run = recording.judge()
    assert any(
        line == f"master0 images: {run.one(check)['message']}" for line in run.steps("failed") + run.steps("not_seen")
    )


@pytest.mark.parametrize(
    ("status", "check"),
    [
        (200, verify_services.CONNECTIONS["proxy"].answers),
        (403, verify_services.PROXY_REFUSES),
        (407, verify_services.PROXY_WANTS_PASSWORD),
    ],
)
def test_proxy_is_judged_by_its_status(recording, path, status, check):
    recording.description["proxy"] = {"http": "proxy.example.com:3128"}
    for service in path["services"]:
        service["reply"]["proxy_status"] = status
    assert recording.judge().find(check, subjects="proxy.example.com")
