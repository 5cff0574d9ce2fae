"""The plan, as each kind of module takes it. Every function is given the host that the module will run on."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any

from ...module_utils.proxmox.sdn import vnet_name
from ..catalog.flows import OVERLAY
from ..description.model import Cluster, Node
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
        to_pods = cluster.sections["security_groups"].provider in ("openstack", "proxmox", "nsx") and set(
            flow.destinations
        ) & set(pods)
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
        "members": _members(cluster),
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


def _vms(nodes: Iterable[Node]) -> list[Arguments]:
    return [
        {"name": n.name, "role": n.role, "vm": n.vm, "nic": n.nic, "mac": n.mac, "addresses": _texts(n.ips)}
        for n in nodes
    ]


def _served_vms(cluster: Cluster) -> list[Arguments]:
    """A services host is usually listed for its records alone, and need not be a VM here."""
    return _vms(node for node in cluster.nodes if node.role != "other" or node.mac or node.vm != node.name)


def _bridge(cluster: Cluster) -> str | None:
    own_vnet = vnet_name(cluster.domain) if cluster.sections["dhcp"].provider == "proxmox" else None
    return cluster.platform.options.get("bridge", own_vnet)  # type: ignore[no-any-return]


def _members(cluster: Cluster) -> dict[str, list[str]]:
    return {
        role: [str(ip) for node in cluster.members if node.role == role for ip in node.ips] for role in cluster.roles
    }


def proxmox_nics(plan: Plan, host: str) -> Arguments:
    cluster = plan.cluster
    vlan = cluster.platform.options.get("vlan", next((entry.vlan for entry in cluster.networks.machine), None))
    return {"nodes": _served_vms(cluster), "bridge": _bridge(cluster), "vlan": vlan}


def proxmox_firewall(plan: Plan, host: str) -> Arguments:
    cluster = plan.cluster
    pods = cluster.networks.pod_ranges if "routed" in cluster.traits else ()
    return {
        "nodes": _vms(cluster.members),
        "rules": _rules(plan),
        "members": _members(cluster),
        "shared_addresses": _texts((*cluster.vips, *pods)),
        "admin": _texts(cluster.networks.admin or ()),
        "bridge": _bridge(cluster),
        "enable_datacenter": cluster.sections["security_groups"].options.get("enable_datacenter"),
    }


def proxmox_sdn(plan: Plan, host: str) -> Arguments:
    cluster, usual = plan.cluster, dhcp(plan, host)
    settings = {key: usual[key] for key in ("subnets", "nameservers", "mtu", "pool")}
    return {
        **settings,
        "nodes": _served_vms(cluster),
        "bridge": _bridge(cluster),
        "keep_free": _texts(cluster.endpoints.addresses) + usual["nameservers"],
    }


def vsphere_vms(plan: Plan, host: str) -> Arguments:
    cluster, usual = plan.cluster, dhcp(plan, host)
    options = cluster.platform.options
    overlay = next((flow.ports[0] for flow in plan.flows if flow.reason == OVERLAY and flow.ports), None)
    return {
        **{key: options.get(key) for key in ("datacenter", "folder", "network")},
        **{key: usual[key] for key in ("subnets", "nameservers", "mtu")},
        "nodes": _served_vms(cluster) if cluster.has_vms else [],
        "static": cluster.sections["dhcp"].provider == "static",
        "tunnel_port": overlay,
        # The reports are of VXLAN overlays. OpenShift works round the fault by itself from 4.7.
        "offload_is_suspect": cluster.tunnel == "vxlan"
        and cluster.may_run(None, (4, 6))
        and not options.get("offload_workaround"),
    }


def nsx_firewall(plan: Plan, host: str) -> Arguments:
    cluster, members = plan.cluster, _members(plan.cluster)
    if cluster.vips:  # NSX does not discover them
        members["control_plane"] += _texts(dict.fromkeys(cluster.endpoints.api + cluster.endpoints.api_int))
        for role in cluster.router_roles:
            members[role] += _texts(cluster.endpoints.ingress)
    return {
        "rules": _rules(plan),
        "members": members,
        "vm_ids": [node.vm_id for node in cluster.members if node.vm_id],
        "admin_is_known": cluster.networks.admin is not None,
    }


def nsx_dhcp(plan: Plan, host: str) -> Arguments:
    usual = dhcp(plan, host)
    return {key: usual[key] for key in ("reservations", "nameservers")}


def openstack_nodes(plan: Plan, host: str) -> Arguments:
    return {"nodes": [{"name": n.name, "addresses": _texts(n.ips), "port": n.port} for n in plan.cluster.members]}


def proxmox_nodes(plan: Plan, host: str) -> Arguments:
    return {"nodes": _vms(plan.cluster.members), "bridge": _bridge(plan.cluster)}


def nsx_nodes(plan: Plan, host: str) -> Arguments:
    return {
        "nodes": [
            {"name": n.name, "vm_id": n.vm_id, "addresses": _texts(n.ips)} for n in plan.cluster.members if n.vm_id
        ]
    }
