"""Runs a command in new network, mount, process and cgroup namespaces.

The Ansible controller runs in here too, so nothing in a test can reach the machine's own network. When the command
ends, the kernel removes all that it started.
"""

from __future__ import annotations

import os
import shutil
import sys
import uuid
from pathlib import Path

from .shell import STATE, LabError, run, wait_for

CGROUP = "DAY0_LAB_CGROUP"
RESOLV_CONF = STATE / "resolv.conf"  # the controller's
WORLDS_CA, WORLDS_KEY = STATE / "ca.pem", STATE / "ca.key"  # stands for the public CAs
UNSHARE = ("unshare", "--net", "--mount", "--pid", "--cgroup", "--fork", "--kill-child", "--mount-proc")
TOOLS = ("unshare", "nsenter", "ip", "ssh", "openssl", "mmdebstrap", "systemd-nspawn")


def why_unavailable() -> str | None:
    """Return the reason why the lab cannot run on this machine, or None if it can."""
    if sys.platform != "linux" or os.geteuid() != 0:
        return "it needs root on Linux"
    missing = [tool for tool in TOOLS if not shutil.which(tool)]
    if missing:
        return f"it needs {', '.join(missing)}"
    trial = run(*UNSHARE, "mount", "-t", "cgroup2", "none", "/mnt", check=False)
    if trial.returncode:
        return f"this kernel or container refuses namespaces or cgroup v2 ({trial.stderr.strip()})"
    if "overlay" not in Path("/proc/filesystems").read_text() and not Path("/proc/modules").exists():
        return "this kernel has no overlay file system"
    return None


def inside() -> bool:
    return CGROUP in os.environ and STATE.exists()


def require() -> None:
    if not inside():
        raise LabError("this must run inside the lab's sandbox: put `tests/lab/run` before the command")


def enter(command: list[str]) -> None:
    reason = why_unavailable()
    if reason:
        raise LabError(f"the lab cannot run here: {reason}")
    os.execvp(UNSHARE[0], [*UNSHARE, sys.executable, "-m", "lab", "init", *command])


def init(command: list[str]) -> int:
    """Be process 1 of the sandbox: set it up, run the command and collect orphans."""
    if os.getpid() != 1:
        raise LabError("`init` runs only as the first process of a new sandbox")
    run("mount", "-t", "tmpfs", "-o", "mode=755", "tmpfs", "/run")
    run("mount", "-t", "sysfs", "sysfs", "/sys")
    run("mount", "-t", "cgroup2", "none", "/sys/fs/cgroup")
    run("ip", "link", "set", "lo", "up")
    (STATE / "log").mkdir(parents=True)
    run("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", STATE / "key")
    _own_resolver()
    new_key = ("-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes", "-days", "2")
    run("openssl", "req", "-x509", *new_key, "-subj", "/CN=The lab's world", "-out", WORLDS_CA, "-keyout", WORLDS_KEY)
    cgroup = Path(f"/sys/fs/cgroup/day0-lab-{uuid.uuid4().hex[:8]}")
    cgroup.mkdir()
    try:
        child = os.posix_spawnp(command[0], command, environment(cgroup))
        while True:
            pid, status = os.wait()
            if pid == child:
                return os.waitstatus_to_exitcode(status)
    finally:
        remove_cgroup(cgroup)


def _own_resolver() -> None:
    """Replace resolv.conf, in the sandbox's mount namespace only. It names no server until a test writes one."""
    RESOLV_CONF.touch()
    target = Path("/etc/resolv.conf").resolve()
    if target.is_relative_to("/run"):  # the sandbox's own, empty one
        target.parent.mkdir(parents=True, exist_ok=True)
        target.touch()
    run("mount", "--bind", RESOLV_CONF, target)


def environment(cgroup: Path) -> dict[str, str]:
    """Return the caller's environment without anything that points at a real cloud, proxy or CA."""
    outside = ("OS_", "VMWARE_", "PROXMOX_", "HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "SSH_", "REQUESTS_", "CURL_")
    kept = {name: value for name, value in os.environ.items() if not name.upper().startswith(outside)}
    return {
        **kept,
        CGROUP: str(cgroup),
        "SSL_CERT_FILE": str(WORLDS_CA),
        "OPENSSL_CONF": os.devnull,  # as on the hosts; a machine that prefers P-384 pays five times for a handshake
        "OS_CLIENT_CONFIG_FILE": str(STATE / "clouds.yaml"),
        "ANSIBLE_SSH_CONTROL_PATH_DIR": str(STATE / "ssh"),
    }


def cgroup_for(name: str) -> Path:
    cgroup = Path(os.environ[CGROUP]) / name
    cgroup.mkdir(exist_ok=True)
    return cgroup


def remove_cgroup(cgroup: Path) -> None:
    """End every process that the lab put in this cgroup."""
    (cgroup / "cgroup.kill").write_text("1")
    wait_for(f"{cgroup.name} to stop", lambda: "populated 0" in (cgroup / "cgroup.events").read_text())
    for folder, _, _ in os.walk(cgroup, topdown=False):
        os.rmdir(folder)
