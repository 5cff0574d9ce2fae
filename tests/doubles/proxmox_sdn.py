"""The SDN calls of the Proxmox double: an edited and a running configuration, the lock of version 9, and IPAM."""

import copy
import re
import uuid
from ipaddress import ip_address, ip_network

from .proxmox_firewall import digest_of, invalid
from .server import Failure

KINDS = ("zone", "vnet", "subnet", "controller")


class SdnCalls:
    routes = {
        "PUT /cluster/sdn": "_apply",
        "(POST|DELETE) /cluster/sdn/lock": "_sdn_lock",
        "GET /cluster/sdn/fabrics/all": "_fabrics",
        "GET /cluster/sdn/(prefix-lists|route-maps/entries)": "_routing_policy",
        "GET /cluster/sdn/ipams/pve/status": "_ipam",
        "POST /cluster/sdn/rollback": "_rollback",
        r"(\w+) /cluster/sdn/vnets/(\w+)/ips": "_mapping",
        r"(\w+) /cluster/sdn/(?:vnets/(\w+)/)?(zone|vnet|subnet|controller)s(?:/([^/]+))?": "_objects",
    }

    def __init__(self):
        self.edited, self.running = ({kind: {} for kind in KINDS} for _ in range(2))
        self.sdn_lock, self.mappings, self.applies = None, [], 0
        self.routing_policy = {"prefix-lists": [], "route-maps/entries": []}  # as `pending=1` shows them
        self.mac_cache, self.ethers = {}, {}  # by MAC: what IPAM would hand out, and what dnsmasq does

    def zone_of(self, vnet):
        return self.edited["vnet"].get(vnet, {}).get("zone")

    def _require_token(self, values):
        if values.pop("lock-token", None) != self.sdn_lock and self.sdn_lock:
            raise Failure(500, "invalid lock token provided!")

    def _only_on_9(self):
        if self.version < 9:
            raise Failure(501, "not implemented")

    def _sdn_lock(self, request, method):
        self._only_on_9()
        if not request.values.get("force"):
            self._require_token(dict(request.values))
        if method == "POST" and self.edited != self.running and not request.values.get("allow-pending"):
            raise Failure(500, "could not acquire lock for SDN config: configuration has pending changes")
        self.sdn_lock = str(uuid.uuid4()) if method == "POST" else None
        return self.sdn_lock

    def _fabrics(self, request):
        self._only_on_9()
        return {"fabrics": [], "nodes": []}

    def _routing_policy(self, request, kind):
        """Answer as the web interface expects it. The server's own source was not available."""
        if self.release < (9, 1, 11):
            raise Failure(501, "not implemented")
        return self.routing_policy[kind]

    def _apply(self, request):
        self._require_token(dict(request.values))
        for entries in self.routing_policy.values():
            for entry in entries:
                entry.pop("state", None)
                entry |= entry.pop("pending", {})
        self.running, self.applies = copy.deepcopy(self.edited), self.applies + 1
        self.sdn_lock = None if request.values.get("release-lock") else self.sdn_lock
        self.reload_hosts()
        return self.add_task("pve1", "reloadnetworkall", "", "day0@pve", "OK")

    def _rollback(self, request):
        self._only_on_9()
        self._require_token(dict(request.values))
        self.edited = copy.deepcopy(self.running)
        self.sdn_lock = None if request.values.get("release-lock") else self.sdn_lock

    def _objects(self, request, method, vnet, kind, name):
        edited, values = self.edited[kind], dict(request.values)
        if name and name not in edited:
            raise Failure(500, f"sdn '{name}' does not exist")
        if method == "GET":
            shown = [entry for entry in self._shown(kind, values) if vnet in (None, entry.get("vnet"))]
            return next(entry for entry in shown if entry[kind] == name) if name else shown
        self._require_token(values)
        if method == "DELETE":
            children = [*self.edited["vnet"].values(), *self.edited["subnet"].values(), *self.mappings]
            inside = [child for child in children if child is not edited[name] and vnet in (None, child.get("vnet"))]
            if any(child.get(kind) == edited[name].get("cidr", name) for child in inside):
                raise Failure(500, f"delete sdn {kind} object failed: not empty")
            del edited[name]
        elif method == "PUT":
            gone = values.pop("delete", "").split(",")
            edited[name] = {key: value for key, value in (edited[name] | _typed(values)).items() if key not in gone}
        else:
            self._create(kind, vnet, _typed(values))
        return None

    def _create(self, kind, vnet, values):
        name = values.pop(kind)
        if kind == "subnet":
            (network, mask), zone = name.split("/"), self.zone_of(vnet)
            values |= {"cidr": name, "network": network, "mask": mask, "vnet": vnet, "zone": zone}
            name = values["id"] = f"{zone}-{network}-{mask}"
        elif not re.fullmatch("[a-zA-Z][a-zA-Z0-9]{1,7}", name):
            raise invalid(kind, "invalid id")
        if name in self.edited[kind] or ("dhcp" in values and values["type"] != "simple"):
            raise Failure(500, "already defined, or unexpected property 'dhcp'")
        self.edited[kind][name] = {"type": kind, **values}

    def _shown(self, kind, query):
        """List the objects of one kind as edited, as running, or with their pending changes set apart."""
        edited, running = self.edited[kind], self.running[kind]
        if not query.get("pending"):
            source = running if query.get("running") else edited
            return [{kind: name, **entry, "digest": digest_of(source)} for name, entry in source.items()]
        shown = []
        for name in edited | running:
            old, new = running.get(name, {}), edited.get(name)
            entry = {kind: name, **(old or {key: new[key] for key in ("type", "vnet") if key in new}), "digest": None}
            if new is None:
                entry["state"] = "deleted"
            elif new != old:
                changes = {key: new.get(key, "deleted") for key in new | old if new.get(key) != entry.get(key)}
                entry |= {"state": "changed" if old else "new", "pending": changes}
            shown.append(entry)
        return shown

    def _subnet_with(self, vnet, address):
        """Return the fields of a mapping that say which applied subnet holds an IP address."""
        for subnet in self.running["subnet"].values():
            if subnet["vnet"] == vnet and ip_address(address) in ip_network(subnet["cidr"]):
                return {"zone": subnet["zone"], "vnet": vnet, "subnet": subnet["cidr"], "ip": address}
        raise Failure(500, f"can't find any subnet for ip {address}")

    def _ipam(self, request):
        routed = (subnet for subnet in self.running["subnet"].values() if "gateway" in subnet)
        return [*self.mappings, *({**self._subnet_with(s["vnet"], s["gateway"]), "gateway": 1} for s in routed)]

    def _mapping(self, request, method, vnet):
        values = request.values
        entry = {**self._subnet_with(vnet, values["ip"]), "mac": values["mac"]}
        key = "mac" if method == "PUT" else "ip"
        found = [mapping for mapping in self.mappings if (mapping[key], mapping["vnet"]) == (entry[key], vnet)]
        if bool(found) == (method == "POST"):
            raise Failure(500, f"IP '{entry['ip']}' already exists, or does not exist")
        self.mappings = [mapping for mapping in self.mappings if mapping not in found]
        if method == "DELETE":
            self.mac_cache.pop(entry["mac"], None)
        else:
            self._map(entry | ({"vmid": self._vmid(values["vmid"])} if "vmid" in values else {}))

    def _map(self, entry):
        self.mappings.append(entry)
        self.mac_cache.setdefault(entry["mac"], {})[ip_address(entry["ip"]).version] = entry["ip"]

    def write_ethers(self, vnet, mac):
        """Hand a MAC's mappings to dnsmasq, as Proxmox does when a guest starts."""
        if vnet in self.running["vnet"]:
            self.ethers[mac] = list(self.mac_cache.get(mac, {}).values())

    def _vmid(self, vmid):
        return int(vmid) if self.version >= 9 else str(vmid)

    def allocate(self, vnet, mac, vmid, hostname):
        """Give a NIC that joins a vnet the next IP address of the range, even if its MAC has a mapping."""
        for subnet in (subnet for subnet in self.running["subnet"].values() if subnet["vnet"] == vnet):
            address = ip_address(subnet["dhcp-range"][0]["start-address"])
            while str(address) in [mapping["ip"] for mapping in self.mappings if mapping["vnet"] == vnet]:
                address += 1
            owner = {"mac": mac, "hostname": hostname, "vmid": self._vmid(vmid)}
            self._map(self._subnet_with(vnet, str(address)) | owner)


def _typed(values):
    """Return form values as Proxmox stores them: numbers as numbers, and each DHCP range as an object."""
    typed = {key: int(value) if str(value).isdigit() else value for key, value in values.items()}
    spans = values.get("dhcp-range")
    if spans:
        spans = spans if isinstance(spans, list) else [spans]
        typed["dhcp-range"] = [dict(part.split("=") for part in span.split(",")) for span in spans]
    return typed
