"""Verification's checks of the nodes' link, IP addresses, DHCP offers and gateway, and of the VIPs."""

from __future__ import annotations

from ..findings import Check, CheckClass
from .variants import MOVE_PROBE_HOST, as_advice

# The link.
LINK_UP = Check("network.link", CheckClass.PASSED, "The link of {subjects} is up.", step="link")
PROBE_HOST_ON_SEGMENT = Check(
    "network.link", CheckClass.PASSED, "The probe host is on the segment of {subjects}.", step="link"
)
SIMULATED_WITH_OWN_MAC = Check(
    "network.link",
    CheckClass.PASSED,
    "A simulated node with the node's MAC is on the segment of {subjects}.",
    step="link",
)
SIMULATED_WITH_OTHER_MAC = Check(
    "network.link",
    CheckClass.PASSED,
    "A simulated node with another MAC than the node's is on the segment of {subjects}.",
    step="link",
)
# This one holds for every step that the probe host measures on behalf of a node.
OTHER_SEGMENT = Check(
    "network.link", CheckClass.UNPROVEN, "Nothing was measured from the segment of {subjects}.", MOVE_PROBE_HOST
)

# The node's IP address.
NODE_HAS_ADDRESS = Check(
    "node.address",
    CheckClass.PASSED,
    "{subjects} {subjects:is|are} running, with the described IP address.",
    step="address",
)
NODE_LACKS_ADDRESS = Check(
    "node.address",
    CheckClass.NOT_READY,
    "The machine that Ansible reaches as {subjects} does not have {addresses}.",
    "Correct the machine's IP address, or the node's `ip` or `host`.",
    step="address",
)
ADDRESS_UNKNOWN = Check(
    "node.address",
    CheckClass.UNPROVEN,
    "The IP address of {subjects} is not known.",
    "List `nodes`, each with its `ip`.",
    step="address",
)
ADDRESS_FREE = Check(
    "node.address_taken", CheckClass.PASSED, "No other machine has the IP address of {subjects}.", step="address"
)
ADDRESS_TAKEN = Check(
    "node.address_taken",
    CheckClass.NOT_READY,
    "The IP address {address} of {subjects} is in use by {macs}.",
    "Move that machine, or correct the node's `mac`.",
    step="address",
)
ADDRESS_TAKEN_BY_PROBE_HOST = Check(
    "node.address_taken",
    CheckClass.NOT_READY,
    "The IP address {address} of {subjects} is in use by the probe host.",
    "Move that machine, or correct the node's `mac`.",
    step="address",
)
IPV6_ADDRESS_TAKEN = Check(
    "node.address_taken",
    CheckClass.NOT_READY,
    "The IP address {address} of {subjects} is in use.",
    "Move the machine that has this address.",
    step="address",
)
IPV6_ADDRESS_NEEDS_OWN_MAC = Check(
    "node.address_taken",
    CheckClass.UNPROVEN,
    "The IP address {address} of {subjects} was not checked: a simulated node with the probe host's MAC"
    " cannot have it.",
    "{setting}",
    step="address",
)


def _not_asked(code: str, statement: str, step: str) -> dict[str, Check]:
    """Return one check for each reason why the probe host cannot send ARP or DHCP on a node's segment."""
    reasons = {
        "other_segment": "the probe host is on another segment",
        "needs_root": "that needs root on the probe host",
        "outside": "the probe host is not on the IPv4 machine network",
    }
    return {
        name: Check(code, CheckClass.UNPROVEN, f"{statement}: {reason}.", MOVE_PROBE_HOST, step)
        for name, reason in reasons.items()
    }


ADDRESS_NOT_ASKED = _not_asked("node.address_taken", "The IP address of {subjects} was not checked", "address")
OFFER_NOT_ASKED = _not_asked("dhcp.offer", "DHCP was not asked for the IP address of {subjects}", "address")

# DHCP.
RESERVATION_OFFERED = Check(
    "dhcp.offer", CheckClass.PASSED, "The reserved IP address of {subjects} is offered by {servers}.", step="address"
)
POOL_ADDRESS_OFFERED = Check(
    "dhcp.offer", CheckClass.PASSED, "An IP address for {subjects} is offered by {servers}.", step="address"
)
MAC_UNKNOWN = Check(
    "dhcp.offer",
    CheckClass.UNPROVEN,
    "The MAC of {subjects} is not known, so DHCP was not asked.",
    "Give the node's `mac`.",
    step="address",
)
DHCPV6_NOT_ASKED = Check(
    "dhcp.offer",
    CheckClass.UNPROVEN,
    "DHCPv6 was not asked for {subjects}.",
    "Verify again once the node is up.",
    step="address",
)
OFFERS_FILTERED = Check(
    "dhcp.offer",
    CheckClass.UNPROVEN,
    "No offer came for {subjects}, but the platform drops what the probe host asks in another machine's name.",
    "Probe from a port without port security.",
    step="address",
)
NO_OFFER = Check(
    "dhcp.offer",
    CheckClass.NOT_READY,
    "No DHCP server makes an offer for the MAC of {subjects}.",
    "Add the reservation, or start the DHCP server.",
    step="address",
)
NO_OFFER_FOR_UNKNOWN_MAC = Check(
    "dhcp.offer",
    CheckClass.UNPROVEN,
    "No DHCP pool serves an unknown MAC, and the IP address of {subjects} is not known.",
    "List `nodes`.",
    step="address",
)
POOL_EXHAUSTED = Check(
    "dhcp.pool",
    CheckClass.NOT_READY,
    "DHCP has no reservation and no free address for {subjects}: the pool is full, or there is none.",
    "Add a pool with room for every machine, and one more for bootstrap.",
    step="address",
)
SEVERAL_SERVERS = Check(
    "dhcp.offer",
    CheckClass.NOT_READY,
    "Several DHCP servers answer for {subjects}: {servers}.",
    "Stop {wrong_servers} from answering these MACs.",
    step="address",
)
WRONG_ADDRESS = Check(
    "dhcp.offer",
    CheckClass.NOT_READY,
    "The DHCP server {servers} offers another address than that of {subjects}: {mac} gets {address}.",
    "Correct the reservation, or the node's `mac`.",
    step="address",
)
ADDRESS_OUTSIDE_NETWORK = Check(
    "dhcp.offer",
    CheckClass.NOT_READY,
    "The DHCP server {servers} offers {subjects} an address outside the machine network.",
    "Correct the pool, or the machine network.",
    step="address",
)
DEPENDS_ON_CLIENT_ID = Check(
    "dhcp.offer",
    CheckClass.NOT_READY,
    "The DHCP server {server} gives {subjects} the reserved address only for some client identifiers.",
    "Match reservations by MAC alone.",
    step="address",
)
LEASE_REFUSED = Check(
    "dhcp.offer",
    CheckClass.NOT_READY,
    "The DHCP server {server} makes an offer for {subjects} and then does not grant it, or the address is in use.",
    "Look for a lease or a machine that has the address.",
    step="address",
)
NO_ROUTER = Check(
    "dhcp.offer",
    CheckClass.NOT_READY,
    "The DHCP server {server} offers {subjects} no router.",
    "Have the server offer the nodes' gateway.",
    step="address",
)
OTHER_ROUTER = Check(
    "dhcp.offer",
    CheckClass.ADVICE,
    "The DHCP server {server} offers {subjects} the router {offered}.",
    "Have the server offer {described}.",
    step="address",
)
NO_RESOLVER = Check(
    "dhcp.offer",
    CheckClass.NOT_READY,
    "The DHCP server {server} offers {subjects} no resolver.",
    "Have the server offer the nodes' resolvers.",
    step="address",
)
OTHER_RESOLVER = Check(
    "dhcp.offer",
    CheckClass.ADVICE,
    "The DHCP server {server} offers {subjects} the resolver {offered}.",
    "Have the server offer {described}.",
    step="address",
)
WRONG_MTU = Check(
    "dhcp.offer",
    CheckClass.NOT_READY,
    "The DHCP server {server} offers {subjects} the MTU {offered}.",
    "Have the server offer {described}.",
    step="address",
)
SMALLER_MTU = as_advice(WRONG_MTU)
MTU_TOO_SMALL = Check(
    "dhcp.offer",
    CheckClass.NOT_READY,
    "The DHCP server {server} offers {subjects} the MTU {offered}, which is too small for the pod network.",
    "Have the server offer {least} or more.",
    step="address",
)
OTHER_PREFIX = Check(
    "dhcp.offer",
    CheckClass.ADVICE,
    "The DHCP server {server} offers {subjects} a prefix of /{prefix}, and the machine network is {network}.",
    "Correct the one that is wrong.",
    step="address",
)
UNUSABLE_HOST_NAME = Check(
    "dhcp.offer",
    CheckClass.NOT_READY,
    "The DHCP server {server} offers {subjects} the host name {name}.",
    "Correct the reservation.",
    step="address",
)
OTHER_HOST_NAME = as_advice(UNUSABLE_HOST_NAME)
SHORT_LEASE = Check(
    "dhcp.offer",
    CheckClass.NOT_READY,
    "The DHCP server {server} offers {subjects} a lease of {seconds} s, which can run out during the install.",
    "Lengthen the lease to a day or more.",
    step="address",
)
WRONG_BOOT_FILE = Check(
    "dhcp.offer",
    CheckClass.NOT_READY,
    "The DHCP server {server} offers {subjects} the boot file {offered}.",
    "Have the server offer {described}.",
    step="address",
)
WRONG_FIRMWARE_BOOT_FILE = Check(
    "dhcp.offer",
    CheckClass.NOT_READY,
    "As `{firmware}`, {subjects} {subjects:is|are} offered the boot file {offered}.",
    "Have the DHCP server offer {described}.",
    step="address",
)
NO_VENDOR_CLASS = Check(
    "dhcp.offer",
    CheckClass.NOT_READY,
    "As `{firmware}`, {subjects} would ignore the offer of {server}.",
    "Have the server send the vendor class {vendor_class}.",
    step="address",
)
BOOT_FILE_SERVED = Check("dhcp.boot_file", CheckClass.PASSED, "The boot file {subjects} is served.", step="address")
BOOT_FILE_NOT_SERVED = Check(
    "dhcp.boot_file",
    CheckClass.NOT_READY,
    "The boot file {subjects} cannot be fetched.",
    "Serve that file there, or correct `dhcp.next_server` and `dhcp.boot_file`.",
    step="address",
)
BOOT_FILE_HAS_VARIABLES = Check(
    "dhcp.boot_file",
    CheckClass.ADVICE,
    "The boot file {subjects} was not fetched, because iPXE completes its name as it boots.",
    "Try the URL with a node's values.",
    step="address",
)

# The gateway.
GATEWAY_ANSWERS = Check(
    "network.gateway", CheckClass.PASSED, "The gateway {subjects} answers on the nodes' segment.", step="gateway"
)
GATEWAY_UNKNOWN = Check(
    "network.gateway",
    CheckClass.UNPROVEN,
    "The gateway of {subjects} is not known.",
    "Set `networks.gateway`.",
    step="gateway",
)
GATEWAY_ON_OTHER_SEGMENT = Check(
    "network.gateway",
    CheckClass.UNPROVEN,
    "The gateway {subjects} is not on the probe host's segment.",
    MOVE_PROBE_HOST,
    step="gateway",
)
_FIX_GATEWAY = "Bring the router up, or correct the gateway that the nodes are given."
GATEWAY_OUTSIDE_SUBNET = Check(
    "network.gateway",
    CheckClass.NOT_READY,
    "The gateway {subjects} is not on the node's own subnet.",
    _FIX_GATEWAY,
    step="gateway",
)
OFFERED_GATEWAY_OUTSIDE_SUBNET = Check(
    "network.gateway",
    CheckClass.NOT_READY,
    "The DHCP server {servers} offers the router {subjects}, which is not on the node's own subnet.",
    _FIX_GATEWAY,
    step="gateway",
)
GATEWAY_ABSENT = Check(
    "network.gateway",
    CheckClass.NOT_READY,
    "No machine has the gateway's address {subjects}.",
    _FIX_GATEWAY,
    step="gateway",
)
OFFERED_GATEWAY_ABSENT = Check(
    "network.gateway",
    CheckClass.NOT_READY,
    "The DHCP server {servers} offers the router {subjects}, and no machine has that address.",
    _FIX_GATEWAY,
    step="gateway",
)
NO_DEFAULT_ROUTE = Check(
    "network.default_route",
    CheckClass.NOT_READY,
    "{subjects} {subjects:has|have} no IPv{version} default route.",
    "Give the node a gateway.",
    step="gateway",
)
NO_DEFAULT_ROUTE_ADVICE = as_advice(NO_DEFAULT_ROUTE)
WRONG_DEFAULT_ROUTE = Check(
    "network.default_route",
    CheckClass.NOT_READY,
    "The default route of {subjects} leaves by {found}, not {wanted}, so other nodes get the wrong address.",
    "Route through the machine network, or take the default route off that interface.",
    step="gateway",
)
WRONG_DEFAULT_ROUTE_ADVICE = as_advice(WRONG_DEFAULT_ROUTE)

# An address that every node depends on. These decide the step that uses the address.
SHARED_BY_MACHINES = Check(
    "network.shared_address",
    CheckClass.NOT_READY,
    "More than one machine has {subjects}, so a node reaches any one of them: {macs}.",
    "Take the address off the wrong machine.",
)
SHARED_WITH_PROBE_HOST = Check(
    "network.shared_address",
    CheckClass.NOT_READY,
    "More than one machine has {subjects}, so a node reaches any one of them: {macs} and the probe host.",
    "Take the address off the wrong machine.",
)
SHARED_BY_INTERFACES = Check(
    "network.shared_address",
    CheckClass.UNPROVEN,
    "More than one interface answers for {subjects}, so a node reaches any one of them: {macs}.",
    "Take the address off the wrong machine. If the interfaces belong to one machine, set"
    " net.ipv4.conf.all.arp_ignore=1 there.",
)

# Addresses that only the nodes may have.
VIPS_FREE = Check("vip.free", CheckClass.PASSED, "No other machine answers ARP for the VIP {subjects}.", step="api")
VIP_TAKEN = Check(
    "vip.free",
    CheckClass.NOT_READY,
    "The VIP {subjects} already belongs to {macs}.",
    "Choose a free address.",
    step="api",
)
VIPS_NEED_ROOT = Check(
    "vip.free",
    CheckClass.UNPROVEN,
    "The VIP {subjects} was not checked: that needs root on the probe host.",
    MOVE_PROBE_HOST,
    step="api",
)
VIPS_OUT_OF_REACH = Check(
    "vip.free",
    CheckClass.UNPROVEN,
    "The VIP {subjects} was not checked: the probe host is not on the IPv4 machine network.",
    MOVE_PROBE_HOST,
    step="api",
)
SERVICE_POOL_FREE = Check(
    "vip.pool", CheckClass.PASSED, "No other machine answers ARP for the service pool's {subjects}."
)
SERVICE_POOL_TAKEN = Check(
    "vip.pool",
    CheckClass.NOT_READY,
    "The service pool's address {subjects} already belongs to {macs}.",
    "Move the pool clear of that address.",
)
SERVICE_POOL_NOT_CHECKED = Check(
    "vip.pool",
    CheckClass.UNPROVEN,
    "The service pool's {subjects} {subjects:was|were} not checked: that needs root on a host of the same segment.",
    MOVE_PROBE_HOST,
)
VRRP_IDS_FREE = Check(
    "vip.vrrp", CheckClass.PASSED, "No multicast advertisement has the VRRP id {subjects}.", step="api"
)
VRRP_ID_TAKEN = Check(
    "vip.vrrp",
    CheckClass.NOT_READY,
    "The machine {subjects} already advertises VRRP id {number}, which the {vip} VIP will use.",
    "Rename the cluster, because its name decides the id.",
    step="api",
)
