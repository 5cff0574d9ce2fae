"""DNS records in dnsmasq."""

from __future__ import annotations

import glob
from collections.abc import Iterator
from ipaddress import ip_address

from ... import files
from ...addresses import as_address, family
from ...findings import listed
from ...rrsets import Key, is_under, plain_name
from ..dnsmasq import FOLDER, Dnsmasq, Option, options_in
from ..entries import DnsEntry
from .server import DnsServer, ForeignAnswer

HOSTS_FILE = "/etc/hosts"


class DnsmasqDns(Dnsmasq[DnsEntry], DnsServer):
    def request(self) -> DnsEntry:
        self.require_usable()
        entry = super().request()
        self._require_answering_for_cluster()
        if entry["forwarders"] and self.has_own_upstream:
            message = f"dnsmasq has forwarders of its own, so {listed(entry['forwarders'])} is not used"
            self.warn("forwarders", self.host, message, "change them there, or remove `dns.forwarders`")
        foreign = self._foreign_answers()
        entry = self.leave_to_others(entry, foreign)
        entry["records"] += _pointers_to_keep(entry["records"], foreign)
        return entry

    def _require_answering_for_cluster(self) -> None:
        for option in self.named("port"):
            if option.fields != ["53"]:
                message = f"{option.path} takes dnsmasq off port 53"
                self.fault("conflict", self.host, message, "remove that, or use another host")
        for option in self.named("server"):
            domains, server = _domains_and_target(option)
            if server and self.cluster in domains:
                message = f"{option.path} forwards this domain to another server"
                self.fault("conflict", self.cluster, message, "remove that")

    def _foreign_answers(self) -> dict[Key, ForeignAnswer]:
        answers: dict[Key, ForeignAnswer] = {}
        for key, value, path in self._foreign_records():
            if key not in answers:
                answers[key] = ForeignAnswer({value}, path)
            elif key.type != "PTR":  # an address answers with its first name only
                answers[key].values.add(value)
        return answers

    def _foreign_records(self) -> Iterator[tuple[Key, str, str]]:
        """Each with its value and its file, in the order in which dnsmasq prefers them."""
        options = list(self.foreign)
        for path in glob.glob(f"{FOLDER}/day0-*-dns.conf"):
            if path != self.path:
                options += options_in(path)
        for option in sorted(options, key=lambda option: option.name != "ptr-record"):
            for key, value in _records_in(option):
                yield key, value, option.path
        hosts_files = [] if self.named("no-hosts") else [HOSTS_FILE]
        hosts_files += [option.fields[0] for option in self.named("addn-hosts")]
        for path in hosts_files:
            for line in (files.read(path) or "").splitlines():
                for key, value in _host_records(line.partition("#")[0].split()):
                    yield key, value, path

    def lines(self, entry: DnsEntry) -> list[str]:
        # `local` keeps these names from going upstream, and makes a missing type an empty answer.
        local_names = [self.cluster]
        for name, kind, __ in entry["records"]:
            if kind != "PTR" and (name.startswith("*") or not is_under(name, self.cluster)):
                local_names.append(name)
        lines = [f"local=/{name}/" for name in dict.fromkeys(local_names)]
        return lines + [_record_line(name, kind, value, entry["ttl"]) for name, kind, value in entry["records"]]


def _record_line(name: str, kind: str, value: str, ttl: int) -> str:
    if kind == "PTR":
        return f"ptr-record={name},{value}"
    if kind == "CNAME":
        return f"cname={name},{value}"
    if kind == "TXT":
        return f'txt-record={name},"{value}"'
    if kind == "SRV":
        priority, weight, port, target = value.split()
        return f"srv-host={name},{target},{port},{priority},{weight}"
    if name.startswith("*"):
        return f"address=/{name}/{value}"
    return f"host-record={name},{value},{ttl}"


def _pointers_to_keep(records: list[list[str]], foreign: dict[Key, ForeignAnswer]) -> list[list[str]]:
    """A host-record brings a PTR with it, which must not displace the one that the hosts file gives the address."""
    stated = {name for name, kind, __ in records if kind == "PTR"}
    implied = {ip_address(value).reverse_pointer for __, kind, value in records if kind in ("A", "AAAA")}
    kept = []
    for name in sorted(implied - stated):
        theirs = foreign.get(Key(name, "PTR"))
        if theirs and theirs.source == HOSTS_FILE:
            kept.append([name, "PTR", *theirs.values])
    return kept


def _domains_and_target(option: Option) -> tuple[list[str], str]:
    """From a value such as `/one.example/two.example/192.0.2.1`."""
    parts = option.fields[0].split("/")
    return [plain_name(domain) for domain in parts[1:-1]], parts[-1]


def _address_type(address: str) -> str:
    return "A" if family(address) == 4 else "AAAA"


def _records_in(option: Option) -> Iterator[tuple[Key, str]]:
    if option.name == "host-record":
        yield from _host_records([field for field in option.fields if not field.isdigit()])
    elif option.name in ("ptr-record", "cname") and len(option.fields) > 1:
        kind = "PTR" if option.name == "ptr-record" else "CNAME"
        yield Key(plain_name(option.fields[0]), kind), plain_name(option.fields[1])
    elif option.name == "address":
        domains, target = _domains_and_target(option)
        if address := as_address(target):
            for domain in domains:
                name = domain.lstrip("*.")
                yield Key(name, _address_type(address)), address
                yield Key(f"*.{name}", _address_type(address)), address


def _host_records(fields: list[str]) -> Iterator[tuple[Key, str]]:
    names = [plain_name(field) for field in fields if not as_address(field)]
    if not names:
        return
    for address in filter(None, map(as_address, fields)):
        for name in names:
            yield Key(name, _address_type(address)), address
        yield Key(ip_address(address).reverse_pointer, "PTR"), names[0]
