"""Reads the `platform` block of an install-config."""

from __future__ import annotations

import re
from collections import Counter
from typing import Any

from ....module_utils._core.checks import installer_files
from ..._catalog.distributions import INSTALLER_PROVISIONING_NETWORK
from ..values import as_address, is_domain
from . import vsphere_topology
from .foreign import ForeignMapping, Imported, as_list, distinct
from .nmstate import HostNetwork, shared_settings


def read(file: ForeignMapping, imported: Imported) -> None:
    """Add the endpoints, hosts and settings of the install-config's platform to `imported`."""
    platforms = file.at("platform")
    if len(platforms.values) != 1:
        file.findings.append(installer_files.NOT_ONE_PLATFORM.about(platforms.place))
        return
    (name,) = platforms.values
    platform = platforms.at(name)
    imported.stated["installer_platform"] = platforms.derived(name)
    endpoints = {"api": _vips(platform, "api"), "ingress": _vips(platform, "ingress")}
    imported.stated["endpoints"] = endpoints
    if platform.at("loadBalancer").word("type") == "usermanaged":
        endpoints["managed_by"] = platform.derived("load_balancer")
    elif endpoints["api"] or endpoints["ingress"]:
        endpoints["managed_by"] = platform.derived("cluster")
        if name == "vsphere":
            imported.implied["install_method"] = platform.derived("ipi")
    if name == "openstack":
        _read_openstack(platform, imported)
    elif name == "vsphere":
        _read_vsphere(platform, imported)
    elif name == "baremetal":
        _read_baremetal(platform, imported)


def _vips(platform: ForeignMapping, endpoint: str) -> Any:
    """Return the VIPs of `api` or `ingress`, from today's list or from the old single key."""
    new, old = f"{endpoint}VIPs", f"{endpoint}VIP"
    if isinstance(platform[new], str):
        platform.findings.append(installer_files.VIPS_NOT_A_LIST.about(platform.place_of(new), key=new))
    if platform[new] and platform[old] and platform[old] not in as_list(platform[new]):
        platform.findings.append(installer_files.OLD_VIP_DIFFERS.about(platform.place_of(new), new=new, old=old))
    return platform.renamed(new, old)


def _read_openstack(platform: ForeignMapping, imported: Imported) -> None:
    api_public = platform.renamed("apiFloatingIP", "lbFloatingIP")
    if platform["lbFloatingIP"] and platform["lbFloatingIP"] != api_public:
        platform.findings.append(installer_files.FLOATING_IPS_DIFFER.about(platform.place))
    port = platform.at("controlPlanePort")
    subnets = [fixed.at("subnet")["id"] or fixed.at("subnet")["name"] for fixed in port.each("fixedIPs")]
    platform.renamed("controlPlanePort", "machinesSubnet")  # only for its warning
    imported.stated["endpoints"].update(api_public=api_public, ingress_public=platform["ingressFloatingIP"])
    if api_public or platform["ingressFloatingIP"]:
        imported.stated["names_floating_addresses"] = platform.derived(True)
    imported.stated["networks"]["nameservers"] = platform["externalDNS"] or None
    imported.stated["platform"] = {
        "type": platform.derived("openstack"),
        "cloud": platform["cloud"],
        "external_network": platform["externalNetwork"],
        "network": port.at("network")["id"] or port.at("network")["name"],
        "subnet": subnets[0] if subnets else platform["machinesSubnet"],
    }


def _read_vsphere(platform: ForeignMapping, imported: Imported) -> None:
    vsphere_topology.read(platform, imported)
    hosts = platform.each("hosts")
    devices = [host.at("networkDevice") for host in hosts]
    imported.stated["image_server"] = platform["clusterOSImage"]
    imported.stated["nodes"] = _vsphere_nodes(hosts) or None
    imported.stated["networks"].update(
        gateway=distinct([device["gateway"] for device in devices]) or None,
        nameservers=distinct([server for device in devices for server in as_list(device["nameservers"])]) or None,
    )


def _vsphere_nodes(hosts: list[ForeignMapping]) -> list[dict[str, Any]]:
    """Return the hosts with static IP addresses. The installer makes their names up, so use the role and a number."""
    nodes = []
    count_by_role: Counter[str] = Counter()
    for host in hosts:
        role, device = host.word("role"), host.at("networkDevice")
        if not device["nameservers"]:
            host.findings.append(installer_files.STATIC_HOST_WITHOUT_DNS.about(host.place, key="nameservers"))
        name = role if role == "bootstrap" else f"{role or 'node'}-{count_by_role[role]}"
        count_by_role[role] += 1
        node = host.record(
            name=host.derived(name),
            role=host["role"],
            static=host.derived(True),
            ip=device["ipAddrs"],
            failure_domain=host["failureDomain"],
        )
        nodes.append(node)
    return nodes


def _read_baremetal(platform: ForeignMapping, imported: Imported) -> None:
    hosts = platform.each("hosts")
    networks = [HostNetwork(host.at("networkConfig")) for host in hosts]
    nodes = [_baremetal_node(host, network) for host, network in zip(hosts, networks, strict=True)]
    shared = shared_settings(networks)
    if platform["bootstrapExternalStaticIP"]:
        nodes.insert(0, _static_bootstrap_node(platform))
        gateways = [*as_list(shared["gateway"]), platform["bootstrapExternalStaticGateway"]]
        dns_servers = [*as_list(shared["nameservers"]), platform["bootstrapExternalStaticDNS"]]
        shared.update(gateway=distinct(gateways) or None, nameservers=distinct(dns_servers) or None)
    imported.stated["nodes"] = nodes or None
    imported.stated["networks"].update(shared)
    if platform.word("provisioningNetwork") != "disabled":
        imported.stated["provisioning_network"] = platform["provisioningNetworkCIDR"]
        imported.implied["default_provisioning_network"] = platform.derived(INSTALLER_PROVISIONING_NETWORK)
    imported.stated["bmcs"] = [platform.derived(bmc) for bmc in map(_bmc_host, hosts) if bmc] or None
    imported.implied["install_method"] = platform.derived("ipi" if any(host["bmc"] for host in hosts) else "agent")


def _baremetal_node(host: ForeignMapping, network: HostNetwork) -> dict[str, Any]:
    node = network.node(host, host["name"], network.macs())
    node["boot_mac"] = host["bootMACAddress"]
    return node


def _static_bootstrap_node(platform: ForeignMapping) -> dict[str, Any]:
    if not platform["bootstrapExternalStaticDNS"]:
        place = platform.place_of("bootstrapExternalStaticIP")
        platform.findings.append(installer_files.STATIC_BOOTSTRAP_WITHOUT_DNS.about(place))
    role = platform.derived("bootstrap")
    return platform.record(
        name=role, role=role, ip=platform["bootstrapExternalStaticIP"], static=platform.derived(True)
    )


def _bmc_host(host: ForeignMapping) -> str | None:
    """Return the host in a BMC's URL. It is only named in a request, so a URL that cannot be read is no error."""
    match = re.match(r"(?:[\w+-]+://)?(?:.*@)?(?:\[([\da-f:]+)\]|([a-z\d.-]+))", host.at("bmc").word("address"))
    if not match:
        return None
    name = match[1] or match[2]
    if as_address(name) or (is_domain(name) and not name[-1].isdigit()):
        return name
    return None
