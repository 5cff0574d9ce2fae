"""Checks on an OpenStack cloud: signing in, Neutron, Octavia and Designate."""

from __future__ import annotations

from ..findings import Check, CheckClass

# Signing in, and requests to any service.

UNKNOWN_CLOUD = Check(
    "platform.cloud",
    CheckClass.ERROR,
    "The file clouds.yaml has no cloud named {subjects} (it has: {known}).",
    "Correct `platform.cloud`, or set OS_CLIENT_CONFIG_FILE.",
)
CREDENTIALS_UNUSABLE = Check(
    "platform.credentials",
    CheckClass.ERROR,
    "The credentials for {subjects} cannot be used ({reason}).",
    "Set `platform.cloud` to a complete entry of clouds.yaml, or export the OS_* variables.",
)
CREDENTIALS_WITHOUT_PROJECT = Check(
    "platform.credentials",
    CheckClass.ERROR,
    "The credentials for {subjects} name no project.",
    "Add `project_name` to them.",
)
CREDENTIALS_REFUSED = Check(
    "platform.credentials",
    CheckClass.ERROR,
    "Keystone at {url} refused the credentials for {subjects}.",
    "Check the user, the password and the project.",
)
CERTIFICATE_NOT_TRUSTED = Check(
    "platform.certificate",
    CheckClass.ERROR,
    "The certificate of {subjects} is not trusted ({reason}).",
    "Set `platform.ca_path`, or `cacert` in clouds.yaml.",
)
SERVICE_MISSING = Check(
    "platform.service",
    CheckClass.ERROR,
    "The service catalogue of {subjects} has no `{service}` service.",
    "Choose another provider, or check `interface` in clouds.yaml.",
)
REQUEST_FORBIDDEN = Check(
    "platform.api",
    CheckClass.ERROR,
    "The API of {subjects} answered {method} {path} with 403: {reason}.",
    "Ask the cloud's operator for that right.",
)
REQUEST_FAILED = Check(
    "platform.api",
    CheckClass.ERROR,
    "The API of {subjects} answered {method} {path} with {status}: {reason}.",
    "Remove the cause, then run again.",
)
QUOTA_EXCEEDED = Check(
    "{section}.quota",
    CheckClass.ERROR,
    "The quota of {subjects} is too small: {needed} more are needed, and {used} of the project's {limit} are in use.",
    "Have the quota raised to at least {total}, or free some.",
)

# Finding a network, a subnet or a port by its name.

NETWORK_NAME_UNKNOWN = Check(
    "{section}.network",
    CheckClass.ERROR,
    "There is no network named {subjects} (there is: {known}).",
    "Correct the name.",
)
NETWORK_NAME_AMBIGUOUS = Check(
    "{section}.network",
    CheckClass.ERROR,
    "{matches:count} networks have the name {subjects}: {matches}.",
    "Give the id of the network in place of its name.",
)
SUBNET_NAME_UNKNOWN = Check(
    "{section}.subnet",
    CheckClass.ERROR,
    "There is no subnet named {subjects} (there is: {known}).",
    "Correct the name.",
)
SUBNET_NAME_AMBIGUOUS = Check(
    "{section}.subnet",
    CheckClass.ERROR,
    "{matches:count} subnets have the name {subjects}: {matches}.",
    "Give the id of the subnet in place of its name.",
)
PORT_NAME_UNKNOWN = Check(
    "{section}.port",
    CheckClass.ERROR,
    "There is no port named {subjects} (there is: {known}).",
    "Correct the name.",
)
PORT_NAME_AMBIGUOUS = Check(
    "{section}.port",
    CheckClass.ERROR,
    "{matches:count} ports have the name {subjects}: {matches}.",
    "Give the id of the port in place of its name.",
)
SUBNET_NOT_FOUND = Check(
    "{section}.subnet",
    CheckClass.ERROR,
    "The cloud has no subnet with the range {subjects} on the networks that were searched.",
    "Correct `networks.machine` or `platform.network`, or set `platform.create_network: true`.",
)
SUBNET_AMBIGUOUS = Check(
    "{section}.subnet",
    CheckClass.ERROR,
    "Several subnets have the range {subjects}: {matches}.",
    "Set `platform.network` or `platform.subnet`.",
)
NETWORK_NAME_TAKEN = Check(
    "{section}.conflict",
    CheckClass.ERROR,
    "An unmanaged network has the name {subjects}, and it has no subnet {cidr}.",
    "Choose another `platform.network`.",
)

# The network, its subnets and its router.

EXTERNAL_NETWORK_UNCLEAR = Check(
    "dhcp.network",
    CheckClass.ERROR,
    "There are {networks:count} external networks in {subjects}, and exactly one is needed: {networks}.",
    "Name the one to use in `platform.external_network`.",
)
NO_ROUTERS_FOR_NETWORK = Check(
    "dhcp.network",
    CheckClass.ERROR,
    "There are no routers in {subjects}, so a network of the cluster's own would have no way out.",
    "Use one of the cloud's provider networks, and remove `platform.create_network`.",
)
SUBNET_NAMESERVERS_DIFFER = Check(
    "dhcp.nameservers",
    CheckClass.ADVICE,
    "The subnet {subjects} hands out the DNS servers {actual}, not {desired}.",
    "Correct the subnet, or `networks.nameservers`.",
)
SUBNET_HAS_NO_NAMESERVERS = Check(
    "dhcp.nameservers",
    CheckClass.ADVICE,
    "The subnet {subjects} hands out the cloud's own DNS servers, not {desired}.",
    "Correct the subnet, or `networks.nameservers`.",
)
SUBNET_GATEWAY_DIFFERS = Check(
    "dhcp.gateway",
    CheckClass.ADVICE,
    "The gateway of the subnet {subjects} is {actual}, not {desired}.",
    "Correct the subnet, or `networks.gateway`.",
)
SUBNET_DHCP_OFF = Check(
    "dhcp.disabled",
    CheckClass.ADVICE,
    "DHCP is off on the subnet {subjects}.",
    "Turn on the subnet's DHCP.",
)
NETWORK_MTU_TOO_SMALL = Check(
    "dhcp.mtu",
    CheckClass.ADVICE,
    "The MTU of the network {subjects} is {actual}, not {desired}.",
    "Correct `networks.mtu`.",
)
SUBNET_IN_USE = Check(
    "dhcp.in_use",
    CheckClass.ERROR,
    "The subnet {subjects} cannot be deleted, because unmanaged ports still use it: {ports}.",
    "Delete those ports first.",
)
NETWORK_IN_USE = Check(
    "dhcp.in_use",
    CheckClass.ERROR,
    "The network {subjects} cannot be deleted, because unmanaged subnets use it or its router: {subnets}.",
    "Remove those subnets first.",
)

# Ports.

ADDRESS_OUTSIDE_SUBNETS = Check(
    "dhcp.subnet",
    CheckClass.ERROR,
    "The IP address of {subjects} is in none of the subnets.",
    "Correct the IP address.",
)
RESERVED_BY_UNMANAGED_PORT = Check(
    "dhcp.port",
    CheckClass.ADVICE,
    "The unmanaged port {port} already reserves the address of {subjects}, and lacks the cluster's security groups.",
    "Name that port in the node's `port`.",
)
NODE_ADDRESS_TAKEN = Check(
    "dhcp.conflict",
    CheckClass.ERROR,
    "The unmanaged port {port} has {taken}, which {subjects} needs.",
    "Choose another address, or name that port in the node's `port`.",
)
VIP_TAKEN = Check(
    "dhcp.conflict",
    CheckClass.ERROR,
    "The unmanaged port {port} has {taken}, which the VIP {subjects} needs.",
    "Choose another address. If that port was made to hold this VIP, call it {port_name}.",
)
POOL_ADDRESS_TAKEN = Check(
    "dhcp.conflict",
    CheckClass.ERROR,
    "The unmanaged port {port} has {taken}, which the address pool {subjects} needs.",
    "Choose another range.",
)
NAMED_PORT_IS_OURS = Check(
    "dhcp.port",
    CheckClass.ERROR,
    "The `port` of {subjects} names {port}, which day0.network made itself.",
    "Remove the node's `port`.",
)
NAMED_PORT_DIFFERS = Check(
    "dhcp.port",
    CheckClass.ERROR,
    "The port {port} of {subjects} has {addresses} and {mac}, not {desired}.",
    "Correct the node's `ip` and `mac`, or leave them out.",
)
PORT_HAS_SERVER = Check(
    "dhcp.in_use",
    CheckClass.UNSAFE,
    "A server is still attached to the port of {subjects}, and would lose its IP address.",
    "Delete the server first, or set day0_force to take the address from it.",
)
GROUPS_NOT_CREATED = Check(
    "dhcp.port",
    CheckClass.ADVICE,
    "The security groups of {subjects} do not exist yet, so the new ports let nothing through.",
    "Run the security_groups role.",
)
NETWORK_NOT_SHARED = Check(
    "dhcp.privileges",
    CheckClass.ERROR,
    "The network {subjects} is another project's, and the cloud lets this project make no port there.",
    "Have the network shared with this project.",
)
POLICY_DENIES_PORT_SETTINGS = Check(
    "dhcp.privileges",
    CheckClass.ERROR,
    "The network {subjects} is another project's, and the cloud's policy denies this project {rules}.",
    "Ask the administrator to allow that in Neutron's policy, or to make the ports of the nodes and of any VIPs "
    "for you, as docs/openstack.md says. Or do without what is denied: for `fixed_ips`, leave out the nodes' `ip`"
    " and keep their addresses; for `mac_address`, leave out their `mac`; for `allowed_address_pairs`, use "
    "`load_balancer: octavia` in place of VIPs; for `port_security_enabled`, set `security_groups: none`.",
)

# Floating IP addresses.

NO_FLOATING_ADDRESSES = Check(
    "{section}.public",
    CheckClass.ERROR,
    "There are no routers in {subjects}, and so no floating addresses.",
    "Remove `api_public` and `ingress_public`.",
)
FLOATING_STAYS_DETACHED = Check(
    "vip.floating",
    CheckClass.PENDING,
    "The floating address of {subjects} is not attached yet, since the installer refuses one that is.",
    "After `openshift-install create ignition-configs`, set `platform.attach_floating: true`, and run again.",
)
FLOATING_NOT_ATTACHED_YET = Check(
    "vip.floating",
    CheckClass.PENDING,
    "The floating address of {subjects} is not attached yet, since the installer refuses one that is.",
    "Run again after `openshift-install create ignition-configs`, with `infra_id` naming its metadata.json,"
    " or with `platform.attach_floating: true`.",
)
FLOATING_NOT_FOUND = Check(
    "{section}.public",
    CheckClass.ERROR,
    "The project has no floating address {subjects}.",
    "Allocate the floating address, or write `auto`.",
)
FLOATING_IN_USE = Check(
    "{section}.conflict",
    CheckClass.ERROR,
    "The floating address {subjects} is in use, for {fixed_address}.",
    "Choose a free floating address.",
)
TWO_FLOATING_ADDRESSES = Check(
    "dhcp.public",
    CheckClass.ERROR,
    "The endpoint {subjects} shares {target} with another endpoint, and one address cannot have two floating "
    "addresses.",
    "Give both endpoints the same floating address.",
)
FLOATING_TARGET_HAS_NO_PORT = Check(
    "dhcp.public",
    CheckClass.ERROR,
    "No port has the IP address {subjects}, so a floating address cannot point at it.",
    "Create the load balancer first, or list it as a node with role `other`.",
)
FLOATING_NOT_ALLOCATED = Check(
    "load_balancer.public",
    CheckClass.ERROR,
    "The floating address of {subjects} is not allocated yet.",
    "Run the dhcp role first.",
)

# Security groups.

PORT_SECURITY_OFF = Check(
    "security_groups.port",
    CheckClass.ERROR,
    "Port security is off on the port {subjects}, so it cannot have security groups.",
    "Turn it on with `openstack port set --enable-port-security {port_id}`.",
)
GROUP_HAS_UNMANAGED_PORTS = Check(
    "security_groups.in_use",
    CheckClass.ERROR,
    "The security group {subjects} cannot be deleted, because unmanaged ports still use it: {ports}.",
    "Delete those ports, or take the group off them.",
)
GROUP_NAMED_BY_UNMANAGED_RULES = Check(
    "security_groups.in_use",
    CheckClass.UNSAFE,
    "Deleting the security group {subjects} would also remove rules from {groups}.",
    "Remove those rules, or set day0_force to let Neutron remove them.",
)
PRIVATE_PORTS_NARROWED = Check(
    "security_groups.narrowed",
    CheckClass.UNSAFE,
    "This run closes {ports} of {subjects} to machines on the machine network that are in none of the nodes' groups.",
    "To keep that open, set `security_groups.remote_groups: false`, or list those machines in `extra_flows`.",
)

# Octavia.

DRIVER_NOT_OFFERED = Check(
    "load_balancer.driver",
    CheckClass.ERROR,
    "Octavia in {subjects} has only the providers {offered}.",
    "Choose `amphora` or `ovn`, whichever is among those.",
)
DRIVER_CANNOT_CHANGE = Check(
    "load_balancer.driver",
    CheckClass.ERROR,
    "The load balancer {subjects} has the driver {driver}, which cannot be changed.",
    "Tear down `load_balancer` first.",
)
LOAD_BALANCER_PENDING = Check(
    "{section}.pending",
    CheckClass.ERROR,
    "The load balancer {subjects} is still {status}.",
    "Run again. If the status stays, ask the cloud's operator to reset it.",
)
CHANGE_FAILED = Check(
    "{section}.failed",
    CheckClass.ERROR,
    "Octavia could not carry out a change to the load balancer {subjects}.",
    "Run again, which creates it anew. If that fails too, ask the cloud's operator for Octavia's log.",
)
CREATION_FAILED = Check(
    "load_balancer.failed",
    CheckClass.ERROR,
    "Octavia could not create the {subjects}.",
    "Run again, or ask the cloud's operator.",
)
DELETION_FAILED = Check(
    "load_balancer.failed",
    CheckClass.ERROR,
    "Octavia could not delete the load balancer {subjects}.",
    "Run again. If it stays, ask the cloud's operator for Octavia's log.",
)
FAILED_LOAD_BALANCER_IN_USE = Check(
    "load_balancer.in_use",
    CheckClass.UNSAFE,
    "The load balancer {subjects} at {address} has the provisioning status ERROR, but it is {status} and still "
    "carries traffic, which replacing it would interrupt.",
    "Ask the cloud's operator for `openstack loadbalancer failover {id}`, or set day0_force=true to delete it and"
    " create it again.",
)
UNMANAGED_LISTENERS = Check(
    "load_balancer.in_use",
    CheckClass.ERROR,
    "Deleting the load balancer {subjects} would also delete the unmanaged {listeners:listener|listeners} {listeners}.",
    "Move or delete {listeners:that listener|those listeners}.",
)
VIP_OUTSIDE_NETWORKS = Check(
    "load_balancer.address",
    CheckClass.ERROR,
    "The load balancer's IP address {subjects} is in none of the machine networks.",
    "Choose an IP address in a machine network.",
)
VIP_HAS_A_PORT = Check(
    "load_balancer.conflict",
    CheckClass.ERROR,
    "The port {port} already has the load balancer's IP address {subjects}.",
    "Choose another IP address.",
)
SUBNET_NOT_CREATED = Check(
    "load_balancer.subnet",
    CheckClass.ERROR,
    "The subnet of {subjects} does not exist yet.",
    "Run the dhcp role first.",
)

# Designate.

ZONE_QUOTA_EXCEEDED = Check(
    "dns.quota",
    CheckClass.ERROR,
    "The quota of {subjects} is too small: {needed} are needed, and the project may have {limit}.",
    "Have the quota raised to at least {needed}, or free some.",
)
RECORD_QUOTA_EXCEEDED = Check(
    "dns.quota",
    CheckClass.ERROR,
    "The quota of {subjects} is too small: {zone} needs {needed}, and a zone may have {limit}.",
    "Have the quota raised to at least {needed}.",
)
ZONE_KEPT = Check(
    "dns.zone",
    CheckClass.ADVICE,
    "The zone {subjects} holds unmanaged records, so it is kept.",
    "Delete the zone once those records are gone.",
)
ZONE_STILL_PENDING = Check(
    "dns.not_served",
    CheckClass.ERROR,
    "After {seconds} s, Designate has not finished the change to {subjects}.",
    "Ask the cloud's operator why the zone is not ACTIVE.",
)
RECORDS_NOT_SERVED = Check(
    "dns.not_served",
    CheckClass.ERROR,
    "After {seconds} s, Designate's DNS server {server} ({address}) still does not serve the change to {subjects}.",
    "Ask the cloud's operator why that server does not get the zone.",
)
SERVING_NOT_CHECKED = Check(
    "dns.not_served",
    CheckClass.UNPROVEN,
    "The change to {subjects} was not checked on Designate's DNS server {server}, which does not answer this "
    "machine for that zone.",
    "Run `verify` before the install, or let this machine reach that server on port 53.",
)
