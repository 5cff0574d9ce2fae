"""Checks of the providers for OPNsense."""

from __future__ import annotations

from ..findings import Check, CheckClass

_GRANT = "Grant the key's user {privilege}."
_TURN_ONE_ON = "Turn one of them on, or use another provider."

# The API.

KEY_REFUSED = Check(
    "platform.credentials",
    CheckClass.ERROR,
    "OPNsense at {subjects} refused the credentials (401), and can block an address that keeps trying.",
    "Correct the key and its secret in day0_credentials.",
)
PATH_MISSING = Check(
    "platform.api", CheckClass.ERROR, "OPNsense at {subjects} has no {path}.", "Correct the URL, or upgrade OPNsense."
)
KEA_SERVICE_PRIVILEGE_MISSING = Check(
    "platform.credentials",
    CheckClass.ERROR,
    "The API key for {subjects} may not {method} {path}.",
    "Grant the key's user {privilege}, or on 24.7.0 `All pages`.",
)
SETTINGS_UNREADABLE = Check(
    "platform.credentials",
    CheckClass.ERROR,
    "The API key for {subjects} may not read the settings of {services}, and no other service there does this job.",
    "Grant the key's user the privilege for the service in use: {privileges}.",
)
WRITE_REJECTED = Check(
    "platform.api",
    CheckClass.ERROR,
    "OPNsense at {subjects} rejected {path}: {reason}.",
    "Remove the cause, then run again.",
)
UNBOUND_NOT_CHECKED = Check(
    "dhcp.privileges",
    CheckClass.ADVICE,
    "The API key for {subjects} may not read {path}, so it was not checked whether Unbound takes the nodes' names.",
    _GRANT,
)
KEA_NAMES_NOT_CHECKED = Check(
    "dns.privileges",
    CheckClass.ADVICE,
    "The API key for {subjects} may not read {path}, so the names of Kea's reservations were not checked.",
    _GRANT,
)
UNAPPLIED_EDITS = Check(
    "{section}.pending",
    CheckClass.UNSAFE,
    "Someone else's changes to {service} on {subjects} are saved and not applied, and this run would activate them"
    " with its own: {edits}.",
    "Apply or undo them in the web interface, and run again. To activate them now, set day0_force.",
)
DNSMASQ_TOO_OLD = Check(
    "{section}.service",
    CheckClass.ERROR,
    "The dnsmasq on {subjects} lacks settings that came with OPNsense 25.1.8.",
    "Upgrade OPNsense.",
)

# DHCP, on either server.

TWO_DHCP_SERVERS = Check(
    "dhcp.service",
    CheckClass.ERROR,
    "On {subjects}, both Kea and dnsmasq are set to serve the nodes' network.",
    "Turn one of them off for that network.",
)
NO_DHCP_SERVER = Check(
    "dhcp.service",
    CheckClass.ERROR,
    "On {subjects}, neither Kea's DHCPv4 nor dnsmasq's DHCP is on for any interface, and ISC's server has no API.",
    _TURN_ONE_ON,
)
BOOT_FILE_NAME = Check(
    "dhcp.boot_file",
    CheckClass.ERROR,
    "The router cannot pass on the boot file {subjects}, whose name has a space, a comma or a quote.",
    "Rename the file.",
)

# DHCP in Kea.

ADDRESS_NOT_SERVED_BY_KEA = Check(
    "dhcp.subnet", CheckClass.ERROR, "The router's Kea does not serve {subjects}.", "Add a subnet for it in Kea."
)
KEA_MANUAL_CONFIGURATION = Check(
    "dhcp.service",
    CheckClass.ERROR,
    "The Kea on {subjects} runs on a manual configuration, and ignores the stored reservations.",
    "Turn off `Manual config`, or use another provider.",
)
KEA_HAS_NO_MTU = Check(
    "dhcp.option",
    CheckClass.ADVICE,
    "The nodes may not get `{subjects}`, because a reservation in the router's Kea has no field for it.",
    "Serve DHCP with dnsmasq.",
)
KEA_HAS_ONE_BOOT_FILE = Check(
    "dhcp.option",
    CheckClass.ADVICE,
    "The nodes may not get `{subjects}`, because a reservation in the router's Kea has one file for every firmware.",
    "Give one file, or serve DHCP with dnsmasq.",
)
KEA_OPTION_ONLY_ON_SUBNET = Check(
    "dhcp.option",
    CheckClass.ADVICE,
    "The nodes may not get `{subjects}`, because this release sets {option} only for the whole subnet {subnet},"
    ' where it is "{given}".',
    "Set {option} to {wanted} on that subnet, or upgrade OPNsense.",
)
_CLIENT_ID = (
    "Kea matches the clients of the subnet {subjects} by client identifier, so a node whose identifier changes can"
    " lose its address."
)
_TURN_OFF = "If no two clients share a MAC, turn off `Match client-id` on that subnet."
_UPGRADE = "Upgrade to 25.1, and turn off `Match client-id` on that subnet."
_ONLY_RESERVATIONS = "To add the reservations without that, set day0_force."
KEA_MATCHES_CLIENT_ID = Check(
    "dhcp.client_id",
    CheckClass.UNSAFE,
    _CLIENT_ID,
    f"{_TURN_OFF} To have it turned off until the teardown, set day0_force.",
)
KEA_ASKED_TO_MATCH_CLIENT_ID = Check(
    "dhcp.client_id",
    CheckClass.UNSAFE,
    f"{_CLIENT_ID} An earlier run turned that off, and someone has turned it on again.",
    f"{_TURN_OFF} {_ONLY_RESERVATIONS}",
)
KEA_SUBNET_HAS_NO_ROOM_FOR_MARKER = Check(
    "dhcp.client_id",
    CheckClass.UNSAFE,
    f"{_CLIENT_ID} The subnet's description is too long to also record a change of that setting.",
    f"{_TURN_OFF} {_ONLY_RESERVATIONS}",
)
KEA_NEEDS_CLIENT_ID = Check(
    "dhcp.client_id",
    CheckClass.UNSAFE,
    f"{_CLIENT_ID} The MAC {{mac}} relies on that for several leases.",
    f"{_TURN_OFF} {_ONLY_RESERVATIONS}",
)
OLD_KEA_MATCHES_CLIENT_ID = Check("dhcp.client_id", CheckClass.UNSAFE, _CLIENT_ID, f"{_UPGRADE} {_ONLY_RESERVATIONS}")
KEA_STILL_MATCHES_CLIENT_ID = Check("dhcp.client_id", CheckClass.ADVICE, _CLIENT_ID, _TURN_OFF)
OLD_KEA_STILL_MATCHES_CLIENT_ID = Check("dhcp.client_id", CheckClass.ADVICE, _CLIENT_ID, _UPGRADE)
SECOND_POINTER = Check(
    "dhcp.pointers",
    CheckClass.ADVICE,
    "Unbound registers each reservation in the router's domain, so {subjects} will get a second PTR record.",
    "Stop registering static mappings in Unbound, or upgrade to 25.7.",
)

# DHCP in dnsmasq.

ADDRESS_NOT_SERVED_BY_DNSMASQ = Check(
    "dhcp.subnet",
    CheckClass.ERROR,
    "The router's dnsmasq does not serve {subjects}.",
    "Add a DHCP range in that network, on an interface that dnsmasq listens on.",
)
RANGE_HAS_OTHER_MASK = Check(
    "dhcp.subnet",
    CheckClass.ERROR,
    "The router's range from {start} has the mask {mask}, which is not that of {subjects}.",
    "Correct the range or the description.",
)
NODE_NAME_TAKEN = Check(
    "dhcp.conflict",
    CheckClass.ERROR,
    "An unmanaged host in dnsmasq gives the name {name} to {address}, so {subjects} cannot have that name.",
    "Remove that host, or rename the node.",
)
HOST_MAC_WITHOUT_COLONS = Check(
    "dhcp.conflict",
    CheckClass.ERROR,
    "The unmanaged host for {subjects} has a MAC without colons, which the router does not pass to dnsmasq.",
    "Remove that host.",
)
HOST_IGNORED = Check(
    "dhcp.conflict",
    CheckClass.ERROR,
    "The unmanaged host for {subjects} in dnsmasq is set to be ignored.",
    "Remove that host.",
)
ADDRESS_STILL_LEASED = Check(
    "dhcp.lease",
    CheckClass.ADVICE,
    "The address {address} is still leased to {holder}, and {subjects} gets another one until that lease ends.",
    "Have that machine renew or release its lease, or wait.",
)
NEXT_SERVER_NEEDS_FILE = Check(
    "dhcp.option",
    CheckClass.ADVICE,
    "The nodes may not get `{subjects}`, because dnsmasq sends it only with a file.",
    "Set `dhcp.boot_file`.",
)
LATER_ROW_WINS = Check(
    "dhcp.option",
    CheckClass.ADVICE,
    "The nodes may not get `{subjects}`, because a later, unmanaged row in dnsmasq, with {value}, wins over ours.",
    "Delete our row for it on the router and run again, so that ours is the later one.",
)

# DNS.

NO_RESOLVER = Check("dns.resolver", CheckClass.ERROR, "On {subjects}, neither Unbound nor dnsmasq is on.", _TURN_ONE_ON)
RESOLVER_ON_OTHER_PORT = Check(
    "dns.resolver",
    CheckClass.ADVICE,
    "On {subjects}, the records go to {service} on port {port}, and the nodes ask on port 53.",
    "Have the server on port 53 forward to {service}, for PTR records too.",
)
ONLY_ADDRESS_RECORDS = Check(
    "dns.type",
    CheckClass.ERROR,
    "OPNsense cannot hold {subjects}, because its host entries take only addresses.",
    "Remove {subjects:that record|those records}, or use another provider.",
)
HOST_HIDES_POINTER = Check(
    "dns.conflict",
    CheckClass.UNSAFE,
    "The router would give {subjects} the PTR record of {address}, and hide the upstream one, which is {hidden}.",
    "Publish the record on the upstream server instead, or set day0_force to hide what it has.",
)
POINTER_CANNOT_BE_OMITTED = Check(
    "dns.pointers",
    CheckClass.ADVICE,
    "The router cannot leave out the PTR record of {subjects}, so {address} may answer in reverse with that name.",
    "Accept that, or use Unbound in OPNsense 26.1.3 or later.",
)
RESERVATIONS_HAVE_POINTERS = Check(
    "dns.pointers",
    CheckClass.ADVICE,
    "The router cannot leave out the PTR records of {subjects}, because dnsmasq gives every reservation one.",
    "Accept that for the router's own clients, or use Unbound.",
)
_TTL = "The router serves the records with a TTL of {served} s, not {wanted} s as `{subjects}` asks."
UNBOUND_IGNORES_TTL = Check("dns.ttl", CheckClass.ADVICE, _TTL, "Upgrade OPNsense to 25.1.5 or later.")
DNSMASQ_IGNORES_TTL = Check(
    "dns.ttl", CheckClass.ADVICE, _TTL, "Set `Local DNS entry TTL` in dnsmasq, which applies to all of its hosts."
)
