"""Documents this folder's modules. Run `make docs` after a change."""

from __future__ import annotations

from ..._core.module_docs import ModuleDoc
from .dhcp import OpnSenseDhcp
from .dns import OpnSenseDns

MODULES = [
    ModuleDoc(
        name="opnsense_records",
        provider=OpnSenseDns,
        short_description="Keep a cluster's DNS records in OPNsense",
        description=[
            "Keeps the cluster's address records in OPNsense's Unbound or dnsmasq, whichever answers on port 53, and "
            "applies them once in a run. Other overrides and hosts are left as they are.",
        ],
        version_added="0.1.0",
        requirements=["requests"],
        examples="""
            - name: Keep a cluster's DNS records in OPNsense
              day0.network.opnsense_records:
                cluster: okd.example.com
                url: "{{ router_url }}"
                api_key: "{{ router_key }}"
                api_secret: "{{ router_secret }}"
                records:
                  - {name: api.okd.example.com, type: A, value: 10.0.0.2}
                  - {name: "*.apps.okd.example.com", type: A, value: 10.0.0.2}
        """,
    ),
    ModuleDoc(
        name="opnsense_reservations",
        provider=OpnSenseDhcp,
        short_description="Keep a cluster's DHCP reservations in OPNsense",
        description=[
            "Keeps IPv4 reservations in OPNsense's dnsmasq or Kea, whichever serves the network, and applies them "
            "once in a run. The addresses must lie outside the router's pool.",
            "The options, such as resolvers or a boot file, go to the reserved machines alone. Kea takes neither "
            "O(mtu) nor O(boot_files), and before OPNsense 25.7 no option at all. The module warns of each that the "
            "machines may not get.",
            "O(pool) and O(interface) stay the router's own settings.",
        ],
        version_added="0.1.0",
        requirements=["requests"],
        examples="""
            - name: Keep a cluster's DHCP reservations in OPNsense
              day0.network.opnsense_reservations:
                cluster: okd.example.com
                url: "{{ router_url }}"
                api_key: "{{ router_key }}"
                api_secret: "{{ router_secret }}"
                subnets: [{cidr: 10.0.0.0/24, gateway: 10.0.0.1}]
                nameservers: [10.0.0.2]
                reservations:
                  - {name: master0, mac: "52:54:00:00:00:10", addresses: [10.0.0.10]}
        """,
    ),
]
