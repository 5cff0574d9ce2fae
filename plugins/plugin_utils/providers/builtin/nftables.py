"""An nftables table on each node: loaded over SSH, or delivered as a MachineConfig."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from ....module_utils.addresses import of_family
from ....module_utils.hosts.firewall import table
from .. import arguments
from ..arguments import texts
from ..descriptor import Descriptor, Files, Module
from . import installer
from .firewalld import forwarded_ports
from .machine_config import machine_config, pools, require_openshift

if TYPE_CHECKING:
    from ...planning.model import Plan

GUARD_FILE = "/etc/nftables/day0.nft"
KUBELET = "10250"


def manifests(plan: Plan) -> dict[str, str]:
    """Changing a MachineConfig reboots its pool. So this guards three services only, and names no worker."""
    cluster = plan.cluster
    machine, pods = arguments.machine_ranges(cluster), texts(cluster.networks.pod_ranges)
    voters = [node for node in cluster.members if node.role in ("bootstrap", "control_plane", "arbiter")]
    etcd = [str(ip) for node in voters for ip in node.ips]
    sources_by_ports = {
        "2379-2380": (etcd or machine) + pods,
        "22623-22624": machine + list(plan.parties.get("load_balancer", ())),
        KUBELET: machine + pods,
    }
    # The services listen on every address, those that the cluster does not use too.
    further = [f"meta nfproto ipv{version}" for version in table.FAMILIES if version not in cluster.families]
    further += ["ip6 daddr fe80::/10"] if 6 in cluster.families else []
    found: dict[str, str] = {}
    for pool in pools(cluster):
        guarded = [KUBELET] if pool == "worker" else list(sources_by_ports)
        rules = [rule for ports in guarded for rule in _admit_only(sources_by_ports[ports], ports)]
        ruleset = table.table(cluster.domain, table.input_chains(machine, further, rules))
        unit = table.loader_unit(cluster.domain, GUARD_FILE)
        found |= machine_config(cluster, pool, "nftables", {GUARD_FILE: ruleset}, unit)
    return found


def _admit_only(sources: list[str], ports: str) -> Iterator[str]:
    for version, word in table.FAMILIES.items():
        for source in of_family(dict.fromkeys(sources), version):
            yield f"{word} saddr {source} tcp dport {ports} accept"
    yield f"tcp dport {ports} ct state new drop"


PROVIDERS = (
    Descriptor(
        "security_groups",
        "nftables",
        Module("nftables_rules", arguments.node_firewall, runs_on="nodes"),
        Files(manifests, installer.undelivered, installer.carrier),
        takes=("delivery", "filter_forwarded"),
        checks=lambda cluster: (*require_openshift(cluster, "security_groups"), *forwarded_ports(cluster)),
        filters_by_address=True,
    ),
)
