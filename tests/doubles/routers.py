"""Doubles of pfSense's REST API package and of OPNsense, after their models' source.

Each keeps what is stored apart from what is in force, and writes the Unbound text that its router would.
"""

import base64
import copy
import re
import uuid

from .server import Double, Failure

KEY, SECRET = "router-canary-key", "router-canary-secret"
MAPPING = {"mac": "", "ipaddr": "", "hostname": "", "domain": "", "gateway": "", "descr": ""}
MAPPING |= {"dnsserver": [], "ntpserver": [], "domainsearchlist": [], "defaultleasetime": 7200, "maxleasetime": 86400}


def _kind(address):
    return "AAAA" if ":" in address else "A"


class Router(Double):
    def __init__(self, stored):
        super().__init__()
        self.stored, self.live, self.applies = stored, copy.deepcopy(stored), 0
        self.chokes_on = None  # any text in force that holds this stops both daemons, for a reason that nobody foresaw
        self.after_apply = lambda: None

    def apply(self, *parts):
        self.applies += 1
        self.live |= copy.deepcopy({part: self.stored[part] for part in parts or self.stored})
        self.after_apply()

    def is_running(self, daemon):
        if self.chokes_on and self.chokes_on in str(self.live):
            return False
        text = self.unbound() if daemon == "unbound" else ""
        zones = re.findall(r'local-zone: "(\S+?)\.?" redirect', text)
        names = [name for name in re.findall(r"local-data: .(\S+?)\.? ", text) if name not in zones]
        return not any(name.endswith(f".{zone}") for name in names for zone in zones)


class PfSense(Router):
    credentials = {"pfsense": {"api_key": KEY}}
    routes = {
        "GET /api/v2/status/services": "_services",
        "GET /api/v2/services/dhcp_servers": "_servers",
        "GET /api/v2/services/dns_resolver/host_overrides": "_overrides",
        r"GET /api/v2/services/\w+/apply": "_applied",
        "(GET|PATCH) /api/v2/services/dns_resolver/settings": "_settings",
        "(POST|PATCH|DELETE) /api/v2/services/(dhcp_server/static_mapping|dns_resolver/host_override)": "_write",
    }

    def __init__(self):
        super().__init__({"mappings": [], "overrides": [], "options": ""})
        self.registers_mappings = False
        self.allows_async = False  # the real one does, and then answers before it has restarted anything

    def admit(self, request):
        if request.headers["X-API-Key"] != KEY:
            raise Failure(401)

    def wrap(self, answer):
        return {"code": 200, "status": "ok", "data": answer}

    def _numbered(self, part):
        return [{**entry, "id": index} for index, entry in enumerate(self.stored[part])]

    def _services(self, request):
        return [{"name": name, "enabled": True, "status": self.is_running(name)} for name in ("dhcpd", "unbound")]

    def _servers(self, request):
        pool = {"range_from": "10.0.0.200", "range_to": "10.0.0.250", "pool": []}
        wan = {"id": "wan", "enable": False, "range_from": "", "range_to": "", "staticmap": None}
        return [wan, {"id": "lan", "enable": True, **pool, "staticmap": self._numbered("mappings")}]

    def _overrides(self, request):
        return self._numbered("overrides")

    def _applied(self, request):
        return {"applied": self.stored == self.live}

    def _settings(self, request, method):
        if method == "PATCH":
            self.stored["options"] = request.body["custom_options"]
            assert request.body.get("async") is False or self.allows_async
            self._finish(request.body["apply"], "overrides", "options")
        return {"enable": True, "regdhcpstatic": self.registers_mappings, "custom_options": self.stored["options"]}

    def _finish(self, wanted, *parts):
        if wanted in (True, "true"):
            self.apply(*parts)

    def _write(self, request, method, path):
        values, is_dhcp = dict(request.body or request.values), path.startswith("dhcp")
        entries, apply = self.stored["mappings" if is_dhcp else "overrides"], values.pop("apply", False)
        assert values.pop("async", True) in (False, "false") or self.allows_async
        assert values.pop("parent_id", None) == ("lan" if is_dhcp else None)
        override = dict.fromkeys(("host", "domain", "ip", "descr", "aliases"))
        blank, identity = (MAPPING, ("mac",)) if is_dhcp else (override, ("host", "domain"))
        entry = (blank if method == "POST" else entries.pop(int(values.pop("id")))) | values
        if method != "DELETE":
            taken = any(all(other[key] == entry[key] for key in identity) for other in entries)
            if set(entry) != set(blank) or taken or "*" in entry.get("host", ""):
                raise Failure(400, "a field is unknown, not unique or not valid")
            entries.append(entry)
            entries.sort(key=lambda other: other["ipaddr" if is_dhcp else "host"])
        self._finish(apply, *(["mappings"] if is_dhcp else ["overrides", "options"]))

    def leases(self):
        return {entry["mac"]: entry["ipaddr"] for entry in self.live["mappings"]}

    def add_lease(self, mac, address):
        self.stored["mappings"].append(MAPPING | {"mac": mac, "ipaddr": address})

    def add_host(self, name, address):
        host, _, domain = name.partition(".")
        self.stored["overrides"].append({"host": host, "domain": domain, "ip": [address], "descr": "", "aliases": None})

    def add_alias(self, name, of):
        host, _, domain = name.partition(".")
        (entry,) = (entry for entry in self.stored["overrides"] if f"{entry['host']}.{entry['domain']}" == of)
        entry["aliases"] = [{"host": host, "domain": domain, "descr": ""}]

    def add_wildcard(self, zone, address):
        self.stored["options"] += f'\nserver:\nlocal-zone: "{zone}" redirect\nlocal-data: "{zone} A {address}"'

    def unbound(self):
        lines, seen = [], set()
        for entry in self.live["overrides"]:
            for address in entry["ip"]:
                name = f"{entry['host']}.{entry['domain']}"
                lines += [] if address in seen else [f'local-data-ptr: "{address} {name}"']
                for each in (entry, *(entry["aliases"] or ())):
                    lines.append(f'local-data: "{each["host"]}.{each["domain"]}. {_kind(address)} {address}"')
                seen.add(address)
        for entry in self.live["mappings"] if self.registers_mappings else ():
            lines.append(f'local-data: "{entry["hostname"]}.{entry["domain"]}. A {entry["ipaddr"]}"')
        return "\n".join([*lines, self.live["options"], ""])


class OpnSense(Router):
    credentials = {"opnsense": {"api_key": KEY, "api_secret": SECRET}}
    routes = {
        "GET /api/(kea|unbound)/service/status": "_status",
        "GET /api/kea/dhcpv4/search_subnet": "_subnets",
        "POST /api/(kea|unbound)/service/reconfigure": "_reconfigure",
        r"\w+ /api/kea/dhcpv4/(search|add|set|del)_(reservation)(?:/([\w-]+))?": "_rows",
        r"\w+ /api/unbound/settings/(search|add|set|del)_(host_override|host_alias)(?:/([\w-]+))?": "_rows",
    }
    BLANK = {
        "reservation": dict.fromkeys(("subnet", "ip_address", "hw_address", "hostname", "description"), ""),
        "host_override": dict.fromkeys(("hostname", "domain", "server", "description"), "")
        | {"enabled": "1", "rr": "A", "addptr": "1"},
    }

    def __init__(self):
        super().__init__({"reservation": {}, "host_override": {}, "host_alias": {}})

    def admit(self, request):
        if request.headers["Authorization"] != "Basic " + base64.b64encode(f"{KEY}:{SECRET}".encode()).decode():
            raise Failure(401)

    def _status(self, request, service):
        return {"status": "running" if self.is_running(service) else "stopped"}

    def _subnets(self, request):
        return {
            "rows": [
                {"uuid": "s1", "subnet": "10.0.0.0/24", "pools": "10.0.0.200 - 10.0.0.250", "match-client-id": "1"}
            ]
        }

    def _reconfigure(self, request, service):
        self.apply(*(["reservation"] if service == "kea" else ["host_override", "host_alias"]))
        return {"status": "ok"}

    def _rows(self, request, verb, part, identity):
        rows = self.stored[part]
        if verb == "search":
            assert request.values == {"rowCount": "-1"}
            return {"rows": [{**row, "uuid": key} for key, row in rows.items()]}
        assert request.method == "POST"
        if verb == "del":
            return {"result": "deleted" if rows.pop(identity, None) else "not found"}
        identity, row = identity or str(uuid.uuid4()), self.BLANK[part] | request.body[part.partition("_")[0]]
        taken = [other["hw_address"] for key, other in rows.items() if key != identity and part == "reservation"]
        if set(row) != set(self.BLANK[part]) or row.get("hw_address") in taken or row.get("subnet", "s1") != "s1":
            return {"result": "failed", "validations": {part: "not valid"}}
        rows[identity] = row
        return {"result": "saved", "uuid": identity}

    def leases(self):
        return {row["hw_address"]: row["ip_address"] for row in self.live["reservation"].values()}

    def add_lease(self, mac, address):
        self.stored["reservation"]["theirs"] = self.BLANK["reservation"] | {"hw_address": mac, "ip_address": address}

    def add_host(self, name, address):
        host, _, domain = name.partition(".")
        self.stored["host_override"][name] = self.BLANK["host_override"] | {
            "hostname": host,
            "domain": domain,
            "server": address,
        }

    def add_alias(self, name, of):
        host, _, domain = name.partition(".")
        inherited = "" if domain == of.partition(".")[2] else domain
        self.stored["host_alias"][name] = {"enabled": "1", "host": of, "hostname": host, "domain": inherited}

    def add_wildcard(self, zone, address):
        self.add_host(f"*.{zone}", address)

    def unbound(self):
        lines, seen = [], set()
        for row in (row for row in self.live["host_override"].values() if row["enabled"] == "1"):
            name, address = f"{row['hostname']}.{row['domain']}".removeprefix("*."), row["server"]
            if row["hostname"] == "*":
                lines.append(f'local-zone: "{name}" redirect')
            elif row["addptr"] == "1" and address not in seen:
                lines.append(f'local-data-ptr: "{address} {name}"')
                seen.add(address)
            lines.append(f'local-data: "{name} IN {row["rr"]} {address}"')
        for alias in self.live["host_alias"].values():
            row = self.live["host_override"][alias["host"]]
            lines.append(f'local-data: "{alias["hostname"]}.{alias["domain"] or row["domain"]} IN A {row["server"]}"')
        return "\n".join([*lines, ""])
