"""Verification's checks of the ports and the firewall rules that a platform's API shows."""

from __future__ import annotations

from ..findings import Check, CheckClass
from .variants import as_advice

PLATFORM_READ = Check("platform.reach", CheckClass.PASSED, "The API of {subjects} was read.", step="platform")
# By the code of the error that kept the run from reading the platform.
PLATFORM_NOT_READ = {
    code: Check(code, CheckClass.UNPROVEN, "The platform was not read. {error}", "{error_fix}")
    for code in ("platform.credentials", "platform.library", "platform.privileges", "platform.cloud")
}
NO_PORT = Check(
    "platform.vm",
    CheckClass.NOT_READY,
    "The platform does not have exactly one port with the IP address of {subjects}.",
    "Run provision, or name the node's `port`.",
    step="link",
)
OVERLAPS_EXTERNAL_SUBNET = Check(
    "network.overlap",
    CheckClass.NOT_READY,
    "The range {subjects} overlaps the cloud's external subnet {subnet}.",
    "Move that range.",
)

# Allowed address pairs. The checks of a VIP decide the step of its endpoint.
_ADD_PAIR = "Add that address pair, or run provision."
VIP_ALLOWED = Check("vip.address_pairs", CheckClass.PASSED, "Each node's port may use the VIP {subjects}.")
VIP_NOT_ALLOWED = Check(
    "vip.address_pairs",
    CheckClass.NOT_READY,
    "The port of {subjects} lacks the VIP {vip} among its allowed address pairs, so the VIP is dead while it is there.",
    _ADD_PAIR,
)
SERVICE_POOL_ALLOWED = Check(
    "vip.address_pairs", CheckClass.PASSED, "Each node's port may use the service pool {subjects}."
)
SERVICE_POOL_NOT_ALLOWED = Check(
    "vip.address_pairs",
    CheckClass.NOT_READY,
    "The port of {subjects} lacks {pool} among its allowed address pairs, so a Service is dead while it is there.",
    _ADD_PAIR,
)

# The active rules.
ALL_FLOWS_ALLOWED = Check(
    "security_groups.flow", CheckClass.PASSED, "The active rules of {subjects} allow every planned flow.", step="peers"
)
REQUIRED_FLOWS_ALLOWED = Check(
    "security_groups.flow",
    CheckClass.PASSED,
    "The active rules of {subjects} allow every flow that the install needs.",
    step="peers",
)
FLOW_BLOCKED = {
    cause: Check(
        "security_groups.flow",
        CheckClass.NOT_READY,
        "Traffic on {subjects} from {senders} to {receivers} is blocked: " + why + ".",
        "Allow this traffic, which is needed for: {purpose}.",
        "peers",
    )
    for cause, why in {
        "no_rule": "no rule allows it",
        "dropped": "{rule} drops it",
        "dropped_first": "{rule} drops it first",
        "other_sources": "{rule} allows it only from {detail}",
        "partly_allowed": "{rule} allows it only {detail}",
        "no_egress_rule": "no rule lets the sender send it",
        "egress_dropped": "{rule} drops it as it leaves",
    }.items()
}
OPTIONAL_FLOW_BLOCKED = {cause: as_advice(check) for cause, check in FLOW_BLOCKED.items()}
FLOW_MAY_BE_BLOCKED = Check(
    "security_groups.flow",
    CheckClass.ADVICE,
    "Traffic on {subjects} may be blocked: {rule} drops it {detail}.",
    "Make sure that this rule spares the cluster.",
    step="peers",
)
FIREWALL_OFF = Check(
    "security_groups.inert",
    CheckClass.NOT_READY,
    "No firewall is active for {subjects}, so any rules are inert and every port is open.",
    "Turn on the node's firewall, and the platform's.",
)
PORT_EXPOSED = Check(
    "security_groups.exposed",
    CheckClass.NOT_READY,
    "On {subjects}, {name}, tcp/{port}, is open to the world.",
    "Allow only the cluster on that port.",
)
UNMANAGED_PORT_EXPOSED = as_advice(PORT_EXPOSED)
PUBLIC_API_EGRESS_BLOCKED = Check(
    "vip.public",
    CheckClass.NOT_READY,
    "No rule lets {subjects} send to the API's public address {address}, tcp/{port}.",
    "Allow that egress.",
    step="api",
)
