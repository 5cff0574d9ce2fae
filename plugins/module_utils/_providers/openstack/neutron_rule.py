"""One rule of a security group, in our terms and in those of Neutron's API."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

from ..._core.protocols import protocol_name, protocol_number
from .resources import Resource


class NeutronRule(NamedTuple):
    """A rule of a security group, with groups given by their role and not by their id."""

    group: str
    family: int
    protocol: str
    ports: tuple[int, int] | None  # the first and the last
    remote: str  # a group, or a CIDR
    direction: str = "ingress"

    def __str__(self) -> str:
        ports = "/" + "-".join(map(str, dict.fromkeys(self.ports))) if self.ports else ""
        preposition = "from" if self.direction == "ingress" else "to"
        return f"{self.group}: IPv{self.family} {self.protocol}{ports} {preposition} {self.remote}"

    def body(self, group_ids: Mapping[str, str]) -> Resource:
        """Return the request that creates this rule."""
        first, last = self.ports or (None, None)
        body = {
            "security_group_id": group_ids[self.group],
            "direction": self.direction,
            "ethertype": f"IPv{self.family}",
            "protocol": _api_protocol(self.protocol, self.family),
            "port_range_min": first,
            "port_range_max": last,
        }
        if is_range(self.remote):
            body["remote_ip_prefix"] = self.remote
        else:
            body["remote_group_id"] = group_ids[self.remote]
        return body


def anywhere(family: int) -> str:
    return "0.0.0.0/0" if family == 4 else "::/0"


def default_egress_rules(group: str) -> list[NeutronRule]:
    """Return the rules that Neutron gives each new group."""
    return [NeutronRule(group, family, "any", None, anywhere(family), "egress") for family in (4, 6)]


def read_rule(rule: Resource, group_names: Mapping[str, str]) -> NeutronRule:
    """Translate a rule from the API. `group_names` has the role of each of our groups, by its id."""
    family = int(rule["ethertype"][-1])
    remote_id = rule["remote_group_id"] or rule.get("remote_address_group_id")
    remote = rule["remote_ip_prefix"] or anywhere(family)
    if remote_id:
        remote = group_names.get(remote_id, remote_id)
    ports = None if rule["port_range_min"] is None else (rule["port_range_min"], rule["port_range_max"])
    group = group_names[rule["security_group_id"]]
    return NeutronRule(group, family, protocol_name(rule["protocol"]), ports, remote, rule["direction"])


def is_range(remote: str) -> bool:
    """Return True if a rule's other end is a CIDR, and False if it is a group."""
    return "/" in remote


def _api_protocol(name: str, family: int) -> str | None:
    if name == "any":
        return None
    return name if name in ("tcp", "udp", "icmp") else str(protocol_number(name, family))
