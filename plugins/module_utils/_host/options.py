"""Options that the modules for a node's firewall share."""

from typing import Annotated, Optional

from .._core.argument_spec import Option
from .._core.options import HostOptions, MembersArguments, RulesArguments


class NodeFirewallArguments(RulesArguments, MembersArguments):
    """The rules, with what one node needs to apply them."""

    role: Annotated[
        Optional[str],
        Option(
            "The role of the node that the module runs on, such as V(worker). The node gets only the rules that have "
            "this role among their destinations."
        ),
    ]
    etcd: Annotated[
        bool,
        Option(
            "Whether the node gets the rules for the role V(etcd) too, beside those for O(role).",
            default=False,
            version_added="0.2.0",
        ),
    ]
    networks: Annotated[
        list[str],
        Option(
            "The machine networks, which are the ranges that the nodes' own addresses are in, such as "
            "V([192.0.2.0/24]). The node must have an address in one of them, and that side of the node is filtered. "
            "On its other interfaces, only the ports of etcd, the kubelet and Ignition are.",
            default=[],
        ),
    ]
    pod_networks: Annotated[
        list[str],
        Option(
            "The ranges that pods get their addresses from, such as V([10.128.0.0/14]). With firewalld they get a "
            "zone that accepts everything. The node routes for them, and lets its own pods reach its kubelet.",
            default=[],
        ),
    ]
    admin_is_known: Annotated[
        bool,
        Option(
            "Set this to V(true) to confirm that O(rules) allows connections from the people who administer the "
            "node. Without it, the module refuses to filter a node for the first time, because that could lock them "
            "out.",
            default=False,
        ),
    ]
    filter_forwarded: Annotated[
        bool,
        Option(
            "Whether O(rules) also applies to ports that the node forwards, such as NodePorts, hostPorts and a "
            "container's published ports. Otherwise they are open to anyone who can reach the node.",
            default=True,
            version_added="0.2.0",
        ),
    ]
    filter_routed: Annotated[
        bool,
        Option(
            "Whether the node routes to and from the machine network only for O(members), O(pod_networks), and the "
            "O(rules) that have an address range among their destinations. Otherwise anyone can use the node as a "
            "router, and reach the addresses of its other interfaces through the machine network.",
            default=True,
            version_added="0.3.0",
        ),
    ]


class NodeFirewallOptions(HostOptions, NodeFirewallArguments):
    """The options of nftables_rules and firewalld_rules."""
