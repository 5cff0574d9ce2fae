"""Which existing ufw rules would defeat ours."""

import pytest
from ansible_collections.day0.network.plugins.module_utils._core.findings import FindingError
from ansible_collections.day0.network.plugins.module_utils._host import ufw

OURS = "in on eth0 to any port 443 proto tcp"


@pytest.mark.parametrize("rule", [OURS, "443", "80,443/tcp", "400:500/tcp"])
def test_denial_of_our_port_is_refused(monkeypatch, rule):
    monkeypatch.setattr(ufw, "actions_by_rule", lambda: {rule: "deny"})
    with pytest.raises(FindingError) as raised:
        ufw.require_not_denied([OURS])
    assert raised.value.finding.fields == {"action": "deny", "rule": rule}


@pytest.mark.parametrize(
    "actions",
    [
        {"443/udp": "deny"},
        {"80/tcp": "deny"},
        {"in on eth1 to any port 443": "deny"},
        {"from 192.0.2.9 to any port 443": "deny"},
        {"from 10.0.0.0/24 to any port 443": "allow", "443": "deny"},
    ],
)
def test_denial_that_does_not_decide_our_traffic_is_accepted(monkeypatch, actions):
    monkeypatch.setattr(ufw, "actions_by_rule", lambda: actions)
    assert ufw.require_not_denied([OURS]) is None
