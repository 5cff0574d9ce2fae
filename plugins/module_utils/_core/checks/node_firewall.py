"""Checks of the firewalls on nodes: nftables and firewalld."""

from __future__ import annotations

from dataclasses import replace

from ..findings import Check, CheckClass

# Reasons not to filter a node.

ADMIN_UNKNOWN = Check(
    "security_groups.admin",
    CheckClass.ERROR,
    "Filtering a running machine for the first time needs `{subjects}`, which says who administers it.",
    "List the ranges that administrators connect from.",
)
NOT_ON_MACHINE_NETWORK = Check(
    "security_groups.address",
    CheckClass.ERROR,
    "The node {subjects} has no address on {networks}, so there is nothing to filter.",
    "Check the node's `host`, and the inventory.",
)
NODE_OF_OTHER_CLUSTER = Check(
    "security_groups.conflict",
    CheckClass.ERROR,
    "The host {subjects} is already filtered as a node of {cluster}.",
    "Tear down the security_groups of {cluster} first.",
)
CONTROLLER_LOCKED_OUT = Check(
    "security_groups.controller",
    CheckClass.UNSAFE,
    "This run connects from {subjects} to port {port}, which `networks.admin` does not allow. "
    "The firewall would lock it out.",
    "Add {subjects} to `networks.admin`. "
    "With day0_force, that address gets a rule of its own until a run comes from elsewhere.",
)
CONTROLLER_HAS_OWN_RULE = Check(
    "security_groups.controller",
    CheckClass.ADVICE,
    "This run connects from {subjects} to port {port}, which `networks.admin` does not allow. "
    "That address has a rule of its own until a run comes from elsewhere.",
    "Add {subjects} to `networks.admin`.",
)
IPVS_KEEPS_NODE_PORTS_CLOSED = Check(
    "security_groups.ipvs",
    CheckClass.ADVICE,
    "On {subjects}, kube-proxy uses IPVS, so NodePorts are open only to the nodes, "
    "even with `filter_forwarded: false`.",
    "To open them to `networks.clients`, add `nodeport-clients` to `features`.",
)
OTHER_FIREWALL = Check(
    "security_groups.other_firewall",
    CheckClass.ADVICE,
    "On {subjects}, another firewall (table {tables}) filters too, and can drop what ours accepts.",
    "Open the ports there, or use the firewalld provider.",
)

# firewalld.

SOURCE_IN_OTHER_ZONE = Check(
    "security_groups.conflict",
    CheckClass.ERROR,
    "On {subjects}, the zone in {path} already has the source {sources}.",
    "Remove the source from that zone.",
)
RELOAD_LOSES_SETTINGS = Check(
    "security_groups.runtime",
    CheckClass.ERROR,
    "On {subjects}, reloading firewalld would lose settings that are not permanent: {settings}.",
    "Run `firewall-cmd --runtime-to-permanent`, or reload firewalld yourself.",
)
RELOAD_WIPES_IPTABLES = Check(
    "security_groups.runtime",
    CheckClass.UNSAFE,
    "On {subjects}, firewalld keeps its own rules in iptables, so reloading it would wipe the cluster's.",
    "Set FirewallBackend=nftables, or set day0_force to accept that.",
)

# What the firewall closes. A run shows the findings with this code before its first write.

_CLOSES = "security_groups.closes"
_KEEP_LISTENERS = "To keep them, add `extra_flows: [{flows:all}]`, with the sources that need each."
_KEEP_FORWARDED = (
    "To leave them open to everyone, set `security_groups.filter_forwarded: false`. To open only some, "
    "add `nodeport-clients` to `features`, or list the ports in `extra_flows`."
)

CLOSES_LISTENERS = Check(
    _CLOSES,
    CheckClass.ADVICE,
    "The firewall closes these ports, on which programs listen now: {subjects:all}.",
    _KEEP_LISTENERS,
)
CLOSES_LISTENERS_TO_MACHINE_NETWORK = Check(
    _CLOSES,
    CheckClass.ADVICE,
    "The firewall closes these ports to the machine network, if it did not before: {subjects:all}. "
    "Programs listen on them now.",
    _KEEP_LISTENERS,
)
LIMITS_LISTENERS = Check(
    _CLOSES,
    CheckClass.ADVICE,
    "The firewall closes these ports to all but the planned sources: {subjects:all}. Programs listen on them now.",
    "Add any other source to `networks.admin`, `networks.clients` or `extra_flows`.",
)
CLOSES_FORWARDED = Check(
    _CLOSES,
    CheckClass.ADVICE,
    "The firewall closes {subjects} to all but the planned sources: "
    "NodePorts, hostPorts and containers' published ports.",
    _KEEP_FORWARDED,
)
CLOSES_PUBLISHED = Check(
    _CLOSES,
    CheckClass.ADVICE,
    "The firewall closes forwarded ports, such as {subjects:all}, to all but the planned sources: "
    "NodePorts, hostPorts and containers' published ports.",
    _KEEP_FORWARDED,
)
CLOSES_ROUTED = Check(
    _CLOSES,
    CheckClass.ADVICE,
    "The firewall drops {subjects} of machines outside the cluster, to or from the machine network. "
    "The plan will also apply to the node's other addresses there, and to NodePorts on its other interfaces.",
    "To go on routing for everyone, set `security_groups.filter_routed: false`. To allow only some traffic, "
    "add an entry to `extra_flows` whose `destinations` is the range behind the node.",
)
CLOSES_SSH_OF_FORMER_CONTROLLER = Check(
    _CLOSES,
    CheckClass.ADVICE,
    "SSH on port {port} will be closed to {subjects}, from where an earlier run came.",
    "To keep it open, add {subjects} to `networks.admin`.",
)
CLOSES_SSH_FROM_OUTSIDE = Check(
    _CLOSES,
    CheckClass.ADVICE,
    "SSH from outside the machine network ({subjects}) is not limited to `networks.admin` now, "
    "and will be closed to every other source.",
    "To leave it open to everyone, add `extra_flows: [{flow}]`.",
)
CLOSES_CONNECTIONS = Check(
    _CLOSES,
    CheckClass.ADVICE,
    "The firewall will not allow {subjects} to connect to tcp/{port}, so the open connections from there may hang.",
    "To keep them, add `extra_flows: [{flow}]`.",
)


def _as_disruption(closes: Check) -> Check:
    return replace(closes, code="security_groups.disruption", check_class=CheckClass.UNSAFE)


# The same, where an earlier run left the path open and a running cluster may rely on it.

DISRUPTS_FORWARDED = _as_disruption(CLOSES_FORWARDED)
DISRUPTS_PUBLISHED = _as_disruption(CLOSES_PUBLISHED)
DISRUPTS_ROUTED = _as_disruption(CLOSES_ROUTED)
DISRUPTS_SSH_OF_FORMER_CONTROLLER = _as_disruption(CLOSES_SSH_OF_FORMER_CONTROLLER)
DISRUPTS_SSH_FROM_OUTSIDE = _as_disruption(CLOSES_SSH_FROM_OUTSIDE)
DISRUPTS_CONNECTIONS = _as_disruption(CLOSES_CONNECTIONS)
