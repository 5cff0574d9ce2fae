"""Fills in the defaults of the CNI and the address ranges."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from ipaddress import ip_network
from typing import Any

from ..._catalog.cnis import CNIS
from ..._catalog.distributions import DISTRIBUTIONS, OVN_DEFAULT_SINCE
from ..._model.addresses import Address
from ..._model.networks import MachineNetwork, Networks, PodNetwork
from ..settings import MergedSettings

IPV6_HOST_PREFIX = 64


def cni_of(settings: MergedSettings) -> str:
    """Return the stated CNI, or else the default of this distribution and release."""
    distribution, version = settings.get("distribution", "openshift"), settings.get("version")
    predates_ovn = distribution == "openshift" and version is not None and version < OVN_DEFAULT_SINCE
    return str(settings.get("cni", "openshift-sdn" if predates_ovn else DISTRIBUTIONS[distribution].cni))


def assemble_networks(settings: MergedSettings) -> Networks:
    """Return the section `networks`, with the distribution's own ranges where none are stated."""
    get = settings.get
    distribution = DISTRIBUTIONS[get("distribution", "openshift")]
    machine = get("networks.machine") or [{"cidr": cidr} for cidr in get("installer_machine", ())]
    pod = get("networks.pod") or [{"cidr": ip_network(distribution.pod), "host_prefix": distribution.host_prefix}]
    gateways = get("networks.gateway", ())
    own_gateways = [network["gateway"] for network in machine if "gateway" in network]
    return Networks(
        machine=tuple(_machine_network(network, gateways) for network in machine),
        pod=tuple(PodNetwork(network["cidr"], _host_prefix(network, settings)) for network in pod),
        service=get("networks.service") or (ip_network(distribution.service),),
        gateways=tuple(dict.fromkeys([*gateways, *own_gateways])),
        nameservers=tuple(dict.fromkeys(get("networks.nameservers", ()))),
        search=tuple(dict.fromkeys(get("networks.search", ()))),
        ntp=tuple(dict.fromkeys(get("networks.ntp", ()))),
        mtu=get("networks.mtu"),
        admin=get("networks.admin"),
        clients=get("networks.clients", ()),
        service_pools=tuple(dict.fromkeys(get("networks.service_pools", ()))),
    )


def _machine_network(stated: Mapping[str, Any], gateways: Sequence[Address]) -> MachineNetwork:
    """Return a machine network. Without a gateway of its own, it gets the first of `gateways` that is on its link."""
    cidr = stated["cidr"]
    on_link = [ip for ip in gateways if ip in cidr or (ip.is_link_local and ip.version == cidr.version)]
    gateway = stated.get("gateway") or next(iter(on_link), None)
    return MachineNetwork(cidr, gateway, stated.get("network"), stated.get("vlan"), stated.get("node_vlan"))


def _host_prefix(pod_network: Mapping[str, Any], settings: MergedSettings) -> int | None:
    if "host_prefix" in pod_network:
        return int(pod_network["host_prefix"])
    distribution, cni = settings.get("distribution", "openshift"), CNIS.get(cni_of(settings))
    if distribution == "openshift" and not (cni and cni.ships_with_openshift):
        return None  # a third-party CNI divides the range in its own way
    if pod_network["cidr"].version == 6:
        return IPV6_HOST_PREFIX
    return DISTRIBUTIONS[distribution].host_prefix
