"""The plan, as each kind of module takes it. Every function is given the host that the module will run on."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any

from ..description.model import Cluster
from ..description.values import Address, as_address
from ..planning.model import Plan, Record

Arguments = dict[str, Any]


def _texts(values: Iterable[object]) -> list[str]:
    return [str(value) for value in values]


def _machine(plan: Plan) -> list[str]:
    return _texts(plan.cluster.networks.machine_ranges)


def _subnets(cluster: Cluster) -> list[Arguments]:
    return [
        {"cidr": str(entry.cidr), "gateway": entry.gateway and str(entry.gateway)} for entry in cluster.networks.machine
    ]


def _ntp_addresses(cluster: Cluster) -> list[str]:
    return [server for server in cluster.networks.ntp if as_address(server)]


def _rules(plan: Plan) -> list[Arguments]:
    """Flows into the nodes, with named parties as ranges. What goes to a routed pod enters through its node."""
    cluster, rules = plan.cluster, []
    pods = _texts(cluster.networks.pod_ranges) if cluster.cni != "kuryr" else []
    for flow in plan.flows:
        to_pods = cluster.sections["security_groups"].provider == "openstack" and set(flow.destinations) & set(pods)
        destinations = [role for role in cluster.roles if to_pods or role in flow.destinations]
        ends = [end for source in flow.sources for end in plan.parties.get(source, (source,))]
        sources = [end for end in ends if end in cluster.roles or "/" in end or as_address(end)]
        if sources and destinations:
            ports = flow.ports and list(flow.ports)
            rules.append(
                {
                    "protocol": flow.protocol,
                    "ports": ports,
                    "sources": sources,
                    "destinations": destinations,
                    "reason": flow.reason,
                }
            )
    return rules


def openstack_groups(plan: Plan, host: str) -> Arguments:
    cluster = plan.cluster
    nodes = [{"name": node.name, "role": node.role, "port": node.port} for node in cluster.members]
    return {"groups": list(cluster.roles), "networks": _machine(plan), "rules": _rules(plan), "nodes": nodes}


def openstack_ports(plan: Plan, host: str) -> Arguments:
    cluster, ends, networks = plan.cluster, plan.cluster.endpoints, plan.cluster.networks
    ports = [
        {"name": node.name, "role": node.role, "addresses": _texts(node.ips), "mac": node.mac, "port": node.port}
        for node in cluster.nodes
    ]
    unheld = set(cluster.vips)
    for name, addresses in (("api", ends.api), ("api-int", ends.api_int), ("apps", ends.ingress)):
        if held := [address for address in addresses if address in unheld]:
            ports.append({"name": name, "role": "vip", "addresses": _texts(held)})
            unheld -= set(held)
    master = next((node.name for node in cluster.members if node.role == "control_plane"), "")
    public = [
        {"name": name, "address": str(outside), "target": next((str(ip) for ip in inside if ip.version == 4), master)}
        for name, outside, inside in (
            ("api", ends.api_public, ends.api),
            ("ingress", ends.ingress_public, ends.ingress),
        )
        if outside
    ]
    options = cluster.platform.options
    return {
        **{key: options[key] for key in ("network", "subnet", "external_network", "create_network") if key in options},
        "ports": ports,
        "subnets": [
            {**subnet, "network": entry.network}
            for subnet, entry in zip(_subnets(cluster), networks.machine, strict=True)
        ],
        "public": public,
        "join_groups": cluster.sections["security_groups"].provider == "openstack",
        "pod_networks": _texts(networks.pod_ranges),
        "pods_are_routed": "routed" in cluster.traits and cluster.cni != "kuryr",
        "nameservers": _texts(networks.nameservers),
        "keep_free": _texts(ends.addresses),
        "ntp": [server for server in _ntp_addresses(cluster) if ":" not in server],
        "mtu": networks.mtu,
    }


def node_firewall(plan: Plan, host: str) -> Arguments:
    cluster = plan.cluster
    return {
        "role": next(node.role for node in cluster.members if node.host == host),
        "rules": _rules(plan),
        "members": {
            role: [str(ip) for n in cluster.members if n.role == role for ip in n.ips] for role in cluster.roles
        },
        "networks": _machine(plan),
        "pod_networks": _texts(cluster.networks.pod_ranges),
        "admin_is_known": cluster.networks.admin is not None,
    }


def dhcp(plan: Plan, host: str) -> Arguments:
    cluster, networks = plan.cluster, plan.cluster.networks
    options = cluster.sections["dhcp"].options
    nodes = {reservation.node.name: reservation.node for reservation in plan.reservations}
    return {
        **{key: str(options[key]) for key in ("interface", "next_server", "boot_file") if key in options},
        "subnets": _subnets(cluster),
        "reservations": [
            {"name": node.name, "mac": node.mac, "addresses": _texts(node.ips)} for node in nodes.values()
        ],
        "nameservers": _texts(networks.nameservers),
        "search": list(networks.search),
        "ntp": _ntp_addresses(cluster),
        "mtu": networks.mtu,
        "pool": _texts(options.get("pool", ())),
    }


def records(plan: Plan, host: str) -> Arguments:
    dns = plan.cluster.sections["dns"]
    view = dns.options.get("view", "external" if dns.provider == "designate" else "internal")
    chosen = [*(record for record in plan.records if record.view in (None, view)), *_pointers_to_come(plan)]
    return {
        "records": [{"name": r.name, "type": r.type, "value": r.value, "optional": r.optional} for r in chosen],
        "ttl": dns.options.get("ttl", 300),
    }


def _pointers_to_come(plan: Plan) -> Iterator[Record]:
    """Stand-ins for the PTRs of addresses that are not assigned yet, so that a preview has them and their zone."""
    first = {cidr.version: cidr for cidr in reversed(plan.cluster.networks.machine_ranges)}
    for node in (entry.node for entry in plan.reservations if entry.ip is None):
        for cidr in first.values():
            parent = cidr.network_address.reverse_pointer.partition(".")[2]
            yield Record(f"address-of-{node.name.partition('.')[0][:50]}.{parent}", "PTR", None)


def resolver(plan: Plan, host: str) -> Arguments:
    cluster, networks = plan.cluster, plan.cluster.networks
    return {
        **records(plan, host),
        "networks": _machine(plan),
        "clients": _texts((*(networks.admin or ()), *networks.clients)),
        "addresses": _texts(networks.nameservers),
        "forwarders": _texts(cluster.sections["dns"].options.get("forwarders", ())),
    }


def balancer(plan: Plan, host: str) -> Arguments:
    cluster = plan.cluster

    def reached_at(addresses: tuple[Address, ...]) -> str:
        return str(min(addresses, key=lambda address: address.version != cluster.families[0]))

    listeners = [
        {
            "name": listener.name,
            "port": listener.port,
            "addresses": _texts(listener.addresses),
            "members": [{"name": node.name, "address": reached_at(node.ips)} for node in listener.members if node.ips],
            "health_path": listener.health_path,
            "sticky": listener.sticky,
            "inside_only": listener.inside_only,
        }
        for listener in plan.listeners
    ]
    peers = _texts(cluster.balancer_addresses) if len(cluster.sections["load_balancer"].hosts) > 1 else []
    return {"listeners": listeners, "networks": _machine(plan), "peers": peers}


def sysctls(plan: Plan, host: str) -> Arguments:
    return {"sysctls": dict(plan.sysctls), "modules": list(plan.kernel_modules), "networks": _machine(plan)}
