"""Writes PowerShell for Windows Server's DNS and DHCP: the plan as data, and then a fixed script."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from functools import partial
from ipaddress import ip_network
from pathlib import Path

from ....module_utils._core.addresses import of_family, within
from ....module_utils._host.dhcp.state import DhcpState
from ..._model.plan import Plan, PlannedRecord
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
    """Return a value as a PowerShell literal. PowerShell takes typographic single quotes for plain ones."""
    if isinstance(value, Mapping):
        return "@{" + "; ".join(f"{key} = {literal(inner)}" for key, inner in value.items()) + "}"
    if isinstance(value, list):
        return "@(" + ", ".join(map(literal, value)) + ")"
    if isinstance(value, bool):
        return f"${value}".lower()
    return "'" + re.sub("['\u2018-\u201b]", r"\g<0>\g<0>", str(value)) + "'"


def _body(name: str) -> list[str]:
    return Path(__file__).with_name(name).read_text().splitlines()


def _dns_script(view: str, plan: Plan) -> Iterator[str]:
    records = snippets.records_in(plan, view)
    if not records:
        return
    yield from (f"# The records of {plan.cluster.domain}, for the {view} view.", *HEAD)
    yield from (f"$ttl = [TimeSpan]::FromSeconds({plan.cluster.ttl})", "$records = @(")
    for record in records:
        reason = snippets.why_left_out(record)
        if reason:
            yield f"    # {reason}"
        else:
            yield "    " + literal({"Name": record.name, "Data": _parameters(record)})
    yield from (")", *_body("add_records.ps1"))


def static_records_script(plan: Plan, records: list[list[str]]) -> str:
    """Return the script that makes records static. Each is given by its zone, its name and its type."""
    lines = [
        f"# Makes the records of {plan.cluster.domain} static, so that scavenging keeps them.",
        *HEAD,
        "$records = @(",
    ]
    lines += ["    " + literal({"Zone": zone, "Name": name, "Type": kind}) for zone, name, kind in records]
    return "\n".join([*lines, ")", *_body("make_static.ps1"), ""])


def _parameters(record: PlannedRecord) -> dict[str, object]:
    """Return a record's parameters for the cmdlet Add-DnsServerResourceRecord."""
    if record.type == "SRV":
        return {
            "SRV": True,
            **dict(zip(("Priority", "Weight", "Port", "DomainName"), str(record.value).split(), strict=True)),
        }
    return {record.type: True, PARAMETER_FOR[record.type]: record.value}


def _dhcp_script(plan: Plan) -> Iterator[str]:
    dhcp = snippets.dhcp_state(plan, 4)
    if not dhcp["reservations"]:
        return
    yield from (f"# The reservations of {plan.cluster.domain}, in scopes that exist.", *HEAD)
    yield from snippets.nodes_left_out(plan)
    by_hand = {
        "the search list, since Windows does not define option 119": dhcp["search"] not in ([], [dhcp["cluster"]]),
        "the boot files by firmware, which need DHCP policies": dhcp["boot_files"],
        "DHCPv6, which Windows reserves by DUID": 6 in plan.cluster.families,
    }
    for what, is_needed in by_hand.items():
        if is_needed:
            yield "Write-Warning " + literal(f"Left out: {what}. See dhcp.md.")
    yield from ("$reservations = @(", *(f"    {literal(found)}" for found in _reservations(dhcp)), ")")
    yield from _body("add_reservations.ps1")


def _reservations(dhcp: DhcpState) -> Iterator[dict[str, object]]:
    for host in dhcp["reservations"]:
        address = host["addresses"][0]
        subnets = [subnet for subnet in dhcp["subnets"] if within(address, subnet["cidr"])]
        for subnet in subnets:
            options = {  # by DHCP option code
                3: subnet["gateway"],
                6: of_family(dhcp["nameservers"], 4),
                12: host["name"].partition(".")[0],
                15: dhcp["cluster"],
                26: dhcp["mtu"],
                42: of_family(dhcp["ntp"], 4),
                66: dhcp["next_server"],
                67: dhcp["boot_file"],
            }
            yield {
                "ScopeId": ip_network(subnet["cidr"]).network_address,
                "Name": host["name"],
                "Address": address,
                "ClientId": host["mac"].replace(":", "-"),
                "Options": {code: value for code, value in options.items() if value},
            }


SCRIPTS: dict[str, dict[str, Snippet]] = {
    "dns": {
        "dns.windows.ps1": partial(_dns_script, "internal"),
        "dns.external.windows.ps1": partial(_dns_script, "external"),
    },
    "dhcp": {"dhcp.windows.ps1": _dhcp_script},
}
