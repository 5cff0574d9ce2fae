"""The test driver does not let a host that never booted pass for one where nothing differs."""

import pytest

from support.clusters import cluster
from support.driver import hosts_not_booted

only_the_masters = hosts_not_booted("master*")


def test_job_for_a_host_that_is_neither_booted_nor_named_fails_the_test(driver):
    with pytest.raises(AssertionError, match="worker0 has a job and is not booted"):
        driver.provision(cluster(cni="antrea", sysctls="host"))


def test_named_hosts_report_no_change(driver):
    run = driver.provision(cluster(workers=0, cni="antrea", sysctls="host"))
    assert (run.changes, {host for _, host, _ in run.jobs}) == ([], {"master0", "master1", "master2"})
