"""The base class of a daemon that answers other clients' DNS queries, and must still do so after our change."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from ..._core.checks import host_dns
from ..._core.findings import FindingError
from ..._dns.lookup import system_resolvers
from ..._dns.rrsets import ADDRESS_TYPES, Key, is_under, parents, pointer_key
from ..._dns.watch import AnswerWatch
from .. import network
from ..daemon import DaemonProvider
from ..dhcp.state import dhcp_states, reservations_of
from ..state import StateT
from .state import dns_states

SAMPLE_SIZE = 20  # of the names in the daemon's files, and again of the host's neighbours
MOST_ADDRESSES = 4  # of the daemon, that are queried
SETTLING_SECONDS = 5


class DnsDaemon(DaemonProvider[StateT]):
    """Queries a sample of other clients' names before and after each restart, and fails if one is lost.

    `HostProvider` then restores the old files. dnsmasq's DHCP provider is one of these too, since it restarts the same
    daemon.
    """

    @property
    @abstractmethod
    def has_other_clients(self) -> bool:
        """Return True if others rely on the daemon, so that we may add to what it does and restrict nothing."""

    @abstractmethod
    def unmanaged_keys(self) -> Iterable[Key]:
        """Return the records that the daemon's files define, apart from this cluster's."""

    @property
    def host_resolvers(self) -> list[str]:
        """Return the other machines that this host uses as its DNS servers."""
        return [address for address in system_resolvers() if not self.has_address(address)]

    def answering_addresses(self) -> list[str]:
        """Return the addresses on which the daemon listens now: IPv4 first, and loopback last."""
        units = {*self.units(), *self.packaged_units()}
        bound = {listener.address for listener in network.listening_sockets("udp", 53) if listener.unit in units}
        addresses = [own.ip for own in self.addresses if not own.is_link_local]
        if "" not in bound:  # which stands for every address
            addresses = [address for address in addresses if str(address) in bound]
        return [str(address) for address in sorted(addresses, key=lambda ip: (ip.is_loopback, ip.version))]

    @contextmanager
    def guarding_others(self) -> Iterator[None]:
        node_names = self._short_node_names()

        def may_be_a_node(name: str) -> bool:
            return is_under(name, self.cluster) or name.partition(".")[0] in node_names

        watch = AnswerWatch(lambda: self.answering_addresses()[:MOST_ADDRESSES], may_change=may_be_a_node)
        keeps_answering = self.has_other_clients or dns_states(self.all_states)
        if keeps_answering and not self.force:
            watch.add(self._sample())
            # A neighbour's name is the best example that we have of what the daemon looks up elsewhere.
            neighbour_names = set[str]()
            for key, values in watch.before.items():
                if key.type == "PTR":
                    neighbour_names.update(values)
            watch.add(self._without_ours(Key(name, "A") for name in sorted(neighbour_names)))
        yield
        lost = watch.wait_for_answers(SETTLING_SECONDS)
        if lost:
            raise FindingError(
                host_dns.ANSWERS_LOST.about(self.host, section=self.section, tool=self.tool, records=lost)
            )

    def _sample(self) -> list[Key]:
        """Return some of the daemon's own records, the PTRs of the host and its neighbours, and the parent domains."""
        unmanaged = self._without_ours(self.unmanaged_keys())
        evenly_spread = unmanaged[:: len(unmanaged) // SAMPLE_SIZE + 1]
        addresses = [*(str(own.ip) for own in self.addresses if not own.is_loopback), *network.neighbours()]
        keys = [pointer_key(address) for address in addresses[:SAMPLE_SIZE]]
        for parent in parents(self.cluster):
            keys += [Key(parent, record_type) for record_type in ("SOA", "A", "MX")]
        return evenly_spread + self._without_ours(keys)

    def _without_ours(self, keys: Iterable[Key]) -> list[Key]:
        """Leave out the names that this very change may remove."""
        our_names = set()
        for state in dns_states([self.stored]):
            for name, record_type, value in state["records"]:
                our_names.add(name)
                if record_type in ADDRESS_TYPES:
                    our_names.add(pointer_key(value).name)
        return [
            key for key in dict.fromkeys(keys) if key.name not in our_names and not is_under(key.name, self.cluster)
        ]

    def _short_node_names(self) -> set[str]:
        """Return the host names of all clusters' reservations.

        dnsmasq also answers with the names in its leases, and gives each name to only one machine. So such an answer
        may rightly change, even if it comes from another cluster's lease.
        """
        nodes = reservations_of(dhcp_states([self.stored, *self.all_states]))
        return {node["name"].partition(".")[0] for node in nodes}
