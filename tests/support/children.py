"""Runs jobs in a child process, where a tripwire counts their writes."""

import ctypes
import encodings.idna  # noqa: F401 (a child inside a host cannot import anything)
import gc
import json
import os
import socket
import time
import traceback
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import dns.query
import dns.update
import proxmoxer.backends.https  # noqa: F401 (or each child would import it anew)
from ansible_collections.day0.network.plugins.module_utils._batch import shipped  # noqa: F401
from ansible_collections.day0.network.plugins.module_utils._core import concurrency
from ansible_collections.day0.network.plugins.module_utils._probes import table  # noqa: F401
from pyVmomi import SoapStubAdapter

from support.failing_proxy import is_a_write
from support.tripwire import Tripwire

NAMESPACES = ("cgroup", "ipc", "uts", "net", "pid", "mnt")


class Pace(NamedTuple):
    """How the controller's jobs are sped up."""

    hurried: bool = False  # shortens a provider's pauses
    longest_wait: float | None = None  # shortens the time-outs that it sets
    most_threads: int | None = 2  # each opens a TLS connection of its own, and those are most of a test's cost


def call(work, kill_at, host, pace):
    """Call `work` in a child. Return the count of `writes`, and the `result`, which is None if it was killed."""
    reader, writer = os.pipe()
    child = os.fork()
    if child == 0:
        try:
            gc.disable()  # a collection would copy all of the parent's pages
            if host:
                _enter(host)
            wire = Tripwire(kill_at, writer)
            if not host:
                _instrument(wire, *pace)
            wire.finish(work())
        except BaseException:
            os.write(writer, json.dumps({"crash": traceback.format_exc()}).encode() + b"\n")
        finally:
            os._exit(1)
    os.close(writer)
    with open(reader) as pipe:
        returned = json.loads(pipe.readline())
    os.waitpid(child, 0)
    assert "crash" not in returned, returned["crash"]
    return returned


def _enter(host):
    """Enter a host as nsenter does. Only a further child is in the host's process namespace, and that one returns."""
    pid, setns = host.pid, ctypes.CDLL(None).setns
    for namespace in [os.open(f"/proc/{pid}/ns/{name}", os.O_RDONLY) for name in NAMESPACES]:
        assert setns(namespace, 0) == 0
        os.close(namespace)
    os.environ.clear()
    inner = os.fork()
    if inner:
        os.waitpid(inner, 0)
        os._exit(0)


def _instrument(wire, hurried, longest_wait, most_threads):
    """Count the writes that the audit hook cannot see, and apply the pace."""
    send, invoke = dns.query.tcp, SoapStubAdapter.InvokeMethod
    sleep, set_timeout, set_default = time.sleep, socket.socket.settimeout, socket.setdefaulttimeout

    def shortened(seconds):
        return min(seconds, longest_wait) if seconds and longest_wait else seconds

    def counted_update(message, where, timeout, **options):
        if isinstance(message, dns.update.UpdateMessage) and is_a_write(message):
            wire.trip()
        return send(message, where, shortened(timeout), **options)

    def counted_method(stub, subject, method, *more):
        if method.wsdlName.startswith("Reconfig"):
            wire.trip()
        return invoke(stub, subject, method, *more)

    dns.query.tcp, SoapStubAdapter.InvokeMethod = counted_update, counted_method
    socket.socket.settimeout = lambda connection, seconds: set_timeout(connection, shortened(seconds))
    socket.setdefaulttimeout = lambda seconds: set_default(shortened(seconds))
    concurrency.ThreadPoolExecutor = lambda count: ThreadPoolExecutor(min(count, most_threads or count))
    time.sleep = lambda seconds: sleep(min(seconds, 0.1) if hurried else seconds)
