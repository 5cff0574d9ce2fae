"""Finds out from the hosts' task logs whether a guest has ever run. Its configuration does not say."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cached_property

from ..._core.findings import FindingError, format_list
from ..._core.rest import Json
from . import hosts, lines
from .client import Proxmox
from .vm import Vm

MOST_TASKS = 10000  # more than a host keeps
# Task types, without the prefix `qm` or `vz`. A guest that was restored from a backup has run somewhere.
SIGNS_OF_RUNNING = ("start", "shutdown", "reboot", "restore")
NEW_DISKS = ("create", "destroy")  # ids are reused, so earlier tasks are about another guest
Task = Mapping[str, Json]


class History:
    def __init__(self, api: Proxmox) -> None:
        self.api = api

    def has_run(self, vm: Vm) -> bool:
        """Return True if the guest is running, has been started, or is too old for the logs to tell."""
        if vm.is_running:
            return True
        for task in self._tasks:
            if task["id"] != str(vm.id) or not task["type"].startswith(("qm", "vz")):
                continue
            if task["type"][2:] in SIGNS_OF_RUNNING:
                return True
            if task["type"][2:] in NEW_DISKS:
                return False
        return self._is_older_than_the_log(vm)

    def _is_older_than_the_log(self, vm: Vm) -> bool:
        """Compare the VM's creation time with its host's oldest task, since the log is rotated.

        A clone has its template's creation time, and its task has the template's id. So a VM may be new for as long as
        any clone is in the log.
        """
        created = lines.parse(vm.config.get("meta", "")).get("ctime")
        times = [task["starttime"] for task in self._tasks if task["node"] == vm.host]
        if not created or not times or any(task["type"] == "qmclone" for task in self._tasks):
            return False
        return bool(int(created) < min(times))

    @cached_property
    def _tasks(self) -> list[Task]:
        """Return the tasks that did not fail, newest first, from every host because guests migrate."""
        self.api.read_ahead([hosts.HOSTS])
        names = hosts.online(self.api)
        # Without this privilege Proxmox leaves out other users' tasks, and gives no error.
        if hidden := [name for name in names if not self.api.may("Sys.Audit", f"/nodes/{name}")]:
            message = (
                f"The credentials lack Sys.Audit on {format_list(hidden)}, whose task log shows which VMs have run"
            )
            raise FindingError(
                "platform.privileges", self.api.name, message, "Grant Sys.Audit on /nodes, to the token too"
            )
        paths = [f"/nodes/{name}/tasks?source=all&limit={MOST_TASKS}" for name in names]
        self.api.read_ahead(paths)
        tasks = [task for path in paths for task in self.api.get(path) if not _has_failed(task)]
        return sorted(tasks, key=lambda task: task["starttime"], reverse=True)


def _has_failed(task: Task) -> bool:
    return not (task.get("status") or "OK").startswith(("OK", "WARNINGS", "RUNNING"))
