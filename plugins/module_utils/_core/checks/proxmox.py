"""Checks of the Proxmox API, of which guest each node is, and of the guests' NICs and cloud-init settings."""

from __future__ import annotations

from ..findings import Check, CheckClass

# The connection.

ADDRESS_MISSING = Check(
    "platform.credentials",
    CheckClass.ERROR,
    "The address of {subjects} is not set.",
    "Set `platform.address` or PROXMOX_HOST.",
)
ADDRESS_INVALID = Check(
    "platform.unreachable",
    CheckClass.ERROR,
    "The address of {subjects} is neither a host nor an https URL.",
    "Write an address such as https://pve.example.com:8006/, without a user or password.",
)
CREDENTIALS_MISSING = Check(
    "platform.credentials",
    CheckClass.ERROR,
    "A user, and a password or token, are needed for Proxmox at {subjects}.",
    "Set day0_credentials.proxmox, or the PROXMOX_* environment variables.",
)
CREDENTIALS_REFUSED = Check(
    "platform.credentials",
    CheckClass.ERROR,
    "Proxmox at {subjects} refused the credentials.",
    "Check the user, its realm and its secret.",
)
CERTIFICATE_NOT_TRUSTED = Check(
    "platform.certificate",
    CheckClass.ERROR,
    "The certificate of Proxmox at {subjects} is not trusted ({reason}).",
    "Set `platform.ca_path` to a copy of its /etc/pve/pve-root-ca.pem, and use a name that the certificate holds.",
)
OLD_CA_NEEDS_TOKEN = Check(
    "platform.certificate",
    CheckClass.ERROR,
    "The certificate of Proxmox at {subjects} is not trusted ({reason}).",
    "Set `platform.ca_path` and use an API token: with a password, Python 3.13 refuses this CA.",
)
UNREACHABLE = Check(
    "platform.unreachable",
    CheckClass.ERROR,
    "Proxmox at {subjects} cannot be reached ({cause}).",
    "Check `platform.address`. Proxmox's own port is 8006.",
)
TASK_FAILED = Check(
    "platform.task",
    CheckClass.ERROR,
    "The Proxmox task {subjects} did not succeed (status: {status}).",
    "Read the task's log in Proxmox.",
)
PRIVILEGES_MISSING = Check(
    "platform.privileges",
    CheckClass.ERROR,
    "The credentials for Proxmox at {subjects} lack {privileges}.",
    "Grant that to the user, and to the token too.",
)
NO_VM_VISIBLE = Check(
    "platform.privileges",
    CheckClass.ERROR,
    "The credentials for Proxmox at {subjects} hold VM.Audit nowhere, so they see no VM at all.",
    "Grant VM.Audit on /vms. A token with privilege separation needs a grant of its own.",
)
TASK_LOG_HIDDEN = Check(
    "platform.privileges",
    CheckClass.ERROR,
    "The credentials lack Sys.Audit on {subjects}, whose task log shows which VMs have run.",
    "Grant Sys.Audit on /nodes to the user, and to the token too.",
)
GUESTS_NOT_COMPARED = Check(
    "platform.offline",
    CheckClass.ADVICE,
    "The {subjects:host|hosts} {subjects} {subjects:is|are} offline, so the NICs of {count} guests were not compared "
    "with those of the nodes.",
    "Check those guests once their host is back.",
)

# Which guest and NIC a node is.

SEVERAL_VMS = Check(
    "{section}.vm",
    CheckClass.ERROR,
    "Several VMs have the name of the node {subjects}: {vms}.",
    "Give the VM's id in the node's `vm`.",
)
_CONFIRM_THE_VM = (
    "If the guest is this node, add `vm: {vm_id}` to the node. If not, give the id of your own VM in `vm`."
)
VM_OF_OTHER_CLUSTER = Check(
    "platform.vm",
    CheckClass.ERROR,
    "The guest {vm} has the name of the node {subjects}, but belongs to the cluster {owner} until that is torn down.",
    _CONFIRM_THE_VM,
)
VM_WITH_OTHER_ADDRESS = Check(
    "platform.vm",
    CheckClass.ERROR,
    "The guest {vm} has the name of the node {subjects}, but may be someone else's: it has the IP address {actual}, "
    "not {described}.",
    _CONFIRM_THE_VM,
)
VM_ON_OTHER_NETWORK = Check(
    "platform.vm",
    CheckClass.ERROR,
    "The guest {vm} has the name of the node {subjects}, but may be someone else's: it is on {actual}, unlike the "
    "other nodes, and the description says {described}.",
    _CONFIRM_THE_VM,
)
VM_USED_ON_OTHER_NETWORK = Check(
    "platform.vm",
    CheckClass.ERROR,
    "The guest {vm} has the name of the node {subjects}, but may be someone else's: it has been in use on {actual}, "
    "and the description says {described}.",
    _CONFIRM_THE_VM,
)
VM_USED_WITH_OTHER_MAC = Check(
    "platform.vm",
    CheckClass.ERROR,
    "The guest {vm} has the name of the node {subjects}, but may be someone else's: it has been in use with the MAC "
    "{actual}, not {described}.",
    _CONFIRM_THE_VM,
)
NO_NIC = Check(
    "{section}.nic",
    CheckClass.ERROR,
    "The guest {vm} of the node {subjects} has no NIC.",
    "Add a NIC to the guest.",
)
NIC_UNCLEAR = Check(
    "{section}.nic",
    CheckClass.ERROR,
    "The description does not say which NIC {subjects} uses. The guest {vm} has {nics}.",
    "Set `platform.bridge`, or name a NIC in the node's `nic`.",
)
NIC_TO_BE_REMOVED = Check(
    "{section}.nic",
    CheckClass.ERROR,
    "The NIC {nic} of {subjects} will be removed at the next start of the guest {vm}.",
    "Revert that change, or name another NIC in the node's `nic`.",
)

# Warnings with these two codes let the other writes go ahead, and count as errors in the verdict.

NIC_CHANGE_PENDING = Check(
    "platform.nic",
    CheckClass.NOT_READY_AT_END,
    "The guest {vm} of the node {subjects} has a pending change to {nic}, which is not active yet: {keys}.",
    "Stop and start the guest, or revert that change, and run again.",
)
RUNNING_WITH_OTHER_NIC = Check(
    "platform.nic",
    CheckClass.NOT_READY_AT_END,
    "The running VM {vm} of the node {subjects} has {setting} {actual}, not {described}.",
    "Stop the VM, and run again.",
)
_CORRECT_THE_ADDRESS = "Correct the description or the guest. `dhcp: cloud_init` corrects a stopped guest."
ADDRESS_DIFFERS = Check(
    "platform.address",
    CheckClass.NOT_READY_AT_END,
    "Proxmox gives the guest {vm} of the node {subjects} the IP address {actual}, not {described}.",
    _CORRECT_THE_ADDRESS,
)
GATEWAY_DIFFERS = Check(
    "platform.address",
    CheckClass.NOT_READY_AT_END,
    "In Proxmox, the gateway of {subjects} is {actual}, not {described}.",
    _CORRECT_THE_ADDRESS,
)
NO_FIXED_ADDRESS = Check(
    "platform.address",
    CheckClass.NOT_READY_AT_END,
    "Proxmox gives the guest {vm} of the node {subjects} no fixed IP address, and the description says {described}.",
    _CORRECT_THE_ADDRESS,
)
RUNNING_WITH_OTHER_ADDRESS = Check(
    "platform.address",
    CheckClass.NOT_READY_AT_END,
    "The guest {vm} of the node {subjects} is running, so it keeps settings that differ from the description: "
    "{settings}.",
    "Stop the guest, or set day0_force.",
)

# Changing a guest's settings.

GUEST_LOCKED = Check(
    "{section}.locked",
    CheckClass.ERROR,
    "{subjects} {subjects:is|are} locked ({lock}), so Proxmox would reject a change to the configuration.",
    "Wait for that task to end, or resume the guest, and run again.",
)
REPEATS_FIRST_BOOT = Check(
    "{section}.first_boot",
    CheckClass.UNSAFE,
    "{subjects:all} {subjects:has|have} been started before. After this change, cloud-init would treat the next start "
    "as a first boot: it would make new SSH host keys and run the user data again.",
    "Delete the VMs that you no longer need, undo the change, or set day0_force to accept this.",
)
MAC_IN_USE = Check(
    "platform.conflict",
    CheckClass.ERROR,
    "The guest {vm} already has the MAC {subjects}.",
    "Choose another MAC.",
)
MOVES_RUNNING_VM = Check(
    "platform.in_use",
    CheckClass.UNSAFE,
    "Restoring the earlier bridge or VLAN of {subjects} would move a running VM to another network.",
    "Stop the VM first, or set day0_force.",
)

# cloud-init.

NO_CLOUD_INIT_DRIVE = Check(
    "dhcp.cloud_init",
    CheckClass.ERROR,
    "The VM {subjects} has no cloud-init drive, so it would never get its IP address.",
    "Add a drive, for example with `qm set {vm_id} --ide2 local-lvm:cloudinit`.",
)
CUSTOM_NETWORK_SNIPPET = Check(
    "dhcp.cloud_init",
    CheckClass.ERROR,
    "The `cicustom` of {subjects} names a network snippet, which replaces Proxmox's own cloud-init network settings.",
    "Remove `network=` from `cicustom`, or use `dhcp: external`.",
)
ADDRESS_OUTSIDE_SUBNETS = Check(
    "dhcp.address",
    CheckClass.ERROR,
    "The IP address {address} of {subjects} is in no machine network, so its prefix length is not known.",
    "Correct the IP address, or add its network.",
)
ADDRESS_IN_USE = Check(
    "dhcp.conflict",
    CheckClass.ERROR,
    "The guest {vm} already has the IP address {subjects}.",
    "Choose another IP address.",
)
RUNNING_WITH_OTHER_RESOLVERS = Check(
    "dhcp.resolvers",
    CheckClass.ADVICE,
    "{subjects} {subjects:is|are} running, and so {subjects:keeps|keep} DNS settings that differ from the "
    "description: {settings}.",
    "Change them inside the guest, or set day0_force.",
)
TAKES_ADDRESS_FROM_RUNNING_GUEST = Check(
    "dhcp.in_use",
    CheckClass.UNSAFE,
    "Restoring the earlier settings of {subjects} would take the IP address away from a running guest.",
    "Stop the guest first, or set day0_force.",
)
CLOUD_INIT_NEEDS_RESTART = Check(
    "dhcp.restart",
    CheckClass.ADVICE,
    "{subjects} {subjects:is|are} running, and a guest gets all of its new settings only when Proxmox starts it.",
    "Stop and start the guest. A reboot from inside is not enough.",
)
