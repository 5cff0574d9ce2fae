"""What the DNS servers that we run on a host have in common."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from ... import rrsets
from ...arguments import COMMON, RECORDS, RESOLVER, ResolverArguments
from ...changes import Changes
from ...findings import listed
from ...rrsets import Key
from .. import openings
from ..daemon import Daemon
from ..entries import DnsEntry
from ..provider import HostOptions


class DnsOptions(HostOptions, ResolverArguments):
    pass


class ForeignAnswer(NamedTuple):
    """What someone else already serves for one name and type."""

    values: set[str]
    source: str  # a file, a zone or a cluster, as a message names it


class DnsServer(Daemon[DnsEntry]):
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
            message = f"it has no address on {listed(params['networks'])}"
            raise self.refusal("address", self.host, message, "list the address to serve on in `networks.nameservers`")
        clients = dict.fromkeys(params["networks"] + params["clients"])
        return {
            "cluster": self.cluster,
            "section": self.section,
            "roles": self.params["roles"],
            "addresses": sorted(addresses),
            "clients": [cidr for cidr in clients if not cidr.endswith("/0")],
            "forwarders": [address for address in params["forwarders"] if not self.has_address(address)],
            "ttl": params["ttl"],
            "records": self._records(),
            "openings": openings.needed(("53/tcp", "53/udp"), params["networks"] + addresses),
        }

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
                continue
            left_to_others.add(key)
            wanted = {rrsets.plain_value(key.type, record["value"]) for record in group if record["value"]}
            if theirs.values != wanted:
                message = f"{theirs.source} already answers with {listed(sorted(theirs.values))}"
                if group[0]["optional"]:
                    self.warn("conflict", key, message, "nothing: it is left as it is")
                else:
                    self.fault("conflict", key, message, "remove that record, or change the description")
        return {**entry, "records": [record for record in entry["records"] if Key(*record[:2]) not in left_to_others]}

    def review(self, changes: Changes) -> None:
        if self.entry and changes:
            self.require_free("udp", 53, self.entry["addresses"])
        super().review(changes)

    def listening(self) -> Iterable[tuple[str, int]]:
        return [("udp", 53)] if self.tenants else []
