"""Documents this folder's modules. Run `make docs` after a change."""

from __future__ import annotations

from ..._core.module_docs import FILTERS_FACT, FactDoc, ModuleDoc
from .designate import DesignateProvider
from .octavia import OctaviaProvider
from .ports import NeutronPortsProvider
from .rules_info import NeutronRulesInfoProvider
from .security_groups import NeutronSecurityGroupsProvider

MODULES = [
    ModuleDoc(
        name="designate_records",
        provider=DesignateProvider,
        short_description="Keep a cluster's DNS records in Designate",
        description=[
            "Keeps the cluster's records in OpenStack's DNS service. Each record goes into a zone that covers its "
            "name, and the module makes a zone where there is none.",
            "The module waits until the records are served.",
        ],
        version_added="0.1.0",
        requirements=["openstacksdk"],
        examples="""
            - name: Keep a cluster's DNS records in Designate
              day0.network.designate_records:
                cluster: okd.example.com
                cloud: member
                records:
                  - {name: api.okd.example.com, type: A, value: 10.0.0.2}
                  - {name: "*.apps.okd.example.com", type: A, value: 10.0.0.2}
        """,
    ),
    ModuleDoc(
        name="octavia_listeners",
        provider=OctaviaProvider,
        short_description="Keep a cluster's load balancers in OpenStack's Octavia",
        description=[
            "Makes a load balancer for each address, with a listener, a pool, its members and a health monitor for "
            "each port. It attaches floating addresses that M(day0.network.openstack_ports) has allocated, or that "
            "the project has.",
            "Listeners and members that someone else has added stay.",
        ],
        version_added="0.2.0",
        requirements=["openstacksdk"],
        examples="""
            - name: Keep a cluster's load balancers in OpenStack's Octavia
              day0.network.octavia_listeners:
                cluster: okd.example.com
                cloud: member
                driver: ovn
                subnets: [{cidr: 10.0.0.0/24}]
                listeners:
                  - name: api
                    port: 6443
                    addresses: [10.0.0.2]
                    members: [{name: master0, addresses: [10.0.0.10]}]
        """,
    ),
    ModuleDoc(
        name="openstack_ports",
        provider=NeutronPortsProvider,
        short_description="Keep a cluster's ports in OpenStack",
        description=[
            "Makes a Neutron port for each node and each virtual address (VIP), and attaches floating addresses. On "
            "request it also makes the network, its subnets and a router.",
            "It does not create servers. Boot them from the ports whose ids it returns.",
        ],
        version_added="0.1.0",
        requirements=["openstacksdk"],
        examples="""
            - name: Keep a cluster's ports in OpenStack
              day0.network.openstack_ports:
                cluster: okd.example.com
                cloud: member
                create_network: true
                subnets: [{cidr: 10.0.0.0/24}]
                ports:
                  - {name: master0, role: control_plane, addresses: [10.0.0.10]}
        """,
        facts_description="The ids and addresses that the cloud assigned. In check mode, what does not exist yet is "
        "left out.",
        facts=[
            FactDoc(
                "ports",
                "The id of each port by its name, to boot the servers from.",
                returned="when O(state=present)",
                sample={"master0": "6f1c9a52-0d3e-4b7a-8c21-5e9f3a7b1d04"},
            ),
            FactDoc(
                "nodes",
                "The addresses and the MAC of each port, by its name.",
                returned="when O(state=present)",
                sample={"master0": {"ip": ["192.0.2.10"], "mac": "fa:16:3e:00:00:10"}},
            ),
            FactDoc(
                "subnets",
                "The id of each of O(subnets), by its range.",
                returned="when O(state=present)",
                sample={"192.0.2.0/24": "0b7e5c1d-4a2f-4c8e-9d36-1f5a7c9e2b48"},
                version_added="0.2.0",
            ),
            FactDoc(
                "public",
                "The floating addresses that were allocated for V(auto), by their name in O(public).",
                returned="when O(state=present)",
                sample={"api": "198.51.100.7"},
            ),
        ],
    ),
    ModuleDoc(
        name="openstack_rules_info",
        provider=NeutronRulesInfoProvider,
        short_description="Read the active rules on a cluster's OpenStack ports",
        description=[
            "Reads the rules of every security group on each node's port, whoever made them. It changes nothing.",
        ],
        version_added="0.1.0",
        requirements=["openstacksdk"],
        examples="""
            - name: Read the active rules on a cluster's OpenStack ports
              day0.network.openstack_rules_info:
                cluster: okd.example.com
                cloud: member
                nodes: [{name: master0, addresses: [10.0.0.10]}]
              register: rules
        """,
        facts=[
            FILTERS_FACT,
            FactDoc(
                "address_pairs",
                "The addresses and ranges in each port's allowed address pairs, by the name of its node.",
                returned="success",
            ),
            FactDoc(
                "missing",
                "The names of the nodes whose port was not found.",
                returned="success",
                type="list",
                elements="str",
            ),
            FactDoc(
                "external_ranges",
                "The ranges of the subnets on the cloud's external networks.",
                returned="success",
                type="list",
                elements="str",
            ),
        ],
    ),
    ModuleDoc(
        name="openstack_security_groups",
        provider=NeutronSecurityGroupsProvider,
        short_description="Keep a cluster's security groups in OpenStack",
        description=[
            "Makes a security group for each role and one for all nodes, and puts the nodes' ports in them.",
            "A rule whose source is a role names that role's group, so the rules stay the same when nodes join or "
            "leave.",
            "With O(infra_id), the rules are in the two groups that the OpenShift installer expects, each enough by "
            "itself.",
        ],
        version_added="0.1.0",
        requirements=["openstacksdk"],
        examples="""
            - name: Keep a cluster's security groups in OpenStack
              day0.network.openstack_security_groups:
                cluster: okd.example.com
                cloud: member
                groups: [control_plane, worker]
                networks: [10.0.0.0/24]
                rules:
                  - {protocol: tcp, ports: [10250], sources: [control_plane], destinations: [control_plane, worker]}
                  - {protocol: tcp, ports: [22], sources: [10.0.0.1/32], destinations: [control_plane, worker]}
        """,
        facts_description="The ids that the cloud assigned. In check mode, what does not exist yet is left out.",
        facts=[
            FactDoc(
                "security_groups",
                "The id of each security group, by its role. With O(infra_id), a role has the installer's group.",
                returned="when O(state=present)",
                sample={"worker": "6f1c9a52-0d3e-4b7a-8c21-5e9f3a7b1d04"},
            ),
        ],
    ),
]
