"""Options that modules of several kinds share. `argument_spec.py` explains how an option is defined.

Here and in every other options.py, a class that ends in `Arguments` holds options that the controller builds from the
plan, and one that ends in `Argument` holds the suboptions of one list entry. A provider's `options_class` ends in
`Options`, and adds the connection and the common options to its `Arguments`.
"""

from typing import Annotated, Literal, Optional, TypedDict

from .argument_spec import Option
from .placements import PlacementUpdate


class CommonOptions(TypedDict):
    """The options of every module."""

    cluster: Annotated[
        str,
        Option(
            "The cluster's full name, C(<name>.<base_domain>), such as V(okd.example.com). A module marks what it "
            "makes with this name and later changes only what carries that ownership marker, so use the same name in "
            "every run."
        ),
    ]
    state: Annotated[
        Literal["present", "absent"],
        Option(
            [
                "V(present) makes this cluster's objects match the options. See O(purge) for objects that the "
                "options no longer list. V(absent) removes everything that the module made for this cluster.",
                "A module whose name ends in C(_info) writes nothing in either state, and has no use for O(force), "
                "O(purge) or O(roles).",
            ],
            default="present",
        ),
    ]
    purge: Annotated[
        bool,
        Option(
            [
                "Whether to delete the objects that an earlier call made for this cluster, and that the options no "
                "longer list.",
                "Without it, a call with O(state=present) that would delete any fails, lists them and changes nothing.",
            ],
            default=False,
            version_added="0.3.0",
        ),
    ]
    force: Annotated[
        bool,
        Option(
            [
                "Whether to go ahead with a change that is refused because something else depends on the object, "
                "such as deleting a port that a server is attached to, or a group that someone else's rule names.",
                "With a DNS server, it lets a record hide names that resolve upstream. With a node's firewall, it "
                "removes the rules that keep earlier controllers' SSH open.",
            ],
            default=False,
        ),
    ]
    roles: Annotated[
        dict[str, str],
        Option(
            [
                "The role of each control plane, etcd and bootstrap node by its full name, such as "
                "C({master0.okd.example.com: control_plane}). Most modules store it with their ownership markers, so "
                "that the collection's playbooks can refuse to drop a master from a running cluster.",
                "You can leave it out when you call a module yourself.",
            ],
            default={},
        ),
    ]


class HostOptions(CommonOptions, total=False):
    """What every provider on a host is called with."""

    # These are not options of the modules. Only the collection's own runs pass them.
    inventory_name: str
    placements: Optional[PlacementUpdate]


class TlsOptions(TypedDict):
    """How a module checks the certificate of an API."""

    validate_certs: Annotated[
        bool,
        Option(
            "Whether to check the server's TLS certificate. For a private CA, set O(ca_path) and leave this on. "
            "While it is on, a plain HTTP URL is refused, except on loopback.",
            default=True,
        ),
    ]
    ca_path: Annotated[
        Optional[str],
        Option(
            "The path of a PEM file with the CA certificates to trust, such as V(/etc/pki/site-ca.pem). The file "
            "must be on the machine that runs the module.",
            is_path=True,
        ),
    ]


class SubnetArgument(TypedDict):
    cidr: Annotated[str, Option("The subnet's address range, such as V(192.0.2.0/24).")]
    gateway: Annotated[Optional[str], Option("The address of the subnet's default router, such as V(192.0.2.1).")]


class RuleArgument(TypedDict):
    protocol: Annotated[
        str,
        Option(
            "The IP protocol, as a name such as V(tcp), V(udp), V(icmp) or V(vrrp), or as a number. V(any) matches "
            "every protocol, and V(icmp) stands for ICMPv6 too."
        ),
    ]
    ports: Annotated[
        Optional[list[int]],
        Option(
            "The destination port, such as V([22]), or the first and last port of a range, such as V([30000, "
            "32767]). Without it, the rule allows the whole protocol."
        ),
    ]
    sources: Annotated[
        list[str],
        Option(
            "Who may send this traffic. Each entry is a role, such as V(control_plane), or an address range, such as "
            "V(192.0.2.0/24)."
        ),
    ]
    destinations: Annotated[
        list[str], Option("The roles of the nodes that accept this traffic, such as V([control_plane, worker]).")
    ]
    reason: Annotated[
        str,
        Option(
            "Why the rule exists, such as V(kubelet API). It is shown beside the rule where the firewall has comments.",
            default="",
        ),
    ]


class RulesArguments(TypedDict):
    """The rules of a firewall, on the nodes or in front of them."""

    rules: Annotated[
        list[RuleArgument],
        Option("The traffic to let in to the nodes. Outgoing traffic is not restricted.", default=[]),
    ]


class MembersArguments(TypedDict):
    """The addresses behind the roles that a firewall's rules name."""

    members: Annotated[
        dict[str, list[str]],
        Option(
            "The nodes' addresses by role, such as C({control_plane: [192.0.2.10], worker: [192.0.2.20]}). A role "
            "among a rule's sources stands for these addresses.",
            default={},
        ),
    ]


class VmArgument(TypedDict):
    name: Annotated[str, Option("The node's host name, such as V(master0).")]
    role: Annotated[Optional[str], Option("The node's role in the cluster, such as V(control_plane) or V(worker).")]
    vm: Annotated[Optional[str], Option("The name or id of the node's VM. The default is the node's name.")]
    nic: Annotated[
        Optional[str],
        Option(
            "The NIC that is on the machine network, such as V(net1) on Proxmox or V(ethernet1) on vSphere. It is "
            "needed only if the VM has several, and neither the MAC nor the network picks one."
        ),
    ]
    mac: Annotated[
        Optional[str],
        Option("The MAC address that this NIC has or should have, in lower case, such as V(52:54:00:00:00:10)."),
    ]
    addresses: Annotated[
        list[str], Option("The node's IP addresses, without prefix lengths, such as V([192.0.2.10]).", default=[])
    ]


class OptionalCredentialsOptions(TypedDict):
    """For a module that a run calls even if the user has given no credentials for it."""

    optional: Annotated[
        bool,
        Option(
            "Whether missing credentials are acceptable. If V(true), the module then does nothing, and returns a "
            "finding with the status C(skipped).",
            default=False,
        ),
    ]


class ManifestsArguments(TypedDict):
    """The manifests that an installer is given."""

    manifests: Annotated[
        dict[str, str],
        Option(
            "The manifests to deliver. Each key is a file name, such as C(99-day0-example.yaml), and each value is "
            "that file's YAML as text.",
            default={},
        ),
    ]
    installed: Annotated[
        bool,
        Option(
            [
                "Whether the cluster is installed already. The installer then takes no more manifests, so the module "
                "writes none, and lists those that differ in C(facts.undelivered_manifests).",
                "Otherwise, a manifest that differs from the one that the installer has built from is an error.",
            ],
            default=False,
            version_added="0.3.0",
        ),
    ]


class ManifestsOptions(CommonOptions, ManifestsArguments):
    """The options of every module that delivers manifests."""

    purpose: Annotated[
        str,
        Option(
            "One word that names this set of manifests, such as V(firewall). A run changes and removes only the "
            "manifests that have the same purpose, so that several tasks can each keep a set for one cluster.",
            default="sysctls",
        ),
    ]
