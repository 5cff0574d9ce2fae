"""Checks on the described nodes: their names, addresses, roles and number."""

from __future__ import annotations

from dataclasses import replace

from ..findings import Check, CheckClass

# Names

NAME_TOO_LONG = Check(
    "node.name",
    CheckClass.ERROR,
    "The {subjects:name|names} {subjects} {subjects:is|are} longer than the {limit} characters that a host name may"
    " have.",
    "Shorten each name.",
)
NAME_INVALID = Check(
    "node.name",
    CheckClass.ERROR,
    "The {subjects:name|names} {subjects} {subjects:is not a valid host name|are not valid host names}.",
    "Use letters, digits and inner hyphens. In an inventory, `day0_name` gives a host another name.",
)
NAME_IS_LOCALHOST = Check(
    "node.name",
    CheckClass.ERROR,
    "A node cannot be called {subjects}.",
    "Give the node a name of its own.",
)
NAME_IS_AN_ENDPOINT = Check(
    "node.name",
    CheckClass.ERROR,
    "The full name of {subjects} is {fqdn}, which is one of the cluster's own names.",
    "Rename the node.",
)
FULL_NAME_TOO_LONG = Check(
    "node.name",
    CheckClass.ADVICE,
    "The full name of {subjects} has over {limit} characters, which is too many for a node that gets its name from "
    "a PTR record.",
    "Shorten the name of the node or of the cluster.",
)

# IP addresses and MACs

DUPLICATE = Check(
    "node.duplicate",
    CheckClass.ERROR,
    "More than one node has the `{key}` {value}: {subjects}.",
    "Give each node its own.",
)
HAS_GATEWAY_ADDRESS = Check(
    "node.duplicate",
    CheckClass.ERROR,
    "The node {subjects} has the gateway's IP address {address}.",
    "Give the node another IP address.",
)
TWO_ADDRESSES_OF_ONE_FAMILY = Check(
    "node.address",
    CheckClass.ERROR,
    "The {subjects:node|nodes} {subjects} {subjects:has|have} two addresses of the same IP version.",
    "Keep the one in the machine network.",
)
ADDRESS_NOT_READ_YET = Check(
    "node.unread",
    CheckClass.ADVICE,
    "No IP address is given for {subjects}, so the plan lacks it until a run has read it from the VM.",
    "Run `provision` or `verify`, which read it, or give each node an `ip`.",
)
NO_ADDRESS = Check(
    "node.address",
    CheckClass.ERROR,
    "No IP address is given for {subjects}, so no reservation or DNS record is made.",
    "Give each node an `ip`, or in an inventory `day0_ip`.",
)
NO_ADDRESS_WARNING = replace(NO_ADDRESS, check_class=CheckClass.PENDING)
NO_ADDRESS_BEHIND_FIREWALL = Check(
    "node.address",
    CheckClass.ERROR,
    "No IP address is given for {subjects}, so the firewall would cut {subjects:that node|those nodes} off from the"
    " cluster.",
    NO_ADDRESS.fix,
)
NO_ADDRESS_WITH_RENDEZVOUS = Check(
    "node.address",
    CheckClass.ERROR,
    NO_ADDRESS.message,
    "Give each node an `ip`, or in an inventory `day0_ip`. One master must get {rendezvous_ip}.",
)
NO_ADDRESS_WITH_RENDEZVOUS_WARNING = replace(NO_ADDRESS_WITH_RENDEZVOUS, check_class=CheckClass.PENDING)
NO_ADDRESS_OF_FAMILY = Check(
    "node.address",
    CheckClass.ERROR,
    "The cluster uses IPv{family}, and no IPv{family} address is given for {subjects}.",
    "List one address of each IP version in `ip`.",
)
NO_ADDRESS_OF_FAMILY_WARNING = replace(NO_ADDRESS_OF_FAMILY, check_class=CheckClass.PENDING)
RENDEZVOUS_IS_NO_MASTER = Check(
    "node.rendezvous",
    CheckClass.ERROR,
    "No master has the IP address {address}, which is the {subjects}.",
    "Set the rendezvous address to that of a master.",
)
MULTICAST_MAC = Check(
    "node.mac",
    CheckClass.ERROR,
    "A MAC of {subjects} is a multicast address: {macs}.",
    "Make the first pair of digits even, as in 52:54:00.",
)
ZERO_MAC = Check(
    "node.mac",
    CheckClass.ERROR,
    "The MAC 00:00:00:00:00:00 of {subjects} is not usable.",
    "Write the real MAC of the NIC.",
)
NO_MAC_TO_RESERVE = Check(
    "node.mac",
    CheckClass.ADVICE,
    "No MAC is given for {subjects}, so no reservation is made, and any earlier one is kept.",
    "Give each node a `mac`, or set `dhcp: none`.",
)
NO_MAC_TO_REQUEST = Check(
    "node.mac",
    CheckClass.ADVICE,
    "No MAC is given for {subjects}, so the request for DHCP cannot name one.",
    NO_MAC_TO_RESERVE.fix,
)
ONLY_BOOT_MAC = Check(
    "node.mac",
    CheckClass.ADVICE,
    "The MAC of {subjects} on the machine network is not known, because `bootMACAddress` is the NIC on the "
    "provisioning network.",
    "Give each node its `mac` under `nodes`. If there is no provisioning network, set `provisioningNetwork: Disabled`.",
)

# Roles

NO_ROLE = Check(
    "node.role",
    CheckClass.ERROR,
    "No role is given for {subjects}. The plan assumes {assumed}.",
    "Give each node a `role`.",
)
NO_ROLE_WARNING = replace(NO_ROLE, check_class=CheckClass.ADVICE)
OTHER_IN_ETCD = Check(
    "node.etcd",
    CheckClass.ERROR,
    "The role of {subjects} is `other`, which cannot be an etcd member.",
    "Use the role `etcd`.",
)
ETCD_ROLE_TURNED_OFF = Check(
    "node.etcd",
    CheckClass.ERROR,
    "The description gives {subjects} both the role `etcd` and `etcd: false`.",
    "Remove one of the two.",
)
ETCD_ONLY_ON_MASTERS = Check(
    "node.etcd",
    CheckClass.ERROR,
    "The distribution {distribution} runs etcd only on its masters, and not on {subjects}.",
    "Make each such node a master, or set `distribution`.",
)
NO_MASTER = Check(
    "node.control_plane",
    CheckClass.ERROR,
    "No node in `{subjects}` has the role `control_plane`.",
    "Add the masters.",
)
NO_ETCD_MEMBER = Check(
    "node.etcd",
    CheckClass.ERROR,
    "No node in `{subjects}` is an etcd member.",
    "Remove `etcd: false`, or add the members.",
)
EVEN_MASTERS = Check(
    "node.control_plane",
    CheckClass.ERROR,
    "The list `{subjects}` has {count} etcd members. An even number survives no more failures than {odd}.",
    "Use 1, 3 or 5 masters, or 2 and an arbiter.",
)
EVEN_MASTERS_WARNING = replace(EVEN_MASTERS, check_class=CheckClass.ADVICE)
EVEN_ETCD_MEMBERS = Check(
    "node.control_plane",
    CheckClass.ADVICE,
    EVEN_MASTERS.message,
    "Use 1, 3 or 5 members: add a master, or change a node's `etcd`.",
)
REPLICAS_DIFFER = Check(
    "node.control_plane",
    CheckClass.ADVICE,
    "The list `{subjects}` has {count} masters, but the install-config expects {expected}.",
    "Make `controlPlane.replicas` and the list agree.",
)
NO_BOOTSTRAP = Check(
    "node.bootstrap",
    CheckClass.ADVICE,
    "The list `{subjects}` has no bootstrap node, so no rule and no load balancer pool has one.",
    "Add the bootstrap node, or set `phase: running` or `install_method`.",
)
NEEDLESS_BOOTSTRAP = Check(
    "node.bootstrap",
    CheckClass.ADVICE,
    "The list `{subjects}` has a bootstrap node, which the install method `{method}` does not use.",
    "Remove the bootstrap node.",
)
