"""Checks of vCenter, the failure domains, and the nodes' VMs on vSphere."""

from __future__ import annotations

from ..findings import Check, CheckClass

# The connection.

ADDRESS_MISSING = Check(
    "platform.credentials",
    CheckClass.ERROR,
    "The address of {subjects} is not set.",
    "Set `platform.address` or VMWARE_HOST.",
)
CREDENTIALS_MISSING = Check(
    "platform.credentials",
    CheckClass.ERROR,
    "A user name and a password are needed for vCenter at {subjects}.",
    "Set day0_credentials.vsphere, or VMWARE_USER and VMWARE_PASSWORD.",
)
CREDENTIALS_REFUSED = Check(
    "platform.credentials",
    CheckClass.ERROR,
    "vCenter at {subjects} refused the credentials.",
    "Check the user name and the password. Each of several vCenters may have its own, under `vcenters`.",
)
CERTIFICATE_NOT_TRUSTED = Check(
    "platform.certificate",
    CheckClass.ERROR,
    "The certificate of vCenter at {subjects} is not trusted ({reason}).",
    "Set `platform.ca_path`, and set `platform.address` to a name that the certificate holds.",
)
UNREACHABLE = Check(
    "platform.unreachable",
    CheckClass.ERROR,
    "vCenter at {subjects} cannot be reached ({cause}).",
    "Check `platform.address`.",
)
NOT_VCENTER = Check(
    "platform.api",
    CheckClass.ERROR,
    "The server at {subjects} does not answer as vCenter.",
    "Check `platform.address` and any proxy on the way, then run again.",
)
CALL_REFUSED = Check(
    "platform.api",
    CheckClass.ERROR,
    "vCenter at {subjects} refused a call ({reason}).",
    "Remove the cause, then run again.",
)
PRIVILEGE_MISSING = Check(
    "platform.privileges",
    CheckClass.ERROR,
    "The user of vCenter at {vcenter} lacks {privilege} on {subjects}.",
    "Grant that privilege on the VMs' folder.",
)
PRIVILEGE_MAY_BE_NEEDED = Check(
    "platform.privileges",
    CheckClass.ADVICE,
    "The user of vCenter at {vcenter} lacks {privilege} on {subjects}, which vCenter may ask for to pin a MAC.",
    "Grant that privilege there.",
)

# Datacenters, folders and networks. `key` is where the description sets the value.

DATACENTER_NOT_UNIQUE = Check(
    "platform.datacenter",
    CheckClass.ERROR,
    "vCenter has {count} datacenters with the name {subjects}.",
    "Give the datacenter's exact path in `{key}`.",
)
FOLDER_MISSING = Check(
    "platform.folder",
    CheckClass.ADVICE,
    "The folder {subjects} does not exist yet.",
    "Create the folder, or give its full path in `{key}`.",
)
NETWORK_NOT_FOUND = Check(
    "platform.network",
    CheckClass.ERROR,
    "vCenter has no network with the name {subjects} under {path}. The closest names there are: {closest}.",
    "Correct the name, or let the account see that port group.",
)
NETWORK_NOT_UNIQUE = Check(
    "platform.network",
    CheckClass.ERROR,
    "vCenter has {count} networks with the name {subjects} under {path}.",
    "Give the network's exact path, or set `{key}`.",
)
UNKNOWN_FAILURE_DOMAIN = Check(
    "platform.failure_domain",
    CheckClass.ERROR,
    "The failure domain {domain} of {subjects} does not exist.",
    "Name one of `failure_domains`.",
)

# Which VM and NIC a node is.

SEVERAL_VMS = Check(
    "platform.vm",
    CheckClass.ERROR,
    "Several VMs have the name of the node {subjects}: {vms}.",
    "Set `platform.folder`, or give the VM's id in the node's `vm`.",
)
VMS_IN_SEVERAL_DOMAINS = Check(
    "platform.vm",
    CheckClass.ERROR,
    "Several VMs have the name of the node {subjects}, in the failure domains {domains}: {vms}.",
    "Set the node's `failure_domain`, or give the VM's id in the node's `vm`.",
)
VM_ELSEWHERE = Check(
    "platform.vm",
    CheckClass.ERROR,
    "The VM of {subjects} is not where the description says, but there is {vms}.",
    "Correct the node's `failure_domain`, or the datacenter or folder.",
)
_CONFIRM_THE_VM = (
    "If the VM is this node, add `vm: {vm_id}` to the node. If not, set `platform.folder` to the folder of your VMs."
)
VM_OF_OTHER_CLUSTER = Check(
    "platform.vm",
    CheckClass.ERROR,
    "The VM {vm} has the name of the node {subjects}, but belongs to the cluster {owner} until that is torn down.",
    _CONFIRM_THE_VM,
)
VM_ON_OTHER_NETWORK = Check(
    "platform.vm",
    CheckClass.ERROR,
    "The VM {vm} has the name of the node {subjects}, but may be someone else's: it is on {actual}, and the "
    "description says {described}.",
    _CONFIRM_THE_VM,
)
VM_USED_WITH_OTHER_MAC = Check(
    "platform.vm",
    CheckClass.ERROR,
    "The VM {vm} has the name of the node {subjects}, but may be someone else's: it has been in use with the MAC "
    "{actual}, not {described}.",
    _CONFIRM_THE_VM,
)
VM_UNREADABLE = Check(
    "platform.vm",
    CheckClass.ERROR,
    "vCenter does not show the settings of {vm}, which has the name of the node {subjects}.",
    "Wait until the VM has been created, or bring its host and datastore back. Then run again.",
)
NO_NIC = Check(
    "platform.nic",
    CheckClass.ERROR,
    "The VM of {subjects} has no NIC.",
    "Add a NIC to the VM.",
)
NIC_UNCLEAR = Check(
    "platform.nic",
    CheckClass.ERROR,
    "The description does not say which NIC {subjects} uses. Its VM has {nics}.",
    "Name one in the node's `nic`.",
)
BOND_MAC_UNKNOWN = Check(
    "platform.nic",
    CheckClass.ERROR,
    "The bond of {subjects} lists {unknown}, but its VM has {actual}.",
    "List the VM's own MACs in `bond_macs`.",
)
VLAN_PARENT_MISSING = Check(
    "platform.nic",
    CheckClass.ERROR,
    "The VLAN of {subjects} needs the name that the NIC has inside the VM.",
    "Set `vlan_parent`, for example to ens192.",
)

# MACs. A warning with the code `platform.mac` lets the other writes go ahead, and counts as an error in the verdict.

MAC_NOT_ASSIGNED = Check(
    "platform.mac",
    CheckClass.NOT_READY_AT_END,
    "No MAC is known for {subjects}, because the VM's NIC gets its MAC at the first power-on.",
    "Give {subjects:the node|each node} a `mac`.",
)
RUNNING_WITH_OTHER_MAC = Check(
    "platform.mac",
    CheckClass.NOT_READY_AT_END,
    "The running VM of {subjects} has the MAC {actual}, not {described}.",
    "Power the VM off, and run again.",
)
MAC_OUTSIDE_MANUAL_RANGE = Check(
    "platform.mac",
    CheckClass.ERROR,
    "vSphere would reject {subjects}: a MAC that is set by hand with VMware's prefix must lie from {first} to {last}.",
    "Choose a MAC in that range.",
)
MAC_IN_USE = Check(
    "platform.conflict",
    CheckClass.ERROR,
    "The VM {vm} already has the MAC {subjects}.",
    "Choose another MAC.",
)
MAC_WITH_OTHER_PREFIX = Check(
    "platform.mac_prefix",
    CheckClass.ADVICE,
    "{subjects} {subjects:lacks|lack} VMware's prefix. vSphere allows that, but OpenShift's guide asks for the prefix.",
    "Keep a MAC that is unique, or choose one from {first} to {last}.",
)

# Reconfiguring.

ALREADY_BOOTED = Check(
    "platform.booted",
    CheckClass.ADVICE,
    "{subjects} {subjects:has|have} booted already, and CoreOS reads kernel arguments at its first boot only.",
    "Deploy the VM again, or set the IP address inside the VM.",
)
POWER_CYCLE_NEEDED = Check(
    "platform.booted",
    CheckClass.ADVICE,
    "{subjects} {subjects:is|are} running, and vSphere volumes cannot be mounted there until disk.EnableUUID has "
    "taken effect at the next power-on.",
    "After this run, power {subjects:the VM|each VM} off and on. A reboot from inside is not enough.",
)
RECONFIGURE_FAILED = Check(
    "platform.reconfigure",
    CheckClass.ERROR,
    "vCenter could not reconfigure {subjects} ({reason}).",
    "Remove the cause, then run again.",
)
RECONFIGURE_TIMED_OUT = Check(
    "platform.reconfigure",
    CheckClass.ERROR,
    "vCenter has not finished reconfiguring {subjects} after {seconds} seconds.",
    "Look at the task in vCenter, and run again once it has ended.",
)

# What is around the VMs, and is not ours to change.

WRONG_PORT_GROUP = Check(
    "platform.port_group",
    CheckClass.ADVICE,
    "The NIC of {subjects} is on {actual}, not on {described}.",
    "Move the NIC, or correct `network` under `platform`.",
)
WRONG_PORT_GROUP_FOR_MACHINE_NETWORK = Check(
    "platform.port_group",
    CheckClass.ADVICE,
    "The NIC of {subjects} is on {actual}, not on {described}.",
    "Move the NIC, or correct the `network` of the node's machine network.",
)
NOT_A_TRUNK = Check(
    "platform.trunk",
    CheckClass.ADVICE,
    "{subjects} {subjects:tags its|tag their} frames with VLAN {vlan}, but {port_group} is not a trunk for that VLAN.",
    "Make the port group a trunk, or remove `node_vlan`.",
)
SWITCH_MTU_TOO_LOW = Check(
    "platform.mtu",
    CheckClass.ADVICE,
    "The MTU of the switch {subjects} is {actual}, below the plan's {planned}.",
    "Have the switch's MTU raised, or lower `networks.mtu`.",
)
SWITCH_NOT_READ = Check(
    "platform.switch",
    CheckClass.UNPROVEN,
    "The MTU and the VLANs of the standard switch of {subjects} were not checked, because vCenter does not show them.",
    "Give the user the read-only role on the ESXi hosts, and make sure that they are connected.",
)
OLD_HARDWARE = Check(
    "platform.hardware",
    CheckClass.ADVICE,
    "The virtual hardware of {subjects} is older than version {version}.",
    "Upgrade the virtual hardware.",
)
TUNNEL_OFFLOAD = Check(
    "platform.offload",
    CheckClass.ADVICE,
    "{subjects} {subjects:has|have} a vmxnet3 NIC with hardware version {version} or later, whose tunnel offload is "
    "known to drop this overlay's packets.",
    "Set `platform.offload_workaround: true`, or turn off tx-udp_tnl-segmentation with ethtool.",
)
NSX_DROPS_TUNNEL_PORT = Check(
    "platform.tunnel_port",
    CheckClass.ADVICE,
    "NSX is known to drop an overlay on udp/{port}, which is the port in `{subjects}`.",
    "Move the CNI to another port, and set `{subjects}` to that port.",
)
