"""The options of the OpenStack modules."""

# pylint: disable=duplicate-bases  # it takes the bases that two TypedDicts share for an error

from typing import Annotated, Literal, Optional, TypedDict

from ..._core.argument_spec import Option
from ..._core.options import CommonOptions, RulesArguments, SubnetArgument
from ..._dns.options import ZoneRecordsArguments


class OpenStackCloudOptions(TypedDict):
    """How to log in to the cloud."""

    cloud: Annotated[
        Optional[str],
        Option(
            "The name of the entry in C(clouds.yaml) to log in with, such as V(production). Without it, the C(OS_*) "
            "environment variables are used."
        ),
    ]
    region: Annotated[
        Optional[str],
        Option(
            "The region to work in, such as V(RegionOne). The default is C(region_name) of the entry in "
            "C(clouds.yaml), then E(OS_REGION_NAME). A cloud with several regions needs one of these.",
            version_added="0.3.0",
        ),
    ]
    auth: Annotated[
        Optional[dict[str, object]],
        Option(
            "The credentials, in the form of the C(auth) mapping of C(clouds.yaml), with keys such as C(auth_url), "
            "C(username), C(password) and C(project_name), or else C(application_credential_id) and "
            "C(application_credential_secret). It may also hold C(auth_type) and C(region_name). Use it to keep them "
            "in Ansible Vault.",
            no_log=True,
        ),
    ]
    validate_certs: Annotated[
        Optional[bool],
        Option(
            "Whether to check the TLS certificates of the cloud's APIs. The default is the setting in "
            "C(clouds.yaml), or else V(true). While it is on, a plain HTTP URL is refused, except on loopback."
        ),
    ]
    ca_path: Annotated[
        Optional[str],
        Option(
            "The path of a PEM file with the CA certificates to trust for the cloud's APIs, such as "
            "V(/etc/pki/site-ca.pem).",
            is_path=True,
        ),
    ]


class OpenStackSessionOptions(CommonOptions, OpenStackCloudOptions):
    """The options of every OpenStack module."""


class DesignateOptions(OpenStackSessionOptions, ZoneRecordsArguments):
    """All options of designate_records."""


class InfraIdArguments(TypedDict):
    """The id by which the OpenShift installer knows its objects."""

    infra_id: Annotated[
        Optional[str],
        Option(
            "The C(infraID) of the OpenShift installer's C(metadata.json), such as V(ocp-x7k2p). What the module "
            "makes gets the tag C(openshiftClusterID), so C(openshift-install destroy cluster) deletes it, and new "
            "objects get the installer's names.",
            version_added="0.2.0",
        ),
    ]
    keep_infra_id: Annotated[
        bool,
        Option(
            "Whether the id that an earlier run set stays active when O(infra_id) is left out.",
            default=False,
            version_added="0.2.0",
        ),
    ]


class NeutronSubnetArgument(SubnetArgument):
    network: Annotated[
        Optional[str],
        Option("The name or id of the Neutron network that this subnet is on. The default is O(network)."),
    ]


class NeutronSubnetsArguments(TypedDict):
    """Where the addresses of ports and load balancers come from."""

    subnets: Annotated[
        list[NeutronSubnetArgument],
        Option("The subnets that addresses come from. They are found by their ranges.", default=[]),
    ]
    network: Annotated[
        Optional[str], Option("The name or id of the Neutron network. The default is the network that has O(subnets).")
    ]
    subnet: Annotated[
        Optional[str],
        Option("The name or id of the first of O(subnets). It is needed only where several subnets have that range."),
    ]
    create_network: Annotated[
        bool,
        Option(
            "Whether M(day0.network.openstack_ports) makes the network, its subnets and a router if they do not exist.",
            default=False,
        ),
    ]


class FloatingAddressArgument(TypedDict):
    name: Annotated[
        str,
        Option(
            "What the address is for, such as V(api) or V(ingress). An allocated address is returned under this name."
        ),
    ]
    address: Annotated[
        str, Option("A floating address that the project already has, or V(auto) to allocate one.", default="auto")
    ]
    target: Annotated[
        str, Option("Where the address leads, as a fixed address, or for a port also as that port's name.")
    ]


class FloatingArguments(TypedDict):
    """The floating addresses of ports and load balancers."""

    public: Annotated[
        list[FloatingAddressArgument],
        Option("The floating addresses through which the cluster is reached from outside.", default=[]),
    ]
    public_state: Annotated[
        Literal["attached", "detached", "unchanged"],
        Option(
            "Whether the addresses of O(public) lead to their targets. The OpenShift installer refuses one that "
            "does. V(unchanged) leaves each as it is, and a new one detached.",
            default="attached",
            version_added="0.2.0",
        ),
    ]


class OpenStackPortArgument(TypedDict):
    name: Annotated[str, Option("The name of the node or the VIP, such as V(master0) or V(api).")]
    role: Annotated[
        str,
        Option(
            "The node's role, such as V(control_plane) or V(worker). Use V(vip) for an address that the nodes share. "
            "Use V(pool) for a range that they share, and name it by that range, as in V(192.0.2.200-192.0.2.250)."
        ),
    ]
    addresses: Annotated[
        list[str],
        Option(
            "The port's fixed addresses, such as V([192.0.2.10]). Neutron assigns those that you leave out.", default=[]
        ),
    ]
    mac: Annotated[Optional[str], Option("The port's MAC address. Neutron assigns one if you leave it out.")]
    port: Annotated[
        Optional[str],
        Option("The name or id of an existing port to use instead of a new one. That port is never deleted."),
    ]
    etcd: Annotated[
        bool, Option("Whether the port joins the group of the role V(etcd) too.", default=False, version_added="0.2.0")
    ]


class OpenStackPortsArguments(NeutronSubnetsArguments, InfraIdArguments, FloatingArguments):
    ports: Annotated[
        list[OpenStackPortArgument],
        Option("The ports of the cluster, one for each node and one for each VIP.", default=[]),
    ]
    external_network: Annotated[
        Optional[str],
        Option(
            "The name or id of the network that floating addresses and a new router's uplink come from. Floating "
            "addresses need it only if the cloud has several external networks."
        ),
    ]
    balancer_addresses: Annotated[
        list[str],
        Option(
            "The addresses of M(day0.network.octavia_listeners). No port keeps one, and a floating address for one "
            "is only allocated here.",
            default=[],
            version_added="0.2.0",
        ),
    ]
    join_groups: Annotated[
        bool,
        Option(
            "Whether to put new ports in the groups of M(day0.network.openstack_security_groups), which must run "
            "first.",
            default=False,
        ),
    ]
    pod_networks: Annotated[
        list[str],
        Option(
            "The ranges that pods get their addresses from, such as V([10.128.0.0/14]). O(pods_are_routed) says "
            "whether the nodes may send from them.",
            default=[],
        ),
    ]
    pods_are_routed: Annotated[
        bool,
        Option(
            "Whether to allow O(pod_networks) as address pairs on the nodes' ports. A CNI that routes pod traffic "
            "without a tunnel needs this.",
            default=False,
        ),
    ]
    nameservers: Annotated[
        list[str],
        Option(
            "The addresses of the DNS resolvers that the subnets should hand out, such as V([192.0.2.2]).", default=[]
        ),
    ]
    keep_free: Annotated[
        list[str],
        Option(
            "Addresses to keep out of a new subnet's allocation pool, in addition to those of O(ports).", default=[]
        ),
    ]
    ntp: Annotated[
        list[str],
        Option("The IPv4 addresses of time servers. Each node's port hands out the first one by DHCP.", default=[]),
    ]
    mtu: Annotated[
        Optional[int],
        Option(
            "The MTU that the nodes need, such as V(1450). A new network gets it, and an existing one is checked "
            "against it."
        ),
    ]


class OpenStackPortsOptions(OpenStackSessionOptions, OpenStackPortsArguments):
    """All options of openstack_ports."""


class OctaviaMemberArgument(TypedDict):
    name: Annotated[str, Option("The node's name, such as V(master0).")]
    addresses: Annotated[
        list[str],
        Option("One for each family. If you leave them out, a member that exists stays as it is.", default=[]),
    ]


class OctaviaListenerArgument(TypedDict):
    name: Annotated[str, Option("What it is for, such as V(api). It becomes part of the names in Octavia.")]
    port: Annotated[int, Option("The TCP port of the listener and of its members, such as V(6443).")]
    addresses: Annotated[
        list[str], Option("Free addresses in O(subnets), such as V([192.0.2.5]). Each is a load balancer's.")
    ]
    members: Annotated[list[OctaviaMemberArgument], Option("The nodes behind it.", default=[])]
    health_path: Annotated[
        Optional[str], Option("With V(amphora), the path that a healthy member serves over HTTPS, such as V(/readyz).")
    ]
    sticky: Annotated[
        bool, Option("With V(amphora), whether a client's address always leads to the same member.", default=False)
    ]
    clients: Annotated[
        list[str], Option("With V(amphora), the ranges that may connect. Without any, all may.", default=[])
    ]


class OctaviaArguments(NeutronSubnetsArguments, InfraIdArguments, FloatingArguments):
    driver: Annotated[
        Optional[Literal["amphora", "ovn"]],
        Option(
            "Octavia's provider. The default is V(amphora) where the cloud has it, else V(ovn). V(ovn) checks a "
            "member by connecting, and passes on the client's own address."
        ),
    ]
    listeners: Annotated[
        list[OctaviaListenerArgument],
        Option("The ports to balance. Each passes TCP through, without ending TLS.", default=[]),
    ]


class OctaviaOptions(OpenStackSessionOptions, OctaviaArguments):
    """All options of octavia_listeners."""


class OpenStackGroupMemberArgument(TypedDict):
    name: Annotated[str, Option("The node's name, as it was given to M(day0.network.openstack_ports).")]
    role: Annotated[str, Option("The node's role, which is one of O(groups).")]
    port: Annotated[
        Optional[str],
        Option(
            "The name or id of a port that someone else made for the node. It keeps the groups that it already has."
        ),
    ]
    etcd: Annotated[
        bool, Option("Whether the port joins the group of the role V(etcd) too.", default=False, version_added="0.2.0")
    ]


class OpenStackSecurityGroupsArguments(RulesArguments, InfraIdArguments):
    remote_groups: Annotated[
        Optional[bool],
        Option(
            "Whether a rule from a role names that role's group. If V(false), it names O(networks), which is faster "
            "on ML2/OVS and allows every machine there. The default is V(true), but with O(infra_id) only for TCP "
            "ports 10250 and 22623 and for what masters alone send.",
            version_added="0.2.0",
        ),
    ]
    groups: Annotated[
        list[str], Option("The roles that each get a security group, such as V([control_plane, worker]).", default=[])
    ]
    networks: Annotated[
        list[str],
        Option(
            "The machine networks, such as V([192.0.2.0/24]). They decide whether rules are made for IPv4, IPv6 or "
            "both.",
            default=[],
        ),
    ]
    nodes: Annotated[
        list[OpenStackGroupMemberArgument], Option("The nodes whose ports are put in the groups.", default=[])
    ]


class OpenStackSecurityGroupsOptions(OpenStackSessionOptions, OpenStackSecurityGroupsArguments):
    """All options of openstack_security_groups."""


class OpenStackNodeArgument(TypedDict):
    name: Annotated[str, Option("The name under which the node's rules are returned, such as V(master0).")]
    addresses: Annotated[
        list[str], Option("The node's IP addresses, such as V([192.0.2.10]). Its port is found by them.", default=[])
    ]
    port: Annotated[Optional[str], Option("The name or id of the node's port, to find it without its addresses.")]


class OpenStackRulesInfoArguments(TypedDict):
    nodes: Annotated[list[OpenStackNodeArgument], Option("The nodes whose rules are read.", default=[])]


class OpenStackRulesInfoOptions(OpenStackSessionOptions, OpenStackRulesInfoArguments):
    """All options of openstack_rules_info."""
