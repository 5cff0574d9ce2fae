"""DNS records in dnsmasq."""

from __future__ import annotations

import glob
from collections.abc import Iterator
from ipaddress import ip_address

from ... import files
from ...addresses import as_address
from ...findings import listed
from ...rrsets import Key, is_under, plain_name
from ..dnsmasq import FOLDER, Dnsmasq, Option, options_in
from ..ledger import Entry
from .server import DnsServer


class DnsmasqDns(Dnsmasq, DnsServer):
    def request(self) -> Entry:
        self.require_usable()
        entry = super().request()
        for option in self.named("port"):
            if option.fields != ["53"]:
                self.fault(
                    "conflict",
                    self.host,
                    f"{option.path} takes dnsmasq off port 53",
                    "remove that, or use another host",
                )
        for option in self.named("server"):
            if self.cluster in map(plain_name, option.fields[0].split("/")[1:-1]) and not option.fields[0].endswith(
                "/"
            ):
                self.fault(
                    "conflict", self.cluster, f"{option.path} forwards this domain to another server", "remove that"
                )
        if entry["forwarders"] and self.has_own_upstream:
            message = f"dnsmasq has forwarders of its own, so {listed(entry['forwarders'])} is not used"
            self.warn("forwarders", self.host, message, "change them there, or remove `dns.forwarders`")
        foreign: dict[Key, tuple[set[str], str]] = {}
        for key, value, path in self._foreign_records():
            values = foreign.setdefault(key, (set(), path))[0]
            values.update([] if values and key.type == "PTR" else [value])
        entry = self.leave_to_others(entry, foreign)
        # A host-record brings a PTR with it, which must not displace the one that the address has.
        served = {record[0] for record in entry["records"] if record[1] == "PTR"}
        pointers = {
            Key(ip_address(value).reverse_pointer, "PTR") for __, kind, value in entry["records"] if kind[0] == "A"
        }
        kept = [
            key for key in sorted(pointers) if key.name not in served and foreign.get(key, ((), ""))[1] == "/etc/hosts"
        ]
        entry["records"] += [[*key, *foreign[key][0]] for key in kept]
        return entry

    def _foreign_records(self) -> Iterator[tuple[Key, str, str]]:
        other_clusters = [path for path in glob.glob(f"{FOLDER}/day0-*-dns.conf") if path != self.path]
        options = [*self.foreign, *(option for path in other_clusters for option in options_in(path))]
        for option in sorted(options, key=lambda option: option.name != "ptr-record"):
            yield from ((key, value, option.path) for key, value in _records_in(option))
        hosts_files = [] if self.named("no-hosts") else ["/etc/hosts"]
        for path in hosts_files + [option.fields[0] for option in self.named("addn-hosts")]:
            for line in (files.read(path) or "").splitlines():
                yield from ((key, value, path) for key, value in _host_records(line.partition("#")[0].split()))

    def lines(self, entry: Entry) -> list[str]:
        # `local` keeps these names from going upstream, and makes a missing type an empty answer.
        names = [
            name
            for name, kind, __ in entry["records"]
            if kind != "PTR" and (name[0] == "*" or not is_under(name, self.cluster))
        ]
        lines = [f"local=/{name}/" for name in dict.fromkeys([self.cluster, *names])]
        for name, kind, value in entry["records"]:
            if kind in ("A", "AAAA"):
                lines.append(
                    f"address=/{name}/{value}" if name[0] == "*" else f"host-record={name},{value},{entry['ttl']}"
                )
            elif kind == "SRV":
                priority, weight, port, target = value.split()
                lines.append(f"srv-host={name},{target},{port},{priority},{weight}")
            else:
                lines.append(
                    {"PTR": "ptr-record={},{}", "CNAME": "cname={},{}", "TXT": 'txt-record={},"{}"'}[kind].format(
                        name, value
                    )
                )
        return lines


def _records_in(option: Option) -> Iterator[tuple[Key, str]]:
    if option.name == "host-record":
        yield from _host_records([field for field in option.fields if not field.isdigit()])
    elif option.name in ("ptr-record", "cname") and len(option.fields) > 1:
        yield (
            Key(plain_name(option.fields[0]), "PTR" if option.name == "ptr-record" else "CNAME"),
            plain_name(option.fields[1]),
        )
    elif option.name == "address" and (address := as_address(option.fields[0].rpartition("/")[2])):
        for domain in option.fields[0].split("/")[1:-1]:
            name, kind = plain_name(domain).lstrip("*."), "AAAA" if ":" in address else "A"
            yield from ((Key(spelling, kind), address) for spelling in (name, f"*.{name}"))


def _host_records(fields: list[str]) -> Iterator[tuple[Key, str]]:
    names = [plain_name(field) for field in fields if not as_address(field)]
    for address in filter(None, map(as_address, fields)) if names else ():
        yield from ((Key(name, "AAAA" if ":" in address else "A"), address) for name in names)
        yield Key(ip_address(address).reverse_pointer, "PTR"), names[0]
