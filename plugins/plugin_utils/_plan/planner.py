"""From a Cluster to its Plan. Pure: the same cluster always gives the same plan."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from ...module_utils._core.findings import Finding
from ...module_utils._core.results import Facts
from .._catalog.sysctls import BRIDGE_FILTERING, FILTER_BRIDGES_ON, FORWARDING, MODULE_BY_PREFIX
from .._description.assembly import with_learned
from .._description.model import Cluster, Node
from .flows import plan_flows, plan_parties
from .model import Listener, Plan, Reservation
from .records import plan_records
from .sources import ranges_of, senders_to


def make_plan(cluster: Cluster) -> Plan:
    findings: list[Finding] = []
    listeners = tuple(door for door in front_doors(cluster) if door.held_by == "load_balancer")
    sysctls = _sysctls(cluster)
    flows, records = plan_flows(cluster, listeners, findings), plan_records(cluster, findings)
    ends = {end for flow in flows for end in (*flow.sources, *flow.destinations)}
    modules = (module for prefix, module in MODULE_BY_PREFIX.items() if any(key.startswith(prefix) for key in sysctls))
    parties = plan_parties(cluster)

    def with_sources(listener: Listener) -> Listener:
        senders = senders_to("load_balancer", "tcp", listener.port, flows)
        return replace(listener, sources=ranges_of(senders, cluster, parties))

    return Plan(
        cluster=cluster,
        flows=flows,
        parties={name: found for name, found in parties.items() if name in ends},
        records=records,
        reservations=tuple(_reservations(cluster)),
        listeners=tuple(map(with_sources, listeners)),
        sysctls=sysctls,
        kernel_modules=tuple(modules),
        findings=tuple(findings),
        dns_clients=ranges_of(senders_to("dns_server", "udp", 53, flows), cluster, parties),
    )


def replanned(plan: Plan, learned: Facts) -> Plan:
    """With the addresses, MACs and ids that the platform assigned."""
    return make_plan(with_learned(plan.cluster, learned)) if learned else plan


def _reservations(cluster: Cluster) -> Iterator[Reservation]:
    assigns = cluster.sections["dhcp"].descriptor.assigns_addresses
    for node in cluster.nodes:
        # A services host is usually listed for its records alone.
        if node.role != "other" or node.mac or assigns:
            yield from (Reservation(node, ip) for ip in node.ips)
            if not node.ips and assigns:
                yield Reservation(node, None)


def front_doors(cluster: Cluster) -> Iterator[Listener]:
    """The ports of the API and of ingress, whoever holds their addresses."""

    def having(*roles: str) -> tuple[Node, ...]:
        return tuple(node for node in cluster.nodes if node.role in roles)

    ends, masters = cluster.endpoints, having("bootstrap", "control_plane")
    # Talos, k3s and RKE2 refuse anonymous calls, so only a TCP check can pass there.
    health = {"openshift": "/readyz", "kubeadm": "/readyz", "openshift3": "/healthz"}.get(cluster.distribution)
    addresses = tuple(dict.fromkeys(ends.api + ends.api_int))
    yield Listener("api", ends.api_port, addresses, masters, health, held_by=ends.managed_by)
    for port in cluster.facts.joining_ports:
        yield Listener("join", port, ends.api_int, masters, inside_only=True, held_by=ends.managed_by)
    for name, port in (("http", 80), ("https", 443)) if cluster.has_ingress else ():
        routers = having(*cluster.router_roles)
        yield Listener(name, port, ends.ingress, routers, sticky=True, held_by=ends.ingress_managed_by)


def _sysctls(cluster: Cluster) -> dict[str, str]:
    """OpenShift's own CNIs arrange forwarding themselves; from 4.14 OVN does it per interface, and wants it off."""
    families = sorted({cidr.version for cidr in cluster.networks.pod_ranges})
    names = [FORWARDING[family] for family in families if cluster.has_third_party_cni or not cluster.is_openshift]
    if cluster.distribution in FILTER_BRIDGES_ON or (cluster.cni_facts and cluster.cni_facts.filters_bridges):
        names += [BRIDGE_FILTERING[family] for family in families]
    return dict.fromkeys(names, "1") | dict(sorted(cluster.sections["sysctls"].options.get("extra", {}).items()))
