"""Defines every key of the description, once for validation, the JSON Schema and the reference page."""

from __future__ import annotations

from collections.abc import Iterable

from ...module_utils._core.checks import input_values
from .._catalog.cnis import TUNNELS
from .._catalog.distributions import AS_MACHINE_CONFIG, DISTRIBUTIONS, OVER_SSH
from .._catalog.flows import FEATURES
from .._model.capabilities import UNMANAGED_PROVIDERS
from .._model.node import ROLE_ALIASES as ROLE_ALIASES  # TEMPORARY
from .._model.node import ROLES
from .._provider_specs.registry import PLATFORMS, providers_of
from . import values
from .shapes import Key, ListOf, MappingOf, OneOrByKey, PortList, RecordShape, Scalar

MAX_NODES = 10_000
RECORD_TYPES = ("A", "AAAA", "CNAME", "PTR", "SRV", "TXT")
IPXE_SETTING = r"\$\{[a-z][\w./:-]*\}"
BOND_MODES = ("active-backup", "802.3ad", "balance-rr", "balance-xor", "balance-tlb", "balance-alb", "broadcast")
HASH_POLICIES = ("layer2", "layer2+3", "layer3+4", "encap2+3", "encap3+4")
# Keys under which people try to list their machines.
MACHINE_LISTS = (
    *("masters", "master", "control_plane", "controlplane", "servers", "bootstrap", "etcd"),
    *("workers", "worker", "compute", "agents", "hosts", "machines", "vms"),
)


def choice(choices: Iterable[str], **aliases: str) -> Scalar:
    """Return the shape of one of several words. Each keyword is another name for one of them."""
    return Scalar(values.one_of(choices, aliases), {"enum": [*choices, *aliases]})


def number(lowest: int, highest: int) -> Scalar:
    """Return the shape of a whole number within bounds."""
    return Scalar(values.integer(lowest, highest), {"type": "integer", "minimum": lowest, "maximum": highest})


LINE = Scalar(values.line, {"type": ["string", "number"]})
BOOLEAN = Scalar(values.boolean, {"type": "boolean"})
DOMAIN = Scalar(values.domain)
HOST = Scalar(values.host)
ADDRESS = Scalar(values.address)
ADDRESSES = ListOf(ADDRESS)
RANGE = Scalar(values.network)
SOURCES = ListOf(Scalar(values.source_range))
MAC = Scalar(values.mac)
PORT = number(1, 65535)
VLAN = number(1, 4094)
MTU = number(68, 65535)
SERVER = Scalar(values.server)
ROLE = choice(ROLES, **ROLE_ALIASES)
HOLDER = choice(("load_balancer", "cluster"))
INTERFACE = Scalar(values.matching(r"[\w.-]{1,15}", input_values.NOT_AN_INTERFACE))
BOOT_FILE = Scalar(
    values.matching(rf"(?=.{{1,127}}$)([\w./:@+=~?&%-]|{IPXE_SETTING})+", input_values.NOT_A_BOOT_FILE),
    literal=IPXE_SETTING,
)
BOOT_URL = Scalar(values.matching(r"(?=.{1,127}$)https?://[\w./:@+=~?&%-]+", input_values.NOT_A_BOOT_URL))
BOOT_FILES = RecordShape(
    {
        "bios": Key(BOOT_FILE, "For PXE on a PC's BIOS, such as `undionly.kpxe`."),
        "uefi": Key(BOOT_FILE, "For PXE on x86-64 UEFI, such as `ipxe.efi`."),
        "uefi_arm64": Key(BOOT_FILE, "For PXE on 64-bit Arm."),
        "uefi_http": Key(BOOT_URL, "A URL, for x86-64 UEFI's HTTP boot."),
        "ipxe": Key(BOOT_FILE, "For iPXE on any firmware, usually a script. Unset: it gets its firmware's file."),
    }
)
INFRA_ID = Scalar(values.matching(r"[a-z0-9][a-z0-9-]{0,39}", input_values.NOT_AN_INFRA_ID))
PUBLIC = Scalar(values.public_address)
SYSCTL_NAME = Scalar(values.matching(r"[a-z]+(\.[\w-]+(/[\w-]+)*)+", input_values.NOT_A_SYSCTL_NAME))
SYSCTL_VALUE = Scalar(values.sysctl_value, {"type": ["string", "integer", "boolean"]})

NODE = RecordShape(
    {
        "name": Key(Scalar(values.name), "Host name. One without dots lives under `<name>.<base_domain>`."),
        "role": Key(ROLE, "`etcd` is a machine for etcd alone. `other` gets a reservation and records only."),
        "etcd": Key(BOOLEAN, "It is an etcd member. Default: a master is, unless three machines have the role `etcd`."),
        "ip": Key(
            ListOf(ADDRESS, separator=r"[,;]| (?=[\da-fA-F]*[.:])"), "One address per family. Optional on OpenStack."
        ),
        "mac": Key(MAC, "Needed for a DHCP reservation. Optional on OpenStack."),
        "host": Key(LINE, "Inventory name; default: `name`."),
        "vm": Key(LINE, "VM name or id; default: `name`."),
        "nic": Key(LINE, "Which NIC, where there are several and no MAC says."),
        "failure_domain": Key(LINE, "The one that its VM is in; default: whichever has a VM of that name."),
        "bond_macs": Key(
            ListOf(MAC, 16, r"[,;]|(?<=[:-]\w\w) (?=\w\w[:-])"),
            "With fixed addresses: the NICs to bond. `mac` is one of them.",
        ),
        "vlan_parent": Key(INTERFACE, "This node's own `dhcp.vlan_parent`."),
        "port": Key(LINE, "Name or id of an existing Neutron port. It gains our groups and is never deleted."),
    },
    required=("name",),
)
NODE_GROUPS = RecordShape({"groups": Key(MappingOf(ROLE, ListOf(LINE)), "Inventory groups by role.")}, ("groups",))
MACHINE_NETWORK = RecordShape(
    {
        "cidr": Key(RANGE, "The range."),
        "gateway": Key(ADDRESS, "Its router."),
        "network": Key(LINE, "Its network, port group or bridge on the platform; default: that under `platform`."),
        "vlan": Key(VLAN, "Its VLAN, where Proxmox tags the frames."),
        "node_vlan": Key(VLAN, "Its VLAN, where nodes with fixed addresses tag their own frames."),
    },
    required=("cidr",),
    shorthand="cidr",
)
POD_NETWORK = RecordShape(
    {"cidr": Key(RANGE, "The range."), "host_prefix": Key(number(1, 128), "Prefix length of each node's subnet.")},
    required=("cidr",),
    shorthand="cidr",
)
NETWORKS = RecordShape(
    {
        "machine": Key(ListOf(MACHINE_NETWORK), "Where the nodes are."),
        "pod": Key(ListOf(POD_NETWORK), "Pod ranges; default: the distribution's."),
        "service": Key(ListOf(RANGE), "Service ranges; default: the distribution's."),
        "service_pools": Key(
            ListOf(Scalar(values.span)), "What the cluster hands to LoadBalancer Services: ranges, or `first-last`."
        ),
        "gateway": Key(ADDRESSES, "The router of each machine network."),
        "nameservers": Key(ADDRESSES, "What the nodes will use. Never defaults to a public resolver."),
        "search": Key(ListOf(DOMAIN), "DNS search list."),
        "ntp": Key(ListOf(HOST), "Time servers. DHCP can hand out addresses only."),
        "mtu": Key(MTU, "MTU of the machine network; unset: DHCP sends none, and the checks assume 1500."),
        "admin": Key(SOURCES, "May use SSH, the API and ingress; unset: the machine network, and a warning."),
        "ssh_port": Key(ListOf(PORT), "Where the nodes' SSH listens, beside 22; default: their `ansible_port`."),
        "clients": Key(SOURCES, "May use the API and ingress."),
    },
    real_names={"dns": "nameservers"},
)
CNI_OPTIONS = RecordShape(
    {
        "tunnel": Key(
            choice(TUNNELS, noencap="none", native="none", routed="none", host_gw="none"),
            "Encapsulation; `none` routes pod addresses. Default: the CNI's own, and for Calico both of its.",
        ),
        "cross_subnet": Key(BOOLEAN, "The tunnel is used only between subnets, as in Calico's `CrossSubnet` modes."),
        "encryption": Key(choice(("none", "ipsec", "wireguard")), "The same as listing it in `features`."),
        "bgp": Key(BOOLEAN, "The same as listing it in `features`."),
        "bgp_peers": Key(ADDRESSES, "Routers that speak BGP with the nodes; default: the gateways."),
        "tunnel_port": Key(PORT, "The overlay's UDP port, if it was moved."),
        "mtu": Key(MTU, "The pods' MTU, if it was set by hand."),
        "join_subnet": Key(RANGE, "OVN's IPv4 join subnet, if it was moved."),
        "transit_subnet": Key(RANGE, "OVN's IPv4 transit subnet, if it was moved."),
        "ip_forwarding": Key(choice(("restricted", "global")), "`global` writes the manifest that makes OVN forward."),
    }
)
ENDPOINTS = RecordShape(
    {
        "api": Key(ADDRESSES, "Address of `api`. Default: the first master's, where no load balancer is needed."),
        "api_int": Key(ADDRESSES, "Address of `api-int`; default: `api`."),
        "ingress": Key(ADDRESSES, "Address of `*.apps`."),
        "api_public": Key(PUBLIC, "Floating or NAT address for outside DNS, or `auto` on OpenStack."),
        "ingress_public": Key(PUBLIC, "The same for ingress: the address of `*.apps` in outside DNS."),
        "managed_by": Key(HOLDER, "`cluster`: the nodes hold the addresses as VIPs."),
        "ingress_managed_by": Key(HOLDER, "The same for ingress alone, as with MetalLB or kube-vip."),
        "api_port": Key(PORT, "The API's port, if it was moved. Not for OpenShift 4."),
    }
)
TLS = {
    "validate_certs": Key(BOOLEAN, "Check the server's certificate; default: true."),
    "ca_path": Key(LINE, "A CA bundle to check it against."),
}
API_URL = {"url": Key(Scalar(values.url), "Base URL of the provider's API."), **TLS}
SERVICES_HOST = {"host": Key(LINE, "Inventory host or group that runs the service.")}
FAILURE_DOMAIN = RecordShape(
    {
        "name": Key(LINE, "What a node's `failure_domain` calls it."),
        "address": Key(HOST, "Its vCenter; default: `platform.address`."),
        "port": Key(PORT, "That vCenter's port; default: `platform.port`."),
        "datacenter": Key(LINE, "Default: `platform.datacenter`."),
        "folder": Key(LINE, "Default: `platform.folder`."),
        "network": Key(
            ListOf(LINE, separator=None), "Its port groups, the main one first; default: `platform.network`."
        ),
    },
    required=("name",),
)
BONDING = RecordShape(
    {
        "mode": Key(choice(BOND_MODES, lacp="802.3ad"), "Default: `active-backup`."),
        "miimon": Key(number(1, 60_000), "Milliseconds between checks of each NIC's link; default: 100."),
        "lacp_rate": Key(choice(("slow", "fast")), "For `802.3ad`."),
        "xmit_hash_policy": Key(choice(HASH_POLICIES), "For `802.3ad`, `balance-xor` and `balance-tlb`."),
        "fail_over_mac": Key(choice(("none", "active", "follow")), "For `active-backup`. A VM usually needs `active`."),
    },
    shorthand="mode",
)
PLATFORM = RecordShape(
    {
        "type": Key(choice(PLATFORMS), "Default: `none`."),
        "cloud": Key(LINE, "Entry in `clouds.yaml`; default: `OS_CLOUD` or the `OS_*` variables."),
        "network": Key(LINE, "The nodes' network; on OpenStack, default: the one with the machine network's subnet."),
        "subnet": Key(LINE, "Name or id, where several subnets share the range."),
        "external_network": Key(LINE, "Where floating addresses and the router's uplink come from."),
        "create_network": Key(BOOLEAN, "Make the network, subnets and router; default: false."),
        "attach_floating": Key(
            BOOLEAN, "`false`: allocate the floating addresses, and leave attaching to a later run."
        ),
        "address": Key(Scalar(values.api_address), "The API's host, or its URL as the browser shows it."),
        "port": Key(PORT, "The API's port."),
        "datacenter": Key(LINE, "The datacenter that holds the VMs."),
        "folder": Key(LINE, "The VMs' folder."),
        "failure_domains": Key(ListOf(FAILURE_DOMAIN), "Where the VMs are, if in several places."),
        "offload_workaround": Key(BOOLEAN, "Turn off vmxnet3's tunnel offload on the nodes. CoreOS does so by itself."),
        "bridge": Key(INTERFACE, "The NICs' bridge. With DHCP from Proxmox's SDN, the name of the vnet to make."),
        "vlan": Key(VLAN, "The NICs' VLAN tag."),
        **TLS,
    },
    shorthand="type",
)
PROBE = RecordShape(
    {
        "host": Key(
            LINE, "Inventory host on the machine network, where the simulated nodes run too; default: the controller."
        ),
        "installer": Key(LINE, "Inventory host that will run the installer; default: the controller."),
    },
    shorthand="host",
)
EXTRA_FLOW = RecordShape(
    {
        "protocol": Key(Scalar(values.protocol, {"type": ["string", "integer"]}), "A name, a number or `any`."),
        "ports": Key(
            PortList(), 'One port, or text such as `"80,443,30000-32767"`, or a list, but not of two numbers.'
        ),
        "sources": Key(ListOf(LINE), "Roles, `nodes`, `admin`, `clients`, `load_balancer` or ranges."),
        "destinations": Key(ListOf(LINE), "Who receives the traffic, in the same words as `sources`."),
        "reason": Key(Scalar(values.line, LINE.json, literal=r"[<$]"), "Shown beside the rule."),
    },
    required=("protocol", "sources", "destinations"),
)
EXTRA_RECORD = RecordShape(
    {
        "name": Key(Scalar(values.record_name), "A full name, or one label under the cluster's domain."),
        "type": Key(choice(RECORD_TYPES), "The record's type."),
        "value": Key(LINE, "As in a zone file, without quotes."),
    },
    required=("name", "type", "value"),
)


def section(name: str, meaning: str, **keys: Key) -> Key:
    """Return the key of a section: `provider`, and the other keys that its providers take."""
    names = [spec.name for spec in providers_of(name)]
    provider = Key(choice((*names, *UNMANAGED_PROVIDERS)), "`external`: someone else does it. `none`: leave it out.")
    return Key(RecordShape({"provider": provider, **keys}, shorthand="provider"), meaning)


DESCRIPTION = RecordShape(
    {
        "install_config": Key(LINE, "Path of a copy of install-config.yaml, relative to this file."),
        "agent_config": Key(LINE, "Path of agent-config.yaml."),
        "helpernode_vars": Key(LINE, "Path of an ocp4-helpernode vars file."),
        "name": Key(DOMAIN, "The cluster's name."),
        "base_domain": Key(DOMAIN, "The domain that the cluster's name goes under."),
        "distribution": Key(choice(DISTRIBUTIONS, okd="openshift", kubernetes="kubeadm"), "Default: `openshift`."),
        "version": Key(Scalar(values.version, {"type": ["string", "number"]}), "Unset: flows for all releases."),
        "cni": Key(Scalar(values.cni), "Default: the distribution's own."),
        "cni_options": Key(CNI_OPTIONS, "The CNI's mode."),
        "features": Key(
            ListOf(choice(FEATURES, nodeports="nodeport-clients")),
            "Extras that need more ports. With `preloaded-images`, no registry is needed.",
        ),
        "install_method": Key(choice(("upi", "ipi", "agent", "assisted")), "Default: inferred, else `upi`."),
        "phase": Key(choice(("install", "running")), "`running` drops the bootstrap node everywhere."),
        "schedulable_masters": Key(BOOLEAN, "Masters run routers too; default: when there are no compute replicas."),
        "networks": Key(NETWORKS, "Address ranges, and what DHCP hands out."),
        "endpoints": Key(ENDPOINTS, "Where the API and ingress answer."),
        "nodes": Key(ListOf(NODE, MAX_NODES), "A list, the path of a CSV file, or `{groups: {role: group}}`."),
        "rendezvous_ip": Key(ADDRESS, "The agent installer's first master."),
        "infra_id": Key(
            LINE, "On OpenStack, the installer's id or its metadata.json. `destroy cluster` deletes what has its tag."
        ),
        "proxy": Key(
            RecordShape(
                {
                    "http": Key(SERVER, "The proxy's URL, without its password."),
                    "https": Key(SERVER, "The URL of the proxy for HTTPS, without its password."),
                    "no_proxy": Key(ListOf(Scalar(lambda value: value.lower())), "What bypasses it."),
                }
            ),
            "The cluster's proxy.",
        ),
        "mirrors": Key(ListOf(SERVER), "Registries that replace the public ones."),
        "platform": Key(PLATFORM, "Where the machines run."),
        "security_groups": section(
            "security_groups",
            "Who may reach the nodes. Default: the platform's own, else `external`.",
            delivery=Key(
                choice((OVER_SSH, AS_MACHINE_CONFIG)),
                "Over SSH, or as a MachineConfig. Default on OpenShift: the latter, if no node is in the inventory.",
            ),
            filter_forwarded=Key(BOOLEAN, "`false`: NodePorts and hostPorts are open to everyone."),
            filter_routed=Key(BOOLEAN, "`false`: the nodes route for everyone, to and from the machine network."),
            remote_groups=Key(
                BOOLEAN, "`false`: rules name the machine network, not groups, which is faster on ML2/OVS."
            ),
            enable_datacenter=Key(BOOLEAN, "Allow turning on the datacenter's firewall."),
            **API_URL,
        ),
        "dhcp": section(
            "dhcp",
            "Address reservations. Default: the cloud's own on OpenStack, else `external`.",
            **SERVICES_HOST,
            interface=Key(INTERFACE, "Default: the host's interface on the machine network."),
            pool=Key(ListOf(ADDRESS, most=2, separator="[-,]"), "`[first, last]`: also serve unknown machines."),
            snat=Key(BOOLEAN, "The host masquerades the vnet. `false`: your router has a route to it."),
            vlan_parent=Key(INTERFACE, "What the nodes call the NIC under a `node_vlan`, such as `ens192`."),
            bonding=Key(BONDING, "How the NICs in a node's `bond_macs` work together."),
            segment=Key(
                LINE, "The segment's name or id; default: `platform.network`. Other port groups' are found by name."
            ),
            next_server=Key(ADDRESS, "PXE: the boot server."),
            boot_file=Key(
                OneOrByKey(BOOT_FILE, BOOT_FILES),
                "PXE: a file or a URL, or one for each firmware. It may hold iPXE's settings, such as `${net0/mac}`.",
            ),
            **API_URL,
        ),
        "dns": section(
            "dns",
            "Records. Default: `external`.",
            **SERVICES_HOST,
            forwarders=Key(ADDRESSES, "Resolvers for other names; default: the host's own."),
            ttl=Key(number(1, 604800), "Seconds; default: 300."),
            view=Key(
                choice(("internal", "external")),
                "Which address to publish where there is a public one; default: `external` for Designate only.",
            ),
            reverse=Key(BOOLEAN, "`false`: write no PTRs, and request them from whoever has the reverse zone."),
            bind_view=Key(
                Scalar(values.matching(r"\w[\w.-]*", input_values.NOT_A_VIEW)),
                "The view of an existing BIND that answers the nodes.",
            ),
            address=Key(HOST, "The primary DNS server."),
            port=Key(PORT, "That server's port; default: 53."),
            **API_URL,
        ),
        "load_balancer": section(
            "load_balancer",
            "Default: `external`; `none` when the cluster holds the VIPs or has one node.",
            **SERVICES_HOST,
            driver=Key(choice(("amphora", "ovn")), "Octavia's provider; default: `amphora` where the cloud has it."),
            sources=Key(SOURCES, "Where the load balancer connects from; default: its hosts, else the endpoints."),
        ),
        "sysctls": section(
            "sysctls",
            "Kernel settings of the nodes. Default: by distribution.",
            extra=Key(MappingOf(SYSCTL_NAME, SYSCTL_VALUE), "More settings, by name."),
        ),
        "probe": Key(PROBE, "Where `verify` and `rehearse` measure from."),
        "assisted": Key(
            RecordShape(
                {
                    **API_URL,
                    "cluster_id": Key(
                        Scalar(values.matching(r"[\w-]+", input_values.NOT_A_CLUSTER_ID)), "The cluster's id there."
                    ),
                }
            ),
            "The Assisted Installer's API.",
        ),
        "manifests": Key(LINE, "The installer's folder, after `create manifests`."),
        "extra_flows": Key(ListOf(EXTRA_FLOW), "More traffic to allow."),
        "extra_records": Key(ListOf(EXTRA_RECORD, MAX_NODES), "More DNS records."),
    },
    real_names={"domain": "base_domain", "cluster_name": "name", "firewall": "security_groups"},
    machine_lists=MACHINE_LISTS,
)

# Imported files are translated into the description's own keys, and these few that users never write.
IMPORTED_NODE = RecordShape(
    {
        **NODE.keys,
        "other_macs": Key(ListOf(MAC), "The rest of a bond."),
        "tags_vlan": Key(BOOLEAN, "Its NMState has its addresses on a VLAN."),
        "boot_mac": Key(MAC, "Of the NIC that bare metal boots from."),
        "static": Key(BOOLEAN, "The node does not use DHCP."),
    },
    required=("name",),
)
IMPORTED = RecordShape(
    {
        **DESCRIPTION.keys,
        "nodes": Key(ListOf(IMPORTED_NODE, MAX_NODES), "The nodes, with the keys that only imported files have."),
        "replicas": Key(MappingOf(ROLE, number(0, MAX_NODES)), "Machines that the installer expects, by role."),
        "installer_platform": Key(
            Scalar(values.matching(r"[a-z]{1,20}", input_values.NOT_A_PLATFORM)),
            "The platform as the install-config names it.",
        ),
        "installer_machine": Key(ListOf(RANGE), "The machine networks as the installer sees them."),
        "provisioning_network": Key(RANGE, "Bare metal's own boot network."),
        "default_provisioning_network": Key(RANGE, "The one that Ironic makes, unless it is told otherwise."),
        "bmcs": Key(ListOf(HOST, MAX_NODES), "The management controllers of bare-metal hosts."),
        "more_features": Key(ListOf(choice(FEATURES)), "Those that an inventory turns on."),
        "needs_load_balancer": Key(BOOLEAN, "False where the installer gives each node a proxy to the masters."),
        "closed_pool": Key(ListOf(ADDRESS, most=2), "A DHCP range that unknown machines were refused."),
        "trust_bundle": Key(Scalar(values.certificates), "CAs that the cluster will trust."),
        "image_server": Key(SERVER, "Where the CoreOS image comes from."),
    }
)
