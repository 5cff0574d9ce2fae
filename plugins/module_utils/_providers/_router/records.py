"""Applies the DNS policy to a router's resolver, whose host overrides are an address record and its PTR in one."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping, Sequence
from ipaddress import ip_address
from typing import NamedTuple

from ..._core.checks import routers
from ..._core.ownership import owner_in
from ..._dns import policy
from ..._dns.options import RecordArgument
from ..._dns.policy import UPSTREAM, ExistingRecord
from ..._dns.rrsets import ADDRESS_TYPES, Key, grouped, is_under, known_values, plain_name, pointer_key
from .provider import RouterProvider

SAMPLE_SIZE = 10
DEFAULT_TTL = 300  # of the module's option
UNBOUND_TTL = 3600  # of a record that states none


class WantedHost(NamedTuple):
    """An address record that this cluster needs."""

    name: str
    address: str
    has_pointer: bool


class ExistingHost(NamedTuple):
    """An address record on the router."""

    name: str
    address: str
    description: str
    adds_pointer: bool


def full_name(host: str | None, domain: str | None) -> str:
    """Join the two fields in which a router stores a name. Either may be empty."""
    return plain_name(f"{host or ''}.{domain or ''}".lstrip("."))


def of_other_types(records: Iterable[RecordArgument]) -> list[RecordArgument]:
    """Return the records that a host override cannot hold."""
    return [record for record in records if record["type"] not in (*ADDRESS_TYPES, "PTR")]


def _address_records(records: Iterable[RecordArgument]) -> list[tuple[str, str]]:
    """Return the name and the address of each A or AAAA record whose address is known."""
    found = []
    for record in records:
        if record["type"] in ADDRESS_TYPES and record["value"]:
            found.append((plain_name(record["name"]), str(ip_address(record["value"]))))
    return found


def _pointers_by_key(records: Iterable[RecordArgument]) -> dict[Key, RecordArgument]:
    return {Key(record["name"], "PTR"): record for record in records if record["type"] == "PTR"}


def upstream_pointers(
    router: RouterProvider, records: Sequence[RecordArgument], with_our_pointer: Collection[str]
) -> dict[str, str]:
    """Return, by address, each name that the resolver gives in reverse today and that a new override would hide."""
    pointers = _pointers_by_key(records)
    addresses_by_key = {}
    for __, address in _address_records(records):
        key = pointer_key(address)
        is_new = key in pointers and address not in with_our_pointer
        if is_new and not policy.may_hide_upstream(router, [pointers[key]]):
            addresses_by_key[key] = address
    if not addresses_by_key or not router.upstream:
        return {}
    found = {}
    for key, names in router.upstream.records(list(addresses_by_key)).items():
        # A router that registers its DHCP clients knows the same machine under its own domain.
        host = (pointers[key]["value"] or "").partition(".")[0]
        if not any(is_under(name, router.cluster) or name.partition(".")[0] == host for name in names):
            found[addresses_by_key[key]] = min(names)
    return found


def local_pointers(unmanaged: Iterable[ExistingHost]) -> dict[str, str]:
    """Return, by address, the name that the router's own entries give in reverse. The first entry wins."""
    names: dict[str, str] = {}
    for host in unmanaged:
        if host.adds_pointer and not host.name.startswith("*"):
            names.setdefault(str(ip_address(host.address)), host.name)
    return names


def wanted_hosts(
    router: RouterProvider, records: Sequence[RecordArgument], local: Mapping[str, str], upstream: Mapping[str, str]
) -> list[WantedHost]:
    """Pair each address record with its PTR, and report the PTRs that `local` or `upstream` gives to another name."""
    pointers = _pointers_by_key(records)
    hosts = []
    for name, address in _address_records(records):
        pointer = pointers.get(pointer_key(address))
        if pointer is None or plain_name(pointer["value"] or "") != name:
            hosts.append(WantedHost(name, address, has_pointer=False))
            continue
        holder = local.get(address) or upstream.get(address) or name
        hosts.append(WantedHost(name, address, has_pointer=holder == name))
        if holder == name or pointer["optional"]:
            continue
        if address in local:
            router.report(routers.POINTER_TAKEN.about(name, address=address, other_name=holder))
        else:
            policy.report_conflict(router, pointer_key(address), ExistingRecord({holder}, UPSTREAM))
    return hosts


def remember_pointer_owners(
    router: RouterProvider, records: Sequence[RecordArgument], unmanaged: Iterable[ExistingHost]
) -> None:
    """Report each other cluster that has an entry with an address whose PTR we need."""
    needed = {key for key, record in _pointers_by_key(records).items() if not record["optional"]}
    for host in unmanaged:
        if owner_in(host.description) and pointer_key(host.address) in needed:
            router.remember_owner(host.description)


def require_nothing_hidden(router: RouterProvider, records: Sequence[RecordArgument], served: Collection[str]) -> None:
    """Report what new overrides would hide. `served` has the names that the router has already."""
    new = [record for record in records if record["type"] != "PTR" and plain_name(record["name"]) not in served]

    def has_wildcard(wildcard: str) -> bool:
        return wildcard in served or (router.upstream is not None and router.upstream.has_wildcard(wildcard))

    is_first_run = any(plain_name(record["name"]) == f"api.{router.cluster}" for record in new)
    if is_first_run:
        policy.require_no_ingress_above(router, has_wildcard)
    outside = grouped(record for record in new if not is_under(record["name"], router.cluster))
    if not outside or router.force or not router.upstream:
        return
    for key, group in outside.items():
        if key.name.startswith("*."):
            policy.require_domain_hides_nothing(router, router.upstream, key.name.removeprefix("*."), [key.name])
        else:  # an override answers for every type of its name
            policy.require_name_hides_nothing(router, router.upstream, key, known_values(group), outside)


def require_names_fit_unbound(router: RouterProvider, ours: Collection[str], unmanaged: Collection[str]) -> None:
    """Report a name below a wildcard, whoever made either, and a name of ours that is a domain above the cluster."""
    _require_none_below_wildcards(router, ours, [*unmanaged, *ours])
    _require_none_below_wildcards(router, unmanaged, ours)
    parents = [name for name in ours if is_under(router.cluster, name) and name != router.cluster]
    if parents and not router.force:
        router.report(routers.OVERRIDE_HIDES_PARENT_DOMAIN.about(parents, section=router.section))


def _require_none_below_wildcards(router: RouterProvider, wildcards: Iterable[str], names: Collection[str]) -> None:
    """Report the names below a wildcard. A wildcard is a redirect zone, and Unbound does not start with data in one."""
    for wildcard in dict.fromkeys(name for name in wildcards if name.startswith("*.")):
        below = [name for name in names if is_under(name, wildcard.removeprefix("*.")) and name != wildcard]
        if below:
            router.report(routers.NAME_BELOW_WILDCARD.about(below, section=router.section, wildcard=wildcard))


def require_no_alias_lost(router: RouterProvider, aliases: Sequence[str]) -> None:
    """Refuse to delete entries of ours to which someone has added these aliases."""
    if aliases and not router.force:
        router.report(routers.ALIAS_WOULD_BE_LOST.about(aliases, section=router.section))


def report_registered(router: RouterProvider, hosts: Iterable[WantedHost], registered: Mapping[str, str]) -> None:
    """Warn of PTRs that the resolver takes from DHCP reservations. `registered` has their names, by address."""
    for host in hosts:
        other_name = registered.get(host.address, host.name)
        if host.has_pointer and other_name != host.name:
            router.report(
                routers.RESERVATION_TAKES_POINTER.about(host.name, address=host.address, other_name=other_name)
            )


def is_ttl_ignored(wanted: int, served: int) -> bool:
    """Return True if the user asks for a TTL that the router does not serve. The default does not count as asking."""
    return wanted not in (served, DEFAULT_TTL)


def sample_keys(names: Iterable[str], cluster: str) -> list[Key]:
    """Return a few of the queries that other clients send, given the router's unmanaged names."""
    hosts = [name.replace("*", "day0") for name in names if not is_under(name, cluster)]
    parent = cluster.partition(".")[2] or "localhost"
    return [Key("localhost", "A"), Key(parent, "SOA"), *(Key(name, "A") for name in hosts[:SAMPLE_SIZE])]
