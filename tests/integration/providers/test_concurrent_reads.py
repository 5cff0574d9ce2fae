"""Where an API has no bulk read, requests overlap, up to a bound."""

import threading
import time
from contextlib import closing

import pytest
from ansible_collections.day0.network.plugins.plugin_utils._engine import guard

from doubles import proxmox
from support import name_servers
from support.clusters import cluster
from support.driver import Driver
from support.failing_proxy import Proxy

pytestmark = [pytest.mark.usefixtures("lab"), pytest.mark.apis]
WORKERS = 27


class Gate:
    """Holds each read until no other has come for a while. `rounds` then has the size of each round of requests."""

    QUIET_SECONDS = 0.15

    def __init__(self):
        self.rounds = []
        self._held = 0
        self._last_arrival = 0
        self._changed = threading.Condition()

    def __call__(self, call):
        with self._changed:
            own_round = len(self.rounds)
            self._held += 1
            self._last_arrival = time.monotonic()
            while len(self.rounds) == own_round:
                if time.monotonic() - self._last_arrival < self.QUIET_SECONDS:
                    self._changed.wait(0.02)
                else:
                    self.rounds.append(self._held)
                    self._held = 0
                    self._changed.notify_all()


def assert_overlapping(gate, bound):
    assert gate.rounds[0] == 1, "a server that fails must get one request, not many"
    assert max(gate.rounds) <= bound
    assert len(gate.rounds) < sum(gate.rounds) / 4, gate.rounds


def test_proxmox_reads_overlap_in_an_idle_run_and_in_a_teardown(tmp_path, monkeypatch):
    monkeypatch.setattr(guard, "TIMEOUT", 0.02)  # no cluster is up here
    driver = Driver(tmp_path, {"proxmox": proxmox.TOKEN}, most_threads=None)
    with closing(proxmox.Proxmox(9).start()) as pve, closing(Proxy(pve.url)) as proxy:
        platform = pve.platform | {"port": proxy.port}
        description = cluster(workers=WORKERS, platform=platform, security_groups="proxmox", dhcp="proxmox")
        for vmid, node in enumerate(description["nodes"], 100):
            pve.add_vm(vmid, node["name"], net0=f"virtio={node['mac']},bridge=vmbr0")
        # The writes need not pass the proxy. They have their own output folder, which records the address.
        (tmp_path / "setup").mkdir()
        Driver(tmp_path / "setup", driver.credentials).provision(description | {"platform": pve.platform})
        proxy.choose = gate = Gate()
        assert driver.provision(description).changes == []
        assert_overlapping(gate, 24)

        proxy.choose = gate = Gate()
        assert driver.teardown(description, check=True, force=True).changes
        assert_overlapping(gate, 24)


def test_dns_queries_overlap_in_an_idle_run(boot, tmp_path):
    (host,) = boot("services")
    name_servers.run_bind(host)
    driver = Driver(tmp_path, {"rfc2136": name_servers.TSIG}, most_threads=None)
    with closing(Proxy("dns://10.0.0.2")) as proxy:
        description = cluster(workers=WORKERS, dns={"provider": "rfc2136", "address": "127.0.0.1", "port": proxy.port})
        driver.provision(description)
        proxy.choose = gate = Gate()
        assert driver.provision(description).changes == []
        assert_overlapping(gate, 16)
