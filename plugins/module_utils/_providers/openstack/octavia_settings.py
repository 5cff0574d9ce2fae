"""The settings that we ask each of Octavia's drivers for.

An amphora is an HAProxy. OVN's load balancer only forwards packets, which keep the client's own address.
"""

from __future__ import annotations

from collections.abc import Iterable

from ..._core.addresses import family, of_family
from .options import OctaviaListenerArgument
from .resources import Resource

OVN = "ovn"
DRIVER_NAMES = {"amphora": ("amphora", "amphorav2", "octavia"), OVN: (OVN,)}  # in the order of preference
IDLE_MILLISECONDS = 3_600_000  # the default of 50 s would cut watches and logs


def listener_settings(desired: OctaviaListenerArgument, address: str, driver: str) -> Resource:
    if driver == OVN:
        # OVN takes no list of clients. The nodes' security groups see the clients' addresses, and decide.
        return {"admin_state_up": True}
    return {
        "admin_state_up": True,
        "allowed_cidrs": sorted(of_family(desired["clients"], family(address))),
        "timeout_client_data": IDLE_MILLISECONDS,
        "timeout_member_data": IDLE_MILLISECONDS,
    }


def pool_settings(desired: OctaviaListenerArgument, driver: str) -> Resource:
    if driver == OVN:
        algorithm = "SOURCE_IP_PORT"
    elif desired["sticky"]:
        algorithm = "SOURCE_IP"
    else:
        algorithm = "ROUND_ROBIN"
    return {"admin_state_up": True, "lb_algorithm": algorithm}


def monitor_settings(desired: OctaviaListenerArgument, driver: str) -> Resource:
    """Return a health check by which a member leaves or rejoins within 30 s, as OpenShift requires."""
    timing = {"admin_state_up": True, "delay": 5, "timeout": 4, "max_retries": 2, "max_retries_down": 3}
    if driver == OVN or not desired["health_path"]:
        return {"type": "TCP", **timing}
    return {"type": "HTTPS", "url_path": desired["health_path"], **timing}


def current_settings(resource: Resource, keys: Iterable[str]) -> Resource:
    """Return these settings of an existing object, in the form in which they are compared."""
    settings = {key: resource.get(key) for key in keys}
    if "allowed_cidrs" in settings:
        settings["allowed_cidrs"] = sorted(settings["allowed_cidrs"] or ())
    return settings
