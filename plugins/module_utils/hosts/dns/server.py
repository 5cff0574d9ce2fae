"""What the DNS servers that we run on a host have in common."""

from __future__ import annotations

from collections.abc import Iterable, Mapping

from ... import rrsets, system
from ...arguments import COMMON, RECORDS, RESOLVER
from ...changes import Changes
from ...findings import listed
from ...rrsets import Key
from .. import openings
from ..daemon import Daemon
from ..ledger import Entry


class DnsServer(Daemon):
    section = "dns"
    arguments = {**COMMON, **RECORDS, **RESOLVER}
    free_text = ("value",)

    def request(self) -> Entry:
        params, own = self.params, system.own_addresses()
        # Where the nodes will ask, if that is here; else wherever the host is on their network.
        addresses = [address for address in params["addresses"] if address in own]
        addresses = addresses or [str(address.ip) for address in system.addresses_on(params["networks"])]
        if not addresses:
            message = f"it has no address on {listed(params['networks'])}"
            raise self.refusal("address", self.host, message, "list the address to serve on in `networks.nameservers`")
        return {
            "addresses": sorted(addresses),
            "clients": [
                cidr for cidr in dict.fromkeys(params["networks"] + params["clients"]) if not cidr.endswith("/0")
            ],
            "forwarders": [address for address in params["forwarders"] if address not in own],
            "ttl": params["ttl"],
            "records": self._records(),
            "openings": openings.needed(("53/tcp", "53/udp"), params["networks"] + addresses),
        }

    def _records(self) -> list[list[str]]:
        """Name, type and value. A value that is not known yet keeps the one that was there."""
        before = (self.ledger.entry or {}).get("records", ())
        records = []
        for key, group in rrsets.grouped(self.params["records"]).items():
            if any(record["value"] is None for record in group):
                records += [record for record in before if record[:2] == list(key)]
                continue
            for record in group:
                self._require_plain_options(
                    record["value"].split() if key.type == "SRV" else record["value"],
                    "value" if key.type == "TXT" else key.name,
                )
                records.append([*key, rrsets.plain_value(key.type, record["value"])])
        return records

    def leave_to_others(self, entry: Entry, foreign: Mapping[Key, tuple[set[str], str]]) -> Entry:
        """Drop records that someone else already serves, and refuse those that differ. `foreign`: values, and where."""
        left = set()
        for key, group in rrsets.grouped(self.params["records"]).items():
            values, where = foreign.get(key) or foreign.get(Key(key.name, "CNAME")) or (set(), "")
            wanted = {rrsets.plain_value(key.type, record["value"]) for record in group if record["value"]}
            if values:
                left.add(key)
            if values and values != wanted:
                message = f"{where} already answers with {listed(sorted(values))}"
                if group[0]["optional"]:
                    self.warn("conflict", key, message, "nothing: it is left as it is")
                else:
                    self.fault("conflict", key, message, "remove that record, or change the description")
        return {**entry, "records": [record for record in entry["records"] if Key(*record[:2]) not in left]}

    def review(self, changes: Changes) -> None:
        if self.entry and changes:
            self.require_free("udp", 53, self.entry["addresses"])
        super().review(changes)

    def listening(self) -> Iterable[tuple[str, int]]:
        return [("udp", 53)] if any(tenant["section"] == "dns" for tenant in self.tenants) else []
