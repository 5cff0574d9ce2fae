"""Checks on where the described IP addresses lie: those of nodes, gateways, endpoints and pools."""

from __future__ import annotations

from dataclasses import replace

from ..findings import Check, CheckClass

# The machine network

NO_MACHINE_NETWORK = Check(
    "network.machine",
    CheckClass.ERROR,
    "No input gives `{subjects}`, the range that the nodes are in.",
    "Set `networks.machine`.",
)
NO_MACHINE_NETWORK_WARNING = replace(NO_MACHINE_NETWORK, check_class=CheckClass.ADVICE)
DEFAULT_MACHINE_NETWORK = Check(
    "network.machine",
    CheckClass.ERROR,
    "No input gives `{subjects}`, and the installer's default {default} lacks {outside}.",
    "Set `networks.machine`, and `networking.machineNetwork` in the install-config.",
)
DEFAULT_MACHINE_NETWORK_WARNING = replace(DEFAULT_MACHINE_NETWORK, check_class=CheckClass.ADVICE)
_CORRECT_ONE = "Correct the IP address or the machine network."
NODE_OUTSIDE = Check(
    "node.address",
    CheckClass.ERROR,
    "The machine network {ranges} does not hold {addresses}, of the {subjects:node|nodes} {subjects}.",
    _CORRECT_ONE,
)
NODE_OUTSIDE_WARNING = replace(NODE_OUTSIDE, check_class=CheckClass.PENDING)
GATEWAY_OUTSIDE = Check(
    "network.gateway",
    CheckClass.ERROR,
    "The machine network {ranges} does not hold the {subjects} {addresses}.",
    _CORRECT_ONE,
)
VIP_OUTSIDE = Check(
    "vip.address",
    CheckClass.ERROR,
    GATEWAY_OUTSIDE.message,
    _CORRECT_ONE,
)
VIP_OUTSIDE_WARNING = replace(VIP_OUTSIDE, check_class=CheckClass.ADVICE)
RENDEZVOUS_OUTSIDE = Check(
    "node.rendezvous",
    CheckClass.ERROR,
    GATEWAY_OUTSIDE.message,
    _CORRECT_ONE,
)
_NOT_FOR_A_HOST = "The IP address {address} ({subjects}) is the network or broadcast address of {network}."
_CHOOSE_A_HOST_ADDRESS = "Choose an IP address that a host can have."
NODE_NOT_A_HOST = Check(
    "node.address",
    CheckClass.ERROR,
    _NOT_FOR_A_HOST,
    _CHOOSE_A_HOST_ADDRESS,
)
GATEWAY_NOT_A_HOST = Check(
    "network.gateway",
    CheckClass.ERROR,
    _NOT_FOR_A_HOST,
    _CHOOSE_A_HOST_ADDRESS,
)
VIP_NOT_A_HOST = Check(
    "vip.address",
    CheckClass.ERROR,
    _NOT_FOR_A_HOST,
    _CHOOSE_A_HOST_ADDRESS,
)
RENDEZVOUS_NOT_A_HOST = Check(
    "node.rendezvous",
    CheckClass.ERROR,
    _NOT_FOR_A_HOST,
    _CHOOSE_A_HOST_ADDRESS,
)

# The API and ingress

VIP_OF_A_NODE = Check(
    "vip.address",
    CheckClass.ERROR,
    "The VIP {subjects} already belongs to the node {node}.",
    "Choose a free IP address.",
)
VIP_OF_THE_GATEWAY = Check(
    "vip.address",
    CheckClass.ERROR,
    "The VIP {subjects} already belongs to the gateway.",
    "Choose a free IP address.",
)
VIP_SHARED = Check(
    "vip.address",
    CheckClass.ERROR,
    "The API and ingress VIPs are both {subjects}.",
    "Give each its own IP address.",
)
VIP_SHARED_WARNING = replace(VIP_SHARED, check_class=CheckClass.ADVICE)
ONLY_ONE_VIP = Check(
    "vip.address",
    CheckClass.ERROR,
    "Only one of the API and ingress VIPs is set in `{subjects}`, and the installer needs both or neither.",
    "Set `endpoints.api` and `endpoints.ingress`.",
)
TWO_VIPS_OF_ONE_FAMILY = Check(
    "vip.address",
    CheckClass.ERROR,
    "The key `{subjects}` lists two VIPs of the same IP version.",
    "Keep at most one IPv4 and one IPv6 address.",
)
VIP_ORDER = Check(
    "vip.address",
    CheckClass.ERROR,
    "The first VIP in `{subjects}` must be IPv{family}, as the first machine network is.",
    "Add an IPv{family} VIP, or change the order.",
)
AUTO_NOT_SUPPORTED = Check(
    "vip.public",
    CheckClass.ERROR,
    "A public address in `{subjects}` is `auto`, which only the `dhcp` {providers:provider|providers} {providers} "
    "can allocate.",
    "Write the IP address itself.",
)
NO_PUBLIC_INGRESS = Check(
    "vip.public",
    CheckClass.ADVICE,
    "The API has a public address and `{subjects}` is not set, so outside DNS has no target for `*.apps`.",
    "Set `endpoints.ingress_public`, or `ingressFloatingIP` in the install-config.",
)
API_AT_A_MASTER = Check(
    "network.endpoints",
    CheckClass.ERROR,
    "The IP address {addresses} in `{subjects}` belongs to {node}, so no load balancer can listen on port {port} "
    "there.",
    "Set `endpoints.api` to the load balancer's own IP address, or to a free one with `endpoints.managed_by: cluster`.",
)
API_AT_A_MASTER_WARNING = replace(API_AT_A_MASTER, check_class=CheckClass.ADVICE)
API_PORT_MOVED = Check(
    "network.endpoints",
    CheckClass.ERROR,
    "The key `{subjects}` is set, but OpenShift's API is always on port {port}.",
    "Remove `endpoints.api_port`.",
)
NO_ENDPOINT = Check(
    "network.endpoints",
    CheckClass.ERROR,
    "No input gives {subjects}, so the plan has no DNS records for {subjects:it|them}.",
    "Set {subjects} to the load balancer's IP address, or to a VIP with `endpoints.managed_by: cluster`.",
)
NO_ENDPOINT_WARNING = replace(NO_ENDPOINT, check_class=CheckClass.ADVICE)

# The DHCP pool

POOL_INVALID = Check(
    "dhcp.pool",
    CheckClass.ERROR,
    "The value of `{subjects}` is not a first and a last IP address, in order, in one machine network.",
    "Write the pool as `[first, last]`.",
)
POOL_INVALID_WARNING = replace(POOL_INVALID, check_class=CheckClass.ADVICE)
IN_OPEN_POOL = Check(
    "dhcp.pool",
    CheckClass.ERROR,
    "The dynamic pool {pool} holds the fixed IP address of {subjects}, so DHCP may give it to another client.",
    "Move the pool clear of the fixed IP addresses.",
)
IN_CLOSED_POOL = Check(
    "dhcp.pool",
    CheckClass.ADVICE,
    "The dynamic pool {pool} holds the fixed IP address of {subjects}, which is safe only while DHCP refuses "
    "unknown clients.",
    IN_OPEN_POOL.fix,
)

# Pools for LoadBalancer Services

SERVICE_POOL_OVERLAPS = Check(
    "vip.pool",
    CheckClass.ERROR,
    "The service pool {subjects} overlaps {others}, so a Service could take an IP address that is in use.",
    "Move the pool clear of those IP addresses.",
)
SERVICE_POOL_OUTSIDE = Check(
    "vip.pool",
    CheckClass.ADVICE,
    "The service pool {subjects} is not within one machine network, so the nodes cannot announce it by ARP.",
    "Move the pool into a machine network, or add the feature `metallb-bgp`.",
)
SERVICE_POOL_NOT_FOR_HOSTS = Check(
    "vip.pool",
    CheckClass.ADVICE,
    "The service pool {subjects} holds {addresses}, the network or broadcast address of the machine network.",
    "Leave that out, by writing the pool as `first-last`.",
)

# The proxy

NOT_IN_NO_PROXY = Check(
    "proxy.no_proxy",
    CheckClass.ERROR,
    "The effective noProxy lacks {addresses}, so traffic to {subjects} goes to the proxy.",
    "Add the nodes' network to `noProxy`, or correct `machineNetwork`.",
)
ROUTES_USE_PROXY = Check(
    "proxy.no_proxy",
    CheckClass.ADVICE,
    "Traffic to the cluster's own routes, {subjects}, goes through the proxy, which must then be able to reach them.",
    "Add `{domain}` to `noProxy`.",
)
