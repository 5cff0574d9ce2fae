"""The pools of an HAProxy, read from its files. Without stand-ins they cannot be seen from the wire."""

from __future__ import annotations

import glob
from collections.abc import Iterator
from typing import NamedTuple

from .._core import sockets
from .._core.findings import Finding, fault, format_list, passed, warning
from .._core.results import Facts
from .._host import files
from .questions import Endpoint, Expectations
from .vantage import at

CHECK = "load_balancer.pool"
PATTERNS = ("/etc/haproxy/haproxy.cfg", "/etc/haproxy/conf.d/*.cfg", "/etc/haproxy/day0/*.cfg")
Lines = list[list[str]]


class Server(NamedTuple):
    names: frozenset[str]  # as it is written, and what that resolves to
    port: str
    is_checked: bool


def pools(cluster: Expectations) -> Facts:
    """Says nothing on a host that has no such files."""
    text = "\n".join(files.read(path) or "" for pattern in PATTERNS for path in sorted(glob.glob(pattern)))
    sections = _sections(text)
    balanced = [endpoint for endpoint in cluster["endpoints"] if endpoint["is_balanced"] and sections]
    found = (at(endpoint["step"], _judge(endpoint, sections, cluster)) for endpoint in balanced)
    return Facts(observations=[seen for observations in found for seen in observations])


def _judge(endpoint: Endpoint, sections: dict[tuple[str, str], Lines], cluster: Expectations) -> Iterator[Finding]:
    port, subject = endpoint["port"], f"tcp/{endpoint['port']}"
    defaults, lines = sections.get(("defaults", ""), []), _pool_behind(port, sections)
    servers = list(_servers(lines, defaults))
    members = {
        node["name"]: [server for server in servers if server.names & {node["fqdn"], *node["addresses"]}]
        for node in cluster["nodes"]
        if node["role"] in endpoint["roles"] and node["addresses"]
    }
    missing = [name for name, found in members.items() if not found]
    astray = [name for name, found in members.items() if found and all(s.port not in ("", str(port)) for s in found)]
    unchecked = [name for name, found in members.items() if found and not any(s.is_checked for s in found)]
    if missing:
        yield fault(CHECK, subject, f"its pool lacks {format_list(missing)}", f"add them: {endpoint['why']}")
    elif astray and not endpoint["port_may_differ"]:
        message = f"it leads to port {members[astray[0]][0].port} on {format_list(astray)}"
        yield fault(CHECK, subject, message, f"have it lead to {port}")
    elif members:
        yield passed(CHECK, subject, "HAProxy's files give it every node that it needs")
    if unchecked and len(servers) > 1:
        retries_elsewhere = ["option", "redispatch"] in (words[:2] for words in (*defaults, *lines))
        yield no_health_check(subject, unchecked, is_forgiving=retries_elsewhere)


def no_health_check(subject: str, members: list[str], *, is_forgiving: bool) -> Finding:
    message = f"it has no health check for {format_list(members)}, so it sends clients there while that node is down"
    if is_forgiving:
        return warning(CHECK, subject, f"{message}, and only its retries save them", "add a health check")
    return fault(CHECK, subject, message, "add a health check")


def _pool_behind(port: int, sections: dict[tuple[str, str], Lines]) -> Lines:
    def binds(lines: Lines) -> bool:
        return any(place.endswith(f":{port}") for words in lines if words[0] == "bind" for place in words[1].split(","))

    fronts = [words for lines in sections.values() if binds(lines) for words in lines]
    backs = (sections.get(("backend", words[1]), []) for words in fronts if words[0].endswith("_backend"))
    return fronts + [words for lines in backs for words in lines]


def _servers(lines: Lines, defaults: Lines) -> Iterator[Server]:
    usual = [word for words in (*defaults, *lines) if words[0] == "default-server" for word in words]
    for words in (words for words in lines if words[0] == "server" and len(words) > 2):
        host, __, port = words[2].rpartition(":") if ":" in words[2] else (words[2], "", "")
        options = [*usual, *words[3:]]
        names = frozenset([host.strip("[]"), *sockets.addresses_of(host.strip("[]"))])
        yield Server(names, port, "track" in options or ("check" in options and "no-check" not in options))


def _sections(text: str) -> dict[tuple[str, str], Lines]:
    sections: dict[tuple[str, str], Lines] = {}
    current: Lines = []
    for words in filter(None, (line.partition("#")[0].split() for line in text.splitlines())):
        if words[0] == "defaults":
            current = sections.setdefault(("defaults", ""), [])
        elif len(words) > 1 and words[0] in ("frontend", "backend", "listen"):
            current = sections.setdefault(("frontend" if words[0] == "listen" else words[0], words[1]), [])
        elif len(words) > 1:
            current.append(words)
    return sections
