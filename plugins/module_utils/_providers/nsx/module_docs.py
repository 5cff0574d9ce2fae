"""Documents this folder's modules. Run `make docs` after a change."""

from __future__ import annotations

from ..._core.module_docs import FILTERS_FACT, ModuleDoc
from .dhcp import NsxDhcp
from .firewall import NsxFirewallProvider
from .rules_info import NsxRulesInfoProvider

MODULES = [
    ModuleDoc(
        name="nsx_firewall",
        provider=NsxFirewallProvider,
        short_description="Keep a cluster's rules in NSX's distributed firewall",
        description=[
            "Makes an NSX group for each role, and one stateful policy that ends by dropping what no rule allows. "
            "The policy applies to this cluster's VMs only.",
            "NSX filters a packet at its sender too, so each rule also lets the nodes send that traffic to each "
            "other. Nothing that they send is dropped by this policy.",
        ],
        version_added="0.1.0",
        requirements=["requests"],
        examples="""
            - name: Keep a cluster's rules in NSX's distributed firewall
              day0.network.nsx_firewall:
                cluster: okd.example.com
                url: "{{ nsx_url }}"
                username: admin
                password: "{{ nsx_password }}"
                admin_is_known: true
                members: {control_plane: [10.0.0.10], worker: [10.0.0.20]}
                rules:
                  - {protocol: tcp, ports: [10250], sources: [control_plane], destinations: [control_plane, worker]}
                  - {protocol: tcp, ports: [22], sources: [10.0.0.1/32], destinations: [control_plane, worker]}
        """,
    ),
    ModuleDoc(
        name="nsx_reservations",
        provider=NsxDhcp,
        short_description="Keep a cluster's DHCP reservations in NSX",
        description=[
            "Makes static DHCP bindings for the machines on an NSX segment. The segment must already have NSX's DHCP.",
        ],
        version_added="0.1.0",
        requirements=["requests"],
        examples="""
            - name: Keep a cluster's DHCP reservations in NSX
              day0.network.nsx_reservations:
                cluster: okd.example.com
                url: "{{ nsx_url }}"
                username: admin
                password: "{{ nsx_password }}"
                segment: cluster
                nameservers: [10.0.0.2]
                reservations:
                  - {name: master0, mac: "52:54:00:00:00:10", addresses: [10.0.0.10]}
        """,
    ),
    ModuleDoc(
        name="nsx_rules_info",
        provider=NsxRulesInfoProvider,
        short_description="Read the active NSX rules on a cluster's VMs",
        description=[
            "Reads the rules of NSX's distributed firewall that apply to each node, whoever made them. It changes "
            "nothing.",
        ],
        version_added="0.1.0",
        requirements=["requests"],
        examples="""
            - name: Read the active NSX rules on a cluster's VMs
              day0.network.nsx_rules_info:
                cluster: okd.example.com
                url: "{{ nsx_url }}"
                username: admin
                password: "{{ nsx_password }}"
                nodes: [{name: master0, vm_id: 5012b7a1-63d4-4c6e-9a0f-1c2d3e4f5a6b, addresses: [10.0.0.10]}]
              register: rules
        """,
        facts=[
            FILTERS_FACT,
        ],
    ),
]
