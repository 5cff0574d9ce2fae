"""The rules for records that hosts, routers and the providers of zones share."""

import pytest
from ansible_collections.day0.network.plugins.module_utils._core.checks import dns
from ansible_collections.day0.network.plugins.module_utils._dns import lookup, policy, upstream
from ansible_collections.day0.network.plugins.module_utils._dns.policy import UPSTREAM, ExistingRecord
from ansible_collections.day0.network.plugins.module_utils._dns.rrsets import Key, is_under

from support.idle_provider import IdleProvider

KEY = Key("www.example.org", "A")


@pytest.mark.parametrize(
    ("existing", "optional", "checks"),
    [
        pytest.param(ExistingRecord({"10.0.0.9"}, "a.conf"), False, [], id="equal"),
        pytest.param(ExistingRecord({"10.0.0.8"}, "a.conf"), False, [dns.RECORD_CONFLICT], id="local"),
        pytest.param(ExistingRecord({"10.0.0.8"}, UPSTREAM), False, [dns.HIDES_UPSTREAM_RECORDS], id="upstream"),
        pytest.param(ExistingRecord({"10.0.0.8"}, "a.conf"), True, [dns.OPTIONAL_RECORD_KEPT], id="optional"),
    ],
)
def test_an_existing_record_is_left_alone_and_reported_if_it_differs(existing, optional, checks):
    provider = IdleProvider()
    records = [{"name": KEY.name, "type": "A", "value": "10.0.0.9", "optional": optional}]
    assert policy.keys_left_to_others(provider, records, {KEY: existing}, lambda key: None) == {KEY}
    assert provider.checks == checks


@pytest.mark.parametrize("force", [False, True])
@pytest.mark.parametrize(
    ("served", "checks"),
    [
        pytest.param(Key("lab.example.org", "SOA"), [dns.HIDES_UPSTREAM_ZONE], id="a zone"),
        pytest.param(Key("lab.example.org", "MX"), [dns.HIDES_UPSTREAM_RECORDS], id="a record"),
        pytest.param(Key("a.lab.example.org", "A"), [dns.HIDES_UPSTREAM_NAMES], id="a name below"),
        pytest.param(Key("www.example.org", "A"), [], id="a name beside"),
    ],
)
def test_a_new_domain_hides_upstream_names_only_with_force(monkeypatch, served, checks, force):
    def resolve(server, name, record_type):
        values = ("x",) if Key(name, record_type) == served else ()
        return lookup.Answer(values, lookup.EMPTY if is_under(served.name, name) else lookup.NXDOMAIN)

    monkeypatch.setattr(upstream, "resolve", resolve)
    provider = IdleProvider(force=force)
    policy.require_domain_hides_nothing(provider, upstream.Upstream("ns"), "lab.example.org", ["*.lab.example.org"])
    assert provider.checks == ([] if force else checks)
