"""OPNsense: reservations in its Kea, and host overrides in its Unbound."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from functools import cached_property
from ipaddress import ip_network
from typing import ClassVar

from ..addresses import family, of_family, within
from ..arguments import COMMON, DHCP, RECORDS, TLS, CommonArguments, DhcpArguments, RecordsArguments, text
from ..changes import Change, Changes, Item
from ..findings import listed
from ..provider import Provider
from ..rest import Json, Rest, basic_auth
from ..tls import TlsOptions
from . import records, reservations
from .records import OVERRIDE, full_name
from .reservations import RESERVATION, Lease

CONNECTION = {
    **COMMON,
    **TLS,
    "url": text(required=True),
    "api_key": text(required=True, no_log=True),
    "api_secret": text(required=True, no_log=True),
}
OVERRIDES = "/unbound/settings/{}_host_override"
UNAPPLIED = "unapplied changes"
Entry = dict[str, Json]


class SessionOptions(CommonArguments, TlsOptions):
    url: str
    api_key: str
    api_secret: str


class DhcpOptions(SessionOptions, DhcpArguments):
    pass


class DnsOptions(SessionOptions, RecordsArguments):
    pass


class OpnSense(Provider):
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

    def apply(self, changes: Changes) -> None:
        reminders = [change.found for change in changes.of(UNAPPLIED)]
        if not reminders:
            row = {"enabled": "0", "hostname": "day0", "domain": "invalid", "rr": "A", "server": "127.0.0.1"}
            reminders = [self.post(OVERRIDES.format("add"), {"host": {**row, "description": self._reminder}})["uuid"]]
        rows = [change for change in changes if change.item.kind != UNAPPLIED]
        for change in sorted(rows, key=lambda change: change.action != "delete"):
            self._write(change)
        self.post(f"/{self.service}/service/reconfigure", {})
        for reminder in reminders:
            self.post(f"{OVERRIDES.format('del')}/{reminder}", {})

    def _write(self, change: Change) -> None:
        verb = {"create": "add", "update": "set", "delete": "del"}[change.action]
        path = self.rows.format(verb)
        if change.before:
            path += f"/{change.found}"
        self.post(path, {self.key: self.row_for(change.after)} if change.after else {})


class OpnSenseDhcp(OpnSense):
    params: DhcpOptions
    section, service, rows, key = "dhcp", "kea", "/kea/dhcpv4/{}_reservation", "reservation"
    arguments = {**CONNECTION, **DHCP}

    def observe(self) -> Iterator[Item]:
        self.subnets = self.search("/kea/dhcpv4/{}_subnet")
        self.leases = [
            Lease(row["hw_address"], row["ip_address"], row["description"], {"hostname": row["hostname"]}, row["uuid"])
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
            yield Item(
                RESERVATION, mac, {"address": address, "hostname": name.partition(".")[0]}, (name, subnet["uuid"])
            )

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
        name, subnet = item.handle
        row = {"subnet": subnet, "hw_address": item.name, "ip_address": item.value["address"]}
        return {**row, "hostname": item.value["hostname"], "description": self.mark_for(name, name)}


class OpnSenseDns(OpnSense):
    params: DnsOptions
    section, service, rows, key = "dns", "unbound", OVERRIDES, "host"
    arguments = {**CONNECTION, **RECORDS}

    def observe(self) -> Iterator[Item]:
        rows = self.search(OVERRIDES)
        yield from self.reminders(rows)
        # Newer releases send a choice's value, older ones its label: `A (IPv4 address)`.
        hosts = [row for row in rows if row["rr"].split()[0] in ("A", "AAAA")]
        self.foreign = [row for row in hosts if row["enabled"] == "1" and not self.mark.owns(row["description"])]
        for row in hosts:
            name = full_name(row["hostname"], row["domain"])
            if (note := self.note_in(row["description"], name)) in ("", "ptr"):
                yield Item(
                    OVERRIDE, f"{name} {row['server']}", {"ptr": note == "ptr", "enabled": row["enabled"]}, row["uuid"]
                )

    def want(self) -> Iterator[Item]:
        theirs = [
            (full_name(row["hostname"], row["domain"]), row["server"], row.get("addptr", "1")) for row in self.foreign
        ]
        wanted = self.params["records"] if self.present else []
        in_reverse = [(name, ip) for name, ip, adds_ptr in theirs if adds_ptr == "1" and not name.startswith("*")]
        hosts = records.hosts_in(self, wanted, in_reverse)
        records.require_nothing_below_wildcards(
            self, hosts, [*(name for name, __, __ in theirs), *(host.name for host in hosts)]
        )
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
            elif not existing:
                yield Item(OVERRIDE, f"{host.name} {host.address}", {"ptr": host.has_pointer, "enabled": "1"})

    def row_for(self, item: Item) -> Entry:
        name, address = item.name.split()
        host, __, domain = name.partition(".")
        row = {"enabled": "1", "hostname": host, "domain": domain, "rr": "AAAA" if family(address) == 6 else "A"}
        has_pointer = item.value["ptr"]
        return {
            **row,
            "server": address,
            "addptr": "1" if has_pointer else "0",
            "description": self.mark_for(name, "ptr" if has_pointer else ""),
        }
