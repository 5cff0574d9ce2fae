"""Checks of the Proxmox firewall: on the nodes' guests, and for the whole datacenter."""

from __future__ import annotations

from ..findings import Check, CheckClass

# The nodes' guests.

ROLE_MISSING = Check(
    "security_groups.role",
    CheckClass.ERROR,
    "The node {subjects} has no role, which is needed to choose its security group.",
    "Give the node's `role`.",
)
ADDRESS_FILTER_NEEDS_ADDRESS = Check(
    "security_groups.ipfilter",
    CheckClass.ERROR,
    "The guest {vm} has an IP filter, but the IP address of {subjects} is not known, so it could send nothing.",
    "Give the node's IP address, or turn off the guest's `ipfilter`.",
)
RUNNING_WITH_OTHER_ADDRESS = Check(
    "security_groups.address",
    CheckClass.UNSAFE,
    "The guest {subjects} is running with {address}, which the rules would cut off from the cluster.",
    "Correct the node's `ip`, stop the guest, or set day0_force.",
)
ADMIN_NETWORKS_NEEDED = Check(
    "security_groups.admin",
    CheckClass.ERROR,
    "Proxmox would start to filter running VMs, but `{subjects}` does not say who administers them: {vms}.",
    "List the ranges that administrators connect from.",
)
STARTS_FILTERING = Check(
    "security_groups.starts_filtering",
    CheckClass.UNSAFE,
    "The Proxmox firewall would start to filter these running VMs, and close every unplanned port: {subjects:all}.",
    "Add what else they serve to `extra_flows` and set day0_force, or set `security_groups: none`.",
)
MAC_FILTER_STAYS = Check(
    "security_groups.macfilter",
    CheckClass.ADVICE,
    "The MAC filter of {subjects} drops what macvlan pods, bridged KubeVirt VMs and virtual VRRP MACs send.",
    "If the guest runs any of those, set its firewall option `macfilter` to 0.",
)
UNFILTERED_NIC = Check(  # this lets the writes go ahead, and counts as an error in the verdict
    "security_groups.bypass",
    CheckClass.NOT_READY_AT_END,
    "The NIC {nic} of {subjects} is on the machine network too, and the cluster's rules do not cover it.",
    "Move that NIC to another bridge or VLAN, or remove it.",
)
CHANGE_PENDING = Check(
    "security_groups.restart",
    CheckClass.ADVICE,
    "The change to `firewall` on {nic} of {subjects} is pending together with other changes, and is not active.",
    "Stop and start the guest.",
)

# What a run is about to close. The run prints these before it writes.

CLOSES_PORTS = Check(
    "security_groups.closes",
    CheckClass.ADVICE,
    "The firewall closes every port that no rule opens on these running VMs: {subjects:all}.",
    "Add what else they serve to `extra_flows`.",
)
ACTIVATES_ADDRESS_FILTER = Check(
    "security_groups.closes",
    CheckClass.ADVICE,
    "The NIC {nic} of {subjects} will be able to send only from the IP addresses in the guest's ipset ipfilter-{nic}.",
    "Check that ipset.",
)
ACTIVATES_OUTBOUND_RULES = Check(
    "security_groups.closes",
    CheckClass.ADVICE,
    "The existing rules of {subjects} will start to drop some of what {nic} sends.",
    "Check those rules.",
)
LEAVES_GUEST_FILTERED = Check(
    "security_groups.closes",
    CheckClass.ADVICE,
    "The firewall of {subjects:all} was on before the cluster was provisioned. It will go on filtering, because the "
    "datacenter's firewall stays on.",
    "Check the guest's rules, or turn its firewall off.",
)
ACTIVATES_EXISTING_RULES = Check(
    "security_groups.closes",
    CheckClass.ADVICE,
    "Turning on the datacenter's firewall activates the existing rules of {subjects:all}.",
    "Check those rules.",
)

# Bridges with NAT.

_LOSES_NAT = (
    "The bridge {bridge} on {host} has an IP address and no ports, as for NAT. With the firewall on, its guests that "
    "have `firewall=1` would lose their outbound connections: {subjects:all}."
)
_ADD_CONNTRACK_ZONE = (
    "Run `iptables -t raw -I PREROUTING -i fwbr+ -j CT --zone 1` on {host}, and add it as a `post-up` line of {bridge} "
    "in /etc/network/interfaces."
)
BREAKS_NAT = Check(
    "security_groups.nat",
    CheckClass.UNSAFE,
    _LOSES_NAT,
    _ADD_CONNTRACK_ZONE + " If the bridge does not use NAT, set day0_force.",
)
BREAKS_NAT_WITH_FORCE = Check("security_groups.closes", CheckClass.ADVICE, _LOSES_NAT, _ADD_CONNTRACK_ZONE)

# The datacenter's firewall.

_TURN_IT_ON = "To filter the nodes, set `security_groups: {{provider: proxmox, enable_datacenter: true}}`."
OFF_SO_NO_RULES = Check(
    "security_groups.off",
    CheckClass.ADVICE,
    "The datacenter's firewall is off in Proxmox at {subjects}, so no rules are written.",
    _TURN_IT_ON,
)
OFF_WITH_EARLIER_RULES = Check(
    "security_groups.off",
    CheckClass.ADVICE,
    "The datacenter's firewall is off in Proxmox at {subjects}, so the cluster's rules filter nothing.",
    _TURN_IT_ON,
)
OFF_WITH_REQUESTED_RULES = Check(
    "security_groups.inert",
    CheckClass.ADVICE,
    "The datacenter's firewall is off in Proxmox at {subjects}, so the cluster's rules filter nothing.",
    _TURN_IT_ON,
)
STAYS_ON = Check(
    "security_groups.stays",
    CheckClass.ADVICE,
    "The datacenter's firewall stays on in Proxmox at {subjects}, with its input policy and the ipset management, "
    "since others may rely on it by now.",
    "If nobody does, turn it off yourself.",
)
LOCKS_OUT_CONTROLLER = Check(
    "security_groups.lockout",
    CheckClass.ERROR,
    "`{subjects}` does not hold this controller, {address}, which the datacenter's firewall could then lock out.",
    "Add that IP address, and any that NAT gives the controller.",
)
POLICY_CUTS_OFF_HOSTS = Check(
    "security_groups.hosts",
    CheckClass.ERROR,
    "The datacenter's {policy} is {value}, so turning on its firewall would cut storage and other traffic of "
    "{subjects}.",
    "Set {policy} to ACCEPT, or turn the firewall on yourself.",
)
WOULD_ACTIVATE_UNREAD_RULES = Check(
    "security_groups.neighbours",
    CheckClass.UNSAFE,
    "Turning on the datacenter's firewall would activate any rules of {subjects}, which {subjects:is|are} offline and "
    "cannot be read.",
    "Check those rules, then set day0_force.",
)
WOULD_FILTER_OTHER_GUESTS = Check(
    "security_groups.neighbours",
    CheckClass.UNSAFE,
    "Turning on the datacenter's firewall would start to filter other guests: {subjects:all}.",
    "Check their rules, then set day0_force.",
)
WOULD_ACTIVATE_RULES = Check(
    "security_groups.neighbours",
    CheckClass.UNSAFE,
    "Turning on the datacenter's firewall would start to drop traffic, because of the {kind} {subjects:all}.",
    "Check its rules or entries, then set day0_force.",
)

# Deleting groups and ipsets.

STILL_IN_USE = Check(
    "security_groups.in_use",
    CheckClass.UNSAFE,
    "Someone else's rule in the {kind} {name} still uses {subjects}.",
    "Remove that rule, or set day0_force.",
)
USE_NOT_CHECKED = Check(
    "security_groups.in_use",
    CheckClass.ADVICE,
    "{subjects} {subjects:is|are} offline, so it is not known whether a rule there still uses {names}.",
    "Look at the host's firewall once it is back.",
)
