"""What each of Octavia's drivers is asked for. The amphora is an HAProxy; OVN's only forwards, from the client's own
address."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TypedDict

from ..._core.addresses import family, of_family
from .neutron import Resource

OVN = "ovn"
NAMES_OF = {"amphora": ("amphora", "amphorav2", "octavia"), OVN: (OVN,)}  # in the order of preference
IDLE_MILLISECONDS = 3_600_000  # the default of 50 s would cut watches and logs


class MemberArgument(TypedDict):
    name: str
    addresses: list[str]  # empty until the cloud has assigned them


class ListenerArgument(TypedDict):
    name: str
    port: int
    addresses: list[str]
    members: list[MemberArgument]
    health_path: str | None
    sticky: bool
    clients: list[str]


def listener(wanted: ListenerArgument, address: str, driver: str) -> Resource:
    """OVN takes no list of clients. There the nodes' security groups see them, and decide."""
    if driver == OVN:
        return {"admin_state_up": True}
    idle = {"timeout_client_data": IDLE_MILLISECONDS, "timeout_member_data": IDLE_MILLISECONDS}
    return {"admin_state_up": True, "allowed_cidrs": sorted(of_family(wanted["clients"], family(address))), **idle}


def pool(wanted: ListenerArgument, driver: str) -> Resource:
    algorithm = "SOURCE_IP_PORT" if driver == OVN else "SOURCE_IP" if wanted["sticky"] else "ROUND_ROBIN"
    return {"admin_state_up": True, "lb_algorithm": algorithm}


def monitor(wanted: ListenerArgument, driver: str) -> Resource:
    """A member leaves or rejoins within 30 s, as OpenShift requires."""
    timing = {"admin_state_up": True, "delay": 5, "timeout": 4, "max_retries": 2, "max_retries_down": 3}
    if driver == OVN or not wanted["health_path"]:
        return {"type": "TCP", **timing}
    return {"type": "HTTPS", "url_path": wanted["health_path"], **timing}


def as_compared(found: Resource, keys: Sequence[str]) -> Resource:
    return {key: sorted(found.get(key) or ()) if key == "allowed_cidrs" else found.get(key) for key in keys}
