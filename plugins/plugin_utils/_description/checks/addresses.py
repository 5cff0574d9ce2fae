"""Where the nodes, gateways and endpoints lie."""

from __future__ import annotations

from collections.abc import Iterator

from ....module_utils._core.findings import Finding, fault, fault_if, format_list, warning
from ..._catalog.distributions import VIPS_MAY_STRAY_ON
from ..._provider_specs.registry import providers_of
from ..model import Cluster
from ..values import Address, Span


def _ours(cluster: Cluster, *sections: str) -> bool:
    return any(cluster.sections[name].is_ours for name in sections)


def speaks_bgp(cluster: Cluster) -> bool:
    """Then the addresses that its nodes hold may lie on any network."""
    has_openshifts_vips = cluster.is_openshift and "vips" in cluster.traits
    return not cluster.features.isdisjoint(("bgp", "metallb-bgp")) and not has_openshifts_vips


def _vips_may_stray(cluster: Cluster) -> bool:
    return cluster.installer.platform in VIPS_MAY_STRAY_ON and cluster.install_method == "ipi" and not cluster.proxy


def machine_network_is_known(cluster: Cluster) -> Iterator[Finding]:
    networks = cluster.networks
    needed = _ours(cluster, "security_groups", "dhcp", "load_balancer")
    fix = "set `networks.machine`" + (
        ", and `networking.machineNetwork` in the install-config" if networks.machine else ""
    )
    if not networks.machine:
        static_list = any(node.static for node in cluster.nodes)
        yield fault_if(
            needed or not static_list,
            "network.machine",
            "networks.machine",
            "no file says which range the nodes are in",
            fix,
        )
    elif "networks.machine" in cluster.defaulted:
        strays = [node.name for node in cluster.members if not all(map(networks.holding, node.ips))]
        vips = [] if _vips_may_stray(cluster) else [str(vip) for vip in cluster.vips if not networks.holding(vip)]
        if strays := strays + vips:
            message = (
                f"no input gives it, and the installer's default {networks.machine[0].cidr} lacks {format_list(strays)}"
            )
            yield fault_if(needed or bool(vips), "network.machine", "networks.machine", message, fix)


def on_the_machine_network(cluster: Cluster) -> Iterator[Finding]:
    networks = cluster.networks
    if not networks.machine or "networks.machine" in cluster.defaulted:
        return
    groups: list[tuple[str, bool, list[tuple[str, Address]]]] = [
        ("node.address", True, [(node.name, ip) for node in cluster.members for ip in node.ips]),
        (
            "node.address",
            False,
            [
                (node.name, ip)
                for node in cluster.nodes
                if node.role == "other"
                for ip in node.ips
                if node.mac or networks.holding(ip)
            ],
        ),
        ("network.gateway", True, [("gateway", ip) for ip in networks.gateways if not ip.is_link_local]),
        ("vip.address", not _vips_may_stray(cluster), [("VIP", ip) for ip in cluster.vips if not speaks_bgp(cluster)]),
        ("node.rendezvous", True, [("rendezvousIP", ip) for ip in (cluster.rendezvous_ip,) if ip]),
    ]
    for check, serious, named in groups:
        outside = [(name, ip) for name, ip in named if not networks.holding(ip)]
        if outside:
            message = f"{format_list(ip for __, ip in outside)}: outside the machine network {format_list(networks.machine_ranges)}"
            subject = format_list(dict.fromkeys(name for name, __ in outside))
            yield fault_if(serious, check, subject, message, "correct the address or the machine network")
        for name, ip in named:
            if (entry := networks.holding(ip)) and entry.cidr.num_addresses > 2:
                edges = {entry.cidr[0]: "network"} | ({entry.cidr[-1]: "broadcast"} if ip.version == 4 else {})
                if ip in edges:
                    yield fault(
                        check, name, f"{ip} is the {edges[ip]} address of {entry.cidr}", "choose a host address"
                    )


def endpoints(cluster: Cluster) -> Iterator[Finding]:
    ends = cluster.endpoints
    holders = {ip: node.name for node in cluster.nodes for ip in node.ips}
    for gateway in cluster.networks.gateways:
        if owner := next((node.name for node in cluster.members if gateway in node.ips), None):
            yield fault("node.duplicate", owner, f"{owner} has the gateway's address {gateway}", "give it another")
        holders.setdefault(gateway, "the gateway")
    for vip in cluster.vips:
        if vip in holders:
            yield fault("vip.address", vip, f"the VIP {vip} already belongs to {holders[vip]}", "choose a free address")
    if cluster.vips:
        if shared := set(ends.api) & set(ends.ingress):
            message = f"the API and ingress VIPs are both {format_list(shared)}"
            is_serious = cluster.is_openshift or ends.managed_by != ends.ingress_managed_by
            yield fault_if(is_serious, "vip.address", format_list(shared), message, "give each its own address")
        if cluster.is_openshift and "vips" in cluster.traits and not (ends.api and ends.ingress):
            yield fault(
                "vip.address",
                "endpoints",
                "only one of the API and ingress VIPs is set, and the installer needs both or neither",
                "set `endpoints.api` and `endpoints.ingress`",
            )
        for name, addresses in (("api", ends.api), ("ingress", ends.ingress)):
            vips = [address for address in addresses if address in cluster.vips]
            if len(vips) > len({vip.version for vip in vips}):
                yield fault(
                    "vip.address",
                    f"endpoints.{name}",
                    "it lists two VIPs of the same IP version",
                    "keep one of IPv4 and one of IPv6 at most",
                )
            elif vips and vips[0].version != cluster.families[0]:
                message = f"the first VIP must be IPv{cluster.families[0]}, as the first machine network is"
                yield fault("vip.address", f"endpoints.{name}", message, "add one, or change the order")
    if "auto" in (ends.api_public, ends.ingress_public) and not cluster.sections["dhcp"].descriptor.assigns_addresses:
        able = format_list(f"`{entry.name}`" for entry in providers_of("dhcp") if entry.assigns_addresses)
        message = f"a public address is `auto`, which only the {able} provider of `dhcp` can allocate"
        yield fault("vip.public", "endpoints", message, "write the address itself")
    if ends.api_public and not ends.ingress_public and "ingress" in cluster.traits:
        message = "the API has a public address and ingress has none, so outside DNS has no target for `*.apps`"
        yield warning("vip.public", "endpoints.ingress_public", message, "set it, or `ingressFloatingIP`")


def balancer_is_no_master(cluster: Cluster) -> Iterator[Finding]:
    ends = cluster.endpoints
    if ends.managed_by != "load_balancer" or ends.api_port != cluster.facts.api_port:
        return
    for node in cluster.members:
        if node.role == "control_plane" and (shared := [ip for ip in node.ips if ip in ends.api]):
            message = f"{format_list(shared)} is {node.name}'s, so no balancer can have port {ends.api_port} there"
            fix = "set it to the balancer's own address, or to a free one with `endpoints.managed_by: cluster`"
            needs_one = cluster.is_openshift and "bootstrap" in cluster.roles
            yield fault_if(needs_one, "network.endpoints", "endpoints.api", message, fix)


def api_port(cluster: Cluster) -> Iterator[Finding]:
    if cluster.is_openshift and cluster.endpoints.api_port != cluster.facts.api_port:
        yield fault("network.endpoints", "endpoints.api_port", "OpenShift's API is always on port 6443", "remove it")


def endpoints_are_known(cluster: Cluster) -> Iterator[Finding]:
    ends = cluster.endpoints
    has_own_holder = ends.ingress_managed_by != ends.managed_by
    wanted = [("api", ends.api, ends.managed_by)]
    wanted += [("ingress", ends.ingress, ends.ingress_managed_by)] if cluster.has_ingress or has_own_holder else []
    if missing := [
        f"endpoints.{name}" for name, known, holder in wanted if not known and (holder != "node" or not cluster.members)
    ]:
        message = "no input gives the address, so the plan has no record for it"
        fix = "set it to the load balancer's address, or to a VIP with `endpoints.managed_by: cluster`"
        yield fault_if(_ours(cluster, "dns", "load_balancer"), "network.endpoints", " and ".join(missing), message, fix)


def pools(cluster: Cluster) -> Iterator[Finding]:
    fixed = [(node.name, ip) for node in cluster.nodes for ip in node.ips]
    fixed += [(str(ip), ip) for ip in (*cluster.endpoints.addresses, *cluster.networks.gateways)]
    for pool, is_open in ((cluster.sections["dhcp"].options.get("pool"), True), (cluster.installer.closed_pool, False)):
        if not pool:
            continue
        first, last, home = pool[0], pool[-1], cluster.networks.holding(pool[0])
        if len(pool) != 2 or not home or last not in home.cidr or int(first) > int(last):
            message = "a pool is a first and a last address, in order, in one machine network"
            yield fault_if(is_open, "dhcp.pool", "dhcp.pool", message, "write it as `[first, last]`")
        elif inside := [name for name, ip in fixed if Span(first, last).holds(ip)]:
            risk = (
                "so a stranger may be given the address"
                if is_open
                else "which is safe only while strangers are refused"
            )
            message = f"fixed addresses lie inside the dynamic pool {first}-{last}, {risk}"
            yield fault_if(is_open, "dhcp.pool", format_list(inside), message, "move the pool clear of them")
