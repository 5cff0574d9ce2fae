"""The result of a provider or a probe. It is plain JSON, because it crosses from a host to the controller."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, Literal, TypedDict

from .dependencies import Effects
from .filters import NodeFilters
from .findings import Finding, FindingJson
from .placements import Placement

Action = Literal["create", "update", "delete"]


class ChangeJson(TypedDict):
    action: Action
    kind: str
    name: str


class Diff(TypedDict, total=False):
    before_header: str
    after_header: str
    before: str
    after: str


class NodeFacts(TypedDict, total=False):
    ip: list[str]
    mac: str
    vm_id: str
    static: bool  # the platform gives it its addresses, so it asks no DHCP server


class HostFacts(TypedDict):
    """What any provider on a host finds there."""

    boot_id: str
    addresses: list[str]
    stored: list[tuple[str, str, str]]  # the cluster, section and tool of each state file, of any cluster
    placements: list[Placement]  # where this cluster has objects, as earlier runs stored it on this host


class ProviderFacts(TypedDict, total=False):
    """What a provider has found on its platform. Each provider gives only the keys that apply to it."""

    roles: dict[str, str]  # by a node's name or address, as stored with our ownership markers
    requested_records: list[list[str]]  # the name, type and value of each DNS record that it cannot write
    aging_records: list[list[str]]  # the zone, name and type of each of our DNS records that scavenging could delete
    has_objects: bool  # the provider found objects of this cluster
    effects: Effects  # of its changes, if it has any
    other_owners: list[str]  # clusters of this collection whose objects are in the way
    host: HostFacts
    undelivered_manifests: list[str]  # only for an installed cluster: those that differ from what the installer took
    disruptions: list[FindingJson]  # changes that are harmless before an install, and would harm a running cluster
    nodes: dict[str, NodeFacts]
    public: dict[str, str]  # the outside address of `api` and of `ingress`
    region: str  # of a cloud
    is_only_region: bool  # no other region of that cloud has the provider's service
    ports: dict[str, str]  # ids, by node
    subnets: dict[str, str]  # ids, by range
    network: str  # the id of the first subnet's network
    external_network: str  # the name of the network that leads outside
    detached: list[str]  # floating addresses of ours that lead nowhere yet
    security_groups: dict[str, str]  # ids, by role
    filters: dict[str, NodeFilters]  # the active rules, by node
    missing: list[str]  # nodes that the platform does not have
    esxi_hosts: list[str]
    external_ranges: list[str]
    address_pairs: dict[str, list[str]]  # the further ranges that each node's port may use


class Result(TypedDict):
    changed: bool
    changes: list[ChangeJson]  # those that were made; in check mode, those that would be
    not_written: list[ChangeJson]  # those that a failure left undone
    confirmed: bool  # false after a failure that also hid how far `changes` got
    diff: list[Diff]
    findings: list[FindingJson]
    facts: ProviderFacts


def has_failed(result: Result) -> bool:
    """Return True if the result has an error."""
    return any(finding["status"] == "fail" for finding in result["findings"])


def unchanged(*findings: Finding) -> Result:
    """Return the result of a job that has changed nothing."""
    return Result(
        changed=False,
        changes=[],
        not_written=[],
        confirmed=True,
        diff=[],
        findings=[finding.as_json() for finding in findings],
        facts={},
    )


class ProbeResult(Result):
    measurements: Mapping[str, object]  # each probe has a TypedDict of its own for these


def probe_result(measurements: Mapping[str, object]) -> ProbeResult:
    """Return the result of a probe that ran to its end."""
    return ProbeResult(**unchanged(), measurements=measurements)


def measurements_in(result: Result) -> Any:
    """Return what a probe has measured, as that probe's own type, or None if the probe did not run."""
    return result.get("measurements")
