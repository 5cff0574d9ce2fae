"""NSX's error codes, and waiting for it to realise a write."""

from types import SimpleNamespace

import pytest
from ansible_collections.day0.network.plugins.module_utils._core.checks import nsx
from ansible_collections.day0.network.plugins.module_utils._core.findings import FindingError, TransientError
from ansible_collections.day0.network.plugins.module_utils._providers.nsx import client
from ansible_collections.day0.network.plugins.module_utils._providers.nsx.firewall import NsxFirewallProvider


@pytest.fixture
def clock(monkeypatch):
    """Return a clock that only sleeping advances."""
    clock = SimpleNamespace(seconds=0)

    def sleep(seconds):
        clock.seconds += seconds

    monkeypatch.setattr("time.monotonic", lambda: clock.seconds)
    monkeypatch.setattr("time.sleep", sleep)
    return clock


def wait_through(*statuses):
    """Wait for an object that has these statuses in turn, and keeps the last. Return the provider's findings."""
    remaining = list(statuses)
    provider = NsxFirewallProvider({"cluster": "okd.example.com", "state": "present", "force": False})
    provider.status = lambda path: remaining.pop(0) if len(remaining) > 1 else remaining[0]
    provider.await_realisation(["/infra/policy"])
    return provider.findings


@pytest.mark.parametrize(
    ("status", "check", "seconds"),
    [
        ("ERROR", nsx.NOT_REALISED, 0),
        ("DOWN", nsx.HOSTS_DOWN, 0),
        ("DISABLED", nsx.SERVICE_DISABLED, 0),
        ("SANDBOXED_REALIZATION_PENDING", nsx.GLOBAL_MANAGER_CONFLICT, 0),
        ("UNKNOWN", nsx.NOT_REALISED, client.UNKNOWN_STATUS_SECONDS),
        ("UNINITIALIZED", nsx.NOT_REALISED, client.UNKNOWN_STATUS_SECONDS),
        ("IN_PROGRESS", nsx.NOT_REALISED, client.REALISE_SECONDS),
    ],
)
def test_lasting_status_is_an_error_after_a_wait_that_suits_it(clock, status, check, seconds):
    with pytest.raises(FindingError) as raised:
        wait_through(status)
    assert raised.value.finding == check.about("/infra/policy", section="security_groups", status=status)
    assert seconds <= clock.seconds <= seconds + client.POLL_SECONDS


@pytest.mark.parametrize(
    ("status", "code", "kind"),
    [
        (412, 604, TransientError),
        (400, 500087, TransientError),
        (404, 500090, TransientError),
        (400, 255, FindingError),
    ],
)
def test_stale_revision_is_transient_whatever_its_http_status(status, code, kind):
    login = {
        "url": "https://nsx.example.com",
        "username": "a",
        "password": "b",
        "validate_certs": True,
        "ca_path": None,
    }
    provider = NsxFirewallProvider({"cluster": "okd.example.com", "state": "present", "force": False, **login})
    assert type(provider.api.refused("PUT", "/infra", status, f'{{ "error_code" : {code} }}')) is kind


def test_transient_statuses_are_waited_for(clock):
    assert wait_through("UNINITIALIZED", "UNKNOWN", "IN_PROGRESS", "SUCCESS") == []
    assert clock.seconds == 3 * client.POLL_SECONDS


def test_degraded_object_is_a_warning(clock):
    assert [finding.check for finding in wait_through("IN_PROGRESS", "DEGRAGED")] == [nsx.PARTLY_REALISED]
