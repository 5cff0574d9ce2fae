"""Checks that any provider on a Linux host can report: access, packages, files, services and stored state."""

from __future__ import annotations

from ..findings import Check, CheckClass

# Access to the host.

NOT_ROOT = Check(
    "{section}.privileges",
    CheckClass.ERROR,
    "The work on {subjects} needs root.",
    "Connect as root, or as a user who may use sudo.",
)
BUSY = Check(
    "{section}.busy",
    CheckClass.ERROR,
    "Another run is still changing {subjects}.",
    "Let that run end, then run again.",
)
COMMAND_FAILED = Check(
    "platform.command",
    CheckClass.ERROR,
    "The command `{command}` failed on {subjects}: {error}.",
    "Remove the cause, then run again.",
)
SCRIPT_FAILED = Check(
    "platform.command",
    CheckClass.ERROR,
    "The work on {units} failed on {subjects}: {error}.",
    "Remove the cause, then run again.",
)
UNSAFE_CHARACTERS = Check(
    "input.value",
    CheckClass.ERROR,
    "The option `{subjects}` holds characters that a configuration file cannot take.",
    "Remove those characters.",
)

# Packages.

NO_PACKAGE_MANAGER = Check(
    "{section}.package",
    CheckClass.ERROR,
    "The host {subjects} lacks {packages}, and has neither apt-get nor dnf.",
    "Install {packages} first.",
)
UNFINISHED_INSTALLATION = Check(
    "{section}.package",
    CheckClass.ERROR,
    "The host {subjects} lacks {packages}, and someone else's installation is unfinished.",
    "Let that installation end, or finish it with `dpkg --configure -a`.",
)
PACKAGE_NOT_FOUND = Check(
    "{section}.package",
    CheckClass.ERROR,
    "The host {subjects} lacks {package}, and dnf does not find it ({error}).",
    "Enable the repository that has {package}.",
)

# Files.

FILE_ERROR = Check(
    "{section}.write",
    CheckClass.ERROR,
    "The file {path} on {subjects} cannot be read or written: {error}.",
    "Correct that, then run again.",
)
SYSTEM_ERROR = Check(
    "{section}.write",
    CheckClass.ERROR,
    "A read or a write failed on {subjects}: {error}.",
    "Correct that, then run again.",
)
READ_ONLY = Check(
    "{section}.write",
    CheckClass.ERROR,
    "On {subjects}, {path} is read-only.",
    "Make it writable, then run again.",
)
DISK_FULL = Check(
    "{section}.write",
    CheckClass.ERROR,
    "On {subjects}, the disk that holds {path} is full.",
    "Free some space, then run again.",
)
FILES_REJECTED = Check(
    "{section}.rejected",
    CheckClass.ERROR,
    "On {subjects}, {program} rejects the new configuration, so no file was changed: {error}.",
    "Correct that file, or the description.",
)
ROLLED_BACK = Check(
    "{section}.rolled_back",
    CheckClass.ERROR,
    "The change to {tool} on {subjects} failed, and the old files are back.",
    "Correct the error that is reported with this one, then run again.",
)
ROLLBACK_FAILED = Check(
    "{section}.rolled_back",
    CheckClass.ERROR,
    "The change to {tool} on {subjects} failed, and the old files are back, but it does not start with those either.",
    "Correct the error that is reported with this one, then run again.",
)

# Services and their ports.

NO_SYSTEMD = Check(
    "{section}.systemd",
    CheckClass.ERROR,
    "The host {subjects} does not run systemd.",
    "Use a host that runs systemd.",
)
STOPPED_WITH_UNMANAGED_CONFIGURATION = Check(
    "{section}.conflict",
    CheckClass.ERROR,
    "On {subjects}, {unit} is stopped and holds someone else's configuration, which starting it would activate.",
    "Start {unit} yourself, or remove that configuration.",
)
PORT_IN_USE = Check(
    "{section}.conflict",
    CheckClass.ERROR,
    "On {subjects}, {program} already holds {protocol}/{port} on {address}.",
    "Move or stop {program}, or use another host.",
)
PORT_IN_USE_EVERYWHERE = Check(
    "{section}.conflict",
    CheckClass.ERROR,
    "On {subjects}, {program} already holds {protocol}/{port} on every address.",
    "Move or stop {program}, or use another host.",
)
START_FAILED = Check(
    "{section}.start",
    CheckClass.ERROR,
    "On {subjects}, {units} did not come up with the new files: systemd could not start it (log: {log}).",
    "Read `{journal_command}` on that host.",
)
ENDED_AFTER_START = Check(
    "{section}.start",
    CheckClass.ERROR,
    "On {subjects}, {units} did not come up with the new files: it ended (log: {log}).",
    "Read `{journal_command}` on that host.",
)
NOT_LISTENING = Check(
    "{section}.start",
    CheckClass.ERROR,
    "On {subjects}, {units} did not come up with the new files: "
    "it runs, but has not opened {protocol}/{port} in {seconds} s (log: {log}).",
    "Read `{journal_command}` on that host.",
)
DENIED_BY_UFW = Check(
    "platform.firewall",
    CheckClass.ERROR,
    "In {subjects}, the rule `ufw {action} {rule}` closes what the cluster needs.",
    "Delete that rule, or put one above it that allows the cluster's networks.",
)

# Stored state.

OTHER_STATE_DAMAGED = Check(
    "{section}.record",
    CheckClass.ADVICE,
    "On {subjects}, the state of {clusters} for {tool} is damaged. What is served there stays.",
    "Run provision for {clusters}, which stores the state again.",
)
SHARED_FILES_BLOCKED = Check(
    "{section}.record",
    CheckClass.ERROR,
    "On {subjects}, {tool} serves {clusters}, whose state is lost or damaged. "
    "Rewriting the files that clusters share would end that service.",
    "Run provision for {clusters:all} with an unchanged description, which stores the state again, or run teardown "
    "for a cluster that is gone. Then repeat this run.",
)
ONLY_STATE_STORED = Check(
    "{section}.record",
    CheckClass.UNPROVEN,
    "On {subjects}, {tool} serves {clusters}, whose state is lost or damaged. "
    "So this run only stores its own state, and neither checks nor changes the files of {tool}.",
    "Run provision for {clusters:all}, which stores the state again. Then repeat this run.",
)
CHANGE_WITHOUT_STATE = Check(
    "{section}.record",
    CheckClass.UNSAFE,
    "On {subjects}, this cluster's state for {tool} is lost or damaged, "
    "so the run cannot tell what its changes to {paths} would take away.",
    "Compare the files with `--check --diff`, then set day0_force once.",
)
