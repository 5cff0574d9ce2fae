"""Renders DNS states as BIND's zone files and configuration."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence

from ..._core.addresses import of_family
from ..._core.ownership import SHARED
from ..._dns.rrsets import is_reverse, natural_zone, zone_text
from ..._host import files
from ..._host.dns.state import DnsState, merged, names_of

SERIAL = re.compile(r"(?<= SOA localhost\. hostmaster\.localhost\. )\d+")
RECORD_NAME = re.compile(r"^(\S+)\. \d+ IN ", re.MULTILINE)


def forward_zones(state: DnsState) -> set[str]:
    """Return the cluster's own zone, and one for each name outside it that is not a reverse name."""
    cluster = state["cluster"]
    return {cluster, *(natural_zone(name, cluster) for name in names_of(state) if not is_reverse(name))}


def lines_by_zone(states: Sequence[DnsState], has_upstream: bool) -> dict[str, list[str]]:
    """Sort the clusters' records into zones.

    With `has_upstream`, another server may know the other addresses of a network. Each PTR then gets a zone to itself,
    which hides none of them.
    """
    zones: dict[str, list[str]] = {state["cluster"]: [] for state in states}
    for state in states:
        for name, record_type, value in state["records"]:
            zone = name if is_reverse(name) and has_upstream else natural_zone(name, state["cluster"])
            line = f"{name}. {state['ttl']} IN {record_type} {zone_text(record_type, value)}"
            zones.setdefault(zone, []).append(line)
    return zones


def zone_file(records: list[str], old_text: str) -> str:
    """Return a zone file with these lines. Its serial is one higher than the old text's, unless nothing has changed."""

    def with_serial(serial: int) -> str:
        head = [f"@ 300 IN SOA localhost. hostmaster.localhost. {serial} 3600 600 604800 60", "@ 300 IN NS localhost."]
        return files.marked(SHARED, [*head, *dict.fromkeys(records)], ";")

    match = SERIAL.search(old_text)
    old_serial = int(match[0]) if match else 0
    if old_text == with_serial(old_serial):
        return old_text
    return with_serial(old_serial + 1)


def is_cluster_zone(zone: str, text: str) -> bool:
    """Return True if a zone file of ours is a cluster's. Any other forward zone holds one name or one wildcard."""
    names = set(RECORD_NAME.findall(text))
    return not is_reverse(zone) and (not names or bool(names - {zone, f"*.{zone}"}))


def zone_declarations(paths_by_zone: Mapping[str, str]) -> list[str]:
    return [
        f'zone "{zone}" {{ type master; file "{path}"; notify no; forwarders {{ }}; allow-transfer {{ none; }}; }};'
        for zone, path in paths_by_zone.items()
    ]


def server_options(
    states: Sequence[DnsState], directory: str, allowed_clients: Sequence[str], forwarders: list[str]
) -> Iterator[str]:
    """Yield the options of a BIND that runs under our own service."""
    addresses = merged(state["addresses"] for state in states)
    clients = merged(state["clients"] for state in states)
    yield "options {"
    yield f'  directory "{directory}";'
    yield "  pid-file none; session-keyfile none; dnssec-validation no; empty-zones-enable no;"
    yield f"  listen-on {_address_list(of_family(addresses, 4))}"
    yield f"  listen-on-v6 {_address_list(of_family(addresses, 6))}"
    yield f"  allow-query {_address_list([*allowed_clients, 'localhost'])}"
    if forwarders:
        yield f"  allow-recursion {_address_list([*clients, 'localhost'])}"
        yield f"  forward only; forwarders {_address_list(forwarders)}"
    else:
        yield "  recursion no;"
    yield "};"
    yield "controls { };"


def _address_list(values: list[str]) -> str:
    return "{ " + "".join(f"{value}; " for value in values or ["none"]) + "};"
