"""Checks that protect a running cluster, and the objects of its nodes, from a wrong description."""

from __future__ import annotations

from ..findings import Check, CheckClass

_CODE = "platform.running"
_OR_FORCE = ", or set day0_force=true to do that all the same."
_CORRECT_IT = "Correct the description (one for another cluster needs its own `name`)" + _OR_FORCE

# Why the run is refused. Each of these comes with some of the findings below, which say what the run would do.

CLUSTER_IS_UP = Check(
    _CODE,
    CheckClass.UNSAFE,
    "This run would harm {subjects}, and the cluster is up (it answers at {address} port {port}).",
    "Fix each of the other errors as it says" + _OR_FORCE,
)
COULD_NOT_ASK = Check(
    _CODE,
    CheckClass.UNSAFE,
    "This run would harm a running cluster, and {subjects} could not ask whether the cluster is up.",
    "Fix the other error about that host" + _OR_FORCE,
)
NO_ADDRESS_TO_ASK = Check(
    _CODE,
    CheckClass.UNSAFE,
    "This run would harm {subjects}, and no IP address is known at which to ask whether the cluster is up.",
    "Add `endpoints.api` or the masters to the description" + _OR_FORCE,
)

# What the run would do.

TEARS_DOWN = Check(
    _CODE,
    CheckClass.UNSAFE,
    "This run would tear down these sections of {subjects}: {sections:all}.",
    "Shut the cluster down first" + _OR_FORCE,
)
DROPS_MASTER = Check(
    _CODE, CheckClass.UNSAFE, "This run would drop the {subjects:master|masters} {subjects}.", _CORRECT_IT
)
DROPS_ETCD_MEMBER = Check(
    _CODE, CheckClass.UNSAFE, "This run would drop the etcd {subjects:member|members} {subjects}.", _CORRECT_IT
)
REMOVES = Check(_CODE, CheckClass.UNSAFE, "This run would remove the {kind} of {subjects}.", _CORRECT_IT)
REMOVES_VALUE = Check(
    _CODE, CheckClass.UNSAFE, "This run would remove the {kind} of {subjects} ({value}).", _CORRECT_IT
)
CHANGES_VALUE = Check(
    _CODE, CheckClass.UNSAFE, "This run would change the {kind} of {subjects} ({value}) to {new:all}.", _CORRECT_IT
)
REMOVES_RULE = Check(
    _CODE, CheckClass.UNSAFE, "This run would remove the firewall rule for {subjects} from {source}.", _CORRECT_IT
)
CHANGES_RULE = Check(
    _CODE,
    CheckClass.UNSAFE,
    "This run would change the firewall rule for {subjects} from {source} to {new:all}.",
    _CORRECT_IT,
)
REMOVES_PROVIDER = Check(
    _CODE,
    CheckClass.UNSAFE,
    "This run would remove {provider} on {subjects}, which serves the cluster now.",
    _CORRECT_IT,
)
REMOVES_INGRESS_BACKENDS = Check(
    _CODE, CheckClass.UNSAFE, "This run would remove every backend that serves ingress now ({subjects}).", _CORRECT_IT
)
BRINGS_BOOTSTRAP_BACK = Check(
    _CODE, CheckClass.UNSAFE, "This run would bring the bootstrap node back to {subjects}.", _CORRECT_IT
)

# These are refused whether or not the cluster answers.

CHANGES_INSTALLED_MAC = Check(
    _CODE,
    CheckClass.UNSAFE,
    "The cluster is installed (`phase: running`), and this run would change the MAC address of {subjects} ({value}) to "
    "{new}, although the node's network profile is bound to the old one.",
    "Put the old `mac` back in the description" + _OR_FORCE,
)
NO_NODES_LISTED = Check(
    "node.empty",
    CheckClass.UNSAFE,
    "This run would remove what was made for {subjects}, because no nodes are listed.",
    "Bring the nodes back. If they are gone for good, set day0_force=true.",
)
NODE_GROUP_IS_EMPTY = Check(
    "node.empty",
    CheckClass.UNSAFE,
    "This run would remove what was made for {subjects}, because the inventory {groups:group|groups} {groups} "
    "{groups:is|are} empty.",
    "Bring the nodes back. If they are gone for good, set day0_force=true.",
)
NODE_HAS_OTHER_ADDRESS = Check(
    "node.address",
    CheckClass.UNSAFE,
    "The description gives {subjects} the IP address {address}, but that host has {found}.",
    "Correct the node's `ip` or `host`. If the node is about to move there, set day0_force=true.",
)
