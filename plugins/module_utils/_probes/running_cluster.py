"""The probe that finds out whether a cluster is up, before a run makes a change that would harm it."""

from __future__ import annotations

from typing import TypedDict

from .._core import sockets, wire
from .._core.concurrency import concurrently


class RunningClusterArguments(TypedDict):
    servers: list[tuple[str, int]]  # each an IP address or a name, and a port
    seconds: float


class RunningClusterMeasurements(TypedDict):
    answering: list[tuple[str, int]]  # the servers that complete a TLS handshake
    unresolved: list[str]  # the names that have no IP address


def measure(arguments: RunningClusterArguments) -> RunningClusterMeasurements:
    """Find out which of a cluster's servers answer."""
    servers = [(server[0], server[1]) for server in arguments["servers"]]  # JSON has made them lists
    unresolved = sorted({host for host, __ in servers if not sockets.addresses_of(host)})
    speaks_tls = concurrently(lambda server: wire.speaks_tls(*server, arguments["seconds"]), servers)
    return RunningClusterMeasurements(
        answering=[server for server in servers if speaks_tls[server]], unresolved=unresolved
    )
