"""Reads the installer's install-config.yaml, in every spelling that it has had."""

from __future__ import annotations

from typing import Any

from ....module_utils._core.checks import input_keys, installer_files
from ..._catalog.distributions import INSTALLER_MACHINE_NETWORK
from ..._model.place import is_showable
from ..tree import items, place_of, text
from ..values import suggestion
from . import install_platforms, install_rules
from .foreign import ForeignMapping, Imported, as_list, distinct

NETWORKING_KEYS = (
    *("networkType", "machineNetwork", "clusterNetwork", "serviceNetwork", "clusterNetworkMTU", "ovnKubernetesConfig"),
    *("type", "machineCIDR", "clusterNetworks", "podCIDR", "serviceCIDR"),
)


def recognises(file: ForeignMapping) -> bool:
    """Return True if the file is an install-config."""
    if "baseDomain" in file:
        return True
    return "base_domain" not in file and any(key in file for key in ("controlPlane", "pullSecret", "apiVersion"))


def read(file: ForeignMapping) -> Imported:
    """Translate an install-config into the description's keys, and report what the installer would refuse."""
    networking, proxy = file.at("networking"), file.at("proxy")
    _warn_of_misspellings(networking)
    file.findings.extend(install_rules.check(file))
    machine = _cidrs(networking, networking.renamed("machineNetwork", "machineCIDR", write_as="machineNetwork[].cidr"))
    sources = file.mappings(file.renamed("imageDigestSources", "imageContentSources"))
    mirrors = [mirror for source in sources for mirror in as_list(source["mirrors"])]
    trust_bundle = file["additionalTrustBundle"]
    stated = {
        "name": file.at("metadata")["name"],
        "base_domain": file["baseDomain"],
        "distribution": file.derived("openshift"),
        "cni": networking.renamed("networkType", "type"),
        "cni_options": {
            "join_subnet": networking.at("ovnKubernetesConfig", "ipv4")["internalJoinSubnet"],
            "mtu": networking["clusterNetworkMTU"] if networking.word("clusterNetworkMTU") != "0" else None,
        },
        "networks": {
            "machine": machine or None,
            "pod": _pod_networks(networking) or None,
            "service": networking.renamed("serviceNetwork", "serviceCIDR"),
        },
        "installer_machine": machine or file.derived(INSTALLER_MACHINE_NETWORK),
        "replicas": _replicas(file),
        "trust_bundle": trust_bundle if "BEGIN CERTIFICATE" in str(trust_bundle) else None,
        "proxy": {"http": proxy["httpProxy"], "https": proxy["httpsProxy"], "no_proxy": proxy["noProxy"]},
        "mirrors": distinct(mirrors) or None,
    }
    imported = Imported(stated)
    install_platforms.read(file, imported)
    return imported


def _warn_of_misspellings(networking: ForeignMapping) -> None:
    """Report misspelt keys of `networking`. They matter only there, where a default range silently takes over."""
    known = [key.lower() for key in NETWORKING_KEYS]
    for key in networking.values:
        if key in known or not is_showable(key):
            continue
        close = suggestion(key, NETWORKING_KEYS)
        if close:
            networking.findings.append(installer_files.MISSPELT_KEY.about(networking.place_of(key), suggestion=close))


def _cidrs(networking: ForeignMapping, value: Any) -> list[Any]:
    """Return the ranges of a list whose items are ranges, or mappings with `cidr`."""
    cidrs = items((), place_of(value, networking.place))
    for item in as_list(value):
        cidr = networking.nested(item)["cidr"] if isinstance(item, dict) else item
        if cidr is None:
            networking.findings.append(input_keys.MISSING.about(place_of(item, networking.place), key="cidr"))
        cidrs.append(cidr)
    return cidrs


def _pod_networks(networking: ForeignMapping) -> list[Any]:
    value = networking.renamed("clusterNetwork", "clusterNetworks", "podCIDR")
    pods = [_pod_network(networking.nested(pod)) if isinstance(pod, dict) else pod for pod in as_list(value)]
    return items(pods, place_of(value, networking.place))


def _pod_network(pod: ForeignMapping) -> dict[str, Any]:
    prefix = pod.renamed("hostPrefix", "hostSubnetLength")
    if pod["hostPrefix"] is None and isinstance(prefix, str) and prefix.isdecimal() and len(prefix) < 4:
        # The old key counts the bits of the host part, and the new one those of the network part.
        bits = 128 if ":" in pod.word("cidr") else 32
        prefix = text(bits - int(prefix), pod.place_of("hostSubnetLength"))
    return pod.record(cidr=pod["cidr"], host_prefix=None if prefix == "0" else prefix)


def _replicas(file: ForeignMapping) -> dict[str, Any]:
    compute = [pool for pool in file.each("compute") if pool.word("name") in ("worker", "")]
    return {
        "control_plane": file.at("controlPlane")["replicas"],
        "arbiter": file.at("arbiter")["replicas"],
        "worker": compute[0]["replicas"] if compute else None,
    }
