"""Checks of a description that only one provider or platform makes. They are reported by the specs in builtin/."""

from __future__ import annotations

from ..findings import Check, CheckClass

# Manifests

NO_MANIFEST_NEEDED = Check(
    "{section}.manifests",
    CheckClass.PASSED,
    "This cluster needs no kernel setting, so the section {subjects} has no manifest.",
)
MANIFESTS_NOT_DELIVERED = Check(
    "{section}.manifests",
    CheckClass.ADVICE,
    "The {subjects:file|files} {subjects} in the output's manifests/ {subjects:is|are} not yet delivered.",
    "Copy {subjects:it|them} to the installer's openshift/ folder, or set `manifests`.",
)
TALOS_PATCH_NOT_DELIVERED = Check(
    "{section}.manifests",
    CheckClass.ADVICE,
    "The file {subjects} in the output's manifests/ is not yet delivered.",
    "Pass it to `talosctl gen config --config-patch`.",
)
MACHINE_CONFIG_NEEDS_OPENSHIFT = Check(
    "{section}.provider",
    CheckClass.ERROR,
    "The section {subjects} is delivered as a MachineConfig, which is for OpenShift 4 only.",
    "Use `host` in place of `machine_config`.",
)
OFFLOAD_MANIFEST_NOT_NEEDED = Check(
    "platform.offload",
    CheckClass.ADVICE,
    "CoreOS turns that offload off by itself, so the manifest for `{subjects}` adds nothing.",
    "Remove the key before the install. On a running cluster, removing the manifest reboots the nodes.",
)

# NSX

NSX_NEEDS_SEGMENT = Check(
    "dhcp.provider",
    CheckClass.ERROR,
    "The provider `nsx` of the section {subjects} needs the nodes' segment.",
    "Set `dhcp.segment` or `platform.network`.",
)
NSX_NEEDS_VMS = Check(
    "security_groups.provider",
    CheckClass.ERROR,
    "The provider `nsx` of the section {subjects} needs vSphere VMs that you make yourself, to apply its policy to.",
    "Set `platform.type: vsphere`, and an `install_method` other than `ipi`.",
)

# OpenStack

POOL_TOO_LARGE_TO_RESERVE = Check(
    "vip.pool",
    CheckClass.ADVICE,
    "The service pool {subjects} is too large to reserve, so Neutron may give its IP addresses to other ports.",
    "Keep the pool out of the subnet's allocation pools.",
)
TOO_MANY_ADDRESS_PAIRS = Check(
    "vip.address_pairs",
    CheckClass.ADVICE,
    "With `{subjects}`, each node's port needs {pairs} address pairs, and Neutron allows {limit} by default.",
    "Use whole ranges, such as a /28: each takes one pair.",
)
RELEASE_LACKS_USER_MANAGED = Check(
    "platform.release",
    CheckClass.ADVICE,
    "With the `{subjects}` {release}, the installer's platform `openstack` supports no load balancer of your own,"
    " so the nodes will claim the endpoints' IP addresses too.",
    "Install 4.14 or later, set `endpoints.managed_by: cluster`, or install with the platform `none`.",
)
RELEASE_LACKS_DUAL_STACK = Check(
    "platform.release",
    CheckClass.ADVICE,
    "With the `{subjects}` {release}, the installer's platform `openstack` has no general support for dual stack.",
    "Install 4.15 or later. On 4.14, the install-config needs `featureSet: TechPreviewNoUpgrade`.",
)
OCTAVIA_ADDRESS_IS_A_NODES = Check(
    "load_balancer.address",
    CheckClass.ERROR,
    "Octavia needs the IP address {subjects} for a port of its own, and {node} has it.",
    "Choose a free IP address for the endpoint.",
)

# Proxmox

COREOS_HAS_NO_CLOUD_INIT = Check(
    "dhcp.limits",
    CheckClass.ADVICE,
    "CoreOS does not run cloud-init, so its nodes may never take the IP addresses of the section {subjects}.",
    "Use a DHCP provider, or `dhcp: static`.",
)
CLOUD_INIT_HAS_NO_NTP = Check(
    "dhcp.limits",
    CheckClass.ADVICE,
    "Proxmox's cloud-init settings have no time server, so the nodes do not get `{subjects}`.",
    "Set the time server in the image, or in a vendor snippet.",
)
CLOUD_INIT_HAS_NO_MTU = Check(
    "dhcp.limits",
    CheckClass.ADVICE,
    "Proxmox's cloud-init settings have no MTU, so the nodes do not get `{subjects}`.",
    "Set `mtu` on each VM's NIC. `verify` measures it.",
)
SDN_IGNORES_VLAN = Check(
    "input.unused_key",
    CheckClass.ADVICE,
    "With DHCP from Proxmox's SDN the nodes are on a vnet without VLANs, so `{subjects}` is not used.",
    "Remove the key, or use another DHCP provider.",
)
SDN_IGNORES_NETWORK = Check(
    "input.unused_key",
    CheckClass.ADVICE,
    "With DHCP from Proxmox's SDN every node is on one vnet, so the `network` of {subjects} is not used.",
    "Remove the key. `platform.bridge` names the vnet.",
)
INVALID_BRIDGE_NAME = Check(
    "platform.network",
    CheckClass.ERROR,
    "The `network` of the machine network {subjects} is not a bridge's name.",
    "Write a name such as vmbr1.",
)
PLATFORM_VLAN_WINS = Check(
    "input.unused_key",
    CheckClass.ADVICE,
    "`platform.vlan` is {vlan}, so the `vlan` of the machine network {subjects} is not used.",
    "Remove one of the two keys.",
)
FRAMES_TAGGED_TWICE = Check(
    "platform.vlan",
    CheckClass.ADVICE,
    "Both Proxmox and the nodes would tag the frames of the machine network {subjects}.",
    "Keep either `vlan` or `node_vlan`.",
)

# vSphere

DUPLICATE_FAILURE_DOMAIN = Check(
    "platform.failure_domain",
    CheckClass.ERROR,
    "Several failure domains have the name {subjects}.",
    "Give each failure domain its own name.",
)
UNKNOWN_FAILURE_DOMAIN = Check(
    "platform.failure_domain",
    CheckClass.ERROR,
    "There is no failure domain {domain}, which {subjects} {subjects:names|name}.",
    "Use one of {known:all}.",
)
NO_FAILURE_DOMAINS = Check(
    "input.unused_key",
    CheckClass.ADVICE,
    "No failure domains are described, so the `failure_domain` of {subjects} is not used.",
    "Remove the key, or list `platform.failure_domains`.",
)

# Fixed addresses

STATIC_FILES_NOT_DELIVERED = Check(
    "dhcp.static",
    CheckClass.ADVICE,
    "The fixed addresses are written to {subjects} in the output, and not yet delivered.",
    "Boot each node with its kernel arguments, or add the hosts to agent-config.yaml.",
)
STATIC_NEEDS_RESOLVER = Check(
    "dns.static_resolver",
    CheckClass.ERROR,
    "The nodes have static addresses and `{subjects}` is empty, so they resolve nothing.",
    "Set `{subjects}`.",
)
STATIC_NODE_WITHOUT_MAC = Check(
    "node.mac",
    CheckClass.ADVICE,
    "No MAC is given for {subjects}, so agent-hosts.yaml leaves {subjects:it|them} out, and the kernel arguments suit"
    " one NIC only.",
    "Give each node a `mac`.",
)
NODE_VLANS_DIFFER = Check(
    "dhcp.vlan",
    CheckClass.ERROR,
    "The IP addresses of {subjects} are on one interface, and their machine networks differ in `node_vlan`.",
    "Give both networks the same `node_vlan`.",
)
VLAN_PARENT_NEEDED = Check(
    "dhcp.vlan",
    CheckClass.ERROR,
    "Kernel arguments can put a VLAN only on a NIC that they name, and no such name is given for {subjects}.",
    "Set `dhcp.vlan_parent` to the name that the nodes give the NIC. A VM's first vmxnet3 is usually ens192.",
)
VLAN_PARENT_UNUSED = Check(
    "input.unused_key",
    CheckClass.ADVICE,
    "The `vlan_parent` of {subjects} is not used: it is only for a node that has a `node_vlan` and no bond.",
    "Remove the key, or set the machine network's `node_vlan`.",
)
MAC_NOT_IN_BOND = Check(
    "node.mac",
    CheckClass.ERROR,
    "The `mac` of {subjects} is not among the node's `bond_macs`.",
    "Add it to `bond_macs`, or remove `mac`.",
)
OPTION_NOT_IN_BOND_MODE = Check(
    "dhcp.bond",
    CheckClass.ERROR,
    "The mode `{mode}` in `{subjects}` has no `{option}`.",
    "Remove `{option}`, or use a mode that has it: {modes}.",
)
BONDING_UNUSED = Check(
    "input.unused_key",
    CheckClass.ADVICE,
    "`{subjects}` is not used, because no node has a bond.",
    "Remove the key, or set the nodes' `bond_macs`.",
)
IMPORTED_BOND_LOST = Check(
    "dhcp.static",
    CheckClass.ADVICE,
    "The imported NMState of {subjects} has a bond, and the fixed addresses that are written have none.",
    "Set `bond_macs` in the description.",
)
IMPORTED_VLAN_LOST = Check(
    "dhcp.static",
    CheckClass.ADVICE,
    "The imported NMState of {subjects} has a VLAN, and the fixed addresses that are written have none.",
    "Set `node_vlan` in the description.",
)
