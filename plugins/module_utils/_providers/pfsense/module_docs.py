"""Documents this folder's modules. Run `make docs` after a change."""

from __future__ import annotations

from ..._core.module_docs import ModuleDoc
from .dhcp import PfSenseDhcp
from .dns import PfSenseDns

MODULES = [
    ModuleDoc(
        name="pfsense_records",
        provider=PfSenseDns,
        short_description="Keep a cluster's DNS records in pfSense",
        description=[
            "Keeps the cluster's records in pfSense's DNS Resolver, and applies them once in a run.",
            "Nodes become host overrides. Wildcards, and names that must have no PTR, go into one marked block of "
            "the resolver's custom options.",
        ],
        version_added="0.1.0",
        requirements=["requests"],
        examples="""
            - name: Keep a cluster's DNS records in pfSense
              day0.network.pfsense_records:
                cluster: okd.example.com
                url: "{{ router_url }}"
                api_key: "{{ router_key }}"
                records:
                  - {name: api.okd.example.com, type: A, value: 10.0.0.2}
                  - {name: "*.apps.okd.example.com", type: A, value: 10.0.0.2}
        """,
    ),
    ModuleDoc(
        name="pfsense_reservations",
        provider=PfSenseDhcp,
        short_description="Keep a cluster's DHCP reservations in pfSense",
        description=[
            "Keeps IPv4 static mappings in pfSense's DHCP server, and applies them once in a run. The addresses must "
            "lie outside the router's pool.",
            "The MTU, the pool and PXE stay the router's own settings. The module warns if it is given one of them.",
        ],
        version_added="0.1.0",
        requirements=["requests"],
        examples="""
            - name: Keep a cluster's DHCP reservations in pfSense
              day0.network.pfsense_reservations:
                cluster: okd.example.com
                url: "{{ router_url }}"
                api_key: "{{ router_key }}"
                subnets: [{cidr: 10.0.0.0/24, gateway: 10.0.0.1}]
                nameservers: [10.0.0.2]
                reservations:
                  - {name: master0, mac: "52:54:00:00:00:10", addresses: [10.0.0.10]}
        """,
    ),
]
