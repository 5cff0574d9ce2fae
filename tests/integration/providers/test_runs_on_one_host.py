"""Several runs on one host. Kea is the hardest case, since it checks its files in a folder that the runs share."""

import multiprocessing

import pytest

from lab import hosts
from lab.shell import wait_for
from support.clusters import cluster

pytestmark = pytest.mark.daemons

KEA = {"provider": "kea", "host": "services"}
FIRST, SECOND = cluster(dhcp=KEA), cluster(dhcp=KEA, second=True)


@pytest.fixture(scope="module")
def booted(lab):
    yield hosts.start(["services"])[0]
    hosts.stop_all()


@pytest.fixture
def services(booted, driver):
    driver.provision(FIRST)
    yield booted
    for description in (FIRST, SECOND):
        driver.teardown(description)


def test_preview_waits_for_a_change_that_is_under_way(services, driver):
    half_done = "mv /etc/kea/day0 /root/aside; sleep 2; mv /root/aside /etc/kea/day0"
    services.detach("flock", "/run/day0.lock", "sh", "-c", half_done)
    wait_for("the change to start", lambda: services.sh("find /root -name aside"))
    assert driver.provision(FIRST, check=True).changes == []


def test_previews_are_steady_while_another_cluster_comes_and_goes(services, driver):
    forking = multiprocessing.get_context("fork")
    has_gone = forking.Event()

    def come_and_go():
        try:
            for _ in range(2):
                driver.provision(SECOND)
                driver.teardown(SECOND)
        finally:
            has_gone.set()

    def preview():
        return driver.provision(cluster(dhcp=KEA, workers=2), check=True).changes

    def keep_previewing():
        while not has_gone.is_set():
            assert preview() == alone

    alone = preview()
    assert alone
    runs = [forking.Process(target=work) for work in (come_and_go, keep_previewing, keep_previewing)]
    for run in runs:
        run.start()
    for run in runs:
        run.join()
    assert [run.exitcode for run in runs] == [0, 0, 0]


def test_staged_files_of_a_killed_run_are_removed(services, driver):
    services.write("/etc/kea/.day0-stage-killed/etc/kea/kea-dhcp4.conf", "{}")
    driver.teardown(FIRST)
    assert services.sh("find /etc/kea -name '*day0*'") == ""
