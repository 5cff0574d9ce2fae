"""A daemon that answers other people's DNS questions, and must still do so after our change."""

from __future__ import annotations

import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from ipaddress import ip_address

from ..._core.concurrency import concurrently
from ..._core.findings import format_list
from ..._dns.lookup import resolve, system_resolvers
from ..._dns.rrsets import Key, is_under
from .. import system
from ..daemon import Daemon
from ..entries import EntryT, dhcp_entries, dns_entries

SAMPLE_SIZE = 20  # of the names in its files, and again of the host's neighbours
MOST_ADDRESSES = 4
SETTLING_SECONDS = 5


class NameServer(Daemon[EntryT]):
    @property
    def is_borrowed(self) -> bool:
        """Whether others rely on it, so that we may add to what it does and restrict nothing."""
        raise NotImplementedError

    def others_questions(self) -> Iterable[Key]:
        """What its files say that it answers, for anyone but this cluster."""
        raise NotImplementedError

    @property
    def host_resolvers(self) -> list[str]:
        return [address for address in system_resolvers() if not self.has_address(address)]

    def answering_addresses(self) -> list[str]:
        units = {*self.units(), *self.packaged_units()}
        bound = {found.address for found in system.sockets("udp", 53) if found.unit in units}
        usable = [own.ip for own in self.addresses if not own.is_link_local and {"", str(own.ip)} & bound]
        return [str(address) for address in sorted(usable, key=lambda ip: (ip.is_loopback, ip.version))]

    @contextmanager
    def watching(self) -> Iterator[None]:
        goes_on_answering = self.is_borrowed or dns_entries(self.all_tenants)
        before = self._answered(self._sample()) if goes_on_answering and not self.force else {}
        # A neighbour's name is the best example that there is of what the server looks up elsewhere.
        names = {name for key, values in before.items() if key.type == "PTR" for name in values}
        before |= self._answered(self._not_ours(Key(name, "A") for name in sorted(names)))
        yield
        deadline = time.monotonic() + SETTLING_SECONDS
        gone = list(before)
        while gone := sorted(set(gone) - set(self._answered(gone))):
            if time.monotonic() > deadline:
                message = f"with the new files {self.tool} no longer answered {format_list(gone)}"
                raise self.refusal(
                    "bystanders", self.host, message, "correct the cause, or set day0_force to accept it"
                )
            time.sleep(0.2)

    def _sample(self) -> list[Key]:
        stated = self._not_ours(self.others_questions())
        spread = stated[:: len(stated) // SAMPLE_SIZE + 1]
        addresses = [*(str(own.ip) for own in self.addresses if not own.is_loopback), *system.neighbours()]
        pointers = [Key(ip_address(address).reverse_pointer, "PTR") for address in addresses[:SAMPLE_SIZE]]
        labels = self.cluster.split(".")
        parents = [".".join(labels[start:]) for start in range(1, len(labels))]
        above = [Key(parent, kind) for parent in parents for kind in ("SOA", "A", "MX")]
        return spread + self._not_ours([*pointers, *above])

    def _not_ours(self, keys: Iterable[Key]) -> list[Key]:
        """Less the names that this very change may take away."""
        stored = [self.ledger.entry] if self.ledger.entry else []
        records = [record for entry in dns_entries(stored) for record in entry["records"]]
        addresses = [value for __, kind, value in records if kind in ("A", "AAAA")]
        names = {name for name, __, __ in records} | {ip_address(address).reverse_pointer for address in addresses}
        return [key for key in dict.fromkeys(keys) if key.name not in names and not is_under(key.name, self.cluster)]

    def _answered(self, keys: list[Key]) -> dict[Key, tuple[str, ...]]:
        """On any of its addresses."""
        servers = self.answering_addresses()[:MOST_ADDRESSES] if keys else []
        questions = [(server, key) for server in servers for key in keys]
        answers = concurrently(lambda question: resolve(question[0], *question[1]), questions, 64)
        return {
            key: answer.values
            for (__, key), answer in answers.items()
            if answer.values and not any(map(self._may_be_a_node, answer.values))
        }

    def _may_be_a_node(self, name: str) -> bool:
        """dnsmasq answers with the short names in its leases too, a former cluster's as well. One of each name wins."""
        entries = dhcp_entries(filter(None, (self.ledger.entry, *self.all_tenants)))
        short_names = {host["name"].partition(".")[0] for entry in entries for host in entry["reservations"]}
        return is_under(name, self.cluster) or name.partition(".")[0] in short_names
