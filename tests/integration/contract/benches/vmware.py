"""Benches for vSphere, on the vCenter simulator, and for NSX, on our test double."""

import json
import re

from doubles import nsx
from lab import vcenter

from ..topics import ESSENTIALS, USUAL, Topic
from .base import ApiBench, undone_after
from .proxmox import NAMES, on_second_vms

EXTRA_MAC = "52:54:00:00:00:21"  # of worker1
UNMANAGED_MAC = "52:54:00:00:00:77"
KARGS = "guestinfo.afterburn.initrd.network-kargs"


class VCenterBench(ApiBench):
    credentials = {"vsphere": vcenter.CREDENTIALS, "nsx": nsx.CREDENTIALS}

    def start(self):
        self.vcenter = vcenter.VCenter()
        for prefix, hundreds in (("", 0), ("b-", 1)):
            for name, number in NAMES.items():
                self.vcenter.add_vm(prefix + name, f"52:54:00:00:0{hundreds}:{number:02}")
                self.vcenter.set(prefix + name, "disk.EnableUUID", "TRUE")  # it stays after a teardown

    def stop(self):
        self.vcenter.stop()

    def description(self, *, second=False, **options):
        description = super().description(second=second, **options) | {"platform": self.vcenter.platform}
        return on_second_vms(description) if second else description


class Vms(VCenterBench):
    module, section, settings, has_bulk_writes = "vsphere_vms", "dhcp", "static", False
    api_section, stores_roles = "platform", False
    in_every_run = (*USUAL, Topic.INTERRUPTION)

    def example_settings(self):
        login = {f"vcenter_{key}": value for key, value in vcenter.CREDENTIALS.items()}
        return {"vcenter_address": "127.0.0.1", **login}, {"port": self.vcenter.port, "validate_certs": False}

    @undone_after
    def macs_put_back(self):
        yield
        self.vcenter.set_mac("worker1", EXTRA_MAC)

    def state(self):
        return {prefix + name: self.vcenter.settings(prefix + name) for prefix in ("", "b-") for name in NAMES}

    def _address(self, name):
        return self.vcenter.settings(name).get(KARGS, "").removeprefix("ip=").partition(":")[0]

    def works(self, *, second=False):
        return self._address("b-master0") == "10.0.0.110" if second else self._address("master0") == "10.0.0.10"

    def has_extra(self):
        return self._address("worker1") == "10.0.0.21"

    def drift(self):
        self.vcenter.set("master0", KARGS, "ip=dhcp")

    @undone_after
    def _by_hand(self, name, key, value):
        self.vcenter.set(name, key, value)
        yield value
        self.vcenter.set(name, key, "")

    @undone_after
    def neighbour(self):
        with self._by_hand("master0", "guestinfo.ignition.config.data", "e30="):
            yield lambda: self.vcenter.settings("master0")["guestinfo.ignition.config.data"] == "e30="

    def conflicting_object(self):
        return self._by_hand("worker1", KARGS, "ip=dhcp")

    def equal_unmanaged_object(self):
        line = "ip=10.0.0.21::10.0.0.1:255.255.255.0:worker1.okd.example.com:52-54-00-00-00-21:none nameserver=10.0.0.2"
        return self._by_hand("worker1", KARGS, line)


class NsxBench(ApiBench):
    client = "Rest"

    def start(self):
        super().start()
        self.nsx = nsx.Nsx().start()
        self.settings = {"provider": "nsx", **self.nsx.connection}
        if self.section == "dhcp":
            self.settings["segment"] = "cluster"

    def stop(self):
        self.nsx.close()
        super().stop()

    def state(self):
        return json.loads(json.dumps(self.nsx.objects))

    def shape(self):
        return json.loads(re.sub(r'"_revision": \d+', '"_revision": 0', json.dumps(self.state())))

    def example_settings(self):
        return {"nsx_url": self.nsx.url, "nsx_password": nsx.CREDENTIALS["password"]}, {"ca_path": self.nsx.ca_path}

    @undone_after
    def by_hand(self, path, **entry):
        self.nsx.objects[path] = {"id": path.rpartition("/")[2], "_revision": 0, **entry}
        yield path.rpartition("/")[2]
        del self.nsx.objects[path]


class NsxFirewall(NsxBench, VCenterBench):
    module, section = "nsx_firewall", "security_groups"
    in_every_run = USUAL

    def _allows(self, name, source):
        """Return True if a source reaches the kubelet of worker0, in the first or the second cluster."""
        vm_id = self.vcenter.find(f"/DC0/vm/{name}").config.instanceUuid
        accepted = self.nsx.accepted(vm_id, "10.0.0.120" if name.startswith("b-") else "10.0.0.20")
        return accepted is None or any(
            rule in accepted for rule in ((source, "tcp", "10250"), (source, "tcp", "10250-10259"))
        )

    def works(self, *, second=False):
        worker, master = ("b-worker0", "10.0.0.110") if second else ("worker0", "10.0.0.10")
        return self._allows(worker, master) and not self._allows(worker, "10.0.0.99")

    def has_extra(self):
        return self._allows("worker0", "10.0.0.21")

    def drift(self):
        self.nsx.under(nsx.POLICIES)[0]["rules"].pop()

    @undone_after
    def neighbour(self):
        with self.by_hand(f"{nsx.GROUPS}/unmanaged", expression=[]):
            yield lambda: f"{nsx.GROUPS}/unmanaged" in self.nsx.objects

    def conflicting_object(self):
        return self.by_hand(self.driver.provision(self.description(), check=True).changes[0]["name"])


class NsxDhcp(NsxBench):
    in_every_run = ESSENTIALS
    module, section, has_bulk_writes = "nsx_reservations", "dhcp", False
    credentials = {"nsx": nsx.CREDENTIALS}

    def _leases(self):
        return {entry["mac_address"]: entry["ip_address"] for entry in self.nsx.under(nsx.BINDINGS)}

    def works(self, *, second=False):
        mac, address = ("52:54:00:00:01:10", "10.0.0.110") if second else ("52:54:00:00:00:10", "10.0.0.10")
        return self._leases().get(mac) == address

    def has_extra(self):
        return EXTRA_MAC in self._leases()

    def drift(self):
        self.nsx.under(nsx.BINDINGS)[0]["ip_address"] = "10.0.0.99"

    def _binding(self, mac, address):
        return self.by_hand(f"{nsx.BINDINGS}/unmanaged", mac_address=mac, ip_address=address)

    @undone_after
    def neighbour(self):
        with self._binding(UNMANAGED_MAC, "10.0.0.77"):
            yield lambda: UNMANAGED_MAC in self._leases()

    def conflicting_object(self):
        return self._binding(UNMANAGED_MAC, "10.0.0.21")

    def equal_unmanaged_object(self):
        return self._binding(EXTRA_MAC, "10.0.0.21")
