"""Verification's checks of running and simulated nodes, and of the traffic between them."""

from __future__ import annotations

from ..findings import Check, CheckClass
from .variants import LOG_IN, MOVE_PROBE_HOST, from_outside, needs_rehearsal

# Which nodes could be measured.
HOST_NOT_IN_INVENTORY = Check(
    "input.inventory",
    CheckClass.ERROR,
    "The inventory has no host `{host}`, which `{subjects}` names.",
    "Pass an inventory that has this host, with -i.",
)
HOST_MISSPELLED = Check(
    "input.inventory",
    CheckClass.ERROR,
    "The inventory has no host `{host}`, which `{subjects}` names.",
    "Pass an inventory that has this host, with -i. Or did you mean `{suggestion}`?",
)
NODES_NOT_MEASURED = needs_rehearsal(
    "node.visit",
    "The ports, MTU, clock and sysctls of {subjects} were not measured:"
    " {subjects:the node is|the nodes are} not running, or not in the inventory.",
    "verify again once Ansible can log in there",
)
PROBE_FAILED = Check(
    "node.visit", CheckClass.UNPROVEN, "The node {subjects} was not checked. {error}", "{error_fix}", step="peers"
)
LOGIN_NOT_TRIED = Check(
    "node.visit",
    CheckClass.UNPROVEN,
    "SSH on {subjects} does not answer the controller, as on the node where the login failed.",
    LOG_IN,
    step="peers",
)
SECTION_MAY_BE_PENDING = Check(
    "{section}.host",
    CheckClass.PENDING,
    "{subjects} {subjects:does|do} not answer, so the section `{section}` may still be pending there.",
    "Start the node, and run provision again.",
)

# Simulated nodes.
NOT_SIMULATED = {
    reason: Check("node.stand_in", CheckClass.UNPROVEN, "{subjects} could not be simulated: " + why + ".", fix, "link")
    for reason, (why, fix) in {
        "other_segment": ("the probe host is on another segment", MOVE_PROBE_HOST),
        "needs_root": (
            "that needs root",
            "Let Ansible become root on `probe.host`. For the controller, set that to `localhost`.",
        ),
        "busy": ("another rehearsal is using the probe host", "Run again after the other rehearsal."),
        "in_use": ("{details} is in use", "Stop that machine, or correct the node's `mac` and `ip`."),
        "no_tc": (
            "a simulated node needs `tc` filters to talk to the probe host itself ({details})",
            "Install `tc` (iproute-tc), or probe from a host that serves the cluster nothing.",
        ),
        "host_filters": (
            "the probe host's own `tc` filters on {details} keep simulated nodes from talking to it",
            "Probe from a host that serves the cluster nothing.",
        ),
        "port_security": (
            "the probe host's port drops frames from other MACs and other addresses than its own",
            "{setting}",
        ),
        "cannot_attach": (
            "the probe host cannot make a namespace with a link ({details})",
            "{setting} Or set `probe.host` to another host.",
        ),
    }.items()
}
REHEARSAL_STILL_RUNNING = Check(
    "node.stand_in",
    CheckClass.UNPROVEN,
    "On {subjects} a rehearsal is running, or was interrupted, so what answers for a node may be a simulated one.",
    "Verify again in three minutes.",
    step="link",
)
# This one holds for the step whose measurement was lost.
SIMULATION_ENDED_EARLY = Check(
    "node.stand_in",
    CheckClass.UNPROVEN,
    "The simulated nodes had gone before {subjects} made the last connections to them.",
    "Rehearse again.",
)

# Traffic between nodes.
ALL_FLOWS_PASS = Check(
    "security_groups.between_nodes",
    CheckClass.PASSED,
    "Every planned TCP and UDP flow from {subjects} passes.",
    step="peers",
)
REQUIRED_FLOWS_PASS = Check(
    "security_groups.between_nodes",
    CheckClass.PASSED,
    "Every TCP and UDP flow from {subjects} that the install needs passes.",
    step="peers",
)
_OPEN_FLOW = "Open that port in the node's own firewall, and in the platform's."
FLOW_BLOCKED = Check(
    "security_groups.between_nodes",
    CheckClass.NOT_READY,
    "Traffic from {senders} to {subjects} on {services} is {state}.",
    _OPEN_FLOW,
    step="peers",
)
OPTIONAL_FLOW_BLOCKED = Check(
    "security_groups.between_nodes",
    CheckClass.ADVICE,
    "Traffic from {senders} to {subjects} on {services} is {state}, but the install works without it.",
    _OPEN_FLOW,
    step="peers",
)
FLOW_UNTRIED = Check(
    "security_groups.between_nodes",
    CheckClass.UNPROVEN,
    "{services} could not be tried from {subjects}: the port is in use on a peer, or the test needs root and Python.",
    "Verify before the install, with nodes on which Ansible can become root.",
    step="peers",
)
PEERS_ABSENT = needs_rehearsal(
    "security_groups.between_nodes",
    "No flow to or from {subjects} was tried: {subjects:the node was|the nodes were} neither reached nor simulated.",
    step="peers",
)
_CHECK_SWITCH = "Look at the switch's filters and MTU, or verify once two nodes are up."
BLOCKED_VIA_GATEWAY = Check(
    "security_groups.between_nodes",
    CheckClass.UNPROVEN,
    "From the simulated {subjects}, {services} passes inside the probe host and not through the gateway,"
    " although other flows do: the switch or the router filters it.",
    _CHECK_SWITCH,
    step="peers",
)
SMALL_MTU_VIA_GATEWAY = Check(
    "security_groups.between_nodes",
    CheckClass.UNPROVEN,
    "From the simulated {subjects}, a full-size packet passes inside the probe host and not through the"
    " gateway, although small ones do: the switch or the router drops it.",
    _CHECK_SWITCH,
    step="peers",
)
SOURCE_NAT = Check(
    "network.source_nat",
    CheckClass.NOT_READY,
    "Other nodes see the traffic of {subjects} come from {address}, and the cluster knows its members by"
    " their addresses.",
    "Do not translate addresses between the nodes.",
    step="peers",
)
UNKNOWN_CNI = Check(
    "network.cni",
    CheckClass.UNPROVEN,
    "The CNI {subjects} is not in the catalogue, so its ports were not tried.",
    "List its ports in `extra_flows`.",
    step="peers",
)

# The MTU.
FULL_SIZE_PASSES = Check(
    "mtu.path", CheckClass.PASSED, "Full-size packets pass from {subjects} to the other nodes.", step="peers"
)
SMALL_PATH_MTU = Check(
    "mtu.path",
    CheckClass.NOT_READY,
    "From {subjects} to {peers}, only {size} bytes pass unfragmented.",
    "Raise the MTU on the way, or lower that of the nodes.",
    step="peers",
)
PATH_MTU_NOT_MEASURED = Check(
    "mtu.path",
    CheckClass.UNPROVEN,
    "The path MTU from {subjects} was not measured: neither a planned UDP port nor ping passes.",
    "Allow ICMP, and verify with nodes on which Ansible can become root.",
    step="peers",
)
PROBE_HOST_MTU_TOO_SMALL = Check(
    "mtu.path",
    CheckClass.UNPROVEN,
    "{subjects} will use an MTU of {wanted}, and the probe host's {interface} has only {mtu}.",
    "Give that interface the nodes' MTU.",
    step="peers",
)
MTUS_DIFFER = Check(
    "mtu.interfaces",
    CheckClass.NOT_READY,
    "The MTU of {subjects} is {mtu}, and that of the other nodes is {usual}.",
    "Give every node the same MTU.",
    step="peers",
)
MTU_NOT_AS_PLANNED = Check(
    "mtu.interfaces",
    CheckClass.NOT_READY,
    "The MTU of {subjects} is {mtu}, and the plan's is {planned}.",
    "Correct the node's MTU, or `networks.mtu`.",
    step="peers",
)
TUNNEL_OFFLOAD = Check(
    "platform.offload",
    CheckClass.ADVICE,
    "On {subjects}, vmxnet3's tunnel offload is on, which is known to corrupt VXLAN packets.",
    "Turn off tx-udp_tnl-segmentation with ethtool.",
    step="peers",
)
TUNNEL_OFFLOAD_ON_MANAGED_NODE = Check(
    "platform.offload",
    CheckClass.ADVICE,
    "On {subjects}, vmxnet3's tunnel offload is on, which is known to corrupt VXLAN packets.",
    "Set `platform.offload_workaround: true`, and run provision.",
    step="peers",
)

# The node's own settings.
SYSCTLS_RIGHT = Check(
    "sysctls.live", CheckClass.PASSED, "Each sysctl on {subjects} has its planned value.", step="settings"
)
SYSCTL_WRONG = Check(
    "sysctls.live",
    CheckClass.NOT_READY,
    "On {subjects}, {key} is {value}, not {wanted}.",
    "Run the sysctls role.",
    step="settings",
)
SYSCTL_MISSING = Check(
    "sysctls.live",
    CheckClass.NOT_READY,
    "On {subjects}, {key} is missing, and should be {wanted}.",
    "Run the sysctls role.",
    step="settings",
)
INTERFACE_NOT_FORWARDING = Check(
    "sysctls.live",
    CheckClass.NOT_READY,
    "On {subjects}, {key} is 0, so pods have no egress.",
    "Set {key} to 1.",
    step="settings",
)
SETTINGS_NOT_READ = Check(
    "sysctls.live",
    CheckClass.UNPROVEN,
    "The sysctls and the firewall of {subjects} were not read, because Ansible did not log in there.",
    LOG_IN,
    step="settings",
)
FIREWALL_ACTIVE = Check(
    "security_groups.in_force", CheckClass.PASSED, "Our firewall is active on {subjects}.", step="settings"
)
FIREWALL_JUST_COMPARED = Check(
    "security_groups.in_force",
    CheckClass.PASSED,
    "This run has compared the firewall of {subjects} with the plan.",
    step="settings",
)
FIREWALL_INACTIVE = Check(
    "security_groups.in_force",
    CheckClass.NOT_READY,
    "Our firewall is not active on {subjects}, or has been changed by hand.",
    "Run provision.",
    step="settings",
)
FIREWALL_OUTDATED = Check(
    "security_groups.in_force",
    CheckClass.NOT_READY,
    "The firewall of {subjects} was made from another plan, so it does not filter as this description says.",
    "Run provision.",
    step="settings",
)
FIREWALL_NOT_READ = Check(
    "security_groups.in_force",
    CheckClass.UNPROVEN,
    "The firewall of {subjects} was not read. {error}",
    "{error_fix}",
    step="settings",
)
FIREWALL_NEEDS_PYTHON = Check(
    "security_groups.in_force",
    CheckClass.UNPROVEN,
    "The firewall of {subjects} was not read, because the node has no Python.",
    "Install Python on the node.",
    step="settings",
)
PLAN_EXPOSES_PORT = Check(
    "security_groups.exposed",
    CheckClass.NOT_READY,
    "The plan opens {name}, tcp/{port}, to the world in the firewall of {subjects}.",
    "Narrow the sources of {service} in `extra_flows`.",
)

# From the installer's machine to the nodes.
INSTALLER_REACHES_NODES = Check(
    "security_groups.installer",
    CheckClass.PASSED,
    "The installer's machine reaches {subjects} on tcp/{port}.",
    step="nodes",
)
ANSIBLE_LOGS_IN = Check("security_groups.installer", CheckClass.PASSED, "Ansible logs in to {subjects}.", step="nodes")
INSTALLER_BLOCKED = Check(
    "security_groups.installer",
    CheckClass.NOT_READY,
    "The installer's machine does not reach {subjects} on tcp/{port}: {state}.",
    "Open that port, and add the machine to `networks.admin`. If the installer runs elsewhere, set `probe.installer`.",
    step="nodes",
)
INSTALLER_BLOCKED_FROM_OUTSIDE = from_outside(
    "security_groups.installer", "The installer's machine does not reach {subjects} on tcp/{port}", "nodes"
)
NO_NODE_FOR_INSTALLER = needs_rehearsal(
    "security_groups.installer", "No node was listening on {subjects} for the installer's machine.", step="nodes"
)

# A step for which nothing was measured.
STEP_NOT_MEASURED = Check(
    "network.path",
    CheckClass.UNPROVEN,
    "Nothing was measured for the step `{step_name}` of {subjects}.",
    "Fix any error of an earlier step, and rehearse.",
)
SECTION_IS_NONE = Check(
    "network.path",
    CheckClass.UNPROVEN,
    "The step `{step_name}` of {subjects} was not checked, because the section `{section}` is `none`.",
    "Set `{section}` to `external`.",
)
PROVISIONING_NOT_MEASURED = Check(
    "platform.provisioning",
    CheckClass.UNPROVEN,
    "No probe follows Ironic to the BMC of {subjects}, or onto the provisioning network.",
    "Try each BMC by hand.",
    step="provisioning",
)
