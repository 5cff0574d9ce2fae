"""Says how the warnings that do not stop a run from writing count at its end."""

from __future__ import annotations

from ...module_utils._core.findings import Finding

# The install would fail. These are warnings while a run works, so that it does what it can, and errors at its end.
BREAKS_THE_INSTALL = ("platform.nic", "platform.mac", "platform.address", "mtu.inspection", "node.etcd")
LEAVES_A_PATH_OPEN = ("security_groups.bypass",)  # likewise: refusing would leave the other paths open too
FIXED_BY_PROVISION = ("sysctls.forwarding_manifest",)
# Work that waits by design: for a VM to be made, for a node to be switched on, or for a later step of a guide.
WAITS_BY_DESIGN = ("platform.vm", "vip.floating", "security_groups.host", "sysctls.host")
# An input that affects the install was not understood.
NOT_UNDERSTOOD = ("input.inventory", "load_balancer.port", "node.address")


def as_verified(finding: Finding) -> Finding:
    """Return a finding as it counts in a verdict."""
    if finding.status == "warn" and finding.code in (*BREAKS_THE_INSTALL, *LEAVES_A_PATH_OPEN, *FIXED_BY_PROVISION):
        return finding.as_error()
    return finding


def at_the_end(finding: Finding, command: str) -> Finding:
    """Return a finding as it counts in the report of this command."""
    if command == "teardown" or (finding.code in FIXED_BY_PROVISION and command in ("plan", "provision")):
        return finding
    return as_verified(finding)


def leaves_unproven(finding: Finding) -> bool:
    """Return True if the finding keeps the verdict at `unproven`."""
    return finding.status == "warn" and finding.code in (*WAITS_BY_DESIGN, *NOT_UNDERSTOOD)
