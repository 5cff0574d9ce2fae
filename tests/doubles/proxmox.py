"""A double of Proxmox VE 8 and 9. This file has the login and the privileges, and the files beside it the rest.

tests/integration/providers/test_proxmox_double.py replays recorded calls of the real API against it, and states each
behaviour.
"""

import re

from .proxmox_firewall import FirewallCalls
from .proxmox_guests import GuestCalls
from .proxmox_hosts import Envelope, HostCalls
from .proxmox_sdn import SdnCalls
from .server import Double, Failure

PASSWORD, SECRET = "proxmox-canary-password", "proxmox-canary-secret"
TOKEN = {"user": "day0@pve", "token_id": "full", "token_secret": SECRET}
# The role that docs/proxmox.md gives.
ROLE = ("Sys.Audit", "Sys.Modify", "VM.Audit", "VM.Config.Network", "SDN.Audit", "SDN.Use", "SDN.Allocate")
NEWEST = {8: (8, 4, 1), 9: (9, 1, 1)}
# Any host answers for a guest's firewall. The rest of /nodes is forwarded.
FORWARDED = re.compile(r"/nodes/(\w+)/(?!(?:qemu|lxc)/\d+/firewall)")


class Proxmox(GuestCalls, HostCalls, FirewallCalls, SdnCalls, Double):
    routes = {
        "POST /access/ticket": "_log_in",
        "GET /version": "_version",
        "GET /access/permissions": "_permissions",
        **GuestCalls.routes,
        **HostCalls.routes,
        **FirewallCalls.routes,
        **SdnCalls.routes,
    }

    def __init__(self, version, *minor):
        for base in (GuestCalls, HostCalls, FirewallCalls, SdnCalls, Double):
            base.__init__(self)
        self.version, self.release = version, (version, *minor) if minor else NEWEST[version]
        self.grants = {  # by token, and there by path
            "full": {"/": ROLE},
            "ansible": {"/": ROLE},
            "sep": {},
            "net": {"/vms": ("VM.Audit", "VM.Config.Network")},
        }

    @property
    def platform(self):
        return {"type": "proxmox", "address": "127.0.0.1", "port": self.port, "ca_path": self.ca_path}

    def serve(self, request):
        status, reason, body = super().serve(request._replace(path=request.path.removeprefix("/api2/json")))
        if self.release < (8, 4):
            body.pop("message", None)
        return status, reason, body

    def wrap(self, result):
        return result if isinstance(result, Envelope) else {"data": result}

    def admit(self, request):
        self.caller = self._grants_of_caller(request)
        if self.caller is None and request.path != "/access/ticket":
            raise Failure(401, "Authentication failed!")
        if request.method == "DELETE" and int(request.headers.get("Content-Length", 0)):
            raise Failure(501, "Unexpected content for method 'DELETE'")
        forwarded = FORWARDED.match(request.path)
        if forwarded and not self.add_host(forwarded[1]).online:
            raise Failure(595, "No route to host")
        self._check_privileges(request)

    def _grants_of_caller(self, request):
        """Return the caller's privileges by path, or None if the caller is not logged in."""
        token = re.fullmatch(rf"PVEAPIToken=\S+!(\w+)={SECRET}", request.headers.get("Authorization", ""))
        if token:
            return self.grants.get(token[1])
        return self.grants["full"] if "PVEAuthCookie=ticket" in request.headers.get("Cookie", "") else None

    def _check_privileges(self, request):
        reads = request.method == "GET"
        host = re.match(r"(/nodes/\w+)/firewall", request.path)
        vm = re.search(r"/(?:qemu|lxc)/(\d+)", request.path)
        if request.path.startswith("/cluster/firewall"):
            self.need("/", "Sys.Audit" if reads else "Sys.Modify")
        elif request.path.startswith("/cluster/sdn") and not reads:
            self.need("/sdn", "SDN.Allocate")
        elif host:
            self.need(host[1], "Sys.Audit" if reads else "Sys.Modify")
        elif vm:
            self.need(f"/vms/{vm[1]}", "VM.Audit" if reads else "VM.Config.Network")

    def _has(self, path, privilege):
        return any(
            privilege in granted and f"{path}/".startswith(parent.rstrip("/") + "/")
            for parent, granted in self.caller.items()
        )

    def need(self, path, privilege):
        if not self._has(path, privilege):
            raise Failure(403, f"Permission check failed ({path}, {privilege})")

    def _log_in(self, request):
        if request.values["password"] != PASSWORD:
            raise Failure(401, "authentication failure")
        return {"ticket": "ticket", "CSRFPreventionToken": "token"}

    def _version(self, request):
        return {"version": ".".join(map(str, self.release))}

    def _permissions(self, request):
        return {path: dict.fromkeys(granted, 1) for path, granted in self.caller.items()}
