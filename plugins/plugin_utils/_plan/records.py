"""Plans the DNS records that a cluster needs, and those of `extra_records`."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator

from ...module_utils._core.checks import extras
from ...module_utils._core.findings import Finding, FindingError
from .._description import values
from .._description.tree import text
from .._model.addresses import Address
from .._model.cluster import Cluster
from .._model.extras import ExtraRecord
from .._model.plan import PlannedRecord
from .._provider_specs.registry import platform_spec

ADDRESS_TYPE = {4: "A", 6: "AAAA"}
ETCD_RECORDS_UNTIL = (4, 3)
LONGEST_NAME = 253
TXT_VALUE = re.compile(r"[ !#-\[\]-~]{1,255}")  # printable ASCII, without the quote and the backslash
SRV_VALUE = re.compile(r"(\d{1,5}) +(\d{1,5}) +(\d{1,5}) +(\S+)", re.ASCII)


def plan_records(cluster: Cluster, findings: list[Finding]) -> tuple[PlannedRecord, ...]:
    """Return every record of the cluster. Add an error to `findings` for each extra record that cannot be used."""
    records = [*_endpoint_records(cluster), *_node_records(cluster), *_ptr_records(cluster), *_etcd_records(cluster)]
    needed = set(records)
    by_name: dict[str, list[PlannedRecord]] = defaultdict(list)
    for record in records:
        by_name[record.name].append(record)
    for extra in cluster.extra_records:
        try:
            record = _extra_record(extra, cluster)
        except FindingError as error:
            findings.append(error.finding)
            continue
        conflict = _conflicting_record(record, by_name[record.name], needed)
        if conflict:
            findings.append(extras.RECORD_ALREADY_PLANNED.about(extra.place, name=record.name, type=conflict.type))
        else:
            records.append(record)
            by_name[record.name].append(record)
    return tuple(dict.fromkeys(records))


def _address_record(name: str, address: Address, view: str | None = None) -> PlannedRecord:
    return PlannedRecord(name, ADDRESS_TYPE[address.version], str(address), view)


def _endpoint_records(cluster: Cluster) -> Iterator[PlannedRecord]:
    endpoints = cluster.endpoints
    yield from _records_of_endpoint(cluster, "api", endpoints.api, endpoints.api_public, endpoints.managed_by)
    if cluster.distribution.startswith("openshift") or endpoints.api_int != endpoints.api:
        yield from _records_of_endpoint(cluster, "api-int", endpoints.api_int, None, endpoints.managed_by)
    if cluster.has_ingress:
        holder = endpoints.ingress_managed_by
        yield from _records_of_endpoint(cluster, "*.apps", endpoints.ingress, endpoints.ingress_public, holder)


def _records_of_endpoint(
    cluster: Cluster, label: str, addresses: tuple[Address, ...], public: Address | str | None, holder: str
) -> Iterator[PlannedRecord]:
    """Yield one name's records. A public IP address replaces those of its own family, in the external view."""
    name = f"{label}.{cluster.domain}"
    if not addresses and holder == "node" and cluster.members:
        yield from _unassigned_records(name, cluster)

    external = None
    if isinstance(public, str):  # `auto`: the platform will allocate an IPv4 address
        external = PlannedRecord(name, "A", None, "external")
    elif public:
        external = _address_record(name, public, "external")
    for address in addresses:
        is_replaced = external and external.type == ADDRESS_TYPE[address.version]
        yield _address_record(name, address, "internal" if is_replaced else None)
    if external:
        yield external


def _unassigned_records(name: str, cluster: Cluster) -> Iterator[PlannedRecord]:
    """Yield records without a value, for a name whose IP addresses the platform will assign."""
    if platform_spec(cluster).assigns_addresses:
        for family in cluster.families:
            yield PlannedRecord(name, ADDRESS_TYPE[family], None)


def _node_records(cluster: Cluster) -> Iterator[PlannedRecord]:
    for node in cluster.nodes:
        for address in node.ips:
            yield _address_record(node.fqdn, address)
        if not node.ips:
            yield from _unassigned_records(node.fqdn, cluster)


def _ptr_records(cluster: Cluster) -> Iterable[PlannedRecord]:
    """Return one PTR for each IP address. A node's own name comes first, since the node takes its host name from it."""
    by_address: dict[Address, PlannedRecord] = {}

    def add(addresses: Iterable[Address], name: str, *, optional: bool) -> None:
        for address in addresses:
            by_address.setdefault(address, PlannedRecord(address.reverse_pointer, "PTR", name, optional=optional))

    for node in cluster.nodes:
        add(node.ips, node.fqdn, optional=node.role == "other")
    add(cluster.endpoints.api, f"api.{cluster.domain}", optional=True)
    add(cluster.endpoints.api_int, f"api-int.{cluster.domain}", optional=True)
    return by_address.values()


def _etcd_records(cluster: Cluster) -> Iterator[PlannedRecord]:
    """Yield the records by which the etcd members of early OpenShift 4 releases find each other."""
    if not cluster.release or cluster.release > ETCD_RECORDS_UNTIL:
        return
    masters = [node for node in cluster.nodes if node.role == "control_plane" and node.ips]
    for index, node in enumerate(masters):
        name = f"etcd-{index}.{cluster.domain}"
        for address in node.ips:
            yield _address_record(name, address)
        yield PlannedRecord(f"_etcd-server-ssl._tcp.{cluster.domain}", "SRV", f"0 10 2380 {name}")


def _extra_record(extra: ExtraRecord, cluster: Cluster) -> PlannedRecord:
    """Return the record that the user has described, or raise `FindingError` if its value does not fit its type."""
    name = extra.name if "." in extra.name else f"{extra.name}.{cluster.domain}"
    value = text(extra.value, extra.place)
    if len(name) > LONGEST_NAME:
        raise FindingError(extras.RECORD_NAME_TOO_LONG.about(extra.place))
    if extra.type in ("A", "AAAA"):
        record = _address_record(name, values.address(value))
        if record.type != extra.type:
            raise FindingError(
                extras.RECORD_OF_OTHER_FAMILY.about(
                    extra.place, address=record.value, type=extra.type, right_type=record.type
                )
            )
        return record
    if extra.type == "TXT":
        if not TXT_VALUE.fullmatch(value):
            raise FindingError(extras.RECORD_TXT_INVALID.about(extra.place))
        return PlannedRecord(name, "TXT", str(value))
    if extra.type == "SRV":
        return PlannedRecord(name, "SRV", _srv_value(extra))
    return PlannedRecord(name, extra.type, values.record_name(value))


def _srv_value(extra: ExtraRecord) -> str:
    """Return an SRV value with single spaces, and without leading zeros."""
    match = SRV_VALUE.fullmatch(text(extra.value, extra.place))
    if not match:
        raise FindingError(extras.RECORD_SRV_INVALID.about(extra.place))
    priority, weight, port = map(int, match.groups()[:3])
    if max(priority, weight, port) > 65535:
        raise FindingError(extras.RECORD_SRV_INVALID.about(extra.place))
    return f"{priority} {weight} {port} {values.domain(text(match[4], extra.place))}"


def _conflicting_record(
    extra: PlannedRecord, same_name: Iterable[PlannedRecord], needed: set[PlannedRecord]
) -> PlannedRecord | None:
    """Return a record beside which the extra one cannot exist, or one of the cluster's own that it would add to."""
    for other in same_name:
        if other == extra:
            continue
        is_exclusive = "CNAME" in (extra.type, other.type) or extra.type == other.type == "PTR"
        if is_exclusive or (other.type == extra.type and other in needed):
            return other
    return None
