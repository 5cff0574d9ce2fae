"""Reads the `platform` block of an install-config."""

from __future__ import annotations

import re
from typing import Any

from ....module_utils._core.findings import fault, warning
from ..._catalog.distributions import INSTALLER_PROVISIONING_NETWORK
from ..shapes import place_of
from ..values import as_address, is_domain
from . import vsphere_topology
from .foreign import Foreign, Imported, as_list, distinct
from .nmstate import HostNetwork, shared_settings


def read(file: Foreign, imported: Imported) -> None:
    platforms = file.at("platform")
    if len(platforms.values) != 1:
        message = "an install-config names exactly one top-level `platform`"
        file.findings.append(
            fault("input.missing", platforms.place, message, "add one, such as `platform: {none: {}}`")
        )
        return
    (name,) = platforms.values
    platform = platforms.at(name)
    imported.stated["installer_platform"] = platforms.say(name)
    imported.stated["endpoints"] = endpoints = {"api": _vips(platform, "api"), "ingress": _vips(platform, "ingress")}
    if platform.at("loadBalancer").word("type") == "usermanaged":
        endpoints["managed_by"] = platform.say("load_balancer")
    elif endpoints["api"] or endpoints["ingress"]:
        endpoints["managed_by"] = platform.say("cluster")
        if name == "vsphere":
            imported.implied["install_method"] = platform.say("ipi")
    if reader := {"openstack": _openstack, "vsphere": _vsphere, "baremetal": _baremetal}.get(name):
        reader(platform, imported)


def _vips(platform: Foreign, kind: str) -> Any:
    new, old = f"{kind}VIPs", f"{kind}VIP"
    place = place_of(platform[new], platform.place)
    if isinstance(platform[new], str):
        platform.findings.append(
            warning("input.value", place, f"the installer wants `{new}` as a list", "put `[ ]` round it")
        )
    if platform[new] and platform[old] and platform[old] not in as_list(platform[new]):
        platform.findings.append(
            fault("input.conflict", place, f"`{new}` lacks the address in `{old}`", f"remove `{old}`")
        )
    return platform.renamed(new, old)


def _openstack(platform: Foreign, imported: Imported) -> None:
    api_public = platform.renamed("apiFloatingIP", "lbFloatingIP")
    if platform["lbFloatingIP"] and platform["lbFloatingIP"] != api_public:
        message = "`apiFloatingIP` and `lbFloatingIP` differ"
        platform.findings.append(fault("input.conflict", platform.place, message, "remove `lbFloatingIP`"))
    port = platform.at("controlPlanePort")
    subnets = [entry.at("subnet")["id"] or entry.at("subnet")["name"] for entry in port.each("fixedIPs")]
    platform.renamed("controlPlanePort", "machinesSubnet")
    imported.stated["endpoints"].update(api_public=api_public, ingress_public=platform["ingressFloatingIP"])
    imported.stated["networks"]["nameservers"] = platform["externalDNS"] or None
    imported.stated["platform"] = {
        "type": platform.say("openstack"),
        "cloud": platform["cloud"],
        "external_network": platform["externalNetwork"],
        "network": port.at("network")["id"] or port.at("network")["name"],
        "subnet": subnets[0] if subnets else platform["machinesSubnet"],
    }


def _vsphere(platform: Foreign, imported: Imported) -> None:
    vsphere_topology.read(platform, imported)
    imported.stated["image_server"] = platform["clusterOSImage"]
    _vsphere_hosts(platform.each("hosts"), imported)


def _vsphere_hosts(hosts: list[Foreign], imported: Imported) -> None:
    """These have no names, since the installer makes them up. Ours are the role and a number."""
    nodes, seen = [], dict[str, int]()
    for host in hosts:
        role, device = host.word("role"), host.at("networkDevice")
        seen[role] = seen.get(role, -1) + 1
        if not device["nameservers"]:
            message = "this host has a static address and no nameserver, so it resolves nothing"
            host.findings.append(fault("dns.static_resolver", host.place, message, "add `nameservers`"))
        name = host.say(role if role == "bootstrap" else f"{role or 'node'}-{seen[role]}")
        where = {"ip": device["ipAddrs"], "failure_domain": host["failureDomain"]}
        nodes.append(host.record(name=name, role=host["role"], static=host.say(True), **where))
    devices = [host.at("networkDevice") for host in hosts]
    imported.stated["nodes"] = nodes or None
    imported.stated["networks"].update(
        gateway=distinct([device["gateway"] for device in devices]) or None,
        nameservers=distinct([server for device in devices for server in as_list(device["nameservers"])]) or None,
    )


def _baremetal(platform: Foreign, imported: Imported) -> None:
    hosts = platform.each("hosts")
    networks = [HostNetwork(host.at("networkConfig")) for host in hosts]
    nodes = [_baremetal_host(host, network) for host, network in zip(hosts, networks, strict=True)]
    settings = shared_settings(networks)
    if address := platform["bootstrapExternalStaticIP"]:
        role = platform.say("bootstrap")
        nodes.insert(0, platform.record(name=role, role=role, ip=address, static=platform.say(True)))
        for key, extra in (
            ("gateway", "bootstrapExternalStaticGateway"),
            ("nameservers", "bootstrapExternalStaticDNS"),
        ):
            settings[key] = distinct([*as_list(settings[key]), platform[extra]]) or None
        if not platform["bootstrapExternalStaticDNS"]:
            message = "the bootstrap machine has a static address and no nameserver, so it asks the gateway"
            fix = "add `bootstrapExternalStaticDNS`"
            platform.findings.append(fault("dns.static_resolver", place_of(address, platform.place), message, fix))
    imported.stated["nodes"] = nodes or None
    imported.stated["networks"].update(settings)
    if platform.word("provisioningNetwork") != "disabled":
        imported.stated["provisioning_network"] = platform["provisioningNetworkCIDR"]
        imported.implied["default_provisioning_network"] = platform.say(INSTALLER_PROVISIONING_NETWORK)
    imported.stated["bmcs"] = [platform.say(found) for host in hosts for found in _bmc_of(host)] or None
    imported.implied["install_method"] = platform.say("ipi" if any(host["bmc"] for host in hosts) else "agent")


def _baremetal_host(host: Foreign, network: HostNetwork) -> dict[str, Any]:
    node = network.node(host, host["name"], network.macs())
    node["boot_mac"] = host["bootMACAddress"]
    return node


def _bmc_of(host: Foreign) -> list[str]:
    """Its host alone. It is only named in a request, so one that cannot be made out is no fault of ours."""
    match = re.match(r"(?:[\w+-]+://)?(?:.*@)?(?:\[([\da-f:]+)\]|([a-z\d.-]+))", host.at("bmc").word("address"))
    found = match and (match[1] or match[2])
    return [found] if found and (as_address(found) or (is_domain(found) and not found[-1].isdigit())) else []
