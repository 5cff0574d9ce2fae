"""The traffic that an NSX rule's services stand for."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from ..._core import filters
from .addresses import is_any
from .client import Resource

ALGS_ON_UDP = ("TFTP", "SUN_RPC_UDP", "MS_RPC_UDP", "NBNS_BROADCAST", "NBDG_BROADCAST")  # the others are on TCP
LINUX_CLIENT_PORTS, FIRST_UNPRIVILEGED = (32768, 60999), 1024
IGMP = 2


class Traffic(NamedTuple):
    protocol: object = None
    ports: Sequence[Sequence[int]] = ()
    source_ports: Sequence[str] = ()

    @property
    def meets_clients(self) -> bool:
        return not self.source_ports or any(last >= FIRST_UNPRIVILEGED for __, last in _spans(self.source_ports))

    @property
    def meets_every_client(self) -> bool:
        low, high = LINUX_CLIENT_PORTS
        return not self.source_ports or any(first <= low and high <= last for first, last in _spans(self.source_ports))


def named_in(holder: Resource) -> list[str]:
    """The paths of the services that a rule or a service refers to."""
    nested = [entry.get("nested_service_path") for entry in holder.get("service_entries", ())]
    return [path for path in (*holder.get("services", ()), *nested) if path and not is_any([path])]


def traffic_of(rule: Resource, services: Mapping[str, Resource]) -> Iterator[Traffic]:
    paths = named_in(rule)
    if not paths and not rule.get("service_entries"):
        yield Traffic()
    for path in paths:  # it grows as nested ones are found
        paths += [inner for inner in named_in(services[path]) if inner not in paths]
    for holder in (*(services[path] for path in paths), rule):
        for entry in holder.get("service_entries", ()):
            if (protocol := _protocol(entry)) is not None:
                yield Traffic(protocol, _spans(entry.get("destination_ports", ())), entry.get("source_ports", ()))


def _protocol(entry: Resource) -> object:
    """None for what no planned flow is about: a reference, an EtherType, or one type of ICMP."""
    if "alg" in entry:
        return "udp" if entry["alg"] in ALGS_ON_UDP else "tcp"
    if entry.get("resource_type") == "IGMPTypeServiceEntry":
        return IGMP
    if entry.get("resource_type") == "ICMPTypeServiceEntry":
        return None if "icmp_type" in entry else "icmp"
    return entry.get("l4_protocol", entry.get("protocol_number"))


def _spans(ports: Sequence[str]) -> list[list[int]]:
    return filters.spans(",".join(ports), "-")
