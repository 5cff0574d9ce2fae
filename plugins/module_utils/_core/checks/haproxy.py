"""Checks of the HAProxy provider."""

from __future__ import annotations

from ..findings import Check, CheckClass

ADDRESS_MISSING = Check(
    "load_balancer.address",
    CheckClass.ERROR,
    "The host {subjects} does not have the endpoint's address {addresses}.",
    "Give the host that address, or name a group of two hosts so that keepalived holds it.",
)
NO_VRRP_ADDRESS = Check(
    "load_balancer.address",
    CheckClass.ERROR,
    "On {subjects}, keepalived needs an IPv{version} address for each host, apart from {shared}.",
    "List each host in `nodes`, with role `other`.",
)
SHARED_ADDRESS_OUTSIDE_NETWORK = Check(
    "load_balancer.address",
    CheckClass.ERROR,
    "The endpoint's address {addresses} is not on the network of {subjects}, {network}.",
    "Choose an address in {network}.",
)
SOURCE_IS_NO_RANGE = Check(
    "input.value",
    CheckClass.ERROR,
    "The listener {subjects} has the source `{source}`, which is not an IP range.",
    "Write each of its `sources` as in 192.0.2.0/24.",
)
PORT_OF_OTHER_CLUSTER = Check(
    "load_balancer.conflict",
    CheckClass.ERROR,
    "On {subjects}, the cluster {cluster} already has tcp/{port} on {addresses}.",
    "Give each cluster an address of its own.",
)
