"""Documents the module kea_reservations. Run `make docs` after a change."""

from __future__ import annotations

from ..._core.module_docs import DAEMON_PARAGRAPH, ModuleDoc
from .provider import KeaDhcp

MODULES = [
    ModuleDoc(
        name="kea_reservations",
        provider=KeaDhcp,
        short_description="Keep a cluster's DHCP reservations in Kea",
        description=[
            "Serves DHCP and DHCPv6 reservations from Kea on the managed host. It installs Kea if it is missing, and "
            "releases stale leases on reserved addresses.",
            "A Kea that serves others gains an include in each list that the module adds to. Where it already "
            "declares the subnet, the reservations go into that one, which must have C(match-client-id) turned off. "
            "With O(force), the module turns it off, for all of the subnet's clients.",
            DAEMON_PARAGRAPH,
        ],
        version_added="0.1.0",
        examples="""
            - name: Keep a cluster's DHCP reservations in Kea
              become: true
              day0.network.kea_reservations:
                cluster: okd.example.com
                subnets: [{cidr: 10.0.0.0/24, gateway: 10.0.0.1}]
                nameservers: [10.0.0.2]
                reservations:
                  - {name: master0, mac: "52:54:00:00:00:10", addresses: [10.0.0.10]}
        """,
    ),
]
