"""Documents this folder's modules. Run `make docs` after a change."""

from __future__ import annotations

from ..._core.module_docs import DAEMON_PARAGRAPH, ModuleDoc
from .dhcp import DnsmasqDhcp
from .dns import DnsmasqDns

MODULES = [
    ModuleDoc(
        name="dnsmasq_records",
        provider=DnsmasqDns,
        short_description="Keep a cluster's DNS records in dnsmasq",
        description=[
            "Serves the cluster's records from dnsmasq on the managed host, through files in C(/etc/dnsmasq.d). It "
            "installs dnsmasq if it is missing, and never changes the host's C(resolv.conf).",
            "Where the module makes dnsmasq listen, an nftables table allows queries only from O(networks) and "
            "O(clients).",
            DAEMON_PARAGRAPH,
        ],
        version_added="0.1.0",
        examples="""
            - name: Keep a cluster's DNS records in dnsmasq
              become: true
              day0.network.dnsmasq_records:
                cluster: okd.example.com
                networks: [10.0.0.0/24]
                records:
                  - {name: api.okd.example.com, type: A, value: 10.0.0.2}
                  - {name: "*.apps.okd.example.com", type: A, value: 10.0.0.2}
        """,
    ),
    ModuleDoc(
        name="dnsmasq_reservations",
        provider=DnsmasqDhcp,
        short_description="Keep a cluster's DHCP reservations in dnsmasq",
        description=[
            "Serves DHCP and DHCPv6 reservations from dnsmasq on the managed host, through files in "
            "C(/etc/dnsmasq.d). It installs dnsmasq if it is missing, and releases stale leases on reserved "
            "addresses.",
            DAEMON_PARAGRAPH,
        ],
        version_added="0.1.0",
        examples="""
            - name: Keep a cluster's DHCP reservations in dnsmasq
              become: true
              day0.network.dnsmasq_reservations:
                cluster: okd.example.com
                subnets: [{cidr: 10.0.0.0/24, gateway: 10.0.0.1}]
                nameservers: [10.0.0.2]
                reservations:
                  - {name: master0, mac: "52:54:00:00:00:10", addresses: [10.0.0.10]}
        """,
    ),
]
