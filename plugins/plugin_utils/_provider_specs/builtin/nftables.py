"""Describes an nftables table on each node, which is loaded over SSH or delivered as a MachineConfig."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from ....module_utils._core.addresses import of_family
from ....module_utils._core.options import RuleArgument
from ....module_utils._host import nft
from ....module_utils._host.firewall import chains, table
from ....module_utils._host.options import NodeFirewallArguments
from ..._catalog.sysctls import FORWARDING
from ..._jobs.job import Job
from ..._model.plan import Flow, Plan
from .. import arguments
from ..arguments import texts
from ..spec import FilesSpec, ModuleSpec, ProviderSpec
from . import installer
from .machine_config import machine_config, pools, require_openshift

KEYS = ("delivery", "filter_forwarded", "filter_routed")
RULES_FILE = "/etc/nftables/day0.nft"
ETCD_PORTS = (2379, 2380)
IGNITION_PORTS = (22623, 22624)
KUBELET_PORTS = (10250, 10250)


def node_firewall(plan: Plan, job: Job) -> NodeFirewallArguments:
    """Return the arguments of `nftables_rules` and `firewalld_rules` for one node."""
    cluster, node = plan.cluster, arguments.node_of(plan, job)
    return NodeFirewallArguments(
        role=node.role,
        etcd="etcd" in node.roles,
        rules=[*arguments.rules(plan), *_routing_rules(plan)],
        members=arguments.addresses_by_role(cluster),
        networks=arguments.machine_ranges(cluster),
        pod_networks=texts(cluster.networks.pod_ranges),
        admin_is_known=cluster.networks.admin is not None,
        filter_forwarded=_is_on(plan, "filter_forwarded"),
        filter_routed=_is_on(plan, "filter_routed"),
    )


def _is_on(plan: Plan, key: str) -> bool:
    """Return True unless the description turns this kind of filtering off."""
    return bool(plan.cluster.sections["security_groups"].options.get(key, True))


def _source_ranges(plan: Plan, flow: Flow) -> list[str]:
    """Return the flow's sources that are ranges, those of named parties included."""
    return [end for end in plan.expand_parties(flow.sources) if "/" in end]


def _routing_rules(plan: Plan) -> Iterator[RuleArgument]:
    """Yield the flows from a range to a range, which a node may have to route. It always routes for the nodes."""
    for flow in plan.flows:
        sources = _source_ranges(plan, flow)
        destinations = [end for end in flow.destinations if "/" in end]
        if sources and destinations:
            yield arguments.rule_for(flow, sources, destinations)


def manifests(plan: Plan) -> dict[str, str]:
    """Return a MachineConfig for each pool. A change reboots the pool, so none names a worker, or an interface."""
    cluster = plan.cluster
    machine, pods = arguments.machine_ranges(cluster), texts(cluster.networks.pod_ranges)
    etcd = []
    for node in cluster.members:
        if node.role in ("bootstrap", "control_plane", "arbiter"):
            etcd += texts(node.ips)
    sources_by_ports = {
        ETCD_PORTS: (etcd or machine) + pods,
        IGNITION_PORTS: machine + list(plan.parties.get("load_balancer", ())),
        KUBELET_PORTS: machine + pods,
    }
    name = table.table_name(cluster.domain)
    by_file_name: dict[str, str] = {}
    for pool in pools(cluster):
        rules = ['iif "lo" accept']
        filtered = [KUBELET_PORTS] if pool == "worker" else list(sources_by_ports)
        for ports in filtered:
            rules += _allow_only(plan, sources_by_ports[ports], "tcp", ports)
        body = [*nft.hook("input", rules), *_node_port_chain(plan), *_routing_chain(plan)]
        unit = table.loader_unit(cluster.domain, name, RULES_FILE)
        by_file_name |= machine_config(cluster, pool, "nftables", {RULES_FILE: nft.table(name, body)}, unit)
    return by_file_name


def _allow_only(plan: Plan, sources: list[str], protocol: str, ports: tuple[int, int]) -> Iterator[str]:
    """Yield rules that close the ports to all but these sources, and the ranges that the plan allows there."""
    first, last = ports
    match = chains.traffic(protocol, [first, last], 4)
    yield from _accept_from(sources, match)
    for flow in plan.flows:
        low, high = flow.ports or ports
        overlap = [max(low, first), min(high, last)]
        is_to_nodes = any(role in flow.destinations for role in plan.cluster.roles)
        if is_to_nodes and flow.protocol in (protocol, "any") and overlap[0] <= overlap[1]:
            others = [source for source in _source_ranges(plan, flow) if source not in sources]
            yield from _accept_from(others, chains.traffic(protocol, overlap, 4))
    yield f"{match} ct state new drop"


def _accept_from(sources: Iterable[str], match: str) -> Iterator[str]:
    for version, family in nft.FAMILIES.items():
        for source in of_family(dict.fromkeys(sources), version):
            yield f"{family} saddr {source} {match} accept"


def _node_port_chain(plan: Plan) -> list[str]:
    """Return a chain that filters NodePorts before NAT, where kube-proxy's iptables and IPVS modes look the same."""
    if not _is_on(plan, "filter_forwarded"):
        return []
    networks = plan.cluster.networks
    inside = texts((*networks.machine_ranges, *networks.pod_ranges))
    rules = [
        "type filter hook prerouting priority mangle; policy accept;",
        'iif "lo" accept',
        "fib daddr type != local accept",
    ]
    for protocol in ("tcp", "udp"):
        rules += _allow_only(plan, inside, protocol, chains.NODE_PORTS)
    return nft.block("chain prerouting", rules)


def _routing_chain(plan: Plan) -> list[str]:
    """Return a chain that keeps the forwarding that we turn on from joining the machine network to another."""
    if not _is_on(plan, "filter_routed") or not any(name in plan.sysctls for name in FORWARDING.values()):
        return []
    networks = plan.cluster.networks
    inside = texts((*networks.machine_ranges, *networks.pod_ranges))
    rules = list(chains.ROUTED_WITHOUT_NAT)
    for version, family in nft.FAMILIES.items():
        for rule in _routing_rules(plan):
            for destination in of_family(rule["destinations"], version):
                match = f"{family} daddr {destination} {chains.traffic(rule['protocol'], rule['ports'], version)}"
                rules += _accept_from(of_family(rule["sources"], version), match.strip())
        machine = of_family(arguments.machine_ranges(plan.cluster), version)
        if machine:
            cluster_ranges = nft.set_of(of_family(inside, version))
            rules.append(f"{family} saddr {nft.set_of(machine)} {family} daddr != {cluster_ranges} drop")
            rules.append(f"{family} daddr {nft.set_of(machine)} {family} saddr != {cluster_ranges} drop")
    return nft.block("chain postrouting", rules)


PROVIDERS = (
    ProviderSpec(
        "security_groups",
        "nftables",
        ModuleSpec("nftables_rules", node_firewall, runs_on="nodes"),
        FilesSpec(manifests, installer.undelivered, installer.carrier),
        summary="A table of its own on each node. With `delivery: machine_config`, which needs no inventory, a"
        " MachineConfig that filters etcd, the kubelet, port 22623, NodePorts and routing",
        takes=KEYS,
        checks=lambda cluster: require_openshift(cluster, "security_groups"),
        filters_by_address=True,
    ),
)
