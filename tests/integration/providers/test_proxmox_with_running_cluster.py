"""The Proxmox firewall while the cluster's API is up.

This file sorts after the other Proxmox tests on purpose. Once a host has booted, the lab has a route to the nodes' IP
addresses, and each probe of a missing node waits for a timeout.
"""

import pytest

from support.api_server import serve_api
from support.proxmox_site import ExistingSite, site_fixture

pytestmark = pytest.mark.proxmox

site = site_fixture(ExistingSite)


def test_firewall_starts_to_filter_a_running_cluster_only_with_force(site, driver, boot, monkeypatch):
    site.set_options("/cluster", enable=1)
    site.pve.boot(110)
    description = site.description(security_groups=None)
    assert driver.provision(description, check=True).changes
    monkeypatch.undo()  # the cluster will be up, so give it the usual time to answer
    (host,) = boot("services")
    serve_api(host, "api")
    assert "would start to filter these running VMs" in driver.refused(description)
    driver.provision(description, force=True)
    site.pve.add_vm(121, "worker1", "running", net0="virtio=BC:24:11:00:00:21,bridge=vmbr0")
    assert driver.provision(site.description(security_groups=None, workers=2)).changes
