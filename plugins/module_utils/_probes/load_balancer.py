"""The probe on a load balancer's host. It reads HAProxy's pools, which only a rehearsal can see from the network."""

from __future__ import annotations

import glob

from .._core import sockets
from .._core.concurrency import concurrently
from .._host import files
from . import endpoints, web
from .arguments import Expectations
from .measurements import ConfiguredBackend, ConfiguredPool, LoadBalancerMeasurements

FILE_PATTERNS = ("/etc/haproxy/haproxy.cfg", "/etc/haproxy/conf.d/*.cfg", "/etc/haproxy/day0/*.cfg")
DEFAULTS = ("defaults", "")
Lines = list[list[str]]  # each split into words
Sections = dict[tuple[str, str], Lines]  # by the section's kind and name


def measure(expected: Expectations) -> LoadBalancerMeasurements:
    paths = [path for pattern in FILE_PATTERNS for path in sorted(glob.glob(pattern))]
    text = "\n".join(files.read(path) or "" for path in paths)
    ports = [endpoint["port"] for endpoint in expected["endpoints"] if endpoint["is_balanced"]]
    return LoadBalancerMeasurements(pools=read_pools(text, ports), serves_api=_serves_api(expected))


def _serves_api(expected: Expectations) -> bool:
    """Return True if the API answers here. Our own load balancer may not allow the probe host to see that."""
    api = endpoints.api_endpoint(expected)
    if not api or not expected["manages_load_balancer"]:
        return False
    replies = concurrently(
        lambda address: web.fetch(endpoints.request_to(api, address), expected["timeouts"]), api["addresses"]
    )
    return any(web.is_served(reply) for reply in replies.values())


def read_pools(configuration: str, ports: list[int]) -> list[ConfiguredPool]:
    """Return the pool behind each port. Return none if there is no configuration."""
    sections = _parse_sections(configuration)
    if not sections:
        return []
    pools = []
    for port in ports:
        defaults, lines = sections.get(DEFAULTS, []), _lines_behind(port, sections)
        retries_elsewhere = any(words[:2] == ["option", "redispatch"] for words in (*defaults, *lines))
        pools.append(
            ConfiguredPool(port=port, backends=_backends(lines, defaults), retries_elsewhere=retries_elsewhere)
        )
    return pools


def _parse_sections(configuration: str) -> Sections:
    sections: Sections = {}
    current: Lines = []
    for line in configuration.splitlines():
        words = line.partition("#")[0].split()
        if words[:1] == ["defaults"]:
            current = sections.setdefault(DEFAULTS, [])
        elif len(words) < 2:
            continue
        elif words[0] in ("frontend", "listen"):
            current = sections.setdefault(("frontend", words[1]), [])
        elif words[0] == "backend":
            current = sections.setdefault(("backend", words[1]), [])
        else:
            current.append(words)
    return sections


def _lines_behind(port: int, sections: Sections) -> Lines:
    """Return the lines of the frontends that bind the port, and of the backends that those use."""
    frontend_lines: Lines = []
    for lines in sections.values():
        if any(_binds(words, port) for words in lines):
            frontend_lines += lines
    backend_lines: Lines = []
    for words in frontend_lines:
        if words[0].endswith("_backend"):
            backend_lines += sections.get(("backend", words[1]), [])
    return frontend_lines + backend_lines


def _binds(words: list[str], port: int) -> bool:
    return words[0] == "bind" and any(address.endswith(f":{port}") for address in words[1].split(","))


def _backends(lines: Lines, defaults: Lines) -> list[ConfiguredBackend]:
    default_options = []
    for words in (*defaults, *lines):
        if words[0] == "default-server":
            default_options += words[1:]
    backends = []
    for words in lines:
        if words[0] != "server" or len(words) < 3:
            continue
        host, port = words[2], ""
        if ":" in host:
            host, __, port = host.rpartition(":")
        host = host.strip("[]")
        options = [*default_options, *words[3:]]
        has_health_check = "track" in options or ("check" in options and "no-check" not in options)
        names = sorted({host, *sockets.addresses_of(host)})
        backends.append(ConfiguredBackend(names=names, port=port, has_health_check=has_health_check))
    return backends
