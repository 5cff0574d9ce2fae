"""What the routers' resolvers have in common: host overrides, which bring their own PTR."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping
from ipaddress import ip_address
from typing import NamedTuple

from ..._core.arguments import RecordArgument
from ..._core.findings import format_list
from ..._core.ownership import owner_in
from ..._core.provider import Provider
from ..._dns.rrsets import Key, grouped, is_under, plain_name, plain_value
from ..._dns.upstream import Upstream, require_no_ingress_above
from .router import Router

OVERRIDE = "host override"
SAMPLE_SIZE = 10
DEFAULT_TTL = 300
UNBOUND_TTL = 3600  # of a record that states none


class Host(NamedTuple):
    name: str
    address: str
    has_pointer: bool


def hosts_in(provider: Provider, records: list[RecordArgument], foreign: Iterable[tuple[str, str]]) -> list[Host]:
    """The address records to make. `foreign` gives the name and address of others' overrides that answer in reverse."""
    pointers = {record["name"]: record for record in records if record["type"] == "PTR"}
    taken = {str(ip_address(address)): name for name, address in reversed(list(foreign))}
    found = []
    for record in records:
        if record["type"] not in ("A", "AAAA") or not record["value"]:
            continue
        name, address = plain_name(record["name"]), ip_address(record["value"])
        pointer, holder = pointers.get(address.reverse_pointer), taken.get(str(address), name)
        if pointer is None or plain_name(pointer["value"] or "") != name:
            found.append(Host(name, str(address), has_pointer=False))
            continue
        if holder != name and not pointer["optional"]:
            message = f"{holder} has {address} too, and may take its PTR"
            provider.fault("conflict", name, message, "remove that name, or change the node")
        found.append(Host(name, str(address), has_pointer=holder == name))
    return found


def remember_owner_of(
    provider: Provider, records: list[RecordArgument], addresses: list[str], description: str
) -> None:
    """Report the cluster that owns an entry of the router, if the entry holds a PTR that we need."""
    if not owner_in(description or "") or provider.marker.owns(description):
        return
    needed = {record["name"] for record in records if record["type"] == "PTR" and not record["optional"]}
    if any(ip_address(address).reverse_pointer in needed for address in addresses):
        provider.remember_owner(description)


def pointers_elsewhere(router: Router, records: list[RecordArgument], ours: Collection[str]) -> list[tuple[str, str]]:
    """The name and address of each PTR that the resolver gives today, and that a new override would displace.

    `ours` has the addresses whose PTR is ours already.
    """
    pointers = {record["name"]: record for record in records if record["type"] == "PTR"}
    addresses = [record["value"] for record in records if record["type"] in ("A", "AAAA") and record["value"]]
    new = {Key(ip_address(address).reverse_pointer, "PTR"): address for address in addresses if address not in ours}
    keys = [key for key in new if key.name in pointers and (pointers[key.name]["optional"] or not router.force)]
    if not keys or not router.resolver:
        return []
    found = []
    for key, names in Upstream(router.resolver).records(keys).items():
        # A router that registers its DHCP clients knows the same machine under its own domain.
        host = (pointers[key.name]["value"] or "").partition(".")[0]
        if not any(is_under(name, router.cluster) or name.partition(".")[0] == host for name in names):
            found.append((min(names), new[key]))
    return found


def require_nothing_hidden(router: Router, records: list[RecordArgument], served: Collection[str]) -> None:
    """An override answers for every type of its name. `served` has the names that the router has already."""
    new = [record for record in records if record["type"] != "PTR" and plain_name(record["name"]) not in served]
    if any(plain_name(record["name"]) == f"api.{router.cluster}" for record in new):  # the cluster's first run
        resolver = Upstream(router.resolver) if router.resolver else None
        require_no_ingress_above(router, lambda name: name in served or bool(resolver and resolver.has_wildcard(name)))
    outside = grouped(record for record in new if not is_under(record["name"], router.cluster))
    if not outside or router.force or not router.resolver:
        return
    upstream = Upstream(router.resolver)
    for key, group in outside.items():
        if key.name.startswith("*."):
            hidden = upstream.hidden_by_zone(key.name[2:], ())
        else:
            values = {plain_value(key.type, record["value"]) for record in group if record["value"]}
            differing = [key] if upstream.records([key]).get(key, values) != values else []
            hidden = format_list(differing + upstream.other_types(key.name, outside))
        if hidden:
            fix = "publish it on that server instead, or set day0_force to hide what it has"
            router.fault("conflict", key.name, f"an override would hide {hidden} on the upstream name server", fix)


def require_safe_names(provider: Provider, ours: Collection[str], theirs: Collection[str]) -> None:
    """Unbound does not start with a name below a redirect zone, whoever made either."""
    for wildcards, names in ((ours, [*theirs, *ours]), (theirs, ours)):
        for wildcard in dict.fromkeys(name for name in wildcards if name.startswith("*.")):
            if below := dict.fromkeys(name for name in names if is_under(name, wildcard[2:]) and name != wildcard):
                message = f"an override under a wildcard, here {wildcard}, stops Unbound from starting"
                provider.fault("conflict", format_list(below), message, "remove one of the two")
    parents = [name for name in ours if is_under(provider.cluster, name) and name != provider.cluster]
    if parents and not provider.force:
        message = "Unbound would answer for this name alone, and hide its other records, such as MX"
        provider.fault(
            "conflict", format_list(parents), message, "publish it in that domain's own zone, or set day0_force"
        )


def require_no_alias_lost(provider: Provider, aliases: Iterable[str]) -> None:
    """`aliases` are those that someone has added to the overrides that are about to go."""
    if (lost := list(aliases)) and not provider.force:
        message = "someone added this alias to an override of ours, and it would go with it"
        provider.fault("conflict", format_list(lost), message, "give it an override of its own, or set day0_force")


def report_registered(provider: Provider, hosts: Iterable[Host], registered: Mapping[str, str]) -> None:
    """`registered` has the names that the resolver takes from the DHCP server's reservations, by address."""
    for host in hosts:
        if host.has_pointer and (other := registered.get(host.address, host.name)) != host.name:
            message = f"the resolver registers a reservation for {host.address}, so it answers in reverse with {other}"
            fix = "give that reservation this name and domain, or stop registering static mappings"
            provider.warn("pointers", host.name, message, fix)


def report_ttl(provider: Provider, served: int, subject: str, fix: str) -> None:
    """For records whose TTL we cannot set. The default may be nobody's wish, so it is not reported."""
    if provider.params["ttl"] not in (served, DEFAULT_TTL):
        message = f"the router serves this with a TTL of {served} s, not {provider.params['ttl']} s"
        provider.warn("ttl", subject, message, fix)


def sample_of(names: Iterable[str], cluster: str) -> list[Key]:
    """Questions that others ask."""
    hosts = [name.replace("*", "day0") for name in names if not is_under(name, cluster)]
    parent = cluster.partition(".")[2] or "localhost"
    return [Key("localhost", "A"), Key(parent, "SOA"), *(Key(name, "A") for name in hosts[:SAMPLE_SIZE])]


def full_name(host: str | None, domain: str | None) -> str:
    return plain_name(f"{host or ''}.{domain or ''}".lstrip("."))


def other_types(records: list[RecordArgument]) -> list[RecordArgument]:
    return [record for record in records if record["type"] not in ("A", "AAAA", "PTR")]
