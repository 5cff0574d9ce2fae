"""Which answers count as lost after a write."""

from ansible_collections.day0.network.plugins.module_utils._dns import lookup, watch
from ansible_collections.day0.network.plugins.module_utils._dns.rrsets import Key


def test_a_name_is_lost_if_it_resolved_before_and_no_address_of_the_server_answers_now(monkeypatch):
    served = {("first", "gone"): "a", ("first", "moved"): "b", ("first", "lease"): "node"}

    def resolve(server, name, record_type):
        return lookup.Answer((served[server, name],) if (server, name) in served else (), lookup.EMPTY)

    monkeypatch.setattr(watch, "resolve", resolve)
    answers = watch.AnswerWatch(lambda: ["first", "second"], may_change=lambda value: value == "node")
    answers.add(Key(name, "A") for name in ("gone", "moved", "lease", "never"))
    served = {("second", "moved"): "b"}
    assert answers.wait_for_answers(timeout=0) == [Key("gone", "A")]
