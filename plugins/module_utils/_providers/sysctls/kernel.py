"""Reads and writes the running kernel's settings, and reads those that the next boot will make."""

from __future__ import annotations

import glob
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from ..._host import commands, files

# A file in a later folder masks one of the same name in an earlier folder.
FOLDERS = ("/usr/lib/sysctl.d", "/usr/local/lib/sysctl.d", "/run/sysctl.d", "/etc/sysctl.d")
FORWARDING_SWITCHES = {"net.ipv4.ip_forward": "ipv4", "net.ipv6.conf.all.forwarding": "ipv6"}
SYNONYMS = {"net.ipv4.ip_forward": "net.ipv4.conf.all.forwarding"}
SWAP_DOTS_AND_SLASHES = str.maketrans("./", "/.")
TUNNEL_OFFLOADS = ("tx-udp_tnl-segmentation", "tx-udp_tnl-csum-segmentation")


class BootSetting(NamedTuple):
    name: str  # may be a glob
    value: str
    path: str


def _path(name: str) -> Path:
    return Path("/proc/sys") / name.translate(SWAP_DOTS_AND_SLASHES)


def read(name: str) -> str | None:
    """Return the live value of a sysctl, or None if the kernel lacks it."""
    try:
        return " ".join(_path(name).read_text().split())
    except OSError:
        return None


def write(name: str, value: str) -> None:
    _path(name).write_text(value + "\n")  # without the newline, an empty value would not be written at all


def is_writable(name: str) -> bool:
    return os.access(_path(name), os.W_OK)


def interface_setting(version: str, interface: str, setting: str) -> str:
    """Return the name of one interface's sysctl. `version` is `ipv4` or `ipv6`."""
    return f"net.{version}.conf.{interface.replace('.', '/')}.{setting}"


def normalise_list(value: str) -> str:
    """Return a list of ports or CPUs as the kernel shows it: sorted, with neighbours joined into ranges."""
    if not re.fullmatch(r"\d{1,5}(-\d{1,5})?(,\d{1,5}(-\d{1,5})?)+", value):
        return value
    given = []
    for part in value.split(","):
        numbers = part.split("-")
        given.append((int(numbers[0]), int(numbers[-1])))
    merged: list[list[int]] = []
    for first, last in sorted(given):
        if merged and first <= merged[-1][1] + 1:
            merged[-1][1] = max(merged[-1][1], last)
        else:
            merged.append([first, last])
    return ",".join(str(first) if first == last else f"{first}-{last}" for first, last in merged)


def reset_by(switch: str) -> dict[str, str]:
    """Return the live settings that would be lost if this sysctl were changed and then restored.

    Writing a forwarding switch resets the forwarding of every interface, and for IPv4 `accept_redirects` too.
    """
    version = "ipv4" if switch in SYNONYMS.values() else FORWARDING_SWITCHES.get(switch)
    if not version:
        return {}
    forwarding = read(switch)
    after_reset = {}
    for folder in sorted(Path(f"/proc/sys/net/{version}/conf").glob("*")):
        after_reset[interface_setting(version, folder.name, "forwarding")] = forwarding
    if version == "ipv4":
        after_reset["net.ipv4.conf.all.accept_redirects"] = "1" if forwarding == "0" else "0"
    lost = {}
    for name, value in after_reset.items():
        live = read(name)
        if live and live != value:
            lost[name] = live
    return lost


def boot_settings() -> Iterator[BootSetting]:
    """Yield the settings of all sysctl files, in the order in which a boot applies them."""
    by_name = {}
    for folder in FOLDERS:
        by_name.update({os.path.basename(path): path for path in glob.glob(f"{folder}/*.conf")})
    paths = [by_name[name] for name in sorted(by_name)]
    for path in [*paths, "/etc/sysctl.conf"]:
        for name, value in re.findall(r"^\s*-?([^#;\s=]+)\s*=(.*)", files.read(path) or "", re.MULTILINE):
            dotted = name.translate(SWAP_DOTS_AND_SLASHES) if re.match(r"\w+/", name) else name
            yield BootSetting(dotted, " ".join(value.split()), path)


def can_load(module: str) -> bool:
    return commands.attempt("modprobe", "--dry-run", module).ok


def has_advertised_default_route() -> bool:
    """Return True if the IPv6 default route comes from router advertisements."""
    return bool(commands.attempt("ip", "-6", "route", "show", "default", "proto", "ra").output)


def active_tunnel_offloads(interface: str) -> list[str]:
    """Return those of TUNNEL_OFFLOADS that are on."""
    lines = commands.attempt("ethtool", "--show-features", interface).output.splitlines()
    return [feature for feature in TUNNEL_OFFLOADS if f"{feature}: on" in lines]


def vmxnet3_interfaces() -> list[str]:
    drivers = Path("/sys/class/net").glob("*/device/driver")
    return [driver.parts[-3] for driver in drivers if driver.resolve().name == "vmxnet3"]
