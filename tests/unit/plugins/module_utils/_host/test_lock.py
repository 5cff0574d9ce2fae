"""Who may start work on a host, and when."""

import pytest
from ansible_collections.day0.network.plugins.module_utils._core.checks import on_host
from ansible_collections.day0.network.plugins.module_utils._core.findings import FindingError
from ansible_collections.day0.network.plugins.module_utils._host import commands, lock


@pytest.fixture
def session(tmp_path, monkeypatch):
    monkeypatch.setattr(lock, "LOCK", str(tmp_path / "lock"))
    monkeypatch.setattr(lock, "LOCK_SECONDS", 0)
    monkeypatch.setattr(lock.os, "geteuid", lambda: 0)
    return lambda: lock.host_lock("services", "dhcp")


def test_run_gives_up_on_a_busy_host_and_gets_in_once_it_is_free(session):
    with session(), pytest.raises(FindingError) as raised, session():
        pass
    assert raised.value.finding == on_host.BUSY.about("services", section="dhcp")
    with session():
        pass


def test_only_root_gets_in(session, monkeypatch):
    monkeypatch.setattr(lock.os, "geteuid", lambda: 1000)
    with pytest.raises(FindingError) as raised, session():
        pass
    assert raised.value.finding == on_host.NOT_ROOT.about("services", section="dhcp")


def test_failed_command_is_reported_under_the_inventory_name():
    with pytest.raises(FindingError) as raised, lock.errors_as_findings("services", "dhcp"):
        commands.run("sh", "-c", "echo no way >&2; exit 1")
    finding = raised.value.finding
    assert (finding.code, finding.subjects, finding.fields["error"]) == ("platform.command", ("services",), "no way")
