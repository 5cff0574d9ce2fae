"""A double of Proxmox VE 8 and 9: VMs and privileges here, the firewall and SDN beside.

tests/servers/test_proxmox.py replays recorded calls of the real API against it.
"""

import re

from .proxmox_firewall import FirewallCalls, bad, digest_of
from .proxmox_sdn import SdnCalls
from .server import Double, Failure

PASSWORD, SECRET = "proxmox-canary-password", "proxmox-canary-secret"
TOKEN = {"user": "day0@pve", "token_id": "full", "token_secret": SECRET}
# The role that docs/proxmox.md gives.
ROLE = ("Sys.Audit", "Sys.Modify", "VM.Audit", "VM.Config.Network", "SDN.Audit", "SDN.Use", "SDN.Allocate")
MODELS = ("virtio", "e1000", "vmxnet3")


class Proxmox(FirewallCalls, SdnCalls, Double):
    routes = {
        "POST /access/ticket": "_ticket",
        "GET /version": "_version",
        "GET /access/permissions": "_permissions",
        "GET /cluster/resources": "_resources",
        r"GET /nodes/(\w+)/qemu": "_vms_on",
        r"(GET|PUT) /nodes/(\w+)/qemu/(\d+)/config": "_config",
        **FirewallCalls.routes,
        **SdnCalls.routes,
    }

    def __init__(self, version):
        for base in (FirewallCalls, SdnCalls, Double):
            base.__init__(self)
        self.version, self.vms, self.without_statistics = version, {}, set()
        self.grants = {
            "full": {"/": ROLE},
            "ansible": {"/": ROLE},
            "sep": {},
            "net": {"/vms": ("VM.Audit", "VM.Config.Network")},
        }

    def add_vm(self, vmid, name, status="stopped", node="pve1", **config):
        self.vms[vmid] = {"status": status, "node": node, "config": {"name": name, **config}, "replugged": False}

    @property
    def platform(self):
        return {"type": "proxmox", "address": "127.0.0.1", "port": self.port, "ca_path": self.ca_path}

    def serve(self, request):
        return super().serve(request._replace(path=request.path.removeprefix("/api2/json")))

    def wrap(self, answer):
        return {"data": answer}

    def admit(self, request):
        token = re.fullmatch(rf"PVEAPIToken=\S+!(\w+)={SECRET}", request.headers.get("Authorization", ""))
        has_ticket = "PVEAuthCookie=ticket" in request.headers.get("Cookie", "")
        self.caller = self.grants.get(token[1] if token else "full" if has_ticket else None)
        if self.caller is None and request.path != "/access/ticket":
            raise Failure(401, "Authentication failed!")
        reads = request.method == "GET"
        if request.path.startswith("/cluster/firewall"):
            self.need("/", "Sys.Audit" if reads else "Sys.Modify")
        elif request.path.startswith("/cluster/sdn") and not reads:
            self.need("/sdn", "SDN.Allocate")
        elif vm := re.search(r"/qemu/(\d+)", request.path):
            self.need(f"/vms/{vm[1]}", "VM.Audit" if reads else "VM.Config.Network")

    def _has(self, path, privilege):
        return any(
            privilege in granted and f"{path}/".startswith(top.rstrip("/") + "/")
            for top, granted in self.caller.items()
        )

    def need(self, path, privilege):
        if not self._has(path, privilege):
            raise Failure(403, f"Permission check failed ({path}, {privilege})")

    def _ticket(self, request):
        if request.values["password"] != PASSWORD:
            raise Failure(401, "authentication failure")
        return {"ticket": "ticket", "CSRFPreventionToken": "token"}

    def _version(self, request):
        return {"version": f"{self.version}.0.1"}

    def _permissions(self, request):
        return {path: dict.fromkeys(granted, 1) for path, granted in self.caller.items()}

    def _visible(self):
        return [(vmid, vm) for vmid, vm in self.vms.items() if self._has(f"/vms/{vmid}", "VM.Audit")]

    def _vms_on(self, request, node):
        here = ((vmid, vm) for vmid, vm in self._visible() if vm["node"] == node)
        return [{"vmid": vmid, "name": vm["config"]["name"], "status": vm["status"]} for vmid, vm in here]

    def _resources(self, request):
        return [
            {"type": "qemu", "vmid": vmid, "node": vm["node"], "status": "unknown"}
            | ({} if vm["node"] in self.without_statistics else {"name": vm["config"]["name"], "status": vm["status"]})
            for vmid, vm in self._visible()
        ]

    def _config(self, request, method, node, vmid):
        if int(vmid) not in self.vms:
            raise Failure(500, f"Configuration file 'nodes/{node}/qemu-server/{vmid}.conf' does not exist")
        config, values = self.vms[int(vmid)]["config"], dict(request.values)
        if method == "GET":
            return {**config, "digest": digest_of(config)}
        if values.pop("digest", digest_of(config)) != digest_of(config):
            raise Failure(500, "checksum mismatch (file change by other user?)")
        for key in filter(None, values.pop("delete", "").split(",")):
            del config[key]
        for key, line in values.items():
            self._set_nic(int(vmid), key, dict(part.partition("=")[::2] for part in line.split(",")))
        return None

    def _set_nic(self, vmid, key, parts):
        vm, model = self.vms[vmid], next((model for model in MODELS if model in parts), None)
        if not model:
            raise bad(key, "invalid format")
        self.need(f"/sdn/zones/{self.zone_of(parts['bridge']) or 'localnetwork'}/{parts['bridge']}", "SDN.Use")
        mac, before = parts.pop(model) or "BC:24:11:42:7E:3F", vm["config"].get(key, "")
        vm["config"][key] = ",".join([f"{model}={mac}", *(f"{name}={value}" for name, value in sorted(parts.items()))])
        vm["replugged"] |= vm["status"] == "running" and f"{model}={mac}" not in before
        if f"bridge={parts['bridge']}" not in before or mac not in before:
            self.allocate(parts["bridge"], mac, vmid, vm["config"]["name"])
