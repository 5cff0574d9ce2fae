"""pfSense, through the REST API package (v2)."""

from __future__ import annotations

import re
import time
from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import ClassVar

from ..addresses import as_mac, of_family, within
from ..arguments import (
    COMMON,
    DHCP,
    LEASE_SECONDS,
    RECORDS,
    TLS,
    CommonArguments,
    DhcpArguments,
    RecordArgument,
    RecordsArguments,
    text,
    texts,
)
from ..changes import Change, Changes, Item
from ..findings import listed
from ..rest import Json, Rest
from ..rrsets import Key, plain_name, zone_text
from ..tls import TlsOptions
from . import records, reservations
from .records import OVERRIDE, Host, full_name
from .reservations import RESERVATION, Lease
from .router import Router

CONNECTION = {**COMMON, **TLS, "url": text(required=True), "api_key": text(required=True, no_log=True)}
BLOCK = "resolver options"
DHCP_DAEMONS = ("dhcpd", "kea-dhcp4")
DAEMONS = (*DHCP_DAEMONS, "unbound")
APPLY_SECONDS = 120
METHODS = {"create": "POST", "update": "PATCH", "delete": "DELETE"}
Entry = dict[str, Json]


class SessionOptions(CommonArguments, TlsOptions):
    url: str
    api_key: str


class DhcpOptions(SessionOptions, DhcpArguments):
    pass


class DnsOptions(SessionOptions, RecordsArguments):
    addresses: list[str]


class PfSense(Router):
    params: SessionOptions
    service: ClassVar[str]

    @cached_property
    def api(self) -> Rest:
        url = self.params["url"].rstrip("/").removesuffix("/api/v2") + "/api/v2"
        return Rest("pfSense", url, self.params, {"X-API-Key": self.params["api_key"]})

    def get(self, path: str) -> Json:
        return self.api.json("GET", "/services" + path)["data"]

    def request_for(self, change: Change) -> tuple[str, str, Entry]:
        """Method, path and values. Ids are places in a list that each write re-sorts, so look them up afresh."""
        raise NotImplementedError

    def states(self) -> Mapping[str, bool]:
        """Applying either service restarts both."""
        answer = self.read_if_allowed("/status/services", "whether its daemons come back")
        services = answer["data"] if answer else ()
        return {entry["name"]: entry["status"] for entry in services if entry["name"] in DAEMONS and entry["enabled"]}

    def write(self, changes: Changes) -> Changes:
        # The last write carries `apply`, so no kill can leave the changes stored and not in force.
        deletions_first = sorted(changes, key=lambda change: change.action != "delete")
        for change in deletions_first:
            method, path, values = self.request_for(change)
            control = {"apply": change is deletions_first[-1], "async": False}  # else it answers before the restart
            if method == "DELETE":
                self.api.json(
                    method, "/services" + path, **values, **{key: str(on).lower() for key, on in control.items()}
                )
            else:
                self.api.json(method, "/services" + path, {**values, **control})
        self.waiting_for("pfSense to apply the changes")
        deadline = time.monotonic() + APPLY_SECONDS
        while not self.get(f"/{self.service}/apply")["applied"]:
            if time.monotonic() > deadline:
                raise self.refusal("apply", self.params["url"], "it has not applied the changes", "see its system log")
            time.sleep(0.5)
        return Changes(Change(change.after, change.before) for change in changes)


def _names_in(options: str) -> list[str]:
    """That Unbound's custom options define. A redirect zone is a wildcard."""
    zones = re.findall(r"""^[^#\n]*local-zone:\s*["']?([^"'\s]+)["']?\s+["']?redirect""", options, re.MULTILINE)
    names = re.findall(r"""^[^#\n]*local-data:\s*["']\s*([^"'\s]+)""", options, re.MULTILINE)
    wildcards = {plain_name(zone): f"*.{plain_name(zone)}" for zone in zones}
    return [*wildcards.values(), *(name for name in map(plain_name, names) if name not in wildcards)]


class PfSenseDhcp(PfSense):
    params: DhcpOptions
    section, service = "dhcp", "dhcp_server"
    daemons = DHCP_DAEMONS
    arguments = {**CONNECTION, **DHCP}
    SETTINGS = (
        "hostname",
        "domain",
        "gateway",
        "dnsserver",
        "ntpserver",
        "domainsearchlist",
        "defaultleasetime",
        "maxleasetime",
    )

    def _leases(self) -> list[Lease]:
        self.servers = self.get("/dhcp_servers")
        return [
            Lease(
                as_mac(entry["mac"] or "") or "",
                entry["ipaddr"] or "",
                entry["descr"] or "",
                self._read(entry),
                {"parent_id": server["id"], "id": entry["id"]},
            )
            for server in self.servers
            for entry in server["staticmap"] or ()
        ]

    def _read(self, entry: Mapping[str, Json]) -> Entry:
        return {key: entry.get(key) or None for key in self.SETTINGS}

    def observe(self) -> Iterator[Item]:
        self.leases = self._leases()
        return reservations.observed(self, self.params["reservations"], self.leases)

    def want(self) -> Iterator[Item]:
        params = self.params
        ranges = (entry for server in self.servers for entry in (server, *(server.get("pool") or ())))
        pools = [(entry["range_from"], entry["range_to"]) for entry in ranges if entry["range_from"]]
        for name, mac, address in reservations.wanted(self, self.params["reservations"], self.leases, pools):
            subnet = next((subnet for subnet in params["subnets"] if within(address, subnet["cidr"])), None)
            if subnet is None:
                raise self.refusal("subnet", address, "it lies in none of the subnets", "correct the address")
            settings = {
                "hostname": name.partition(".")[0],
                "domain": self.cluster,
                "gateway": subnet["gateway"],
                "dnsserver": of_family(params["nameservers"], 4)[:4],
                "ntpserver": of_family(params["ntp"], 4)[:2],
                "domainsearchlist": params["search"],
                "defaultleasetime": LEASE_SECONDS,
                "maxleasetime": LEASE_SECONDS + 1,
            }
            place = {"parent_id": self._server_for(subnet["cidr"])}
            yield Item(RESERVATION, mac, {"address": address, **self._read(settings)}, (name, place))

    def review(self, changes: Changes) -> None:
        super().review(changes)
        if not changes.of(RESERVATION, "create"):
            return
        answer = self.read_if_allowed("/services/dns_resolver/settings", "whether the resolver takes the nodes' names")
        if answer and answer["data"]["enable"] and answer["data"].get("regdhcpstatic"):
            names = [f"{change.item.value['hostname']}.{self.cluster}" for change in changes.of(RESERVATION, "create")]
            records.require_safe_names(self, names, _names_in(answer["data"]["custom_options"] or ""))

    def _server_for(self, cidr: str) -> str:
        chosen = self.params["interface"]
        for server in self.servers:
            if server["id"] == chosen or (not chosen and server["range_from"] and within(server["range_from"], cidr)):
                if not server["enable"]:
                    self.fault("interface", server["id"], "DHCP is off on this interface", "turn it on")
                return str(server["id"])
        message = (
            f"none of the router's DHCP servers ({listed(server['id'] for server in self.servers)}) has a range in it"
        )
        raise self.refusal("interface", cidr, message, "set one up, or name it in `dhcp.interface`")

    def request_for(self, change: Change) -> tuple[str, str, Entry]:
        values: Entry = {}
        if change.after:
            (name, place), settings = change.after.handle, dict(change.after.value)
            blank = {"gateway": "", "dnsserver": [], "ntpserver": [], "domainsearchlist": []}
            values = {
                "parent_id": place["parent_id"],
                "mac": change.item.name,
                "ipaddr": settings.pop("address"),
                "descr": self.mark_for(name, name),
            }
            values |= blank | {key: value for key, value in settings.items() if value}
        if change.before:
            ours = (lease for lease in self._leases() if self.mark.owns(lease.description))
            values |= next(lease.handle for lease in ours if lease.mac == change.item.name)
        return METHODS[change.action], "/dhcp_server/static_mapping", values


class PfSenseDns(PfSense):
    """An override always claims its address's PTR, and cannot be a wildcard. So names that are not to answer in
    reverse go into a marked block of the resolver's custom options."""

    params: DnsOptions
    section, service = "dns", "dns_resolver"
    daemons = ("unbound",)
    arguments = {**CONNECTION, **RECORDS, "addresses": texts()}

    def _block_in(self, options: str) -> str:
        mark = re.escape(str(self.mark))
        match = re.search(rf"(^|\r?\n)# {mark} begin\r?\n.*?# {mark} end(\r?\n|$)", options, re.DOTALL)
        return match[0] if match else ""

    def observe(self) -> Iterator[Item]:
        self.overrides = self.get("/dns_resolver/host_overrides")
        settings = self.get("/dns_resolver/settings")
        if self.present and not settings["enable"]:
            self.fault("resolver", self.params["url"], "its DNS Resolver is off", "turn it on")
        self.options = settings["custom_options"] or ""
        self.aliases = [
            full_name(alias["host"], alias["domain"])
            for entry in self.overrides
            for alias in entry.get("aliases") or ()
        ]
        self.others_names = [*self.aliases, *_names_in(self.options.replace(self._block_in(self.options), ""))]
        self.with_our_pointer: set[str] = set()
        for entry in self.overrides:
            name = full_name(entry["host"], entry["domain"])
            is_ours = self.note_in(entry["descr"], name) is not None
            if is_ours:
                self.with_our_pointer.update(entry["ip"])
                self.remember_served([name])
            else:
                self.others_names.append(name)
            yield Item(OVERRIDE, name, sorted(entry["ip"]), owned=is_ours)
        if block := self._block_in(self.options):
            self.remember_named((name, "A") for name in _names_in(block))
            # The web form trims, and adds returns.
            yield Item(BLOCK, "custom_options", "\n" + block.replace("\r", "").strip() + "\n")

    def others_questions(self) -> list[Key]:
        return records.sample_of(self.others_names, self.cluster)

    def want(self) -> Iterator[Item]:
        wanted = self.params["records"] if self.present else []
        foreign = {
            full_name(entry["host"], entry["domain"]): entry["ip"]
            for entry in self.overrides
            if not self.mark.owns(entry["descr"])
        }
        in_reverse = [(name, address) for name, addresses in foreign.items() for address in addresses]
        hosts = records.hosts_in(
            self, wanted, in_reverse + records.pointers_elsewhere(self, wanted, self.with_our_pointer)
        )
        names = [host.name for host in hosts] + [plain_name(record["name"]) for record in records.other_types(wanted)]
        records.require_safe_names(self, names, self.others_names)
        overridden = [full_name(entry["host"], entry["domain"]) for entry in self.overrides]
        records.require_nothing_hidden(self, wanted, {*overridden, *self.aliases, *_names_in(self.options)})
        if taken := sorted(set(names) & set(self.aliases)):
            self.fault("conflict", listed(taken), "someone else's alias has this name", "remove that alias")
        as_overrides = {host.name for host in hosts if host.has_pointer} | set(foreign)
        for name in dict.fromkeys(host.name for host in hosts if host.name in as_overrides):
            yield Item(OVERRIDE, name, sorted(host.address for host in hosts if host.name == name))
        theirs = self.options.replace(self._block_in(self.options), "")
        rest = [host for host in hosts if host.name not in as_overrides]
        for name in {host.name.removeprefix("*.") for host in rest}:
            if re.search(rf"""^\s*local-(zone|data):\s*["']?{re.escape(name)}\.?["'\s]""", theirs, re.MULTILINE):
                self.fault("conflict", name, "the resolver's custom options already define it", "remove those lines")
        if lines := list(self._lines(rest, records.other_types(wanted))):
            yield Item(
                BLOCK,
                "custom_options",
                "\n".join(["", f"# {self.mark} begin", "server:", *lines, f"# {self.mark} end", ""]),
            )

    def _lines(self, hosts: list[Host], others: list[RecordArgument]) -> Iterator[str]:
        data = [(host.name, "AAAA" if ":" in host.address else "A", host.address) for host in hosts]
        data += [(plain_name(record["name"]), record["type"], record["value"] or "") for record in others]
        for name in dict.fromkeys(name for name, __, __ in data):
            if name.startswith("*"):
                yield f'local-zone: "{name[2:]}." redirect'
        for name, kind, value in data:
            if not re.fullmatch(r"[\w.*-]+", name) or not re.fullmatch(r"[ !#-&(-\[\]-~]+", value):
                raise self.refusal(
                    "value", name, "this record holds characters that Unbound's options cannot take", "remove them"
                )
            yield f"local-data: '{name.removeprefix('*.')}. {self.params['ttl']} IN {kind} {zone_text(kind, value)}'"

    def request_for(self, change: Change) -> tuple[str, str, Entry]:
        if change.item.kind == BLOCK:
            options = self.get("/dns_resolver/settings")["custom_options"] or ""
            old, new = self._block_in(options), change.after.value if change.after else ""
            before, __, after = options.partition(old) if old else (options, "", "")
            if before and after and not new and not before.endswith("\n") and not after.startswith("\n"):
                new = "\n"  # the block held the only line break between two of their lines
            return "PATCH", "/dns_resolver/settings", {"custom_options": before + new + after}
        host, __, domain = change.item.name.partition(".")
        mark = self.mark_for(change.item.name, "")
        values: Entry = {}
        if change.after:
            values = {"host": host, "domain": domain, "ip": change.after.value, "descr": mark}
        if change.before:
            ours = (entry for entry in self.get("/dns_resolver/host_overrides") if self.mark.owns(entry["descr"]))
            values["id"] = next(
                entry["id"] for entry in ours if full_name(entry["host"], entry["domain"]) == change.item.name
            )
        return METHODS[change.action], "/dns_resolver/host_override", values
