"""What nodes and clients get from a provider's objects, in terms that are the same for every provider.

One provider keeps a node's address in a port, another in a line of a file. Each translates its items into
dependencies, such as "master0 has the IP address 10.0.0.10". The reconciler then works out which dependencies a set of
changes removes and adds. That one result decides whether a running cluster would be harmed, whether a module needs
`purge`, and which nodes the summary names.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from ipaddress import ip_address
from typing import NamedTuple, TypedDict

from .addresses import as_address
from .protocols import protocol_name
from .roles import WORKER, role_to_store

# The subject of these is a node's name.
IP_ADDRESS = "IP address"  # from a reservation, a port, or the settings of a VM
RESERVED_MAC = "reserved MAC address"
NIC_MAC = "MAC address"  # of the NIC itself, to which an installed node's network profile is bound
PTR_RECORD = "PTR record"
BACKEND, INGRESS_BACKEND = "load balancer backend", "ingress backend"
NETWORK = "network"  # the bridge or VLAN of its NIC
VM_SETTING = "VM setting"
ROLE = "role"
# The subject of this one is a node's name or, where the firewall knows no names, its IP address.
FIREWALL_ENTRY = "firewall entry"
OF_A_NODE = (
    IP_ADDRESS,
    RESERVED_MAC,
    NIC_MAC,
    PTR_RECORD,
    BACKEND,
    INGRESS_BACKEND,
    NETWORK,
    VM_SETTING,
    ROLE,
    FIREWALL_ENTRY,
)

RECORD = "DNS record"  # the subject is the record's name
LISTENER = "load balancer listener"  # the subject is a service such as tcp/6443, and the value an IP address
TRAFFIC = "firewall rule"  # the subject is a service, and the value its source
VIP, PUBLIC_ADDRESS = "virtual IP address", "public IP address"  # the subject is an endpoint
GATEWAY = "gateway"  # the subject is a subnet
SYSCTL = "sysctl"

API, INGRESS = "api", "ingress"  # stand for a role, where a dependency belongs to an endpoint and not to a node
INGRESS_PORTS = (80, 443)
ALL_NODES = "the nodes"  # as a subject
ROLE_PREFIX = "the role "  # starts a subject that is a whole role, and no single node


class Dependency(NamedTuple):
    """One thing that a node or a client relies on. `kind` is one of the constants above."""

    kind: str
    subject: str
    value: str = ""
    role: str = ""  # who depends on it. If this is empty, the controller looks up the subject's role

    def __str__(self) -> str:
        if self.kind == TRAFFIC:
            return f"the {self.kind} for {self.subject} from {self.value}"
        if self.value in ("", self.subject):
            return f"the {self.kind} of {self.subject}"
        return f"the {self.kind} of {self.subject} ({self.value})"

    @property
    def address(self) -> str | None:
        """Return the value if it is an IP address."""
        return as_address(self.value)


class Effects(TypedDict):
    """What a provider's changes would do. Each dependency is a list of its fields, since this travels as JSON."""

    active: list[list[str]]  # before the changes, less those that only workers have
    removed: list[list[str]]
    added: list[list[str]]


def effects_as_json(
    active: Iterable[Dependency], removed: Iterable[Dependency], added: Iterable[Dependency]
) -> Effects:
    return Effects(
        active=sorted(list(dependency) for dependency in active if dependency.role != WORKER),
        removed=sorted(map(list, removed)),
        added=sorted(map(list, added)),
    )


def without_replacement(removed: Iterable[Dependency], added: Iterable[Dependency]) -> list[Dependency]:
    """Return the dependencies that disappear, and leave out those that only get another value."""
    replaced = {(dependency.kind, dependency.subject) for dependency in added}
    return [dependency for dependency in removed if (dependency.kind, dependency.subject) not in replaced]


def of_reservation(name: str, mac: str | None, addresses: Iterable[str]) -> Iterator[Dependency]:
    """Describe a DHCP reservation, or anything else that gives a node its addresses."""
    if mac:
        yield Dependency(RESERVED_MAC, name, mac.lower())
    for address in addresses:
        yield Dependency(IP_ADDRESS, name, address)


def of_record(name: str, record_type: str, values: Iterable[str]) -> Iterator[Dependency]:
    """Describe the DNS records of one name and type."""
    for value in values:
        if record_type == "PTR":
            yield Dependency(PTR_RECORD, value, _address_in_reverse_name(name))
        elif record_type in ("A", "AAAA"):
            yield Dependency(RECORD, name, value)
        else:
            yield Dependency(RECORD, name, f"{record_type} {value}")


def of_host(name: str, address: str, *, has_pointer: bool) -> Iterator[Dependency]:
    """Describe a router's host override, which is an address record and perhaps its PTR in one."""
    yield Dependency(RECORD, name, address)
    if has_pointer:
        yield Dependency(PTR_RECORD, name, address)


def _address_in_reverse_name(name: str) -> str:
    """Return the IP address that a PTR record is for, or the name itself if it is in a classless reverse zone."""
    labels = list(reversed(name.split(".")[:-2]))
    try:
        if len(labels) == 32:  # one for each hexadecimal digit of an IPv6 address
            return str(ip_address(int("".join(labels), 16)))
        return str(ip_address(".".join(labels)))
    except ValueError:
        return name


def of_listener(address: str, port: int) -> Dependency:
    """Describe a listener of the load balancer."""
    return Dependency(LISTENER, f"tcp/{port}", address, INGRESS if port in INGRESS_PORTS else API)


def of_backend(node: str, address: str, port: int) -> Dependency:
    """Describe a node's place in the backend pool of a listener."""
    return Dependency(INGRESS_BACKEND if port in INGRESS_PORTS else BACKEND, node, address)


def of_firewall_group(role: str, addresses: Iterable[str]) -> Iterator[Dependency]:
    """Describe the members of the firewall group for one role."""
    role = role_to_store(role) or WORKER
    for address in addresses:
        plain = address.removesuffix("/128" if ":" in address else "/32")
        yield Dependency(FIREWALL_ENTRY, plain, plain, role)


def of_rule(protocol: object, ports: Sequence[object] | None, source: str, destination_role: str = "") -> Dependency:
    """Describe a rule that allows traffic. `ports` holds the first and the last port, or a single one."""
    service = protocol_name(protocol)
    if ports:
        service += "/" + "-".join(dict.fromkeys(map(str, ports)))
    return Dependency(TRAFFIC, service, source, destination_role)
