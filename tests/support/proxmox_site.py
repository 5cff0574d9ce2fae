"""The Proxmox double with the default cluster's VMs, for tests that run the providers against it."""

from contextlib import closing

import pytest
from ansible.module_utils.common.arg_spec import ArgumentSpecValidator
from ansible_collections.day0.network.plugins.module_utils._core.argument_spec import argument_spec
from ansible_collections.day0.network.plugins.module_utils._core.reconcile import reconcile
from ansible_collections.day0.network.plugins.plugin_utils._engine import guard

from doubles import proxmox
from doubles.proxmox_guests import DRIVE
from support.clusters import cluster
from support.proxmox import DirectApi
from support.proxmox_packets import Packets

FIREWALL = "/cluster/firewall"
MASTER = "/nodes/pve1/qemu/110"
WORKER = "/nodes/pve1/qemu/120"
CONTAINER = "/nodes/pve2/lxc/300"
STORAGE_PEER = "172.16.0.9"
NUMBERS = {"master0": 10, "master1": 11, "master2": 12, "worker0": 20}  # a VM's id is 100 more

# Keys of a description.
K3S = {"distribution": "k3s", "version": None, "endpoints": None, "load_balancer": None}
ONLY_NICS = {"dhcp": "external", "security_groups": "none"}
ONLY_SDN = {"dhcp": "proxmox", "security_groups": "none"}
ONLY_CLOUD_INIT = {**K3S, "dhcp": "cloud_init", "security_groups": "none"}
ENABLE_DATACENTER = {
    "security_groups": {"provider": "proxmox", "enable_datacenter": True},
    "networks": {"admin": "127.0.0.1"},
}
VIPS = {"managed_by": "cluster", "api": "10.0.0.5", "ingress": "10.0.0.7"}


class NewSite:
    """One host. Each VM is stopped, and has one NIC."""

    def __init__(self, *release):
        self.pve = proxmox.Proxmox(*release).start()
        self.api = DirectApi(self.pve)
        self.packets = Packets(self.api)
        self.add_guests()

    def add_guests(self):
        for name, number in NUMBERS.items():
            self.pve.add_vm(100 + number, name, net0=f"virtio=BC:24:11:00:00:{number},bridge=vmbr0,queues=4")

    def close(self):
        self.pve.close()

    def description(self, platform=None, **keys):
        """Return the default cluster on this Proxmox, with its firewall and without MACs."""
        description = cluster(platform=self.pve.platform | (platform or {}), **{"security_groups": "proxmox", **keys})
        for node in description["nodes"]:
            del node["mac"]
        return description

    def config(self, vmid):
        return self.pve.vms[vmid]["config"]

    def set_options(self, parent, **values):
        """Set firewall options of the datacenter, a host, a vnet or a guest, which is given by its path."""
        self.api("PUT", f"{parent}/firewall/options", **values)

    def add_rule(self, parent, action="ACCEPT", **values):
        self.api("POST", f"{parent}/firewall/rules", **{"type": "in", "action": action, "enable": 1, **values})

    def add_vnet(self, name, *, applied=True):
        """Add someone else's zone and vnet, both with this name."""
        self.api("POST", "/cluster/sdn/zones", zone=name, type="simple")
        self.api("POST", "/cluster/sdn/vnets", vnet=name, zone=name)
        if applied:
            self.api("PUT", "/cluster/sdn")

    def run_once(self, vmid):
        self.pve.boot(vmid)
        self.pve.stop(vmid)


class ExistingSite(NewSite):
    """Two hosts, and someone's container. Each VM came from the web form, and has a storage NIC and cloud-init."""

    def add_guests(self):
        for name, number in NUMBERS.items():
            self.pve.add_vm(
                100 + number,
                name,
                net0=f"virtio=BC:24:11:00:00:{number},bridge=vmbr0,firewall=1",
                net1=f"virtio=BC:24:11:00:01:{number},bridge=vmbr9,firewall=1",
                ipconfig1=f"ip=172.16.0.{number}/24",
                **DRIVE,
            )
        line = "name=eth0,bridge=vmbr0,firewall=1,hwaddr=BC:24:11:00:03:00,ip=10.0.0.53/24,type=veth"
        self.pve.add_container(300, "pihole", "running", "pve2", net0=line)

    def description(self, platform=None, **keys):
        description = super().description(platform, **keys)
        for node in description["nodes"]:
            node["nic"] = "net0"
        return description


def site_fixture(site_class):
    """Return a fixture that starts a site. It runs version 9, unless `on_releases` gives others."""

    @pytest.fixture
    def site(request, lab, driver, monkeypatch):  # the lab, since a teardown probes the cluster's API address
        monkeypatch.setattr(guard, "TIMEOUT", 0.02)  # no cluster is up here
        driver.credentials = {"proxmox": proxmox.TOKEN}
        driver.pace = driver.pace._replace(hurried=True)
        with closing(site_class(*getattr(request, "param", (9,)))) as started:
            yield started

    return site


def on_releases(*releases, fixture="site"):
    """Return a mark that runs a test on each of these releases of Proxmox, such as `(8,)` or `(8, 1, 3)`."""
    return pytest.mark.parametrize(fixture, releases, indirect=True, ids=lambda release: ".".join(map(str, release)))


def run_provider(provider_class, server, *, check=False, **options):
    """Run one provider as its module would, against the double or a proxy for it, and return its result."""
    given = {"address": "127.0.0.1", "port": server.port, "ca_path": server.ca_path, **proxmox.TOKEN, **options}
    checked = ArgumentSpecValidator(argument_spec(provider_class.options_class)).validate(given)
    assert not checked.error_messages
    return reconcile(provider_class(checked.validated_parameters), check)
