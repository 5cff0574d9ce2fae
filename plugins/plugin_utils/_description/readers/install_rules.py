"""What the installer refuses in an install-config for its form alone, from openshift/installer, pkg/types/validation.

No message quotes a value, since a proxy's URL may hold a password.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any

from ....module_utils._core.findings import Finding, fault
from ..shapes import is_unfinished, place_of
from ..values import as_address, is_domain
from .foreign import Foreign, as_list

SCHEMES = {"httpProxy": ("http",), "httpsProxy": ("http", "https")}
LOGIN = re.compile(r"([\w.~!$&'()*+,;=:@-]|%[0-9a-fA-F]{2})*", re.ASCII)
REGISTRY = re.compile(r"([a-zA-Z0-9.-]+|\[[0-9a-fA-F:]+\])(:\d+)?")
PATH_PART = re.compile(r"[a-z0-9]+(([._]|__|-+)[a-z0-9]+)*")
SOURCE_POLICIES = ("NeverContactSource", "AllowContactingSource")
PUBLISHES_INSIDE = ("aws", "azure", "gcp", "ibmcloud", "powervs")
BALANCER_TYPES = ("OpenShiftManagedDefault", "UserManaged")
PROVISIONING_MODES = ("Managed", "Unmanaged", "Disabled")


def refusals(file: Foreign) -> Iterator[Finding]:
    yield from _proxy(file)
    yield from _mirrors(file)
    yield from _networking(file)
    yield from _platform(file)


def _refused(mapping: Foreign, value: Any, why: str, fix: str, check: str = "input.value") -> Finding:
    return fault(check, place_of(value, mapping.place), f"the installer refuses {why}", fix)


def _is_text(value: Any) -> bool:
    """A template or a placeholder has a fault of its own."""
    return isinstance(value, str) and bool(value) and not is_unfinished(value)


def _proxy(file: Foreign) -> Iterator[Finding]:
    proxy = file.at("proxy")
    if isinstance(file["proxy"], dict) and not any(proxy[key] for key in SCHEMES):
        yield _refused(proxy, None, "a `proxy` without a URL", "add `httpProxy` or `httpsProxy`, or remove `proxy`")
    for key, schemes in SCHEMES.items():
        if not _is_text(url := proxy[key]):
            continue
        scheme, __, rest = url.partition("://")
        if scheme.lower() not in schemes:
            fix = "start it with " + " or ".join(f"`{name}://`" for name in schemes)
            yield _refused(proxy, url, "this URL's scheme", fix, "proxy.url")
        elif not LOGIN.fullmatch(rest.rpartition("@")[0]):
            yield _refused(proxy, url, "a character in this URL's login", "write it as `%` and its code", "proxy.url")
    bypassed = proxy["noProxy"]
    if isinstance(bypassed, list):
        yield _refused(proxy, bypassed, "a list here", "write one text, with commas", "proxy.no_proxy")
    elif _is_text(bypassed) and bypassed != "*":
        if " " in bypassed:
            yield _refused(proxy, bypassed, "a space in `noProxy`", "remove every space", "proxy.no_proxy")
        for number, entry in enumerate(bypassed.split(","), 1):
            if mending := _mend_no_proxy(entry.strip()):
                yield _refused(proxy, bypassed, f"entry {number} of `noProxy`", mending, "proxy.no_proxy")


def _mend_no_proxy(entry: str) -> str | None:
    if is_domain(entry.removeprefix(".").removesuffix(".")) or _is_address_or_range(entry):
        return None
    if not entry:
        return "it is empty: remove a comma"
    if "*" in entry:
        return "it has a wildcard: write `.example.com` for `*.example.com`, and `*` only alone"
    return "write an address, a range, or a domain in lower case, with no port or scheme"


def _is_address_or_range(entry: str) -> bool:
    address, slash, prefix = entry.partition("/")
    parsed = as_address(address)
    return parsed is not None and (not slash or (prefix.isdecimal() and int(prefix[:4]) <= parsed.max_prefixlen))


def _mirrors(file: Foreign) -> Iterator[Finding]:
    if file["imageContentSources"] and file["imageDigestSources"]:
        why = "`imageContentSources` beside `imageDigestSources`"
        yield _refused(file, file["imageContentSources"], why, "move its entries there", "input.conflict")
    for entry in (*file.each("imageContentSources"), *file.each("imageDigestSources")):
        for name in filter(_is_text, (entry["source"], *as_list(entry["mirrors"]))):
            if not _is_repository(name):
                fix = "write a host and a path in lower case, with no scheme, tag, digest or last `/`"
                yield _refused(entry, name, "this repository's name", fix)
        yield from _one_of(entry, "sourcePolicy", SOURCE_POLICIES)
        if entry["sourcePolicy"] and not entry["mirrors"]:
            yield _refused(entry, entry["sourcePolicy"], "`sourcePolicy` without a mirror", "add `mirrors`")


def _is_repository(name: str) -> bool:
    host, *path = name.split("/")
    is_host = REGISTRY.fullmatch(host) and (re.search("[.:]", host) or host == "localhost" or not path)
    return as_address(name) is not None or (bool(is_host) and all(map(PATH_PART.fullmatch, path)))


def _one_of(mapping: Foreign, key: str, choices: tuple[str, ...]) -> Iterator[Finding]:
    if _is_text(mapping[key]) and mapping[key] not in choices:
        yield _refused(mapping, mapping[key], f"this `{key}`", f"write exactly one of {', '.join(choices)}")


def _networking(file: Foreign) -> Iterator[Finding]:
    networking = file.at("networking")
    kind = networking.word("networkType") or networking.word("type")
    if networking.word("clusterNetworkMTU") not in ("", "0") and "aws" not in file.at("platform"):
        fix = "remove it; set the MTU in the Network manifest, and in `cni_options.mtu`"
        yield _refused(networking, networking["clusterNetworkMTU"], "`clusterNetworkMTU` outside AWS", fix)
    if networking["ovnKubernetesConfig"] and _is_text(kind) and kind != "ovnkubernetes":
        yield _refused(networking, networking["ovnKubernetesConfig"], "this with another `networkType`", "remove it")
    for entry in (entry for entry in as_list(networking["clusterNetwork"]) if isinstance(entry, dict)):
        (pods,) = networking.mappings(entry)
        has_prefix = pods.word("hostPrefix") not in ("", "0") or "hostSubnetLength" in pods
        if not has_prefix and kind in ("", "ovnkubernetes", "openshiftsdn"):
            yield _refused(pods, None, "a pod range without `hostPrefix`", "add it", "network.host_prefix")


def _platform(file: Foreign) -> Iterator[Finding]:
    platforms = file.at("platform")
    yield from _one_of(file, "publish", ("External", "Internal", "Mixed"))
    if file["publish"] in ("Internal", "Mixed") and not any(name in platforms for name in PUBLISHES_INSIDE):
        yield _refused(file, file["publish"], "this `publish` on this platform", "remove it")
    for platform in platforms.mappings([value for value in platforms.values.values() if isinstance(value, dict)]):
        yield from _one_of(platform.at("loadBalancer"), "type", BALANCER_TYPES)
        yield from _one_of(platform, "provisioningNetwork", PROVISIONING_MODES)
