"""The rules for DNS records that every provider follows, on a host, on a router or in a zone.

A provider finds out what its server answers already, and gives that to the functions here. They decide what is a
conflict, and report it with the checks in `_core/checks/dns.py`:

- An unmanaged record that is equal to ours is left as it is. One that differs is an error, unless ours is optional.
- A new record or domain must not hide what resolves through the server today. `upstream.py` looks that up.
- A new cluster must not lie below another cluster's ingress wildcard.

`force` overrides the last two rules, and the queries for them are then not sent. `watch.py` has the rule that applies
after the write: what resolved before must still resolve.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from typing import NamedTuple

from .._core.checks import dns
from .._core.provider import Provider
from .options import RecordArgument
from .rrsets import Key, grouped, is_under, known_values
from .upstream import Upstream

UPSTREAM = "upstream"  # the source of a record that the server looks up elsewhere


class ExistingRecord(NamedTuple):
    """What a server already answers for one name and type, from something that this cluster does not own."""

    values: set[str]
    source: str  # the file, zone or cluster that defines it, or UPSTREAM


def keys_left_to_others(
    provider: Provider,
    records: Iterable[RecordArgument],
    existing: Mapping[Key, ExistingRecord],
    marker_of: Callable[[Key], str | None],
) -> set[Key]:
    """Return the wanted keys that exist already, so that we do not write them, and report those that differ.

    `marker_of` gives the ownership marker of the cluster that has a key, if there is one.
    """
    left = set()
    for key, group in grouped(records).items():
        found = existing.get(key) or existing.get(Key(key.name, "CNAME"))
        if not found:
            continue
        left.add(key)
        if found.values == known_values(group):
            continue
        if group[0]["optional"]:
            provider.report(dns.OPTIONAL_RECORD_KEPT.about(key, values=sorted(found.values)))
        else:
            provider.remember_owner(marker_of(key))
            report_conflict(provider, key, found)
    return left


def report_conflict(provider: Provider, key: Key, existing: ExistingRecord) -> None:
    """Report an unmanaged record that differs from one that the install needs."""
    values = sorted(existing.values)
    if existing.source == UPSTREAM and key.type == "PTR":
        provider.report(dns.HIDES_UPSTREAM_POINTER.about(key, hidden=values))
    elif existing.source == UPSTREAM:
        provider.report(dns.HIDES_UPSTREAM_RECORDS.about(key, hidden=values))
    elif key.type == "PTR":
        provider.report(dns.POINTER_CONFLICT.about(key, source=existing.source, values=values))
    else:
        provider.report(dns.RECORD_CONFLICT.about(key, source=existing.source, values=values))


def may_hide_upstream(provider: Provider, group: Sequence[RecordArgument]) -> bool:
    """Return True if these wanted records may hide an upstream one. Even with `force`, an optional one gives way."""
    return provider.force and bool(group) and not group[0]["optional"]


def require_name_hides_nothing(
    provider: Provider, upstream: Upstream, key: Key, values: set[str], carried: Collection[Key]
) -> None:
    """Report what upstream has at a name for which our server is about to answer alone, whatever the type.

    `values` are those that we will serve for the key, and `carried` has all the keys that we will serve.
    """
    if provider.force:
        return
    upstream_values = upstream.records([key]).get(key, values)
    if upstream_values != values:
        report_conflict(provider, key, ExistingRecord(upstream_values, UPSTREAM))
    hidden = upstream.other_types(key.name, carried)
    if hidden:
        provider.report(dns.HIDES_UPSTREAM_RECORDS.about(key.name, hidden=hidden))


def require_domain_hides_nothing(
    provider: Provider, upstream: Upstream, domain: str, names: Sequence[str], carried: Collection[Key] = ()
) -> None:
    """Report what upstream has in a domain for all of which our server is about to answer.

    `names` are those of our records that take the domain over, and `carried` has the keys that we will serve.
    """
    if provider.force:
        return
    if domain != provider.cluster and is_under(provider.cluster, domain):
        provider.report(dns.HIDES_UPSTREAM_NAMES.about(names, domain=domain))
        return
    found = upstream.records_at(domain)
    hidden = [key for key in found if key not in carried]
    if Key(domain, "SOA") in found:
        provider.report(dns.HIDES_UPSTREAM_ZONE.about(names, domain=domain))
    elif hidden:
        provider.report(dns.HIDES_UPSTREAM_RECORDS.about(names, hidden=hidden))
    elif not found and upstream.has_names_below(domain):
        provider.report(dns.HIDES_UPSTREAM_NAMES.about(names, domain=domain))


def require_no_ingress_above(provider: Provider, has_wildcard: Callable[[str], bool]) -> None:
    """Refuse a new cluster whose domain lies below another cluster's `*.apps`, and would take its routes.

    `has_wildcard` says whether a name such as `*.apps.other.example.com` is served. Any other wildcard above the
    cluster, such as a company's `*.example.com`, is a fallback that a new domain is meant to override.
    """
    if provider.force:
        return
    labels = provider.cluster.split(".")
    for index, label in enumerate(labels):
        wildcard = ".".join(["*", *labels[index:]])
        if label == "apps" and has_wildcard(wildcard):
            provider.report(
                dns.BELOW_ANOTHER_INGRESS.about(provider.cluster, section=provider.section, wildcard=wildcard)
            )
