"""Checks of a run itself: its variables and tags, how it reaches hosts, what it leaves undone, and its output."""

from __future__ import annotations

from ..findings import Check, CheckClass

# The variables and the command line.

TEMPLATE_FAILED = Check(
    "input.template",
    CheckClass.ERROR,
    "Ansible cannot evaluate a Jinja expression in {subjects}.",
    "Define what the expression uses, or write the value itself.",
)
TEMPLATE_UNDEFINED = Check(
    "input.template",
    CheckClass.ERROR,
    "Ansible cannot evaluate a Jinja expression in {subjects}: '{variable}' is undefined.",
    "Define what the expression uses, or write the value itself.",
)
CREDENTIALS_SHAPE = Check(
    "platform.credentials",
    CheckClass.ERROR,
    "The variable {subjects} must map each provider's name to a mapping of its keys and values.",
    "Write it as under Credentials in docs/running.md.",
)
NOT_A_BOOLEAN = Check(
    "input.value",
    CheckClass.ERROR,
    "The variable {subjects} is neither true nor false.",
    "Write `true` or `false`.",
)
STATE_IN_PLAYBOOK = Check(
    "input.value",
    CheckClass.ERROR,
    "The variable {subjects} is for the roles, and this playbook would create what `absent` asks to remove.",
    "Run day0.network.teardown instead.",
)
LIMIT_GIVEN = Check(
    "input.limit",
    CheckClass.ERROR,
    "This playbook acts on the hosts that the description names, so it would ignore {subjects}.",
    "Remove the limit. Use --tags to choose sections.",
)
UNKNOWN_TAG = Check(
    "input.tags",
    CheckClass.ERROR,
    "The playbook day0.network.{command} has no tag `{subjects}`, which {option} names.",
    "Use one of {tags:all}.",
)
STRICT_WITHOUT_VERIFY = Check(
    "platform.strict",
    CheckClass.ERROR,
    "The variable {subjects} asks for the verdict `ready`, and the tags leave out the verification.",
    "Select the tag `verify` too, or remove day0_strict.",
)
STRICT_IN_PREVIEW = Check(
    "platform.strict",
    CheckClass.ERROR,
    "The variable day0_strict asks for the verdict `ready`, and a preview of {subjects} verifies nothing.",
    "Leave out day0_strict with --check.",
)
STRICT_AND_UNPROVEN = Check(
    "platform.strict",
    CheckClass.ERROR,
    "The verdict is `unproven`, and this run of {subjects} passes only with `ready`.",
    "Deal with the warnings and the steps that were not checked, or set day0_strict=false to accept them.",
)

# Reaching a host.

MODULE_DID_NOT_RUN = Check(
    "{section}.host",
    CheckClass.ERROR,
    "The module did not run on {subjects}: {error}.",
    "Check that Ansible can log in there, become root and run Python 3.9 or later.",
)
TASK_DID_NOT_START = Check(
    "{section}.host",
    CheckClass.ERROR,
    "Ansible could not start the task for {subjects}.",
    "Read Ansible's error above, and check the host's variables.",
)
PLAY_REDIRECTS_HOST = Check(
    "{section}.host",
    CheckClass.ERROR,
    "The play's `{variable}` would do the work of {subjects} on another machine.",
    "Move `{variable}` from the play's variables to the inventory.",
)
PLAY_IS_LOCAL = Check(
    "{section}.host",
    CheckClass.ERROR,
    "The play's local connection would do the work of {subjects} on the controller.",
    "Give the host `ansible_connection` in the inventory: `ssh`, or `local` if it is the controller.",
)
PLAY_IS_LOCAL_BY_VARIABLE = Check(
    "{section}.host",
    CheckClass.ERROR,
    "The play's local connection would do the work of {subjects} on the controller.",
    "Take `ansible_connection` out of the play's variables and -e. If the play has the keyword `connection`, give the "
    "host `ansible_connection` in the inventory: `ssh`, or `local` if it is the controller.",
)
NODE_PENDING = Check(
    "{section}.host",
    CheckClass.PENDING,
    "The {section} settings of {subjects:all} are pending, because {subjects:it does|they do} not answer: {error}.",
    "Run provision again once {subjects:the node is|the nodes are} up.",
)
SETTINGS_STAY_ON_SILENT_NODE = Check(
    "{section}.host",
    CheckClass.ERROR,
    "Our {section} settings stay on {subjects:all}, because {subjects:it does|they do} not answer: {error}.",
    "Start each such node and run teardown again. If one is gone, take it out of `nodes`.",
)
SETTINGS_STAY_ON_REFUSING_NODE = Check(
    "{section}.host",
    CheckClass.ERROR,
    "Our {section} settings stay on {subjects:all}, because Ansible could not work there.",
    "Fix the other error about each such node, and run teardown again.",
)

# Hosts that the inventory or the description lacks.

HOST_NOT_IN_INVENTORY = Check(
    "{section}.host",
    CheckClass.ERROR,
    "The inventory has no host or group `{name}`, which `{subjects}` names.",
    "Pass an inventory that has it, with -i.",
)
NO_NODES_TO_SET_UP = Check(
    "{section}.host",
    CheckClass.PENDING,
    "The section {subjects} is done on the nodes, and none are listed, so they are left as they are.",
    "List the nodes under `nodes`.",
)
NO_NODES_TO_TEAR_DOWN = Check(
    "{section}.host",
    CheckClass.ERROR,
    "The section {subjects} is done on the nodes, and none are listed, so whatever is on them stays active.",
    "List the nodes under `nodes`, and pass an inventory that has them, with -i. If nothing is there, use "
    "--skip-tags {section}.",
)
NODES_NOT_IN_INVENTORY = Check(
    "{section}.host",
    CheckClass.ERROR,
    "The section {section} cannot be done on {subjects:all}, which {subjects:is|are} not in the inventory.",
    "Pass an inventory that has the nodes, with -i, or set each node's `host`.",
)
BOOTSTRAP_NOT_IN_INVENTORY = Check(
    "{section}.host",
    CheckClass.PENDING,
    "The section {section} was not done on the bootstrap node {subjects}, which is not in the inventory.",
    "Pass an inventory that has the node, with -i, or set its `host`.",
)
SETTINGS_STAY_OUTSIDE_INVENTORY = Check(
    "{section}.host",
    CheckClass.ERROR,
    "Our {section} settings stay active on {subjects:all}, which {subjects:is|are} not in the inventory.",
    "Pass an inventory that has the nodes, with -i. If they are gone, use --skip-tags {section}.",
)
SETTINGS_MAY_STAY = Check(
    "{section}.host",
    CheckClass.ERROR,
    "No node is in the inventory, so any {section} settings that were made over SSH stay active on {subjects:all}.",
    "Pass the nodes' inventory with -i. If only manifests were made, set `{section}.delivery` to say so.",
)
SETTINGS_PROBABLY_MANIFESTS = Check(
    "{section}.host",
    CheckClass.PENDING,
    "Only the manifests of {section} were found. No node is in the inventory, so any settings that were made over SSH "
    "stay active on {subjects:all}.",
    "Pass the nodes' inventory with -i. If only manifests were made, set `{section}.delivery` to say so.",
)

# Work that is left to others, or to a later step.

SECTION_IS_EXTERNAL = Check(
    "{section}.external",
    CheckClass.ADVICE,
    "The section {subjects} is left to another team.",
    "Give that team requests/{section}.md, or choose a `{section}.provider`.",
)
PTR_RECORDS_ARE_EXTERNAL = Check(
    "dns.external",
    CheckClass.ADVICE,
    "The PTR records are left to another team, because `{subjects}` is false.",
    "Give requests/dns.md to whoever has the reverse zone.",
)
ADDRESSES_NOT_ASSIGNED = Check(
    "dns.address",
    CheckClass.ERROR,
    "The cloud has not assigned the IP addresses of {subjects} yet.",
    "Run the dhcp role first.",
)
MANIFESTS_TO_APPLY = Check(
    "{section}.apply",
    CheckClass.ADVICE,
    "The running cluster is not known to have the current version of {subjects}. Applying a MachineConfig reboots the "
    "nodes of its pool, one after another. Later runs do not repeat this warning.",
    "When the nodes may reboot, run:\n{commands}",
)

# The end of a run, and its output.

UNFINISHED = Check(
    "platform.unfinished",
    CheckClass.ERROR,
    "This run of {subjects} has not finished: it is still running, was stopped, or could not read its input.",
    "Read the output of the run, and run it again.",
)
TASK_FAILED = Check(
    "platform.ansible",
    CheckClass.ERROR,
    "An Ansible task failed before the end of {subjects}.",
    "Read its error above.",
)
PREVIEW_NOT_VERIFIED = Check(
    "platform.verify",
    CheckClass.UNPROVEN,
    "The part `{subjects}` did not run, because a preview is not verified.",
    "Run the same command without --check.",
)
PREVIEW_NOT_REHEARSED = Check(
    "node.stand_in",
    CheckClass.ADVICE,
    "With {subjects}, a rehearsal makes no simulated nodes, so it only verifies.",
    "Leave out --check.",
)
OUTPUT_NOT_WRITABLE = Check(
    "input.output",
    CheckClass.ERROR,
    "The output folder {subjects} cannot be written: {error}.",
    "Choose another day0_output.",
)
RECORD_DAMAGED = Check(
    "input.output",
    CheckClass.ERROR,
    "The file {subjects}, which records what earlier runs made, is damaged or cannot be read.",
    "Restore the file, or delete it. The next run then knows only what the hosts have stored.",
)
DESCRIPTION_IS_SOUND = Check(
    "input.description",
    CheckClass.PASSED,
    "The offline checks found no mistake in the description of {subjects}.",
)
CHANGES_MADE = Check(
    "{section}.reconciled",
    CheckClass.PASSED,
    "The section {section} was brought to the plan on {subjects}. {subjects:Changes|Changes on each}: {count}.",
)
NOTHING_DIFFERS = Check(
    "{section}.reconciled",
    CheckClass.PASSED,
    "Nothing of the section {section} differs from the plan on {subjects}.",
)
