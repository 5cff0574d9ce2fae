"""DNS records in dnsmasq."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence

from ..._core.addresses import ANYWHERE, as_address
from ..._core.checks import host_dns
from ..._dns import policy
from ..._dns.policy import UPSTREAM, ExistingRecord
from ..._dns.rrsets import ADDRESS_TYPES, Key, grouped, is_under, pointer_key
from ..._host.dns.server import HostDnsServer
from ..._host.dns.state import DnsState, StoredRecord, key_of, keys_of, names_of
from .config import domains_and_target, options_in, short_name
from .daemon import HOSTS_FILE, DnsmasqProvider


class DnsmasqDns(DnsmasqProvider[DnsState], HostDnsServer):
    def desired_state(self) -> DnsState:
        self.require_usable()
        state = super().desired_state()
        self._require_answering_for_cluster()
        if self.has_own_upstream:
            self.report_unused_forwarders(state)
        else:
            self.require_same_forwarders(state)
        in_files = self._records_in_files()
        self.require_domains_hide_nothing(self._new_domains(state, in_files), state)
        existing = self._stored_copies() | self._answers_of_others(state) | in_files
        state = self.without_unmanaged(state, existing)
        copies = _pointers_to_copy(state, existing)
        state["records"] += copies
        from_upstream = [copy for copy in copies if existing[key_of(copy)].source == UPSTREAM]
        if from_upstream:
            state["copied"] = from_upstream
        return state

    def allowed_clients(self) -> Sequence[str]:
        query_filter = self.query_filter()
        return query_filter.clients if query_filter else ANYWHERE

    def unmanaged_forwarders(self) -> list[str]:
        stated = list(filter(None, (as_address(option.fields[0]) for option in self.options_named("server"))))
        return stated if self.options_named("no-resolv", "resolv-file") else stated + self.host_resolvers

    def _require_answering_for_cluster(self) -> None:
        for option in self.options_named("port"):
            if option.fields != ["53"]:
                self.report(host_dns.DNSMASQ_ON_OTHER_PORT.about(self.host, path=option.path))
        for option in self.options_named("server"):
            domains, server = domains_and_target(option)
            if server and self.cluster in domains:
                self.report(host_dns.DNSMASQ_FORWARDS_DOMAIN.about(self.cluster, path=option.path))

    def _records_in_files(self) -> dict[Key, ExistingRecord]:
        """Return the records that dnsmasq has from unmanaged files and from other clusters."""
        existing: dict[Key, ExistingRecord] = {}
        for key, value, path in self.unmanaged_records():
            if key not in existing:
                existing[key] = ExistingRecord({value}, path)
            elif key.type != "PTR":  # an address answers only with its first name
                existing[key].values.add(value)
        return existing

    def _answers_of_others(self, state: DnsState) -> dict[Key, ExistingRecord]:
        """Return `upstream_records`, without the PTRs that dnsmasq makes from our own nodes' leases."""
        answers = self.upstream_records(state, _implied_pointers(state))
        leased = {(pointer_key(line.address), line.name.lower()) for line in self.lease_lines()}
        for record in state["records"]:
            key, name = key_of(record), short_name(record[2])
            if key in answers and (key, name) in leased and set(map(short_name, answers[key].values)) == {name}:
                del answers[key]
        return answers

    def _stored_copies(self) -> dict[Key, ExistingRecord]:
        """Return the upstream records that an earlier run copied. Our copies now hide them from any query."""
        copies = self.stored.get("copied", []) if self.stored else []
        wanted = grouped(self.params["records"])
        return {
            key_of(copy): ExistingRecord({copy[2]}, UPSTREAM)
            for copy in copies
            if not policy.may_hide_upstream(self, wanted.get(key_of(copy), ()))
        }

    def _new_domains(self, state: DnsState, keys_in_files: Iterable[Key]) -> list[str]:
        """Return the domains for which dnsmasq does not yet answer alone, and that must be looked up upstream."""
        ours = list(options_in(self.drop_in_path))
        if self.stored:
            answered = self._local_domains(self.stored)
        else:  # the drop-in may have outlived the state
            answered = {option.fields[0].strip("/") for option in ours if option.name == "local"}
        # Earlier releases wrote a wildcard with a star, which left the domain's own name to upstream.
        answered -= {option.fields[0].strip("/*.") for option in ours if "*" in option.fields[0]}
        new = self._local_domains(state) - answered
        # Names in dnsmasq's own files still resolve afterwards, and a query would take them for upstream names.
        local_names = [key.name for key in keys_in_files]
        local_names += [option.fields[0].strip("/") for option in self.options_named("local", "domain")]
        if any(is_under(name, self.cluster) for name in local_names):
            new.discard(self.cluster)
        return sorted(new)

    def _local_domains(self, state: DnsState) -> set[str]:
        """Return the domains for which dnsmasq sends no query upstream once it serves this state."""
        wildcards = [name.removeprefix("*.") for name in names_of(state) if name.startswith("*.")]
        return {self.cluster, *(domain for domain in wildcards if not is_under(domain, self.cluster))}

    def drop_in_lines(self, state: DnsState) -> list[str]:
        # `local` keeps these names from going upstream, and makes a missing type an empty answer. It also covers all
        # that is below a name. So for a single name outside our domain, only a server without upstream gets it.
        local_names = [self.cluster]
        has_upstream = self.has_other_clients or bool(self.forwarders_for(self.section_states))
        for name, record_type, __ in state["records"]:
            is_alone_outside = not has_upstream and not is_under(name, self.cluster)
            if record_type != "PTR" and (name.startswith("*") or is_alone_outside):
                local_names.append(name.removeprefix("*."))
        lines = [_record_line(record, state["ttl"]) for record in state["records"]]
        # These come last, or dnsmasq 2.85 says that a wildcard's names do not exist when it is asked for another type.
        return lines + [f"local=/{name}/" for name in dict.fromkeys(local_names)]


def _record_line(record: StoredRecord, ttl: int) -> str:
    name, record_type, value = record
    if record_type == "PTR":
        return f"ptr-record={name},{value}"
    if record_type == "CNAME":
        return f"cname={name},{value}"
    if record_type == "TXT":
        return f'txt-record={name},"{value}"'
    if record_type == "SRV":
        priority, weight, port, target = value.split()
        return f"srv-host={name},{target},{port},{priority},{weight}"
    if name.startswith("*"):
        return f"address=/{name.removeprefix('*.')}/{value}"  # 2.85 accepts a star, and then matches nothing
    return f"host-record={name},{value},{ttl}"


def _implied_pointers(state: DnsState) -> set[Key]:
    """Return the PTRs for which dnsmasq answers because each `host-record` brings one."""
    return {
        pointer_key(value)
        for name, record_type, value in state["records"]
        if record_type in ADDRESS_TYPES and not name.startswith("*")
    }


def _pointers_to_copy(state: DnsState, existing: Mapping[Key, ExistingRecord]) -> list[StoredRecord]:
    """Return the PTRs from the hosts file or from upstream that an implied one would hide, so that we repeat them."""
    copies = []
    for key in sorted(_implied_pointers(state) - keys_of(state)):
        if key in existing and existing[key].source in (HOSTS_FILE, UPSTREAM):
            copies.append([key.name, key.type, min(existing[key].values)])
    return copies
