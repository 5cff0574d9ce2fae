"""Checks of `extra_flows` and `extra_records`, which the planner makes. Each subject is a place in the description."""

from __future__ import annotations

from ..findings import Check, CheckClass

FLOW_NEEDS_PORTS = Check(
    "input.value",
    CheckClass.ERROR,
    "The flow at {subjects} has no `ports`, and {protocol} needs them.",
    "Add `ports`.",
)
FLOW_CANNOT_HAVE_PORTS = Check(
    "input.value",
    CheckClass.ERROR,
    "The flow at {subjects} has `ports`, and only tcp, udp and sctp have ports.",
    "Remove `ports`, or correct `protocol`.",
)
FLOW_END_UNKNOWN = Check(
    "input.value",
    CheckClass.ERROR,
    "A source or destination at {subjects} is not a role, a range or a named party.",
    "Use a role, `nodes`, `admin`, `clients`, `load_balancer` or a range.",
)
FLOW_END_MISSPELLED = Check(
    "input.value",
    CheckClass.ERROR,
    "A source or destination at {subjects} is not a role, a range or a named party.",
    "Write `{suggestion}`, if that is what you meant.",
)
FLOW_TO_ADDRESS_OF_NODE = Check(
    "input.value",
    CheckClass.ERROR,
    "The flow at {subjects} goes to {address}, which a node holds, and the firewall opens ports only by role.",
    "Write {roles:all} in place of that address. That opens the port on every such node.",
)
RECORD_NAME_TOO_LONG = Check(
    "input.value",
    CheckClass.ERROR,
    "The full name of the record at {subjects} has over 253 characters.",
    "Shorten the name.",
)
RECORD_OF_OTHER_FAMILY = Check(
    "input.value",
    CheckClass.ERROR,
    "The IP address {address} at {subjects} does not fit an {type} record.",
    "Use the type {right_type}.",
)
RECORD_TXT_INVALID = Check(
    "input.value",
    CheckClass.ERROR,
    "The value at {subjects} cannot be written into a TXT record.",
    'Write up to 255 ASCII characters, without " or \\.',
)
RECORD_SRV_INVALID = Check(
    "input.value",
    CheckClass.ERROR,
    "The value at {subjects} is not an SRV value.",
    "Write the priority, the weight, the port and the target.",
)
RECORD_ALREADY_PLANNED = Check(
    "input.value",
    CheckClass.ERROR,
    "The record at {subjects} is for {name}, which already has a record of type {type} in the plan.",
    "Remove this extra record.",
)
