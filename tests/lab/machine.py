"""Something on a lab network that can run commands, and the probes that tests make from it."""

from __future__ import annotations

import subprocess
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any

from . import images
from .shell import run, shared_root, spawn, wait_for

PATH = "PATH=/usr/sbin:/usr/bin:/sbin:/bin"
LISTEN = """
import contextlib, select, socket, sys
both = {"family": socket.AF_INET6, "dualstack_ipv6": True}
servers = [socket.create_server(("::", int(port)), **both) for port in sys.argv[1:]]
while True:
    for server in select.select(servers, [], [])[0]:
        with contextlib.suppress(ConnectionError), server.accept()[0] as client:  # HAProxy's checks reset
            client.send(b"lab")
"""
CONNECT = """
import socket, sys
host, port, source = sys.argv[1:]
with socket.create_connection((host, int(port)), 1.5, (source, 0) if source else None) as server:
    assert server.recv(3) == b"lab"
"""
LEASE_HOOK = """#!/bin/sh
[ "$1" = bound ] || exit 0
[ -z "$APPLY" ] || ip address replace "$ip/$mask" dev "$interface"
env | sed 's/^/LEASE /'
"""


class Machine(ABC):
    """Anything in the lab that has its own view of the network."""

    name: str

    @abstractmethod
    def prefix(self) -> list[object]:
        """Return the words that make a command run on this machine."""

    def run(self, *command: object, **options: Any) -> subprocess.CompletedProcess[str]:
        return run(*self.prefix(), "env", "-i", PATH, *command, **options)

    def sh(self, script: str) -> str:
        return self.run("sh", "-ec", script).stdout

    def write(self, path: str, text: str) -> None:
        self.run("sh", "-c", 'mkdir -p "${0%/*}"; cat > "$0"', path, input=text)

    def detach(self, *command: object) -> None:
        """Start a daemon. nsenter must not stay its parent: it stops when its child does, which hangs a reboot."""
        spawn(f"{self.name}-daemons", *self.prefix(), "env", PATH, "setsid", "--fork", *command)

    def listen(self, *ports: int) -> None:
        self.detach("python3", "-c", LISTEN, *ports)
        wait_for(f"{self.name} to listen", lambda: self.reaches("::1", ports[-1]))

    def reaches(self, address: str, port: int, source: str = "") -> bool:
        """Return True if a lab listener at that address answers."""
        return self.run("python3", "-Sc", CONNECT, address, port, source, check=False).returncode == 0

    def lease(
        self, client_id: str = "", *, apply: bool = False, tries: int = 4, sending: Sequence[str] = ()
    ) -> dict[str, str]:
        """Run a real DHCP client and return what it was given: nothing if no server answered."""
        self.write("/usr/local/bin/lease-hook", LEASE_HOOK)
        self.run("chmod", "+x", "/usr/local/bin/lease-hook")
        options = ["-i", "eth0", "-fnqC", "-t", tries, "-T", "1", "-O", "mtu", "-O", "search", "-O", "tftp"]
        options += ["-x", f"0x3d:{client_id}"] if client_id else []
        options += sending
        client = ("env", "APPLY=" + ("1" if apply else ""), "busybox", "udhcpc", "-s", "/usr/local/bin/lease-hook")
        lines = self.run(*client, *options, check=False).stdout.splitlines()
        return dict(line.removeprefix("LEASE ").split("=", 1) for line in lines if line.startswith("LEASE "))

    def lease6(self) -> list[str]:
        self.sh("while ip -6 address show tentative | grep -q inet6; do sleep 0.1; done")
        ask = "dhclient -6 -d -1 -D LL -lf /dev/null -pf /tmp/dhclient.pid -cf /dev/null -sf /usr/bin/env eth0"
        return sorted(self.sh(f"timeout 5 {ask} 2>&1 | grep -m2 -e new_ip6_address -e new_dhcp6_name").split())

    def dig(self, server: str, *question: str) -> list[str]:
        answer = self.run("dig", f"@{server}", "+short", "+time=1", "+tries=2", *question, check=False)
        return sorted(line for line in answer.stdout.splitlines() if line and not line.startswith(";"))


class Controller(Machine):
    """The sandbox's own network namespace, with the host image's tools."""

    name = "controller"

    def prefix(self) -> list[object]:
        return ["chroot", shared_root(images.HOST.require(), "tools")]


class Bare(Controller):
    """A network namespace with one interface and no services: an outsider, a pod or a machine that is booting."""

    def __init__(self, name: str) -> None:
        self.name = name

    def prefix(self) -> list[object]:
        return ["nsenter", f"--net=/run/netns/{self.name}", *super().prefix()]

    def create(self, mac: str = "") -> str:
        """Return the name of the cable's other end, which lies in the sandbox's namespace."""
        cable = f"v-{self.name}"
        run("ip", "netns", "add", self.name)
        run("ip", "link", "add", cable, "type", "veth", "peer", "name", "eth0", "netns", self.name)
        run("ip", "link", "set", cable, "up")
        self.sh(f"ip link set lo up; ip link set eth0 {f'address {mac}' if mac else ''} up")
        return cable

    def add_address(self, address: str) -> None:
        self.run("ip", "address", "replace", address, "dev", "eth0", *(["nodad"] if ":" in address else []))

    def remove(self) -> None:
        for pid in run("ip", "netns", "pids", self.name).stdout.split():
            run("kill", "-KILL", pid, check=False)
        run("ip", "link", "delete", f"v-{self.name}", check=False)
        run("ip", "netns", "delete", self.name)
