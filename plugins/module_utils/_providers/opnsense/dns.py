"""Records on OPNsense, in whichever of Unbound and dnsmasq answers on port 53."""

from __future__ import annotations

from collections.abc import Collection, Iterator

from ..._core.addresses import family, of_family
from ..._core.arguments import RECORDS, RecordsArguments, texts
from ..._core.changes import AnyItem, Changes
from ..._core.findings import format_list
from ..._dns.rrsets import Key, is_under
from .._router import records
from .._router.records import Host
from .dnsmasq_dns import DnsmasqDns
from .provider import CONNECTION, OpnSense, SessionOptions
from .resolver import AS_WILDCARD, PLAIN, POINTER, Entry, Resolver
from .unbound import Unbound


class DnsOptions(SessionOptions, RecordsArguments):
    addresses: list[str]


class OpnSenseDns(OpnSense):
    params: DnsOptions
    section = "dns"
    arguments = {**CONNECTION, **RECORDS, "addresses": texts()}
    servers: list[Resolver]

    def current_items(self) -> Iterator[AnyItem]:
        self.servers = self.read_servers([Unbound, DnsmasqDns])
        self.server = self._in_use()
        self.daemons = (self.server.service,) if self.server else ()
        self.found = [item for server in self.servers for item in server.current_items()]
        return iter(self.found)

    def _in_use(self) -> Resolver | None:
        enabled = [server for server in self.servers if server.is_enabled]
        if asked := [server for server in enabled if server.port == "53"]:
            return asked[0]
        if not any(isinstance(server, Unbound) for server in enabled):
            self.require_all_read()
        if self.present and not enabled:
            message = "neither Unbound nor dnsmasq is on"
            raise self.refusal("resolver", self.params["url"], message, "turn one of them on, or use another provider")
        if self.present:  # an ad blocker, say, has port 53
            message = f"the records go to {enabled[0].service} on port {enabled[0].port}, and the nodes ask on port 53"
            self.warn("resolver", self.params["url"], message, "have the server there forward to it, PTRs too")
        return enabled[0] if enabled else None

    def _foreign(self, server: Resolver) -> list[Entry]:
        return [entry for entry in server.entries if not self.marker.owns(entry.description)]

    def _others_names(self, server: Resolver) -> list[str]:
        return [*(entry.name for entry in self._foreign(server)), *server.aliases, *server.other_names]

    def others_questions(self) -> list[Key]:
        return records.sample_of(self._others_names(self.server), self.cluster) if self.server else []

    def desired_items(self) -> Iterator[AnyItem]:
        if not self.present or not (server := self.server):
            return
        wanted, foreign, neighbours = self.params["records"], self._foreign(server), server.neighbours()
        theirs = [*self._others_names(server), *(entry.name for entry in neighbours)]
        in_reverse = [(each.name, each.address) for each in foreign if each.adds_pointer and each.name[0] != "*"]
        with_our_pointer = {
            item.name.split()[1] for item in self.found if item.kind == server.kind and item.value["ptr"]
        }
        elsewhere = records.pointers_elsewhere(self, wanted, with_our_pointer)
        for entry in foreign:
            records.remember_owner_of(self, wanted, [entry.address], entry.description)
        hosts = records.hosts_in(self, wanted, in_reverse + elsewhere)
        server.check(hosts, theirs)
        served = {*(entry.name for entry in server.entries), *server.aliases, *server.other_names}
        records.require_nothing_hidden(self, wanted, served)
        if others := records.other_types(wanted):
            subject = format_list(f"{record['name']} {record['type']}" for record in others)
            self.fault(
                "type", subject, "OPNsense's hosts here take addresses only", "remove it, or use another provider"
            )
        # Only a PTR from upstream needs guarding: a row that was there before ours stays the first.
        upstream = {address for __, address in elsewhere} - {address for __, address in in_reverse}
        parents = _parents_of([*theirs, *(host.name for host in hosts)])
        for host in sorted(hosts, key=lambda host: not host.has_pointer):
            if self._is_free(host, server, foreign, neighbours):
                note = self._note_for(host, server, parents, upstream)
                yield server.item_for(server.row_for(host.name, host.address, note), host.name, host.address, note)

    def _is_free(self, host: Host, server: Resolver, foreign: list[Entry], neighbours: list[Entry]) -> bool:
        """Whether we have to make it."""
        rows, others = (
            of_family((entry.address for entry in entries if entry.name == host.name), family(host.address))
            for entries in (foreign, neighbours)
        )
        if (existing := rows or others) and host.address not in existing:
            message = f"someone else's {'override' if rows else 'host'} answers with {format_list(existing)}"
            self.fault("conflict", host.name, message, "remove that one, or change the description")
        elif host.name in server.aliases:
            self.fault("conflict", host.name, "someone else's alias has this name", "remove that alias")
        return not rows

    def _note_for(self, host: Host, server: Resolver, parents: Collection[str], upstream: Collection[str]) -> str:
        """Where every row brings a PTR, a name that must have none is made a wildcard, if nothing lies below it."""
        if host.has_pointer:
            return POINTER
        if host.name.startswith("*.") or server.can_omit_pointers():
            return PLAIN
        if is_under(host.name, self.cluster) and host.name != self.cluster and host.name not in parents:
            return AS_WILDCARD
        if host.address in upstream and not self.force:
            message = f"the router would give it the PTR of {host.address}, and hide the one that is upstream"
            self.fault("conflict", host.name, message, "publish it on that server instead, or set day0_force")
        else:
            message = f"this provider cannot leave the PTRs out: {host.address} may answer in reverse with this name"
            self.warn("pointers", host.name, message, "accept that, or use Unbound in OPNsense 26.1.3 or later")
        return PLAIN

    def review(self, changes: Changes) -> None:
        super().review(changes)
        if server := self.server:
            rows = [change.found for change in changes.of(server.kind, "delete")]
            records.require_no_alias_lost(self, (name for row in rows for name in server.aliases_on(row)))


def _parents_of(names: list[str]) -> set[str]:
    """Every name that has one of these below it."""
    return {name.split(".", depth)[-1] for name in names for depth in range(1, name.count(".") + 1)}
