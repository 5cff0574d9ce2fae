"""Daemons that start slowly, or not at all. Kea has two units, and systemd calls each started before it listens."""

from contextlib import contextmanager

import pytest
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
    """By a drop-in that sorts after ours."""
    with host.administered({f"/run/systemd/system/{unit}.service.d/site.conf": "\n".join(["[Service]", *lines, ""])}):
        host.sh("systemctl daemon-reload")
        yield
    host.sh("systemctl daemon-reload")


def run_by(script):
    return "ExecStart=", f"ExecStart=/bin/sh -c '{script}'"


def rolled_back(services, driver, description):
    """The run's one fault."""
    (fault,) = driver.attempt("provision", description).faults
    assert "; the old files are back; " in fault
    assert services.sh("find /etc -name '*day0*'") == ""
    return fault


def test_one_that_is_slow_to_listen_is_waited_for(services, driver, plug):
    """As one with many leases to load, or on a busy host."""
    with overridden(services, FOUR, *run_by("sleep 12; exec /usr/sbin/kea-dhcp4 -c /etc/kea/day0/kea-dhcp4.conf")):
        driver.provision(cluster(dhcp=KEA))
        assert plug(mac="52:54:00:00:00:10").lease()["ip"] == "10.0.0.10"


def test_one_that_never_listens_is_named_with_its_port(services, driver, monkeypatch):
    monkeypatch.setattr(daemon, "START_SECONDS", 1)
    with overridden(services, FOUR, *run_by("exec sleep 600")):
        fault = rolled_back(services, driver, cluster(dhcp=KEA))
    assert f"{FOUR} did not come up with the new files: it runs, but has not opened udp/67 in 1 s;" in fault


def test_of_two_units_the_one_that_ended_is_named_and_quoted(services, driver):
    with overridden(services, SIX, *run_by("echo probe failed, going on; echo fatal: no lease database; exit 1")):
        fault = rolled_back(services, driver, dual_stack(cluster(dhcp=KEA)))
    assert f"{SIX} did not come up with the new files: it ended (fatal: no lease database)" in fault
    assert FOUR not in fault


def test_where_the_daemon_says_nothing_systemd_is_quoted_and_not_an_earlier_attempt(services, driver):
    with overridden(services, FOUR, *run_by("echo fatal: long since mended; exit 1")):
        assert "long since mended" in rolled_back(services, driver, cluster(dhcp=KEA))
    with overridden(services, FOUR, "User=gone"):
        fault = rolled_back(services, driver, cluster(dhcp=KEA))
    assert "status=217/USER" in fault or "user credentials" in fault  # the journal does not always have both lines
    assert "long since mended" not in fault
