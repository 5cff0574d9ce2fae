"""Shortens the probes' timeouts, so that a test does not wait as long as a real site needs."""

import pytest
from ansible_collections.day0.network.plugins.module_utils._probes.arguments import DEFAULT_TIMEOUTS, ProbeTimeouts
from ansible_collections.day0.network.plugins.plugin_utils._verify import expectations

# They leave room for a busy machine. They suit a load balancer that checks its backends a few times a second.
SHORT_TIMEOUTS = ProbeTimeouts(
    connect=1.5,
    dns=1.5,
    http=3,
    packet=0.5,
    neighbour=1,
    vrrp=1.2,
    dhcp_retry=0.4,
    dhcp_offer=1.5,
    dhcp_pool_offer=4,
    backend=3,
    health_check=2,
    pool_change=5,
    pool_total=15,
)


@pytest.fixture
def short_timeouts(monkeypatch):
    """Give the driver's runs short timeouts. Return them, so that a test can change one."""
    timeouts = ProbeTimeouts(**SHORT_TIMEOUTS)
    monkeypatch.setattr(expectations, "TIMEOUTS", timeouts)
    return timeouts


@pytest.fixture
def default_timeouts(short_timeouts):
    """Give one test the real timeouts again."""
    short_timeouts.update(DEFAULT_TIMEOUTS)
