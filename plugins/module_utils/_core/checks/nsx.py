"""Checks of NSX's API and its distributed firewall."""

from __future__ import annotations

from ..findings import Check, CheckClass

# NSX first stores an object, and then realises it on its hosts and edges.

NOT_REALISED = Check(
    "{section}.not_realised",
    CheckClass.ERROR,
    "NSX has stored {subjects}, but its status is {status}.",
    "Look at its alarms in NSX.",
)
HOSTS_DOWN = Check(
    "{section}.not_realised",
    CheckClass.ERROR,
    "NSX has stored {subjects}, but its status is {status}.",
    "Bring its hosts or edges back up in NSX.",
)
SERVICE_DISABLED = Check(
    "{section}.not_realised",
    CheckClass.ERROR,
    "NSX has stored {subjects}, but its status is {status}.",
    "Turn that service on in NSX.",
)
GLOBAL_MANAGER_CONFLICT = Check(
    "{section}.not_realised",
    CheckClass.ERROR,
    "NSX has stored {subjects}, but its status is {status}.",
    "Resolve its conflict with the Global Manager's objects.",
)
PARTLY_REALISED = Check(
    "{section}.not_realised",
    CheckClass.ADVICE,
    "NSX has realised {subjects} only in part.",
    "Look at the alarms in NSX.",
)

NOT_PURGED = Check(
    "{section}.not_realised",
    CheckClass.ERROR,
    "NSX has not finished deleting an earlier {subjects}, and will not create it again until then.",
    "Run again in five minutes. If the error stays, look at the alarms in NSX.",
)

# DHCP.

ADDRESS_OF_DHCP_SERVER = Check(
    "dhcp.conflict",
    CheckClass.ERROR,
    "The IP address of {subjects}, {address}, is that of the DHCP server on the segment {segment}.",
    "Give the node another IP address.",
)

# The distributed firewall.

DEFAULT_RULE_DROPS = Check(
    "security_groups.default_rule",
    CheckClass.ADVICE,
    "NSX's default rule in the policy {subjects} drops traffic, and this cluster's policy does not cover what other "
    "VMs send to the nodes, or receive from them.",
    "Have that traffic allowed in the site's own policies.",
)
DEFAULT_RULE_DROPS_OUTBOUND = Check(
    "security_groups.default_rule",
    CheckClass.ADVICE,
    "NSX's default rule drops what the nodes send to {subjects}, for which no IP address is given.",
    "Have that traffic allowed in the site's own policies, or list the ranges in `extra_flows`.",
)
UNKNOWN_ROLE = Check(
    "security_groups.rules",
    CheckClass.ERROR,
    "A rule has the destination {subjects}, which is not a known role.",
    "Add the role to `members`.",
)
ADMIN_NETWORKS_NEEDED = Check(
    "security_groups.admin",
    CheckClass.ERROR,
    "NSX would filter the VMs for the first time, but `{subjects}` does not say who administers them.",
    "List the ranges that administrators connect from.",
)
CLOSES_PORTS = Check(
    "security_groups.closes",
    CheckClass.ADVICE,
    "On the VMs that join the policy {subjects}, the firewall closes every port that no rule opens.",
    "Add what else those VMs serve to `extra_flows`.",
)
POLICY_HAS_UNMANAGED_RULES = Check(
    "security_groups.in_use",
    CheckClass.UNSAFE,
    "The policy {subjects} would be deleted, but it holds someone else's rules: {rules}.",
    "Move those rules to another policy, or set day0_force.",
)
