"""One rule of NSX's distributed firewall: its services, and the line that it is compared by."""

from __future__ import annotations

from collections.abc import Sequence

from ..._core.protocols import protocol_number
from .addresses import ANY, BOTH, is_any
from .client import GROUPS, Resource


def service_entries(protocol: str, ports: Sequence[int] | None) -> list[Resource]:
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
    def ends(key: str) -> str:
        return ",".join(sorted(end.removeprefix(GROUPS + "/") for end in rule[key]))

    def service(entry: Resource) -> str:
        keys = ("l4_protocol", "protocol", "protocol_number", "icmp_type")
        ports = [*entry.get("destination_ports", ()), *(f"source {span}" for span in entry.get("source_ports", ()))]
        return "/".join([*(str(entry[key]) for key in keys if key in entry), *ports])

    services = [service(entry) for entry in rule.get("service_entries", ())]
    services += set(rule["services"]) - {"ANY"}
    traffic = ",".join(sorted(services)) or "any"
    text = (
        f"{rule['action']} {rule['direction']} {traffic} from {ends('source_groups')} to {ends('destination_groups')}"
    )
    oddities = [key for key in ("disabled", "sources_excluded", "destinations_excluded") if rule.get(key)]
    if rule.get("ip_protocol", BOTH) != BOTH:
        oddities.append(rule["ip_protocol"])
    if not is_any(rule.get("profiles") or ANY):
        oddities += rule["profiles"]
    return " ".join([text, *oddities])
