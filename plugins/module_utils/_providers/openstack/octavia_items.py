"""The items of the Octavia provider, and the objects that it reads for each listener."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import ClassVar, NamedTuple, TypedDict, Union

from ..._core.changes import Item, ValueT_co
from .resources import Resource

FAILED = "failed"  # the value of an object that Octavia could not create or change


class OctaviaFrontend(NamedTuple):
    """The IP address and the TCP port of one listener."""

    address: str
    port: int

    def __str__(self) -> str:
        return f"{self.address} tcp/{self.port}"


@dataclass
class ListenerObjects:
    """A listener and what is behind it. A run that was killed may have left any part out."""

    listener: Resource | None = None
    pool: Resource | None = None
    monitor: Resource | None = None
    members: list[Resource] = field(default_factory=list)


class OctaviaLoadBalancerValue(TypedDict):
    driver: str
    infra_id: str | None


class OctaviaLoadBalancerItem(Item[Union[OctaviaLoadBalancerValue, str], Resource]):
    """A load balancer, named by its IP address."""

    kind = "load balancer"
    api_name = "loadbalancer"


class OctaviaPartItem(Item[ValueT_co, OctaviaFrontend]):
    """An object that belongs to one listener. The handle says to which."""

    api_name: ClassVar[str]


class OctaviaListenerItem(OctaviaPartItem[Union[Resource, str]]):
    kind = "listener"
    api_name = "listener"


class OctaviaPoolItem(OctaviaPartItem[Union[Resource, str]]):
    kind = "pool"
    api_name = "pool"


class OctaviaMonitorItem(OctaviaPartItem[Union[Resource, str]]):
    kind = "health monitor"
    api_name = "healthmonitor"


class OctaviaMemberItem(OctaviaPartItem[str]):
    """A node in a pool. The value is its IP address."""

    kind = "member"
    api_name = "member"


SettingsItemType = type[OctaviaPartItem[Union[Resource, str]]]  # a listener, a pool or a health monitor


def has_failed(resource: Resource) -> bool:
    """Return True if Octavia could not carry out an object's last change. Its load balancer must have settled."""
    return bool(resource["provisioning_status"] != "ACTIVE")
