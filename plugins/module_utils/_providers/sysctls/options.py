"""The options of host_sysctls."""

from typing import Annotated, TypedDict

from ..._core.argument_spec import Option
from ..._core.options import HostOptions


class SysctlsArguments(TypedDict):
    sysctls: Annotated[
        dict[str, str],
        Option(
            'The values to set, by the name of each setting, such as C({net.ipv4.ip_forward: "1"}). An empty mapping '
            "removes what earlier runs set.",
            default={},
        ),
    ]
    modules: Annotated[
        list[str],
        Option(
            "The kernel modules that provide these settings, such as V([br_netfilter]). They are loaded at each "
            "boot, and at once if the kernel lacks one of the settings.",
            default=[],
        ),
    ]
    networks: Annotated[
        list[str],
        Option(
            "The machine networks, such as V([192.0.2.0/24]). When O(sysctls) turns forwarding on, the module "
            "refuses if the node's interface in these ranges has its own forwarding turned off.",
            default=[],
        ),
    ]
    disable_tunnel_offload: Annotated[
        bool,
        Option(
            "Whether to turn off UDP tunnel segmentation, now and at each boot, on the interfaces in O(networks) and "
            "on each vmxnet3 card. That driver is known to corrupt VXLAN packets with it. The module installs "
            "ethtool if it is missing.",
            default=False,
            version_added="0.2.0",
        ),
    ]


class SysctlsOptions(HostOptions, SysctlsArguments):
    """All options of host_sysctls."""
