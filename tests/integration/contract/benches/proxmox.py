"""Benches for the Proxmox providers, on our test double and on fakepve."""

import copy

import pytest

from doubles import proxmox
from doubles.proxmox_guests import DRIVE
from support.proxmox import Api, DirectApi, Fake
from support.proxmox_packets import Packets

from ..topics import ESSENTIALS, USUAL, Topic
from .base import ApiBench, undone_after

FIREWALL = "/cluster/firewall"
LOGIN = {"proxmox": {"user": "day0@pve", "password": proxmox.PASSWORD}}
NAMES = {"bootstrap": 9, "master0": 10, "master1": 11, "master2": 12, "worker0": 20, "worker1": 21}


def on_second_vms(description):
    """Point each node at the second cluster's VM, whose name starts with `b-`."""
    for node in description["nodes"]:
        node["vm"] = "b-" + node["name"]
    return description


class ProxmoxBench(ApiBench):
    version, api_section, client = 9, "platform", "proxmoxer"
    marks = pytest.mark.proxmox
    credentials = {"proxmox": proxmox.TOKEN}
    more_config = {}

    def start(self):
        self.server = proxmox.Proxmox(self.version).start() if self.version else Fake()
        for prefix, offset in (("", 0), ("b-", 100)):
            for name, number in NAMES.items():
                nic = f"virtio=52:54:00:00:0{offset // 100}:{number:02},bridge=vmbr0,mtu=1400"
                self.server.add_vm(100 + offset + number, prefix + name, net0=nic, **self.more_config)
        self.api = DirectApi(self.server) if self.version else Api(self.server.platform)

    def stop(self):
        self.server.close()

    def description(self, *, second=False, **options):
        description = super().description(second=second, **options) | {"platform": self.server.platform}
        return on_second_vms(description) if second else description

    def state(self):
        return self.api.snapshot()

    def shape(self):
        """Return the state without the order of rules, which are matched by content."""

        def plain(entry):
            return str({key: value for key, value in entry.items() if key != "pos"})

        return {
            path: sorted(map(plain, found)) if isinstance(found, list) and path[0] == "/" else found
            for path, found in self.state().items()
        }

    @undone_after
    def macs_put_back(self):
        yield
        self.driver.teardown(self.for_teardown())
        self.set_nic("worker1", "virtio=52:54:00:00:00:21,bridge=vmbr0,mtu=1400")

    @undone_after
    def in_use(self):
        """Give a node a storage NIC from the web form, and filter another VM with an unmanaged group and ipset."""
        node, other = self.api.vm_paths()["master0"], self.api.vm_paths()["b-bootstrap"]
        self.api("PUT", f"{node}/config", net1="virtio=52:54:00:00:09:01,bridge=vmbr9,firewall=1")
        self.api("PUT", f"{FIREWALL}/options", enable=1, policy_in="ACCEPT")  # so the hosts can serve DHCP
        packets = Packets(self.api)
        self.api("POST", f"{FIREWALL}/ipset", name="site")
        self.api("POST", f"{FIREWALL}/ipset/site", cidr="192.0.2.0/24")
        self.api("POST", f"{FIREWALL}/groups", group="site")
        self.api("POST", f"{FIREWALL}/groups/site", type="in", action="ACCEPT", source="+site", enable=1)
        self.api("POST", f"{other}/firewall/rules", type="group", action="site", enable=1)

        def read(path):
            return [{key: value for key, value in entry.items() if key != "digest"} for entry in self.api("GET", path)]

        with self.neighbour() as still_works:
            yield lambda: {
                "the neighbour": still_works(),
                "the second NIC": sorted(self.api("GET", f"{node}/config")["net1"].split(",")),
                "storage traffic": packets.enters("master0", "172.16.0.9", 6800, nic="net1"),
                "a macvlan pod": packets.leaves("master0", "10.0.0.77", mac="02:00:00:00:00:77"),
                **{
                    path: read(path)
                    for path in (f"{FIREWALL}/ipset/site", f"{FIREWALL}/groups/site", f"{other}/firewall/rules")
                },
            }
        for path in (f"{other}/firewall/rules/0", f"{FIREWALL}/groups/site/0", f"{FIREWALL}/groups/site"):
            self.api("DELETE", path)
        self.api("DELETE", f"{FIREWALL}/ipset/site", force=1)
        self.api("PUT", f"{node}/config", delete="net1")
        self.api("PUT", f"{FIREWALL}/options", delete="enable,policy_in")

    def example_settings(self):
        options = {key: self.server.platform[key] for key in ("port", "ca_path")}
        return {"proxmox_address": "127.0.0.1", "proxmox_token": proxmox.SECRET}, options

    def nic(self, name):
        return self.api("GET", self.api.vm_paths()[name] + "/config")["net0"]

    def set_nic(self, name, line):
        self.api("PUT", self.api.vm_paths()[name] + "/config", net0=line)


class Firewall(ProxmoxBench):
    in_every_run = (*USUAL, Topic.NO_GAP)
    module, section, settings, has_bulk_writes = "proxmox_firewall", "security_groups", "proxmox", False

    def works(self, *, second=False):
        worker, master = ("b-worker0", "10.0.0.110") if second else ("worker0", "10.0.0.10")
        return self.api.allows(worker, master, 10250) and not self.api.allows(worker, "10.0.0.99", 10250)

    def has_extra(self):
        return self.api.allows("worker0", "10.0.0.21", 10250) or self.api.accepted("worker1") is not None

    def drift(self):
        self.api("PUT", self.api.vm_paths()["worker0"] + "/firewall/rules/0", enable=0)

    @undone_after
    def neighbour(self):
        path = self.api.vm_paths()["worker0"] + "/firewall"
        self.api("PUT", f"{path}/options", policy_in="ACCEPT")
        for port in (81, 82):
            self.api("POST", f"{path}/rules", type="in", action="ACCEPT", proto="tcp", dport=port, enable=1)
        yield lambda: [rule["dport"] for rule in self.api("GET", f"{path}/rules") if "dport" in rule] == ["82", "81"]
        self.api("PUT", f"{path}/options", delete="policy_in")
        for _ in range(2):
            self.api("DELETE", f"{path}/rules/0")

    @undone_after
    def conflicting_object(self):
        name = next(change["name"] for change in self.driver.provision(self.description(), check=True).changes)
        self.api("POST", "/cluster/firewall/ipset", name=name)
        yield name
        self.api("DELETE", f"/cluster/firewall/ipset/{name}")


class Nics(ProxmoxBench):
    module, section, settings, has_bulk_writes = "proxmox_nics", "dhcp", "external", False
    stores_roles = knows_addresses = False

    def description(self, **options):
        description = super().description(**options)
        return description | {"platform": description["platform"] | {"bridge": "vmbr1", "vlan": 7}}

    def _moved(self, name):
        return {"bridge=vmbr1", "tag=7", "mtu=1400"} <= set(self.nic(name).split(","))

    def works(self, *, second=False):
        return self._moved("b-master0" if second else "master0")

    def has_extra(self):
        return self._moved("worker1")

    def drift(self):
        self.set_nic("master0", self.nic("master0").replace("tag=7", "tag=8"))

    @undone_after
    def _changed(self, name, line):
        before = self.nic(name)
        self.set_nic(name, line)
        yield
        self.set_nic(name, before)

    @undone_after
    def neighbour(self):
        with self._changed("b-worker1", "virtio=52:54:00:00:09:09,bridge=vmbr1"):
            yield lambda: self.nic("b-worker1") == "virtio=52:54:00:00:09:09,bridge=vmbr1"

    @undone_after
    def conflicting_object(self):
        with (
            self._changed("worker1", "virtio=52:54:00:00:09:09,bridge=vmbr0"),
            self._changed("b-worker1", "virtio=52:54:00:00:00:21,bridge=vmbr0"),
        ):
            yield "b-worker1"

    def equal_unmanaged_object(self):
        return self._changed("worker1", "virtio=52:54:00:00:00:21,bridge=vmbr1,mtu=1400,tag=7")


class Sdn(ProxmoxBench):
    in_every_run = ESSENTIALS
    module, section, settings, has_bulk_writes = "proxmox_sdn", "dhcp", "proxmox", False
    stores_roles = False
    resumes = False  # on 9, each run after a kill begins by freeing the lock

    def state(self):
        server = self.server
        sdn = {"edited": server.edited, "running": server.running, "lock": server.sdn_lock}
        return super().state() | copy.deepcopy(sdn) | {"mappings": sorted(map(str, server.mappings))}

    def _vnet(self, name):
        return self.nic(name).split(",")[1].removeprefix("bridge=")

    def _leases(self, name):
        mac, bridge = self.nic(name).split(",")[0].partition("=")[2], self._vnet(name)
        return [entry["ip"] for entry in self.server.mappings if (entry["mac"], entry["vnet"]) == (mac, bridge)]

    def works(self, *, second=False):
        name, address = ("b-master0", "10.0.0.110") if second else ("master0", "10.0.0.10")
        return self._leases(name) == [address] and self._vnet(name) in self.server.running["vnet"]

    def has_extra(self):
        return "10.0.0.21" in [entry["ip"] for entry in self.server.mappings]

    def drift(self):
        line = self.nic("master0")
        self.set_nic("master0", "virtio,bridge=vmbr0")
        self.set_nic("master0", line)

    @undone_after
    def _zone(self, *, applied):
        self.api("POST", "/cluster/sdn/zones", zone="office", type="simple")
        if applied:
            self.api("PUT", "/cluster/sdn")
        yield "zone office"
        self.api("DELETE", "/cluster/sdn/zones/office")
        self.api("PUT", "/cluster/sdn")

    @undone_after
    def neighbour(self):
        with self._zone(applied=True):
            yield lambda: "office" in self.server.running["zone"]

    def conflicting_object(self):
        return self._zone(applied=False)


class CloudInit(ProxmoxBench):
    in_every_run = USUAL
    module, section, settings, has_bulk_writes = "proxmox_cloud_init", "dhcp", "cloud_init", False
    stores_roles, left_out = False, (Topic.UPGRADE_FROM_FIRST_RELEASE,)  # that release had no such provider
    more_config = {**DRIVE, "ipconfig0": "ip=dhcp", "searchdomain": "a.test b.test"}

    def _config(self, name):
        return self.api("GET", self.api.vm_paths()[name] + "/config")

    def _has(self, name, address):
        config = self._config(name)
        return (config["ipconfig0"], config.get("nameserver")) == (f"ip={address}/24,gw=10.0.0.1", "10.0.0.2")

    def works(self, *, second=False):
        return self._has("b-master0", "10.0.0.110") if second else self._has("master0", "10.0.0.10")

    def has_extra(self):
        return self._has("worker1", "10.0.0.21")

    def drift(self):
        self.api("PUT", self.api.vm_paths()["master0"] + "/config", ipconfig0="ip=10.0.0.99/24")

    @undone_after
    def _given(self, name, address):
        path = self.api.vm_paths()[name] + "/config"
        self.api("PUT", path, ipconfig0=f"ip={address}/24,gw=10.0.0.1", nameserver="10.0.0.2")
        yield name
        self.api("PUT", path, ipconfig0="ip=dhcp", delete="nameserver")

    @undone_after
    def neighbour(self):
        with self._given("b-worker1", "10.0.0.99"):
            yield lambda: self._has("b-worker1", "10.0.0.99")

    def conflicting_object(self):
        return self._given("b-worker1", "10.0.0.21")

    def equal_unmanaged_object(self):
        return self._given("worker1", "10.0.0.21")


def on(bench, version):
    """Return a bench for one version of our double. Version None is fakepve, whose SDN responses are canned."""
    overrides = {
        "version": version,
        "variant": f"-{version or 'fakepve'}",
        "credentials": bench.credentials if version else LOGIN,
        "meets_faults": version is not None,
        "in_every_run": bench.in_every_run if version == 9 else (Topic.FIRST_RUN,),
    }
    return type(bench.__name__, (bench,), overrides)


# Only SDN differs between the versions, in the providers and in our double. fakepve keeps no cloud-init settings.
PROXMOX = [
    *(on(bench, version) for bench in (Firewall, Nics) for version in (9, None)),
    on(Sdn, 8),
    on(Sdn, 9),
    on(CloudInit, 9),
]
