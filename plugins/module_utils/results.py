"""What a module answers. It is plain JSON, since it crosses from a host to the controller."""

from __future__ import annotations

from typing import Literal, TypedDict

from .filters import NodeFilters
from .findings import Finding, FindingJson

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


class RunningNode(TypedDict):
    time: float
    mtu: int | None
    sysctls: dict[str, str]
    own_addresses: list[str]  # what its own name resolves to
    offloads_tunnels: bool
    taken: list[str]  # `protocol/port` of what something else listens on


class Dialled(TypedDict):
    states: list[str]  # of each call, in order
    path_mtu: dict[str, int]  # to each address that answered by UDP


class Facts(TypedDict, total=False):
    """What a provider saw on its platform, or a probe from its host."""

    roles: dict[str, str]  # by a node's name or address, as stored with our marks
    served: list[str]  # the nodes that have something of ours, each by a name or an address
    nodes: dict[str, NodeFacts]
    public: dict[str, str]  # the outside address of `api` and of `ingress`
    ports: dict[str, str]  # ids, by node
    security_groups: dict[str, str]  # ids, by role
    filters: dict[str, NodeFilters]  # the rules in force, by node
    missing: list[str]  # nodes that the platform does not have
    esxi_hosts: list[str]
    external_ranges: list[str]
    up: list[str]  # nodes' addresses that are in use
    reachable: list[str]  # nodes' addresses whose SSH port answers the controller
    api_answers_at: str
    running_node: RunningNode
    dialled: Dialled


class Result(TypedDict):
    changed: bool
    changes: list[ChangeJson]  # those that were made; in check mode, those that would be
    not_written: list[ChangeJson]  # those that a failure left undone
    confirmed: bool  # false after a failure that also hid how far `changes` got
    diff: list[Diff]
    findings: list[FindingJson]
    facts: Facts


def has_fault(result: Result) -> bool:
    return any(finding["status"] == "fail" for finding in result["findings"])


def unchanged(*findings: Finding) -> Result:
    return Result(
        changed=False,
        changes=[],
        not_written=[],
        confirmed=True,
        diff=[],
        findings=[finding.as_json() for finding in findings],
        facts={},
    )
