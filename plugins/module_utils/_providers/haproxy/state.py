"""What a host stores about a load balancer. Every later release must read each key."""

from __future__ import annotations

from typing import TypedDict

from ..._host.state import ClusterState


class HaproxyMember(TypedDict):
    name: str
    address: str


class _RequiredOfListener(TypedDict):
    name: str
    port: int
    addresses: list[str]
    members: list[HaproxyMember]
    health_path: str | None
    sticky: bool
    inside_only: bool


class HaproxyListener(_RequiredOfListener, total=False):
    sources: list[str] | None  # who may connect. Without it anyone may, or with `inside_only` the state's `networks`


class VrrpInstance(TypedDict):
    """This host's part in VRRP, for one address family."""

    interface: str
    source: str
    peers: list[str]
    addresses: list[str]
    priority: int


class HaproxyState(ClusterState):
    listeners: list[HaproxyListener]
    networks: list[str]
    vrrp: list[VrrpInstance]
