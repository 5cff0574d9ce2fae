"""Checks on the described address ranges: their overlaps, sizes and IP versions, and the MTU."""

from __future__ import annotations

from dataclasses import replace

from ..findings import Check, CheckClass

# Overlaps. `key` is what sets the range that should move. `free` is a range that overlaps nothing in the input.

_MOVE = "Set `{key}` to another range. {free} is free, as far as the input shows."
_SHRINK = "Set `{key}` to another range, or to a smaller one."
OVERLAP = Check(
    "network.overlap",
    CheckClass.ERROR,
    "The {name} {subjects} overlaps the {other_name} {other}.",
    _MOVE,
)
OVERLAP_WITH_DEFAULT = Check(
    "network.overlap",
    CheckClass.ERROR,
    "The {name} {subjects} overlaps {other}, which is the installer's default machine network.",
    "Set `networking.machineNetwork` in the install-config, or set `{key}` to another range. {free} is free, as far"
    " as the input shows.",
)
OVERLAP_NO_ROOM = Check(
    "network.overlap",
    CheckClass.ERROR,
    OVERLAP.message,
    _SHRINK,
)
RESERVED = Check(
    "network.reserved",
    CheckClass.ERROR,
    "The {name} {subjects} overlaps {reserved}, which is {owner}.",
    _MOVE,
)
RESERVED_WARNING = replace(RESERVED, check_class=CheckClass.ADVICE)
RESERVED_MOVABLE = Check(
    "network.reserved",
    CheckClass.ERROR,
    RESERVED.message,
    "Set `cni_options.{option}`, or set `{key}` to another range. {free} is free, as far as the input shows.",
)
RESERVED_NO_ROOM = Check(
    "network.reserved",
    CheckClass.ERROR,
    RESERVED.message,
    _SHRINK,
)
RESERVED_NO_ROOM_WARNING = replace(RESERVED_NO_ROOM, check_class=CheckClass.ADVICE)
HIDES_OUTSIDE = Check(
    "network.overlap",
    CheckClass.ERROR,
    "The {name} {subjects} overlaps the {other_name} {other}, so the nodes cannot reach IP addresses there.",
    _MOVE,
)
HIDES_OUTSIDE_WARNING = replace(HIDES_OUTSIDE, check_class=CheckClass.ADVICE)
HIDES_OUTSIDE_NO_ROOM = Check(
    "network.overlap",
    CheckClass.ERROR,
    HIDES_OUTSIDE.message,
    _SHRINK,
)
HIDES_OUTSIDE_NO_ROOM_WARNING = replace(HIDES_OUTSIDE_NO_ROOM, check_class=CheckClass.ADVICE)

# Sizes

HOST_PREFIX_DOES_NOT_FIT = Check(
    "network.host_prefix",
    CheckClass.ERROR,
    "The `host_prefix` {prefix} does not fit the pod network {subjects}.",
    "Use a `host_prefix` from {shortest} to {longest}, and a range at least that large.",
)
TOO_FEW_POD_SUBNETS = Check(
    "network.host_prefix",
    CheckClass.ERROR,
    "With `host_prefix` {prefix}, the pod network {subjects} has room for {room} nodes, and the cluster has {nodes}.",
    "Widen the range, or raise `host_prefix`.",
)
HOST_PREFIXES_DIFFER = Check(
    "network.host_prefix",
    CheckClass.ERROR,
    "The pod networks {subjects} differ in `host_prefix`.",
    "Give them the same `host_prefix`.",
)
HOST_PREFIX_TOO_LONG = Check(
    "network.host_prefix",
    CheckClass.ERROR,
    "The pod network {subjects} has a `host_prefix` over {longest}, which the install method `{method}` refuses.",
    "Lower `host_prefix`.",
)
JOIN_SUBNET_TOO_SMALL = Check(
    "network.reserved",
    CheckClass.ERROR,
    "The range {subnet} in `{subjects}` is too small for the {room} nodes that the pod ranges have room for.",
    "Use a /{prefix}.",
)
SERVICE_NETWORK_TOO_LARGE = Check(
    "network.service_size",
    CheckClass.ERROR,
    "The service network {subjects} is too large.",
    "Use a prefix length from /{shortest} to /{longest}.",
)
SERVICE_NETWORK_TOO_SMALL = Check(
    "network.service_size",
    CheckClass.ERROR,
    "The service network {subjects} is too small.",
    SERVICE_NETWORK_TOO_LARGE.fix,
)
TWO_SERVICE_NETWORKS = Check(
    "network.service_size",
    CheckClass.ERROR,
    "The key `{subjects}` lists two service networks of the same IP version.",
    "Keep at most one IPv4 and one IPv6 range.",
)

# IP versions

FAMILY_MISSING = Check(
    "network.dual_stack",
    CheckClass.ERROR,
    "IPv{family} is in {others}, but not in {subjects}.",
    "Add an IPv{family} range to {subjects}, or remove IPv{family} everywhere.",
)
FAMILY_ORDER_DIFFERS = Check(
    "network.dual_stack",
    CheckClass.ERROR,
    "The lists in `{subjects}` differ in order: IPv4 is first in {ipv4_first}, and IPv6 is first in {ipv6_first}.",
    "Put the same IP version first in each list.",
)
IPV4_MUST_BE_FIRST = Check(
    "network.dual_stack",
    CheckClass.ERROR,
    "On the platform {platform}, IPv4 must come first in the lists of `{subjects}`.",
    "Swap the ranges in each list.",
)
CNI_WITHOUT_IPV6 = Check(
    "network.dual_stack",
    CheckClass.ERROR,
    "The `{subjects}` {cni} does not support IPv6.",
    "Use ovn-kubernetes.",
)
NO_DEFAULT_ROUTE = Check(
    "network.gateway",
    CheckClass.ADVICE,
    "The nodes have static IPv{family} addresses, and `{subjects}` gives no IPv{family} default route.",
    "Add an IPv{family} gateway.",
)

# The MTU

MTU_TOO_SMALL = Check(
    "mtu.pod",
    CheckClass.ERROR,
    "The CNI {cni} takes {overhead} of the {mtu} bytes of `{subjects}`, so pods get {pod_mtu}, and they need {least}.",
    "Raise the MTU to {needed} or more.",
)
POD_MTU_TOO_LARGE = Check(
    "mtu.pod",
    CheckClass.ERROR,
    "The pod MTU in `{subjects}` is {pod_mtu}, but {cni} leaves {fits} of {mtu} bytes.",
    "Lower the pod MTU to {fits}, or set `networks.mtu` to the real MTU.",
)
POD_MTU_TOO_LARGE_WARNING = replace(POD_MTU_TOO_LARGE, check_class=CheckClass.ADVICE)
POD_MTU_TOO_LARGE_FOR_A_TUNNEL = Check(
    "mtu.pod",
    CheckClass.ADVICE,
    POD_MTU_TOO_LARGE.message,
    "Lower the pod MTU to {fits}, or set `networks.mtu` to the real MTU, or set `cni_options.tunnel`.",
)
MTU_TOO_SMALL_FOR_IRONIC = Check(
    "mtu.inspection",
    CheckClass.NOT_READY_AT_END,
    "With {mtu} in `{subjects}`, Ironic's agent can fail to reach the inspector, and the install then stops.",
    "Raise the MTU to {needed} or more.",
)
