"""Options that several modules share. plugins/doc_fragments describes them."""

from __future__ import annotations

from typing import Any, Literal, TypedDict

from .._dhcp.firmware import FIRMWARES


def text(**more: Any) -> dict[str, Any]:
    return {"type": "str", **more}


def texts(**more: Any) -> dict[str, Any]:
    return {"type": "list", "elements": "str", **(more or {"default": []})}


def flag(default: bool = False) -> dict[str, Any]:
    return {"type": "bool", "default": default}


def entries(**options: Any) -> dict[str, Any]:
    return {"type": "list", "elements": "dict", "default": [], "options": options}


LEASE_SECONDS = 30 * 24 * 3600  # a node that waits hours for Ignition must not lose its address

COMMON = {
    "cluster": text(required=True),
    "state": text(default="present", choices=["present", "absent"]),
    "force": flag(),
    "purge": flag(),
    "roles": {"type": "dict", "default": {}},
}
TLS = {"validate_certs": flag(default=True), "ca_path": {"type": "path"}}
OPENSTACK = {
    "cloud": text(),
    "auth": {"type": "dict", "no_log": True},
    "validate_certs": {"type": "bool"},
    "ca_path": {"type": "path"},
}
VMS = {"nodes": entries(name=text(required=True), role=text(), vm=text(), nic=text(), mac=text(), addresses=texts())}
RULES = {
    "rules": entries(
        protocol=text(required=True),
        ports={"type": "list", "elements": "int"},
        sources=texts(required=True),
        destinations=texts(required=True),
        reason=text(default=""),
    )
}
NODE_FIREWALL = {
    **RULES,
    "role": text(),
    "etcd": flag(),
    "members": {"type": "dict", "default": {}},
    "networks": texts(),
    "pod_networks": texts(),
    "admin_is_known": flag(),
    "filter_forwarded": flag(default=True),
    "filter_routed": flag(default=True),
}
RECORDS = {
    "records": entries(
        name=text(required=True),
        type=text(required=True, choices=["A", "AAAA", "CNAME", "PTR", "SRV", "TXT"]),
        value=text(),
        optional=flag(),
    ),
    "ttl": {"type": "int", "default": 300},
}
RESOLVER = {"networks": texts(), "clients": texts(), "addresses": texts(), "forwarders": texts()}
DHCP = {
    "subnets": entries(cidr=text(required=True), gateway=text()),
    "reservations": entries(name=text(required=True), mac=text(), addresses=texts(required=True)),
    "interface": text(),
    "nameservers": texts(),
    "search": texts(),
    "ntp": texts(),
    "mtu": {"type": "int"},
    "pool": texts(),
    "next_server": text(),
    "boot_file": text(),
}
DHCP_SERVER = {**DHCP, "boot_files": {"type": "dict", "options": {name: text() for name in FIRMWARES}}}


# The same options as types, for the controller that builds them and the providers that read them.


class CommonArguments(TypedDict):
    cluster: str
    state: Literal["present", "absent"]
    force: bool
    purge: bool
    roles: dict[str, str]


class VmArgument(TypedDict):
    name: str
    role: str | None
    vm: str | None
    nic: str | None
    mac: str | None
    addresses: list[str]


class RuleArgument(TypedDict):
    protocol: str
    ports: list[int] | None
    sources: list[str]
    destinations: list[str]
    reason: str


class NodeFirewallArguments(TypedDict):
    rules: list[RuleArgument]
    role: str | None
    etcd: bool
    members: dict[str, list[str]]
    networks: list[str]
    pod_networks: list[str]
    admin_is_known: bool
    filter_forwarded: bool
    filter_routed: bool


class RecordArgument(TypedDict):
    name: str
    type: str
    value: str | None
    optional: bool


class RecordsArguments(TypedDict):
    records: list[RecordArgument]
    ttl: int


class ResolverArguments(RecordsArguments):
    networks: list[str]
    clients: list[str]
    addresses: list[str]
    forwarders: list[str]


class SubnetArgument(TypedDict):
    cidr: str
    gateway: str | None


class ReservationArgument(TypedDict):
    name: str
    mac: str | None
    addresses: list[str]


class DhcpArguments(TypedDict):
    subnets: list[SubnetArgument]
    reservations: list[ReservationArgument]
    interface: str | None
    nameservers: list[str]
    search: list[str]
    ntp: list[str]
    mtu: int | None
    pool: list[str]
    next_server: str | None
    boot_file: str | None


class DhcpServerArguments(DhcpArguments):
    boot_files: dict[str, str | None] | None
