"""BIND on a services host."""

from __future__ import annotations

from .. import arguments
from ..arguments import RESOLVER_KEYS
from ..descriptor import Descriptor, Module

PROVIDERS = (
    Descriptor(
        "dns",
        "bind",
        Module("bind_records", arguments.resolver, runs_on="service hosts"),
        takes=RESOLVER_KEYS,
        needs=("host",),
    ),
)
