"""Who may start work on a host, and when."""

import pytest
from ansible_collections.day0.network.plugins.module_utils._core.findings import FindingError
from ansible_collections.day0.network.plugins.module_utils._host import provider
from ansible_collections.day0.network.plugins.module_utils._providers.kea.provider import Kea


@pytest.fixture
def session(tmp_path, monkeypatch):
    monkeypatch.setattr(provider, "LOCK", str(tmp_path / "lock"))
    monkeypatch.setattr(provider, "LOCK_SECONDS", 0)
    monkeypatch.setattr(provider.os, "geteuid", lambda: 0)
    return Kea({"cluster": "okd.example.com", "state": "present", "force": False}).session


def test_a_run_gives_up_on_a_busy_host_and_gets_in_once_it_is_free(session):
    with session(), pytest.raises(FindingError, match="another run is still changing this host"), session():
        pass
    with session():
        pass


def test_only_root_gets_in(session, monkeypatch):
    with session():
        pass
    monkeypatch.setattr(provider.os, "geteuid", lambda: 1000)
    with pytest.raises(FindingError, match="this needs root"), session():
        pass
