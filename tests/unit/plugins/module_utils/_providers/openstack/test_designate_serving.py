"""The wait for Designate's DNS servers, with a server whose answers the test chooses."""

import socket
from types import SimpleNamespace

import pytest
from ansible_collections.day0.network.plugins.module_utils._core.checks import openstack
from ansible_collections.day0.network.plugins.module_utils._core.findings import FindingError
from ansible_collections.day0.network.plugins.module_utils._dns import upstream
from ansible_collections.day0.network.plugins.module_utils._dns.lookup import EMPTY, NXDOMAIN, REFUSED, Answer
from ansible_collections.day0.network.plugins.module_utils._dns.rrsets import Key
from ansible_collections.day0.network.plugins.module_utils._providers.openstack import designate_serving

ZONE = {"id": "1", "name": "example.com."}
API, SOA = Key("api.example.com", "A"), Key("example.com", "SOA")


class Designate:
    """A cloud with one zone, and that zone's DNS server."""

    def __init__(self):
        self.served = {SOA: ("ns.cloud.test",)}
        self.after_new_serial = {}
        self.status = "ACTIVE"
        self.default_answer = Answer((), NXDOMAIN)
        self.updates, self.queries, self.findings = [], [], []

    def request(self, service, method, path, body=None):
        if method == "PATCH":
            self.updates.append(body)
            self.served |= self.after_new_serial
        return {"ttl": 300, "status": self.status}

    def read_all(self, service, path, **query):
        if query.get("type") == "NS":
            return [{"records": ["ns.cloud.test."]}]
        return []  # no recordset is pending

    def resolve(self, server, name, record_type):
        key = Key(name, record_type)
        self.queries.append(key)
        return Answer(self.served[key], EMPTY) if key in self.served else self.default_answer

    def wait_for(self, written):
        provider = SimpleNamespace(report=self.findings.append, waiting_for=lambda what: None)
        designate_serving.DesignateWaiter(provider, self).wait_until_served(ZONE, written)


@pytest.fixture
def designate(monkeypatch):
    double = Designate()
    for module in (designate_serving, upstream):
        monkeypatch.setattr(module, "resolve", double.resolve)
    monkeypatch.setattr(socket, "getaddrinfo", lambda *_, **__: [(0, 0, 0, "", ("127.0.0.1", 53))])
    for timeout in ("SERVE_TIMEOUT", "NEW_SERIAL_AFTER"):
        monkeypatch.setattr(designate_serving, timeout, 0)
    return double


@pytest.mark.parametrize("status", ["ACTIVE", "PENDING"])
def test_served_change_ends_the_wait_whatever_the_status(designate, status):
    designate.status = status
    designate.served[API] = ("10.0.0.5",)
    designate.wait_for({API: ["10.0.0.5"], Key("old.example.com", "A"): []})
    assert (designate.updates, designate.findings) == ([], [])


def test_change_that_shared_a_serial_is_served_after_a_new_one(designate):
    designate.served[API] = ("10.0.0.4",)
    designate.after_new_serial[API] = ("10.0.0.5",)
    designate.wait_for({API: ["10.0.0.5"]})
    assert (designate.updates, designate.findings) == ([{"ttl": 300}], [])


@pytest.mark.parametrize("values", [["10.0.0.5"], []], ids=["changed", "deleted"])
def test_old_value_that_stays_is_an_error(designate, values):
    designate.served[API] = ("10.0.0.4",)
    with pytest.raises(FindingError) as raised:
        designate.wait_for({API: values})
    assert (raised.value.finding.check, raised.value.finding.subjects) == (openstack.RECORDS_NOT_SERVED, (API.name,))


def test_wildcard_that_answers_for_a_deleted_name_is_not_waited_for(designate):
    designate.default_answer = Answer(("10.0.0.5",), EMPTY)
    designate.wait_for({API: []})
    assert (designate.updates, designate.findings) == ([], [])


@pytest.mark.parametrize(
    "answer",
    [Answer((), "silence", answered=False), Answer((), REFUSED), Answer(("ns.elsewhere.test",), EMPTY)],
    ids=["silent", "refuses", "has another zone of that name"],
)
def test_server_that_does_not_answer_for_the_zone_is_reported_as_not_checked(designate, answer):
    designate.served, designate.default_answer = {}, answer
    designate.wait_for({API: ["10.0.0.5"]})
    assert designate.findings == [openstack.SERVING_NOT_CHECKED.about("example.com", server="ns.cloud.test")]
    assert (set(designate.queries), designate.updates) == ({SOA}, [])


def test_pending_zone_is_an_error_if_its_server_is_silent_and_that_server_is_asked_once(designate):
    designate.served, designate.default_answer = {}, Answer((), "silence", answered=False)
    designate.status = "PENDING"
    with pytest.raises(FindingError) as raised:
        designate.wait_for({API: ["10.0.0.5"]})
    assert (raised.value.finding.check, designate.queries) == (openstack.ZONE_STILL_PENDING, [SOA])


def test_server_whose_name_does_not_resolve_is_reported_as_not_checked(designate, monkeypatch):
    def fail(*_, **__):
        raise socket.gaierror

    monkeypatch.setattr(socket, "getaddrinfo", fail)
    designate.wait_for({API: ["10.0.0.5"]})
    assert [finding.status for finding in designate.findings] == ["skipped"]
    assert designate.queries == []
