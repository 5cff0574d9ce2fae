"""The hosts of the Proxmox double: their packages, their staged network changes, and their reloads."""

from dataclasses import dataclass, field

from .server import Failure

FIRST_TASK_TIME = 1_700_000_000


class Envelope(dict):
    """A response that has more than `data`."""


@dataclass
class Host:
    online: bool = True
    has_dnsmasq: bool = True
    staged: str = ""  # what interfaces.new would change
    activated: str = ""  # the staged changes that a reload has put in place
    reload_error: str = ""
    starts_reloads: bool = True
    bridges: set = field(default_factory=set)  # of vnets
    interfaces: list = field(default_factory=lambda: [{"iface": "vmbr0", "type": "bridge", "bridge_ports": "eno1"}])


class HostCalls:
    routes = {
        "GET /nodes": "_hosts",
        r"GET /nodes/(\w+)/network": "_network",
        r"GET /nodes/(\w+)/apt/versions": "_packages",
        r"GET /nodes/(\w+)/sdn/zones/(\w+)/content": "_zone_content",
        r"GET /nodes/(\w+)/tasks": "_tasks",
        r"GET /nodes/\w+/tasks/(.+)/status": "_task",
    }

    def __init__(self):
        self.hosts, self.tasks = {"pve1": Host()}, {}

    def add_host(self, name):
        return self.hosts.setdefault(name, Host())

    def add_task(self, node, kind, subject, user, status):
        upid = f"UPID:{node}:{len(self.tasks):08X}:1:1:{kind}:{subject}:{user}:"
        self.tasks[upid] = {"upid": upid, "node": node, "type": kind, "id": subject, "user": user, "status": status}
        self.tasks[upid]["starttime"] = FIRST_TASK_TIME + len(self.tasks)
        return upid

    def reload_hosts(self):
        """Reload each host's network. Whatever happens here, the task that applied SDN succeeds."""
        needs_dnsmasq = any("dhcp" in zone for zone in self.running["zone"].values())
        for name, host in self.hosts.items():
            if not host.online or not host.starts_reloads:
                continue
            host.activated, host.staged = host.activated + host.staged, ""
            error = host.reload_error
            if needs_dnsmasq and not host.has_dnsmasq:
                error = "cannot reload with missing 'dnsmasq' package"
            if not error:
                host.bridges = set(self.running["vnet"])
            self.add_task(name, "srvreload", "networking", "root@pam", error or "OK")

    def _hosts(self, request):
        return [{"node": name, "status": "online" if host.online else "offline"} for name, host in self.hosts.items()]

    def _network(self, request, node):
        staged = self.hosts[node].staged
        shown = []
        for entry in self.hosts[node].interfaces:
            path = f"/sdn/zones/localnetwork/{entry['iface']}"
            if entry["type"] != "bridge" or self._has(path, "SDN.Audit") or self._has(path, "SDN.Use"):
                shown.append(entry)
        return Envelope(data=shown, changes=staged) if staged else shown

    def _packages(self, request, node):
        self.need(f"/nodes/{node}", "Sys.Audit")
        is_listed = self.hosts[node].has_dnsmasq and self.release >= (8, 1, 4)
        manager = {"Package": "pve-manager", "ManagerVersion": ".".join(map(str, self.release))}
        packages = [manager]
        if is_listed:
            packages.append({"Package": "dnsmasq"})
        return [package | {"CurrentState": "Installed"} for package in packages]

    def _zone_content(self, request, node, zone):
        self.need(f"/sdn/zones/{zone}", "SDN.Audit")
        vnets = [name for name, vnet in self.running["vnet"].items() if vnet["zone"] == zone]
        return [
            {"vnet": name, "status": "available" if name in self.hosts[node].bridges else "error"} for name in vnets
        ]

    def _tasks(self, request, node):
        """List a host's tasks, newest first. Without Sys.Audit, other users' tasks are left out with no error."""
        sees_all, kind = self._has(f"/nodes/{node}", "Sys.Audit"), request.values.get("typefilter")
        here = [task for task in reversed(self.tasks.values()) if task["node"] == node and kind in (None, task["type"])]
        return [task for task in here if sees_all or task["user"] != "root@pam"][: int(request.values.get("limit", 50))]

    def _task(self, request, upid):
        if upid not in self.tasks:
            raise Failure(500, "no such task")
        return {"status": "stopped", "exitstatus": self.tasks[upid]["status"]}
