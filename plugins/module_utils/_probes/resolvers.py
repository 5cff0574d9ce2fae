"""Asks each of the nodes' resolvers for every name that the nodes will look up."""

from __future__ import annotations

import os
from collections.abc import Iterable, Sequence
from ipaddress import ip_address

from .._core.addresses import as_address
from .._core.concurrency import concurrently, in_background
from .arguments import ExpectedNode, ExpectedRecord
from .machine import ProbeMachine
from .measurements import DnsReply, NameLookups, NetworkSettings, ResolverMeasurements, SearchDomainReplies
from .source import ProbeSource

QUERIES_AT_ONCE = 64  # dnsmasq forwards 150 queries at a time


def query_key(record: ExpectedRecord) -> str:
    """Return the key of a record's reply in `NameLookups`."""
    return f"{record['name']} {record['type']}"


def is_accepted(record: ExpectedRecord, values: Iterable[str]) -> bool:
    """Return True if the values are one of the record's right answers."""
    given = set(values)
    if record["accepted"] is None:
        return bool(given)
    if record["among_others"]:
        return any(given >= set(right) for right in record["accepted"])
    return any(given == set(right) for right in record["accepted"])


class ResolverProbe:
    """Measures a node's resolvers, and looks up names for the other measurements as that node would."""

    def __init__(self, machine: ProbeMachine, source: ProbeSource, settings: NetworkSettings) -> None:
        self.machine = machine
        self.source = source
        self.expected = source.expected
        self.search = settings["search"]
        self.servers = settings["resolvers"] if self.expected["checks_dns"] else []
        self.random_label = f"day0-{os.urandom(4).hex()}"
        self._api_replies = in_background(self._ask_for_api)

    def locate(self, host: str) -> list[str]:
        """Return a host's addresses as the node would get them. If no resolver is known, use this machine's."""
        if as_address(host):
            return [host]
        if not self.servers:
            return self.machine.addresses_of(host)
        for server in filter(self._works, self.servers):
            addresses = self._ask_for_address(server, host)["values"]
            if addresses:
                return addresses
        return []

    def measure(self, nodes: Sequence[ExpectedNode]) -> list[ResolverMeasurements]:
        records = list(self.expected["records"])
        for node in nodes:
            records += node["records"]
        return list(concurrently(lambda server: self._measure_server(server, records), self.servers).values())

    def _ask_for_api(self) -> dict[tuple[str, bool], DnsReply]:
        """Return each server's reply to one query, by the server and by whether TCP was used."""
        name = f"api.{self.expected['domain']}"
        ways = [(server, tcp) for server in self.servers for tcp in (False, True)]
        return concurrently(lambda way: self.machine.resolve(way[0], name, "A", way[1]), ways)

    def _answers(self, server: str, *, tcp: bool) -> bool:
        reply = self._api_replies.result()[server, tcp]
        # A resolver may rightly refuse whoever is outside the machine network.
        return reply["answered"] and (reply["status"] != "REFUSED" or self.source.is_on_machine_network)

    def _works(self, server: str) -> bool:
        return self._answers(server, tcp=False) or self._answers(server, tcp=True)

    def _ask(self, server: str, name: str, record_type: str) -> DnsReply:
        needs_tcp = not self._answers(server, tcp=False)
        return self.machine.resolve(server, name.replace("*", self.random_label), record_type, needs_tcp)

    def _ask_for_address(self, server: str, name: str) -> DnsReply:
        """Ask in each of the cluster's IP families, until one has an address."""
        record_types = ["AAAA" if ":" in cidr else "A" for cidr in self.expected["machine"]] or ["A"]
        for record_type in dict.fromkeys(record_types):
            reply = self._ask(server, name, record_type)
            if reply["values"]:
                break
        return reply

    def _measure_server(self, server: str, records: Sequence[ExpectedRecord]) -> ResolverMeasurements:
        api_replies = self._api_replies.result()
        return ResolverMeasurements(
            server=self.machine.destination(server),
            by_udp=api_replies[server, False],
            by_tcp=api_replies[server, True],
            lookups=self._look_up_names(server, records) if self._works(server) else None,
        )

    def _look_up_names(self, server: str, records: Sequence[ExpectedRecord]) -> NameLookups:
        by_key = {query_key(record): record for record in records}
        replies = concurrently(
            lambda key: self._ask(server, by_key[key]["name"], by_key[key]["type"]), by_key, QUERIES_AT_ONCE
        )
        wrong_ptrs = [
            record["name"]
            for key, record in by_key.items()
            if record["type"] == "PTR" and not is_accepted(record, replies[key]["values"])
        ]
        aliases = concurrently(lambda name: self._ask(server, name, "CNAME")["values"], wrong_ptrs, QUERIES_AT_ONCE)
        search_domains = in_background(lambda: self._search_domains(server))
        registries = in_background(lambda: self._registries(server))
        pool_ptrs = {
            address: self._ask(server, ip_address(address).reverse_pointer, "PTR")
            for address in self.expected["unnamed_pool"]
        }
        return NameLookups(
            records=replies,
            ptr_aliases={name: targets[0] for name, targets in aliases.items() if targets},
            search_domains=search_domains.result(),
            registries=registries.result(),
            pool_ptrs=pool_ptrs,
        )

    def _search_domains(self, server: str) -> dict[str, SearchDomainReplies]:
        domains = list(self.search)
        if self.expected["uses_domain"]:
            domains.insert(0, self.expected["domain"])
        names = [f"{label}.{domain}" for domain in domains for label in ("*", "localhost")]
        replies = concurrently(lambda name: self._ask_for_address(server, name), names)
        return {
            domain: SearchDomainReplies(random_name=replies[f"*.{domain}"], localhost=replies[f"localhost.{domain}"])
            for domain in domains
        }

    def _registries(self, server: str) -> dict[str, DnsReply]:
        hosts = [
            service["host"]
            for service in self.expected["services"]
            if service["step"] == "images" and not service["is_proxied"] and not as_address(service["host"])
        ]
        return concurrently(lambda host: self._ask_for_address(server, host), hosts)
