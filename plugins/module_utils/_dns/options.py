"""Options that the DNS modules share."""

from typing import Annotated, Literal, Optional, TypedDict

from .._core.argument_spec import Option
from .._core.options import CommonOptions, HostOptions

RecordType = Literal["A", "AAAA", "CNAME", "PTR", "SRV", "TXT"]


class RecordArgument(TypedDict):
    name: Annotated[
        str,
        Option(
            "The record's full name, such as V(api.okd.example.com) or V(*.apps.okd.example.com). A PTR record takes "
            "the reverse name, such as V(10.2.0.192.in-addr.arpa)."
        ),
    ]
    type: Annotated[
        RecordType,
        Option("The type of the DNS record, such as V(A) for an IPv4 address or V(PTR) for a reverse lookup."),
    ]
    value: Annotated[
        Optional[str],
        Option(
            "The record's data as in a zone file, without quotes, such as V(192.0.2.2) for an A record or V(0 10 "
            "2380 etcd-0.okd.example.com) for an SRV record. Leave it out while the value is not known, and the "
            "record that is there is kept."
        ),
    ]
    optional: Annotated[
        bool,
        Option(
            "Whether this record gives way when someone else's record has the same name and another value. If "
            "V(true), the existing record stays and the module warns. If V(false), the module fails before it "
            "writes.",
            default=False,
        ),
    ]


class RecordsArguments(TypedDict):
    """The records of a cluster."""

    records: Annotated[
        list[RecordArgument],
        Option(
            "All the DNS records of this cluster. To give a name several values, list it once for each value.",
            default=[],
        ),
    ]
    ttl: Annotated[int, Option("How many seconds a resolver may cache the records.", default=300)]


class ZoneRecordsArguments(RecordsArguments):
    """The records, for an authoritative server that the nodes do not query directly."""

    resolvers: Annotated[
        list[str],
        Option(
            [
                "The addresses of the resolvers that the nodes use, such as V([192.0.2.53]).",
                "Where a PTR record's name is an alias, as in an RFC 2317 delegation, the record is written at its "
                "target. If the server does not hold that name, these resolvers are asked for the alias, and then "
                "this machine's own.",
            ],
            default=[],
            version_added="0.2.0",
        ),
    ]


class ZoneOptions(CommonOptions, ZoneRecordsArguments):
    """The options of every module that writes into existing zones."""


class ResolverArguments(RecordsArguments):
    """The records, for a server on a host that is also the nodes' resolver."""

    networks: Annotated[
        list[str],
        Option(
            "The machine networks, which are the ranges that the nodes' own addresses are in, such as "
            "V([192.0.2.0/24]). The server listens on the host's addresses in these ranges, and resolves other names "
            "for machines there.",
            default=[],
        ),
    ]
    clients: Annotated[
        list[str],
        Option(
            "More address ranges that may use the server as their resolver, such as V([198.51.100.0/24]). A /0 is "
            "ignored. A server that was already answering on the address keeps its own policy.",
            default=[],
        ),
    ]
    addresses: Annotated[
        list[str],
        Option(
            "The resolver addresses that the nodes will use, such as V([192.0.2.2]). If the host has any of them, "
            "the server listens on those instead of on its addresses in O(networks).",
            default=[],
        ),
    ]
    forwarders: Annotated[
        list[str],
        Option(
            [
                "The addresses of the resolvers to ask for all other names. The default is the host's own resolvers.",
                "A server that already has its own settings for this keeps them, and the module warns.",
            ],
            default=[],
        ),
    ]


class HostDnsOptions(HostOptions, ResolverArguments):
    """The options of every DNS server on a host."""


class RouterDnsOptions(RecordsArguments):
    """The records, for a router's resolver."""

    addresses: Annotated[
        list[str],
        Option(
            "Where the router's resolver answers, beside the host in O(url). The module asks there before and after "
            "a change, and undoes a change after which other people's names no longer resolve.",
            default=[],
            version_added="0.2.0",
        ),
    ]
