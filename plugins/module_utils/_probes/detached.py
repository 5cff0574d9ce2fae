"""Keeps a probe running on a host between two Ansible tasks, and never for long."""

from __future__ import annotations

import json
import os
import resource
import select
import signal
import socket
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager, suppress
from pathlib import Path
from typing import Any, NamedTuple

from .._core.results import Result, probe_result, unchanged
from .._core.unexpected import unexpected

LIFETIME = 180  # seconds, in case the run dies before it stops the probe


class StartedProbe(NamedTuple):
    measurements: Mapping[str, object]  # `start` returns these
    final_measurements: Callable[[], Mapping[str, object]]  # `stop` returns these, once the probe has cleaned up


BackgroundProbe = Callable[[Any], AbstractContextManager[StartedProbe]]


def start(probe: BackgroundProbe, arguments: Mapping[str, Any]) -> Result:
    """Enter the probe in a process of its own, and return its measurements. The argument `token` names it."""
    parent_end, child_end = socket.socketpair()
    child = os.fork()
    if child == 0:
        try:
            os.setsid()
            if os.fork() == 0:
                _release_inherited_files(child_end.fileno())
                _run_until_stopped(probe, arguments, child_end)
        finally:
            os._exit(0)
    child_end.close()
    os.waitpid(child, 0)
    with parent_end, parent_end.makefile() as stream:
        line = stream.readline()
    if not line:
        raise ChildProcessError
    result: Result = json.loads(line)
    return result


def is_running(token: str) -> bool:
    listing = Path("/proc/net/unix")  # only Linux has it, and only Linux has background probes
    return listing.exists() and _control_name(token).replace("\0", "@").encode() in listing.read_bytes().split()


def stop(token: str) -> Any:
    """Stop a background probe, and return its final measurements. Return None if it had already ended."""
    with suppress(OSError, ValueError), socket.socket(socket.AF_UNIX) as control:
        control.settimeout(LIFETIME)
        control.connect(_control_name(token))
        with control.makefile() as stream:
            return json.loads(stream.read())  # the stream ends when the process has gone
    return None


def _control_name(token: str) -> str:
    return f"\0day0-{token}"  # an abstract socket, which leaves no file


def _release_inherited_files(kept: int) -> None:
    """Let go of the parent's pipes and locks. Their numbers stay taken, because objects here still refer to them."""
    null = os.open(os.devnull, os.O_RDWR)
    for number in map(int, os.listdir("/proc/self/fd")):
        if number not in (kept, null):
            os.dup2(null, number)


def _exit_with_cleanup(*__: object) -> None:
    raise SystemExit


def _run_until_stopped(probe: BackgroundProbe, arguments: Mapping[str, Any], parent: socket.socket) -> None:
    signal.signal(signal.SIGTERM, _exit_with_cleanup)
    signal.signal(signal.SIGPIPE, signal.SIG_IGN)
    most_files = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    try:
        control = socket.socket(socket.AF_UNIX)
        control.bind(_control_name(arguments["token"]))
        control.listen()
        with probe(arguments) as started:
            parent.sendall(json.dumps(probe_result(started.measurements)).encode() + b"\n")
            waiting = select.poll()
            waiting.register(control, select.POLLIN)
            is_asked_to_stop = waiting.poll(LIFETIME * 1000)
    except Exception as error:
        parent.sendall(json.dumps(unchanged(unexpected("a probe", error))).encode() + b"\n")
        return
    if is_asked_to_stop:
        client = control.accept()[0]
        control.close()
        client.sendall(json.dumps(started.final_measurements()).encode())
