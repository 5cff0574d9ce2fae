"""Finds out what Neutron's policy lets us do with ports on another project's network.

Neutron checks its policy before it carries out a request. Each trial here names a subnet or a group that does not
exist, so it is either forbidden or fails, and changes nothing.
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

from ..._core.checks import openstack
from ..._core.concurrency import READS_AT_ONCE, concurrently
from .neutron import NeutronProvider
from .resources import Resource, label

ABSENT_ID = "00000000-0000-4000-8000-00000000da70"
TRIAL_QUERY = "?fields=id"  # tells the trials apart in the server's log
RESTRICTED_FIELDS = ("fixed_ips", "mac_address", "allowed_address_pairs", "port_security_enabled")


class PortWrite(NamedTuple):
    """The fields that a run will send for one port."""

    network: Resource
    values: Resource
    port_id: str | None = None  # None for a new port


def check_port_policy(provider: NeutronProvider, writes: Iterable[PortWrite]) -> None:
    """Report each network on which the policy would deny one of these writes."""
    networks = {}
    requests = {}  # by the network's id and the policy's rule
    for write in writes:
        if write.network["project_id"] == provider.cloud.project:
            continue
        networks[write.network["id"]] = write.network
        if write.port_id:
            method, path, trials = "PUT", f"ports/{write.port_id}", _update_trials(write)
        else:
            method, path, trials = "POST", "ports", _creation_trials(write)
        for rule, body in trials.items():
            requests[write.network["id"], rule] = (method, path + TRIAL_QUERY, {"port": body})

    statuses = concurrently(lambda key: provider.cloud.status_of("network", *requests[key]), requests, READS_AT_ONCE)
    denied: dict[str, list[str]] = {}
    for (network_id, rule), status in statuses.items():
        if status == 403:
            denied.setdefault(network_id, []).append(rule)
    for network_id, rules in denied.items():
        network = label(networks[network_id])
        if "create_port" in rules:
            provider.report(openstack.NETWORK_NOT_SHARED.about(network))
        else:
            provider.report(openstack.POLICY_DENIES_PORT_SETTINGS.about(network, rules=rules))


def _update_trials(write: PortWrite) -> dict[str, Resource]:
    """Return the smallest request that each of the policy's rules for an update applies to."""
    return {
        f"update_port:{field}": {field: write.values[field], "security_groups": [ABSENT_ID]}
        for field in RESTRICTED_FIELDS
        if write.values.get(field)
    }


def _creation_trials(write: PortWrite) -> dict[str, Resource]:
    """Return the smallest request that each of the policy's rules for a new port applies to."""
    plain: Resource = {"network_id": write.network["id"], "fixed_ips": [{"subnet_id": ABSENT_ID}]}
    trials = {"create_port": plain}
    for fixed in write.values["fixed_ips"]:
        if "ip_address" in fixed:
            trials["create_port:fixed_ips:ip_address"] = plain | {"fixed_ips": [fixed | {"subnet_id": ABSENT_ID}]}
    for field in RESTRICTED_FIELDS:
        if field != "fixed_ips" and write.values.get(field):
            trials[f"create_port:{field}"] = plain | {field: write.values[field]}
    return trials
