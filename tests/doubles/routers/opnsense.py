"""A test double of OPNsense's API for Kea, Unbound and dnsmasq, from release 24.7 on."""

import base64
import re
from uuid import uuid4

from ..server import Failure
from . import opnsense_text
from .base import KEY, SECRET, Router
from .opnsense_model import DNSMASQ_SECTIONS, LABELS, LISTS, RELATIONS, TABLES, blank_row, split, validation_errors

NEWEST = (26, 7, 2)
UUID = r"[0-9a-f]{8}-[0-9a-f]{4}-4[0-9a-f]{3}-[89ab][0-9a-f]{3}-[0-9a-f]{12}"
NOT_FOUND = Failure(404, "Not Found", {"errorMessage": "Endpoint not found"})


def flattened(body, prefix=""):
    """Yield the dotted name and the value of each field in a nested body."""
    for key, value in body.items():
        if isinstance(value, dict):
            yield from flattened(value, f"{prefix}{key}.")
        elif "." not in key:  # a dotted key is no path, only an unknown field
            yield prefix + key, value


class OpnSense(Router):
    credentials = {"opnsense": {"api_key": KEY, "api_secret": SECRET}}
    routes = {
        r"\w+ /api/(kea|unbound|dnsmasq)/service/(status|reconfigure)": "_service",
        r"GET /api/(kea|unbound|dnsmasq)/(?:dhcpv4|settings)/get": "_settings",
        "GET /api/unbound/diagnostics/listlocaldata": "_local_data",
        r"\w+ /api/(?:dnsmasq/leases|kea/leases4)/search": "_leases",
        r"\w+ /api/(\w+/\w+)/(search|get|add|set|del)_?(\w+)(?:/([\w-]+))?": "_rows",
    }

    def __init__(self, version=NEWEST, dhcp="kea", dns="unbound"):
        """Start with one DHCP and one DNS server. With `dhcp=None`, use the one that a new install has."""
        super().__init__({table: {} for table in TABLES})
        self.version, self.dns = version, dns
        self.dhcp = dhcp or ("dnsmasq" if version >= (25, 7) else "isc")
        kea = {"enabled": str(int(self.dhcp == "kea")), "interfaces": "lan", "valid_lifetime": "4000"}
        self.settings = {
            "kea": {f"general.{key}": value for key, value in (kea | {"manual_config": "0"}).items()},
            "unbound": {"general.enabled": str(int(dns == "unbound")), "general.port": "53"},
            "dnsmasq": {
                "enable": str(int("dnsmasq" in (self.dhcp, dns))),
                "port": "" if dns == "dnsmasq" else "53053",
                "interface": "lan",
                "local_ttl": "",
                "dhcp.no_interface": "",
            },
        }
        self.has_dhcpv6 = False  # in Kea
        self.held = {}  # the DHCP server's leases: MACs by address
        if self.dhcp == "kea":
            collected = {f"option_data.{key}": "10.0.0.1" for key in ("routers", "domain_name_servers", "ntp_servers")}
            self.subnet = self.add("subnet", subnet="10.0.0.0/24", pools="10.0.0.200 - 10.0.0.250", **collected)
            if version >= (25, 1):  # as docs/routers.md asks
                self.stored["subnet"][self.subnet]["match-client-id"] = "0"
        elif self.dhcp == "dnsmasq":
            self.add("range", interface="lan", start_addr="10.0.0.200", end_addr="10.0.0.250")
            self.add("range", interface="lan", start_addr="::1000", end_addr="::2000")
        self.apply()
        self.applies = 0

    def admit(self, request):
        login = "Basic " + base64.b64encode(f"{KEY}:{SECRET}".encode()).decode()
        if request.headers.get("Authorization") != login:
            raise Failure(401, "Unauthorized", {"status": 401, "message": "Authentication Failed"})
        kea = "dhcpv4|leases4|service" if self.version > (24, 7, 0) else "dhcpv4|leases4"
        overrides = "_host_(override|alias)" if self.version >= (25, 7) else "Host(Override|Alias)"
        patterns = {
            "page-dhcp-kea-v4": f"kea/({kea})/.*",
            "page-services-unbound": "unbound/.*",
            "page-services-dnsresolver-overrides": f"unbound/settings/(search|get|add|set|del){overrides}(/.*)?",
            "page-services-dnsforwarder": "dnsmasq/.*",
        }
        allowed = [".*"] if self.privileges is None else [patterns[name] for name in self.privileges]
        if not any(re.fullmatch(f"/api/{pattern}", request.path) for pattern in allowed):
            raise Failure(403, "Forbidden", {"status": 403, "message": "Forbidden"})
        if "/dnsmasq/" in request.path and self.version < (25, 1, 2):
            raise NOT_FOUND

    def _is_enabled(self, service):
        settings = self.settings[service]
        return settings.get("general.enabled", settings.get("enable")) == "1" or (service == "kea" and self.has_dhcpv6)

    def _service(self, request, service, action):
        if action == "status":
            running = "running" if self.is_running(service) else "stopped"
            return {"status": running if self._is_enabled(service) else "disabled"}
        if request.method != "POST":
            return {"status": "failed"}
        self.apply(*(table for table, (api, *_) in TABLES.items() if api.startswith(service)))
        return {"status": "ok"}

    def _form(self, table, row):
        """Return a row as `get` shows it: nested, and with every option of a field that has a choice."""
        form = {}
        for field, value in row.items():
            *outer, name = field.split(".")
            target = RELATIONS.get(f"{table}.{field}")
            if target or re.fullmatch(LISTS, name):
                options = [*self.stored[target]] if target else [*value.split(","), "unchosen"]
                value = {option: {"value": option, "selected": int(option in value.split(","))} for option in options}
            if not value:
                value = [] if target else ""
            section = form.setdefault(outer[0], {}) if outer else form
            section[name] = value
        return form

    def _settings(self, request, service):
        form = self._form("", self.settings[service])
        if service == "unbound":
            form["general"]["regdhcpstatic"] = str(int(self.registers_mappings))
        if service == "dnsmasq":
            for table, name in DNSMASQ_SECTIONS.items():
                form[name] = {uuid: self._form(table, row) for uuid, row in self.stored[table].items()} or []
        return {"dhcpv4" if service == "kea" else service: form}

    def _local_data(self, request):
        """List what the running Unbound holds, as `unbound-control list_local_data` does."""
        records = [
            ("localhost", "A", "127.0.0.1"),
            *re.findall(r'local-data: "(\S+) .*IN (\w+) (\S+)"', self.unbound()),
        ]
        data = [{"name": f"{name}.", "type": "IN", "rrtype": kind, "value": value} for name, kind, value in records]
        return {"status": "ok", "data": data if self.is_running("unbound") else []}

    def _leases(self, request):
        return self._page(request, [{"address": address, "hwaddr": mac} for address, mac in self.held.items()])

    def _page(self, request, rows):
        count = int((request.body or request.values).get("rowCount", -1))
        page = rows if count == -1 else rows[:count]
        return {"rows": page, "rowCount": len(page), "total": len(rows), "current": 1}

    def _label(self, table, field, value):
        """Return the text that the web interface shows for a value."""
        target = RELATIONS.get(f"{table}.{field}")
        if not target:
            return LABELS.get(value, value) if field in ("rr", "type") else value
        rows = [self.stored[target][uuid] for uuid in split(value)]
        return ",".join(row.get(target) or f"{row['hostname']}.{row['domain']}" for row in rows)

    def _search_row(self, table, uuid, row):
        """Return a row as `search` shows it: with labels up to 25.1, and then with values and labels."""
        labels = {field: self._label(table, field, value) for field, value in row.items()}
        if self.version < (25, 7):
            return {field: label for field, label in labels.items() if "." not in field} | {"uuid": uuid}
        found = row | {f"%{field}": label for field, label in labels.items() if label != row[field]} | {"uuid": uuid}
        aliases = {key: alias for key, alias in self.stored["host_alias"].items() if alias["host"] == uuid}
        if aliases and self.version >= (26, 7):
            found["_children"] = [found | alias | {"uuid": key, "isAlias": True} for key, alias in aliases.items()]
        return found

    def _rows(self, request, api, verb, table, uuid):
        table = re.sub("(?<=.)([A-Z])", r"_\1", table).lower()
        if TABLES.get(table, [None])[0] != api:
            raise NOT_FOUND
        rows, key, blank = self.stored[table], TABLES[table][1], blank_row(table, self.version)
        if verb == "search":
            return self._page(request, [self._search_row(table, *each) for each in rows.items()])
        if verb == "get":
            return {key: self._form(table, rows.get(uuid, blank))} if uuid in (None, *rows) else []
        if request.method != "POST":
            return {"result": "failed"}
        if verb == "del":
            return self._delete(table, uuid)
        return self._save(request, verb, table, uuid)

    def _save(self, request, verb, table, uuid):
        rows, key, blank = self.stored[table], TABLES[table][1], blank_row(table, self.version)
        if key not in request.body or (verb == "set" and not re.fullmatch(UUID, uuid)):
            return {"result": "failed"}
        uuid = uuid if verb == "set" else str(uuid4())  # and `set` makes a row whose id is new
        row = rows.get(uuid, blank) | {field: value for field, value in flattened(request.body[key]) if field in blank}
        others = [other for identity, other in rows.items() if identity != uuid]
        errors = dict(validation_errors(table, row, others, self.stored, self.version))
        if errors:
            return {"result": "failed", "validations": {f"{key}.{field}": text for field, text in errors.items()}}
        rows[uuid] = row
        return {"result": "saved", "uuid": uuid} if verb == "add" else {"result": "saved"}

    def _delete(self, table, uuid):
        if table == "tag" and any(uuid in str(list(rows.values())) for rows in self.stored.values()):
            raise Failure(500, "Internal Server Error", {"errorMessage": "Item in use by"})
        self.stored["host_alias"] = {key: row for key, row in self.stored["host_alias"].items() if row["host"] != uuid}
        return {"result": "deleted" if self.stored[table].pop(uuid, None) else "not found"}

    def add(self, table, **fields):
        """Add a row as someone would in the web interface, and return its id."""
        uuid = str(uuid4())
        self.stored[table][uuid] = blank_row(table, self.version) | fields
        return uuid

    def leases(self):
        """Return the active reservations, as IP addresses by MAC."""
        if self.dhcp == "dnsmasq":
            return {row["hwaddr"]: row["ip"] for row in self.live["host"].values() if ":" in row["hwaddr"]}
        rows = self.live["reservation"].values() if self.settings["kea"]["general.manual_config"] == "0" else ()
        return {row["hw_address"].replace("-", ":"): row["ip_address"] for row in rows}

    def add_lease(self, mac, address, **more):
        if self.dhcp == "dnsmasq":
            self.add("host", hwaddr=mac or "", ip=address, **more)
        else:
            self.add("reservation", subnet=self.subnet, hw_address=mac or "", ip_address=address, **more)

    def add_host(self, name, address):
        host, _, domain = name.partition(".")
        if self.dns == "dnsmasq":
            self.add("host", host=host, domain=domain, ip=address)
        else:
            self.add("host_override", hostname=host, domain=domain, server=address)

    def add_alias(self, name, of):
        table, field = ("host", "host") if self.dns == "dnsmasq" else ("host_override", "hostname")
        (uuid,) = (uuid for uuid, row in self.stored[table].items() if f"{row[field]}.{row['domain']}" == of)
        host, _, domain = name.partition(".")
        if self.dns == "dnsmasq":
            self.stored["host"][uuid]["aliases"] = name
        else:
            self.add("host_alias", host=uuid, hostname=host, domain="" if domain == of.partition(".")[2] else domain)

    def add_wildcard(self, zone, address):
        self.add_host(f"*.{zone}", address)

    def unbound(self):
        return opnsense_text.unbound(self.live, self.version, self.registers_mappings)

    def dnsmasq(self):
        """Return dnsmasq's configuration, and its hosts file."""
        return opnsense_text.dnsmasq(self.live, self.settings["dnsmasq"]), opnsense_text.dnsmasq_hosts(self.live)
