"""Defines every key of the description, once for validation, the JSON Schema and the reference page."""

from __future__ import annotations

from collections.abc import Iterable

from ...module_utils._core.checks import input_values
from .._catalog.cnis import TUNNELS
from .._catalog.distributions import AS_MACHINE_CONFIG, DISTRIBUTIONS, OVER_SSH
from .._catalog.flows import FEATURES
from .._model.capabilities import UNMANAGED_PROVIDERS
from .._model.node import ROLE_ALIASES, ROLES
from .._provider_specs.registry import PLATFORMS, providers_of
from . import values
from .shapes import ListOf, MappingOf, OneOrByKey, PortList, RecordShape, Scalar, SchemaKey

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
        "bios": SchemaKey(BOOT_FILE, "For PXE on a PC's BIOS, such as `undionly.kpxe`."),
        "uefi": SchemaKey(BOOT_FILE, "For PXE on x86-64 UEFI, such as `ipxe.efi`."),
        "uefi_arm64": SchemaKey(BOOT_FILE, "For PXE on 64-bit Arm."),
        "uefi_http": SchemaKey(BOOT_URL, "A URL, for x86-64 UEFI's HTTP boot."),
        "ipxe": SchemaKey(BOOT_FILE, "For iPXE on any firmware, usually a script. Unset: it gets its firmware's file."),
    }
)
INFRA_ID = Scalar(values.matching(r"[a-z0-9][a-z0-9-]{0,39}", input_values.NOT_AN_INFRA_ID))
PUBLIC = Scalar(values.public_address)
SYSCTL_NAME = Scalar(values.matching(r"[a-z]+(\.[\w-]+(/[\w-]+)*)+", input_values.NOT_A_SYSCTL_NAME))
SYSCTL_VALUE = Scalar(values.sysctl_value, {"type": ["string", "integer", "boolean"]})

NODE = RecordShape(
    {
        "name": SchemaKey(Scalar(values.name), "Host name. One without dots lives under `<name>.<base_domain>`."),
        "role": SchemaKey(ROLE, "`etcd` is a machine for etcd alone. `other` gets a reservation and records only."),
        "etcd": SchemaKey(
            BOOLEAN, "It is an etcd member. Default: a master is, unless three machines have the role `etcd`."
        ),
        "ip": SchemaKey(
            ListOf(ADDRESS, separator=r"[,;]| (?=[\da-fA-F]*[.:])"), "One address per family. Optional on OpenStack."
        ),
        "mac": SchemaKey(MAC, "Needed for a DHCP reservation. Optional on OpenStack."),
        "host": SchemaKey(LINE, "Inventory name; default: `name`."),
        "vm": SchemaKey(LINE, "VM name or id; default: `name`."),
        "nic": SchemaKey(LINE, "Which NIC, where there are several and no MAC says."),
        "failure_domain": SchemaKey(LINE, "The one that its VM is in; default: whichever has a VM of that name."),
        "bond_macs": SchemaKey(
            ListOf(MAC, 16, r"[,;]|(?<=[:-]\w\w) (?=\w\w[:-])"),
            "With fixed addresses: the NICs to bond. `mac` is one of them.",
        ),
        "vlan_parent": SchemaKey(INTERFACE, "This node's own `dhcp.vlan_parent`."),
        "port": SchemaKey(LINE, "Name or id of an existing Neutron port. It gains our groups and is never deleted."),
    },
    required=("name",),
)
NODE_GROUPS = RecordShape(
    {"groups": SchemaKey(MappingOf(ROLE, ListOf(LINE)), "Inventory groups by role.")}, ("groups",)
)
MACHINE_NETWORK = RecordShape(
    {
        "cidr": SchemaKey(RANGE, "The range."),
        "gateway": SchemaKey(ADDRESS, "Its router."),
        "network": SchemaKey(
            LINE, "Its network, port group or bridge on the platform; default: that under `platform`."
        ),
        "vlan": SchemaKey(VLAN, "Its VLAN, where Proxmox tags the frames."),
        "node_vlan": SchemaKey(VLAN, "Its VLAN, where nodes with fixed addresses tag their own frames."),
    },
    required=("cidr",),
    shorthand="cidr",
)
POD_NETWORK = RecordShape(
    {
        "cidr": SchemaKey(RANGE, "The range."),
        "host_prefix": SchemaKey(number(1, 128), "Prefix length of each node's subnet."),
    },
    required=("cidr",),
    shorthand="cidr",
)
NETWORKS = RecordShape(
    {
        "machine": SchemaKey(ListOf(MACHINE_NETWORK), "Where the nodes are."),
        "pod": SchemaKey(ListOf(POD_NETWORK), "Pod ranges; default: the distribution's."),
        "service": SchemaKey(ListOf(RANGE), "Service ranges; default: the distribution's."),
        "service_pools": SchemaKey(
            ListOf(Scalar(values.span)), "What the cluster hands to LoadBalancer Services: ranges, or `first-last`."
        ),
        "gateway": SchemaKey(ADDRESSES, "The router of each machine network."),
        "nameservers": SchemaKey(ADDRESSES, "What the nodes will use. Never defaults to a public resolver."),
        "search": SchemaKey(ListOf(DOMAIN), "DNS search list."),
        "ntp": SchemaKey(ListOf(HOST), "Time servers. DHCP can hand out addresses only."),
        "mtu": SchemaKey(MTU, "MTU of the machine network; unset: DHCP sends none, and the checks assume 1500."),
        "admin": SchemaKey(SOURCES, "May use SSH, the API and ingress; unset: the machine network, and a warning."),
        "ssh_port": SchemaKey(ListOf(PORT), "Where the nodes' SSH listens, beside 22; default: their `ansible_port`."),
        "clients": SchemaKey(SOURCES, "May use the API and ingress."),
    },
    real_names={"dns": "nameservers"},
)
CNI_OPTIONS = RecordShape(
    {
        "tunnel": SchemaKey(
            choice(TUNNELS, noencap="none", native="none", routed="none", host_gw="none"),
            "Encapsulation; `none` routes pod addresses. Default: the CNI's own, and for Calico both of its.",
        ),
        "cross_subnet": SchemaKey(
            BOOLEAN, "The tunnel is used only between subnets, as in Calico's `CrossSubnet` modes."
        ),
        "encryption": SchemaKey(choice(("none", "ipsec", "wireguard")), "The same as listing it in `features`."),
        "bgp": SchemaKey(BOOLEAN, "The same as listing it in `features`. `false` closes it for Calico with VXLAN."),
        "bgp_peers": SchemaKey(ADDRESSES, "Routers that speak BGP with the nodes; default: the gateways."),
        "tunnel_port": SchemaKey(PORT, "The overlay's UDP port, if it was moved."),
        "mtu": SchemaKey(MTU, "The pods' MTU, if it was set by hand."),
        "join_subnet": SchemaKey(RANGE, "OVN's IPv4 join subnet, if it was moved."),
        "transit_subnet": SchemaKey(RANGE, "OVN's IPv4 transit subnet, if it was moved."),
        "ip_forwarding": SchemaKey(
            choice(("restricted", "global")), "`global` writes the manifest that makes OVN forward."
        ),
    }
)
ENDPOINTS = RecordShape(
    {
        "api": SchemaKey(ADDRESSES, "Address of `api`. Default: the first master's, where no load balancer is needed."),
        "api_int": SchemaKey(ADDRESSES, "Address of `api-int`; default: `api`."),
        "ingress": SchemaKey(ADDRESSES, "Address of `*.apps`."),
        "api_public": SchemaKey(PUBLIC, "Floating or NAT address for outside DNS, or `auto` on OpenStack."),
        "ingress_public": SchemaKey(PUBLIC, "The same for ingress: the address of `*.apps` in outside DNS."),
        "managed_by": SchemaKey(HOLDER, "`cluster`: the nodes hold the addresses as VIPs."),
        "ingress_managed_by": SchemaKey(HOLDER, "The same for ingress alone, as with MetalLB or kube-vip."),
        "api_port": SchemaKey(PORT, "The API's port, if it was moved. Not for OpenShift 4."),
    }
)
TLS = {
    "validate_certs": SchemaKey(BOOLEAN, "Check the server's certificate; default: true."),
    "ca_path": SchemaKey(LINE, "A CA bundle to check it against."),
}
API_URL = {"url": SchemaKey(Scalar(values.url), "Base URL of the provider's API."), **TLS}
SERVICES_HOST = {"host": SchemaKey(LINE, "Inventory host or group that runs the service.")}
FAILURE_DOMAIN = RecordShape(
    {
        "name": SchemaKey(LINE, "What a node's `failure_domain` calls it."),
        "address": SchemaKey(HOST, "Its vCenter; default: `platform.address`."),
        "port": SchemaKey(PORT, "That vCenter's port; default: `platform.port`."),
        "datacenter": SchemaKey(LINE, "Default: `platform.datacenter`."),
        "folder": SchemaKey(LINE, "Default: `platform.folder`."),
        "network": SchemaKey(
            ListOf(LINE, separator=None), "Its port groups, the main one first; default: `platform.network`."
        ),
    },
    required=("name",),
)
BONDING = RecordShape(
    {
        "mode": SchemaKey(choice(BOND_MODES, lacp="802.3ad"), "Default: `active-backup`."),
        "miimon": SchemaKey(number(1, 60_000), "Milliseconds between checks of each NIC's link; default: 100."),
        "lacp_rate": SchemaKey(choice(("slow", "fast")), "For `802.3ad`."),
        "xmit_hash_policy": SchemaKey(choice(HASH_POLICIES), "For `802.3ad`, `balance-xor` and `balance-tlb`."),
        "fail_over_mac": SchemaKey(
            choice(("none", "active", "follow")), "For `active-backup`. A VM usually needs `active`."
        ),
    },
    shorthand="mode",
)
PLATFORM = RecordShape(
    {
        "type": SchemaKey(choice(PLATFORMS), "Default: `none`."),
        "cloud": SchemaKey(LINE, "Entry in `clouds.yaml`; default: `OS_CLOUD` or the `OS_*` variables."),
        "region": SchemaKey(LINE, "Default: `region_name` of the entry in `clouds.yaml`, then `OS_REGION_NAME`."),
        "network": SchemaKey(
            LINE, "The nodes' network; on OpenStack, default: the one with the machine network's subnet."
        ),
        "subnet": SchemaKey(LINE, "Name or id, where several subnets share the range."),
        "external_network": SchemaKey(LINE, "Where floating addresses and the router's uplink come from."),
        "create_network": SchemaKey(BOOLEAN, "Make the network, subnets and router; default: false."),
        "attach_floating": SchemaKey(
            BOOLEAN,
            "`false`: only allocate the floating addresses. `true`: attach them now. By default, those that the"
            " installer will be given wait until it has run.",
        ),
        "address": SchemaKey(Scalar(values.api_address), "The API's host, or its URL as the browser shows it."),
        "port": SchemaKey(PORT, "The API's port."),
        "datacenter": SchemaKey(LINE, "The datacenter that holds the VMs."),
        "folder": SchemaKey(LINE, "The VMs' folder."),
        "failure_domains": SchemaKey(ListOf(FAILURE_DOMAIN), "Where the VMs are, if in several places."),
        "offload_workaround": SchemaKey(
            BOOLEAN, "Turn off vmxnet3's tunnel offload on the nodes. CoreOS does so by itself."
        ),
        "bridge": SchemaKey(INTERFACE, "The NICs' bridge. With DHCP from Proxmox's SDN, the name of the vnet to make."),
        "vlan": SchemaKey(VLAN, "The NICs' VLAN tag."),
        **TLS,
    },
    shorthand="type",
)
PROBE = RecordShape(
    {
        "host": SchemaKey(
            LINE, "Inventory host on the machine network, where the simulated nodes run too; default: the controller."
        ),
        "installer": SchemaKey(LINE, "Inventory host that will run the installer; default: the controller."),
    },
    shorthand="host",
)
EXTRA_FLOW = RecordShape(
    {
        "protocol": SchemaKey(Scalar(values.protocol, {"type": ["string", "integer"]}), "A name, a number or `any`."),
        "ports": SchemaKey(
            PortList(), 'One port, or text such as `"80,443,30000-32767"`, or a list, but not of two numbers.'
        ),
        "sources": SchemaKey(ListOf(LINE), "Roles, `nodes`, `admin`, `clients`, `load_balancer` or ranges."),
        "destinations": SchemaKey(ListOf(LINE), "Who receives the traffic, in the same words as `sources`."),
        "reason": SchemaKey(Scalar(values.line, LINE.json, literal=r"[<$]"), "Shown beside the rule."),
    },
    required=("protocol", "sources", "destinations"),
)
EXTRA_RECORD = RecordShape(
    {
        "name": SchemaKey(Scalar(values.record_name), "A full name, or one label under the cluster's domain."),
        "type": SchemaKey(choice(RECORD_TYPES), "The record's type."),
        "value": SchemaKey(LINE, "As in a zone file, without quotes."),
    },
    required=("name", "type", "value"),
)


def section(name: str, meaning: str, **keys: SchemaKey) -> SchemaKey:
    """Return the key of a section: `provider`, and the other keys that its providers take."""
    names = [spec.name for spec in providers_of(name)]
    provider = SchemaKey(
        choice((*names, *UNMANAGED_PROVIDERS)), "`external`: someone else does it. `none`: leave it out."
    )
    return SchemaKey(RecordShape({"provider": provider, **keys}, shorthand="provider"), meaning)


DESCRIPTION = RecordShape(
    {
        "install_config": SchemaKey(LINE, "Path of a copy of install-config.yaml, relative to this file."),
        "agent_config": SchemaKey(LINE, "Path of agent-config.yaml."),
        "helpernode_vars": SchemaKey(LINE, "Path of an ocp4-helpernode vars file."),
        "name": SchemaKey(DOMAIN, "The cluster's name."),
        "base_domain": SchemaKey(DOMAIN, "The domain that the cluster's name goes under."),
        "distribution": SchemaKey(
            choice(DISTRIBUTIONS, okd="openshift", kubernetes="kubeadm"), "Default: `openshift`."
        ),
        "version": SchemaKey(Scalar(values.version, {"type": ["string", "number"]}), "Unset: flows for all releases."),
        "cni": SchemaKey(Scalar(values.cni), "Default: the distribution's own."),
        "cni_options": SchemaKey(CNI_OPTIONS, "The CNI's mode."),
        "features": SchemaKey(
            ListOf(choice(FEATURES, nodeports="nodeport-clients")),
            "Extras that need more ports. With `preloaded-images`, no registry is needed.",
        ),
        "install_method": SchemaKey(choice(("upi", "ipi", "agent", "assisted")), "Default: inferred, else `upi`."),
        "phase": SchemaKey(choice(("install", "running")), "`running` drops the bootstrap node everywhere."),
        "schedulable_masters": SchemaKey(
            BOOLEAN, "Masters run routers too; default: when there are no compute replicas."
        ),
        "networks": SchemaKey(NETWORKS, "Address ranges, and what DHCP hands out."),
        "endpoints": SchemaKey(ENDPOINTS, "Where the API and ingress answer."),
        "nodes": SchemaKey(ListOf(NODE, MAX_NODES), "A list, the path of a CSV file, or `{groups: {role: group}}`."),
        "rendezvous_ip": SchemaKey(ADDRESS, "The agent installer's first master."),
        "infra_id": SchemaKey(
            LINE, "On OpenStack, the installer's id or its metadata.json. `destroy cluster` deletes what has its tag."
        ),
        "proxy": SchemaKey(
            RecordShape(
                {
                    "http": SchemaKey(SERVER, "The proxy's URL, without its password."),
                    "https": SchemaKey(SERVER, "The URL of the proxy for HTTPS, without its password."),
                    "no_proxy": SchemaKey(ListOf(Scalar(lambda value: value.lower())), "What bypasses it."),
                }
            ),
            "The cluster's proxy.",
        ),
        "mirrors": SchemaKey(ListOf(SERVER), "Registries that replace the public ones."),
        "platform": SchemaKey(PLATFORM, "Where the machines run."),
        "security_groups": section(
            "security_groups",
            "Who may reach the nodes. Default: the platform's own, else `external`.",
            delivery=SchemaKey(
                choice((OVER_SSH, AS_MACHINE_CONFIG)),
                "Over SSH, or as a MachineConfig. Default on OpenShift: the latter, if no node is in the inventory.",
            ),
            filter_forwarded=SchemaKey(BOOLEAN, "`false`: NodePorts and hostPorts are open to everyone."),
            filter_routed=SchemaKey(BOOLEAN, "`false`: the nodes route for everyone, to and from the machine network."),
            remote_groups=SchemaKey(
                BOOLEAN, "`false`: rules name the machine network, not groups, which is faster on ML2/OVS."
            ),
            enable_datacenter=SchemaKey(BOOLEAN, "Allow turning on the datacenter's firewall."),
            **API_URL,
        ),
        "dhcp": section(
            "dhcp",
            "Address reservations. Default: the cloud's own on OpenStack, else `external`.",
            **SERVICES_HOST,
            interface=SchemaKey(INTERFACE, "Default: the host's interface on the machine network."),
            pool=SchemaKey(ListOf(ADDRESS, most=2, separator="[-,]"), "`[first, last]`: also serve unknown machines."),
            snat=SchemaKey(BOOLEAN, "The host masquerades the vnet. `false`: your router has a route to it."),
            vlan_parent=SchemaKey(INTERFACE, "What the nodes call the NIC under a `node_vlan`, such as `ens192`."),
            bonding=SchemaKey(BONDING, "How the NICs in a node's `bond_macs` work together."),
            segment=SchemaKey(
                LINE, "The segment's name or id; default: `platform.network`. Other port groups' are found by name."
            ),
            next_server=SchemaKey(ADDRESS, "PXE: the boot server."),
            boot_file=SchemaKey(
                OneOrByKey(BOOT_FILE, BOOT_FILES),
                "PXE: a file or a URL, or one for each firmware. It may hold iPXE's settings, such as `${net0/mac}`.",
            ),
            **API_URL,
        ),
        "dns": section(
            "dns",
            "Records. Default: `external`.",
            **SERVICES_HOST,
            forwarders=SchemaKey(ADDRESSES, "Resolvers for other names; default: the host's own."),
            ttl=SchemaKey(number(1, 604800), "Seconds; default: 300."),
            view=SchemaKey(
                choice(("internal", "external")),
                "Which address to publish where there is a public one; default: `external` for Designate only.",
            ),
            reverse=SchemaKey(BOOLEAN, "`false`: write no PTRs, and request them from whoever has the reverse zone."),
            bind_view=SchemaKey(
                Scalar(values.matching(r"\w[\w.-]*", input_values.NOT_A_VIEW)),
                "The view of an existing BIND that answers the nodes.",
            ),
            address=SchemaKey(HOST, "The primary DNS server."),
            port=SchemaKey(PORT, "That server's port; default: 53."),
            **API_URL,
        ),
        "load_balancer": section(
            "load_balancer",
            "Default: `external`; `none` when the cluster holds the VIPs or has one node.",
            **SERVICES_HOST,
            driver=SchemaKey(
                choice(("amphora", "ovn")), "Octavia's provider; default: `amphora` where the cloud has it."
            ),
            sources=SchemaKey(
                SOURCES, "Where the load balancer connects from; default: its hosts, else the endpoints."
            ),
        ),
        "sysctls": section(
            "sysctls",
            "Kernel settings of the nodes. Default: by distribution.",
            extra=SchemaKey(MappingOf(SYSCTL_NAME, SYSCTL_VALUE), "More settings, by name."),
        ),
        "probe": SchemaKey(PROBE, "Where `verify` and `rehearse` measure from."),
        "assisted": SchemaKey(
            RecordShape(
                {
                    **API_URL,
                    "cluster_id": SchemaKey(
                        Scalar(values.matching(r"[\w-]+", input_values.NOT_A_CLUSTER_ID)), "The cluster's id there."
                    ),
                }
            ),
            "The Assisted Installer's API.",
        ),
        "manifests": SchemaKey(LINE, "The installer's folder, after `create manifests`."),
        "extra_flows": SchemaKey(ListOf(EXTRA_FLOW), "More traffic to allow."),
        "extra_records": SchemaKey(ListOf(EXTRA_RECORD, MAX_NODES), "More DNS records."),
    },
    real_names={"domain": "base_domain", "cluster_name": "name", "firewall": "security_groups"},
    machine_lists=MACHINE_LISTS,
)

# Imported files are translated into the description's own keys, and these few that users never write.
IMPORTED_NODE = RecordShape(
    {
        **NODE.keys,
        "other_macs": SchemaKey(ListOf(MAC), "The rest of a bond."),
        "tags_vlan": SchemaKey(BOOLEAN, "Its NMState has its addresses on a VLAN."),
        "boot_mac": SchemaKey(MAC, "Of the NIC that bare metal boots from."),
        "static": SchemaKey(BOOLEAN, "The node does not use DHCP."),
    },
    required=("name",),
)
IMPORTED = RecordShape(
    {
        **DESCRIPTION.keys,
        "nodes": SchemaKey(ListOf(IMPORTED_NODE, MAX_NODES), "The nodes, with the keys that only imported files have."),
        "replicas": SchemaKey(MappingOf(ROLE, number(0, MAX_NODES)), "Machines that the installer expects, by role."),
        "installer_platform": SchemaKey(
            Scalar(values.matching(r"[a-z]{1,20}", input_values.NOT_A_PLATFORM)),
            "The platform as the install-config names it.",
        ),
        "installer_machine": SchemaKey(ListOf(RANGE), "The machine networks as the installer sees them."),
        "names_floating_addresses": SchemaKey(BOOLEAN, "True if the install-config has a floating address."),
        "provisioning_network": SchemaKey(RANGE, "Bare metal's own boot network."),
        "default_provisioning_network": SchemaKey(RANGE, "The one that Ironic makes, unless it is told otherwise."),
        "bmcs": SchemaKey(ListOf(HOST, MAX_NODES), "The management controllers of bare-metal hosts."),
        "more_features": SchemaKey(ListOf(choice(FEATURES)), "Those that an inventory turns on."),
        "needs_load_balancer": SchemaKey(BOOLEAN, "False where the installer gives each node a proxy to the masters."),
        "closed_pool": SchemaKey(ListOf(ADDRESS, most=2), "A DHCP range that unknown machines were refused."),
        "trust_bundle": SchemaKey(Scalar(values.certificates), "CAs that the cluster will trust."),
        "image_server": SchemaKey(SERVER, "Where the CoreOS image comes from."),
    }
)
