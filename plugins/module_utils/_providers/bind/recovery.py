"""Clusters' entries from the files that we wrote for BIND, for when the ledger has lost them."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence

from ..._core.addresses import ANYWHERE
from ..._dns.rrsets import Key, closest_zone, is_reverse, plain_value
from ..._host.entries import DnsEntry, bare_dns_entry

RECORD = re.compile(r"^(\S+)\. (\d+) IN (\w+) (.*)", re.MULTILINE)


def from_bind(
    zones: Mapping[str, str], options: str, stored: Sequence[DnsEntry], wanted: Mapping[str, set[Key]]
) -> Iterable[DnsEntry]:
    """`zones` has each one's text. `wanted` has the records of the cluster whose run this is."""
    known = {entry["cluster"] for entry in stored}
    lost = [zone for zone, text in zones.items() if zone not in known and (zone in wanted or _is_a_cluster(zone, text))]
    addresses = _listed(options, "listen-on") + _listed(options, "listen-on-v6")
    clients, forwarders = _listed(options, "allow-recursion"), _listed(options, "forwarders")
    entries = {cluster: bare_dns_entry(cluster, addresses, clients, forwarders) for cluster in lost}
    allowed = _listed(options, "allow-query")
    if allowed and set(allowed).isdisjoint(("any", *ANYWHERE)):
        for entry in entries.values():
            entry["clients"], entry["limits_clients"] = allowed, True
    claimed = {Key(*record[:2]) for entry in stored for record in entry["records"]}
    for text in zones.values() if lost else ():
        for name, ttl, kind, written in RECORD.findall(text):
            key, value = Key(name, kind), plain_value(kind, written)
            cluster = closest_zone(value if kind == "PTR" else name, [*known, *lost])
            cluster = cluster or next((name for name, keys in wanted.items() if key in keys), None)
            # Nothing says whose a record outside every cluster's domain is, so it stays while another is lost.
            cluster = cluster or min(lost, key=lambda name: name in wanted)
            if key not in claimed and cluster in entries:
                entries[cluster]["records"].append([name, kind, value])
                entries[cluster]["ttl"] = int(ttl)
    return entries.values()


def _is_a_cluster(zone: str, text: str) -> bool:
    """Any other forward zone of ours is for one name or one wildcard."""
    names = {name for name, *__ in RECORD.findall(text)}
    return not is_reverse(zone) and bool(names - {zone, f"*.{zone}"})


def _listed(options: str, name: str) -> list[str]:
    match = re.search(rf"{name} \{{(.*?)\}}", options)
    return [value for value in re.findall(r"(\S+);", match[1] if match else "") if value not in ("none", "localhost")]
