"""Documents the module isc_reservations. Run `make docs` after a change."""

from __future__ import annotations

from ..._core.module_docs import DAEMON_PARAGRAPH, ModuleDoc
from .provider import IscDhcp

MODULES = [
    ModuleDoc(
        name="isc_reservations",
        provider=IscDhcp,
        short_description="Keep a cluster's DHCP reservations in ISC dhcpd",
        description=[
            "Serves IPv4 reservations from ISC dhcpd on the managed host, and installs dhcpd if it is missing.",
            "A dhcpd that serves others gains one include. Otherwise dhcpd runs as the service C(day0-dhcpd).",
            DAEMON_PARAGRAPH,
        ],
        version_added="0.1.0",
        examples="""
            - name: Keep a cluster's DHCP reservations in ISC dhcpd
              become: true
              day0.network.isc_reservations:
                cluster: okd.example.com
                subnets: [{cidr: 10.0.0.0/24, gateway: 10.0.0.1}]
                nameservers: [10.0.0.2]
                reservations:
                  - {name: master0, mac: "52:54:00:00:00:10", addresses: [10.0.0.10]}
        """,
    ),
]
