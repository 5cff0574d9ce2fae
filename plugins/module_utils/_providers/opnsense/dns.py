"""Records on OPNsense, in whichever of Unbound and dnsmasq answers on port 53."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Mapping

from ..._core.addresses import family, of_family
from ..._core.changes import AnyItem, Changes
from ..._core.checks import opnsense, routers
from ..._core.findings import FindingError
from ..._dns import policy
from ..._dns.policy import ExistingRecord
from ..._dns.rrsets import Key, address_type, is_under, parents
from .._router import records
from .._router.records import ExistingHost, WantedHost
from .dnsmasq_dns import OpnSenseDnsmasqDns
from .options import OpnSenseDnsOptions
from .provider import OpnSenseProvider
from .resolver import AS_WILDCARD, PLAIN, WITH_POINTER, OpnSenseResolver
from .unbound import OpnSenseUnbound


class OpnSenseDns(OpnSenseProvider):
    params: OpnSenseDnsOptions
    options_class = OpnSenseDnsOptions
    section = "dns"
    services: list[OpnSenseResolver]

    def current_items(self) -> Iterable[AnyItem]:
        self.services = self.read_services([OpnSenseUnbound, OpnSenseDnsmasqDns])
        self.resolver = self._resolver_in_use()
        self.daemons = (self.resolver.name,) if self.resolver else ()
        self._current: list[AnyItem] = []
        for service in self.services:
            self._current += service.current_items()
        return self._current

    def _resolver_in_use(self) -> OpnSenseResolver | None:
        enabled = [service for service in self.services if service.is_enabled]
        for resolver in enabled:
            if resolver.port == "53":
                return resolver
        if not any(isinstance(resolver, OpnSenseUnbound) for resolver in enabled):
            self.require_all_read()
        if not enabled:
            if self.present:
                raise FindingError(opnsense.NO_RESOLVER.about(self.url))
            return None
        resolver = enabled[0]
        if self.present:  # another program has port 53, such as an ad blocker
            self.report(opnsense.RESOLVER_ON_OTHER_PORT.about(self.url, service=resolver.name, port=resolver.port))
        return resolver

    def _unmanaged_hosts(self, resolver: OpnSenseResolver) -> list[ExistingHost]:
        return [host for host in resolver.hosts if not self.marker.owns(host.description)]

    def _unmanaged_names(self, resolver: OpnSenseResolver) -> list[str]:
        return [*(host.name for host in self._unmanaged_hosts(resolver)), *resolver.aliases, *resolver.other_names]

    def keys_to_watch(self) -> list[Key]:
        return records.sample_keys(self._unmanaged_names(self.resolver), self.cluster) if self.resolver else []

    def desired_items(self) -> Iterator[AnyItem]:
        resolver = self.resolver
        if not self.present or resolver is None:
            return
        wanted = self.params["records"]
        unmanaged, indirect = self._unmanaged_hosts(resolver), resolver.indirect_hosts()
        unmanaged_names = [*self._unmanaged_names(resolver), *(host.name for host in indirect)]

        ours = [item.host for item in self._current if isinstance(item, resolver.item_type)]
        local_pointers = records.local_pointers(unmanaged)
        upstream_pointers = records.upstream_pointers(self, wanted, {host.address for host in ours if host.has_pointer})
        records.remember_pointer_owners(self, wanted, unmanaged)
        hosts = records.wanted_hosts(self, wanted, local_pointers, upstream_pointers)

        resolver.check(hosts, unmanaged_names)
        served = {*(host.name for host in resolver.hosts), *resolver.aliases, *resolver.other_names}
        records.require_nothing_hidden(self, wanted, served)
        unsupported = [Key(record["name"], record["type"]) for record in records.of_other_types(wanted)]
        if unsupported:
            self.report(opnsense.ONLY_ADDRESS_RECORDS.about(unsupported))

        # Our row cannot take the PTR from a row that was there before it, so only upstream PTRs are at risk.
        at_risk = {address: name for address, name in upstream_pointers.items() if address not in local_pointers}
        parent_names: set[str] = set()
        for name in (*unmanaged_names, *(host.name for host in hosts)):
            parent_names.update(parents(name))
        for host in sorted(hosts, key=lambda host: not host.has_pointer):
            in_rows = _addresses_of(host, unmanaged)
            self._require_free_name(host, resolver, in_rows or _addresses_of(host, indirect))
            if not in_rows:
                note = self._note_for(host, resolver, parent_names, at_risk)
                yield resolver.item_for(resolver.row_for(host.name, host.address, note), host.name, host.address, note)

    def _require_free_name(self, host: WantedHost, resolver: OpnSenseResolver, existing_addresses: list[str]) -> None:
        if existing_addresses and host.address not in existing_addresses:
            key = Key(host.name, address_type(host.address))
            policy.report_conflict(self, key, ExistingRecord(set(existing_addresses), self.url))
        elif host.name in resolver.aliases:
            self.report(routers.NAME_IS_ALIAS.about(host.name))

    def _note_for(
        self, host: WantedHost, resolver: OpnSenseResolver, parent_names: Collection[str], at_risk: Mapping[str, str]
    ) -> str:
        """Choose how to store a host. `parent_names` has the names that have other names below them.

        Where every row answers in reverse, a name that must not do so becomes a wildcard, if nothing lies below it.
        """
        if host.has_pointer:
            return WITH_POINTER
        if host.name.startswith("*.") or resolver.can_omit_pointers():
            return PLAIN
        if is_under(host.name, self.cluster) and host.name != self.cluster and host.name not in parent_names:
            return AS_WILDCARD
        if host.address in at_risk and not self.force:
            self.report(
                opnsense.HOST_HIDES_POINTER.about(host.name, address=host.address, hidden=at_risk[host.address])
            )
        else:
            self.report(opnsense.POINTER_CANNOT_BE_OMITTED.about(host.name, address=host.address))
        return PLAIN

    def review(self, changes: Changes) -> None:
        super().review(changes)
        if self.resolver:
            aliases = []
            for change in changes.of(self.resolver.item_type, "delete"):
                aliases += self.resolver.aliases_on(change.existing.row)
            records.require_no_alias_lost(self, aliases)


def _addresses_of(wanted: WantedHost, existing: Iterable[ExistingHost]) -> list[str]:
    """Return the addresses that existing hosts give to the wanted one's name, in the same address family."""
    return of_family((host.address for host in existing if host.name == wanted.name), family(wanted.address))
