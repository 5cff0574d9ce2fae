"""What a module answers. It is plain JSON, since it crosses from a host to the controller."""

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


class Observation(TypedDict):
    """Evidence about one step of the install's path."""

    step: str
    who: list[str]  # empty for everyone who has that step
    finding: FindingJson  # without a subject, it is about `who`


class Peer(TypedDict):
    """A running node or a stand-in that listens."""

    name: str
    role: str
    roles: list[str]  # those whose flows it gets
    addresses: list[str]
    mtu: int | None
    taken: list[str]  # planned services, as `tcp/443` or `vrrp`, on which it does not answer us
    overheard: list[str]  # those of them where it still notes our datagrams
    answers_checks: bool  # a balancer's


class RunningNode(TypedDict):
    peer: Peer
    has_python: bool
    time: float
    sysctls: dict[str, str]
    own_addresses: list[str]  # what its own name resolves to
    offloads_tunnels: bool


class Blocked(TypedDict):
    peer: str
    address: str
    service: str
    state: str
    is_optional: bool


class Dialled(TypedDict):
    sender: str
    peers: list[str]
    blocked: list[Blocked]
    untried: list[str]  # services
    seen_as: dict[str, str]  # by peer, a source address that is not the sender's
    narrow: dict[str, int]  # by peer, the largest packet that passes, where that is less than both ends' MTU
    is_measured: bool  # whether any packet of full size was tried
    blocked_by_the_gateway: list[str]  # services that pass between two stand-ins, and not when they go round by it


class Heard(TypedDict):
    """What came to a listener, and is not known from its answers."""

    checks: dict[str, int]  # by TCP port, calls that none of our probes made
    complaints: dict[str, str]  # about a health check that the real server would fail
    greetings: list[tuple[str, str]]  # that were overheard: the service, and the caller's address


class PoolWalk(TypedDict):
    port: int
    address: str
    members: list[str]  # those that were there to be called
    heard: dict[str, Heard]  # by the stand-ins among them
    was_called: bool  # false where real clients use it
    state: str  # of the last call that no member answered; empty if in the end all were
    reached: list[str]
    strays: list[str]  # what answered that should not have
    unused: list[str]  # not reached even when no other member was left
    forgiving: list[str]  # unchecked, and yet calls succeed while it is down


class ProviderFacts(TypedDict, total=False):
    """What a provider saw on its platform, or a probe from its host."""

    roles: dict[str, str]  # by a node's name or address, as stored with our marks
    has_objects: bool  # the provider found objects of this cluster
    effects: Effects  # of its changes, if it has any
    other_owners: list[str]  # clusters of this collection whose objects are in the way
    host: HostFacts
    undelivered_manifests: list[str]  # only for an installed cluster: those that differ from what the installer took
    disruptions: list[FindingJson]  # changes that are harmless before an install, and would harm a running cluster
    nodes: dict[str, NodeFacts]
    public: dict[str, str]  # the outside address of `api` and of `ingress`
    ports: dict[str, str]  # ids, by node
    subnets: dict[str, str]  # ids, by range
    network: str  # the id of the first subnet's
    external_network: str  # its name
    detached: list[str]  # floating addresses of ours that lead nowhere yet
    security_groups: dict[str, str]  # ids, by role
    filters: dict[str, NodeFilters]  # the rules in force, by node
    missing: list[str]  # nodes that the platform does not have
    esxi_hosts: list[str]
    external_ranges: list[str]
    up: list[str]  # nodes' addresses that are in use
    reachable: list[str]  # nodes' addresses whose SSH port answers the controller
    answering: list[tuple[str, int]]  # the addresses and ports at which a server of the cluster answers
    unresolved: list[str]  # names that were to be asked, and have no address
    address_pairs: dict[str, list[str]]  # the further ranges that each node's port may use
    observations: list[Observation]
    is_live: bool  # real servers of the cluster are at work
    served_ports: list[int]  # endpoints that have something behind them
    running_node: RunningNode
    heard: Heard
    stand_ins: list[Peer]  # all that walked
    staying: list[str]  # those of them that go on listening
    stayed: bool  # until they were told to leave
    dialled: list[Dialled]
    pools: list[PoolWalk]


Facts = ProviderFacts  # TEMPORARY


class Result(TypedDict):
    changed: bool
    changes: list[ChangeJson]  # those that were made; in check mode, those that would be
    not_written: list[ChangeJson]  # those that a failure left undone
    confirmed: bool  # false after a failure that also hid how far `changes` got
    diff: list[Diff]
    findings: list[FindingJson]
    facts: Facts


def has_failed(result: Result) -> bool:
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


def result_of(facts: Facts) -> Result:
    """A probe's."""
    return {**unchanged(), "facts": facts}


class ProbeResult(Result):
    measurements: Mapping[str, object]  # each probe has a TypedDict of its own for these


def probe_result(measurements: Mapping[str, object]) -> ProbeResult:
    """Return the result of a probe that ran to its end."""
    return ProbeResult(**unchanged(), measurements=measurements)


def measurements_in(result: Result) -> Any:
    """Return what a probe has measured, as that probe's own type, or None if the probe did not run."""
    return result.get("measurements")
