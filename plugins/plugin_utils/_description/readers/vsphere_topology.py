"""Reads where an install-config puts its VMs: vCenters, datacenters, folders and port groups."""

from __future__ import annotations

from typing import Any

from ....module_utils._core.findings import fault, format_list, warning
from .foreign import Foreign, Imported, as_list

Domain = dict[str, Any]


def read(platform: Foreign, imported: Imported) -> None:
    vcenters = platform.each("vcenters")
    platform.renamed("vcenters", "vCenter", today="vcenters[].server")
    for entry in (entry for entry in vcenters if not entry.word("server")):
        platform.findings.append(fault("input.missing", entry.place, "this vCenter has no `server`", "add `server`"))
    entries = platform.each("failureDomains")
    domains = [_failure_domain(entry, number, platform, vcenters) for number, entry in enumerate(entries, 1)]
    domains = domains or _without_failure_domains(platform, vcenters)
    imported.stated["platform"] = {"type": platform.say("vsphere")}
    if entries or len(domains) > 1:
        imported.stated["platform"]["failure_domains"] = domains
    if len(domains) == 1:  # `platform` describes the same place, so the two must agree
        place = {key: value for key, value in domains[0].items() if key != "name"}
        place["network"] = next(iter(as_list(place.get("network"))), None)
        imported.stated["platform"].update(place)


def _failure_domain(entry: Foreign, number: int, platform: Foreign, vcenters: list[Foreign]) -> Domain:
    topology, server = entry.at("topology"), entry.word("server")
    named = [vcenter for vcenter in vcenters if vcenter.word("server") == server]
    if server and vcenters and not named:
        message = "this failure domain's `server` is not in `vcenters`"
        if len(vcenters) > 1:
            fix = f"use one of {format_list(vcenter.word('server') for vcenter in vcenters)}"
            platform.findings.append(fault("input.conflict", entry.place, message, fix))
        else:
            platform.findings.append(warning("input.conflict", entry.place, message, "name the one that is there"))
    vcenter = next(iter(named or vcenters), None)
    datacenters = as_list(vcenter["datacenters"]) if vcenter else []
    if vcenter and topology["datacenter"] not in datacenters:
        message = "this failure domain's datacenter is not in `vcenters[].datacenters`"
        platform.findings.append(warning("platform.datacenter", entry.place, message, "list it there"))
    return entry.record(
        name=entry["name"] or entry.say(f"domain-{number}"),
        address=vcenter["server"] if vcenter else platform["vCenter"] or entry["server"],
        port=vcenter["port"] if vcenter else platform["port"],
        datacenter=topology["datacenter"] or platform["datacenter"] or next(iter(datacenters), None),
        folder=topology["folder"],
        network=as_list(topology["networks"] or topology["network"]),
    )


def _without_failure_domains(platform: Foreign, vcenters: list[Foreign]) -> list[Domain]:
    """The old keys name one place. Without those, the VMs may be in any datacenter that is listed."""
    network = as_list(platform["networks"] or platform["network"])
    domains = [
        vcenter.record(
            name=vcenter.say(f"{vcenter.word('server')}/{datacenter or ''}"),
            address=vcenter["server"],
            port=vcenter["port"],
            datacenter=datacenter,
            network=network,
        )
        for vcenter in vcenters
        for datacenter in as_list(vcenter["datacenters"]) or [None]
    ]
    if domains and not platform["datacenter"] and not platform["folder"]:
        return domains
    first = (
        domains[0] if domains else platform.record(address=platform["vCenter"], port=platform["port"], network=network)
    )
    return [{**first, **platform.record(datacenter=platform["datacenter"], folder=platform["folder"])}]
