"""Finds out from the hosts' task logs whether a guest has ever run. Its configuration does not say."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from functools import cached_property

from ..._core.checks import proxmox
from ..._core.findings import FindingError
from ..._core.rest import Json
from . import hosts, lines
from .client import ProxmoxClient, has_succeeded
from .vm import ProxmoxVm

MOST_TASKS = 10000  # more than a host keeps
# Task types, without the prefix `qm` or `vz`. A guest that was restored from a backup has run somewhere.
SIGNS_OF_RUNNING = ("start", "shutdown", "reboot", "restore")
SIGNS_OF_NEW_DISKS = ("create", "destroy")  # ids are reused, so earlier tasks are about another guest


class ProxmoxTaskIndex:
    """What the tasks of all hosts say, worked out in one pass so that each guest costs one look-up."""

    def __init__(self, tasks: Iterable[Mapping[str, Json]]) -> None:
        self.has_run_by_id: dict[str, bool] = {}  # as the newest task that decides it says
        self.oldest_time_by_host: dict[str, int] = {}
        self.has_clone = False
        for task in sorted(tasks, key=lambda task: task["starttime"], reverse=True):
            if _has_failed(task):
                continue
            self.oldest_time_by_host[task["node"]] = task["starttime"]
            self.has_clone |= task["type"] == "qmclone"
            prefix, action = task["type"][:2], task["type"][2:]
            if prefix in ("qm", "vz") and action in (*SIGNS_OF_RUNNING, *SIGNS_OF_NEW_DISKS):
                self.has_run_by_id.setdefault(task["id"], action in SIGNS_OF_RUNNING)


class ProxmoxHistory:
    """Reads the task logs only if a stopped guest is asked about."""

    def __init__(self, api: ProxmoxClient) -> None:
        self.api = api

    def has_run(self, vm: ProxmoxVm) -> bool:
        """Return True if the guest is running, has been started, or is too old for the logs to tell."""
        if vm.is_running:
            return True
        if str(vm.id) in self._index.has_run_by_id:
            return self._index.has_run_by_id[str(vm.id)]
        return self._is_older_than_the_log(vm)

    def _is_older_than_the_log(self, vm: ProxmoxVm) -> bool:
        """Compare the VM's creation time with its host's oldest task, since the log is rotated.

        A clone has its template's creation time, and its task has the template's id. So a VM may be new for as long as
        any clone is in the log.
        """
        created = lines.parse(vm.config.get("meta", "")).get("ctime")
        oldest = self._index.oldest_time_by_host.get(vm.host)
        if not created or oldest is None or self._index.has_clone:
            return False
        return int(created) < oldest

    @cached_property
    def _index(self) -> ProxmoxTaskIndex:
        """Read the log of every host, because guests migrate."""
        self.api.prefetch([hosts.HOSTS])
        online = hosts.online(self.api)
        # Without this privilege Proxmox leaves out other users' tasks, and gives no error.
        hidden = [host for host in online if not self.api.has_privilege("Sys.Audit", f"/nodes/{host}")]
        if hidden:
            raise FindingError(proxmox.TASK_LOG_HIDDEN.about(hidden))
        paths = [f"/nodes/{host}/tasks?source=all&limit={MOST_TASKS}" for host in online]
        self.api.prefetch(paths)
        return ProxmoxTaskIndex(task for path in paths for task in self.api.get(path))


def _has_failed(task: Mapping[str, Json]) -> bool:
    status = task.get("status") or "RUNNING"
    return not has_succeeded(status) and not status.startswith("RUNNING")
