"""The VMs and containers of the Proxmox double: NICs, pending changes and cloud-init."""

import re
from ipaddress import ip_address, ip_interface

from .proxmox_firewall import digest_of, invalid
from .server import Failure

MODELS = ("virtio", "e1000", "vmxnet3")
GENERATED_MAC = "BC:24:11:42:7E:3F"
DRIVE = {"ide2": "local-lvm:vm-100-cloudinit,media=cdrom"}
ADDRESS_KEYS = {"ip", "gw", "ip6", "gw6"}
LINK_KEYS = {"bridge", "firewall", "tag", "mtu", "rate", "link_down", "trunks"}
NIC_KEYS = {"qemu": {*MODELS, *LINK_KEYS, "queues"}, "lxc": {*LINK_KEYS, *ADDRESS_KEYS, "name", "hwaddr", "type"}}


def parts_of(line):
    return dict(part.partition("=")[::2] for part in line.split(",") if part)


def mac_in(parts):
    return next((parts[key] for key in ("hwaddr", *MODELS) if key in parts), None)


def _check_addresses(key, parts):
    """Reject an IP address without a prefix length, and a gateway without a fixed IP address of its family."""
    for name, router, version, words in (("ip", "gw", 4, ("dhcp",)), ("ip6", "gw6", 6, ("dhcp", "auto"))):
        address = parts.get(name)
        is_fixed = address not in (None, "manual", *words)
        try:
            fits = not is_fixed or ("/" in address and ip_interface(address).version == version)
            fits = fits and (router not in parts or (is_fixed and ip_address(parts[router]).version == version))
        except ValueError:
            fits = False
        if not fits:
            raise invalid(key, "invalid format")


class GuestCalls:
    routes = {
        "GET /cluster/resources": "_resources",
        r"GET /nodes/(\w+)/(qemu|lxc)": "_guests_on",
        r"(GET|PUT) /nodes/(\w+)/(qemu|lxc)/(\d+)/config": "_config",
    }

    def __init__(self):
        self.vms, self.without_statistics = {}, set()
        self.stale_status = {}  # by id: what the cluster's list still says, for up to ten seconds

    def add_vm(self, vmid, name, status="stopped", node="pve1", **config):
        self._add(vmid, "qemu", status, node, {"name": name, **config})

    def add_container(self, vmid, name, status="stopped", node="pve1", **config):
        self._add(vmid, "lxc", status, node, {"hostname": name, **config})

    def _add(self, vmid, kind, status, node, config):
        self.add_host(node)
        self.vms[vmid] = {"type": kind, "status": status, "node": node, "config": config}
        self.vms[vmid] |= {"pending": {}, "replugged": False}  # a pending None is a removal

    def boot(self, vmid):
        """Start a guest through Proxmox. Only now does dnsmasq learn its mappings, and cloud-init its settings."""
        vm = self.vms[vmid]
        vm.update(config=_edited(vm), pending={}, status="running")
        self.add_task(vm["node"], "vzstart" if vm["type"] == "lxc" else "qmstart", str(vmid), "root@pam", "OK")
        nics = {key: parts_of(line) for key, line in vm["config"].items() if re.fullmatch(r"net\d+", key)}
        for parts in nics.values():
            vnet = self.running["vnet"].get(parts["bridge"], {"vlanaware": 1})
            assert vnet.get("vlanaware") or not parts.keys() & {"tag", "trunks"}, "no VLAN is allowed on this vnet"
            self.write_ethers(parts["bridge"], mac_in(parts))
        if "cloudinit" not in str(vm["config"].values()):
            return
        lines = {mac_in(parts): vm["config"].get(key.replace("net", "ipconfig")) for key, parts in nics.items()}
        given = {key: vm["config"].get(key, "").split() for key in ("nameserver", "searchdomain")}
        given["nics"] = {mac.lower(): parts_of(line) for mac, line in lines.items() if line}
        vm["cloud_init"] = given | {"instance": digest_of(given)}

    def stop(self, vmid):
        self.vms[vmid]["status"] = "stopped"

    def _visible(self):
        return [(vmid, vm) for vmid, vm in self.vms.items() if self._has(f"/vms/{vmid}", "VM.Audit")]

    def _guests_on(self, request, node, kind):
        here = ((vmid, vm) for vmid, vm in self._visible() if (vm["node"], vm["type"]) == (node, kind))
        return [{"vmid": vmid, **_statistics(vm)} for vmid, vm in here]

    def _resources(self, request):
        resources = []
        for vmid, vm in self._visible():
            resource = {"type": vm["type"], "vmid": vmid, "node": vm["node"], "status": "unknown"}
            if vm["node"] not in self.without_statistics and self.add_host(vm["node"]).online:
                resource |= _statistics(vm)
            if vmid in self.stale_status:
                resource["status"] = self.stale_status[vmid]
            resources.append(resource)
        return resources

    def _config(self, request, method, node, kind, vmid):
        vm, values = self.vms.get(int(vmid)), dict(request.values)
        if not vm or (vm["node"], vm["type"]) != (node, kind):
            folder = "lxc" if kind == "lxc" else "qemu-server"
            raise Failure(500, f"Configuration file 'nodes/{node}/{folder}/{vmid}.conf' does not exist")
        digest = digest_of([vm["config"], vm["pending"]])
        if method == "GET":
            return {**(vm["config"] if values.get("current") == "1" else _edited(vm)), "digest": digest}
        if vm["config"].get("lock"):
            raise Failure(500, f"VM is locked ({vm['config']['lock']})")
        if values.pop("digest", digest) != digest:
            raise Failure(500, "checksum mismatch (file change by other user?)")
        gone = list(filter(None, values.pop("delete", "").split(",")))
        lines = {key: self._checked_line(vm, key, line) for key, line in values.items()}
        if vm["status"] == "stopped":
            vm["config"], vm["pending"] = _edited(vm), {}
        for key in gone:
            vm["config"].pop(key, None)
        for key, line in lines.items():
            if key.startswith("net"):
                self._set_nic(int(vmid), key, line)
            else:
                vm["config"][key] = line
        return None

    def _checked_line(self, vm, key, line):
        if re.fullmatch(r"net\d+", key):
            return self._checked_nic(vm, key, parts_of(line))
        if re.fullmatch(r"ipconfig\d+", key) and vm["type"] == "qemu" and set(parts_of(line)) <= ADDRESS_KEYS:
            _check_addresses(key, parts_of(line))
        elif key not in ("nameserver", "searchdomain"):
            raise invalid(key, "property is not defined in schema")
        return line

    def _checked_nic(self, vm, key, parts):
        first = "name" if vm["type"] == "lxc" else next((model for model in MODELS if model in parts), None)
        known = NIC_KEYS[vm["type"]] | ({"host-tunnel"} if self.version >= 9 else set())
        if first not in parts or not set(parts) <= known:
            raise invalid(key, "invalid format")
        _check_addresses(key, parts)
        old = parts_of(vm["config"].get(key, "")) if vm["type"] == "lxc" else {}
        for bridge in filter(None, (old.get("bridge"), parts["bridge"])):
            self.need(f"/sdn/zones/{self.zone_of(bridge) or 'localnetwork'}/{bridge}", "SDN.Use")
        mac_key = "hwaddr" if vm["type"] == "lxc" else first
        parts[mac_key] = parts.get(mac_key) or GENERATED_MAC
        return ",".join(f"{name}={parts[name]}" for name in sorted(parts, key=lambda name: (name != first, name)))

    def _set_nic(self, vmid, key, line):
        vm = self.vms[vmid]
        old, new = parts_of(vm["config"].get(key, "")), parts_of(line)
        replugs = any(old.get(part) != new.get(part) for part in (*MODELS, "hwaddr", "queues", "mtu"))
        if vm["status"] == "running" and replugs and "network" not in vm["config"].get("hotplug", "network"):
            vm["pending"][key] = line
            return
        vm["pending"].pop(key, None)
        vm["config"][key] = line
        vm["replugged"] |= vm["status"] == "running" and replugs
        moves = (old.get("bridge"), mac_in(old)) != (new["bridge"], mac_in(new))
        if moves or (self.release < (8, 3) and vm["status"] == "stopped"):
            self.allocate(new["bridge"], mac_in(new), vmid, _statistics(vm)["name"])


def _edited(vm):
    """Return a guest's configuration with its pending changes."""
    return {key: value for key, value in (vm["config"] | vm["pending"]).items() if value is not None}


def _statistics(vm):
    config = vm["config"]
    template = {"template": 1} if config.get("template") else {}
    return {"name": config.get("name") or config["hostname"], "status": vm["status"], **template}
