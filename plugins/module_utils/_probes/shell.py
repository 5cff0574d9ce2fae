"""Probes a node that has no Python, as CoreOS has none. The walk runs on the controller, and each of its questions goes
to the node as a line of bash. It uses iproute, coreutils, getent, curl, ping and socat."""

from __future__ import annotations

import base64
import errno
import os
import re
import shlex
import threading
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from .._core import wire
from .._core.addresses import family
from .._core.results import Facts, Result, result_of
from .._host.system import PATH
from . import node, peers, web
from .detached import LIFETIME
from .machine import DNS_SECONDS, HEADERS, UNTRIED, Call, Echo, Machine, echo_from
from .questions import Listen, Stop

CALLS_AT_ONCE = 100
SECONDS = 3
# The shell reports a failure in words alone.
ERRORS = {
    "refused": errno.ECONNREFUSED,
    "No route": errno.EHOSTUNREACH,
    "unreachable": errno.ENETUNREACH,
    "not permitted": errno.EPERM,
    "denied": errno.EACCES,
}
CURL_UNTRUSTED = 60


def _error_in(output: str) -> OSError:
    number = next((number for words, number in ERRORS.items() if words in output), errno.ETIMEDOUT)
    return OSError(number, os.strerror(number))


def _talk(protocol: str, address: str, port: int, script: str, seconds: int) -> str:
    """A command that runs `script` with the connection as descriptor 3."""
    inner = f"exec 3<>/dev/{protocol}/{shlex.quote(address)}/{port} || exit; {script}"
    return f"timeout {seconds} bash -c {shlex.quote(inner)} 2>&1"


def _bracketed(address: str) -> str:
    return f"[{address}]" if family(address) == 6 else address


class Shell(Machine):
    has_python = False

    def __init__(self, run_script: Callable[[str], str]) -> None:
        self._run_script, self._one_at_a_time = run_script, threading.Lock()

    def script(self, text: str) -> str:
        with self._one_at_a_time:
            return self._run_script(f"export PATH={PATH} LC_ALL=C; {text}").replace("\r\n", "\n")

    def works(self) -> bool:
        return self.script("type ip timeout base64 dd >/dev/null && echo works").strip() == "works"

    def has(self, program: str) -> bool:
        return bool(self.script(f"type -p {program}").strip())

    def run(self, *command: str) -> str:
        return self.script(f"{shlex.join(command)} 2>/dev/null")

    def clock(self) -> float:
        return float(self.run("date", "+%s.%N"))

    def addresses_of(self, name: str) -> list[str]:
        return sorted({line.split()[0] for line in self.run("getent", "ahosts", name).splitlines()})

    def poke(self, address: str) -> None:
        self.script(_talk("udp", address, 9, "echo >&3", 1))

    def _exchange(self, protocol: str, address: str, port: int, message: bytes, seconds: int) -> bytes:
        send = f"echo {base64.b64encode(message).decode()} | base64 -d | dd bs=4096 iflag=fullblock status=none >&3"
        read = "dd bs=65535 count=1 status=none <&3"
        if protocol == "tcp":  # DNS, whose answer follows its length
            read = "set -- $(dd bs=1 count=2 status=none <&3 | od -An -tu1); head -c $(($1 * 256 + $2)) <&3"
        output = self.script(_talk(protocol, address, port, f"{send}; echo answer=$({read} | base64 -w0)", seconds))
        if not (found := re.search(r"^answer=(\S+)", output, re.MULTILINE)):
            raise _error_in(output)
        return base64.b64decode(found[1])

    def exchange(self, address: str, port: int, message: bytes) -> bytes:
        return self._exchange("udp", address, port, message, SECONDS)

    def send_query(self, server: str, query: bytes, tcp: bool) -> bytes:
        if tcp:
            return self._exchange("tcp", server, 53, len(query).to_bytes(2, "big") + query, DNS_SECONDS)
        return self._exchange("udp", server, 53, query, DNS_SECONDS)

    def fetch(self, request: web.Request) -> web.Reply:
        """A CoreOS node has the install-config's CAs in its own store."""
        if not self.has("curl"):
            return web.Reply(UNTRIED)
        first_hop = request.proxy or request
        url = f"{'https' if request.tls else 'http'}://{_bracketed(request.name)}:{request.port}{request.path}"
        command = [
            "curl",
            "-qgsS",
            "-m",
            str(web.SECONDS),
            "-o",
            "/dev/null",
            "-D",
            "-",
            "-H",
            f"{web.OURS}: {web.PADDING}",
        ]
        command += ["-w", "\nproxy=%{http_connect} status=%{http_code}\n"]
        command += ["--insecure"] if request.trusted is None else []
        if request.proxy:
            command += [
                "--noproxy",
                "",
                "--proxytunnel",
                "--proxy",
                f"{_bracketed(first_hop.address)}:{first_hop.port}",
            ]
        else:
            command += ["--noproxy", "*", "--connect-to", f"::{_bracketed(request.address)}:"]
        output = self.script(f"{shlex.join([*command, url])} 2>&1; echo exit=$?")
        said = dict(re.findall(r"\b(proxy|status|exit)=(\d+)\b", output))
        status = int(said.get("status", 0)) or None
        if not status:  # curl does not tell a refusal from a rejection
            call = Call(first_hop.address, "tcp", first_hop.port, greets=False)
            if (state := self.call_all([call])[call].state) != wire.OPEN:
                return web.Reply(state)
        listener = re.search(rf"^{web.OURS}: (\S+)", output, re.MULTILINE | re.IGNORECASE)
        return web.Reply(
            wire.OPEN,
            status,
            listener[1] if listener else "",
            untrusted="as curl finds there" if int(said.get("exit", 0)) == CURL_UNTRUSTED else "",
            proxy_status=int(said.get("proxy", 0)) or None,
        )

    def call_all(self, calls: Sequence[Call]) -> dict[Call, Echo]:
        calls, echoes = list(dict.fromkeys(calls)), dict[Call, Echo]()
        for start in range(0, len(calls), CALLS_AT_ONCE):
            batch = calls[start : start + CALLS_AT_ONCE]
            lines = (f'echo "{index}" $({_command_for(call)}) &' for index, call in enumerate(batch))
            said = dict(line.partition(" ")[::2] for line in self.script(" ".join([*lines, "wait"])).splitlines())
            echoes |= {call: _echo_in(said.get(str(index), "untried")) for index, call in enumerate(batch)}
        return echoes

    def carries(self, address: str, port: int, size: int, seconds: float) -> bool:
        payload = str(size - HEADERS[family(address)])
        return "bytes from" in self.run("ping", "-nM", "do", "-c", "2", "-i", "0.2", "-W", "1", "-s", payload, address)


def _command_for(call: Call) -> str:
    if call.protocol == "icmp":
        ping = f"ping -nc1 -w{SECONDS} {shlex.quote(call.address)} &>/dev/null && echo open"
        return f"type -p ping >/dev/null || echo untried; {ping}"
    if call.protocol == "tcp":
        greet = "; echo day0 >&3; head -n1 <&3" if call.greets else ""
        return _talk("tcp", call.address, call.port, f"echo open{greet}", SECONDS)
    if call.protocol == "udp":
        ask = "echo day0 >&3; said=$(timeout 1.4 dd bs=200 count=1 status=none <&3) && echo open $said"
        return _talk("udp", call.address, call.port, f"{ask} || {{ {ask}; }}", SECONDS)
    return "echo untried"


def _echo_in(output: str) -> Echo:
    if output.startswith("untried"):
        return Echo(UNTRIED)
    if output.startswith("open"):
        return echo_from(output.removeprefix("open").encode())
    return Echo(wire.state_after(_error_in(output)))


def _listen(shell: Shell, asked: Listen) -> Result:
    """It cannot answer a health check, so it keeps out of the balancer's pools. A refusal must do for those ports."""
    (expected,) = asked["nodes"]
    in_use = {
        f"{words[0]}/{words[4].rpartition(':')[2]}" for words in map(str.split, shell.run("ss", "-Hlntu").splitlines())
    }
    shunned = {*in_use, *(f"tcp/{endpoint['port']}" for endpoint in asked["endpoints"])}
    services, has_socat = peers.services_of(expected, asked), shell.has("socat")
    free = [service for service in services if "/" in service and service not in shunned and has_socat]
    servers = [_server(service, address, asked["token"]) for service in free for address in expected["addresses"]]
    if servers:
        shell.script(
            " ".join(f"setsid timeout {LIFETIME} {server} </dev/null &>/dev/null &" for server in servers)
            + " sleep 0.5"
        )
    taken = [service for service in services if service not in free]
    return result_of(Facts(running_node=node.describe(shell, asked, taken)))


def _server(service: str, address: str, token: str) -> str:
    protocol, __, port = service.partition("/")
    kind = f"TCP{family(address)}-LISTEN" if protocol == "tcp" else f"UDP{family(address)}-RECVFROM"
    listen = f"{kind}:{port},bind={_bracketed(address)},reuseaddr,fork"
    answer = "SYSTEM:timeout 1 dd bs=65535 count=1 of=/dev/null; echo day0 $SOCAT_PEERADDR"
    return shlex.join(["socat", f"-lpday0-{token}", "-t2", listen, answer])


def _stop(shell: Shell, asked: Stop) -> Result:
    """Only processes that bear this run's token."""
    pattern = shlex.quote(f"^-lp[d]ay0-{asked['token']}$")
    ours = f"$(grep -lsz -- {pattern} /proc/[0-9]*/cmdline | cut -d/ -f3)"
    shell.script(
        f'for try in 1 2 3 4 5; do pids={ours}; [ -n "$pids" ] || break; kill $pids; sleep 0.2; done 2>/dev/null'
    )
    return result_of(Facts())


SHELL_PROBES: Mapping[str, Callable[[Shell, Any], Result]] = {
    "listen": _listen,
    "walk": lambda shell, asked: result_of(node.walk(shell, asked)),
    "stop": _stop,
}
