"""Asks the host about itself, and runs its tools."""

from __future__ import annotations

import json
import os
import re
import shutil
import socket
import subprocess
import time
from collections.abc import Iterable, Sequence
from contextlib import suppress
from ipaddress import IPv4Interface, IPv6Interface, ip_interface, ip_network
from pathlib import Path
from typing import NamedTuple, Union

from .._core.findings import FindingError
from . import files

PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
ENVIRONMENT = {"PATH": PATH, "LC_ALL": "C", "DEBIAN_FRONTEND": "noninteractive"}
SIGNS_OF_TROUBLE = ("error|alert|fatal|cannot|denied|in use", "fail|exited")  # a sound daemon may log the latter too

Addresses = dict[Union[IPv4Interface, IPv6Interface], str]  # each with the name of its interface


class CommandFailed(FindingError):
    """One of the host's tools ended with an error."""


class Outcome(NamedTuple):
    ok: bool
    output: str
    errors: str

    @property
    def reason(self) -> str:
        return " ".join((self.errors or self.output).split())[-400:]


def attempt(*command: str, feed: str = "", seconds: int = 120) -> Outcome:
    environment = {**os.environ, **ENVIRONMENT}
    try:
        done = subprocess.run(
            command,
            input=feed,
            capture_output=True,
            text=True,
            errors="replace",
            env=environment,
            timeout=seconds,
            check=False,
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        return Outcome(False, "", str(error))
    return Outcome(done.returncode == 0, done.stdout, done.stderr)


def run(*command: str, seconds: int = 120) -> str:
    outcome = attempt(*command, seconds=seconds)
    if not outcome.ok:
        message = f"`{' '.join(command)}` failed: {outcome.reason}"
        raise CommandFailed("platform.command", command[0], message, "remove the cause, then run again")
    return outcome.output


def run_whole(script: str, *arguments: str, seconds: int = 120) -> None:
    """Runs a shell script that goes on to its end if this process is killed, or loses its SSH session."""
    outcome = attempt("setsid", "--wait", "sh", "-c", f'trap "" PIPE; {script}', "sh", *arguments, seconds=seconds)
    if not outcome.ok:
        message = f"work on {' '.join(arguments)} failed: {outcome.reason}"
        raise CommandFailed("platform.command", arguments[0], message, "remove the cause, then run again")


def has(program: str) -> bool:
    return shutil.which(program, path=PATH) is not None


def is_debian() -> bool:
    return Path("/etc/debian_version").exists()


def is_install_interrupted() -> bool:
    """Whether dpkg has left a package half-way. dnf needs no help after that."""
    return is_debian() and (
        any(Path("/var/lib/dpkg/updates").glob("[0-9]*")) or bool(attempt("dpkg", "--audit").output)
    )


def why_not_offered(package: str) -> str | None:
    """Only dnf is asked: apt cannot tell without rewriting its lists, and Debian has all that we install."""
    if is_debian() or not has("dnf"):
        return None
    outcome = attempt("dnf", "--quiet", "list", package, seconds=600)
    return None if outcome.ok else outcome.reason


def install(packages: Sequence[str]) -> None:
    if not is_debian():
        run("dnf", "install", "-y", *packages, seconds=900)
        return
    options = ["-o", "DPkg::Lock::Timeout=120", "-o", "Dpkg::Options::=--force-confold", "--no-install-recommends"]
    if is_install_interrupted():
        attempt("dpkg", "--configure", "--pending", "--force-confold", seconds=900)
        options.append("--fix-broken")
    command = ("apt-get", "install", "-qy", "--no-remove", *options, *packages)
    if not attempt(*command, seconds=900).ok:
        attempt("apt-get", "update", "-q", seconds=600)
        run(*command, seconds=900)


def is_active(unit: str) -> bool:
    return attempt("systemctl", "is-active", unit).ok


def enablement(unit: str) -> str:
    return attempt("systemctl", "is-enabled", unit).output.strip()


def complaint_of(units: Iterable[str], since: float) -> str | None:
    """The line of these services' log that best tells what went wrong."""
    attempt("journalctl", "--sync", seconds=10)  # its last words may still be on their way
    options = (*(f"--unit={unit}" for unit in units), f"--since=@{since:f}", "--lines=30", "--output=cat")
    log = attempt("journalctl", *options).output.splitlines()
    telling = (line for words in SIGNS_OF_TROUBLE for line in log if re.search(words, line, re.IGNORECASE))
    return next((line.strip()[:200] for line in telling), None)


def addresses_on(networks: Iterable[str] | None = None) -> Addresses:
    """The host's lasting addresses, or those within these networks."""
    found = addresses_in(run("ip", "-json", "address"))
    return found if networks is None else only_on(networks, found)


def addresses_in(listing: str) -> Addresses:
    """From the output of `ip -json address`."""
    found: Addresses = {}
    for link in json.loads(listing):
        for entry in link.get("addr_info", ()):
            if not entry.get("temporary"):
                found[ip_interface(f"{entry['local']}/{entry['prefixlen']}")] = link["ifname"]
    return found


def only_on(networks: Iterable[str], addresses: Addresses) -> Addresses:
    ranges = [ip_network(cidr) for cidr in networks]
    return {own: interface for own, interface in addresses.items() if any(own.ip in cidr for cidr in ranges)}


class Socket(NamedTuple):
    address: str  # empty for all of them
    device: str
    program: str
    unit: str
    port: int


def sockets(protocol: str, port: int | None = None) -> list[Socket]:
    """Those that listen, on this port or on any."""
    found = []
    for line in run("ss", "-Hlnp", f"--{protocol}", f"sport = :{port}" if port else "").splitlines():
        place, __, number = line.split()[3].rpartition(":")
        address, __, device = place.partition("%")
        address = address.strip("[]")
        if address in ("*", "0.0.0.0", "::"):
            address = ""
        owner = re.search(r'"([^"]*)",pid=(\d+)', line)
        if owner:
            found.append(Socket(address, device, program=owner[1], unit=_unit_of(owner[2]), port=int(number)))
        else:
            found.append(Socket(address, device, program="a program", unit="", port=int(number)))
    return found


def _unit_of(pid: str) -> str:
    with suppress(OSError):
        if units := re.findall(r"/([^/\n]+)\.service", Path(f"/proc/{pid}/cgroup").read_text()):
            return str(units[-1])
    return ""


def controller_session() -> tuple[str, int] | None:
    """Where this SSH session comes from, and the port that it came to. sudo hides that, so look among the parents."""
    pid = os.getpid()
    while pid > 1:
        with suppress(OSError):
            environment = Path(f"/proc/{pid}/environ").read_bytes().decode(errors="replace")
            if match := re.search(r"(?:^|\0)SSH_CONNECTION=([\da-f.:]+)\S* \d+ \S+ (\d+)", environment):
                return match[1].removeprefix("::ffff:"), int(match[2])
        pid = _parent_of(pid)
    return None


def _parent_of(pid: int) -> int:
    after_the_name = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2]
    return int(after_the_name.split()[1])


def neighbours() -> list[str]:
    """The addresses on its own networks that this host has lately talked to."""
    return [entry["dst"] for entry in json.loads(run("ip", "-json", "neighbour")) if "lladdr" in entry]


def resolvers() -> list[str]:
    return re.findall(r"^nameserver\s+([\da-f.:]+)\s*$", files.read("/etc/resolv.conf") or "", re.MULTILINE)


def answers_as(address: str, mac: str) -> bool:
    """Whether the machine with this MAC is using this address right now."""
    attempt("ip", "neighbour", "flush", "to", address)
    family = socket.AF_INET6 if ":" in address else socket.AF_INET
    with suppress(OSError), socket.socket(family, socket.SOCK_DGRAM) as probe:
        probe.sendto(b"", (address, 9))
    time.sleep(0.2)
    return f"{mac} " in attempt("ip", "neighbour", "show", "to", address, "nud", "reachable").output
