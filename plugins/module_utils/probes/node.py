"""Measurements on a running node: its own settings, short-lived listeners, and calls to its peers' listeners."""

from __future__ import annotations

import os
import select
import socket
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from .. import files, sockets, system, wire
from ..addresses import family
from ..concurrency import concurrently
from ..results import Dialled, RunningNode
from .questions import Call, Dial, Listen

LIFETIME = 180  # seconds, should the run die before it stops them
LARGEST_MTU = 9216
DO_NOT_FRAGMENT = {4: (socket.IPPROTO_IP, 10), 6: (socket.IPPROTO_IPV6, 23)}  # IP_MTU_DISCOVER, IPV6_MTU_DISCOVER
HEADERS = {4: 28, 6: 48}


def _control_name(token: str) -> str:
    return f"\0day0-{token}"  # an abstract socket, which leaves no file


def describe_and_listen(asked: Listen) -> RunningNode:
    interfaces = sorted(set(system.addresses_on(asked["addresses"]).values()))
    names = [*asked["sysctls"], *(f"net.ipv4.conf.{name.replace('.', '/')}.forwarding" for name in interfaces)]
    live = {name: files.read("/proc/sys/" + name.translate(str.maketrans("./", "/."))) for name in names}
    return RunningNode(
        time=time.time(),
        mtu=min((int(Path(f"/sys/class/net/{name}/mtu").read_text()) for name in interfaces), default=None),
        sysctls={name: " ".join(value.split()) for name, value in live.items() if value is not None},
        own_addresses=sockets.addresses_of(socket.gethostname()),
        offloads_tunnels=bool(interfaces) and _offloads_tunnels(interfaces[0]),
        taken=_listen(asked["addresses"], asked["services"], asked["token"]),
    )


def _offloads_tunnels(interface: str) -> bool:
    is_on = "tx-udp_tnl-segmentation: on" in system.attempt("ethtool", "-k", interface).output
    return is_on and "driver: vmxnet3" in system.attempt("ethtool", "-i", interface).output


def _listen(addresses: Sequence[str], services: Sequence[tuple[str, int]], token: str) -> list[str]:
    """Returns `protocol/port` for those that it could not take: something there is used as it is."""
    control, servers, taken = socket.socket(socket.AF_UNIX, socket.SOCK_STREAM), [], []
    control.bind(_control_name(token))
    control.listen()
    for address, (protocol, port) in ((address, service) for address in addresses for service in services):
        kind = socket.SOCK_STREAM if protocol == "tcp" else socket.SOCK_DGRAM
        server = socket.socket(socket.AF_INET6 if family(address) == 6 else socket.AF_INET, kind)
        try:
            if protocol == "tcp":
                server.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
            server.bind((address, port))
            if protocol == "tcp":
                server.listen(64)
            servers.append(server)
        except OSError:
            taken.append(f"{protocol}/{port}")
    if os.fork() == 0:
        try:
            _serve(control, servers)
        finally:
            os._exit(0)
    return taken


def _serve(control: socket.socket, servers: list[socket.socket]) -> None:
    os.setsid()
    for descriptor in range(3):
        os.dup2(os.open(os.devnull, os.O_RDWR), descriptor)
    deadline = time.monotonic() + LIFETIME
    while (
        ready := select.select([control, *servers], [], [], max(0, deadline - time.monotonic()))[0]
    ) and control not in ready:
        for server in ready:
            with suppress(OSError):
                if server.type == socket.SOCK_STREAM:
                    server.accept()[0].close()
                else:
                    server.sendto(b"day0", server.recvfrom(65535)[1])


def stop(token: str) -> None:
    with suppress(OSError), socket.socket(socket.AF_UNIX, socket.SOCK_STREAM) as control:
        control.settimeout(wire.TIMEOUT)
        control.connect(_control_name(token))
        control.recv(1)  # returns when the listener's process has gone


def dial(asked: Dial) -> Dialled:
    calls, mtu = asked["calls"], asked["mtu"]
    states = list(concurrently(lambda index: _call(calls[index]), range(len(calls))).values())
    echoes = {
        call["address"]: call["port"]
        for call, state in zip(calls, states)
        if (call["protocol"], state) == ("udp", wire.OPEN)
    }
    return {
        "states": states,
        "path_mtu": concurrently(lambda address: _path_mtu(address, echoes[address], mtu), echoes),
    }


def _call(call: Call) -> str:
    if call["protocol"] == "tcp":
        return wire.connect(call["address"], call["port"])
    try:
        wire.exchange(call["address"], call["port"], b"day0")
    except OSError as error:
        return wire.state_after(error)
    return wire.OPEN


def _path_mtu(address: str, port: int, mtu: int) -> int:
    """Only replies count: where packets vanish in silence, the kernel's own figure is wrong."""

    def passes(size: int, seconds: float = 0.15) -> bool:
        with sockets.datagram_socket(address, port) as channel:
            channel.setsockopt(*DO_NOT_FRAGMENT[family(address)], 2)
            channel.settimeout(seconds)
            for __ in range(2):
                with suppress(OSError):
                    channel.send(bytes(size - HEADERS[family(address)]))
                    return bool(channel.recv(16))
            return False

    low, high = 576, min(mtu, LARGEST_MTU)
    if passes(high, seconds=0.5):  # this one decides the verdict, and every node is dialling at once
        return high
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (middle, high) if passes(middle) else (low, middle)
    return low
