"""TEMPORARY: this whole file. Options are defined in the files named options.py."""

from __future__ import annotations

from typing import Any

from .._dhcp.firmware import FIRMWARES
from .._dhcp.options import DhcpArguments as DhcpArguments  # TEMPORARY
from .._dhcp.options import DhcpServerArguments as DhcpServerArguments  # TEMPORARY
from .._dhcp.options import ReservationArgument as ReservationArgument  # TEMPORARY
from .._dns.options import RecordArgument as RecordArgument  # TEMPORARY
from .._dns.options import RecordsArguments as RecordsArguments  # TEMPORARY
from .._dns.options import ResolverArguments as ResolverArguments  # TEMPORARY
from .._host.options import NodeFirewallArguments as NodeFirewallArguments  # TEMPORARY
from .options import CommonOptions as CommonOptions  # TEMPORARY
from .options import RuleArgument as RuleArgument  # TEMPORARY
from .options import SubnetArgument as SubnetArgument  # TEMPORARY
from .options import VmArgument as VmArgument  # TEMPORARY

CommonArguments = CommonOptions  # TEMPORARY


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
