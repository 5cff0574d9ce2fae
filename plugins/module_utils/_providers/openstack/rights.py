"""Finds out what Neutron's policy lets us do with ports on another project's network.

Neutron judges a request before it carries it out. Each one here names a subnet or a group that does not exist, so it
is either forbidden or fails, and changes nothing.
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

from ..._core.concurrency import READS_AT_ONCE, concurrently
from ..._core.findings import format_list
from .neutron import NeutronProvider, Resource, label

ABSENT = "00000000-0000-4000-8000-00000000da70"
AS_A_TRIAL = "?fields=id"  # tells these apart in the server's log
WITHOUT = {
    "fixed_ips:ip_address": "leave out the nodes' `ip`",
    "fixed_ips": "keep the nodes' addresses",
    "mac_address": "leave out the nodes' `mac`",
    "allowed_address_pairs": "use `load_balancer: octavia` in place of VIPs",
    "port_security_enabled": "set `security_groups: none`",
}


class Write(NamedTuple):
    """Of one port."""

    network: Resource
    values: Resource
    port_id: str | None = None  # None for a new port


def _trials(write: Write) -> dict[str, Resource]:
    """By the name of a rule of the policy, the least request that it judges."""
    guarded = [key for key in WITHOUT if write.values.get(key)]
    if write.port_id:
        return {f"update_port:{key}": {key: write.values[key], "security_groups": [ABSENT]} for key in guarded}
    bare: Resource = {"network_id": write.network["id"], "fixed_ips": [{"subnet_id": ABSENT}]}
    trials = {"create_port": bare}
    for chosen in (entry for entry in write.values["fixed_ips"] if "ip_address" in entry):
        trials["create_port:fixed_ips:ip_address"] = bare | {"fixed_ips": [chosen | {"subnet_id": ABSENT}]}
    return trials | {f"create_port:{key}": bare | {key: write.values[key]} for key in guarded if key != "fixed_ips"}


def require_rights(provider: NeutronProvider, writes: Iterable[Write]) -> None:
    networks, requests = {}, {}
    for write in (write for write in writes if write.network["project_id"] != provider.cloud.project):
        networks[write.network["id"]] = write.network
        method, path = ("PUT", f"ports/{write.port_id}") if write.port_id else ("POST", "ports")
        for rule, body in _trials(write).items():
            requests[write.network["id"], rule] = (method, path + AS_A_TRIAL, {"port": body})
    statuses = concurrently(lambda key: provider.cloud.status_of("network", *requests[key]), requests, READS_AT_ONCE)
    for identity, network in networks.items():
        forbidden = [rule for (where, rule), status in statuses.items() if where == identity and status == 403]
        if "create_port" in forbidden:
            message = "it is another project's, and the cloud lets this one make no port there"
            provider.fault("privileges", f"network {label(network)}", message, "have it shared with this project")
        elif forbidden:
            message = f"it is another project's, and the cloud's policy denies this one {format_list(forbidden)}"
            instead = " and ".join(dict.fromkeys(WITHOUT[rule.partition(":")[2]] for rule in forbidden))
            fix = (
                "ask the administrator to allow that in Neutron's policy, or to make the ports of the nodes and of any"
                f" VIPs for you, as docs/openstack.md says; or {instead}"
            )
            provider.fault("privileges", f"network {label(network)}", message, fix)
