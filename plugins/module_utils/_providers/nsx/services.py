"""Works out which traffic the services of an NSX rule match."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from ..._core import filters
from .addresses import is_any
from .client import Resource

ALGS_ON_UDP = ("TFTP", "SUN_RPC_UDP", "MS_RPC_UDP", "NBNS_BROADCAST", "NBDG_BROADCAST")  # the others are on TCP
LINUX_CLIENT_PORTS = (32768, 60999)
FIRST_UNPRIVILEGED_PORT = 1024
IGMP = 2


class NsxTraffic(NamedTuple):
    """The traffic that one service entry matches. An empty field matches everything."""

    protocol: object = None
    ports: Sequence[Sequence[int]] = ()
    source_ports: Sequence[str] = ()

    @property
    def matches_some_clients(self) -> bool:
        """Return True if the source ports include any that an ordinary client may connect from."""
        if not self.source_ports:
            return True
        return any(last >= FIRST_UNPRIVILEGED_PORT for __, last in _port_ranges(self.source_ports))

    @property
    def matches_every_client(self) -> bool:
        """Return True if the source ports include all that a Linux client connects from."""
        if not self.source_ports:
            return True
        low, high = LINUX_CLIENT_PORTS
        return any(first <= low and high <= last for first, last in _port_ranges(self.source_ports))


def service_paths(rule_or_service: Resource) -> list[str]:
    """Return the paths of the services that a rule or a service refers to."""
    paths = list(rule_or_service.get("services", ()))
    paths += [entry.get("nested_service_path") for entry in rule_or_service.get("service_entries", ())]
    return [path for path in paths if path and not is_any([path])]


def traffic_of(rule: Resource, services: Mapping[str, Resource]) -> Iterator[NsxTraffic]:
    """Yield the traffic that a rule matches. `services` holds every service that it refers to, by path."""
    paths = service_paths(rule)
    if not paths and not rule.get("service_entries"):
        yield NsxTraffic()
    for path in paths:  # the list grows as nested services are found
        paths += [nested for nested in service_paths(services[path]) if nested not in paths]
    for rule_or_service in (*(services[path] for path in paths), rule):
        for entry in rule_or_service.get("service_entries", ()):
            protocol = _protocol(entry)
            if protocol is not None:
                ports = _port_ranges(entry.get("destination_ports", ()))
                yield NsxTraffic(protocol, ports, entry.get("source_ports", ()))


def _protocol(entry: Resource) -> object:
    """Return None for an entry that no planned flow is about: a reference, an EtherType, or one type of ICMP."""
    if "alg" in entry:
        return "udp" if entry["alg"] in ALGS_ON_UDP else "tcp"
    if entry.get("resource_type") == "IGMPTypeServiceEntry":
        return IGMP
    if entry.get("resource_type") == "ICMPTypeServiceEntry":
        return None if "icmp_type" in entry else "icmp"
    return entry.get("l4_protocol", entry.get("protocol_number"))


def _port_ranges(ports: Sequence[str]) -> list[list[int]]:
    return filters.port_ranges(",".join(ports), "-")
