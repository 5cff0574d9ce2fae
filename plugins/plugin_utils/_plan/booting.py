"""Works out where machines that boot from the network fetch their files."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from .._model.cluster import Cluster

SERVICES = {"tftp": ("udp", 69), "http": ("tcp", 80), "https": ("tcp", 443)}
# A host that iPXE fills in, such as ${next-server}, leaves `host` empty.
URL = re.compile(r"(?P<scheme>tftp|https?)://(?:[^/]*@)?(?:(?P<host>[\w.-]+)|\$\{[^}]*\})(?::(?P<port>\d{1,5}))?/")


class BootSource(NamedTuple):
    """A server from which a boot file is fetched."""

    protocol: str
    port: int
    host: str | None  # None is the DHCP server


def boot_sources(cluster: Cluster) -> Iterator[BootSource]:
    """Yield the source of each boot file. A file that is not a URL comes from `next_server` by TFTP."""
    stated = cluster.sections["dhcp"].options.get("next_server")
    next_server = str(stated) if stated else None
    for file in (cluster.boot_file, *cluster.boot_files.values()):
        if not file:
            continue
        url = URL.match(file)
        if url:
            protocol, port = SERVICES[url["scheme"]]
            yield BootSource(protocol, int(url["port"] or port), url["host"] or next_server)
        else:
            yield BootSource(*SERVICES["tftp"], next_server)
