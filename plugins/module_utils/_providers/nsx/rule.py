"""One rule of NSX's distributed firewall: its services, and the line of text by which it is compared."""

from __future__ import annotations

from collections.abc import Sequence

from ..._core.protocols import protocol_number
from .addresses import ANY, BOTH_FAMILIES, is_any
from .client import GROUPS, Resource


def service_entries(protocol: str, ports: Sequence[int] | None) -> list[Resource]:
    """Return a rule's `service_entries`. `ports` holds the first and last port, or for ICMP one ICMPv6 type."""
    if protocol in ("tcp", "udp"):
        span = ["-".join(map(str, dict.fromkeys(ports)))] if ports else []
        return [{"resource_type": "L4PortSetServiceEntry", "l4_protocol": protocol.upper(), "destination_ports": span}]
    if protocol == "icmp" and ports:
        return [{"resource_type": "ICMPTypeServiceEntry", "protocol": "ICMPv6", "icmp_type": ports[0]}]
    if protocol == "icmp":
        return [{"resource_type": "ICMPTypeServiceEntry", "protocol": name} for name in ("ICMPv4", "ICMPv6")]
    if protocol == "any":
        return []
    return [{"resource_type": "IPProtocolServiceEntry", "protocol_number": protocol_number(protocol)}]


def describe(rule: Resource) -> str:
    """Return a line that holds all that decides what a rule matches and does. A rule's stored id is its hash."""
    services = [_describe_service(entry) for entry in rule.get("service_entries", ())]
    services += set(rule["services"]) - {"ANY"}
    words = [rule["action"], rule["direction"], ",".join(sorted(services)) or "any"]
    words += ["from", _describe_ends(rule["source_groups"]), "to", _describe_ends(rule["destination_groups"])]
    words += [key for key in ("disabled", "sources_excluded", "destinations_excluded") if rule.get(key)]
    if rule.get("ip_protocol", BOTH_FAMILIES) != BOTH_FAMILIES:
        words.append(rule["ip_protocol"])
    if not is_any(rule.get("profiles") or ANY):
        words += rule["profiles"]
    return " ".join(words)


def _describe_ends(ends: Sequence[str]) -> str:
    return ",".join(sorted(end.removeprefix(GROUPS + "/") for end in ends))


def _describe_service(entry: Resource) -> str:
    parts = [str(entry[key]) for key in ("l4_protocol", "protocol", "protocol_number", "icmp_type") if key in entry]
    parts += entry.get("destination_ports", ())
    parts += [f"source {ports}" for ports in entry.get("source_ports", ())]
    return "/".join(parts)
