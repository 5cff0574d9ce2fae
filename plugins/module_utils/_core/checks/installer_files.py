"""Checks on the files of other tools that a description imports: install-config, agent-config and the like.

Most subjects are places, with a file, a line and a key. No message quotes a proxy's URL, which may hold a password.
"""

from __future__ import annotations

from dataclasses import replace

from ..findings import Check, CheckClass

# Any imported file

CONSUMED = Check(
    "platform.consumed_file",
    CheckClass.ERROR,
    "The installer deletes {subjects} from its folder, so later runs could not read it.",
    "Point `{key}` at a copy of the file.",
)
OLD_NAME = Check(
    "input.old_name",
    CheckClass.ADVICE,
    "The key `{old}` at {subjects} is an old name.",
    "Write `{new}`.",
)
OLD_NAME_IGNORED = Check(
    "input.old_name",
    CheckClass.ADVICE,
    "The key `{old}` at {subjects} is an old name, and is ignored because `{used}` is set too.",
    "Write only `{new}`.",
)
STATIC_HOST_WITHOUT_DNS = Check(
    "dns.static_resolver",
    CheckClass.ERROR,
    "The host at {subjects} has a static IP address and no DNS server, so it resolves no names.",
    "Add `{key}`.",
)
UNEQUAL_MTUS = Check(
    "mtu.unequal",
    CheckClass.ADVICE,
    "The hosts in {subjects} have different MTUs.",
    "Give all hosts the same MTU.",
)

# install-config

METHOD_INFERRED = Check(
    "input.install_method",
    CheckClass.PASSED,
    "The value `{method}` for `{subjects}` was inferred from the install-config. Set the key if that is wrong.",
)
MISSPELT_KEY = Check(
    "input.unknown_key",
    CheckClass.ADVICE,
    "The key at {subjects} is unknown, and is ignored.",
    "Write `{suggestion}`, if that is what you meant.",
)
NOT_ONE_PLATFORM = Check(
    "input.missing",
    CheckClass.ERROR,
    "The install-config at {subjects} must name exactly one top-level `platform`.",
    "Name one, as in `platform: {{none: {{}}}}`.",
)
VIPS_NOT_A_LIST = Check(
    "input.value",
    CheckClass.ADVICE,
    "The installer wants `{key}` as a list, and the value at {subjects} is not one.",
    "Put `[ ]` around the value.",
)
OLD_VIP_DIFFERS = Check(
    "input.conflict",
    CheckClass.ERROR,
    "The list `{new}` at {subjects} lacks the IP address in `{old}`.",
    "Remove `{old}`.",
)
FLOATING_IPS_DIFFER = Check(
    "input.conflict",
    CheckClass.ERROR,
    "The keys `apiFloatingIP` and `lbFloatingIP` at {subjects} differ.",
    "Remove `lbFloatingIP`.",
)
STATIC_BOOTSTRAP_WITHOUT_DNS = Check(
    "dns.static_resolver",
    CheckClass.ERROR,
    "The bootstrap machine has a static IP address at {subjects} and no DNS server, so it sends its queries to the "
    "gateway.",
    "Add `bootstrapExternalStaticDNS`.",
)
VCENTER_NOT_LISTED = Check(
    "input.conflict",
    CheckClass.ERROR,
    "The `server` of the failure domain at {subjects} is not in `vcenters`.",
    "Name a vCenter that is listed there: {vcenters}.",
)
VCENTER_NOT_LISTED_WARNING = replace(VCENTER_NOT_LISTED, check_class=CheckClass.ADVICE)
DATACENTER_NOT_LISTED = Check(
    "platform.datacenter",
    CheckClass.ADVICE,
    "The datacenter of the failure domain at {subjects} is not in `vcenters[].datacenters`.",
    "List the datacenter there.",
)

# What the installer refuses in an install-config

PROXY_WITHOUT_URL = Check(
    "input.value",
    CheckClass.ERROR,
    "The installer refuses the `proxy` at {subjects}, which has no URL.",
    "Add `httpProxy` or `httpsProxy`, or remove `proxy`.",
)
PROXY_SCHEME = Check(
    "proxy.url",
    CheckClass.ERROR,
    "The installer refuses the scheme of the URL at {subjects}.",
    "Start the URL with {schemes:the scheme|one of the schemes} {schemes}.",
)
PROXY_LOGIN = Check(
    "proxy.url",
    CheckClass.ERROR,
    "The installer refuses a character in the login of the URL at {subjects}.",
    "Write each special character as `%` and its code.",
)
NO_PROXY_IS_A_LIST = Check(
    "proxy.no_proxy",
    CheckClass.ERROR,
    "The installer refuses a list for `noProxy` at {subjects}.",
    "Write one text, with commas.",
)
NO_PROXY_HAS_A_SPACE = Check(
    "proxy.no_proxy",
    CheckClass.ERROR,
    "The installer refuses a space in `noProxy` at {subjects}.",
    "Remove every space.",
)
NO_PROXY_ITEM_EMPTY = Check(
    "proxy.no_proxy",
    CheckClass.ERROR,
    "The installer refuses item {number} of `noProxy` at {subjects}, which is empty.",
    "Remove a comma.",
)
NO_PROXY_ITEM_WILDCARD = Check(
    "proxy.no_proxy",
    CheckClass.ERROR,
    "The installer refuses item {number} of `noProxy` at {subjects}, which has a wildcard.",
    "Write `.example.com` for `*.example.com`, and use `*` only by itself.",
)
NO_PROXY_ITEM_INVALID = Check(
    "proxy.no_proxy",
    CheckClass.ERROR,
    "The installer refuses item {number} of `noProxy` at {subjects}.",
    "Write an IP address, a range, or a domain in lower case, with no port or scheme.",
)
BOTH_MIRROR_KEYS = Check(
    "input.conflict",
    CheckClass.ERROR,
    "The installer refuses `imageContentSources` at {subjects} beside `imageDigestSources`.",
    "Move its items to `imageDigestSources`.",
)
INVALID_REPOSITORY = Check(
    "input.value",
    CheckClass.ERROR,
    "The installer refuses the name of the repository at {subjects}.",
    "Write a host and a path in lower case, with no scheme, tag, digest or final `/`.",
)
POLICY_WITHOUT_MIRROR = Check(
    "input.value",
    CheckClass.ERROR,
    "The installer refuses the `sourcePolicy` at {subjects}, which has no mirror.",
    "Add `mirrors`.",
)
INVALID_CHOICE = Check(
    "input.value",
    CheckClass.ERROR,
    "The installer refuses the value of `{key}` at {subjects}.",
    "Write exactly one of {choices:all}.",
)
MTU_OUTSIDE_AWS = Check(
    "input.value",
    CheckClass.ERROR,
    "The installer refuses `clusterNetworkMTU` at {subjects}, because the platform is not AWS.",
    "Remove the key. Set the MTU in the Network manifest, and in `cni_options.mtu`.",
)
OVN_CONFIG_WITHOUT_OVN = Check(
    "input.value",
    CheckClass.ERROR,
    "The installer refuses `ovnKubernetesConfig` at {subjects} with another `networkType`.",
    "Remove `ovnKubernetesConfig`.",
)
NO_HOST_PREFIX = Check(
    "network.host_prefix",
    CheckClass.ERROR,
    "The installer refuses the pod range at {subjects}, which has no `hostPrefix`.",
    "Add `hostPrefix`.",
)
PUBLISH_NOT_SUPPORTED = Check(
    "input.value",
    CheckClass.ERROR,
    "The installer refuses the value of `publish` at {subjects} on this platform.",
    "Remove `publish`.",
)

# agent-config, helpernode vars and metadata.json

ROLE_ONLY_IN_INSTALL_CONFIG = Check(
    "node.role",
    CheckClass.ADVICE,
    "The role of {subjects} is only in the install-config, whose hosts the installer ignores, so it may assign "
    "another.",
    "Give each host its `role` in the agent-config.",
)
HELPERNODE_KEYS_IGNORED = Check(
    "input.helpernode",
    CheckClass.UNPROVEN,
    "These keys of {subjects} are not about the network, and are ignored: {keys:all}.",
    "Set up what they describe with another tool, if you need it.",
)
METADATA_NOT_WRITTEN = Check(
    "platform.infra_id",
    CheckClass.ADVICE,
    "The file {subjects} does not exist, so nothing gets the installer's tag. What already has the tag keeps it.",
    "Run again after `openshift-install create ignition-configs`, or correct `infra_id`.",
)
METADATA_WITHOUT_ID = Check(
    "input.file",
    CheckClass.ERROR,
    "The file {subjects} has no `infraID`.",
    "Point `infra_id` at the installer's metadata.json.",
)
METADATA_OF_OTHER_CLUSTER = Check(
    "input.conflict",
    CheckClass.ERROR,
    "The file {subjects} belongs to the cluster {other}, whose `destroy cluster` would delete this cluster's objects.",
    "Point `infra_id` at this cluster's metadata.json.",
)

# The installer's folder

FOLDER_MISSING = Check(
    "platform.manifests",
    CheckClass.ERROR,
    "The installer's folder {subjects} does not exist.",
    "Run `openshift-install create manifests` first, or correct the path.",
)
MASTERS_SCHEDULABLE = Check(
    "load_balancer.routers",
    CheckClass.ERROR,
    "The manifest {subjects} lets routers run on the masters, where the plan sends no ingress traffic.",
    "Set `mastersSchedulable: false` in the manifest, or `schedulable_masters: true` in the description.",
)
MANIFEST_DIFFERS = Check(
    "network.manifests",
    CheckClass.ERROR,
    "The {key} in {subjects} is {in_manifest}, but the cluster's is {in_cluster}.",
    "Correct one of the two, or create the manifests again.",
)
_NEEDS_FORWARDING = "The CNI {subjects} needs {sysctl}=1, or pods have no egress and the install stalls."
FORWARDING_NOT_DELIVERED = Check(
    "sysctls.forwarding",
    CheckClass.ADVICE,
    _NEEDS_FORWARDING,
    "Copy the output's manifests/ to the installer's openshift/ folder, or set `manifests`.",
)
FORWARDING_NOT_MANAGED = Check(
    "sysctls.forwarding",
    CheckClass.ADVICE,
    _NEEDS_FORWARDING,
    "Set `sysctls.provider: {provider}`.",
)
FORWARDING_MANIFEST_MISSING = Check(
    "sysctls.forwarding_manifest",
    CheckClass.ERROR,
    "No MachineConfig in {subjects} sets {sysctl}=1 for {pools:the pool|the pools} {pools}. The CNI {cni} needs it,"
    " or pods have no egress and the install stalls.",
    "Set `sysctls.provider: {provider}`, or add a MachineConfig of your own.",
)
FORWARDING_MANIFEST_PENDING = Check(
    "sysctls.forwarding_manifest",
    CheckClass.NOT_PROVISIONED,
    FORWARDING_MANIFEST_MISSING.message,
    "Run `provision`, which adds one.",
)
_OLD_ANTREA = "That holds before release 1.15 of Antrea, and no AntreaInstall in `manifests` names a later image."
FOR_OLD_ANTREA = {
    check.id: replace(check, message=f"{check.message} {_OLD_ANTREA}")
    for check in (
        FORWARDING_NOT_DELIVERED,
        FORWARDING_NOT_MANAGED,
        FORWARDING_MANIFEST_MISSING,
        FORWARDING_MANIFEST_PENDING,
    )
}
