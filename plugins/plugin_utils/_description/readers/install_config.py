"""Reads the installer's install-config.yaml, in every spelling that it has had."""

from __future__ import annotations

from typing import Any

from ....module_utils._core.findings import fault, warning
from ..._catalog.distributions import INSTALLER_MACHINE_NETWORK
from ..shapes import place_of
from ..tree import is_showable, items, text
from ..values import suggestion
from . import install_platforms, install_rules
from .foreign import Foreign, Imported, as_list, distinct

NETWORKING_KEYS = (
    *("networkType", "machineNetwork", "clusterNetwork", "serviceNetwork", "clusterNetworkMTU", "ovnKubernetesConfig"),
    *("type", "machineCIDR", "clusterNetworks", "podCIDR", "serviceCIDR"),
)


def recognises(file: Foreign) -> bool:
    return any(key in file for key in ("baseDomain", "controlPlane", "pullSecret", "apiVersion")) and (
        "baseDomain" in file or "base_domain" not in file
    )


def read(file: Foreign) -> Imported:
    networking, proxy = file.at("networking"), file.at("proxy")
    _warn_of_misspellings(networking)
    file.findings.extend(install_rules.refusals(file))
    machine = _cidrs(networking, networking.renamed("machineNetwork", "machineCIDR", today="machineNetwork[].cidr"))
    sources = file.mappings(file.renamed("imageDigestSources", "imageContentSources"))
    stated = {
        "name": file.at("metadata")["name"],
        "base_domain": file["baseDomain"],
        "distribution": file.say("openshift"),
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
        "installer_machine": machine or file.say(INSTALLER_MACHINE_NETWORK),
        "replicas": _replicas(file),
        "trust_bundle": file["additionalTrustBundle"]
        if "BEGIN CERTIFICATE" in str(file["additionalTrustBundle"])
        else None,
        "proxy": {"http": proxy["httpProxy"], "https": proxy["httpsProxy"], "no_proxy": proxy["noProxy"]},
        "mirrors": distinct([mirror for source in sources for mirror in as_list(source["mirrors"])]) or None,
    }
    imported = Imported(stated)
    install_platforms.read(file, imported)
    return imported


def _warn_of_misspellings(networking: Foreign) -> None:
    """Only here does a misspelt key do harm: a default range silently takes its place."""
    known = [key.lower() for key in NETWORKING_KEYS]
    for key, value in networking.values.items():
        if key not in known and is_showable(key) and (close := suggestion(key, NETWORKING_KEYS)):
            place = place_of(value, networking.place)
            networking.findings.append(
                warning("input.unknown_key", place, "this key is ignored", f"did you mean `{close}`?")
            )


def _cidrs(networking: Foreign, value: Any) -> list[Any]:
    found = []
    for entry in as_list(value):
        cidr = networking.mappings(entry)[0]["cidr"] if isinstance(entry, dict) else entry
        if cidr is None:
            place = place_of(entry, networking.place)
            networking.findings.append(fault("input.missing", place, "this has no `cidr`", "add `cidr`"))
        found.append(cidr)
    return items(found, place_of(value, networking.place))


def _pod_networks(networking: Foreign) -> list[Any]:
    value = networking.renamed("clusterNetwork", "clusterNetworks", "podCIDR")
    pods = (_pod_network(networking.mappings(pod)[0]) if isinstance(pod, dict) else pod for pod in as_list(value))
    return items(pods, place_of(value, networking.place))


def _pod_network(entry: Foreign) -> dict[str, Any]:
    prefix = entry.renamed("hostPrefix", "hostSubnetLength")
    if entry["hostPrefix"] is None and isinstance(prefix, str) and prefix.isdecimal() and len(prefix) < 4:
        bits = 128 if ":" in entry.word("cidr") else 32
        prefix = text(bits - int(prefix), place_of(prefix, entry.place))
    return entry.record(cidr=entry["cidr"], host_prefix=None if prefix == "0" else prefix)


def _replicas(file: Foreign) -> dict[str, Any]:
    compute = [pool for pool in file.each("compute") if pool.word("name") in ("worker", "")]
    return {
        "control_plane": file.at("controlPlane")["replicas"],
        "arbiter": file.at("arbiter")["replicas"],
        "worker": compute[0]["replicas"] if compute else None,
    }
