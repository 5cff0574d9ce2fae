"""Reads where an install-config puts its VMs: vCenters, datacenters, folders and port groups."""

from __future__ import annotations

from typing import Any

from ....module_utils._core.checks import input_keys, installer_files
from .foreign import ForeignMapping, Imported, as_list

DomainKeys = dict[str, Any]  # one item of `platform.failure_domains`


def read(platform: ForeignMapping, imported: Imported) -> None:
    """Add the description's section `platform` to `imported`, from the install-config's `platform.vsphere`."""
    vcenters = platform.each("vcenters")
    platform.renamed("vcenters", "vCenter", write_as="vcenters[].server")  # only for its warning
    for vcenter in vcenters:
        if not vcenter.word("server"):
            platform.findings.append(input_keys.MISSING.about(vcenter.place, key="server"))
    listed = platform.each("failureDomains")
    domains = [_failure_domain(domain, number, platform, vcenters) for number, domain in enumerate(listed, 1)]
    if not listed:
        domains = _without_failure_domains(platform, vcenters)
    imported.stated["platform"] = {"type": platform.derived("vsphere")}
    if listed or len(domains) > 1:
        imported.stated["platform"]["failure_domains"] = domains
    if len(domains) == 1:  # `platform` describes the same place, so the two must agree
        place = {key: value for key, value in domains[0].items() if key != "name"}
        place["network"] = next(iter(as_list(place.get("network"))), None)
        imported.stated["platform"].update(place)


def _failure_domain(
    domain: ForeignMapping, number: int, platform: ForeignMapping, vcenters: list[ForeignMapping]
) -> DomainKeys:
    topology = domain.at("topology")
    vcenter = _vcenter_of(domain, vcenters)
    if vcenter:
        address, port, datacenters = vcenter["server"], vcenter["port"], as_list(vcenter["datacenters"])
        if topology["datacenter"] not in datacenters:
            platform.findings.append(installer_files.DATACENTER_NOT_LISTED.about(domain.place))
    else:
        address, port, datacenters = platform["vCenter"] or domain["server"], platform["port"], []
    return domain.record(
        name=domain["name"] or domain.derived(f"domain-{number}"),
        address=address,
        port=port,
        datacenter=topology["datacenter"] or platform["datacenter"] or next(iter(datacenters), None),
        folder=topology["folder"],
        network=as_list(topology["networks"] or topology["network"]),
    )


def _vcenter_of(domain: ForeignMapping, vcenters: list[ForeignMapping]) -> ForeignMapping | None:
    """Return the vCenter that a failure domain names, or else the first one."""
    if not vcenters:
        return None
    for vcenter in vcenters:
        if vcenter.word("server") == domain.word("server"):
            return vcenter
    if domain.word("server"):
        is_ambiguous = len(vcenters) > 1
        check = installer_files.VCENTER_NOT_LISTED if is_ambiguous else installer_files.VCENTER_NOT_LISTED_WARNING
        domain.findings.append(check.about(domain.place, vcenters=[vcenter.word("server") for vcenter in vcenters]))
    return vcenters[0]


def _without_failure_domains(platform: ForeignMapping, vcenters: list[ForeignMapping]) -> list[DomainKeys]:
    """Return the one place that the old keys name. Without those, the VMs may be in any listed datacenter."""
    network = as_list(platform["networks"] or platform["network"])
    domains = []
    for vcenter in vcenters:
        for datacenter in as_list(vcenter["datacenters"]) or [None]:
            domain = vcenter.record(
                name=vcenter.derived(f"{vcenter.word('server')}/{datacenter or ''}"),
                address=vcenter["server"],
                port=vcenter["port"],
                datacenter=datacenter,
                network=network,
            )
            domains.append(domain)
    if not domains:
        domains.append(platform.record(address=platform["vCenter"], port=platform["port"], network=network))
    if platform["datacenter"] or platform["folder"]:
        return [{**domains[0], **platform.record(datacenter=platform["datacenter"], folder=platform["folder"])}]
    return domains
