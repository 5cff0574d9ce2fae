"""A test double of pfSense's REST API package, for static mappings and the DNS resolver."""

import re
from ipaddress import ip_address

from ..server import Failure
from .base import KEY, Router, address_type, lies_in

# What a field reads as when nothing is stored. Only a truthy default shows.
MAPPING = dict.fromkeys(("mac", "cid", "ipaddr", "hostname", "domain", "gateway", "descr"))
MAPPING |= dict.fromkeys(("dnsserver", "ntpserver", "domainsearchlist"))
MAPPING |= {"defaultleasetime": 7200, "maxleasetime": 86400}
OVERRIDE = dict.fromkeys(("host", "domain", "ip", "descr", "aliases"))
PARTS = {"dhcp_server": ("mappings",), "dns_resolver": ("overrides", "options")}
LOGINS_BEFORE_A_BLOCK = 3


def failure(code, response_id):
    body = {"code": code, "status": "error", "response_id": response_id, "message": response_id.lower(), "data": []}
    return Failure(code, "Error", body)


def typed(text):
    """Return a value from a query string with the type that the API gives it."""
    if text.isdigit():
        return int(text)
    return {"true": True, "false": False}.get(text, text)


def values_in(request):
    return request.body or {key: typed(text) for key, text in request.values.items()}


class PfSense(Router):
    credentials = {"pfsense": {"api_key": KEY}}
    routes = {
        "GET /api/v2/status/services": "_services",
        "GET /api/v2/firewall/virtual_ips": "_virtual_ips",
        "GET /api/v2/services/dhcp_servers": "_servers",
        "GET /api/v2/services/dns_resolver/host_overrides": "_overrides",
        "(GET|POST) /api/v2/services/(dhcp_server|dns_resolver)/apply": "_apply",
        "(GET|PATCH) /api/v2/services/dns_resolver/settings": "_settings",
        "(POST|PATCH|DELETE) /api/v2/services/(dhcp_server|dns_resolver)/(?:static_mapping|host_override)": "_write",
    }

    def __init__(self, version=(2, 10), backend="isc"):
        super().__init__({"mappings": [], "overrides": [], "options": ""})
        self.version, self.backend = version, backend  # the version is the package's; None: it is not installed
        self.auth_methods, self.failed_logins = ["BasicAuth", "KeyAuth"], 0  # a new install has only the first
        self.interfaces = {"wan": {"enable": False, "cidr": "192.0.2.0/24", "range_from": None, "range_to": None}}
        self.add_interface("lan", "10.0.0")
        self.resolver = {"enable": True, "active_interface": ["all"], "outgoing_interface": None}
        self.virtual_ips, self.dirty = [], set()
        self.is_read_only = False
        self.shuts_out = None  # the response id with which it denies every request
        self.jobs = []  # applies in the background, until `finish_jobs`
        self.locked_for = self.queue_full_for = 0  # so many writes, or applies

    def add_interface(self, name, network):
        pool = {"range_from": f"{network}.200", "range_to": f"{network}.250", "pool": None}
        self.interfaces[name] = {"enable": True, "cidr": f"{network}.0/24", **pool, "defaultleasetime": 7200}

    def admit(self, request):
        if not self.version or (self.version < (2, 1) and request.path.endswith("dhcp_server/apply")):
            raise Failure(404, "Not Found", "<html>404 Not Found</html>")
        if self.failed_logins >= LOGINS_BEFORE_A_BLOCK:
            raise Failure(444, "A real one now drops the caller's packets")
        if "KeyAuth" not in self.auth_methods or request.headers.get("X-API-Key") != KEY:
            self.failed_logins += 1
            raise failure(401, "AUTH_AUTHENTICATION_FAILED")
        privilege = re.sub("[/_]", "-", f"{request.path[1:]}/{request.method.lower()}")
        if self.privileges is not None and privilege not in self.privileges:
            raise failure(403, "AUTH_AUTHORIZATION_FAILED")
        if self.shuts_out:
            raise failure(403, self.shuts_out)
        if self.is_read_only and request.method != "GET":
            raise failure(405, "ENDPOINT_METHOD_NOT_ALLOWED_IN_READ_ONLY_MODE")
        if not isinstance(values_in(request).get("async", True), bool):
            raise failure(400, "ENDPOINT_ASYNC_FIELD_INVALID_TYPE")

    def wrap(self, answer):
        return {"code": 200, "status": "ok", "response_id": "SUCCESS", "message": "", "data": answer}

    def apply(self):
        """Press Apply Changes on both services' pages."""
        self.dirty.clear()
        self._restart_daemons()

    def _services(self, request):
        names = ("kea-dhcp4" if self.backend == "kea" else "dhcpd", "unbound")
        return [{"name": name, "enabled": True, "status": self.is_running(name)} for name in names]

    def _virtual_ips(self, request):
        return [{"id": index, "mode": "carp", "subnet": address} for index, address in enumerate(self.virtual_ips)]

    def _entries(self, interface):
        """Return an interface's mappings or, without an interface, the host overrides."""
        if interface is None:
            return self.stored["overrides"]
        return [entry for entry in self.stored["mappings"] if entry["parent_id"] == interface]

    def _shown(self, interface):
        blank = MAPPING if interface else OVERRIDE
        return [
            {key: entry.get(key, absent) for key, absent in blank.items()} | {"id": index}
            for index, entry in enumerate(self._entries(interface))
        ]

    def _servers(self, request):
        return [
            {key: value for key, value in settings.items() if key != "cidr"}
            | {"id": name, "staticmap": self._shown(name) or None}
            for name, settings in self.interfaces.items()
        ]

    def _overrides(self, request):
        return self._shown(None)

    def _apply(self, request, method, service):
        if method == "POST":
            self._dispatch_job(service, request.body)
        return {"applied": service not in self.dirty}

    def _dispatch_job(self, service, values):
        if self.queue_full_for:
            self.queue_full_for -= 1
            raise failure(503, "DISPATCHER_TOO_MANY_QUEUED_PROCESSES")
        self.dirty.discard(service)  # at once, and whatever comes of it
        if values.get("async") is False and self.version >= (2, 1):
            self._restart_daemons()
        else:
            self.jobs.append(service)

    def finish_jobs(self):
        """Let time pass until the background jobs have run."""
        while self.jobs:
            self.jobs.pop()
            self._restart_daemons()

    def _restart_daemons(self):
        """Activate what is stored for both services, since applying either one restarts the other too."""
        super().apply()

    def _require_lock(self):
        if self.locked_for:
            self.locked_for -= 1
            raise failure(503, "MODEL_WRITE_CONFIG_LOCKED")

    def _finish(self, service, values):
        self.dirty.add(service)
        if values.get("apply") is True:
            self._dispatch_job(service, values)

    def _settings(self, request, method):
        if method == "PATCH":
            known = {*self.interfaces, "lo0", "all", "_llocwan", "_lloclan"}
            if {*(self.resolver["active_interface"] or ()), *(self.resolver["outgoing_interface"] or ())} - known:
                raise failure(400, "FIELD_INVALID_CHOICE")
            self._require_lock()
            self.stored["options"] = request.body["custom_options"]
            self._finish("dns_resolver", request.body)
        return self.resolver | {
            "regdhcpstatic": self.registers_mappings,
            "custom_options": self.stored["options"] or None,
        }

    def _write(self, request, method, service):
        values = values_in(request)
        is_dhcp = service == "dhcp_server"
        interface = values.get("parent_id") if is_dhcp else None
        entries, old = self._entries(interface), None
        if is_dhcp and interface not in self.interfaces:
            raise failure(404, "MODEL_PARENT_OBJECT_NOT_FOUND")
        if method != "POST":
            if values.get("id") not in range(len(entries)):
                raise failure(404, "MODEL_OBJECT_NOT_FOUND")
            old = entries[values["id"]]
        sent = {key: value for key, value in values.items() if key in (MAPPING if is_dhcp else OVERRIDE)}
        blank = {"parent_id": interface} if is_dhcp else {}
        new = (old or blank) | sent
        if method != "DELETE":
            others = [entry for entry in entries if entry is not old]
            if is_dhcp:
                self._check_mapping(MAPPING | new, others)
            else:
                self._check_override(new, others)
        self._require_lock()
        stored = self.stored[PARTS[service][0]]
        stored[:] = [entry for entry in stored if entry is not old]
        if method != "DELETE":
            stored.append(new)
            stored.sort(key=lambda entry: entry.get("ipaddr" if is_dhcp else "host") or "")
        self._finish(service, values)

    def _check_override(self, entry, others):
        is_taken = any((other.get("host"), other["domain"]) == (entry["host"], entry["domain"]) for other in others)
        if is_taken or "*" in entry["host"] or not entry.get("ip"):
            raise failure(400, "FIELD_INVALID")

    def _check_mapping(self, entry, others):
        server, address = self.interfaces[entry["parent_id"]], entry["ipaddr"]
        pools = [pool for pool in (server, *(server.get("pool") or ())) if pool["range_from"] and address]
        if address in self.virtual_ips or any(
            ip_address(pool["range_from"]) <= ip_address(address) <= ip_address(pool["range_to"]) for pool in pools
        ):
            raise failure(409, "DHCP_SERVER_STATIC_MAPPING_IPADDR_OVERLAPS_EXISTING_OBJECT")
        if (
            not entry["mac"]
            or entry["mac"] in [other.get("mac") for other in others]
            or not all(lies_in(each, server["cidr"]) for each in (address, entry["gateway"]) if each)
            or len(entry["dnsserver"] or ()) > 4
            or len(entry["ntpserver"] or ()) > 3
            or not all("." in domain for domain in entry["domainsearchlist"] or ())
            or entry["maxleasetime"] < entry["defaultleasetime"]
            or len(entry["descr"] or "") > 255
        ):
            raise failure(400, "FIELD_INVALID")

    def leases(self):
        return {entry.get("mac"): entry.get("ipaddr") for entry in self.live["mappings"]}

    def offer(self, mac):
        """Return what the DHCP server would give the machine with this MAC."""
        (entry,) = (MAPPING | entry for entry in self.live["mappings"] if entry.get("mac") == mac)
        server = self.interfaces[entry["parent_id"]]
        if self.backend == "kea":
            entry["defaultleasetime"] = server["defaultleasetime"]
            for option in ("dnsserver", "ntpserver"):
                if option in server and server[option][:1] == entry[option][:1]:
                    entry[option] = server[option]
        return entry

    def add_lease(self, mac, address, **more):
        self.stored["mappings"].append({"parent_id": "lan", "ipaddr": address, **({"mac": mac} if mac else {}), **more})

    def add_host(self, name, address):
        host, _, domain = name.partition(".")
        self.stored["overrides"].append({"host": host, "domain": domain, "ip": [address]})

    def add_alias(self, name, of):
        host, _, domain = name.partition(".")
        (entry,) = (entry for entry in self.stored["overrides"] if f"{entry['host']}.{entry['domain']}" == of)
        entry["aliases"] = [{"host": host, "domain": domain, "descr": ""}]

    def add_wildcard(self, zone, address):
        self.stored["options"] += f'\nserver:\nlocal-zone: "{zone}" redirect\nlocal-data: "{zone} A {address}"'

    def unbound(self):
        registered = [entry for entry in self.live["mappings"] if self.registers_mappings and entry.get("hostname")]
        hosts = [(f"{each['hostname']}.{each.get('domain') or 'home.arpa'}", each["ipaddr"]) for each in registered]
        for entry in self.live["overrides"]:
            rows = (entry, *entry.get("aliases", ()))
            names = [f"{row.get('host', '')}.{row['domain']}".lstrip(".") for row in rows]
            for address in entry["ip"]:
                hosts += [(name, address) for name in names]
        lines, seen = [], set()
        for name, address in hosts:
            if address not in seen:
                lines.append(f'local-data-ptr: "{address} {name}"')
            lines.append(f'local-data: "{name}. {address_type(address)} {address}"')
            seen.add(address)
        return "\n".join([*lines, self.live["options"], ""])
