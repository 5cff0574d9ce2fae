"""Checks that OPNsense and pfSense share."""

from __future__ import annotations

from ..findings import Check, CheckClass

_GRANT = "Grant the key's user {privilege}."
_SEE_LOG = "Look for the cause in the router's system log."

# The API.

PRIVILEGE_MISSING = Check(
    "platform.credentials", CheckClass.ERROR, "The API key for {subjects} may not {method} {path}.", _GRANT
)

# Daemons, and undoing a change.

DAEMON_NOT_RUNNING = Check(
    "{section}.service",
    CheckClass.ERROR,
    "On the router {subjects}, {daemons} {daemons:is|are} not running.",
    _SEE_LOG,
)
CHANGE_STOPPED_DAEMON = Check(
    "{section}.rolled_back",
    CheckClass.ERROR,
    "After our change to the router {subjects}, {daemons} {daemons:was|were} not running. The change is undone.",
    _SEE_LOG,
)
CHANGE_LOST_ANSWERS = Check(
    "{section}.rolled_back",
    CheckClass.ERROR,
    "After our change, the resolver of the router {subjects} no longer answered {records}. The change is undone.",
    _SEE_LOG,
)
UNDO_DID_NOT_HELP = Check(
    "{section}.rolled_back",
    CheckClass.ERROR,
    "The router {subjects} still does not work as before, although our change is undone.",
    _SEE_LOG,
)

# Reservations.

UNMANAGED_RESERVATION_KEPT = Check(
    "dhcp.reservation",
    CheckClass.ADVICE,
    "An unmanaged reservation serves {subjects}, and may give other options than those of the description.",
    "Compare the options, or remove that reservation.",
)
ADDRESS_OUTSIDE_SUBNETS = Check(
    "dhcp.subnet", CheckClass.ERROR, "The IP address {subjects} lies in none of the subnets.", "Correct the address."
)
OPTION_IS_ROUTERS_SETTING = Check(
    "dhcp.option",
    CheckClass.ADVICE,
    "The nodes may not get `{subjects}` from this run, because that is the router's own setting.",
    "Set it on the router, and remove it from the description.",
)
SHORT_LEASE_TIME = Check(
    "dhcp.lease_time",
    CheckClass.ADVICE,
    "Kea gives the nodes the lease time of {subjects}, {seconds} s, so a node that waits longer for its Ignition file"
    " can lose its address.",
    "Raise the lease time to {minimum} s or more on the router.",
)

# Records.

POINTER_TAKEN = Check(
    "dns.conflict",
    CheckClass.ERROR,
    "The router's name {other_name} has {address} too, and may take the PTR record of {subjects}.",
    "Remove that name, or change the node in the description.",
)
NAME_IS_ALIAS = Check(
    "dns.conflict", CheckClass.ERROR, "The router has an unmanaged alias named {subjects}.", "Remove that alias."
)
NAME_BELOW_WILDCARD = Check(
    "{section}.conflict",
    CheckClass.ERROR,
    "An override for {subjects} under the wildcard {wildcard} stops Unbound from starting.",
    "Remove the override or the wildcard.",
)
OVERRIDE_HIDES_PARENT_DOMAIN = Check(
    "{section}.conflict",
    CheckClass.UNSAFE,
    "Unbound would answer for {subjects} from our override alone, and hide that domain's other records, such as MX.",
    "Publish the record in that domain's own zone, or set day0_force.",
)
ALIAS_WOULD_BE_LOST = Check(
    "{section}.conflict",
    CheckClass.UNSAFE,
    "Someone added {subjects} as an alias to an entry of ours, which this run would delete with its aliases.",
    "Give each alias an override of its own, or set day0_force.",
)
RESERVATION_TAKES_POINTER = Check(
    "dns.pointers",
    CheckClass.ADVICE,
    "The resolver registers a reservation for {address}, so it answers in reverse with {other_name}, not {subjects}.",
    "Give that reservation the node's name and domain, or stop registering static mappings.",
)
