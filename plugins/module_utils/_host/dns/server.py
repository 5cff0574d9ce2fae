"""The base class of the DNS servers on a host: dnsmasq and BIND.

It turns the module's options into the state that `state.py` defines, and applies the DNS policy to what the server
answers already, from its own files or from upstream. A server that we start answers only the cluster's clients, and
all clusters on it share one list of forwarders. One that has other clients keeps its own settings for both. A subclass
reads its server's configuration, and renders its files.
"""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import ClassVar

from ..._core import dependencies
from ..._core.addresses import ANYWHERE, family, not_covered
from ..._core.changes import Changes
from ..._core.checks import host_dns
from ..._core.dependencies import Dependency
from ..._core.extra_flows import format_extra_flow
from ..._core.findings import FindingError
from ..._core.ownership import OwnershipMarker
from ..._dns import policy, rrsets
from ..._dns.lookup import resolve
from ..._dns.options import HostDnsOptions
from ..._dns.policy import UPSTREAM, ExistingRecord
from ..._dns.rrsets import Key, is_under
from ..._dns.upstream import Upstream
from .. import openings
from ..plain_values import require_plain
from .daemon import DnsDaemon
from .state import DnsState, StoredRecord, key_of, keys_of, merged, names_of


class HostDnsServer(DnsDaemon[DnsState]):
    params: HostDnsOptions
    options_class: ClassVar[type] = HostDnsOptions
    section = "dns"
    free_text = ("value",)

    # What a subclass implements.

    @abstractmethod
    def allowed_clients(self) -> Sequence[str]:
        """Return the ranges from which we allow queries, which is all where unmanaged configuration decides that."""

    @abstractmethod
    def unmanaged_forwarders(self) -> list[str]:
        """Return the servers to which a daemon with other clients forwards, by its own configuration."""

    # The state.

    def desired_state(self) -> DnsState:
        params = self.params
        addresses = self._addresses_to_listen_on()
        clients = merged([params["networks"], params["clients"]])
        return {
            "cluster": self.cluster,
            "section": self.section,
            "roles": params["roles"],
            "addresses": sorted(addresses),
            "clients": [cidr for cidr in clients if not cidr.endswith("/0")],
            "limits_clients": True,
            "forwarders": [address for address in params["forwarders"] if not self.has_address(address)],
            "ttl": params["ttl"],
            "records": self._wanted_records(),
            "openings": openings.needed(("53/tcp", "53/udp"), params["networks"] + addresses),
        }

    def _addresses_to_listen_on(self) -> list[str]:
        """Return the nodes' DNS servers that are this host, or else the host's addresses on the nodes' networks."""
        networks = self.params["networks"]
        addresses = [address for address in self.params["addresses"] if self.has_address(address)]
        if not addresses:
            addresses = [str(own.ip) for own in self.addresses_on(networks)]
        if not addresses:
            raise FindingError(host_dns.NO_ADDRESS_ON_NETWORK.about(self.host, networks=networks))
        return addresses

    def _wanted_records(self) -> list[StoredRecord]:
        """Return the records to serve. Where a value is not known yet, the stored records of that key stay."""
        stored = self.stored["records"] if self.stored else []
        records = []
        for key, group in rrsets.grouped(self.params["records"]).items():
            values = [record["value"] for record in group if record["value"] is not None]
            if len(values) < len(group):
                records += [record for record in stored if key_of(record) == key]
                continue
            for value in values:
                if key.type != "TXT":  # only a TXT record's value is quoted where it is written
                    require_plain(value.split() if key.type == "SRV" else value, key.name)
                records.append([key.name, key.type, rrsets.plain_value(key.type, value)])
        return records

    def dependencies_in(self, state: DnsState) -> Iterator[Dependency]:
        for record in state["records"]:
            if record not in state.get("copied", ()):
                name, record_type, value = record
                yield from dependencies.of_record(name, record_type, [value])

    def listening_ports(self) -> Iterable[tuple[str, int]]:
        return [("udp", 53)] if self.section_states else []

    # Forwarders.

    def forwarders_for(self, states: Iterable[DnsState]) -> list[str]:
        """Return the forwarders of a server that has no other clients, and serves these clusters."""
        return merged(state["forwarders"] for state in states) or self.host_resolvers

    def require_same_forwarders(self, state: DnsState) -> None:
        """Refuse to change the server's one list of forwarders, on which other clusters may rely."""
        stored, others = self.stored, self.other_states
        if self.force or not others or state["forwarders"] == (stored["forwarders"] if stored else []):
            return
        before = self.forwarders_for([*others, stored] if stored else others)
        after = self.forwarders_for([*others, state])
        if before and set(after) != set(before):
            clusters = [other["cluster"] for other in others]
            self.report(host_dns.CHANGES_SHARED_FORWARDERS.about(self.host, clusters=clusters, forwarders=before))

    def report_unused_forwarders(self, state: DnsState) -> None:
        if state["forwarders"]:
            self.report(host_dns.FORWARDERS_NOT_USED.about(self.host, tool=self.tool, forwarders=state["forwarders"]))

    # What the server answers already.

    @cached_property
    def upstream(self) -> Upstream | None:
        """Return the server through which we see the names that this host does not have in its own files."""
        if self.has_other_clients:
            servers = self.answering_addresses()
        else:
            servers = self.params["forwarders"] or self.forwarders_for(self.other_states)
        return Upstream(servers[0]) if servers else None

    def upstream_records(self, state: DnsState, implied: Iterable[Key] = ()) -> dict[Key, ExistingRecord]:
        """Return what a server with other clients answers today, where a new record of ours would differ from that.

        `implied` has the keys for which the daemon would answer as a side effect of our records. Names in the cluster's
        domain are left to `require_domains_hide_nothing`.
        """
        if not self.has_other_clients or not self.upstream:
            return {}
        stored_keys = keys_of(self.stored)
        wanted = rrsets.grouped(self.params["records"])
        keys = [key for key in (*wanted, *implied) if key not in stored_keys and not is_under(key.name, self.cluster)]
        our_names = set(names_of(state))
        found = {}
        for key, values in self.upstream.records([key for key in keys if "*" not in key.name]).items():
            points_to_us = key.type == "PTR" and all(
                name in our_names or is_under(name, self.cluster) for name in values
            )
            is_equal = values == {record[2] for record in state["records"] if key_of(record) == key}
            if not (points_to_us or is_equal or policy.may_hide_upstream(self, wanted.get(key, ()))):
                found[key] = ExistingRecord(values, UPSTREAM)
        for key in keys:
            # A CNAME hides every other type of its name.
            if key.type == "CNAME" and not self.force and not self.upstream.records([key]):
                hidden = self.upstream.other_types(key.name, [key])
                if hidden:
                    found[key] = ExistingRecord(set(map(str, hidden)), UPSTREAM)
        return found

    def require_domains_hide_nothing(self, domains: Iterable[str], state: DnsState) -> None:
        """Check the domains for which, with every name below them, the server is about to answer for the first time."""
        if not self.upstream:
            return
        for domain in domains:
            if domain == self.cluster and not self.has_other_clients:
                continue  # nobody queries this server yet
            names = [name for name in names_of(state) if name.removeprefix("*.") == domain] or [domain]
            policy.require_domain_hides_nothing(self, self.upstream, domain, names, keys_of(state))

    def without_unmanaged(self, state: DnsState, existing: Mapping[Key, ExistingRecord]) -> DnsState:
        """Return the state without the records that the server answers already, and report those that differ."""
        left_out = policy.keys_left_to_others(self, self.params["records"], existing, self._marker_of_other_cluster)
        if self.stored and self.upstream:
            # An optional record that the last run left to upstream stays out while upstream cannot be reached.
            unanswered = set(self.upstream.unanswered)
            for key, group in rrsets.grouped(self.params["records"]).items():
                if group[0]["optional"] and key in unanswered:
                    left_out.add(key)
        return {**state, "records": [record for record in state["records"] if key_of(record) not in left_out]}

    def _marker_of_other_cluster(self, key: Key) -> str | None:
        for other in self.other_states:
            if key in keys_of(other):
                return str(OwnershipMarker(other["cluster"]))
        return None

    # The review.

    def review(self, changes: Changes) -> None:
        state = self.wanted
        if state and self.stored and not self.stored.get("limits_clients"):
            self._report_closing(state)
        if state and not self.stored:
            policy.require_no_ingress_above(self, self._has_wildcard)
        if state and changes:
            self.require_free("udp", 53, state["addresses"])
            if self.has_other_clients and self.upstream and not self.force:
                self._require_upstream_answered(self.upstream)
        super().review(changes)

    def _report_closing(self, state: DnsState) -> None:
        """Report it if a server that an earlier release left open to anyone will now answer only its clients."""
        families = set(map(family, state["addresses"]))
        closed = not_covered([cidr for cidr in ANYWHERE if family(cidr) in families], self.allowed_clients())
        if closed:
            flow = format_extra_flow("udp", 53, closed, "dns_server")
            self.report_disruption(
                host_dns.CLOSES_OPEN_SERVER.about(
                    state["addresses"], tool=self.tool, clients=state["clients"], flow=flow
                )
            )

    def _has_wildcard(self, wildcard: str) -> bool:
        if any(wildcard in names_of(other) for other in self.other_states):
            return True
        return self.upstream is not None and self.upstream.has_wildcard(wildcard)

    def _require_upstream_answered(self, upstream: Upstream) -> None:
        """Report the names that could not be looked up.

        That is usual on a network with no route to the internet. It is an outage if the forwarders are silent too.
        """
        names = list(dict.fromkeys(key.name for key in upstream.unanswered if key.type != "SOA"))
        if not names:
            return
        forwarders = self.unmanaged_forwarders()
        outside = [name for name in names if not rrsets.is_reverse(name) and not is_under(name, self.cluster)]
        if outside and forwarders and not any(resolve(server, self.cluster, "SOA").answered for server in forwarders):
            self.report(host_dns.UPSTREAM_DOWN.about(outside, forwarders=forwarders))
        else:
            self.report(host_dns.UPSTREAM_LOOKUP_FAILED.about(names, host=self.host, tool=self.tool))
