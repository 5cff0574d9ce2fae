"""DNS zones in BIND.

A BIND that was running gains one include. Otherwise the program runs under a service of our own, whose options
we can set.
"""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property

from ... import files, rrsets, system
from ...addresses import of_family
from ...files import Edits, Include
from ...findings import listed
from ...lookup import TYPES
from ...marks import SHARED
from ...rrsets import Key, closest_zone, is_under, plain_name
from ..daemon import UNITS, unit_lines
from ..entries import DnsEntry
from . import recovery
from .server import DnsServer, ForeignAnswer

OWN_UNIT = "day0-named"
SERIAL = re.compile(r"(?<= SOA \S{10} \S{21} )\d+")


class Bind(DnsServer):
    tool = "bind"
    restart_verb = "reload-or-restart"

    debian = system.is_debian()
    main = "/etc/bind/named.conf" if debian else "/etc/named.conf"
    ours = "/etc/bind/day0" if debian else "/etc/named/day0"
    zone_folder = ours if debian else "/var/named/day0"
    roots = ("/etc/bind",) if debian else (main, "/etc/named/", zone_folder)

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
        return (f"{self.ours}/*.conf", f"{self.zone_folder}/*.zone", f"{UNITS}/{OWN_UNIT}.service")

    def includes(self) -> Sequence[Include]:
        return [Include(self.main, f'include "{self.ours}/zones.conf"; // {SHARED}')] if self.is_borrowed else []

    @cached_property
    def _config(self) -> str:
        """The running configuration in BIND's own layout, with secrets hidden."""
        return system.run("named-checkconf", "-px", self.main) if self.is_borrowed else ""

    @cached_property
    def foreign_zones(self) -> dict[str, str | None]:
        """Each with its file, if this server is its primary."""
        match = re.search(r'^\tdirectory "(.*)";', self._config, re.MULTILINE)
        directory = match[1] if match else ""
        zones: dict[str, str | None] = {}
        for name, body in re.findall(r'^zone "(.*?)".*?\{(.*?)^\};', self._config, re.MULTILINE | re.DOTALL):
            if name == ".":
                continue
            is_primary = re.search(r"type (master|primary);", body)
            file = re.search(r'file "(.*)";', body)
            if not is_primary or not file:
                zones[plain_name(name)] = None
            elif not file[1].startswith(self.zone_folder):
                zones[plain_name(name)] = os.path.join(directory, file[1])
        return zones

    def request(self) -> DnsEntry:
        entry = super().request()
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
            message = f"a zone of this name would hide {listed(sorted(hidden))}"
            self.fault("conflict", self.cluster, message, "use rfc2136")
        return entry

    def _forward_zones(self, entry: DnsEntry) -> set[str]:
        names = [name for name, __, __ in entry["records"] if not rrsets.is_reverse(name)]
        return {entry["cluster"], *(rrsets.natural_zone(name, entry["cluster"]) for name in names)}

    @property
    def _others_zones(self) -> set[str]:
        return {zone for other in self.other_tenants for zone in self._forward_zones(other)}

    def sites_forwarders(self) -> list[str]:
        match = re.search(r"^\tforwarders [^{]*\{(.*?)\}", self._config, re.MULTILINE | re.DOTALL)
        return re.findall(r"^\s*([\da-f.:]+);", match[1] if match else "", re.MULTILINE)

    def others_questions(self) -> Iterator[Key]:
        yield from (Key(zone, "SOA") for zone in self.foreign_zones)
        for key in self._foreign_answers({closest_zone(self.cluster, self.foreign_zones)}):
            if key.type in TYPES:
                yield key

    def units_in_files(self) -> Mapping[str, bool]:
        is_included = f"{self.ours}/zones.conf" in (files.read(self.main) or "")
        return {"named": True} if is_included else {}

    def entries_in_files(self) -> Iterable[DnsEntry]:
        paths = re.findall(r'file "(.*?)"', files.read(f"{self.ours}/zones.conf") or "")
        zones = {os.path.basename(path).removesuffix(".zone"): files.read(path) or "" for path in paths}
        stored = [entry for entry in (self.ledger.entry, *self.other_tenants) if entry]
        wanted = {self.cluster: set(rrsets.grouped(self.params["records"]))}
        return recovery.from_bind(zones, files.read(f"{self.ours}/named.conf") or "", stored, wanted)

    def _require_joinable(self, entry: DnsEntry) -> None:
        if re.search(r"^view ", self._config, re.MULTILINE):
            message = "this BIND has views, and one include cannot reach into them"
            raise self.refusal("views", self.host, message, "use rfc2136")
        if self.cluster in self.foreign_zones:
            message = "this BIND already has the zone"
            raise self.refusal("conflict", self.cluster, message, "use rfc2136, or remove the zone")
        if entry["forwarders"]:
            message = f"this BIND has options of its own, so {listed(entry['forwarders'])} is not used"
            self.warn("forwarders", self.host, message, "set them there, and remove `dns.forwarders`")
        listening_on = {found.address for found in system.sockets("udp", 53)}
        if listening_on.isdisjoint(["", *entry["addresses"]]):
            message = f"BIND does not listen on {listed(entry['addresses'])}"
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
                for key, value in _records_in(zone, path):
                    add(key, value, f"the zone {zone}")
        return answers

    def _zone_for(self, name: str, cluster: str, may_know_more: bool) -> str:
        """Where anyone else may know its neighbours, an address has a zone to itself, which hides none of them."""
        if rrsets.is_reverse(name) and may_know_more:
            return name
        return rrsets.natural_zone(name, cluster)

    def render(self) -> Mapping[str, str]:
        zones: dict[str, list[str]] = {tenant["cluster"]: [] for tenant in self.tenants}
        may_know_more = self.is_borrowed or bool(self.forwarders_for(self.tenants))
        for tenant in self.tenants:
            for name, kind, value in tenant["records"]:
                line = f"{name}. {tenant['ttl']} IN {kind} {rrsets.zone_text(kind, value)}"
                zones.setdefault(self._zone_for(name, tenant["cluster"], may_know_more), []).append(line)
        paths = {zone: f"{self.zone_folder}/{zone}.zone" for zone in sorted(zones)}
        rendered = {path: _zone_file(path, zones[zone]) for zone, path in paths.items()}
        declared = [
            f'zone "{zone}" {{ type master; file "{path}"; notify no; forwarders {{ }}; allow-transfer {{ none; }}; }};'
            for zone, path in paths.items()
        ]
        rendered[f"{self.ours}/zones.conf"] = files.marked(SHARED, declared, "//")
        if not self.is_borrowed:
            rendered[f"{self.ours}/named.conf"] = files.marked(SHARED, list(self._own_config()), "//")
            rendered[f"{UNITS}/{OWN_UNIT}.service"] = files.marked(SHARED, self._own_unit())
        return rendered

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
        if forwarders:
            yield f"  allow-query {{ any; }}; allow-recursion {_address_list([*clients, 'localhost'])}"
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
        with files.staged(self.roots, edits) as stage:
            own = stage + self.ours + ("/zones.conf" if self.is_borrowed else "/named.conf")
            if self.is_borrowed:
                self.require_accepted(system.attempt("named-checkconf", stage + self.main), stage)
            if self.tenants:
                self.require_accepted(system.attempt("named-checkconf", "-z", own), stage)


def _records_in(zone: str, path: str) -> Iterator[tuple[Key, str]]:
    for line in system.attempt("named-checkzone", "-qjD", "-i", "none", zone, path).output.splitlines():
        fields = line.split(None, 4)
        if len(fields) < 5:
            continue
        name, __, record_class, kind, value = fields
        if record_class == "IN" and kind not in ("NS", "RRSIG", "NSEC"):
            yield Key(plain_name(name), kind), rrsets.plain_value(kind, value)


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
