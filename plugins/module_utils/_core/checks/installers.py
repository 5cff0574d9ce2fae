"""Checks on the delivery of manifests: to the installer's folder, or to the Assisted Installer."""

from __future__ import annotations

from ..findings import Check, CheckClass

# The installer's folder.

FOLDER_NOT_WRITABLE = Check(
    "sysctls.manifests",
    CheckClass.ERROR,
    "The installer's folder {subjects} is missing or not writable.",
    "Correct `manifests`.",
)
MANIFEST_NAME_HAS_FOLDER = Check(
    "sysctls.manifests",
    CheckClass.ERROR,
    "The manifest's name {subjects} holds a folder.",
    "Give the manifest a plain file name.",
)
BUILT_WITH_OTHER_MANIFESTS = Check(
    "sysctls.manifests",
    CheckClass.ERROR,
    "The installer has already built from the folder {subjects}, and it did not get the wanted {manifests}.",
    "Start again in a new folder, and run provision after `create manifests`. If the cluster is installed "
    "already, set `phase: running`.",
)
BUILT_WITHOUT_RECORD = Check(
    "sysctls.manifests",
    CheckClass.UNSAFE,
    "The installer has already built from the folder {subjects}, and nothing shows that it got {manifests}.",
    "Start again in a new folder, and run provision after `create manifests`. If the cluster is installed "
    "already, set `phase: running`. If you know that it got them, set day0_force=true once.",
)
PATH_READ_ONLY = Check(
    "sysctls.manifests",
    CheckClass.ERROR,
    "A manifest cannot be written, because {subjects} is read-only.",
    "Make {subjects} writable.",
)
DISK_FULL = Check(
    "sysctls.manifests",
    CheckClass.ERROR,
    "A manifest cannot be written, because the disk that holds {subjects} is full.",
    "Free some space on that disk.",
)

# The Assisted Installer.

CREDENTIALS_REFUSED = Check(
    "platform.credentials",
    CheckClass.ERROR,
    "The Assisted Installer at {subjects} refused the credentials.",
    "Correct day0_credentials.assisted. A service that the multicluster engine runs takes no user's token.",
)
SERVICE_ACCOUNT_INCOMPLETE = Check(
    "platform.credentials",
    CheckClass.ERROR,
    "The service account for the Assisted Installer at {subjects} needs both `client_id` and `client_secret`.",
    "Give both in day0_credentials.assisted.",
)
OTHER_CLUSTER = Check(
    "sysctls.assisted",
    CheckClass.ERROR,
    "The id {subjects} belongs to the cluster {cluster}.",
    "Correct `assisted.cluster_id`.",
)
TOO_LATE_TO_CHANGE = Check(
    "sysctls.assisted",
    CheckClass.ERROR,
    "The cluster {subjects} is `{status}`, and takes changes only before its install starts.",
    "Reset it in the Assisted Installer. If the cluster is installed already, set `phase: running`.",
)
TOO_LATE_TO_REMOVE = Check(
    "sysctls.assisted",
    CheckClass.ERROR,
    "The cluster {subjects} is `{status}`, and takes changes only before its install starts.",
    "Reset it in the Assisted Installer, or remove the `assisted` section.",
)
CNI_MANIFESTS_MISSING = Check(
    "network.cni_manifests",
    CheckClass.ADVICE,
    "No manifest of the cluster {subjects} is named after {network_type}, and ours satisfy the installer's check "
    "for them.",
    "Upload {network_type}'s own manifests before you start, or the nodes never become ready.",
)
