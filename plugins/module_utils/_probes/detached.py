"""Keeps something running on a host between two visits, and never for long."""

from __future__ import annotations

import json
import os
import resource
import select
import signal
import socket
from collections.abc import Callable
from contextlib import AbstractContextManager, suppress
from pathlib import Path

from .._core.results import Facts, Result, result_of, unchanged
from .._core.unexpected import unexpected

LIFETIME = 180  # seconds, should the run die before it ends this
Work = Callable[[], AbstractContextManager[Facts]]


def _control_name(token: str) -> str:
    return f"\0day0-{token}"  # an abstract socket, which leaves no file


def start(token: str, work: Work) -> Result:
    """Enters `work` in a process of its own, and returns what it yields. `end` leaves it."""
    ours, theirs = socket.socketpair()
    if (child := os.fork()) == 0:
        try:
            os.setsid()
            if os.fork() == 0:
                _let_go_of_all_but(theirs.fileno())
                _live(token, work, theirs)
        finally:
            os._exit(0)
    theirs.close()
    os.waitpid(child, 0)
    with ours, ours.makefile() as stream:
        said = stream.readline()
    result: Result = json.loads(said) if said else unchanged(unexpected("a probe", ChildProcessError()))
    return result


def is_running(token: str) -> bool:
    listing = Path("/proc/net/unix")  # only Linux has it, and stand-ins
    return listing.exists() and _control_name(token).replace("\0", "@").encode() in listing.read_bytes().split()


def end(token: str) -> Facts | None:
    """What the work had yielded, as it stood afterwards. None if it was not there any more."""
    with suppress(OSError, ValueError), socket.socket(socket.AF_UNIX) as control:
        control.settimeout(LIFETIME)
        control.connect(_control_name(token))
        with control.makefile() as stream:
            facts: Facts = json.loads(stream.read())  # it ends when the process has gone
            return facts
    return None


def _let_go_of_all_but(kept: int) -> None:
    """The parent's pipes and locks. Their numbers stay taken, since objects here still refer to them."""
    nothing = os.open(os.devnull, os.O_RDWR)
    for descriptor in map(int, os.listdir("/proc/self/fd")):
        if descriptor not in (kept, nothing):
            os.dup2(nothing, descriptor)


def _unwind(*__: object) -> None:
    raise SystemExit


def _live(token: str, work: Work, parent: socket.socket) -> None:
    signal.signal(signal.SIGTERM, _unwind)
    signal.signal(signal.SIGPIPE, signal.SIG_IGN)
    most_files = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    try:
        control = socket.socket(socket.AF_UNIX)
        control.bind(_control_name(token))
        control.listen()
        with work() as facts:
            parent.sendall(json.dumps(result_of(facts)).encode() + b"\n")
            waiting = select.poll()
            waiting.register(control, select.POLLIN)
            is_asked = waiting.poll(LIFETIME * 1000)
    except Exception as error:
        parent.sendall(json.dumps(unchanged(unexpected("a probe", error))).encode() + b"\n")
        return
    if is_asked:
        caller = control.accept()[0]
        control.close()
        caller.sendall(json.dumps(facts).encode())
