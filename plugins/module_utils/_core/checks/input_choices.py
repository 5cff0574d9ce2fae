"""Checks on described settings that are valid alone, but do not fit the rest or the chosen providers."""

from __future__ import annotations

from dataclasses import replace

from ..findings import Check, CheckClass

# The cluster's name and release

NAME_TOO_LONG = Check(
    "network.name",
    CheckClass.ERROR,
    "The cluster's `{subjects}` is longer than the {limit} characters that the installer allows.",
    "Shorten the name.",
)
DOMAIN_TOO_LONG = Check(
    "network.name",
    CheckClass.ERROR,
    "Names under the `{subjects}` would be longer than the {limit} characters that DNS allows.",
    "Shorten the domain.",
)
NAME_REPEATED_IN_DOMAIN = Check(
    "network.name",
    CheckClass.ADVICE,
    "The `{subjects}` starts with the cluster's name, so the nodes' names end in {domain}.",
    "Remove `{name}.` from `base_domain`, unless you want that.",
)
NAME_WITH_DOT = Check(
    "network.name",
    CheckClass.ERROR,
    "On the platform {platform}, the installer allows no dot in the cluster's `{subjects}`.",
    "Move the rest of the name to `base_domain`.",
)
NO_VERSION = Check(
    "input.version",
    CheckClass.ADVICE,
    "The key `{subjects}` is not set, so the plan has the flows of all releases, and Ignition 3.2.0.",
    'Set the release, as in `version: "4.18"`.',
)
VERSION_BEFORE_4 = Check(
    "input.version",
    CheckClass.ERROR,
    "The `{subjects}` is below 4, but the distribution `openshift` means release 4 or later.",
    "Set `distribution` to what this is a version of, such as `openshift3` or `kubeadm`.",
)

# The CNI

UNKNOWN_CNI = Check(
    "network.cni",
    CheckClass.ADVICE,
    "The CNI {subjects} is not in the catalogue, so its flows are missing.",
    "List its ports in `extra_flows`.",
)
MISSPELT_CNI = Check(
    "network.cni",
    CheckClass.ADVICE,
    UNKNOWN_CNI.message,
    "Write `{suggestion}`, if that is what you meant. Otherwise list its ports in `extra_flows`.",
)
UNKNOWN_TUNNEL = Check(
    "network.cni",
    CheckClass.ERROR,
    "The CNI {cni} has no tunnel `{tunnel}`, which `{subjects}` names.",
    "Choose from {tunnels:all}.",
)
ENCRYPTION_NOT_OFFERED = Check(
    "network.cni",
    CheckClass.ERROR,
    "The CNI {cni} does not offer {subjects}.",
    "Remove that feature, or change the CNI.",
)
TWO_ENCRYPTIONS = Check(
    "network.cni",
    CheckClass.ERROR,
    "The `{subjects}` ipsec and wireguard exclude each other.",
    "Keep one of the two.",
)
IP_FORWARDING_NOT_OFFERED = Check(
    "network.cni",
    CheckClass.ERROR,
    "Only OVN from release 4.14 has the setting `{subjects}`.",
    "Remove the key.",
)
CNI_RETIRED = Check(
    "network.cni",
    CheckClass.ERROR,
    "The installer refuses the CNI {subjects} ({network_type}) after release {last_release}.",
    "Use ovn-kubernetes.",
)
CNI_MAY_BE_RETIRED = Check(
    "network.cni",
    CheckClass.ADVICE,
    CNI_RETIRED.message,
    "Set `version`, or use ovn-kubernetes.",
)
CNI_MODE_UNKNOWN = Check(
    "network.cni",
    CheckClass.ADVICE,
    "The mode of {subjects} is not stated. Both tunnels are open, but in the mode `CrossSubnet` the platform would "
    "cut pods off.",
    "Set `cni_options.tunnel`, and with the sample of the CNI's operator also `cross_subnet: true` and `bgp: true` "
    "there.",
)
NO_BGP_PEERS = Check(
    "network.cni",
    CheckClass.ADVICE,
    "Neither `{subjects}` nor a gateway is set, so no router may speak BGP with the nodes.",
    "List the routers that speak BGP.",
)

# Other settings

SEARCH_DOMAIN_IS_WILDCARD = Check(
    "dns.search",
    CheckClass.ERROR,
    "Every name under {subjects} resolves, so as a search domain it captures lookups of other names.",
    "Remove the domain from the search list.",
)
SEARCH_DOMAIN_MAY_BE_WILDCARD = Check(
    "dns.search",
    CheckClass.ADVICE,
    "The search domain {subjects} looks like another cluster's wildcard, which would capture lookups of other names.",
    SEARCH_DOMAIN_IS_WILDCARD.fix,
)
FORWARDING_UNDER_OVN = Check(
    "sysctls.forwarding",
    CheckClass.ADVICE,
    "OVN does not need {subjects} from release 4.14, and from 4.16 it turns global forwarding off at each start.",
    "Use `cni_options.ip_forwarding: global` instead.",
)
NO_ADMIN_RANGE = Check(
    "network.admin",
    CheckClass.ADVICE,
    "The key `{subjects}` is not set, so the whole machine network, and nothing else, may use SSH, the API and "
    "ingress.",
    "List the ranges that administrators connect from.",
)
NO_TIME_SOURCE = Check(
    "time.source",
    CheckClass.ADVICE,
    "The cluster looks disconnected and has no NTP source in `{subjects}`, so its clocks may drift apart.",
    "Set `networks.ntp`, or `additionalNTPSources` in the agent-config.",
)

# Providers

PROVIDER_NEEDS_KEY = Check(
    "{section}.provider",
    CheckClass.ERROR,
    "The provider `{provider}` of `{subjects}` needs `{key}`.",
    "Set `{key}`.",
)
PROVIDER_NEEDS_PLATFORM = Check(
    "{section}.provider",
    CheckClass.ERROR,
    "The provider `{provider}` of `{subjects}` needs the platform {platform}.",
    "Set `platform.type: {platform}`.",
)
NO_MACHINE_CONFIG = Check(
    "{section}.provider",
    CheckClass.ERROR,
    "In `{subjects}`, only the {providers:provider|providers} {providers} can come as a MachineConfig.",
    "Remove `{section}.delivery`.",
)
LEFT_TO_THE_INSTALLER = Check(
    "{section}.provider",
    CheckClass.ADVICE,
    "The section `{subjects}` is left out, because with `ipi` the installer makes the groups and ports.",
    "Set `install_method: upi` to have them made.",
)
LOAD_BALANCER_WITHOUT_ADDRESS = Check(
    "load_balancer.provider",
    CheckClass.ERROR,
    "The nodes hold the endpoints' IP addresses, so the `{subjects}` cannot hold them.",
    "Remove the section, or give the load balancer IP addresses of its own.",
)
NO_NODES_TO_SERVE = Check(
    "{section}.provider",
    CheckClass.ERROR,
    "No nodes are listed, so the provider of `{subjects}` has nothing to serve.",
    "List the machines under `nodes`.",
)
NO_NODES_TO_SERVE_WARNING = replace(NO_NODES_TO_SERVE, check_class=CheckClass.ADVICE)
NO_NODES_TO_REQUEST = Check(
    "load_balancer.provider",
    CheckClass.ADVICE,
    "No machines are listed in `{subjects}`, so the request for a load balancer has empty pools.",
    NO_NODES_TO_SERVE.fix,
)
NO_GATEWAY = Check(
    "network.gateway",
    CheckClass.ADVICE,
    "The key `{subjects}` is not set, so DHCP will give the nodes no router.",
    "Set `networks.gateway`.",
)
NO_DNS_SERVERS = Check(
    "dhcp.nameservers",
    CheckClass.ADVICE,
    "The key `{subjects}` is not set, so DHCP will give the nodes no DNS server.",
    "Set `networks.nameservers`.",
)
NTP_BY_NAME = Check(
    "dhcp.limits",
    CheckClass.ADVICE,
    "DHCP hands out only IP addresses, so the nodes do not get {names} from `{subjects}`.",
    "Give IP addresses, or set those names on the nodes.",
)
PTR_RECORDS_STAY = Check(
    "dns.pointers",
    CheckClass.ADVICE,
    "The key `{subjects}` is false, but {provider} answers reverse queries for every name that it has, unless it "
    "already gives another PTR record.",
    "Accept that for the clients of this DNS server, or use another provider.",
)
BOOT_LOOP = Check(
    "dhcp.boot_loop",
    CheckClass.ADVICE,
    "The file {file} in `{subjects}` is iPXE, which asks DHCP again, is offered itself, and loops unless a script "
    "is built in.",
    "Give a file for each firmware, and a script under `ipxe`. If the DHCP server cannot do that, build a script "
    "into iPXE.",
)
ASSISTED_UNUSED = Check(
    "sysctls.provider",
    CheckClass.ADVICE,
    "The section `{subjects}` is not used with this install method.",
    "Set `install_method: assisted`.",
)
ASSISTED_INCOMPLETE = Check(
    "sysctls.provider",
    CheckClass.ERROR,
    "The section `{subjects}` needs both `url` and `cluster_id`.",
    "Set both keys.",
)
