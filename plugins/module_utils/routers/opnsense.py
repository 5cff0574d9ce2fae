"""OPNsense: reservations in its Kea, and host overrides in its Unbound."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from functools import cached_property
from ipaddress import ip_network
from typing import ClassVar

from ..addresses import as_mac, family, of_family, within
from ..arguments import COMMON, DHCP, RECORDS, TLS, CommonArguments, DhcpArguments, RecordsArguments, text, texts
from ..changes import Change, Changes, Item
from ..findings import listed
from ..rest import Json, Rest, basic_auth
from ..rrsets import Key
from ..tls import TlsOptions
from . import records, reservations
from .records import OVERRIDE, full_name
from .reservations import RESERVATION, Lease
from .router import Router

CONNECTION = {
    **COMMON,
    **TLS,
    "url": text(required=True),
    "api_key": text(required=True, no_log=True),
    "api_secret": text(required=True, no_log=True),
}
OVERRIDES = "/unbound/settings/{}_host_override"
ALIASES = "/unbound/settings/{}_host_alias"
UNAPPLIED = "unapplied changes"
Entry = dict[str, Json]


class SessionOptions(CommonArguments, TlsOptions):
    url: str
    api_key: str
    api_secret: str


class DhcpOptions(SessionOptions, DhcpArguments):
    pass


class DnsOptions(SessionOptions, RecordsArguments):
    addresses: list[str]


class OpnSense(Router):
    """OPNsense does not say whether its settings are in force. So while ours are not, a disabled override says it."""

    params: SessionOptions
    service: ClassVar[str]
    rows: ClassVar[str]  # the path of this provider's rows, with a place for the verb
    key: ClassVar[str]
    allows_twins = True

    @cached_property
    def api(self) -> Rest:
        url = self.params["url"].rstrip("/").removesuffix("/api") + "/api"
        return Rest("OPNsense", url, self.params, basic_auth(self.params["api_key"], self.params["api_secret"]))

    def search(self, path: str) -> list[Entry]:
        return list(self.api.json("GET", path.format("search"), rowCount=-1)["rows"])

    def post(self, path: str, body: object) -> Json:
        """A failure comes with status 200."""
        answer = self.api.json("POST", path, body)
        if answer.get("result", answer.get("status", "")).lower() not in ("saved", "deleted", "not found", "ok"):
            message = f"{path} failed: {answer.get('validations') or answer}"
            raise self.refusal("api", self.params["url"], message, "remove the cause, then run again")
        return answer

    @property
    def _reminder(self) -> str:
        return self.mark.noting(f"{self.service} is not reconfigured yet")

    def reminders(self, overrides: Iterable[Entry]) -> Iterator[Item]:
        return (
            Item(UNAPPLIED, self.service, "", row["uuid"]) for row in overrides if row["description"] == self._reminder
        )

    def row_for(self, item: Item) -> Entry:
        raise NotImplementedError

    def states(self) -> Mapping[str, bool]:
        status = self.api.json("GET", f"/{self.service}/service/status")["status"]
        return {self.service: status == "running"} if status in ("running", "stopped") else {}

    def write(self, changes: Changes) -> Changes:
        reminders = [change.found for change in changes.of(UNAPPLIED)]
        if not reminders:
            row = {"enabled": "0", "hostname": "day0", "domain": "invalid", "rr": "A", "server": "127.0.0.1"}
            reminders = [self.post(OVERRIDES.format("add"), {"host": {**row, "description": self._reminder}})["uuid"]]
        rows = [change for change in changes if change.item.kind != UNAPPLIED]
        undoing = [self._write(change) for change in sorted(rows, key=lambda change: change.action != "delete")]
        self.post(f"/{self.service}/service/reconfigure", {})
        for reminder in reminders:
            self.post(f"{OVERRIDES.format('del')}/{reminder}", {})
        return Changes(change for change in undoing if not change.item.is_twin)

    def _write(self, change: Change) -> Change:
        """Each item's handle is a name and its row's id. Returns the change that undoes this one."""
        verb = {"create": "add", "update": "set", "delete": "del"}[change.action]
        identity = change.found[1] if change.before else None
        path = self.rows.format(verb) + (f"/{identity}" if identity else "")
        answer = self.post(path, {self.key: self.row_for(change.after)} if change.after else {})
        written = change.after and replace(change.after, handle=(change.item.handle[0], identity or answer["uuid"]))
        return Change(written, change.before)


class OpnSenseDhcp(OpnSense):
    params: DhcpOptions
    section, service, rows, key = "dhcp", "kea", "/kea/dhcpv4/{}_reservation", "reservation"
    daemons = (service,)
    arguments = {**CONNECTION, **DHCP}

    def observe(self) -> Iterator[Item]:
        self.subnets = self.search("/kea/dhcpv4/{}_subnet")
        self.leases = [
            Lease(
                as_mac(row["hw_address"]) or "",
                row["ip_address"],
                row["description"],
                {"hostname": row["hostname"]},
                row["uuid"],
            )
            for row in self.search(self.rows)
        ]
        yield from reservations.observed(self, self.params["reservations"], self.leases)
        yield from self.reminders(self.search(OVERRIDES))

    def want(self) -> Iterator[Item]:
        if self.present and self.api.json("GET", "/kea/service/status")["status"] == "disabled":
            self.fault(
                "service", self.params["url"], "its Kea DHCPv4 server is off", "turn it on, or use another provider"
            )
        for name, mac, address in reservations.wanted(self, self.params["reservations"], self.leases, self._pools()):
            subnet = next((row for row in self.subnets if within(address, row["subnet"])), None)
            if subnet is None:
                raise self.refusal("subnet", address, "the router's Kea has no subnet for it", "add one there")
            if subnet.get("match-client-id") == "1":
                message = "it matches by client identifier, so a node whose identifier changes can lose its address"
                self.warn("client_id", f"subnet {subnet['subnet']}", message, "turn off `Match client-id` there")
            yield Item(RESERVATION, mac, {"address": address, "hostname": name.partition(".")[0]}, (name, None))

    def _pools(self) -> Iterator[tuple[str, str]]:
        for subnet in self.subnets:
            for pool in re.split(r"[\n,]", subnet.get("pools") or ""):
                if not pool.strip():
                    continue
                first, __, last = pool.replace(" ", "").partition("-")
                if last:
                    yield first, last
                else:
                    network = ip_network(first, strict=False)
                    yield str(network[0]), str(network[-1])

    def row_for(self, item: Item) -> Entry:
        name = item.handle[0]
        subnet = next(row["uuid"] for row in self.subnets if within(item.value["address"], row["subnet"]))
        row = {"subnet": subnet, "hw_address": item.name, "ip_address": item.value["address"]}
        return {**row, "hostname": item.value["hostname"], "description": self.mark_for(name, name)}


class OpnSenseDns(OpnSense):
    params: DnsOptions
    section, service, rows, key = "dns", "unbound", OVERRIDES, "host"
    daemons = (service,)
    arguments = {**CONNECTION, **RECORDS, "addresses": texts()}

    def observe(self) -> Iterator[Item]:
        rows = self.search(OVERRIDES)
        yield from self.reminders(rows)
        # Newer releases send a choice's value, older ones its label: `A (IPv4 address)`.
        hosts = [row for row in rows if row["rr"].split()[0] in ("A", "AAAA")]
        self.foreign = [row for row in hosts if row["enabled"] == "1" and not self.mark.owns(row["description"])]
        enabled = [row for row in rows if row["enabled"] == "1"]
        self.aliases = list(self._aliases(enabled))
        self.others_names = [
            *(full_name(row["hostname"], row["domain"]) for row in enabled if not self.mark.owns(row["description"])),
            *self.aliases,
        ]
        self.served = {*self.aliases, *(full_name(row["hostname"], row["domain"]) for row in enabled)}
        self.with_our_pointer = set()
        for row in hosts:
            name = full_name(row["hostname"], row["domain"])
            if (note := self.note_in(row["description"], name)) in ("", "ptr"):
                self.remember_named([(name, "A")])
                if note == "ptr":
                    self.with_our_pointer.add(row["server"])
                    self.remember_served([name])
                value = {"ptr": note == "ptr", "enabled": row["enabled"]}
                yield Item(OVERRIDE, f"{name} {row['server']}", value, (name, row["uuid"]))

    def _aliases(self, overrides: list[Entry]) -> Iterator[str]:
        """An empty part is its override's. Older releases name that override by its label, not by its id."""
        parents = {row["uuid"]: (row["hostname"], row["domain"]) for row in overrides}
        parents |= {f"{host}.{domain}": (host, domain) for host, domain in parents.values()}
        for alias in self.search(ALIASES) if self.present else ():
            host, domain = parents.get(alias["host"], ("", ""))
            if alias["enabled"] == "1":
                yield full_name(alias["hostname"] or host, alias["domain"] or domain)

    def others_questions(self) -> list[Key]:
        return records.sample_of(self.others_names, self.cluster)

    def want(self) -> Iterator[Item]:
        theirs = [
            (full_name(row["hostname"], row["domain"]), row["server"], row.get("addptr", "1")) for row in self.foreign
        ]
        wanted = self.params["records"] if self.present else []
        in_reverse = [(name, ip) for name, ip, adds_ptr in theirs if adds_ptr == "1" and not name.startswith("*")]
        hosts = records.hosts_in(
            self, wanted, in_reverse + records.pointers_elsewhere(self, wanted, self.with_our_pointer)
        )
        records.require_safe_names(self, [host.name for host in hosts], self.others_names)
        records.require_nothing_hidden(self, wanted, self.served)
        if others := records.other_types(wanted):
            subject = listed(f"{record['name']} {record['type']}" for record in others)
            self.fault(
                "type", subject, "OPNsense's overrides here take addresses only", "remove it, or use another provider"
            )
        # Before `addptr` existed, an address's first override got its PTR.
        for host in sorted(hosts, key=lambda host: not host.has_pointer):
            existing = of_family((address for name, address, __ in theirs if name == host.name), family(host.address))
            if existing and host.address not in existing:
                message = f"someone else's override answers with {listed(existing)}"
                self.fault("conflict", host.name, message, "remove that override, or change the description")
            elif host.name in self.aliases:
                self.fault("conflict", host.name, "someone else's alias has this name", "remove that alias")
            elif not existing:
                value = {"ptr": host.has_pointer, "enabled": "1"}
                yield Item(OVERRIDE, f"{host.name} {host.address}", value, (host.name, None))

    def row_for(self, item: Item) -> Entry:
        name, address = item.name.split()
        host, __, domain = name.partition(".")
        row = {
            "enabled": item.value["enabled"],
            "hostname": host,
            "domain": domain,
            "rr": "AAAA" if family(address) == 6 else "A",
        }
        has_pointer = item.value["ptr"]
        return {
            **row,
            "server": address,
            "addptr": "1" if has_pointer else "0",
            "description": self.mark_for(name, "ptr" if has_pointer else ""),
        }
