"""Finds what the installer refuses in an install-config for its form alone.

The rules are those of openshift/installer, pkg/types/validation. No message quotes a value, since
a proxy's URL may hold a password.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any

from ....module_utils._core.checks import installer_files
from ....module_utils._core.findings import Finding
from ..shapes import unfinished_check
from ..tree import place_of
from ..values import as_address, is_domain
from .foreign import ForeignMapping, as_list

SCHEMES = {"httpProxy": ("http",), "httpsProxy": ("http", "https")}
LOGIN = re.compile(r"([\w.~!$&'()*+,;=:@-]|%[0-9a-fA-F]{2})*", re.ASCII)
REGISTRY = re.compile(r"([a-zA-Z0-9.-]+|\[[0-9a-fA-F:]+\])(:\d+)?")
PATH_PART = re.compile(r"[a-z0-9]+(([._]|__|-+)[a-z0-9]+)*")
SOURCE_POLICIES = ("NeverContactSource", "AllowContactingSource")
PLATFORMS_THAT_PUBLISH_INTERNALLY = ("aws", "azure", "gcp", "ibmcloud", "powervs")
LOAD_BALANCER_TYPES = ("OpenShiftManagedDefault", "UserManaged")
PROVISIONING_MODES = ("Managed", "Unmanaged", "Disabled")


def check(file: ForeignMapping) -> Iterator[Finding]:
    """Yield an error for each part of an install-config that the installer would refuse."""
    yield from _check_proxy_urls(file)
    yield from _check_no_proxy(file.at("proxy"))
    yield from _check_mirrors(file)
    yield from _check_networking(file)
    yield from _check_platform(file)


def _is_finished_text(value: Any) -> bool:
    """Return True for text that is not empty. A template or a placeholder does not count: it has its own error."""
    return isinstance(value, str) and bool(value) and not unfinished_check(value)


def _check_choice(mapping: ForeignMapping, key: str, choices: tuple[str, ...]) -> Iterator[Finding]:
    if _is_finished_text(mapping[key]) and mapping[key] not in choices:
        yield installer_files.INVALID_CHOICE.about(mapping.place_of(key), key=key, choices=choices)


def _check_proxy_urls(file: ForeignMapping) -> Iterator[Finding]:
    proxy = file.at("proxy")
    if isinstance(file["proxy"], dict) and not any(proxy[key] for key in SCHEMES):
        yield installer_files.PROXY_WITHOUT_URL.about(proxy.place)
    for key, schemes in SCHEMES.items():
        if not _is_finished_text(proxy[key]):
            continue
        scheme, __, rest = proxy[key].partition("://")
        if scheme.lower() not in schemes:
            yield installer_files.PROXY_SCHEME.about(proxy.place_of(key), schemes=schemes)
        elif not LOGIN.fullmatch(rest.rpartition("@")[0]):
            yield installer_files.PROXY_LOGIN.about(proxy.place_of(key))


def _check_no_proxy(proxy: ForeignMapping) -> Iterator[Finding]:
    no_proxy, place = proxy["noProxy"], proxy.place_of("noProxy")
    if isinstance(no_proxy, list):
        yield installer_files.NO_PROXY_IS_A_LIST.about(place)
    if not _is_finished_text(no_proxy) or no_proxy == "*":
        return
    if " " in no_proxy:
        yield installer_files.NO_PROXY_HAS_A_SPACE.about(place)
    for number, written in enumerate(no_proxy.split(","), 1):
        item = written.strip()
        if not item:
            yield installer_files.NO_PROXY_ITEM_EMPTY.about(place, number=number)
        elif "*" in item:
            yield installer_files.NO_PROXY_ITEM_WILDCARD.about(place, number=number)
        elif not is_domain(item.removeprefix(".").removesuffix(".")) and not _is_address_or_range(item):
            yield installer_files.NO_PROXY_ITEM_INVALID.about(place, number=number)


def _is_address_or_range(item: str) -> bool:
    address, slash, prefix = item.partition("/")
    parsed = as_address(address)
    if parsed is None:
        return False
    return not slash or (prefix.isdecimal() and int(prefix[:4]) <= parsed.max_prefixlen)


def _check_mirrors(file: ForeignMapping) -> Iterator[Finding]:
    if file["imageContentSources"] and file["imageDigestSources"]:
        yield installer_files.BOTH_MIRROR_KEYS.about(file.place_of("imageContentSources"))
    for source in (*file.each("imageContentSources"), *file.each("imageDigestSources")):
        for name in (source["source"], *as_list(source["mirrors"])):
            if _is_finished_text(name) and not _is_repository(name):
                yield installer_files.INVALID_REPOSITORY.about(place_of(name, source.place))
        yield from _check_choice(source, "sourcePolicy", SOURCE_POLICIES)
        if source["sourcePolicy"] and not source["mirrors"]:
            yield installer_files.POLICY_WITHOUT_MIRROR.about(source.place_of("sourcePolicy"))


def _is_repository(name: str) -> bool:
    if as_address(name) is not None:
        return True
    host, *path = name.split("/")
    # Before a path, a plain word would be read as the first part of that path.
    looks_like_a_host = "." in host or ":" in host or host == "localhost" or not path
    return looks_like_a_host and bool(REGISTRY.fullmatch(host)) and all(map(PATH_PART.fullmatch, path))


def _check_networking(file: ForeignMapping) -> Iterator[Finding]:
    networking = file.at("networking")
    network_type = networking.word("networkType") or networking.word("type")
    if networking.word("clusterNetworkMTU") not in ("", "0") and "aws" not in file.at("platform"):
        yield installer_files.MTU_OUTSIDE_AWS.about(networking.place_of("clusterNetworkMTU"))
    if networking["ovnKubernetesConfig"] and _is_finished_text(network_type) and network_type != "ovnkubernetes":
        yield installer_files.OVN_CONFIG_WITHOUT_OVN.about(networking.place_of("ovnKubernetesConfig"))
    if network_type not in ("", "ovnkubernetes", "openshiftsdn"):
        return  # other CNIs need no host prefix
    for item in as_list(networking["clusterNetwork"]):
        if not isinstance(item, dict):
            continue
        pod = networking.nested(item)
        if pod.word("hostPrefix") in ("", "0") and "hostSubnetLength" not in pod:
            yield installer_files.NO_HOST_PREFIX.about(pod.place)


def _check_platform(file: ForeignMapping) -> Iterator[Finding]:
    platforms = file.at("platform")
    yield from _check_choice(file, "publish", ("External", "Internal", "Mixed"))
    can_publish_internally = any(name in platforms for name in PLATFORMS_THAT_PUBLISH_INTERNALLY)
    if file["publish"] in ("Internal", "Mixed") and not can_publish_internally:
        yield installer_files.PUBLISH_NOT_SUPPORTED.about(file.place_of("publish"))
    for value in platforms.values.values():
        if isinstance(value, dict):
            platform = platforms.nested(value)
            yield from _check_choice(platform.at("loadBalancer"), "type", LOAD_BALANCER_TYPES)
            yield from _check_choice(platform, "provisioningNetwork", PROVISIONING_MODES)
