"""Records that the DNS provider could not write keep the verdict from `ready` until a verification finds them."""

from dataclasses import replace

from ansible_collections.day0.network.plugins.plugin_utils._verify.judge import judge
from ansible_collections.day0.network.plugins.plugin_utils._verify.severity import leaves_unproven
from ansible_collections.day0.network.plugins.plugin_utils._verify.verification import Verification

from support.planning import plan
from support.recordings import Recording

PTR = ("10.0.0.10.in-addr.arpa", "PTR", "master0.okd.example.com")


def judged(recording):
    description = recording.description | {"dns": {"provider": "rfc2136", "address": "10.0.0.2"}}
    model = replace(plan(description).model, refused_records=frozenset([PTR]))
    return judge(Verification(model, recording.hosts, recording.results, recording.rehearses))[1]


def remove_ptr(measured):
    """Empty every reply that has the PTR's value, wherever it was measured."""
    if isinstance(measured, dict) and measured.get("values") == [PTR[2]]:
        measured["values"] = []
    elif isinstance(measured, (dict, list)):
        for inner in measured.values() if isinstance(measured, dict) else measured:
            remove_ptr(inner)


def test_requested_record_is_pending_until_it_is_found():
    recording = Recording("rehearsal")
    assert not any(map(leaves_unproven, judged(recording)))
    remove_ptr(list(recording.results.values()))
    findings = judged(recording)
    assert [(found.code, found.subjects) for found in filter(leaves_unproven, findings)] == [("dns.requested", PTR[:1])]
    assert not [found for found in findings if found.code == "dns.resolver" and found.status == "warn"]
