"""What the DNS servers that we run on a host have in common."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

from ..._core import dependencies
from ..._core.addresses import ANYWHERE, family, not_covered
from ..._core.arguments import COMMON, RECORDS, RESOLVER, ResolverArguments
from ..._core.changes import Changes
from ..._core.dependencies import Dependency
from ..._core.findings import format_list
from ..._core.ownership import OwnershipMarker
from ..._dns import rrsets
from ..._dns.lookup import resolve
from ..._dns.rrsets import Key, is_under
from ..._dns.policy import require_no_ingress_above
from ..._dns.upstream import Upstream
from .. import openings
from ..entries import DnsEntry
from ..provider import HostOptions
from .name_server import NameServer

UPSTREAM = "the upstream name server"


class DnsOptions(HostOptions, ResolverArguments):
    pass


class ForeignAnswer(NamedTuple):
    """What someone else already serves for one name and type."""

    values: set[str]
    source: str  # a file, a zone or a cluster, as a message names it


class DnsServer(NameServer[DnsEntry]):
    params: DnsOptions
    section = "dns"
    arguments = {**COMMON, **RECORDS, **RESOLVER}
    free_text = ("value",)

    def request(self) -> DnsEntry:
        params = self.params
        # Where the nodes will ask, if that is here; else wherever the host is on their network.
        addresses = [address for address in params["addresses"] if self.has_address(address)]
        if not addresses:
            addresses = [str(own.ip) for own in self.addresses_on(params["networks"])]
        if not addresses:
            message = f"it has no address on {format_list(params['networks'])}"
            raise self.refusal("address", self.host, message, "list the address to serve on in `networks.nameservers`")
        clients = dict.fromkeys(params["networks"] + params["clients"])
        forwarders = [address for address in params["forwarders"] if not self.has_address(address)]
        return {
            "cluster": self.cluster,
            "section": self.section,
            "roles": self.params["roles"],
            "addresses": sorted(addresses),
            "clients": [cidr for cidr in clients if not cidr.endswith("/0")],
            "limits_clients": True,
            "forwarders": forwarders,
            "ttl": params["ttl"],
            "records": self._records(),
            "openings": openings.needed(("53/tcp", "53/udp"), params["networks"] + addresses),
        }

    def allowed_clients(self) -> Sequence[str]:
        """Return the ranges that we allow to send queries: all, where the site's own configuration decides that."""
        raise NotImplementedError

    def _report_closed_path(self) -> None:
        """Report that a server which answered anyone will now answer only its clients."""
        entry, stored = self.entry, self.ledger.entry
        if not entry or not stored or stored.get("limits_clients"):
            return
        families = set(map(family, entry["addresses"]))
        closed = not_covered([cidr for cidr in ANYWHERE if family(cidr) in families], self.allowed_clients())
        if not closed:
            return
        allowed = format_list(entry["clients"])
        message = f"{self.tool} answers DNS queries from anyone, and this run would allow only {allowed}"
        ranges = ", ".join(f'"{cidr}"' for cidr in closed)
        fix = (
            f"to keep it open, add `{{protocol: udp, ports: 53, sources: [{ranges}], destinations: [dns_server]}}`"
            " and the same for tcp to `extra_flows`; to close it, list its users in `networks.clients` and set"
            " day0_force once"
        )
        self.report_disruption("closes", f"{format_list(entry['addresses'])} port 53", message, fix)

    def dependencies_in(self, entry: DnsEntry) -> Iterable[Dependency]:
        for record in entry["records"]:
            if record not in entry.get("copied", ()):
                name, record_type, value = record
                yield from dependencies.of_record(name, record_type, [value])

    def _remember_owner_of(self, key: Key) -> None:
        for other in self.other_tenants:
            if any(Key(name, record_type) == key for name, record_type, __ in other["records"]):
                self.remember_owner(str(OwnershipMarker(other["cluster"])))

    def forwarders_for(self, tenants: Iterable[DnsEntry]) -> list[str]:
        """Of a server that is ours alone."""
        stated = dict.fromkeys(address for tenant in tenants for address in tenant["forwarders"])
        return list(stated) or self.host_resolvers

    def require_same_forwarders(self, entry: DnsEntry) -> None:
        """A server has one list of them. Other clusters' names may resolve only through those that it has now."""
        stored = self.ledger.entry
        is_new = entry["forwarders"] != (stored["forwarders"] if stored else [])
        now = self.forwarders_for([*self.other_tenants, *([stored] if stored else [])])
        after = self.forwarders_for([*self.other_tenants, entry])
        if is_new and self.other_tenants and now and set(after) != set(now) and not self.force:
            others = format_list(other["cluster"] for other in self.other_tenants)
            message = f"it also serves {others}, and asks {format_list(now)} for other names"
            self.fault(
                "forwarders", self.host, message, "use those in `dns.forwarders`, or set day0_force to change them"
            )

    @cached_property
    def upstream(self) -> Upstream | None:
        """Whoever knows the names that this host does not have in its own files."""
        if self.is_borrowed:
            servers = self.answering_addresses()
        else:
            servers = self.params["forwarders"] or self.forwarders_for(self.other_tenants)
        return Upstream(servers[0]) if servers else None

    def sites_forwarders(self) -> list[str]:
        """Of a borrowed server, as its own configuration has them."""
        raise NotImplementedError

    def answers_elsewhere(self, entry: DnsEntry, also: Iterable[Key] = ()) -> dict[Key, ForeignAnswer]:
        """What the site's server says today, where a new record of ours outside the cluster's domain would differ."""
        if not self.is_borrowed or not self.upstream:
            return {}
        stored = {Key(*record[:2]) for record in self.ledger.entry["records"]} if self.ledger.entry else set()
        wanted = rrsets.grouped(self.params["records"])
        keys = [key for key in (*wanted, *also) if key not in stored and not is_under(key.name, self.cluster)]
        our_names = {name for name, __, __ in entry["records"]}
        answers = {}
        for key, values in self.upstream.records([key for key in keys if "*" not in key.name]).items():
            is_ours = all(value in our_names or is_under(value, self.cluster) for value in values) and key.type == "PTR"
            is_equal = values == {value for *at, value in entry["records"] if Key(*at) == key}
            may_be_replaced = self.force and key in wanted and not wanted[key][0]["optional"]
            if not (is_ours or is_equal or may_be_replaced):
                answers[key] = ForeignAnswer(values, UPSTREAM)
        for alias in (key for key in keys if key.type == "CNAME" and not self.force):
            if hidden := not self.upstream.records([alias]) and self.upstream.other_types(alias.name, [alias]):
                answers[alias] = ForeignAnswer({f"a record of type {key.type}" for key in hidden}, UPSTREAM)
        return answers

    def _require_upstream_was_heard(self, upstream: Upstream) -> None:
        """Silence is usual on a site with no way out. From the forwarders themselves it is an outage."""
        if not (unanswered := [key for key in upstream.unanswered if key.type != "SOA"]):
            return
        forwarders = self.sites_forwarders()
        names = list(dict.fromkeys(key.name for key in unanswered))
        outside = [name for name in names if not rrsets.is_reverse(name) and not is_under(name, self.cluster)]
        if outside and forwarders and not any(resolve(server, self.cluster, "SOA").answered for server in forwarders):
            message = f"{UPSTREAM}, {format_list(forwarders)}, does not answer, so our records might hide its own"
            self.fault("upstream", format_list(outside), message, "run again when it is back, or set day0_force")
        else:
            message = (
                f"{self.tool} on {self.host} could not look these up, so our records might hide others of that name"
            )
            self.warn(
                "upstream",
                format_list(names),
                message,
                "if its upstream is down, tear down and provision when it is back",
            )

    def require_nothing_hidden(self, zones: Iterable[str], entry: DnsEntry) -> None:
        """We are about to answer for these domains, and every name below them, for the first time."""
        if not self.upstream or self.force:
            return
        carried = {Key(*record[:2]) for record in entry["records"]}
        for zone in zones:
            if zone == self.cluster and not self.is_borrowed:
                continue  # nobody asks this server yet
            is_above = zone != self.cluster and is_under(self.cluster, zone)
            if hidden := f"the names under {zone}" if is_above else self.upstream.hidden_by_zone(zone, carried):
                message = f"{self.tool} would answer for all of this domain, and hide {hidden} on {UPSTREAM}"
                fix = "publish these records on that server instead, or set day0_force to hide what it has"
                ours = [name for name, __, __ in entry["records"] if name.removeprefix("*.") == zone]
                self.fault("conflict", format_list(dict.fromkeys(ours or [zone])), message, fix)

    def _records(self) -> list[list[str]]:
        """Name, type and value. A value that is not known yet keeps the one that was there."""
        stored = self.ledger.entry["records"] if self.ledger.entry else []
        records = []
        for key, group in rrsets.grouped(self.params["records"]).items():
            values = [record["value"] for record in group if record["value"] is not None]
            if len(values) < len(group):
                records += [record for record in stored if Key(*record[:2]) == key]
                continue
            for value in values:
                self._require_plain_value(key, value)
                records.append([key.name, key.type, rrsets.plain_value(key.type, value)])
        return records

    def _require_plain_value(self, key: Key, value: str) -> None:
        """Only a TXT record's value is quoted where it is written."""
        if key.type == "TXT":
            self._require_plain_options(value, "value")
        elif key.type == "SRV":
            self._require_plain_options(value.split(), key.name)
        else:
            self._require_plain_options(value, key.name)

    def leave_to_others(self, entry: DnsEntry, foreign: Mapping[Key, ForeignAnswer]) -> DnsEntry:
        """Drop records that someone else already serves, and refuse those that differ."""
        left_to_others = set()
        for key, group in rrsets.grouped(self.params["records"]).items():
            theirs = foreign.get(key) or foreign.get(Key(key.name, "CNAME"))
            if not theirs:
                if group[0]["optional"] and self.ledger.entry and self.upstream and key in self.upstream.unanswered:
                    left_to_others.add(key)  # as on the last run, when the upstream may have had one
                continue
            left_to_others.add(key)
            wanted = {rrsets.plain_value(key.type, record["value"]) for record in group if record["value"]}
            if theirs.values != wanted:
                message = f"{theirs.source} already answers with {format_list(sorted(theirs.values))}"
                if group[0]["optional"]:
                    self.warn("conflict", key, message, "nothing: it is left as it is")
                else:
                    fix = "remove that record, or change the description"
                    fix += ", or set `dns.reverse: false` to ask its owner" if key.type == "PTR" else ""
                    fix += ", or set day0_force" if theirs.source == UPSTREAM else ""
                    self._remember_owner_of(key)
                    self.fault("conflict", key, message, fix)
        return {**entry, "records": [record for record in entry["records"] if Key(*record[:2]) not in left_to_others]}

    def review(self, changes: Changes) -> None:
        self._report_closed_path()
        if self.entry and not self.ledger.entry:
            require_no_ingress_above(self, self._has_wildcard)
        if self.entry and changes:
            self.require_free("udp", 53, self.entry["addresses"])
            if self.is_borrowed and self.upstream and not self.force:
                self._require_upstream_was_heard(self.upstream)
        super().review(changes)

    def _has_wildcard(self, wildcard: str) -> bool:
        if any(record[0] == wildcard for other in self.other_tenants for record in other["records"]):
            return True
        return self.upstream is not None and self.upstream.has_wildcard(wildcard)

    def listening(self) -> Iterable[tuple[str, int]]:
        return [("udp", 53)] if self.tenants else []
