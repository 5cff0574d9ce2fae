"""Checks on the Ansible inventory, and on the variables that it holds for kubespray, k3s or RKE2."""

from __future__ import annotations

from ..findings import Check, CheckClass

# Hosts and groups

SOURCE_SKIPPED = Check(
    "input.inventory",
    CheckClass.ERROR,
    "Ansible could not read the inventory {subjects}, so its hosts and variables are missing.",
    "Correct the inventory, as Ansible's warning says.",
)
VARIABLES_UNREADABLE = Check(
    "input.file",
    CheckClass.ERROR,
    "Ansible cannot read a group_vars or host_vars file of the inventory host {subjects}.",
    "Correct the file's YAML. If the file is encrypted, pass its password, with --ask-vault-pass, "
    "--vault-password-file or --vault-id.",
)
VARIABLES_FILE_UNREADABLE = Check(
    "input.file",
    CheckClass.ERROR,
    "Ansible cannot read {subjects}, which holds variables of the inventory host {host}.",
    VARIABLES_UNREADABLE.fix,
)
_NO_SUCH_GROUP = "The inventory has no group `{group}`, which `{subjects}` names."
GROUP_MISSING = Check(
    "input.inventory",
    CheckClass.ERROR,
    _NO_SUCH_GROUP,
    "Correct the name, or pass the inventory with -i.",
)
GROUP_MISSPELT = Check(
    "input.inventory",
    CheckClass.ERROR,
    _NO_SUCH_GROUP,
    "Write `{suggestion}`, if that is what you meant.",
)
GROUPS_NOT_AVAILABLE = Check(
    "input.inventory",
    CheckClass.ERROR,
    _NO_SUCH_GROUP,
    "List the nodes themselves, because the inventory plugin cannot read the groups of other inventories.",
)
HOST_NOT_EVALUATED = Check(
    "input.template",
    CheckClass.ERROR,
    "Ansible cannot evaluate the IP address, the MAC or a `day0_` variable of the inventory host {subjects}, and "
    "has gathered no facts.",
    "Write the value itself.",
)
_ADD_ETCD = "Add `etcd: etcd` to `nodes.groups`, or `etcd: true` to each such node."
ETCD_NOT_PLANNED = Check(
    "input.inventory",
    CheckClass.PENDING,
    "The inventory's group `etcd` has {subjects}, which the description does not make {subjects:an etcd member|etcd"
    " members}, so no flows are planned there.",
    _ADD_ETCD,
)
ETCD_MEMBER_CUT_OFF = Check(
    "node.etcd",
    CheckClass.NOT_READY_AT_END,
    "The planned rules would cut off {subjects}, which the inventory's group `etcd` has and the description does "
    "not make {subjects:an etcd member|etcd members}.",
    _ADD_ETCD,
)

# An installer's variables

DISTRIBUTION_FORGOTTEN = Check(
    "input.inventory",
    CheckClass.PENDING,
    "The key `{subjects}` is not set, so OpenShift is planned, but the inventory looks like one for {distribution}.",
    "Set `distribution` to `{distribution}` or `openshift`.",
)
VARIABLE_NOT_EVALUATED = Check(
    "input.template",
    CheckClass.ERROR,
    "Ansible cannot evaluate the variable at {subjects} without facts or the installer's roles, and the plan "
    "depends on it.",
    "Write the value itself, or pass it with -e.",
)
VARIABLE_NOT_EVALUATED_OR_STATED = Check(
    "input.template",
    CheckClass.ERROR,
    VARIABLE_NOT_EVALUATED.message,
    "Write the value itself, or pass it with -e, or set `{key}`.",
)
NODE_ADDRESS_DIFFERS = Check(
    "node.address",
    CheckClass.ERROR,
    "The variable at {subjects} gives the node {in_inventory} in the cluster, but the plan has {in_plan}.",
    "Make the two agree.",
)
NO_CNI = Check(
    "input.inventory",
    CheckClass.ERROR,
    "The variable at {subjects} names no CNI, so the ports that the pod network needs are not known.",
    "Set `cni` in the description.",
)
BUNDLED_CNI_OFF = Check(
    "input.inventory",
    CheckClass.ERROR,
    "The variables of {subjects} turn the bundled CNI off, so the ports that the pod network needs are not known.",
    "Set `cni` in the description.",
)
NODE_PORTS_MOVED = Check(
    "input.inventory",
    CheckClass.ERROR,
    "The plan opens only the usual NodePorts, so a firewall would close the range at {subjects}.",
    "Add that range to `extra_flows`.",
)
ACCESS_IP = Check(
    "input.inventory",
    CheckClass.PENDING,
    "The other nodes will connect to the IP address at {subjects}, and the plan has no rule for it.",
    "Remove `access_ip`, or allow those IP addresses in `extra_flows`.",
)
LOAD_BALANCER_PORT = Check(
    "load_balancer.port",
    CheckClass.ERROR,
    "The load balancer's port at {subjects} differs from the API's, so the load balancer can be neither set up nor "
    "verified.",
    "Use the same port for both, or set `load_balancer: none`.",
)
LOAD_BALANCER_PORT_WARNING = Check(
    "load_balancer.port",
    CheckClass.PENDING,
    LOAD_BALANCER_PORT.message,
    "Use the same port for both, or check the load balancer by hand.",
)
INTERFACE_ADDRESS_UNKNOWN = Check(
    "node.address",
    CheckClass.PENDING,
    "The node will use the IP address of the interface at {subjects}, but the plan has the one that Ansible "
    "connects to.",
    "Set `day0_ip` to the IP address of that interface.",
)
JOINS_BY_NAME = Check(
    "input.inventory",
    CheckClass.PENDING,
    "The nodes join the cluster by the name at {subjects}, and its IP address is not known.",
    "Set `endpoints.api` to that IP address, and list the name in `extra_records` to have it checked.",
)
