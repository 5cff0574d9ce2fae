"""The options of the NSX modules."""

from typing import Annotated, Optional, TypedDict

from ..._core.argument_spec import Option
from ..._core.options import CommonOptions, MembersArguments, RulesArguments, TlsOptions
from ..._dhcp.options import ReservationsArguments


class NsxSessionOptions(CommonOptions, TlsOptions):
    """The options of every NSX module."""

    url: Annotated[str, Option("The base URL of NSX Manager, such as V(https://nsx.example.com).")]
    username: Annotated[str, Option("The user to log in to NSX Manager as.")]
    password: Annotated[str, Option("The password of the user that O(username) names.", no_log=True)]


class NsxDhcpArguments(ReservationsArguments):
    nameservers: Annotated[
        list[str],
        Option(
            "The addresses of the DNS resolvers that the machines need, such as V([192.0.2.2]). For IPv4, the module "
            "warns if the segment hands out others, and does not change the segment. For IPv6 they go into each "
            "binding, and the default is the segment's.",
            default=[],
        ),
    ]


class NsxDhcpOptions(NsxSessionOptions, NsxDhcpArguments):
    """All options of nsx_reservations."""

    segment: Annotated[str, Option("The name or id of the NSX segment that the machines are on.")]
    other_segments: Annotated[
        list[str],
        Option(
            "The names or ids of further segments. An address that O(segment) does not serve is reserved on the one "
            "that does. A name that no segment has is ignored.",
            default=[],
            version_added="0.2.0",
        ),
    ]


class NsxOutboundRuleArgument(TypedDict):
    protocol: Annotated[str, Option("The IP protocol's name or number, such as V(udp), or V(any).")]
    ports: Annotated[
        Optional[list[int]],
        Option("One destination port, or the first and last of a range, such as V([53]). The default is all."),
    ]
    sources: Annotated[list[str], Option("The senders, each a role in O(members) or an address range.")]
    destinations: Annotated[
        list[str],
        Option(
            "The receivers' addresses or ranges, such as V([192.0.2.2]). A host name gets no rule, and is named in a "
            "warning if the default rule drops."
        ),
    ]
    reason: Annotated[str, Option("Why the traffic is needed. It becomes the rule's name.", default="")]


class NsxFirewallArguments(RulesArguments, MembersArguments):
    outbound: Annotated[
        list[NsxOutboundRuleArgument],
        Option(
            "What the nodes may send to others, even where NSX's default rule drops.", default=[], version_added="0.2.0"
        ),
    ]
    vm_ids: Annotated[
        list[str],
        Option(
            "The instance UUIDs of the VMs that the policy applies to. M(day0.network.vsphere_vms) returns them.",
            default=[],
        ),
    ]
    admin_is_known: Annotated[
        bool,
        Option(
            "Set this to V(true) to confirm that O(rules) allows connections from the people who administer the "
            "nodes. Without it, the module refuses to create the policy, because that could lock them out.",
            default=False,
        ),
    ]


class NsxFirewallOptions(NsxSessionOptions, NsxFirewallArguments):
    """All options of nsx_firewall."""


class NsxNodeArgument(TypedDict):
    name: Annotated[str, Option("The name under which the node's rules are returned, such as V(master0).")]
    vm_id: Annotated[str, Option("The instance UUID of the node's VM. M(day0.network.vsphere_vms) returns it.")]
    addresses: Annotated[list[str], Option("The node's IP addresses, such as V([192.0.2.10]).", default=[])]


class NsxRulesInfoArguments(TypedDict):
    nodes: Annotated[list[NsxNodeArgument], Option("The nodes whose rules are read.", default=[])]


class NsxRulesInfoOptions(NsxSessionOptions, NsxRulesInfoArguments):
    """All options of nsx_rules_info."""
