"""Daemons that start slowly, or not at all. Kea has two units, and systemd calls each started before it listens."""

from contextlib import contextmanager

import pytest
from ansible_collections.day0.network.plugins.module_utils._core.checks import on_host
from ansible_collections.day0.network.plugins.module_utils._host import daemon

from lab import hosts
from support.clusters import cluster, dual_stack

pytestmark = pytest.mark.daemons

KEA = {"provider": "kea", "host": "services"}
FOUR, SIX = "kea-dhcp4-server", "kea-dhcp6-server"


@pytest.fixture(scope="module")
def booted(lab):
    (host,) = hosts.start(["services"])
    host.install(FOUR, SIX)
    host.sh(f"systemctl disable --now {FOUR} {SIX}")
    yield host
    hosts.stop_all()


@pytest.fixture
def services(booted, driver):
    yield booted
    driver.teardown(cluster(dhcp=KEA))


@contextmanager
def overridden(host, unit, *lines):
    """Override a unit's settings, with a drop-in that sorts after ours."""
    with host.administered({f"/run/systemd/system/{unit}.service.d/site.conf": "\n".join(["[Service]", *lines, ""])}):
        host.sh("systemctl daemon-reload")
        yield
    host.sh("systemctl daemon-reload")


def run_by(script):
    return "ExecStart=", f"ExecStart=/bin/sh -c '{script}'"


def rolled_back(services, driver, description):
    """Return the message that says why a run failed, which must have restored the old files."""
    run = driver.attempt("provision", description)
    assert run.codes() == {"dhcp.start", "dhcp.rolled_back"}
    assert run.one(on_host.ROLLED_BACK)
    assert services.sh("find /etc -name '*day0*'") == ""
    return run.one("dhcp.start")["message"]


def test_daemon_that_is_slow_to_listen_is_waited_for(services, driver, plug):
    """A daemon is slow when it has many leases to load, or the host is busy."""
    with overridden(services, FOUR, *run_by("sleep 3; exec /usr/sbin/kea-dhcp4 -c /etc/kea/day0/kea-dhcp4.conf")):
        driver.provision(cluster(dhcp=KEA))
        assert plug(mac="52:54:00:00:00:10").lease()["ip"] == "10.0.0.10"


def test_daemon_that_never_listens_is_named_with_its_port(services, driver, monkeypatch):
    monkeypatch.setattr(daemon, "START_SECONDS", 1)
    with overridden(services, FOUR, *run_by("exec sleep 600")):
        message = rolled_back(services, driver, cluster(dhcp=KEA))
    assert f"{FOUR} did not come up with the new files: it runs, but has not opened udp/67 in 1 s" in message


def test_only_the_unit_that_ended_is_named_and_quoted(services, driver):
    with overridden(services, SIX, *run_by("echo probe failed, going on; echo fatal: no lease database; exit 1")):
        message = rolled_back(services, driver, dual_stack(cluster(dhcp=KEA)))
    assert f"{SIX} did not come up with the new files: it ended (log: fatal: no lease database)" in message
    assert FOUR not in message


def test_systemd_is_quoted_if_the_daemon_logs_nothing_in_this_attempt(services, driver):
    with overridden(services, FOUR, *run_by("echo fatal: earlier attempt; exit 1")):
        assert "earlier attempt" in rolled_back(services, driver, cluster(dhcp=KEA))
    with overridden(services, FOUR, "User=gone"):
        message = rolled_back(services, driver, cluster(dhcp=KEA))
    assert "status=217/USER" in message or "user credentials" in message  # the journal does not always have both lines
    assert "earlier attempt" not in message
