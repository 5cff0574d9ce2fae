"""The options of haproxy_listeners."""

from typing import Annotated, Optional, TypedDict

from ..._core.argument_spec import Option
from ..._core.options import HostOptions


class HaproxyMemberArgument(TypedDict):
    name: Annotated[str, Option("The node's name in HAProxy's configuration and logs, such as V(master0).")]
    address: Annotated[str, Option("The address at which HAProxy reaches the node, such as V(192.0.2.10).")]


class HaproxyListenerArgument(TypedDict):
    name: Annotated[str, Option("A label for the listener in HAProxy's configuration and logs, such as V(api).")]
    port: Annotated[
        int, Option("The TCP port to listen on, such as V(6443). The members are reached on the same port.")
    ]
    addresses: Annotated[
        list[str],
        Option(
            "The addresses to listen on, such as V([192.0.2.2]). The host must already have them, unless O(peers) is "
            "given."
        ),
    ]
    members: Annotated[list[HaproxyMemberArgument], Option("The nodes that connections are passed to.", default=[])]
    health_path: Annotated[
        Optional[str],
        Option(
            "The path to ask each member for over HTTPS to see whether it is healthy, such as V(/readyz). Without "
            "it, a member is healthy when it accepts a TCP connection."
        ),
    ]
    sticky: Annotated[
        bool,
        Option(
            "Whether each client address stays with one member. If V(false), the members take turns.", default=False
        ),
    ]
    inside_only: Annotated[
        bool,
        Option(
            "Whether to reject clients outside O(networks), as port 22623 needs because it serves Ignition configs.",
            default=False,
        ),
    ]
    sources: Annotated[
        Optional[list[str]],
        Option(
            [
                "The IP ranges that may connect, such as V([192.0.2.10/32, 198.51.100.0/24]). The load balancer's "
                "own hosts always may. It takes the place of O(listeners[].inside_only).",
                "Without either option, anyone may connect.",
            ],
            version_added="0.3.0",
        ),
    ]


class HaproxyArguments(TypedDict):
    listeners: Annotated[
        list[HaproxyListenerArgument],
        Option("The ports to balance. Each passes TCP through, without ending TLS.", default=[]),
    ]
    networks: Annotated[
        list[str],
        Option(
            "The machine networks, which are the ranges that the nodes' own addresses are in, such as "
            "V([192.0.2.0/24]). Only these may reach a listener that has O(listeners[].inside_only).",
            default=[],
        ),
    ]
    peers: Annotated[
        list[str],
        Option(
            [
                "The own addresses of all the load balancer hosts, this one included, such as V([192.0.2.3, "
                "192.0.2.4]). With them, keepalived holds the listeners' addresses on one host at a time.",
                "Give every host the same list in the same order. Leave it out for a single host.",
            ],
            default=[],
        ),
    ]


class HaproxyOptions(HostOptions, HaproxyArguments):
    """All options of haproxy_listeners."""
