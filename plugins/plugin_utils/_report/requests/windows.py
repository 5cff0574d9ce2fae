"""PowerShell for Windows Server's DNS and DHCP: the plan as data, and then a fixed script."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from functools import partial
from ipaddress import ip_network
from pathlib import Path

from ....module_utils._core.addresses import of_family, within
from ....module_utils._host.entries import DhcpEntry
from ..._plan.model import Plan, Record
from ..._provider_specs import snippets
from ..._provider_specs.spec import Snippet

HEAD = (
    "# Run it on the server, or give -ComputerName. -WhatIf shows what it would do. It removes nothing.",
    "[CmdletBinding(SupportsShouldProcess)]",
    "param([string]$ComputerName = [Environment]::MachineName)",
    "$ErrorActionPreference = 'Stop'",
)
PARAMETER_FOR = {
    "A": "IPv4Address",
    "AAAA": "IPv6Address",
    "CNAME": "HostNameAlias",
    "PTR": "PtrDomainName",
    "TXT": "DescriptiveText",
}


def literal(value: object) -> str:
    """PowerShell takes typographic single quotes for plain ones."""
    if isinstance(value, Mapping):
        return "@{" + "; ".join(f"{key} = {literal(inner)}" for key, inner in value.items()) + "}"
    if isinstance(value, list):
        return "@(" + ", ".join(map(literal, value)) + ")"
    if isinstance(value, bool):
        return f"${value}".lower()
    return "'" + re.sub("['\u2018-\u201b]", r"\g<0>\g<0>", str(value)) + "'"


def _body(name: str) -> list[str]:
    return Path(__file__).with_name(name).read_text().splitlines()


def _dns(view: str, plan: Plan) -> Iterator[str]:
    if not (records := snippets.records_in(plan, view)):
        return
    yield from (f"# The records of {plan.cluster.domain}, for the {view} view.", *HEAD)
    yield from (f"$ttl = [TimeSpan]::FromSeconds({plan.cluster.ttl})", "$records = @(")
    for record in records:
        reason = snippets.why_left_out(record)
        yield f"    # {reason}" if reason else f"    {literal({'Name': record.name, 'Data': _parameters(record)})}"
    yield from (")", *_body("add_records.ps1"))


def _parameters(record: Record) -> dict[str, object]:
    """Those of Add-DnsServerResourceRecord."""
    if record.type == "SRV":
        return {
            "SRV": True,
            **dict(zip(("Priority", "Weight", "Port", "DomainName"), str(record.value).split(), strict=True)),
        }
    return {record.type: True, PARAMETER_FOR[record.type]: record.value}


def _dhcp(plan: Plan) -> Iterator[str]:
    entry = snippets.dhcp_entry(plan, 4)
    if not entry["reservations"]:
        return
    yield from (f"# The reservations of {plan.cluster.domain}, in scopes that exist.", *HEAD)
    yield from snippets.nodes_left_out(plan)
    by_hand = {
        "the search list, since Windows does not define option 119": entry["search"] not in ([], [entry["cluster"]]),
        "the boot files by firmware, which need DHCP policies": entry["boot_files"],
        "DHCPv6, which Windows reserves by DUID": 6 in plan.cluster.families,
    }
    yield from (f"Write-Warning {literal(f'Left out: {what}. See dhcp.md.')}" for what in by_hand if by_hand[what])
    yield from ("$reservations = @(", *(f"    {literal(found)}" for found in _reservations(entry)), ")")
    yield from _body("add_reservations.ps1")


def _reservations(entry: DhcpEntry) -> Iterator[dict[str, object]]:
    for host in entry["reservations"]:
        address = host["addresses"][0]
        for subnet in (subnet for subnet in entry["subnets"] if within(address, subnet["cidr"])):
            options = {
                3: subnet["gateway"],
                6: of_family(entry["nameservers"], 4),
                12: host["name"].partition(".")[0],
                15: entry["cluster"],
                26: entry["mtu"],
                42: of_family(entry["ntp"], 4),
                66: entry["next_server"],
                67: entry["boot_file"],
            }
            yield {
                "ScopeId": ip_network(subnet["cidr"]).network_address,
                "Name": host["name"],
                "Address": address,
                "ClientId": host["mac"].replace(":", "-"),
                "Options": {code: value for code, value in options.items() if value},
            }


SCRIPTS: dict[str, dict[str, Snippet]] = {
    "dns": {"dns.windows.ps1": partial(_dns, "internal"), "dns.external.windows.ps1": partial(_dns, "external")},
    "dhcp": {"dhcp.windows.ps1": _dhcp},
}
