"""Every API behind a proxy that misbehaves. test_guarantees.py has the kill after each write.

A failure that a provider can see is tested on every provider, since what follows depends on the order of its writes. A
failure that a client handles by itself is tested on one of the providers that share that client.
"""

import json
from typing import NamedTuple

import pytest

from integration.contract.benches.openstack import Ports
from integration.contract.benches.proxmox import Nics
from integration.contract.benches.routers import PfSenseDhcp
from integration.contract.benches.zones import Rfc2136
from integration.contract.topics import Topic, topic
from support import failing_proxy
from support.driver import Driver
from support.failing_proxy import EMPTY, EXPIRED, HUNG, LOST, OncePerKind
from support.playbooks import play

pytestmark = topic(Topic.API_FAILURES)


class SharedClient(NamedTuple):
    tested_on: type
    statuses: tuple  # tested on every provider: one for each way in which the client passes an error on


# By a bench's `client`. A bench that names none meets every failure.
SHARED_CLIENTS = {
    "Rest": SharedClient(PfSenseDhcp, (500, EXPIRED)),  # 500 ends a POST, and an expired login any write
    "proxmoxer": SharedClient(Nics, (500, 503)),  # 500 ends the run, and 503 makes the provider read again
    "dnspython": SharedClient(Rfc2136, (500,)),  # the proxy turns each status into SERVFAIL
    "OpenStack": SharedClient(Ports, (500,)),  # it signs in again by itself
}


def represents_its_client(started, **parameters):
    return not hasattr(started, "client") or issubclass(started, SHARED_CLIENTS[started.client].tested_on)


def can_tell_the_status_apart(started, failure):
    return represents_its_client(started) or failure in SHARED_CLIENTS[started.client].statuses


once_for_each_client = pytest.mark.only(where=represents_its_client)


@pytest.fixture
def proxy(bench):
    found = failing_proxy.Proxy(bench.upstream)
    yield found
    found.close()


@pytest.fixture
def finished(bench):
    """Return the shape that an undisturbed run leaves."""
    if not hasattr(bench, "finished"):
        bench.driver.provision(bench.description())
        bench.finished = bench.shape()
        bench.driver.teardown(bench.description())
    return bench.finished


def attempt(bench, proxy, command="provision", **options):
    """Run through the proxy, and check that each error has a fix and that the report holds no secret."""
    driver = Driver(bench.folder, bench.driver.credentials, **options)
    outcome = driver.attempt(command, bench.behind(proxy, bench.description()))
    assert all(finding["fix"] for finding in outcome.report["findings"] if finding["status"] == "fail")
    assert not [secret for secret in bench.secrets() if secret in json.dumps([outcome.report, outcome.diffs])]
    return outcome


def converges_despite(bench, proxy, finished, failure, fits=lambda call: True):
    """Fail each kind of request once, in a run of its own, and check that the run after those converges."""
    for command, state, expected in (("provision", bench.shape, finished), ("teardown", bench.state, bench.baseline)):
        proxy.choose = OncePerKind(failure, fits)
        outcome = attempt(bench, proxy, command, hurried=True)
        while not proxy.choose.armed:
            proxy.choose.armed = True
            outcome = attempt(bench, proxy, command, hurried=True)
        assert proxy.choose.hit
        assert (outcome.errors, state()) == ([], expected), command


def test_run_converges_when_a_response_is_lost_after_its_write(bench, proxy, finished):
    converges_despite(bench, proxy, finished, LOST, lambda call: call.writes)


@pytest.mark.only(where=can_tell_the_status_apart)
@pytest.mark.parametrize("failure", [429, 500, 503, EXPIRED])
def test_run_converges_when_a_request_is_refused(bench, proxy, finished, failure):
    """Reads are many, and take one path in each client whatever the status. So only 500 goes to each of them."""
    converges_despite(bench, proxy, finished, failure, lambda call: call.writes or failure == 500)


@once_for_each_client
@pytest.mark.parametrize("failure", [429, 503, EXPIRED])
def test_retries_are_bounded(bench, proxy, failure):
    proxy.choose = lambda call: failure
    assert len(attempt(bench, proxy, hurried=True).errors) in (1, 2)
    assert 0 < len(proxy.calls) <= 12
    assert bench.state() == bench.baseline


@once_for_each_client
@pytest.mark.parametrize("writes", [False, True], ids=["read", "write"])
def test_hung_request_times_out(bench, proxy, finished, writes):
    proxy.choose = OncePerKind(HUNG, lambda call: call.writes == writes)
    attempt(bench, proxy, hurried=True, longest_wait=2)
    assert proxy.abandoned == [True]
    assert (attempt(bench, proxy).errors, bench.shape()) == ([], finished)


def test_wrongly_empty_list_does_not_break_the_cluster(bench, proxy, finished):
    bench.driver.provision(bench.description())
    proxy.choose = OncePerKind(EMPTY, lambda call: not call.writes)
    while attempt(bench, proxy, hurried=True) and not proxy.choose.armed:
        assert bench.works(), proxy.choose.hit
        bench.driver.provision(bench.description())
        proxy.choose.armed = True
    assert bench.shape() == finished


def test_every_page_of_a_list_is_read(bench, proxy, finished):
    """The proxy asks OpenStack for pages of two. The NSX double always serves three; the others do not page."""
    proxy.page_size = 2 if bench.needs == "openstack_cloud" else None
    assert (attempt(bench, proxy).errors, bench.shape()) == ([], finished)
    assert attempt(bench, proxy).changes == []
    assert (attempt(bench, proxy, "teardown").errors, bench.state()) == ([], bench.baseline)


def test_untrusted_certificate_is_refused(bench, proxy):
    if proxy.upstream.scheme == "dns":
        pytest.skip("TSIG, not TLS, protects this API")
    proxy.ca_path = None
    assert "is not trusted" in attempt(bench, proxy).errors[0]
    proxy.ca_path = "/missing.pem"
    assert "The CA file /missing.pem is missing" in attempt(bench, proxy).errors[0]
    assert proxy.calls == []


@topic(Topic.ROUTINE)
def test_no_credential_is_shown_by_ansible_at_vvv(bench, proxy, tmp_path):
    proxy.choose = lambda call: 400 if call.writes else None
    (tmp_path / "vault.json").write_text(json.dumps({"day0_credentials": bench.driver.credentials}))
    description = bench.behind(proxy, bench.description())
    played = play("provision", tmp_path, "-vvv", "--diff", "-e@vault.json", description=description, succeeds=False)
    assert any(call.writes for call in proxy.calls)
    shown = played.output + "".join(path.read_text() for path in played.folder.rglob("*.*"))
    assert bench.secrets()
    assert not [secret for secret in bench.secrets() if secret in shown]
