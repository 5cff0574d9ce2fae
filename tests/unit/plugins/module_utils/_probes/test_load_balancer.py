"""How the pools are read from HAProxy's files."""

from ansible_collections.day0.network.plugins.module_utils._probes.load_balancer import read_pools

CONFIGURATION = """
defaults
  default-server check
frontend api
  bind 10.0.0.2:6443,[::1]:6443  # both families
  default_backend masters
backend masters
  option redispatch
  server a 10.0.0.10:6443
  server b [fd00::11]:6444 no-check
listen other
  bind *:16443
  server c 10.0.0.12
"""


def test_pool_follows_the_frontend_to_its_backend_and_takes_the_defaults():
    (pool,) = read_pools(CONFIGURATION, [6443])
    assert pool["retries_elsewhere"]
    assert pool["backends"] == [
        {"names": ["10.0.0.10"], "port": "6443", "has_health_check": True},
        {"names": ["fd00::11"], "port": "6444", "has_health_check": False},
    ]


def test_host_without_configuration_has_no_pools():
    assert read_pools("", [6443]) == []
