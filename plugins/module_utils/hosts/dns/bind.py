"""DNS zones in BIND.

A BIND that was running gains one include. Otherwise the program runs under a service of our own, whose options
we can set.
"""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property

from ... import files, rrsets, system
from ...addresses import of_family
from ...files import Edits, Include
from ...findings import listed
from ...marks import SHARED
from ...rrsets import Key, closest_zone, is_under, plain_name
from ..daemon import UNITS, unit_lines
from ..ledger import Entry
from .server import DnsServer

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
        directory = re.search(r'^\tdirectory "(.*)";', self._config, re.MULTILINE)
        zones = {}
        for name, body in re.findall(r'^zone "(.*?)".*?\{(.*?)^\};', self._config, re.MULTILINE | re.DOTALL):
            file = re.search(r'file "(.*)";', body) if re.search(r"type (master|primary);", body) else None
            if name != "." and not (file and file[1].startswith(self.zone_folder)):
                zones[plain_name(name)] = os.path.join(directory[1] if directory else "", file[1]) if file else None
        return zones

    def request(self) -> Entry:
        entry = super().request()
        if re.search(r"^view ", self._config, re.MULTILINE):
            raise self.refusal(
                "views", self.host, "this BIND has views, and one include cannot reach into them", "use rfc2136"
            )
        if self.cluster in self.foreign_zones:
            raise self.refusal(
                "conflict", self.cluster, "this BIND already has the zone", "use rfc2136, or remove the zone"
            )
        if self.is_borrowed and entry["forwarders"]:
            message = f"this BIND has options of its own, so {listed(entry['forwarders'])} is not used"
            self.warn("forwarders", self.host, message, "set them there, and remove `dns.forwarders`")
        if self.is_borrowed and not {found.address for found in system.sockets("udp", 53)} & {"", *entry["addresses"]}:
            self.fault(
                "address", self.host, f"BIND does not listen on {listed(entry['addresses'])}", "add that to `listen-on`"
            )
        names = {record[0] for record in entry["records"]}
        foreign = self._foreign_records({closest_zone(name, self.foreign_zones) for name in (*names, self.cluster)})
        entry = self.leave_to_others(entry, foreign)
        # Our zone answers for every name in it, so it must carry whatever equal records it takes over.
        entry["records"] += [
            [*key, value]
            for key, (values, __) in foreign.items()
            if is_under(key.name, self.cluster) and key.name in names
            for value in sorted(values)
        ]
        if hidden := sorted({key.name for key in foreign if is_under(key.name, self.cluster)} - names):
            self.fault("conflict", self.cluster, f"a zone of this name would hide {listed(hidden)}", "use rfc2136")
        return entry

    def _foreign_records(self, zones: set[str | None]) -> dict[Key, tuple[set[str], str]]:
        found: dict[Key, tuple[set[str], str]] = {}
        for other in self.ledger.others.values():
            for name, kind, value in other["records"]:
                if not is_under(name, self.cluster):
                    found.setdefault(Key(name, kind), (set(), f"the cluster {other['cluster']}"))[0].add(value)
        for zone in sorted(filter(None, zones)):
            if path := self.foreign_zones[zone]:
                for line in system.attempt("named-checkzone", "-qjD", "-i", "none", zone, path).output.splitlines():
                    fields = line.split(None, 4)
                    if len(fields) == 5 and fields[2] == "IN" and fields[3] not in ("NS", "RRSIG", "NSEC"):
                        key = Key(plain_name(fields[0]), fields[3])
                        found.setdefault(key, (set(), f"the zone {zone}"))[0].add(
                            rrsets.plain_value(key.type, fields[4])
                        )
        return found

    def _zone_for(self, name: str, cluster: str) -> str:
        """Where someone else's zone covers an address, a zone for that address alone hides none of its neighbours."""
        zone = rrsets.natural_zone(name, cluster)
        covered = rrsets.is_reverse(name) and closest_zone(name, self.foreign_zones)
        return name if covered else zone

    def render(self) -> Mapping[str, str]:
        zones: dict[str, list[str]] = {tenant["cluster"]: [] for tenant in self.tenants}
        for tenant in self.tenants:
            for name, kind, value in tenant["records"]:
                line = f"{name}. {tenant['ttl']} IN {kind} {rrsets.zone_text(kind, value)}"
                zones.setdefault(self._zone_for(name, tenant["cluster"]), []).append(line)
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
        def gathered(key: str) -> list[str]:
            return list(dict.fromkeys(value for tenant in self.tenants for value in tenant[key]))

        def braces(values: list[str]) -> str:
            return "{ " + "".join(f"{value}; " for value in values or ["none"]) + "};"

        addresses = gathered("addresses")
        of_host = re.findall(r"^nameserver\s+([\da-f.:]+)\s*$", files.read("/etc/resolv.conf") or "", re.MULTILINE)
        forwarders = gathered("forwarders") or [address for address in of_host if address not in addresses]
        yield "options {"
        yield f'  directory "{"/var/cache/bind" if self.debian else "/var/named"}";'
        yield "  pid-file none; session-keyfile none; dnssec-validation no; empty-zones-enable no;"
        yield f"  listen-on {braces(of_family(addresses, 4))}"
        yield f"  listen-on-v6 {braces(of_family(addresses, 6))}"
        if forwarders:
            yield f"  allow-query {{ any; }}; allow-recursion {braces([*gathered('clients'), 'localhost'])}"
            yield f"  forward only; forwarders {braces(forwarders)}"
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


def _zone_file(path: str, records: list[str]) -> str:
    """The serial rises when the records change, and only then."""

    def with_serial(serial: int) -> str:
        head = [f"@ 300 IN SOA localhost. hostmaster.localhost. {serial} 3600 600 604800 60", "@ 300 IN NS localhost."]
        return files.marked(SHARED, [*head, *dict.fromkeys(records)], ";")

    before = files.read(path) or ""
    serial = int(match[0]) if (match := SERIAL.search(before)) else 0
    return before if before == with_serial(serial) else with_serial(serial + 1)
