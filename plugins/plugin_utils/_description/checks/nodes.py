"""The nodes' names, MACs and number."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator

from ....module_utils._core.findings import Finding, fault, fault_if, format_list, warning
from ..model import Cluster
from ..values import as_address, is_domain

LONGEST_HOST_NAME = 63
UNREAD = "node.unread"


def names(cluster: Cluster) -> Iterator[Finding]:
    endpoints = {f"{label}.{cluster.domain}" for label in ("api", "api-int", "apps")}
    for node in cluster.nodes:
        if len(node.name) > LONGEST_HOST_NAME:
            message = f"the name has {len(node.name)} characters, and a host name at most {LONGEST_HOST_NAME}"
            yield fault("node.name", node.name, message, "shorten it")
        elif not is_domain(node.fqdn) or as_address(node.name):
            fix = "use letters, digits and inner hyphens; in an inventory, `day0_name` gives a host another name"
            yield fault("node.name", node.name, "this is not a valid host name", fix)
        elif node.name.split(".")[0].rstrip("46") == "localhost":
            yield fault("node.name", node.name, "a node cannot be called localhost", "give it a name of its own")
        elif node.fqdn in endpoints or node.fqdn.endswith(f".apps.{cluster.domain}"):
            yield fault("node.name", node.name, f"{node.fqdn} is one of the cluster's own names", "rename the node")
    if long := [node.name for node in cluster.members if len(node.name) <= LONGEST_HOST_NAME < len(node.fqdn)]:
        message = f"the full name has over {LONGEST_HOST_NAME} characters, too many for a node that is named by its PTR"
        yield warning("node.name", format_list(long), message, "shorten the node's or the cluster's name")


def duplicates(cluster: Cluster) -> Iterator[Finding]:
    holders: dict[tuple[str, object], list[str]] = defaultdict(list)
    for node in cluster.nodes:
        claims = [
            ("name", node.fqdn),
            ("port", node.port),
            ("host", node.host != node.name and node.host),
            *(("address", ip) for ip in node.ips),
        ]
        for claim in dict.fromkeys([*claims, *(("MAC", mac) for mac in (node.mac, *node.other_macs))]):
            if claim[1]:
                holders[claim].append(node.name)
        if len(node.ips) > len({ip.version for ip in node.ips}):
            yield fault(
                "node.address", node.name, "it has two addresses of the same IP version", "keep the machine network's"
            )
    for (what, value), sharing in holders.items():
        if len(sharing) > 1:
            yield fault(
                "node.duplicate",
                format_list(sharing),
                f"{format_list(sharing)} share the {what} {value}",
                "give each its own",
            )


def macs(cluster: Cluster) -> Iterator[Finding]:
    for node in cluster.nodes:
        for mac in filter(None, (node.mac, *node.other_macs)):
            if int(mac[:2], 16) & 1:
                yield fault(
                    "node.mac", node.name, f"{mac} is a multicast MAC", "make its first pair even, as in 52:54:00"
                )
            elif set(mac) == {"0", ":"}:
                yield fault("node.mac", node.name, f"{mac} is not a usable MAC", "write the NIC's real one")


def are_complete(cluster: Cluster) -> Iterator[Finding]:
    sections = cluster.sections
    if sections["dhcp"].descriptor.assigns_addresses:
        return
    if waiting := cluster.awaiting_addresses:  # a run checks again once it has read them
        message = "an address is not given, so the plan lacks it until a run has read it from its VM"
        yield warning(UNREAD, format_list(node.name for node in waiting), message, "nothing, or give each an `ip`")
        return
    acts = any(sections[name].is_ours for name in ("dhcp", "dns", "load_balancer"))
    filters = sections["security_groups"].descriptor.filters_by_address
    has_ports = "port" in cluster.platform_facts.node_takes
    unknown = [node for node in cluster.nodes if not node.ips and not (node.port and has_ports)]
    if unknown:
        fix = "give each an `ip`, or in an inventory `day0_ip`"
        fix += f"; one master must get {cluster.rendezvous_ip}" if cluster.rendezvous_ip else ""
        is_cut_off = filters and any(node.role != "other" for node in unknown)
        harm = "the firewall would cut it off from the cluster" if is_cut_off else "no reservation or record"
        names = format_list(node.name for node in unknown)
        yield fault_if(acts or is_cut_off, "node.address", names, f"no address is given, so {harm}", fix)
    elif cluster.members and cluster.rendezvous_ip:
        masters = [ip for node in cluster.members if node.role == "control_plane" for ip in node.ips]
        if cluster.rendezvous_ip not in masters:
            message = f"no master has the address {cluster.rendezvous_ip}"
            yield fault("node.rendezvous", "rendezvousIP", message, "set it to a master's address")
    for family in cluster.families if "networks.machine" not in cluster.defaulted else ():
        if lacking := [n.name for n in cluster.members if n.ips and family not in {ip.version for ip in n.ips}]:
            message = f"the cluster uses IPv{family}, and no IPv{family} address is given"
            is_cut_off = filters and not sections["security_groups"].as_files and not has_ports
            yield fault_if(
                is_cut_off, "node.address", format_list(lacking), message, "list one address of each family in `ip`"
            )
    reserves = sections["dhcp"].is_ours and sections["dhcp"].descriptor.gives_leases
    if (reserves or cluster.needs_from_others("dhcp")) and not cluster.has_vms:
        no_mac = [node.name for node in cluster.members if not node.mac and not node.static]
        if no_mac:
            message = "no MAC is given, so no reservation is made and any earlier one is kept"
            if not reserves:
                message = "no MAC is given, so the request for DHCP cannot name one"
            yield warning("node.mac", format_list(no_mac), message, "give each a `mac`, or set `dhcp: none`")


def etcd(cluster: Cluster) -> Iterator[Finding]:
    if strangers := [node.name for node in cluster.nodes if node.etcd and node.role == "other"]:
        yield fault(
            "node.etcd", format_list(strangers), "a node with the role `other` is no member", "use the role `etcd`"
        )
    if idle := [node.name for node in cluster.nodes if node.role == "etcd" and not node.etcd]:
        yield fault(
            "node.etcd", format_list(idle), "it has the role `etcd`, and `etcd: false`", "remove one of the two"
        )
    moved = [node.name for node in cluster.members if "etcd" in node.roles]
    if moved and not cluster.facts.etcd_may_stand_apart:
        message = f"{cluster.distribution} runs etcd on its masters only"
        yield fault("node.etcd", format_list(moved), message, "make it a master, or set `distribution`")


def control_plane(cluster: Cluster) -> Iterator[Finding]:
    masters, voters = cluster.count("control_plane"), cluster.etcd_size
    expected = cluster.installer.replicas.get("control_plane", masters)
    if masters == 0:
        yield fault("node.control_plane", "nodes", "no node has the role `control_plane`", "add the masters")
    elif voters == 0:
        yield fault("node.etcd", "nodes", "no node is an etcd member", "remove `etcd: false`, or add the members")
    elif voters % 2 == 0:
        message = (
            f"the control plane has {voters} etcd members; an even number survives no more failures than {voters - 1}"
        )
        serious = voters == 2 and cluster.is_openshift and cluster.phase == "install"
        fix = "use 1, 3 or 5 masters, or 2 and an arbiter"
        if cluster.facts.etcd_may_stand_apart:
            fix = "have 1, 3 or 5: add a master, or change a node's `etcd`"
        yield fault_if(serious, "node.control_plane", "nodes", message, fix)
    if masters and masters != expected:
        message = f"{masters} masters are listed, and the install-config expects {expected}"
        yield warning("node.control_plane", "nodes", message, "make `controlPlane.replicas` and the list agree")
    boots = cluster.is_openshift and cluster.phase == "install"
    if boots and cluster.install_method == "upi" and masters > 1 and "bootstrap" not in cluster.roles:
        message = "no bootstrap node is listed, so it is in no rule and no balancer pool"
        yield warning("node.bootstrap", "nodes", message, "add it, or set `phase: running` or `install_method`")
    if cluster.install_method in ("agent", "assisted") and "bootstrap" in cluster.roles:
        yield warning("node.bootstrap", "nodes", "this installer uses no bootstrap node", "remove it")
