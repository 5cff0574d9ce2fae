"""Probes a node that has no Python, such as one that runs CoreOS.

The probe's code runs on the controller, and each of its basic operations goes to the node as a line of bash. The node
needs iproute, coreutils, getent, curl, ping and socat.
"""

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
from .._core.results import Result, probe_result
from .._host.commands import PATH
from . import peers, running_node, web
from .arguments import DEFAULT_TIMEOUTS, ListenArguments, PathArguments, StopArguments
from .detached import LIFETIME
from .machine import HEADER_SIZES, ConnectionResult, ConnectionTest, ProbeMachine, read_greeting
from .measurements import Destination, HttpReply, StoppedListener
from .web import bracketed

CONNECTIONS_AT_ONCE = 100
CURL_UNTRUSTED_CERTIFICATE = 60
# The shell reports a failure only in words.
ERROR_NUMBERS = {
    "refused": errno.ECONNREFUSED,
    "No route": errno.EHOSTUNREACH,
    "unreachable": errno.ENETUNREACH,
    "not permitted": errno.EPERM,
    "denied": errno.EACCES,
}


class Shell(ProbeMachine):
    has_python = False

    def __init__(self, run_script: Callable[[str], str]) -> None:
        super().__init__(DEFAULT_TIMEOUTS)
        self._run_script = run_script
        self._one_at_a_time = threading.Lock()

    def script(self, text: str) -> str:
        """Run a bash script on the node, and return what it prints."""
        with self._one_at_a_time:
            return self._run_script(f"export PATH={PATH} LC_ALL=C; {text}").replace("\r\n", "\n")

    def works(self) -> bool:
        """Return True if the node has the programs without which nothing can be measured."""
        return self.script("type ip timeout base64 dd >/dev/null && echo works").strip() == "works"

    def has(self, program: str) -> bool:
        return bool(self.script(f"type -p {program}").strip())

    def run(self, *command: str) -> str:
        return self.script(f"{shlex.join(command)} 2>/dev/null")

    def clock(self) -> float:
        return float(self.run("date", "+%s.%N"))

    def addresses_of(self, name: str) -> list[str]:
        return sorted({line.split()[0] for line in self.run("getent", "ahosts", name).splitlines()})

    def destination(self, address: str) -> Destination:
        return Destination(address=address, source_address=None)

    def send_any_packet(self, address: str) -> None:
        self.script(_with_connection("udp", address, 9, "echo >&3", 1))

    def exchange(self, address: str, port: int, message: bytes) -> bytes:
        return self._exchange("udp", address, port, message, self.timeouts["connect"])

    def send_dns_query(self, server: str, query: bytes, tcp: bool) -> bytes:
        if tcp:
            return self._exchange("tcp", server, 53, len(query).to_bytes(2, "big") + query, self.timeouts["dns"])
        return self._exchange("udp", server, 53, query, self.timeouts["dns"])

    def _exchange(self, protocol: str, address: str, port: int, message: bytes, seconds: float) -> bytes:
        send = f"echo {base64.b64encode(message).decode()} | base64 -d | dd bs=4096 iflag=fullblock status=none >&3"
        read = "dd bs=65535 count=1 status=none <&3"
        if protocol == "tcp":  # DNS, whose answer follows its length
            read = "set -- $(dd bs=1 count=2 status=none <&3 | od -An -tu1); head -c $(($1 * 256 + $2)) <&3"
        script = f"{send}; echo answer=$({read} | base64 -w0)"
        output = self.script(_with_connection(protocol, address, port, script, seconds))
        answer = re.search(r"^answer=(\S+)", output, re.MULTILINE)
        if not answer:
            raise _error_in(output)
        return base64.b64decode(answer[1])

    def fetch(self, request: web.HttpRequest) -> HttpReply:
        """Make the request with curl. A CoreOS node has the install-config's CAs in its own trust store."""
        if not self.has("curl"):
            return web.reply_without_response(wire.UNTRIED)
        output = self.script(f"{_curl_command(request, self.timeouts['http'])} 2>&1; echo exit=$?")
        numbers = {name: int(value) for name, value in re.findall(r"\b(proxy|status|exit)=(\d+)\b", output)}
        if not numbers.get("status"):  # curl does not tell a refused connection from a rejected one
            first_hop = request.proxy or request
            state = self.tcp_state(first_hop.address, first_hop.port)
            if state != wire.OPEN:
                return web.reply_without_response(state)
        listener = re.search(rf"^{web.PROBE_HEADER}: (\S+)", output, re.MULTILINE | re.IGNORECASE)
        is_untrusted = numbers.get("exit") == CURL_UNTRUSTED_CERTIFICATE
        return HttpReply(
            state=wire.OPEN,
            status=numbers.get("status") or None,
            listener=listener[1] if listener else "",
            is_intercepted=False,
            certificate_error=f"curl error {CURL_UNTRUSTED_CERTIFICATE}" if is_untrusted else "",
            proxy_status=numbers.get("proxy") or None,
        )

    def test_connections(self, tests: Sequence[ConnectionTest]) -> dict[ConnectionTest, ConnectionResult]:
        distinct = list(dict.fromkeys(tests))
        results = {}
        for start in range(0, len(distinct), CONNECTIONS_AT_ONCE):
            batch = distinct[start : start + CONNECTIONS_AT_ONCE]
            jobs = [f'echo "{index}" $({self._command_for(test)}) &' for index, test in enumerate(batch)]
            outputs = {}
            for line in self.script(" ".join([*jobs, "wait"])).splitlines():
                number, __, output = line.partition(" ")
                outputs[number] = output
            for index, test in enumerate(batch):
                results[test] = _connection_result(outputs.get(str(index), "untried"))
        return results

    def _command_for(self, test: ConnectionTest) -> str:
        seconds = self.timeouts["connect"]
        if test.protocol == "icmp":
            ping = f"ping -nc1 -w{seconds:.0f} {shlex.quote(test.address)} &>/dev/null && echo open"
            return f"type -p ping >/dev/null || echo untried; {ping}"
        if test.protocol == "tcp":
            greet = "; echo day0 >&3; head -n1 <&3" if test.sends_greeting else ""
            return _with_connection("tcp", test.address, test.port, f"echo open{greet}", seconds)
        if test.protocol == "udp":
            greet = "echo day0 >&3; said=$(timeout 1.4 dd bs=200 count=1 status=none <&3) && echo open $said"
            return _with_connection("udp", test.address, test.port, f"{greet} || {{ {greet}; }}", seconds)
        return "echo untried"

    def passes_unfragmented(self, address: str, port: int, size: int, seconds: float) -> bool:
        payload = str(size - HEADER_SIZES[family(address)])
        return "bytes from" in self.run("ping", "-nM", "do", "-c", "2", "-i", "0.2", "-W", "1", "-s", payload, address)


def _error_in(output: str) -> OSError:
    number = next((number for words, number in ERROR_NUMBERS.items() if words in output), errno.ETIMEDOUT)
    return OSError(number, os.strerror(number))


def _with_connection(protocol: str, address: str, port: int, script: str, seconds: float) -> str:
    """Return a command that runs `script` with the connection as file descriptor 3."""
    inner = f"exec 3<>/dev/{protocol}/{shlex.quote(address)}/{port} || exit; {script}"
    return f"timeout {seconds} bash -c {shlex.quote(inner)} 2>&1"


def _curl_command(request: web.HttpRequest, seconds: float) -> str:
    command = ["curl", "-qgsS", "-m", str(seconds), "-o", "/dev/null", "-D", "-"]
    command += ["-H", f"{web.PROBE_HEADER}: {web.PADDING}", "-w", "\nproxy=%{http_connect} status=%{http_code}\n"]
    if request.trusted_cas is None:
        command.append("--insecure")
    if request.proxy:
        proxy = f"{bracketed(request.proxy.address)}:{request.proxy.port}"
        command += ["--noproxy", "", "--proxytunnel", "--proxy", proxy]
    else:
        command += ["--noproxy", "*", "--connect-to", f"::{bracketed(request.address)}:"]
    scheme = "https" if request.tls else "http"
    return shlex.join([*command, f"{scheme}://{bracketed(request.name)}:{request.port}{request.path}"])


def _connection_result(output: str) -> ConnectionResult:
    if output.startswith("untried"):
        return ConnectionResult(wire.UNTRIED)
    if output.startswith("open"):
        return read_greeting(output.removeprefix("open").encode())
    return ConnectionResult(wire.state_after(_error_in(output)))


def _listen(shell: Shell, arguments: ListenArguments) -> Result:
    """Start socat on the planned ports.

    It cannot answer a health check, so it stays off the endpoints' ports. A refused connection must do for those.
    """
    (node,) = arguments["nodes"]
    avoided = {f"tcp/{endpoint['port']}" for endpoint in arguments["endpoints"]}
    for line in shell.run("ss", "-Hlntu").splitlines():
        words = line.split()
        avoided.add(f"{words[0]}/{words[4].rpartition(':')[2]}")
    has_socat = shell.has("socat")
    servers, not_listening = [], []
    for service in peers.services_of(node, arguments):
        if has_socat and "/" in service and service not in avoided:
            servers += [_socat_command(service, address, arguments["token"]) for address in node["addresses"]]
        else:
            not_listening.append(service)
    if servers:
        in_background = [f"setsid timeout {LIFETIME} {server} </dev/null &>/dev/null &" for server in servers]
        shell.script(" ".join([*in_background, "sleep 0.5"]))
    return probe_result(running_node.describe(shell, arguments, not_listening))


def _socat_command(service: str, address: str, token: str) -> str:
    protocol, __, port = service.partition("/")
    kind = f"TCP{family(address)}-LISTEN" if protocol == "tcp" else f"UDP{family(address)}-RECVFROM"
    listen = f"{kind}:{port},bind={bracketed(address)},reuseaddr,fork"
    answer = "SYSTEM:timeout 1 dd bs=65535 count=1 of=/dev/null; echo day0 $SOCAT_PEERADDR"
    return shlex.join(["socat", f"-lpday0-{token}", "-t2", listen, answer])


def _measure(shell: Shell, arguments: PathArguments) -> Result:
    return probe_result(running_node.measure_with(shell, arguments))


def _stop_listening(shell: Shell, arguments: StopArguments) -> Result:
    """End only the processes that have this run's token."""
    pattern = shlex.quote(f"^-lp[d]ay0-{arguments['token']}$")
    own_pids = f"$(grep -lsz -- {pattern} /proc/[0-9]*/cmdline | cut -d/ -f3)"
    shell.script(
        f'for try in 1 2 3 4 5; do pids={own_pids}; [ -n "$pids" ] || break; kill $pids; sleep 0.2; done 2>/dev/null'
    )
    return probe_result(StoppedListener(log=None))


# The probes of table.py that also work without Python.
SHELL_PROBES: Mapping[str, Callable[[Shell, Any], Result]] = {
    "listen": _listen,
    "node": _measure,
    "stop_listening": _stop_listening,
}
