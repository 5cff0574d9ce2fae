"""The options of vsphere_vms."""

from typing import Annotated, Optional, TypedDict

from ..._core.argument_spec import Option
from ..._core.options import CommonOptions, OptionalCredentialsOptions, SubnetArgument, TlsOptions


class VsphereConnectionOptions(TlsOptions):
    """How to log in to vCenter."""

    address: Annotated[
        Optional[str],
        Option(
            "The host name or address of vCenter, such as V(vcenter.example.com). The default is E(VMWARE_HOST).",
            environment_variable="VMWARE_HOST",
        ),
    ]
    port: Annotated[
        Optional[int],
        Option(
            "The TCP port of vCenter's API. The default is E(VMWARE_PORT), or else 443.",
            environment_variable="VMWARE_PORT",
        ),
    ]
    username: Annotated[
        Optional[str],
        Option(
            "The user to log in as, such as V(day0@vsphere.local). The default is E(VMWARE_USER).",
            environment_variable="VMWARE_USER",
        ),
    ]
    password: Annotated[
        Optional[str],
        Option(
            "The password of the user that O(username) names. The default is E(VMWARE_PASSWORD).",
            no_log=True,
            environment_variable="VMWARE_PASSWORD",
        ),
    ]


class VsphereSurveyOptions(VsphereConnectionOptions):
    """Where to look for VMs in one vCenter. The playbook `init` takes these too."""

    datacenter: Annotated[
        Optional[str],
        Option("The name or path of the datacenter in which to look for VMs and networks. The default is all of them."),
    ]
    folder: Annotated[
        Optional[str],
        Option(
            "The folder in which to look for the VMs, as a full path such as V(/dc1/vm/okd), or as a path below the "
            "datacenter's C(vm) folder such as V(okd)."
        ),
    ]


class VsphereDomainArgument(TypedDict):
    name: Annotated[str, Option("The name by which a node and the findings refer to it, such as V(east).")]
    address: Annotated[Optional[str], Option("The host name or address of its vCenter. The default is O(address).")]
    port: Annotated[Optional[int], Option("The TCP port of that vCenter's API. The default is O(port).")]
    datacenter: Annotated[Optional[str], Option("The name or path of its datacenter. The default is O(datacenter).")]
    folder: Annotated[
        Optional[str], Option("The folder that holds its VMs, written as for O(folder), which is the default.")
    ]
    networks: Annotated[
        list[str],
        Option(
            "The port groups that a node's NIC may be on, the main one first. The default is O(network).", default=[]
        ),
    ]


class VsphereLoginArgument(TypedDict):
    address: Annotated[str, Option("The vCenter's host name or address, as O(failure_domains) has it.")]
    username: Annotated[Optional[str], Option("The user to log in as there. The default is O(username).")]
    password: Annotated[Optional[str], Option("The password of that user. The default is O(password).", no_log=True)]


class VsphereDomainOptions(VsphereSurveyOptions):
    """Where to look for VMs and port groups, in one vCenter or several."""

    network: Annotated[
        Optional[str],
        Option(
            "The name or path of the port group that the NICs should be on. A NIC on another one is reported, not "
            "moved."
        ),
    ]
    failure_domains: Annotated[
        list[VsphereDomainArgument],
        Option(
            "The places in which to look for the VMs, if there are several. A name that two VMs have there is an "
            "error. O(state=absent) cleans the vCenter of each.",
            default=[],
            version_added="0.2.0",
        ),
    ]
    vcenters: Annotated[
        list[VsphereLoginArgument],
        Option(
            "The credentials of those vCenters that do not take O(username) and O(password).",
            default=[],
            version_added="0.2.0",
        ),
    ]


class VsphereNodeArgument(TypedDict):
    name: Annotated[str, Option("The node's host name, such as V(master0).")]
    role: Annotated[
        Optional[str],
        Option("The node's role in the cluster, such as V(worker). With V(other), C(disk.EnableUUID) is not set."),
    ]
    vm: Annotated[Optional[str], Option("The name or id of the node's VM. The default is the node's name.")]
    nic: Annotated[
        Optional[str],
        Option(
            "The NIC that is on the machine network, such as V(ethernet1). It is needed only if the VM has several, "
            "and neither the MAC nor the network picks one."
        ),
    ]
    mac: Annotated[
        Optional[str],
        Option("The MAC address that this NIC has or should have, in lower case, such as V(00:50:56:00:00:10)."),
    ]
    addresses: Annotated[
        list[str], Option("The node's IP addresses, without prefix lengths, such as V([192.0.2.10]).", default=[])
    ]
    failure_domain: Annotated[
        Optional[str],
        Option(
            "The name of the one among O(failure_domains) in which to look for the VM. The default is all.",
            version_added="0.2.0",
        ),
    ]
    network: Annotated[
        Optional[str],
        Option(
            "The port group that this node's NIC should be on, in place of its failure domain's or O(network).",
            version_added="0.2.0",
        ),
    ]
    bond_macs: Annotated[
        list[str],
        Option(
            "The MACs of the VM's NICs that the kernel arguments join in a bond, in lower case.",
            default=[],
            version_added="0.2.0",
        ),
    ]
    node_vlan: Annotated[
        Optional[int],
        Option(
            "The VLAN with which the node tags its own frames, such as V(30). Its port group must be a trunk.",
            version_added="0.2.0",
        ),
    ]
    vlan_parent: Annotated[
        Optional[str],
        Option(
            "The name that the node's system gives its NIC, such as V(ens192). A VLAN that is not on a bond needs it.",
            version_added="0.2.0",
        ),
    ]


class VsphereVmsArguments(TypedDict):
    nodes: Annotated[
        list[VsphereNodeArgument],
        Option("The cluster's nodes, each of which is a VM. The module does not create VMs.", default=[]),
    ]
    static: Annotated[
        bool,
        Option(
            "Whether to give each VM kernel arguments for its fixed addresses, for a network without DHCP. They are "
            "made from O(nodes), O(subnets) and O(nameservers).",
            default=False,
        ),
    ]
    reads_kernel_arguments: Annotated[
        bool,
        Option(
            "Whether the nodes' system reads those kernel arguments, as CoreOS from the OVA does. If it does not, "
            "removing them takes no address from a node.",
            default=True,
            version_added="0.3.0",
        ),
    ]
    subnets: Annotated[
        list[SubnetArgument],
        Option(
            "The networks that the nodes' addresses are in. They give the kernel arguments their netmask and router.",
            default=[],
        ),
    ]
    nameservers: Annotated[
        list[str],
        Option(
            "The addresses of the DNS resolvers to put into the kernel arguments, such as V([192.0.2.2]).", default=[]
        ),
    ]
    mtu: Annotated[
        Optional[int],
        Option("The MTU that the nodes will use, such as V(9000). The switch's MTU is checked against it."),
    ]
    bonding: Annotated[
        dict[str, object],
        Option(
            "The kernel's options for the nodes' bonds, such as C({mode: 802.3ad, lacp_rate: fast}). Unless they are "
            "given here, C(mode) is V(active-backup) and C(miimon) is V(100).",
            default={},
            version_added="0.2.0",
        ),
    ]
    tunnel_port: Annotated[
        Optional[int],
        Option(
            "The UDP port of the cluster's overlay network, such as V(4789). The module warns if it clashes with NSX."
        ),
    ]
    offload_is_suspect: Annotated[
        bool,
        Option(
            "Whether to warn of VMs whose vmxnet3 NIC may lose tunnel packets to its offload. Set it for a VXLAN "
            "overlay whose nodes do not turn that offload off.",
            default=False,
        ),
    ]


class VsphereVmsOptions(CommonOptions, VsphereDomainOptions, OptionalCredentialsOptions, VsphereVmsArguments):
    """All options of vsphere_vms."""
