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
    """fakepve, an independent fake of version 9, with the interface of our own double."""

    def __init__(self, port=0):
        self.pve, self._loop = FakePve("day0@pve", PASSWORD, "127.0.0.1", port), asyncio.new_event_loop()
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
    def __init__(self, platform):
        self.base, self.session = f"https://127.0.0.1:{platform['port']}/api2/json", requests.Session()
        self.session.verify, self.session.trust_env = platform["ca_path"], False
        ticket = self("POST", "/access/ticket", username="day0@pve", password=PASSWORD)
        self.session.headers["Cookie"] = f"PVEAuthCookie={ticket['ticket']}"
        self.session.headers["CSRFPreventionToken"] = ticket["CSRFPreventionToken"]

    def __call__(self, method, path, **values):
        response = self.session.request(
            method, self.base + path, **{"params" if method in ("GET", "DELETE") else "data": values}
        )
        assert response.ok, response.reason + response.text
        return response.json()["data"]

    def vm_paths(self):
        return {
            vm["name"]: f"/nodes/{vm['node']}/{vm['type']}/{vm['vmid']}"
            for vm in self("GET", "/cluster/resources", type="vm")
        }

    def snapshot(self):
        """Every firewall object and NIC, by path."""

        def plain(entry):
            return {key: sorted(v.split(",")) if key[:3] == "net" else v for key, v in entry.items() if key != "digest"}

        vms = self.vm_paths().values()
        paths = [f"{top}/firewall/{part}" for top in ("/cluster", *vms) for part in ("options", "rules", "ipset")]
        paths, found = [*paths, "/cluster/firewall/groups", *(f"{vm}/config" for vm in vms)], {}
        for path in paths:
            data = self("GET", path)
            found[path] = plain(data) if isinstance(data, dict) else [plain(entry) for entry in data]
            if path.endswith(("/ipset", "/groups")):
                paths += [f"{path}/{entry.get('group') or entry['name']}" for entry in data]
        return found

    def accepted(self, name, nic="net0"):
        """What this NIC lets in, as (source range, protocol, ports); None if nothing filters it."""
        vm = self.vm_paths()[name]
        options, line = self("GET", f"{vm}/firewall/options"), self("GET", f"{vm}/config", current=1)[nic]
        if options.get("enable") != 1 or "firewall=1" not in line.split(",") or options.get("policy_in") == "ACCEPT":
            return None
        rules, found = self("GET", f"{vm}/firewall/rules"), []
        for rule in (rule for rule in rules if rule["enable"] and rule.get("iface", nic) == nic):
            if rule["type"] == "group":
                rules += self("GET", f"/cluster/firewall/groups/{rule['action']}")
            elif (rule["type"], rule["action"]) == ("in", "ACCEPT"):
                ipset = re.fullmatch(r"\+(?:dc/)?(.+)", source := rule.get("source", "0.0.0.0/0"))
                sources = (
                    [entry["cidr"] for entry in self("GET", f"/cluster/firewall/ipset/{ipset[1]}")]
                    if ipset
                    else [source]
                )
                found += [(cidr, rule.get("proto"), rule.get("dport")) for cidr in sources]
        return found

    def admits(self, name, source, port):
        def covers(ports):
            return int(ports.split(":")[0]) <= port <= int(ports.split(":")[-1])

        accepted = self.accepted(name)
        return accepted is None or any(
            proto in ("tcp", None) and ip_address(source) in ip_network(cidr) and covers(ports or "0:65535")
            for cidr, proto, ports in accepted
        )


class DirectApi(Api):
    """Calls our own double without TLS and HTTP, which are most of a call's cost."""

    def __init__(self, double):
        self.double = double

    def __call__(self, method, path, **values):
        texts = {key: str(value) for key, value in values.items()}
        status, reason, answer = self.double.serve(
            Request(method, path, texts, None, {"Cookie": "PVEAuthCookie=ticket"})
        )
        assert status == 200, f"{reason} {answer}"
        return json.loads(json.dumps(answer["data"]))
