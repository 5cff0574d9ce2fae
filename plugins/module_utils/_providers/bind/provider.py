"""DNS zones in BIND.

A BIND that was running gains one include, or one in each view that has a cluster. Otherwise the program runs under a
service of our own, whose options we can set.
"""

from __future__ import annotations

import glob
import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any

from ..._core.addresses import ANYWHERE, of_family
from ..._core.arguments import text
from ..._core.findings import format_list
from ..._core.ownership import SHARED
from ..._dns import rrsets
from ..._dns.lookup import TYPES
from ..._dns.rrsets import Key, closest_zone, is_under
from ..._host import files, system
from ..._host.daemon import UNITS, unit_lines
from ..._host.dns.server import DnsOptions, DnsServer, ForeignAnswer
from ..._host.entries import DnsEntry, dns_entries
from ..._host.files import Edits
from ..._host.includes import Include, lines_in
from . import recovery
from .existing_config import Site, records_in

OWN_UNIT = "day0-named"
SERIAL = re.compile(r"(?<= SOA \S{10} \S{21} )\d+")


class BindOptions(DnsOptions):
    view: str | None


class Bind(DnsServer):
    params: BindOptions
    tool = "bind"
    restart_verb = "reload-or-restart"
    arguments = {**DnsServer.arguments, "view": text()}

    def __init__(self, params: Mapping[str, Any]) -> None:
        super().__init__(params)
        self.debian = system.is_debian()
        self.main = "/etc/bind/named.conf" if self.debian else "/etc/named.conf"
        self.ours = "/etc/bind/day0" if self.debian else "/etc/named/day0"
        self.zone_folder = self.ours if self.debian else "/var/named/day0"
        self.site = Site(self.main)

    @property
    def is_borrowed(self) -> bool:
        return self.found("named")["active"]

    def packages(self) -> Mapping[str, str]:
        return {"named": "bind9" if self.debian else "bind"}

    def packaged_units(self) -> Sequence[str]:
        return ("named",)

    def units(self) -> Sequence[str]:
        return ("named",) if self.is_borrowed else (OWN_UNIT,)

    def patterns(self) -> Sequence[str]:
        zones = (f"{self.zone_folder}/*.zone", f"{self.zone_folder}/*/*.zone")
        return (f"{self.ours}/*.conf", *zones, f"{UNITS}/{OWN_UNIT}.service")

    def sites_files(self) -> Iterable[str]:
        return self.site.files

    @property
    def view(self) -> str:
        """The one that this cluster is in; empty for none."""
        stored = self.ledger.entry.get("view") if self.ledger.entry else None
        return (self.params["view"] if self.present else stored) or ""

    @property
    def _views(self) -> list[str]:
        return sorted({_view_of(tenant) for tenant in self.tenants})

    @property
    def other_tenants(self) -> list[DnsEntry]:
        """Those of another view answer other clients."""
        return [other for other in super().other_tenants if _view_of(other) == self.view]

    def _list_of_zones(self, view: str) -> str:
        return f"{self.ours}/zones.{view}.conf" if view else f"{self.ours}/zones.conf"

    def includes(self) -> Sequence[Include]:
        places = {"": (self.main, None), **self.site.views}
        return [
            Include(path, f'include "{self._list_of_zones(view)}"; // {SHARED}', offset)
            for view, (path, offset) in places.items()
            if self.is_borrowed and view in self._views
        ]

    @cached_property
    def foreign_zones(self) -> dict[str, str | None]:
        """Each with its file, if this server is its primary."""
        zones = self.site.zones(self.view) if self.is_borrowed else {}
        return {zone: path for zone, path in zones.items() if not (path and path.startswith(self.zone_folder))}

    def request(self) -> DnsEntry:
        entry = super().request()
        self._require_view()
        if self.view:
            entry["view"] = self.view
        if self.is_borrowed:
            self._require_joinable(entry)
        else:
            self.require_same_forwarders(entry)
        names = {name for name, __, __ in entry["records"]}
        foreign = self._foreign_answers({closest_zone(name, self.foreign_zones) for name in (*names, self.cluster)})
        entry = self.leave_to_others(entry, self.answers_elsewhere(entry) | foreign)
        stored = self.ledger.entry
        new_zones = self._forward_zones(entry) - (self._forward_zones(stored) if stored else set())
        # The file of a zone on this server tells more than any question.
        is_in_a_file = self.foreign_zones.get(closest_zone(self.cluster, self.foreign_zones) or "")
        has_other_clusters = any(is_under(other["cluster"], self.cluster) for other in self.other_tenants)
        known = {self.cluster} if is_in_a_file or has_other_clusters else set()
        self.require_nothing_hidden(sorted(new_zones - known - self._others_zones), entry)
        # Our zone answers for every name in it, so it must carry whatever equal records it takes over.
        hidden, zones = set(), self._forward_zones(entry) - self._others_zones
        for key, answer in foreign.items():
            if not closest_zone(key.name, zones):
                continue
            if key.name in names:
                entry["records"] += [[key.name, key.type, value] for value in sorted(answer.values)]
            else:
                hidden.add(key.name)
        if hidden:
            message = f"a zone of this name would hide {format_list(sorted(hidden))}"
            self.fault(
                "conflict", self.cluster, message, "add the records to the existing zone, with `dns.provider: rfc2136`"
            )
        return entry

    def _forward_zones(self, entry: DnsEntry) -> set[str]:
        names = [name for name, __, __ in entry["records"] if not rrsets.is_reverse(name)]
        return {entry["cluster"], *(rrsets.natural_zone(name, entry["cluster"]) for name in names)}

    @property
    def _others_zones(self) -> set[str]:
        return {zone for other in self.other_tenants for zone in self._forward_zones(other)}

    def sites_forwarders(self) -> list[str]:
        return self.site.forwarders(self.view)

    def others_questions(self) -> Iterator[Key]:
        yield from (Key(zone, "SOA") for zone in self.foreign_zones)
        for key in self._foreign_answers({closest_zone(self.cluster, self.foreign_zones)}):
            if key.type in TYPES:
                yield key

    def units_in_files(self) -> Mapping[str, bool]:
        return {"named": True} if any(map(lines_in, self.site.files)) else {}

    def entries_in_files(self) -> Iterator[DnsEntry]:
        stored = [entry for entry in (self.ledger.entry, *self.ledger.others.values()) if entry]
        wanted = {self.cluster: set(rrsets.grouped(self.params["records"]))}
        options = files.read(f"{self.ours}/named.conf") or ""
        for listing in sorted(glob.glob(f"{self.ours}/zones*.conf")):
            view = os.path.basename(listing).removeprefix("zones").removesuffix(".conf")[1:]
            paths = re.findall(r'file "(.*?)"', files.read(listing) or "")
            zones = {os.path.basename(path).removesuffix(".zone"): files.read(path) or "" for path in paths}
            for entry in recovery.from_bind(zones, options, dns_entries(stored), wanted):
                yield {**entry, "view": view} if view else entry

    def _require_view(self) -> None:
        views = list(self.site.views) if self.is_borrowed else []
        if self.view in (views or [""]):
            return
        if not views:
            message = f"no BIND with views is running here, so there is no view {self.view}"
            raise self.refusal("views", self.host, message, "remove `dns.bind_view`, or start that BIND")
        message = f"this BIND has no view {self.view}" if self.view else "this BIND has views"
        fix = f"set `dns.bind_view` to the one that answers the nodes: {format_list(views, 20)}"
        raise self.refusal("views", self.host, message, fix)

    def _require_joinable(self, entry: DnsEntry) -> None:
        if self.cluster in self.foreign_zones:
            message = "this BIND already has the zone"
            raise self.refusal("conflict", self.cluster, message, "use rfc2136, or remove the zone")
        if entry["forwarders"]:
            message = f"this BIND has options of its own, so {format_list(entry['forwarders'])} is not used"
            self.warn("forwarders", self.host, message, "set them there, and remove `dns.forwarders`")
        listening_on = {found.address for found in system.sockets("udp", 53)}
        if listening_on.isdisjoint(["", *entry["addresses"]]):
            message = f"BIND does not listen on {format_list(entry['addresses'])}"
            self.fault("address", self.host, message, "add that to `listen-on`")

    def _foreign_answers(self, zones: set[str | None]) -> dict[Key, ForeignAnswer]:
        answers: dict[Key, ForeignAnswer] = {}

        def add(key: Key, value: str, source: str) -> None:
            answers.setdefault(key, ForeignAnswer(set(), source)).values.add(value)

        for other in self.other_tenants:
            for name, kind, value in other["records"]:
                if not is_under(name, self.cluster):
                    add(Key(name, kind), value, f"the cluster {other['cluster']}")
        for zone in sorted(filter(None, zones)):
            if path := self.foreign_zones[zone]:
                for key, value in records_in(zone, path):
                    add(key, value, f"the zone {zone}")
        return answers

    def _zone_for(self, name: str, cluster: str, may_know_more: bool) -> str:
        """Where anyone else may know its neighbours, an address has a zone to itself, which hides none of them."""
        if rrsets.is_reverse(name) and may_know_more:
            return name
        return rrsets.natural_zone(name, cluster)

    def _files_of(self, view: str) -> dict[str, str]:
        tenants = [tenant for tenant in self.tenants if _view_of(tenant) == view]
        zones: dict[str, list[str]] = {tenant["cluster"]: [] for tenant in tenants}
        may_know_more = self.is_borrowed or bool(self.forwarders_for(tenants))
        for tenant in tenants:
            for name, kind, value in tenant["records"]:
                line = f"{name}. {tenant['ttl']} IN {kind} {rrsets.zone_text(kind, value)}"
                zones.setdefault(self._zone_for(name, tenant["cluster"], may_know_more), []).append(line)
        paths = {zone: os.path.join(self.zone_folder, view, f"{zone}.zone") for zone in sorted(zones)}
        rendered = {path: _zone_file(path, zones[zone]) for zone, path in paths.items()}
        declared = [
            f'zone "{zone}" {{ type master; file "{path}"; notify no; forwarders {{ }}; allow-transfer {{ none; }}; }};'
            for zone, path in paths.items()
        ]
        return rendered | {self._list_of_zones(view): files.marked(SHARED, declared, "//")}

    def render(self) -> Mapping[str, str]:
        rendered = {path: text for view in self._views for path, text in self._files_of(view).items()}
        if not self.is_borrowed:
            rendered[f"{self.ours}/named.conf"] = files.marked(SHARED, list(self._own_config()), "//")
            rendered[f"{UNITS}/{OWN_UNIT}.service"] = files.marked(SHARED, self._own_unit())
        return rendered

    def allowed_clients(self) -> Sequence[str]:
        # A cluster without the key was open to anyone, and only its own run may end that.
        if self.is_borrowed or not all(tenant.get("limits_clients") for tenant in self.tenants):
            return ANYWHERE
        return _merged(tenant["clients"] for tenant in self.tenants)

    def _own_config(self) -> Iterator[str]:
        addresses = _merged(tenant["addresses"] for tenant in self.tenants)
        clients = _merged(tenant["clients"] for tenant in self.tenants)
        forwarders = self.forwarders_for(self.tenants)
        directory = "/var/cache/bind" if self.debian else "/var/named"
        yield "options {"
        yield f'  directory "{directory}";'
        yield "  pid-file none; session-keyfile none; dnssec-validation no; empty-zones-enable no;"
        yield f"  listen-on {_address_list(of_family(addresses, 4))}"
        yield f"  listen-on-v6 {_address_list(of_family(addresses, 6))}"
        yield f"  allow-query {_address_list([*self.allowed_clients(), 'localhost'])}"
        if forwarders:
            yield f"  allow-recursion {_address_list([*clients, 'localhost'])}"
            yield f"  forward only; forwarders {_address_list(forwarders)}"
        else:
            yield "  recursion no;"
        yield from ("};", "controls { };", f'include "{self.ours}/zones.conf";')

    def _own_unit(self) -> list[str]:
        return unit_lines(
            "DNS zones of day0.network",
            f"ExecStart=/usr/sbin/named -f -u {'bind' if self.debian else 'named'} -c {self.ours}/named.conf",
            "ExecReload=/bin/kill -HUP $MAINPID",
            "Restart=on-failure",
        )

    def check(self, edits: Edits) -> None:
        if not self.tenants and not self.is_borrowed:
            return
        folders = ("/etc/bind",) if self.debian else ("/etc/named/", self.zone_folder)
        roots = (*folders, *(path for path in self.site.files if not path.startswith(folders)))
        with files.staged(roots, edits) as stage:
            if self.is_borrowed:
                self.require_accepted(system.attempt("named-checkconf", stage + self.main), stage)
            for view in self._views:
                own = self._list_of_zones(view) if self.is_borrowed else f"{self.ours}/named.conf"
                self.require_accepted(system.attempt("named-checkconf", "-z", stage + own), stage)


def _view_of(entry: DnsEntry) -> str:
    return entry.get("view", "")


def _merged(lists: Iterable[list[str]]) -> list[str]:
    return list(dict.fromkeys(value for values in lists for value in values))


def _address_list(values: list[str]) -> str:
    return "{ " + "".join(f"{value}; " for value in values or ["none"]) + "};"


def _zone_file(path: str, records: list[str]) -> str:
    """The serial rises when the records change, and only then."""

    def with_serial(serial: int) -> str:
        head = [f"@ 300 IN SOA localhost. hostmaster.localhost. {serial} 3600 600 604800 60", "@ 300 IN NS localhost."]
        return files.marked(SHARED, [*head, *dict.fromkeys(records)], ";")

    before = files.read(path) or ""
    match = SERIAL.search(before)
    serial = int(match[0]) if match else 0
    if before == with_serial(serial):
        return before
    return with_serial(serial + 1)
