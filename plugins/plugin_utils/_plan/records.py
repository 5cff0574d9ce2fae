"""The DNS records that this cluster needs."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator

from ...module_utils._core.findings import Finding, fault
from .._description import values
from .._description.model import Cluster, ExtraRecord
from .._description.tree import text
from .._description.values import Address
from .model import Record

ADDRESS_TYPE = {4: "A", 6: "AAAA"}
ETCD_RECORDS_UNTIL = (4, 3)


def plan_records(cluster: Cluster, findings: list[Finding]) -> tuple[Record, ...]:
    records = [*_endpoints(cluster), *_nodes(cluster), *_pointers(cluster), *_etcd(cluster)]
    by_name: dict[str, list[Record]] = defaultdict(list)
    for record in records:
        by_name[record.name].append(record)
    own = set(records)
    for entry in cluster.extra_records:
        try:
            record = _extra(entry, cluster)
            _check_beside(record, [other for other in by_name[record.name] if other != record], own)
        except values.Invalid as error:
            findings.append(fault(error.check, entry.place, error.message, error.fix))
        else:
            records.append(record)
            by_name[record.name].append(record)
    return tuple(dict.fromkeys(records))


def _address(name: str, address: Address, view: str | None = None) -> Record:
    return Record(name, ADDRESS_TYPE[address.version], str(address), view)


def _endpoints(cluster: Cluster) -> Iterator[Record]:
    ends = cluster.endpoints
    api_int = ends.api_int if cluster.distribution.startswith("openshift") or ends.api_int != ends.api else None
    ingress = ends.ingress if "ingress" in cluster.traits else None
    for label, inside, outside in (
        ("api", ends.api, ends.api_public),
        ("api-int", api_int, None),
        ("*.apps", ingress, ends.ingress_public),
    ):
        name = f"{label}.{cluster.domain}"
        if inside is None:
            continue
        holder = ends.ingress_managed_by if label == "*.apps" else ends.managed_by
        if not inside and holder == "node" and cluster.members:
            yield from _unassigned(name, cluster)
        # A public address stands in for its own family only.
        family = 4 if isinstance(outside, str) else outside and outside.version
        yield from (_address(name, ip, "internal" if ip.version == family else None) for ip in inside)
        if outside:
            yield (
                Record(name, "A", None, "external") if isinstance(outside, str) else _address(name, outside, "external")
            )


def _unassigned(name: str, cluster: Cluster) -> Iterator[Record]:
    if cluster.platform_facts.assigns_addresses:
        yield from (Record(name, ADDRESS_TYPE[family], None) for family in cluster.families)


def _nodes(cluster: Cluster) -> Iterator[Record]:
    for node in cluster.nodes:
        yield from (_address(node.fqdn, address) for address in node.ips)
        if not node.ips:
            yield from _unassigned(node.fqdn, cluster)


def _pointers(cluster: Cluster) -> Iterator[Record]:
    """One per address. A node's own name comes first, since the node takes its host name from it."""
    ends = cluster.endpoints
    claims = [(ip, node.fqdn, node.role == "other") for node in cluster.nodes for ip in node.ips]
    claims += [(ip, f"api.{cluster.domain}", True) for ip in ends.api]
    claims += [(ip, f"api-int.{cluster.domain}", True) for ip in ends.api_int]
    first = {ip: (name, optional) for ip, name, optional in reversed(claims)}
    for address in dict.fromkeys(ip for ip, *__ in claims):
        yield Record(address.reverse_pointer, "PTR", first[address][0], optional=first[address][1])


def _etcd(cluster: Cluster) -> Iterator[Record]:
    if cluster.release and cluster.release <= ETCD_RECORDS_UNTIL:
        for index, node in enumerate(node for node in cluster.nodes if node.role == "control_plane" and node.ips):
            name = f"etcd-{index}.{cluster.domain}"
            yield from (_address(name, address) for address in node.ips)
            yield Record(f"_etcd-server-ssl._tcp.{cluster.domain}", "SRV", f"0 10 2380 {name}")


def _extra(entry: ExtraRecord, cluster: Cluster) -> Record:
    name = entry.name if "." in entry.name else f"{entry.name}.{cluster.domain}"
    kind, value = entry.type, text(entry.value, entry.place)
    if len(name) > 253:
        raise values.Invalid("the full name has over 253 characters", "shorten it")
    if kind in ("A", "AAAA"):
        record = _address(name, values.address(value))
        if record.type != kind:
            raise values.Invalid(f"{record.value} does not fit an {kind} record", f"use type {record.type}")
        return record
    if kind == "TXT":
        return Record(
            name, kind, values.matching(r"[ !#-\[\]-~]{1,255}", 'up to 255 ASCII characters without " or \\')(value)
        )
    if kind == "SRV":
        match = re.fullmatch(r"(\d{1,5}) +(\d{1,5}) +(\d{1,5}) +(\S+)", value, re.ASCII)
        if not match or max(map(int, match.groups()[:3])) > 65535:
            raise values.Invalid("this is not an SRV value", "write priority, weight, port and target")
        numbers = " ".join(str(int(number)) for number in match.groups()[:3])
        return Record(name, kind, f"{numbers} {values.domain(text(match[4], entry.place))}")
    return Record(name, kind, values.record_name(value))


def _check_beside(record: Record, others: list[Record], own: set[Record]) -> None:
    for other in others:
        exclusive = "CNAME" in (record.type, other.type) or record.type == other.type == "PTR"
        if exclusive or (other.type == record.type and other in own):
            raise values.Invalid(f"{record.name} already has a {other.type} record in the plan", "remove this one")
