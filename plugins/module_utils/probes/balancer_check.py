"""The pools of someone else's HAProxy, read from its files. They cannot be seen from the wire before the install."""

from __future__ import annotations

import glob
from collections.abc import Iterator

from .. import files, sockets
from ..findings import Finding, fault, listed, skipped
from .questions import Expectations
from .vantage import verdict

CHECK = "load_balancer.pool"
PATTERNS = ("/etc/haproxy/haproxy.cfg", "/etc/haproxy/conf.d/*.cfg", "/etc/haproxy/day0/*.cfg")


def pools(cluster: Expectations) -> Iterator[Finding]:
    sections = _sections(
        "\n".join(files.read(path) or "" for pattern in PATTERNS for path in sorted(glob.glob(pattern)))
    )
    if not sections:
        yield skipped(
            CHECK,
            "pools",
            "this host has no HAProxy configuration to read",
            "compare requests/load_balancer.md by hand",
        )
        return
    problems = []
    for listener in cluster["listeners"]:
        port = listener["port"]
        fronts = [
            lines
            for lines in sections.values()
            if any(words[0] == "bind" and words[1].endswith(f":{port}") for words in lines)
        ]
        backs = [
            sections.get(("backend", words[1]), [])
            for lines in fronts
            for words in lines
            if words[0].endswith("_backend")
        ]
        hosts = [
            words[2].rpartition(":")[0].strip("[]") or words[2]
            for lines in fronts + backs
            for words in lines
            if words[0] == "server" and len(words) > 2
        ]
        pool = {*hosts, *(address for host in hosts for address in sockets.addresses_of(host))}
        if missing := [
            member["name"] for member in listener["members"] if not pool & {member["fqdn"], *member["addresses"]}
        ]:
            problems.append(
                fault(CHECK, f"tcp/{port}", f"its pool lacks {listed(missing)}", f"add them: {listener['why']}")
            )
    yield from verdict(CHECK, "pools", problems, "each has every node that it needs")


def _sections(text: str) -> dict[tuple[str, str], list[list[str]]]:
    sections, current = dict[tuple[str, str], list[list[str]]](), list[list[str]]()
    for words in (words for line in text.splitlines() if len(words := line.partition("#")[0].split()) > 1):
        if words[0] in ("frontend", "backend", "listen"):
            current = sections.setdefault(("frontend" if words[0] == "listen" else words[0], words[1]), [])
        else:
            current.append(words)
    return sections
