"""Where a PTR belongs, in the cases that a correctly configured server never shows."""

import pytest
from ansible_collections.day0.network.plugins.module_utils._dns import lookup
from ansible_collections.day0.network.plugins.module_utils._dns.delegations import Pointers, delegation_of
from ansible_collections.day0.network.plugins.module_utils._dns.rrsets import Key

USUAL, TARGET = "10.0.0.10.in-addr.arpa", "10.0/26.0.0.10.in-addr.arpa"


@pytest.mark.parametrize(
    ("aliases", "ours", "place"),
    [
        ({USUAL: TARGET, TARGET: "10.reverse.example.com"}, [], "10.reverse.example.com"),
        ({USUAL: USUAL}, [], USUAL),
        ({USUAL: TARGET}, [Key(USUAL, "CNAME")], USUAL),
        ({}, [Key(TARGET, "PTR")], TARGET),
        ({USUAL: None}, [Key(TARGET, "PTR")], USUAL),
    ],
    ids=["a chain", "a loop", "our own alias", "no server answers", "the alias is gone"],
)
def test_ptr_is_placed_at_the_end_of_its_aliases(monkeypatch, aliases, ours, place):
    monkeypatch.setattr(lookup, "system_resolvers", list)
    records = [{"name": USUAL, "type": kind, "value": "a.example.com", "optional": False} for kind in ("PTR", "TXT")]
    pointers = Pointers(lambda names: {name: aliases[name] for name in names if name in aliases}, [], ours)
    assert [record["name"] for record in pointers.placed(records)] == [place, USUAL]


def test_the_highest_delegation_below_the_zones_top_counts():
    servers = {name: ["ns.example.net."] for name in ("example.com", "b.example.com", "a.b.example.com")}
    assert delegation_of("x.a.b.example.com", "example.com", servers.get).zone == "b.example.com"
    assert delegation_of("b.example.com", "example.com", servers.get).zone == "b.example.com"
    assert delegation_of("x.ab.example.com", "example.com", servers.get) is None
