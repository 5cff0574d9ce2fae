"""Checks of the providers for pfSense."""

from __future__ import annotations

from ..findings import Check, CheckClass

_GRANT = "Grant the key's user {privilege}."

# The API.

KEY_REFUSED = Check(
    "platform.credentials",
    CheckClass.ERROR,
    "The pfSense at {subjects} refused the credentials (401), and can block an address that keeps trying.",
    "Under System > REST API > Settings, add `Key` (KeyAuth) to the authentication methods, which a new install lacks."
    " If it is there, correct the key in day0_credentials.",
)
PATH_MISSING = Check(
    "platform.api",
    CheckClass.ERROR,
    "The pfSense at {subjects} has no {path}.",
    "Install the REST API package, 2.1.0 or later, which an upgrade of pfSense removes. Or correct the URL.",
)
CONTROLLER_NOT_ALLOWED = Check(
    "platform.credentials",
    CheckClass.ERROR,
    "The REST API at {subjects} does not accept requests from this controller's address, or on this interface.",
    "Allow the controller under System > REST API, in the access list and among the allowed interfaces.",
)
WRITE_PRIVILEGES_MISSING = Check(
    "{section}.privileges",
    CheckClass.ERROR,
    "The key's user on {subjects} lacks {privileges:all}, so the changes could be left half-written.",
    "Grant {privileges:that privilege|those privileges} under System > User Manager.",
)
DAEMONS_NOT_CHECKED = Check(
    "{section}.privileges",
    CheckClass.ADVICE,
    "The API key for {subjects} may not read {path}, so it is not checked whether the router's daemons come back.",
    _GRANT,
)
VIRTUAL_IPS_NOT_CHECKED = Check(
    "{section}.privileges",
    CheckClass.ADVICE,
    "The API key for {subjects} may not read {path}, so it is not checked whether a node's address is a virtual IP.",
    _GRANT,
)
RESOLVER_NOT_CHECKED = Check(
    "{section}.privileges",
    CheckClass.ADVICE,
    "The API key for {subjects} may not read {path}, so it is not checked whether the resolver takes the nodes' names.",
    _GRANT,
)
MAPPING_NAMES_NOT_CHECKED = Check(
    "{section}.privileges",
    CheckClass.ADVICE,
    "The API key for {subjects} may not read {path}, so the names of the static mappings are not checked.",
    _GRANT,
)

# Changes that are stored and not applied.

UNAPPLIED_EDITS = Check(
    "{section}.pending",
    CheckClass.UNSAFE,
    "The {service} on {subjects} has someone else's unapplied changes, and this run would activate them with its own.",
    "Apply or undo them under Services > {service}, and run again. To activate them now, set day0_force.",
)
UNAPPLIED_EDITS_UNREADABLE = Check(
    "{section}.privileges",
    CheckClass.UNSAFE,
    "The API key for {subjects} may not read whether the {service} has unapplied changes,"
    " which this run would activate.",
    "Grant the key's user {privilege}, or set day0_force, and run again.",
)
OUR_CHANGES_MAY_BE_UNAPPLIED = Check(
    "{section}.pending",
    CheckClass.ADVICE,
    "The {service} on {subjects} has changes that are not applied, and the cluster's may be among them.",
    "Review them in the web interface, and apply them.",
)
JOB_QUEUE_FULL = Check(
    "{section}.apply",
    CheckClass.ERROR,
    "The changes are stored on {subjects}, but its queue of jobs was full, so they are not active.",
    "Press Apply Changes under Services > {service}.",
)

# DHCP.

DHCP_OFF_ON_INTERFACE = Check(
    "dhcp.interface", CheckClass.ERROR, "DHCP is off on the router's interface {subjects}.", "Turn it on."
)
INTERFACE_SERVES_OTHER_SUBNET = Check(
    "dhcp.interface",
    CheckClass.ERROR,
    "The range of the router's interface {subjects} starts at {start}, so it does not serve {subnet}.",
    "Correct `dhcp.interface`.",
)
NO_INTERFACE_FOR_SUBNET = Check(
    "dhcp.interface",
    CheckClass.ERROR,
    "None of the router's DHCP servers ({interfaces}) has a range in {subjects}.",
    "Set one up, or name its interface in `dhcp.interface`.",
)
ADDRESS_IS_VIRTUAL_IP = Check(
    "dhcp.conflict",
    CheckClass.ERROR,
    "The address {address} of {subjects} is one of the router's virtual IPs.",
    "Give the node another address.",
)
TOO_MANY_SERVERS = Check(
    "dhcp.option",
    CheckClass.ADVICE,
    "The nodes may not get {left_out} from `{subjects}`, because a static mapping holds only {most} servers.",
    "List fewer servers.",
)
SEARCH_DOMAIN_WITHOUT_DOT = Check(
    "dhcp.option",
    CheckClass.ADVICE,
    "The nodes may not get {left_out} from `{subjects}`, because the API takes only domains with a dot.",
    "Remove {left_out:that domain|those domains}.",
)
MAPPING_HAS_NO_MTU = Check(
    "dhcp.option",
    CheckClass.ADVICE,
    "The nodes may not get `{subjects}`, because a static mapping has no field for it.",
    "Add option 26 with {mtu} to the interface's DHCP server, if all of its clients can take that.",
)
INTERFACE_LIST_WINS = Check(
    "dhcp.option",
    CheckClass.ADVICE,
    "The nodes may not get `{subjects}`, because with Kea a list that starts as the interface's does ({given})"
    " gives way to it.",
    "Make the two lists the same, or start yours with another server.",
)

# DNS.

RESOLVER_OFF = Check("dns.resolver", CheckClass.ERROR, "The DNS Resolver on {subjects} is off.", "Turn it on.")
DEFINED_IN_CUSTOM_OPTIONS = Check(
    "dns.conflict",
    CheckClass.ERROR,
    "The resolver's custom options already define {subjects}.",
    "Remove those lines from the custom options.",
)
UNSUPPORTED_CHARACTERS = Check(
    "dns.value",
    CheckClass.ERROR,
    "The record {subjects} holds characters that Unbound's options cannot take.",
    "Remove those characters.",
)
OVERRIDES_IGNORE_TTL = Check(
    "dns.ttl",
    CheckClass.ADVICE,
    "The router serves {subjects} with a TTL of {served} s, not {wanted} s.",
    "Accept that, or remove `dns.ttl`.",
)
_UNWRITABLE = "The API cannot change the resolver's settings on {subjects} while {interfaces} is among its interfaces."
_WHERE = "Under Services > DNS Resolver > Custom options,"
_REMOVE = "remove the lines from `# {marker} begin` to `# {marker} end`"
_THEN = "Then save, apply, and run again."
# `lines` starts and ends with a line break, and the summary shows each line unbroken.
ADD_CUSTOM_OPTIONS_BY_HAND = Check(
    "dns.custom_options", CheckClass.ERROR, _UNWRITABLE, f"{_WHERE} add these lines:{{lines}}{_THEN}"
)
REPLACE_CUSTOM_OPTIONS_BY_HAND = Check(
    "dns.custom_options", CheckClass.ERROR, _UNWRITABLE, f"{_WHERE} {_REMOVE}, and add these lines:{{lines}}{_THEN}"
)
REMOVE_CUSTOM_OPTIONS_BY_HAND = Check(
    "dns.custom_options", CheckClass.ERROR, _UNWRITABLE, f"{_WHERE} {_REMOVE}. {_THEN}"
)
