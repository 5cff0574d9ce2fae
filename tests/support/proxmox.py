"""Runs fakepve, and reads a Proxmox's firewall back over its API. Shares no code with the provider."""

import asyncio
import json
import re
import threading
from ipaddress import ip_address, ip_network

import requests
from fakepve import FakePve

from doubles.proxmox import PASSWORD
from doubles.server import Request, certificate


class Fake:
    """Runs fakepve, an independent fake of version 9, with the interface of our own double."""

    def __init__(self, port=0):
        self.pve = FakePve("day0@pve", PASSWORD, "127.0.0.1", port)
        self._loop = asyncio.new_event_loop()
        self.pve.time_scale = 0
        threading.Thread(target=self._loop.run_forever, daemon=True).start()
        asyncio.run_coroutine_threadsafe(self.pve.start(*certificate()), self._loop).result()
        self.platform = {"type": "proxmox", "address": "127.0.0.1", "port": self.pve.port, "ca_path": certificate()[0]}

    def add_vm(self, vmid, name, status="stopped", **config):
        self.pve.add_vm(vmid, name, status=status, config=config)

    def close(self):
        asyncio.run_coroutine_threadsafe(self.pve.stop(), self._loop).result()
        self._loop.call_soon_threadsafe(self._loop.stop)


class Api:
    """An administrator's session. Call it with a method, a path and the parameters, and it returns the `data`."""

    def __init__(self, platform):
        self.base = f"https://127.0.0.1:{platform['port']}/api2/json"
        self.session = requests.Session()
        self.session.verify = platform["ca_path"]
        self.session.trust_env = False
        login = self("POST", "/access/ticket", username="day0@pve", password=PASSWORD)
        self.session.headers["Cookie"] = f"PVEAuthCookie={login['ticket']}"
        self.session.headers["CSRFPreventionToken"] = login["CSRFPreventionToken"]

    def __call__(self, method, path, **values):
        if method in ("GET", "DELETE"):
            response = self.session.request(method, self.base + path, params=values)
        else:
            response = self.session.request(method, self.base + path, data=values)
        assert response.ok, response.reason + response.text
        return response.json()["data"]

    def vm_paths(self):
        """Return the path of each guest, by its name."""
        guests = self("GET", "/cluster/resources", type="vm")
        return {vm["name"]: f"/nodes/{vm['node']}/{vm['type']}/{vm['vmid']}" for vm in guests}

    def snapshot(self):
        """Return every firewall object and guest configuration, by path, in a form that can be compared."""
        guests = self.vm_paths().values()
        paths = ["/cluster/firewall/groups", *(f"{guest}/config" for guest in guests)]
        for parent in ("/cluster", *guests):
            paths += [f"{parent}/firewall/{part}" for part in ("options", "rules", "ipset")]
        found = {}
        for path in paths:  # the list grows as groups and ipsets are found
            data = self("GET", path)
            found[path] = _comparable(data) if isinstance(data, dict) else list(map(_comparable, data))
            if path.endswith(("/ipset", "/groups")):
                paths += [f"{path}/{listed.get('group') or listed['name']}" for listed in data]
        return found

    def accepted(self, name, nic="net0"):
        """Return what a NIC lets in, as (source range, protocol, ports), or None if nothing filters it."""
        guest = self.vm_paths()[name]
        options = self("GET", f"{guest}/firewall/options")
        line = self("GET", f"{guest}/config", current=1)[nic]
        if options.get("enable") != 1 or "firewall=1" not in line.split(",") or options.get("policy_in") == "ACCEPT":
            return None
        rules = self("GET", f"{guest}/firewall/rules")
        found = []
        for rule in rules:  # the list grows as groups are found
            if not rule["enable"] or rule.get("iface", nic) != nic:
                continue
            if rule["type"] == "group":
                rules += self("GET", f"/cluster/firewall/groups/{rule['action']}")
            elif (rule["type"], rule["action"]) == ("in", "ACCEPT"):
                found += [(cidr, rule.get("proto"), rule.get("dport")) for cidr in self._sources(rule)]
        return found

    def _sources(self, rule):
        source = rule.get("source", "0.0.0.0/0")
        ipset = re.fullmatch(r"\+(?:dc/)?(.+)", source)
        if not ipset:
            return [source]
        return [entry["cidr"] for entry in self("GET", f"/cluster/firewall/ipset/{ipset[1]}")]

    def allows(self, name, source, port):
        """Return True if a guest's own rules let a TCP connection in, even if the datacenter's firewall is off."""
        accepted = self.accepted(name)
        if accepted is None:
            return True
        for cidr, protocol, ports in accepted:
            ends = (ports or "0:65535").split(":")
            is_for_port = protocol in ("tcp", None) and int(ends[0]) <= port <= int(ends[-1])
            if is_for_port and ip_address(source) in ip_network(cidr):
                return True
        return False


def _comparable(fields):
    """Return an object without its digest, and with the parts of each NIC's line in order."""
    kept = {key: value for key, value in fields.items() if key != "digest"}
    return kept | {key: sorted(line.split(",")) for key, line in kept.items() if key.startswith("net")}


class DirectApi(Api):
    """Calls our own double without TLS and HTTP, which are most of a call's cost."""

    def __init__(self, double):
        self.double = double

    def __call__(self, method, path, **values):
        texts = {key: str(value) for key, value in values.items()}
        status, reason, body = self.double.serve(Request(method, path, texts, None, {"Cookie": "PVEAuthCookie=ticket"}))
        assert status == 200, f"{reason} {body}"
        return json.loads(json.dumps(body["data"]))
