"""The options of the Proxmox modules."""

# pylint: disable=duplicate-bases  # it takes the bases that two TypedDicts share for an error

from typing import Annotated, Literal, Optional, TypedDict

from ..._core.argument_spec import Option
from ..._core.options import (
    CommonOptions,
    MembersArguments,
    OptionalCredentialsOptions,
    RulesArguments,
    SubnetArgument,
    TlsOptions,
    VmArgument,
)


class ProxmoxConnectionOptions(TlsOptions):
    """How to log in to the API."""

    address: Annotated[
        Optional[str],
        Option(
            "The host name or address of the Proxmox VE API, such as V(pve.example.com), or its URL as the browser "
            "shows it. A port in it comes before O(port). The default is E(PROXMOX_HOST).",
            environment_variable="PROXMOX_HOST",
        ),
    ]
    port: Annotated[
        Optional[int],
        Option(
            "The TCP port of the API. The default is E(PROXMOX_PORT), or else 8006.",
            environment_variable="PROXMOX_PORT",
        ),
    ]
    user: Annotated[
        Optional[str],
        Option(
            "The user to log in as, with its realm, such as V(day0@pve). The default is E(PROXMOX_USER).",
            environment_variable="PROXMOX_USER",
        ),
    ]
    password: Annotated[
        Optional[str],
        Option(
            "The password of O(user), if you do not use an API token. The default is E(PROXMOX_PASSWORD).",
            no_log=True,
            environment_variable="PROXMOX_PASSWORD",
        ),
    ]
    token_id: Annotated[
        Optional[str],
        Option(
            "The name of an API token of O(user), such as V(ansible). The default is E(PROXMOX_TOKEN_ID).",
            no_log=False,
            environment_variable="PROXMOX_TOKEN_ID",
        ),
    ]
    token_secret: Annotated[
        Optional[str],
        Option(
            "The secret of the API token that O(token_id) names. The default is E(PROXMOX_TOKEN_SECRET).",
            no_log=True,
            environment_variable="PROXMOX_TOKEN_SECRET",
        ),
    ]


class ProxmoxSessionOptions(CommonOptions, ProxmoxConnectionOptions):
    """The options of every Proxmox module."""


class ProxmoxNodesArguments(TypedDict):
    """The guests that a module works on."""

    nodes: Annotated[
        list[VmArgument],
        Option("The cluster's nodes, each of which is a VM. The module does not create VMs.", default=[]),
    ]


class ProxmoxGuestArguments(ProxmoxNodesArguments):
    """The guests, with the bridge that picks each one's NIC."""

    bridge: Annotated[
        Optional[str],
        Option(
            "The bridge or vnet of the machine network, such as V(vmbr0). It picks the NIC of a VM that has several."
        ),
    ]


class ProxmoxGuestOptions(ProxmoxSessionOptions, ProxmoxGuestArguments):
    """What the options of every Proxmox module have in common. Some describe `bridge` in their own words."""


class ProxmoxNodeNetworkArgument(TypedDict):
    name: Annotated[str, Option("The node's name, as O(nodes) has it.")]
    bridge: Annotated[Optional[str], Option("The bridge or vnet that its NIC should be on. The default is O(bridge).")]
    vlan: Annotated[Optional[int], Option("The VLAN tag that its NIC should have. The default is O(vlan).")]


class ProxmoxNodeNetworksArguments(TypedDict):
    """The exceptions to a module's `bridge` and `vlan`."""

    node_networks: Annotated[
        list[ProxmoxNodeNetworkArgument],
        Option("The nodes whose NIC has a bridge or a VLAN tag of its own.", default=[], version_added="0.2.0"),
    ]


class ProxmoxNetworkArguments(ProxmoxNodesArguments, ProxmoxNodeNetworksArguments):
    """The guests, with the bridge and the VLAN that each one's NIC should have."""

    bridge: Annotated[Optional[str], Option("The bridge or vnet that the NICs should be on, such as V(vmbr0).")]
    vlan: Annotated[Optional[int], Option("The VLAN tag that the NICs should have, such as V(10).")]


class ProxmoxNicsArguments(ProxmoxNetworkArguments):
    untagged: Annotated[
        bool,
        Option(
            "Whether to take any VLAN tag and trunks off the NICs, whatever O(vlan) says. Proxmox starts no VM that "
            "has one on a vnet that is not VLAN-aware.",
            default=False,
            version_added="0.2.0",
        ),
    ]
    subnets: Annotated[
        list[SubnetArgument],
        Option(
            "The machine networks. Only the addresses that lie in one of them are returned.",
            default=[],
            version_added="0.2.0",
        ),
    ]
    address_check: Annotated[
        Literal["none", "compare", "require"],
        Option(
            "V(compare) warns of an address or a gateway that differs from O(nodes) and O(subnets). V(require) also "
            "warns where Proxmox gives a node no fixed address. V(none) does neither.",
            default="compare",
            version_added="0.2.0",
        ),
    ]


class ProxmoxNicsOptions(ProxmoxSessionOptions, OptionalCredentialsOptions, ProxmoxNicsArguments):
    """All options of proxmox_nics."""


class ProxmoxCloudInitArguments(ProxmoxGuestArguments, ProxmoxNodeNetworksArguments):
    vlan: Annotated[
        Optional[int],
        Option(
            "The VLAN tag of the machine network, such as V(10). Only a guest on the same bridge and VLAN can be in "
            "the way of an address. The default is the tag that the node's NIC has."
        ),
    ]
    subnets: Annotated[
        list[SubnetArgument],
        Option("The machine networks. They give each address its prefix length and gateway.", default=[]),
    ]
    nameservers: Annotated[
        list[str],
        Option(
            "The addresses of DNS resolvers, such as V([192.0.2.2]). Without any, each VM keeps its setting.",
            default=[],
        ),
    ]
    search: Annotated[
        list[str],
        Option("The DNS search domains, such as V([example.com]). Without any, each VM keeps its setting.", default=[]),
    ]


class ProxmoxCloudInitOptions(ProxmoxSessionOptions, ProxmoxCloudInitArguments):
    """All options of proxmox_cloud_init."""


class ProxmoxFirewallArguments(ProxmoxGuestArguments, ProxmoxNodeNetworksArguments, RulesArguments, MembersArguments):
    vlan: Annotated[
        Optional[int],
        Option(
            "The VLAN tag of the machine network, such as V(10). With O(bridge), it tells a node's VM from someone "
            "else's that has the same name. This module moves no NIC.",
            version_added="0.2.0",
        ),
    ]
    etcd_nodes: Annotated[
        list[str],
        Option(
            "The names of those in O(nodes) that get the group of the role V(etcd) too, beside their own role's.",
            default=[],
            version_added="0.2.0",
        ),
    ]
    shared_addresses: Annotated[
        list[str],
        Option(
            "The virtual addresses and ranges that any node may send from, such as the API's VIP. They matter only "
            "for VMs that have an IP filter.",
            default=[],
        ),
    ]
    admin: Annotated[
        list[str],
        Option(
            "The ranges that administrators connect from, such as V([198.51.100.0/24]). The module needs them before "
            "it starts to filter a running VM, or turns on the datacenter's firewall.",
            default=[],
        ),
    ]
    only_if_active: Annotated[
        bool,
        Option(
            "Whether to write nothing while the datacenter's firewall is off. Rules that the cluster already has are "
            "still maintained.",
            default=False,
            version_added="0.2.0",
        ),
    ]
    enable_datacenter: Annotated[
        bool,
        Option(
            [
                "Whether to turn on the datacenter's firewall. Its input policy becomes C(ACCEPT), so the hosts stay "
                "open. O(admin) must hold the address of the machine that runs the module, and is added to the "
                "C(management) ipset.",
                "None of this is undone by O(state=absent).",
            ],
            default=False,
        ),
    ]


class ProxmoxFirewallOptions(ProxmoxSessionOptions, ProxmoxFirewallArguments):
    """All options of proxmox_firewall."""


class ProxmoxRulesInfoArguments(ProxmoxGuestArguments):
    only_if_active: Annotated[
        bool,
        Option(
            "Whether to return no filters at all while the datacenter's firewall is off.",
            default=False,
            version_added="0.2.0",
        ),
    ]


class ProxmoxRulesInfoOptions(ProxmoxSessionOptions, ProxmoxRulesInfoArguments):
    """All options of proxmox_rules_info."""


class ProxmoxSdnArguments(ProxmoxNodesArguments):
    bridge: Annotated[
        Optional[str], Option("The name of the vnet to make. The default is derived from the cluster's name.")
    ]
    subnets: Annotated[list[SubnetArgument], Option("The subnets to make in the vnet.", default=[])]
    nameservers: Annotated[
        list[str],
        Option(
            "The addresses of DNS resolvers, such as V([192.0.2.2]). Each subnet hands out the first of its family.",
            default=[],
        ),
    ]
    mtu: Annotated[Optional[int], Option("The MTU of the zone, such as V(1450).")]
    pool: Annotated[
        list[str],
        Option(
            "The first and last address of the range from which Proxmox assigns addresses itself, such as "
            "V([192.0.2.200, 192.0.2.250]). The default is the longest run of addresses that no node has.",
            default=[],
        ),
    ]
    keep_free: Annotated[
        list[str],
        Option("Addresses to keep out of the default for O(pool), in addition to those of the nodes.", default=[]),
    ]
    snat: Annotated[
        Optional[bool],
        Option(
            "Whether the host masquerades what leaves the vnet. Set V(false) if your router has a route to the vnet. "
            "If it is not set, each subnet keeps its setting, and one without masquerading gets a warning.",
            version_added="0.2.0",
        ),
    ]


class ProxmoxSdnOptions(ProxmoxSessionOptions, ProxmoxSdnArguments):
    """All options of proxmox_sdn."""
