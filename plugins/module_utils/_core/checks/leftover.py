"""Checks of leftovers: our objects on a host or an API that the description no longer names."""

from __future__ import annotations

from ..findings import Check, CheckClass

_CODE = "{section}.leftover"
_RUN_THE_COMMAND = "run this with your usual inventory, credentials and day0_output:\n{command}"
_FORGET_IT = "If it is gone for good, set day0_force=true to forget it."

AT_OTHER_API = Check(
    _CODE,
    CheckClass.UNSAFE,
    "An earlier run used {provider} at {subjects}, and this run would use another server, cloud, project or region."
    " Our objects remain in the earlier place.",
    "If that change is a mistake, correct the description or the credentials. If the earlier place is gone for good,"
    " set day0_force=true. Otherwise " + _RUN_THE_COMMAND,
)
NOT_IN_INVENTORY = Check(
    _CODE,
    CheckClass.UNSAFE,
    "An earlier run set up {provider} on {subjects:all}, which remains, because the inventory has no such host.",
    "Put the host back in the inventory and run again. " + _FORGET_IT,
)
NOT_REMOVED = Check(
    _CODE,
    CheckClass.UNSAFE,
    "An earlier run set up {provider} on {subjects:all}, which this run could not remove.",
    "Fix the other error about that host or server, and run again. " + _FORGET_IT,
)
FORGOTTEN = Check(
    _CODE,
    CheckClass.ADVICE,
    "Our objects of {provider} on {subjects:all} may remain, and day0_force makes later runs forget them.",
    "If that server still exists, call day0.network.{module} for it with `state: absent`.",
)
NOT_DESCRIBED = Check(
    _CODE,
    CheckClass.ERROR,
    "Our objects of {provider} on {subjects:all} remain, because this description does not name them.",
    "To keep them, use --skip-tags {section}. To remove them, " + _RUN_THE_COMMAND,
)
NODE_LEFT = Check(
    _CODE,
    CheckClass.ADVICE,
    "Our {provider} settings stay on {subjects:all}, which left the list of nodes and {subjects:was|were} not touched.",
    "Do nothing if the machine is deleted. Otherwise run this with your usual inventory:\n{command}",
)
EARLIER_PROVIDER_IN_THE_WAY = Check(
    _CODE,
    CheckClass.ERROR,
    "What is in the way is our own: an earlier run set up {provider} on {subjects:all} for this cluster.",
    "Remove it first. The section is then down until the next provision, so a running cluster needs day0_force=true. "
    "To remove it, " + _RUN_THE_COMMAND,
)
OTHER_CLUSTER_IN_THE_WAY = Check(
    _CODE,
    CheckClass.ERROR,
    "What is in the way in {provider} on {subjects:all} is our own: this collection made it for the cluster {owner}.",
    "If {owner} is an earlier name of this cluster, or is no longer in use, " + _RUN_THE_COMMAND,
)
