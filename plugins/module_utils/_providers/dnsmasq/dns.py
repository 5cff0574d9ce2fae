"""DNS records in dnsmasq."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from ipaddress import ip_address

from ..._core.addresses import ANYWHERE, as_address
from ..._core.findings import format_list
from ..._dns.rrsets import Key, is_under
from ..._host.dns.server import UPSTREAM, DnsServer, ForeignAnswer
from ..._host.entries import DnsEntry
from .config import domains_and_target, options_in
from .daemon import HOSTS_FILE, Dnsmasq


class DnsmasqDns(Dnsmasq[DnsEntry], DnsServer):
    def request(self) -> DnsEntry:
        self.require_usable()
        entry = super().request()
        self._require_answering_for_cluster()
        if entry["forwarders"] and self.has_own_upstream:
            message = f"dnsmasq already has an upstream, which others rely on, so {format_list(entry['forwarders'])} is not used"
            self.warn("forwarders", self.host, message, "change them there, or remove `dns.forwarders`")
        elif not self.has_own_upstream:
            self.require_same_forwarders(entry)
        local = self._foreign_answers()
        self.require_nothing_hidden(self._new_domains(entry, local), entry)
        stored_copies = self.ledger.entry.get("copied", ()) if self.ledger.entry else ()
        foreign = {Key(name, kind): ForeignAnswer({value}, UPSTREAM) for name, kind, value in stored_copies}
        foreign |= self.answers_elsewhere(entry, _implied_pointers(entry["records"])) | local
        entry = self.leave_to_others(entry, foreign)
        if copies := _pointers_to_keep(entry["records"], foreign):
            entry["records"] += copies
            if from_upstream := [copy for copy in copies if foreign[Key(*copy[:2])].source == UPSTREAM]:
                entry["copied"] = from_upstream
        return entry

    def allowed_clients(self) -> Sequence[str]:
        query_filter = self.query_filter()
        return query_filter.clients if query_filter else ANYWHERE

    def sites_forwarders(self) -> list[str]:
        stated = list(filter(None, (as_address(option.fields[0]) for option in self.named("server"))))
        return stated if self.named("no-resolv", "resolv-file") else stated + self.host_resolvers

    def _new_domains(self, entry: DnsEntry, local: Iterable[Key]) -> list[str]:
        """Less those with names in dnsmasq's own files. They still resolve, and would pass for names upstream."""
        known = [key.name for key in local] + [option.fields[0].strip("/") for option in self.named("local", "domain")]
        new = self._domains(entry) - (self._domains(self.ledger.entry) if self.ledger.entry else set())
        # With a star, as earlier releases wrote it, a wildcard left the domain's own name to the upstream.
        starred = {option.fields[0].strip("/*.") for option in options_in(self.path) if "*" in option.fields[0]}
        new |= self._domains(entry) & starred
        return [
            domain
            for domain in sorted(new)
            if domain != self.cluster or not any(is_under(name, domain) for name in known)
        ]

    def _domains(self, entry: DnsEntry) -> set[str]:
        """Those for which no question goes upstream."""
        wildcards = [name[2:] for name, __, __ in entry["records"] if name.startswith("*.")]
        return {self.cluster, *(domain for domain in wildcards if not is_under(domain, self.cluster))}

    def _require_answering_for_cluster(self) -> None:
        for option in self.named("port"):
            if option.fields != ["53"]:
                message = f"{option.path} takes dnsmasq off port 53"
                self.fault("conflict", self.host, message, "remove that, or use another host")
        for option in self.named("server"):
            domains, server = domains_and_target(option)
            if server and self.cluster in domains:
                message = f"{option.path} forwards this domain to another server"
                self.fault("conflict", self.cluster, message, "remove that")

    def _foreign_answers(self) -> dict[Key, ForeignAnswer]:
        answers: dict[Key, ForeignAnswer] = {}
        for key, value, path in self.foreign_records():
            if key not in answers:
                answers[key] = ForeignAnswer({value}, path)
            elif key.type != "PTR":  # an address answers with its first name only
                answers[key].values.add(value)
        return answers

    def lines(self, entry: DnsEntry) -> list[str]:
        # `local` keeps these names from going upstream, and makes a missing type an empty answer.
        # It covers all below a name too, so outside our domain it is only for a server that has no upstream.
        local_names = [self.cluster]
        forwards = self.is_borrowed or bool(self.forwarders_for(self.tenants))
        for name, kind, __ in entry["records"]:
            if kind != "PTR" and (name.startswith("*") or not (forwards or is_under(name, self.cluster))):
                local_names.append(name.removeprefix("*."))
        lines = [_record_line(name, kind, value, entry["ttl"]) for name, kind, value in entry["records"]]
        # Last, or 2.85 says that a wildcard's names do not exist when it is asked for another type.
        return lines + [f"local=/{name}/" for name in dict.fromkeys(local_names)]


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
        return f"address=/{name.removeprefix('*.')}/{value}"  # 2.85 accepts a star, and then matches nothing
    return f"host-record={name},{value},{ttl}"


def _implied_pointers(records: list[list[str]]) -> set[Key]:
    addresses = [value for name, kind, value in records if kind in ("A", "AAAA") and not name.startswith("*")]
    return {Key(ip_address(address).reverse_pointer, "PTR") for address in addresses}


def _pointers_to_keep(records: list[list[str]], foreign: dict[Key, ForeignAnswer]) -> list[list[str]]:
    """A host-record brings a PTR with it, which must not displace one from the hosts file or from upstream."""
    stated = {Key(name, kind) for name, kind, __ in records}
    displaced = [key for key in sorted(_implied_pointers(records) - stated) if key in foreign]
    return [[*key, min(foreign[key].values)] for key in displaced if foreign[key].source in (HOSTS_FILE, UPSTREAM)]
