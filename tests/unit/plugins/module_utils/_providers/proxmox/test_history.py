"""Whether a guest has run, by the hosts' task logs."""

from types import SimpleNamespace

import pytest
from ansible_collections.day0.network.plugins.module_utils._providers.proxmox.history import ProxmoxHistory

FIRST_TASK_TIME = 1_700_000_000
BEFORE_THE_LOG = FIRST_TASK_TIME - 1000


class CountedTask(dict):
    reads = 0

    def __getitem__(self, key):
        CountedTask.reads += 1
        return super().__getitem__(key)


def history_of(tasks):
    """Return the history of one host with these tasks, oldest first, each as its type, its guest and its status."""
    log = [
        CountedTask(type=kind, id=vmid, status=status, node="pve1", starttime=time)
        for time, (kind, vmid, status) in enumerate(tasks, FIRST_TASK_TIME)
    ]

    def get(path):
        return [{"node": "pve1", "status": "online"}] if path == "/nodes" else log

    return ProxmoxHistory(SimpleNamespace(get=get, prefetch=list, has_privilege=lambda name, path: True))


def stopped_vm(vmid, created=None):
    config = {"meta": f"creation-qemu=9.0.2,ctime={created}"} if created else {}
    return SimpleNamespace(id=vmid, host="pve1", is_running=False, config=config)


@pytest.mark.parametrize(
    ("tasks", "created", "has_run"),
    [
        pytest.param([("qmstart", "120", "start failed: out of memory")], None, False, id="failed start"),
        pytest.param(
            [("qmstart", "120", "OK"), ("qmdestroy", "120", "OK"), ("qmclone", "900", "OK")],
            None,
            False,
            id="an earlier guest with its id ran",
        ),
        pytest.param([("qmdestroy", "120", "OK"), ("qmstart", "120", "OK")], None, True, id="ran with a reused id"),
        pytest.param([("qmrestore", "120", "OK")], None, True, id="restored from a backup"),
        pytest.param([("vzdump", "", "OK")], BEFORE_THE_LOG, True, id="older than the log"),
        pytest.param([("vzdump", "", "OK")] * 3, FIRST_TASK_TIME + 1, False, id="newer than the log's start"),
        pytest.param([("qmclone", "900", "OK")], BEFORE_THE_LOG, False, id="may be a clone of an old template"),
    ],
)
def test_task_log_tells_whether_a_vm_has_run(tasks, created, has_run):
    assert history_of(tasks).has_run(stopped_vm(120, created)) is has_run


def test_log_is_scanned_once_however_many_guests_are_asked_about():
    history = history_of([("qmstart", str(vmid), "OK") for vmid in range(100, 200)])
    assert history.has_run(stopped_vm(100))
    reads = CountedTask.reads
    assert sum(history.has_run(stopped_vm(vmid, FIRST_TASK_TIME)) for vmid in range(100, 300)) == 100
    assert CountedTask.reads == reads
